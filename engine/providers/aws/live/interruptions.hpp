#pragma once

#include <string>
#include <string_view>

#include "providers/aws/classes/classes.hpp"
#include "providers/aws/live/context.hpp"

namespace nodesmith::aws {

// Deletes the claims of instances that AWS is about to take away, so that their nodes are drained and
// replaced first. It hears of them from the SQS queue, from EC2's status checks, and from capacity blocks
// that end.
class Interruptions {
 public:
  Interruptions(AwsContext& context, Classes& classes, Ec2Availability& availability)
      : context_(context), classes_(classes), availability_(availability) {}

  void start();

 private:
  struct Interruption;

  void find_queue();
  void receive();
  void handle(const std::string& body, const std::string& receipt, const Completion& done);
  void check_statuses(const Completion& done);
  void check_capacity_blocks(const Completion& done);
  void act(const Interruption& notice, const Completion& done);
  void remove(const NodeClaimRecord& claim, const Interruption& notice, const Completion& done);
  void request_drain(const Meta& claim, bool forced, int attempt, const Completion& done);
  void record_event(const NodeClaimRecord& claim, std::string_view reason, const std::string& message,
                    bool warning);

  AwsContext& context_;
  Classes& classes_;
  Ec2Availability& availability_;
  std::string queue_url_;
  int failures_ = 0;
  Time statuses_denied_until_ = Time::min();  // A role may be given the permission later.
};

}  // namespace nodesmith::aws
