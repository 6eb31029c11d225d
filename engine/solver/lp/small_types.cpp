#include "solver/lp/small_types.hpp"

#include <algorithm>
#include <limits>

namespace nodesmith::solver {
namespace {

// A type is small if the pods that fit it have less than this share of the bulk.
constexpr double kLeastShareThatFits = 0.7;
// Small types mislead only if some resource is this much cheaper on one of them than on every larger type.
constexpr double kMisleadingBargain = 1.1;

}  // namespace

void SmallTypes::add(AmountSpan request, int pods, double bulk) {
  if (added_++ % stride_ != 0 || pods == 0) return;
  for (std::size_t dim = 0; dim < request.size(); ++dim)
    largest_[dim] = std::max(largest_[dim], request[dim]);
  samples_.push_back({request, pods, pods * bulk});
}

// A pod that asks for a resource which the type lacks, such as a GPU, says nothing about its size.
bool SmallTypes::is_small(AmountSpan available) const {
  if (fits(largest_, available)) return false;
  double fitting = 0;
  double all = 0;
  for (const SampledItem& sample : samples_) {
    if (!std::ranges::equal(sample.request, available,
                            [](Amount need, Amount has) { return need == 0 || has > 0; }))
      continue;
    all += sample.bulk;
    fitting += fits(sample.request, available) ? sample.bulk : 0;
  }
  return fitting <= kLeastShareThatFits * all;
}

void SmallTypes::trim(AmountSpan available, std::span<double> usable) const {
  std::vector<double> load(available.size());
  for (const SampledItem& sample : samples_) {
    if (fits(sample.request, available)) add_times(load, sample.request, sample.pods);
  }
  double share = std::numeric_limits<double>::max();
  for (std::size_t dim = 0; dim < load.size(); ++dim) {
    if (load[dim] > 0) share = std::min(share, usable[dim] / load[dim]);
  }
  // A resource that no sample asks for is left as it is: a pod that was not sampled may.
  for (std::size_t dim = 0; dim < load.size(); ++dim) {
    if (largest_[dim] > 0) usable[dim] = load[dim] * share * fullness_;
  }
}

SmallTypes::UsableSpace SmallTypes::usable_on(const OfferingList& offerings) const {
  const std::size_t dims = compiled_.dims();
  std::vector<double> usable;
  usable.reserve(offerings.frontier.size() * dims);
  const auto for_its_price = [&](std::size_t at, std::size_t dim) {
    return usable[(at * dims) + dim] /
           (offerings.entries[offerings.frontier[at]].price + compiled_.options.node_cost + 1e-12);
  };
  std::vector<double> best_of_larger(dims);
  std::vector<std::size_t> small;
  for (std::size_t at = 0; at < offerings.frontier.size(); ++at) {
    const AmountSpan available = compiled_.available(offerings, offerings.frontier[at]);
    for (const Amount amount : available) usable.push_back(static_cast<double>(amount));
    if (is_small(available)) {
      small.push_back(at);
      continue;
    }
    for (std::size_t dim = 0; dim < dims; ++dim)
      best_of_larger[dim] = std::max(best_of_larger[dim], for_its_price(at, dim));
  }
  bool misleads = false;
  for (const std::size_t at : small) {
    for (std::size_t dim = 0; dim < dims; ++dim)
      misleads = misleads || (for_its_price(at, dim) > kMisleadingBargain * best_of_larger[dim] &&
                              compiled_.resources[dim] != resource::kPods);
  }
  if (!misleads) return {std::move(usable), false};
  for (const std::size_t at : small)
    trim(compiled_.available(offerings, offerings.frontier[at]), std::span(usable).subspan(at * dims, dims));
  return {std::move(usable), true};
}

}  // namespace nodesmith::solver
