#include "assignment/assignment.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <set>
#include <unordered_map>
#include <utility>

#include "base/text.hpp"
#include "document/field.hpp"
#include "document/parse.hpp"
#include "document/scalars.hpp"
#include "model/gpu_shares.hpp"
#include "model/instance_types.hpp"
#include "solver/launch_finder.hpp"
#include "solver/solve.hpp"
#include "verifier/verifier.hpp"

namespace nodesmith {
namespace {

constexpr int kNewestFormat = 1;

// A document has nine decimals.
bool is_written_as(double exact, double written, std::size_t terms = 1) {
  return std::abs(exact - written) <= 1e-9 * (static_cast<double>(terms) + std::abs(exact));
}

// The one that the labels and the price agree with best.
Index written_offering(const InstanceType& type, const Labels& labels, double price) {
  const auto best = std::ranges::max_element(type.offerings, {}, [&](const Offering& offering) {
    return std::tuple(offering.requirements->matches(labels), is_written_as(offering.price, price),
                      offering.available);
  });
  return static_cast<Index>(best - type.offerings.begin());
}

class AssignmentReader {
 public:
  AssignmentReader(const Problem& problem, const SolveOptions& options)
      : problem_(problem), options_(options), is_listed_(problem.pods.size()) {
    for (PodIndex pod = 0; pod < problem.pods.size(); ++pod)
      (problem.pods[pod].buffer ? buffers_ : pods_).emplace(problem.full_name(pod), pod);
    for (NodeIndex node = 0; node < problem.nodes.size(); ++node)
      nodes_.emplace(problem.nodes[node].name, node);
  }

  Plan read(Field root) && {
    check_format(root);
    for (const Field entry : root["newNodes"].items()) read_new_node(entry);
    for (const Field entry : root["existingNodes"].items()) read_existing_node(entry);
    read_unplaced(root["unschedulable"], pods_);
    read_unplaced(root["unplacedBufferPods"], buffers_);
    for (PodIndex pod = 0; pod < problem_.pods.size(); ++pod) {
      if (!problem_.pods[pod].is_pending() || is_listed_[pod]) continue;
      if (root["unschedulable"] && !problem_.pods[pod].buffer)
        fault(problem_.full_name(pod), " is missing from the plan");
      leave_out(pod, "has no node in the assignment");
    }
    std::ranges::sort(plan_.cards, {}, &PodCard::pod);
    read_order(root["placementOrder"]);
    read_sums(root);
    std::ranges::move(find_violations(problem_, plan_, options_), std::back_inserter(plan_.faults));
    if (!plan_.faults.empty()) plan_.placement_order.clear();
    complete_plan(problem_, plan_, options_);
    plan_.lower_bound = lower_bound_for(problem_, options_, plan_);
    return std::move(plan_);
  }

 private:
  using PodNames = std::unordered_map<std::string, PodIndex>;

  // Any other key may be a later release's.
  static void refuse_typos(Field map, std::initializer_list<std::string_view> known) {
    Notices typos;
    if (map.is_map()) map.warn_of_typos(known, typos);
    for (const Notice& typo : typos.list()) throw InputError(typo.location, typo.text);
  }

  static void check_format(Field root) {
    refuse_typos(root, {"newNodes", "existingNodes", "unschedulable", "placementOrder"});
    if (!root.is_map() || (!root["newNodes"] && !root["existingNodes"]))
      root.fail("is no plan: it has neither newNodes nor existingNodes");
    if (root["formatVersion"].int_or(1) > kNewestFormat)
      root["formatVersion"].fail("is that of a later release");
    if (!root["removedNodes"].items().empty() || root["hourlyCostBefore"])
      root.fail("is a consolidation, whose pods are running; only a plan for pending pods can be read");
  }

  void fault(const auto&... parts) { plan_.faults.push_back(concat(parts...)); }

  void leave_out(PodIndex pod, const std::string& reason) {
    const auto [at, is_new] = reasons_.try_emplace(reason, plan_.unschedulable.size());
    if (is_new) plan_.unschedulable.push_back({reason});
    plan_.unschedulable[at->second].pods.push_back(pod);
  }

  static const PodIndex* find_pod(const PodNames& names, std::string_view name) {
    const auto at =
        names.find(name.find('/') == std::string_view::npos ? concat("default/", name) : std::string(name));
    return at != names.end() ? &at->second : nullptr;
  }

