#include "simulation/cloud.hpp"

#include <algorithm>
#include <utility>

#include "base/text.hpp"
#include "cluster/names.hpp"
#include "model/instance_types.hpp"
#include "providers/kwok/availability.hpp"

namespace nodesmith::simulation {

using namespace std::chrono_literals;

class SimulatedCloud::CloudProvider : public Provider {
 public:
  CloudProvider(SimulatedCloud& cloud, Cluster& cluster, Clock& clock)
      : cloud_(cloud), cluster_(cluster), clock_(clock) {
    cloud.clients_.push_back(this);
  }
  CloudProvider(const CloudProvider&) = delete;
  CloudProvider& operator=(const CloudProvider&) = delete;
  ~CloudProvider() override { std::erase(cloud_.clients_, this); }

  [[nodiscard]] std::string_view name() const override { return "simulation"; }
  void start(Start how) override {
    start_ = std::move(how);
    for (const std::string& provider_id : cloud_.notices_) hear_of_interruption(provider_id);
  }
  std::shared_ptr<const Catalog> catalog(const std::string& node_class) override {
    return availability_of(node_class).catalog();
  }
  std::string drift(const NodeClaimRecord& /*claim*/) override { return ""; }
  [[nodiscard]] bool is_restricted_label(std::string_view /*key*/) const override { return false; }
  [[nodiscard]] std::vector<RepairPolicy> repair_policies() const override {
    return {{std::string(condition::kReady), Truth::kUnknown, 10min}};
  }

  void launch(const NodeClaimRecord& claim, Done<Machine> done) override {
    call<Machine>(std::move(done), [&]() -> ProviderResult<Machine> {
      if (const SimulatedMachine* earlier = cloud_.find({"", claim.meta.name, claim.meta.uid}))
        return earlier->machine;
      auto bought = availability_of(claim.spec->node_class.name).buy(claim, cloud_.behaviour.shortages);
      if (auto* error = std::get_if<ProviderError>(&bought)) return std::move(*error);
      auto& [machine, price] = std::get<kwok::KwokAvailability::PricedMachine>(bought);
      machine.ref.provider_id = concat("sim://machine-", ++cloud_.launches_);
      cloud_.boot({machine, price, claim.spec->node_class.name});
      return machine;
    });
  }

  void terminate(const MachineRef& machine, Done<std::monostate> done) override {
    call<std::monostate>(std::move(done), [&]() -> ProviderResult<std::monostate> {
      SimulatedMachine* instance = cloud_.find(machine);
      if (instance == nullptr) return ProviderError{ProviderError::Cause::kNotFound};
      if (!std::exchange(instance->terminating, true)) {
        if (cloud_.on_termination) cloud_.on_termination(*instance);
        cloud_.clock_.after(cloud_.random_.within(cloud_.behaviour.shutdown),
                            [&cloud = cloud_, id = instance->machine.ref.provider_id] { cloud.end(id); });
      }
      return std::monostate();
    });
  }

  void exists(const MachineRef& machine, Done<bool> done) override {
    call<bool>(std::move(done), [&] { return cloud_.find(machine) != nullptr; });
  }

  void list(Done<std::vector<Machine>> done) override {
    call<std::vector<Machine>>(std::move(done), [&] {
      std::vector<Machine> machines;
      machines.reserve(cloud_.instances_.size());
      for (const auto& [id, instance] : cloud_.instances_) {
        if (!instance.node_class.empty())
          machines.push_back({.ref = instance.machine.ref,
                              .launched = instance.machine.launched,
                              .owned = instance.machine.owned});
      }
      return machines;
    });
  }

  void relist() {
    for (auto& [node_class, availability] : availabilities_)
      availability.relist(cloud_.catalog_of_(node_class));
  }

  void hear_of_interruption(const std::string& provider_id) {
    if (start_.read_only || !cloud_.notices_.contains(provider_id)) return;
    for (const auto& claim : cluster_.cache().node_claims_with(provider_id)) {
      Meta marked = claim->meta;
      marked.annotations[annotation::kDrainAtOnce] = "Interrupted";
      if (marked == claim->meta && marked.deleted) continue;
      if (marked != claim->meta) cluster_.update_meta(Kind::kNodeClaim, claim->meta, marked, nullptr);
      if (!marked.deleted) cluster_.remove(ObjectRef::to(Kind::kNodeClaim, marked), std::nullopt, nullptr);
      clock_.after(1s, [this, provider_id] { hear_of_interruption(provider_id); });
    }
  }

 private:
  kwok::KwokAvailability& availability_of(const std::string& node_class) {
    const auto known = availabilities_.find(node_class);
    if (known != availabilities_.end()) return known->second;
    return availabilities_
        .try_emplace(node_class, cloud_.catalog_of_(node_class), cluster_.cache(), clock_, start_.on_change)
        .first->second;
  }

