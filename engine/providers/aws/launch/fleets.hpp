#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>

#include "providers/aws/classes/classes.hpp"
#include "providers/aws/launch/fleet_reply.hpp"

namespace nodesmith::aws {

// Gives each claim at most one instance, though many share a CreateFleet call, replies get lost and processes
// crash.
//
// Before a fleet is asked for, its client token is written on each of its claims, and its instances get that
// token as a tag. A claim keeps its token until the fleet is known to have nothing for it. While that is in
// doubt, the instances are looked for by the tag, and the call is repeated only with the same token, of which
// EC2 makes at most one fleet.
class Fleets {
 public:
  using Done = Provider::Done<Ec2Instance>;

  Fleets(AwsContext& context, Classes& classes, Ec2Availability& availability, Templates& templates,
         Instances& instances)
      : context_(context),
        classes_(classes),
        availability_(availability),
        templates_(templates),
        instances_(instances) {}

  void start();

  // For a claim that names no instance yet. `done` may run at once.
  void obtain(const NodeClaimRecord& claim, const Done& done);
  // Launches nothing more for such a claim. Returns false while it may yet turn out to have an instance.
  [[nodiscard]] bool give_up(const NodeClaimRecord& claim);
  // What this process has given the claim with this uid; null if nothing.
  [[nodiscard]] const Ec2Instance* assigned_to(const std::string& uid) const;

 private:
  struct FleetMember;
  struct FleetLaunch;
  using FleetPtr = std::shared_ptr<FleetLaunch>;

  [[nodiscard]] bool rejoin(const NodeClaimRecord& claim, const Done& done);
  void add_to_batch(const NodeClaimRecord& claim, const Done& done);
  void close_when_quiet();
  void send_if_ready(const FleetPtr& fleet);
  void send(const FleetPtr& fleet);
  void conclude(const FleetPtr& fleet, const Outcome& error, FleetReply reply);
  void look_later(const FleetPtr& fleet);
  void handle_lookup(const FleetPtr& fleet, Time asked, const Outcome& error,
                     const std::vector<Ec2Instance>& found);
  [[nodiscard]] bool rebuild_request(FleetLaunch& fleet);
  void assign(FleetLaunch& fleet, const std::vector<Ec2Instance>& found);
  void settle(const FleetPtr& fleet, const ProviderError& error);
  void answer(const FleetMember& member, const ProviderResult<Ec2Instance>& result);

  AwsContext& context_;
  Classes& classes_;
  Ec2Availability& availability_;
  Templates& templates_;
  Instances& instances_;
  std::map<std::string, FleetPtr> by_token_;
  std::map<std::string, FleetPtr> gathering_;    // By the request's key.
  std::map<std::string, FleetPtr> waiting_;      // By the uid of each member.
  std::map<std::string, Ec2Instance> assigned_;  // By the claim's uid.
  Time gathering_since_;
  Time last_arrival_;
  bool timing_ = false;
  std::uint64_t tokens_ = 0;
};

}  // namespace nodesmith::aws
