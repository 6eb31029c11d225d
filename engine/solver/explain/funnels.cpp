#include "solver/explain/funnels.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "base/text.hpp"
#include "solver/compile/catalog_index.hpp"
#include "solver/compile/labelling.hpp"
#include "solver/explain/device_wording.hpp"
#include "solver/explain/refusals.hpp"
#include "solver/explain/wording.hpp"

namespace nodesmith::solver {
namespace {

// The first rule that removes something. Later rules compare greater.
struct Stop {
  Check check = Check::kPassed;
  Index which = 0;         // The key, constraint, resource, specialties, rule or quota.
  SiteIndex site = kNone;  // For a quota.

  bool operator<(const Stop& other) const {
    return std::pair(check, which) < std::pair(other.check, other.which);
  }
};

class Funneller {
 public:
  Funneller(const PlacementState& state, const FunnelQuery& query) : state_(state), query_(query) {
    compiled_.profile_of(query.pod_class).for_each_rule([&](const Rule& rule) { rules_.push_back(&rule); });
  }

  Funnel of_existing_nodes() {
    std::map<Stop, std::size_t> stops;
    for (NodeIndex at = 0; at < compiled_.problem->nodes.size(); ++at) ++stops[stop_of_node(at)];
    return funnel_of(stops);
  }

  PoolExplanation of_pool(Index at) {
    enter_pool(at);
    PoolExplanation result{.pool = at};
    std::map<Stop, std::size_t> stops;
    for (Index type = 0; type < pool_->catalog->types.size(); ++type) {
      for (const Offering& offering : pool_->catalog->types[type].offerings) {
        const Stop stop = stop_of_offering(type, offering);
        ++stops[stop];
        if (stop.check != Check::kPassed) continue;
        if (!result.cheapest_type.empty() && offering.price >= result.cheapest_price) continue;
        result.cheapest_type = pool_->catalog->types[type].name;
        result.cheapest_price = offering.price;
      }
    }
    result.offerings = funnel_of(stops);
    return result;
  }

 private:
  void enter_pool(Index at) {
    pool_index_ = at;
    pool_ = &compiled_.pool(at);
    offering_keys_ = CatalogIndex(*pool_->catalog).offering_keys();
    keys_ = offering_keys_;
    for (const auto& [key, values] : pool_->requirements) keys_.emplace_back(key);
    min_values_ = missed_min_values(state_, query_.pod_class, at);
  }

  [[nodiscard]] ValueSet values_of(std::string_view key, Index type, const Offering& offering) const {
    return possible_values(key, *pool_, pool_->catalog->types[type], *offering.requirements,
                           std::ranges::binary_search(offering_keys_, key));
  }

  [[nodiscard]] SiteSet sites_of(Index type, const Offering& offering) const {
    const Vocabulary& vocabulary = compiled_.vocabulary;
    SiteSet sites = pool_sites_[pool_index_];
    const auto keep_if = [&](const auto& test) {
      sites = sites.where([&](SiteIndex site) { return test(compiled_.site(site)); });
    };
    keep_if([&](const Site& site) { return site.reservation == offering.reservation_id; });
    const Specialties specialties =
        compiled_.options.strategy == Strategy::kFirstFit || !offering.reservation_id.empty()
            ? Specialties{0}
            : unnamed_specialties(pool_->catalog->types[type], pool_->requirements);
    keep_if([&](const Site& site) { return site.specialties == specialties; });
    keep_if([&](const Site& site) { return site.layout == compiled_.layout_of(*pool_, type); });
    for (Index key = 0; key < vocabulary.size(); ++key) {
      if (vocabulary.is_alias(key)) continue;
      const ValueSet values = values_of(vocabulary.name_of(key), type, offering);
      std::vector<Index> ids(values.allows_absent() ? 1 : 0, Vocabulary::kAbsent);
      for (const std::string& value : vocabulary.representatives(key, values))
        ids.push_back(vocabulary.known_id(key, value));
      keep_if([&](const Site& site) {
        const Index id = site.values[key];
        return std::ranges::count(ids, id) > 0 ||
               (id != Vocabulary::kAbsent && values.allows(vocabulary.sample(key, id)));
      });
    }
    return sites;
  }

