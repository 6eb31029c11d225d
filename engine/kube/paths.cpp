#include "kube/paths.hpp"

#include <cctype>

#include "base/text.hpp"
#include "manifests/objects/kinds.hpp"

namespace nodesmith::kube {

std::string escaped(std::string_view text) {
  constexpr std::string_view kHex = "0123456789ABCDEF";
  std::string out;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool plain = std::isalnum(byte) != 0 || c == '-' || c == '.' || c == '_' || c == '~';
    out += plain ? concat(c) : concat('%', kHex[byte / 16], kHex[byte % 16]);
  }
  return out;
}

std::string group_path(const ApiResource& resource) {
  return concat(group_of(resource.api_version).empty() ? "/api/" : "/apis/", resource.api_version);
}

std::string collection_path(const ApiResource& resource, std::string_view namespace_name) {
  const bool within = resource.namespaced && !namespace_name.empty();
  return concat(group_path(resource), within ? "/namespaces/" + escaped(namespace_name) : "", '/',
                resource.plural);
}

std::string object_path(const ApiResource& resource, std::string_view namespace_name, std::string_view name) {
  return concat(collection_path(resource, namespace_name), '/', escaped(name));
}

std::string full_name(const ApiResource& resource) {
  const std::string_view group = group_of(resource.api_version);
  return concat(resource.plural, group.empty() ? "" : ".", group);
}

}  // namespace nodesmith::kube
