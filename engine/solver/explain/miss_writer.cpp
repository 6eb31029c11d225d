#include "solver/explain/miss_writer.hpp"

#include <algorithm>
#include <iterator>
#include <set>

#include "base/text.hpp"
#include "solver/compile/offerings.hpp"
#include "solver/explain/device_wording.hpp"
#include "solver/explain/wording.hpp"

namespace nodesmith::solver {
namespace {

constexpr std::string_view kNeedsANode = "needs a node; ";

bool is_contradiction(const NodeConstraint& constraint) {
  const auto is_void = [](const Requirements& term) {
    return std::ranges::any_of(term, [](const auto& entry) { return entry.second.is_empty(); });
  };
  return !constraint.terms.empty() && std::ranges::all_of(constraint.terms, is_void);
}

bool names_a_node(const NodeConstraint& constraint) {
  const auto names = [](const Requirements& term) {
    return std::ranges::any_of(term, [](const auto& entry) {
      return (entry.first == label::kHostname || entry.first == label::kNodeName) && entry.second.is_finite();
    });
  };
  return !constraint.terms.empty() && std::ranges::all_of(constraint.terms, names);
}

std::string existing_nodes(Index count) {
  return count == 1 ? "the only existing node" : concat("the ", count, " existing nodes");
}

bool is_number(const std::string& value) { return parse_integer(value).has_value(); }

std::string span_of(const std::vector<std::string>& all) {
  constexpr std::size_t kMostNamed = 6;

  if (!std::ranges::all_of(all, is_number)) return listed(all);
  std::vector<std::string> values = all;
  std::ranges::sort(values, {}, parse_integer);
  return values.size() <= kMostNamed ? listed(values)
                                     : concat("values from ", values.front(), " to ", values.back());
}

}  // namespace

std::string MissWriter::reason(ClassIndex pod_class, const PodShape& shape) {
  if (!shape.unschedulable_reason.empty()) return shape.unschedulable_reason;
  pod_class_ = pod_class;
  shape_ = &shape;
  const std::vector<NodeConstraint>& constraints = finder_.constraints_of(pod_class);
  if (const auto void_constraint = std::ranges::find_if(constraints, is_contradiction);
      void_constraint != constraints.end()) {
    // The manifest reader writes an empty term as no possible hostname.
    const bool is_empty_term = names_a_node(*void_constraint) && !shape.node_selector.find(label::kHostname);
    if (is_empty_term)
      return "has a required node term that is empty or contradicts itself, so no node can match";
    return concat("asks for ", describe(*void_constraint, shape), ", so no node can match");
  }
  const Miss in_pool = finder_.nearest_pool(pod_class);
  const Miss on_nodes = finder_.on_existing_nodes(pod_class, in_pool.distance);
  if (!on_nodes.exists()) {
    return in_pool.exists() ? write(in_pool) : "needs a node, and there is no Node and no NodePool";
  }
  if (std::ranges::any_of(constraints, names_a_node)) return write(on_nodes);
  if (!in_pool.exists()) return concat(write(on_nodes), ", and there is no NodePool to launch another");
  if (in_pool.check == Check::kStatic) {
    return concat(write(on_nodes), ", and ", pool_name(in_pool), " is static at ",
                  counted(*problem_.pools[in_pool.pool].replicas, "replica"));
  }
  const std::string of_pool = write(in_pool);
  if (of_pool.starts_with(kNeedsANode))
    return concat(write(on_nodes), ", and ", of_pool.substr(kNeedsANode.size()));
  return concat(write(on_nodes), "; for a new node, it ", of_pool);
}

std::string MissWriter::pool_name(const Miss& miss) const {
  return concat("NodePool ", problem_.pools[miss.pool].name);
}

std::string MissWriter::write(const Miss& miss) {
  switch (miss.check) {
    case Check::kUnavailable:
      return concat(kNeedsANode, "no available offering meets the requirements of ", pool_name(miss));
    case Check::kConstraint:
      return constraint_text(miss);
    case Check::kDaemonsTooLarge:
      return concat(kNeedsANode, "no type of ", pool_name(miss),
                    " that it may use has room for its DaemonSet pods");
    case Check::kDeleting:
      return "needs a node; each existing node that it may use is being deleted";
    case Check::kSize:
      return size_text(miss);
    case Check::kStatic:
      return concat("needs a new node; ", pool_name(miss), " is static at ",
                    counted(*problem_.pools[miss.pool].replicas, "replica"));
    case Check::kRule:
      return rule_text(miss);
    case Check::kMinValues:
      return concat("fits types with ", counted(miss.min_values.values, "value"), " of ",
                    miss.min_values.rule->key, "; ", pool_name(miss), " has minValues ",
                    miss.min_values.rule->least);
    case Check::kQuota:
      return quota_text(miss);
    default:
      break;
  }
  if (miss.pool != kNone && compiled_.site(miss.offer.site).affects_topology) {
    return concat(
        "needs a new node; one of ", pool_name(miss),
        " would break a spread or an anti-affinity, by its DaemonSet pods or by adding an empty domain");
  }
  if (compiled_.devices && compiled_.devices->order_matters() && !shape_->claims.empty())
    return devices_text(miss);
  return concat("fits ", miss.pool == kNone ? "an existing node" : pool_name(miss),
                "; no order was found in which it and the other pods all keep their rules");
}

std::string MissWriter::what_is_offered(Index pool, const NodeConstraint& constraint) {
  if (names_a_node(constraint)) return "no existing node has that name, and no new one can";
  const std::string name = pool == kNone ? "" : concat("NodePool ", problem_.pools[pool].name);
  const auto* label = constraint.only_label();
  if (label == nullptr)
    return pool == kNone ? "no existing node matches" : concat("no offering of ", name, " matches");
  const Index key = compiled_.vocabulary.key_named(label->first);
  const auto has_key = [&](SiteIndex site) {
    return compiled_.site(site).values[key] != Vocabulary::kAbsent;
  };
  if (std::ranges::none_of(finder_.sites_of(pool), has_key))
    return pool == kNone ? "no existing node has that label" : concat(name, " does not set that label");
  const std::vector<std::string>& values = known_.values_in(pool, label->first);
  if (pool == kNone)
    return values.empty() ? "no existing node matches"
                          : concat("the existing nodes have only ", span_of(values));
  const bool compares = label->second.least() || label->second.most();
  if (compares && !values.empty() && std::ranges::none_of(values, is_number)) {
    return concat(name, " has values that are not whole numbers, such as ", values.front());
  }
  if (!values.empty()) return concat(name, " offers only ", span_of(values));
  const ValueSet* of_pool = problem_.pools[pool].requirements.find(label->first);
  if (of_pool == nullptr) return concat("no offering of ", name, " matches");
  return concat(name, " requires ", describe(label->first, *of_pool));
}

// For a constraint that no pool meets, so that naming the nearest would point at the wrong one.
std::string MissWriter::what_all_pools_offer(const NodeConstraint& constraint) {
  const auto* label = constraint.only_label();
  if (label == nullptr) return "no offering of any NodePool matches";
  std::string& text = offered_by_key_[label->first];
  if (!text.empty()) return text;
  std::set<std::string> values;
  for (Index pool = 0; pool < problem_.pools.size(); ++pool) {
    const std::vector<std::string>& of_pool = known_.values_in(pool, label->first);
    values.insert(of_pool.begin(), of_pool.end());
  }
  text = "no NodePool offers that";
  if (!values.empty()) text += concat(", only ", span_of({values.begin(), values.end()}));
  return text;
}

// For a constraint that some site meets, but none that meets the earlier ones.
std::string MissWriter::conflict_text(const Miss& miss) {
  const std::vector<NodeConstraint>& constraints = finder_.constraints_of(pod_class_);
  const SiteSet meeting = finder_.sites_of(miss.pool) & constraints[miss.which].met_at;
  std::vector<std::string> parts;
  for (const NodeConstraint& earlier : std::span(constraints).first(miss.which)) {
    if (earlier.met_at.includes(meeting)) continue;
    const bool is_alone_to_blame = !earlier.met_at.intersects(meeting);
    if (is_alone_to_blame) parts.clear();
    parts.push_back(describe(earlier, *shape_));
    if (is_alone_to_blame) break;
  }
  parts.push_back(describe(constraints[miss.which], *shape_));
  const auto has_alternatives = [](const std::string& part) {
    return part.find(" or ") != std::string::npos;
  };
  const bool is_ambiguous = std::ranges::any_of(parts, has_alternatives);
  return concat("needs ", is_ambiguous ? join(parts, ", and also ") : listed(parts), "; no ",
                miss.pool == kNone ? "existing node" : "offering of " + pool_name(miss), " has ",
                parts.size() == 2 ? "both" : "all of them");
}

std::string MissWriter::constraint_text(const Miss& miss) {
  const NodeConstraint& constraint = finder_.constraints_of(pod_class_)[miss.which];
  if (constraint.taint != nullptr) {
    return concat("does not tolerate the taint ", describe(*constraint.taint), " of ",
                  miss.pool == kNone ? "each existing node that it could use" : pool_name(miss));
  }
  if (finder_.sites_of(miss.pool).intersects(constraint.met_at)) return conflict_text(miss);
  if (constraint.source == ConstraintSource::kDevices) return devices_text(miss);
  bool fails_in_all_pools = miss.pool != kNone && problem_.pools.size() > 1 && !names_a_node(constraint);
  for (Index pool = 0; fails_in_all_pools && pool < problem_.pools.size(); ++pool)
    fails_in_all_pools = !finder_.sites_of(pool).intersects(constraint.met_at);
  return concat(
      "needs ", describe(constraint, *shape_), "; ",
      fails_in_all_pools ? what_all_pools_offer(constraint) : what_is_offered(miss.pool, constraint),
      constraint.met_at.empty() ? known_.hint_for(constraint.terms) : "");
}

// Where the space went, if the type would otherwise be large enough.
std::string MissWriter::deductions(const Miss& miss, Amount need) const {
  const std::string& name = compiled_.resources[miss.which];
  const Index type_index = compiled_.offerings_at(miss.offer.site).entries[miss.offer.entry].type;
  const InstanceType& type = problem_.pools[miss.pool].catalog->types[type_index];
  if (miss.which >= compiled_.first_attachment || type.capacity.get(name) < need) return "";
  const Amount allocatable = type.allocatable.get(name);
  const Amount without_headroom = usable(type.allocatable, name, compiled_.options.headroom_percent);
  std::vector<std::string> parts;
  const auto add = [&](Amount amount, std::string_view what) {
    if (amount > 0) parts.push_back(concat(rounded_amount(name, amount), what));
  };
  add(type.capacity.get(name) - allocatable, " reserved for the system");
  add(without_headroom - miss.most, " for DaemonSets");
  add(allocatable - without_headroom, " of headroom");
  return concat(" (", type.name, " has ", rounded_amount(name, type.capacity.get(name)), ", less ",
                listed(parts), ")");
}

std::string MissWriter::devices_text(const Miss& miss) const {
  const std::string needs = concat("needs ", describe_claims(*shape_), "; ");
  const std::string_view jointly = miss.is_joint ? " along with its other requests" : "";
  if (miss.pool == kNone) {
    const std::string failure = failing_selector_on_nodes(problem_, *shape_);
    if (miss.check == Check::kConstraint) return concat(needs, "no existing node has that", failure);
    return concat(needs, "that is not free on ", existing_nodes(miss.nodes), " that it may use", jointly,
                  failure);
  }
  if (const std::string why = why_no_type_has_devices(problem_, *shape_); !why.empty()) return needs + why;
  return concat(needs, "no type of ", pool_name(miss), " that it may use has that", jointly);
}

std::string MissWriter::size_text(const Miss& miss) const {
  if (compiled_.is_device_dim(miss.which)) return devices_text(miss);
  const HostLoad alone(compiled_, pod_class_);
  const auto need = alone.used();
  const std::string& name = compiled_.resources[miss.which];
  std::vector<std::string> others;
  for (Index dim = 0; miss.is_joint && dim < miss.which; ++dim) {
    if (need[dim] > 0 && compiled_.resources[dim] != resource::kPods && !compiled_.is_device_dim(dim))
      others.push_back(describe_need(compiled_, dim, need[dim]));
  }
  std::string text = concat("needs ", describe_need(compiled_, miss.which, need[miss.which]));
  if (!others.empty()) text += concat(" along with ", listed(others));
  const std::string most =
      miss.most <= 0 ? "none" : concat(miss.nodes == 1 ? "" : "at most ", rounded_amount(name, miss.most));
  const std::string_view jointly = others.empty() ? "" : " along with that";
  if (miss.pool == kNone) {
    const bool has_headroom =
        compiled_.options.headroom_percent > 0 && (name == resource::kCpu || name == resource::kMemory);
    return concat(text, "; ", existing_nodes(miss.nodes), " that it may use ",
                  miss.nodes == 1 ? "has " : "have ", most, " free", jointly,
                  has_headroom ? " beyond the headroom" : "");
  }
  // Only a narrowing that costs it space is worth a word.
  const auto has_more = [&](SiteIndex site) {
    return compiled_.offerings_at(site).most_available[miss.which] > miss.most;
  };
  const bool is_narrowed =
      std::ranges::any_of(compiled_.nodes.sites_of_pool[miss.pool] - miss.sites, has_more);
  return concat(text, "; ", pool_name(miss), " offers ", most, jointly,
                is_narrowed ? " on the nodes that it may use" : "", deductions(miss, need[miss.which]));
}

std::string MissWriter::quota_text(const Miss& miss) const {
  const Site& site = compiled_.site(miss.offer.site);
  const Resources& limits = problem_.pools[miss.pool].limits;
  const std::string quota = describe_quota(compiled_, miss.offer.site, miss.which);
  const Index at = site.quotas[miss.which];
  if (miss.which == limits.size()) {
    return concat("needs a new node; ", pool_name(miss), " has only ", quota, " for it, which had ",
                  counted(compiled_.nodes.quotas[at], "node"), " left before this plan and has none now");
  }
  const Amount left = state_.limits().left(at);
  if (left <= 0) return concat("needs a new node; ", pool_name(miss), " has reached its ", quota);
  const std::string& name = std::next(limits.begin(), miss.which)->first;
  return concat("needs a new node of at least ", rounded_amount(name, miss.most), " ", name, "; ",
                pool_name(miss), " has ", rounded_amount(name, left), " left of its ", quota);
}

int MissWriter::pods_counted_by(CounterIndex counter) {
  const auto [known, is_new] = pods_by_counter_.try_emplace(counter);
  if (!is_new) return known->second;
  const Index key = compiled_.counter(counter).key;
  if (key == TopologyCounter::kPerNode) {
    for (const HostState& host : state_.hosts()) known->second += host.load.count(counter);
  } else {
    for (Index domain = 1; domain < compiled_.vocabulary.id_count(key); ++domain)
      known->second += state_.count(counter, domain);
  }
  return known->second;
}

// On a new node, only daemons can break a rule that counts the pods of one node.
std::string MissWriter::daemon_detail(const Miss& miss) const {
  for (const Index at : compiled_.site(miss.sites.first()).daemons) {
    const Daemon& daemon = problem_.daemons[at];
    const auto selects = [](const auto& terms, const PodShape& other) {
      return std::ranges::any_of(terms, [&](const auto& term) {
        return term.topology_key == label::kHostname &&
               term.selector.selects(other.namespace_name, other.labels);
      });
    };
    const std::string everywhere = concat(" on each node of ", pool_name(miss), " that could hold it");
    for (const HostPort& port : shape_->host_ports) {
      const auto conflicts = [&](const HostPort& other) { return port.conflicts_with(other); };
      if (miss.rule->source != RuleSource::kHostPort ||
          std::ranges::none_of(daemon.shape.host_ports, conflicts))
        continue;
      return concat("DaemonSet ", daemon.name, " takes port ", port.port, everywhere);
    }
    const RuleSource source = miss.rule->source;
    if ((source == RuleSource::kAntiAffinity && selects(shape_->anti_affinity, daemon.shape)) ||
        (source == RuleSource::kSpread && selects(shape_->spreads, daemon.shape)) ||
        (source == RuleSource::kRepelled && selects(daemon.shape.anti_affinity, *shape_))) {
      return concat("DaemonSet ", daemon.name, " runs", everywhere);
    }
  }
  return concat("DaemonSet pods break it on each node of ", pool_name(miss));
}

// Why no new node in this domain of the spread takes the pod.
std::string MissWriter::why_not_in(const Rule& spread, Index domain) {
  const TopologyCounter& counter = compiled_.counter(spread.counter);
  const std::string& name = compiled_.vocabulary.sample(counter.key, domain);
  const auto is_there = [&](SiteIndex site) { return compiled_.domain_of(site, counter) == domain; };
  const SiteSet sites = compiled_.choice_of(pod_class_).spread_domains.where(is_there);
  for (const NodeConstraint& constraint : finder_.constraints_of(pod_class_)) {
    if (sites.empty() || sites.intersects(constraint.met_at)) continue;
    return concat("it cannot go to ", name, ", as it needs ", describe(constraint, *shape_));
  }
  for (const SiteIndex site : sites& compiled_.sites_of(pod_class_)) {
    const Rule* other = refusing_rule(state_, pod_class_, site, HostLoad());
    if (other != nullptr && other != &spread)
      return concat("the ", name_of(*other), " keeps it out of ", name);
  }
  return concat("no NodePool can launch a node for it in ", name);
}

std::string MissWriter::skew_detail(const Rule& rule, std::string_view ruled_out) {
  const auto position = &rule - compiled_.profile_of(pod_class_).domain_rules.data();
  const std::vector<Index>& domains = compiled_.sure_domains(pod_class_, position);
  const std::string counts = concat("the counts are ", describe_counts(state_, pod_class_, rule));
  if (std::ssize(domains) < rule.min_domains && rule.min_domains > 1) {
    return concat(counts, ", and with only ", counted(std::ssize(domains), "domain"), " the minimum is 0");
  }
  if (domains.empty()) return concat(counts, ruled_out);
  const auto count_in = [&](Index domain) { return state_.count(rule.counter, domain); };
  return concat(counts, ", and ", why_not_in(rule, std::ranges::min(domains, {}, count_in)));
}

const std::string& MissWriter::name_of(const Rule& rule) {
  const auto [name, is_new] = rule_names_.try_emplace({&rule, shape_});
  if (is_new) name->second = describe(compiled_, rule, *shape_);
  return name->second;
}

std::string MissWriter::rule_detail(const Miss& miss) {
  const Rule& rule = *miss.rule;
  if (rule.source == RuleSource::kSinglePodVolume) return "another pod has the claim";
  const bool per_node = compiled_.counter(rule.counter).is_per_node();
  const std::string only_elsewhere = miss.pool == kNone
                                         ? "no existing node with room for it is there"
                                         : concat(pool_name(miss), " has no node for it there");
  if (per_node && rule.source == RuleSource::kSharedVolume)
    return "the claim is ReadWriteOnce, and the node of the other pods that mount it cannot take this one";
  if (rule.source == RuleSource::kSharedDevices)
    return "the node that has the claim's devices cannot take this pod";
  if (rule.test == Rule::Test::kNear) {
    const int pods = pods_counted_by(rule.counter);
    if (pods == 0)
      return per_node ? "no such pod runs or is planned"
                      : "no such pod runs or is planned on a node with that label";
    if (per_node && pods == 1) return "the node of the only such pod cannot take it";
    if (per_node) return concat("no node with one of the ", pods, " such pods can take it");
    return concat("such pods number ", describe_counts(state_, pod_class_, rule), ", and ", only_elsewhere);
  }
  const std::string nodes = concat(existing_nodes(miss.nodes), " with room for it");
  if (per_node) return miss.pool == kNone ? concat("that rules out ", nodes) : daemon_detail(miss);
  const std::string ruled_out =
      concat(", which ", miss.is_joint ? "with its other rules " : "", "rules out ",
             miss.pool == kNone ? nodes : concat("each node of ", pool_name(miss), " that could hold it"));
  if (rule.test == Rule::Test::kSkew) return skew_detail(rule, ruled_out);
  const std::string counts = describe_counts(state_, pod_class_, rule);
  if (rule.source != RuleSource::kRatio) return concat("such pods number ", counts, ruled_out);
  return concat("its workload has ", counts.empty() ? "no pod yet" : counts, ruled_out);
}

std::string MissWriter::rule_text(const Miss& miss) {
  const Rule& rule = *miss.rule;
  const std::string_view verb = rule.source == RuleSource::kHostPort   ? "needs "
                                : rule.source == RuleSource::kRepelled ? "is kept out by the "
                                                                       : "is held back by its ";
  return concat(verb, name_of(rule), "; ", rule_detail(miss));
}

}  // namespace nodesmith::solver
