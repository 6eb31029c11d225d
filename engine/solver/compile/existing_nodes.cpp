#include "solver/compile/existing_nodes.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <set>
#include <tuple>

#include "solver/compile/min_values.hpp"
#include "solver/compile/offerings.hpp"

namespace nodesmith::solver {
namespace {

void write_requests(const Compiled& compiled, const Resources& requests, std::span<Amount> row) {
  for (Index dim = 0; dim < compiled.first_attachment; ++dim)
    row[dim] = requests.get(compiled.resources[dim]);
}

// For each node and resource: what its pods use, and what its DaemonSet pods use.
std::pair<std::vector<Amount>, std::vector<Amount>> usage_of_nodes(const Compiled& compiled,
                                                                   const Census& census) {
  const Problem& problem = *compiled.problem;
  const std::size_t dims = compiled.dims();
  std::vector<Amount> used(problem.nodes.size() * dims);
  std::vector<Amount> by_daemons(used.size());
  std::vector<Amount> request(dims);
  ShapeIndex requested_by = kNone;
  std::set<std::tuple<Index, std::string_view, std::string_view>> attached;
  for (const PodIndex at : census.running_pods) {
    const Pod& pod = problem.pods[at];
    const PodShape& shape = problem.shapes[pod.shape];
    if (std::exchange(requested_by, pod.shape) != pod.shape)
      write_requests(compiled, shape.requests, request);
    const std::size_t row = pod.node * dims;
    for (Index dim = 0; dim < compiled.first_attachment; ++dim) {
      used[row + dim] = std::min(used[row + dim] + request[dim], kMostAmount);
      if (pod.daemon) by_daemons[row + dim] = std::min(by_daemons[row + dim] + request[dim], kMostAmount);
    }
    for (Index dim = compiled.first_attachment; dim < dims; ++dim) {
      for (const Volume& volume : shape.volumes) {
        if (volume.driver != compiled.resources[dim]) continue;
        if (volume.claim.empty() || attached.emplace(pod.node, shape.namespace_name, volume.claim).second)
          ++used[row + dim];
      }
    }
  }
  return {std::move(used), std::move(by_daemons)};
}

// A card with a share on it counts as a GPU that is used.
void add_shared_cards(Compiled& compiled, const Census& census, std::vector<Amount>& used) {
  const Problem& problem = *compiled.problem;
  std::map<NodeIndex, std::vector<CardShare>> running;
  for (const PodIndex at : census.running_pods) {
    if (const Amount share = gpu_share_of(problem.shape_of(at).requests); share > 0)
      running[problem.pods[at].node].push_back(
          {problem.pods[at].card, static_cast<std::int16_t>(std::min(share, kWholeGpu))});
  }
  for (auto& [node, shares] : running) {
    const SharedCards& cards = compiled.nodes.existing[HostIndex(node)].cards =
        SharedCards(std::move(shares));
    const std::size_t row = node * compiled.dims();
    used[row + compiled.gpu_dim] += cards.in_use();
    // Then the pods do not lie as was guessed, and no room is sure.
    if (used[row + compiled.gpu_dim] > problem.nodes[node].allocatable.get(resource::kGpu) &&
        compiled.gpu_share_dim != kNone)
      used[row + compiled.gpu_share_dim] = kMostAmount;
  }
}

// As a provider would: the cheapest of the plainest offerings that the template allows and that are left.
Offer take_cheapest(Compiled& compiled, Index pool) {
  const auto merit = [&](Offer offer) {
    return std::pair(std::popcount(compiled.site(offer.site).specialties), compiled.price(offer));
  };
  Offer best;
  for (const SiteIndex site : compiled.nodes.sites_of_pool[pool]) {
    const Offer offer{site, 0};
    if (best.exists() && merit(offer) >= merit(best)) continue;
    if (compiled.exceeded_quota(offer, compiled.nodes.quotas) == kNone) best = offer;
  }
  for (std::size_t at = 0; best.exists() && at < compiled.charges(best).size(); ++at)
    compiled.nodes.quotas[compiled.site(best.site).quotas[at]] -= compiled.charges(best)[at];
  return best;
}

}  // namespace

void add_existing_sites(Compiled& compiled) {
  Vocabulary& vocabulary = compiled.vocabulary;
  const auto first_site = compiled.nodes.sites.next_index();
  Numbering numbering;
  std::vector<Index> values(vocabulary.size());
  for (const Node& node : compiled.problem->nodes) {
    const HostIndex host = compiled.nodes.existing.next_index();
    const Index layout = compiled.devices
                             ? compiled.devices->site_layout(compiled.devices->layout_of(NodeIndex(host)))
                             : kNone;
    for (Index key = 0; key < values.size(); ++key) {
      const std::string& name = vocabulary.name_of(key);
      const std::string* value = name == label::kNodeName ? &node.name : node.labels.find(name);
      values[key] = value == nullptr ? Vocabulary::kAbsent : vocabulary.id_of(key, *value);
    }
    const SiteIndex site(first_site + numbering.number(hash_of(values, node.taints, layout), [&](Index at) {
      const Site& known = compiled.site(SiteIndex(first_site + at));
      return known.values == values && *known.taints == node.taints && known.layout == layout;
    }));
    if (site == compiled.nodes.sites.size())
      compiled.nodes.sites.push_back({.values = values, .taints = &node.taints, .layout = layout});
    compiled.nodes.sites[site].existing.push_back(host);
    compiled.nodes.existing.push_back({.node = NodeIndex(host), .site = site});
  }
}

void add_available(Compiled& compiled, const Census& census) {
  const Problem& problem = *compiled.problem;
  const std::size_t dims = compiled.dims();
  auto [used, by_daemons] = usage_of_nodes(compiled, census);
  if (compiled.gpu_dim != kNone) add_shared_cards(compiled, census, used);
  IndexedVector<SiteIndex, std::vector<Amount>> daemons_at(compiled.nodes.sites.size());
  for (NodeIndex at = 0; at < problem.nodes.size(); ++at) {
    const Node& node = problem.nodes[at];
    ExistingNode& existing = compiled.nodes.existing[HostIndex(at)];
    std::vector<Amount>& daemons = daemons_at[existing.site];
    if (daemons.empty()) {
      daemons.resize(dims);
      write_requests(compiled, requests_of_daemons(problem, compiled.site(existing.site).daemons), daemons);
    }
    existing.available.resize(dims);
    for (std::size_t dim = 0; dim < dims && !node.deleting; ++dim) {
      const std::string& name = compiled.resources[dim];
      Amount all = dim < compiled.first_attachment
                       ? usable(node.allocatable, name, compiled.options.headroom_percent)
                       : node.attach_limits.get(name, kMostAmount);
      if (compiled.is_device_dim(dim))
        all = compiled.devices->available(compiled.devices->layout_of(at), dim - compiled.first_device, {});
      const Amount kept = std::max<Amount>(0, daemons[dim] - by_daemons[(at * dims) + dim]);
      existing.available[dim] =
          std::clamp<Amount>(all - used[(at * dims) + dim] - kept, 0, compiled.demand[dim]);
    }
  }
}

void add_static_nodes(Compiled& compiled) {
  const Problem& problem = *compiled.problem;
  for (Index at = 0; at < problem.pools.size(); ++at) {
    const NodePool& pool = problem.pools[at];
    if (!pool.replicas) continue;
    if (compiled.options.min_values_policy == MinValuesPolicy::kStrict &&
        !meets_min_values(compiled, at, compiled.nodes.launch_sites, std::vector<Amount>(compiled.dims())))
      continue;
    const auto is_replica = [&](const Node& node) { return node.pool == pool.name && !node.deleting; };
    for (auto have = std::ranges::count_if(problem.nodes, is_replica); have < *pool.replicas; ++have) {
      const Offer offer = take_cheapest(compiled, at);
      if (!offer.exists()) break;
      const auto available = compiled.available(offer);
      compiled.nodes.sites[offer.site].existing.push_back(compiled.nodes.existing.next_index());
      compiled.nodes.existing.push_back(
          {.static_offer = offer, .site = offer.site, .available = {available.begin(), available.end()}});
    }
  }
}

}  // namespace nodesmith::solver
