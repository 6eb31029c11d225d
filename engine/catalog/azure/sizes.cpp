#include "catalog/azure/sizes.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "catalog/cells.hpp"

namespace nodesmith::azure {
namespace {

// NOLINTBEGIN(*-avoid-c-arrays): too long for a constexpr string_view to measure.
constexpr char kSizeTable[] =
#include "azure_sizes.inc"
    ;
constexpr char kPriceTable[] =
#include "azure_prices.inc"
    ;
// NOLINTEND(*-avoid-c-arrays)

// `westeurope` for `westeurope-1`. No region's name is as short as that in `zone-1`.
std::string region_of_zone(std::string_view zone) {
  constexpr std::size_t kShortestRegion = 6;
  const std::size_t dash = zone.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789");
  const bool fits = dash != std::string_view::npos && dash >= kShortestRegion && dash + 2 == zone.size() &&
                    zone[dash] == '-' && zone.back() >= '1' && zone.back() <= '9';
  return fits ? std::string(zone.substr(0, dash)) : "";
}

VmSize read_size(Cells& cells) {
  VmSize size{.name = std::string(cells.text()),
              .arch = std::string(cells.text()),
              .vcpus = cells.count(),
              .memory_mib = cells.count(),
              .family = std::string(cells.text()),
              .series = std::string(cells.text()),
              .version = std::string(cells.text()),
              .gpus = cells.count(),
              .gpu_manufacturer = std::string(cells.text()),
              .gpu_name = std::string(cells.text()),
              .data_disks = cells.count()};
  const auto has = [flags = cells.text()](char flag) { return flags.find(flag) != std::string_view::npos; };
  size.is_launched = has('l');
  size.premium_storage = has('p');
  size.accelerated_networking = has('n');
  size.ephemeral_os_disk = has('e');
  return size;
}

}  // namespace

const Cloud& cloud() {
  static constexpr Cloud kCloud{.name = "azure",
                                .title = "Azure",
                                .default_region = "eastus",
                                .usual_zones = "123",
                                .zone_separator = "-",
                                .region_of = region_of_zone,
                                .price_table = {std::data(kPriceTable), sizeof kPriceTable - 1}};
  return kCloud;
}

const std::vector<VmSize>& sizes() {
  static const std::vector<VmSize> all = [] {
    std::vector<VmSize> read;
    for_each_row({std::data(kSizeTable), sizeof kSizeTable - 1},
                 [&](Cells& cells) { read.push_back(read_size(cells)); });
    return read;
  }();
  return all;
}

const VmSize* size_named(std::string_view name) {
  const auto at = std::ranges::find_if(
      sizes(), [name](const VmSize& size) { return equal_ignoring_case(size.name, name); });
  return at != sizes().end() ? &*at : nullptr;
}

}  // namespace nodesmith::azure
