#include "controller/provisioning/ratios.hpp"

#include "base/text.hpp"
#include "controller/state/pods.hpp"
#include "manifests/objects/ratio.hpp"

namespace nodesmith::controller {
namespace {

std::string why_unenforced(Context& context, const PodRecord& pod, bool placed_by_scheduler) {
  if (!pod.spec->ratio_error.empty()) return "it cannot be read: " + pod.spec->ratio_error;
  if (context.settings.placement != PodPlacement::kBind)
    return "kube-scheduler places this pod and does not know it; use --pod-placement=bind";
  if (placed_by_scheduler)
    return concat("kube-scheduler, which does not know it, found room on ", pod.node, " first");
  return is_bindable(pod, context) ? "" : "only kube-scheduler can place this pod, and does not know it";
}

void report(Context& context, const PodRecord& pod, bool placed_by_scheduler) {
  if (!pod.spec->pod.shape.ratio && pod.spec->ratio_error.empty()) return;
  if (const std::string why = why_unenforced(context, pod, placed_by_scheduler); !why.empty())
    context.events.warn(Kind::kPod, pod.meta, "RatioNotEnforced",
                        concat(kRatioAnnotation, " is not enforced: ", why));
}

}  // namespace

void report_unenforced_ratios(Context& context, Nominations& nominations) {
  nominations.on_placed_by_others(
      [&context](const PodRecord& pod) { report(context, pod, /*placed_by_scheduler=*/true); });
  context.cache.pods.on_change([&context](const PodRecord*, const PodRecord* after) {
    if (after != nullptr && is_provisionable(*after)) report(context, *after, /*placed_by_scheduler=*/false);
  });
}

}  // namespace nodesmith::controller
