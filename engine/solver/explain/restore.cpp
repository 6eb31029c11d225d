#include "solver/explain/restore.hpp"

#include <algorithm>
#include <map>
#include <stdexcept>

#include "solver/feasibility/replay.hpp"

namespace nodesmith::solver {
namespace {

void require(bool holds) {
  if (!holds) throw std::invalid_argument("the plan was not made for this problem and these options");
}

bool has_labels_of(const Compiled& compiled, const Site& site, const Labels& labels) {
  const Vocabulary& vocabulary = compiled.vocabulary;
  for (Index key = 0; key < vocabulary.size(); ++key) {
    const std::string& name = vocabulary.name_of(key);
    if (name == label::kHostname || name == label::kNodeName) continue;
    const std::string* value = labels.find(name);
    if (site.values[key] != (value == nullptr ? Vocabulary::kAbsent : vocabulary.known_id(key, *value)))
      return false;
  }
  return true;
}

Offer offer_of(const Compiled& compiled, const Launch& launch) {
  const InstanceType& type = compiled.problem->pools.at(launch.pool).catalog->types.at(launch.instance_type);
  for (const SiteIndex at : compiled.nodes.sites_of_pool[launch.pool]) {
    const Site& site = compiled.site(at);
    if (site.reservation != type.offerings.at(launch.offering).reservation_id) continue;
    if (!has_labels_of(compiled, site, launch.labels)) continue;
    const std::vector<PricedType>& entries = compiled.offerings_at(at).entries;
    // A site lists a type once, at the lowest price of the zones that it stands for.
    const auto entry = std::ranges::find(entries, launch.instance_type, &PricedType::type);
    if (entry != entries.end()) return {at, static_cast<Index>(entry - entries.begin())};
  }
  return {};
}

}  // namespace

RestoredPlan restore(const Compiled& compiled, const Plan& plan) {
  const Problem& problem = *compiled.problem;
  RestoredPlan restored{PlacementState(compiled), classes_by_pod(compiled)};
  restored.host_of_pod.resize(problem.pods.size());
  const auto place = [&](const std::vector<PodIndex>& pods, HostIndex host) {
    for (const PodIndex pod : pods) {
      require(pod < problem.pods.size() && problem.pods[pod].is_pending());
      restored.state.place(restored.class_of_pod[pod], host, 1, {});
      restored.host_of_pod[pod] = host;
    }
  };
  for (const ExistingNodeUse& use : plan.existing_nodes) {
    require(use.node < problem.nodes.size());
    place(use.pods, HostIndex(use.node));
  }

  std::map<const Launch*, Offer> offers;
  std::vector<std::size_t> replicas_at(compiled.nodes.sites.size());
  for (const NewNode& node : plan.new_nodes) {
    const auto [known, is_new] = offers.try_emplace(node.launch.get());
    if (is_new) known->second = offer_of(compiled, *node.launch);
    const Offer offer = known->second;
    require(offer.exists());
    if (compiled.nodes.launch_sites.has(offer.site)) {
      place(node.pods, restored.state.launch(offer, SiteSet::only(compiled.nodes.sites.size(), offer.site)));
    } else {
      const std::vector<HostIndex>& replicas = compiled.site(offer.site).existing;
      require(replicas_at[offer.site] < replicas.size());
      place(node.pods, replicas[replicas_at[offer.site]++]);
    }
  }
  return restored;
}

PlacementState valid_part_of(const Compiled& compiled, const Plan& plan) {
  ProposedPlan proposal;
  IndexedVector<PodIndex, HostIndex> host_of(compiled.problem->pods.size());
  const auto assign = [&](const std::vector<PodIndex>& pods, HostIndex host) {
    for (const PodIndex pod : pods) host_of[pod] = host;
  };
  for (const ExistingNodeUse& use : plan.existing_nodes) assign(use.pods, HostIndex(use.node));
  std::vector<std::size_t> replicas_at(compiled.nodes.sites.size());
  for (const NewNode& node : plan.new_nodes) {
    const Offer offer = offer_of(compiled, *node.launch);
    if (!offer.exists()) continue;
    const std::vector<HostIndex>& replicas = compiled.site(offer.site).existing;
    if (compiled.nodes.launch_sites.has(offer.site)) {
      assign(node.pods, HostIndex(compiled.nodes.existing.size() + proposal.launches.size()));
      proposal.launches.push_back({offer, SiteSet::only(compiled.nodes.sites.size(), offer.site)});
    } else if (replicas_at[offer.site] < replicas.size()) {
      assign(node.pods, replicas[replicas_at[offer.site]++]);
    }
  }
  const IndexedVector<PodIndex, ClassIndex> class_of = classes_by_pod(compiled);
  for (const PodIndex pod : plan.placement_order) {
    if (host_of[pod] == kNone) continue;
    proposal.steps.push_back({class_of[pod], host_of[pod], 1});
    const auto card = std::ranges::lower_bound(plan.cards, pod, {}, &PodCard::pod);
    proposal.cards.push_back(card != plan.cards.end() && card->pod == pod ? static_cast<Card>(card->card)
                                                                          : kAnyCard);
  }
  return replay(compiled, proposal);
}

}  // namespace nodesmith::solver
