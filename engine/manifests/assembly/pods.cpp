#include "manifests/assembly/pods.hpp"

#include <algorithm>
#include <cassert>
#include <set>
#include <tuple>
#include <utility>

#include "base/text.hpp"
#include "document/limits.hpp"
#include "manifests/assembly/admission.hpp"
#include "manifests/assembly/controllers.hpp"
#include "manifests/assembly/nominations.hpp"
#include "manifests/assembly/omissions.hpp"
#include "manifests/assembly/ownership.hpp"
#include "manifests/assembly/pod_names.hpp"
#include "manifests/assembly/volume_claims.hpp"
#include "manifests/assembly/workload_counts.hpp"
#include "model/hashes.hpp"
#include "model/static_pods.hpp"

namespace nodesmith {
namespace {

SourceLocation location_of(const WorkloadEntry& entry, std::string field = {}) {
  return entry.second.origin.location(name_of(entry.first.kind), entry.first.name, std::move(field));
}

class PodAssembler {
 public:
  PodAssembler(const Inventory& inventory, const NodesByName& nodes, ClusterAdmission cluster,
               const AssemblyOptions& options, Manifests& out, Notices& notices)
      : inventory_(inventory),
        nodes_(nodes),
        options_(options),
        out_(out),
        problem_(out.problem),
        notices_(notices),
        admission_(inventory, notices, std::move(cluster)),
        volume_claims_(inventory, notices),
        ownership_(inventory),
        counts_(inventory, ownership_, options.rolls_out),
        names_(inventory) {}

  void run() {
    problem_.shapes.reserve(inventory_.templates.size() + 1);
    for (const auto& [name, pod] : inventory_.pods) add_pod(name, pod);
    place_nominated_pods(problem_, std::move(nominations_));
    warn_of_absent_objects();
    for (const WorkloadEntry& entry : inventory_.workloads)
      reserve(missing_replicas(entry), [&] { return location_of(entry); });
    problem_.pods.reserve(problem_.pods.size() + static_cast<std::size_t>(reserved_));
    for (const WorkloadEntry& entry : inventory_.workloads) {
      add_range(entry);
      if (is_per_node(entry)) {
        add_daemon(entry);
      } else {
        add_replicas(entry);
      }
    }
    for (const auto& [name, buffer] : inventory_.buffers) add_buffer(name, buffer);
    list_omissions(inventory_, ownership_, options_.rolls_out, out_, notices_);
    for (Node& node : problem_.nodes) volume_claims_.add_local_volumes(node);
    problem_.workloads = workloads_.things();
    add_static_pod_daemons(problem_);
  }

 private:
  // The input's pods of one template and owner.
  struct Siblings {
    Ownership::Membership membership;
    ShapeIndex running_shape = kNone;
    ShapeIndex pending_shape = kNone;
  };

  void check_stop() const {
    if (options_.control != nullptr && options_.control->stop.load(std::memory_order_relaxed))
      throw Interrupted();
  }

  ShapeIndex intern(PodShape shape) {
    // A template that was stored in format 1 does not say so itself.
    shape.runs_to_completion |= shape.workload != kNone && workloads_[shape.workload].kind == "Job";
    const auto is_same = [&](Index at) { return problem_.shapes[ShapeIndex(at)] == shape; };
    const ShapeIndex index(shape_numbers_.number(hash_of(shape), is_same));
    if (index == problem_.shapes.size()) problem_.shapes.push_back(std::move(shape));
    return index;
  }

  // Counts pods that are to be made against the limit, before any memory is spent on them.
  void reserve(std::int64_t count, const auto& location) {
    reserved_ += count;
    if (const std::int64_t total = reserved_ + std::ssize(inventory_.pods); total > limit::kPods) {
      throw InputError(location(),
                       concat("brings the input to ", total, " pods, past the limit of ", limit::kPods));
    }
  }

  Siblings& siblings_of(const ObjectName& name, const PodObject& pod) {
    const auto [at, is_new] =
        siblings_.try_emplace({pod.pod, pod.owner.kind, pod.owner.name, pod.stands_alone});
    if (!is_new) return at->second;
    Ownership::Membership& membership = at->second.membership = ownership_.membership_of(pod);
    if (!membership.workload && pod.pod->shape.ratio) {
      const auto group =
          bare_groups_.try_emplace({name.namespace_name, pod.pod->shape.labels}, name.name).first;
      membership.workload = {"Pod", name.namespace_name, group->second};
    }
    return at->second;
  }

