#include "controller/common/supply.hpp"

#include <utility>

#include "model/text.hpp"
#include "providers/overlay.hpp"

namespace nodesmith::controller {

std::shared_ptr<const Catalog> empty_catalog() {
  static const auto catalog = std::make_shared<const Catalog>();
  return catalog;
}

Supply::Supply(Context& context) : context_(context) {
  context.cache.pools.on_change([this](const PoolRecord* before, const PoolRecord* after) {
    if (before == nullptr || after == nullptr || before->meta.generation != after->meta.generation ||
        before->meta.deleted != after->meta.deleted)
      refresh();
  });
  context.cache.node_classes.on_change([this](const CustomRecord*, const CustomRecord*) { refresh(); });
  context.cache.overlays.on_change([this](const CustomRecord* before, const CustomRecord* after) {
    if (before == nullptr || after == nullptr || before->meta.generation != after->meta.generation) refresh();
  });
}

void Supply::refresh() {
  // Later, since a provider may say so while a caller holds on to the pools.
  context_.clock.after({}, [this] {
    pools_.reset();
    for (const auto& listener : listeners_) listener();
  });
}

std::string Supply::fault_of(const PoolSpec& spec) const {
  if (!spec.fault.empty()) return spec.fault;
  for (const auto& [key, values] : spec.pool.requirements) {
    if (context_.provider.is_restricted_label(key))
      return concat("a NodePool may not set ", key, ", which is no label of the provider");
  }
  return "";
}

Condition Supply::validation_of(const PoolRecord& pool) const {
  const std::string fault = fault_of(*pool.spec);
  if (fault.empty()) return condition_of(pool.meta, context_.now(), condition::kValidated);
  return condition_of(pool.meta, context_.now(), condition::kValidated, Truth::kFalse,
                      "NodePoolValidationFailed", fault);
}

Condition Supply::class_readiness_of(const PoolRecord& pool) const {
  const NodeClassRef& ref = pool.spec->machine.node_class;
  const auto not_ready = [&](std::string_view reason, std::string_view message) {
    return condition_of(pool.meta, context_.now(), condition::kNodeClassReady, Truth::kFalse, reason,
                        message);
  };
  const auto node_class = context_.cache.node_classes.find(ref.name);
  const std::string title = concat(ref.kind, ' ', ref.name);
  if (!node_class) return not_ready("NodeClassNotFound", title + " does not exist");
  if (node_class->meta.deleted) return not_ready("NodeClassTerminating", title + " is being deleted");
  const Condition* ready = node_class->conditions.find(condition::kReady);
  if (ready == nullptr || ready->status == Truth::kUnknown)
    return not_ready("NodeClassReadinessUnknown", title + " has not said whether it is ready");
  if (ready->status == Truth::kFalse) return not_ready(ready->reason, ready->message);
  return condition_of(pool.meta, context_.now(), condition::kNodeClassReady);
}

const std::map<std::string, Supply::OfPool, std::less<>>& Supply::pools() {
  if (pools_) return *pools_;
  pools_.emplace();
  for (const PoolPtr& record : context_.cache.pools.all()) {
    const NodeClassRef& ref = record->spec->machine.node_class;
    if (!context_.cache.is_ours(ref)) continue;
    OfPool& entry = (*pools_)[record->meta.name] = {record->spec->pool, context_.provider.catalog(ref.name)};
    entry.pool.catalog = entry.plain ? entry.plain : empty_catalog();
    entry.pool.requirements.add(node_class_label(ref), ValueSet::only(ref.name));
    if (!context_.settings.gates.reserved_capacity)
      entry.pool.requirements.add(label::kCapacityType,
                                  {Operator::kNotIn, {std::string(capacity_type::kReserved)}});
    entry.launches = entry.plain && !record->meta.deleted && validation_of(*record).status == Truth::kTrue &&
                     class_readiness_of(*record).status == Truth::kTrue;
  }
  overlay_catalogs();
  return *pools_;
}

void Supply::overlay_catalogs() {
  overlay_faults_.clear();
  std::vector<Overlay> overlays;
  for (const auto& record : context_.cache.overlays.all()) {
    Notices notices;
    if (auto overlay = read_overlay(record->document->root(), notices)) {
      overlays.push_back(std::move(*overlay));
    } else {
      const Notice why = notices.list().front();
      overlay_faults_[record->meta.name] = {"RuntimeValidation", concat(why.place.field, ": ", why.text)};
    }
  }
  if (overlays.empty()) return;
  std::vector<OverlayTarget> targets;
  for (const auto& [name, entry] : *pools_) {
    targets.push_back({context_.cache.pools.find(name)->spec->labels, entry.pool.catalog});
    targets.back().labels[label::kNodePool] = name;
  }
  Notices unheard;
  for (const auto& [name, why] : apply_overlays(overlays, targets, unheard))
    overlay_faults_[name] = {"Conflict", why};
  auto target = targets.begin();
  for (auto& [name, entry] : *pools_) entry.pool.catalog = target++->catalog;
}

Condition Supply::validation_of_overlay(const CustomRecord& overlay) {
  std::ignore = pools();
  const auto* fault = find_in(overlay_faults_, overlay.meta.name);
  if (fault == nullptr) return condition_of(overlay.meta, context_.now(), condition::kValidated);
  return condition_of(overlay.meta, context_.now(), condition::kValidated, Truth::kFalse, fault->first,
                      fault->second);
}

std::shared_ptr<const Catalog> Supply::catalog_of(const ClaimRecord& claim) {
  const OfPool* entry = of(claim.pool());
  const bool same_class =
      entry != nullptr && entry->plain && entry->pool.node_class == claim.spec->node_class;
  return same_class ? entry->pool.catalog : context_.provider.catalog(claim.spec->node_class.name);
}

}  // namespace nodesmith::controller
