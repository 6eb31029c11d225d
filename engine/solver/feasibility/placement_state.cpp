#include "solver/feasibility/placement_state.hpp"

#include <algorithm>
#include <cmath>

namespace nodesmith::solver {
namespace {

// `spare`: how many more pods the rule's tally may count.
void apply_limit(const Rule& rule, int spare, Verdict& verdict) {
  const int missing = (rule.self ? 1 : 0) - spare;
  if (missing <= 0) {
    if (rule.self) verdict.most = std::min(verdict.most, spare);
  } else if (rule.is_hard()) {
    verdict.most = 0;
    verdict.refusal = &rule;
  } else {
    verdict.regret.preferences += rule.penalty;
    verdict.overshoot += missing;
    // The next pod may find a domain that misses by less.
    if (rule.self) verdict.most = std::min(verdict.most, 1);
  }
}

void apply_test(const Rule& rule, bool holds, Verdict& verdict) {
  if (!holds) apply_limit(rule, rule.self ? 0 : -1, verdict);
}

}  // namespace

std::int64_t in_billionths(double cost) { return std::llround(std::min(cost, 1e6) * 1e9); }

Cluster::Cluster(const Compiled& compiled)
    : compiled_(&compiled), counts_(compiled.running_counts), host_counts_(compiled), budget_(compiled) {
  hosts_.reserve(compiled.standing.size());
  for (const StandingNode& node : compiled.standing)
    hosts_.push_back({.site = node.site, .load = Load(compiled, node)});
  for (const Host& host : hosts_) host_counts_.count(host.site, host.load, 1);
  waiting_.reserve(compiled.classes.size());
  for (const PodClass& pod_class : compiled.classes) waiting_.push_back(pod_class.size);
}

std::span<const Amount> Cluster::room(Index host) const {
  return hosts_[host].is_new() ? compiled_->room(hosts_[host].offer) : compiled_->standing[host].room;
}

double Cluster::price() const {
  double sum = 0;
  for (const Host& host : hosts_) sum += host.is_new() ? compiled_->price(host.offer) : 0;
  return sum;
}

bool Cluster::is_outranked(const Host& host, Index pod_class) const {
  Load alone(*compiled_);
  alone.add(*compiled_, pod_class, 1);
  return std::ranges::any_of(std::span(compiled_->sites_of_rank).first(compiled_->sites[host.site].rank),
                             [&](const SiteSet& better) {
                               return best_offer(*compiled_, budget_, better & alone.sites(), alone,
                                                 {.returned = host.offer})
                                   .exists();
                             });
}

Score Cluster::score() const {
  Score score{.unplaced = std::vector<int>(compiled_->priority_levels), .regret = regret_};
  for (Index at = 0; at < waiting_.size(); ++at)
    score.unplaced[compiled_->profile_of(at).priority_level] += waiting_[at];
  std::vector<bool> is_needed(hosts_.size());
  for (const Step& step : compiled_->sites_of_rank.size() > 1 ? std::span(steps_) : std::span<const Step>()) {
    const Host& host = hosts_[step.host];
    if (host.is_new() && !is_needed[step.host]) is_needed[step.host] = !is_outranked(host, step.pod_class);
  }
  for (Index at = 0; at < hosts_.size(); ++at) {
    const Host& host = hosts_[at];
    if (!host.is_new()) continue;
    score.cost += in_billionths(compiled_->cost(host.offer));
    ++score.new_nodes;
    score.pods_on_new_nodes += host.load.pods();
    if (compiled_->sites[host.site].rank > 0 && !is_needed[at]) score.outranked += host.load.pods();
  }
  return score;
}

int Cluster::emptiest_domain(Index pod_class, std::size_t rule) const {
  const Rule& spread = compiled_->profile_of(pod_class).domain_rules[rule];
  const Tally& tally = compiled_->tallies[spread.tally];
  const std::vector<Index>& sure = compiled_->spread_domains[compiled_->classes[pod_class].domains][rule];
  int least = kUnlimited;
  for (const Index domain : sure) least = std::min(least, counts_[tally.offset + domain]);
  if (hazards_.empty()) return std::ssize(sure) < std::max(spread.min_domains, 1) ? 0 : least;
  std::vector<Index> added;
  for (const Index site : hazards_) {
    const Index domain = compiled_->domain_of(site, tally);
    if (domain == Vocabulary::kAbsent || !compiled_->counts_at(site, tally)) continue;
    if (std::ranges::binary_search(sure, domain) || std::ranges::count(added, domain) > 0) continue;
    added.push_back(domain);
    least = std::min(least, counts_[tally.offset + domain]);
  }
  return std::ssize(sure) + std::ssize(added) < std::max(spread.min_domains, 1) ? 0 : least;
}

bool Cluster::is_first_of_its_group(const Rule& rule) const {
  return rule.self && count(rule.anywhere, 1) == 0;
}

Verdict Cluster::judge_site(Index pod_class, Index site, bool with_affinity) const {
  Verdict verdict{.regret = compiled_->choice_of(pod_class).regret_at(site)};
  const std::vector<Rule>& rules = compiled_->profile_of(pod_class).domain_rules;
  for (std::size_t at = 0; at < rules.size() && verdict.most > 0; ++at) {
    const Rule& rule = rules[at];
    const Tally& tally = compiled_->tallies[rule.tally];
    const Index domain = compiled_->domain_of(site, tally);
    const int count = counts_[tally.offset + domain];
    // For a volume, the nodes without a zone are one place.
    if (domain == Vocabulary::kAbsent && rule.source != Rule::Source::kSharedVolume) {
      apply_test(rule, rule.test == Rule::Test::kAtMost, verdict);
    } else if (rule.test == Rule::Test::kNear) {
      apply_test(rule, !with_affinity || count > 0 || is_first_of_its_group(rule), verdict);
    } else if (rule.test == Rule::Test::kSkew) {
      // A domain that the node itself would found is empty so far.
      apply_limit(rule, rule.limit + std::min(emptiest_domain(pod_class, at), count) - count, verdict);
    } else {
      apply_limit(rule, limit_in(rule, domain) - count, verdict);
    }
  }
  return verdict;
}

void Cluster::judge_node(Index pod_class, Index site, const Load& load, Verdict& verdict) const {
  const std::vector<Index>& daemons = compiled_->sites[site].daemon_counts;
  const bool has_daemons = !daemons.empty() && compiled_->launch_sites.has(site);
  const std::vector<Rule>& rules = compiled_->profile_of(pod_class).node_rules;
  const std::vector<Index>& spreads = compiled_->classes[pod_class].host_spreads;
  for (std::size_t at = 0; at < rules.size(); ++at) {
    const Rule& rule = rules[at];
    const int count = load.count(rule.tally) +
                      (has_daemons ? static_cast<int>(std::ranges::count(daemons, rule.tally)) : 0);
    if (rule.test == Rule::Test::kNear) {
      apply_test(rule, count > 0 || is_first_of_its_group(rule), verdict);
    } else if (at < spreads.size() && spreads[at] != kNone) {
      const int least = std::min(host_counts_.least(spreads[at], rule.min_domains), count);
      apply_limit(rule, rule.limit + least - count, verdict);
    } else {
      apply_limit(rule, rule.limit - count, verdict);
    }
  }
}

bool Cluster::may_ever_take(Index pod_class, Index site, const Load& load) const {
  const Profile& profile = compiled_->profile_of(pod_class);
  const auto holds = [&](const Rule& rule) {
    if (!rule.is_hard() || !rule.is_order_free()) return true;
    const Tally& tally = compiled_->tallies[rule.tally];
    if (tally.key == Tally::kPerNode) return load.count(rule.tally) + (rule.self ? 1 : 0) <= rule.limit;
    const Index domain = compiled_->domain_of(site, tally);
    return domain == Vocabulary::kAbsent ||
           count(rule.tally, domain) + (rule.self ? 1 : 0) <= limit_in(rule, domain);
  };
  return std::ranges::all_of(profile.node_rules, holds) && std::ranges::all_of(profile.domain_rules, holds);
}

Verdict Cluster::judge(Index pod_class, Index host) const {
  const Host& node = hosts_[host];
  if (!compiled_->classes[pod_class].sites.has(node.site)) return {.most = 0};
  Verdict verdict = judge_site(pod_class, node.site);
  judge_node(pod_class, node.site, node.load, verdict);
  if (verdict.most == 0) return verdict;
  verdict.most =
      node.load.room_for(*compiled_, pod_class, room(host), std::min(verdict.most, waiting_[pod_class]));
  if (!node.is_new() || compiled_->min_values[compiled_->sites[node.site].pool].empty()) return verdict;
  for (; verdict.most > 0; verdict.most /= 2) {
    Load fuller = node.load;
    fuller.add(*compiled_, pod_class, verdict.most);
    if (fuller.meets_min_values(*compiled_, node.site)) break;
  }
  return verdict;
}

void Cluster::count_in(std::span<const Index> tallies, Index site, int pods) {
  for (const Index at : tallies) {
    const Tally& tally = compiled_->tallies[at];
    if (tally.key != Tally::kPerNode && compiled_->counts_at(site, tally)) {
      counts_[tally.offset + compiled_->domain_of(site, tally)] += pods;
    }
  }
}

Index Cluster::launch(Offer offer, const SiteSet& sites) {
  const Site& site = compiled_->sites[offer.site];
  budget_.buy(offer);
  count_in(site.daemon_counts, offer.site, 1);
  if (site.hazardous && std::ranges::count(hazards_, offer.site) == 0) hazards_.push_back(offer.site);
  hosts_.push_back({offer, offer.site, sites, Load(*compiled_)});
  host_counts_.count(offer.site, hosts_.back().load, 1);
  return static_cast<Index>(hosts_.size() - 1);
}

void Cluster::relaunch(Index host, Offer offer, const SiteSet& sites) {
  Host& node = hosts_[host];
  budget_.give_back(node.offer);
  budget_.buy(offer);
  host_counts_.count(node.site, node.load, -1);
  host_counts_.count(offer.site, node.load, 1);
  node.offer = offer;
  node.site = offer.site;
  node.sites = sites;
}

void Cluster::reserve(Index pod_class, Index site, int pods) {
  count_in(compiled_->profile_of(pod_class).domain_counts, site, pods);
  waiting_[pod_class] -= pods;
  placed_ += pods;
}

void Cluster::place(Index pod_class, Index host, int pods, const Regret& regret) {
  Host& node = hosts_[host];
  reserve(pod_class, node.site, pods);
  host_counts_.count_for(pod_class, node.site, node.load, -1);
  node.load.add(*compiled_, pod_class, pods);
  host_counts_.count_for(pod_class, node.site, node.load, 1);
  regret_.add(regret, pods);
  steps_.push_back({pod_class, host, pods});
}

void Cluster::undo_place(const Load& before, const Regret& regret) {
  const auto [pod_class, host, pods] = steps_.back();
  steps_.pop_back();
  Host& node = hosts_[host];
  reserve(pod_class, node.site, -pods);
  host_counts_.count_for(pod_class, node.site, node.load, -1);
  node.load = before;
  host_counts_.count_for(pod_class, node.site, node.load, 1);
  regret_.add(regret, -pods);
}

}  // namespace nodesmith::solver
