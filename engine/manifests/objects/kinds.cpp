#include "manifests/objects/kinds.hpp"

#include "base/text.hpp"

namespace nodesmith {

std::string_view group_of(std::string_view api_version) {
  const std::size_t slash = api_version.find('/');
  return slash == std::string_view::npos ? "" : api_version.substr(0, slash);
}

bool Object::has_condition(std::string_view type) const {
  for (const Field condition : root["status"]["conditions"].items()) {
    if (condition["type"].text_or("") == type)
      return condition["status"].text_or("") == "True" || condition["status"].text_or("") == "true";
  }
  return false;
}

Owner Object::owner() const {
  Owner found;
  for (const Field reference : metadata()["ownerReferences"].items()) {
    if (!found.kind.empty() && !reference["controller"].boolean_or(false)) continue;
    const std::string version = reference["apiVersion"].string_or("");
    const std::string_view owner_group = group_of(version);
    found = {reference["kind"].string(), reference["name"].string()};
    if (owner_group.find('.') != std::string_view::npos) found.kind += concat('.', owner_group);
  }
  return found;
}

}  // namespace nodesmith
