#include "controller/provisioning/binder.hpp"

#include <algorithm>
#include <utility>

#include "controller/common/pods.hpp"
#include "model/text.hpp"

namespace nodesmith::controller {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kName = "binder";
constexpr Duration kGather = 20ms;
// An evicted pod's successor takes a moment to appear.
constexpr Duration kWaitForSuccessor = 5s;
// kube-scheduler retries a pod within 10 s, so a longer silence means that it will not.
constexpr Duration kSilence = 12s;
// kube-scheduler hears of nodes and of pods by separate watches, and on a busy cluster that of pods lags.
constexpr Duration kSchedulersLag = 5s;

}  // namespace

Binder::Binder(Context& context, Launcher& launcher, Bookings& bookings, Outlook& outlook,
               std::function<void()> replan)
    : context_(context),
      launcher_(launcher),
      bookings_(bookings),
      outlook_(outlook),
      replan_(std::move(replan)),
      rounds_(context.clock, [this](const std::string&) { tend(); }),
      taints_(context.clock, [this](const std::string& node) { set_hold(node); }) {
  const Cache& cache = context.cache;
  cache.nodes.on_change([this](const NodeRecord* before, const NodeRecord* after) {
    if (before == nullptr || after == nullptr || after->meta.labels.contains(label::kInitialized))
      has_news_ = true;
    if (after != nullptr) {
      note_node(*after);
    } else {
      holds_.erase(before->meta.name);
      to_release_.erase(before->meta.name);
    }
    wake(kGather);
  });
  cache.claims.on_change([this](const ClaimRecord*, const ClaimRecord*) { wake(kGather); });
  cache.pods.on_change([this](const PodRecord* before, const PodRecord* after) {
    if (before == nullptr || after == nullptr || before->node != after->node || before->spec != after->spec ||
        before->meta.deleted != after->meta.deleted) {
      // The last round has counted on its own binds.
      const bool is_expected = after != nullptr && expected_.erase(after->meta.uid + after->node) > 0;
      has_news_ = has_news_ || !is_expected;
      wake(kGather);
    }
  });
  cache.on_surroundings_change([this](Kind) { has_news_ = true; });
  bookings.on_change([this] {
    has_news_ = true;
    rounds_.add("", kGather);
  });
  launcher.on_refusal([this] { wake(kGather); });
  for (const NodePtr& node : cache.nodes.all()) note_node(*node);
  wake(0s);
}

void Binder::wake(Duration delay) {
  if (!bookings_.by_host.empty() || !holds_.empty() || !bookings_.shielded.empty() || released_)
    rounds_.add("", delay);
}

void Binder::note_node(const NodeRecord& node) {
  const auto is_hold = [](const Taint& taint) { return taint.key == taint_key::kHold; };
  if (std::ranges::none_of(node.taints, is_hold) || !context_.cache.is_ours(node)) {
    holds_.erase(node.meta.name);
    to_release_.erase(node.meta.name);
    return;
  }
  const bool started = node.meta.labels.contains(label::kInitialized);
  Hold& hold = holds_.try_emplace(node.meta.name, Hold{context_.now(), started}).first->second;
  if (started && !hold.started) hold = {context_.now(), true};
}

void Binder::note_bind(const std::string& node) {
  if (const auto hold = holds_.find(node); hold != holds_.end()) hold->second.last_bind = context_.now();
}

void Binder::release_all(std::function<void()> done) {
  released_ = std::move(done);
  wake(0s);
}

void Binder::tend() {
  const Demands wanted = demands();
  drop_unwanted(wanted);
  drop_overdue();
  if (!context_.stopping) bind_what_is_legal(wanted);

  for (const auto& [name, hold] : holds_) {
    if (to_release_.contains(name) ||
        needs_hold(host_of(context_.cache, context_.cache.nodes.find(name)), wanted))
      continue;
    to_release_.insert(name);
    taints_.add(name);
  }
  for (const std::string& id : bookings_.shielded) {
    if (const Host host = context_.host(id); host.node && !host.has_taint(taint_key::kHold))
      taints_.add(host.node->meta.name);
  }
  if (released_ && holds_.empty()) std::exchange(released_, nullptr)();
}

Binder::Demands Binder::demands() const {
  Demands wanted;
  if (bookings_.by_host.empty()) return wanted;
  for (const PodPtr& pod : context_.cache.pods_on("")) {
    if (is_waiting(*pod) && !bookings_.bindings.contains(pod->meta.uid))
      wanted[pod->spec.get()].waiting = pod;
  }
  const auto note_leaving = [&](const NodePtr& node) {
    if (!node) return;
    for (const PodPtr& pod : context_.cache.pods_on(node->meta.name)) {
      if (is_reschedulable(*pod)) wanted[pod->spec.get()].leaving = true;
    }
  };
  for (const NodePtr& node : context_.cache.nodes.all()) {
    if (node->meta.deleted) note_leaving(node);
  }
  for (const ClaimPtr& claim : context_.cache.claims.all()) {
    if (claim->meta.deleted) note_leaving(context_.host(claim->meta.name).node);
  }
  for (const std::string& id : bookings_.vacating) note_leaving(context_.host(id).node);
  return wanted;
}

