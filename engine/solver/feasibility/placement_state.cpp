#include "solver/feasibility/placement_state.hpp"

#include <algorithm>
#include <cassert>
#include <cmath>

namespace nodesmith::solver {
namespace {

// `spare`: how many more pods the rule's counter may count.
void apply_limit(const Rule& rule, int spare, FilterResult& result) {
  const int missing = (rule.self ? 1 : 0) - spare;
  if (missing <= 0) {
    if (rule.self) result.most = std::min(result.most, spare);
    if (rule.self && rule.is_hard()) result.most_by_hard_rules = std::min(result.most_by_hard_rules, spare);
  } else if (rule.is_hard()) {
    result.most = 0;
    result.refusal = &rule;
  } else {
    result.penalty.preferences += rule.penalty;
    result.overshoot += missing;
    // The next pod may find a domain that misses by less.
    if (rule.self) result.most = std::min(result.most, 1);
  }
}

// A spread accepts a pod if
//
//   matching + self - minimum <= maxSkew
//
// where `matching` counts the selected pods in the node's domain, `self` is 1 if the spread selects the pod
// itself, and `minimum` is the count in the emptiest domain. Returns how large `self` may be.
int spare_in_spread(const Rule& spread, int matching, int global_minimum) {
  const int max_skew = spread.limit;
  // A domain that the node itself would found is not in the global minimum yet.
  const int minimum = std::min(global_minimum, matching);
  return max_skew + minimum - matching;
}

void apply_test(const Rule& rule, bool holds, FilterResult& result) {
  if (!holds) apply_limit(rule, rule.self ? 0 : -1, result);
}

}  // namespace

std::int64_t in_billionths(double cost) { return std::llround(std::min(cost, 1e6) * 1e9); }

PlacementState::PlacementState(const Compiled& compiled)
    : compiled_(&compiled),
      counts_(compiled.topology.running_counts),
      host_counts_(compiled),
      limits_(compiled) {
  hosts_.reserve(compiled.nodes.existing.size());
  for (const ExistingNode& node : compiled.nodes.existing)
    hosts_.push_back({.site = node.site, .load = HostLoad(compiled, node)});
  for (const HostState& host : hosts_) host_counts_.count(host.site, host.load, 1);
  waiting_.reserve(compiled.pods.classes.size());
  for (const PodClass& pod_class : compiled.pods.classes) waiting_.push_back(pod_class.size);
}

AmountSpan PlacementState::available(HostIndex host) const {
  return hosts_[host].is_new() ? compiled_->available(hosts_[host].offer)
                               : compiled_->nodes.existing[host].available;
}

Amount PlacementState::free_on_card(HostIndex host, Card card) const {
  const Index dim = compiled_->gpu_dim;
  if (dim == kNone) return 0;
  const HostLoad& load = hosts_[host].load;
  const SharedCards::Loads loads = load.cards().loads();
  if (loads.at(card) > 0) return kWholeGpu - loads.at(card);
  const auto unshared_before = std::count(loads.begin(), loads.begin() + card, 0);
  return unshared_before < available(host)[dim] - load.used()[dim] ? kWholeGpu : 0;
}

std::vector<ClassIndex> PlacementState::waiting_classes() const {
  std::vector<ClassIndex> classes;
  for (ClassIndex at = 0; at < waiting_.size(); ++at) {
    if (waiting_[at] > 0 && !compiled_->sites_of(at).empty()) classes.push_back(at);
  }
  return classes;
}

bool PlacementState::is_consistent() const {
  PlacementState again(*compiled_);
  for (const HostState& host : hosts_) {
    if (host.is_new()) again.count_daemons(host.site, 1);
  }
  std::vector<int> pods_on(hosts_.size());
  for (const auto& [pod_class, host, pods] : steps_) {
    again.assign_domains(pod_class, hosts_[host].site, pods);
    pods_on[host] += pods;
  }
  return again.counts_ == counts_ && again.waiting_ == waiting_ &&
         std::ranges::equal(pods_on, hosts_, {}, {}, [](const HostState& host) { return host.load.pods(); });
}

double PlacementState::price() const {
  double sum = 0;
  for (const HostState& host : hosts_) sum += host.is_new() ? compiled_->price(host.offer) : 0;
  return sum;
}

bool PlacementState::is_outranked(const HostState& host, ClassIndex pod_class) const {
  const HostLoad alone(*compiled_, pod_class);
  const auto has_offer = [&](const SiteSet& sites) {
    return best_offer(*compiled_, limits_, sites & alone.sites(), alone, {.returned = host.offer}).exists();
  };
  return std::ranges::any_of(std::span(compiled_->nodes.sites_of_rank).first(compiled_->site(host.site).rank),
                             has_offer);
}

Score PlacementState::score() const {
  Score score{.unplaced = std::vector<int>(compiled_->pods.priority_levels), .penalty = penalty_};
  for (ClassIndex at = 0; at < waiting_.size(); ++at)
    score.unplaced[compiled_->profile_of(at).priority_level] += waiting_[at];
  std::vector<bool> is_needed(hosts_.size());
  for (const PlacementStep& step :
       compiled_->nodes.sites_of_rank.size() > 1 ? std::span(steps_) : std::span<const PlacementStep>()) {
    const HostState& host = hosts_[step.host];
    if (host.is_new() && !is_needed[step.host]) is_needed[step.host] = !is_outranked(host, step.pod_class);
  }
  for (HostIndex at = 0; at < hosts_.size(); ++at) {
    const HostState& host = hosts_[at];
    if (!host.is_new()) continue;
    score.cost += in_billionths(compiled_->cost(host.offer));
    ++score.new_nodes;
    score.pods_on_new_nodes += host.load.pods();
    if (compiled_->site(host.site).rank > 0 && !is_needed[at]) score.outranked += host.load.pods();
  }
  return score;
}

int PlacementState::global_minimum(ClassIndex pod_class, std::size_t rule, Index except) const {
  const Rule& spread = compiled_->profile_of(pod_class).domain_rules[rule];
  const TopologyCounter& counter = compiled_->counter(spread.counter);
  const std::vector<Index>& sure = compiled_->sure_domains(pod_class, rule);
  int least = kUnlimited;
  for (const Index domain : sure)
    least = std::min(least, domain != except ? counts_[counter.offset + domain] : least);
  if (affecting_sites_.empty()) return std::ssize(sure) < std::max(spread.min_domains, 1) ? 0 : least;
  std::vector<Index> added;
  for (const SiteIndex site : affecting_sites_) {
    const Index domain = compiled_->domain_of(site, counter);
    if (domain == Vocabulary::kAbsent || !compiled_->counts_at(site, counter)) continue;
    if (std::ranges::binary_search(sure, domain) || std::ranges::count(added, domain) > 0) continue;
    added.push_back(domain);
    if (domain != except) least = std::min(least, counts_[counter.offset + domain]);
  }
  return std::ssize(sure) + std::ssize(added) < std::max(spread.min_domains, 1) ? 0 : least;
}

bool PlacementState::is_first_of_its_group(const Rule& rule) const {
  return rule.self && count(rule.anywhere, 1) == 0;
}

FilterResult PlacementState::filter_site(ClassIndex pod_class, SiteIndex site, bool with_affinity) const {
  FilterResult result{.penalty = compiled_->choice_of(pod_class).penalty_at(site)};
  const std::vector<Rule>& rules = compiled_->profile_of(pod_class).domain_rules;
  for (std::size_t at = 0; at < rules.size() && result.most > 0; ++at) {
    const Rule& rule = rules[at];
    const TopologyCounter& counter = compiled_->counter(rule.counter);
    const Index domain = compiled_->domain_of(site, counter);
    const int count = counts_[counter.offset + domain];
    if (domain == Vocabulary::kAbsent && !keeps_together(rule.source)) {
      apply_test(rule, rule.test == Rule::Test::kAtMost, result);
    } else if (rule.test == Rule::Test::kNear) {
      apply_test(rule, !with_affinity || count > 0 || is_first_of_its_group(rule), result);
    } else if (rule.test == Rule::Test::kSkew) {
      apply_limit(rule, spare_in_spread(rule, count, global_minimum(pod_class, at)), result);
    } else {
      apply_limit(rule, limit_in(rule, domain) - count, result);
    }
  }
  return result;
}

void PlacementState::filter_node(ClassIndex pod_class, SiteIndex site, const HostLoad& load,
                                 FilterResult& result) const {
  const std::vector<CounterIndex>& daemons = compiled_->site(site).daemon_counts;
  const bool has_daemons = !daemons.empty() && compiled_->nodes.launch_sites.has(site);
  const std::vector<Rule>& rules = compiled_->profile_of(pod_class).node_rules;
  const std::vector<Index>& spreads = compiled_->pods.classes[pod_class].host_spreads;
  for (std::size_t at = 0; at < rules.size(); ++at) {
    const Rule& rule = rules[at];
    const int count = load.count(rule.counter) +
                      (has_daemons ? static_cast<int>(std::ranges::count(daemons, rule.counter)) : 0);
    if (rule.test == Rule::Test::kNear) {
      apply_test(rule, count > 0 || is_first_of_its_group(rule), result);
    } else if (at < spreads.size() && spreads[at] != kNone) {
      apply_limit(rule, spare_in_spread(rule, count, host_counts_.least(spreads[at], rule.min_domains)),
                  result);
    } else {
      // A hostname spread too: while an empty node could be launched, its minimum is 0.
      apply_limit(rule, rule.limit - count, result);
    }
  }
  if (compiled_->site(site).device_state == kNone) return;
  result.most_by_hard_rules = load.how_many_allocate(*compiled_, pod_class, site, result.most_by_hard_rules);
  result.most = std::min(result.most, result.most_by_hard_rules);
}

bool PlacementState::may_ever_take(ClassIndex pod_class, SiteIndex site, const HostLoad& load) const {
  const Profile& profile = compiled_->profile_of(pod_class);
  const auto holds = [&](const Rule& rule) {
    if (!rule.is_hard() || !rule.is_order_free()) return true;
    const TopologyCounter& counter = compiled_->counter(rule.counter);
    if (counter.is_per_node()) return load.count(rule.counter) + (rule.self ? 1 : 0) <= rule.limit;
    const Index domain = compiled_->domain_of(site, counter);
    return domain == Vocabulary::kAbsent ||
           count(rule.counter, domain) + (rule.self ? 1 : 0) <= limit_in(rule, domain);
  };
  return std::ranges::all_of(profile.node_rules, holds) && std::ranges::all_of(profile.domain_rules, holds);
}

FilterResult PlacementState::filter(ClassIndex pod_class, HostIndex host) const {
  const HostState& node = hosts_[host];
  if (!compiled_->sites_of(pod_class).has(node.site)) return {.most = 0};
  FilterResult result = filter_site(pod_class, node.site);
  filter_node(pod_class, node.site, node.load, result);
  if (result.most > 0) result.most = how_many_fit(pod_class, host, result.most);
  return result;
}

int PlacementState::most_in_a_row(ClassIndex pod_class, SiteIndex site, const HostLoad& load) const {
  FilterResult on_node;
  filter_node(pod_class, site, load, on_node);
  int most = on_node.most_by_hard_rules;
  const std::vector<Rule>& rules = compiled_->profile_of(pod_class).domain_rules;
  for (std::size_t at = 0; at < rules.size(); ++at) {
    const Rule& rule = rules[at];
    const Index domain = compiled_->domain_of(site, rule);
    if (!rule.is_hard() || !rule.self || rule.test == Rule::Test::kNear) continue;
    if (domain == Vocabulary::kAbsent && !keeps_together(rule.source)) continue;
    // The pods raise the minimum for as long as their own domain is the emptiest.
    const int limit = rule.test == Rule::Test::kSkew ? rule.limit + global_minimum(pod_class, at, domain)
                                                     : limit_in(rule, domain);
    most = std::min(most, limit - count(rule.counter, domain));
  }
  return most;
}

int PlacementState::room_for(ClassIndex pod_class, HostIndex host) const {
  const int at_first_penalty = filter(pod_class, host).most;
  if (at_first_penalty == 0) return 0;
  return std::max(
      at_first_penalty,
      how_many_fit(pod_class, host, most_in_a_row(pod_class, hosts_[host].site, hosts_[host].load)));
}

int PlacementState::how_many_fit(ClassIndex pod_class, HostIndex host, int wanted) const {
  const HostState& node = hosts_[host];
  int most =
      node.load.how_many_fit(*compiled_, pod_class, available(host), std::min(wanted, waiting_[pod_class]));
  if (!node.is_new() || !compiled_->has_min_values(node.site)) return most;
  for (; most > 0; most /= 2) {
    HostLoad fuller = node.load;
    fuller.add(*compiled_, pod_class, most);
    if (fuller.meets_min_values(*compiled_, node.site)) break;
  }
  return most;
}

void PlacementState::count_in(std::span<const CounterIndex> counters, SiteIndex site, int pods) {
  for (const CounterIndex at : counters) {
    const TopologyCounter& counter = compiled_->counter(at);
    if (!counter.is_per_node() && compiled_->counts_at(site, counter)) {
      counts_[counter.offset + compiled_->domain_of(site, counter)] += pods;
    }
  }
}

HostIndex PlacementState::launch(Offer offer, const SiteSet& sites) {
  assert(compiled_->nodes.launch_sites.has(offer.site));
  const Site& site = compiled_->site(offer.site);
  limits_.buy(offer);
  count_in(site.daemon_counts, offer.site, 1);
  if (site.affects_topology && std::ranges::count(affecting_sites_, offer.site) == 0)
    affecting_sites_.push_back(offer.site);
  hosts_.push_back({offer, offer.site, sites, HostLoad(*compiled_)});
  host_counts_.count(offer.site, hosts_.back().load, 1);
  return HostIndex(hosts_.size() - 1);
}

void PlacementState::undo_launch() {
  const HostState node = std::move(hosts_.back());
  assert(node.is_new() && node.load.pods() == 0);
  hosts_.pop_back();
  limits_.give_back(node.offer);
  count_daemons(node.site, -1);
  host_counts_.count(node.site, node.load, -1);
  const auto is_there = [&](const HostState& host) { return host.is_new() && host.site == node.site; };
  if (compiled_->site(node.site).affects_topology && std::ranges::none_of(hosts_, is_there))
    std::erase(affecting_sites_, node.site);
}

void PlacementState::relaunch(HostIndex host, Offer offer, const SiteSet& sites) {
  HostState& node = hosts_[host];
  assert(node.is_new());
  limits_.give_back(node.offer);
  limits_.buy(offer);
  host_counts_.count(node.site, node.load, -1);
  host_counts_.count(offer.site, node.load, 1);
  node.offer = offer;
  node.site = offer.site;
  node.sites = sites;
}

void PlacementState::assign_domains(ClassIndex pod_class, SiteIndex site, int pods) {
  count_in(compiled_->profile_of(pod_class).domain_counts, site, pods);
  waiting_[pod_class] -= pods;
  placed_ += pods;
}

void PlacementState::place(ClassIndex pod_class, HostIndex host, int pods, const Penalty& penalty,
                           Card card) {
  assert(pod_class != kNone && pods > 0);
  HostState& node = hosts_[host];
  assign_domains(pod_class, node.site, pods);
  host_counts_.count_for(pod_class, node.site, node.load, -1);
  node.load.add(*compiled_, pod_class, pods, card);
  host_counts_.count_for(pod_class, node.site, node.load, 1);
  if (node.is_new() && !node.load.demands().empty()) {
    const Index state = compiled_->site(node.site).device_state;
    node.sites =
        node.sites.where([&](SiteIndex site) { return compiled_->site(site).device_state == state; });
  }
  penalty_.add(penalty, pods);
  steps_.push_back({pod_class, host, pods});
}

void PlacementState::remove(ClassIndex pod_class, HostIndex host) {
  HostState& node = hosts_[host];
  assign_domains(pod_class, node.site, -1);
  host_counts_.count_for(pod_class, node.site, node.load, -1);
  node.load.remove(*compiled_, pod_class, 1);
  host_counts_.count_for(pod_class, node.site, node.load, 1);
}

void PlacementState::undo_place(const HostLoad& before, const Penalty& penalty) {
  assert(!steps_.empty() && hosts_[steps_.back().host].load.pods() == before.pods() + steps_.back().pods);
  const auto [pod_class, host, pods] = steps_.back();
  steps_.pop_back();
  HostState& node = hosts_[host];
  assign_domains(pod_class, node.site, -pods);
  host_counts_.count_for(pod_class, node.site, node.load, -1);
  node.load = before;
  host_counts_.count_for(pod_class, node.site, node.load, 1);
  penalty_.add(penalty, -pods);
}

}  // namespace nodesmith::solver
