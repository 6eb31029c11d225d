#include "clusters.hpp"
#include "disruption/daemons.hpp"

namespace nodesmith::disruption {
namespace {

// A pod of one CPU on a node of eight.
Problem oversized() { return Sketch().nodes({{"n", "x8"}}).app("p", "1", {"n"}).build(); }

TEST(Blockers, APodKeepsItsNodeUnlessItOrASettingSaysOtherwise) {
  struct Case {
    std::string name;
    PodShape traits;
    EvictionTerms terms;
    Options options;
    std::string reason;  // Empty: the node goes.
    bool blocks_drift = false;
  };
  const PodShape job{.runs_to_completion = true};
  const std::vector<Case> cases{
      {"an ordinary pod"},
      {"a Job's", job, {}, {}, "default/p-0 runs to completion"},
      {"a Job's that is safe to evict", job, {.safe_to_evict = true}},
      {"a Job's under its setting", job, {}, {.evict_jobs = true}},
      {"a Job's under the other setting", job, {}, {.evict_ownerless_pods = true}, "--evict-jobs"},
      {"a Job's under Karpenter", job, {}, {.safeguards = kNoSafeguards}},
      {"an ownerless one", {}, {.ownerless = true}, {}, "default/p-0 has no owner"},
      {"an ownerless one that is safe to evict", {}, {.safe_to_evict = true, .ownerless = true}},
      {"an ownerless one under its setting", job, {.ownerless = true}, {.evict_ownerless_pods = true}},
      {"an ownerless one under the other setting",
       job,
       {.ownerless = true},
       {.evict_jobs = true},
       "has no owner"},
      {"one with a resource claim",
       {.has_unplanned_claims = true},
       {.safe_to_evict = true},
       {},
       "resource claim",
       true},
      {"a nominated one", {}, {.nominated = true}, {}, "promised it to pod default/p-0", true},
  };
  for (const Case& each : cases) {
    SCOPED_TRACE(each.name);
    Problem problem = Sketch().nodes({{"n", "x8"}}).app("p", "1", {"n"}, each.traits).build();
    problem.eviction_terms[0] = each.terms;
    const std::string reason = reason_for(problem, consolidated(problem, each.options), "n");
    EXPECT_EQ(reason.empty(), each.reason.empty()) << reason;
    EXPECT_THAT(reason, HasSubstr(each.reason));
    for (const bool past_pods : {false, true})
      EXPECT_EQ(!Blockers(problem, each.options).node_blocker(0, past_pods).empty(), each.blocks_drift);
  }
}

TEST(Blockers, ANodeOrItsPoolMayRuleOutConsolidation) {
  const std::vector<std::pair<std::string, std::function<void(Node&, NodePool&)>>> cases{
      {"no NodePool manages it", [](Node& node, NodePool&) { node.pool.clear(); }},
      {"being deleted already", [](Node& node, NodePool&) { node.deleting = true; }},
      {"still starting", [](Node& node, NodePool&) { node.initialized = false; }},
      {"NodePool gone is missing", [](Node& node, NodePool&) { node.pool = "gone"; }},
      {"do-not-disrupt", [](Node& node, NodePool&) { node.do_not_disrupt = true; }},
      {"its price is unknown", [](Node& node, NodePool&) { node.price.reset(); }},
      {"is static", [](Node&, NodePool& pool) { pool.replicas = 1; }},
      {"consolidateAfter: Never", [](Node&, NodePool& pool) { pool.disruption.consolidate_after.reset(); }},
      {"WhenEmpty",
       [](Node&, NodePool& pool) { pool.disruption.consolidation = ConsolidationPolicy::kWhenEmpty; }},
      {"cannot be read: why", [](Node&, NodePool& pool) { pool.disruption.error = "why"; }},
  };
  EXPECT_EQ(Blockers(oversized(), Time()).consolidation_blocker(0), "");
  for (const auto& [blocker, change] : cases) {
    Problem problem = oversized();
    change(problem.nodes[0], problem.pools[0]);
    EXPECT_THAT(Blockers(problem, Time()).consolidation_blocker(0), HasSubstr(blocker));
  }
}

TEST(Blockers, AKeptNodeListsEachThingThatKeepsItOnce) {
  Problem problem = Sketch().nodes({{"n", "x8"}}).app("p", "1", {"n", "n", "n"}).build();
  problem.pdbs = {{"default", "pdb", Requirements(), CountOrPercent{3}}};
  problem.eviction_terms[0].protected_until = Time::max();
  problem.eviction_terms[2].ownerless = true;
  problem.pools[0].disruption.consolidation = ConsolidationPolicy::kWhenEmpty;
  problem.pools[0].disruption.budgets[0].nodes = {0};

  const KeptNode kept = consolidated(problem).kept.at(0);

  std::vector<std::string> found;
  found.reserve(kept.blockers.size());
  for (const Blocker& blocker : kept.blockers)
    found.push_back(std::string(name_of(blocker.code)) + ": " + blocker.object);
  EXPECT_THAT(found, ElementsAre("DoNotDisrupt: Pod default/p-0",
                                 "PodDisruptionBudget: PodDisruptionBudget default/pdb",
                                 "WhenEmpty: NodePool default", "OwnerlessPod: Pod default/p-2",
                                 "ZeroBudget: NodePool default"));
  EXPECT_EQ(kept.reason, "pod default/p-0 has the annotation karpenter.sh/do-not-disrupt");
}

TEST(Blockers, WhatASearchFindsHasItsFigures) {
  const Blocker blocker = consolidated(oversized(), {.min_saving_percent = 80}).kept.at(0).blockers.at(0);
  EXPECT_EQ(blocker.code, BlockerCode::kSavesTooLittle);
  EXPECT_THAT(blocker.numbers, ElementsAre(1, 6, 75, 80));  // From 8 an hour to 2.
}

TEST(Blockers, TheNodeOfAJobOrAnOwnerlessPodIsNeverEmpty) {
  Problem problem = oversized();
  problem.eviction_terms[0].deletion_cost = -2'000'000'000;
  EXPECT_EQ(Blockers(problem, Time()).consolidation_reason(0), DisruptionReason::kEmpty);
  problem.eviction_terms[0].ownerless = true;
  EXPECT_EQ(Blockers(problem, Time()).consolidation_reason(0), DisruptionReason::kUnderutilized);
  problem.eviction_terms[0].ownerless = false;
  problem.shapes.edit(0).runs_to_completion = true;
  EXPECT_EQ(Blockers(problem, Options{.evict_jobs = true}).consolidation_reason(0),
            DisruptionReason::kUnderutilized);
}

TEST(Blockers, APendingJobKeepsNoNode) {
  Problem problem =
      Sketch().nodes({{"n", "x8"}}).app("job", "1", {"n"}, {.runs_to_completion = true}).build();
  problem.pods[0].node = kNone;
  EXPECT_THAT(types_in(consolidated(problem).plan), ElementsAre("x2"));
}

TEST(Blockers, TheBudgetOfAPodThatToleratesEveryTaintCounts) {
  Problem problem = oversized();
  problem.shapes.edit(0).tolerations = {{.test = Toleration::Match::kExists}};
  problem.pdbs = {{"default", "pdb", Requirements(), CountOrPercent{1}}};
  EXPECT_THAT(reason_for(problem, consolidated(problem), "n"), HasSubstr("default/pdb allows no eviction"));
}

TEST(Blockers, AnUnreadyPodGoesWhileItsBudgetHasEnoughOthers) {
  Problem problem = Sketch().nodes({{"m", "x2"}, {"n", "x8"}}).app("p", "1", {"m", "n"}).build();
  problem.pdbs = {{"default", "pdb", Requirements(), CountOrPercent{1}}};
  problem.eviction_terms[1].ready = false;
  EXPECT_THAT(names_of(problem, consolidated(problem).removed), ElementsAre("n"));
  problem.eviction_terms[0].ready = false;
  EXPECT_THAT(consolidated(problem).removed, IsEmpty());
}

TEST(DeadNodes, EmptyOnesGoFirstAndOneAtATimeAndFreeTheBudget) {
  const Problem problem =
      Sketch()
          .nodes({{"idle"}, {.name = "dead-1", .ready = false}, {.name = "dead-2", .ready = false}})
          .build();
  const Consolidation result = consolidated(problem);
  std::vector<std::vector<std::string>> steps(result.steps.size());
  std::ranges::transform(result.steps, steps.begin(),
                         [&](const DrainStep& step) { return names_of(problem, step.remove); });
  EXPECT_THAT(steps, ElementsAre(ElementsAre("dead-1"), ElementsAre("dead-2"), ElementsAre("idle")));
}

TEST(DeadNodes, OneThatStaysIsNamedAndTakesNoPod) {
  Problem problem =
      Sketch().nodes({{"n", "x8"}, {.name = "dead", .ready = false}}).app("p", "1", {"n"}).build();
  problem.nodes[1].do_not_disrupt = true;
  EXPECT_THAT(reason_for(problem, consolidated(problem), "n"), HasSubstr("used up by dead (not Ready)"));
  problem.pools[0].disruption.budgets[0].nodes = {2};
  EXPECT_THAT(types_in(consolidated(problem).plan), ElementsAre("x2"));
}

TEST(DeadNodes, ABudgetOfZeroKeepsThemToo) {
  Problem problem = Sketch().nodes({{.name = "dead", .ready = false}}).build();
  problem.pools[0].disruption.budgets[0].nodes = {0};
  EXPECT_THAT(reason_for(problem, consolidated(problem), "dead"), HasSubstr("allows no disruption"));
}

TEST(DrainingNodes, TheCapacityThatTheirPodsNeedIsKept) {
  Problem problem = Sketch()
                        .nodes({{.name = "old", .deleting = true}, {"fresh"}})
                        .app("p", "1", {"old", "old", "fresh"})
                        .build();
  problem.pools[0].disruption.budgets.clear();
  EXPECT_THAT(reason_for(problem, consolidated(problem), "fresh"),
              HasSubstr("keeps room for the pods of old"));
}

TEST(Daemons, ANodeTooFullForAPendingOneIsReplacedOrElseReported) {
  struct Case {
    std::vector<std::string> types;
    bool is_pending = true;
    std::vector<std::string> launched;
  };
  for (const Case& each : std::vector<Case>{{{"x2", "x4"}, true, {"x4"}}, {{"x2"}}, {{"x2", "x4"}, false}}) {
    Problem problem = Sketch()
                          .pool("default", each.types)
                          .nodes({{"n", "x2"}})
                          .app("p", "1900m", {"n"})
                          .daemon_set("logs", "300m")
                          .build();
    if (each.is_pending) problem.nodes[0].pending_daemons = {"default/logs"};
    const Consolidation result = consolidated(problem);
    EXPECT_EQ(types_in(result.plan), each.launched);
    EXPECT_EQ(std::ranges::count(result.notices, "DaemonSet default/logs",
                                 [](const Notice& notice) { return notice.location.object; }),
              each.launched.empty() ? 1 : 0);
  }
}

TEST(Daemons, OneThatCanPreemptNeedsNoOtherNode) {
  Problem problem = Sketch().nodes({{"n", "x2"}}).app("p", "1900m", {"n"}).daemon_set("logs", "300m").build();
  problem.nodes[0].pending_daemons = {"default/logs"};
  problem.daemons[0].shape.priority = 10;
  EXPECT_THAT(nodes_too_full_for_daemons(problem), IsEmpty());
  problem.daemons[0].shape.may_preempt = false;
  EXPECT_THAT(nodes_too_full_for_daemons(problem), ElementsAre(0U));
}

}  // namespace
}  // namespace nodesmith::disruption
