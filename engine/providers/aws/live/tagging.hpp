#pragma once

#include <string>

#include "cluster/work_queue.hpp"
#include "providers/aws/classes/availability.hpp"
#include "providers/aws/launch/instances.hpp"

namespace nodesmith::aws {

// Keeps running instances and their claims in step: names each instance after its node, and relabels one
// whose reservation has ended.
class Tagger {
 public:
  Tagger(AwsContext& context, Instances& instances);

  void start();

 private:
  void tag(const std::string& claim_name);
  void write_tags(const NodeClaimRecord& claim, const Ec2Instance& instance, const Completion& done);
  void relabel_unreserved();

  AwsContext& context_;
  Instances& instances_;
  WorkQueue queue_;
  Time next_turn_;
};

// Marks the zones that traffic is shifted away from as unavailable.
void watch_zonal_shifts(AwsContext& context, Ec2Availability& availability);

}  // namespace nodesmith::aws
