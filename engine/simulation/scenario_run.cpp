#include "simulation/scenario_run.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <ranges>
#include <utility>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "controller/policy/karpenter_policy.hpp"
#include "model/gpu_shares.hpp"
#include "model/instance_types.hpp"
#include "simulation/jobs.hpp"
#include "simulation/meter.hpp"
#include "simulation/pod_fates.hpp"
#include "simulation/pod_outcomes.hpp"
#include "simulation/scenario_checks.hpp"
#include "simulation/staging.hpp"
#include "solver/placer.hpp"

namespace nodesmith::simulation {
namespace {

using namespace std::chrono_literals;

constexpr Duration kInterruptionNotice = 2min;
constexpr Duration kNodeReady = 1s;  // DaemonSet pods land meanwhile.
// With no job running for so long, those that wait are taken to wait for good.
constexpr Duration kPatienceWithJobs = 1h;
constexpr double kMostTriesOfAJob = 10;
constexpr std::int64_t kTasksBetweenPolls = 1024;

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

bool shares_gpu(const Scenario::Visit& visit) { return visit.requests.contains(resource::kGpuShare); }

// A job that is interrupted again and again may never be done.
double longest_with_jobs(const Scenario& scenario) {
  double seconds = scenario.duration;
  for (const Scenario::Visit& visit : scenario.visits)
    seconds += kMostTriesOfAJob * visit.run_time.value_or(0);
  return std::min(
      {seconds, kLongestSeconds - scenario.sample_seconds, kMostSamples * scenario.sample_seconds});
}

}  // namespace

class ScenarioRun::Player {
 public:
  Player(Problem problem, Scenario played)
      : scenario_(std::move(played)),
        counts_shares_(has_gpu_shares(problem) || std::ranges::any_of(scenario_.visits, shares_gpu)),
        problem_(std::move(problem)),
        scalables_(scalable_workloads(problem_)),
        fate_(~scenario_.seed) {
    const Scenario& scenario = scenario_;
    check(scenario, problem_, scalables_);
    if (counts_shares_) count_gpus_in_shares(problem_);
    end_ = Simulation::kStart + span_of(scenario.duration);
    longest_with_jobs_ = longest_with_jobs(scenario);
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
    jobs_.emplace(world_);
    fates_.emplace(world_);
    outcomes_->is_job = [this](const PodRecord& pod) { return jobs_->has(pod); };
  }

  void start(std::span<const std::string> pool_manifests, const SolveOptions& options, Duration period) {
    list_prices();
    stage(problem_, pool_manifests, world_);
    script_ = write_script();
    std::ranges::stable_sort(script_, {}, &Happening::time);
    controller::Settings settings = settings_for(problem_, scenario_, options);
    if (!scenario_.karpenter_like)
      settings.make_policy = [this, period](controller::Context& context) {
        return make_custom_policy(context, hooks_, period);
      };
    world_.start(settings);
  }

  void set_hooks(PolicyHooks hooks) {
    hooks_ = std::move(hooks);
    world_.scheduler.custom_plan = nullptr;
    if (!hooks_.schedule) return;
    world_.scheduler.custom_plan = [this](const Snapshot& snapshot) {
      Problem problem = snapshot.problem;
      narrow_to_kubernetes(problem);
      return ask_for_plan(hooks_.schedule, snapshot, std::move(problem),
                          {.threads = 1, .seed = scenario_.seed}, {}, world_.clock.now());
    };
  }

  [[nodiscard]] bool is_over() const { return world_.clock.now() >= end_; }

  void play_until(double seconds, SimulationControl& control) {
    const auto began = std::chrono::steady_clock::now();
    const Time pause = Simulation::kStart + span_of(std::min(seconds, kLongestSeconds));
    while (!is_over() && world_.clock.now() < pause) {
      const Time until = std::min(pause, end_);
      for (; next_ < script_.size() && script_[next_].time < until; ++next_) {
        run_until(script_[next_].time, control);
        script_[next_].happen();
      }
      run_until(until, control);
      if (is_over() && scenario_.waits_for_jobs && jobs_->are_under_way_since(end_ - kPatienceWithJobs) &&
          in_seconds(end_ - Simulation::kStart) < longest_with_jobs_)
        end_ += span_of(scenario_.sample_seconds);
    }
    real_time_ += std::chrono::steady_clock::now() - began;
  }