void Binder::drop_unwanted(const Demands& wanted) {
  const Time now = context_.now();
  for (auto& [host, booking] : bookings_.by_host) {
    std::erase_if(booking.slots, [&](Slot& slot) {
      if (wanted.contains(slot.spec.get())) {
        slot.unwanted_since.reset();
        return false;
      }
      if (!slot.unwanted_since) slot.unwanted_since = now;
      rounds_.add_at("", *slot.unwanted_since + kWaitForSuccessor);
      return now >= *slot.unwanted_since + kWaitForSuccessor;
    });
  }
  std::erase_if(bookings_.by_host, [](const auto& entry) { return entry.second.slots.empty(); });
}

// While other nodes of its batch are starting, pods may be waiting for those: a spread allows only a few
// ahead.
Time Binder::deadline_of(const Host& host, const Booking& booking, bool batch_is_starting) {
  const Time started = started_.try_emplace(host.id(), context_.now()).first->second;
  const Time latest = std::max(started, booking.touched) + context_.settings.hold_timeout;
  if (batch_is_starting) return latest;
  Time last_news = bookings_.progress_of(booking.batch);
  for (const auto& [id, time] : started_) last_news = std::max(last_news, time);
  return std::min(latest, last_news + kSilence);
}

void Binder::drop_overdue() {
  std::erase_if(started_, [&](const auto& entry) { return !bookings_.by_host.contains(entry.first); });
  std::set<std::int64_t> starting_batches;
  std::vector<std::string> lost;
  std::vector<Host> started;
  for (const auto& [id, booking] : bookings_.by_host) {
    Host host = context_.host(id);
    const bool exists = host.claim || host.node;
    if (exists ? host.is_going() : !launcher_.is_on_its_way(id)) {
      lost.push_back(id);
    } else if (!exists || host.is_starting()) {
      starting_batches.insert(booking.batch);
    } else if (!bookings_.pinned.contains(id)) {
      started.push_back(std::move(host));
    }
  }
  for (const Host& host : started) {
    const Booking& booking = bookings_.by_host.at(host.id());
    const Time deadline = deadline_of(host, booking, starting_batches.contains(booking.batch));
    if (context_.now() < deadline) {
      rounds_.add_at("", deadline);
      continue;
    }
    lost.push_back(host.id());
    if (!host.has_taint(taint_key::kHold)) continue;
    context_.telemetry.count("nodesmith_holds_expired_total", {});
    context_.events.tell(host, "HoldExpired",
                         "Some pods that were planned here could not be bound, and are planned again");
  }
  for (const std::string& id : lost) bookings_.by_host.erase(id);
  if (!lost.empty()) replan_();
}

bool Binder::takes_binds(const Host& host) const {
  return host.node && !host.is_starting() && host.has_taint(taint_key::kHold) &&
         !to_release_.contains(host.node->meta.name);
}

void Binder::bind_what_is_legal(const Demands& wanted) {
  const auto has_work = [&](const auto& entry) {
    return takes_binds(context_.host(entry.first)) &&
           std::ranges::any_of(entry.second.slots, [&](const Slot& slot) {
             const Demand* demand = find_in(wanted, slot.spec.get());
             return slot.bindable && demand != nullptr && demand->waiting;
           });
  };
  if (std::ranges::none_of(bookings_.by_host, has_work) || !std::exchange(has_news_, false)) return;
  expected_.clear();

  Snapshot snapshot = outlook_.snapshot([this](const Host& host) { return takes_binds(host); });
  narrow_to_kubernetes(snapshot.problem);
  const Problem& problem = snapshot.problem;
  std::vector<Opening> openings = openings_in(snapshot, bookings_);
  std::unordered_map<const PodSpec*, int> places;
  for (const Opening& opening : openings) places[opening.slot->spec.get()] += opening.free;
  std::vector<Index> bindable;
  std::map<Index, Index> placeless;  // By shape: a pod that no plan has found a place for yet.
  for (Index pod = 0; pod < problem.pods.size(); ++pod) {
    if (!problem.pods[pod].is_pending()) continue;
    if (--places[snapshot.pods[pod]->spec.get()] < 0) placeless[problem.pods[pod].shape] = pod;
    if (is_bindable(*snapshot.pods[pod], context_)) bindable.push_back(pod);
  }
  std::erase_if(openings, [&](const Opening& opening) {
    return !opening.slot->bindable || !takes_binds(snapshot.hosts[opening.node]);
  });

  Placer placer(problem, {.threads = context_.settings.solve.threads});
  const auto passes_over_none = [&](const Seating& seating) {
    return std::ranges::none_of(placeless, [&](const auto& entry) {
      return problem.shapes[entry.first].priority > problem.shape_of(seating.pod).priority &&
             placer.judge(entry.second, seating.node).fit == Placer::Fit::kNow;
    });
  };
  Queues queues(snapshot, bindable);
  std::vector<Opening> hopeless;
  for (const auto& [pod, node] :
       fill_openings(placer, std::move(openings), queues, passes_over_none, hopeless)) {
    const Host& host = snapshot.hosts[node];
    bookings_.bindings[snapshot.pods[pod]->meta.uid] = {host.id(), snapshot.pods[pod]->spec};
    note_bind(host.node->meta.name);
    expected_.insert(snapshot.pods[pod]->meta.uid + host.node->meta.name);
    bind(snapshot.pods[pod], host.node->meta.name, 1);
  }
  if (cancel_openings(bookings_, snapshot, hopeless)) replan_();
}

