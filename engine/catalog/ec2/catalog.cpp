#include "catalog/ec2/catalog.hpp"

#include <algorithm>
#include <memory>
#include <vector>

#include "catalog/ec2/capacity.hpp"
#include "catalog/ec2/embedded_facts.hpp"
#include "catalog/ec2/labels.hpp"
#include "model/instance_types.hpp"

namespace nodesmith::aws {
namespace {

bool has_slot_for(const NetworkFacts& network, const NetworkInterface& nic) {
  if (nic.card >= network.cards) return false;
  if (nic.card == 0) return nic.device < network.default_card_interfaces;
  return nic.device < (network.interfaces - network.default_card_interfaces) / (network.cards - 1);
}

bool takes_interfaces(const NetworkFacts& network, std::span<const NetworkInterface> interfaces) {
  if (!interfaces.empty() && !network.ena) return false;
  return std::ranges::count_if(interfaces, &NetworkInterface::efa_only) <= network.efa_interfaces &&
         std::ranges::all_of(interfaces, [&](const auto& nic) { return has_slot_for(network, nic); });
}

struct ZoneLabels {
  const Zone* zone;
  std::shared_ptr<const Requirements> on_demand;
  std::shared_ptr<const Requirements> spot;
};

std::shared_ptr<const Requirements> offering_labels(const Zone& zone, std::string_view capacity) {
  Requirements labels;
  labels.add(label::kCapacityType, ValueSet::only(capacity));
  labels.add(label::kZone, ValueSet::only(zone.name));
  if (!zone.id.empty()) labels.add(kZoneIdLabel, ValueSet::only(zone.id));
  if (!zone.region.empty()) labels.add(label::kRegion, ValueSet::only(zone.region));
  return std::make_shared<const Requirements>(std::move(labels));
}

Offering offering(const std::shared_ptr<const Requirements>& labels, std::optional<double> price,
                  bool offered) {
  return {.requirements = labels,
          .price = price.value_or(0),
          .available = offered && price.has_value(),
          .priced = price.has_value()};
}

}  // namespace

bool can_launch(const TypeFacts& type, const Requirements& labels, const NodeClass& node_class) {
  if (node_class.family == AmiFamily::kAl2023 && type.name.starts_with("a1.")) return false;
  if (is_windows(node_class.family) && type.arch != "amd64") return false;
  if (node_class.connection_tracking && type.hypervisor != "nitro") return false;
  if (node_class.nested_virtualization && !type.nested_virtualization) return false;
  const auto runs = [&](const Requirements& image) { return image.overlaps(labels); };
  return takes_interfaces(type.network, node_class.network_interfaces) &&
         (node_class.images.empty() || std::ranges::any_of(node_class.images, runs));
}

Catalog make_catalog(std::span<const TypeFacts> types, const NodeClass& node_class,
                     std::span<const Zone> zones, const ListingSource& listing_of) {
  std::vector<ZoneLabels> zone_labels;
  for (const Zone& zone : zones) {
    zone_labels.push_back({&zone, offering_labels(zone, capacity_type::kOnDemand),
                           offering_labels(zone, capacity_type::kSpot)});
  }

  Catalog catalog{.name = "ec2"};
  catalog.default_labels[kTenancyLabel] = kDefaultTenancy;
  if (std::ranges::all_of(zones, &std::string::empty, &Zone::id))
    catalog.free_keys.emplace_back(kZoneIdLabel);
  if (std::ranges::all_of(zones, &std::string::empty, &Zone::region))
    catalog.free_keys.emplace_back(label::kRegion);
  catalog.types.reserve(types.size());
  for (std::size_t index = 0; index < types.size(); ++index) {
    const TypeFacts& facts = types[index];
    InstanceType& type =
        catalog.types.emplace_back(InstanceType{.name = facts.name,
                                                .labels = labels_of(facts, node_class.family),
                                                .capacity = capacity_of(facts, node_class)});
    type.allocatable = allocatable_of(facts, node_class, type.capacity);
    const bool launchable = can_launch(facts, type.labels, node_class);
    type.offerings.reserve(2 * zones.size());
    for (const auto& [zone, on_demand, spot] : zone_labels) {
      const ZoneListing listing = listing_of(index, *zone);
      const bool offered = launchable && listing.offered;
      if (facts.on_demand)
        type.offerings.push_back(
            offering(on_demand, listing.on_demand_price, offered && !listing.on_demand_sold_out));
      if (facts.spot)
        type.offerings.push_back(offering(spot, listing.spot_price, offered && !listing.spot_sold_out));
    }
    withdraw_if_overdrawn(type);
  }
  return catalog;
}

Catalog embedded_catalog(const NodeClass& node_class, std::span<const Zone> zones) {
  const EmbeddedFacts& facts = EmbeddedFacts::get();
  Catalog catalog =
      make_catalog(facts.types(), node_class, zones,
                   [&facts](std::size_t type, const Zone& zone) { return facts.listing(type, zone); });
  catalog.price_note = facts.price_note();
  catalog.estimated_spot_prices = true;
  return catalog;
}

}  // namespace nodesmith::aws
