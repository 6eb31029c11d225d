#include "document/document.hpp"

namespace nodesmith {

Document::Slice Document::store(std::string_view part) {
  const Slice slice{static_cast<std::uint32_t>(text.size()), static_cast<std::uint32_t>(part.size())};
  text += part;
  return slice;
}

void Document::append(const Document& other, std::uint32_t index) {
  const std::uint32_t end = index + other.values[index].extent;
  for (std::uint32_t i = index; i < end; ++i) {
    Element value = other.values[i];
    value.key = i == index ? Slice{} : store(other.view(value.key));
    value.scalar = store(other.view(value.scalar));
    values.push_back(value);
  }
}

}  // namespace nodesmith