void Binder::bind(const PodPtr& pod, const std::string& node, int attempt) {
  const auto answered = [this, pod, node, attempt](const std::optional<WriteError>& error) {
    note_bind(node);
    if (!error) {
      context_.telemetry.count("nodesmith_pods_bound_total", {});
      context_.events.tell(Kind::kPod, pod->meta, "Scheduled",
                           concat("Bound ", pod->meta.key(), " to ", node, " as planned"), 0s);
      return;
    }
    const Bookings::Binding* binding = find_in(bookings_.bindings, pod->meta.uid);
    if (binding == nullptr) return;
    if (error->cause == WriteError::Cause::kRefused) {
      // kube-scheduler may be allowed what we are not.
      if (const auto booking = bookings_.by_host.find(binding->host); booking != bookings_.by_host.end()) {
        for (Slot& slot : booking->second.slots) slot.bindable = false;
      }
      bookings_.bindings.erase(pod->meta.uid);
      has_news_ = true;
      wake(0s);
    } else if (error->cause == WriteError::Cause::kUnknown) {
      // It may be there already, so its room stays taken until that is known.
      context_.clock.after(back_off(attempt, 100ms, 5s), [this, pod, node, attempt] {
        if (bookings_.bindings.contains(pod->meta.uid) && !context_.stopping) bind(pod, node, attempt + 1);
      });
    }
  };
  context_.cluster.bind(ObjectRef::to(Kind::kPod, pod->meta), node,
                        context_.logged(kName, "binding pod " + pod->meta.key(), answered));
}

// Whether kube-scheduler could put a pod here that has a slot elsewhere. That may take the room of a
// DaemonSet pod, or upset a spread.
bool Binder::would_tempt(const NodeRecord& node, const Demands& wanted) {
  Resources free = node.allocatable;
  for (const PodPtr& pod : context_.cache.pods_on(node.meta.name)) {
    if (!pod->is_finished()) add_to(free, context_.shapes.of(*pod)->shape.requests, -1);
  }
  for (const auto& [host, booking] : bookings_.by_host) {
    for (const Slot& slot : booking.slots) {
      const Demand* demand = find_in(wanted, slot.spec.get());
      if (!slot.bindable || demand == nullptr || !demand->waiting) continue;
      const auto resolved = context_.shapes.of(*demand->waiting);
      const auto fits = [&](const auto& request) { return request.second <= free.get(request.first); };
      if (std::ranges::all_of(resolved->shape.requests, fits) &&
          resolved->shape.accepts(node.meta.labels, node.meta.name))
        return true;
    }
  }
  return false;
}

bool Binder::needs_hold(const Host& host, const Demands& wanted) {
  if (context_.stopping || host.is_going()) return false;
  const std::string id = host.id();
  if (bookings_.shielded.contains(id)) return true;
  const Booking* booking = find_in(bookings_.by_host, id);
  // Its room is not free until the pods that are being bound are there.
  if (std::ranges::any_of(bookings_.bindings, [&](const auto& entry) { return entry.second.host == id; }) &&
      booking != nullptr)
    return true;
  // Until it has heard of our binds, it would give the same room to a pod that waits.
  if (const Time known = holds_.at(host.node->meta.name).last_bind + kSchedulersLag;
      context_.now() < known &&
      std::ranges::any_of(context_.cache.pods_on(""), [](const PodPtr& pod) { return is_waiting(*pod); })) {
    rounds_.add_at("", known);
    return true;
  }
  const bool awaits = bookings_.awaits_binding(host);
  if (awaits && !host.is_starting()) return true;  // Its booking has a deadline.
  // What a starting node waits for may be a DaemonSet that the hold keeps off.
  const Time deadline = holds_.at(host.node->meta.name).since + context_.settings.hold_timeout;
  if (context_.now() >= deadline || (!awaits && (booking != nullptr || !would_tempt(*host.node, wanted))))
    return false;
  rounds_.add_at("", deadline);
  return true;
}

void Binder::set_hold(const std::string& node_name) {
  const NodePtr node = context_.cache.nodes.find(node_name);
  if (!node) return;
  const Host host = host_of(context_.cache, node);
  NodeRecord changed = *node;
  if (to_release_.contains(node_name)) {
    remove_taint(changed, taint_key::kHold);
  } else if (bookings_.shielded.contains(host.id()) && !host.is_going() && !context_.stopping) {
    add_taint(changed, no_schedule(taint_key::kHold));
  }
  if (changed != *node)
    context_.cluster.update(*node, changed,
                            context_.logged(kName, "updating node " + node_name, taints_.then(node_name)));
}

}  // namespace nodesmith::controller
