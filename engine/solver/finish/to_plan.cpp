#include "solver/finish/to_plan.hpp"

#include <algorithm>
#include <memory>
#include <ranges>
#include <tuple>

#include "base/text.hpp"
#include "solver/finish/launches.hpp"
#include "solver/finish/reasons.hpp"
#include "solver/util/parallel.hpp"

namespace nodesmith::solver {
namespace {

// By host. Within a class, the first pods are the ones that get a place.
std::vector<std::vector<PodIndex>> deal_pods(const PlacementState& state, Plan& plan) {
  const Compiled& compiled = state.compiled();
  std::vector<std::vector<PodIndex>> pods(state.hosts().size());
  for (HostIndex host = 0; host < pods.size(); ++host) pods[host].reserve(state.hosts()[host].load.pods());
  std::vector<int> dealt(compiled.pods.classes.size());
  for (const auto& [pod_class, host, count] : state.steps()) {
    const auto some = compiled.pods_of(pod_class).subspan(dealt[pod_class], count);
    dealt[pod_class] += count;
    pods[host].insert(pods[host].end(), some.begin(), some.end());
    if (compiled.options.with_order)
      plan.placement_order.insert(plan.placement_order.end(), some.begin(), some.end());
  }
  return pods;
}

// A host's shares are in the order of its pods, after those that were running.
std::vector<PodCard> cards_of(const PlacementState& state, const std::vector<std::vector<PodIndex>>& pods) {
  const Problem& problem = *state.compiled().problem;
  std::vector<PodCard> cards;
  for (HostIndex host = 0; host < pods.size(); ++host) {
    auto share = state.hosts()[host].load.cards().shares().rbegin();
    for (const PodIndex pod : std::views::reverse(pods[host])) {
      if (gpu_share_of(problem.shape_of(pod).requests) > 0) cards.push_back({pod, (share++)->card});
    }
  }
  std::ranges::sort(cards, {}, &PodCard::pod);
  return cards;
}

Offer offer_of(const PlacementState& state, HostIndex host) {
  const auto& existing = state.compiled().nodes.existing;
  return host < existing.size() ? existing[host].static_offer : state.hosts()[host].offer;
}

// By pool, and the most expensive first.
std::vector<HostIndex> hosts_to_launch(const PlacementState& state) {
  const Compiled& compiled = state.compiled();
  std::vector<std::tuple<Index, double, SiteIndex, Index, HostIndex>> keys;
  for (HostIndex host = 0; host < state.hosts().size(); ++host) {
    const Offer offer = offer_of(state, host);
    if (offer.exists())
      keys.emplace_back(compiled.site(offer.site).pool, -compiled.price(offer), offer.site, offer.entry,
                        host);
  }
  std::ranges::sort(keys);
  std::vector<HostIndex> hosts(keys.size());
  std::ranges::transform(keys, hosts.begin(), [](const auto& key) { return std::get<4>(key); });
  return hosts;
}

// No new node takes a name that a node has or that a pod asks for.
void name_nodes(const Compiled& compiled, std::vector<NewNode>& nodes) {
  Interner<std::string_view> taken;
  for (const Node& node : compiled.problem->nodes) {
    taken.intern(node.name);
    if (const std::string* hostname = node.labels.find(label::kHostname)) taken.intern(*hostname);
  }
  std::vector<int> numbers(compiled.problem->pools.size());
  for (NewNode& node : nodes) {
    do {
      node.name = concat(compiled.pool(node.launch->pool).name, "-", ++numbers[node.launch->pool]);
    } while (taken.find(std::string_view(node.name)) != kNone ||
             compiled.vocabulary.is_listed(label::kHostname, node.name) ||
             compiled.vocabulary.is_listed(label::kNodeName, node.name));
  }
}

std::vector<NewNode> new_nodes_of(const PlacementState& state, std::vector<std::vector<PodIndex>>& pods) {
  const Compiled& compiled = state.compiled();
  const std::vector<HostIndex> hosts = hosts_to_launch(state);
  std::vector<NewNode> nodes(hosts.size());
  parallel_for(hosts.size(), 128, [&](Index at) {
    const HostState& host = state.hosts()[hosts[at]];
    const Offer offer = offer_of(state, hosts[at]);
    if (at == 0 || offer != offer_of(state, hosts[at - 1]))
      nodes[at].launch = std::make_shared<Launch>(launch_of(compiled, offer));
    const SiteSet sites = host.is_new() ? host.sites & host.load.sites_to_buy(compiled) &
                                              compiled.nodes.sites_of_rank[compiled.site(host.site).rank]
                                        : SiteSet::only(compiled.nodes.sites.size(), host.site);
    add_type_options(nodes[at], state, offer, sites, host.load);
    nodes[at].pods = std::move(pods[hosts[at]]);
    std::ranges::sort(nodes[at].pods);
  });
  for (std::size_t at = 1; at < nodes.size(); ++at) {
    if (!nodes[at].launch) nodes[at].launch = nodes[at - 1].launch;
  }
  name_nodes(compiled, nodes);
  return nodes;
}

}  // namespace

Plan to_plan(const PlacementState& state) {
  const Compiled& compiled = state.compiled();
  Plan plan;
  std::vector<std::vector<PodIndex>> pods = deal_pods(state, plan);
  if (compiled.gpu_share_dim != kNone) plan.cards = cards_of(state, pods);
  plan.new_nodes = new_nodes_of(state, pods);
  for (const NewNode& node : plan.new_nodes) plan.hourly_cost += node.launch->price;
  plan.node_cost = compiled.options.node_cost * static_cast<double>(plan.new_nodes.size());
  for (NodeIndex node = 0; node < compiled.problem->nodes.size(); ++node) {
    std::ranges::sort(pods[node]);
    if (!pods[node].empty()) plan.existing_nodes.push_back({node, std::move(pods[node])});
  }
  plan.unschedulable = unschedulable_pods(state);
  return plan;
}

}  // namespace nodesmith::solver