  // None unless it is a pending pod that is named for the first time.
  PodIndex take_pod(const PodNames& names, std::string_view name, NodeIndex node = kNone) {
    const PodIndex* pod = find_pod(names, name);
    if (pod == nullptr) {
      fault("the problem has no pod ", in_quotes(name));
    } else if (!problem_.pods[*pod].is_pending()) {
      if (!problem_.terms_of(*pod).nominated || problem_.pods[*pod].node != node)
        fault(name, " is in the plan but is not pending");
    } else if (is_listed_[*pod]) {
      fault(name, " appears more than once in the plan");
    } else {
      is_listed_[*pod] = true;
      return *pod;
    }
    return kNone;
  }

  std::vector<PodIndex> read_pods(Field entry, NodeIndex node = kNone) {
    std::vector<PodIndex> pods;
    for (const Field name : entry["pods"].required().items())
      pods.push_back(take_pod(pods_, name.text(), node));
    for (const Field name : entry["bufferPods"].items()) pods.push_back(take_pod(buffers_, name.text()));
    std::erase(pods, kNone);
    std::ranges::sort(pods);
    for (const Field card : entry["gpuCards"].entries()) {
      const PodIndex* pod = find_pod(pods_, card.key());
      if (pod != nullptr && std::ranges::binary_search(pods, *pod) &&
          gpu_share_of(problem_.shape_of(*pod).requests) > 0)
        plan_.cards.push_back({*pod, card.int_or(0, 0, SharedCards::kMostCards - 1)});
    }
    return pods;
  }

  void drop_node(const std::vector<PodIndex>& pods, const std::string& name, const std::string& why) {
    fault(name, ": ", why);
    for (const PodIndex pod : pods) leave_out(pod, "has a node that cannot be: " + why);
  }

  void read_existing_node(Field entry) {
    const std::string name = entry["name"].string();
    const auto node = nodes_.find(name);
    std::vector<PodIndex> pods = read_pods(entry, node != nodes_.end() ? node->second : NodeIndex(kNone));
    if (node == nodes_.end())
      return drop_node(pods, name, "the problem has no such node, and no instance type is given for it");
    if (!pods.empty()) plan_.existing_nodes.push_back({node->second, std::move(pods)});
  }

  void read_new_node(Field entry) {
    refuse_typos(entry, {"nodePool", "instanceType", "instanceTypeOptions", "capacityType", "zone", "labels",
                         "gpuCards"});
    NewNode node{.name = entry["name"].string_or(concat("new-", ++new_nodes_)), .pods = read_pods(entry)};
    const std::string type = entry["instanceType"].string();
    const std::string pool_name = entry["nodePool"].string_or("");
    const auto pool = static_cast<Index>(std::ranges::find(problem_.pools, pool_name, &NodePool::name) -
                                         problem_.pools.begin());
    if (!pool_name.empty() && pool == problem_.pools.size())
      return drop_node(node.pods, node.name, "the problem has no NodePool " + pool_name);
    Labels labels;
    for (const Field label : entry["labels"].entries()) labels[label.key()] = label.text();
    labels.erase(label::kHostname);
    if (entry["zone"]) labels[label::kZone] = entry["zone"].text();
    if (entry["capacityType"]) labels[label::kCapacityType] = entry["capacityType"].text();
    const bool is_whole = !pool_name.empty() && entry["labels"] && entry["price"];
    if (!is_whole && !finder_) finder_.emplace(problem_, options_);
    if (is_whole ? !take_as_written(node, pool, type, labels, entry["price"].number())
                 : !finder_ || !finder_->complete(node, pool_name.empty() ? kNone : pool, type, labels)) {
      return drop_node(node.pods, node.name,
                       concat(pool_name.empty() ? "no NodePool offers "
                                                : concat("NodePool ", pool_name, " does not offer "),
                              type, labels.empty() || is_whole ? "" : " in that zone and capacity type"));
    }
    if (!is_whole && entry["price"] && !is_written_as(node.launch->price, entry["price"].number()))
      fault(node.name, ": its price is ", entry["price"].text(), ", and its offering's is ",
            std::to_string(node.launch->price));
    read_type_options(entry, node);
    plan_.new_nodes.push_back(std::move(node));
  }

