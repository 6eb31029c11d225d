#include "model/gpu_shares.hpp"

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <span>

#include "verifier/audit.hpp"

namespace nodesmith::verifier {
namespace {

constexpr std::int64_t kMostTries = 2'000'000;  // For one node.

// The share of a pod whose card nobody has named.
struct LooseShare {
  Amount amount = 0;
  PodIndex pod = kNone;
  int card = 0;
};

// Gives each share a card, if they can all be added to the loads. The largest should come first.
// NOLINTNEXTLINE(misc-no-recursion): as deep as a node has pods.
bool add_all(std::span<LooseShare> shares, std::map<int, Amount>& loads, std::int64_t& tries) {
  if (shares.empty()) return true;
  LooseShare& share = shares.front();
  for (auto card = loads.begin(); card != loads.end() && ++tries < kMostTries; ++card) {
    const auto is_alike = [&](const auto& other) { return other.second == card->second; };
    if (card->second + share.amount > kWholeGpu || std::any_of(loads.begin(), card, is_alike)) continue;
    card->second += share.amount;
    share.card = card->first;
    if (add_all(shares.subspan(1), loads, tries)) return true;
    card->second -= share.amount;
  }
  return false;
}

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
  std::int64_t tries = 0;
  if (std::ssize(loads) > cards || !add_all(loose, loads, tries)) {
    return audit.report(host.name, tries < kMostTries
                                       ? ": its pods' shares do not fit on its GPUs, with each on one card"
                                       : ": no cards were found for its pods' shares; give the plan its own");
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
