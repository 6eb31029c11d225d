#include "property/generator.hpp"

#include <algorithm>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "property/dice.hpp"
#include "property/random_cluster.hpp"
#include "support/builder.hpp"

namespace nodesmith::testing {
namespace {

// Adds daemons and workloads to a random cluster.
class WorkloadGenerator {
 public:
  WorkloadGenerator(Dice& dice, const ClusterSize& size, int workloads)
      : dice_(dice),
        zones_(dice.happens(60) ? Strings{"a", "b", "c"} : Strings{"a", "b"}),
        problem_(random_cluster(dice, size, zones_)),
        workloads_(workloads),
        soft_(size.soft),
        // Few rules leave the packing to matter, and many make them meet.
        strictness_(dice.pick({40, 100, 100, 160})) {}

  Problem with(const std::vector<int>& replicas) && {
    for (int number = 0; number < workloads_; ++number)
      add_workload(number, std::cmp_less(number, replicas.size()) ? replicas[number] : 0);
    for (int left = dice_.pick({0, 0, 1, 2}); left > 0; --left) add_daemon(concat("daemon-", left));
    return std::move(problem_);
  }

 private:
  using Strings = std::vector<std::string>;

  bool has_rule(int percent) { return dice_.happens(percent * strictness_ / 100); }

  Requirement node_expression() {
    switch (dice_.between(0, 12)) {
      case 0:
        return one_of(kCapacityType, {dice_.pick({"on-demand", "on-demand", "spot"})});
      case 1:
        return one_of(kArch, {dice_.pick({"amd64", "amd64", "arm64"})});
      case 2:
        return {kFamily, Operator::kNotIn, {dice_.pick({"c", "m", "r"})}};
      case 3:
        return {kCpuCount, dice_.pick({Operator::kGt, Operator::kLt}), {dice_.pick({"3", "5"})}};
      case 4:
        return {kRack, dice_.pick({Operator::kIn, Operator::kNotIn}), dice_.some_of(kRacks)};
      case 5:
        return {kRack, dice_.pick({Operator::kExists, Operator::kDoesNotExist})};
      case 6:
        return {kTenant, dice_.pick({Operator::kIn, Operator::kNotIn}), {dice_.pick({"red", "blue"})}};
      case 7:
        return {std::string(label::kNodePool),
                dice_.pick({Operator::kIn, Operator::kNotIn}),
                {dice_.pick(problem_.pools).name}};
      case 8:
        return {kZone, Operator::kNotIn, {dice_.pick(zones_)}};
      default:
        return one_of(kZone, dice_.some_of(zones_));
    }
  }

  Requirements node_term() {
    if (dice_.happens(4)) return {one_of(kRegion, {dice_.pick({"north", "south"})})};
    if (dice_.happens(5)) {
      return {{dice_.pick({kHostname, std::string(label::kNodeName)}),
               dice_.pick({Operator::kIn, Operator::kNotIn}),
               {"node-0"}}};
    }
    Requirements term{node_expression()};
    if (dice_.happens(20)) term.add(node_expression());
    return term;
  }

  // Its own workload, another, a tier of several, or a daemon.
  PodSelector selector_for(const PodShape& shape, int percent_own) {
    PodSelector selector{.namespaces = {shape.namespace_name}};
    if (dice_.happens(percent_own)) {
      selector.labels.add(one_of("app", {shape.labels.get("app")}));
    } else if (dice_.happens(soft_ ? 10 : 30)) {
      selector.labels.add({"tier",
                           dice_.pick({Operator::kIn, Operator::kIn, Operator::kNotIn}),
                           {dice_.pick({"front", "back"})}});
    } else {
      selector.labels.add(
          one_of("app", {dice_.happens(8) ? "daemon-1" : concat("app-", dice_.between(0, workloads_ - 1))}));
    }
    return selector;
  }

