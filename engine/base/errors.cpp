#include "base/errors.hpp"

#include "base/text.hpp"

namespace nodesmith {

std::string describe(const Place& place, const std::string& text) {
  const std::string position = place.line > 0 ? concat(place.file, ":", place.line) : place.file;
  std::string out;
  for (const std::string* part : {&position, &place.object, &place.field}) {
    if (!part->empty()) out += *part + ": ";
  }
  return out + text;
}

}  // namespace nodesmith
