#include <map>
#include <random>

#include "clusters.hpp"
#include "disruption/gpus.hpp"
#include "model/applying.hpp"

namespace nodesmith::disruption {
namespace {

using Names = std::vector<std::string>;

TEST(Parts, NothingRidesAlongWithASaving) {
  struct Case {
    std::string name;
    Sketch cluster;
    Names removed;
    Names launched;
  };
  const std::vector<Case> cases{
      {"two half-full nodes become the fuller of them",
       Sketch().pool("default", {"x4"}).nodes({{"one"}, {"two"}}).app("p", "1200m", {"one", "two", "two"}),
       {"one"}},
      {"a full node of another pool stays",
       Sketch()
           .pool("a", {"x2", "x8"})
           .pool("b", {"x2"})
           .nodes({{"thin", "x8", "a", "a"}, {"full", "x2", "a", "b"}})
           .app("p", "1", {"thin"}, in_pool("a"))
           .app("q", "2", {"full"}, in_pool("b")),
       {"thin"},
       {"x2"}},
      {"a full node is not merged into a replacement for nothing",
       Sketch().nodes({{"thin", "x8"}, {"full", "x2"}}).app("p", "2", {"thin", "full"}),
       {"thin"},
       {"x2"}},
      {"an empty node takes the place of its twin",
       Sketch().nodes({{"thin", "x8"}, {"empty", "x2", "b"}}).app("p", "2", {"thin"}),
       {"thin"}},
      {"nodes that pay only together go together",
       Sketch().nodes({{"one"}, {"two"}, {"three"}}).app("p", "2500m", {"one", "two", "three"}),
       {"one", "three", "two"},
       {"x8"}},
  };
  for (const Case& each : cases) {
    SCOPED_TRACE(each.name);
    const Problem problem = each.cluster.build();
    const Consolidation result = consolidated(problem);
    EXPECT_EQ(names_of(problem, result.removed), each.removed);
    EXPECT_EQ(types_in(result.plan), each.launched);
  }
}

TEST(Parts, ManyHalfFullNodesAreMergedWithoutALaunch) {
  Sketch cluster;
  cluster.pool("default", {"x4"});
  for (int at = 0; at < 40; ++at)
    cluster.nodes({{"n" + std::to_string(at)}}).app("p", "2", {"n" + std::to_string(at)});
  const Move move = next_move(cluster.build()).move.value();
  EXPECT_THAT(move.plan.new_nodes, IsEmpty());
  EXPECT_EQ(move.removed.size(), 20);
}

TEST(Parts, APartThatSavesLessThanTheMinimumIsLeftOut) {
  Problem problem = Sketch()
                        .nodes({{"thin", "x8"}, {"full", "x4"}})
                        .app("p", "1", {"thin"})
                        .app("q", "4", {"full"})
                        .build();
  problem.nodes[1].price = 4.15;
  EXPECT_THAT(names_of(problem, next_move(problem).move.value().removed), ElementsAre("thin"));
  EXPECT_THAT(names_of(problem, consolidated(problem, {.min_saving_percent = 3}).removed),
              ElementsAre("full", "thin"));
}

TEST(Parts, NoNodeOfARandomMoveCanBeLeftAtNoLoss) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    std::mt19937 random(seed);
    Sketch cluster;
    for (int at = 0; at < 5; ++at) {
      const std::string name = "n" + std::to_string(at);
      const unsigned cpus = 2U << (random() % 3);
      cluster.nodes({{name, "x" + std::to_string(cpus)}}).app("p", "1", Names(1 + (random() % cpus), name));
    }
    const Problem problem = cluster.build();
    const Options options{.solve = {.threads = 1}};
    const std::optional<Move> move = next_move(problem, options).move;
    if (!move || move->removed.size() == 1) continue;
    const Blockers blockers(problem, options);
    SchedulingSimulation simulation(problem, blockers, options, {}, nullptr, /*joins_pools=*/true);
    for (const NodeIndex node : move->removed) {
      std::vector<NodeIndex> rest = move->removed;
      std::erase(rest, node);
      EXPECT_LT(simulation.run(rest, move->reason).move.saving, move->saving) << "seed " << seed;
    }
  }
}

Problem two_pools(bool with_pods) {
  Sketch cluster;
  cluster.pool("a", {"x2", "x4"})
      .pool("b", {"x2", "x8"})
      .nodes({{"of-a", "x4", "a", "a"}, {"of-b", "x8", "a", "b"}});
  if (with_pods) cluster.app("p", "1", {"of-a"}, in_pool("a")).app("q", "1", {"of-b"}, in_pool("b"));
  return cluster.build();
}

