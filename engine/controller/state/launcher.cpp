#include "controller/state/launcher.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "cluster/launching.hpp"
#include "cluster/work_queue.hpp"
#include "controller/state/drivers.hpp"
#include "model/applying.hpp"
#include "model/instance_types.hpp"

namespace nodesmith::controller {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMostRequirements = 100;  // As the CRD says.
constexpr Duration kPauseAfterRefusal = 10s;

void require(MachineSpec& spec, std::string_view key, std::vector<std::string> values, int min_values = 0) {
  std::erase_if(spec.requirements,
                [key](const NodeClaimRequirement& other) { return other.expression.key == key; });
  std::ranges::sort(values);
  if (spec.requirements.size() < kMostRequirements)
    spec.requirements.push_back({{std::string(key), Operator::kIn, std::move(values)}, min_values});
}

// Karpenter's CRDs admit a list of the provider's keys that has grown with each release. One that the pool
// requires is known to be on it; any other is left to the claim's label.
bool is_surely_admitted(const MachineSpec& spec, std::string_view key) {
  return !is_provider_label(spec, key) ||
         std::ranges::any_of(spec.requirements,
                             [key](const NodeClaimRequirement& one) { return one.expression.key == key; });
}

// Whether the plan chose the label's value, and not just the type that comes with it.
bool is_pinned(std::string_view key, const InstanceType& planned) {
  if (key == label::kRegistered || key == label::kInitialized) return false;
  const ValueSet* of_type = planned.labels.find(key);
  return of_type == nullptr || !of_type->is_finite() || of_type->listed().size() > 1;
}

Resources requests_of(const Problem& problem, const NewNode& planned) {
  Resources requests;
  for (const PodIndex pod : planned.pods) add_to(requests, problem.shape_of(pod).requests);
  const Node node = node_of(problem, planned);
  for (const Daemon& daemon : problem.daemons) {
    if (daemon.runs_on(node.labels, node.taints)) add_to(requests, daemon.shape.requests);
  }
  return requests;
}

std::string planned_pods(const Snapshot& snapshot, const NewNode& planned) {
  SortedMap<int> counts;
  for (const PodIndex pod : planned.pods) {
    if (snapshot.pods[pod]) ++counts[planned_name(*snapshot.pods[pod])];
  }
  std::vector<std::string> entries;
  for (const auto& [name, count] : counts) entries.push_back(concat(name, '=', count));
  return join(entries, ",");
}

void note_overlays(Labels& annotations, const Catalog& plain, const Catalog& overlaid, const Launch& launch) {
  const InstanceType& before = plain.types[launch.instance_type];
  if (before.offerings[launch.offering].price != launch.price)
    annotations[annotation::kPriceOverlay] = "true";
  if (before.capacity != overlaid.types[launch.instance_type].capacity)
    annotations[annotation::kCapacityOverlay] = "true";
}

std::string some_types(const MachineSpec& spec) {
  constexpr std::size_t kShown = 5;
  const Requirements merged = spec.merged_requirements();
  const ValueSet* types = merged.find(label::kInstanceType);
  if (types == nullptr || !types->is_finite()) return "any";
  const std::vector<std::string>& names = types->listed();
  const std::string shown = join(std::span(names).first(std::min(kShown, names.size())), ", ");
  return names.size() > kShown ? concat(shown, " and ", names.size() - kShown, " other(s)") : shown;
}

}  // namespace

std::string planned_name(const PodRecord& pod) {
  return concat(pod.meta.namespace_name, '/',
                pod.spec->owner_name.empty() ? pod.meta.name : pod.spec->owner_name);
}

std::string describe(const Resources& resources) {
  std::vector<std::string> parts;
  for (const auto& [name, amount] : resources)
    parts.push_back(concat(name, '=', format_amount(name, amount)));
  return join(parts, ", ");
}

Launcher::Launcher(Context& context, PoolCatalogs& catalogs)
    : context_(context),
      catalogs_(catalogs),
      random_(context.settings.solve.seed ^
              static_cast<std::uint64_t>(context.now().time_since_epoch().count())) {
  context.cache.node_claims.on_change([this](const NodeClaimRecord*, const NodeClaimRecord* after) {
    if (after != nullptr) unconfirmed_.erase(after->meta.name);
  });
}

