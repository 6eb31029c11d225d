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
  Interruptions(Context& context, Classes& classes, Supply& supply)
      : context_(context), classes_(classes), supply_(supply) {}

  void start();

 private:
  struct Interruption;

  void find_queue();
  void receive();
  void handle(const std::string& body, const std::string& receipt, const Client::Done& done);
  void check_statuses(const Client::Done& done);
  void check_capacity_blocks(const Client::Done& done);
  void act(const Interruption& notice, const Client::Done& done);
  void remove(const NodeClaimRecord& claim, const Interruption& notice, const Client::Done& done);
  void mark(const Meta& claim, bool forced, int attempt, const Client::Done& done);
  void tell(const NodeClaimRecord& claim, std::string_view reason, const std::string& message, bool warning);

  Context& context_;
  Classes& classes_;
  Supply& supply_;
  std::string queue_url_;
  int failures_ = 0;
  bool may_check_statuses_ = true;
};

}  // namespace nodesmith::aws
