#include "catalog/kwok/catalog.hpp"

#include <algorithm>
#include <cctype>
#include <memory>
#include <utility>

#include "base/text.hpp"
#include "model/instance_types.hpp"

namespace nodesmith::kwok {
namespace {

constexpr Amount kDefaultPods = 110;
constexpr Amount kReservedMillicores = 100;
constexpr Amount kReservedMemory = Amount{10} << 20;

// The size in an EC2-style name such as `m5.2xlarge`, or nothing.
std::string_view size_in(std::string_view name) {
  constexpr std::array<std::string_view, 6> kSizes{"nano", "micro", "small", "medium", "large", "metal"};
  const std::size_t dot = name.find('.');
  if (dot == 0 || dot == std::string_view::npos) return {};
  const auto in_word = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  if (!std::ranges::all_of(name.substr(0, dot), in_word)) return {};
  const std::string_view size = name.substr(dot + 1);
  const std::string_view unit = size.substr(std::min(size.find_first_not_of("0123456789"), size.size()));
  return unit == "xlarge" || std::ranges::find(kSizes, size) != kSizes.end() ? size : std::string_view();
}

// Those of a type whose on-demand price is 1.
std::vector<Offering> generated_offerings() {
  std::vector<Offering> offerings;
  for (const char zone : {'a', 'b', 'c', 'd'}) {
    for (const auto& [capacity, share] :
         {std::pair{capacity_type::kSpot, 0.7}, {capacity_type::kOnDemand, 1.0}}) {
      Labels labels;
      labels[label::kZone] = concat(kZonePrefix, zone);
      labels[label::kCapacityType] = capacity;
      offerings.push_back({std::make_shared<const Requirements>(Requirements::equal_to(labels)), share});
    }
  }
  return offerings;
}

InstanceType generated_type(TypeSpec spec, std::int64_t cpus, std::int64_t gib,
                            const std::vector<Offering>& offerings) {
  spec.resources[resource::kCpu] = Quantity::of_units(cpus);
  spec.resources[resource::kMemory] = Quantity::of_units(gib << 30, /*binary=*/true);
  spec.resources[resource::kPods] = Quantity::of_units(std::min<std::int64_t>(16 * cpus, 1024));
  spec.resources[resource::kEphemeralStorage] = Quantity::of_units(std::int64_t{20} << 30, /*binary=*/true);
  InstanceType type = make_type(spec);
  type.labels.add(Requirements::equal_to(derived_labels(spec)));
  const double price = 0.025 * static_cast<double>(cpus) + 0.001 * static_cast<double>(gib << 30) / 1e9;
  for (const Offering& offering : offerings) type.offerings.emplace_back(offering).price *= price;
  return type;
}

}  // namespace

InstanceType make_type(const TypeSpec& spec) {
  InstanceType type{.name = spec.name};
  type.labels.add(label::kInstanceType, ValueSet::only(spec.name));
  type.labels.add(label::kArch, ValueSet::only(spec.architecture));
  type.labels.add(label::kOs, {spec.operating_systems.empty() ? Operator::kDoesNotExist : Operator::kIn,
                               spec.operating_systems});

  set_resource(type, resource::kPods, kDefaultPods);
  // Memory goes first, since huge pages are taken from what it leaves.
  for (const auto& [name, reserved] :
       {std::pair{resource::kCpu, kReservedMillicores}, {resource::kMemory, kReservedMemory}}) {
    if (const Quantity* quantity = spec.resources.find(name)) {
      set_resource(type, name, amount_of(name, *quantity));
      type.allocatable[name] -= reserved;
    }
  }
  for (const auto& [name, quantity] : spec.resources) {
    if (name != resource::kCpu && name != resource::kMemory)
      set_resource(type, name, amount_of(name, quantity));
  }
  return type;
}

Labels derived_labels(const TypeSpec& spec) {
  const std::string cpu = spec.resources.get(resource::kCpu).canonical();
  const std::size_t family_end = spec.name.find_first_of(".-");
  const std::string_view size = size_in(spec.name);
  return {{concat(kGroup, "/instance-cpu"), cpu},
          {concat(kGroup, "/instance-family"),
           spec.name.substr(0, family_end == std::string::npos ? 1 : family_end)},
          {concat(kGroup, "/instance-memory"), spec.resources.get(resource::kMemory).canonical()},
          {concat(kGroup, "/instance-size"), size.empty() ? cpu : std::string(size)}};
}

Catalog generated_catalog() {
  Catalog catalog{.name = "kwok",
                  .price_note = "KWOK's made-up prices: 0.025 a CPU and 0.001 a GB, and 70% of that for spot",
                  .free_keys = {std::string(label::kWindowsBuild), std::string(label::kRegion)}};
  const std::vector<Offering> offerings = generated_offerings();
  for (const std::int64_t cpus : {1, 2, 4, 8, 16, 32, 48, 64, 96, 128, 192, 256}) {
    for (const auto& [family, gib_per_cpu] : {std::pair{'c', 2}, {'s', 4}, {'m', 8}}) {
      for (const char* os : {"linux", "windows"}) {
        for (const char* arch : {"amd64", "arm64"}) {
          TypeSpec spec{concat(family, '-', cpus, "x-", arch, '-', os), arch, {os}};
          catalog.types.push_back(generated_type(std::move(spec), cpus, cpus * gib_per_cpu, offerings));
        }
      }
    }
  }
  return catalog;
}

}  // namespace nodesmith::kwok
