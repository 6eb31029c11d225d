#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/errors.hpp"
#include "model/catalog.hpp"

namespace nodesmith::testing {

// Throws std::out_of_range if there is none.
[[nodiscard]] const InstanceType& type_named(const Catalog& catalog, std::string_view name);

// Its values joined by commas; `<absent>` for DoesNotExist, and `<unsaid>` for a key that is not listed.
[[nodiscard]] std::string label_text(const Requirements& labels, std::string_view key);

// `cpu=1930m memory=6903Mi`.
[[nodiscard]] std::string amounts_text(const Resources& resources);

// The available ones, each as `zone capacity-type price`.
[[nodiscard]] std::vector<std::string> available_offerings(const InstanceType& type);

// Each as it is printed, with its place.
[[nodiscard]] std::vector<std::string> notice_texts(std::span<const Notice> notices);

// What the InputError says; empty if there is none.
[[nodiscard]] std::string input_error_of(auto action) {
  try {
    static_cast<void>(action());
  } catch (const InputError& error) {
    return error.what();
  }
  return "";
}

}  // namespace nodesmith::testing
