#include "manifests/objects/pod_template.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <stdexcept>
#include <tuple>

#include "base/text.hpp"
#include "document/scalars.hpp"
#include "manifests/objects/ratio.hpp"
#include "manifests/objects/service_mesh.hpp"
#include "manifests/values.hpp"

namespace nodesmith {
namespace {

void check_spec_keys(Field spec, Notices& notices) {
  spec.check_keys({"containers",
                   "nodeName",
                   "volumes",
                   "tolerations",
                   "restartPolicy",
                   "dnsPolicy",
                   "priority",
                   "schedulerName",
                   "securityContext",
                   "serviceAccount",
                   "serviceAccountName",
                   "terminationGracePeriodSeconds",
                   "enableServiceLinks",
                   "preemptionPolicy",
                   "affinity",
                   "nodeSelector",
                   "topologySpreadConstraints",
                   "initContainers",
                   "priorityClassName",
                   "imagePullSecrets",
                   "automountServiceAccountToken",
                   "activeDeadlineSeconds",
                   "dnsConfig",
                   "ephemeralContainers",
                   "hostAliases",
                   "hostIPC",
                   "hostNetwork",
                   "hostPID",
                   "hostUsers",
                   "hostname",
                   "hostnameOverride",
                   "os",
                   "overhead",
                   "readinessGates",
                   "resourceClaims",
                   "resources",
                   "runtimeClassName",
                   "schedulingGates",
                   "schedulingGroup",
                   "setHostnameAsFQDN",
                   "shareProcessNamespace",
                   "subdomain",
                   "workloadRef"},
                  notices);
}

std::optional<RatioSpread> read_ratio(Field annotations, std::string* message, Notices& notices) {
  std::optional<RatioSpread> ratio;
  for (const Field annotation : annotations.entries()) {
    if (annotation.key() == kRatioAnnotation) {
      try {
        ratio = parse_ratio(annotation.text());
      } catch (const std::invalid_argument& error) {
        if (message == nullptr) annotation.fail(error.what());
        *message = error.what();
      }
    } else if (annotation.key() != kGangAnnotation &&
               (annotation.key().starts_with("nodesmith") || annotation.key().ends_with("/spread"))) {
      const std::string hint = suggestion(annotation.key(), std::array{kRatioAnnotation});
      if (!hint.empty())
        notices.warn("unknown fields", annotation.location(), "unknown annotation, ignored" + hint);
    }
  }
  return ratio;
}

void read_host_ports(Field container, PodTemplate& pod, Notices& notices) {
  constexpr int kHighestPort = 65535;
  for (const Field port : container["ports"].items()) {
    port.check_keys({"containerPort", "name", "protocol", "hostPort", "hostIP"}, notices);
    int number = port["hostPort"].int_or(0, 0, kHighestPort);
    if (number == 0 && pod.host_network) number = port["containerPort"].int_or(0, 0, kHighestPort);
    if (number == 0) continue;
    HostPort& held =
        pod.shape.host_ports.emplace_back(HostPort{.port = number, .ip = port["hostIP"].string_or("")});
    if (held.ip == "0.0.0.0" || held.ip == "::") held.ip.clear();
    if (const Field protocol = port["protocol"]; !protocol.text_or("").empty()) {
      std::ignore = protocol.one_of({"TCP", "UDP", "SCTP"});
      held.protocol = protocol.string();
    }
  }
}

void read_claims(Field spec, PodTemplate& pod, Notices& notices) {
  pod.claims = read_pod_claims(spec["resourceClaims"], notices);
  for (const Field list : {spec["containers"], spec["initContainers"]}) {
    for (const Field container : list.items()) {
      for (const Field use : container["resources"]["claims"].items()) {
        const std::string name = use["name"].string();
        if (std::ranges::count(pod.claims, name, &PodClaim::name) == 0) pod.claims.push_back({name});
      }
    }
  }
}

// By the marks of the three schedulers that have PodGroups, and of the two operators.
std::string gang_of(Field metadata, Field spec) {
  const Field labels = metadata["labels"];
  const Field annotations = metadata["annotations"];
  if (const std::string_view gang = annotations.text_at(kGangAnnotation); !gang.empty())
    return std::string(gang);
  if (const Field workload = spec["workloadRef"]; workload.is_map()) {
    const std::string_view replica = workload.text_at("podGroupReplicaKey");
    return concat("PodGroup ", workload.text_at("name"), '/', workload.text_at("podGroup"),
                  replica.empty() ? "" : "/", replica);
  }
  for (const std::string_view name :
       {spec["schedulingGroup"].text_at("podGroupName"), labels.text_at("scheduling.x-k8s.io/pod-group"),
        annotations.text_at("scheduling.k8s.io/group-name")}) {
    if (!name.empty()) return concat("PodGroup ", name);
  }
  if (const auto group = parse_integer(labels.text_at("leaderworkerset.sigs.k8s.io/group-index"));
      group && annotations.text_at("leaderworkerset.sigs.k8s.io/size") != "1")
    return ReplicaGang{concat("LeaderWorkerSet ", labels.text_at("leaderworkerset.sigs.k8s.io/name")), *group}
        .name();
  const std::string_view job_set = labels.text_at("jobset.sigs.k8s.io/jobset-name");
  return job_set.empty() ? "" : concat("JobSet ", job_set);
}

bool runs_to_completion(Field pod) {
  for (const Field owner : pod["metadata"]["ownerReferences"].items()) {
    if (owner["kind"].text_or("") == "Job") return true;
  }
  const std::string_view policy = pod["spec"]["restartPolicy"].text_or("");
  return policy == "Never" || policy == "OnFailure";
}

// Volume sources are many and grow, so only a typo for one that matters is reported.
void check_volume_keys(Field volume, Notices& notices) {
  constexpr std::array<std::string_view, 2> kThatMatter{"persistentVolumeClaim", "ephemeral"};
  for (const Field entry : volume.entries()) {
    if (entry.key() == "name" || entry.key() == "projected" || entry.key() == "configMap") continue;
    if (const std::string hint = suggestion(entry.key(), kThatMatter); !hint.empty()) {
      notices.warn("unknown fields", entry.location(), "unknown field" + hint);
    }
  }
}

std::vector<VolumeTemplate> read_volumes(Field list, std::optional<Field> volume_claim_templates,
                                         Notices& notices) {
  using enum VolumeTemplate::Naming;
  std::vector<VolumeTemplate> volumes;
  std::set<std::string, std::less<>> replaced;
  if (volume_claim_templates) {
    for (const Field claim : volume_claim_templates->items()) {
      volumes.push_back(
          {kStatefulSet, claim["metadata"]["name"].string(), read_volume_claim_spec(claim, notices)});
      replaced.insert(volumes.back().name);
    }
  }
  for (const Field volume : list.items()) {
    check_volume_keys(volume, notices);
    if (replaced.contains(volume["name"].text_or(""))) continue;
    if (const Field claim = volume["persistentVolumeClaim"]) {
      volumes.push_back({kClaim, claim["claimName"].string()});
    } else if (const Field ephemeral = volume["ephemeral"]) {
      volumes.push_back({kEphemeral, volume["name"].string(),
                         read_volume_claim_spec(ephemeral["volumeClaimTemplate"].required(), notices)});
    }
  }
  sort_unique(volumes);
  return volumes;
}

}  // namespace

VolumeClaimSpec read_volume_claim_spec(Field claim, Notices& notices) {
  const Field spec = claim["spec"];
  spec.check_keys({"accessModes", "resources", "storageClassName", "volumeName", "volumeMode", "selector",
                   "dataSource", "dataSourceRef", "volumeAttributesClassName"},
                  notices);
  VolumeClaimSpec read{.volume = spec["volumeName"].string_or(""),
                       .access_modes = read_access_modes(spec["accessModes"]),
                       .block = spec["volumeMode"].text_or("") == "Block",
                       .volume_labels = read_label_selector(spec["selector"], notices)};
  const Field annotated = claim["metadata"]["annotations"]["volume.beta.kubernetes.io/storage-class"];
  if (const Field name = annotated ? annotated : spec["storageClassName"]) read.storage_class = name.string();
  if (const Field size = spec["resources"]["requests"]["storage"]; size && !is_placeholder(size.text())) {
    read.size = read_quantity(size);
  }
  return read;
}

std::vector<std::string> read_access_modes(Field list) {
  for (const Field mode : list.items()) {
    std::ignore = mode.one_of({"ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany", "ReadWriteOncePod"});
  }
  std::vector<std::string> modes = read_strings(list);
  std::ranges::sort(modes);
  return modes;
}

PodTemplate read_pod_template(Field pod, const std::string& namespace_name, Notices& notices,
                              std::optional<Field> volume_claim_templates, std::string* ratio_error) {
  const Field metadata = pod["metadata"];
  const Field spec = pod["spec"].required();
  check_spec_keys(spec, notices);
  // Inner types are named: GCC 12 destroys a bare braced member twice if a later initializer throws.
  PodTemplate read{
      .shape = PodShape{.namespace_name = namespace_name,
                        .labels = read_labels(metadata["labels"]),
                        .node_selector = read_node_selector(spec["nodeSelector"]),
                        .tolerations = read_tolerations(spec["tolerations"], notices),
                        .ratio = read_ratio(metadata["annotations"], ratio_error, notices)},
      .requests = read_pod_requests(pod, notices),
      .spreads = read_spreads(spec["topologySpreadConstraints"], notices),
      .volumes = read_volumes(spec["volumes"], volume_claim_templates, notices),
      .priority_class = spec["priorityClassName"].string_or(""),
      .runtime_class = spec["runtimeClassName"].string_or(""),
      .host_network = spec["hostNetwork"].boolean_or(false),
      .gated = !spec["schedulingGates"].items().empty(),
  };
  if (const Field priority = spec["priority"]) read.priority = priority.int_or(0);
  read_affinity(spec["affinity"], read, notices);
  for (const Field container : spec["containers"].items()) read_host_ports(container, read, notices);
  for (const Field container : spec["initContainers"].items()) {
    if (is_sidecar(container)) read_host_ports(container, read, notices);
  }
  read.mesh_annotations = read_mesh_annotations(metadata["annotations"], notices);
  read.has_mesh_proxy = has_mesh_proxy(spec);
  read.shape.runs_to_completion = runs_to_completion(pod);
  read.shape.may_preempt = spec["preemptionPolicy"].text_or("") != "Never";
  read.shape.in_scheduling_group = spec["workloadRef"] || spec["schedulingGroup"];
  read.shape.gang = printable(gang_of(metadata, spec), 600);
  read_claims(spec, read, notices);
  return read;
}

std::vector<PodClaim> read_pod_claims(Field list, Notices& notices) {
  std::vector<PodClaim> claims;
  for (const Field entry : list.items()) {
    entry.check_keys({"name", "resourceClaimName", "resourceClaimTemplateName"}, notices);
    const Field of_template = entry["resourceClaimTemplateName"];
    const Field source = of_template ? of_template : entry["resourceClaimName"];
    if (of_template && entry["resourceClaimName"])
      entry.fail("may have only one of resourceClaimName and resourceClaimTemplateName");
    claims.push_back({entry["name"].string(), source.string_or(""), static_cast<bool>(of_template)});
  }
  return claims;
}

std::optional<ReplicaGang> ReplicaGang::parse(std::string_view gang) {
  const std::vector<std::string_view> words = split(gang, ' ');
  const auto replica = words.size() == 5 && words[0] == "group" ? parse_integer(words[1]) : std::nullopt;
  if (!replica) return std::nullopt;
  return ReplicaGang{concat(words[3], ' ', words[4]), *replica};
}

std::string ReplicaGang::name() const { return concat("group ", replica, " of ", owner); }

}  // namespace nodesmith
