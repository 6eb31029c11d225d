#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/errors.hpp"

// A parsed YAML or JSON value, as a flat array in pre-order (a "tape", as in simdjson): each value is
// followed by its children and knows how far it extends, and all text is in one string. So parsing an object
// allocates almost nothing, and a parser reuses one Document for every object. Values keep their lines, for
// messages. Readers do not walk the array: they use Field (field.hpp).
namespace nodesmith {

class Field;

// One parsed YAML or JSON document, with aliases and merge keys resolved. Read it through root().
struct Document {
  enum class Type : std::uint8_t {
    kNull,
    kPlain,  // Unquoted, so perhaps a number or a boolean.
    kString,
    kMap,
    kList,
  };

  struct Slice {
    std::uint32_t offset = 0;  // In `text`.
    std::uint32_t size = 0;
  };

  struct Element {
    Slice key;                 // If its parent is a map.
    Slice scalar;              // As written, less quotes and escapes.
    std::uint32_t extent = 1;  // Itself and everything below it, so the distance to its next sibling.
    std::uint32_t line = 0;
    Type kind = Type::kNull;
  };

  std::vector<Element> values;  // Each before its children. Never empty once parsed.
  std::string text;
  std::shared_ptr<const std::string> file;
  std::string object;  // What messages call it, as `Deployment shop/web`; may be empty.
  // For a document that was put together from others: where the value at an index was written, if anywhere.
  std::function<std::optional<SourceLocation>(std::uint32_t)> locate;

  // Valid while the document is neither moved nor destroyed.
  [[nodiscard]] Field root() const;
  [[nodiscard]] std::string_view view(Slice slice) const { return {text.data() + slice.offset, slice.size}; }

  Slice store(std::string_view part);
  // Adds a copy of a value of another document and of all below it, without its key.
  void append(const Document& other, std::uint32_t index);
};

}  // namespace nodesmith
