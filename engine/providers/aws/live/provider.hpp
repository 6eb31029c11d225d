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

// Its machines are EC2 instances.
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
