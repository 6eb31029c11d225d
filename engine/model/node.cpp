#include "model/node.hpp"

#include <algorithm>
#include <cctype>
#include <iterator>

namespace nodesmith {

std::string node_class_label(const NodeClassRef& ref) {
  std::string key = ref.group + '/';
  std::ranges::transform(ref.kind, std::back_inserter(key),
                         [](unsigned char letter) { return static_cast<char>(std::tolower(letter)); });
  return key;
}

}  // namespace nodesmith
