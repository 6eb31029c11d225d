#include "simulation/scenario_run.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <ranges>
#include <utility>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "controller/policy/karpenter_policy.hpp"
#include "model/instance_types.hpp"
#include "simulation/meter.hpp"
#include "simulation/pod_outcomes.hpp"
#include "simulation/scenario_checks.hpp"
#include "simulation/staging.hpp"

namespace nodesmith::simulation {
namespace {

using namespace std::chrono_literals;

constexpr Duration kInterruptionNotice = 2min;
constexpr Duration kNodeReady = 1s;  // DaemonSet pods land meanwhile.

Duration span_of(double seconds) { return Duration(std::llround(seconds * 1e3)); }

controller::Settings settings_for(const Problem& problem, const Scenario& scenario,
                                  const SolveOptions& options) {
  controller::Settings settings{.solve = options};
  settings.solve.seed = scenario.seed;
  settings.solve.time_limit_seconds.reset();
  settings.placement = scenario.bind ? controller::PodPlacement::kBind : controller::PodPlacement::kScheduler;
  settings.gates.spot_to_spot = scenario.spot_to_spot;
  settings.gates.static_capacity =
      std::ranges::any_of(problem.pools, [](const NodePool& pool) { return pool.replicas.has_value(); });
  settings.gates.capacity_buffer = std::ranges::any_of(problem.pods, &Pod::buffer);
  settings.policy = scenario.policy;
  settings.condition_events = false;
  settings.reports = false;
  settings.polls_machines = false;
  return scenario.karpenter_like ? controller::like_karpenter(settings) : settings;
}

class ScenarioRun {
 public:
  ScenarioRun(const Problem& problem, const Scenario& scenario)
      : problem_(problem),
        scenario_(scenario),
        scalables_(scalable_workloads(problem)),
        fate_(~scenario.seed) {
    check(scenario, problem, scalables_);
    const auto boot = [](double seconds) {
      return std::max(span_of(seconds) - kNodeReady, Duration::zero());
    };
    world_.cloud.behaviour.boot = {boot(scenario.boot_least), boot(scenario.boot_most)};
    world_.timings.node_ready = {kNodeReady, kNodeReady};
    world_.timings.startup_taints = {};
    world_.cloud.on_change = [this](const SimulatedCloud::SimulatedMachine* before,
                                    const SimulatedCloud::SimulatedMachine* after) {
      meter_->on_machine(before, after);
      if (before != nullptr) return;
      outcomes_->on_launch();
      plan_interruption(after->machine);
    };
    world_.server.on_event = [this](const Event& event) { outcomes_->on_event(event); };
    meter_.emplace(world_, span_of(scenario.sample_seconds));
    outcomes_.emplace(world_, span_of(scenario.boot_most));
  }

  History run(std::span<const std::string> pool_manifests, const SolveOptions& options,
              SimulationControl& control) {
    list_prices();
    stage(problem_, pool_manifests, world_);
    std::vector<Happening> script = write_script();
    std::ranges::stable_sort(script, {}, &Happening::time);
    world_.start(settings_for(problem_, scenario_, options));
    const Time end = Simulation::kStart + span_of(scenario_.duration);
    for (const auto& [time, happen] : script) {
      if (time >= end) break;
      run_until(time, control);
      happen();
    }
    run_until(end, control);
    History history = meter_->finish();
    history.karpenter_like = scenario_.karpenter_like;
    history.seed = scenario_.seed;
    history.interruptions = interruptions_;
    outcomes_->finish(history);
    return history;
  }

 private:
  struct Happening {
    Time time;
    std::function<void()> happen;
  };

  // What is due at `time` itself waits, so that all that the script has for one moment comes together.
  void run_until(Time time, SimulationControl& control) {
    while (world_.clock.run_next_before(time)) {
      if (control.stop.load(std::memory_order_relaxed)) throw Interrupted();
      control.seconds_done.store(in_seconds(world_.clock.now() - Simulation::kStart),
                                 std::memory_order_relaxed);
    }
    control.seconds_done = in_seconds(time - Simulation::kStart);
  }

