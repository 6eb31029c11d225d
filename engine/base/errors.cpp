#include "base/errors.hpp"

#include "base/text.hpp"

namespace nodesmith {

std::string describe(const SourceLocation& location, const std::string& text) {
  const std::string position = location.line > 0 ? concat(location.file, ":", location.line) : location.file;
  std::string out;
  for (const std::string* part : {&position, &location.object, &location.field}) {
    if (!part->empty()) out += *part + ": ";
  }
  return out + text;
}

}  // namespace nodesmith