TEST(Pools, AMoveTakesOnePoolUnlessPodsCross) {
  EXPECT_THAT(next_move(two_pools(true)).move.value().removed, ElementsAre(1U));
  EXPECT_THAT(next_move(two_pools(false)).move.value().removed, ElementsAre(0U));
  const Problem crossing =
      Sketch()
          .pool("a", {"x4", "x8"})
          .pool("b", {"x4"})
          .nodes({{"one", "x4", "a", "a"}, {"two", "x4", "a", "a"}, {"three", "x4", "a", "b"}})
          .app("p", "2500m", {"one", "two", "three"})
          .build();
  EXPECT_EQ(next_move(crossing).move.value().removed.size(), 3);
}

TEST(Pools, TroubleInOneHoldsUpNoOtherAndIsToldOnlyToItsNodes) {
  const Problem problem = two_pools(true);
  const auto of_node = [](NodeIndex node) -> MoveBlocker {
    return [node](const Move& move) { return std::ranges::count(move.removed, node) > 0 ? "trouble" : ""; };
  };
  EXPECT_THAT(next_move(problem, {}, of_node(1)).move.value().removed, ElementsAre(0U));
  const Blockers blockers(problem, Time());
  const Finding drift =
      find_replacement(problem, blockers, {.candidates = {0, 1}, .blocker = of_node(0)}, {});
  EXPECT_THAT(drift.move.value().removed, ElementsAre(1U));
  EXPECT_THAT(drift.reasons, ElementsAre("trouble", ""));
}

PodShape on_gpu(Requirements selector = {}) {
  return {.requests = {{"nvidia.com/gpu", 1}}, .node_selector = std::move(selector)};
}

TEST(Gpus, APodMovesOnlyToOneWithAsMuchMemoryOrThatItNames) {
  constexpr std::string_view kName = "karpenter.k8s.aws/instance-gpu-name";
  const std::string memory = "karpenter.k8s.aws/instance-gpu-memory";
  struct Case {
    std::string name;
    Names types;
    Requirements selector;
    Names launched;
  };
  const std::vector<Case> cases{
      {"only smaller ones are cheaper", {"t4", "a10g", "l40s"}},
      {"a larger one is cheaper", {"t4", "l40s", "h100"}, {}, {"h100"}},
      {"it names a smaller one",
       {"t4", "a10g", "l40s"},
       {testing::one_of(kName, {"a10g", "l40s"})},
       {"a10g"}},
      {"it names its type", {"t4", "l40s"}, {testing::one_of(label::kInstanceType, {"t4", "l40s"})}, {"t4"}},
      {"it says how much it needs", {"t4", "a10g", "l40s"}, {{memory, Operator::kGt, {"20000"}}}, {"a10g"}},
      {"it only rules one out", {"t4", "a10g", "l40s"}, {{std::string(kName), Operator::kNotIn, {"t4"}}}},
  };
  for (const Case& each : cases) {
    SCOPED_TRACE(each.name);
    Problem problem = Sketch()
                          .pool("default", each.types)
                          .nodes({{"n", "l40s"}})
                          .app("p", "1", {"n"}, on_gpu(each.selector))
                          .build();
    const Consolidation result = consolidated(problem);
    EXPECT_EQ(types_in(result.plan), each.launched);
    if (each.launched.empty()) {
      EXPECT_THAT(reason_for(problem, result, "n"), HasSubstr("l40s with 46080 MiB"));
    }
  }
}

TEST(Gpus, NorIsASmallerOneAmongTheOptionsOrTheNodesThatRun) {
  const Problem problem =
      Sketch().nodes({{"n", "l40s"}, {"idle", "t4"}}).app("p", "1", {"n"}, on_gpu()).build();
  const Blockers blockers(problem, Time());
  const Move move = find_replacement(problem, blockers, {.candidates = {0}}, {}).move.value();
  Names options;
  for (const Index type : *move.plan.new_nodes.at(0).instance_type_options)
    options.push_back(problem.pools[0].catalog->types[type].name);
  EXPECT_THAT(options, ElementsAre("h100", "l40s"));
  EXPECT_THAT(gpu_blocker(problem, problem.shapes[0], problem.nodes[0], problem.nodes[1]), HasSubstr("t4"));
  EXPECT_EQ(gpu_blocker(problem, problem.shapes[0], problem.nodes[1], problem.nodes[0]), "");
}

TEST(Gpus, DriftWaitsIfThePoolHasOnlySmallerOnes) {
  const Problem problem =
      Sketch().pool("default", {"t4"}).nodes({{"n", "l40s"}}).app("p", "1", {"n"}, on_gpu()).build();
  const Blockers blockers(problem, Time());
  EXPECT_THAT(find_replacement(problem, blockers, {.candidates = {0}}, {}).reasons,
              ElementsAre(AllOf(HasSubstr("default/p-0"), HasSubstr("l40s"))));
  EXPECT_TRUE(find_replacement(problem, blockers, {.candidates = {0}}, {.safeguards = kNoSafeguards}).move);
}