NodeClaimRecord Launcher::from_template(const PoolRecord& pool, MachineSpec& spec) {
  constexpr std::string_view kLetters = "bcdfghjklmnpqrstvwxz2456789";  // They spell no word.
  constexpr std::size_t kLongestStem = 57;  // A claim's name may become a label value.
  NodeClaimRecord claim;
  Meta& meta = claim.meta;
  do {
    meta.name = pool.meta.name.substr(0, kLongestStem);
    if (meta.name.ends_with('.')) meta.name.pop_back();
    meta.name += '-';
    for (int letter = 0; letter < 5; ++letter) meta.name += kLetters[random_.below(kLetters.size())];
  } while (context_.cache.node_claims.find(meta.name) || unconfirmed_.contains(meta.name));
  meta.created = context_.now();
  meta.finalizers = {std::string(kTerminationFinalizer)};
  meta.owners = {{std::string(resource_of(Kind::kNodePool).api_version), "NodePool", pool.meta.name,
                  pool.meta.uid,
                  /*controller=*/false, /*blocks_deletion=*/true}};
  spec = pool.spec->machine;
  meta.labels = pool.spec->labels;
  meta.labels[label::kNodePool] = pool.meta.name;
  meta.labels[node_class_label(spec.node_class)] = spec.node_class.name;
  for (const auto& [key, value] : meta.labels) {
    if (is_surely_admitted(spec, key)) require(spec, stable_key(key), {value});
  }
  meta.annotations = pool.spec->annotations;
  meta.annotations[annotation::kPoolHash] = pool.spec->hash;
  meta.annotations[annotation::kPoolHashVersion] = pool.spec->hash_version;
  return claim;
}

NodeClaimPtr Launcher::launch(const Snapshot& snapshot, const NewNode& planned, std::string_view reason) {
  const Launch& launch = *planned.launch;
  const NodePool& pool = snapshot.problem.pools[launch.pool];
  const PoolPtr record = context_.pool(pool.name);
  if (!record) return nullptr;
  const Catalog& catalog = *pool.catalog;
  const InstanceType& type = catalog.types[launch.instance_type];
  const PoolCatalogs::OfPool* catalogs = catalogs_.of(pool.name);
  const InstanceType* listed = catalogs != nullptr ? find_type(*catalogs->pool.catalog, type.name) : nullptr;
  const Resources& resources = (listed != nullptr ? *listed : type).allocatable;
  const std::vector<std::string> drivers = drivers_for(snapshot.problem, planned, resources);
  std::vector<Index> options = *planned.instance_type_options;
  // A node with other drivers would never be initialized.
  std::erase_if(options, [&](Index option) {
    const auto& devices = catalog.types[option].devices;
    return std::ranges::any_of(drivers, [&](const std::string& driver) {
      return !devices || std::ranges::count(devices->devices, driver, &Device::driver) == 0;
    });
  });

  MachineSpec spec;
  NodeClaimRecord claim = from_template(*record, spec);
  spec.requests = requests_of(snapshot.problem, planned);
  // The provider knows nothing of a resource that only a DeviceClass serves.
  for (const auto& [name, amount] : type.allocatable) {
    if (!resources.contains(name)) spec.requests.erase(name);
  }
  // The plan has judged minValues, on more zones than the one that it chose.
  for (NodeClaimRequirement& requirement : spec.requirements) requirement.min_values = 0;
  std::vector<std::string> names(options.size());
  std::ranges::transform(options, names.begin(), [&](Index option) { return catalog.types[option].name; });
  const int least_types = std::min(pool.min_values.get(label::kInstanceType), static_cast<int>(names.size()));
  require(spec, label::kInstanceType, std::move(names), least_types);
  for (const auto& [key, value] : launch.labels) {
    if (!is_pinned(key, type)) continue;
    // Karpenter reads only requirements. Were it to take this claim back, a pod's request for a dedicated
    // instance must not be lost.
    const bool overrides_default = catalog.default_labels.get(key, value) != value;
    if (overrides_default || is_surely_admitted(spec, key)) require(spec, key, {value});
    claim.meta.labels[key] = value;
  }

  Labels& annotations = claim.meta.annotations;
  annotations[annotation::kMinValuesRelaxed] = planned.min_values_relaxed ? "true" : "false";
  annotations[annotation::kPlannedType] = type.name;
  annotations[annotation::kPlannedPods] = planned_pods(snapshot, planned);
  if (!drivers.empty()) annotations[annotation::kRequestedDrivers] = join(drivers, ",");
  if (catalogs != nullptr && catalogs->pool.catalog == pool.catalog)
    note_overlays(annotations, *catalogs->plain, catalog, launch);
  return submit(std::move(claim), std::move(spec), reason);
}

