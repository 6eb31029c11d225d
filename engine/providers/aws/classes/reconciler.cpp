#include "providers/aws/classes/reconciler.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "cluster/names.hpp"
#include "providers/aws/classes/validation.hpp"

namespace nodesmith::aws {
namespace {

using namespace std::chrono_literals;

constexpr Duration kRefresh = 1min;

}  // namespace

ClassReconciler::ClassReconciler(AwsContext& context, Classes& classes, Ec2Availability& availability,
                                 Templates& templates)
    : context_(context),
      classes_(classes),
      templates_(templates),
      profiles_(context),
      resolver_(context, classes, availability, templates, profiles_),
      queue_(context.clock, [this](const std::string& name) { reconcile(name); }) {}

void ClassReconciler::start() {
  const Cache& cache = context_.cache();
  for (const auto& record : cache.node_classes.all()) queue_.add(record->meta.name);
  cache.node_classes.on_change([this](const CustomRecord* before, const CustomRecord* after) {
    if (after != nullptr) return queue_.add(after->meta.name);
    progress_.erase(before->meta.uid);
  });
  if (context_.read_only) return;
  // A class that is not ready may have been refused only the launches of the pools that it had.
  cache.pools.on_change([this](const PoolRecord* before, const PoolRecord* after) {
    if (after == nullptr || (before != nullptr && before->meta.generation == after->meta.generation)) return;
    const auto record = context_.cache().node_classes.find(after->spec->machine.node_class.name);
    if (!record || record->conditions.is_true(condition::kReady)) return;
    progress_[record->meta.uid].next = {};
    queue_.add(record->meta.name);
  });
  cache.node_claims.on_change([this](const NodeClaimRecord* before, const NodeClaimRecord* after) {
    const auto record =
        after == nullptr ? context_.cache().node_classes.find(before->spec->node_class.name) : nullptr;
    if (record && record->meta.deleted) queue_.add(record->meta.name);
  });
  context_.repeat("deleting unused instance profiles", 5min, 30min, [this](const Completion& done) {
    // Where no class has a role, the controller may have no right to IAM.
    const bool any_role = std::ranges::any_of(context_.cache().node_classes.all(), [](const auto& record) {
      return static_cast<bool>(record->document->root()["spec"]["role"]);
    });
    any_role ? profiles_.collect_garbage(done) : done(std::nullopt);
  });
}

void ClassReconciler::reconcile(const std::string& name) {
  const auto node_class = classes_.find(name);
  if (!node_class) return;
  const Meta& meta = node_class->record->meta;
  ClassProgress& progress = progress_[meta.uid];
  if (std::exchange(progress.reviewed, meta.generation) != meta.generation) warn_of_spec(*node_class);
  if (!context_.read_only) {
    if (meta.deleted) return finalize(*node_class, progress);
    if (stamp_node_claims(*node_class) || stamp_class(*node_class) || write_status(*node_class, progress))
      return;
  }
  if (progress.resolution.generation != meta.generation || progress.next <= context_.clock.now())
    return resolve(node_class, progress.resolution);
  queue_.add_at(name, progress.next);
}

void ClassReconciler::warn_of_spec(const Ec2Class& node_class) {
  const Meta& meta = node_class.record->meta;
  const auto log = [&](std::string_view message, const std::string& why) {
    context_.telemetry.error("aws", message, {{"EC2NodeClass", Named{meta.name}}, {"error", why}});
  };
  // A dry run writes no status that could say so.
  if (const auto failure = context_.read_only ? check_spec(node_class) : std::nullopt)
    log("ec2nodeclass would not be ready", failure->message);
  const std::string ignored = ignored_settings(node_class);
  if (ignored.empty()) return;
  log("ignoring settings of ec2nodeclass", ignored);
  if (!context_.read_only)
    context_.cluster.record(
        {ObjectRef::to(Kind::kNodeClass, meta), "UnknownSettings", ignored, /*warning=*/true});
}

std::vector<Store<NodeClaimRecord>::Ptr> ClassReconciler::node_claims_of(const std::string& name) const {
  std::vector<Store<NodeClaimRecord>::Ptr> claims;
  for (const auto& claim : context_.cache().node_claims.all()) {
    if (claim->spec->node_class.name == name && context_.cache().is_ours(claim->spec->node_class))
      claims.push_back(claim);
  }
  return claims;
}

// NodeClaims that another controller hashed get our hash, unless that controller had cause to replace them.
bool ClassReconciler::stamp_node_claims(const Ec2Class& node_class) {
  const Labels& of_class = node_class.record->meta.annotations;
  if (node_class.error || of_class.get(annotation::kClassHashVersion) == kClassHashVersion) return false;
  bool any = false;
  for (const auto& claim : node_claims_of(node_class.name())) {
    const Labels& annotations = claim->meta.annotations;
    const std::string version = annotations.get(annotation::kClassHashVersion);
    if (version == kClassHashVersion || claim->status.provider_id.empty()) continue;
    const bool behind = version == of_class.get(annotation::kClassHashVersion) &&
                        annotations.get(annotation::kClassHash) != of_class.get(annotation::kClassHash);
    Meta stamped = claim->meta;
    stamped.annotations[annotation::kClassHashVersion] = kClassHashVersion;
    if (!behind && !claim->status.conditions.is_true(condition::kDrifted))
      stamped.annotations[annotation::kClassHash] = node_class.hash;
    context_.cluster.update_meta(Kind::kNodeClaim, claim->meta, stamped, queue_.then(node_class.name()));
    any = true;
  }
  return any;
}

bool ClassReconciler::stamp_class(const Ec2Class& node_class) {
  const Meta& before = node_class.record->meta;
  Meta after = before;
  if (std::ranges::count(after.finalizers, kClassFinalizer) == 0)
    after.finalizers.emplace_back(kClassFinalizer);
  if (!node_class.error) {
    after.annotations[annotation::kClassHash] = node_class.hash;
    after.annotations[annotation::kClassHashVersion] = kClassHashVersion;
  }
  const bool taken_over = before.annotations.get(annotation::kClassHashVersion,
                                                 std::string(kClassHashVersion)) != kClassHashVersion;
  if (const std::string keep = taken_over ? keep_images_value(context_, node_class) : ""; !keep.empty()) {
    after.annotations[annotation::kKeepImages] = keep;
  } else if (!keeps_images(context_, node_class)) {
    after.annotations.erase(annotation::kKeepImages);
  }
  if (after == before) return false;
  context_.cluster.update_meta(Kind::kNodeClass, before, after, queue_.then(before.name));
  return true;
}

// Once for each resolution: an older CRD drops fields, so the status may never come to equal it.
bool ClassReconciler::write_status(const Ec2Class& node_class, ClassProgress& progress) {
  const CustomRecord& record = *node_class.record;
  const Resolution& wanted = progress.resolution;
  if (progress.written || wanted.generation != record.meta.generation) return false;
  progress.written = true;
  const std::string fields = wanted.status.json();
  if (fields == node_class.status.json() && wanted.conditions == record.conditions) return false;
  context_.cluster.update_status(
      Kind::kNodeClass, record, wanted.conditions, fields,
      [this, uid = record.meta.uid,
       next = queue_.then(record.meta.name)](const std::optional<WriteError>& error) {
        if (error && progress_.contains(uid)) progress_[uid].written = false;
        if (error && error->cause == WriteError::Cause::kRefused)
          context_.log_error("writing the status of an EC2NodeClass", Error{.message = error->message});
        next(error);
      });
  return true;
}

void ClassReconciler::resolve(const std::shared_ptr<const Ec2Class>& node_class, const Resolution& earlier) {
  const Meta& meta = node_class->record->meta;
  resolver_.resolve(
      node_class, earlier, [this, uid = meta.uid, next = queue_.then(meta.name)](Resolution resolution) {
        if (const auto at = progress_.find(uid); at != progress_.end()) {
          ClassProgress& known = at->second;
          // A new instance profile, for one, takes EC2 some seconds to see.
          known.unready_passes =
              resolution.conditions.is_true(condition::kReady) ? 0 : known.unready_passes + 1;
          known.next = context_.clock.now() +
                       (known.unready_passes > 0 ? back_off(known.unready_passes, 5s, kRefresh) : kRefresh);
          known.resolution = std::move(resolution);
          known.written = false;
        }
        next(std::nullopt);
      });
}

void ClassReconciler::finalize(const Ec2Class& node_class, ClassProgress& progress) {
  const Meta& meta = node_class.record->meta;
  if (std::ranges::count(meta.finalizers, kClassFinalizer) == 0) return;
  std::vector<std::string> users;
  for (const auto& claim : node_claims_of(meta.name)) users.push_back(claim->meta.name);
  if (!users.empty()) {
    if (context_.clock.now() < progress.reminded + 2min) return;
    progress.reminded = context_.clock.now();
    return context_.cluster.record({ObjectRef::to(Kind::kNodeClass, meta), "WaitingOnNodeClaimTermination",
                                    concat("Still used by ", list_some(users))});
  }
  if (progress.cleaned) {
    Meta after = meta;
    std::erase(after.finalizers, kClassFinalizer);
    return context_.cluster.update_meta(Kind::kNodeClass, meta, after, queue_.then(meta.name, 1s));
  }
  Join both([this, uid = meta.uid, next = queue_.then(meta.name)](const Outcome& error) {
    context_.log_error("cleaning up after an EC2NodeClass", error);
    if (progress_.contains(uid)) progress_[uid].cleaned = !error;
    next(error ? std::optional(WriteError()) : std::nullopt);
  });
  profiles_.remove_all_of(node_class, both.part());
  templates_.remove_all_of(meta.name, both.part());
}

}  // namespace nodesmith::aws
