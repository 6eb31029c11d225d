#include "providers/aws/launch/user_data.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "document/parse.hpp"

namespace nodesmith::aws {
namespace {

constexpr std::string_view kShellType = R"(text/x-shellscript; charset="us-ascii")";
constexpr std::string_view kNodeConfigType = "application/node.eks.aws";

// A key of `spec.kubelet`, and the flag that it becomes. `relation` joins the keys and values of a map.
struct KubeletFlag {
  std::string_view key;
  std::string_view name;
  char relation = '=';
};
constexpr std::array<KubeletFlag, 10> kKubeletFlags{
    {{"podsPerCore", "pods-per-core"},
     {"systemReserved", "system-reserved"},
     {"kubeReserved", "kube-reserved"},
     {"evictionHard", "eviction-hard", '<'},
     {"evictionSoft", "eviction-soft", '<'},
     {"evictionSoftGracePeriod", "eviction-soft-grace-period"},
     {"evictionMaxPodGracePeriod", "eviction-max-pod-grace-period"},
     {"imageGCHighThresholdPercent", "image-gc-high-threshold"},
     {"imageGCLowThresholdPercent", "image-gc-low-threshold"},
     {"cpuCFSQuota", "cpu-cfs-quota"}}};

std::string replaced(std::string_view text, char from, std::string_view to) {
  std::string out;
  for (const char c : text) c == from ? out += to : out += c;
  return out;
}

std::string shell_quoted(std::string_view text) {
  return concat('\'', replaced(text, '\'', R"('\'')"), '\'');
}

std::string powershell_quoted(std::string_view text) {
  return concat('\'', replaced(text, '\'', "''"), '\'');
}

// A part is its headers, an empty line and its content.
std::string part_of(std::string_view type, std::string_view content) {
  return concat("Content-Type: ", type, "\n\n", content);
}

std::string boundary_in(std::string_view headers) {
  const std::string lower = lower_case(headers);
  constexpr std::string_view kKey = "boundary=";
  const std::size_t key = lower.find(kKey);
  if (lower.find("multipart/") == std::string::npos || key == std::string::npos) return "";
  const std::string_view value = headers.substr(key + kKey.size());
  if (value.starts_with('"')) return std::string(value.substr(1, value.find('"', 1) - 1));
  return std::string(value.substr(0, value.find_first_of("; \t\n")));
}

std::vector<std::string> split_multipart(std::string_view text, Field source) {
  const std::string boundary = boundary_in(text.substr(0, text.find("\n\n")));
  if (boundary.empty()) source.fail("starts as MIME, so it must be multipart and have a boundary");
  std::vector<std::string> parts;
  for (const std::string_view line : split(text, '\n')) {
    const std::string_view bare = line.substr(0, line.find_last_not_of(" \t") + 1);
    if (bare == concat("--", boundary, "--")) break;
    if (bare == concat("--", boundary)) {
      parts.emplace_back();
    } else if (!parts.empty()) {
      parts.back() += concat(line, '\n');
    }
  }
  if (parts.empty()) source.fail(concat("has no part that starts with --", boundary));
  // The line break before a boundary belongs to the boundary.
  for (std::string& part : parts) part.resize(part.empty() ? 0 : part.size() - 1);
  return parts;
}

bool is_yaml_map(const std::string& text) {
  if (text.starts_with("#!")) return false;  // A script can look like one.
  try {
    const std::vector<Document> documents = parse_documents(Source::of_text("", text));
    return !documents.empty() && documents.front().root().is_map();
  } catch (const InputError&) {
    return false;
  }
}

std::vector<std::string> own_parts(const Bootstrap& bootstrap) {
  const Field source = bootstrap.node_class.spec()["userData"];
  const std::string text = replaced(source.text_or(""), '\r', "");
  const std::string start = lower_case(trimmed(text));
  if (start.empty()) return {};
  if (start.starts_with("mime-version:") || start.starts_with("content-type:"))
    return split_multipart(trimmed(text), source);
  const bool is_config = bootstrap.node_class.model.family == AmiFamily::kAl2023 && is_yaml_map(text);
  return {part_of(is_config ? kNodeConfigType : kShellType, text)};
}

std::string multipart(const Bootstrap& bootstrap, const std::string& last_part) {
  std::vector<std::string> parts = own_parts(bootstrap);
  parts.push_back(last_part);
  std::string boundary = "//";
  const auto has_boundary = [&](const std::string& part) {
    return part.find("\n--" + boundary) != std::string::npos;
  };
  while (std::ranges::any_of(parts, has_boundary)) boundary += '/';
  std::string out =
      concat("MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=\"", boundary, "\"\n\n");
  for (const std::string& part : parts) out += concat("--", boundary, '\n', part, '\n');
  return concat(out, "--", boundary, "--\n");
}

std::string labels_flag(const Labels& labels) {
  std::vector<std::string> pairs;
  for (const auto& [key, value] : labels) pairs.push_back(concat(key, '=', value));
  return concat("--node-labels=\"", join(pairs, ","), '"');
}

// For the families whose kubelet is configured by flags.
std::string kubelet_flags(const Bootstrap& bootstrap) {
  std::vector<std::string> taints;
  taints.reserve(bootstrap.taints.size());
  for (const Taint& taint : bootstrap.taints)
    taints.push_back(concat(taint.key, '=', taint.value, ':', name_of(taint.effect)));
  std::string flags = concat(labels_flag(bootstrap.labels), " --register-with-taints=\"", join(taints, ","),
                             "\" --max-pods=", bootstrap.max_pods);
  for (const auto& [key, name, relation] : kKubeletFlags) {
    const Field value = bootstrap.kubelet()[key];
    if (value.is_scalar()) flags += concat(" --", name, '=', value.text());
    if (!value.is_map() || value.entries().empty()) continue;
    std::vector<std::string> pairs;
    for (const Field entry : value.entries()) pairs.push_back(concat(entry.key(), relation, entry.text()));
    flags += concat(" --", name, "=\"", join(pairs, ","), '"');
  }
  return flags;
}

// Values are written as JSON, which YAML reads.
std::string node_config(const Bootstrap& bootstrap) {
  SortedMap<std::string> config;
  if (const std::string dns = bootstrap.dns_address(); !dns.empty())
    config["clusterDNS"] = concat('[', json_string(dns), ']');
  for (const Field entry : bootstrap.kubelet().entries()) config[entry.key()] = json_of(entry);
  config["maxPods"] = std::to_string(bootstrap.max_pods);
  std::vector<std::string> taints;
  for (const Field own : bootstrap.kubelet()["registerWithTaints"].items()) taints.push_back(json_of(own));
  for (const Taint& taint : bootstrap.taints) {
    Pairs members{{"key", json_string(taint.key)}, {"effect", json_string(name_of(taint.effect))}};
    if (!taint.value.empty()) members.emplace_back("value", json_string(taint.value));
    taints.push_back(json_object(members));
  }
  config["registerWithTaints"] = json_list(taints);

  const ClusterFacts& cluster = bootstrap.cluster;
  std::string out = concat("apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\nspec:\n  cluster:",  //
                           "\n    name: ", json_string(bootstrap.cluster_name),                       //
                           "\n    apiServerEndpoint: ", json_string(cluster.endpoint),                //
                           "\n    certificateAuthority: ", json_string(cluster.ca_bundle),            //
                           "\n    cidr: ", json_string(cluster.service_cidr), '\n');
  if (bootstrap.node_class.model.raid0) out += "  instance:\n    localStorage:\n      strategy: RAID0\n";
  out += "  kubelet:\n    config:\n";
  for (const auto& [key, value] : config)
    out += concat("      ", percent_encoded(key) == key ? key : json_string(key), ": ", value, '\n');
  return concat(out, "    flags:\n    - ", json_string(labels_flag(bootstrap.labels)), '\n');
}

std::string al2_script(const Bootstrap& bootstrap) {
  std::string command = concat("/etc/eks/bootstrap.sh ", shell_quoted(bootstrap.cluster_name),
                               " --apiserver-endpoint ", shell_quoted(bootstrap.cluster.endpoint));
  const auto add = [&command](std::string_view flag, std::string_view value) {
    if (!value.empty()) command += concat(" \\\n", flag, ' ', value);
  };
  const std::string dns = bootstrap.dns_address();
  if (!bootstrap.cluster.ca_bundle.empty())
    command += " --b64-cluster-ca " + shell_quoted(bootstrap.cluster.ca_bundle);
  add("--ip-family", bootstrap.cluster.is_ipv6() || dns.find(':') != std::string::npos ? "ipv6" : "");
  add("--dns-cluster-ip", dns.empty() ? "" : shell_quoted(dns));
  add("--use-max-pods", "false");
  add("--kubelet-extra-args", shell_quoted(kubelet_flags(bootstrap)));
  add("--local-disks", bootstrap.node_class.model.raid0 ? "raid0" : "");
  return concat("#!/bin/bash -xe\nexec > >(tee /var/log/user-data.log) 2>&1\n", command, '\n');
}

std::string windows_script(const Bootstrap& bootstrap) {
  std::string command = R"(& "$env:ProgramFiles\Amazon\EKS\Start-EKSBootstrap.ps1")";
  for (const auto& [flag, value] : Pairs{{"EKSClusterName", bootstrap.cluster_name},
                                         {"APIServerEndpoint", bootstrap.cluster.endpoint},
                                         {"Base64ClusterCA", bootstrap.cluster.ca_bundle},
                                         {"KubeletExtraArgs", kubelet_flags(bootstrap)},
                                         {"DNSClusterIP", bootstrap.dns_address()}}) {
    if (!value.empty()) command += concat(" -", flag, ' ', powershell_quoted(value));
  }
  const std::string_view own = bootstrap.node_class.spec()["userData"].text_or("");
  return concat("<powershell>\n", own, own.empty() ? "" : "\n", command, "\n</powershell>");
}

}  // namespace

std::string Bootstrap::dns_address() const {
  const Field::Children own = kubelet()["clusterDNS"].items();
  return own.empty() ? cluster.dns_address : text_of(*own.begin());
}

bool is_portable_kubelet_setting(std::string_view key) {
  return key == "clusterDNS" || key == "maxPods" ||
         std::ranges::count(kKubeletFlags, key, &KubeletFlag::key) > 0;
}

std::string user_data(const Bootstrap& bootstrap) {
  switch (bootstrap.node_class.model.family) {
    case AmiFamily::kAl2023:
      return multipart(bootstrap, part_of(kNodeConfigType, node_config(bootstrap)));
    case AmiFamily::kAl2:
      return multipart(bootstrap, part_of(kShellType, al2_script(bootstrap)));
    case AmiFamily::kBottlerocket:
      return bottlerocket_user_data(bootstrap);
    case AmiFamily::kCustom:
      return text_of(bootstrap.node_class.spec()["userData"]);
    default:
      return windows_script(bootstrap);
  }
}

}  // namespace nodesmith::aws
