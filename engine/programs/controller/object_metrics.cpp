#include "programs/controller/object_metrics.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <unordered_map>
#include <utility>

#include "base/text.hpp"
#include "document/json_text.hpp"
#include "manifests/assembly/admission.hpp"
#include "manifests/objects/kinds.hpp"

namespace nodesmith::program {
namespace {

constexpr std::array kPhases{"Pending", "Running", "Succeeded", "Failed", "Unknown"};

// `karpenter.sh/nodepool` as `karpenter_sh_nodepool`.
std::string as_name(std::string_view key) {
  std::string name;
  for (const unsigned char c : key) name += std::isalnum(c) != 0 ? static_cast<char>(std::tolower(c)) : '_';
  return name;
}

std::string short_name(std::string_view key) { return as_name(key.substr(key.find('/') + 1)); }

std::string text_of(bool value) { return value ? "true" : "false"; }

// `name="value",`
std::string label_text(std::string_view name, std::string_view value) {
  std::string text = concat(name, "=\"");
  for (const char c : value) {
    if (c == '\\' || c == '"' || c == '\n') text += '\\';
    text += c == '\n' ? 'n' : c;
  }
  return text + "\",";
}

// prometheus-cpp would hold a kilobyte for each series until all are written.
class Gauges {
 public:
  void add(const std::string& name, std::string_view labels, double value) {
    labels.remove_suffix(1);
    families_[name] += concat(name, '{', labels, "} ", json_number(value), '\n');
  }

  void add_each(const std::string& name, const std::string& labels, const Resources& resources) {
    for (const auto& [resource, amount] : resources) {
      std::string type = resource;
      std::ranges::replace(type, '-', '_');
      add(name, labels + label_text("resource_type", type),
          static_cast<double>(amount) / (resource == resource::kCpu ? 1000 : 1));
    }
  }

  [[nodiscard]] std::string text() && {
    std::string all;
    for (auto& [name, lines] : families_)
      (all += concat("# TYPE ", name, " gauge\n")) += std::exchange(lines, {});
    return all;
  }

