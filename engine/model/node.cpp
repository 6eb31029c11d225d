#include "model/node.hpp"

#include "base/text.hpp"

namespace nodesmith {

std::string node_class_label(const NodeClassRef& ref) { return concat(ref.group, '/', lower_case(ref.kind)); }

}  // namespace nodesmith