  AffinityTerm affinity_term(const PodShape& shape, int percent_own) {
    AffinityTerm term{dice_.pick({kHostname, kHostname, kHostname, kZone, kZone, kRack, kCapacityType}),
                      selector_for(shape, percent_own)};
    if (dice_.happens(15)) term.selector.namespaces = {"default", "other"};
    return term;
  }

  void add_spread(PodShape& shape, bool required) {
    SpreadConstraint spread{.topology_key = dice_.pick({kZone, kZone, kZone, kZone, kHostname, kHostname,
                                                        kCapacityType, kRack, kArch}),
                            .selector = selector_for(shape, 75),
                            .max_skew = dice_.pick({1, 1, 1, 2}),
                            .min_domains = required && dice_.happens(10) ? dice_.between(2, 4) : 1,
                            .required = required,
                            .honor_node_affinity = dice_.happens(85),
                            .honor_taints = dice_.happens(15)};
    const auto repeats = [&](const SpreadConstraint& other) {
      return other.topology_key == spread.topology_key && other.required == required;
    };
    if (std::ranges::none_of(shape.spreads, repeats)) shape.spreads.push_back(std::move(spread));
  }

  void add_topology(PodShape& shape) {
    for (int odds = 35; has_rule(odds); odds /= 2) add_spread(shape, true);
    for (int odds = 14; has_rule(odds); odds /= 2) shape.affinity.push_back(affinity_term(shape, 30));
    for (int odds = 22; has_rule(odds); odds /= 2) shape.anti_affinity.push_back(affinity_term(shape, 55));
    if (!has_rule(5)) return;
    shape.ratio = dice_.pick<RatioSpread>({{kCapacityType, {{"spot", 80}, {"on-demand", 20}}},
                                           {kCapacityType, {{"spot", 1}, {"on-demand", 1}}},
                                           {kZone, {{"a", 2}, {"b", 1}, {"c", dice_.between(0, 1)}}}});
  }

  void add_preferences(PodShape& shape) {
    for (int odds = 20; has_rule(odds); odds /= 2)
      shape.preferred_terms.push_back({dice_.between(1, 100), node_term()});
    if (has_rule(15)) add_spread(shape, false);
    if (has_rule(10)) shape.preferred_affinity.push_back({dice_.between(1, 100), affinity_term(shape, 30)});
    if (has_rule(15))
      shape.preferred_anti_affinity.push_back({dice_.between(1, 100), affinity_term(shape, 70)});
  }

  // A claim that has a name is the same for every workload that uses it.
  Volume volume() {
    switch (dice_.between(0, 5)) {
      case 0:
        return {.claim = "bound", .driver = kDriver, .reachable_from = {{one_of(kZone, {"b"})}}};
      case 1:
        return {.claim = "exclusive", .driver = kDriver, .single_pod = true};
      case 2:
        return {.claim = "unprovisioned", .driver = kDriver, .settles_in_one_zone = true};
      case 3:
        return {.driver = kDriver,
                .reachable_from = {{one_of(kZone, {"a"})}, {one_of(kZone, {dice_.pick(zones_)})}}};
      default:
        return {.driver = kDriver};
    }
  }

  HostPort host_port() {
    return {dice_.pick({80, 80, 443}), dice_.happens(85) ? "TCP" : "UDP",
            dice_.pick({"", "", "", "10.0.0.1", "10.0.0.2"})};
  }

  void add_node_rules(PodShape& shape) {
    if (has_rule(4)) shape.requests[kGpu] = 1;
    if (has_rule(12))
      shape.node_selector = dice_.pick<Requirements>({{one_of(kZone, {dice_.pick(zones_)})},
                                                      {one_of(kArch, {"amd64"})},
                                                      {one_of(kCapacityType, {"on-demand"})},
                                                      {one_of(kRack, {dice_.pick(kRacks)})}});
    for (int left = has_rule(25) ? dice_.pick({1, 1, 2, 2, 3}) : 0; left > 0; --left)
      shape.required_terms.push_back(node_term());
    if (dice_.happens(40)) shape.tolerations.push_back({kDedicated.key, Toleration::Match::kExists});
    if (has_rule(10)) shape.host_ports.push_back(host_port());
    for (int odds = 14; has_rule(odds); odds /= 2) {
      if (Volume next = volume(); std::ranges::count(shape.volumes, next) == 0)
        shape.volumes.push_back(std::move(next));
    }
    if (has_rule(1)) shape.unschedulable_reason = "its claim is missing";
  }

