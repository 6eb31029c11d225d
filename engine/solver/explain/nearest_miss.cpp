#include "solver/explain/nearest_miss.hpp"

#include <algorithm>
#include <tuple>

namespace nodesmith::solver {
namespace {

// How far each kind of miss is from a place. A pool's distance adds up those of its labels, taints and sizes.
// A used-up quota comes before a rule between pods, because it is often why the rule cannot be met.
constexpr double kOtherPodsDistance = 0.01;
constexpr double kQuotaDistance = 0.02;
constexpr double kMinValuesDistance = 0.03;
constexpr double kRuleDistance = 0.04;
constexpr double kLeastSizeDistance = 0.1;  // Up to 0.9, by the share that is missing.
constexpr double kFullNodesDistance = 0.95;
constexpr double kTaintDistance = 1;
constexpr double kStaticDistance = 1.5;
constexpr double kLabelDistance = 2;  // Also for a resource that is not on offer at all.
constexpr double kNoOfferingDistance = 1000;

double size_distance(Amount most, Amount need) {
  return kLeastSizeDistance + (0.8 * (1 - (static_cast<double>(most) / static_cast<double>(need))));
}

Offer offer_at(const std::vector<Offer>& offers, Index row) { return offers.empty() ? Offer{} : offers[row]; }

}  // namespace

MissFinder::MissFinder(const PlacementState& state)
    : state_(state), labels_(compiled_.pods.node_choices.size()) {
  for (const ExistingNode& node : compiled_.nodes.existing) existing_sites_.add(node.site);
}

const MissFinder::FilteredSites& MissFinder::labels_of(ClassIndex pod_class) {
  const Profile& profile = compiled_.profile_of(pod_class);
  std::optional<FilteredSites>& known = labels_[profile.node_choice];
  if (known) return *known;
  FilteredSites& result =
      known.emplace(FilteredSites{.constraints = node_constraints_of(matcher_, *profile.shape)});
  const auto sift = [&](const SiteSet& sites) {
    Remainder left{sites};
    for (Index at = 0; at < result.constraints.size(); ++at) {
      const NodeConstraint& constraint = result.constraints[at];
      if (left.sites.intersects(constraint.met_at)) {
        left.sites &= constraint.met_at;
        continue;
      }
      left.distance += constraint.taint != nullptr ? kTaintDistance : kLabelDistance;
      // A label that is there, but not with the others, is nearer than one that is not.
      if (sites.intersects(constraint.met_at)) left.distance -= kOtherPodsDistance;
      left.first_waived = std::min(left.first_waived, at);
    }
    return left;
  };
  result.of_pool.reserve(pool_sites_.size());
  for (const SiteSet& sites : pool_sites_) result.of_pool.push_back(sift(sites));
  result.of_existing = sift(existing_sites_);
  return result;
}

void MissFinder::add_offers(SizeTable& table, const SiteSet& sites) const {
  Interner<std::pair<Index, std::string_view>> lists;
  for (const SiteIndex site : sites) {
    const Index known = lists.size();
    if (lists.intern({compiled_.site(site).offering_list, compiled_.site(site).reservation}) < known)
      continue;
    for (const Index entry : compiled_.offerings_at(site).frontier) {
      const auto available = compiled_.available(table.offers.emplace_back(Offer{site, entry}));
      table.available.insert(table.available.end(), available.begin(), available.end());
    }
  }
}

void MissFinder::add_hosts(SizeTable& table, const SiteSet& sites) const {
  for (const SiteIndex site : sites) {
    for (const HostIndex host : compiled_.site(site).existing) {
      const ExistingNode& existing = compiled_.nodes.existing[host];
      const Node* node = existing.node == kNone ? nullptr : &compiled_.problem->nodes[existing.node];
      if (node != nullptr && node->deleting) continue;
      table.hosts.push_back(host);
      for (Index dim = 0; dim < compiled_.dims(); ++dim) {
        table.available.push_back(existing.available[dim] - state_.hosts()[host].load.used()[dim]);
        table.is_offered[dim] = table.is_offered[dim] || existing.available[dim] > 0 ||
                                dim >= compiled_.first_attachment ||
                                (node != nullptr && node->allocatable.get(compiled_.resources[dim]) > 0);
      }
    }
  }
}

const MissFinder::SizeTable& MissFinder::table_of(const SiteSet& sites, bool existing) {
  const Index number = table_numbers_.intern({sites, existing});
  if (number < tables_.size()) return tables_[number];
  SizeTable& table = tables_.emplace_back(SizeTable{.is_offered = std::vector<bool>(compiled_.dims())});
  existing ? add_hosts(table, sites) : add_offers(table, sites);
  if (table.available.empty()) return table;
  table.largest.resize(compiled_.dims());
  for (Index at = 0; at < table.offers.size() + table.hosts.size(); ++at) {
    for (Index dim = 0; dim < compiled_.dims(); ++dim) {
      if (row(table, at)[dim] > row(table, table.largest[dim])[dim]) table.largest[dim] = at;
      if (row(table, at)[dim] > 0) table.is_offered[dim] = true;
    }
  }
  return table;
}

AmountSpan MissFinder::row(const SizeTable& table, Index at) const {
  return std::span(table.available).subspan(at * compiled_.dims(), compiled_.dims());
}

Miss MissFinder::size_miss(const SizeTable& table, AmountSpan need) const {
  Miss miss;
  double farthest = 0;
  for (Index dim = 0; dim < need.size(); ++dim) {
    const Amount most = row(table, table.largest[dim])[dim];
    if (most >= need[dim]) continue;
    const double distance = table.is_offered[dim] ? size_distance(most, need[dim]) : kLabelDistance;
    if (distance <= farthest) continue;
    farthest = distance;
    miss = {.check = Check::kSize,
            .distance = distance,
            .which = dim,
            .most = most,
            .offer = offer_at(table.offers, table.largest[dim])};
  }
  return miss.exists() ? miss : joint_size_miss(table, need);
}

Miss MissFinder::joint_size_miss(const SizeTable& table, AmountSpan need) const {
  // The row that holds the most resources in their order, and then the most of the next.
  std::tuple<Index, Amount, Index> best(0, -1, 0);
  for (auto at = static_cast<Index>(table.offers.size() + table.hosts.size()); at-- > 0;) {
    const auto available = row(table, at);
    Index dim = 0;
    while (dim < need.size() && need[dim] <= available[dim]) ++dim;
    if (dim == need.size()) return {};
    best = std::max(best, std::tuple(dim, available[dim], at));
  }
  const auto [dim, most, at] = best;
  return {.check = Check::kSize,
          .distance = size_distance(most, need[dim]),
          .which = dim,
          .most = most,
          .is_joint = true,
          .offer = offer_at(table.offers, at)};
}

Miss MissFinder::quota_miss(const SiteSet& sites, AmountSpan need) {
  const SizeTable& table = table_of(sites, /*existing=*/false);
  Miss miss{.check = Check::kQuota, .distance = kQuotaDistance};
  for (Index at = 0; at < table.offers.size(); ++at) {
    if (!fits(need, row(table, at))) continue;
    const Offer offer = table.offers[at];
    const Index quota = state_.limits().exceeded_quota(offer);
    if (quota == kNone) return {.check = Check::kPassed, .distance = kOtherPodsDistance, .offer = offer};
    const Amount charge = compiled_.charges(offer)[quota];
    if (miss.offer.exists() && (quota < miss.which || (quota == miss.which && charge >= miss.most))) continue;
    std::tie(miss.which, miss.most, miss.offer) = std::tuple(quota, charge, offer);
  }
  return miss;
}

Miss MissFinder::miss_of_new_node(Index pool, const SiteSet& sites, ClassIndex pod_class, AmountSpan need) {
  SiteSet open = compiled_.no_sites();
  Miss refused{.check = Check::kRule, .distance = kRuleDistance, .sites = open};
  const HostLoad empty;
  for (const SiteIndex site : sites) {
    if (is_unneeded(compiled_, pod_class, site)) continue;
    const OfferingList& offerings = compiled_.offerings_at(site);
    const auto holds = [&](Index entry) { return fits(need, compiled_.available(offerings, entry)); };
    if (!compiled_.sites_of(pod_class).has(site) && std::ranges::none_of(offerings.frontier, holds)) continue;
    const Rule* rule = refusing_rule(state_, pod_class, site, empty);
    if (rule == nullptr) {
      open.add(site);
    } else if (refused.rule == nullptr || refused.rule == rule) {
      refused.rule = rule;
      refused.sites.add(site);
    } else {
      refused.is_joint = true;
    }
  }
  if (open.empty()) return refused;
  if (const MissedMinValues missed = missed_min_values(state_, pod_class, pool); missed.rule != nullptr) {
    return {.check = Check::kMinValues, .distance = kMinValuesDistance, .min_values = missed};
  }
  return quota_miss(open, need);
}

Miss MissFinder::miss_in(Index pool, const Remainder& left, ClassIndex pod_class, AmountSpan need) {
  if (left.sites.empty()) return {.check = Check::kUnavailable, .distance = kNoOfferingDistance};
  const SizeTable& table = table_of(left.sites, /*existing=*/false);
  Miss miss = table.offers.empty() ? Miss{.check = Check::kDaemonsTooLarge, .distance = kTaintDistance}
                                   : size_miss(table, need);
  if (compiled_.pool(pool).replicas) {
    miss = {.check = Check::kStatic, .distance = kStaticDistance + (miss.exists() ? miss.distance : 0)};
  }
  if (left.first_waived != kNone) {
    const double distance = left.distance + (miss.exists() ? miss.distance : 0);
    return {.check = Check::kConstraint, .distance = distance, .which = left.first_waived};
  }
  if (!miss.exists()) return miss_of_new_node(pool, left.sites, pod_class, need);
  miss.sites = left.sites;
  return miss;
}

Miss MissFinder::nearest_pool(ClassIndex pod_class) {
  const FilteredSites& labels = labels_of(pod_class);
  const HostLoad alone(compiled_, pod_class);
  Miss nearest;
  for (Index pool = 0; pool < pool_sites_.size(); ++pool) {
    const Remainder& left = labels.of_pool[pool];
    if (left.distance >= nearest.distance) continue;
    Miss miss = miss_in(pool, left, pod_class, alone.used());
    if (miss.distance >= nearest.distance) continue;
    nearest = std::move(miss);
    nearest.pool = pool;
  }
  return nearest;
}

Miss MissFinder::rule_miss(const SizeTable& table, ClassIndex pod_class, AmountSpan need) const {
  Miss miss{.check = Check::kRule, .distance = kFullNodesDistance, .sites = compiled_.no_sites()};
  for (Index at = 0; at < table.hosts.size(); ++at) {
    if (!fits(need, row(table, at))) continue;
    const HostState& host = state_.hosts()[table.hosts[at]];
    const Rule* rule = refusing_rule(state_, pod_class, host.site, host.load);
    if (rule == nullptr) return {.check = Check::kPassed, .distance = kFullNodesDistance};
    if (miss.rule == nullptr) miss.rule = rule;
    miss.is_joint = miss.is_joint || rule != miss.rule;
    ++miss.nodes;
  }
  return miss;
}

Miss MissFinder::on_existing_nodes(ClassIndex pod_class, double distance) {
  const Remainder& left = labels_of(pod_class).of_existing;
  if (left.sites.empty() || std::max(left.distance, kFullNodesDistance) >= distance) return {};
  const SizeTable& table = table_of(left.sites, /*existing=*/true);
  const HostLoad alone(compiled_, pod_class);
  Miss miss = table.hosts.empty() ? Miss{.check = Check::kDeleting, .distance = kFullNodesDistance}
                                  : size_miss(table, alone.used());
  miss.distance = std::max(miss.distance, kFullNodesDistance);
  miss.nodes = static_cast<Index>(table.hosts.size());
  if (left.first_waived != kNone) {
    // A full node that it may not use either is no nearer than a pool that it may not use.
    const double total = left.distance + kQuotaDistance + (miss.exists() ? miss.distance : 0);
    miss = {.check = Check::kConstraint, .distance = total, .which = left.first_waived};
  } else if (!miss.exists()) {
    miss = rule_miss(table, pod_class, alone.used());
  }
  return miss.distance < distance ? miss : Miss{};
}

}  // namespace nodesmith::solver
