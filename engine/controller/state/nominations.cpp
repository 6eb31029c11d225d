#include "controller/state/nominations.hpp"

#include <algorithm>
#include <ranges>
#include <sstream>
#include <utility>

#include "base/text.hpp"
#include "controller/state/hosts.hpp"
#include "controller/state/launcher.hpp"
#include "controller/state/pods.hpp"

namespace nodesmith::controller {
namespace {

auto find_slot(auto& slots, ReplicaKey key) { return std::ranges::find(slots, key, &Slot::key); }

SortedMap<std::int64_t> read_planned_pods(const ClaimRecord& claim) {
  SortedMap<std::int64_t> counts;
  std::istringstream entries(claim.meta.annotations.get(annotation::kPlannedPods));
  for (std::string entry; std::getline(entries, entry, ',');) {
    const std::size_t equals = entry.find('=');
    if (equals != std::string::npos)
      counts[entry.substr(0, equals)] = parse_integer(entry.substr(equals + 1)).value_or(0);
  }
  return counts;
}

}  // namespace

Bookings::Bookings(Context& context) : context_(context) {
  context.cache.pods.on_change([this](const PodRecord* before, const PodRecord* after) {
    const bool arrived =
        after != nullptr && !after->node.empty() && (before == nullptr || before->node.empty());
    if (arrived && !by_host.empty()) note_arrival(*after);
    if (arrived && placed_by_others_ && !bindings.contains(after->meta.uid)) placed_by_others_(*after);
    if (before != nullptr && (arrived || after == nullptr)) bindings.erase(before->meta.uid);
  });
}

void Bookings::note_arrival(const PodRecord& pod) {
  const NodePtr node = context_.cache.nodes.find(pod.node);
  const auto at = node ? by_host.find(host_of(context_.cache, node).id()) : by_host.end();
  if (at == by_host.end()) return;
  Booking& booking = at->second;
  progress_[booking.batch] = context_.now();
  const auto slot = find_slot(booking.slots, pod.replica_key());
  if (slot == booking.slots.end()) return;
  booking.touched = context_.now();
  slot->unused_since.reset();
  if (--slot->count == 0) booking.slots.erase(slot);
  if (booking.slots.empty()) by_host.erase(at);
}

void Bookings::book(const std::string& host, const PodRecord& pod, std::int64_t batch) {
  if (by_host.empty()) progress_.clear();
  Booking& booking = by_host[host];
  booking.batch = batch;
  booking.touched = progress_[batch] = context_.now();
  auto slot = find_slot(booking.slots, pod.replica_key());
  if (slot == booking.slots.end())
    slot = booking.slots.insert(slot, {.spec = pod.spec, .turn = ++last_turn_, .bindable = true});
  ++slot->count;
  slot->bindable = slot->bindable && is_bindable(pod, context_);
  // The oldest batches have long run out of time.
  if (progress_.size() > 1000) progress_.erase(progress_.begin());
}

void Bookings::restore() {
  std::map<std::string, std::vector<PodPtr>> waiting;
  for (const PodPtr& pod : context_.cache.pods_on("")) {
    if (is_waiting(*pod)) waiting[planned_name(*pod)].push_back(pod);
  }
  const std::int64_t batch = start_batch();
  for (const ClaimPtr& claim : context_.cache.claims.all()) {
    const Host host = context_.host(claim->meta.name);
    if (!host.claim || host.is_going()) continue;
    const bool is_barred = !undeclared_taints(host).empty() &&
                           context_.now() < undeclared_taint_deadline(host).value_or(Time::max());
    if (!host.is_starting() && !host.has_taint(taint_key::kHold) && !is_barred) continue;
    SortedMap<std::int64_t> planned = read_planned_pods(*claim);
    for (const PodPtr& pod : host.node ? context_.cache.pods_on(host.node->meta.name) : std::vector<PodPtr>())
      --planned[planned_name(*pod)];
    for (const auto& [name, count] : planned) {
      std::vector<PodPtr>& pods = waiting[name];
      for (std::int64_t left = count; left > 0 && !pods.empty(); --left) {
        book(host.id(), *pods.back(), batch);
        pods.pop_back();
      }
    }
  }
}

bool Bookings::awaits_binding(const Host& host) const {
  // Such a node does not finish starting until a DaemonSet has landed, which the hold may keep off.
  if (host.claim && host.is_starting() && needs_device_plugin(host.claim->spec->requests)) return false;
  const Booking* booking = find_in(by_host, host.id());
  return booking != nullptr && std::ranges::any_of(booking->slots, &Slot::bindable);
}

std::optional<Taint> Bookings::barring_undeclared_taint(const Host& host) const {
  const Booking* booking = find_in(by_host, host.id());
  if (booking == nullptr) return std::nullopt;
  for (const Taint& taint : undeclared_taints(host)) {
    const auto bars = [&](const PodSpec& spec) { return !tolerates(spec.pod.shape.tolerations, taint); };
    // If such pods have been there, the taint came later, and is someone's way to close the node.
    const auto came_before = [&](const PodPtr& pod) { return !pod->is_daemon() && bars(*pod->spec); };
    if (booking->touched < undeclared_taint_deadline(host).value_or(Time::max()) &&
        std::ranges::any_of(
            booking->slots, [&](const Slot& slot) { return bars(*slot.spec); }) &&
        std::ranges::none_of(context_.cache.pods_on(host.node->meta.name), came_before))
      return taint;
  }
  return std::nullopt;
}

Time Bookings::progress_of(std::int64_t batch) const {
  const Time* time = find_in(progress_, batch);
  return time != nullptr ? *time : Time();
}

void Bookings::announce() const {
  for (const auto& listener : listeners_) listener();
}

bool HostSet::assign(std::set<std::string> hosts) {
  if (hosts == hosts_) return false;
  for (const std::string& id : hosts_) all_.erase(all_.find(id));
  hosts_ = std::move(hosts);
  all_.insert(hosts_.begin(), hosts_.end());
  return true;
}

std::vector<Opening> openings_in(const Snapshot& snapshot, const Bookings& bookings) {
  std::map<std::pair<std::string_view, ReplicaKey>, int> under_way;
  for (const auto& [uid, binding] : bookings.bindings)
    ++under_way[{binding.host, binding.spec->replica_key.get()}];
  std::vector<Opening> openings;
  for (const auto& [host, booking] : bookings.by_host) {
    const Index* node = find_in(snapshot.node_by_id, host);
    if (node == nullptr || snapshot.problem.nodes[*node].deleting) continue;
    for (const Slot& slot : booking.slots) {
      const int* taken = find_in(under_way, std::pair<std::string_view, ReplicaKey>(host, slot.key()));
      if (const int free = slot.count - (taken != nullptr ? *taken : 0); free > 0)
        openings.push_back({*node, &slot, free});
    }
  }
  std::ranges::sort(openings, {}, [](const Opening& opening) { return opening.slot->turn; });
  return openings;
}

bool cancel_openings(Bookings& bookings, const Snapshot& snapshot, const std::vector<Opening>& openings) {
  for (const Opening& opening : openings) {
    std::vector<Slot>& slots = bookings.by_host.at(snapshot.hosts[opening.node].id()).slots;
    find_slot(slots, opening.slot->key())->count -= opening.free;
  }
  for (auto& [host, booking] : bookings.by_host)
    std::erase_if(booking.slots, [](const Slot& slot) { return slot.count == 0; });
  std::erase_if(bookings.by_host, [](const auto& entry) { return entry.second.slots.empty(); });
  return !openings.empty();
}

Queues::Queues(const Snapshot& snapshot, const std::vector<Index>& pods) {
  for (const Index pod : std::views::reverse(pods)) pods_[snapshot.pods[pod]->replica_key()].push_back(pod);
}

Index Queues::next(const Slot& slot) const {
  const auto* pods = find_in(pods_, slot.key());
  return pods == nullptr || pods->empty() ? kNone : pods->back();
}

}  // namespace nodesmith::controller