  [[nodiscard]] Observation observe() const {
    Observation observation = meter_->observe();
    observation.completed_jobs = jobs_->completed();
    return observation;
  }

  [[nodiscard]] Problem cluster() const { return world_.scheduler.view(nullptr).problem; }

  History finish() {
    History history = meter_->finish();
    history.karpenter_like = scenario_.karpenter_like;
    history.seed = scenario_.seed;
    history.interruptions = interruptions_;
    outcomes_->finish(history);
    history.jobs = jobs_->records();
    history.fates = fates_->all();
    history.simulate_seconds = real_time_.count();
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
      if (control.poll && ++tasks_ % kTasksBetweenPolls == 0) control.poll();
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
      at(visit.arrives, [this, &visit] {
        if (visit.run_time) jobs_->add(key_of(visit), visit.name, span_of(*visit.run_time), visit.resumes);
        world_.workloads.apply(key_of(visit), pod_of(visit), 1);
      });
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
    if (shares_gpu(visit)) shape.requests.erase(resource::kGpu);
    if (visit.requests.contains(resource::kGpu)) shape.requests.erase(resource::kGpuShare);
    for (const auto& [name, text] : visit.requests) {
      shape.requests[name] = amount_of(name, *Quantity::parse(text));
      // As the admission plugin ExtendedResourceToleration does.
      if (shape.requests[name] > 0 && name.find('/') != std::string::npos)
        shape.tolerations.push_back({name, Toleration::Match::kExists, "", TaintEffect::kNoSchedule});
    }
    if (counts_shares_) count_gpus_in_shares(shape);
    if (visit.run_time) shape.runs_to_completion = true;
    PodRecord pod = record_of(problem_, std::move(shape), world_.workloads);
    pod.eviction.safe_to_evict = visit.run_time && (visit.resumes || scenario_.policy.evict_jobs);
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
    if (seconds > (scenario_.waits_for_jobs ? longest_with_jobs_ : scenario_.duration)) return;
    world_.clock.after(span_of(seconds), [this, id = machine.ref.provider_id] {
      const SimulatedCloud::SimulatedMachine* instance = find_in(world_.cloud.instances(), id);
      if (instance == nullptr || instance->terminating) return;
      ++interruptions_;
      world_.cloud.interrupt(id, kInterruptionNotice);
    });
  }

  Scenario scenario_;
  bool counts_shares_;
  Problem problem_;
  std::map<std::string, Scalable> scalables_;
  Random fate_;
  PolicyHooks hooks_;
  Simulation world_{scenario_.seed, nullptr, kSimulatedClass};
  std::optional<Meter> meter_;
  std::optional<PodOutcomes> outcomes_;
  std::optional<Jobs> jobs_;
  std::optional<PodFates> fates_;
  std::vector<Happening> script_;
  std::size_t next_ = 0;  // In the script.
  Time end_;
  double longest_with_jobs_ = 0;  // Seconds.
  std::vector<const Scenario::PriceChange*> price_changes_;
  std::int64_t interruptions_ = 0;
  std::int64_t tasks_ = 0;
  std::chrono::duration<double> real_time_{};
};

ScenarioRun::ScenarioRun(Problem problem, std::span<const std::string> pool_manifests, Scenario scenario,
                         const SolveOptions& options, Duration period)
    : player_(std::make_unique<Player>(std::move(problem), std::move(scenario))) {
  player_->start(pool_manifests, options, period);
}

ScenarioRun::~ScenarioRun() = default;

void ScenarioRun::set_hooks(PolicyHooks hooks) { player_->set_hooks(std::move(hooks)); }
void ScenarioRun::run_until(double seconds, SimulationControl& control) {
  player_->play_until(seconds, control);
}
bool ScenarioRun::is_over() const { return player_->is_over(); }
Observation ScenarioRun::observe() const { return player_->observe(); }
Problem ScenarioRun::cluster() const { return player_->cluster(); }

History ScenarioRun::finish(SimulationControl& control) {
  player_->play_until(kLongestSeconds, control);
  return player_->finish();
}

}  // namespace nodesmith::simulation
