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

// Whether the shares, largest first, can be added to the cards' loads.
// NOLINTNEXTLINE(misc-no-recursion): as deep as a node has pods.
bool can_add(std::span<const Amount> shares, std::vector<Amount>& loads, std::int64_t& tries) {
  if (shares.empty()) return true;
  for (auto card = loads.begin(); card != loads.end() && ++tries < kMostTries; ++card) {
    if (*card + shares.front() > kWholeGpu || std::find(loads.begin(), card, *card) != card) continue;
    *card += shares.front();
    const bool works = can_add(shares.subspan(1), loads, tries);
    *card -= shares.front();
    if (works) return true;
  }
  return false;
}

void check_cards(Audit& audit, const AuditedHost& host, const std::map<PodIndex, int>& planned_cards) {
  const Amount gpus = host.allocatable->get(resource::kGpu);
  Amount cards = gpus;
  std::map<int, Amount> on_card;
  std::vector<Amount> loose;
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
      if (card < 0) loose.push_back(share);
      if (card >= 0) on_card[card] += share;
    }
  }
  if (on_card.empty() && loose.empty()) return;
  std::vector<Amount> loads;
  for (const auto& [card, load] : on_card) {
    if (card >= gpus) audit.report(host.name, ": it has no card ", card);
    if (load > kWholeGpu) audit.report(host.name, ": card ", card, " has shares of ", load, " thousandths");
    loads.push_back(load);
  }
  const bool has_cards = std::ssize(loads) <= cards;
  loads.resize(static_cast<std::size_t>(std::clamp<Amount>(cards, 0, std::ssize(loads) + std::ssize(loose))));
  std::ranges::sort(loose, std::greater());
  std::int64_t tries = 0;
  if (has_cards && can_add(loose, loads, tries)) return;
  audit.report(host.name, tries < kMostTries
                              ? ": its pods' shares do not fit on its GPUs, with each on one card"
                              : ": no cards were found for its pods' shares; give the plan its own");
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
