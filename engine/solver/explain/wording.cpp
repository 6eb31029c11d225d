#include "solver/explain/wording.hpp"

#include <algorithm>
#include <iterator>
#include <vector>

#include "base/text.hpp"

namespace nodesmith::solver {
namespace {

constexpr std::size_t kMostListed = 6;

void add_once(std::vector<std::string>& parts, std::string part) {
  if (std::ranges::find(parts, part) == parts.end()) parts.push_back(std::move(part));
}

std::string_view key_of(const Compiled& compiled, const Rule& rule) {
  const Index key = compiled.counter(rule.counter).key;
  return key == TopologyCounter::kPerNode ? label::kHostname : compiled.vocabulary.name_of(key);
}

std::string describe_pods(const PodSelector& selector, const PodShape& shape) {
  if (selector.namespaces.empty()) return "a selector that matches no pod";
  std::string text = selector.labels.empty() ? "all pods" : describe(selector.labels);
  if (selector.namespaces.size() == 1 && selector.namespaces[0] == shape.namespace_name) return text;
  return concat(text, " in namespace ", listed(selector.namespaces, "or"));
}

// A compiled rule does not know its term, so every term with its key is named.
std::string selectors_on(std::string_view key, const PodShape& shape, bool hard,
                         const std::vector<AffinityTerm>& required,
                         const std::vector<Weighted<AffinityTerm>>& preferred, std::string_view last_word) {
  std::vector<std::string> parts;
  const auto add = [&](const AffinityTerm& term) {
    if (term.topology_key == key) add_once(parts, describe_pods(term.selector, shape));
  };
  if (hard) {
    std::ranges::for_each(required, add);
  } else {
    std::ranges::for_each(preferred, add, &Weighted<AffinityTerm>::term);
  }
  return listed(parts, last_word);
}

std::string describe_spread(const Rule& rule, std::string_view key, const PodShape& shape) {
  std::vector<std::string> selectors;
  for (const SpreadConstraint& spread : shape.spreads) {
    if (spread.topology_key != key || spread.max_skew != rule.limit) continue;
    add_once(selectors, describe_pods(spread.selector, shape));
  }
  const bool has_min_domains = rule.test == Rule::Test::kSkew && rule.min_domains > 1;
  return concat("spread of ", listed(selectors, "or"), " over ", key, " with maxSkew ", rule.limit,
                has_min_domains ? concat(" and minDomains ", rule.min_domains) : "");
}

std::string describe_repellers(const Problem& problem, const Rule& rule, std::string_view key,
                               const PodShape& shape) {
  const auto selects = [&](const AffinityTerm& term) {
    return term.topology_key == key && term.selector.selects(shape.namespace_name, shape.labels);
  };
  const auto repels = [&](const PodShape& other) {
    return rule.is_hard()
               ? std::ranges::any_of(other.anti_affinity, selects)
               : std::ranges::any_of(other.preferred_anti_affinity, selects, &Weighted<AffinityTerm>::term);
  };
  std::vector<std::string> owners;
  for (const Daemon& daemon : problem.daemons) {
    if (repels(daemon.shape)) add_once(owners, concat("DaemonSet ", daemon.name));
  }
  for (const PodShape& other : problem.shapes) {
    if (owners.size() == kMostListed) return "other pods";
    if (repels(other)) add_once(owners, describe_owner(problem, other));
  }
  return listed(owners, "or");
}

std::string describe_ports(const PodShape& shape) {
  std::vector<std::string> ports;
  for (const HostPort& port : shape.host_ports) add_once(ports, concat(port.port, "/", port.protocol));
  return concat(ports.size() == 1 ? "host port " : "host ports ", listed(ports));
}

std::string volume_claims_with(const PodShape& shape, bool Volume::* trait) {
  std::vector<std::string> claims;
  for (const Volume& volume : shape.volumes) {
    if (volume.*trait && !volume.claim.empty()) add_once(claims, volume.claim);
  }
  return listed(claims, "or");
}

std::string resource_claims_of(const PodShape& shape) {
  std::vector<std::string> names;
  for (const ResourceClaim& claim : shape.claims) {
    if (!claim.name.empty()) names.push_back(claim.name);
  }
  return listed(names, "or");
}

std::string describe_ratio(const RatioSpread& ratio) {
  std::vector<std::string> shares;
  for (const auto& [value, share] : ratio.shares) shares.push_back(concat(value, ":", share));
  return concat("ratio ", ratio.key, "=", join(shares, ","));
}

}  // namespace

std::string counted(std::int64_t count, std::string_view noun) {
  return concat(count, " ", noun, count == 1 ? "" : "s");
}

std::string listed(std::span<const std::string> parts, std::string_view last_word) {
  if (parts.size() <= 1) return join(parts, "");
  const std::size_t first = std::min(parts.size(), kMostListed) - 1;
  const std::string last = parts.size() > kMostListed ? concat(parts.size() - first, " more") : parts.back();
  return concat(join(parts.first(first), ", "), " ", last_word, " ", last);
}

std::string rounded_amount(std::string_view resource, Amount amount) {
  if (resource == resource::kGpuShare) return format_amount(resource::kCpu, amount);  // Thousandths too.
  constexpr Amount kMebibyte = 1 << 20;
  const bool in_bytes = resource == resource::kMemory || resource == resource::kEphemeralStorage;
  return format_amount(resource, in_bytes && amount > kMebibyte ? amount - (amount % kMebibyte) : amount);
}

std::string describe_need(const Compiled& compiled, Index dim, Amount amount) {
  if (compiled.resources[dim] == resource::kGpuShare)
    return concat(rounded_amount(resource::kGpuShare, amount), ' ', resource::kGpu);
  if (compiled.is_device_dim(dim)) return "the devices that it claims";
  const std::string& name = compiled.resources[dim];
  if (dim >= compiled.first_attachment) return concat(counted(amount, "volume attachment"), " of ", name);
  if (name == resource::kPods) return counted(amount, "pod slot");
  return concat(format_amount(name, amount), " ", name);
}

std::string describe_quota(const Compiled& compiled, SiteIndex site, Index position) {
  const Resources& limits = compiled.pool(compiled.site(site).pool).limits;
  if (position == limits.size()) return concat("reservation ", compiled.site(site).reservation);
  const auto& [name, limit] = *std::next(limits.begin(), position);
  return concat("limit of ", name == resource::kNodes ? counted(limit, "node")
                                                      : concat(format_amount(name, limit), " ", name));
}

std::string describe(const Requirements& requirements) {
  std::vector<std::string> parts;
  for (const auto& [key, values] : requirements) parts.push_back(describe(key, values));
  return join(parts, " and ");
}

std::string describe(const NodeTerms& terms) {
  if (terms.size() == 1) return describe(terms.front());
  std::vector<std::string> parts;
  for (const Requirements& term : terms) {
    parts.push_back(term.size() > 1 ? concat("(", describe(term), ")") : describe(term));
  }
  return listed(parts, "or");
}

std::string describe(const Volume& volume) {
  return volume.claim.empty() ? "its volume" : concat("its claim ", volume.claim);
}

std::string describe_owner(const Problem& problem, const PodShape& shape) {
  if (shape.workload == kNone) {
    if (shape.labels.empty()) return concat("a pod in namespace ", shape.namespace_name);
    return concat("a pod with ", describe(Requirements::equal_to(shape.labels)));
  }
  const Workload& workload = problem.workloads[shape.workload];
  return concat(workload.kind, " ", workload.namespace_name, "/", workload.name);
}

std::string describe(const Compiled& compiled, const Rule& rule, const PodShape& shape) {
  if (rule.source == RuleSource::kSinglePodVolume) {
    return concat("ReadWriteOncePod claim ", volume_claims_with(shape, &Volume::single_pod));
  }
  const std::string_view key = key_of(compiled, rule);
  const bool hard = rule.is_hard();
  switch (rule.source) {
    case RuleSource::kSpread:
      return describe_spread(rule, key, shape);
    case RuleSource::kAffinity:
      return concat(
          "pod affinity to ",
          selectors_on(key, shape, hard, shape.affinity, shape.preferred_affinity, hard ? "and" : "or"),
          " on ", key);
    case RuleSource::kAntiAffinity:
      return concat("pod anti-affinity to ",
                    selectors_on(key, shape, hard, shape.anti_affinity, shape.preferred_anti_affinity, "or"),
                    " on ", key);
    case RuleSource::kRepelled:
      return concat("anti-affinity of ", describe_repellers(*compiled.problem, rule, key, shape), " on ",
                    key);
    case RuleSource::kHostPort:
      return describe_ports(shape);
    case RuleSource::kRatio:
      return describe_ratio(*shape.ratio);
    case RuleSource::kSharedVolume:
      return concat("shared claim ",
                    volume_claims_with(shape, key == label::kHostname ? &Volume::single_node
                                                                      : &Volume::settles_in_one_zone));
    case RuleSource::kSharedDevices:
      return concat("shared ResourceClaim ", resource_claims_of(shape));
    case RuleSource::kGang:
      return concat("place in one zone with the rest of ", shape.gang);
    default:
      return concat("keep-apart on ", key);
  }
}

std::string describe_counts(const PlacementState& state, ClassIndex pod_class, const Rule& rule) {
  const Compiled& compiled = state.compiled();
  const Index key = compiled.counter(rule.counter).key;
  const auto position = &rule - compiled.profile_of(pod_class).domain_rules.data();
  const std::vector<Index>& sure = compiled.sure_domains(pod_class, position);
  std::vector<std::pair<int, std::string_view>> counts;
  for (Index domain = 1; domain < compiled.vocabulary.id_count(key); ++domain) {
    const int count = state.count(rule.counter, domain);
    if (count > 0 || std::ranges::binary_search(sure, domain)) {
      counts.emplace_back(count, compiled.vocabulary.sample(key, domain));
    }
  }
  // The emptiest domains decide a skew, so they are the last to be cut from a long list.
  if (counts.size() > kMostListed) {
    std::ranges::sort(counts);
  } else {
    std::ranges::sort(counts, {}, [](const auto& entry) { return entry.second; });
  }
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [count, value] : counts) parts.push_back(concat(count, " in ", value));
  return listed(parts);
}

}  // namespace nodesmith::solver
