#pragma once

#include "providers/aws/live/context.hpp"

namespace nodesmith::aws {

// Fills in `context.facts` from the API server and from EKS. It is an error only if the endpoint is still
// unknown.
void discover_cluster(AwsContext& context, const Completion& done);

}  // namespace nodesmith::aws
