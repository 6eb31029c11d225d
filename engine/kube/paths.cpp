#include "kube/paths.hpp"

#include "base/text.hpp"
#include "manifests/objects/kinds.hpp"
#include "net/encoding.hpp"

namespace nodesmith::kube {

std::string group_path(const ApiResource& resource) {
  return concat(group_of(resource.api_version).empty() ? "/api/" : "/apis/", resource.api_version);
}

std::string collection_path(const ApiResource& resource, std::string_view namespace_name) {
  const bool within = resource.namespaced && !namespace_name.empty();
  return concat(group_path(resource), within ? "/namespaces/" + net::percent_encoded(namespace_name) : "",
                '/', resource.plural);
}

std::string object_path(const ApiResource& resource, std::string_view namespace_name, std::string_view name) {
  return concat(collection_path(resource, namespace_name), '/', net::percent_encoded(name));
}

std::string full_name(const ApiResource& resource) {
  const std::string_view group = group_of(resource.api_version);
  return concat(resource.plural, group.empty() ? "" : ".", group);
}

}  // namespace nodesmith::kube