NodeClaimPtr Launcher::launch_replica(std::string_view pool_name, std::string_view reason) {
  const PoolPtr record = context_.pool(pool_name);
  if (!record) return nullptr;
  MachineSpec spec;
  NodeClaimRecord claim = from_template(*record, spec);
  if (!context_.settings.gates.reserved_capacity && spec.requirements.size() < kMostRequirements)
    spec.requirements.push_back(
        {{std::string(label::kCapacityType), Operator::kNotIn, {std::string(capacity_type::kReserved)}}});
  return submit(std::move(claim), std::move(spec), reason);
}

NodeClaimPtr Launcher::submit(NodeClaimRecord claim, MachineSpec spec, std::string_view reason) {
  claim.spec = std::make_shared<const MachineSpec>(std::move(spec));
  NodeClaimPtr sent = unconfirmed_[claim.meta.name] = std::make_shared<const NodeClaimRecord>(claim);
  context_.telemetry.count(
      "karpenter_nodeclaims_created_total",
      {{"reason", std::string(reason)},
       {"nodepool", sent->pool()},
       {"min_values_relaxed", sent->meta.annotations.get(annotation::kMinValuesRelaxed, "false")}});
  send(sent, 1);
  return sent;
}

void Launcher::send(const NodeClaimPtr& claim, int attempt) {
  context_.cluster.create(*claim, [this, claim, attempt](const std::optional<WriteError>& error) {
    LogFields fields{{"NodePool", Named{claim->pool()}}, field("NodeClaim", claim->meta)};
    if (!error) {
      fields.insert(fields.end(), {{"requests", describe(claim->spec->requests)},
                                   {"instance-types", some_types(*claim->spec)}});
      context_.telemetry.info(loop::kProvisioner, "created nodeclaim", fields);
      unconfirmed_.erase(claim->meta.name);
      return;
    }
    // A conflict means that an earlier attempt went through. It is asked again only in case that claim came
    // and went unseen.
    const bool exists = error->cause == WriteError::Cause::kConflict;
    fields.emplace_back("error", error->message);
    if (!exists) context_.telemetry.error(loop::kProvisioner, "failed creating nodeclaim", fields);
    if (exists || error->cause == WriteError::Cause::kUnknown) {
      context_.clock.after(exists ? 30s : back_off(attempt, 200ms, 10s), [this, claim, attempt] {
        if (unconfirmed_.contains(claim->meta.name) && !context_.stopping) send(claim, attempt + 1);
      });
      return;
    }
    if (const PoolPtr pool = context_.pool(claim->pool()))
      context_.events.warn(Kind::kNodePool, pool->meta, "FailedCreate",
                           "A NodeClaim was refused: " + error->message);
    catalogs_.note_failure(*claim, "a NodeClaim was refused: " + error->message, kPauseAfterRefusal);
    unconfirmed_.erase(claim->meta.name);
    for (const auto& listener : listeners_) listener();
  });
}

std::vector<NodeClaimPtr> Launcher::node_claims() const {
  std::vector<NodeClaimPtr> all;
  for (const NodeClaimPtr& claim : context_.cache.node_claims.all()) {
    if (context_.cache.is_ours(claim->spec->node_class)) all.push_back(claim);
  }
  for (const auto& [name, claim] : unconfirmed_) all.push_back(claim);
  return all;
}

}  // namespace nodesmith::controller
