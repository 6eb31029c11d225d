#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "document/field.hpp"
#include "kube/client.hpp"

// Whether the cluster's NodeClaim CRD takes the claims that we write. It goes by the schema that the API
// server publishes and not by creating a NodeClaim, since a dry run may create nothing.
namespace nodesmith::kube {

// What the schema would refuse or prune, as `refuses requirements on ...`. `keys` are those of the claims'
// requirements. A rule that cannot be evaluated here is taken to hold.
[[nodiscard]] std::vector<std::string> node_claim_schema_errors(Field schema,
                                                                std::span<const std::string_view> keys);

// `done` gets what is wrong and how to mend it. It gets nothing if all is well or no schema is published.
void check_node_claim_schema(ApiClient& client, std::vector<std::string_view> keys,
                             std::function<void(const std::string& error)> done);

}  // namespace nodesmith::kube
