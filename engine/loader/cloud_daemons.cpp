#include "loader/cloud_daemons.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "base/text.hpp"

namespace nodesmith {

void add_cloud_daemons(Problem& problem, Notices& notices) {
  constexpr std::int32_t kNodeCritical = 2'000'001'000;
  const auto is_shown = [&](const CloudDaemon& daemon) {
    const auto is_it = [&](const Daemon& own) { return own.name.starts_with(daemon.name); };
    return daemon.is_static ? std::ranges::any_of(problem.daemons, is_it) : !problem.daemons.empty();
  };
  std::map<std::pair<std::string, Resources>, std::vector<std::string>> pools_of;
  for (const NodePool& pool : problem.pools) {
    for (const CloudDaemon& daemon : pool.catalog->daemons) {
      if (!is_shown(daemon)) pools_of[{daemon.name, daemon.requests}].push_back(pool.name);
    }
  }
  if (pools_of.empty()) return;

  // The input shows all that runs on its own nodes.
  Requirement is_new{std::string(label::kNodeName), Operator::kNotIn, {}};
  for (const Node& node : problem.nodes) is_new.values.push_back(node.name);
  std::vector<std::string> names;
  for (const auto& [daemon, pools] : pools_of) {
    const auto& [name, requests] = daemon;
    Requirements where{{std::string(label::kNodePool), Operator::kIn, pools}};
    if (!is_new.values.empty()) where.add(is_new);
    PodShape shape{.namespace_name = "kube-system",
                   .workload = static_cast<Index>(problem.workloads.size()),
                   .requests = requests,
                   .priority = kNodeCritical,
                   .required_terms = {std::move(where)},
                   .tolerations = {Toleration{.test = Toleration::Match::kExists}}};
    shape.requests[resource::kPods] = 1;
    problem.workloads.push_back({"DaemonSet", shape.namespace_name, name});
    problem.daemons.push_back({name, std::move(shape)});
    names.push_back(name);
  }
  notices.assume(
      "cloud daemons", {},
      concat("new nodes keep room for the cloud's own pods, which the input lacks: ", join(names, ", ")));
}

}  // namespace nodesmith
