#pragma once

#include <string>
#include <vector>

#include "model/catalog.hpp"
#include "model/gpu_shares.hpp"
#include "model/pod.hpp"
#include "model/special_types.hpp"
#include "solver/util/site_set.hpp"

// The nodes of a compiled problem: those that exist, and those that can be launched.
//
// A *site* is a kind of node that no rule can tell from another: one list of taints, and one value for each
// label that some pod cares about. A pool of 800 types in three zones is often just three sites. Labels,
// taints and daemons are checked once for each site, and sizes and prices are in the site's offering list.
namespace nodesmith::solver {

struct PricedType {
  Index type = kNone;
  double price = 0;

  bool operator==(const PricedType&) const = default;
};

// The instance types of a site, cheapest first.
struct OfferingList {
  std::vector<PricedType> entries;
  // For each entry, what pods may use of each resource: the allocatable less daemons and headroom, and never
  // more than all pending pods ask for.
  std::vector<Amount> available;
  std::vector<Amount> charges;  // For each entry, what it takes from each of the site's quotas.
  std::vector<Index> frontier;  // The entries that no cheaper one dominates, in size and in charges.
  std::vector<Amount> most_available;
};

struct Site {
  Index pool = kNone;         // If nodes can be launched here.
  std::vector<Index> values;  // By key of the vocabulary.
  const std::vector<Taint>* taints = nullptr;
  Index layout = kNone;        // See CompiledDevices::site_layout().
  Index device_state = kNone;  // If order matters on it: that layout, after a new node's daemons.

  // Of a site where nodes can be launched:
  Index offering_list = kNone;
  int rank = 0;  // Lower is bought first: by the pool's weight, and reserved before paid.
  std::string reservation;
  Specialties specialties = 0;           // Of its types, less those that the pool names. None if reserved.
  const InstanceType* sample = nullptr;  // One of its types.
  std::vector<const Requirements*> offering_labels;  // Of the offerings that lead here.
  std::vector<Index> quotas;     // In CompiledNodes::quotas: the pool's limits, and then the reservation.
  std::vector<Index> open_keys;  // Keys whose value here is one of endlessly many.

  std::vector<HostIndex> existing;          // The nodes that are here already.
  std::vector<Index> daemons;               // Those that run here.
  std::vector<CounterIndex> daemon_counts;  // What a new node's daemon pods add to, once for each pod.
  // A node here can break a spread or an anti-affinity of pods on other nodes, by its daemons or by being the
  // first of its domain.
  bool affects_topology = false;
};

// One thing to buy: an entry of a site's offering list.
struct Offer {
  SiteIndex site = kNone;
  Index entry = kNone;

  [[nodiscard]] bool exists() const { return site != kNone; }
  bool operator==(const Offer&) const = default;
};

// A node that is there whatever the plan: one of the problem's, or a missing replica of a static pool.
struct ExistingNode {
  NodeIndex node = kNone;  // In Problem::nodes.
  Offer static_offer;      // If not.
  SiteIndex site = kNone;
  std::vector<Amount> available;
  std::vector<CounterIndex> counts;  // The per-node counters that its pods add to, once for each pod.
  bool counts_in_domains = false;    // They add to other counters too.
  SharedCards cards;                 // Those in use are no part of `available`.
};

// A pool's `minValues` on one key.
struct MinValues {
  std::string key;
  int least = 0;
  std::vector<std::vector<Index>> values_of_type;  // Numbered from 0.
};

struct CompiledNodes {
  IndexedVector<SiteIndex, Site> sites;  // Those of the pools come first.
  SiteSet launch_sites;  // Where a plan may buy nodes: the sites of dynamic pools that have an offering.
  std::vector<SiteSet> sites_of_rank;
  std::vector<SiteSet> sites_of_pool;
  SiteSet special_sites;  // The launch sites with specialties.
  // A pool leaves so many labels open that only the combinations that some pod asks for are sites.
  bool sites_are_a_sample = false;
  std::vector<OfferingList> offering_lists;  // Sites share them.
  std::vector<Amount> quotas;  // What is left of each pool limit and each reservation, before the plan.
  std::vector<std::vector<MinValues>> min_values;   // By pool.
  IndexedVector<HostIndex, ExistingNode> existing;  // Problem::nodes first, in their order.
};

}  // namespace nodesmith::solver
