#include "property/random_cluster.hpp"

#include <memory>

#include "base/text.hpp"
#include "support/builder.hpp"

namespace nodesmith::testing {
namespace {

using Strings = std::vector<std::string>;

Offering offering_in(const std::string& zone, std::string_view capacity_type, int thousandths) {
  const Requirements labels{one_of(kZone, {zone}), one_of(kCapacityType, {std::string(capacity_type)})};
  return {.requirements = std::make_shared<Requirements>(labels), .price = thousandths / 1000.0};
}

void add_offerings(Dice& dice, InstanceType& type, int list_price, const Strings& zones, bool spot) {
  for (const std::string& zone : dice.happens(75) ? zones : dice.some_of(zones)) {
    type.offerings.push_back(offering_in(zone, capacity_type::kOnDemand, list_price));
    if (spot && dice.happens(85))
      type.offerings.push_back(offering_in(zone, capacity_type::kSpot, list_price * dice.between(3, 8) / 10));
  }
  for (Offering& offering : type.offerings) offering.available = dice.happens(93);
}

InstanceType random_type(Dice& dice, int number, const ClusterSize& size, const Strings& zones, bool spot) {
  const int cpus = size.scale > 1 ? dice.pick({2, 4, 8, 16, 32}) : dice.pick({2, 4, 4, 8});
  const int family = dice.between(0, 2);
  const std::string family_name(1, std::string_view("cmr")[family]);
  InstanceType type{.name = concat(family_name, number, "-", cpus, "x")};
  type.labels = Requirements::equal_to({{std::string(label::kInstanceType), type.name},
                                        {kArch, dice.happens(80) ? "amd64" : "arm64"},
                                        {kFamily, family_name},
                                        {kCpuCount, std::to_string(cpus)}});
  type.capacity = {{"cpu", cpus * 1000},
                   {"memory", cpus * (Amount{2} << family) * kGibibyte},
                   {"pods", dice.happens(12) ? dice.between(2, 4) * size.scale : 110}};
  if (dice.happens(15)) type.capacity[kGpu] = dice.between(1, 2);
  type.allocatable = type.capacity;
  type.allocatable[resource::kCpu] -= dice.pick({0, 100});
  if (dice.happens(25)) type.attach_limits[kDriver] = dice.between(1, 2) * size.scale;
  const int price = (cpus * (dice.pick({40, 40, 45, 50}) + (family * 10))) +
                    (300 * static_cast<int>(type.capacity.get(kGpu)));
  add_offerings(dice, type, price, zones, spot);
  return type;
}

std::shared_ptr<const Catalog> random_catalog(Dice& dice, const ClusterSize& size, const Strings& zones) {
  Catalog catalog{.name = "random", .free_keys = {kRegion}};
  const bool spot = dice.happens(55);
  for (int number = 0; number < size.types; ++number)
    catalog.types.push_back(random_type(dice, number, size, zones, spot));
  for (int left = dice.happens(15) ? dice.between(1, 2) : 0; left > 0; --left) {
    const std::string zone = dice.pick(zones);
    Offering reserved = offering_in(zone, capacity_type::kReserved, dice.pick({0, 1, 150}));
    reserved.reservation_id = concat("reservation-", dice.between(1, 2));
    reserved.reservation_count = dice.between(1, 2 * size.scale);
    std::vector<Offering>& offerings = catalog.types[dice.between(0, size.types - 1)].offerings;
    if (offerings.back().reservation_id.empty()) offerings.push_back(reserved);
  }
  return std::make_shared<const Catalog>(std::move(catalog));
}

void add_requirements(Dice& dice, NodePool& pool, const Strings& zones) {
  Requirements& labels = pool.requirements;
  labels.add(one_of(label::kNodePool, {pool.name}));
  if (dice.happens(20)) labels.add(one_of(kZone, dice.some_of(zones)));
  if (dice.happens(20))
    labels.add(one_of(kCapacityType,
                      dice.pick<Strings>({{"on-demand"}, {"on-demand", "spot"}, {"spot", "reserved"}})));
  if (dice.happens(8)) labels.add({kFamily, Operator::kNotIn, {dice.pick({"c", "m", "r"})}});
  if (dice.happens(8)) labels.add({kCpuCount, dice.pick({Operator::kGte, Operator::kLte}), {"4"}});
  if (dice.happens(40)) labels.add(one_of(kRack, dice.some_of(kRacks)));
  if (dice.happens(12))
    labels.add(dice.pick<Requirement>({{kTenant, Operator::kExists}, {kTenant, Operator::kNotIn, {"red"}}}));
  if (!dice.happens(12)) return;
  const std::string key = dice.pick({kFamily, std::string(label::kInstanceType), kZone});
  labels.add({key, Operator::kExists});
  pool.min_values[key] = 2;
}

NodePool random_pool(Dice& dice, int number, const ClusterSize& size, const Strings& zones) {
  NodePool pool{.name = concat("pool-", number), .weight = dice.pick({0, 0, 0, 10, 10, 50})};
  add_requirements(dice, pool, zones);
  if (dice.happens(number == 0 ? 5 : 30)) pool.taints.push_back(kDedicated);
  if (size.soft && dice.happens(15)) pool.taints.push_back({"avoid", "", TaintEffect::kPreferNoSchedule});
  if (dice.happens(10)) pool.startup_taints.push_back({"booting"});
  if (number > 0 && dice.happens(8)) {
    pool.replicas = size.soft ? dice.between(0, 3) : 0;
    pool.weight = 0;
    return pool;
  }
  if (dice.happens(18))
    pool.limits[resource::kCpu] = Amount{2000} * dice.between(1, 8 * size.scale * size.scale);
  if (dice.happens(6))
    pool.limits[resource::kMemory] = 8 * kGibibyte * dice.between(1, 8 * size.scale * size.scale);
  if (dice.happens(12)) pool.limits[resource::kNodes] = dice.between(1, 3 * size.scale);
  return pool;
}

Node random_node(Dice& dice, int number, Problem& problem, const Strings& zones) {
  const InstanceType type = dice.pick(problem.pools.front().catalog->types);
  Node node{.name = concat("node-", number),
            .capacity = type.capacity,
            .allocatable = type.allocatable,
            .attach_limits = type.attach_limits,
            .deleting = dice.happens(6)};
  for (const auto& [key, values] : type.labels) node.labels[key] = values.listed().front();
  node.labels[kHostname] = node.name;
  if (dice.happens(92)) node.labels[kZone] = dice.happens(92) ? dice.pick(zones) : "elsewhere";
  if (dice.happens(35)) node.labels[kRack] = dice.pick(kRacks);
  if (dice.happens(12)) node.taints.push_back(kDedicated);
  if (dice.happens(35)) return node;
  NodePool& pool = problem.pools[dice.between(0, static_cast<int>(problem.pools.size()) - 1)];
  node.pool = node.labels[label::kNodePool] = pool.name;
  node.labels[kCapacityType] = dice.pick({"on-demand", "spot"});
  node.taints = pool.taints;
  node.initialized = dice.happens(80);
  if (pool.replicas && !node.deleting) ++*pool.replicas;
  return node;
}

}  // namespace

Problem random_cluster(Dice& dice, const ClusterSize& size, const std::vector<std::string>& zones) {
  Problem problem;
  const auto catalog = random_catalog(dice, size, zones);
  for (int number = 0; number < size.pools; ++number) {
    problem.pools.push_back(random_pool(dice, number, size, zones));
    problem.pools.back().catalog = catalog;
  }
  for (int number = 0; number < size.nodes; ++number)
    problem.nodes.push_back(random_node(dice, number, problem, zones));
  return problem;
}

}  // namespace nodesmith::testing