  // An offering that can be labelled in several ways gets as far as the best of them.
  Stop stop_of_offering(Index type, const Offering& offering) {
    if (!query_.shape->unschedulable_reason.empty()) return {Check::kUnschedulable};
    if (!offering.available) return {Check::kUnavailable};
    for (Index at = 0; at < keys_.size(); ++at) {
      if (values_of(keys_[at], type, offering).is_empty()) return {Check::kPoolRequirement, at};
    }
    Stop best{Check::kUnavailable};
    for (const SiteIndex site : sites_of(type, offering)) best = std::max(best, stop_at(site, type));
    return best;
  }

  [[nodiscard]] Stop stop_of_labels(SiteIndex site) const {
    const auto unmet = std::ranges::find_if(
        constraints_, [&](const NodeConstraint& constraint) { return !constraint.met_at.has(site); });
    return unmet == constraints_.end()
               ? Stop{}
               : Stop{Check::kConstraint, static_cast<Index>(unmet - constraints_.begin())};
  }

  [[nodiscard]] Stop stop_of_size(SiteIndex site, const HostLoad& load, AmountSpan available) const {
    HostLoad fuller = load;
    fuller.add(compiled_, query_.pod_class, 1);
    for (Index dim = 0; dim < available.size(); ++dim) {
      if (fuller.used()[dim] > available[dim])
        return {Check::kSize, compiled_.is_device_dim(dim) ? compiled_.first_device : dim};
    }
    if (compiled_.site(site).device_state != kNone &&
        load.how_many_allocate(compiled_, query_.pod_class, site, 1) == 0)
      return {Check::kSize, compiled_.first_device};
    return {};
  }

  [[nodiscard]] Stop stop_of_rules(SiteIndex site, const HostLoad& load) const {
    const Rule* rule = refusing_rule(state_, query_.pod_class, site, load);
    if (rule == nullptr) return {};
    const bool may_rise =
        rule->eligible != kNone && !compiled_.pods.classes[query_.pod_class].host_spreads.empty();
    if (query_.only_lasting_rules && (rule->test != Rule::Test::kAtMost || may_rise)) return {};
    return {Check::kRule, static_cast<Index>(std::ranges::find(rules_, rule) - rules_.begin())};
  }

  Index entry_of(SiteIndex site, Index type) {
    std::vector<Index>& entries = entry_of_type_[compiled_.site(site).offering_list];
    if (entries.empty()) {
      entries.assign(pool_->catalog->types.size(), kNone);
      const OfferingList& offerings = compiled_.offerings_at(site);
      for (Index entry = 0; entry < offerings.entries.size(); ++entry)
        entries[offerings.entries[entry].type] = entry;
    }
    return entries[type];
  }

  Stop stop_at(SiteIndex site, Index type) {
    if (const Stop stop = stop_of_labels(site); stop.check != Check::kPassed) return stop;
    const Offer offer{site, entry_of(site, type)};
    if (offer.entry == kNone) return {Check::kDaemonsTooLarge};
    if (const Stop stop = stop_of_size(site, empty_, compiled_.available(offer));
        stop.check != Check::kPassed)
      return stop;
    if (pool_->replicas) return {Check::kStatic};
    if (is_unneeded(compiled_, query_.pod_class, site))
      return {Check::kUnneeded, compiled_.site(site).specialties};
    if (const Stop stop = stop_of_rules(site, empty_); stop.check != Check::kPassed) return stop;
    if (min_values_.rule != nullptr) return {Check::kMinValues};
    const Index quota = state_.limits().exceeded_quota(offer);
    return quota == kNone ? Stop{} : Stop{Check::kQuota, quota, site};
  }

