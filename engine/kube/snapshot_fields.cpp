#include "kube/snapshot_fields.hpp"

#include <algorithm>
#include <deque>
#include <map>
#include <set>

#include "base/text.hpp"
#include "document/json_text.hpp"
#include "document/parse.hpp"
#include "manifests/custom/definitions.hpp"
#include "manifests/custom/expressions.hpp"
#include "manifests/objects/kind_table.hpp"

// NOLINTBEGIN(misc-no-recursion): the parser limits nesting.
namespace nodesmith::kube {
namespace {

// What the rows of the table of kinds refer to.
constexpr const char* kParts = R"(
parts:
  - &annotations
    argocd.argoproj.io/hook: all
    autoscaling.keda.sh/paused: all
    autoscaling.keda.sh/paused-replicas: all
    cluster-autoscaler.kubernetes.io/safe-to-evict: all
    cluster-autoscaler.kubernetes.io/scale-down-disabled: all
    config.linkerd.io/proxy-cpu-limit: all
    config.linkerd.io/proxy-cpu-request: all
    config.linkerd.io/proxy-memory-limit: all
    config.linkerd.io/proxy-memory-request: all
    controller.kubernetes.io/pod-deletion-cost: all
    helm.sh/hook: all
    karpenter.sh/do-not-disrupt: all
    karpenter.sh/nodepool-hash: all
    karpenter.sh/nodepool-hash-version: all
    leaderworkerset.sigs.k8s.io/size: all
    linkerd.io/inject: all
    nodesmith.io/gang: all
    nodesmith.io/pod-deletion-cost: all
    nodesmith.io/spread: all
    resource.kubernetes.io/pod-claim-name: all
    scheduling.k8s.io/group-name: all
    sidecar.istio.io/inject: all
    sidecar.istio.io/proxyCPU: all
    sidecar.istio.io/proxyCPULimit: all
    sidecar.istio.io/proxyMemory: all
    sidecar.istio.io/proxyMemoryLimit: all
    storageclass.beta.kubernetes.io/is-default-class: all
    storageclass.kubernetes.io/is-default-class: all
    volume.beta.kubernetes.io/storage-class: all
    volume.kubernetes.io/selected-node: all
    vpaInPlaceUpdated: all
    vpaUpdates: all
  - &metadata
    name: all
    namespace: all
    uid: all
    creationTimestamp: all
    deletionTimestamp: all
    labels: all
    annotations: *annotations
    ownerReferences: {apiVersion: all, kind: all, name: all, uid: all, controller: all}
  - &conditions {type: all, status: all, reason: all, lastTransitionTime: all}
  - &container
    name: all
    resources: all
    restartPolicy: all
    ports: {containerPort: all, hostPort: all, hostIP: all, protocol: all}
  - &container_status {name: all, resources: all, allocatedResources: all}
  - &claim
    metadata: *metadata
    spec: {accessModes: all, resources: all, selector: all, storageClassName: all, volumeMode: all, volumeName: all}
    status: {phase: all}
  - &device_claim {devices: {requests: all, constraints: all}}
  - &pod_spec
    affinity: all
    containers: *container
    initContainers: *container
    hostNetwork: all
    nodeName: all
    nodeSelector: all
    overhead: all
    preemptionPolicy: all
    priority: all
    priorityClassName: all
    resourceClaims: {name: all, resourceClaimName: all, resourceClaimTemplateName: all}
    resources: all
    restartPolicy: all
    runtimeClassName: all
    schedulerName: all
    schedulingGates: all
    schedulingGroup: all
    terminationGracePeriodSeconds: all
    tolerations: all
    topologySpreadConstraints: all
    volumes: {name: all, persistentVolumeClaim: {claimName: all}, ephemeral: {volumeClaimTemplate: *claim}}
    workloadRef: all
  - &template {metadata: *metadata, spec: *pod_spec}

of_pods: [*template, *claim, {requests: all, limits: all}]
)";

// By kind, in the form that to_json() takes.
Field allowed_fields() {
  static const std::vector<Document> allowed = [] {
    std::string text = kParts;
    for (const KnownKind& known : known_kinds()) {
      if (known.snapshot_fields != nullptr)
        text += concat(known.resource.kind, ": {metadata: *metadata, <<: ", known.snapshot_fields, "}\n");
    }
    return parse_documents(Source::of_text("allow-list", text));
  }();
  return allowed.front().root();
}

// A custom object may have the parts of a pod anywhere, so its keys are allowed by name, wherever they stand:
// those that a pod keeps, and those that the paths of its definition name. All below another key is dropped.
class AllowedKeys {
 public:
  explicit AllowedKeys(Field definition) {
    for (const Field part : allowed_fields()["of_pods"].items()) add_keys(part);
    add_paths(definition);
  }

