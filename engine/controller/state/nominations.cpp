#include "controller/state/nominations.hpp"

#include <algorithm>
#include <cassert>
#include <utility>

#include "base/text.hpp"
#include "controller/state/hosts.hpp"
#include "controller/state/launcher.hpp"
#include "controller/state/pods.hpp"

namespace nodesmith::controller {
namespace {

auto find_nomination(auto& nominations, ReplicaKey key) {
  return std::ranges::find(nominations, key, &Nomination::key);
}

SortedMap<std::int64_t> read_planned_pods(const NodeClaimRecord& claim) {
  SortedMap<std::int64_t> counts;
  const std::string entries = claim.meta.annotations.get(annotation::kPlannedPods);
  for (const std::string_view entry : split(entries, ',')) {
    const std::size_t equals = entry.find('=');
    if (equals != std::string::npos)
      counts[entry.substr(0, equals)] = parse_integer(entry.substr(equals + 1)).value_or(0);
  }
  return counts;
}

}  // namespace

Nominations::Nominations(Context& context) : context_(context) {
  context.cache.pods.on_change([this](const PodRecord* before, const PodRecord* after) {
    const bool arrived =
        after != nullptr && !after->node.empty() && (before == nullptr || before->node.empty());
    if (arrived && !by_host_.empty()) note_arrival(*after);
    if (arrived && placed_by_others_ && !bindings_.contains(after->meta.uid)) placed_by_others_(*after);
    if (before != nullptr && (arrived || after == nullptr)) bindings_.erase(before->meta.uid);
  });
}

void Nominations::note_arrival(const PodRecord& pod) {
  const NodePtr node = context_.cache.nodes.find(pod.node);
  const auto at = node ? by_host_.find(host_of(context_.cache, node).id()) : by_host_.end();
  if (at == by_host_.end()) return;
  NominatedHost& nominated = at->second;
  progress_[nominated.batch] = context_.now();
  const auto nomination = find_nomination(nominated.nominations, pod.replica_key());
  if (nomination == nominated.nominations.end()) return;
  nominated.touched = context_.now();
  nomination->unused_since.reset();
  if (--nomination->count == 0) nominated.nominations.erase(nomination);
  if (nominated.nominations.empty()) by_host_.erase(at);
}

void Nominations::nominate(const std::vector<std::pair<std::string, PodPtr>>& batch) {
  ++last_batch_;
  for (const auto& [host, pod] : batch) {
    if (by_host_.empty()) progress_.clear();
    auto& [nominations, its_batch, touched] = by_host_[host];
    its_batch = last_batch_;
    touched = progress_[last_batch_] = context_.now();
    auto nomination = find_nomination(nominations, pod->replica_key());
    if (nomination == nominations.end())
      nomination =
          nominations.insert(nomination, {.spec = pod->spec, .turn = ++last_turn_, .bindable = true});
    ++nomination->count;
    nomination->bindable = nomination->bindable && is_bindable(*pod, context_);
  }
  // The oldest batches have long run out of time.
  if (progress_.size() > 1000) progress_.erase(progress_.begin());
  announce();
}

void Nominations::restore() {
  std::map<std::string, std::vector<PodPtr>> waiting;
  for (const PodPtr& pod : context_.cache.pods_on("")) {
    if (is_waiting(*pod)) waiting[planned_name(*pod)].push_back(pod);
  }
  std::vector<std::pair<std::string, PodPtr>> batch;
  for (const NodeClaimPtr& claim : context_.cache.node_claims.all()) {
    const Host host = context_.host(claim->meta.name);
    if (!host.node_claim || host.is_going()) continue;
    const bool is_barred = !undeclared_taints(host).empty() &&
                           context_.now() < undeclared_taint_deadline(host).value_or(Time::max());
    if (!host.is_starting() && !host.has_taint(taint_key::kHold) && !is_barred) continue;
    SortedMap<std::int64_t> planned = read_planned_pods(*claim);
    for (const PodPtr& pod : host.node ? context_.cache.pods_on(host.node->meta.name) : std::vector<PodPtr>())
      --planned[planned_name(*pod)];
    for (const auto& [name, count] : planned) {
      std::vector<PodPtr>& pods = waiting[name];
      for (std::int64_t left = count; left > 0 && !pods.empty(); --left) {
        batch.emplace_back(host.id(), pods.back());
        pods.pop_back();
      }
    }
  }
  nominate(batch);
}

bool Nominations::awaits_binding(const Host& host) const {
  // Such a node does not finish starting until a DaemonSet has landed, which the hold may keep off.
  if (host.node_claim && host.is_starting() &&
      (needs_device_plugin(host.node_claim->spec->requests) ||
       host.node_claim->meta.annotations.contains(annotation::kRequestedDrivers)))
    return false;
  const NominatedHost* nominated = on(host.id());
  return nominated != nullptr && std::ranges::any_of(nominated->nominations, &Nomination::bindable);
}

std::optional<Taint> Nominations::barring_undeclared_taint(const Host& host) const {
  const NominatedHost* nominated = on(host.id());
  if (nominated == nullptr) return std::nullopt;
  for (const Taint& taint : undeclared_taints(host)) {
    const auto bars = [&](const PodSpec& spec) { return !tolerates(spec.pod.shape.tolerations, taint); };
    // If such pods have been there, the taint came later, and is someone's way to keep pods off.
    const auto came_before = [&](const PodPtr& pod) { return !pod->is_daemon() && bars(*pod->spec); };
    if (nominated->touched < undeclared_taint_deadline(host).value_or(Time::max()) &&
        std::ranges::any_of(
            nominated->nominations, [&](const Nomination& nomination) { return bars(*nomination.spec); }) &&
        std::ranges::none_of(context_.cache.pods_on(host.node->meta.name), came_before))
      return taint;
  }
  return std::nullopt;
}

Time Nominations::progress_of(std::int64_t batch) const {
  const Time* time = find_in(progress_, batch);
  return time != nullptr ? *time : Time();
}

void Nominations::announce() const {
  // Listeners may be gone by the time that the last shares are.
  if (context_.stopping) return;
  for (const auto& listener : listeners_) listener();
}

std::vector<UnfilledNomination> Nominations::unfilled_in(const Snapshot& snapshot) const {
  std::map<std::pair<std::string_view, ReplicaKey>, int> under_way;
  for (const auto& [uid, binding] : bindings_) ++under_way[{binding.host, binding.spec->replica_key.get()}];
  std::vector<UnfilledNomination> unfilled;
  for (const auto& [host, nominated] : by_host_) {
    const NodeIndex* node = find_in(snapshot.node_by_id, host);
    if (node == nullptr || snapshot.problem.nodes[*node].deleting) continue;
    for (const Nomination& nomination : nominated.nominations) {
      const int* taken = find_in(under_way, std::pair<std::string_view, ReplicaKey>(host, nomination.key()));
      if (const int free = nomination.count - (taken != nullptr ? *taken : 0); free > 0)
        unfilled.push_back({*node, &nomination, free});
    }
  }
  std::ranges::sort(unfilled, {}, [](const UnfilledNomination& entry) { return entry.nomination->turn; });
  return unfilled;
}

void Nominations::withdraw_if(const std::function<bool(const std::string&, Nomination&)>& is_over) {
  for (auto& entry : by_host_)
    std::erase_if(entry.second.nominations, [&](Nomination& one) { return is_over(entry.first, one); });
  std::erase_if(by_host_, [](const auto& entry) { return entry.second.nominations.empty(); });
}

void Nominations::withdraw(const Snapshot& snapshot, const std::vector<UnfilledNomination>& unfilled) {
  for (const auto& [node, nomination, free] : unfilled) {
    int& count =
        find_nomination(by_host_.at(snapshot.hosts[node].id()).nominations, nomination->key())->count;
    assert(free <= count);
    count -= free;
  }
  withdraw_if([](const std::string&, const Nomination& nomination) { return nomination.count == 0; });
}

void Nominations::note_refused_bind(const PodRecord& pod) {
  assert(bindings_.contains(pod.meta.uid));
  const auto at = by_host_.find(bindings_.extract(pod.meta.uid).mapped().host);
  if (at == by_host_.end()) return;
  for (Nomination& nomination : at->second.nominations) nomination.bindable = false;
}

void Nominations::note_stuck(std::optional<std::string> leaver) {
  if (!stuck_) stuck_.emplace();
  if (leaver) stuck_->insert(std::move(*leaver));
}

}  // namespace nodesmith::controller