TEST(Gpus, ReplicasOnDifferentGpusDoNotSwapPlaces) {
  Problem problem = Sketch()
                        .nodes({{"small", "a10g"}, {"large", "l40s"}})
                        .app("p", "1", {"small", "large"}, on_gpu())
                        .build();
  problem.nodes[0].price = 99;
  const Consolidation result = consolidated(problem);
  ASSERT_THAT(types_in(result.plan), ElementsAre("a10g", "h100"));
  for (const NewNode& node : result.plan.new_nodes)
    EXPECT_THAT(node.pods, ElementsAre(node.launch->labels.get(label::kInstanceType) == "h100" ? 1U : 0U));
}

TEST(Replicas, AMoveLeavesThemNoLessApartAndNoneIsMadeToSpreadThem) {
  struct Case {
    std::string name;
    Sketch cluster;
    double cost_after = 0;
    int most_in_a_zone = 0;
  };
  const std::vector<Case> cases{
      {"two zones stay two", Sketch().nodes({{"m", "x4", "a"}, {"n", "x4", "b"}}).app("p", "1", {"m", "n"}),
       4, 1},
      {"three zones may become two",
       Sketch().nodes({{"l", "x2", "a"}, {"m", "x2", "b"}, {"n", "x2", "c"}}).app("p", "1", {"l", "m", "n"}),
       4, 2},
      {"a node that holds both shrinks", Sketch().nodes({{"n", "x4"}}).app("p", "1", {"n", "n"}), 2, 2},
      {"a full node that holds both stays", Sketch().nodes({{"n", "x2"}}).app("p", "1", {"n", "n"}), 2, 2},
      {"Jobs are exempt",
       Sketch()
           .nodes({{"m", "x2", "a"}, {"n", "x2", "b"}})
           .app("p", "1", {"m", "n"}, {.runs_to_completion = true}),
       2, 2},
  };
  for (const Case& each : cases) {
    SCOPED_TRACE(each.name);
    Problem problem = each.cluster.build();
    const Consolidation result = consolidated(problem, {.solve = {.keep_apart = true}, .evict_jobs = true});
    EXPECT_EQ(result.cost_after, each.cost_after);
    const std::vector<NodeIndex> moved_to = destinations(problem, result.plan);
    for (const NewNode& node : result.plan.new_nodes) problem.nodes.push_back(node_of(problem, node));
    std::map<std::string, int> by_zone;
    int most = 0;
    for (PodIndex pod = 0; pod < problem.pods.size(); ++pod) {
      const Node& node = problem.nodes[moved_to[pod] != kNone ? moved_to[pod] : problem.pods[pod].node];
      most = std::max(most, ++by_zone[node.labels.get(label::kZone)]);
    }
    EXPECT_EQ(most, each.most_in_a_zone);
  }
}

TEST(Replicas, APoolOfOneZoneKeepsTheirNodeElsewhereUntilItDrifts) {
  Problem problem = Sketch().nodes({{"m", "x2", "a"}, {"n", "x4", "b"}}).app("p", "1", {"m", "n"}).build();
  problem.pools[0].requirements.add(testing::one_of(label::kZone, {"a"}));
  const Options options{.solve = {.keep_apart = true}};
  EXPECT_THAT(reason_for(problem, consolidated(problem, options), "n"),
              HasSubstr("keeps its replicas apart"));
  EXPECT_TRUE(find_replacement(problem, Blockers(problem, options), {.candidates = {1}}, options).move);
}

TEST(PendingPods, UnderTwoSpreadsAllGetTheirPlaces) {
  const auto spread = [](std::string_view key) {
    return SpreadConstraint{std::string(key), testing::app("p")};
  };
  for (int replicas = 1; replicas <= 40; ++replicas) {
    const Problem problem = testing::ProblemBuilder()
                                .instance_type("x", {.cpu = "4", .price = 4, .spot_price = 1})
                                .pods("p", replicas,
                                      {.requests = testing::resources({{"cpu", "1"}}),
                                       .spreads = {spread(label::kZone), spread(label::kCapacityType)}})
                                .build();
    EXPECT_THAT(consolidated(problem, {.solve = {.keep_apart = true}}).plan.placement_order,
                ::testing::SizeIs(replicas));
  }
}

TEST(Successors, APodThatWasResizedIsPlacedByWhatItWillAsk) {
  const Problem problem =
      Sketch()
          .nodes({{"n", "x8"}})
          .app("p", "1", {"n"}, {.successor_requests = testing::resources({{"cpu", "3"}, {"pods", "1"}})})
          .build();
  EXPECT_THAT(types_in(consolidated(problem).plan), ElementsAre("x4"));
}

}  // namespace
}  // namespace nodesmith::disruption