  [[nodiscard]] std::string filtered(Field value) const {
    if (!value.is_map() && !value.is_list()) return to_json(value);
    std::vector<std::string> parts;
    if (value.is_list()) {
      for (const Field item : value.items()) parts.push_back(filtered(item));
      return concat('[', join(parts, ","), ']');
    }
    for (const Field entry : value.entries()) {
      // The keys of a map of roles are the user's own, and each role has a template.
      const bool is_role = entry.is_map() && entry["template"].is_map() && named_.contains(value.key());
      if (whole_.contains(entry.key())) {
        parts.push_back(concat(json_string(entry.key()), ':', to_json(entry)));
      } else if (is_role || named_.contains(entry.key())) {
        parts.push_back(concat(json_string(entry.key()), ':', filtered(entry)));
      }
    }
    return concat('{', join(parts, ","), '}');
  }

 private:
  void add_keys(Field allowed) {
    for (const Field entry : allowed.entries()) {
      (entry.is_map() ? named_ : whole_).emplace(entry.key());
      if (entry.is_map()) add_keys(entry);
    }
  }

  void add_paths(Field expression) {
    if (is_path(expression)) {
      const std::vector<PathStep> steps = parse_path(expression);
      for (std::size_t at = 1; at < steps.size(); ++at) named_.insert(steps[at].key);
    } else if (expression && !expression.is_scalar()) {
      for (const Field part : expression.is_map() ? expression.entries() : expression.items())
        add_paths(part);
    }
  }

  std::set<std::string, std::less<>> whole_;
  std::set<std::string, std::less<>> named_;
};

std::vector<ApiResource> rows_of_snapshot(bool optional) {
  std::vector<ApiResource> resources;
  for (const KnownKind& known : known_kinds()) {
    if (known.snapshot_fields != nullptr && known.is_optional == optional)
      resources.push_back(known.resource);
  }
  std::ranges::sort(resources, {}, &ApiResource::kind);
  return resources;
}

}  // namespace

std::vector<ApiResource> snapshot_resources() { return rows_of_snapshot(/*optional=*/false); }

std::vector<ApiResource> optional_snapshot_resources() {
  static std::deque<std::string> api_versions;
  static const std::vector<ApiResource> resources = [] {
    std::vector<ApiResource> all = rows_of_snapshot(/*optional=*/true);
    for (const auto& [kind, definition] : built_in_definitions()) {
      for (const Field version : definition["versions"].items()) {
        const std::string& api_version =
            api_versions.emplace_back(concat(definition["group"].text(), '/', version.text()));
        all.push_back({definition["kind"].text(), api_version, definition["plural"].text(), true});
      }
    }
    return all;
  }();
  return resources;
}

std::string snapshot_json(Field object, const ApiResource& resource) {
  static const std::map<WorkloadKind, AllowedKeys> custom = [] {
    std::map<WorkloadKind, AllowedKeys> all;
    for (const auto& [kind, definition] : built_in_definitions()) {
      if (definition["plural"]) all.emplace(kind, definition);
    }
    return all;
  }();
  const AllowedKeys* keys = find_in(custom, WorkloadKind(group_of(resource.api_version), resource.kind));
  if (keys == nullptr) return to_json(object, allowed_fields()[resource.kind].required());
  std::vector<std::string> parts;
  for (const std::string_view key : {"metadata", "spec", "status"}) {
    if (object[key]) parts.push_back(concat('"', key, "\":", keys->filtered(object[key])));
  }
  return concat('{', join(parts, ","), '}');
}

}  // namespace nodesmith::kube
// NOLINTEND(misc-no-recursion)
