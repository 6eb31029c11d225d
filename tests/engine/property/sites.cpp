#include "property/sites.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "base/text.hpp"

namespace nodesmith::testing::oracle {
namespace {

using NamedValues = std::map<std::string, std::set<std::string>>;

void take_ports(Site& site, const PodShape& shape) {
  site.taken_ports.insert(site.taken_ports.end(), shape.host_ports.begin(), shape.host_ports.end());
}

void settle(Site& site, const PodShape& shape, bool terminating) {
  site.residents.push_back({&shape, terminating});
  add_to(site.available, shape.requests, -1);
  take_ports(site, shape);
}

Site existing_site(const Problem& problem, NodeIndex at) {
  const Node& node = problem.nodes[at];
  Site site{.name = node.name,
            .labels = node.labels,
            .taints = node.taints,
            .deleting = node.deleting,
            .available = node.allocatable,
            .attach_limits = node.attach_limits};
  Resources to_come;
  for (const Daemon& daemon : problem.daemons) {
    if (!daemon.runs_on(node.labels, node.taints, node.name)) continue;
    add_to(to_come, daemon.shape.requests);
    if (!node.initialized) take_ports(site, daemon.shape);
  }
  for (const Pod& pod : problem.pods) {
    if (pod.node != at) continue;
    settle(site, problem.shapes[pod.shape], pod.terminating);
    if (pod.daemon) add_to(to_come, problem.shapes[pod.shape].requests, -1);
  }
  for (const auto& [name, amount] : to_come) site.available[name] -= std::max<Amount>(amount, 0);
  return site;
}

// Daemons are among the shapes too.
NamedValues named_values(const Problem& problem) {
  NamedValues named;
  for (const PodShape& shape : problem.shapes) {
    NodeTerms terms = shape.required_terms;
    terms.push_back(shape.node_selector);
    for (const Requirements& term : terms) {
      for (const auto& [key, values] : term)
        named[key].insert(values.listed().begin(), values.listed().end());
    }
  }
  return named;
}

std::vector<Labels> labellings(const Requirements& allowed, NamedValues& named) {
  std::vector<Labels> all(1);
  for (const auto& [key, values] : allowed) {
    std::set<std::string> candidates(values.listed().begin(), values.listed().end());
    if (!values.is_finite()) {
      candidates = named[key];
      candidates.insert("unnamed");
    }
    std::vector<Labels> longer = values.allows_absent() ? all : std::vector<Labels>{};
    for (const std::string& value : candidates) {
      if (!values.allows(value)) continue;
      for (Labels labels : all) {
        labels[key] = value;
        longer.push_back(std::move(labels));
      }
    }
    all = std::move(longer);
  }
  return all;
}

void add_launches(const Problem& problem, Index pool, NamedValues& named, std::vector<Site>& sites) {
  const Catalog& catalog = *problem.pools[pool].catalog;
  for (Index type = 0; type < catalog.types.size(); ++type) {
    for (Index at = 0; at < catalog.types[type].offerings.size(); ++at) {
      const Offering& offering = catalog.types[type].offerings[at];
      if (!offering.available) continue;
      Requirements allowed = problem.pools[pool].requirements;
      allowed.add(catalog.types[type].labels);
      allowed.add(*offering.requirements);
      for (const std::string& key : catalog.free_keys) {
        if (named.contains(key)) allowed.add(key, {});
      }
      for (Labels& labels : labellings(allowed, named))
        sites.push_back(site_of(problem, {pool, type, at, offering.price, std::move(labels)}));
    }
  }
}

}  // namespace

Site site_of(const Problem& problem, const Launch& launch) {
  const NodePool& pool = problem.pools[launch.pool];
  const InstanceType& type = pool.catalog->types[launch.instance_type];
  Site site{.launch = launch,
            .name = "new",
            .labels = launch.labels,
            .taints = pool.taints,
            .available = type.allocatable,
            .attach_limits = type.attach_limits};
  site.labels[label::kHostname] = site.name;
  for (const Daemon& daemon : problem.daemons) {
    if (daemon.runs_on(site.labels, site.taints, site.name)) settle(site, daemon.shape, false);
  }
  return site;
}

std::vector<Site> all_sites(const Problem& problem) {
  std::vector<Site> sites;
  sites.reserve(problem.nodes.size());
  for (NodeIndex at = 0; at < problem.nodes.size(); ++at) sites.push_back(existing_site(problem, at));
  NamedValues named = named_values(problem);
  for (Index pool = 0; pool < problem.pools.size(); ++pool) {
    if (!problem.pools[pool].replicas) add_launches(problem, pool, named, sites);
  }
  return sites;
}

bool can_run(const Site& site, std::span<const PodShape* const> pods) {
  Resources asked;
  std::vector<HostPort> ports = site.taken_ports;
  for (const PodShape* pod : pods) {
    if (site.deleting || barring_taint(pod->tolerations, site.taints) != nullptr ||
        !pod->accepts(site.labels, site.name))
      return false;
    for (const HostPort& port : pod->host_ports) {
      if (std::ranges::any_of(ports, [&](const HostPort& other) { return port.conflicts_with(other); }))
        return false;
    }
    ports.insert(ports.end(), pod->host_ports.begin(), pod->host_ports.end());
    add_to(asked, pod->requests);
  }
  if (site.is_new() && std::ranges::any_of(site.available, [](const auto& left) { return left.second < 0; }))
    return false;
  return std::ranges::all_of(asked,
                             [&](const auto& need) { return need.second <= site.available.get(need.first); });
}

bool repels_any(const Site& site, std::span<const PodShape* const> pods) {
  const auto shuns = [&](const PodShape& one, const PodShape& other) {
    return std::ranges::any_of(one.anti_affinity, [&](const AffinityTerm& term) {
      return site.labels.contains(term.topology_key) &&
             term.selector.selects(other.namespace_name, other.labels);
    });
  };
  return std::ranges::any_of(site.residents, [&](const Resident& resident) {
    return std::ranges::any_of(pods, [&](const PodShape* pod) {
      return shuns(*pod, *resident.shape) || shuns(*resident.shape, *pod);
    });
  });
}

bool is_affordable(const Problem& problem, const Launch& launch) {
  const NodePool& pool = problem.pools[launch.pool];
  const InstanceType& type = pool.catalog->types[launch.instance_type];
  Resources total = type.capacity;
  total[resource::kNodes] = 1;
  for (const Node& node : problem.nodes) {
    if (node.pool != pool.name || node.deleting) continue;
    add_to(total, node.capacity);
    ++total[resource::kNodes];
  }
  const Offering& offering = type.offerings[launch.offering];
  return (offering.reservation_id.empty() || offering.reservation_count > 0) &&
         std::ranges::all_of(pool.limits,
                             [&](const auto& limit) { return total.get(limit.first) <= limit.second; });
}

bool can_mount(const Site& site, std::span<const PodShape* const> pods) {
  std::map<std::string, std::set<std::string>> attached;
  int own_claims = 0;
  const auto attach = [&](const PodShape& pod, const Volume& volume) {
    const std::string claim =
        volume.claim.empty() ? concat(++own_claims) : concat(pod.namespace_name, "/", volume.claim);
    return attached[volume.driver].insert(claim).second;
  };
  for (const Resident& resident : site.residents) {
    for (const Volume& volume : resident.shape->volumes) attach(*resident.shape, volume);
  }
  for (const PodShape* pod : pods) {
    for (const Volume& volume : pod->volumes) {
      if (!any_matches(volume.reachable_from, site.labels, site.name)) return false;
      if (attach(*pod, volume) &&
          std::ssize(attached[volume.driver]) > site.attach_limits.get(volume.driver, kMostAmount))
        return false;
    }
  }
  return true;
}

}  // namespace nodesmith::testing::oracle
