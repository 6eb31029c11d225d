#pragma once

#include <map>
#include <string>

#include "providers/aws/classes/classes.hpp"
#include "providers/aws/launch/instances.hpp"

namespace nodesmith::aws {

// Compares launched claims with their classes. What is not known is never drift.
class Drift {
 public:
  Drift(const AwsContext& context, Classes& classes, const Instances& instances)
      : context_(context), classes_(classes), instances_(instances) {}

  // Empty if the claim has not drifted.
  [[nodiscard]] std::string reason(const NodeClaimRecord& claim);

 private:
  [[nodiscard]] std::string of_instance(const Ec2Instance& instance, const Ec2Class& node_class);
  [[nodiscard]] bool has_lost_reservation(const Ec2Instance& instance, const Ec2Class& node_class);

  const AwsContext& context_;
  Classes& classes_;
  const Instances& instances_;
  std::map<std::pair<std::string, std::string>, Time> unselected_since_;  // By class and reservation.
};

}  // namespace nodesmith::aws
