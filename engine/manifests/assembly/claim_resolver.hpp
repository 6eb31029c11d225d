#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "document/notices.hpp"
#include "manifests/objects/inventory.hpp"

namespace nodesmith {

enum class ClaimPolicy : std::uint8_t {
  kAsInCluster,
  kAsInFiles,  // These may lack the DeviceClasses that a driver installs, and the templates of running pods.
  kIgnore,     // No pod with a claim is planned.
};

// The name and the object of the PodGroup that the pod is in. The object is null if there is none.
[[nodiscard]] std::pair<std::string, const PodGroupObject*> pod_group_of(const PodShape& shape,
                                                                         const Inventory& inventory);

// Follows pods' resource claims to their templates and DeviceClasses. The inventory must outlive it. Only
// claims that were made for one pod may change meanwhile, and only in a cluster.
class ClaimResolver {
 public:
  ClaimResolver(const Inventory& inventory, ClaimPolicy policy, Notices& notices);

  // Sets the shape's claims, or says why it is not planned. The shape has its requests already.
  void add_claims(const PodTemplate& pod, const std::string& pod_name, PodShape& shape) const;
  // Whether that may differ between two pods of the template.
  [[nodiscard]] bool differ_by_pod(const PodTemplate& pod) const {
    return !pod.claims.empty() && !made_for_pods_.empty();
  }

 private:
  // Each returns why the claim is not planned, if so, in words that continue "its claim X ...".
  [[nodiscard]] std::string follow(const PodClaim& wanted, const ObjectName& pod, ResourceClaim& claim) const;
  [[nodiscard]] std::string add_class(DeviceRequest& request) const;

  [[nodiscard]] std::string where_else(const PodClaim& missing, const std::string& namespace_name) const;
  [[nodiscard]] std::optional<std::vector<std::string>> selectors_of(const std::string& device_class) const;
  [[nodiscard]] std::string class_serving(const std::string& resource) const;

  const Inventory& inventory_;
  ClaimPolicy policy_;
  Notices& notices_;
  ByName<std::string> class_of_resource_;
  // By the pod, and the name that the claim has there.
  std::map<std::pair<ObjectName, std::string>, const Namespaced<ResourceClaimObject>::value_type*>
      made_for_pods_;
};

}  // namespace nodesmith
