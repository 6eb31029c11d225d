#include "catalog/ec2/catalog.hpp"

#include <algorithm>
#include <memory>
#include <vector>

#include "catalog/building.hpp"
#include "catalog/ec2/capacity.hpp"
#include "catalog/ec2/embedded_facts.hpp"
#include "catalog/ec2/labels.hpp"
#include "model/instance_types.hpp"
#include "model/nvidia_gpus.hpp"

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

std::shared_ptr<const Requirements> labels_in(const Zone& zone, std::string_view capacity) {
  Requirements id;
  if (!zone.id.empty()) id.add(kZoneIdLabel, ValueSet::only(zone.id));
  return offering_labels(zone, capacity, std::move(id));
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
    zone_labels.push_back(
        {&zone, labels_in(zone, capacity_type::kOnDemand), labels_in(zone, capacity_type::kSpot)});
  }

  Catalog catalog{.name = "ec2",
                  .daemons = {cloud_daemon("aws-node", 50, 0), cloud_daemon("kube-proxy", 100, 0)}};
  const Amount more_volumes = std::ssize(volumes_of(node_class)) - 1;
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
    type.devices = nvidia_devices(type);
    if (facts.ebs_volumes > 0)
      type.attach_limits[kEbsDriver] = std::max<Amount>(1, facts.ebs_volumes - more_volumes);
    const bool launchable = can_launch(facts, type.labels, node_class);
    type.offerings.reserve(2 * zones.size());
    for (const auto& [zone, on_demand, spot] : zone_labels) {
      const ZoneListing listing = listing_of(index, *zone);
      if (listing.is_not_sold) continue;
      const bool offered = launchable && listing.offered;
      if (facts.on_demand)
        type.offerings.push_back(make_offering(on_demand, listing.on_demand_price,
                                               offered && !listing.on_demand_sold_out,
                                               listing.on_demand_is_estimate));
      if (facts.spot)
        type.offerings.push_back(make_offering(spot, listing.spot_price, offered && !listing.spot_sold_out,
                                               listing.spot_is_estimate));
    }
    withdraw_if_overdrawn(type);
  }
  return catalog;
}

Catalog embedded_catalog(const NodeClass& node_class, std::span<const Zone> zones, CatalogCache& cache) {
  const EmbeddedFacts& facts = EmbeddedFacts::get();
  const std::vector<PricedZone> priced = priced_zones(cloud(), zones, cache);
  Catalog catalog = make_catalog(facts.types(), node_class, zones, [&](std::size_t type, const Zone& zone) {
    const PricedZone& here = *std::ranges::find(priced, zone, &PricedZone::zone);
    ZoneListing listing = facts.listing(*here.prices, facts.types()[type].name, zone);
    listing.on_demand_is_estimate |= here.is_estimate;
    listing.spot_is_estimate |= here.is_estimate;
    return listing;
  });
  catalog.price_note = price_note_of(priced);
  double gibibytes = 0;
  for (const Amount bytes : volumes_of(node_class)) gibibytes += static_cast<double>(bytes) / kGibibyte;
  const auto root_disk = priced.front().prices->disk_price(kRootVolumeType, gibibytes);
  for (InstanceType& type : catalog.types) type.surcharges.root_disk = root_disk;
  return catalog;
}

}  // namespace nodesmith::aws