  PodShape named_shape(const std::string& kind, const std::string& name) {
    PodShape shape{.namespace_name = dice_.happens(90) ? "default" : "other",
                   .labels = {{"app", name}},
                   .workload = static_cast<Index>(problem_.workloads.size()),
                   .requests = {{"pods", 1}}};
    problem_.workloads.push_back({kind, shape.namespace_name, name});
    return shape;
  }

  // A pod of the last shape.
  Pod& add_pod(const std::string& workload, NodeIndex node) {
    const ShapeIndex shape(problem_.shapes.size() - 1);
    problem_.pods.push_back(
        {.name = concat(workload, "-", problem_.pods.size()), .shape = shape, .node = node});
    return problem_.pods.back();
  }

  // Running pods land anywhere, as they may have before the rules or the nodes changed.
  void add_workload(int number, int pending) {
    const std::string name = concat("app-", number);
    PodShape shape = named_shape("Deployment", name);
    shape.labels["tier"] = dice_.pick({"front", "back"});
    shape.requests[resource::kCpu] = dice_.pick({100, 250, 500, 900, 1000, 1500, 1900, 3000});
    if (dice_.happens(80)) shape.requests[resource::kMemory] = kGibibyte / 2 * dice_.pick({1, 2, 4, 6, 12});
    shape.priority = dice_.pick({0, 0, 0, 0, 100, 1000});
    add_node_rules(shape);
    add_topology(shape);
    if (soft_) add_preferences(shape);
    const bool can_run = !problem_.nodes.empty() && shape.unschedulable_reason.empty() &&
                         std::ranges::none_of(shape.volumes, &Volume::settles_in_one_zone);
    problem_.shapes.push_back(std::move(shape));
    const int last_node = static_cast<int>(problem_.nodes.size()) - 1;
    const int running =
        can_run && (pending == 0 || dice_.happens(30)) ? dice_.between(1, 2 + (last_node / 4)) : 0;
    for (int i = 0; i < running; ++i) {
      Pod& pod = add_pod(name, NodeIndex(static_cast<Index>(dice_.between(0, last_node))));
      pod.terminating = dice_.happens(12);
    }
    for (int i = 0; i < pending; ++i) add_pod(name, kNone);
  }

  void add_daemon(const std::string& name) {
    PodShape shape = named_shape("DaemonSet", name);
    shape.requests[resource::kCpu] = dice_.pick({100, 100, 200, 600});
    if (dice_.happens(65)) shape.tolerations.push_back({"", Toleration::Match::kExists});
    if (dice_.happens(35)) shape.required_terms.push_back({node_expression()});
    if (has_rule(12)) shape.host_ports.push_back(host_port());
    if (has_rule(5)) shape.anti_affinity.push_back(affinity_term(shape, 0));
    problem_.shapes.push_back(shape);
    problem_.daemons.push_back({name, std::move(shape)});
    for (NodeIndex at = 0; at < problem_.nodes.size(); ++at) {
      const Node& node = problem_.nodes[at];
      if (node.initialized && problem_.daemons.back().runs_on(node.labels, node.taints, node.name) &&
          dice_.happens(75))
        add_pod(name, at).daemon = true;
    }
  }

