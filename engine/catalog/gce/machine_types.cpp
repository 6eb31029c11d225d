#include "catalog/gce/machine_types.hpp"

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "base/text.hpp"
#include "catalog/cells.hpp"

namespace nodesmith::gce {
namespace {

// NOLINTBEGIN(*-avoid-c-arrays): too long for a constexpr string_view to measure.
constexpr char kTypeTable[] =
#include "gce_machine_types.inc"
    ;
constexpr char kPriceTable[] =
#include "gce_prices.inc"
    ;
// NOLINTEND(*-avoid-c-arrays)

// `us-central1` for `us-central1-a`.
std::string region_of_zone(std::string_view zone) {
  constexpr std::string_view kLetters = "abcdefghijklmnopqrstuvwxyz";
  const auto is_word = [&](std::string_view part) {
    return !part.empty() && part.find_first_not_of(kLetters) == std::string_view::npos;
  };
  const std::vector<std::string_view> parts = split(zone, '-');
  if (parts.size() != 3 || !is_word(parts[0]) || !is_word(parts[2]) || parts[2].size() != 1) return "";
  const std::size_t number = parts[1].find_first_not_of(kLetters);
  const bool fits = number != 0 && number != std::string_view::npos && parse_integer(parts[1].substr(number));
  return fits ? std::string(zone.substr(0, zone.size() - 2)) : "";
}

// Each step is the most vCPUs, and the disks that go with them.
int disks_by_size(int vcpus, std::initializer_list<std::pair<int, int>> steps, int above) {
  const auto* step = std::ranges::find_if(steps, [vcpus](const auto& one) { return vcpus <= one.first; });
  return step != steps.end() ? step->second : above;
}

const MachineType* predefined(std::string_view name) {
  const auto at = std::ranges::find(machine_types(), name, &MachineType::name);
  return at != machine_types().end() ? &*at : nullptr;
}

}  // namespace

// From kubernetes-sigs/gcp-compute-persistent-disk-csi-driver at b560165c.
int MachineType::attach_limit() const {
  if (shared_core || (family() == "c3" && name.ends_with("-metal"))) return 15;
  if (family().starts_with("n4")) return disks_by_size(vcpus, {{8, 15}}, 31);
  if (family() == "c4") return disks_by_size(vcpus, {{2, 7}, {4, 15}, {24, 31}, {48, 63}}, 127);
  if (family() == "c4a") return disks_by_size(vcpus, {{2, 7}, {8, 15}, {48, 31}}, 63);
  if (family() == "c4d") return disks_by_size(vcpus, {{2, 3}, {4, 7}, {8, 15}, {96, 31}, {192, 63}}, 127);
  return 127;
}

bool MachineType::needs_hyperdisk() const { return family()[1] >= '4'; }

const Cloud& cloud() {
  static constexpr Cloud kCloud{.name = "gcp",
                                .title = "Google Cloud",
                                .default_region = "us-central1",
                                .usual_zones = "abc",
                                .zone_separator = "-",
                                .region_of = region_of_zone,
                                .price_table = {std::data(kPriceTable), sizeof kPriceTable - 1}};
  return kCloud;
}

const std::vector<MachineType>& machine_types() {
  static const std::vector<MachineType> all = [] {
    std::vector<MachineType> read;
    for_each_row({std::data(kTypeTable), sizeof kTypeTable - 1}, [&](Cells& cells) {
      read.push_back({.name = std::string(cells.text()),
                      .arch = std::string(cells.text()),
                      .vcpus = cells.count(),
                      .memory_mib = cells.count(),
                      .shared_core = cells.count() > 0,
                      .gpus = cells.count(),
                      .gpu_name = std::string(cells.text()),
                      .local_ssd_gib = cells.count()});
    });
    return read;
  }();
  return all;
}

std::optional<MachineType> machine_type_named(std::string_view name) {
  if (const MachineType* type = predefined(name)) return *type;
  const std::vector<std::string_view> parts = split(name, '-');
  if (parts.size() < 3 || parts.size() > 4 || parts[parts.size() - 3] != "custom") return std::nullopt;
  const auto size_in = [](std::string_view part) {
    const std::int64_t size = parse_integer(part).value_or(0);
    return size > 0 && size < 10'000'000 ? static_cast<int>(size) : 0;
  };
  MachineType type{.name = std::string(name),
                   .vcpus = size_in(parts[parts.size() - 2]),
                   .memory_mib = size_in(parts.back())};
  const MachineType* standard = predefined(concat(type.family(), "-standard-8"));
  if (standard == nullptr || type.vcpus == 0 || type.memory_mib == 0) return std::nullopt;
  type.arch = standard->arch;
  return type;
}

TypePrices custom_prices(const MachineType& type, const PriceList& prices) {
  constexpr double kPremium = 1.05;  // What Google adds for a custom type.
  const MachineType* standard = predefined(concat(type.family(), "-standard-8"));
  const MachineType* highmem = predefined(concat(type.family(), "-highmem-8"));
  const TypePrices* low = standard != nullptr ? prices.types.find(standard->name) : nullptr;
  const TypePrices* high = highmem != nullptr ? prices.types.find(highmem->name) : nullptr;
  if (low == nullptr || high == nullptr) return {};
  const auto estimate = [&](std::optional<double> less, std::optional<double> more) -> std::optional<double> {
    if (!less || !more) return std::nullopt;
    const double a_mebibyte = (*more - *less) / (highmem->memory_mib - standard->memory_mib);
    const double a_vcpu = (*less - (a_mebibyte * standard->memory_mib)) / standard->vcpus;
    return kPremium * ((a_vcpu * type.vcpus) + (a_mebibyte * type.memory_mib));
  };
  return {estimate(low->on_demand, high->on_demand), estimate(low->spot, high->spot), true, true};
}

}  // namespace nodesmith::gce
