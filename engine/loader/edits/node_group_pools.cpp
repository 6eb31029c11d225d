#include "loader/edits/node_group_pools.hpp"

#include <algorithm>
#include <iterator>
#include <map>
#include <optional>
#include <set>
#include <stdexcept>
#include <utility>

#include "base/text.hpp"
#include "catalog/gce/compute_classes.hpp"
#include "catalog/kwok/catalog.hpp"
#include "catalog/node_groups.hpp"
#include "loader/node_prices.hpp"
#include "loader/pools.hpp"
#include "model/instance_types.hpp"

namespace nodesmith {
namespace {

using StringSet = std::set<std::string, std::less<>>;

// Those of a node's state, and of the cluster autoscaler.
bool is_passing(const Taint& taint) {
  return taint.key.starts_with("node.kubernetes.io/") ||
         taint.key.starts_with("node.cloudprovider.kubernetes.io/") ||
         taint.key.ends_with("ClusterAutoscaler");
}

bool is_control_plane(const Node& node) {
  return node.labels.contains("node-role.kubernetes.io/control-plane") ||
         node.labels.contains("node-role.kubernetes.io/master");
}

std::string as_object_name(std::string_view text) {
  constexpr std::size_t kLongest = 50;  // It is a label's value too, and may get a suffix.
  std::string name;
  for (const char c : lower_case(text.substr(0, kLongest))) {
    const bool is_plain = (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9');
    if (is_plain || (!name.empty() && name.back() != '-')) name += is_plain ? c : '-';
  }
  if (name.ends_with('-')) name.pop_back();
  return name.empty() ? "nodes" : name;
}

std::string unused_name(const std::string& wanted, StringSet& taken) {
  std::string name = wanted;
  for (int number = 2; !taken.insert(name).second; ++number) name = concat(wanted, '-', number);
  return name;
}

bool needs_label(const PodShape& shape, const std::string& key, const std::string& value) {
  const auto selects = [&](const Requirements& wanted) {
    const ValueSet* values = wanted.find(key);
    return values != nullptr && !values->allows_absent() && values->allows(value);
  };
  return selects(shape.node_selector) || std::ranges::any_of(shape.required_terms, selects);
}

// As Karpenter's own pods do.
bool shuns_managed_nodes(const PodShape& shape) {
  const auto shuns = [](const Requirements& term) {
    const ValueSet* pools = term.find(label::kNodePool);
    return pools != nullptr && !pools->any_value();
  };
  return !shape.required_terms.empty() && std::ranges::all_of(shape.required_terms, shuns);
}

struct NodeGroupMembers {
  const CatalogSource* source = nullptr;
  std::vector<const Node*> nodes;
  std::vector<const InstanceType*> types;
  std::string why_it_stays;
};

class PoolInference {
 public:
  explicit PoolInference(const LoadedProblem& loaded)
      : problem_(loaded.problem), input_(*loaded.loaded_objects), providers_(problem_, input_) {
    for (const NodePool& pool : problem_.pools) {
      pool_names_.insert(pool.name);
      classes_of_pools_[pool.name] = pool.node_class;
    }
    for (const auto& [key, object] : input_.objects->node_classes) class_names_.insert(object.name);
    for (const Pod& pod : problem_.pods) {
      if (!pod.daemon) workload_shapes_.insert(pod.shape);
    }
  }

  GroupPools run() && {
    const std::map<std::string, NodeGroupMembers> groups = find_groups();
    for (const auto& [name, group] : groups) {
      if (!group.why_it_stays.empty()) {
        note(concat("The node group ", name, " stays as it is, since ", group.why_it_stays, '.'));
        continue;
      }
      GroupPool& pool = pool_for(name, group);
      pool.groups.push_back(name);
      for (std::size_t at = 0; at < group.nodes.size(); ++at)
        pool.nodes[group.nodes[at]->name] = labels_in_pool(*group.nodes[at], *group.types[at], pool.name);
    }
    note_guards();
    for (const auto& [position, manifests] : drafts_) finish(result_.pools[position], manifests);
    return std::move(result_);
  }

 private:
  struct PoolAndClass {
    Json pool;
    Json node_class;
  };

  void note(std::string text) {
    if (std::ranges::count(result_.notes, text) == 0) result_.notes.push_back(std::move(text));
  }

  void note_guards() {
    const auto is_guarded = [](const EvictionTerms& terms) { return terms.unsafe_to_evict; };
    if (!drafts_.empty() && (std::ranges::any_of(problem_.nodes, &Node::scale_down_disabled) ||
                             std::ranges::any_of(problem_.eviction_terms, is_guarded))) {
      note(concat("A NodePool heeds none of the cluster autoscaler's annotations. Add ", kDoNotDisrupt,
                  " wherever safe-to-evict is false or scale-down-disabled is true."));
    }
  }

  // Whether the cloud needs the node outside any NodePool. It counts those that it has kept.
  bool stays_in_system_pool(const Node& node, const CatalogSource& source) {
    if (!source.is_system_node(node) || system_nodes_ == source.facts.system_nodes) return false;
    ++system_nodes_;
    note(concat("The node ", node.name, " stays, since the cluster's system node pool needs ",
                source.facts.system_nodes, " nodes."));
    return true;
  }

  [[nodiscard]] static std::string group_name(const Node& node) {
    return node.node_group.empty() ? node.labels.get(label::kInstanceType) : node.node_group;
  }

  [[nodiscard]] static bool is_candidate(const Node& node) {
    return node.pool.empty() && node.price && !is_control_plane(node);
  }

  std::map<std::string, NodeGroupMembers> find_groups() {
    std::map<std::string, NodeGroupMembers> groups;
    for (const Node& node : problem_.nodes) {
      const NodeObject* object = find_in(input_.objects->nodes, node.name);
      if (!is_candidate(node) || object == nullptr) continue;
      const CatalogSource* source = input_.catalog_file ? source_of_kind(kwok::kNodeClassKind)
                                                        : source_of_node(node.labels, object->provider_id);
      if (stays_in_system_pool(node, *source)) continue;
      NodeGroupMembers& group = groups[group_name(node)];
      if (group.source != nullptr && group.source != source)
        group.why_it_stays = "its nodes are of several providers";
      if (node.labels.get(label::kOs) == "windows") group.why_it_stays = "the price of Windows is not known";
      group.source = source;
      group.nodes.push_back(&node);
      group.types.push_back(type_of_node(node, *providers_.of(*source)));
      if (const std::string* zone = node.labels.find(label::kZone)) zones_.insert(*zone);
    }
    for (const Pod& pod : problem_.pods) {
      if (pod.is_pending() || pod.daemon || !shuns_managed_nodes(problem_.shapes[pod.shape])) continue;
      const auto group = groups.find(group_name(problem_.nodes[pod.node]));
      if (group == groups.end() || !is_candidate(problem_.nodes[pod.node])) continue;
      group->second.why_it_stays = concat("the pod ", problem_.shapes[pod.shape].namespace_name, '/',
                                          pod.name, " needs a node that has no NodePool");
    }
    return groups;
  }

  // Without them, the pool would take the node to have drifted.
  [[nodiscard]] Labels labels_in_pool(const Node& node, const InstanceType& type,
                                      const std::string& pool) const {
    Labels labels = node.labels;
    for (const auto& [key, values] : type.labels) {
      if (values.is_finite() && values.listed().size() == 1 && !labels.contains(key))
        labels[key] = values.listed()[0];
    }
    labels[label::kInstanceType] = type.name;
    labels[label::kCapacityType] = capacity_type_of(node.labels);
    labels[label::kInitialized] = "true";
    labels[label::kRegistered] = "true";
    labels[label::kNodePool] = pool;
    const NodeClassRef& node_class = classes_of_pools_.at(pool);
    labels[node_class_label(node_class)] = node_class.name;
    return labels;
  }

  // The values that the group's nodes have.
  [[nodiscard]] static Requirement as_today(std::string_view key, const NodeGroupMembers& group,
                                            auto value_of) {
    StringSet values;
    for (std::size_t at = 0; at < group.nodes.size(); ++at)
      values.insert(value_of(*group.nodes[at], *group.types[at]));
    return {std::string(key), Operator::kIn, {values.begin(), values.end()}};
  }

  // Of the labels that all its nodes share: the owner's own, and any other that a pod needs.
  void add_labels(const std::string& name, const NodeGroupMembers& group, PoolTemplate& pool,
                  bool& is_refused) {
    const InstanceType& type = *group.types.front();
    for (const auto& [key, value] : group.nodes.front()->labels) {
      const auto has_it = [&](const Node* node) {
        return node->labels.contains(key) && node->labels.get(key) == value;
      };
      const bool is_decided = key == label::kHostname || key == label::kZone || key == label::kRegion ||
                              key.starts_with("karpenter.sh/") || stable_key(key) != key ||
                              label_values(type, type.offerings.front(), key) != nullptr;
      if (is_decided || !std::ranges::all_of(group.nodes, has_it)) continue;
      const auto needs_it = [&](const PodShape& shape) { return needs_label(shape, key, value); };
      const bool workloads_need_it =
          std::ranges::any_of(workload_shapes_, [&](ShapeIndex at) { return needs_it(problem_.shapes[at]); });
      if (is_system_label(key) && !workloads_need_it &&
          std::ranges::none_of(problem_.daemons, needs_it, &Daemon::shape))
        continue;
      if (!group.source->pool_may_set(key)) {
        if (!workloads_need_it) continue;
        is_refused = true;
        note(concat("No NodePool is proposed for the node group ", name, ": pods select it by ", key,
                    ", which a NodePool may not set. Give it a label of your own, and select that."));
      }
      pool.labels[key] = value;
    }
  }

  PoolTemplate template_for(const NodeGroupMembers& group, std::vector<Requirement> of_types) const {
    const SourceFacts& facts = group.source->facts;
    PoolTemplate pool{.node_class = {std::string(facts.group), std::string(facts.kind)}};
    pool.requirements = {
        as_today(label::kCapacityType, group,
                 [](const Node& node, const auto&) { return capacity_type_of(node.labels); }),
        as_today(label::kArch, group,
                 [](const auto&, const InstanceType& type) {
                   return type.labels.find(label::kArch)->any_value().value_or("");
                 }),
        {std::string(label::kOs), Operator::kIn, {"linux"}}};
    // A group with one node may span them all, and a zone without a node may have no subnet.
    if (!zones_.empty())
      pool.requirements.push_back({std::string(label::kZone), Operator::kIn, {zones_.begin(), zones_.end()}});
    const std::string region = group.nodes.front()->labels.get(label::kRegion, input_.region);
    // Otherwise the zones tell it.
    if (!region.empty() && facts.cloud != nullptr &&
        (zones_.empty() || facts.cloud->region_of(*zones_.rbegin()).empty()))
      pool.requirements.push_back({std::string(label::kRegion), Operator::kIn, {region}});
    std::ranges::move(of_types, std::back_inserter(pool.requirements));
    for (const Taint& taint : group.nodes.front()->taints) {
      const auto has_it = [&](const Node* node) { return std::ranges::count(node->taints, taint) > 0; };
      if (!is_passing(taint) && std::ranges::all_of(group.nodes, has_it)) pool.taints.push_back(taint);
    }
    return pool;
  }

  // The input's own: that of the nodes' ComputeClass, or of an earlier proposal that the user has applied.
  [[nodiscard]] std::optional<std::string> pool_in_input(const std::string& group, const Node& node) const {
    for (const NodePool& pool : problem_.pools) {
      if (gce::is_of_compute_class(node, pool)) return pool.name;
    }
    for (const auto& [name, pool] : input_.pools) {
      const Field listed = pool.document.root()["metadata"]["annotations"][kNodeGroupsAnnotation];
      if (!pool.deleting && std::ranges::count(split(listed.text_or(""), ','), group) > 0) return name;
    }
    return std::nullopt;
  }

  GroupPool& pool_for(const std::string& name, const NodeGroupMembers& group) {
    std::vector<GroupPool>& pools = result_.pools;
    if (const auto own = pool_in_input(name, *group.nodes.front())) {
      const auto known = std::ranges::find(pools, *own, &GroupPool::name);
      return known != pools.end() ? *known : pools.emplace_back(GroupPool{.name = *own});
    }
    auto [of_types, class_spec] = group.source->replacement(group.nodes, group.types);
    PoolTemplate pool = template_for(group, std::move(of_types));
    bool is_refused = false;
    add_labels(name, group, pool, is_refused);
    const auto [same, is_new] = by_content_.try_emplace(dump(manifest_of(pool)) + class_spec, pools.size());
    if (!is_new) return pools[same->second];

    const SourceFacts& facts = group.source->facts;
    pool.name = unused_name(as_object_name(name), pool_names_);
    std::string& class_name = classes_[concat(facts.kind, class_spec)];
    if (class_name.empty()) class_name = unused_name(pool.name, class_names_);
    pool.node_class.name = class_name;
    classes_of_pools_[pool.name] = pool.node_class;
    drafts_[pools.size()] = {manifest_of(pool),
                             {{"apiVersion", concat(facts.group, '/', facts.version)},
                              {"kind", facts.kind},
                              {"metadata", {{"name", class_name}}},
                              {"spec", Json::parse(class_spec.empty() ? "{}" : class_spec)}}};
    if (!facts.before_use.empty() && !is_refused) note(std::string(facts.before_use));
    return pools.emplace_back(GroupPool{.name = pool.name, .is_refused = is_refused});
  }

  static void finish(GroupPool& pool, PoolAndClass manifests) {
    manifests.pool["metadata"]["annotations"][kNodeGroupsAnnotation] = join(pool.groups, ",");
    manifests.pool["spec"]["disruption"] = {{"consolidationPolicy", "WhenEmptyOrUnderutilized"},
                                            {"consolidateAfter", "5m"}};
    pool.manifests = {dump(manifests.node_class), dump(manifests.pool)};
  }

  const Problem& problem_;
  LoadedObjects input_;  // A copy, since its cache grows.
  ProviderCatalogs providers_;
  StringSet pool_names_;
  StringSet class_names_;
  std::set<ShapeIndex> workload_shapes_;  // Of the pods that are no daemons.
  StringSet zones_;
  int system_nodes_ = 0;
  std::map<std::string, std::size_t> by_content_;  // Positions in the result.
  std::map<std::size_t, PoolAndClass> drafts_;
  std::map<std::string, std::string> classes_;  // Names, by kind and spec.
  std::map<std::string, NodeClassRef> classes_of_pools_;
  GroupPools result_;
};

}  // namespace

GroupPools infer_group_pools(const LoadedProblem& loaded) {
  const auto has_no_pool = [](const Node& node) { return node.pool.empty() && node.price; };
  if (std::ranges::none_of(loaded.problem.nodes, has_no_pool)) return {};
  if (!loaded.loaded_objects) throw std::invalid_argument("the problem was not loaded to be edited");
  return PoolInference(loaded).run();
}

void adopt_nodes(const ByName<Labels>& nodes, Inventory& objects) {
  if (nodes.empty()) return;
  for (auto& [name, object] : objects.nodes) {
    const Labels* labels = find_in(nodes, name);
    if (labels == nullptr) continue;
    if (!object.node.labels.contains(label::kNodePool)) object.node.labels = *labels;
    object.node.do_not_disrupt |= object.node.scale_down_disabled;
  }
  for (auto& [name, pod] : objects.pods) {
    if (pod.eviction.unsafe_to_evict && nodes.contains(pod.node)) pod.eviction.protected_until = Time::max();
  }
}

}  // namespace nodesmith
