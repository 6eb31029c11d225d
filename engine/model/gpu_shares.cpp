#include "model/gpu_shares.hpp"

#include <algorithm>
#include <map>
#include <memory>

#include "base/text.hpp"

namespace nodesmith {
namespace {

void add_thousandths(Resources& resources) {
  if (const Amount gpus = resources.get(resource::kGpu); gpus > 0)
    resources[resource::kGpuShare] = std::min(gpus, kMostAmount / kWholeGpu) * kWholeGpu;
}

}  // namespace

bool has_gpu_shares(const Problem& problem) {
  return std::ranges::any_of(problem.shapes,
                             [](const PodShape& shape) { return gpu_share_of(shape.requests) > 0; });
}

void count_gpus_in_shares(PodShape& shape) {
  const Amount share = gpu_share_of(shape.requests);
  add_thousandths(shape.requests);
  if (share >= kWholeGpu) {
    shape.unschedulable_reason =
        concat("asks for ", share, ' ', resource::kGpuShare, ", but a share is below ", kWholeGpu,
               "; whole GPUs are ", resource::kGpu);
  }
  // As admission does for a pod that asks for a whole one.
  if (share > 0 && !tolerates(shape.tolerations, {std::string(resource::kGpu)}))
    shape.tolerations.push_back(
        {std::string(resource::kGpu), Toleration::Match::kExists, "", TaintEffect::kNoSchedule});
}

void count_gpus_in_shares(Problem& problem) {
  for (ShapeIndex at = 0; at < problem.shapes.size(); ++at) count_gpus_in_shares(problem.shapes.edit(at));
  for (Daemon& daemon : problem.daemons) count_gpus_in_shares(daemon.shape);
  for (Node& node : problem.nodes) {
    add_thousandths(node.capacity);
    add_thousandths(node.allocatable);
  }
  std::map<std::shared_ptr<const Catalog>, std::shared_ptr<Catalog>> copies;
  for (NodePool& pool : problem.pools) {
    std::shared_ptr<Catalog>& copy = copies[pool.catalog];
    if (!copy) {
      copy = std::make_shared<Catalog>(*pool.catalog);
      for (InstanceType& type : copy->types) {
        add_thousandths(type.capacity);
        add_thousandths(type.allocatable);
      }
    }
    pool.catalog = copy;
  }
}

SharedCards::SharedCards(std::vector<CardShare> running) {
  std::ranges::stable_sort(
      running, {}, [](const CardShare& share) { return std::pair(share.card == kAnyCard, -share.amount); });
  for (const auto& [card, amount] : running) add(amount, card);
}

SharedCards::Loads SharedCards::loads() const {
  Loads loads{};
  for (const auto& [card, amount] : shares_)
    loads.at(card) = static_cast<std::int16_t>(loads.at(card) + amount);
  return loads;
}

int SharedCards::in_use() const { return kMostCards - static_cast<int>(std::ranges::count(loads(), 0)); }

Amount SharedCards::room_for(Amount share, Amount spare_cards) const {
  Amount room = 0;
  for (const Amount load : loads()) {
    if (load > 0 || spare_cards-- > 0) room += std::max<Amount>(0, kWholeGpu - load) / share;
  }
  return room;
}

Card SharedCards::best_fit(Amount share) const {
  const Loads all = loads();
  const auto* best =
      std::ranges::max_element(all, {}, [&](Amount load) { return load + share <= kWholeGpu ? load : -1; });
  return static_cast<Card>(best - all.begin());
}

bool SharedCards::add(Amount share, Card card) {
  if (card == kAnyCard) card = best_fit(share);
  shares_.push_back({card, static_cast<std::int16_t>(std::min(share, kWholeGpu))});
  return std::ranges::count(shares_, card, &CardShare::card) == 1;
}

bool SharedCards::remove(Amount share) {
  const auto last = std::ranges::find(shares_.rbegin(), shares_.rend(), share, &CardShare::amount);
  if (last == shares_.rend()) return false;
  const Card card = last->card;
  shares_.erase(std::next(last).base());
  return std::ranges::count(shares_, card, &CardShare::card) == 0;
}

}  // namespace nodesmith
