#pragma once

#include <limits>
#include <span>
#include <string>
#include <vector>

#include "model/options.hpp"
#include "model/problem.hpp"
#include "solver/compile/compiled_devices.hpp"
#include "solver/compile/compiled_nodes.hpp"
#include "solver/compile/compiled_pods.hpp"
#include "solver/compile/compiled_topology.hpp"
#include "solver/compile/vocabulary.hpp"
#include "solver/shortcuts.hpp"

// A Problem in the form that the searches read: numbers and bit sets, with no label left to match. It has
// three parts, each in a header of its own: the nodes, the rules between pods, and the pending pods.
//
// compile() fills it in this order, and each step reads only what the earlier ones wrote:
//   1. `devices`, the vocabulary's keys and the resources, from what the pods and the daemons ask for;
//   2. `nodes`: the sites, their daemons, their offerings and quotas, and then what existing nodes have left;
//   3. the node choices of `pods`;
//   4. the counters of `topology`, with the profiles that test them and the sites' `daemon_counts`;
//   5. the pod classes, and from where they can go the spread domains, `affects_topology` and the cells.
// After that nothing changes, so threads may share it. What changes during a search is in PlacementState.
namespace nodesmith::solver {

inline constexpr int kUnlimited = std::numeric_limits<int>::max() / 2;

// An amount of each of Compiled::resources, or of each of some quotas.
using AmountSpan = std::span<const Amount>;

struct Compiled {
  const Problem* problem = nullptr;
  SolveOptions options;
  Effort effort = Effort::kFull;
  bool is_in_full = false;  // See compile_in_full().

  // The *dimensions*: requests, devices, and volume attachments by driver.
  std::vector<std::string> resources;
  Index first_device = 0;
  Index first_attachment = 0;
  std::vector<Amount> demand;  // Of all pending pods.
  Index gpu_dim = kNone;
  Index gpu_share_dim = kNone;  // Only if a pending pod has a share.

  Vocabulary vocabulary;

  CompiledNodes nodes;
  CompiledTopology topology;
  CompiledPods pods;
  std::shared_ptr<const CompiledDevices> devices;  // May be null.

  [[nodiscard]] std::size_t dims() const { return resources.size(); }
  [[nodiscard]] bool is_device_dim(std::size_t dim) const {
    return dim >= first_device && dim < first_attachment;
  }
  // As Site::layout, for a type of the pool.
  [[nodiscard]] Index layout_of(const NodePool& of, Index type) const {
    return devices ? devices->site_layout(devices->layout_of(*of.catalog, type)) : kNone;
  }
  // None if no node limits the driver's attachments.
  [[nodiscard]] Index attachment_dim(std::string_view driver) const {
    const auto at = std::find(resources.begin() + first_attachment, resources.end(), driver);
    return at == resources.end() ? kNone : static_cast<Index>(at - resources.begin());
  }

  [[nodiscard]] const Site& site(SiteIndex at) const { return nodes.sites[at]; }
  [[nodiscard]] const NodePool& pool(Index at) const { return problem->pools[at]; }
  [[nodiscard]] SiteSet no_sites() const { return SiteSet(nodes.sites.size()); }
  [[nodiscard]] bool has_min_values(SiteIndex at) const { return !nodes.min_values[site(at).pool].empty(); }
  [[nodiscard]] const OfferingList& offerings_at(SiteIndex at) const {
    return nodes.offering_lists[site(at).offering_list];
  }
  [[nodiscard]] AmountSpan available(const OfferingList& offerings, Index entry) const {
    return {offerings.available.data() + (entry * dims()), dims()};
  }
  [[nodiscard]] AmountSpan available(Offer offer) const {
    return available(offerings_at(offer.site), offer.entry);
  }
  [[nodiscard]] double price(Offer offer) const {
    return offerings_at(offer.site).entries[offer.entry].price;
  }
  // What the search minimises.
  [[nodiscard]] double cost(Offer offer) const { return price(offer) + options.node_cost; }
  // What the offer takes from each of its site's quotas.
  [[nodiscard]] AmountSpan charges(Offer offer) const {
    const std::size_t quotas = site(offer.site).quotas.size();
    return std::span(offerings_at(offer.site).charges).subspan(offer.entry * quotas, quotas);
  }
  // The position among those quotas of the first of which too little is `left`, or none.
  [[nodiscard]] Index exceeded_quota(Offer offer, AmountSpan left) const;

