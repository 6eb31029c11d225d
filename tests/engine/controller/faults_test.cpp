#include <gtest/gtest.h>

#include <algorithm>
#include <iostream>
#include <map>
#include <set>

#include "controller/scene.hpp"
#include "model/text.hpp"
#include "property/seeds.hpp"
#include "solver/placer.hpp"
#include "world/names.hpp"

namespace nodesmith::testing {
namespace {

constexpr Duration kStormLength = 12min;

struct Tally {
  int evictions = 0;
  int overtaken = 0;  // Those whose place was lost while they were on their way.
};

// A random cluster in which everything that can go wrong does for a while, watched for what must never
// happen.
class Storm : public Scene {
 public:
  Storm(std::uint64_t seed, bool with_disruption) : Scene(seed), with_disruption_(with_disruption) {
    with_kwok = chance.of(0.2);
    if (chance.of(0.25)) settings.placement = controller::PodPlacement::kScheduler;
    settings.solve.seed = seed;
    settings.gates.spot_to_spot = chance.of(0.5);
    make_up_cluster();
    watch();
  }

  std::vector<std::string> breaches;
  Tally tally;

  void blow() {
    faults = {.failed_write = 0.1 * chance.fraction(),
              .lost_reply = 0.1 * chance.fraction(),
              .write_delay = {1ms, Duration(1 + chance.below(600))},
              .watch_delay = {1ms, Duration(1 + chance.below(1500))},
              .broken_watch = 0.01 * chance.fraction(),
              .on_write = [this, odds = 0.02 * chance.fraction()] {
                if (chance.of(odds)) crash_for_a_while();
              }};
    cloud.behaviour.failed_call = 0.15 * chance.fraction();
    cloud.behaviour.lost_reply = 0.15 * chance.fraction();
    cloud.behaviour.never_registers = chance.of(0.3) ? 0.1 : 0;
    begin();
    while (clock.now() < kStart + kStormLength) {
      run_for(chance.within({1s, 90s}));
      strike();
    }
    faults = {};
    cloud.behaviour = {};
  }

  // Returns whether a time came when nothing was written for long.
  bool comes_to_rest() {
    faults.on_write = [this] { ++writes; };
    for (int tries = 0; tries < 6; ++tries) {
      writes = 0;
      run_for(35min);
      if (writes == 0) return true;
    }
    return false;
  }

  void check_at_rest() {
    require(waiting() == 0, "a pod that can run does not");
    require(nodes_tainted(taint_key::kHold) == 0, "a holding taint is left");
    for (const ClaimPtr& claim : state().claims.all()) {
      const Host host{claim, state().node_of(*claim)};
      require(claim->status.conditions.is_true(condition::kReady) && host.node,
              "a claim has no started node");
      require(!claim->meta.deleted && !host.has_taint(taint_key::kDisrupted), "a node is left half gone");
    }
    require(state().nodes.size() == state().claims.size(), "a node has no claim");
    require(with_kwok || cloud.instances().size() == state().claims.size(), "a machine is leaked");
  }

 private:
  void require(bool holds, std::string_view breach) {
    if (!holds) breaches.push_back(concat(format_duration(clock.now() - kStart), ": ", breach));
  }

  [[nodiscard]] std::string pool() const {
    return pool_yaml({.requirements = "",
                      .disruption = with_disruption_ ? concat("consolidateAfter: ", wait_,
                                                              "s, budgets: [{nodes: '", budget_, "'}]")
                                                     : "consolidateAfter: Never",
                      .node_spec = "startupTaints: [{key: boot, effect: NoSchedule}]",
                      .node_metadata = concat("labels: {edition: e", edition_, "}")});
  }

  WorkloadSketch random_workload(const std::string& name) {
    WorkloadSketch sketch{
        name, static_cast<int>(1 + chance.below(8)),
        concat("cpu: ", 250 << chance.below(4), "m, memory: ", 256 << chance.below(5), "Mi")};
    const std::vector<std::string> rules{"", "", spread_over(kZoneLabel, name),
                                         spread_over(kCapacityTypeLabel, name), one_per_node(name)};
    sketch.spec = rules[chance.below(rules.size())];
    if (chance.of(0.15)) sketch.kind = "StatefulSet";
    if (with_disruption_ && chance.of(0.1)) sketch.annotations = "karpenter.sh/do-not-disrupt: 'true'";
    return sketch;
  }

