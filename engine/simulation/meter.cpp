#include "simulation/meter.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "model/cost_share.hpp"

namespace nodesmith::simulation {
namespace {

constexpr double kMillisecondsAnHour = 3.6e6;

double amount(const Resources& resources, std::string_view name) {
  return static_cast<double>(resources.get(name));
}

}  // namespace

void Meter::Amounts::add(const Amounts& other, double times) {
  for (const auto member : {&Amounts::price, &Amounts::nodes, &Amounts::pods, &Amounts::pending,
                            &Amounts::cpu, &Amounts::memory, &Amounts::used_cpu, &Amounts::used_memory})
    this->*member += times * (other.*member);
}

Levels Meter::Amounts::means_over(Duration span) const {
  const double length = std::max(1.0, static_cast<double>(span.count()));
  return {price / length,
          nodes / length,
          pods / length,
          pending / length,
          cpu > 0 ? used_cpu / cpu : 0,
          memory > 0 ? used_memory / memory : 0};
}

Meter::Meter(Simulation& simulation, Duration sample)
    : simulation_(simulation),
      sample_(sample),
      metered_until_(simulation.clock.now()),
      sample_began_(metered_until_) {
  simulation.state().pods.on_change(
      [this](const PodRecord* before, const PodRecord* after) { on_pod(before, after); });
  simulation.server.on_eviction = [this](const PodRecord& pod) {
    advance();
    history_.evictions += pod.is_daemon() ? 0 : 1;
  };
}

void Meter::advance() {
  for (const Time now = simulation_.clock.now(); metered_until_ < now;) {
    const Time until = std::min(now, sample_began_ + sample_);
    of_sample_.add(now_, static_cast<double>((until - std::exchange(metered_until_, until)).count()));
    if (until == sample_began_ + sample_) close_sample();
  }
}

void Meter::close_sample() {
  history_.timeline.push_back(
      {in_seconds(metered_until_ - Simulation::kStart), of_sample_.means_over(metered_until_ - sample_began_),
       history_.evictions - std::exchange(evictions_before_sample_, history_.evictions)});
  of_all_.add(std::exchange(of_sample_, {}), 1);
  sample_began_ = metered_until_;
}

double Meter::spent_on(const Bill& bill) const {
  return bill.spent + (bill.price * static_cast<double>((simulation_.clock.now() - bill.priced).count()) /
                       kMillisecondsAnHour);
}

void Meter::charge(const Bill& bill, const WorkloadUse& workload) {
  *workload.account += workload.share * (spent_on(bill) - workload.since);
  now_.add(workload.use, -1);
}

void Meter::on_machine(const SimulatedCloud::SimulatedMachine* before,
                       const SimulatedCloud::SimulatedMachine* after) {
  advance();
  const Machine& machine = (after != nullptr ? after : before)->machine;
  Bill& bill = bills_[machine.ref.provider_id];
  bill.spent = spent_on(bill);
  bill.priced = simulation_.clock.now();
  now_.price -= bill.price;
  bill.price = after != nullptr ? after->price : 0;
  now_.price += bill.price;
  now_.add({.nodes = 1,
            .cpu = amount(machine.allocatable, resource::kCpu),
            .memory = amount(machine.allocatable, resource::kMemory)},
           (after != nullptr ? 1 : 0) - (before != nullptr ? 1 : 0));
  history_.peak_nodes = std::max<std::int64_t>(history_.peak_nodes, std::llround(now_.nodes));
  if (before == nullptr && machine.launched > Simulation::kStart) ++history_.nodes_launched;
  if (after != nullptr) return;
  for (const auto& [uid, workload] : bill.workloads) charge(bill, workload);
  bills_.erase(machine.ref.provider_id);
  if (bills_.empty()) now_.price = 0;  // Rounding must not leave a bill for nothing.
}

Meter::Bill* Meter::bill_of(const std::string& node_name) {
  const NodePtr node = simulation_.state().nodes.find(node_name);
  const auto at = node ? bills_.find(node->provider_id) : bills_.end();
  return at != bills_.end() ? &at->second : nullptr;
}

void Meter::move_in(const PodRecord& pod) {
  Bill* bill = bill_of(pod.node);
  if (bill == nullptr) return;
  const auto resolved = simulation_.shapes.of(pod);
  const Resources& requests = resolved->shape.requests;
  const WorkloadUse workload{
      &history_.cost_by_workload[{pod.meta.namespace_name, pod.spec->owner_name}],
      cost_share(resolved->shape, simulation_.state().nodes.find(pod.node)->allocatable), spent_on(*bill),
      Amounts{.used_cpu = amount(requests, resource::kCpu),
              .used_memory = amount(requests, resource::kMemory)}};
  now_.add(workload.use, 1);
  bill->workloads[pod.meta.uid] = workload;
}

void Meter::move_out(const PodRecord& pod) {
  Bill* bill = bill_of(pod.node);
  if (bill == nullptr) return;
  if (const auto left = bill->workloads.extract(pod.meta.uid)) charge(*bill, left.mapped());
}

void Meter::on_pod(const PodRecord* before, const PodRecord* after) {
  if (before != nullptr && after != nullptr && before->meta.annotations != after->meta.annotations)
    ++history_.steering_writes;
  advance();
  const auto is_placed = [](const PodRecord* pod) { return pod != nullptr && !pod->node.empty(); };
  if (is_placed(after) && !is_placed(before)) move_in(*after);
  if (is_placed(before) && !is_placed(after)) move_out(*before);
  const PodRecord& pod = after != nullptr ? *after : *before;
  if (pod.is_daemon()) return;

  const auto counts = [](const PodRecord* state) { return state != nullptr && !state->meta.deleted ? 1 : 0; };
  now_.pods += counts(after) - counts(before);
  const Time now = simulation_.clock.now();
  if (before == nullptr && !is_placed(after)) {
    waiting_since_[pod.meta.uid] = now;
  } else if (before != nullptr && !is_placed(before) && (after == nullptr || is_placed(after))) {
    waits_.push_back(in_seconds(now - waiting_since_.extract(pod.meta.uid).mapped()));
    history_.pods_started += after != nullptr ? 1 : 0;
  }
  now_.pending = static_cast<double>(waiting_since_.size());
}

// Without advance(), whose sums would then round differently in a run that is watched.
Observation Meter::observe() const {
  Amounts sums = of_all_;
  sums.add(of_sample_, 1);
  sums.add(now_, static_cast<double>((simulation_.clock.now() - metered_until_).count()));
  return {.seconds = in_seconds(simulation_.clock.now() - Simulation::kStart),
          .levels = now_.means_over(Duration(1)),
          .total_cost = sums.price / kMillisecondsAnHour,
          .pending_pod_seconds = sums.pending / 1e3,
          .evictions = history_.evictions};
}

History Meter::finish() {
  advance();
  if (metered_until_ > sample_began_) {
    close_sample();
  } else if (!history_.timeline.empty()) {
    history_.timeline.back().evictions += history_.evictions - evictions_before_sample_;
  }
  for (const auto& [id, bill] : bills_) {
    for (const auto& [uid, workload] : bill.workloads) charge(bill, workload);
    history_.final_hourly_cost += bill.price;
  }
  for (const auto& [uid, since] : waiting_since_) waits_.push_back(in_seconds(metered_until_ - since));
  history_.pending_seconds = percentiles_of(waits_);
  history_.seconds = in_seconds(metered_until_ - Simulation::kStart);
  history_.mean = of_all_.means_over(metered_until_ - Simulation::kStart);
  history_.idle_cost = history_.total_cost = of_all_.price / kMillisecondsAnHour;
  for (const auto& [workload, cost] : history_.cost_by_workload) history_.idle_cost -= cost;
  return std::move(history_);
}

}  // namespace nodesmith::simulation
