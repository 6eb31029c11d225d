#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/text.hpp"
#include "loader/load.hpp"
#include "support/catalogs.hpp"

// One-line manifests, to be joined with +.
namespace nodesmith::testing {

inline constexpr std::string_view kEc2Ref = "group: karpenter.k8s.aws, kind: EC2NodeClass, name: default";
inline constexpr std::string_view kKwokRef = "group: karpenter.kwok.sh, kind: KWOKNodeClass, name: default";

// Two types, each on-demand in zones a and b.
inline constexpr std::string_view kTwoTypes = R"(
- {name: c.large, architecture: amd64, operatingSystems: [linux], resources: {cpu: 2, memory: 4Gi},
   offerings: [{price: 1, zone: a, capacityType: on-demand}, {price: 2, zone: b, capacityType: on-demand}]}
- {name: m.large, architecture: amd64, operatingSystems: [linux], resources: {cpu: 2, memory: 8Gi},
   offerings: [{price: 4, zone: a, capacityType: on-demand}, {price: 4, zone: b, capacityType: on-demand}]})";

inline std::string object(std::string_view api, std::string_view kind, std::string_view name,
                          std::string_view rest) {
  return concat("--- {apiVersion: ", api, ", kind: ", kind, ", metadata: {name: ", name, "}, ", rest, "}\n");
}

inline std::string among(std::string_view key, std::string_view values, std::string_view op = "In") {
  return concat("{key: ", key, ", operator: ", op, ", values: [", values, "]}");
}

inline std::string pool(std::string_view name, std::string_view ref, std::string_view requirements = "",
                        std::string_view labels = "") {
  return object("karpenter.sh/v1", "NodePool", name,
                concat("spec: {template: {metadata: {labels: {", labels, "}}, spec: {nodeClassRef: {", ref,
                       "}, requirements: [", requirements, "]}}}"));
}

inline LoadedProblem load_text(std::string manifests, std::string_view types = "",
                               std::vector<std::string> zones = {}) {
  LoadRequest request{.sources = {Source::of_text("in.yaml", std::move(manifests))},
                      .zones = std::move(zones)};
  if (!types.empty()) request.instance_types = Source::of_text("types.json", std::string(types));
  return load(request);
}

inline const NodePool& pool_named(const LoadedProblem& loaded, std::string_view name) {
  const std::vector<NodePool>& pools = loaded.problem.pools;
  return pools.at(std::ranges::find(pools, name, &NodePool::name) - pools.begin());
}

inline std::vector<std::string> said(const LoadedProblem& loaded) { return notice_texts(loaded.notices); }

}  // namespace nodesmith::testing
