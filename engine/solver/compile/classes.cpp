#include "solver/compile/classes.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <set>

#include "base/text.hpp"
#include "model/gpu_shares.hpp"
#include "solver/compile/gang_zones.hpp"
#include "solver/compile/hostname_spreads.hpp"
#include "solver/compile/min_values.hpp"
#include "solver/compile/pareto_front.hpp"
#include "solver/compile/special_sites.hpp"
#include "solver/util/parallel.hpp"

namespace nodesmith::solver {
namespace {

std::set<std::string_view> limited_drivers(const Problem& problem) {
  std::set<std::string_view> drivers;
  std::set<const Catalog*> catalogs;
  for (const Node& node : problem.nodes) {
    for (const auto& [driver, limit] : node.attach_limits) drivers.insert(driver);
  }
  for (const NodePool& pool : problem.pools) {
    if (!catalogs.insert(pool.catalog.get()).second) continue;
    for (const InstanceType& type : pool.catalog->types) {
      for (const auto& [driver, limit] : type.attach_limits) drivers.insert(driver);
    }
  }
  return drivers;
}

void choose_resources(Compiled& compiled, const Census& census, const Relations& relations) {
  std::vector<std::string>& names = compiled.resources;
  names = {std::string(resource::kPods)};
  const auto add = [&](std::string_view name) {
    if (std::ranges::find(names, name) == names.end()) names.emplace_back(name);
  };
  if (compiled.is_in_full) std::ranges::for_each(std::array{resource::kCpu, resource::kMemory}, add);
  std::set<std::string_view> drivers;
  bool any_share = false;
  for (Index entry = 0; entry < census.pending_entries; ++entry) {
    for (const auto& [name, amount] : census.entries[entry].shape->requests) add(name);
    any_share = any_share || gpu_share_of(census.entries[entry].shape->requests) > 0;
    for (const Relations::Attachment& attachment : relations.attachments_of[entry])
      drivers.insert(attachment.driver);
  }
  if (any_share) add(resource::kGpu);
  std::ranges::sort(names);
  for (Index dim = 0; dim < names.size(); ++dim) {
    if (names[dim] == resource::kGpu) compiled.gpu_dim = dim;
    if (names[dim] == resource::kGpuShare && any_share) compiled.gpu_share_dim = dim;
  }
  compiled.first_device = static_cast<Index>(names.size());
  for (std::size_t at = 0; compiled.devices && at < compiled.devices->dimensions().size(); ++at)
    names.push_back(concat("devices-", at));
  compiled.first_attachment = static_cast<Index>(names.size());
  if (drivers.empty()) return;
  for (const std::string_view driver : limited_drivers(*compiled.problem)) {
    if (drivers.contains(driver)) names.emplace_back(driver);
  }
}

bool any_entry_holds(const Compiled& compiled, const OfferingList& offerings, AmountSpan need) {
  return fits(need, offerings.most_available) &&
         std::any_of(offerings.frontier.rbegin(), offerings.frontier.rend(),
                     [&](Index entry) { return fits(need, compiled.available(offerings, entry)); });
}

// Whether the daemons of a new node leave this rule unmet for good.
bool daemons_break(const Rule& rule, const Site& site) {
  return rule.is_hard() && rule.test == Rule::Test::kAtMost &&
         std::ranges::count(site.daemon_counts, rule.counter) + (rule.self ? 1 : 0) > rule.limit;
}

void apply_min_values(const Compiled& compiled, PodClass& pod_class, AmountSpan need) {
  for (Index pool = 0; pool < compiled.nodes.min_values.size(); ++pool) {
    if (compiled.nodes.min_values[pool].empty() || compiled.pool(pool).replicas) continue;
    if (meets_min_values(compiled, pool, pod_class.sites, need)) continue;
    if (compiled.options.min_values_policy == MinValuesPolicy::kStrict) {
      pod_class.sites -= compiled.nodes.sites_of_pool[pool];
    } else {
      pod_class.waives |= compiled.nodes.sites_of_pool[pool];
    }
  }
}

// Sets the class's sites. Returns the launch sites that make spread domains for it.
SiteSet find_sites(Compiled& compiled, ClassIndex at,
                   const IndexedVector<SiteIndex, LargestSpaces>& existing) {
  PodClass& pod_class = compiled.pods.classes[at];
  const Profile& profile = compiled.profile_of(at);
  const NodeChoice& choice = compiled.choice_of(at);
  pod_class.sites = pod_class.waives = compiled.no_sites();
  SiteSet domains = compiled.no_sites();
  if (!compiled.nodes.special_sites.empty()) pod_class.unneeded = compiled.no_sites();
  if (!profile.shape->unschedulable_reason.empty()) return domains;

  AmountSpan need = compiled.request(at);
  std::vector<Amount> with_shared;
  if (!profile.shared_claims.empty()) {
    with_shared.assign(need.begin(), need.end());
    for (const SharedClaim& claim : profile.shared_claims) with_shared[claim.resource] += claim.amount;
    need = with_shared;
  }
  // Volumes take no domain away.
  const auto without_volumes = need.first(compiled.first_attachment);
  for (const SiteIndex site : choice.spread_domains) {
    const OfferingList& offerings = compiled.offerings_at(site);
    if (!any_entry_holds(compiled, offerings, without_volumes)) continue;
    if (const Index state = compiled.site(site).device_state;
        state != kNone && profile.demand != kNone &&
        compiled.devices->how_many_allocate(state, {}, profile.demand, 1) == 0)
      continue;
    bool works = choice.allowed.has(site) &&
                 (need.size() == without_volumes.size() || any_entry_holds(compiled, offerings, need));
    bool is_domain = true;
    for (const Rule& rule : profile.node_rules) {
      if (!daemons_break(rule, compiled.site(site))) continue;
      works = false;
      is_domain = is_domain && rule.source != RuleSource::kHostPort;
    }
    // The node's own daemons are in its zone, too.
    for (const Rule& rule : profile.domain_rules) {
      const bool has_key = compiled.domain_of(site, rule) != Vocabulary::kAbsent;
      if (has_key && rule.source != RuleSource::kRatio && daemons_break(rule, compiled.site(site)))
        works = false;
    }
    if (is_domain) domains.add(site);
    if (works) pod_class.sites.add(site);
  }
  apply_min_values(compiled, pod_class, need);
  find_unneeded_sites(compiled, at, need);
  for (const SiteIndex site : choice.allowed - compiled.nodes.launch_sites) {
    if (existing[site].has_one_as_good_as(compiled.request(at))) pod_class.sites.add(site);
  }
  return domains;
}

// Where no pod of a workload has a choice of zones, the search would only spend time on that preference.
void drop_hopeless_keep_apart(Compiled& compiled) {
  if (!compiled.options.keep_apart) return;
  const auto keeps_apart = [](const Rule& rule) { return rule.source == RuleSource::kKeepApart; };
  std::vector<bool> has_choice(compiled.topology.counters.size());
  for (const PodClass& pod_class : compiled.pods.classes) {
    const std::vector<Rule>& rules = compiled.pods.profiles[pod_class.profile].domain_rules;
    const auto rule = std::ranges::find_if(rules, keeps_apart);
    if (rule == rules.end()) continue;
    if (has_choice[rule->counter]) continue;
    has_choice[rule->counter] = std::ranges::any_of(pod_class.sites, [&](SiteIndex site) {
      return compiled.domain_of(site, *rule) != compiled.domain_of(pod_class.sites.first(), *rule);
    });
  }
  for (Profile& profile : compiled.pods.profiles) {
    std::erase_if(profile.domain_rules,
                  [&](const Rule& rule) { return keeps_apart(rule) && !has_choice[rule.counter]; });
  }
}

// Also marks the sites that would add a domain.
std::vector<Index> find_sure_domains(Compiled& compiled, const TopologyCounter& counter,
                                     const NodeChoice& choice, const SiteSet& launchable) {
  std::vector<bool> is_sure(compiled.vocabulary.id_count(counter.key));
  const bool is_named = std::ranges::count(choice.named_keys, counter.key) > 0;
  const SiteSet& counted = compiled.topology.eligible_sets[counter.eligible];
  for (const SiteIndex at : counted) {
    const Site& site = compiled.site(at);
    const bool could_launch =
        launchable.has(at) && (is_named || std::ranges::count(site.open_keys, counter.key) == 0);
    if (could_launch || !site.existing.empty()) is_sure[site.values[counter.key]] = true;
  }
  for (const SiteIndex at : counted& compiled.nodes.launch_sites) {
    const Index domain = compiled.site(at).values[counter.key];
    if (domain != Vocabulary::kAbsent && !is_sure[domain]) compiled.nodes.sites[at].affects_topology = true;
  }
  std::vector<Index> domains;
  for (Index domain = 1; domain < is_sure.size(); ++domain) {
    if (is_sure[domain]) domains.push_back(domain);
  }
  return domains;
}

void add_spread_domains(Compiled& compiled, const std::vector<SiteSet>& launchable) {
  Interner<std::pair<std::vector<Index>, SiteSet>> cases;
  std::pair<std::vector<Index>, SiteSet> asked;
  for (ClassIndex at = 0; at < compiled.pods.classes.size(); ++at) {
    const Profile& profile = compiled.profile_of(at);
    if (profile.domain_rules.empty()) continue;
    asked.first.assign(1, profile.node_choice);
    asked.second = launchable[at];
    for (const Rule& rule : profile.domain_rules) {
      const TopologyCounter& counter = compiled.counter(rule.counter);
      asked.first.insert(asked.first.end(),
                         {rule.test == Rule::Test::kSkew ? counter.key : kNone, counter.eligible});
    }
    compiled.pods.classes[at].domains = cases.intern(asked);
    if (compiled.pods.classes[at].domains < compiled.topology.spread_domains.size()) continue;
    auto& lists = compiled.topology.spread_domains.emplace_back();
    for (const Rule& rule : profile.domain_rules) {
      lists.emplace_back();
      if (rule.test != Rule::Test::kSkew) continue;
      lists.back() =
          find_sure_domains(compiled, compiled.counter(rule.counter), compiled.choice_of(at), launchable[at]);
    }
  }
}

void sort_pods(Compiled& compiled, const std::vector<ClassIndex>& class_of_shape) {
  std::vector<Index> next;
  Index total = 0;
  for (PodClass& pod_class : compiled.pods.classes) {
    next.push_back(pod_class.first_pod = total);
    total += pod_class.size;
  }
  compiled.pods.by_class.resize(total);
  const std::vector<Pod>& pods = compiled.problem->pods;
  for (PodIndex at = 0; at < pods.size(); ++at) {
    if (pods[at].is_pending()) compiled.pods.by_class[next[class_of_shape[pods[at].shape]]++] = at;
  }
}

std::vector<double> largest_sizes(const Compiled& compiled) {
  std::vector<double> largest(compiled.dims(), 1);
  const auto widen = [&](AmountSpan available) {
    for (std::size_t dim = 0; dim < available.size(); ++dim)
      largest[dim] = std::max(largest[dim], static_cast<double>(available[dim]));
  };
  for (const OfferingList& offerings : compiled.nodes.offering_lists) widen(offerings.most_available);
  for (const ExistingNode& node : compiled.nodes.existing) widen(node.available);
  return largest;
}

}  // namespace

std::vector<Amount> add_resources(Compiled& compiled, const Census& census, const Relations& relations) {
  choose_resources(compiled, census, relations);
  const std::size_t dims = compiled.dims();
  std::vector<Amount> requests(census.pending_entries * dims);
  compiled.demand.resize(dims);
  const auto demand = [&](Index dim, Amount amount, int pods) {
    const Amount most = kMostAmount - compiled.demand[dim];
    compiled.demand[dim] += amount > most / pods ? most : amount * pods;
  };
  for (Index entry = 0; entry < census.pending_entries; ++entry) {
    const auto row = std::span(requests).subspan(entry * dims, dims);
    const int pods = census.entries[entry].pending;
    Index dim = 0;
    for (const auto& [name, amount] : census.entries[entry].shape->requests) {
      while (compiled.resources[dim] != name) ++dim;
      demand(dim, row[dim] = amount, pods);
    }
    if (compiled.gpu_share_dim != kNone && row[compiled.gpu_share_dim] > 0) demand(compiled.gpu_dim, 1, pods);
    for (const auto& [claim, group] : relations.claims_of[entry]) {
      for (dim = compiled.first_device; dim < compiled.first_attachment; ++dim) {
        const Amount amount = compiled.devices->dimensions()[dim - compiled.first_device].of_claim[claim];
        demand(dim, amount, pods);
        if (group == kNone) row[dim] += amount;
      }
    }
    for (const auto& [driver, group] : relations.attachments_of[entry]) {
      if (dim = compiled.attachment_dim(driver); dim == kNone) continue;
      demand(dim, 1, pods);
      if (group == kNone) ++row[dim];
    }
  }
  if (compiled.is_in_full) std::ranges::fill(compiled.demand, kMostAmount);
  return requests;
}

void add_classes(Compiled& compiled, const Census& census, const std::vector<Index>& profile_of,
                 const std::vector<Amount>& requests) {
  const std::size_t dims = compiled.dims();
  std::vector<ClassIndex> class_of_shape(compiled.problem->shapes.size(), kNone);
  Numbering numbering;
  compiled.pods.classes.reserve(census.pending_entries);
  for (Index entry = 0; entry < census.pending_entries; ++entry) {
    const auto request = std::span(requests).subspan(entry * dims, dims);
    const ClassIndex at(numbering.number(hash_of(profile_of[entry], request), [&](Index known) {
      return compiled.pods.classes[ClassIndex(known)].profile == profile_of[entry] &&
             std::ranges::equal(compiled.request(ClassIndex(known)), request);
    }));
    if (at == compiled.pods.classes.size()) {
      compiled.pods.classes.push_back({.profile = profile_of[entry]});
      compiled.pods.requests.insert(compiled.pods.requests.end(), request.begin(), request.end());
    }
    compiled.pods.classes[at].size += census.entries[entry].pending;
    class_of_shape[census.entries[entry].shape_index] = at;
  }

  const std::vector<double> largest = largest_sizes(compiled);
  IndexedVector<SiteIndex, LargestSpaces> existing(compiled.nodes.sites.size());
  for (const ExistingNode& node : compiled.nodes.existing) existing[node.site].add(node.available);
  std::vector<SiteSet> launchable(compiled.pods.classes.size());
  parallel_for<ClassIndex>(launchable.size(), 2048, [&](ClassIndex at) {
    launchable[at] = find_sites(compiled, at, existing);
    for (std::size_t dim = 0; dim < dims; ++dim) {
      compiled.pods.classes[at].bulk += static_cast<double>(compiled.request(at)[dim]) / largest[dim];
    }
  });
  narrow_gangs_to_common_zones(compiled);
  close_unneeded_sites(compiled);
  drop_hopeless_keep_apart(compiled);
  add_spread_domains(compiled, launchable);
  add_host_spreads(compiled, launchable);
  sort_pods(compiled, class_of_shape);

  std::set<std::int32_t, std::greater<>> priorities;
  for (const Profile& profile : compiled.pods.profiles) priorities.insert(profile.shape->priority);
  compiled.pods.priority_levels = priorities.size();
  for (Profile& profile : compiled.pods.profiles) {
    profile.priority_level =
        static_cast<Index>(std::distance(priorities.begin(), priorities.find(profile.shape->priority)));
  }
}

}  // namespace nodesmith::solver