  std::vector<Happening> write_script() {
    std::vector<Happening> script;
    const auto at = [&](double seconds, std::function<void()> happen) {
      script.push_back({Simulation::kStart + span_of(seconds), std::move(happen)});
    };
    for (const Scenario::PriceChange& change : scenario_.price_changes) {
      at(change.seconds, [this, &change] {
        std::erase_if(price_changes_, [&](const auto* earlier) { return earlier->labels == change.labels; });
        price_changes_.push_back(&change);
        list_prices();
      });
    }
    for (const Scenario::Shortage& shortage : scenario_.shortages) {
      std::vector<Labels>& shortages = world_.cloud.behaviour.shortages;
      at(shortage.start, [&] { shortages.push_back(shortage.labels); });
      at(shortage.end, [&] { shortages.erase(std::ranges::find(shortages, shortage.labels)); });
    }
    for (const Scenario::Scaling& scaling : scenario_.scalings)
      at(scaling.seconds, [this, &scaling] { world_.workloads.scale(scaling.workload, scaling.replicas); });
    for (const Scenario::Visit& visit : scenario_.visits) {
      at(visit.arrives, [this, &visit] { world_.workloads.apply(key_of(visit), pod_of(visit), 1); });
      if (visit.departs) at(*visit.departs, [this, &visit] { world_.workloads.remove(key_of(visit)); });
    }
    return script;
  }

  // A name may come again.
  [[nodiscard]] std::string key_of(const Scenario::Visit& visit) const {
    return concat("visit:", &visit - scenario_.visits.data());
  }

  PodRecord pod_of(const Scenario::Visit& visit) {
    const std::size_t slash = visit.name.find('/');
    PodShape shape = visit.like.empty() ? PodShape() : problem_.shapes[scalables_.at(visit.like).shape];
    if (visit.like.empty() && slash != std::string::npos) shape.namespace_name = visit.name.substr(0, slash);
    for (const auto& [name, text] : visit.requests) {
      shape.requests[name] = amount_of(name, *Quantity::parse(text));
      // As the admission plugin ExtendedResourceToleration does.
      if (shape.requests[name] > 0 && name.find('/') != std::string::npos)
        shape.tolerations.push_back({name, Toleration::Match::kExists, "", TaintEffect::kNoSchedule});
    }
    PodRecord pod = record_of(problem_, std::move(shape), world_.workloads);
    pod.meta.name = visit.name.substr(slash + 1);
    return pod;
  }

  [[nodiscard]] std::shared_ptr<const Catalog> repriced(const std::shared_ptr<const Catalog>& listed) const {
    if (price_changes_.empty()) return listed;
    auto catalog = std::make_shared<Catalog>(*listed);
    for (InstanceType& type : catalog->types) {
      for (Offering& offering : type.offerings) {
        const auto latest = std::views::reverse(price_changes_);
        const auto change = std::ranges::find_if(
            latest, [&](const auto* each) { return has_labels(type, offering, each->labels); });
        if (change != latest.end()) offering.price = std::min(kMostPrice, offering.price * (*change)->factor);
      }
    }
    return catalog;
  }

  void list_prices() {
    std::map<const Catalog*, std::shared_ptr<const Catalog>> copies;
    std::map<std::string, std::shared_ptr<const Catalog>> by_pool;
    for (const NodePool& pool : problem_.pools) {
      auto& copy = copies[pool.catalog.get()];
      if (!copy) copy = repriced(pool.catalog);
      by_pool[pool.name] = copy;
    }
    world_.cloud.set_catalogs([by_pool](const std::string& name) { return by_pool.at(name); });
  }

  void plan_interruption(const Machine& machine) {
    if (scenario_.interruptions_per_hour <= 0 ||
        machine.labels.get(label::kCapacityType) != capacity_type::kSpot)
      return;
    const double seconds = -3600 * std::log1p(-fate_.fraction()) / scenario_.interruptions_per_hour;
    if (seconds > scenario_.duration) return;
    world_.clock.after(span_of(seconds), [this, id = machine.ref.provider_id] {
      const SimulatedCloud::SimulatedMachine* instance = find_in(world_.cloud.instances(), id);
      if (instance == nullptr || instance->terminating) return;
      ++interruptions_;
      world_.cloud.interrupt(id, kInterruptionNotice);
    });
  }

  const Problem& problem_;
  const Scenario& scenario_;
  std::map<std::string, Scalable> scalables_;
  Random fate_;
  Simulation world_{scenario_.seed, nullptr, kSimulatedClass};
  std::optional<Meter> meter_;
  std::optional<PodOutcomes> outcomes_;
  std::vector<const Scenario::PriceChange*> price_changes_;
  std::int64_t interruptions_ = 0;
};

}  // namespace

History run_scenario(const Problem& problem, std::span<const std::string> pool_manifests,
                     const Scenario& scenario, const SolveOptions& options, SimulationControl& control) {
  const auto start = std::chrono::steady_clock::now();
  History history = ScenarioRun(problem, scenario).run(pool_manifests, options, control);
  history.simulate_seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return history;
}

}  // namespace nodesmith::simulation
