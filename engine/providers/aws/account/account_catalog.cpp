#include "providers/aws/account/account_catalog.hpp"

#include <algorithm>
#include <memory>

#include "base/text.hpp"
#include "catalog/ec2/catalog.hpp"
#include "providers/aws/account/region.hpp"

namespace nodesmith::aws {
namespace {

struct AccountFacts {
  Region region;
  std::vector<std::string> asked;
  std::vector<Zone> zones;
  std::vector<std::string> known;
  std::vector<std::string> warnings;
};

void read_zones(Field reply, AccountFacts& found) {
  for (const Field item : reply["availabilityZoneInfo"].items()) {
    const Zone zone{text_of(item["zoneName"]), text_of(item["zoneId"]), text_of(item["regionName"])};
    found.known.push_back(zone.name);
    // Local and Wavelength zones have prices of their own.
    const bool ordinary = item["zoneType"].text_or("availability-zone") == "availability-zone";
    if (found.asked.empty() ? ordinary : std::ranges::count(found.asked, zone.name) > 0)
      found.zones.push_back(zone);
  }
  std::ranges::sort(found.zones);
}

Outcome check_zones(const AccountFacts& found) {
  for (const std::string& name : found.asked) {
    if (std::ranges::count(found.known, name) == 0)
      return Error{.message = concat("the region has no zone ", name, "; it has ", join(found.known, ", "))};
  }
  return std::nullopt;
}

AccountCatalog catalog_of(const AccountFacts& found, Time now) {
  const Region& region = found.region;
  Catalog catalog = make_catalog(region.types(), default_node_class(), found.zones,
                                 [&](std::size_t type, const Zone& zone) {
                                   return region.listing(region.types()[type].name, zone.name);
                                 });
  catalog.price_note = concat(region.price_note(), "; fetched on ", format_time(now).substr(0, 10));
  catalog.estimated_spot_prices = region.estimates_spot_prices();
  return {std::move(catalog), found.warnings};
}

}  // namespace

void fetch_account_catalog(AwsClient& client, Time now, std::vector<std::string> zones,
                           std::function<void(const Outcome&, AccountCatalog)> done) {
  auto found = std::make_shared<AccountFacts>(AccountFacts{Region(client), std::move(zones)});
  client.connect([&client, now, found, done = std::move(done)](const Outcome& unconnected) {
    if (unconnected) return done(unconnected, {});
    Join all([=](const Outcome& failed) {
      const Outcome error = failed ? failed : check_zones(*found);
      done(error, error ? AccountCatalog() : catalog_of(*found, now));
    });
    const auto tolerant = [&](std::string_view consequence) {
      return [found, consequence, part = all.part()](const Outcome& error) {
        if (error) found->warnings.push_back(concat(consequence, ", since ", error->text()));
        part(std::nullopt);
      };
    };
    found->region.refresh_types(all.part());
    found->region.refresh_on_demand_prices(tolerant("on-demand prices are the embedded ones"));
    found->region.refresh_spot_prices(now, tolerant("spot prices are estimates"));
    client.send(
        {Service::kEc2, "DescribeAvailabilityZones"}, [found](Field reply) { read_zones(reply, *found); },
        all.part());
  });
}

}  // namespace nodesmith::aws
