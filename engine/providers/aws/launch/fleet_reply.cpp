#include "providers/aws/launch/fleet_reply.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "base/text.hpp"

namespace nodesmith::aws {
namespace {

constexpr std::string_view kNoSpotRole = "AuthFailure.ServiceLinkedRoleCreationNotPermitted";
constexpr std::string_view kNoAddresses = "InsufficientFreeAddressesInSubnet";
constexpr std::string_view kSpotQuota = "MaxSpotInstanceCountExceeded";
constexpr std::string_view kOnDemandQuota = "VcpuLimitExceeded";

std::string zone_in(Field overrides, const Labels& subnets) {
  for (const auto& [zone, subnet] : subnets) {
    if (subnet == overrides["subnetId"].text_or("")) return zone;
  }
  return text_of(overrides["availabilityZone"]);
}

bool is_about(const FleetOffer& offer, const std::string& type, const std::string& zone) {
  return (type.empty() || offer.type == type) && (zone.empty() || offer.zone == zone);
}

bool is_over_quota(const Error& error) { return error.code == kSpotQuota || error.code == kOnDemandQuota; }

// Returns whether the refusal is about any offer. `over_quota` gathers the least refused size of each group.
bool record_refusal(const Refusal& refusal, const FleetRequest& request, const Labels& subnets,
                    Ec2Availability& availability, SortedMap<int>& over_quota) {
  const NodeRecipe& recipe = request.recipe;
  // A full spread group takes no instance of any type.
  const bool group_is_full =
      !recipe.placement_group.empty() &&
      lower_case(refusal.error.message).find("spread placement group") != std::string::npos;
  bool any = false;
  for (const FleetOffer& offer : request.offers) {
    if (!is_about(offer, group_is_full ? "" : refusal.type, refusal.zone)) continue;
    any = true;
    if (refusal.error.code == kNoSpotRole) {
      availability.mark_unavailable({std::string(capacity_type::kSpot)});
    } else if (refusal.error.code == kNoAddresses) {
      availability.mark_unavailable({.subnet = subnets.get(offer.zone)});
    } else if (!offer.reservation.empty()) {
      availability.set_available(offer.reservation, 0);
    } else if (is_over_quota(refusal.error)) {
      const std::string group = quota_group(recipe.capacity_type, offer.type);
      const int least = std::min(offer.vcpus, over_quota.get(group, offer.vcpus));
      over_quota[group] = least;
    } else {
      availability.mark_unavailable({recipe.capacity_type, offer.type, offer.zone, recipe.placement_group});
    }
  }
  return any;
}

}  // namespace

FleetReply read_fleet_reply(Field reply, const FleetRequest& request, const Labels& subnets, Time now) {
  FleetReply read;
  for (const Field item : reply["errorSet"].items()) {
    const Field overrides = item["launchTemplateAndOverrides"]["overrides"];
    const std::string message = text_of(item["errorMessage"]);
    Error error{"ec2:CreateFleet", text_of(item["errorCode"]),
                std::string(trimmed(message.substr(0, message.find("Encoded authorization failure"))))};
    read.refusals.push_back(
        {std::move(error), text_of(overrides["instanceType"]), zone_in(overrides, subnets)});
  }
  for (const Field item : reply["fleetInstanceSet"].items()) {
    const Field overrides = item["launchTemplateAndOverrides"]["overrides"];
    const std::string type(item["instanceType"].text_or(overrides["instanceType"].text_or("")));
    const std::string zone = zone_in(overrides, subnets);
    const auto offer = std::ranges::find_if(request.offers,
                                            [&](const FleetOffer& one) { return is_about(one, type, zone); });
    if (offer == request.offers.end()) item.fail("is of a type or zone that was not asked for");
    for (const Field id : item["instanceIds"].items()) {
      read.instances.push_back({text_of(id), offer->type, offer->zone, offer->image, subnets.get(offer->zone),
                                request.recipe.capacity_type, offer->reservation,
                                request.recipe.placement_group, request.recipe.partition, now});
    }
  }
  return read;
}

bool is_shortage(const Error& error) {
  constexpr std::array<std::string_view, 9> kCodes{
      "InsufficientInstanceCapacity", kSpotQuota,    kOnDemandQuota,
      "UnfulfillableCapacity",        "Unsupported", "MaxFleetCountExceeded",
      "ReservationCapacityExceeded",  kNoAddresses,  kNoSpotRole};
  return std::ranges::count(kCodes, error.code) > 0;
}

void record_reply(const FleetReply& reply, const FleetRequest& request, const Labels& subnets,
                  Ec2Availability& availability) {
  for (const Ec2Instance& instance : reply.instances) {
    availability.take_addresses(instance.subnet, request.addresses);
    if (!instance.reservation.empty())
      availability.set_available(instance.reservation, availability.available(instance.reservation) - 1);
  }
  SortedMap<int> over_quota;
  for (const Refusal& refusal : reply.refusals) {
    // Something must leave the catalog, or the same launch would be planned again at once.
    if (is_shortage(refusal.error) && !record_refusal(refusal, request, subnets, availability, over_quota))
      record_refusal({refusal.error}, request, subnets, availability, over_quota);
  }
  for (const auto& [group, vcpus] : over_quota)
    availability.mark_over_quota(request.recipe.capacity_type, group, vcpus);
}

ProviderError shortfall_error(const FleetReply& reply) {
  if (reply.refusals.empty()) return {.message = "its fleet launched no instance for it"};
  std::set<std::string> texts;
  for (const Refusal& refusal : reply.refusals) {
    if (!is_shortage(refusal.error)) return launch_error(refusal.error);
    if (texts.size() < 3) texts.insert(concat(refusal.error.code, ": ", refusal.error.message));
  }
  return {ProviderError::Cause::kNoCapacity, join(std::vector(texts.begin(), texts.end()), "; ")};
}

}  // namespace nodesmith::aws