  void add_pod(const ObjectName& name, const PodObject& pod) {
    check_stop();
    Siblings& siblings = siblings_of(name, pod);
    const bool daemon = pod.owner.kind == "DaemonSet";
    counts_.add(pod, siblings.membership);
    if (siblings.membership.controller == nullptr && daemon) {
      absent_daemon_sets_.insert(concat(name.namespace_name, '/', pod.owner.name));
    }
    const bool pending = pod.node.empty();
    if (pending && daemon && !pod.terminating) {
      if (const NodeIndex* target = find_in(nodes_, target_node_of(pod.pod->shape)))
        problem_.nodes[*target].pending_daemons.push_back(concat(name.namespace_name, '/', pod.owner.name));
    }
    if (pending && (pod.terminating || pod.pod->gated || daemon || pod.owner.kind == "Node")) return;
    const NodeIndex* node = find_in(nodes_, pod.node);
    if (!pending && node == nullptr) {
      if (pods_on_unknown_nodes_++ == 0)
        first_unknown_node_ = pod.origin.location("Pod", name, "spec.nodeName");
      return;
    }
    ShapeIndex& shape = pending ? siblings.pending_shape : siblings.running_shape;
    if (shape == kNone || volume_claims_.differ_by_pod(*pod.pod) || admission_.differs_by_pod(*pod.pod))
      shape = shape_of(name, pod, siblings.membership);
    problem_.pods.push_back({name.name, shape, pending ? kNone : *node, pod.terminating, daemon});
    EvictionTerms& terms = problem_.eviction_terms.emplace_back(pod.eviction);
    terms.mirror = pod.owner.kind == "Node";
    // In a cluster, a controller that counted the pod as its own would have adopted it by now.
    terms.ownerless &= siblings.membership.controller == nullptr || pod.pod->admitted;
    if (const NodeIndex* nominated = pending ? find_in(nodes_, pod.nominated_node) : nullptr)
      nominations_.push_back({static_cast<PodIndex>(problem_.pods.size() - 1), *nominated});
  }

  ShapeIndex shape_of(const ObjectName& name, const PodObject& pod, const Ownership::Membership& membership) {
    PodShape shape = admission_.admit(*pod.pod, spread_selector_of(membership.controller), name.name);
    if (membership.workload) shape.workload = workloads_.intern(*membership.workload);
    mount(shape, volume_claims_.mounts_of(*pod.pod, name.name));
    if (!pod.node.empty()) {
      shape.unschedulable_reason.clear();
      shape.successor_requests = successor_requests(name, pod, membership.controller, shape.requests);
    } else if (shape.workload == kNone || warned_.insert(shape.workload).second) {
      admission_.warn_of_gaps(*pod.pod, shape, pod.origin.location("Pod", name));
    }
    return intern(std::move(shape));
  }

  // A resize in place changes the pod and not its template, from which its successor is made.
  Resources successor_requests(const ObjectName& name, const PodObject& pod, const WorkloadEntry* controller,
                               const Resources& requests) const {
    if (controller == nullptr || pod.autoscaled || pod.owner.kind == "DaemonSet") return {};
    // A definition only approximates what its operator makes.
    if (controller->first.kind.is_custom()) return {};
    const WorkloadObject* replica_set =
        pod.owner.kind == "ReplicaSet"
            ? find_in(inventory_.workloads,
                      WorkloadKey{WorkloadKind::kReplicaSet, ObjectName{name.namespace_name, pod.owner.name}})
            : nullptr;
    const PodTemplate& made = *(replica_set != nullptr ? replica_set : &controller->second)->pod;
    if (made.requests == pod.pod->requests) return {};
    // What admission adds to a pod, such as a sidecar, is not in the template.
    Resources most = requests;
    const PodShape admitted = admission_.admit(made, nullptr);
    for (const auto& [resource, amount] : admitted.requests)
      most[resource] = std::max(amount, most.get(resource));
    return most != requests ? most : Resources();
  }

  static void mount(PodShape& shape, VolumeClaims::Mounts mounts) {
    shape.volumes = std::move(mounts.volumes);
    if (shape.unschedulable_reason.empty())
      shape.unschedulable_reason = std::move(mounts.unschedulable_reason);
  }

