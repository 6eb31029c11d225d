#include "providers/kwok/provider.hpp"

#include <algorithm>
#include <set>
#include <string>
#include <utility>

#include "base/text.hpp"
#include "catalog/kwok/catalog.hpp"
#include "cluster/names.hpp"
#include "cluster/work_queue.hpp"
#include "model/instance_types.hpp"
#include "providers/kwok/availability.hpp"
#include "providers/kwok/faults.hpp"

namespace nodesmith::kwok {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kIdPrefix = "kwok://";
constexpr std::string_view kFakeNode = "kwok.x-k8s.io/node";

// It follows from the claim alone, so a second launch can only name the same Node.
std::string node_name_of(const NodeClaimRecord& claim) {
  std::string suffix = claim.meta.uid;
  std::erase(suffix, '-');
  return concat("kwok-", claim.meta.name, '-', suffix.substr(0, 10));
}

bool has_devices(const InstanceType& type) { return type.devices != nullptr; }

class KwokProvider : public Provider {
 public:
  KwokProvider(const std::shared_ptr<const Catalog>& catalog, Cluster& cluster, Clock& clock)
      : cluster_(cluster),
        cache_(cluster.cache()),
        clock_(clock),
        listed_(catalog),
        availability_(catalog, cache_, clock, [this] {
          if (on_change_) on_change_();
        }) {
    for (const InstanceType& type : catalog->types) {
      for (const auto& [key, values] : type.labels) known_labels_.insert(key);
      for (const Offering& offering : type.offerings) {
        for (const auto& [key, values] : *offering.requirements) known_labels_.insert(key);
      }
    }
  }

  [[nodiscard]] std::string_view name() const override { return "kwok"; }

  void start(Start how) override {
    on_change_ = std::move(how.on_change);
    if (how.read_only) return;
    cache_.node_claims.on_change([this](const NodeClaimRecord*, const NodeClaimRecord* after) {
      if (after != nullptr) nodes_.add(after->meta.name);
    });
    for (const auto& claim : cache_.node_claims.all()) nodes_.add(claim->meta.name);
    if (!cache_.has_device_kinds() || std::ranges::none_of(listed_->types, has_devices)) return;
    const auto publish_all = [this] {
      for (const auto& node : cache_.nodes.all()) slices_.add(node->meta.name);
    };
    cache_.nodes.on_change([this](const NodeRecord* before, const NodeRecord* after) {
      if (before == nullptr) slices_.add(after->meta.name);
    });
    cache_.on_other_change([publish_all](Kind kind) {
      if (kind == Kind::kDeviceClass) publish_all();
    });
    publish_all();
  }

  std::shared_ptr<const Catalog> catalog(const std::string& /*node_class*/) override {
    return availability_.catalog();
  }

  void launch(const NodeClaimRecord& claim, Done<Machine> done) override {
    const auto node_class = cache_.node_classes.find(claim.spec->node_class.name);
    const Faults faults = node_class ? read_faults(*node_class) : Faults();
    clock_.after(faults.launch_delay, [this, claim, done = std::move(done)] { done(launch_now(claim)); });
  }

  void terminate(const MachineRef& machine, Done<std::monostate> done) override {
    const auto node = live_node(machine);
    if (node) {
      cluster_.remove(ObjectRef::to(Kind::kNode, node->meta), std::nullopt,
                      [done = std::move(done)](const auto&) { done(std::monostate()); });
    } else if (posting_.contains(machine.claim_name)) {
      answer<std::monostate>(std::move(done), std::monostate());
    } else {
      answer<std::monostate>(std::move(done), ProviderError{ProviderError::Cause::kNotFound});
    }
  }

  void exists(const MachineRef& machine, Done<bool> done) override {
    answer<bool>(std::move(done), live_node(machine) != nullptr);
  }

  void list(Done<std::vector<Machine>> done) override {
    std::vector<Machine> machines;
    for (const auto& node : cache_.nodes.all()) {
      // Other tools make kwok nodes too.
      if (node->provider_id.starts_with(kIdPrefix) && cache_.is_ours(*node))
        machines.push_back(
            {{node->provider_id, node->meta.labels.get(label::kHostname)}, node->meta.created});
    }
    answer<std::vector<Machine>>(std::move(done), std::move(machines));
  }

  std::string drift(const NodeClaimRecord& /*claim*/) override { return ""; }

  [[nodiscard]] std::vector<RepairPolicy> repair_policies() const override {
    const std::string ready(condition::kReady);
    return {{ready, Truth::kFalse, 10min}, {ready, Truth::kUnknown, 10min}};
  }

  [[nodiscard]] bool is_restricted_label(std::string_view key) const override {
    const std::string_view domain = key.substr(0, key.find('/'));
    return (domain == kGroup || domain.ends_with(concat('.', kGroup))) && domain != key &&
           !known_labels_.contains(key);
  }

 private:
  template <typename Value>
  void answer(Done<Value> done, ProviderResult<Value> result) {
    clock_.after({}, [done = std::move(done), result = std::move(result)] { done(result); });
  }

