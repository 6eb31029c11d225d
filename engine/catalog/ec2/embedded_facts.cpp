#include "catalog/ec2/embedded_facts.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <string>

#include "catalog/cells.hpp"

namespace nodesmith::aws {
namespace {

// NOLINTBEGIN(*-avoid-c-arrays): too long for a constexpr string_view to measure.
constexpr char kTypeTable[] =
#include "ec2_instance_types.inc"
    ;
constexpr char kPriceTable[] =
#include "ec2_prices.inc"
    ;
// NOLINTEND(*-avoid-c-arrays)

// `eu-west-1` for `eu-west-1a`, and for a Local Zone such as `eu-west-1-dub-1a`.
std::string region_of_zone(std::string_view zone) {
  constexpr std::array<std::string_view, 5> kDirections{"east", "west", "north", "south", "central"};
  const std::size_t number = zone.find_first_of("0123456789");
  const std::size_t end = zone.find_first_not_of("0123456789", number);
  if (end == std::string_view::npos || number < 2 || zone[number - 1] != '-') return "";
  const std::string_view area = zone.substr(0, number - 1);
  const bool has_direction =
      area.find('-') != std::string_view::npos &&
      std::ranges::any_of(kDirections, [area](std::string_view way) { return area.ends_with(way); });
  const bool ends_well = zone.size() == end + 1 ? zone[end] != '-' : zone[end] == '-';
  const bool is_lower_case = std::ranges::all_of(
      zone, [](unsigned char c) { return c == '-' || std::islower(c) != 0 || std::isdigit(c) != 0; });
  return has_direction && ends_well && is_lower_case ? std::string(zone.substr(0, end)) : "";
}

std::optional<Devices> read_devices(Cells& cells) {
  Cells parts(cells.text(), ':');
  if (parts.done()) return std::nullopt;
  return Devices{std::string(parts.text()), std::string(parts.text()), parts.count(), parts.count()};
}

TypeFacts read_type(Cells& cells) {
  TypeFacts type;
  type.name = cells.text();
  type.arch = cells.text();
  type.vcpus = cells.count();
  type.memory_mib = cells.count();
  type.cpu_manufacturer = cells.text();
  type.cpu_clock_mhz = cells.count();
  type.hypervisor = cells.text();
  const auto has = [flags = cells.text()](char flag) { return flags.find(flag) != std::string_view::npos; };
  type.on_demand = has('o');
  type.spot = has('s');
  type.encryption_in_transit = has('t');
  type.nitro_enclaves = has('e');
  type.nested_virtualization = has('n');
  type.network = {.default_card_interfaces = cells.count(),
                  .ipv4_per_interface = cells.count(),
                  .cards = cells.count(),
                  .interfaces = cells.count(),
                  .pod_interfaces = cells.count(),
                  .efa_interfaces = cells.count(),
                  .bandwidth_mbps = cells.number<int>()};
  type.ebs_bandwidth_mbps = cells.number<int>();
  type.instance_store_gb = cells.count();
  type.local_nvme_gb = cells.number<int>();
  type.gpus = read_devices(cells);
  type.accelerators = read_devices(cells);
  type.neuron_devices = cells.count();
  type.neuron_cores = cells.count();
  type.ebs_volumes = cells.count();
  return type;
}

}  // namespace

const Cloud& cloud() {
  static constexpr Cloud kCloud{.name = "aws",
                                .title = "EC2",
                                .default_region = "us-east-1",
                                .usual_zones = "abc",
                                .region_of = region_of_zone,
                                .price_table = {std::data(kPriceTable), sizeof kPriceTable - 1}};
  return kCloud;
}

const EmbeddedFacts& EmbeddedFacts::get() {
  static const EmbeddedFacts facts;
  return facts;
}

EmbeddedFacts::EmbeddedFacts() {
  for_each_row({std::data(kTypeTable), sizeof kTypeTable - 1}, [this](Cells& cells) {
    if (!cells.take('@')) return types_.push_back(read_type(cells));
    cells.text();
    zones_.push_back(
        {std::string(cells.text()), std::string(cells.text()), std::string(cloud().default_region)});
  });
}

const TypeFacts* EmbeddedFacts::type(std::string_view name) const {
  const auto at = std::ranges::lower_bound(types_, name, {}, &TypeFacts::name);
  return at != types_.end() && at->name == name ? &*at : nullptr;
}

ZoneListing EmbeddedFacts::listing(const PriceList& prices, std::string_view type, const Zone& zone) const {
  const TypePrices* sold = prices.types.find(type);
  if (sold == nullptr) return {.is_not_sold = true};
  std::string_view name = zone.name;
  if (prices.region == cloud().default_region) {
    const auto known = std::ranges::find(zones_, zone.id, &Zone::id);
    name = known != zones_.end() ? std::string_view(known->name) : "";
  }
  return {.offered = prices.offers(*sold, name),
          .on_demand_price = sold->on_demand,
          .spot_price = sold->spot,
          .on_demand_is_estimate = sold->on_demand_is_estimate,
          .spot_is_estimate = sold->spot_is_estimate};
}

}  // namespace nodesmith::aws