  void warn_of_absent_objects() {
    if (pods_on_unknown_nodes_ > 0) {
      notices_.warn(
          "pods on unknown nodes", first_unknown_node_,
          concat("this node is not in the input, so the pod",
                 pods_on_unknown_nodes_ > 1 ? concat(", like ", pods_on_unknown_nodes_ - 1, " more,") : "",
                 " is neither planned nor holds room; add `kubectl get nodes -o yaml`"));
    }
    for (const std::string& name : absent_daemon_sets_) {
      notices_.warn("DaemonSets that are not in the input", {.object = "DaemonSet " + name},
                    "only its pods are in the input, so new nodes keep no room for it");
    }
  }

  [[nodiscard]] std::int64_t missing_replicas(const WorkloadEntry& entry) const {
    return counts_.missing(entry, options_.at_peak);
  }

  // A workload with no pods keeps a shape, so that it can be scaled up.
  void add_idle_workload(const WorkloadEntry& entry) {
    const bool is_managed = !entry.second.owner.kind.empty() &&
                            (!counts_.bounds_of(entry) || ownership_.manager_of(entry) != nullptr);
    if (counts_.supplied(entry, options_.at_peak) > 0 || is_managed || entry.second.pod->gated) return;
    const PodTemplate pod = with_controller_labels(entry, nullptr, admission_);
    PodShape shape = admission_.admit(pod, spread_selector_of(&entry));
    shape.workload = workloads_.intern(Ownership::workload_of(entry));
    mount(shape, volume_claims_.mounts_of(pod, entry.first.name.name + "-0"));
    intern(std::move(shape));
  }

  void add_replicas(const WorkloadEntry& entry) {
    const std::int64_t count = missing_replicas(entry);
    if (count == 0) return add_idle_workload(entry);
    if (entry.second.pod->gated) {
      return omit(location_of(entry, "spec.template.spec.schedulingGates"),
                  "its pods are gated, so they are not planned",
                  hash_of(admission_.admit(*entry.second.pod, nullptr), count), out_, notices_);
    }
    PodTemplate pod = with_controller_labels(entry, counts_.newest_of(entry), admission_);
    const Index workload = workloads_.intern(Ownership::workload_of(entry));
    const bool own_labels =
        traits_of(entry.first.kind).has_ordinals && !ordinal_labels("", 0, admission_).empty();
    const bool own_volume_claims = volume_claims_.differ_by_pod(pod);
    VolumeClaims::Mounts mounts;
    ShapeIndex shape = kNone;
    names_.start({entry.first.name.namespace_name,
                  entry.first.kind.is_custom() ? workloads_[workload].name : entry.first.name.name},
                 entry.second.first_ordinal);
    for (std::int64_t i = 0; i < count; ++i) {
      check_stop();
      std::string name = names_.next();
      bool differs = i == 0 || own_labels;
      if (i == 0 || own_volume_claims) {
        const VolumeClaims::Mounts before = std::exchange(mounts, volume_claims_.mounts_of(pod, name));
        differs |= mounts != before;
      }
      if (own_labels) {
        for (const auto& [key, value] : ordinal_labels(name, names_.last_ordinal(), admission_))
          pod.shape.labels[key] = value;
      }
      if (entry.second.replicas_are_gangs) {
        const std::int64_t replica = (counts_.wanted(entry, options_.at_peak) - count + i) /
                                     std::max<std::int64_t>(entry.second.pods_per_replica, 1);
        const std::string gang =
            ReplicaGang{concat(name_of(entry.first.kind), ' ', entry.first.name.name), replica}.name();
        differs |= std::exchange(pod.shape.gang, gang) != gang;
      }
      if (differs) {
        PodShape admitted = admission_.admit(pod, spread_selector_of(&entry));
        admitted.workload = workload;
        mount(admitted, mounts);
        shape = intern(std::move(admitted));
      }
      problem_.pods.push_back({std::move(name), shape});
    }
    if (const EvictionTerms& terms = entry.second.eviction;
        terms.safe_to_evict || terms.protected_until != Time::min()) {
      problem_.eviction_terms.resize(problem_.pods.size() - count);
      problem_.eviction_terms.resize(problem_.pods.size(), terms);
    }
    if (warned_.insert(workload).second)
      admission_.warn_of_gaps(pod, problem_.shapes[shape], location_of(entry));
  }

  void add_daemon(const WorkloadEntry& entry) {
    if (entry.second.replicas == 0 || !counts_.children_of(entry).empty()) return;
    PodShape shape = daemon_shape(*entry.second.pod, counts_.newest_of(entry), admission_);
    shape.workload = workloads_.intern(Ownership::workload_of(entry));
    admission_.warn_of_gaps(*entry.second.pod, shape, location_of(entry));
    problem_.daemons.push_back({entry.first.name.name, std::move(shape)});
  }

