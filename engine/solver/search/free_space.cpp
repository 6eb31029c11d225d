#include "solver/search/free_space.hpp"

#include <algorithm>
#include <limits>

namespace nodesmith::solver {

FreeSpace::FreeSpace(const Compiled& compiled, IndexedVector<HostIndex, HostLoad> loads)
    : compiled_(compiled),
      loads_(std::move(loads)),
      free_(loads_.size() * compiled.dims()),
      scarcest_(loads_.size()),
      most_scarcest_((loads_.size() + kBlock - 1) / kBlock) {
  most_free_.resize(most_scarcest_.size() * compiled.dims());
  for (Index dim = 0; dim < compiled.dims(); ++dim) {
    const bool is_usual =
        compiled.resources[dim] == resource::kCpu || compiled.resources[dim] == resource::kMemory;
    if (is_usual && compiled.demand[dim] > 0)
      scales_.emplace_back(dim, 1 / static_cast<double>(compiled.demand[dim]));
  }
  for (HostIndex host = 0; host < loads_.size(); ++host) measure(host);
  for (std::size_t block = 0; block < most_scarcest_.size(); ++block) summarise(block);
}

double FreeSpace::scarcest(AmountSpan amounts) const {
  double least = std::numeric_limits<double>::max();
  for (const auto& [dim, scale] : scales_) least = std::min(least, static_cast<double>(amounts[dim]) * scale);
  return least;
}

void FreeSpace::measure(HostIndex host) {
  for (std::size_t dim = 0; dim < compiled_.dims(); ++dim)
    free_[(host * compiled_.dims()) + dim] =
        compiled_.nodes.existing[host].available[dim] - loads_[host].used()[dim];
  scarcest_[host] = scarcest(row(free_, host));
}

void FreeSpace::summarise(std::size_t block) {
  const auto most = std::span(most_free_).subspan(block * compiled_.dims(), compiled_.dims());
  std::ranges::fill(most, 0);
  most_scarcest_[block] = 0;
  for (std::size_t host = block * kBlock; host < std::min(loads_.size(), (block + 1) * kBlock); ++host) {
    std::ranges::transform(most, row(free_, host), most.begin(), std::ranges::max);
    most_scarcest_[block] = std::max(most_scarcest_[block], scarcest_[host]);
  }
}

void FreeSpace::promise(HostIndex host, ClassIndex pod_class, int pods) {
  if (host >= loads_.size()) return;
  loads_[host].add(compiled_, pod_class, pods);
  measure(host);
  summarise(host / kBlock);
}

HostIndex FreeSpace::next_with_room(AmountSpan request, HostIndex from) const {
  const double least = scarcest(request);
  for (std::size_t block = from / kBlock; block < most_scarcest_.size(); ++block) {
    if (most_scarcest_[block] < least || !fits(request, row(most_free_, block))) continue;
    const std::size_t end = std::min(loads_.size(), (block + 1) * kBlock);
    for (std::size_t host = std::max<std::size_t>(from, block * kBlock); host < end; ++host) {
      if (scarcest_[host] >= least && fits(request, row(free_, host))) return HostIndex(host);
    }
  }
  return loads_.next_index();
}

}  // namespace nodesmith::solver
