// Our JSON parser against nlohmann's.
#include "document/json.hpp"

#include <nlohmann/json.hpp>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "document/field.hpp"
#include "fuzzing.hpp"

using namespace nodesmith;

namespace {

nlohmann::json to_json(const Document& document, std::uint32_t index) {
  const Field field(document, index);
  if (!field) return nullptr;
  if (field.is_scalar()) {
    if (document.values[index].kind == Document::Type::kString) return field.text();
    return nlohmann::json::parse(field.text(), nullptr, /*allow_exceptions=*/false);
  }
  auto all = field.is_map() ? nlohmann::json::object() : nlohmann::json::array();
  for (auto at = index + 1; at < index + document.values[index].extent; at += document.values[at].extent) {
    (field.is_map() ? all[std::string(Field(document, at).key())] : all.emplace_back()) =
        to_json(document, at);
  }
  return all;
}

// Objects and arrays in a row, without the empty objects that the builder drops. Nothing if it is malformed.
std::optional<std::vector<nlohmann::json>> read_with_nlohmann(std::string_view text) {
  std::istringstream stream{std::string(text)};
  std::vector<nlohmann::json> values;
  for (auto at = text.find_first_not_of(" \t\r\n"); at != std::string_view::npos;
       at = text.find_first_not_of(" \t\r\n", static_cast<std::size_t>(stream.tellg()))) {
    if (text[at] != '{' && text[at] != '[') return std::nullopt;
    nlohmann::json value;
    try {
      stream >> value;
    } catch (const nlohmann::json::parse_error&) {
      return std::nullopt;
    }
    if (value != nlohmann::json::object()) values.push_back(value);
  }
  return values;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text = text_of(data, size);
  std::vector<nlohmann::json> ours;
  const ObjectVisitor keep = [&ours](const Document& document, const ObjectContext&) {
    ours.push_back(to_json(document, 0));
  };
  DocumentBuilder builder({.file = std::make_shared<const std::string>("fuzz")}, keep);
  bool accepted = false;
  try {
    accepted = !parse_json(text, builder);
  } catch (const InputError&) {
    return 0;  // Past a limit.
  }
  try {
    const auto theirs = read_with_nlohmann(text);
    expect(accepted || !theirs, "valid JSON is accepted");
    expect(!accepted || theirs, "malformed JSON is refused");
    expect(!accepted || ours == theirs, "both parsers read the same");
  } catch (const nlohmann::json::out_of_range&) {
    return 0;  // A number too large for a double, which we keep as text.
  }
  return 0;
}
