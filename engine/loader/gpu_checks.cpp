#include "loader/gpu_checks.hpp"

#include <algorithm>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "model/device_allocator.hpp"
#include "model/gpus.hpp"
#include "model/nvidia_gpus.hpp"
#include "model/special_types.hpp"

namespace nodesmith {
namespace {

struct GpuOffer {
  const NodePool* pool = nullptr;
  const InstanceType* type = nullptr;
  Gpu gpu;
};

bool has_key(const Requirements& term, auto is_wanted) {
  return std::ranges::any_of(
      term, [&](const auto& entry) { return is_wanted(entry.first) && !entry.second.allows_absent(); });
}

// The smallest card first. A pool that sets a least memory has made the choice for its pods.
std::vector<GpuOffer> open_gpu_offers(const Problem& problem) {
  std::vector<GpuOffer> offers;
  for (const NodePool& pool : problem.pools) {
    const Amount* most_nodes = pool.limits.find(resource::kNodes);
    if (has_key(pool.requirements, is_gpu_memory_key) || (most_nodes != nullptr && *most_nodes == 0))
      continue;
    for (const InstanceType& type : pool.catalog->types) {
      if (!type.capacity.contains(resource::kGpu) || !pool.requirements.overlaps(type.labels) ||
          std::ranges::none_of(type.offerings, &Offering::available) ||
          (unnamed_specialties(type, pool.requirements) & specialty::kFractionalGpu) != 0)
        continue;
      if (Gpu gpu = as_driver_reports(gpu_of(type)); gpu.memory_mib)
        offers.push_back({&pool, &type, std::move(gpu)});
    }
  }
  std::ranges::sort(offers, {},
                    [](const GpuOffer& offer) { return std::tie(offer.gpu.memory_mib, offer.gpu.name); });
  return offers;
}

bool names_its_gpu(const PodShape& shape) {
  const auto names = [](const Requirements& term) { return has_key(term, tells_gpu); };
  return claims_name_gpu(shape) || names(shape.node_selector) ||
         (!shape.required_terms.empty() && std::ranges::all_of(shape.required_terms, names));
}

bool may_be_bought_for(const PodShape& shape, const GpuOffer& offer) {
  const auto allows = [&](const Requirements& term) {
    return term.overlaps(offer.pool->requirements) && term.overlaps(offer.type->labels);
  };
  const auto fits = [&](const auto& request) {
    return request.first == resource::kGpuShare ||
           request.second <= offer.type->allocatable.get(request.first);
  };
  return std::ranges::all_of(shape.requests, fits) && DeviceAllocator(*offer.type).allocate(shape) &&
         barring_taint(shape.tolerations, offer.pool->taints) == nullptr && allows(shape.node_selector) &&
         (shape.required_terms.empty() || std::ranges::any_of(shape.required_terms, allows));
}

}  // namespace

void check_gpu_models(const Problem& problem, Notices& notices) {
  if (std::ranges::none_of(problem.shapes, uses_nvidia_gpu)) return;
  const std::vector<GpuOffer> offers = open_gpu_offers(problem);
  std::vector<bool> seen(problem.shapes.size());
  for (PodIndex pod = 0; pod < problem.pods.size(); ++pod) {
    const ShapeIndex index = problem.pods[pod].shape;
    if (!problem.pods[pod].is_pending() || seen[index]) continue;
    seen[index] = true;
    const PodShape& shape = problem.shapes[index];
    if (!uses_nvidia_gpu(shape) || names_its_gpu(shape) || !shape.unschedulable_reason.empty()) continue;
    const auto serves = [&](const GpuOffer& offer) { return may_be_bought_for(shape, offer); };
    const auto least = std::ranges::find_if(offers, serves);
    if (least == offers.end()) continue;
    const Gpu& most = std::find_if(offers.rbegin(), offers.rend(), serves)->gpu;
    if (least->gpu.memory_mib == most.memory_mib) continue;
    notices.warn("pods that leave their GPU open", {.object = problem.owner_title(pod)},
                 concat("names no GPU model, so it may get any from ", least->gpu.describe(), " to ",
                        most.describe(), "; select ", nvidia_label::kProduct, " or ", nvidia_label::kMemory));
  }
}

}  // namespace nodesmith
