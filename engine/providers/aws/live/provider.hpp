#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "base/clock.hpp"
#include "cluster/api.hpp"
#include "cluster/provider.hpp"
#include "cluster/telemetry.hpp"
#include "net/http.hpp"
#include "providers/aws/api/environment.hpp"
#include "providers/aws/live/settings.hpp"

namespace nodesmith::aws {

inline constexpr ApiResource kNodeClassResource{"EC2NodeClass", "karpenter.k8s.aws/v1", "ec2nodeclasses"};

// The provider whose machines are EC2 instances. Its parts, by folder:
//
// - api/: signed calls to AWS, with credentials, pages and retries.
// - account/: the region's instance types and prices.
// - classes/: EC2NodeClasses, their status, and the catalog that each offers.
// - launch/: from a NodeClaim to a launch template, a fleet and an instance.
// - live/: this interface, which cluster is ours, interruptions, drift and tags.
//
// All of it runs on the clock's thread, and no call waits for AWS. What must survive a restart is kept in
// annotations and tags.
class Ec2Provider : public Provider {
 public:
  // Finds the region, the credentials, the cluster and the instance types, and changes nothing. It must
  // succeed before start(). `done` is told why it did not.
  virtual void connect(std::function<void(const std::optional<std::string>&)> done) = 0;
};

[[nodiscard]] std::unique_ptr<Ec2Provider> make_provider(AwsSettings settings, Variables variables,
                                                         net::Http& http, Cluster& cluster, Clock& clock,
                                                         Telemetry& telemetry);

}  // namespace nodesmith::aws
