#pragma once

#include <string>
#include <vector>

#include "providers/aws/launch/fleet_request.hpp"
#include "providers/aws/launch/instances.hpp"

namespace nodesmith::aws {

// Why a fleet could not launch an offer. A field that EC2 left out is empty.
struct Refusal {
  Error error;
  std::string type;
  std::string zone;
};

struct FleetReply {
  std::vector<Ec2Instance> instances;
  std::vector<Refusal> refusals;
};

// `subnets` is as the request had them.
[[nodiscard]] FleetReply read_fleet_reply(Field reply, const FleetRequest& request, const Labels& subnets,
                                          Time now);

[[nodiscard]] bool is_shortage(const Error& error);

// Records what was launched and what ran out.
void record_reply(const FleetReply& reply, const FleetRequest& request, const Labels& subnets,
                  Ec2Availability& availability);

// What to tell a claim for which the reply has no instance.
[[nodiscard]] ProviderError shortfall_error(const FleetReply& reply);

}  // namespace nodesmith::aws
