#include <gtest/gtest.h>

#include <algorithm>
#include <iostream>

#include "base/text.hpp"
#include "cluster/names.hpp"
#include "controller/judge.hpp"
#include "property/seeds.hpp"

namespace nodesmith::testing {
namespace {

using controller::PodPlacement;

constexpr Duration kFaultyTime = 15min;
const std::string kToleratesAll = "tolerations: [{operator: Exists}]";
const std::string kNotInBrokenPool = "nodeSelector: {team: sound}";

// A random cluster in which everything that can go wrong does for a while, under the eyes of a Judge.
class FaultRun : public Scene {
 public:
  FaultRun(std::uint64_t seed, PodPlacement placement, bool with_claims = false)
      : Scene(seed, with_claims ? catalog_with_cards() : small_catalog()), with_claims_(with_claims) {
    with_kwok = random.happens(0.1);
    cloud.behaviour.runs_drivers = with_claims;
    if (with_claims) apply(kCardClaims);
    settings.placement = placement;
    settings.solve.seed = seed;
    // Free evictions make for more moves.
    if (seed % 3 == 0) settings.policy.eviction_cost = 0s;
    settings.gates.spot_to_spot = random.happens(0.5);
    settings.gates.node_repair = random.happens(0.3);
    workloads.labels_bound_pods = random.happens(0.8);
    choose_timings();
    make_up_cluster();
  }

  Judge judge{*this};

  void inject_faults() {
    faults = {.failed_write = 0.1 * random.fraction(),
              .lost_reply = 0.1 * random.fraction(),
              .write_delay = {1ms, Duration(1 + random.below(600))},
              .watch_delay = {1ms, Duration(1 + random.below(1500))},
              .broken_watch = 0.01 * random.fraction(),
              .on_write = [this, odds = 0.01 * random.fraction()] {
                if (random.happens(odds)) crash_for_a_while();
              }};
    cloud.behaviour.failed_call = 0.15 * random.fraction();
    cloud.behaviour.lost_reply = 0.15 * random.fraction();
    cloud.behaviour.never_registers = random.happens(0.2) ? 0.1 : 0;
    never_ready_ = random.happens(0.2) ? 0.1 : 0;
    begin();
    while (clock.now() < kStart + kFaultyTime) {
      run_for(random.within({1s, 2min}));
      change_something();
    }
    faults = {.on_write = [this] { ++writes; }};
    cloud.behaviour = {.runs_drivers = with_claims_};
    never_ready_ = 0;
  }

  // With nothing left to keep them, all nodes of the sound pools are replaced, however the broken one fares.
  void roll_sound_pools() {
    run_for(10s);
    lift_blockers();
    expire_after_ = "Never";
    ++edition_;
    apply(pools());
    const auto is_outdated = [&](const NodePtr& node) {
      const Labels& labels = node->meta.labels;
      return labels.get("team") == "sound" && labels.get("edition") != concat('e', edition_) &&
             !runs_tolerant_pod(*node);
    };
    const Time end = clock.now() + 3h;
    while (clock.now() < end && judge.breaches.empty() &&
           std::ranges::any_of(state().nodes.all(), is_outdated))
      run_for(1min);
    judge.require(clock.now() < end, "promise 4: a sound pool is not rolled");

    judge.require(
        !first_broken_launch_ || clock.now() < *first_broken_launch_ + 20min || says_why_the_pool_is_broken(),
        "promise 4: no event says why a pool's nodes take no pods");
  }

  void leave_broken_pool_alone() {
    if (!has_broken_pool_ || !judge.breaches.empty()) return;
    run_for(1h);
    const int before = broken_launches_;
    run_for(1h);
    // By now the pause is 15 minutes, between attempts that last 5 or more.
    judge.require(broken_launches_ - before <= 4, "promise 4: a broken pool launches with no back-off");
  }

  void come_to_rest() {
    is_broken_ = false;
    daemon_sets.taint_lifters.erase("never");
    apply(pools());
    bool is_at_rest = false;
    for (int tries = 0; tries < 8 && !is_at_rest && judge.breaches.empty(); ++tries) {
      writes = 0;
      run_for(35min);
      is_at_rest = writes == 0;
    }
    if (!judge.breaches.empty()) return;
    judge.require(is_at_rest, "the controller does not come to rest");
    judge.require(std::ranges::all_of(state().pods_on(""), &PodRecord::is_daemon),
                  "a pod that can run does not");
    judge.require(nodes_tainted(taint_key::kHold) == 0, "a holding taint is left");
    for (const NodeClaimPtr& claim : state().node_claims.all()) {
      const Host host{claim, state().node_of(*claim)};
      if (host.node && runs_tolerant_pod(*host.node)) continue;
      judge.require(claim->status.conditions.is_true(condition::kReady) && host.node,
                    "a claim has no started node");
      judge.require(!claim->meta.deleted && !host.has_taint(taint_key::kDisrupted),
                    "a node is left half gone");
    }
    judge.require(state().nodes.size() == state().node_claims.size(), "a node has no claim");
    judge.require(with_kwok || cloud.instances().size() == state().node_claims.size() + 1,
                  "a machine is leaked");
  }