  void add_buffer(const ObjectName& name, const BufferObject& buffer) {
    const SourceLocation location = buffer.origin.location("CapacityBuffer", name);
    const WorkloadObject* scalable =
        buffer.scalable ? find_in(inventory_.workloads, *buffer.scalable) : nullptr;
    const auto* standalone =
        find_in(inventory_.pod_templates, ObjectName{name.namespace_name, buffer.pod_template});
    if (scalable == nullptr && standalone == nullptr) {
      const std::string target = buffer.scalable
                                     ? title_of(name_of(buffer.scalable->kind), buffer.scalable->name)
                                     : title_of("PodTemplate", {name.namespace_name, buffer.pod_template});
      notices_.warn("buffers that are not planned", location,
                    target + " is not in the input, so the buffer keeps no room");
      return;
    }
    PodTemplate pod = scalable != nullptr ? *scalable->pod : **standalone;
    pod.admitted = true;  // Its pods are never created, so admission never sees them.
    PodShape shape = admission_.admit(pod, nullptr);
    const std::int64_t replicas =
        scalable != nullptr ? counts_.wanted(*inventory_.workloads.find(*buffer.scalable), options_.at_peak)
                            : 0;
    const std::int64_t count = buffer_size(buffer, replicas, shape.requests);
    if (count == 0) return;
    reserve(count, [&location] { return SourceLocation(location); });
    shape.workload = workloads_.intern(Workload{"CapacityBuffer", name.namespace_name, name.name});
    admission_.warn_of_gaps(pod, shape, location);
    const ShapeIndex index = intern(std::move(shape));
    names_.start(name, 0);
    for (std::int64_t i = 0; i < count; ++i) {
      check_stop();
      problem_.pods.push_back({.name = names_.next(), .shape = index, .buffer = true});
    }
  }

  void add_range(const WorkloadEntry& entry) {
    const std::optional<ScaleBounds> bounds = counts_.bounds_of(entry);
    if (!bounds || entry.second.pods_per_replica == 0) return;
    out_.has_range |= counts_.missing(entry, /*at_peak=*/true) != counts_.missing(entry, /*at_peak=*/false);
    const std::int64_t most = counts_.wanted(entry, /*at_peak=*/true);
    if (!bounds->most) {
      // Or lifting a limit would pass the cost gate as a saving.
      out_.assumptions[concat("The unlimited peak of ", location_of(entry).object)] = "";
      notices_.assume(
          "workloads with no maximum", location_of(entry),
          concat("may grow without limit; its peak is taken to be ", most, most == 1 ? " pod" : " pods"));
    }
    if (entry.second.is_scheduled) return;
    const WorkloadEntry* maker = &entry;
    while (!counts_.children_of(*maker).empty()) {
      maker = std::ranges::max(counts_.children_of(*maker), {},
                               [](const WorkloadEntry* child) { return child->second.replicas; });
    }
    out_.ranges.push_back({Ownership::workload_of(*maker), bounds->least, most});
  }

  const Inventory& inventory_;
  const NodesByName& nodes_;
  const AssemblyOptions& options_;
  Manifests& out_;
  Problem& problem_;
  Notices& notices_;

  Admission admission_;
  VolumeClaims volume_claims_;
  Ownership ownership_;
  WorkloadCounts counts_;
  PodNames names_;
  Numbering shape_numbers_;  // Of problem_.shapes.
  Interner<Workload> workloads_;

  // Keyed by address, so for look-up only.
  std::map<std::tuple<const PodTemplate*, std::string_view, std::string_view, bool>, Siblings> siblings_;

  // Pods with a ratio and no workload are one workload if they share labels. It takes the first one's name.
  std::map<std::pair<std::string, Labels>, std::string> bare_groups_;
  std::set<Index> warned_;  // Workloads whose gaps have been warned of.
  std::set<std::string> absent_daemon_sets_;
  std::int64_t pods_on_unknown_nodes_ = 0;
  SourceLocation first_unknown_node_;
  std::vector<NominatedPod> nominations_;
  std::int64_t reserved_ = 0;  // Pods to make.
};

}  // namespace

void assemble_pods(const Inventory& inventory, const NodesByName& nodes, ClusterAdmission cluster,
                   const AssemblyOptions& options, Manifests& out, Notices& notices) {
  assert(out.problem.pods.empty() && out.problem.shapes.empty() && out.problem.workloads.empty());
  PodAssembler(inventory, nodes, std::move(cluster), options, out, notices).run();
}

}  // namespace nodesmith
