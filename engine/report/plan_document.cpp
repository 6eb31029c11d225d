#include "report/plan_document.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include "model/instance_types.hpp"
#include "report/node_usage.hpp"
#include "report/price_basis.hpp"

namespace nodesmith {
namespace {

constexpr int kFormatVersion = 1;

class PlanWriter {
 public:
  PlanWriter(const Problem& problem, Emitter out)
      : problem_(problem), out_(std::move(out)), usage_(problem) {}

  void write(const Plan& plan, const DocumentOptions& options,
             const disruption::Consolidation* consolidation = nullptr) {
    out_.begin_object();
    out_.key("formatVersion").integer(kFormatVersion);
    cards_ = plan.cards;
    write_origin(plan);
    out_.key("hourlyCost").decimal(plan.hourly_cost);
    out_.key("lowerBound").decimal(plan.lower_bound);
    out_.key("nodeCost").decimal(plan.node_cost);
    write_prices(price_basis_of(problem_, plan, consolidation != nullptr));
    if (options.range) {
      out_.key("range").begin_object();
      out_.key("min").decimal(options.range->least);
      out_.key("max").decimal(options.range->most);
      out_.end();
    }
    if (options.comparison) write_comparison(*options.comparison);
    if (consolidation != nullptr) write_removals(*consolidation);

    write_objects("newNodes", plan.new_nodes, [&](const NewNode& node) { write_new_node(node); });
    write_objects("existingNodes", with_nominated(plan.existing_nodes), [&](const ExistingNodeUse& use) {
      out_.key("name").text(problem_.nodes[use.node].name);
      write_pods(use.pods);
    });
    write_unplaced("unschedulable", plan, /*buffers=*/false);
    write_unplaced("unplacedBufferPods", plan, /*buffers=*/true);
    write_objects("omitted", options.omitted, [&](const Omission& omission) {
      out_.key("object").text(omission.object);
      out_.key("reason").text(omission.reason);
    });
    if (options.with_order) write_pod_names("placementOrder", plan.placement_order, /*buffers=*/false);

    out_.key("stats").begin_object();
    out_.key("loadSeconds").decimal(options.load_seconds);
    out_.key("solveSeconds").decimal(plan.solve_seconds);
    out_.key("interrupted").boolean(plan.interrupted);
    out_.end();
    out_.end();
  }

 private:
  // A nominated pod is pending to the reader, though its place is not the plan's choice.
  [[nodiscard]] std::vector<ExistingNodeUse> with_nominated(std::vector<ExistingNodeUse> uses) const {
    for (PodIndex pod = 0; pod < problem_.eviction_terms.size(); ++pod) {
      if (!problem_.eviction_terms[pod].nominated) continue;
      const NodeIndex node = problem_.pods[pod].node;
      const auto use = std::ranges::find(uses, node, &ExistingNodeUse::node);
      (use != uses.end() ? *use : uses.emplace_back(ExistingNodeUse{node})).pods.push_back(pod);
    }
    return uses;
  }

  // A list with an object for each item.
  void write_objects(std::string_view key, const auto& items, const auto& write_members) {
    out_.key(key).begin_list();
    for (const auto& item : items) {
      out_.begin_object();
      write_members(item);
      out_.end();
    }
    out_.end();
  }

  void write_origin(const Plan& plan) {
    if (!plan.strategy_name.empty()) out_.key("strategy").text(plan.strategy_name);
    if (!plan.faults.empty()) {
      out_.key("faults").begin_list();
      for (const std::string& fault : plan.faults) out_.text(fault);
      out_.end();
    }
    if (!plan.objective) return;
    out_.key("objective").begin_object();
    out_.key("value").decimal(plan.objective->value);
    out_.key("lowerBound").decimal(plan.objective->lower_bound);
    out_.end();
  }

  void write_prices(const PriceBasis& basis) {
    out_.key("prices").begin_object();
    out_.key("notes").begin_list();
    for (const std::string& note : basis.notes) out_.text(note);
    out_.end();
    out_.key("estimatedCost").decimal(basis.estimated_cost);
    out_.key("rootDiskCost").decimal(basis.root_disk_cost);
    out_.key("nodesWithoutDiskPrice").integer(static_cast<std::int64_t>(basis.nodes_without_disk_price));
    out_.key("autoModeFee").decimal(basis.auto_mode_fee);
    out_.end();
  }

  void write_new_node(const NewNode& node) {
    const Launch& launch = *node.launch;
    const NodePool& pool = problem_.pools[launch.pool];
    const InstanceType& type = type_of(problem_, launch);
    out_.key("name").text(node.name);
    out_.key("nodePool").text(pool.name);
    out_.key("instanceType").text(type.name);
    out_.key("price").decimal(launch.price);
    if (is_estimate(*pool.catalog, type.offerings[launch.offering]))
      out_.key("priceIsEstimate").boolean(true);
    out_.key("labels").begin_object();
    for (const auto& [key, value] : launch.labels) out_.key(key).text(value);
    out_.end();
    write_resources("allocatable", type.allocatable);
    write_resources("requested", usage_.requested(node));
    write_names_at("instanceTypeOptions", *node.instance_type_options, pool.catalog->types);
    out_.key("minValuesRelaxed").boolean(node.min_values_relaxed);
    write_pods(node.pods);
  }

