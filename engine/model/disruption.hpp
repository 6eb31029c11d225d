#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/cron.hpp"
#include "base/time.hpp"
#include "model/requirements.hpp"

// What users say about when nodes and pods may be disturbed.
namespace nodesmith {

inline constexpr std::string_view kDoNotDisrupt = "karpenter.sh/do-not-disrupt";
// The cluster autoscaler's guards, for a pod and for a node.
inline constexpr std::string_view kSafeToEvict = "cluster-autoscaler.kubernetes.io/safe-to-evict";
inline constexpr std::string_view kScaleDownDisabled = "cluster-autoscaler.kubernetes.io/scale-down-disabled";

enum class DisruptionReason : std::uint8_t { kEmpty, kDrifted, kUnderutilized };
enum class ConsolidationPolicy : std::uint8_t { kWhenEmpty, kWhenEmptyOrUnderutilized, kBalanced };

[[nodiscard]] constexpr std::string_view name_of(DisruptionReason reason) {
  if (reason == DisruptionReason::kEmpty) return "Empty";
  return reason == DisruptionReason::kDrifted ? "Drifted" : "Underutilized";
}

// `3` or `10%`.
struct CountOrPercent {
  int number = 0;
  bool percent = false;

  // A percentage is rounded up.
  [[nodiscard]] int of(int total) const {
    return percent ? static_cast<int>(((std::int64_t{number} * total) + 99) / 100) : number;
  }
  bool operator==(const CountOrPercent&) const = default;
};

// How many nodes of a pool may be disrupted at once.
struct NodeBudget {
  CountOrPercent nodes{10, true};
  std::vector<DisruptionReason> reasons;  // Empty: all.
  std::optional<Schedule> schedule;       // None: always. Otherwise for `duration` after each firing.
  Duration duration{};
};

struct DisruptionPolicy {
  ConsolidationPolicy consolidation = ConsolidationPolicy::kWhenEmptyOrUnderutilized;
  std::optional<Duration> consolidate_after = Duration::zero();  // None: never.
  std::vector<NodeBudget> budgets = std::vector<NodeBudget>(1);
  std::string error;  // If set, why a budget cannot be read. Nothing is disrupted then.
};

// A PodDisruptionBudget.
struct PodDisruptionBudget {
  std::string namespace_name;
  std::string name;
  std::optional<Requirements> selector;  // None selects no pod.
  std::optional<CountOrPercent> min_available;
  std::optional<CountOrPercent> max_unavailable;
  std::optional<int> allowed;  // `status.disruptionsAllowed`, if it has a status.
  bool always_evicts_unready = false;
  bool has_desired_healthy = false;  // In its status, `currentHealthy >= desiredHealthy > 0`.

  [[nodiscard]] bool selects(std::string_view pod_namespace, const Labels& labels) const {
    return selector && pod_namespace == namespace_name && selector->matches(labels);
  }
  // How many of so many pods its spec wants to be ready.
  [[nodiscard]] int desired_healthy(int expected) const {
    if (max_unavailable) return std::max(0, expected - max_unavailable->of(expected));
    return min_available ? min_available->of(expected) : 0;
  }
  // The evictions that its spec allows, of so many pods in all and so many ready ones.
  [[nodiscard]] int allowance(int expected, int healthy) const {
    return std::max(0, healthy - desired_healthy(expected));
  }
  // Gives it the status that Kubernetes would.
  void set_status(int expected, int healthy) {
    allowed = allowance(expected, healthy);
    has_desired_healthy = desired_healthy(expected) > 0 && healthy >= desired_healthy(expected);
  }
  // Whether the eviction API lets a pod go without counting it against `allowed`.
  [[nodiscard]] bool exempts(bool pod_is_ready) const {
    return !pod_is_ready && (always_evicts_unready || has_desired_healthy);
  }
  // Whether the eviction API lets one of its running pods go now, after so many others that counted.
  [[nodiscard]] bool allows_eviction(bool pod_is_ready, int evicted = 0) const {
    return exempts(pod_is_ready) || allowed.value_or(0) > evicted;
  }
  // However many pods there are, and however healthy.
  [[nodiscard]] bool never_allows_eviction() const {
    return (max_unavailable && max_unavailable->number == 0) || min_available == CountOrPercent{100, true};
  }
};

// What a running pod says about being evicted.
struct EvictionTerms {
  // Its do-not-disrupt annotation holds before this time: Time::max() for good, and Time::min() if it has
  // none.
  Time protected_until = Time::min();
  std::int32_t deletion_cost = 0;
  bool ready = true;
  bool mirror = false;         // Owned by its Node, and so goes with it.
  bool safe_to_evict = false;  // An annotation says so, though it may be a Job's or have no owner.
  bool ownerless = false;      // It has no controller, so nothing makes it again.
  // It is not bound yet, but kube-scheduler has promised it its node: it holds room there, and keeps the
  // node.
  bool nominated = false;
  bool unsafe_to_evict = false;  // It has `safe-to-evict: "false"`, which protects it only in a node group.
};

// How much it hurts to evict a pod: 1 for an ordinary one.
[[nodiscard]] inline double eviction_cost(const EvictionTerms& terms, std::int32_t priority) {
  return std::clamp(1 + (terms.deletion_cost / 0x1p27) + (priority / 0x1p25), -10.0, 10.0);
}

}  // namespace nodesmith
