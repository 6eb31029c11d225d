#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <string>

#include "verifier/audit.hpp"
#include "verifier/usage.hpp"

namespace nodesmith::verifier {
namespace {

// Sums of prices depend on the order of adding.
bool is_at_most(double price, double other) {
  return price <= other + (1e-9 * std::max(1.0, std::abs(other)));
}
bool is_same(double price, double other) { return is_at_most(price, other) && is_at_most(other, price); }

struct LaunchedOffering {
  const NodePool& pool;
  const InstanceType& type;
  const Offering& offering;
};

LaunchedOffering offering_of(const Problem& problem, const Launch& launch) {
  const NodePool& pool = problem.pools[launch.pool];
  const InstanceType& type = pool.catalog->types[launch.instance_type];
  return {pool, type, type.offerings[launch.offering]};
}

void check_labels_meet(Audit& audit, const NewNode& node, const Requirements& rules, std::string_view whose) {
  for (const auto& [key, values] : rules) {
    const std::string* value = node.launch->labels.find(key);
    if (value != nullptr ? !values.allows(*value) : !values.allows_absent())
      audit.report(node.name, ": its labels break ", describe(key, values), " of its ", whose);
  }
}

void check_launch(Audit& audit, const NewNode& node) {
  const Launch& launch = *node.launch;
  const auto [pool, type, offering] = offering_of(audit.problem, launch);
  if (!offering.available) {
    audit.report(node.name, ": its offering of ", type.name, " is not available");
  } else if (!is_same(launch.price, offering.price)) {
    audit.report(node.name, ": its price is ", std::to_string(launch.price), ", and its offering's is ",
                 std::to_string(offering.price));
  }
  check_labels_meet(audit, node, pool.requirements, "pool");
  check_labels_meet(audit, node, type.labels, "instance type");
  check_labels_meet(audit, node, *offering.requirements, "offering");
  for (const auto& [key, value] : launch.labels) {
    const bool given = pool.requirements.find(key) != nullptr || type.labels.find(key) != nullptr ||
                       offering.requirements->find(key) != nullptr ||
                       std::ranges::binary_search(pool.catalog->free_keys, key);
    const bool repeats_stable_key = stable_key(key) != key && launch.labels.get(stable_key(key)) == value;
    if (!given && !repeats_stable_key)
      audit.report(node.name, ": nothing gives it the label ", key, "=", value);
  }
}

void check_sums(Audit& audit) {
  const Plan& plan = audit.plan;
  double prices = 0;
  for (const NewNode& node : plan.new_nodes) prices += node.launch->price;
  if (!is_same(plan.hourly_cost, prices)) {
    audit.report("the hourly cost is ", std::to_string(plan.hourly_cost), ", but the nodes add up to ",
                 std::to_string(prices));
  }
  if (!is_at_most(plan.lower_bound, prices)) {
    audit.report("the lower bound of ", std::to_string(plan.lower_bound), " is above the cost of ",
                 std::to_string(prices));
  }
  if (!is_same(plan.node_cost, audit.options.node_cost * static_cast<double>(plan.new_nodes.size())))
    audit.report("the node cost is not that of ", plan.new_nodes.size(), " nodes");
}

// A pool that is past a limit already is to blame only if it launches more.
void check_pool(Audit& audit, const NodePool& pool, const std::vector<const NewNode*>& launched) {
  Resources total = existing_capacity(audit.problem, pool);
  for (const NewNode* node : launched) {
    add_to(total, offering_of(audit.problem, *node->launch).type.capacity);
    ++total[resource::kNodes];
    if (node->pods.empty() && !pool.replicas) audit.report(node->name, ": it is launched for no pod");
  }
  for (const auto& [name, limit] : pool.limits) {
    if (total.get(name) > limit) {
      audit.report("pool ", pool.name, " reaches ", format_amount(name, total.get(name)), " ", name,
                   ", past its limit of ", format_amount(name, limit));
    }
  }
  if (pool.replicas && total.get(resource::kNodes) > *pool.replicas) {
    audit.report("static pool ", pool.name, " reaches ", total.get(resource::kNodes), " nodes, past its ",
                 *pool.replicas, " replicas");
  }
}

void check_reservations(Audit& audit) {
  std::map<std::string, int> taken;
  for (const NewNode& node : audit.plan.new_nodes) {
    const std::string& id = offering_of(audit.problem, *node.launch).offering.reservation_id;
    if (!id.empty()) ++taken[id];
  }
  std::map<std::string, int> left;
  for (const NodePool& pool : audit.problem.pools) {
    for (const InstanceType& type : pool.catalog->types) {
      for (const Offering& offering : type.offerings) {
        if (!taken.contains(offering.reservation_id)) continue;
        int& least = left.try_emplace(offering.reservation_id, offering.reservation_count).first->second;
        least = std::min(least, offering.reservation_count);
      }
    }
  }
  for (const auto& [id, nodes] : taken) {
    if (nodes > left[id]) audit.report(nodes, " nodes take reservation ", id, ", which has ", left[id]);
  }
}

}  // namespace

void check_launches(Audit& audit) {
  std::set<const Launch*> checked;
  std::map<Index, std::vector<const NewNode*>> by_pool;
  for (const NewNode& node : audit.plan.new_nodes) {
    if (checked.insert(node.launch.get()).second) check_launch(audit, node);
    by_pool[node.launch->pool].push_back(&node);
  }
  check_sums(audit);
  for (const auto& [pool, launched] : by_pool) check_pool(audit, audit.problem.pools[pool], launched);
  check_reservations(audit);
}

}  // namespace nodesmith::verifier