  [[nodiscard]] Stop stop_of_node(NodeIndex at) const {
    if (!query_.shape->unschedulable_reason.empty()) return {Check::kUnschedulable};
    if (compiled_.problem->nodes[at].deleting) return {Check::kDeleting};
    const HostState& host = state_.hosts()[HostIndex(at)];
    return std::min({stop_of_labels(host.site),
                     stop_of_size(host.site, host.load, state_.available(HostIndex(at))),
                     stop_of_rules(host.site, host.load)});
  }

  [[nodiscard]] std::string describe_pool_requirement(std::string_view key) const {
    const ValueSet* values = pool_->requirements.find(key);
    if (values == nullptr) return concat("the type and the offering disagree on ", key);
    return concat("the pool requires ", describe(key, *values));
  }

  [[nodiscard]] std::string name_of(const Stop& stop) const {
    switch (stop.check) {
      case Check::kUnschedulable:
        return query_.shape->unschedulable_reason;
      case Check::kUnavailable:
        return "not available";
      case Check::kPoolRequirement:
        return describe_pool_requirement(keys_[stop.which]);
      case Check::kDeleting:
        return "being deleted";
      case Check::kConstraint:
        if (const Taint* taint = constraints_[stop.which].taint)
          return concat("does not tolerate ", describe(*taint));
        return concat("needs ", describe(constraints_[stop.which], *query_.shape));
      case Check::kDaemonsTooLarge:
        return "too small for the DaemonSet pods";
      case Check::kSize:
        if (compiled_.is_device_dim(stop.which)) return concat("needs ", describe_claims(*query_.shape));
        return concat("needs ", describe_need(compiled_, stop.which, alone_.used()[stop.which]));
      case Check::kStatic:
        return concat("the pool is static at ", counted(*pool_->replicas, "replica"));
      case Check::kUnneeded:
        return concat(describe_specialties(static_cast<Specialties>(stop.which)),
                      ", which it neither needs nor names");
      case Check::kRule:
        return describe(compiled_, *rules_[stop.which], *query_.shape);
      case Check::kMinValues:
        return concat("minValues ", min_values_.rule->least, " on ", min_values_.rule->key,
                      ", of which the types that hold it have ", min_values_.values);
      default:
        if (stop.which == pool_->limits.size()) return "the reservation is used up";
        return concat("beyond the pool's ", describe_quota(compiled_, stop.site, stop.which));
    }
  }

  [[nodiscard]] Funnel funnel_of(const std::map<Stop, std::size_t>& stops) const {
    Funnel funnel;
    for (const auto& [stop, count] : stops) {
      funnel.total += count;
      if (stop.check == Check::kPassed) {
        funnel.left = count;
      } else if (std::string rule = name_of(stop);
                 !funnel.steps.empty() && funnel.steps.back().rule == rule) {
        funnel.steps.back().removed += count;
      } else {
        funnel.steps.push_back({std::move(rule), count});
      }
    }
    return funnel;
  }

  const PlacementState& state_;
  const Compiled& compiled_ = state_.compiled();
  FunnelQuery query_;
  std::vector<NodeConstraint> constraints_ = node_constraints_of(SiteMatcher(compiled_), *query_.shape);
  std::vector<SiteSet> pool_sites_ = all_sites_by_pool(compiled_);
  HostLoad alone_{compiled_, query_.pod_class};
  HostLoad empty_{compiled_};
  std::vector<const Rule*> rules_;
  std::map<Index, std::vector<Index>> entry_of_type_;  // By offering list.

  // Of the pool in hand.
  Index pool_index_ = kNone;
  const NodePool* pool_ = nullptr;
  std::vector<std::string_view> offering_keys_;
  std::vector<std::string_view> keys_;  // Those that can rule an offering out.
  MissedMinValues min_values_;
};

}  // namespace

void add_funnels(const PlacementState& state, const FunnelQuery& query, Explanation& explanation) {
  Funneller funneller(state, query);
  explanation.existing_nodes = funneller.of_existing_nodes();
  for (Index pool = 0; pool < state.compiled().problem->pools.size(); ++pool) {
    explanation.pools.push_back(funneller.of_pool(pool));
  }
}

}  // namespace nodesmith::solver
