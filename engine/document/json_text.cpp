#include "document/json_text.hpp"

#include <memory>
#include <nlohmann/json.hpp>
#include <utility>

#include "document/json.hpp"

namespace nodesmith {
namespace {

using Type = Document::Type;

// NOLINTNEXTLINE(misc-no-recursion): the parser limits nesting.
void write(std::string& out, const Document& document, std::uint32_t index, std::optional<Field> allowed) {
  const Document::Element& value = document.values[index];
  if (value.kind != Type::kMap && value.kind != Type::kList) {
    const std::string_view text = value.kind == Type::kNull ? "null" : document.view(value.scalar);
    out +=
        value.kind != Type::kString && nlohmann::json::accept(text) ? std::string(text) : json_string(text);
    return;
  }
  const bool is_map = value.kind == Type::kMap;
  out += is_map ? '{' : '[';
  const std::size_t start = out.size();
  for (std::uint32_t at = index + 1; at < index + value.extent; at += document.values[at].extent) {
    const std::string_view key = document.view(document.values[at].key);
    std::optional<Field> below = allowed;
    if (is_map && allowed) {
      below = (*allowed)[key];
      if (key.empty() || !*below) continue;
      if (!below->is_map()) below.reset();
    }
    if (out.size() > start) out += ',';
    if (is_map) out += json_string(key) + ':';
    write(out, document, at, below);
  }
  out += is_map ? '}' : ']';
}

}  // namespace

std::optional<Document> parse_object(std::string_view text) {
  static const auto source = std::make_shared<const std::string>();
  std::optional<Document> object;
  const ObjectVisitor keep = [&object](Document& document, const ObjectContext&) {
    object = std::exchange(document, {.file = source});
  };
  DocumentBuilder builder({.file = source}, keep);
  try {
    if (parse_json(text, builder)) return std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;
  }
  if (object && !object->root().is_map()) return std::nullopt;
  return object;
}

std::string text_at(Field map, std::string_view key) { return std::string(map.text_at(key)); }

std::string json_string(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string json_number(double number) { return nlohmann::json(number).dump(); }

std::string format_fine_time(Time time, std::size_t decimals) {
  std::string fraction = std::to_string(1000 + (time.time_since_epoch().count() % 1000));
  fraction[0] = '.';
  fraction.resize(1 + decimals, '0');
  std::string text = format_time(time);
  return text.insert(text.size() - 1, fraction);
}

std::string to_json(Field value, std::optional<Field> allowed) {
  std::string out;
  write(out, value.copy(), 0, allowed);
  return out;
}

}  // namespace nodesmith
