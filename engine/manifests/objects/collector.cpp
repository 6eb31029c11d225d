#include "manifests/objects/collector.hpp"

#include <algorithm>
#include <array>
#include <functional>
#include <tuple>
#include <utility>

#include "base/text.hpp"
#include "document/limits.hpp"
#include "document/scalars.hpp"

namespace nodesmith {
namespace {

enum class KindScope : std::uint8_t { kNamespace, kCluster };
enum class KindRole : std::uint8_t {
  kDecides,  // Two different ones of a name are an error.
  kInforms,  // Charts often repeat these with small differences, which seldom touch a plan.
  kSkipped,  // Counted as skipped, though it may give a warning or a default selector.
};

struct KnownKind {
  std::string_view kind;
  std::string_view group;
  KindReader* read;
  KindScope scope = KindScope::kNamespace;
  KindRole role = KindRole::kDecides;
  bool has_spec = true;  // Otherwise its reader checks the top-level keys, if it reads any.
};

constexpr std::string_view kKarpenter = "karpenter.sh";
constexpr std::string_view kStorage = "storage.k8s.io";
constexpr auto kKinds = std::to_array<KnownKind>({
    {"Pod", "", read_pod},
    {"Deployment", "apps", read_workload},
    {"StatefulSet", "apps", read_workload},
    {"ReplicaSet", "apps", read_workload},
    {"DaemonSet", "apps", read_workload},
    {"ReplicationController", "", read_workload},
    {"Job", "batch", read_workload},
    {"PodTemplate", "", read_standalone_template, KindScope::kNamespace, KindRole::kDecides, false},
    {"CapacityBuffer", "autoscaling.x-k8s.io", read_buffer},
    {"NodePool", kKarpenter, read_pool, KindScope::kCluster},
    {"NodeClaim", kKarpenter, read_node_claim, KindScope::kCluster},
    {"NodeOverlay", kKarpenter, read_node_overlay, KindScope::kCluster},
    {"Node", "", read_node, KindScope::kCluster},
    {"CSINode", kStorage, read_csi_node, KindScope::kCluster},
    {"PersistentVolumeClaim", "", read_volume_claim},
    {"PersistentVolume", "", read_volume, KindScope::kCluster},
    {"StorageClass", kStorage, read_storage_class, KindScope::kCluster, KindRole::kDecides, false},
    {"LimitRange", "", read_limit_range},
    {"RuntimeClass", "node.k8s.io", read_runtime_class, KindScope::kCluster, KindRole::kDecides, false},
    {"PriorityClass", "scheduling.k8s.io", read_priority_class, KindScope::kCluster, KindRole::kDecides,
     false},
    {"Namespace", "", read_namespace, KindScope::kCluster, KindRole::kInforms},
    {"PodDisruptionBudget", "policy", read_pod_disruption_budget, KindScope::kNamespace, KindRole::kSkipped,
     false},
    {"Service", "", read_service, KindScope::kNamespace, KindRole::kSkipped, false},
    {"HorizontalPodAutoscaler", "autoscaling", read_autoscaler, KindScope::kNamespace, KindRole::kSkipped,
     false},
});
static_assert(std::ranges::count_if(kKinds,
                                    [](const KnownKind& known) {
                                      return workload_kind_named(known.kind).has_value();
                                    }) == kWorkloadKindCount,
              "each WorkloadKind needs a row");
constexpr KnownKind kNodeClass{"NodeClass", "", read_node_class, KindScope::kCluster};
constexpr KnownKind kOther{"", "", nullptr, KindScope::kNamespace, KindRole::kSkipped, false};

std::string_view group_name(const KnownKind& known) { return known.group.empty() ? "v1" : known.group; }

// A custom resource's group has a dot, so one without is a typo or, as `extensions`, out of date.
bool may_be(const KnownKind& known, std::string_view group) {
  return group == known.group || group.find('.') == std::string_view::npos;
}

const KnownKind& classify(Field root, std::string_view kind, std::string_view group) {
  for (const KnownKind& known : kKinds) {
    if (known.kind == kind && may_be(known, group)) return known;
  }
  if (kind.ends_with(kNodeClass.kind)) return kNodeClass;
  std::vector<std::string_view> candidates;
  for (const KnownKind& known : kKinds) {
    if (known.role == KindRole::kDecides && may_be(known, group)) candidates.push_back(known.kind);
  }
  if (const std::string hint = suggestion(kind, candidates); !hint.empty()) {
    root["kind"].fail(concat(in_quotes(kind), " is not a kind", hint));
  }
  return kOther;
}

std::string read_name(Field field) {
  std::string name = field.string();
  if (name.empty() || name.size() > 253 || name.find_first_of("/ ") != std::string::npos) {
    field.fail(concat(in_quotes(name), " is not a valid name: 1 to 253 characters, with no space or '/'"));
  }
  return name;
}

// The API server would add a random suffix; this one follows from the content.
std::string generated_suffix(Field root) { return std::to_string(root.digest() % 90'000'000 + 10'000'000); }

ObjectName read_object_name(Field root, KindScope scope) {
  const Field metadata = root["metadata"].required();
  const bool generated = !metadata["name"] && metadata["generateName"];
  ObjectName name{.name = generated ? read_name(metadata["generateName"]) + generated_suffix(root)
                                    : read_name(metadata["name"])};
  if (scope == KindScope::kNamespace) {
    name.namespace_name =
        metadata["namespace"].text_or("").empty() ? "default" : read_name(metadata["namespace"]);
  }
  return name;
}

// Never fails: whatever is wrong with a skipped object does not matter.
ObjectName name_of_skipped(Field root, const KnownKind& known) {
  const auto text = [metadata = root["metadata"]](std::string_view key, std::string otherwise) {
    return metadata.is_map() && metadata[key].is_scalar() ? printable(metadata[key].text(), 253)
                                                          : std::move(otherwise);
  };
  ObjectName name{text("namespace", known.read != nullptr ? "default" : ""), text("name", "")};
  if (name.name.empty()) name.name = text("generateName", "") + generated_suffix(root);
  return name;
}

// Of what an object says, less the parts of its metadata that only name it or record its history.
std::uint64_t digest_of(Field root) {
  std::uint64_t digest = 0;
  const auto add = [&digest](Field part) {
    digest += part.digest() * (std::hash<std::string_view>{}(part.key()) | 1U);
  };
  for (const Field entry : root.entries()) {
    if (entry.key() == "metadata" && entry.is_map()) {
      for (const std::string_view key : {"labels", "annotations", "ownerReferences", "deletionTimestamp"})
        add(entry[key]);
    } else if (entry.key() != "kind" && entry.key() != "apiVersion") {
      add(entry);
    }
  }
  return digest;
}

std::int64_t version_of(Field root) {
  return parse_integer(root["metadata"].text_at("resourceVersion")).value_or(0);
}

// Files joined without `---` read as one map, of which only the last object would be left.
void check_single_object(Field root) {
  bool has_kind = false;
  for (const Field entry : root.entries()) {
    if (entry.key() == "kind" && std::exchange(has_kind, true)) {
      entry.fail("is given twice; is a line of --- missing between two objects?");
    }
  }
}

// The readers take time quadratic in the length of some lists.
void check_entry_counts(const Document& document) {
  for (std::uint32_t index = 0; document.values.size() > limit::kEntries && index < document.values.size();
       ++index) {
    if (document.values[index].extent <= limit::kEntries) continue;
    const Field field(document, index);
    if ((field.is_map() ? field.entries() : field.items()).size() > limit::kEntries) {
      field.fail(concat("has more entries than the limit of ", limit::kEntries));
    }
  }
}

void check_envelope(const Object& object, const KnownKind& known, Notices& notices) {
  if (known.has_spec) object.root.check_keys({"apiVersion", "kind", "metadata", "spec", "status"}, notices);
  object.metadata().check_keys(
      {"name", "namespace", "labels", "annotations", "uid", "resourceVersion", "creationTimestamp",
       "generateName", "ownerReferences", "generation", "finalizers", "managedFields", "deletionTimestamp",
       "deletionGracePeriodSeconds", "selfLink"},
      notices);
  if (const Field version = object.root["apiVersion"];
      version && &known != &kNodeClass && object.group != known.group) {
    notices.warn("wrong API versions", version.location(),
                 concat("Kubernetes has no ", object.kind, " in ", in_quotes(version.text()),
                        "; read as that of ", group_name(known)));
  }
}

// Whether a custom resource looks like something that an operator turns into pods.
bool describes_pods(Field field, int depth) {  // NOLINT(misc-no-recursion)
  constexpr std::array<std::string_view, 11> kSigns{"replicas",    "containers", "instances",   "image",
                                                    "podTemplate", "nodeSets",   "tolerations", "requests",
                                                    "clusterSize", "chart",      "workloadRef"};
  if (depth == 0 || (!field.is_map() && !field.is_list())) return false;
  for (const Field child : field.is_map() ? field.entries() : field.items()) {
    if (std::ranges::find(kSigns, child.key()) != kSigns.end() || describes_pods(child, depth - 1))
      return true;
  }
  return false;
}

}  // namespace

void Collector::add(Document& document, const ObjectContext& context) {
  const Field root = document.root();
  if (!root.is_map() || (!root["kind"] && context.kind_of_list.empty())) {
    skip_kindless(root, context);
    return;
  }
  check_single_object(root);
  const std::string kind = root["kind"].string_or(printable(context.kind_of_list));
  const std::string version = root["apiVersion"].string_or(printable(context.api_version_of_list));
  const std::string_view group = group_of(version);
  const KnownKind& known = classify(root, kind, group);
  const bool skipped = known.role == KindRole::kSkipped;
  document.object = kind;
  const Object object{root,
                      group,
                      kind,
                      skipped ? name_of_skipped(root, known) : read_object_name(root, known.scope),
                      {document.file, root.line()}};
  document.object = title_of(kind, object.name);

  const bool of_any_group = &known == &kOther || &known == &kNodeClass;
  const Repeat repeat =
      note(object, concat(document.object, ' ', of_any_group ? group : ""), known.role == KindRole::kDecides);
  if (repeat == Repeat::kDropped) return;
  if (!skipped) {
    check_entry_counts(document);
    check_envelope(object, known, notices_);
  } else if (repeat == Repeat::kFirst) {
    ++skipped_[kind];
    warn_of_skipped(object);
  }
  Notices ignored;
  if (known.read != nullptr)
    known.read(object, inventory_, kind == "Pod" && follows_a_sibling(object) ? ignored : notices_);
}

Collector::Repeat Collector::note(const Object& object, std::string identity, bool decides_plan) {
  const SeenObject now{object.origin, digest_of(object.root), version_of(object.root)};
  const auto [at, is_new] = seen_.try_emplace(std::move(identity), now);
  if (is_new) return Repeat::kFirst;
  SeenObject& before = at->second;
  if (before.digest == now.digest) return Repeat::kDropped;
  const std::string conflict = concat("differs from the ", object.kind, " of the same name at ",
                                      *before.origin.file, ":", before.origin.line);
  const bool versions = before.version > 0 && now.version > 0 && before.version != now.version;
  if (decides_plan && !versions) object.root.fail(conflict + "; remove or rename one of them");
  notices_.warn("objects given twice", object.root.location(),
                conflict + (versions ? "; the newer one counts" : "; only one counts"));
  if (std::tie(now.version, now.digest) < std::tie(before.version, before.digest)) return Repeat::kDropped;
  before = now;
  return Repeat::kReplaces;
}

// A folder may well hold other YAML, such as a chart's values. A file that was named should not.
void Collector::skip_kindless(Field root, const ObjectContext& context) {
  const bool meant_as_object = root.is_map() && root["apiVersion"] && (root["metadata"] || root["spec"]);
  if (context.in_folder && !meant_as_object) {
    notices_.warn("files that are not manifests", {root.location().file},
                  "skipped what has no kind, and so is no Kubernetes object");
    return;
  }
  if (root.is_map()) root["kind"].required();
  const bool has_odd_space = root.text().find("\xC2\xA0") != std::string_view::npos;
  root.fail(concat("expected a Kubernetes object, not ", in_quotes(root.text()),
                   has_odd_space ? "; it has a non-breaking space" : ""));
}

void Collector::warn_of_skipped(const Object& object) {
  const bool custom = object.group.find('.') != std::string_view::npos && !object.group.ends_with(".k8s.io");
  if (object.kind == "CronJob") {
    notices_.warn("CronJobs", object.root.location(),
                  "its pods are not planned; add the Job that it would start");
  } else if (object.kind == "Kustomization" && object.group != "kustomize.toolkit.fluxcd.io") {
    notices_.warn("kustomizations", {*object.origin.file},
                  "a kustomization is not applied; to apply it, plan the output of `kustomize build`");
  } else if (object.group == kKarpenter) {
    notices_.warn("objects of older Karpenter versions", object.root.location(),
                  "is not read; NodePools from v1beta1 on are");
  } else if (custom && describes_pods(object.spec(), 6)) {
    notices_.warn(
        "custom resources whose pods are not planned", object.root.location(),
        "only an operator would create its pods, so they are not planned unless the input has them");
  } else if (const auto* known = std::ranges::find(kKinds, object.kind, &KnownKind::kind);
             known != kKinds.end() && known->role == KindRole::kDecides) {
    notices_.warn("wrong API versions", object.root["apiVersion"].location(),
                  concat("skipped, since only the ", object.kind, " of ", group_name(*known), " is read"));
  }
}

// The pods of one owner are alike, so only the first gives warnings.
bool Collector::follows_a_sibling(const Object& pod) {
  const Owner owner = pod.owner();
  return !owner.kind.empty() &&
         !owners_of_pods_.insert(title_of(owner.kind, {pod.name.namespace_name, owner.name})).second;
}

SortedMap<std::int64_t> Collector::skipped() const {
  SortedMap<std::int64_t> counts;
  for (const auto& [kind, count] : skipped_) counts[kind] = count;
  return counts;
}

}  // namespace nodesmith
