#pragma once

#include <compare>
#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <vector>

#include "model/options.hpp"
#include "model/problem.hpp"
#include "model/special_types.hpp"
#include "solver/compile/vocabulary.hpp"
#include "solver/shortcuts.hpp"
#include "solver/util/site_set.hpp"

// A Problem in the form that the search reads. Labels, taints and daemons are settled for each *site*, a kind
// of node that no rule can tell from another; sizes and prices are on the site's *offering list*; and pods
// that no rule can tell apart are one *class*.
namespace nodesmith::solver {

inline constexpr int kUnlimited = std::numeric_limits<int>::max() / 2;

// What a placement gives up of what the user steers by. Less is better, and earlier fields come first.
struct Penalty {
  std::int64_t terms = 0;        // Required node terms passed over.
  std::int64_t preferences = 0;  // The penalties of the preferences that are not met.

  void add(const Penalty& other, std::int64_t times = 1) {
    terms += other.terms * times;
    preferences += other.preferences * times;
  }
  auto operator<=>(const Penalty&) const = default;
};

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
  std::vector<Index> frontier;  // The entries that no earlier one matches in every way.
  std::vector<Amount> most_available;
};

struct Site {
  Index pool = kNone;         // If nodes can be launched here.
  std::vector<Index> values;  // By key of the vocabulary.
  const std::vector<Taint>* taints = nullptr;

  // Of a site where nodes can be launched:
  Index offering_list = kNone;
  int rank = 0;  // Lower is bought first: by the pool's weight, and reserved before paid.
  std::string reservation;
  Specialties specialties = 0;           // Of its types, less those that the pool names. None if reserved.
  const InstanceType* sample = nullptr;  // One of its types.
  std::vector<const Requirements*> offering_labels;  // The labels of those that lead here.
  std::vector<Index> quotas;
  std::vector<Index> open_keys;  // Keys whose value here is one of endlessly many.

  std::vector<Index> existing;       // The nodes that are here already.
  std::vector<Index> daemons;        // Those that run here.
  std::vector<Index> daemon_counts;  // The counters that a new node's daemon pods add to, once for each pod.
  // A node here can break a spread or an anti-affinity of pods on other nodes, by its daemons or by being the
  // first of its domain.
  bool affects_topology = false;
};

// One thing to buy.
struct Offer {
  Index site = kNone;
  Index entry = kNone;

  [[nodiscard]] bool exists() const { return site != kNone; }
  bool operator==(const Offer&) const = default;
};

// A node that is there whatever the plan: one of the problem's, or a missing replica of a static pool.
struct ExistingNode {
  NodeIndex node = kNone;  // In Problem::nodes.
  Offer static_offer;      // If not.
  Index site = kNone;
  std::vector<Amount> available;
  std::vector<Index> counts;  // The per-node counters that its pods add to, once for each pod.
};

// Counts one group of pods in each domain of a topology key.
struct TopologyCounter {
  static constexpr Index kPerNode = kNone;
  static constexpr Index kWholeCluster = kNone - 1;  // One domain.

  Index key = kPerNode;
  Index eligible = kNone;  // In Compiled::filters: the sites that count. None: all.
  std::size_t offset = 0;  // Of its domains in Compiled::running_counts.
};

enum class RuleSource : std::uint8_t {
  kSpread,
  kAffinity,
  kAntiAffinity,
  kRepelled,  // By another pod's anti-affinity.
  kHostPort,
  kRatio,
  kKeepApart,
  kSinglePodVolume,
  kSharedVolume,
};

// A rule between pods, as one test of a counter at the moment when a pod is placed.
struct Rule {
  enum class Test : std::uint8_t {
    kAtMost,  // The domain's count, with the pod, is at most the limit. A node without the key passes.
    kSkew,    // The same, above the emptiest domain.
    kNear,    // The domain's count is positive, or the pod is the first of its own group.
  };

