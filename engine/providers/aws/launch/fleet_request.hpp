#pragma once

#include <memory>
#include <string>
#include <vector>

#include "cluster/launching.hpp"
#include "providers/aws/classes/classes.hpp"
#include "providers/aws/launch/templates.hpp"

namespace nodesmith::aws {

// One type in one zone that a fleet may pick: a launch template override, in CreateFleet's words.
struct FleetOffer {
  std::string type;
  std::string zone;
  std::string image;
  std::string template_name;
  std::string reservation;
  double priority = 0;  // The lowest comes first.
  int vcpus = 0;
};

// How a claim is to be launched. NodeClaims with equal keys can share a fleet.
struct FleetRequest {
  std::shared_ptr<const Ec2Class> node_class;
  NodeRecipe recipe;
  std::string market;  // The fleet's DefaultTargetCapacityType.
  bool by_priority = false;
  std::string reserved_context;
  std::vector<FleetOffer> offers;  // The planned type first.
  std::vector<LaunchTemplate> templates;
  Amount addresses = 0;  // That an instance is expected to take.
  std::string key;
};

// Of the claim's choices, those to offer a fleet: of one capacity type, within 10% of the planned price, but
// at least ten types for spot, and enough to meet `minValues`. Where on-demand is allowed, no spot offering
// costs more than that would. None is a special type of another kind than the first, unless the pool names
// it. `pool` is null if the claim has none.
[[nodiscard]] std::vector<LaunchChoice> fleet_choices(const NodeClaimRecord& claim, const Catalog& catalog,
                                                      const NodePool* pool);

// Throws InputError as make_template() does. There must be a choice.
[[nodiscard]] FleetRequest make_fleet_request(const AwsContext& context,
                                              std::shared_ptr<const Ec2Class> node_class,
                                              const NodeClaimRecord& claim,
                                              std::span<const LaunchChoice> choices);

// The same from the class as it stands, or why the claim cannot be launched now.
[[nodiscard]] ProviderResult<FleetRequest> plan_fleet(const AwsContext& context, Classes& classes,
                                                      const NodeClaimRecord& claim);

// `subnets` is by zone; an offer in a zone that has none is left out.
[[nodiscard]] AwsCall create_fleet(const FleetRequest& request, std::size_t count, const Labels& subnets,
                                   const std::string& token);

// The reason that a claim's `Launched` condition gives for an error.
[[nodiscard]] ProviderError launch_error(const Error& error);

}  // namespace nodesmith::aws
