#include "providers/aws/live/provider.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "base/text.hpp"
#include "catalog/ec2/capacity.hpp"
#include "catalog/ec2/labels.hpp"
#include "cluster/names.hpp"
#include "providers/aws/classes/reconciler.hpp"
#include "providers/aws/launch/fleets.hpp"
#include "providers/aws/live/cluster_facts.hpp"
#include "providers/aws/live/drift.hpp"
#include "providers/aws/live/identity.hpp"
#include "providers/aws/live/interruptions.hpp"
#include "providers/aws/live/tagging.hpp"

namespace nodesmith::aws {
namespace {

using namespace std::chrono_literals;
using Cause = ProviderError::Cause;

constexpr Duration kCatalogRefresh = 12h;
// After this the controller starts on embedded prices, as where the price list cannot be reached.
constexpr Duration kPricesTimeout = 20s;

// The labels that the instance's place decides, and not its type.
Labels placement_labels(const Ec2Instance& instance, const Ec2Class& node_class, const std::string& region) {
  Labels labels;
  labels[label::kZone] = instance.zone;
  labels[label::kRegion] = region;
  labels[label::kCapacityType] = instance.capacity_type;
  const ClassStatus& status = node_class.status;
  const auto subnet = std::ranges::find(status.subnets, instance.zone, &Subnet::zone);
  labels[kZoneIdLabel] = subnet != status.subnets.end() ? subnet->zone_id : "";
  labels[kPlacementGroupLabel] = instance.placement_group;
  labels[kPartitionLabel] = instance.partition;
  labels[kReservationIdLabel] = instance.reservation;
  const auto reservation = std::ranges::find(status.reservations, instance.reservation, &Reservation::id);
  if (reservation != status.reservations.end()) {
    labels[kReservationTypeLabel] = reservation->capacity_block ? "capacity-block" : "default";
    labels[kInterruptibleLabel] = reservation->interruptible ? "true" : "false";
  }
  return labels;
}

class LiveProvider final : public Ec2Provider {
 public:
  LiveProvider(AwsSettings settings, Variables variables, net::Http& http, Cluster& cluster, Clock& clock,
               Telemetry& telemetry)
      : context_(std::move(settings), std::move(variables), http, cluster, clock, telemetry) {}

  [[nodiscard]] std::string_view name() const override { return "aws"; }
  void connect(std::function<void(const std::optional<std::string>&)> done) override;
  void start(Start how) override;

  [[nodiscard]] std::shared_ptr<const Catalog> catalog(const std::string& node_class) override {
    return classes_.catalog(node_class);
  }
  void launch(const NodeClaimRecord& claim, Done<Machine> done) override;
  void terminate(const MachineRef& machine, Done<std::monostate> done) override;
  void exists(const MachineRef& machine, Done<bool> done) override;
  void list(Done<std::vector<Machine>> done) override;

  [[nodiscard]] std::string drift(const NodeClaimRecord& claim) override { return drift_.reason(claim); }
  [[nodiscard]] std::vector<RepairPolicy> repair_policies() const override;
  [[nodiscard]] bool is_restricted_label(std::string_view key) const override;

 private:
  // What has become of a machine.
  struct MachineState {
    std::optional<Ec2Instance> instance;  // If EC2 lists it, and it is not terminated.
    bool may_appear = false;              // It is not listed, but may be too new for that.
  };

  void keep_fresh(std::string_view doing, Duration first, const AwsContext::Task& task,
                  const Completion& first_done = {});
  void load_prices(const std::function<void()>& done);
  void locate(const MachineRef& machine, const Done<MachineState>& done);
  [[nodiscard]] Store<NodeClaimRecord>::Ptr node_claim_of(const MachineRef& machine) const;
  [[nodiscard]] ProviderResult<Machine> machine_for(const NodeClaimRecord& claim,
                                                    const Ec2Instance& instance);

  template <typename Value>
  [[nodiscard]] Done<Value> later(Done<Value> done) {
    return [this, done = std::move(done)](ProviderResult<Value> result) {
      context_.clock.after(0s, [done, result = std::move(result)] { done(result); });
    };
  }

