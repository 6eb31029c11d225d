#include "controller/provisioning/demands.hpp"

#include <algorithm>

#include "controller/state/pods.hpp"

namespace nodesmith::controller {

Demands::Demands(const Crew& crew) : left_to_scheduler_(crew.successors.keys_left_to_scheduler()) {
  const Context& context = crew.context;
  for (const PodPtr& pod : context.cache.pods_on("")) {
    if (!is_waiting(*pod)) continue;
    any_waits_ = true;
    if (!pod->nominated_node.empty()) nominated_.insert(pod->nominated_node);
    if (!crew.bookings.bindings.contains(pod->meta.uid) && crew.outlook.assumed().node_of(*pod).empty())
      by_key_[pod->replica_key()] = pod;
  }
  if (crew.bookings.by_host.empty()) return;
  const auto note_leaving = [&](const NodePtr& node) {
    if (!node) return;
    for (const PodPtr& pod : context.cache.pods_on(node->meta.name)) {
      if (is_reschedulable(*pod)) by_key_.try_emplace(pod->replica_key());
    }
  };
  for (const NodePtr& node : context.cache.nodes.all()) {
    if (node->meta.deleted) note_leaving(node);
  }
  for (const ClaimPtr& claim : context.cache.claims.all()) {
    if (claim->meta.deleted) note_leaving(context.host(claim->meta.name).node);
  }
  for (const std::string& id : crew.bookings.vacating) note_leaving(context.host(id).node);
  for (const Successors::Absence& absence : crew.successors.absences()) {
    if (!absence.has_successor) by_key_.try_emplace(absence.pod->replica_key());
  }
}

const PodRecord* Demands::waiting_for(const Slot& slot) const {
  const PodPtr* pod = find_in(by_key_, slot.key());
  return pod != nullptr ? pod->get() : nullptr;
}

bool Demands::needs_open_node(const Booking* booking) const {
  return booking != nullptr && std::ranges::any_of(booking->slots, [&](const Slot& slot) {
           return left_to_scheduler_.contains(slot.key());
         });
}

bool Demands::has_waiting(const Booking* booking, bool bindable) const {
  return booking != nullptr && std::ranges::any_of(booking->slots, [&](const Slot& slot) {
           return slot.bindable == bindable && waiting_for(slot) != nullptr;
         });
}

}  // namespace nodesmith::controller
