#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "document/field.hpp"
#include "document/notices.hpp"
#include "manifests/values.hpp"
#include "model/pod.hpp"

// A pod as its manifest states it: what other objects decide is still open, since they may come later.
namespace nodesmith {

// The unschedulable reason that format 1 stored for a pod with resource claims, in place of the claims.
inline constexpr std::string_view kHasResourceClaims =
    "has a dynamic resource claim, and such pods are not planned";

struct ContainerRequests {
  enum class Role : std::uint8_t { kMain, kInit, kSidecar };

  Role role = Role::kMain;
  Quantities requests;  // A limit stands in for a missing one.

  auto operator<=>(const ContainerRequests&) const = default;
};

struct PodRequests {
  std::vector<ContainerRequests> containers;  // Init containers first, in order.
  Quantities whole_pod;                       // Each replaces the containers' sum.
  Quantities overhead;

  auto operator<=>(const PodRequests&) const = default;
};

struct SelectorTemplate {
  std::optional<Requirements> labels;  // None selects no pod.
  std::vector<std::string> match_keys;
  std::vector<std::string> mismatch_keys;
  std::vector<std::string> namespaces;
  std::optional<Requirements> namespace_labels;

  auto operator<=>(const SelectorTemplate&) const = default;
};

struct AffinityTemplate {
  bool is_anti = false;
  int weight = 0;  // 0: required.
  std::string topology_key;
  SelectorTemplate selector;

  auto operator<=>(const AffinityTemplate&) const = default;
};

struct SpreadTemplate {
  SpreadConstraint constraint;  // Less its selector.
  SelectorTemplate selector;

  auto operator<=>(const SpreadTemplate&) const = default;
};

struct VolumeClaimSpec {
  std::optional<std::string> storage_class;  // None: the default one.
  std::string volume;
  std::vector<std::string> access_modes;  // Sorted.
  bool block = false;
  Quantity size;
  Requirements volume_labels;

  auto operator<=>(const VolumeClaimSpec&) const = default;
};

struct VolumeTemplate {
  enum class Naming : std::uint8_t {
    kClaim,        // `name` is that of the claim.
    kEphemeral,    // The claim is `<pod>-<name>`.
    kStatefulSet,  // The claim is `<name>-<pod>`.
  };

  Naming naming = Naming::kClaim;
  std::string name;
  VolumeClaimSpec spec;  // For the claim of a pod that has none yet.

  auto operator<=>(const VolumeTemplate&) const = default;
};

// An entry of a pod's `resourceClaims`.
struct PodClaim {
  std::string name;
  std::string source;  // A ResourceClaim, or a ResourceClaimTemplate.
  bool is_template = false;

  auto operator<=>(const PodClaim&) const = default;
};

struct PodTemplate {
  PodShape shape;  // The parts that depend on nothing else.
  PodRequests requests;
  std::vector<AffinityTemplate> affinities;
  std::vector<SpreadTemplate> spreads;
  std::vector<VolumeTemplate> volumes;
  std::optional<int> priority;
  std::string priority_class;
  std::string runtime_class;
  bool host_network = false;
  bool gated = false;
  bool admitted = false;    // It comes from a cluster, so the defaults of admission are in it.
  Labels mesh_annotations;  // See service_mesh.hpp.
  bool has_mesh_proxy = false;
  std::vector<PodClaim> claims;

  auto operator<=>(const PodTemplate&) const = default;
};

// `pod` has `metadata` and `spec`, and perhaps `status`. `volume_claim_templates` are those of a StatefulSet.
// With `ratio_error`, a bad ratio annotation is described there and ignored, and is no error.
[[nodiscard]] PodTemplate read_pod_template(Field pod, const std::string& namespace_name, Notices& notices,
                                            std::optional<Field> volume_claim_templates = std::nullopt,
                                            std::string* ratio_error = nullptr);

[[nodiscard]] std::vector<PodClaim> read_pod_claims(Field list, Notices& notices);

// Names the gang of a written pod, where its operator would have marked it.
inline constexpr std::string_view kGangAnnotation = "nodesmith.io/gang";

// One of the numbered gangs of an object, such as a LeaderWorkerSet.
struct ReplicaGang {
  std::string owner;  // Its kind and name.
  std::int64_t replica = 0;

  // From, and to, PodShape::gang.
  [[nodiscard]] static std::optional<ReplicaGang> parse(std::string_view gang);
  [[nodiscard]] std::string name() const;
};

[[nodiscard]] PodRequests read_pod_requests(Field pod, Notices& notices);
void fill_in(Quantities& requests, const Quantities& defaults);  // Adds those that it lacks.
[[nodiscard]] bool is_sidecar(Field init_container);
void read_affinity(Field affinity, PodTemplate& pod, Notices& notices);
[[nodiscard]] SpreadConstraint read_spread_constraint(Field item, Notices& notices);  // Less its selector.
[[nodiscard]] std::vector<SpreadTemplate> read_spreads(Field list, Notices& notices);
[[nodiscard]] VolumeClaimSpec read_volume_claim_spec(Field claim, Notices& notices);
[[nodiscard]] std::vector<std::string> read_access_modes(Field list);  // Sorted.

// Lists whose order means nothing are kept so, in order that equal pods compare equal.
void sort_unique(auto& list) {
  std::ranges::sort(list);
  list.erase(std::unique(list.begin(), list.end()), list.end());
}

}  // namespace nodesmith