  AwsContext context_;
  Region region_{context_.client};
  Ec2Availability availability_{context_};
  Classes classes_{context_, region_, availability_};
  Templates templates_{context_};
  Instances instances_{context_};
  Fleets fleets_{context_, classes_, availability_, templates_, instances_};
  ClassReconciler reconciler_{context_, classes_, availability_, templates_};
  Interruptions interruptions_{context_, classes_, availability_};
  Tagger tagger_{context_, instances_};
  Drift drift_{context_, classes_, instances_};
};

void LiveProvider::connect(std::function<void(const std::optional<std::string>&)> done) {
  context_.client.connect([this, done = std::move(done)](const Outcome& unconnected) {
    if (unconnected) return done(unconnected->text());
    Join all([this, done](const Outcome& error) {
      if (error) return done(error->text());
      context_.repeat("describing the cluster", context_.facts.service_cidr.empty() ? 30s : 5min, 5min,
                      [this](const Completion& next) { discover_cluster(context_, next); });
      keep_fresh("listing instance types", kCatalogRefresh,
                 [this](const Completion& next) { region_.refresh_types(next); });
      load_prices([this, done] {
        if (region_.has_stand_in_prices()) {
          context_.telemetry.info("aws", "going on without the region's price list",
                                  {{"prices", region_.price_note()}});
        }
        done(std::nullopt);
      });
    });
    discover_cluster(context_, [this, part = all.part()](const Outcome& error) {
      error ? part(error) : identify_cluster(context_, part);
    });
    region_.refresh_types(all.part());
  });
}

// Runs `task` after `first`, and then twice a day. `first_done` is run after its first attempt.
void LiveProvider::keep_fresh(std::string_view doing, Duration first, const AwsContext::Task& task,
                              const Completion& first_done) {
  auto pending = std::make_shared<Completion>(first_done);
  context_.repeat(doing, first, kCatalogRefresh, [this, task, pending](const Completion& next) {
    task([this, pending, next](const Outcome& error) {
      if (!error) context_.announce_change();
      next(error);
      if (*pending) std::exchange(*pending, nullptr)(std::nullopt);
    });
  });
}

void LiveProvider::load_prices(const std::function<void()>& done) {
  const auto once = [pending = std::make_shared<std::function<void()>>(done)] {
    if (*pending) std::exchange(*pending, nullptr)();
  };
  context_.clock.after(kPricesTimeout, once);
  Join both([once](const Outcome&) { once(); });
  keep_fresh(
      "fetching spot prices", 0s,
      [this](const Completion& next) { region_.refresh_spot_prices(context_.clock.now(), next); },
      both.part());
  if (context_.settings.isolated_vpc || context_.client.region().starts_with("us-gov-")) return;
  keep_fresh(
      "fetching on-demand prices", 0s,
      [this](const Completion& next) { region_.refresh_on_demand_prices(next); }, both.part());
}

void LiveProvider::start(Start how) {
  context_.read_only = how.read_only;
  context_.on_change = std::move(how.on_change);
  classes_.start();
  reconciler_.start();
  tagger_.start();
  if (context_.settings.zonal_shift) watch_zonal_shifts(context_, availability_);
  if (how.read_only) return;
  fleets_.start();
  templates_.start();
  interruptions_.start();
}

Store<NodeClaimRecord>::Ptr LiveProvider::node_claim_of(const MachineRef& machine) const {
  auto claim = context_.cache().node_claims.find(machine.claim_name);
  return claim && (machine.claim_uid.empty() || claim->meta.uid == machine.claim_uid) ? claim : nullptr;
}

void LiveProvider::launch(const NodeClaimRecord& claim, Done<Machine> done) {
  done = later(std::move(done));
  const auto latest = node_claim_of({"", claim.meta.name, claim.meta.uid});
  if (!latest || context_.read_only)
    return done(ProviderError{.message = latest ? "this is a dry run" : "the claim is gone"});
  const std::string id = instance_id_of(*latest);
  const Ec2Instance* assigned = fleets_.assigned_to(latest->meta.uid);
  if (id.empty() || (assigned != nullptr && assigned->id == id)) {
    return fleets_.obtain(*latest, [this, latest, done](const ProviderResult<Ec2Instance>& result) {
      const auto* error = std::get_if<ProviderError>(&result);
      done(error != nullptr ? *error : machine_for(*latest, std::get<Ec2Instance>(result)));
    });
  }
  instances_.describe(
      id, latest->meta.labels.get(label::kZone),
      [this, latest, id, done](const Outcome& error, const std::optional<Ec2Instance>& instance) {
        if (error) return done(launch_error(*error));
        if (!instance)
          return done(ProviderError{.message = concat("EC2 does not list its instance ", id, " yet")});
        // A NodeClaim that was restored from another cluster's backup still names that cluster's instance.
        if (!instances_.is_ours(*instance))
          return done(ProviderError{Cause::kNoCapacity,
                                    concat("its instance ", id, " is not shown to be this cluster's")});
        if (!instance->is_up())
          return done(
              ProviderError{Cause::kNoCapacity, concat("its instance ", id, " is ", instance->state)});
        done(machine_for(*latest, *instance));
      });
}

ProviderResult<Machine> LiveProvider::machine_for(const NodeClaimRecord& claim, const Ec2Instance& instance) {
  const auto node_class = classes_.find(claim.spec->node_class.name);
  const auto offered = classes_.catalog(claim.spec->node_class.name);
  const auto* facts = region_.type(instance.type);
  if (!offered || facts == nullptr)
    return ProviderError{Cause::kOther, concat("the type of its instance ", instance.id, " is not known yet"),
                         "InstanceTypeResolutionFailed"};
  const Offering anywhere{std::make_shared<const Requirements>()};
  Machine machine = machine_of(claim, *offered, {&offered->types[facts - region_.types().data()], &anywhere});
  for (const auto& [key, value] : placement_labels(instance, *node_class, context_.client.region())) {
    machine.labels.erase(key);
    if (!value.empty()) machine.labels[key] = value;
  }
  if (claim.spec->requests.get(kEfaResource) == 0 && node_class->model.network_interfaces.empty()) {
    machine.capacity.erase(kEfaResource);
    machine.allocatable.erase(kEfaResource);
  }
  machine.ref.provider_id = instance.provider_id();
  machine.launched = instance.launched;
  machine.image_id = instance.image;
  machine.annotations[annotation::kInstanceId] = instance.id;
  return machine;
}

void LiveProvider::locate(const MachineRef& machine, const Done<MachineState>& done) {
  const auto claim = node_claim_of(machine);
  const Ec2Instance* assigned = claim ? fleets_.assigned_to(claim->meta.uid) : nullptr;
  std::string id = instance_id_of(machine.provider_id);
  if (machine.provider_id.empty() && claim) id = instance_id_of(*claim);
  if (machine.provider_id.empty() && id.empty() && assigned != nullptr) id = assigned->id;
  if (id.empty()) return done(MachineState());

  // No later than this was the instance launched.
  Time launched = Time::min();
  if (assigned != nullptr) {
    launched = assigned->launched;
  } else if (claim) {
    const Conditions& conditions = claim->status.conditions;
    launched = conditions.is_true(condition::kLaunched) ? conditions.find(condition::kLaunched)->since
                                                        : claim->meta.deleted.value_or(context_.clock.now());
  }
  const bool is_new = context_.clock.now() - kVisibleWithin < launched;
  const std::string zone = claim ? claim->meta.labels.get(label::kZone) : "";
  instances_.describe(
      id, zone, [is_new, done](const Outcome& error, const std::optional<Ec2Instance>& instance) {
        if (error) return done(ProviderError{.message = error->text()});
        done(MachineState{instance && instance->state != "terminated" ? instance : std::nullopt,
                          !instance && is_new});
      });
}

void LiveProvider::terminate(const MachineRef& machine, Done<std::monostate> done) {
  done = later(std::move(done));
  if (context_.read_only) return done(ProviderError{.message = "this is a dry run"});
  const auto claim = node_claim_of(machine);
  if (claim && machine.provider_id.empty() && instance_id_of(*claim).empty() && !fleets_.give_up(*claim))
    return done(std::monostate());
  const std::string zone_id =
      claim && !machine.provider_id.empty() ? claim->meta.labels.get(kZoneIdLabel) : "";
  // Calls about an impaired zone can hang, and hold up those that they are batched with.
  if (availability_.is_shifted(zone_id))
    return done(ProviderError{.message = concat("zone ", zone_id, " is under a zonal shift")});
  locate(machine, [this, done](const ProviderResult<MachineState>& result) {
    if (const auto* error = std::get_if<ProviderError>(&result)) return done(*error);
    const auto& [instance, may_appear] = std::get<MachineState>(result);
    if (may_appear || (instance && instance->state == "shutting-down")) return done(std::monostate());
    if (!instance) return done(ProviderError{Cause::kNotFound, "the instance is gone"});
    instances_.terminate(*instance, [this, done, ours = instances_.is_ours(*instance)](const Outcome& error) {
      if (!error) return done(std::monostate());
      if (!ours) context_.log_error("terminating an instance", error);
      done(ProviderError{ours ? Cause::kOther : Cause::kNotFound, error->text()});
    });
  });
}

void LiveProvider::exists(const MachineRef& machine, Done<bool> done) {
  locate(machine, [done = later(std::move(done))](const ProviderResult<MachineState>& result) {
    if (const auto* error = std::get_if<ProviderError>(&result)) return done(*error);
    done(std::get<MachineState>(result).instance || std::get<MachineState>(result).may_appear);
  });
}

void LiveProvider::list(Done<std::vector<Machine>> done) {
  instances_.list([this, done = std::move(done)](const Outcome& error,
                                                 const std::vector<Ec2Instance>& instances) {
    if (error) return done(ProviderError{.message = error->text()});
    std::map<std::string, const NodeClaimRecord*> holders;
    std::set<std::string> open_fleets;
    for (const auto& claim : context_.cache().node_claims.all()) {
      if (const std::string id = instance_id_of(*claim); !id.empty()) {
        holders[id] = claim.get();
      } else if (const std::string* token = claim->meta.annotations.find(annotation::kLaunchToken)) {
        open_fleets.insert(*token);
      }
    }
    std::vector<Machine> machines;
    for (const Ec2Instance& instance : instances) {
      const NodeClaimRecord* holder = holders[instance.id];
      // A claim that is still waiting for its fleet may take this one.
      if (holder == nullptr && open_fleets.contains(instance.tags.get(annotation::kLaunchToken))) continue;
      Machine& machine = machines.emplace_back(
          Machine{MachineRef{instance.provider_id()}, instance.launched, instance.image});
      machine.owned = instances_.is_ours(instance);
      if (holder == nullptr) continue;
      const std::string& written = holder->status.provider_id;
      machine.ref = {written.empty() ? instance.provider_id() : written, holder->meta.name, holder->meta.uid};
    }
    done(std::move(machines));
  });
}

std::vector<RepairPolicy> LiveProvider::repair_policies() const {
  // All but Ready are the EKS node monitoring agent's.
  return {{"Ready", Truth::kFalse, 30min},
          {"Ready", Truth::kUnknown, 30min},
          {"AcceleratedHardwareReady", Truth::kFalse, 10min},
          {"StorageReady", Truth::kFalse, 30min},
          {"NetworkingReady", Truth::kFalse, 30min},
          {"KernelReady", Truth::kFalse, 30min},
          {"ContainerRuntimeReady", Truth::kFalse, 30min}};
}

bool LiveProvider::is_restricted_label(std::string_view key) const {
  static const Requirements of_types = labels_of({}, AmiFamily::kAl2023);
  const std::size_t slash = key.find('/');
  return slash != std::string_view::npos &&
         concat('.', key.substr(0, slash)).ends_with(concat('.', kGroup)) && of_types.find(key) == nullptr &&
         key != kNodeClassLabel && key != kPlacementGroupLabel && key != kPartitionLabel;
}

}  // namespace

std::unique_ptr<Ec2Provider> make_provider(AwsSettings settings, Variables variables, net::Http& http,
                                           Cluster& cluster, Clock& clock, Telemetry& telemetry) {
  return std::make_unique<LiveProvider>(std::move(settings), std::move(variables), http, cluster, clock,
                                        telemetry);
}

}  // namespace nodesmith::aws
