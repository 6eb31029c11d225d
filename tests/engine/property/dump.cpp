#include "property/dump.hpp"

#include <ostream>
#include <sstream>
#include <string_view>
#include <vector>

namespace nodesmith::testing {
namespace {

std::string_view without_prefix(std::string_view key) { return key.substr(key.rfind('/') + 1); }

std::ostream& operator<<(std::ostream& out, const Requirements& requirements) {
  out << '{';
  for (const char* gap = ""; const auto& [key, values] : requirements) {
    out << gap << describe(without_prefix(key), values);
    gap = "; ";
  }
  return out << '}';
}

std::ostream& operator<<(std::ostream& out, const Labels& labels) {
  return out << Requirements::equal_to(labels);
}

std::ostream& operator<<(std::ostream& out, const Resources& amounts) {
  for (const auto& [name, amount] : amounts)
    out << ' ' << without_prefix(name) << '=' << format_amount(name, amount);
  return out;
}

std::ostream& operator<<(std::ostream& out, const AffinityTerm& term) {
  out << " by " << without_prefix(term.topology_key) << ' ' << term.selector.labels << " in";
  for (const std::string& name : term.selector.namespaces) out << ' ' << name;
  return out;
}

void print_node_rules(std::ostream& out, const PodShape& shape) {
  if (!shape.unschedulable_reason.empty()) out << "    unschedulable\n";
  if (!shape.node_selector.empty()) out << "    selector " << shape.node_selector << '\n';
  for (const Requirements& term : shape.required_terms) out << "    term " << term << '\n';
  for (const auto& [weight, term] : shape.preferred_terms)
    out << "    prefers (" << weight << ") " << term << '\n';
  for (const Toleration& toleration : shape.tolerations)
    out << "    tolerates " << (toleration.key.empty() ? "all" : toleration.key) << '\n';
  for (const HostPort& port : shape.host_ports)
    out << "    port " << port.ip << ':' << port.port << '/' << port.protocol << '\n';
  for (const Volume& volume : shape.volumes) {
    out << "    volume " << (volume.claim.empty() ? "of its own" : volume.claim);
    for (const Requirements& term : volume.reachable_from) out << " from " << term;
    out << '\n';
  }
}

void print_topology(std::ostream& out, const PodShape& shape) {
  for (const SpreadConstraint& spread : shape.spreads) {
    out << "    spread" << AffinityTerm{spread.topology_key, spread.selector} << " skew " << spread.max_skew;
    if (spread.min_domains > 1) out << " minDomains " << spread.min_domains;
    out << (spread.required ? "" : " preferred") << (spread.honor_node_affinity ? "" : " ignoring affinity")
        << (spread.honor_taints ? " honoring taints" : "") << '\n';
  }
  for (const AffinityTerm& term : shape.affinity) out << "    affinity" << term << '\n';
  for (const AffinityTerm& term : shape.anti_affinity) out << "    anti-affinity" << term << '\n';
  for (const auto& [weight, term] : shape.preferred_affinity)
    out << "    prefers (" << weight << ") affinity" << term << '\n';
  for (const auto& [weight, term] : shape.preferred_anti_affinity)
    out << "    prefers (" << weight << ") anti-affinity" << term << '\n';
  if (!shape.ratio) return;
  out << "    ratio " << without_prefix(shape.ratio->key);
  for (const auto& [value, share] : shape.ratio->shares) out << ' ' << value << ':' << share;
  out << '\n';
}

void print_shapes(std::ostream& out, const Problem& problem) {
  std::vector<int> pending(problem.shapes.size());
  for (const Pod& pod : problem.pods) pending[pod.shape] += pod.is_pending() ? 1 : 0;
  for (ShapeIndex at = 0; at < problem.shapes.size(); ++at) {
    const PodShape& shape = problem.shapes[at];
    out << "  " << problem.workloads[shape.workload].kind << " in " << shape.namespace_name << ' '
        << shape.labels << ", " << pending[at] << " pending, priority " << shape.priority << ','
        << shape.requests << '\n';
    print_node_rules(out, shape);
    print_topology(out, shape);
  }
}

void print_type(std::ostream& out, const InstanceType& type) {
  out << "  type " << type.labels << type.allocatable << type.attach_limits << "\n   ";
  for (const Offering& offering : type.offerings) {
    if (!offering.available) continue;
    for (const auto& [key, values] : *offering.requirements) out << ' ' << values.any_value().value_or("");
    if (!offering.reservation_id.empty())
      out << ' ' << offering.reservation_id << " x" << offering.reservation_count;
    out << ' ' << offering.price << ',';
  }
  out << '\n';
}

void print_pool(std::ostream& out, const NodePool& pool) {
  out << "  pool " << pool.requirements << " weight " << pool.weight;
  for (const Taint& taint : pool.taints) out << " taint " << describe(taint);
  for (const auto& [key, least] : pool.min_values)
    out << " minValues " << without_prefix(key) << '=' << least;
  if (!pool.limits.empty()) out << " limits" << pool.limits;
  if (pool.replicas) out << " replicas " << *pool.replicas;
  out << '\n';
}

void print_node(std::ostream& out, const Problem& problem, NodeIndex at) {
  const Node& node = problem.nodes[at];
  out << "  node " << node.labels << node.allocatable << node.attach_limits
      << (node.deleting ? " deleting" : "") << (node.initialized ? "" : " starting");
  for (const Taint& taint : node.taints) out << " taint " << describe(taint);
  out << "\n    runs";
  for (const Pod& pod : problem.pods) {
    if (pod.node == at) out << ' ' << pod.name << (pod.terminating ? " (terminating)" : "");
  }
  out << '\n';
}

}  // namespace

std::string dump(const Problem& problem) {
  std::ostringstream out;
  for (const InstanceType& type : problem.pools.front().catalog->types) print_type(out, type);
  for (const NodePool& pool : problem.pools) print_pool(out, pool);
  for (NodeIndex at = 0; at < problem.nodes.size(); ++at) print_node(out, problem, at);
  print_shapes(out, problem);
  return out.str();
}

std::string dump(const Problem& problem, const Plan& plan) {
  std::ostringstream out;
  const auto print_pods = [&](const std::vector<PodIndex>& pods) {
    out << ':';
    for (const PodIndex pod : pods) out << ' ' << problem.pods.at(pod).name;
    out << '\n';
  };
  out << "  cost " << plan.hourly_cost << ", bound " << plan.lower_bound << '\n';
  for (const NewNode& node : plan.new_nodes) {
    out << "  " << node.name << ' ' << node.launch->labels << " at " << node.launch->price;
    print_pods(node.pods);
  }
  for (const ExistingNodeUse& use : plan.existing_nodes) {
    out << "  " << problem.nodes.at(use.node).name;
    print_pods(use.pods);
  }
  for (const UnschedulablePods& group : plan.unschedulable) {
    out << "  unschedulable (" << group.reason << ')';
    print_pods(group.pods);
  }
  out << "  order";
  print_pods(plan.placement_order);
  return out.str();
}

}  // namespace nodesmith::testing
