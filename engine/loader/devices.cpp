#include "loader/devices.hpp"

#include <algorithm>

#include "model/gpu_shares.hpp"
#include "model/gpus.hpp"
#include "model/nvidia_gpus.hpp"
#include "model/served_resources.hpp"

namespace nodesmith {

void complete_devices(Problem& problem, Notices& notices) {
  if (std::ranges::none_of(problem.shapes, &PodShape::uses_devices)) return;
  const bool has_slices =
      std::ranges::any_of(problem.nodes, [](const Node& node) { return node.devices != nullptr; });
  bool has_assumed = false;
  for (Node& node : problem.nodes) {
    if (has_slices && node.initialized) continue;
    const InstanceType* type = type_of_node(problem, node);
    expect_devices(node, type != nullptr ? type->devices
                                         : nvidia_devices(node.labels.get(label::kInstanceType),
                                                          node.capacity.get(resource::kGpu)));
    has_assumed = has_assumed || (node.initialized && node.devices);
  }
  if (has_assumed) {
    notices.assume("devices of nodes", {},
                   "the input has no ResourceSlices, so each node has the devices of its instance type; add "
                   "`kubectl get resourceslices,resourceclaims -A -o yaml`");
  }
  add_served_resources(problem);
  if (std::ranges::none_of(problem.shapes, claims_nvidia_gpu)) return;
  for (ShapeIndex at = 0; at < problem.shapes.size(); ++at) {
    if (gpu_share_of(problem.shapes[at].requests) > 0)
      problem.shapes.edit(at).unschedulable_reason =
          "asks for a share of a GPU, which is not planned beside pods that claim GPUs";
  }
}

}  // namespace nodesmith
