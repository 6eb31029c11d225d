#include "providers/aws/classes/lookups.hpp"

#include <algorithm>
#include <map>
#include <memory>

#include "base/text.hpp"

namespace nodesmith::aws {
namespace {

using namespace std::chrono_literals;

// EC2 starts to end a capacity block's instances 30 minutes early.
constexpr Duration kBlockNotice = 40min;

// A field of a term, and the filter that it becomes.
using Filters = std::initializer_list<std::pair<std::string_view, std::string_view>>;

std::vector<AwsCall> calls_for(Field terms, const AwsCall& base, Filters filters) {
  std::vector<AwsCall> calls;
  for (const Field term : terms.items()) {
    AwsCall& call = calls.emplace_back(base);
    filter_by_tags(call, term["tags"]);
    for (const auto& [field, filter] : filters) {
      if (term[field]) call.filter(filter, text_of(term[field]));
    }
    if (call.parameters.size() == base.parameters.size())
      term.fail("is empty, so it would select everything");
  }
  return calls;
}

// What any of the calls lists under `set`, by id and each once.
template <typename Resource>
void gather(AwsClient& client, const std::vector<AwsCall>& calls, std::string_view set,
            const std::function<std::optional<Resource>(Field)>& read, const Found<Resource>& done) {
  auto by_id = std::make_shared<std::map<std::string, Resource>>();
  Join all([by_id, done](const Outcome& error) {
    std::vector<Resource> entries;
    for (const auto& [id, entry] : *by_id) entries.push_back(entry);
    done(error, std::move(entries));
  });
  const Reader read_page = [=](Field page) {
    for (const Field item : page[set].items()) {
      if (const auto entry = read(item)) by_id->emplace(entry->id, *entry);
    }
  };
  for (const AwsCall& call : calls) {
    client.send(call, read_page, [part = all.part()](const Outcome& error) {
      // A term that names something that is gone selects nothing.
      const bool gone = error && (error->code.ends_with(".NotFound") || error->code.ends_with(".Unknown"));
      part(gone ? std::nullopt : error);
    });
  }
}

std::optional<Reservation> read_reservation(Field item, Time now) {
  Reservation reservation{text_of(item["capacityReservationId"]),
                          text_of(item["availabilityZone"]),
                          text_of(item["instanceType"]),
                          text_of(item["instanceMatchCriteria"]),
                          text_of(item["ownerId"]),
                          parse_time(item["endDate"].text_or(""))};
  if (item["state"].text_or("") != "active" || (reservation.end && *reservation.end <= now))
    return std::nullopt;
  reservation.capacity_block = item["reservationType"].text_or("") == "capacity-block";
  reservation.interruptible = item["interruptible"].boolean_or(false);
  reservation.expiring =
      reservation.capacity_block && reservation.end && *reservation.end <= now + kBlockNotice;
  reservation.available = item["availableInstanceCount"].int_or(0);
  return reservation;
}

}  // namespace

void filter_by_tags(AwsCall& call, Field tags) {
  for (const Field tag : tags.entries()) {
    if (tag.text() == "*") {
      call.filter("tag-key", std::string(tag.key()));
    } else {
      call.filter(concat("tag:", tag.key()), text_of(tag));
    }
  }
}

void find_subnets(AwsClient& client, Field terms, const Found<Subnet>& done) {
  gather<Subnet>(
      client,
      calls_for(terms, {Service::kEc2, "DescribeSubnets", {{"MaxResults", "500"}}}, {{"id", "subnet-id"}}),
      "subnetSet",
      [](Field item) {
        return Subnet{text_of(item["subnetId"]), text_of(item["availabilityZone"]),
                      text_of(item["availabilityZoneId"]), item["availableIpAddressCount"].int_or(0)};
      },
      [done](const Outcome& error, std::vector<Subnet> subnets) {
        std::ranges::stable_sort(subnets, std::greater(), &Subnet::free_addresses);
        done(error, std::move(subnets));
      });
}

void find_security_groups(AwsClient& client, Field terms, const Found<SecurityGroup>& done) {
  gather<SecurityGroup>(
      client,
      calls_for(terms, {Service::kEc2, "DescribeSecurityGroups", {{"MaxResults", "500"}}},
                {{"id", "group-id"}, {"name", "group-name"}}),
      "securityGroupInfo",
      [](Field item) { return SecurityGroup{text_of(item["groupId"]), text_of(item["groupName"])}; }, done);
}

void find_reservations(AwsClient& client, Field terms, Time now, const Found<Reservation>& done) {
  std::vector<AwsCall> calls;
  for (const Field term : terms.items()) {
    AwsCall& call = calls.emplace_back(AwsCall{Service::kEc2, "DescribeCapacityReservations"});
    filter_by_tags(call, term["tags"]);
    if (term["id"]) call.parameters.emplace_back("CapacityReservationId.1", term["id"].text());
    if (term["instanceMatchCriteria"])
      call.filter("instance-match-criteria", text_of(term["instanceMatchCriteria"]));
    if (call.parameters.empty()) term.fail("needs an id, tags or instanceMatchCriteria");
    if (term["ownerID"]) call.filter("owner-id", text_of(term["ownerID"]));
    call.filter("state", "active");
  }
  gather<Reservation>(
      client, calls, "capacityReservationSet", [now](Field item) { return read_reservation(item, now); },
      done);
}

void find_placement_group(AwsClient& client, Field selector, const Found<PlacementGroup>& done) {
  if (!selector) return done(std::nullopt, {});
  AwsCall call{Service::kEc2, "DescribePlacementGroups"};
  const bool by_id = static_cast<bool>(selector["id"]);
  call.parameters.emplace_back(by_id ? "GroupId.1" : "GroupName.1", selector[by_id ? "id" : "name"].text());
  gather<PlacementGroup>(
      client, {call}, "placementGroupSet",
      [](Field item) -> std::optional<PlacementGroup> {
        if (item["state"].text_or("") != "available") return std::nullopt;
        return PlacementGroup{text_of(item["groupId"]), text_of(item["strategy"]),
                              item["partitionCount"].int_or(0)};
      },
      done);
}

}  // namespace nodesmith::aws