  Dice& dice_;
  Strings zones_;
  Problem problem_;
  int workloads_;
  bool soft_;
  int strictness_;  // A percentage of the usual odds of each rule.
};

// Each gets one, and a few get most of the rest.
std::vector<int> share_out(Dice& dice, int pods, int workloads) {
  std::vector<int> replicas(workloads, 1);
  for (int left = pods - workloads; left > 0; --left)
    ++replicas[dice.between(0, dice.between(0, workloads - 1))];
  return replicas;
}

void make_types_special(Problem& problem, Dice& dice) {
  Catalog catalog = *problem.pools.front().catalog;
  for (InstanceType& type : catalog.types) {
    type.name = dice.pick({type.name, type.name, "t3." + type.name, type.name + ".metal"});
    Requirements labels{one_of(label::kInstanceType, {type.name})};
    for (const auto& [key, values] : type.labels) {
      if (key != label::kInstanceType) labels.add(key, values);
    }
    type.labels = std::move(labels);
  }
  const auto shared = std::make_shared<const Catalog>(std::move(catalog));
  for (NodePool& pool : problem.pools) pool.catalog = shared;
}

void cap_pools_under_host_spreads(Problem& problem, Dice& dice) {
  for (NodePool& pool : problem.pools) {
    if (!pool.replicas && dice.happens(85)) pool.limits[resource::kNodes] = 0;
  }
  for (ShapeIndex at = 0; at < problem.shapes.size(); ++at) {
    PodShape& shape = problem.shapes.edit(at);
    if (!shape.spreads.empty() || problem.workloads[shape.workload].kind == "DaemonSet") continue;
    shape.spreads.push_back(
        {kHostname, {{shape.namespace_name}, {one_of("app", {shape.labels.get("app")})}}});
  }
}

}  // namespace

Problem varied(Problem problem, std::uint64_t seed) {
  Dice dice(seed << 32U);
  if (dice.happens(30)) make_types_special(problem, dice);
  if (!problem.nodes.empty() && dice.happens(15)) cap_pools_under_host_spreads(problem, dice);
  if (!dice.happens(50)) return problem;
  for (ShapeIndex at = 0; at < problem.shapes.size(); ++at) {
    PodShape& shape = problem.shapes.edit(at);
    for (Volume& volume : shape.volumes) volume.single_node = volume.claim == "bound";
  }
  return problem;
}

Problem small_problem(std::uint64_t seed) {
  Dice dice(seed);
  const ClusterSize size{
      .types = dice.between(2, 4), .pools = dice.pick({1, 1, 2, 2, 3}), .nodes = dice.pick({0, 0, 1, 2, 3})};
  const int pods = dice.pick({2, 3, 4, 4, 5, 5, 6, 6});
  const int workloads = dice.between(1, std::min(pods, 4));
  WorkloadGenerator generator(dice, size, workloads + std::min(size.nodes, 1));
  return std::move(generator).with(share_out(dice, pods, workloads));
}

Problem medium_problem(std::uint64_t seed) {
  Dice dice(seed);
  const ClusterSize size{.types = dice.between(4, 24),
                         .pools = dice.between(1, 5),
                         .nodes = dice.pick({0, 5, 30}),
                         .scale = 6,
                         .soft = true};
  const int pods = dice.between(50, dice.pick({100, 400, 2000}));
  const int workloads = dice.between(3, dice.pick({10, 50}));
  WorkloadGenerator generator(dice, size, workloads + 2);
  return std::move(generator).with(share_out(dice, pods, workloads));
}

SolveOptions random_options(std::uint64_t seed) {
  Dice dice(~seed);
  return {.strategy = dice.happens(75) ? Strategy::kCheapest : Strategy::kFirstFit,
          .preference_policy = dice.happens(75) ? PreferencePolicy::kRespect : PreferencePolicy::kIgnore,
          .min_values_policy = dice.happens(65) ? MinValuesPolicy::kStrict : MinValuesPolicy::kBestEffort,
          .seed = seed,
          .keep_apart = dice.happens(30),
          .headroom_percent = dice.pick({0.0, 0.0, 0.0, 10.0, 33.3}),
          .node_cost = dice.pick({0.0, 0.0, 0.0, 0.05})};
}

}  // namespace nodesmith::testing