  void make_up_cluster() {
    apply(pool() + workload_yaml({.name = "logs",
                                  .requests = "cpu: 100m",
                                  .spec = chance.of(0.5) ? "tolerations: [{operator: Exists}]" : "",
                                  .kind = "DaemonSet"}));
    for (Index left = 2 + chance.below(3); left > 0; --left) {
      const WorkloadSketch& sketch = sketches_.emplace_back(random_workload(concat("app", left)));
      apply(workload_yaml(sketch) + (chance.of(0.4) ? budget_yaml(sketch.name, "maxUnavailable: 1") : ""));
    }
  }

  void crash_for_a_while() {
    if (!is_running()) return;
    crash();
    clock.after(chance.within({2s, 20s}), [this] { begin(); });  // A Lease keeps the two apart.
  }

  void strike() {
    WorkloadSketch& sketch = sketches_[chance.below(sketches_.size())];
    const Index what = chance.below(10);
    if (what < 5) {
      sketch.replicas = static_cast<int>(chance.below(12));
      apply(workload_yaml(sketch));
    } else if (what == 5) {
      crash_for_a_while();
    } else if (what == 6) {
      cloud.behaviour.shortages = {{{std::string(label::kInstanceType), concat('c', 2 << chance.below(4))}}};
    } else if (with_disruption_) {
      if (what == 7) ++edition_;
      if (what == 8) sketch.requests = random_workload(sketch.name).requests;
      apply(pool() + workload_yaml(sketch));
    } else if (state().nodes.size() > 0) {
      const NodePtr node =
          *std::ranges::next(state().nodes.all().begin(), chance.below(state().nodes.size()));
      if (what == 7 && !with_kwok) {
        cloud.interrupt(node->provider_id, chance.of(0.5) ? 0s : 2min);
      } else {
        server.remove(ObjectRef::to(Kind::kNode, node->meta));
      }
    }
  }

  void watch() {
    cloud.on_change = [this](const auto*, const simulation::Cloud::Instance* after) {
      if (after != nullptr)
        require(launched_.insert(after->machine.ref.claim_uid).second, "a claim is launched twice");
    };
    state().pods.on_change([this](const PodRecord* before, const PodRecord* after) {
      if (after != nullptr && !after->node.empty() && before != nullptr && before->node.empty())
        check_room(after->node);
    });
    if (!with_disruption_) return;
    server.on_eviction = [this](const PodRecord& pod) { check_eviction(pod); };
    state().pods.on_change([this](const PodRecord* before, const PodRecord* after) {
      if (after != nullptr) note_if_foreign(before, *after);
    });
    state().nodes.on_change([this](const NodeRecord* before, const NodeRecord* after) {
      const auto is_tainted = [](const NodeRecord* node) {
        return node != nullptr && std::ranges::count(node->taints, taint_key::kDisrupted, &Taint::key) > 0;
      };
      if (is_tainted(after) && !is_tainted(before) && !after->meta.deleted) check_budget();
    });
  }

  void check_room(const std::string& name) {
    const NodePtr node = state().nodes.find(name);
    if (!node) return;
    Resources free = node->allocatable;
    for (const PodPtr& pod : state().pods_on(name)) add_to(free, shapes.of(*pod)->shape.requests, -1);
    require(std::ranges::all_of(free, [](const auto& left) { return left.second >= 0; }),
            "a node is overcommitted");
  }

  void check_budget() {
    const auto is_up = [](const NodePtr& node) { return node->meta.labels.contains(label::kInitialized); };
    const auto is_disrupted = [this](const NodePtr& node) {
      const Host host = host_of(state(), node);
      return host.has_taint(taint_key::kDisrupted) &&
             !(host.claim && host.claim->status.conditions.is_true(condition::kInstanceTerminating));
    };
    // A percentage is of the nodes that the controller knew of when it decided, some seconds ago.
    most_nodes_ = std::max(most_nodes_, static_cast<int>(std::ranges::count_if(state().nodes.all(), is_up)));
    const int allowed = budget_ == "30%" ? CountOrPercent{30, true}.of(most_nodes_) : std::stoi(budget_);
    require(std::ranges::count_if(state().nodes.all(), is_disrupted) <= allowed, "a node budget is broken");
  }

