#include "providers/aws/classes/classes.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "base/text.hpp"
#include "catalog/ec2/catalog.hpp"
#include "catalog/ec2/labels.hpp"

namespace nodesmith::aws {
namespace {

using namespace std::chrono_literals;

constexpr Duration kMemoryLifetime = 60 * 24h;
// A reservation is paid for already. It is nearly free, but the smaller type is still the cheaper.
constexpr double kReservedPriceShare = 1e-7;
constexpr std::array kReservationLabels{kReservationIdLabel, kReservationTypeLabel, kInterruptibleLabel};

bool is_registered(const NodeRecord* node) {
  return node != nullptr && node->meta.labels.get(label::kRegistered) == "true";
}

std::vector<Zone> zones_of(const ClassStatus& status, const std::string& region) {
  std::set<Zone> zones;
  for (const Subnet& subnet : status.subnets) zones.insert({subnet.zone, subnet.zone_id, region});
  return {zones.begin(), zones.end()};
}

// The order of subnets follows their free addresses, and changes no catalog.
std::string shape_of(const Ec2Class& node_class) {
  ClassStatus status = node_class.status;
  std::ranges::sort(status.subnets, {}, &Subnet::id);
  return concat(node_class.hash, status.json());
}

Offering with_labels(Offering offering, const Requirements& labels) {
  Requirements all = *offering.requirements;
  all.add(labels);
  offering.requirements = std::make_shared<const Requirements>(std::move(all));
  return offering;
}

// The reservation labels of a type that has reservations are for each offering to decide.
void move_reservation_labels(InstanceType& type) {
  Requirements kept;
  Requirements moved;
  for (const auto& [key, values] : type.labels)
    (std::ranges::count(kReservationLabels, key) > 0 ? moved : kept).add(key, values);
  if (moved.empty()) return;
  type.labels = std::move(kept);
  for (Offering& offering : type.offerings) offering = with_labels(offering, moved);
}

Offering reserved_offering(const Reservation& reservation, const Zone& zone, double price, int available) {
  Labels labels;
  labels[label::kCapacityType] = capacity_type::kReserved;
  labels[label::kZone] = zone.name;
  labels[label::kRegion] = zone.region;
  if (!zone.id.empty()) labels[kZoneIdLabel] = zone.id;
  labels[kReservationIdLabel] = reservation.id;
  labels[kReservationTypeLabel] = reservation.capacity_block ? "capacity-block" : "default";
  labels[kInterruptibleLabel] = reservation.interruptible ? "true" : "false";
  return {std::make_shared<const Requirements>(Requirements::equal_to(labels)), price * kReservedPriceShare,
          available > 0 && !reservation.expiring, reservation.id, available};
}

void place_in_group(Catalog& catalog, const PlacementGroup& group) {
  std::vector<Requirements> placements;
  for (int partition = 1; partition <= std::max(group.partitions, 1); ++partition) {
    Requirements& placement = placements.emplace_back();
    placement.add(kPlacementGroupLabel, ValueSet::only(group.id));
    if (group.strategy == "partition")
      placement.add(kPartitionLabel, ValueSet::only(std::to_string(partition)));
  }
  // Holding the old requirements keeps their addresses apart.
  std::map<std::shared_ptr<const Requirements>, std::vector<std::shared_ptr<const Requirements>>> placed;
  for (InstanceType& type : catalog.types) {
    for (const Offering& offering : std::exchange(type.offerings, {})) {
      auto& variants = placed[offering.requirements];
      while (variants.size() < placements.size())
        variants.push_back(with_labels(offering, placements[variants.size()]).requirements);
      for (const auto& requirements : variants)
        type.offerings.emplace_back(offering).requirements = requirements;
    }
  }
}

}  // namespace

void Classes::start() {
  const Cache& cache = context_.cache();
  for (const auto& node : cache.nodes.all()) {
    if (is_registered(node.get())) learn_memory(*node);
  }
  cache.nodes.on_change([this](const NodeRecord* before, const NodeRecord* after) {
    const auto counts = [](const NodeRecord* node) {
      return is_registered(node) && node->capacity.get(resource::kMemory) > 0;
    };
    if (counts(after) && !counts(before)) learn_memory(*after);
  });
  cache.node_classes.on_change([this](const CustomRecord* before, const CustomRecord* after) {
    if (after == nullptr) entries_.erase(before->meta.name);
    context_.announce_change();
  });
  context_.repeat("forgetting memory sizes", 1h, 1h, [this](const Completion& done) {
    forget_old_memory();
    done(std::nullopt);
  });
}

std::shared_ptr<const Ec2Class> Classes::find(const std::string& name) {
  const auto record = context_.cache().node_classes.find(name);
  if (!record) return nullptr;
  CachedClass& entry = entries_[name];
  if (entry.node_class && entry.node_class->record == record) return entry.node_class;
  entry.node_class = std::make_shared<const Ec2Class>(record, context_.facts.ca_bundle);
  if (std::string shape = shape_of(*entry.node_class); shape != entry.shape) {
    entry.shape = std::move(shape);
    entry.catalog = nullptr;
  }
  return entry.node_class;
}

std::shared_ptr<const Catalog> Classes::catalog(const std::string& name) {
  const auto node_class = find(name);
  if (!node_class || node_class->error || node_class->status.subnets.empty() ||
      node_class->status.images.empty())
    return nullptr;
  CachedClass& entry = entries_[name];
  if (node_class->spec()["placementGroupSelector"] && !entry.group) return nullptr;
  const std::array versions{region_.version(), availability_.version(), memory_version_};
  if (!entry.catalog || entry.versions != versions) {
    entry.catalog = std::make_shared<const Catalog>(build_catalog(*node_class));
    entry.versions = versions;
  }
  return entry.catalog;
}

Catalog Classes::build_catalog(const Ec2Class& node_class, Shortages shortages) const {
  NodeClass model = node_class.model;
  model.overheads = context_.settings.overheads;
  model.images.clear();
  for (const Image& image : node_class.status.images) model.images.push_back(image.runs_on);
  if (const auto known = memory_.find(node_class.status.image_set()); known != memory_.end()) {
    for (const auto& [type, observed] : known->second) model.discovered_memory[type] = observed.bytes;
  }

  const PlacementGroup* group = placement_group(node_class.name());
  const std::string group_id = group != nullptr ? group->id : "";
  const auto can_place = [&](const TypeFacts& type, const Zone& zone) {
    return !availability_.is_shifted(zone.id) &&
           availability_.best_subnet(node_class.status.subnets, zone.name) != nullptr &&
           (group == nullptr || std::ranges::count(type.placement_strategies, group->strategy) > 0);
  };
  const std::vector<Zone> zones = zones_of(node_class.status, context_.client.region());
  Catalog catalog = make_catalog(region_.types(), model, zones, [&](std::size_t index, const Zone& zone) {
    const TypeFacts& type = region_.types()[index];
    ZoneListing listing = region_.listing(type.name, zone.name);
    listing.offered = listing.offered && can_place(type, zone);
    if (shortages == Shortages::kIgnored) return listing;
    listing.on_demand_sold_out =
        availability_.is_sold_out(capacity_type::kOnDemand, type, zone.name, group_id);
    listing.spot_sold_out = availability_.is_sold_out(capacity_type::kSpot, type, zone.name, group_id);
    return listing;
  });
  catalog.price_note = region_.price_note();
  catalog.estimated_spot_prices = region_.estimates_spot_prices();

  for (const Reservation& reservation : node_class.status.reservations) {
    const TypeFacts* facts = region_.type(reservation.type);
    const auto zone = std::ranges::find(zones, reservation.zone, &Zone::name);
    if (facts == nullptr || zone == zones.end() || !context_.settings.reserved_capacity) continue;
    InstanceType& type = catalog.types[facts - region_.types().data()];
    move_reservation_labels(type);
    const double price = region_.listing(type.name, zone->name).on_demand_price.value_or(0);
    Offering& offering = type.offerings.emplace_back(
        reserved_offering(reservation, *zone, price, availability_.available(reservation.id)));
    offering.available =
        offering.available && can_place(*facts, *zone) && can_launch(*facts, type.labels, model);
  }
  if (group != nullptr) place_in_group(catalog, *group);
  return catalog;
}

const Image* Classes::image_for(const Ec2Class& node_class, const std::string& type) const {
  const TypeFacts* facts = region_.type(type);
  return facts != nullptr ? node_class.status.image_for(labels_of(*facts, node_class.model.family)) : nullptr;
}

void Classes::set_placement_group(const std::string& name, std::optional<PlacementGroup> group) {
  CachedClass& entry = entries_[name];
  if (entry.group == group) return;
  entry.group = std::move(group);
  entry.catalog = nullptr;
  context_.announce_change();
}

const PlacementGroup* Classes::placement_group(const std::string& name) const {
  const auto at = entries_.find(name);
  return at != entries_.end() && at->second.group ? &*at->second.group : nullptr;
}

// Nodes of one type differ by a few pages, so the smallest is the one to plan with.
void Classes::learn_memory(const NodeRecord& node) {
  const Amount bytes = node.capacity.get(resource::kMemory);
  const auto claims = context_.cache().node_claims_with(node.provider_id);
  if (bytes <= 0 || claims.size() != 1 || !context_.cache().is_ours(claims[0]->spec->node_class)) return;
  const auto node_class = find(claims[0]->spec->node_class.name);
  const std::string type = node.meta.labels.get(label::kInstanceType);
  const Image* image = node_class ? image_for(*node_class, type) : nullptr;
  if (image == nullptr || image->id != claims[0]->status.image_id) return;

  ObservedMemory& known = memory_[node_class->status.image_set()][type];
  if (known.bytes != 0 && known.bytes < bytes) return;
  known.when = context_.clock.now();
  if (std::exchange(known.bytes, bytes) == bytes) return;
  ++memory_version_;
  context_.announce_change();
  context_.telemetry.debug("aws", "discovered memory capacity",
                           {{"instance-type", type}, {"memory", format_amount(resource::kMemory, bytes)}});
}

void Classes::forget_old_memory() {
  const Time oldest = context_.clock.now() - kMemoryLifetime;
  std::size_t forgotten = 0;
  for (auto& [images, types] : memory_)
    forgotten += std::erase_if(types, [oldest](const auto& entry) { return entry.second.when < oldest; });
  std::erase_if(memory_, [](const auto& entry) { return entry.second.empty(); });
  if (forgotten == 0) return;
  ++memory_version_;
  context_.announce_change();
}

}  // namespace nodesmith::aws