  Test test = Test::kAtMost;
  RuleSource source = RuleSource::kSpread;
  bool self = false;  // The pod counts in the counter.
  Index counter = kNone;
  int limit = 0;
  int min_domains = 1;
  Index limits = kNone;      // In Compiled::domain_limits, in place of `limit`.
  Index anywhere = kNone;    // For kNear: the counter of the same pods over the whole cluster.
  Index eligible = kNone;    // For a hard hostname spread: its nodes, in Compiled::filters.
  std::int64_t penalty = 0;  // 0: a hard rule.

  [[nodiscard]] bool is_hard() const { return penalty == 0; }
  [[nodiscard]] bool needs_neighbour() const { return test == Test::kNear && is_hard(); }
  // Whether placing more pods can never mend a breach, nor a change of order cause one.
  [[nodiscard]] bool is_order_free() const { return test == Test::kAtMost && source != RuleSource::kSpread; }
};

// A hostname spread whose minimum is the least count on its nodes, since no other can be launched.
struct HostSpread {
  Index counter = kNone;
  Index eligible = kNone;
};

// A claim that several pods mount. It takes one attachment on a node, however many of them are there.
struct SharedVolume {
  Index counter = kNone;
  Index resource = kNone;
};

// What a pod asks of a node's labels and taints.
struct NodeChoice {
  SiteSet allowed;
  SiteSet spread_domains;            // The launch sites that are spread domains for it, if it fits there.
  std::vector<Index> named_keys;     // Keys of which it names the values. An open key has domains only then.
  std::vector<Penalty> penalties;    // By site; empty if there are none.
  std::vector<Index> topology_keys;  // Of its hard rules between pods, but the hostname.
  // By site, the specialties that it does not name; empty if they are the sites' own.
  std::vector<Specialties> specialties;

  [[nodiscard]] Penalty penalty_at(Index site) const {
    return penalties.empty() ? Penalty{} : penalties[site];
  }
};

// Everything about a pod but its size.
struct Profile {
  const PodShape* shape = nullptr;  // One that has this profile.
  Index node_choice = kNone;
  Index priority_level = 0;  // 0 is the highest among pending pods.
  Index cells = kNone;       // In Compiled::partitions.
  std::vector<Rule> domain_rules;
  std::vector<Rule> node_rules;
  std::vector<Index> domain_counts;  // The counters that it adds to.
  std::vector<Index> node_counts;
  std::vector<SharedVolume> shared_volumes;
};

struct PodClass {
  Index profile = kNone;
  Index first_pod = 0;  // In Compiled::pods.
  int size = 0;
  SiteSet sites;   // Where it breaks no hard rule of its own when it is alone on some node.
  SiteSet waives;  // Where, under BestEffort, it cannot meet minValues even alone.
  // Special sites where it may use spare space, but has no node bought. Unset if there is no special site.
  SiteSet unneeded;
  // For each of its node rules, one of Compiled::host_spreads or none. Empty if there is none at all.
  std::vector<Index> host_spreads;
  Index domains = kNone;  // In Compiled::spread_domains.
  double bulk = 0;        // Its requests as shares of the largest node, added up.
};

// A pool's `minValues` on one key.
struct MinValues {
  std::string key;
  int least = 0;
  std::vector<std::vector<Index>> values_of_type;  // Numbered from 0.
};

struct Compiled {
  const Problem* problem = nullptr;
  SolveOptions options;
  Effort effort = Effort::kFull;

  std::vector<std::string> resources;  // Those that pending pods ask for, then volume attachments by driver.
  Index first_attachment = 0;
  std::vector<Amount> demand;  // Of all pending pods.

  Vocabulary vocabulary;
  std::vector<Site> sites;
  SiteSet launch_sites;
  std::vector<SiteSet> sites_of_rank;
  std::vector<SiteSet> sites_of_pool;
  SiteSet special_sites;              // The launch sites with specialties.
  bool shares_special_sites = false;  // Some class has an unneeded site among its sites.
  // A pool leaves so many labels open that only the combinations that some pod asks for are sites.
  bool sites_are_a_sample = false;
  bool launches_affect_topology = false;
  std::vector<OfferingList> offering_lists;
  std::vector<Amount> quotas;                      // What is left of each limit and reservation.
  std::vector<std::vector<MinValues>> min_values;  // By pool.
  std::vector<ExistingNode> existing;

