#include "simulation/workloads.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "manifests/objects/disruption.hpp"
#include "model/text.hpp"
#include "world/snapshot.hpp"

namespace nodesmith::simulation {
namespace {

constexpr Duration kReaction(20);

std::string owner_key(const PodRecord& pod) {
  return concat(pod.meta.namespace_name, '/', pod.spec->owner_name);
}

bool is_healthy(const PodRecord& pod) {
  return pod.phase == PodPhase::kRunning && pod.eviction.ready && !pod.meta.deleted;
}

}  // namespace

Workloads::Workloads(ApiServer& server, Clock& clock, Chance& chance)
    : server_(server),
      chance_(chance),
      queue_(clock, [this](const std::string& key) { reconcile(key); }),
      budgets_(clock, [this](const std::string&) { update_budgets(); }) {
  server.guard_eviction = [this](const PodRecord& pod) { return guard(pod); };
  server.state().pods.on_change([this](const PodRecord* before, const PodRecord* after) {
    const PodRecord& pod = after != nullptr ? *after : *before;
    if (server_.state().pod_budgets.size() > 0) budgets_.add("", kReaction);
    const auto owner = pod.is_daemon() ? workloads_.end() : workloads_.find(owner_key(pod));
    if (owner == workloads_.end()) return;
    if (before == nullptr) owner->second.pods.insert(pod.meta.key());
    if (after == nullptr) owner->second.pods.erase(pod.meta.key());
    queue_.add(owner->first, kReaction);
  });
  server.state().pod_budgets.on_change(
      [this](const PodBudgetRecord*, const PodBudgetRecord*) { budgets_.add(""); });
}

void Workloads::apply(Field object) {
  const std::string name = object["metadata"]["name"].string();
  const std::string namespace_name = object["metadata"]["namespace"].string_or("default");
  const std::string kind = object["kind"].string();
  const Field pod = object["spec"]["template"].required();
  Notices unheard;
  PodSpec spec{.pod = read_pod_template(pod, namespace_name, unheard),
               .owner_kind = kind == "Deployment" ? "ReplicaSet" : kind,
               .owner_name = name,
               .grace_seconds = pod["spec"]["terminationGracePeriodSeconds"].int_or(30, 0)};
  PodRecord replica{.spec = share(std::move(spec)), .eviction = read_eviction_terms(pod, unheard)};
  apply(concat(namespace_name, '/', name), std::move(replica),
        object["spec"][kind == "Job" ? "parallelism" : "replicas"].int_or(1, 0));
}

void Workloads::apply(const std::string& key, PodRecord pod, std::int64_t replicas) {
  pod.meta.namespace_name = pod.spec->pod.shape.namespace_name;
  pod.eviction.ready = false;
  workloads_[key].pod = std::move(pod);
  scale(key, replicas);
}

void Workloads::scale(const std::string& key, std::int64_t replicas) {
  workloads_.at(key).replicas = replicas;
  queue_.add(key);
}

void Workloads::reconcile(const std::string& key) {
  Replicated& workload = workloads_.at(key);
  // A StatefulSet makes a pod's successor only when it is gone.
  const bool waits_for_exit = workload.pod.spec->owner_kind == "StatefulSet";
  std::vector<PodPtr> current;
  std::vector<PodPtr> outdated;
  std::int64_t exiting = 0;
  for (const std::string& pod_key : workload.pods) {
    PodPtr pod = server_.state().pods.find(pod_key);
    if (pod->meta.deleted) {
      exiting += waits_for_exit ? 1 : 0;
    } else {
      (pod->spec == workload.pod.spec ? current : outdated).push_back(std::move(pod));
    }
  }
  // The least useful go first.
  const auto trim = [&](std::vector<PodPtr>& pods, std::int64_t wanted) {
    if (std::ssize(pods) <= wanted) return;
    chance_.shuffle(pods);
    std::ranges::stable_sort(
        pods, {}, [](const PodPtr& pod) { return std::pair(pod->node.empty(), !pod->eviction.ready); });
    for (; std::ssize(pods) > std::max<std::int64_t>(wanted, 0); pods.pop_back())
      server_.remove(ObjectRef::to(Kind::kPod, pods.back()->meta));
  };
  trim(current, workload.replicas);
  trim(outdated, workload.replicas -
                     std::ranges::count_if(current, [](const PodPtr& pod) { return is_healthy(*pod); }));
  const std::int64_t surge = (workload.replicas + 3) / 4;
  const std::int64_t wanted = std::min(workload.replicas, workload.replicas + surge - std::ssize(outdated));
  for (std::int64_t have = std::ssize(current) + exiting; have < wanted; ++have) {
    PodRecord pod = workload.pod;
    do {
      pod.meta.name = concat(pod.spec->owner_name, '-', workload.made++);
    } while (server_.state().pods.find(pod.meta.key()));
    server_.write(std::move(pod));
  }
}

int Workloads::allowed_by(const PodBudget& budget) const {
  int expected = 0;
  int healthy = 0;
  for (const auto& [key, workload] : workloads_) {
    const PodShape& shape = workload.pod.spec->pod.shape;
    if (!budget.selects(shape.namespace_name, shape.labels)) continue;
    expected += static_cast<int>(workload.replicas);
    for (const std::string& pod : workload.pods)
      healthy += is_healthy(*server_.state().pods.find(pod)) ? 1 : 0;
  }
  return budget.allowance(expected, healthy);
}

std::string Workloads::guard(const PodRecord& pod) const {
  if (pod.phase != PodPhase::kRunning) return "";
  int covering = 0;
  for (const auto& record : server_.state().pod_budgets.all()) {
    const PodBudget& budget = record->budget;
    if (!budget.selects(pod.meta.namespace_name, pod.spec->pod.shape.labels)) continue;
    if (++covering > 1) return "the pod has more than one PodDisruptionBudget";
    if (allowed_by(budget) == 0 && (pod.eviction.ready || !budget.always_evicts_unready))
      return concat("PodDisruptionBudget ", budget.name, " allows no eviction now");
  }
  return "";
}

void Workloads::update_budgets() {
  std::vector<PodBudgetRecord> changed;
  for (const auto& record : server_.state().pod_budgets.all()) {
    if (const int allowed = allowed_by(record->budget); allowed != record->budget.allowed)
      changed.emplace_back(*record).budget.allowed = allowed;
  }
  for (PodBudgetRecord& record : changed) server_.write(std::move(record));
}

}  // namespace nodesmith::simulation
