#include "programs/controller/preflight.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "kube/access_check.hpp"
#include "kube/election.hpp"
#include "kube/node_claim_schema.hpp"
#include "kube/paths.hpp"

namespace nodesmith::program {
namespace {

std::vector<kube::Permission> writes_of(const ProgramOptions& options) {
  const ApiResource& claims = resource_of(Kind::kNodeClaim);
  const ApiResource& pools = resource_of(Kind::kNodePool);
  const ApiResource& nodes = resource_of(Kind::kNode);
  const ApiResource& pods = resource_of(Kind::kPod);
  std::vector<kube::Permission> writes = options.provider->permissions();
  writes.insert(writes.end(), {{"create", claims},
                               {"delete", claims},
                               {"patch", claims},
                               {"patch", claims, "status"},
                               {"patch", pools},
                               {"patch", pools, "status"},
                               {"patch", nodes},
                               {"delete", nodes},
                               {"create", pods, "eviction"},
                               {"delete", pods}});
  const controller::Settings& settings = options.settings;
  if (settings.placement == controller::PodPlacement::kBind) writes.push_back({"create", pods, "binding"});
  if (settings.policy.steering || settings.surge) writes.push_back({"patch", pods});
  if (settings.gates.node_overlay) writes.push_back({"patch", resource_of(Kind::kNodeOverlay), "status"});
  if (settings.gates.capacity_buffer)
    writes.push_back({"patch", resource_of(Kind::kCapacityBuffer), "status"});
  if (options.elects()) {
    for (const char* verb : {"get", "update"})
      writes.push_back({verb, kube::kLeases, "", options.lease_namespace, options.lease_name});
  }
  for (const std::string& name : options.leases_to_watch())
    writes.push_back({"list", kube::kLeases, "", "", name});
  return writes;
}

std::string error_in(const kube::AccessCheck& check) {
  if (!check.error.empty()) return check.error;
  if (!check.absent.empty()) {
    std::vector<std::string> names;
    names.reserve(check.absent.size());
    for (const ApiResource& resource : check.absent)
      names.push_back(concat(kube::full_name(resource), '/',
                             resource.api_version.substr(resource.api_version.find('/') + 1)));
    return concat("the cluster has no CRD for ", join(names, ", "),
                  "; install the Helm chart, or run: kubectl apply --server-side -f deploy/chart/crds");
  }
  if (check.denied.empty()) return "";
  std::string_view otherwise;
  if (check.denied == std::vector<std::string>{"create pods/binding"})
    otherwise = ", or use --pod-placement=scheduler";
  if (check.denied == std::vector<std::string>{"patch pods"})
    otherwise = ", or use --steering=false and no --surge";
  return concat(check.denial(), "; grant that to the controller's account, as the Helm chart's RBAC does",
                otherwise);
}

}  // namespace

void preflight(const ProgramOptions& options, const Cache& cache, kube::ApiClient& client,
               std::function<void(const std::string& error)> done) {
  std::vector<ApiResource> resources;
  for (const Kind kind : controller::kinds_to_watch(options.settings))
    resources.push_back(cache.resource(kind));
  // A review stores nothing, but it is a POST, and a dry run sends none.
  std::vector<kube::Permission> permissions;
  if (!options.settings.dry_run) {
    permissions = writes_of(options);
    for (const ApiResource& resource : resources) permissions.push_back({"watch", resource});
  }
  std::vector<std::string_view> keys = options.provider->node_claim_keys();
  keys.insert(keys.end(), {label::kNodePool, label::kInstanceType, label::kZone, label::kCapacityType});
  kube::check_access(
      client, std::move(resources), std::move(permissions),
      [&client, keys = std::move(keys), done = std::move(done)](const kube::AccessCheck& check) {
        const std::string error = error_in(check);
        error.empty() ? kube::check_node_claim_schema(client, keys, done) : done(error);
      });
}

void check_device_kinds(kube::ApiClient& client,
                        std::function<void(const std::string& why_not, const std::string& error)> done) {
  std::vector<ApiResource> resources(kDeviceKinds.size());
  std::ranges::transform(kDeviceKinds, resources.begin(), resource_of);
  kube::check_access(client, std::move(resources), {},
                     [done = std::move(done)](const kube::AccessCheck& check) {
                       if (!check.absent.empty())
                         return done("the cluster does not serve resource.k8s.io/v1", check.error);
                       done(check.denied.empty() ? "" : check.denial(), check.error);
                     });
}

}  // namespace nodesmith::program