  void write_resources(std::string_view key, const Resources& resources) {
    out_.key(key).begin_object();
    for (const auto& [name, amount] : resources) out_.key(name).text(format_amount(name, amount));
    out_.end();
  }

  void write_pods(std::span<const PodIndex> pods) {
    if (write_pod_names("pods", pods, /*buffers=*/false) < pods.size()) {
      write_pod_names("bufferPods", pods, /*buffers=*/true);
    }
    bool any_card = false;
    for (const PodIndex pod : cards_.empty() ? std::span<const PodIndex>() : pods) {
      const auto at = std::ranges::lower_bound(cards_, pod, {}, &PodCard::pod);
      if (at == cards_.end() || at->pod != pod) continue;
      if (!std::exchange(any_card, true)) out_.key("gpuCards").begin_object();
      out_.key(name_of(pod)).integer(at->card);
    }
    if (any_card) out_.end();
  }

  // Returns how many of the pods were of the kind asked for.
  std::size_t write_pod_names(std::string_view key, std::span<const PodIndex> pods, bool buffers) {
    std::size_t written = 0;
    out_.key(key).begin_list();
    for (const PodIndex pod : pods) {
      if (problem_.pods[pod].buffer != buffers) continue;
      out_.text(name_of(pod));
      ++written;
    }
    out_.end();
    return written;
  }

  void write_unplaced(std::string_view key, const Plan& plan, bool buffers) {
    out_.key(key).begin_list();
    for (const UnschedulablePods& entry : plan.unschedulable) {
      for (const PodIndex pod : entry.pods) {
        if (problem_.pods[pod].buffer != buffers) continue;
        out_.begin_object();
        out_.key("pod").text(name_of(pod));
        out_.key("reason").text(entry.reason);
        out_.end();
      }
    }
    out_.end();
  }

  void write_names_at(std::string_view key, const auto& positions, const auto& named) {
    out_.key(key).begin_list();
    for (const auto at : positions) out_.text(named[at].name);
    out_.end();
  }

  void write_removals(const disruption::Consolidation& result) {
    out_.key("hourlyCostBefore").decimal(result.cost_before);
    out_.key("hourlyCostAfter").decimal(result.cost_after);
    out_.key("evictions").integer(result.evictions);
    write_names_at("removedNodes", result.removed, problem_.nodes);
    write_objects("steps", result.steps, [&](const auto& step) {
      write_names_at("launch", step.launch, result.plan.new_nodes);
      write_names_at("remove", step.remove, problem_.nodes);
    });
    write_objects("kept", result.kept, [&](const auto& kept) { write_kept(kept); });
  }

  void write_kept(const disruption::KeptNode& kept) {
    out_.key("node").text(problem_.nodes[kept.node].name);
    out_.key("reason").text(kept.reason);
    out_.key("reasons").begin_list();
    if (kept.blockers.empty()) out_.text(kept.reason);
    for (const disruption::Blocker& blocker : kept.blockers) out_.text(describe(blocker));
    out_.end();
    write_objects("blockers", kept.blockers, [&](const disruption::Blocker& blocker) {
      out_.key("code").text(disruption::name_of(blocker.code));
      out_.key("object").text(blocker.object);
      out_.key("numbers").begin_list();
      for (const double number : blocker.numbers) out_.decimal(number);
      out_.end();
    });
  }

  void write_comparison(const Comparison& comparison) {
    out_.key("comparison").begin_object();
    write_side("cheapest", comparison.cheapest);
    write_side("firstFit", comparison.first_fit);
    out_.key("hourlySaving").decimal(comparison.hourly_saving());
    out_.key("savingPercent").decimal(comparison.saving_percent());
    out_.end();
  }

  void write_side(std::string_view key, const Totals& totals) {
    out_.key(key).begin_object();
    out_.key("hourlyCost").decimal(totals.hourly_cost);
    out_.key("nodeCost").decimal(totals.node_cost);
    out_.key("newNodes").integer(static_cast<std::int64_t>(totals.new_nodes));
    out_.key("unschedulable").integer(static_cast<std::int64_t>(totals.unschedulable));
    out_.end();
  }

  // Problem::full_name without its allocations. Valid until the next call.
  std::string_view name_of(PodIndex pod) {
    name_ = problem_.shape_of(pod).namespace_name;
    name_ += '/';
    name_ += problem_.pods[pod].name;
    return name_;
  }

  const Problem& problem_;
  Emitter out_;
  NodeUsage usage_;
  std::span<const PodCard> cards_;
  std::string name_;
};

}  // namespace

void write_plan(const Problem& problem, const Plan& plan, const DocumentOptions& options, Sink sink) {
  PlanWriter(problem, Emitter(options.syntax, std::move(sink))).write(plan, options);
}

void write_consolidation(const Problem& problem, const disruption::Consolidation& result,
                         const DocumentOptions& options, Sink sink) {
  PlanWriter(problem, Emitter(options.syntax, std::move(sink))).write(result.plan, options, &result);
}

}  // namespace nodesmith
