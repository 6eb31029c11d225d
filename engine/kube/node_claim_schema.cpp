#include "kube/node_claim_schema.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.hpp"
#include "document/json_text.hpp"
#include "document/scalars.hpp"
#include "kube/paths.hpp"
#include "kube/string_rule.hpp"

namespace nodesmith::kube {
namespace {

// Those that the controller writes and reads back.
constexpr std::array<std::string_view, 17> kFields{"spec.expireAfter",
                                                   "spec.nodeClassRef.name",
                                                   "spec.requirements.key",
                                                   "spec.requirements.minValues",
                                                   "spec.requirements.operator",
                                                   "spec.requirements.values",
                                                   "spec.resources.requests",
                                                   "spec.startupTaints",
                                                   "spec.taints",
                                                   "spec.terminationGracePeriod",
                                                   "status.allocatable",
                                                   "status.capacity",
                                                   "status.conditions",
                                                   "status.imageID",
                                                   "status.lastPodEventTime",
                                                   "status.nodeName",
                                                   "status.providerID"};
constexpr std::array<std::string_view, 3> kAlwaysInSpec{"expireAfter", "nodeClassRef", "requirements"};

bool keeps(Field schema, std::string_view path) {
  while (!path.empty()) {
    if (schema["items"]) schema = schema["items"];
    const std::string_view name = path.substr(0, path.find('.'));
    if (!schema["properties"][name]) return schema["x-kubernetes-preserve-unknown-fields"].boolean_or(false);
    schema = schema["properties"][name];
    path.remove_prefix(std::min(name.size() + 1, path.size()));
  }
  return true;
}

}  // namespace

std::vector<std::string> node_claim_schema_errors(Field schema, std::span<const std::string_view> keys) {
  std::vector<std::string> errors;
  for (const std::string_view path : kFields) {
    if (!keeps(schema, path)) errors.push_back(concat("prunes ", path));
  }
  const Field spec = schema["properties"]["spec"];
  for (const Field name : spec["required"].items()) {
    if (std::ranges::count(kAlwaysInSpec, name.text()) == 0)
      errors.push_back(concat("requires spec.", printable(name.text())));
  }
  const Field of_keys = spec["properties"]["requirements"]["items"]["properties"]["key"];
  for (const Field validation : of_keys["x-kubernetes-validations"].items()) {
    const std::string_view rule = validation["rule"].text();
    for (const std::string_view key : keys) {
      if (!holds_for(rule, key).value_or(true))
        errors.push_back(concat("refuses requirements on ", key, " (",
                                printable(validation["message"].text_or(rule)), ')'));
    }
  }
  return errors;
}

void check_node_claim_schema(ApiClient& client, std::vector<std::string_view> keys,
                             std::function<void(const std::string& error)> done) {
  ApiCall call{.path = "/openapi/v3" + group_path(resource_of(Kind::kNodeClaim)),
               .timeout = std::chrono::seconds(20)};
  client.send(std::move(call), [keys = std::move(keys), done = std::move(done)](const ApiReply& reply) {
    const auto document = parse_object(reply.body);
    if (!document) return done("");
    const Field schema = document->root()["components"]["schemas"]["sh.karpenter.v1.NodeClaim"];
    if (!schema) return done("");
    const std::vector<std::string> errors = node_claim_schema_errors(schema, keys);
    if (errors.empty()) return done("");
    done(concat("the NodeClaim CRD ", join(errors, ", "),
                "; install Karpenter's CRDs of v1.0 or later, or run: kubectl apply "
                "--server-side -f deploy/chart/crds"));
  });
}

}  // namespace nodesmith::kube