 private:
  std::map<std::string, std::string> families_;
};

std::string class_label(const ApiResource& node_class) {
  return node_class_label({std::string(group_of(node_class.api_version)), std::string(node_class.kind)});
}

// The labels that every `operator_` series of a kind adds, by the label of the object that each repeats.
SortedMap<std::string> operator_labels(Kind kind, const ApiResource& node_class) {
  SortedMap<std::string> names;
  if (kind == Kind::kNodePool) return names;
  std::vector<std::string> keys{std::string(label::kNodePool), class_label(node_class)};
  if (kind == Kind::kNode) keys.emplace_back(label::kInitialized);
  for (const std::string& key : keys) names[key] = as_name(key);
  return names;
}

std::string operator_prefix(Kind kind) { return concat("operator_", as_name(resource_of(kind).kind), '_'); }

const Conditions& conditions_of(const NodeRecord& node) { return node.conditions; }
const Conditions& conditions_of(const auto& record) { return record.status.conditions; }

void add_conditions(Gauges& gauges, Kind kind, const auto& records, const ObjectView& view) {
  const std::string prefix = operator_prefix(kind);
  const auto names = operator_labels(kind, view.node_class);
  for (const auto& record : records) {
    const Meta& meta = record->meta;
    std::string object = label_text("namespace", "") + label_text("name", meta.name);
    for (const auto& [key, name] : names) object += label_text(name, meta.labels.get(key));
    for (const Condition& condition : conditions_of(*record).list) {
      const std::string labels = object + label_text("type", condition.type) +
                                 label_text("status", name_of(condition.status)) +
                                 label_text("reason", condition.reason);
      gauges.add(prefix + "status_condition_count", labels, 1);
      gauges.add(prefix + "status_condition_current_status_seconds", labels,
                 in_seconds(view.now - condition.since));
    }
    if (meta.deleted)
      gauges.add(prefix + "termination_current_time_seconds", object, in_seconds(view.now - *meta.deleted));
  }
}

struct NodeLoad {
  const NodeRecord* node = nullptr;
  Resources pods;
  Resources daemons;
};
using Loads = std::unordered_map<std::string_view, NodeLoad>;

Loads loads_of(const ObjectView& view) {
  Loads loads;
  for (const auto& node : view.nodes) loads[node->meta.name].node = node.get();
  const Inventory nothing;
  Notices ignored;
  const Admission admission(nothing, ignored);
  std::unordered_map<const PodSpec*, Resources> requests;
  for (const auto& pod : view.pods) {
    const auto load = loads.find(pod->node);
    if (load == loads.end() || pod->is_finished()) continue;
    const auto [known, is_new] = requests.try_emplace(pod->spec.get());
    if (is_new) known->second = admission.admit(pod->spec->pod, nullptr).requests;
    add_to(load->second.pods, known->second);
    if (pod->is_daemon()) add_to(load->second.daemons, known->second);
  }
  return loads;
}

void add_node(Gauges& gauges, const NodeLoad& load, const ObjectView& view) {
  const ApiResource& node_class = view.node_class;
  const NodeRecord& node = *load.node;
  const Labels& own = node.meta.labels;
  std::string labels = label_text("node_name", node.meta.name) + label_text("phase", "") +
                       label_text("managed", text_of(own.contains(class_label(node_class))));
  for (const std::string_view key : {label::kNodePool, label::kZone, label::kRegion, label::kInstanceType,
                                     label::kArch, label::kOs, label::kCapacityType, label::kWindowsBuild})
    labels += label_text(short_name(key), own.get(key));
  const std::string providers = concat(group_of(node_class.api_version), "/instance-");
  // Prometheus refuses a whole scrape if one series has a label twice.
  for (const auto& [key, value] : own) {
    if (key.starts_with(providers) && labels.find(concat(',', short_name(key), '=')) == std::string::npos)
      labels += label_text(short_name(key), value);
  }
  Resources overhead;
  for (const auto& [name, amount] : node.capacity)
    overhead[name] = std::max<Amount>(0, amount - node.allocatable.get(name));
  gauges.add_each("karpenter_nodes_allocatable", labels, node.allocatable);
  gauges.add_each("karpenter_nodes_system_overhead", labels, overhead);
  gauges.add_each("karpenter_nodes_total_pod_requests", labels, load.pods);
  gauges.add_each("karpenter_nodes_total_daemon_requests", labels, load.daemons);
  gauges.add("karpenter_nodes_current_lifetime_seconds", labels, in_seconds(view.now - node.meta.created));
}

void add_utilization(Gauges& gauges, const Loads& loads) {
  std::map<std::string, std::pair<double, double>> requested_and_allocatable;
  for (const auto& [name, load] : loads) {
    for (const auto& [resource, amount] : load.node->allocatable) {
      auto& [requested, allocatable] = requested_and_allocatable[resource];
      requested += static_cast<double>(load.pods.get(resource));
      allocatable += static_cast<double>(amount);
    }
  }
  for (const auto& [resource, sums] : requested_and_allocatable) {
    if (sums.second > 0)
      gauges.add("karpenter_cluster_utilization_percent", label_text("resource_type", resource),
                 100 * sums.first / sums.second);
  }
}

std::string owner_link(const PodRecord& pod) {
  const std::string& kind = pod.spec->owner_kind;
  if (kind.empty()) return "";
  std::string_view version = "v1";
  if (kind == "ReplicaSet" || kind == "StatefulSet" || kind == "DaemonSet") version = "apps/v1";
  if (kind == "Job") version = "batch/v1";
  return concat("/apis/", version, "/namespaces/", pod.meta.namespace_name, '/', as_name(kind), "s/",
                pod.spec->owner_name);
}

void add_pods(Gauges& gauges, const ObjectView& view, const Loads& loads) {
  const std::string managed = class_label(view.node_class);
  const Labels none;
  for (const auto& pod : view.pods) {
    const auto load = loads.find(pod->node);
    const Labels& of_node = load != loads.end() ? load->second.node->meta.labels : none;
    const std::string identity =
        label_text("name", pod->meta.name) + label_text("namespace", pod->meta.namespace_name);
    if (view.unstarted_pods.contains(pod->meta.uid)) {
      const double age = in_seconds(view.now - pod->meta.created);
      gauges.add("karpenter_pods_unstarted_time_seconds", identity, age);
      if (pod->node.empty()) gauges.add("karpenter_pods_unbound_time_seconds", identity, age);
    }
    std::string labels = identity + label_text("owner", owner_link(*pod)) + label_text("node", pod->node) +
                         label_text("scheduled", text_of(!pod->node.empty())) +
                         label_text("phase", kPhases.at(static_cast<std::size_t>(pod->phase))) +
                         label_text("ready", text_of(pod->eviction.ready)) +
                         label_text("managed", text_of(of_node.contains(managed)));
    for (const std::string_view key :
         {label::kNodePool, label::kZone, label::kArch, label::kCapacityType, label::kInstanceType})
      labels += label_text(short_name(key), of_node.get(key));
    gauges.add("karpenter_pods_state", labels, 1);
  }
}

template <typename Record>
void measure_conditions(const Store<Record>& store, Kind kind, const ApiResource& node_class, Clock& clock,
                        Telemetry& telemetry) {
  store.on_change([prefix = operator_prefix(kind), names = operator_labels(kind, node_class), &clock,
                   &telemetry](const Record* before, const Record* after) {
    if (before == nullptr) return;
    const auto with_own = [&](MetricLabels labels) {
      for (const auto& [key, name] : names)
        labels.emplace_back(name, (after != nullptr ? after : before)->meta.labels.get(key));
      return labels;
    };
    if (after == nullptr) {
      if (const auto& deleted = before->meta.deleted)
        telemetry.observe(prefix + "termination_duration_seconds", with_own({}),
                          in_seconds(clock.now() - *deleted));
      return;
    }
    for (const Condition& now : conditions_of(*after).list) {
      const Condition* was = conditions_of(*before).find(now.type);
      if (was != nullptr && was->status == now.status) continue;
      telemetry.count(
          prefix + "status_condition_transitions_total",
          with_own(
              {{"type", now.type}, {"status", std::string(name_of(now.status))}, {"reason", now.reason}}));
      if (was == nullptr) continue;
      telemetry.observe(prefix + "status_condition_transition_seconds",
                        with_own({{"type", now.type}, {"status", std::string(name_of(was->status))}}),
                        in_seconds(now.since - was->since));
    }
  });
}

template <typename Record>
auto records_of(const Store<Record>& store) {
  return std::vector(store.all().begin(), store.all().end());
}

}  // namespace

ObjectView::ObjectView(const Cache& cache, const PodStartups& startups, Time at)
    : now(at),
      node_class(cache.resource(Kind::kNodeClass)),
      pods(records_of(cache.pods)),
      nodes(records_of(cache.nodes)),
      node_claims(records_of(cache.node_claims)),
      pools(records_of(cache.pools)),
      unstarted_pods(startups.unstarted()) {}

std::string object_gauges(const ObjectView& view) {
  Gauges gauges;
  const Loads loads = loads_of(view);
  for (const auto& node : view.nodes) add_node(gauges, loads.at(node->meta.name), view);
  add_utilization(gauges, loads);
  add_pods(gauges, view, loads);
  for (const auto& pool : view.pools) {
    gauges.add_each("karpenter_nodepools_usage", label_text("nodepool", pool->meta.name),
                    pool->status.resources);
    gauges.add_each("karpenter_nodepools_limit", label_text("nodepool", pool->meta.name),
                    pool->spec->pool.limits);
  }
  add_conditions(gauges, Kind::kNode, view.nodes, view);
  add_conditions(gauges, Kind::kNodeClaim, view.node_claims, view);
  add_conditions(gauges, Kind::kNodePool, view.pools, view);
  return std::move(gauges).text();
}

std::size_t machine_count(const Cache& cache) {
  const auto lacks_node = [&cache](const Store<NodeClaimRecord>::Ptr& claim) {
    return !claim->status.provider_id.empty() && cache.nodes_with(claim->status.provider_id).empty();
  };
  return cache.nodes.size() +
         static_cast<std::size_t>(std::ranges::count_if(cache.node_claims.all(), lacks_node));
}

void measure_changes(const Cache& cache, Clock& clock, Telemetry& telemetry) {
  const ApiResource& node_class = cache.resource(Kind::kNodeClass);
  measure_conditions(cache.nodes, Kind::kNode, node_class, clock, telemetry);
  measure_conditions(cache.node_claims, Kind::kNodeClaim, node_class, clock, telemetry);
  measure_conditions(cache.pools, Kind::kNodePool, node_class, clock, telemetry);
}

}  // namespace nodesmith::program
