#include "model/gpu_shares.hpp"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "verifier/audit.hpp"

namespace nodesmith::verifier {
namespace {

constexpr std::int64_t kMostTries = 1'000'000;  // For one node.

// The share of a pod whose card nobody has named.
struct LooseShare {
  Amount amount = 0;
  PodIndex pod = kNone;
  int card = 0;
};

// Packs shares onto cards, depth first.
class CardSearch {
 public:
  explicit CardSearch(std::map<int, Amount> loads) : loads_(std::move(loads)) {}

  // Gives each share a card, if they all fit. The largest come first.
  // NOLINTNEXTLINE(misc-no-recursion): as deep as a node has pods.
  bool add_all(std::span<LooseShare> shares) {
    if (shares.empty()) return true;
    if (++tries_ >= kMostTries || !has_room_for(shares) || !tried_.insert(sorted_loads()).second)
      return false;
    LooseShare& share = shares.front();
    for (auto& [card, load] : loads_) {
      if (load + share.amount > kWholeGpu) continue;
      load += share.amount;
      share.card = card;
      if (add_all(shares.subspan(1))) return true;
      load -= share.amount;
    }
    return false;
  }

  [[nodiscard]] bool gave_up() const { return tries_ >= kMostTries; }

 private:
  // Room that not even the smallest share can use is lost.
  [[nodiscard]] bool has_room_for(std::span<const LooseShare> shares) const {
    Amount room = 0;
    for (const auto& [card, load] : loads_)
      room += load + shares.back().amount <= kWholeGpu ? kWholeGpu - load : 0;
    for (const LooseShare& share : shares) room -= share.amount;
    return room >= 0;
  }

  // Their sum tells which shares are left, and it does not matter which card has which load.
  [[nodiscard]] std::vector<std::int16_t> sorted_loads() const {
    std::vector<std::int16_t> sorted;
    sorted.reserve(loads_.size());
    for (const auto& [card, load] : loads_)
      sorted.push_back(static_cast<std::int16_t>(std::min(load, kWholeGpu)));
    std::ranges::sort(sorted);
    return sorted;
  }

  std::map<int, Amount> loads_;
  std::set<std::vector<std::int16_t>> tried_;
  std::int64_t tries_ = 0;
};

void check_cards(Audit& audit, const AuditedHost& host, const std::map<PodIndex, int>& planned_cards) {
  const Amount gpus = host.allocatable->get(resource::kGpu);
  Amount cards = gpus;
  std::map<int, Amount> loads;
  std::vector<LooseShare> loose;
  for (const std::vector<PodIndex>* pods : {&host.bound, &host.placed}) {
    for (const PodIndex pod : *pods) {
      const Resources& requests = audit.problem.shape_of(pod).requests;
      cards -= requests.get(resource::kGpu);
      const Amount share = gpu_share_of(requests);
      if (share == 0) continue;
      const auto planned = planned_cards.find(pod);
      const int card = planned != planned_cards.end() ? planned->second
                       : pods == &host.bound          ? int{audit.problem.pods[pod].card}
                                                      : -1;
      if (card < 0) loose.push_back({share, pod});
      if (card >= 0) loads[card] += share;
    }
  }
  if (loads.empty() && loose.empty()) return;
  for (const auto& [card, load] : loads) {
    if (card >= gpus) audit.report(host.name, ": it has no card ", card);
    if (load > kWholeGpu) audit.report(host.name, ": card ", card, " has shares of ", load, " thousandths");
  }
  for (int card = 0; std::ssize(loads) < std::min<Amount>(cards, SharedCards::kMostCards); ++card)
    loads.try_emplace(card);
  std::ranges::stable_sort(loose, std::greater(), &LooseShare::amount);
  CardSearch search(loads);
  if (std::ssize(loads) > cards || !search.add_all(loose)) {
    return audit.report(host.name, search.gave_up()
                                       ? ": no cards were found for its pods' shares; give the plan its own"
                                       : ": its pods' shares do not fit on its GPUs, with each on one card");
  }
  for (const LooseShare& share : loose) {
    if (audit.problem.pods[share.pod].is_pending()) audit.found_cards.push_back({share.pod, share.card});
  }
}

}  // namespace

void check_gpu_shares(Audit& audit) {
  if (!has_gpu_shares(audit.problem)) return;
  std::map<PodIndex, int> planned_cards;
  for (const auto& [pod, card] : audit.plan.cards) planned_cards[pod] = card;
  const auto uses_gpus = [&](PodIndex pod) {
    return audit.problem.shape_of(pod).requests.contains(resource::kGpuShare);
  };
  for (const AuditedHost& host : audit.hosts) {
    if (std::ranges::any_of(host.placed, uses_gpus)) check_cards(audit, host, planned_cards);
  }
}

}  // namespace nodesmith::verifier