 private:
  [[nodiscard]] bool runs_tolerant_pod(const NodeRecord& node) const {
    return std::ranges::any_of(state().pods_on(node.meta.name), [](const PodPtr& pod) {
      return !pod->is_daemon() && tolerates(pod->spec->pod.shape.tolerations, {"any"});
    });
  }

  [[nodiscard]] bool says_why_the_pool_is_broken() const {
    return std::ranges::any_of(events, [](const Event& event) {
      const auto has = [&](std::string_view text) { return event.message.find(text) != std::string::npos; };
      return event.warning && event.object.name.starts_with("broken") &&
             (has("never:NoSchedule") || has("not Ready") || has("no Node"));
    });
  }

  template <typename Value>
  Value one_of(std::initializer_list<Value> values) {
    return values.begin()[random.below(values.size())];
  }

  void choose_timings() {
    timings.pod_start = {5s, one_of<Duration>({5s, 30s, 90s})};
    timings.pod_stop = {1s, one_of<Duration>({1s, 30s, 3min})};
    timings.node_ready = {0s, one_of<Duration>({0s, 15s, 80s})};
    timings.startup_taints = {0s, one_of<Duration>({0s, 5s})};
    timings.agent_taint = {0s, 0s};
    timings.kubelet_lag = {0s, 300ms};
    timings.daemon_pod = {10ms, 300ms};
    timings.scheduler_bind = {0s, 100ms};
    timings.volume = {2s, one_of<Duration>({2s, 90s})};
    timings.orphaned_pods = {40s, 60s};
  }

  [[nodiscard]] std::string pool(const std::string& name, const std::string& team, int weight) const {
    const bool declares_it = team == "broken" && is_broken_ && broken_taint_is_declared_;
    return pool_yaml(
        {.name = name,
         .requirements = "",
         .disruption = concat("consolidateAfter: ", wait_, "s, budgets: [{nodes: '", budget_, "'}]"),
         .spec = concat("weight: ", weight),
         .node_spec = concat("startupTaints: [{key: boot, effect: ", boot_effect_, "}",
                             declares_it ? ", {key: never, effect: NoSchedule}" : "",
                             "], expireAfter: ", expire_after_, termination_grace_),
         .node_metadata = concat("labels: {edition: e", edition_, ", team: ", team, "}")});
  }

  [[nodiscard]] std::string pools() const {
    return (has_first_pool_ ? pool("first", "sound", 20) : "") + pool("second", "sound", 10) +
           (has_broken_pool_ ? pool("broken", "broken", 1) : "");
  }

  WorkloadSketch random_workload(const std::string& name) {
    WorkloadSketch sketch{name, static_cast<int>(1 + random.below(6)), random_requests()};
    const std::string beside_anchor =
        concat("affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: ",
               kZoneLabel, ", labelSelector: {matchLabels: {app: anchor}}}]}}");
    const auto rule =
        one_of<std::string>({"", "", spread_over(kZoneLabel, name), spread_over(kCapacityTypeLabel, name),
                             one_per_node(name), one_per_node("app1"), host_port(8080), beside_anchor});
    sketch.spec = kNotInBrokenPool + (rule.empty() ? "" : ", " + rule);
    if (random.happens(0.2)) sketch.spec += ", priority: 1000";
    if (random.happens(0.08)) sketch.spec += ", " + kToleratesAll;
    if (random.happens(0.3)) sketch.spec += ", terminationGracePeriodSeconds: 120";
    if (random.happens(0.25)) {
      sketch.kind = "StatefulSet";
      sketch.outer_spec = concat("podManagementPolicy: ", random.happens(0.5) ? "Parallel" : "OrderedReady",
                                 rule.empty() ? ", " + kDiskTemplate : "");
    }
    if (random.happens(0.08)) sketch.annotations = "karpenter.sh/do-not-disrupt: 'true'";
    if (with_claims_ && random.happens(0.6))
      sketch.spec += ", " + claiming(one_of<std::string>({"one", "one", "two"}));
    return sketch;
  }