  [[nodiscard]] const TopologyCounter& counter(CounterIndex at) const { return topology.counters[at]; }
  // The site's domain in a counter that is not per node; Vocabulary::kAbsent if it lacks the key.
  [[nodiscard]] Index domain_of(SiteIndex at, const TopologyCounter& counted) const {
    return counted.key == TopologyCounter::kWholeCluster ? 1 : site(at).values[counted.key];
  }
  [[nodiscard]] Index domain_of(SiteIndex at, const Rule& rule) const {
    return domain_of(at, counter(rule.counter));
  }
  [[nodiscard]] bool counts_at(SiteIndex at, const TopologyCounter& counted) const {
    return counted.eligible == kNone || topology.eligible_sets[counted.eligible].has(at);
  }
  // For the class's domain rule at this position, if it tests a skew: the domains that count whatever is
  // launched.
  [[nodiscard]] const std::vector<Index>& sure_domains(ClassIndex at, std::size_t rule) const {
    return topology.spread_domains[pods.classes[at].domains][rule];
  }
  // Its allowed sites, split into *cells*: within one, the class meets the same counts and the same penalty.
  [[nodiscard]] const std::vector<SiteSet>& cells_of(ClassIndex at) const {
    return topology.partitions[profile_of(at).cells];
  }

  [[nodiscard]] const Profile& profile_of(ClassIndex at) const {
    return pods.profiles[pods.classes[at].profile];
  }
  [[nodiscard]] const NodeChoice& choice_of(ClassIndex at) const {
    return pods.node_choices[profile_of(at).node_choice];
  }
  [[nodiscard]] const SiteSet& sites_of(ClassIndex at) const { return pods.classes[at].sites; }
  [[nodiscard]] AmountSpan request(ClassIndex at) const {
    return {pods.requests.data() + (at * dims()), dims()};
  }
  [[nodiscard]] Amount gpu_share(ClassIndex at) const {
    return gpu_share_dim == kNone || request(at)[gpu_dim] > 0 ? 0 : request(at)[gpu_share_dim];
  }
  [[nodiscard]] std::span<const PodIndex> pods_of(ClassIndex at) const {
    return std::span(pods.by_class).subspan(pods.classes[at].first_pod, pods.classes[at].size);
  }
};

[[nodiscard]] inline bool fits(AmountSpan need, AmountSpan available) {
  for (std::size_t dim = 0; dim < need.size(); ++dim) {
    if (need[dim] > available[dim]) return false;
  }
  return true;
}

[[nodiscard]] inline double worth(AmountSpan amounts, std::span<const double> prices) {
  double sum = 0;
  for (std::size_t dim = 0; dim < amounts.size(); ++dim)
    sum += static_cast<double>(amounts[dim]) * prices[dim];
  return sum;
}

inline void add_times(std::span<double> totals, AmountSpan amounts, double times) {
  for (std::size_t dim = 0; dim < amounts.size(); ++dim)
    totals[dim] += static_cast<double>(amounts[dim]) * times;
}

// None for a pod that is not pending.
[[nodiscard]] IndexedVector<PodIndex, ClassIndex> classes_by_pod(const Compiled& compiled);

// Whether placing other pods can make a rule accept a pod of the class that it refuses now.
[[nodiscard]] bool may_unblock(const Compiled& compiled, ClassIndex pod_class);

// No node holds more pods of the class than this, by its own hard rules.
[[nodiscard]] int most_on_a_node(const Compiled& compiled, ClassIndex pod_class);

// `problem` must outlive the result.
[[nodiscard]] Compiled compile(const Problem& problem, const SolveOptions& options, Shortcuts shortcuts = {});
// For a user who chooses: every zone, capacity type and special type is there, at its true size.
[[nodiscard]] Compiled compile_in_full(const Problem& problem, const SolveOptions& options,
                                       Shortcuts shortcuts = {});

}  // namespace nodesmith::solver
