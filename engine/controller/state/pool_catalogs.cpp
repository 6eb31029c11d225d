#include "controller/state/pool_catalogs.hpp"

#include <utility>

#include "base/text.hpp"
#include "catalog/overlay.hpp"
#include "cluster/work_queue.hpp"
#include "controller/state/pods.hpp"

namespace nodesmith::controller {

namespace {

constexpr Duration kShortestPause = std::chrono::minutes(1);
constexpr Duration kLongestLaunchBackOff = std::chrono::minutes(15);
constexpr Duration kMemoryOfFailures = std::chrono::hours(1);

}  // namespace

std::shared_ptr<const Catalog> empty_catalog() {
  static const auto catalog = std::make_shared<const Catalog>();
  return catalog;
}

PoolCatalogs::PoolCatalogs(Context& context) : context_(context) {
  context.cache.pools.on_change([this](const PoolRecord* before, const PoolRecord* after) {
    if (before == nullptr || after == nullptr || before->meta.generation != after->meta.generation ||
        before->meta.deleted != after->meta.deleted) {
      failures_.erase((after != nullptr ? after : before)->meta.name);  // The change may be the cure.
      refresh();
    }
  });
  context.cache.node_classes.on_change([this](const CustomRecord* before, const CustomRecord* after) {
    if (before != nullptr && after != nullptr &&
        (before->meta.generation != after->meta.generation ||
         before->meta.annotations != after->meta.annotations)) {
      std::erase_if(failures_, [&](const auto& entry) {
        const PoolPtr pool = context_.pool(entry.first);
        return !pool || pool->spec->machine.node_class.name == after->meta.name;
      });
    }
    refresh();
  });
  context.cache.pods.on_change([this](const PodRecord* before, const PodRecord* after) {
    if (!failures_.empty() && before != nullptr && after != nullptr && before->node != after->node)
      note_success(*after);
  });
  context.cache.overlays.on_change([this](const CustomRecord* before, const CustomRecord* after) {
    if (before == nullptr || after == nullptr || before->meta.generation != after->meta.generation) refresh();
  });
}

void PoolCatalogs::refresh() {
  // Later, since a provider may say so while a caller holds on to the pools.
  context_.clock.after({}, [this] {
    pools_.reset();
    for (const auto& listener : listeners_) listener();
  });
}

void PoolCatalogs::note_failure(const NodeClaimRecord& claim, const std::string& cause,
                                Duration least_pause) {
  const PoolPtr pool = context_.pool(claim.pool());
  if (!pool || !context_.settings.safeguards.contains_failures) return;
  const Time now = context_.now();
  if (!is_failing(pool->meta.name)) failures_.erase(pool->meta.name);
  Failures& failures = failures_[pool->meta.name];
  // NodeClaims that were made together fail together.
  if (now < failures.paused_until ||
      claim.meta.created < std::chrono::floor<std::chrono::seconds>(failures.last))
    return;
  const Duration pause = ++failures.count > 1
                             ? back_off(failures.count - 1, kShortestPause, kLongestLaunchBackOff)
                             : least_pause;
  failures = {failures.count, now, now + pause, cause};
  if (pause == Duration()) return;
  context_.events.warn(Kind::kNodePool, pool->meta, "LaunchBackOff",
                       concat("No node is launched for ", format_duration(pause), ": ", cause), {});
  refresh();
  context_.clock.after(pause, [this] { refresh(); });
}

void PoolCatalogs::note_success(const PodRecord& pod) {
  const NodePtr node =
      pod.is_daemon() || tolerates_our_taints(pod) ? nullptr : context_.cache.nodes.find(pod.node);
  const auto failures = node ? failures_.find(node->meta.labels.get(label::kNodePool)) : failures_.end();
  if (failures == failures_.end() || node->meta.created < failures->second.last) return;
  if (context_.now() < failures->second.paused_until) refresh();
  failures_.erase(failures);
}

bool PoolCatalogs::is_failing(std::string_view pool) const {
  const Failures* failures = find_in(failures_, pool);
  return failures != nullptr && context_.now() < failures->last + kMemoryOfFailures;
}

std::vector<std::string> PoolCatalogs::pauses() const {
  std::vector<std::string> pauses;
  for (const auto& [pool, failures] : failures_) {
    if (context_.now() < failures.paused_until)
      pauses.push_back(concat("NodePool ", pool, " launches nothing for now: ", failures.cause));
  }
  return pauses;
}

std::string PoolCatalogs::error_in(const PoolSpec& spec) const {
  if (!spec.error.empty()) return spec.error;
  for (const auto& [key, values] : spec.pool.requirements) {
    if (context_.provider.is_restricted_label(key))
      return concat("a NodePool may not set ", key, ", which is no label of the provider");
  }
  return "";
}

Condition PoolCatalogs::validation_of(const PoolRecord& pool) const {
  const std::string error = error_in(*pool.spec);
  if (error.empty()) return condition_of(pool.meta, context_.now(), condition::kValidated);
  return condition_of(pool.meta, context_.now(), condition::kValidated, Truth::kFalse,
                      "NodePoolValidationFailed", error);
}

Condition PoolCatalogs::class_readiness_of(const PoolRecord& pool) const {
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

const std::map<std::string, PoolCatalogs::OfPool, std::less<>>& PoolCatalogs::pools() {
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
    const Failures* failures = find_in(failures_, record->meta.name);
    const bool is_paused = failures != nullptr && context_.now() < failures->paused_until;
    entry.launches = entry.plain && !record->meta.deleted && !is_paused &&
                     validation_of(*record).status == Truth::kTrue &&
                     class_readiness_of(*record).status == Truth::kTrue;
  }
  overlay_catalogs();
  return *pools_;
}

void PoolCatalogs::overlay_catalogs() {
  overlay_errors_.clear();
  std::vector<Overlay> overlays;
  for (const auto& record : context_.cache.overlays.all()) {
    Notices notices;
    if (auto overlay = read_overlay(record->document->root(), notices)) {
      overlays.push_back(std::move(*overlay));
    } else {
      const Notice why = notices.list().front();
      overlay_errors_[record->meta.name] = {"RuntimeValidation", concat(why.location.field, ": ", why.text)};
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
    overlay_errors_[name] = {"Conflict", why};
  auto target = targets.begin();
  for (auto& [name, entry] : *pools_) entry.pool.catalog = target++->catalog;
}

Condition PoolCatalogs::validation_of_overlay(const CustomRecord& overlay) {
  std::ignore = pools();
  const auto* error = find_in(overlay_errors_, overlay.meta.name);
  if (error == nullptr) return condition_of(overlay.meta, context_.now(), condition::kValidated);
  return condition_of(overlay.meta, context_.now(), condition::kValidated, Truth::kFalse, error->first,
                      error->second);
}

std::shared_ptr<const Catalog> PoolCatalogs::catalog_of(const NodeClaimRecord& claim) {
  const OfPool* entry = of(claim.pool());
  const bool same_class =
      entry != nullptr && entry->plain && entry->pool.node_class == claim.spec->node_class;
  return same_class ? entry->pool.catalog : context_.provider.catalog(claim.spec->node_class.name);
}

}  // namespace nodesmith::controller