  std::string random_requests() {
    const int millicores = 250 << random.below(4);
    return concat("cpu: ", millicores, "m, memory: ", 256 << random.below(5), "Mi");
  }

  void make_up_cluster() {
    const auto daemon = [&](const std::string& name, const std::string& spec) {
      apply(workload_yaml({.name = name, .requests = "cpu: 100m", .spec = spec, .kind = "DaemonSet"}));
    };
    daemon("logs", random.happens(0.5) ? kToleratesAll : "");
    const bool has_agent = random.happens(0.2);
    if (has_agent || random.happens(0.4)) {
      daemon("network", "tolerations: [{key: boot, operator: Exists}, {key: agent, operator: Exists}]");
      daemon_sets.taint_lifters = {{"boot", "network"}, {"agent", "network"}};
    }
    daemon_sets.taint_lifters["never"] = "nobody";
    kubelets.never_ready = [this](const NodeRecord&) { return random.happens(never_ready_); };
    kubelets.agent_taints = [this, has_agent](const NodeRecord& node) {
      const bool is_of_broken_pool = node.meta.labels.get(label::kNodePool) == "broken" && is_broken_;
      if (is_of_broken_pool && !broken_taint_is_declared_) return std::vector<Taint>{{"never"}};
      return has_agent && !is_of_broken_pool ? std::vector<Taint>{{"agent"}} : std::vector<Taint>();
    };
    state().nodes.on_change([this](const NodeRecord* before, const NodeRecord* after) {
      if (before != nullptr || after->meta.labels.get(label::kNodePool) != "broken" || !is_broken_) return;
      if (++broken_launches_ == 1) first_broken_launch_ = clock.now();
    });

    apply(pools() + kDiskClass + workload_yaml({"anchor", 2, "cpu: 250m", kNotInBrokenPool}));
    if (has_broken_pool_) apply(workload_yaml({"stranded", 1, "cpu: 1", "nodeSelector: {team: broken}"}));
    for (Index left = 2 + random.below(3); left > 0; --left) {
      const WorkloadSketch& sketch = sketches_.emplace_back(random_workload(concat("app", left)));
      apply(workload_yaml(sketch) +
            (random.happens(0.3) ? budget_yaml(sketch.name, "maxUnavailable: 1") : ""));
    }
    Machine foreign{.ref = {"sim://foreign", "first-other", "other"}, .launched = kStart};
    foreign.owned = false;
    cloud.add({foreign, 1, "default"});
  }

  void crash_for_a_while() {
    if (!is_running()) return;
    crash();
    // A Lease keeps the two apart.
    clock.after(random.within({2s, 20s}), [this] {
      judge.note_restart();
      begin();
    });
  }

  void change_something() {
    WorkloadSketch& sketch = sketches_[random.below(sketches_.size())];
    const Index what = random.below(20);
    if (what < 7) {
      sketch.replicas = static_cast<int>(random.below(10));
      apply(workload_yaml(sketch));
    } else if (what == 7) {
      sketch.requests = random_requests();
      apply(workload_yaml(sketch));
    } else if (what < 11) {
      start_batch_work();
    } else if (what == 11) {
      crash_for_a_while();
    } else if (what == 12) {
      cloud.behaviour.shortages = {{{std::string(label::kInstanceType), concat('c', 2 << random.below(4))}}};
      if (random.happens(0.3)) cloud.behaviour.shortages.emplace_back();  // Of everything.
    } else if (what < 16) {
      cloud.behaviour.shortages.clear();
      edition_ += what < 15 ? 1 : 0;
      apply(pools());
    } else if (what == 16) {
      if (std::exchange(has_first_pool_, false)) server.remove({Kind::kNodePool, "", "first"});
    } else {
      end_a_node();
    }
  }

  void start_batch_work() {
    const std::string name = concat("work", ++works_);
    if (random.happens(0.3)) return apply(pod_yaml(name, random_requests(), kNotInBrokenPool));
    apply(workload_yaml(
        {.name = name, .requests = random_requests(), .spec = kNotInBrokenPool, .kind = "Job"}));
    clock.after(random.within({20s, 20min}), [this, name] {
      for (const PodPtr& pod : std::vector(state().pods.all().begin(), state().pods.all().end())) {
        if (pod->spec->owner_name == name && is_serving(*pod)) workloads.complete(pod->meta.key());
      }
    });
  }

