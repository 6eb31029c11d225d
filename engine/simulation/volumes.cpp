#include "simulation/volumes.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "document/json_text.hpp"

namespace nodesmith::simulation {
namespace {

using Json = nlohmann::json;

constexpr std::chrono::seconds kSchedulersPoll(1);

void select_node(ApiServer& server, const ObjectName& claim, const Json& node) {
  server.amend(Kind::kPersistentVolumeClaim, concat(claim.namespace_name, '/', claim.name),
               Json{{"metadata", {{"annotations", {{"volume.kubernetes.io/selected-node", node}}}}}}.dump());
}

}  // namespace

Duration Volumes::provision(const PodRecord& pod, const std::string& node_name) {
  Duration longest{};
  const auto resolved = shapes_.of(pod);
  for (const Volume& volume : resolved->shape.volumes) {
    const ObjectName name{pod.meta.namespace_name, volume.claim};
    const VolumeClaimObject* claim = find_in(server_.state().other_objects().volume_claims, name);
    if (claim == nullptr || !claim->spec.volume.empty()) continue;
    select_node(server_, name, node_name);
    const Duration time = random_.within(timings_.volume);
    clock_.after(time,
                 [this, name, driver = volume.driver, node_name] { make_volume(name, driver, node_name); });
    longest = std::max(longest, time + kSchedulersPoll);
  }
  return longest;
}

void Volumes::make_volume(const ObjectName& claim, const std::string& driver, const std::string& node_name) {
  const VolumeClaimObject* current = find_in(server_.state().other_objects().volume_claims, claim);
  if (current == nullptr || !current->spec.volume.empty() || current->selected_node != node_name) return;
  const auto node = server_.state().nodes.find(node_name);
  if (!node) return select_node(server_, claim, nullptr);

  const std::string name = concat("pv-", claim.namespace_name, '-', claim.name);
  const Json in_zone{{"key", label::kZone},
                     {"operator", "In"},
                     {"values", Json::array({node->meta.labels.get(label::kZone)})}};
  Json volume{{"kind", "PersistentVolume"}, {"metadata", {{"name", name}}}};
  volume["spec"] = {{"csi", {{"driver", driver}}},
                    {"claimRef", {{"namespace", claim.namespace_name}, {"name", claim.name}}}};
  volume["spec"]["nodeAffinity"]["required"]["nodeSelectorTerms"][0]["matchExpressions"][0] = in_zone;
  server_.apply(Kind::kPersistentVolume, parse_object(volume.dump()).value().root());
  server_.amend(Kind::kPersistentVolumeClaim, concat(claim.namespace_name, '/', claim.name),
                Json{{"spec", {{"volumeName", name}}}}.dump());
}

}  // namespace nodesmith::simulation
