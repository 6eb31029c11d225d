#pragma once

#include <set>
#include <string>
#include <string_view>

#include "document/notices.hpp"
#include "manifests/assembly/claim_resolver.hpp"
#include "manifests/objects/inventory.hpp"

namespace nodesmith {

inline constexpr std::string_view kWindowsAddress = "vpc.amazonaws.com/PrivateIPv4Address";

// What the nodes and pools show of the admission that a cluster runs.
struct ClusterAdmission {
  std::set<std::string, std::less<>>
      taint_keys;  // A pod tolerates those of the extended resources that it asks for.
  bool assigns_windows_addresses = false;  // As EKS does.
  ClaimPolicy claims = ClaimPolicy::kAsInFiles;
};

// Turns a PodTemplate into a PodShape as the API server's admission would, volumes aside: it applies
// LimitRanges, RuntimeClasses and PriorityClasses, adds what webhooks would, resolves selectors to
// namespaces, follows resource claims, and adds kube-scheduler's default spread constraints. The inventory
// must outlive it, unchanged.
class Admission {
 public:
  Admission(const Inventory& inventory, Notices& notices, ClusterAdmission cluster = {});

  // `controller_selector`, if any, narrows the default spread constraints.
  [[nodiscard]] PodShape admit(const PodTemplate& pod, const Requirements* controller_selector,
                               const std::string& pod_name = {}) const;
  [[nodiscard]] bool differs_by_pod(const PodTemplate& pod) const { return claims_.differ_by_pod(pod); }
  // For a pod that is to be planned: warns of what the plan cannot know about it.
  void warn_of_gaps(const PodTemplate& pod, const PodShape& shape, const SourceLocation& location) const;

  // Whether any rule selects pods by this label.
  [[nodiscard]] bool selects_by(std::string_view key) const { return selected_keys_.contains(key); }

 private:
  void note_keys(const SelectorTemplate& selector);
  [[nodiscard]] Quantities requests_of(const PodTemplate& pod, const RuntimeClassObject* runtime) const;
  void add_for_cluster(const PodTemplate& pod, PodShape& shape) const;
  [[nodiscard]] const PriorityClassObject* priority_class_of(const PodTemplate& pod) const;
  [[nodiscard]] std::optional<int> priority_of(const PodTemplate& pod) const;
  [[nodiscard]] PodSelector resolve(const SelectorTemplate& selector, const PodShape& owner) const;
  void add_default_spreads(PodShape& shape, const Requirements* controller_selector) const;

  const Inventory& inventory_;
  Notices& notices_;
  ClusterAdmission cluster_;
  ClaimResolver claims_{inventory_, cluster_.claims, notices_};
  ByName<Labels> namespaces_;
  ByName<Quantities> default_requests_;  // By namespace.
  const PriorityClassObject* default_priority_ = nullptr;
  std::set<std::string, std::less<>> selected_keys_;
};

}  // namespace nodesmith