  void end_a_node() {
    if (state().nodes.size() == 0) return;
    const NodePtr node = *std::ranges::next(state().nodes.all().begin(), random.below(state().nodes.size()));
    if (node->meta.labels.get("team") != "sound") return;
    judge.note_forced(node->provider_id);
    const Index how = random.below(4);
    if (how < 2 && !with_kwok) {
      cloud.interrupt(node->provider_id, how == 0 ? 0s : 2min);
    } else if (how == 2 && !runs_tolerant_pod(*node)) {
      kubelets.silence(node->meta.name);
    } else {
      server.remove(ObjectRef::to(Kind::kNode, node->meta));
    }
  }

  void lift_blockers() {
    for (WorkloadSketch& sketch : sketches_) {
      sketch.annotations.clear();
      // A pod that was evicted just as its workload shrank is taken to be missing until another is made.
      ++sketch.replicas;
      apply(workload_yaml(sketch));
    }
    for (const PodPtr& pod : std::vector(state().pods.all().begin(), state().pods.all().end())) {
      PodRecord unprotected = *pod;
      if (std::exchange(unprotected.eviction.protected_until, Time::min()) != Time::min())
        server.write(std::move(unprotected));
    }
  }

  bool with_claims_;
  Index wait_ = random.happens(0.5) ? 0 : random.below(90);
  std::string budget_ = one_of<std::string>({"1", "2", "30%", "100"});
  std::string boot_effect_ = one_of<std::string>({"NoSchedule", "NoExecute"});
  std::string expire_after_ = one_of<std::string>({"720h", "720h", "6m", "12m"});
  std::string termination_grace_ = random.happens(0.2) ? ", terminationGracePeriod: 10m" : "";
  bool has_first_pool_ = true;
  bool has_broken_pool_ = random.happens(0.25);
  bool broken_taint_is_declared_ = random.happens(0.5);
  bool is_broken_ = true;
  int broken_launches_ = 0;
  std::optional<Time> first_broken_launch_;
  double never_ready_ = 0;
  int edition_ = 1;
  int works_ = 0;
  std::vector<WorkloadSketch> sketches_;
};

int evictions_in_run(std::uint64_t seed, PodPlacement placement, bool with_claims = false) {
  FaultRun run(seed, placement, with_claims);
  run.inject_faults();
  run.roll_sound_pools();
  run.leave_broken_pool_alone();
  run.come_to_rest();
  EXPECT_TRUE(run.judge.breaches.empty()) << "seed " << seed << ": " << run.judge.breaches.front();
  return run.judge.evictions;
}

// Fewer than one run in a thousand comes to these.
TEST(NominatedPods, TakeNoPlaceOfAnAwaitedSuccessor) {
  EXPECT_GT(evictions_in_run(2995, PodPlacement::kScheduler), 0);
}
TEST(NominatedPods, KeepNoDeadNode) { EXPECT_GT(evictions_in_run(21890, PodPlacement::kScheduler), 0); }

TEST(AssumedPods, AreAwaitedByTheDrainOfTheirNode) {
  EXPECT_GT(evictions_in_run(31715, PodPlacement::kScheduler), 0);
}

class Faults : public ::testing::TestWithParam<PodPlacement> {};

TEST_P(Faults, BreakNoPromiseAndAllComesToRest) {
  int evictions = 0;
  for (const auto seed : seeds("NODESMITH_FAULT_RUNS", 100)) {
    evictions += evictions_in_run(seed, GetParam());
  }
  std::cout << evictions << " evictions were judged\n";
  EXPECT_GT(evictions, 0);
}

TEST_P(Faults, BreakNoPromiseWithResourceClaims) {
  int evictions = 0;
  for (const auto seed : seeds("NODESMITH_CLAIM_FAULT_RUNS", 50))
    evictions += evictions_in_run(seed, GetParam(), /*with_claims=*/true);
  std::cout << evictions << " evictions were judged\n";
  EXPECT_GT(evictions, 0);
}

TEST_P(Faults, FollowFromTheSeed) {
  const auto history = [] {
    FaultRun run(7, GetParam());
    run.inject_faults();
    return run.logs;
  };
  EXPECT_EQ(history(), history());
}

INSTANTIATE_TEST_SUITE_P(, Faults, ::testing::Values(PodPlacement::kBind, PodPlacement::kScheduler),
                         [](const auto& test) {
                           return test.param == PodPlacement::kBind ? "Bind" : "Scheduler";
                         });

}  // namespace
}  // namespace nodesmith::testing
