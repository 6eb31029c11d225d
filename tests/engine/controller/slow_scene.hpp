// For cases in which a real cluster has been seen to come to harm. The fault runs check the same promises on
// random clusters.
#pragma once

#include <gmock/gmock.h>

#include <algorithm>

#include "base/text.hpp"
#include "cluster/names.hpp"
#include "controller/judge.hpp"

namespace nodesmith::testing {

inline const std::string kSecondEdition = "labels: {edition: second}";
inline const std::string kConsolidates = "consolidateAfter: 0s";

inline std::string only_types(const std::string& types) {
  return concat("{key: karpenter.sh/capacity-type, operator: In, values: [on-demand]}, {key: ",
                label::kInstanceType, ", operator: In, values: [", types, "]}");
}

inline std::string in_pool(const std::string& pool) {
  return concat("nodeSelector: {", label::kNodePool, ": ", pool, "}");
}

// Pods take 30 s to be Ready, and a Judge looks on.
class Slow : public Scene {
 public:
  explicit Slow(controller::PodPlacement placement = controller::PodPlacement::kBind,
                std::shared_ptr<const Catalog> types = small_catalog())
      : Scene(1, std::move(types)) {
    settings.placement = placement;
    timings.pod_start = {30s, 30s};
    state().pods.on_change([this](auto*, auto*) { fewest_ready = std::min(fewest_ready, ready()); });
    scheduler.on_preemption = [this](const PodRecord&, const PodRecord&) { ++preempted; };
  }
  Slow(const Slow&) = delete;
  Slow& operator=(const Slow&) = delete;
  ~Slow() override { EXPECT_THAT(judge.breaches, ::testing::IsEmpty()); }

  Judge judge{*this};
  int fewest_ready = 0;  // Of `web`, since bring_up().
  int preempted = 0;

  void bring_up(const std::string& manifests) {
    apply(manifests);
    if (!is_running()) begin();
    EXPECT_TRUE(run_until_all_run());
    run_for(10s);
    fewest_ready = ready();
  }

  bool run_until_rolled(const std::string& owner = "web", Duration most = 30min) {
    return run_until(
        [&] { return ready(owner) > 0 && pods_by("edition", owner) == Counts{{"second", ready(owner)}}; },
        most);
  }

  [[nodiscard]] PodPtr pod_of(const std::string& owner) const {
    const auto pods = state().pods.all();
    const auto found =
        std::ranges::find(pods, owner, [](const PodPtr& pod) { return pod->spec->owner_name; });
    return found != pods.end() ? *found : nullptr;
  }
};

class EitherPlacement : public ::testing::TestWithParam<controller::PodPlacement> {};

}  // namespace nodesmith::testing