  std::vector<TopologyCounter> counters;
  std::vector<SiteSet> eligible_sets;
  std::vector<int> running_counts;
  std::vector<std::vector<int>> domain_limits;
  // For each domain rule of a class, if it tests a skew: the domains that exist whatever is launched.
  std::vector<std::vector<std::vector<Index>>> spread_domains;
  std::vector<HostSpread> host_spreads;
  std::vector<std::vector<Index>> host_spreads_of;  // By counter, if there are any.
  // Splits of the sites into *cells*, within which a profile meets the same counts and the same penalty.
  std::vector<std::vector<SiteSet>> partitions;

  std::vector<NodeChoice> node_choices;
  std::vector<Profile> profiles;
  std::vector<PodClass> classes;
  std::vector<Amount> requests;  // For each class, of each resource.
  std::vector<PodIndex> pods;    // The pending ones, by class.
  std::size_t priority_levels = 0;

  [[nodiscard]] std::size_t dims() const { return resources.size(); }
  // None if no node limits the driver's attachments.
  [[nodiscard]] Index attachment_dim(std::string_view driver) const {
    const auto at = std::find(resources.begin() + first_attachment, resources.end(), driver);
    return at == resources.end() ? kNone : static_cast<Index>(at - resources.begin());
  }
  [[nodiscard]] SiteSet no_sites() const { return SiteSet(sites.size()); }
  [[nodiscard]] const Profile& profile_of(Index pod_class) const {
    return profiles[classes[pod_class].profile];
  }
  [[nodiscard]] const NodeChoice& choice_of(Index pod_class) const {
    return node_choices[profile_of(pod_class).node_choice];
  }
  [[nodiscard]] std::span<const Amount> request(Index pod_class) const {
    return {requests.data() + (pod_class * dims()), dims()};
  }
  [[nodiscard]] std::span<const PodIndex> pods_of(Index pod_class) const {
    return std::span(pods).subspan(classes[pod_class].first_pod, classes[pod_class].size);
  }

  [[nodiscard]] const OfferingList& offerings_at(Index site) const {
    return offering_lists[sites[site].offering_list];
  }
  [[nodiscard]] std::span<const Amount> available(const OfferingList& offerings, Index entry) const {
    return {offerings.available.data() + (entry * dims()), dims()};
  }
  [[nodiscard]] std::span<const Amount> available(Offer offer) const {
    return available(offerings_at(offer.site), offer.entry);
  }
  [[nodiscard]] double price(Offer offer) const {
    return offerings_at(offer.site).entries[offer.entry].price;
  }
  // What the search minimises.
  [[nodiscard]] double cost(Offer offer) const { return price(offer) + options.node_cost; }

  // The site's domain in a counter that is not per node; Vocabulary::kAbsent if it lacks the key.
  [[nodiscard]] Index domain_of(Index site, const TopologyCounter& counter) const {
    return counter.key == TopologyCounter::kWholeCluster ? 1 : sites[site].values[counter.key];
  }
  [[nodiscard]] bool counts_at(Index site, const TopologyCounter& counter) const {
    return counter.eligible == kNone || eligible_sets[counter.eligible].has(site);
  }
};

[[nodiscard]] inline bool fits(std::span<const Amount> need, std::span<const Amount> available) {
  for (std::size_t dim = 0; dim < need.size(); ++dim) {
    if (need[dim] > available[dim]) return false;
  }
  return true;
}

[[nodiscard]] inline double worth(std::span<const Amount> amounts, std::span<const double> prices) {
  double sum = 0;
  for (std::size_t dim = 0; dim < amounts.size(); ++dim)
    sum += static_cast<double>(amounts[dim]) * prices[dim];
  return sum;
}

// No node holds more pods of the class than this, by its own hard rules.
[[nodiscard]] int most_on_a_node(const Compiled& compiled, Index pod_class);

// `problem` must outlive the result.
[[nodiscard]] Compiled compile(const Problem& problem, const SolveOptions& options, Shortcuts shortcuts = {});

}  // namespace nodesmith::solver
