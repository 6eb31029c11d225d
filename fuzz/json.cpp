// Our JSON parser against nlohmann's.
#include "document/json.hpp"

#include <nlohmann/json.hpp>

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
    accepted = !parse_json(text, builder) && ours.size() == 1;
  } catch (const InputError&) {
    return 0;  // Past a limit.
  }
  // nlohmann alone ends at a zero byte and skips a byte-order mark, which our caller has removed.
  if (text.find('\0') != std::string_view::npos || text.starts_with('\xEF')) return 0;
  try {
    const auto theirs = nlohmann::json::parse(text);
    if (theirs.empty()) return 0;  // The builder drops an empty document.
    expect(accepted == theirs.is_structured(), "valid JSON is accepted");
    expect(!accepted || ours[0] == theirs, "both parsers read the same");
  } catch (const nlohmann::json::parse_error&) {
    expect(!accepted, "malformed JSON is refused");
  } catch (const nlohmann::json::out_of_range&) {
    return 0;  // A number too large for a double, which we keep as text.
  }
  return 0;
}
