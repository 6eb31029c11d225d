#include "property/layout_rules.hpp"

#include <algorithm>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include "base/text.hpp"
#include "model/special_types.hpp"

namespace nodesmith::testing::oracle {
namespace {

std::vector<Site> sites_with(const Problem& problem, const Plan& plan) {
  std::vector<Site> sites = all_sites(problem);
  for (const NewNode& node : plan.new_nodes) sites.push_back(site_of(problem, *node.launch));
  return sites;
}

std::vector<Index> nodes_of(const Layout& layout) {
  std::vector<Index> nodes(layout.size());
  std::ranges::transform(layout, nodes.begin(), &Assignment::site);
  return nodes;
}

Specialties specialties_for(const Problem& problem, const PodShape& shape, const Site& site) {
  if (site.is_reserved()) return 0;
  const NodePool& pool = problem.pools[site.launch.pool];
  const InstanceType& type = pool.catalog->types[site.launch.instance_type];
  Specialties left = unnamed_specialties(type, pool.requirements);
  left &= unnamed_specialties(type, shape.node_selector);
  for (const Requirements& term : shape.required_terms) left &= unnamed_specialties(type, term);
  return left;
}

bool share_domains(const PodShape& shape, const Site& one, const Site& other) {
  const auto agree = [&](const auto& rule) {
    return one.labels.get(rule.topology_key) == other.labels.get(rule.topology_key);
  };
  return std::ranges::all_of(shape.spreads, agree) && std::ranges::all_of(shape.affinity, agree) &&
         std::ranges::all_of(shape.anti_affinity, agree) &&
         (!shape.ratio || one.labels.get(shape.ratio->key) == other.labels.get(shape.ratio->key));
}

}  // namespace

LayoutRules::LayoutRules(const Problem& problem, const Plan& plan)
    : problem_(problem), sites_(sites_with(problem, plan)), neighbours_(problem, sites_) {
  add_mixes();
  for (PodMix mix = 0; mix <= everyone(); ++mix) {
    std::vector<bool> holds = sites_that_hold(mix);
    for (Index pool = 0; pool < problem.pools.size(); ++pool) {
      if (mix != 0 && meets_min_values(pool, options_of(pool, holds))) continue;
      for (Index site = 0; site < sites_.size(); ++site)
        holds[site] = holds[site] && sites_[site].launch.pool != pool;
    }
    allowed_.push_back(std::move(holds));
  }
  add_purchases();
  for (Index pool = 0; pool < problem.pools.size(); ++pool) add_limits(pool);
  add_reservations();
}

void LayoutRules::add_mixes() {
  members_.resize(1);
  for (ShapeIndex shape = 0; shape < problem_.shapes.size(); ++shape) {
    digit_.push_back(static_cast<PodMix>(members_.size()));
    const auto pending = std::ranges::count_if(
        problem_.pods, [&](const Pod& pod) { return pod.shape == shape && pod.is_pending(); });
    for (PodMix smaller = 0; smaller < pending * digit_.back(); ++smaller) {
      std::vector<ShapeIndex> larger = members_[smaller];
      larger.push_back(shape);
      members_.push_back(std::move(larger));
    }
  }
}

std::vector<bool> LayoutRules::sites_needed_by(ShapeIndex shape_index) const {
  const PodShape& shape = problem_.shapes[shape_index];
  const std::vector<bool>& holds = allowed_[one_of_shape(shape_index)];
  std::vector<bool> needed = holds;
  for (auto at = problem_.nodes.next_index(); at < sites_.size(); ++at) {
    const Site& site = sites_[at];
    const Specialties own = specialties_for(problem_, shape, site);
    for (Index other = 0; other < sites_.size() && own != 0 && needed[at]; ++other) {
      const Site& plain = sites_[other];
      if (holds[other] && plain.launch.pool == site.launch.pool && !plain.is_reserved())
        needed[at] =
            !is_plainer(specialties_for(problem_, shape, plain), own) || !share_domains(shape, site, plain);
    }
  }
  // A type that is offered only under a value which the pod's ratio does not list is no option for it.
  std::vector<bool> usable = needed;
  for (Index at = 0; at < sites_.size() && shape.ratio; ++at)
    usable[at] = usable[at] && shape.ratio->shares.contains(sites_[at].labels.get(shape.ratio->key));
  for (Index pool = 0; pool < problem_.pools.size(); ++pool) {
    if (meets_min_values(pool, options_of(pool, usable))) continue;
    for (Index at = 0; at < sites_.size(); ++at)
      needed[at] = sites_[at].launch.pool == pool ? holds[at] : needed[at];
  }
  return needed;
}

void LayoutRules::add_purchases() {
  std::map<Index, std::vector<bool>> needed;
  for (const ShapeIndex shape : members(everyone())) {
    if (!needed.contains(shape)) needed[shape] = sites_needed_by(shape);
  }
  for (PodMix mix = 0; mix <= everyone(); ++mix) {
    std::vector<bool> buyable = allowed_[mix];
    for (Index site = 0; site < sites_.size(); ++site) {
      const auto needs = [&](ShapeIndex shape) -> bool { return needed[shape][site]; };
      buyable[site] = !sites_[site].is_new() || (buyable[site] && std::ranges::any_of(members(mix), needs));
    }
    for (Index pool = 0; pool < problem_.pools.size(); ++pool) {
      if (meets_min_values(pool, options_of(pool, buyable))) continue;
      for (Index site = 0; site < sites_.size(); ++site)
        buyable[site] = buyable[site] && sites_[site].launch.pool != pool;
    }
    buyable_.push_back(std::move(buyable));
  }
}

bool LayoutRules::may_buy(const Layout& layout) const {
  return std::ranges::all_of(layout, [&](const Assignment& assigned) { return may_buy(assigned); });
}

void LayoutRules::add_limits(Index pool) {
  const NodePool& limited = problem_.pools[pool];
  for (const auto& limit : limited.limits) {
    const auto charge_of = [&](const Resources& capacity) {
      return limit.first == resource::kNodes ? 1 : capacity.get(limit.first);
    };
    Quota quota{.left = limit.second};
    for (const Node& node : problem_.nodes) {
      if (node.pool == limited.name && !node.deleting) quota.left -= charge_of(node.capacity);
    }
    for (const Site& site : sites_) {
      quota.charge.emplace_back();
      if (site.launch.pool == pool)
        quota.charge.back() = charge_of(limited.catalog->types[site.launch.instance_type].capacity);
    }
    quotas_.push_back(std::move(quota));
  }
}

// All pools have one catalog here.
void LayoutRules::add_reservations() {
  const std::vector<InstanceType>& types = problem_.pools.front().catalog->types;
  std::map<std::string, std::set<int>> counts;
  for (const InstanceType& type : types) {
    for (const Offering& offering : type.offerings) {
      if (!offering.reservation_id.empty())
        counts[offering.reservation_id].insert(offering.reservation_count);
    }
  }
  for (const auto& [id, stated] : counts) {
    Quota quota{.left = *stated.begin()};
    for (const Site& site : sites_) {
      const bool takes =
          site.is_new() &&
          types[site.launch.instance_type].offerings[site.launch.offering].reservation_id == id;
      quota.charge.push_back(takes ? std::optional<Amount>(1) : std::nullopt);
    }
    quotas_.push_back(std::move(quota));
  }
}

std::vector<bool> LayoutRules::sites_that_hold(PodMix mix) const {
  std::vector<const PodShape*> pods;
  for (const ShapeIndex shape : members(mix)) pods.push_back(&problem_.shapes[shape]);
  std::vector<bool> holds(sites_.size());
  if (std::ranges::any_of(pods, [](const PodShape* pod) { return !pod->unschedulable_reason.empty(); }))
    return holds;
  for (Index site = 0; site < sites_.size(); ++site)
    holds[site] =
        can_run(sites_[site], pods) && can_mount(sites_[site], pods) && !repels_any(sites_[site], pods);
  return holds;
}

std::set<Index> LayoutRules::options_of(Index pool, const std::vector<bool>& holds) const {
  std::set<Index> options;
  for (Index site = 0; site < sites_.size(); ++site) {
    if (holds[site] && sites_[site].launch.pool == pool) options.insert(sites_[site].launch.instance_type);
  }
  return options;
}

bool LayoutRules::meets_min_values(Index pool, const std::set<Index>& options) const {
  return std::ranges::all_of(problem_.pools[pool].min_values, [&](const auto& wanted) {
    std::set<std::string> values;
    for (const Site& site : sites_) {
      if (site.launch.pool == pool && options.contains(site.launch.instance_type))
        values.insert(site.labels.get(wanted.first));
    }
    return std::ssize(values) >= wanted.second;
  });
}

bool LayoutRules::contains(PodMix whole, PodMix part) const {
  return std::ranges::includes(members(whole), members(part));
}

std::vector<PodOnNode> LayoutRules::seats_of(const Layout& layout) const {
  std::vector<PodOnNode> seats;
  seats.reserve(members(everyone()).size());
  for (Index node = 0; node < layout.size(); ++node) {
    for (const ShapeIndex shape : members(layout[node].mix)) seats.push_back({shape, node});
  }
  return seats;
}

bool LayoutRules::can_grow(const Layout& layout) const {
  for (const Quota& quota : quotas_) {
    Amount left = quota.left;
    for (const Assignment& assigned : layout) {
      if (!quota.charge[assigned.site]) continue;
      left -= *quota.charge[assigned.site];
      if (left < 0) return false;
    }
  }
  return neighbours_.can_coexist(nodes_of(layout), seats_of(layout));
}

bool LayoutRules::has_order(const Layout& layout) const {
  return neighbours_.find_order(nodes_of(layout), seats_of(layout)).has_value();
}

bool LayoutRules::is_valid(const Layout& layout) const {
  return std::ranges::all_of(layout, [&](const Assignment& assigned) { return allows(assigned); }) &&
         can_grow(layout) && has_order(layout);
}

std::vector<Amount> LayoutRules::signature(Index site) const {
  std::vector<Amount> traits = neighbours_.signature(site);
  for (const Quota& quota : quotas_) traits.push_back(quota.charge[site].value_or(-1));
  return traits;
}

Layout LayoutRules::layout_of(const Plan& plan) const {
  Layout layout;
  const auto add_pods = [&](Assignment& assigned, const std::vector<PodIndex>& pods) {
    for (const PodIndex pod : pods) assigned.mix += digit_[problem_.pods[pod].shape];
  };
  for (NodeIndex node = 0; node < problem_.nodes.size(); ++node) layout.push_back({node});
  for (const ExistingNodeUse& use : plan.existing_nodes) add_pods(layout[use.node], use.pods);
  auto site = static_cast<Index>(sites_.size() - plan.new_nodes.size());
  for (const NewNode& node : plan.new_nodes) {
    layout.push_back({site++});
    add_pods(layout.back(), node.pods);
  }
  return layout;
}

Plan LayoutRules::plan_of(const Layout& layout) const {
  std::vector<PodIndex> waiting;
  for (PodIndex pod = 0; pod < problem_.pods.size(); ++pod) {
    if (problem_.pods[pod].is_pending()) waiting.push_back(pod);
  }
  Plan plan;
  std::vector<PodIndex> seated;
  for (const Assignment& assigned : layout) {
    std::vector<PodIndex> pods;
    for (const ShapeIndex shape : members(assigned.mix)) {
      pods.push_back(
          *std::ranges::find(waiting, shape, [&](PodIndex pod) { return problem_.pods[pod].shape; }));
      std::erase(waiting, pods.back());
    }
    seated.insert(seated.end(), pods.begin(), pods.end());
    const Launch& launch = sites_[assigned.site].launch;
    if (!sites_[assigned.site].is_new()) {
      if (!pods.empty()) plan.existing_nodes.push_back({NodeIndex(assigned.site), pods});
      continue;
    }
    std::set<Index> options = options_of(launch.pool, sites_that_hold(assigned.mix));
    options.insert(launch.instance_type);
    plan.new_nodes.push_back(
        {.name = concat("new-", plan.new_nodes.size() + 1),
         .launch = std::make_shared<Launch>(launch),
         .instance_type_options = std::make_shared<std::vector<Index>>(options.begin(), options.end()),
         .pods = pods});
    plan.hourly_cost += launch.price;
  }
  if (!waiting.empty()) plan.unschedulable.push_back({"left out", waiting});
  plan.placement_order = seated;
  if (const auto order = neighbours_.find_order(nodes_of(layout), seats_of(layout)))
    std::ranges::transform(*order, plan.placement_order.begin(), [&](Index seat) { return seated[seat]; });
  return plan;
}

}  // namespace nodesmith::testing::oracle
