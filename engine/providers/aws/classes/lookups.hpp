#pragma once

#include <functional>
#include <vector>

#include "providers/aws/api/client.hpp"
#include "providers/aws/classes/ec2_class.hpp"

// What a class's selectors select in EC2, in the order of its status. Each throws InputError, before it makes
// any call, for a selector that it cannot read. With no terms, `done` runs at once.
namespace nodesmith::aws {

template <typename Resource>
using Found = std::function<void(const Outcome&, std::vector<Resource>)>;

void find_subnets(AwsClient& client, Field terms, const Found<Subnet>& done);
void find_security_groups(AwsClient& client, Field terms, const Found<SecurityGroup>& done);
void find_reservations(AwsClient& client, Field terms, Time now, const Found<Reservation>& done);
void find_placement_group(AwsClient& client, Field selector, const Found<PlacementGroup>& done);

// Filters `call` by the `tags` of a term.
void filter_by_tags(AwsCall& call, Field tags);

}  // namespace nodesmith::aws