  bool take_as_written(NewNode& node, Index pool, const std::string& name, const Labels& labels,
                       double price) {
    const Catalog& catalog = *problem_.pools[pool].catalog;
    const InstanceType* type = find_type(catalog, name);
    if (type == nullptr || type->offerings.empty()) return false;
    const Index offering = written_offering(*type, labels, price);
    const double listed = type->offerings[offering].price;
    if (!is_written_as(listed, price))
      fault(node.name, ": its price is ", std::to_string(price), ", and its offering's is ",
            std::to_string(listed));
    const auto position = static_cast<Index>(type - catalog.types.data());
    node.launch = std::make_shared<const Launch>(Launch{pool, position, offering, listed, labels});
    node.instance_type_options = std::make_shared<const std::vector<Index>>(1, position);
    return true;
  }

  void read_type_options(Field entry, NewNode& node) {
    if (!entry["instanceTypeOptions"]) return;
    const Catalog& catalog = *problem_.pools[node.launch->pool].catalog;
    auto& positions = type_positions_[&catalog];
    for (auto at = static_cast<Index>(positions.size()); at < catalog.types.size(); ++at)
      positions.emplace(catalog.types[at].name, at);
    std::vector<Index> options;
    for (const Field name : entry["instanceTypeOptions"].items()) {
      const auto known = positions.find(name.text());
      if (known == positions.end())
        fault(node.name, ": its option ", in_quotes(name.text()), " is no instance type");
      if (known != positions.end()) options.push_back(known->second);
    }
    node.instance_type_options = std::make_shared<const std::vector<Index>>(std::move(options));
    node.min_values_relaxed = entry["minValuesRelaxed"].boolean_or(false);
  }

  void read_unplaced(Field list, const PodNames& names) {
    for (const Field entry : list.items()) {
      const PodIndex pod = take_pod(names, entry["pod"].text());
      if (pod != kNone) leave_out(pod, std::string(entry["reason"].text_or("")));
    }
  }

  // A document's order leaves buffer pods out, and is of no use once a pod has been left out here.
  void read_order(Field order) {
    if (!buffers_.empty() || !plan_.faults.empty()) return;
    for (const Field name : order.items()) {
      const PodIndex* pod = find_pod(pods_, name.text());
      if (pod == nullptr) fault("the placement order has an unknown pod, ", in_quotes(name.text()));
      if (pod != nullptr) plan_.placement_order.push_back(*pod);
    }
  }

  void read_sums(Field root) {
    for (const NewNode& node : plan_.new_nodes) plan_.hourly_cost += node.launch->price;
    plan_.node_cost = options_.node_cost * static_cast<double>(plan_.new_nodes.size());
    const std::string sum = std::to_string(plan_.hourly_cost);
    const auto differs = [&](Field figure) {
      return figure && !is_written_as(plan_.hourly_cost, figure.number(), plan_.new_nodes.size() + 1);
    };
    if (const Field cost = root["hourlyCost"]; differs(cost))
      fault("the hourly cost is ", cost.text(), ", but the nodes add up to ", sum);
    if (const Field bound = root["lowerBound"]; differs(bound) && bound.number() > plan_.hourly_cost)
      fault("the lower bound of ", bound.text(), " is above the cost of ", sum);
  }

  const Problem& problem_;
  const SolveOptions& options_;
  PodNames pods_;
  PodNames buffers_;
  std::unordered_map<std::string_view, NodeIndex> nodes_;
  std::unordered_map<const Catalog*, std::unordered_map<std::string_view, Index>> type_positions_;
  std::unordered_map<std::string, std::size_t> reasons_;  // Positions in the plan.
  std::vector<bool> is_listed_;                           // By pod.
  std::optional<LaunchFinder> finder_;
  int new_nodes_ = 0;
  Plan plan_{.strategy_name = "assignment"};
};

}  // namespace

Plan read_assignment(const Problem& problem, const Source& source, const SolveOptions& options) {
  const std::vector<Document> documents = parse_documents(source);
  if (documents.size() != 1)
    throw InputError(
        {.file = source.name},
        documents.empty() ? "is empty" : concat("has ", documents.size(), " documents, and a plan is one"));
  return AssignmentReader(problem, options).read(documents.front().root());
}

}  // namespace nodesmith
