#include "disruption/like_karpenter.hpp"

#include "clusters.hpp"

namespace nodesmith::disruption {
namespace {

TEST(LikeKarpenter, MakesTheMoveThatKarpenterWould) {
  struct Case {
    std::string name;
    Sketch cluster;
    int budget = 0;
    std::vector<std::string> removed;
    std::vector<std::string> launched;
  };
  const Sketch two_thin = Sketch().nodes({{"one", "x8"}, {"two", "x8"}}).app("p", "1", {"one", "two"});
  const std::vector<Case> cases{
      {"empty nodes go first, and alone",
       Sketch().nodes({{"empty"}, {"thin", "x8"}}).app("p", "1", {"thin"}),
       9,
       {"empty"}},
      {"several become one", two_thin, 9, {"one", "two"}, {"x2"}},
      {"a budget of one takes a single node", two_thin, 1, {"one"}},
      {"one never becomes two",
       Sketch().pool("default", {"x2", "x8"}).nodes({{"n", "x8"}}).app("p", "2", {"n", "n"}), 9},
      {"no node goes for one of its own type",
       Sketch().pool("default", {"x4"}).nodes({{"one"}, {"two"}}).app("p", "1", {"one", "two"}),
       9,
       {"one"}},
  };
  for (const Case& each : cases) {
    SCOPED_TRACE(each.name);
    const Problem problem = each.cluster.build();
    Scope scope{.receives = std::vector<bool>(problem.nodes.size(), true), .most_nodes = {each.budget}};
    for (NodeIndex node = 0; node < problem.nodes.size(); ++node) scope.candidates.push_back(node);
    const Options options{.solve = {.strategy = Strategy::kFirstFit}, .min_saving_percent = 0};
    const Move move =
        consolidate_like_karpenter(problem, Blockers(problem, options), scope, options).value_or(Move());
    EXPECT_EQ(names_of(problem, move.removed), each.removed);
    EXPECT_EQ(types_in(move.plan), each.launched);
  }
}

}  // namespace
}  // namespace nodesmith::disruption