  // It takes effect at once, and only its answer takes time.
  template <typename Value>
  void call(Done<Value> done, const auto& act) {
    const Behaviour& behaviour = cloud_.behaviour;
    const ProviderError failure{ProviderError::Cause::kOther, "the cloud did not answer"};
    ProviderResult<Value> result =
        cloud_.random_.happens(behaviour.failed_call) ? ProviderResult<Value>(failure) : act();
    if (cloud_.random_.happens(behaviour.lost_reply)) result = failure;
    clock_.after(cloud_.random_.within(behaviour.call),
                 [done = std::move(done), result = std::move(result)] { done(result); });
  }

  SimulatedCloud& cloud_;
  Cluster& cluster_;
  Clock& clock_;
  Start start_;
  std::map<std::string, kwok::KwokAvailability> availabilities_;
};

SimulatedCloud::SimulatedCloud(const Component& shared, Kubelets& kubelets, Catalogs catalog_of)
    : Component(shared), kubelets_(kubelets), catalog_of_(std::move(catalog_of)) {}

std::unique_ptr<Provider> SimulatedCloud::provider(Cluster& cluster, Clock& clock) {
  return std::make_unique<CloudProvider>(*this, cluster, clock);
}

SimulatedCloud::SimulatedMachine* SimulatedCloud::find(const MachineRef& ref) {
  const auto is_its = [&](const auto& entry) { return entry.second.machine.ref.claim_uid == ref.claim_uid; };
  const auto at =
      ref.provider_id.empty() ? std::ranges::find_if(instances_, is_its) : instances_.find(ref.provider_id);
  return at != instances_.end() ? &at->second : nullptr;
}

void SimulatedCloud::add(SimulatedMachine instance) {
  const std::string id = instance.machine.ref.provider_id;
  const SimulatedMachine& added = instances_[id] = std::move(instance);
  if (on_change) on_change(nullptr, &added);
}

void SimulatedCloud::boot(SimulatedMachine instance) {
  const std::string id = instance.machine.ref.provider_id;
  add(std::move(instance));
  if (random_.happens(behaviour.never_registers)) return;
  clock_.after(random_.within(behaviour.boot), [this, id] {
    const SimulatedMachine* booted = find({id});
    if (booted == nullptr || booted->terminating) return;
    NodeRecord node{
        .provider_id = id,
        .taints = {NodeTaint{Taint{std::string(taint_key::kUnregistered), "", TaintEffect::kNoExecute}}},
        .capacity = booted->machine.capacity,
        .allocatable = booted->machine.allocatable};
    node.meta.name = id.substr(id.rfind('/') + 1);
    node.meta.labels = booted->machine.labels;
    node.meta.labels[label::kHostname] = node.meta.name;
    server_.create(node);
    if (!behaviour.runs_drivers) return;
    const auto catalog = catalog_of_(booted->node_class);
    const InstanceType* type = find_type(*catalog, node.meta.labels.get(label::kInstanceType));
    if (type != nullptr && type->devices)
      clock_.after(random_.within(behaviour.drivers),
                   [this, name = node.meta.name, devices = type->devices] { publish(name, *devices); });
  });
}

void SimulatedCloud::publish(const std::string& node_name, const DeviceList& devices) {
  const NodePtr node = server_.state().nodes.find(node_name);
  if (!node || !behaviour.runs_drivers) return;
  for (const PublishedSlice& slice : slices_for(node->meta.name, node->meta.uid, devices))
    server_.create(slice);
}

void SimulatedCloud::end(const std::string& provider_id) {
  notices_.erase(provider_id);
  const auto ended = instances_.extract(provider_id);
  if (!ended) return;
  if (on_change) on_change(&ended.mapped(), nullptr);
  for (const auto& node : server_.state().nodes_with(provider_id)) {
    kubelets_.silence(node->meta.name);
    // As a cloud controller manager does.
    clock_.after(30s, [this, ref = ObjectRef::to(Kind::kNode, node->meta)] { server_.remove(ref); });
  }
}

void SimulatedCloud::set_catalogs(Catalogs catalog_of) {
  catalog_of_ = std::move(catalog_of);
  for (CloudProvider* client : clients_) client->relist();
  for (auto& [id, instance] : instances_) {
    if (instance.node_class.empty()) continue;
    const Labels& labels = instance.machine.labels;
    const auto catalog = catalog_of_(instance.node_class);
    const InstanceType* type = find_type(*catalog, labels.get(label::kInstanceType));
    const std::set<double> prices = type != nullptr ? possible_prices(labels, *type) : std::set<double>();
    if (prices.empty() || *prices.begin() == instance.price) continue;
    const SimulatedMachine before = instance;
    instance.price = *prices.begin();
    if (on_change) on_change(&before, &instance);
  }
}

void SimulatedCloud::interrupt(const std::string& provider_id, Duration notice) {
  if (notice > 0s) {
    notices_.insert(provider_id);
    for (CloudProvider* client : clients_) client->hear_of_interruption(provider_id);
  }
  clock_.after(notice, [this, provider_id] { end(provider_id); });
}

}  // namespace nodesmith::simulation