  [[nodiscard]] Store<NodeRecord>::Ptr live_node(const MachineRef& machine) const {
    for (const auto& node : cache_.nodes_with(machine.provider_id)) {
      if (!node->meta.deleted) return node;
    }
    return nullptr;
  }

  ProviderResult<Machine> launch_now(const NodeClaimRecord& claim) {
    using Cause = ProviderError::Cause;
    const std::string& class_name = claim.spec->node_class.name;
    const auto node_class = cache_.node_classes.find(class_name);
    if (!node_class)
      return ProviderError{Cause::kNoCapacity, concat(kNodeClassKind, ' ', class_name, " does not exist")};
    if (const Condition* ready = node_class->conditions.find(condition::kReady);
        ready != nullptr && ready->status == Truth::kFalse)
      return ProviderError{Cause::kNodeClassNotReady, ready->message};
    const Faults faults = read_faults(*node_class);
    if (!faults.error.empty()) return ProviderError{Cause::kOther, faults.error};

    auto bought = availability_.buy(claim, faults.shortages);
    if (auto* error = std::get_if<ProviderError>(&bought)) return std::move(*error);
    auto& [machine, price] = std::get<KwokAvailability::PricedMachine>(bought);
    machine.ref.provider_id = concat(kIdPrefix, node_name_of(claim));
    machine.labels["eks-node-viewer/instance-price"] = std::to_string(price);
    machine.labels["kwok-partition"] = "a";
    machine.labels[label::kHostname] = claim.meta.name;
    machine.labels[kFakeNode] = machine.annotations[kFakeNode] = "fake";
    return machine;
  }

  // Plays the kubelet's part in registering. All that it needs is on the claim, so a restart loses no Node.
  void post_node(const std::string& claim_name) {
    const auto claim = cache_.node_claims.find(claim_name);
    if (!claim || claim->meta.deleted || !claim->status.provider_id.starts_with(kIdPrefix)) return;
    const Condition* launched = claim->status.conditions.find(condition::kLaunched);
    if (launched == nullptr || claim->status.conditions.is_true(condition::kRegistered) ||
        !cache_.nodes_with(claim->status.provider_id).empty())
      return;
    const auto node_class = cache_.node_classes.find(claim->spec->node_class.name);
    const Faults faults = node_class ? read_faults(*node_class) : Faults();
    if (faults.loses(claim->meta.name)) return;
    if (const Time due = launched->since + faults.registration_delay;
        faults.registration_delay > 0s && clock_.now() < due) {
      nodes_.add_at(claim_name, due);
      return;
    }
    NodeRecord node{
        .provider_id = claim->status.provider_id,
        .taints = {NodeTaint{Taint{std::string(taint_key::kUnregistered), "", TaintEffect::kNoExecute}}},
        .capacity = claim->status.capacity,
        .allocatable = claim->status.allocatable};
    node.meta.name = node.provider_id.substr(kIdPrefix.size());
    node.meta.labels = claim->meta.labels;
    node.meta.annotations[kFakeNode] = "fake";
    posting_.insert(claim_name);
    cluster_.create(node, [this, claim_name, next = nodes_.then(claim_name)](const auto& error) {
      posting_.erase(claim_name);
      next(error);
    });
  }

  // Plays the part of the node's DRA drivers, in a cluster that has a DeviceClass. One slice goes at a time.
  void publish(const std::string& node_name) {
    const auto node = cache_.nodes.find(node_name);
    if (!node || node->meta.deleted || !node->provider_id.starts_with(kIdPrefix) || !cache_.is_ours(*node) ||
        cache_.other_objects().device_classes.empty())
      return;
    const InstanceType* type = find_type(*listed_, node->meta.labels.get(label::kInstanceType));
    if (type == nullptr || !has_devices(*type)) return;
    for (const PublishedSlice& slice : slices_for(node->meta.name, node->meta.uid, *type->devices)) {
      if (cache_.other_objects().resource_slices.contains(slice.name)) continue;
      return cluster_.create(slice, [this, node_name, next = slices_.then(node_name)](const auto& error) {
        next(error);
        if (!error) slices_.add(node_name);
      });
    }
  }

  Cluster& cluster_;
  const Cache& cache_;
  Clock& clock_;
  std::shared_ptr<const Catalog> listed_;
  std::function<void()> on_change_;
  std::set<std::string, std::less<>> known_labels_;
  KwokAvailability availability_;
  std::set<std::string> posting_;  // NodeClaims whose Node is being created.
  WorkQueue nodes_{clock_, [this](const std::string& claim) { post_node(claim); }};
  WorkQueue slices_{clock_, [this](const std::string& node) { publish(node); }};
};

}  // namespace

std::unique_ptr<Provider> make_provider(const std::shared_ptr<const Catalog>& catalog, Cluster& cluster,
                                        Clock& clock) {
  return std::make_unique<KwokProvider>(catalog, cluster, clock);
}

}  // namespace nodesmith::kwok
