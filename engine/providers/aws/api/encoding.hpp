#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "document/field.hpp"
#include "document/json_text.hpp"
#include "net/encoding.hpp"

// Text as AWS sends it and takes it.
namespace nodesmith::aws {

using net::percent_encoded;

using Pairs = std::vector<std::pair<std::string, std::string>>;

[[nodiscard]] std::string form_encoded(const Pairs& pairs);
[[nodiscard]] std::string hex(std::string_view bytes);

[[nodiscard]] std::string sha1(std::string_view bytes);
[[nodiscard]] std::string sha256(std::string_view bytes);
[[nodiscard]] std::string hmac_sha256(std::string_view key, std::string_view bytes);
// The first 64 bits of the SHA-256: the same in every build, so it may be stored.
[[nodiscard]] std::uint64_t fingerprint(std::string_view bytes);

// The values and items are JSON already. Members keep their order, on which the names of launch templates
// depend.
[[nodiscard]] std::string json_object(const Pairs& members);
[[nodiscard]] std::string json_list(std::span<const std::string> items);

enum class ListOrder : std::uint8_t { kKept, kSorted };
// A value that was read from JSON, with the keys of its maps sorted. The hash of an EC2NodeClass is taken of
// this text, so any change to it drifts every node.
[[nodiscard]] std::string json_of(Field value, ListOrder order = ListOrder::kKept);

// Both throw InputError. An XML element whose children are named `item` or `member` becomes a list.
[[nodiscard]] Document read_json(std::string text);
[[nodiscard]] Document read_xml(std::string_view text);

// The text of a scalar; empty if it is missing.
[[nodiscard]] inline std::string text_of(Field field) { return std::string(field.text_or("")); }

}  // namespace nodesmith::aws
