#include "providers/aws/api/encoding.hpp"

#include <openssl/evp.h>
#include <openssl/hmac.h>

#include <algorithm>
#include <array>
#include <pugixml.hpp>

#include "base/text.hpp"
#include "document/limits.hpp"
#include "document/parse.hpp"

namespace nodesmith::aws {
namespace {

using ValueKind = Document::Type;
using Digest = std::array<unsigned char, EVP_MAX_MD_SIZE>;

std::string digest(const EVP_MD* algorithm, std::string_view bytes) {
  Digest out{};
  unsigned size = 0;
  EVP_Digest(bytes.data(), bytes.size(), out.data(), &size, algorithm, nullptr);
  return {out.begin(), out.begin() + size};
}

std::string json_at(const Document& document, std::uint32_t index, ListOrder order) {
  const Document::Element& value = document.values[index];
  if (value.kind == ValueKind::kNull) return "null";
  if (value.kind == ValueKind::kPlain) return std::string(document.view(value.scalar));
  if (value.kind == ValueKind::kString) return json_string(document.view(value.scalar));
  std::vector<std::string> parts;
  for (std::uint32_t child = index + 1; child < index + value.extent;
       child += document.values[child].extent) {
    const std::string key =
        value.kind == ValueKind::kMap ? json_string(document.view(document.values[child].key)) + ':' : "";
    parts.push_back(key + json_at(document, child, order));
  }
  if (value.kind == ValueKind::kMap || order == ListOrder::kSorted) std::ranges::sort(parts);
  return value.kind == ValueKind::kMap ? concat('{', join(parts, ","), '}') : json_list(parts);
}

void add_element(Document& document, pugi::xml_node element, int depth) {
  if (depth > limit::kNesting) throw InputError({}, "the XML is nested too deeply");
  const std::size_t index = document.values.size();
  Document::Element value{.key = document.store(element.name())};
  document.values.emplace_back();
  for (const pugi::xml_node child : element.children()) {
    if (child.type() != pugi::node_element) continue;
    const std::string_view name = child.name();
    value.kind = name == "item" || name == "member" ? ValueKind::kList : ValueKind::kMap;
    add_element(document, child, depth + 1);
  }
  if (value.kind == ValueKind::kNull && !element.text().empty()) {
    value.kind = ValueKind::kString;
    value.scalar = document.store(element.text().get());
  }
  value.extent = static_cast<std::uint32_t>(document.values.size() - index);
  document.values[index] = value;
}

}  // namespace

std::string form_encoded(const Pairs& pairs) {
  std::string out;
  for (const auto& [key, value] : pairs)
    out += concat(out.empty() ? "" : "&", percent_encoded(key), '=', percent_encoded(value));
  return out;
}

std::string hex(std::string_view bytes) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string out;
  for (const unsigned char byte : bytes) out += {kDigits[byte / 16], kDigits[byte % 16]};
  return out;
}

std::string sha1(std::string_view bytes) { return digest(EVP_sha1(), bytes); }

std::string sha256(std::string_view bytes) { return digest(EVP_sha256(), bytes); }

std::string hmac_sha256(std::string_view key, std::string_view bytes) {
  Digest out{};
  unsigned size = 0;
  HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()),
       reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), out.data(), &size);
  return {out.begin(), out.begin() + size};
}

std::uint64_t fingerprint(std::string_view bytes) {
  std::uint64_t number = 0;
  for (const unsigned char byte : sha256(bytes).substr(0, 8)) number = number * 256 + byte;
  return number;
}

std::string json_object(const Pairs& members) {
  std::vector<std::string> parts;
  for (const auto& [key, value] : members) parts.push_back(concat(json_string(key), ':', value));
  return concat('{', join(parts, ","), '}');
}

std::string json_list(std::span<const std::string> items) { return concat('[', join(items, ","), ']'); }

std::string json_of(Field value, ListOrder order) { return value ? json_at(value.copy(), 0, order) : "null"; }

Document read_json(std::string text) {
  std::vector<Document> documents = parse_documents(Source::of_text("", std::move(text)));
  if (documents.empty())
    return {.values = {Document::Element()}, .file = std::make_shared<const std::string>()};
  return std::move(documents.front());
}

Document read_xml(std::string_view text) {
  pugi::xml_document xml;
  if (const auto result = xml.load_buffer(text.data(), text.size()); !result)
    throw InputError({}, concat("not XML: ", result.description()));
  Document document{.file = std::make_shared<const std::string>()};
  add_element(document, xml.document_element(), 0);
  return document;
}

}  // namespace nodesmith::aws
