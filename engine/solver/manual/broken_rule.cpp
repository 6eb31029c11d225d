#include "solver/manual/broken_rule.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "solver/explain/device_wording.hpp"
#include "solver/explain/refusals.hpp"
#include "solver/explain/wording.hpp"
#include "solver/finish/launches.hpp"

namespace nodesmith::solver {
namespace {

std::string unmet_node_constraint(const PlacementState& state, const PodShape& shape, HostIndex host) {
  const Compiled& compiled = state.compiled();
  if (const Taint* taint = barring_taint(shape.tolerations, *compiled.site(state.hosts()[host].site).taints))
    return concat("it does not tolerate the taint ", describe(*taint));
  const Node* node =
      host < compiled.problem->nodes.size() ? &compiled.problem->nodes[NodeIndex(host)] : nullptr;
  if (node != nullptr && node->deleting) return "the node is being deleted";
  const Offer offer =
      state.hosts()[host].is_new() ? state.hosts()[host].offer : compiled.nodes.existing[host].static_offer;
  const Labels labels = node != nullptr ? node->labels : launch_of(compiled, offer).labels;
  const std::string name = node != nullptr ? node->name : "";
  if (!shape.node_selector.matches(labels))
    return concat("its node selector needs ", describe(shape.node_selector));
  if (!shape.accepts(labels, name)) return concat("its node affinity needs ", describe(shape.required_terms));
  for (const Volume& volume : shape.volumes) {
    if (!any_matches(volume.reachable_from, labels, name))
      return concat("it needs ", describe(volume.reachable_from), " for ", describe(volume));
  }
  return "";
}

std::string lacking_room(const PlacementState& state, ClassIndex pod_class, HostIndex host) {
  const Compiled& compiled = state.compiled();
  const HostLoad& load = state.hosts()[host].load;
  const PodShape& shape = *compiled.profile_of(pod_class).shape;
  const SiteIndex site = state.hosts()[host].site;
  std::string lacks_devices = concat("it needs ", describe_claims(shape), ", which is not free on the node");
  if (load.how_many_fit(compiled, pod_class, state.available(host), 1) > 0) {
    const bool is_refused = compiled.site(site).device_state != kNone &&
                            load.how_many_allocate(compiled, pod_class, site, 1) == 0;
    return is_refused ? lacks_devices : "";
  }
  for (Index dim = 0; dim < compiled.dims(); ++dim) {
    const Amount left = state.available(host)[dim] - load.used()[dim];
    if (compiled.request(pod_class)[dim] <= left) continue;
    if (compiled.is_device_dim(dim)) return lacks_devices;
    return concat("it needs ", describe_need(compiled, dim, compiled.request(pod_class)[dim]),
                  ", and the node has ", rounded_amount(compiled.resources[dim], left), " free");
  }
  if (!shape.claims.empty() && shape.volumes.empty()) return lacks_devices;
  return compiled.gpu_share(pod_class) > 0
             ? concat("no one GPU of the node has ", compiled.gpu_share(pod_class), " thousandths free")
             : "the node can attach no more volumes";
}

}  // namespace

std::string rule_against_placing(const PlacementState& state, ClassIndex pod_class, HostIndex host) {
  if (state.waiting(pod_class) == 0) return "no more of its pods wait";
  if (state.filter(pod_class, host).most > 0) return "";
  const Compiled& compiled = state.compiled();
  const PodShape& shape = *compiled.profile_of(pod_class).shape;
  const HostState& node = state.hosts()[host];
  if (!shape.unschedulable_reason.empty()) return "it " + shape.unschedulable_reason;
  if (std::string why = unmet_node_constraint(state, shape, host); !why.empty()) return why;
  if (std::string why = lacking_room(state, pod_class, host); !why.empty()) return why;
  if (const Rule* rule = refusing_rule(state, pod_class, node.site, node.load))
    return concat("that would break the ", describe(compiled, *rule, shape));
  if (compiled.choice_of(pod_class).allowed.has(node.site) && node.is_new() &&
      compiled.has_min_values(node.site))
    return concat("too few types would be left for the minValues of NodePool ",
                  compiled.pool(compiled.site(node.site).pool).name);
  return "the node lacks a label that its spread, affinity or ratio needs";
}

std::string rule_against_buying(const PlacementState& state, Offer offer, Offer returned) {
  if (state.limits().affords(offer, returned)) return "";
  const Compiled& compiled = state.compiled();
  RemainingLimits limits = state.limits();
  if (returned.exists()) limits.give_back(returned);
  return concat("NodePool ", compiled.pool(compiled.site(offer.site).pool).name, " would pass its ",
                describe_quota(compiled, offer.site, limits.exceeded_quota(offer)));
}

std::string rule_against_resizing(const PlacementState& state, HostIndex host, Offer offer) {
  const Compiled& compiled = state.compiled();
  const HostState& node = state.hosts()[host];
  if (!node.is_new()) return "it exists already";
  const Site& from = compiled.site(node.site);
  const Site& to = compiled.site(offer.site);
  if (from.pool != to.pool || from.rank != to.rank)
    return "a node stays in its NodePool, and in or out of a reservation";
  if (!node.load.sites().has(offer.site)) return "one of its pods does not accept that offering";
  if (!node.sites.has(offer.site)) return "it would leave the topology domains in which it has been counted";
  for (Index dim = 0; dim < compiled.dims(); ++dim) {
    if (node.load.used()[dim] > compiled.available(offer)[dim])
      return concat("its pods need ", describe_need(compiled, dim, node.load.used()[dim]));
  }
  for (const CardShare& share : node.load.cards().shares()) {
    if (share.card >= compiled.available(offer)[compiled.gpu_dim])
      return concat("a pod is on its card ", int{share.card});
  }
  return rule_against_buying(state, offer, node.offer);
}

}  // namespace nodesmith::solver
