#include <toml++/toml.h>

#include <sstream>

#include "model/text.hpp"
#include "providers/aws/launch/user_data.hpp"

namespace nodesmith::aws {
namespace {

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
