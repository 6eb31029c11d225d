#include <toml++/toml.h>

#include <algorithm>
#include <sstream>

#include "base/text.hpp"
#include "document/scalars.hpp"
#include "providers/aws/launch/user_data.hpp"

namespace nodesmith::aws {
namespace {

// Those of the Kubernetes model in bottlerocket-os/bottlerocket-settings-sdk at c135bcbc, and of Karpenter
// v1.14.
constexpr std::string_view kKubernetesSettings =
    "allowed-unsafe-sysctls api-server authentication-mode bootstrap-token cloud-provider "
    "cluster-certificate cluster-dns-ip cluster-domain cluster-name container-log-max-files "
    "container-log-max-size container-log-max-workers container-log-monitor-interval "
    "cpu-cfs-quota-enforced cpu-manager-policy cpu-manager-policy-options cpu-manager-reconcile-period "
    "credential-providers device-ownership-from-security-context event-burst event-qps eviction-hard "
    "eviction-max-pod-grace-period eviction-soft eviction-soft-grace-period fail-cgroup-v1 fail-cgroupv1 "
    "hostname-override hostname-override-source ids-per-pod image-gc-high-threshold-percent "
    "image-gc-low-threshold-percent image-maximum-gc-age image-minimum-gc-age kube-api-burst kube-api-qps "
    "kube-reserved log-level max-parallel-image-pulls max-pods memory-manager-policy "
    "memory-manager-reserved-memory memory-swap-behavior node-ip node-labels node-taints "
    "pod-infra-container-image pod-pids-limit provider-id registry-burst registry-qps reserved-cpus "
    "seccomp-default server-certificate server-key server-tls-bootstrap shutdown-grace-period "
    "shutdown-grace-period-for-critical-pods single-process-oom-kill standalone-mode static-pods "
    "static-pods-enabled system-reserved topology-manager-policy topology-manager-policy-options "
    "topology-manager-scope";

// `known` is a list of words. The paths of the other keys are added to `removed`.
void remove_unknown(toml::table* table, const std::string& path, std::string_view known,
                    std::vector<std::string>& removed) {
  if (table == nullptr) return;
  const std::vector<std::string_view> words = split(known, ' ');
  for (auto entry = table->begin(); entry != table->end();) {
    const std::string_view key = entry->first.str();
    if (std::ranges::count(words, key) > 0) {
      ++entry;
      continue;
    }
    removed.push_back(concat(path, '.', printable(key), suggestion(key, words)));
    entry = table->erase(entry);
  }
}

std::vector<std::string> remove_unknown_settings(toml::table& root) {
  const std::string path = "settings.kubernetes";
  const auto kubernetes = root["settings"]["kubernetes"];
  std::vector<std::string> removed;
  remove_unknown(kubernetes.as_table(), path, kKubernetesSettings, removed);
  remove_unknown(kubernetes["topology-manager-policy-options"].as_table(),
                 path + ".topology-manager-policy-options",
                 "max-allowable-numa-nodes prefer-closest-numa-nodes", removed);
  // These hold tables under names that the user chooses.
  for (const auto& [setting, known] :
       Pairs{{"credential-providers", "cache-duration enabled environment image-patterns"},
             {"memory-manager-reserved-memory", "enabled hugepages-1Gi hugepages-2Mi memory"},
             {"static-pods", "enabled manifest"}}) {
    toml::table* named = kubernetes[setting].as_table();
    if (named == nullptr) continue;
    for (auto&& [name, value] : *named)
      remove_unknown(value.as_table(), concat(path, '.', setting, '.', printable(name.str())), known,
                     removed);
  }
  return removed;
}

toml::table& table_in(toml::table& parent, std::string_view key, Field source) {
  toml::table* table = parent.emplace<toml::table>(key).first->second.as_table();
  if (table == nullptr) source.fail(concat("in its TOML, ", key, " must be a table"));
  table->is_inline(false);
  return *table;
}

void set_kubelet(toml::table& kubernetes, Field kubelet) {
  for (const auto& [key, name] : Pairs{{"systemReserved", "system-reserved"},
                                       {"kubeReserved", "kube-reserved"},
                                       {"evictionHard", "eviction-hard"},
                                       {"evictionSoft", "eviction-soft"},
                                       {"evictionSoftGracePeriod", "eviction-soft-grace-period"}}) {
    toml::table table;
    for (const Field entry : kubelet[key].entries()) table.insert(entry.key(), text_of(entry));
    if (!table.empty()) kubernetes.insert_or_assign(name, std::move(table));
  }
  if (const Field value = kubelet["evictionMaxPodGracePeriod"])
    kubernetes.insert_or_assign("eviction-max-pod-grace-period", value.integer());
  if (const Field value = kubelet["imageGCHighThresholdPercent"])
    kubernetes.insert_or_assign("image-gc-high-threshold-percent", text_of(value));
  if (const Field value = kubelet["imageGCLowThresholdPercent"])
    kubernetes.insert_or_assign("image-gc-low-threshold-percent", text_of(value));
  if (const Field value = kubelet["cpuCFSQuota"])
    kubernetes.insert_or_assign("cpu-cfs-quota-enforced", value.boolean());
}

// From 1.46 on, `bind` knows the directories by itself.
bool binds_by_default(std::string_view alias) {
  std::string_view version = alias.substr(alias.find('@') + 1);
  if (version == "latest") return true;
  if (version.starts_with('v')) version.remove_prefix(1);
  const std::vector<std::string_view> parts = split(version, '.');
  return parts.size() >= 2 &&
         std::pair(parse_integer(parts[0]).value_or(0), parse_integer(parts[1]).value_or(0)) >=
             std::pair<std::int64_t, std::int64_t>(1, 46);
}

toml::table raid_commands(std::string_view alias) {
  toml::array bind{"apiclient", "ephemeral-storage", "bind"};
  if (!binds_by_default(alias)) {
    for (const char* word : {"--dirs", "/var/lib/containerd", "/var/lib/kubelet", "/var/log/pods"})
      bind.push_back(word);
  }
  return toml::table{{"commands", toml::array{toml::array{"apiclient", "ephemeral-storage", "init"}, bind}},
                     {"mode", "always"},
                     {"essential", true}};
}

}  // namespace

std::vector<std::string> unknown_bottlerocket_settings(std::string_view user_data) {
  try {
    toml::table root = toml::parse(user_data);
    return remove_unknown_settings(root);
  } catch (const toml::parse_error&) {
    return {};
  }
}

std::string bottlerocket_user_data(const Bootstrap& bootstrap) {
  const Field source = bootstrap.node_class.spec()["userData"];
  toml::table root;
  try {
    root = toml::parse(source.text_or(""));
  } catch (const toml::parse_error& error) {
    // The description may quote the text, which may hold a password.
    source.fail(concat("is not valid TOML, at line ", error.source().begin.line, " and column ",
                       error.source().begin.column));
  }
  remove_unknown_settings(root);
  toml::table& settings = table_in(root, "settings", source);
  toml::table& kubernetes = table_in(settings, "kubernetes", source);
  for (const auto& [key, value] : Pairs{{"cluster-name", bootstrap.cluster_name},
                                        {"api-server", bootstrap.cluster.endpoint},
                                        {"cluster-certificate", bootstrap.cluster.ca_bundle},
                                        {"cluster-dns-ip", bootstrap.dns_address()}}) {
    if (!value.empty()) kubernetes.insert_or_assign(key, value);
  }
  kubernetes.insert_or_assign("max-pods", bootstrap.max_pods);
  toml::table& labels = table_in(kubernetes, "node-labels", source);
  for (const auto& [key, value] : bootstrap.labels) labels.insert_or_assign(key, value);
  toml::table taints;
  for (const Taint& taint : bootstrap.taints)
    taints.emplace<toml::array>(taint.key).first->second.as_array()->push_back(
        concat(taint.value, ':', name_of(taint.effect)));
  kubernetes.insert_or_assign("node-taints", std::move(taints));
  set_kubelet(kubernetes, bootstrap.kubelet());
  if (bootstrap.node_class.model.raid0) {
    table_in(settings, "bootstrap-commands", source)
        .insert_or_assign("000-mount-instance-storage", raid_commands(bootstrap.node_class.alias()));
  }
  std::ostringstream out;
  out << toml::toml_formatter(root, toml::format_flags::allow_unicode_strings) << '\n';
  return out.str();
}

}  // namespace nodesmith::aws
