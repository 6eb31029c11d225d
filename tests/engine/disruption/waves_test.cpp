#include "disruption/waves.hpp"

#include "clusters.hpp"

namespace nodesmith::disruption {
namespace {

TEST(Waves, APodGoesOnlyIfNoRivalCanTakeItsLastPlace) {
  struct Case {
    std::string name;
    std::vector<NodeSketch> open;
    std::string_view rival_cpu;
    PodShape pod;  // It asks for 2 CPUs.
    PodShape rival;
    bool goes = false;
  };
  const PodShape with_port{.host_ports = {{80}}};
  const PodShape repels{.anti_affinity = {{std::string(label::kHostname), testing::app("pod")}}};
  const std::vector<Case> cases{
      {"both fit on the node", {{"one"}}, "2", {}, {}, true},
      {"either fits, but not both", {{"one"}}, "3"},
      {"the rival fits nowhere", {{"one"}}, "5", {}, {}, true},
      {"there is a node for each", {{"one"}, {"two"}}, "3", {}, {}, true},
      {"no node is open", {}, "1"},
      {"they share a host port", {{"one"}}, "1", with_port, with_port},
      {"only one has a host port", {{"one"}}, "1", with_port, {}, true},
      {"the rival repels it", {{"one"}}, "1", {}, repels},
  };
  for (const Case& each : cases) {
    Problem problem = Sketch()
                          .nodes({{"old", "x8"}})
                          .nodes(each.open)
                          .app("pod", "2", {"old"}, each.pod)
                          .app("rival", each.rival_cpu, {"old"}, each.rival)
                          .build();
    for (Pod& pod : problem.pods) pod.node = kNone;
    Contest contest{.wave = {PodIndex(0)}, .rivals = {PodIndex(1)}};
    for (NodeIndex node = 1; node < problem.nodes.size(); ++node) contest.open.push_back(node);
    EXPECT_EQ(sure_of_a_place(problem, contest).size(), each.goes ? 1 : 0) << each.name;
  }
}

}  // namespace
}  // namespace nodesmith::disruption