  // Scaling and rollouts make, place and delete pods that no eviction accounts for.
  void note_if_foreign(const PodRecord* before, const PodRecord& pod) {
    const bool is_deleted = before != nullptr && pod.meta.deleted && !before->meta.deleted;
    const bool is_bound = before != nullptr && before->node != pod.node;
    if (before == nullptr && owed_[pod.spec->owner_name] > 0) {
      --owed_[pod.spec->owner_name];
      successors_.insert(pod.meta.uid);
    }
    if (is_deleted ? pod.meta.uid != last_evicted_ : is_bound && !successors_.contains(pod.meta.uid))
      last_foreign_change_ = clock.now();
  }

  void check_eviction(const PodRecord& pod) {
    last_evicted_ = pod.meta.uid;
    if (pod.is_daemon()) return;
    ++tally.evictions;
    ++owed_[pod.spec->owner_name];
    require(pod.eviction.protected_until < clock.now(), "a do-not-disrupt pod is evicted");
    // A holding taint only keeps the place for it.
    Snapshot snapshot = simulation::literal_snapshot(state(), shapes);
    Problem& problem = snapshot.problem;
    for (Node& node : problem.nodes)
      std::erase_if(node.taints, [](const Taint& taint) { return taint.key == taint_key::kHold; });
    const auto at =
        static_cast<Index>(std::ranges::find(snapshot.pods, &pod, &PodPtr::get) - snapshot.pods.begin());
    problem.pods[at].node = kNone;
    const Placer placer(problem, {.threads = 1});
    bool has_place = false;
    for (Index node = 0; node < problem.nodes.size(); ++node)
      has_place = has_place || placer.judge(at, node).fit == Placer::Fit::kNow;
    // No controller can know of a change that is younger than its view and its call.
    const bool was_overtaken =
        clock.now() <= last_foreign_change_ + faults.watch_delay.most + faults.write_delay.most;
    require(has_place || was_overtaken, concat("pod ", pod.meta.name, " is evicted with no place to go"));
    tally.overtaken += has_place ? 0 : 1;
  }

  bool with_disruption_;
  Index wait_ = chance.of(0.5) ? 0 : chance.below(90);
  std::string budget_ = std::vector<std::string>{"1", "2", "30%", "100"}[chance.below(4)];
  int edition_ = 1;
  int most_nodes_ = 0;
  std::vector<WorkloadSketch> sketches_;
  std::set<std::string> launched_;
  std::map<std::string, int> owed_;  // By owner: evicted pods that have no successor yet.
  std::set<std::string> successors_;
  std::string last_evicted_;
  Time last_foreign_change_;
};

Tally run_storms(bool with_disruption) {
  Tally all;
  for (const auto seed : seeds("NODESMITH_STORMS", 200)) {
    Storm storm(seed, with_disruption);
    storm.blow();
    EXPECT_TRUE(storm.comes_to_rest()) << "seed " << seed;
    storm.check_at_rest();
    EXPECT_EQ(join(storm.breaches, "; "), "") << "seed " << seed;
    all.evictions += storm.tally.evictions;
    all.overtaken += storm.tally.overtaken;
  }
  return all;
}

TEST(Faults, LeakNothingAndEveryPodRunsInTheEnd) { run_storms(/*with_disruption=*/false); }

TEST(Faults, BreakNoGuardOfADisruptionAndAllComesToRest) {
  const auto [evictions, overtaken] = run_storms(/*with_disruption=*/true);
  std::cout << evictions << " evictions, of which " << overtaken << " were overtaken\n";
  EXPECT_GT(evictions, 500 * overtaken);
}

TEST(Faults, FollowFromTheSeed) {
  const auto history = [] {
    Storm storm(7, /*with_disruption=*/true);
    storm.blow();
    return storm.logs;
  };
  EXPECT_EQ(history(), history());
}

}  // namespace
}  // namespace nodesmith::testing
