#include "simulation/workloads.hpp"

#include <algorithm>
#include <bit>
#include <nlohmann/json.hpp>
#include <tuple>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "cluster/names.hpp"
#include "cluster/snapshot.hpp"
#include "document/json_text.hpp"
#include "manifests/objects/disruption.hpp"

namespace nodesmith::simulation {
namespace {

constexpr Duration kReaction(20);
constexpr std::chrono::seconds kLifeOfFinishedPods(10);

bool is_healthy(const PodRecord& pod) {
  return pod.phase == PodPhase::kRunning && pod.eviction.ready && !pod.meta.deleted;
}

// It makes a pod's successor only when the pod is gone, and gives it the same volumes.
bool is_stateful(const PodSpec& spec) { return spec.owner_kind == "StatefulSet"; }

bool selects(const PodDisruptionBudget& budget, const PodSpec& spec) {
  return budget.selects(spec.pod.shape.namespace_name, spec.pod.shape.labels);
}

}  // namespace

Workloads::Workloads(const Component& shared)
    : Component(shared),
      queue_(clock_, [this](const std::string& key) { reconcile(key); }),
      budgets_(clock_, [this](const std::string& key) { update_budget(key); }),
      volumes_(clock_, [this](const std::string& key) { pin_volumes(key); }) {
  server_.eviction_blocker = [this](const PodRecord& pod) { return eviction_blocker(pod); };
  server_.admit_binding = [this](PodRecord& pod) {
    pod.card = allocations_.take_card(pod);
    label_bound_pod(pod);
  };
  server_.relabel = [this](PodRecord& pod, const Labels& before, const Labels& after) {
    relabel(pod, before, after);
  };
  server_.state().pods.on_change(
      [this](const PodRecord* before, const PodRecord* after) { on_pod(before, after); });
  server_.state().pdbs.on_change(
      [this](const PdbRecord* before, const PdbRecord* after) { on_budget(before, after); });
}

// A single pod with a name of its own may have taken a StatefulSet's template.
bool Workloads::Replicated::has_members() const { return is_stateful(*pod.spec) && pod.meta.name.empty(); }

void Workloads::on_pod(const PodRecord* before, const PodRecord* after) {
  const std::string key = (after != nullptr ? after : before)->meta.key();
  const auto owner = owners_.find(key);
  if (owner == owners_.end()) return;
  auto& [workload_key, workload] = *owner->second;
  const auto holds_place = [](const PodRecord* pod) {
    return pod != nullptr && !pod->meta.deleted && !pod->is_finished();
  };
  const bool gives_way = holds_place(before) && !holds_place(after);
  const bool has_members = workload.has_members();
  if (gives_way && !workload.outdated.contains(key) && !before->is_released()) {
    const auto spec = before_binding(before->spec);
    if (!has_members && spec != workload.pod.spec) workload.legacy.push_back(spec);
    for (auto& [ordinal, member] : workload.members) {
      if (member.name == before->meta.name) member.spec = spec;
    }
  }
  if (gives_way && after != nullptr && after->is_finished())
    clock_.after(kLifeOfFinishedPods,
                 [this, ref = ObjectRef::to(Kind::kPod, after->meta)] { server_.remove(ref); });
  if (gives_way || (after != nullptr && after->is_released()) || has_members || workload.removed ||
      !workload.outdated.empty())
    queue_.add(workload_key, kReaction);
  for (const std::string& budget : workload.budgets) budgets_.add(budget, kReaction);
  if (after == nullptr) {
    workload.pods.erase(key);
    workload.outdated.erase(key);
    owners_.erase(owner);
    return;
  }
  workload.pods[key] = after;
  if (is_stateful(*after->spec) && is_healthy(*after) && !after->spec->pod.shape.volumes.empty())
    volumes_.add(key);
}

void Workloads::on_budget(const PdbRecord* before, const PdbRecord* after) {
  const std::string key = (after != nullptr ? after : before)->meta.key();
  if (after != nullptr) budgets_.add(key);
  if (before != nullptr && after != nullptr && before->budget.selector == after->budget.selector) return;
  covered_.erase(key);
  for (auto& [workload_key, workload] : workloads_) {
    workload.budgets.erase(key);
    if (after == nullptr || !selects(after->budget, *workload.pod.spec)) continue;
    workload.budgets.insert(key);
    covered_[key].insert(workload_key);
  }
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
  if (kind == "Deployment" && hashes_templates) {
    const std::string hash = concat(std::hash<std::string>{}(to_json(pod)));
    spec.pod.shape.labels[kPodTemplateHash] = hash;
    spec.owner_name += '-' + hash;
  }
  if (kind == "Job") spec.pod.shape.runs_to_completion = true;
  PodRecord replica{.spec = share(std::move(spec)), .eviction = read_eviction_terms(pod, unheard)};
  replica.eviction.ownerless = false;
  const std::string key = concat(namespace_name, '/', name);
  apply(key, std::move(replica), object["spec"][kind == "Job" ? "parallelism" : "replicas"].int_or(1, 0));

  Replicated& workload = workloads_.at(key);
  workload.labels_names = true;
  workload.ordered = object["spec"]["podManagementPolicy"].text_or("") != "Parallel";
  for (const Field claim : object["spec"]["volumeClaimTemplates"].items())
    workload.volume_claim_templates[claim["metadata"]["name"].string()] = to_json(claim["spec"]);
}

void Workloads::apply(const std::string& key, PodRecord pod, std::int64_t replicas) {
  pod.meta.namespace_name = pod.spec->pod.shape.namespace_name;
  pod.eviction.ready = false;
  Replicated& workload = workloads_[key];
  if (workload.pod.spec != pod.spec) {
    workload.legacy.clear();
    for (auto& [ordinal, member] : workload.members) member.spec = nullptr;
    for (const auto& [pod_key, replica] : workload.pods) workload.outdated.insert(pod_key);
    for (const std::string& budget : std::exchange(workload.budgets, {})) covered_[budget].erase(key);
    for (const PdbRecord* record : server_.state().pdbs_of(pod))
      covered_[*workload.budgets.insert(record->meta.key()).first].insert(key);
  }
  workload.pod = std::move(pod);
  workload.removed = false;
  scale(key, replicas);
}

void Workloads::scale(const std::string& key, std::int64_t replicas) {
  workloads_.at(key).replicas = replicas;
  queue_.add(key);
}

void Workloads::remove(const std::string& key) {
  workloads_.at(key).removed = true;
  scale(key, 0);
}

void Workloads::adopt(const std::string& key, PodRecord pod) {
  Replicated& workload = workloads_.at(key);
  const std::string& name = pod.meta.name;
  auto& members = workload.members;
  if (workload.has_members() && std::ranges::count(members, name, [](const auto& entry) -> const auto& {
                                  return entry.second.name;
                                }) == 0) {
    auto ordinal = parse_integer(name.substr(name.rfind('-') + 1));
    if (!ordinal || members.contains(*ordinal)) ordinal = members.empty() ? 0 : members.rbegin()->first + 1;
    members[*ordinal] = {name};
  }
  owners_[pod.meta.key()] = &*workloads_.find(key);
  server_.write(std::move(pod));
}

std::string Workloads::owner_of(const PodRecord& pod) const {
  const auto owner = owners_.find(pod.meta.key());
  return owner != owners_.end() ? owner->second->first : "";
}

void Workloads::complete(const std::string& pod_key) {
  --owners_.at(pod_key)->second.replicas;
  PodRecord pod = *server_.state().pods.find(pod_key);
  pod.phase = PodPhase::kSucceeded;
  pod.eviction.ready = false;
  server_.write(std::move(pod));
}

void Workloads::relabel(PodRecord& pod, const Labels& before, const Labels& after) {
  PodSpec spec = *pod.spec;
  for (const auto& [key, value] : before) spec.pod.shape.labels.erase(key);
  for (const auto& [key, value] : after) spec.pod.shape.labels[key] = value;
  pod.spec = share(std::move(spec));
}

void Workloads::release_and_adopt(const Replicated& workload) {
  std::vector<PodRecord> changed;
  for (const auto& [key, pod] : workload.pods) {
    const std::string* hash = pod->spec->pod.shape.labels.find(kPodTemplateHash);
    if (!pod->is_released() || pod->spec->owner_kind.empty() == (hash == nullptr)) continue;
    const std::string& name = workload.pod.spec->owner_name;
    PodSpec spec = *pod->spec;
    spec.owner_kind = hash != nullptr ? "ReplicaSet" : "";
    spec.owner_name = hash != nullptr ? concat(name.substr(0, name.rfind('-') + 1), *hash) : "";
    changed.emplace_back(*pod).spec = share(std::move(spec));
  }
  for (PodRecord& pod : changed) server_.write(std::move(pod));
}

void Workloads::label_bound_pod(PodRecord& pod) {
  const NodePtr node = labels_bound_pods ? server_.state().nodes.find(pod.node) : nullptr;
  if (!node) return;
  PodSpec spec = *pod.spec;
  for (const std::string_view key : {label::kZone, label::kRegion}) {
    if (const std::string* value = node->meta.labels.find(key)) spec.pod.shape.labels[key] = *value;
  }
  pod.spec = share(std::move(spec));
}

std::shared_ptr<const PodSpec> Workloads::before_binding(const std::shared_ptr<const PodSpec>& spec) {
  if (!labels_bound_pods) return spec;
  PodSpec unbound = *spec;
  for (const std::string_view key : {label::kZone, label::kRegion}) unbound.pod.shape.labels.erase(key);
  return share(std::move(unbound));
}

void Workloads::reconcile(const std::string& key) {
  const auto entry = workloads_.find(key);
  if (entry == workloads_.end()) return;
  Replicated& workload = entry->second;
  if (workload.removed && workload.pods.empty()) {
    for (const std::string& budget : workload.budgets) covered_[budget].erase(key);
    workloads_.erase(entry);
    return;
  }
  if (workload.has_members()) return reconcile_members(key, workload);
  if (hashes_templates) release_and_adopt(workload);
  std::vector<const PodRecord*> current;
  std::vector<const PodRecord*> outdated;
  for (const auto& [pod_key, pod] : workload.pods) {
    if (!pod->meta.deleted && !pod->is_finished() && !(pod->is_released() && pod->spec->owner_kind.empty()))
      (workload.outdated.contains(pod_key) ? outdated : current).push_back(pod);
  }
  trim(current, workload.replicas);
  trim(outdated, workload.replicas -
                     std::ranges::count_if(current, [](const PodRecord* pod) { return is_healthy(*pod); }));
  const std::int64_t surge = (workload.replicas + 3) / 4;
  const std::int64_t wanted = std::min(workload.replicas, workload.replicas + surge - std::ssize(outdated));
  for (std::int64_t have = std::ssize(current); have < wanted; ++have) make_replica(key, workload);
}

// A StatefulSet keeps its lowest ordinals, and updates its pods from the highest down.
void Workloads::reconcile_members(const std::string& key, Replicated& workload) {
  for (std::int64_t ordinal = 0; std::ssize(workload.members) < workload.replicas; ++ordinal) {
    if (!workload.members.contains(ordinal))
      workload.members[ordinal] = {concat(workload.pod.spec->owner_name, '-', ordinal)};
  }
  bool all_are_healthy = true;
  PodPtr last_outdated;
  std::int64_t position = 0;
  for (const auto& [ordinal, member] : workload.members) {
    const std::string pod_key = concat(workload.pod.meta.namespace_name, '/', member.name);
    const PodPtr pod = server_.state().pods.find(pod_key);
    if (position++ >= workload.replicas) {
      if (pod && !pod->meta.deleted) server_.remove(ObjectRef::to(Kind::kPod, pod->meta));
      continue;
    }
    if (!pod && (all_are_healthy || !workload.ordered)) make_member(key, workload, member);
    all_are_healthy = all_are_healthy && pod && is_healthy(*pod);
    if (workload.outdated.contains(pod_key)) last_outdated = pod;
  }
  if (all_are_healthy && last_outdated) server_.remove(ObjectRef::to(Kind::kPod, last_outdated->meta));
}

void Workloads::make_member(const std::string& key, const Replicated& workload, const OrdinalPod& member) {
  PodRecord pod = workload.pod;
  pod.meta.name = member.name;
  if (member.spec) {
    pod.spec = member.spec;
  } else if (workload.labels_names) {
    PodSpec spec = *pod.spec;
    spec.pod.shape.labels["statefulset.kubernetes.io/pod-name"] = member.name;
    for (const auto& [name, claim_spec] : workload.volume_claim_templates) {
      const ObjectName claim{pod.meta.namespace_name, concat(name, '-', member.name)};
      spec.pod.volumes.push_back({VolumeTemplate::Naming::kClaim, claim.name});
      if (server_.state().other_objects().volume_claims.contains(claim)) continue;
      const nlohmann::json object{{"kind", "PersistentVolumeClaim"},
                                  {"metadata", {{"name", claim.name}, {"namespace", claim.namespace_name}}},
                                  {"spec", nlohmann::json::parse(claim_spec)}};
      server_.apply(Kind::kPersistentVolumeClaim, parse_object(object.dump()).value().root());
    }
    pod.spec = share(std::move(spec));
  }
  adopt(key, std::move(pod));
}

// In a ReplicaSet's order: pods with no node, those that are not running, or not ready, those that cost least
// to delete, those that share their node with the most replicas, the youngest, and then at random. Ages count
// as equal within the same power of two of nanoseconds (KEP-2185).
void Workloads::trim(std::vector<const PodRecord*>& pods, std::int64_t wanted) {
  if (std::ssize(pods) <= wanted) return;
  std::unordered_map<std::string_view, int> on_node;
  for (const PodRecord* pod : pods) ++on_node[pod->node];
  random_.shuffle(pods);
  std::ranges::stable_sort(pods, {}, [&](const PodRecord* pod) {
    const std::chrono::nanoseconds age = clock_.now() - pod->meta.created;
    const auto cost =
        parse_integer(pod->meta.annotations.get(kDeletionCost)).value_or(pod->eviction.deletion_cost);
    const auto gang = ReplicaGang::parse(pod->spec->pod.shape.gang);
    return std::tuple(gang ? gang->replica : 0, pod->node.empty(), pod->phase == PodPhase::kPending,
                      pod->phase == PodPhase::kUnknown, !pod->eviction.ready, -cost, on_node.at(pod->node),
                      std::countl_zero(static_cast<std::uint64_t>(age.count())));
  });
  for (; std::ssize(pods) > std::max<std::int64_t>(wanted, 0); pods.pop_back())
    server_.remove(ObjectRef::to(Kind::kPod, pods.back()->meta));
}

void Workloads::join_gang(PodRecord& pod, const Replicated& workload) {
  std::optional<ReplicaGang> gang = ReplicaGang::parse(pod.spec->pod.shape.gang);
  if (!gang) return;
  std::map<std::string_view, std::int64_t> sizes;
  for (const auto& [key, other] : workload.pods)
    sizes[other->spec->pod.shape.gang] += other->meta.deleted || other->is_finished() ? 0 : 1;
  const auto is_full = [&] {
    const std::int64_t* size = find_in(sizes, gang->name());
    return size != nullptr && *size >= workload.gang_size;
  };
  for (gang->replica = 0; is_full();) ++gang->replica;
  PodSpec spec = *pod.spec;
  spec.pod.shape.gang = gang->name();
  pod.spec = share(std::move(spec));
}

void Workloads::make_replica(const std::string& key, Replicated& workload) {
  PodRecord pod = workload.pod;
  if (!workload.legacy.empty()) {
    pod.spec = std::move(workload.legacy.back());
    workload.legacy.pop_back();
  }
  if (workload.gang_size > 0) join_gang(pod, workload);
  const std::string stem = pod.meta.name.empty() ? pod.spec->owner_name : pod.meta.name;
  const bool keeps_name = !pod.meta.name.empty() && workload.made == 0;
  if (keeps_name) ++workload.made;
  if (!keeps_name || server_.state().pods.find(pod.meta.key())) {
    do {
      pod.meta.name = concat(stem, '-', workload.made++);
    } while (server_.state().pods.find(pod.meta.key()));
  }
  adopt(key, std::move(pod));
}

// A zonal volume is made where its first pod runs, and stays there.
void Workloads::pin_volumes(const std::string& pod_key) {
  const PodPtr pod = server_.state().pods.find(pod_key);
  if (!pod || std::ranges::none_of(pod->spec->pod.shape.volumes, &Volume::settles_in_one_zone)) return;
  const NodePtr node = server_.state().nodes.find(pod->node);
  const std::string* zone = node ? node->meta.labels.find(label::kZone) : nullptr;
  if (zone == nullptr) return;
  PodSpec spec = *pod->spec;
  for (Volume& volume : spec.pod.shape.volumes) {
    if (std::exchange(volume.settles_in_one_zone, false))
      volume.reachable_from = {Requirements::equal_to({{std::string(label::kZone), *zone}})};
  }
  PodRecord pinned = *pod;
  pinned.spec = share(std::move(spec));
  server_.write(std::move(pinned));
}

PodDisruptionBudget Workloads::with_status(const PdbRecord& record) const {
  int expected = 0;
  int healthy = 0;
  if (const auto* keys = find_in(covered_, record.meta.key())) {
    for (const std::string& key : *keys) {
      const Replicated& workload = workloads_.at(key);
      expected += static_cast<int>(workload.replicas);
      for (const auto& [pod_key, pod] : workload.pods) healthy += is_healthy(*pod) ? 1 : 0;
    }
  }
  PodDisruptionBudget budget = record.budget;
  budget.set_status(expected, healthy);
  return budget;
}

std::string Workloads::eviction_blocker(const PodRecord& pod) const {
  if (pod.phase != PodPhase::kRunning) return "";
  int covering = 0;
  for (const PdbRecord* record : server_.state().pdbs_of(pod)) {
    const PodDisruptionBudget& budget = record->budget;
    if (++covering > 1) return "the pod has more than one PodDisruptionBudget";
    if (!with_status(*record).allows_eviction(pod.eviction.ready))
      return concat("PodDisruptionBudget ", budget.name, " allows no eviction now");
  }
  return "";
}

void Workloads::update_budget(const std::string& key) {
  const auto record = server_.state().pdbs.find(key);
  if (!record) return;
  PodDisruptionBudget budget = with_status(*record);
  if (budget.allowed != record->budget.allowed ||
      budget.has_desired_healthy != record->budget.has_desired_healthy)
    server_.write(PdbRecord{record->meta, std::move(budget)});
}

}  // namespace nodesmith::simulation
