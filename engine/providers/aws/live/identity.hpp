#pragma once

#include <string>
#include <string_view>

#include "providers/aws/live/context.hpp"

// In AWS, all that is a cluster's is known by its name. This shows that the name is that of the cluster whose
// API server we are talking to: a stale kubeconfig or a wrong --cluster-name would otherwise make every
// instance of another cluster look unclaimed.
namespace nodesmith::aws {

// Fills in `context.identity`, after discover_cluster(). It is an error unless EKS or --cluster-uid shows
// that the cluster has our name. From then on, the client checks that again before it changes anything.
void identify_cluster(AwsContext& context, const Completion& done);

// A few letters that differ between clusters of one name, and the same in every process.
[[nodiscard]] std::string cluster_mark(const AwsContext& context);

// A fleet's client token, which bears the mark. It is the same for the same seed.
[[nodiscard]] std::string launch_token(const AwsContext& context, std::string_view seed);
// Empty if the token bears none.
[[nodiscard]] std::string_view mark_on(std::string_view token);

}  // namespace nodesmith::aws
