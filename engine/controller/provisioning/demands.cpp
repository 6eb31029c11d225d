#include "controller/provisioning/demands.hpp"

#include <algorithm>

#include "controller/state/pods.hpp"

namespace nodesmith::controller {

Demands::Demands(const Dependencies& deps) : left_to_scheduler_(deps.successors.keys_left_to_scheduler()) {
  const Context& context = deps.context;
  for (const PodPtr& pod : context.cache.pods_on("")) {
    if (!is_waiting(*pod)) continue;
    any_waits_ = true;
    if (!pod->nominated_node.empty()) nominated_.insert(pod->nominated_node);
    if (!deps.nominations.bindings().contains(pod->meta.uid) &&
        deps.projected.assumed().node_of(*pod).empty())
      by_key_[pod->replica_key()] = pod;
  }
  if (deps.nominations.by_host().empty()) return;
  const auto note_leaving = [&](const NodePtr& node) {
    if (!node) return;
    for (const PodPtr& pod : context.cache.pods_on(node->meta.name)) {
      if (is_reschedulable(*pod)) by_key_.try_emplace(pod->replica_key());
    }
  };
  for (const NodePtr& node : context.cache.nodes.all()) {
    if (node->meta.deleted) note_leaving(node);
  }
  for (const NodeClaimPtr& claim : context.cache.node_claims.all()) {
    if (claim->meta.deleted) note_leaving(context.host(claim->meta.name).node);
  }
  for (const std::string& id : deps.nominations.vacating) note_leaving(context.host(id).node);
  for (const Successors::Absence& absence : deps.successors.absences()) {
    if (!absence.has_successor) by_key_.try_emplace(absence.pod->replica_key());
  }
}

const PodRecord* Demands::waiting_for(const Nomination& nomination) const {
  const PodPtr* pod = find_in(by_key_, nomination.key());
  return pod != nullptr ? pod->get() : nullptr;
}

bool Demands::needs_open_node(const NominatedHost* nominated) const {
  return nominated != nullptr &&
         std::ranges::any_of(nominated->nominations, [&](const Nomination& nomination) {
           return left_to_scheduler_.contains(nomination.key());
         });
}

bool Demands::has_waiting(const NominatedHost* nominated, bool bindable) const {
  return nominated != nullptr &&
         std::ranges::any_of(nominated->nominations, [&](const Nomination& nomination) {
           return nomination.bindable == bindable && waiting_for(nomination) != nullptr;
         });
}

}  // namespace nodesmith::controller
