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

auto find_nomination(auto& nominations, ReplicaKey key) {
  return std::ranges::find(nominations, key, &Nomination::key);
}

SortedMap<std::int64_t> read_planned_pods(const NodeClaimRecord& claim) {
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

Nominations::Nominations(Context& context) : context_(context) {
  context.cache.pods.on_change([this](const PodRecord* before, const PodRecord* after) {
    const bool arrived =
        after != nullptr && !after->node.empty() && (before == nullptr || before->node.empty());
    if (arrived && !by_host.empty()) note_arrival(*after);
    if (arrived && placed_by_others_ && !bindings.contains(after->meta.uid)) placed_by_others_(*after);
    if (before != nullptr && (arrived || after == nullptr)) bindings.erase(before->meta.uid);
  });
}

void Nominations::note_arrival(const PodRecord& pod) {
  const NodePtr node = context_.cache.nodes.find(pod.node);
  const auto at = node ? by_host.find(host_of(context_.cache, node).id()) : by_host.end();
  if (at == by_host.end()) return;
  NominatedHost& nominated = at->second;
  progress_[nominated.batch] = context_.now();
  const auto nomination = find_nomination(nominated.nominations, pod.replica_key());
  if (nomination == nominated.nominations.end()) return;
  nominated.touched = context_.now();
  nomination->unused_since.reset();
  if (--nomination->count == 0) nominated.nominations.erase(nomination);
  if (nominated.nominations.empty()) by_host.erase(at);
}

void Nominations::nominate(const std::string& host, const PodRecord& pod, std::int64_t batch) {
  if (by_host.empty()) progress_.clear();
  NominatedHost& nominated = by_host[host];
  nominated.batch = batch;
  nominated.touched = progress_[batch] = context_.now();
  auto nomination = find_nomination(nominated.nominations, pod.replica_key());
  if (nomination == nominated.nominations.end())
    nomination =
        nominated.nominations.insert(nomination, {.spec = pod.spec, .turn = ++last_turn_, .bindable = true});
  ++nomination->count;
  nomination->bindable = nomination->bindable && is_bindable(pod, context_);
  // The oldest batches have long run out of time.
  if (progress_.size() > 1000) progress_.erase(progress_.begin());
}

void Nominations::restore() {
  std::map<std::string, std::vector<PodPtr>> waiting;
  for (const PodPtr& pod : context_.cache.pods_on("")) {
    if (is_waiting(*pod)) waiting[planned_name(*pod)].push_back(pod);
  }
  const std::int64_t batch = start_batch();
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
        nominate(host.id(), *pods.back(), batch);
        pods.pop_back();
      }
    }
  }
}

bool Nominations::awaits_binding(const Host& host) const {
  // Such a node does not finish starting until a DaemonSet has landed, which the hold may keep off.
  if (host.node_claim && host.is_starting() && needs_device_plugin(host.node_claim->spec->requests))
    return false;
  const NominatedHost* nominated = find_in(by_host, host.id());
  return nominated != nullptr && std::ranges::any_of(nominated->nominations, &Nomination::bindable);
}

std::optional<Taint> Nominations::barring_undeclared_taint(const Host& host) const {
  const NominatedHost* nominated = find_in(by_host, host.id());
  if (nominated == nullptr) return std::nullopt;
  for (const Taint& taint : undeclared_taints(host)) {
    const auto bars = [&](const PodSpec& spec) { return !tolerates(spec.pod.shape.tolerations, taint); };
    // If such pods have been there, the taint came later, and is someone's way to close the node.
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
  for (const auto& listener : listeners_) listener();
}

bool HostSet::assign(std::set<std::string> hosts) {
  if (hosts == hosts_) return false;
  for (const std::string& id : hosts_) all_.erase(all_.find(id));
  hosts_ = std::move(hosts);
  all_.insert(hosts_.begin(), hosts_.end());
  return true;
}

std::vector<UnfilledNomination> unfilled_nominations(const Snapshot& snapshot,
                                                     const Nominations& nominations) {
  std::map<std::pair<std::string_view, ReplicaKey>, int> under_way;
  for (const auto& [uid, binding] : nominations.bindings)
    ++under_way[{binding.host, binding.spec->replica_key.get()}];
  std::vector<UnfilledNomination> unfilled;
  for (const auto& [host, nominated] : nominations.by_host) {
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

bool cancel_nominations(Nominations& nominations, const Snapshot& snapshot,
                        const std::vector<UnfilledNomination>& unfilled) {
  for (const UnfilledNomination& entry : unfilled) {
    std::vector<Nomination>& of_host = nominations.by_host.at(snapshot.hosts[entry.node].id()).nominations;
    find_nomination(of_host, entry.nomination->key())->count -= entry.free;
  }
  for (auto& [host, nominated] : nominations.by_host)
    std::erase_if(nominated.nominations, [](const Nomination& nomination) { return nomination.count == 0; });
  std::erase_if(nominations.by_host, [](const auto& entry) { return entry.second.nominations.empty(); });
  return !unfilled.empty();
}

Queues::Queues(const Snapshot& snapshot, const std::vector<PodIndex>& pods) {
  for (const PodIndex pod : std::views::reverse(pods))
    pods_[snapshot.pods[pod]->replica_key()].push_back(pod);
}

PodIndex Queues::next(const Nomination& nomination) const {
  const auto* pods = find_in(pods_, nomination.key());
  return pods == nullptr || pods->empty() ? kNone : pods->back();
}

}  // namespace nodesmith::controller
