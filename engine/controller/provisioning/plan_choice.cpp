#include "controller/provisioning/plan_choice.hpp"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "model/applying.hpp"
#include "solver/scheduler_model.hpp"
#include "solver/solve.hpp"

namespace nodesmith::controller {
namespace {

constexpr int kRehearsals = 2;
// The nodes start in this many groups: the later some come, the worse kube-scheduler fills the first.
constexpr std::size_t kArrivals = 6;
// A pod that is left over also waits for a second node to start, so its cost counts for more.
constexpr double kWeightOfLeftovers = 1.5;

double cost_of_leftovers(const Problem& problem, const Plan& plan, const SolveOptions& options,
                         std::uint64_t seed) {
  Problem after = problem;
  std::vector<Index> starting;
  for (const NewNode& node : plan.new_nodes) after.nodes.push_back(node_of(problem, node));
  for (Index node = 0; node < after.nodes.size(); ++node) {
    if (node >= problem.nodes.size() || !after.nodes[node].initialized) starting.push_back(node);
  }
  solver::Random random(seed);
  random.shuffle(starting);
  std::vector<Index> waiting = plan.placement_order;
  random.shuffle(waiting);

  SchedulerModel scheduler(after, seed);
  for (const Index node : starting) scheduler.set_open(node, false);
  const std::size_t group = (starting.size() / kArrivals) + 1;
  for (std::size_t at = 0; at < starting.size(); ++at) {
    scheduler.set_open(starting[at], true);
    if ((at + 1) % group == 0) waiting = scheduler.schedule_all(std::move(waiting));
  }
  if (scheduler.schedule_all(std::move(waiting)).empty()) return 0;
  for (Index pod = 0; pod < after.pods.size(); ++pod) after.pods[pod].node = scheduler.node_of(pod);
  return solve(after, options).hourly_cost;
}

double expected_cost(const Problem& problem, const Plan& plan, const SolveOptions& options) {
  double leftovers = 0;
  for (int seed = 0; seed < kRehearsals; ++seed) leftovers += cost_of_leftovers(problem, plan, options, seed);
  return plan.hourly_cost + plan.node_cost + (kWeightOfLeftovers * leftovers / kRehearsals);
}

}  // namespace

Plan plan_for_scheduler(const Problem& problem, const SolveOptions& options) {
  Plan best = solve(problem, options);
  if (best.new_nodes.size() <= 1) return best;
  double least = expected_cost(problem, best, options);
  if (least <= best.hourly_cost + best.node_cost) return best;

  // A charge for each node leads to fewer and larger ones, which kube-scheduler fills better.
  const double usual_price = best.hourly_cost / static_cast<double>(best.new_nodes.size());
  for (const auto& [charge, headroom] : {std::pair{0.25, 0.0}, {0.25, 4.0}, {1.0, 8.0}}) {
    SolveOptions looser = options;
    looser.node_cost += charge * usual_price;
    looser.headroom_percent += headroom * (100 - options.headroom_percent) / 100;
    Plan other = solve(problem, looser);
    if (other.placement_order.size() < best.placement_order.size()) continue;
    other.node_cost = options.node_cost * static_cast<double>(other.new_nodes.size());
    other.lower_bound = best.lower_bound;
    if (const double cost = expected_cost(problem, other, options); cost < least)
      std::tie(best, least) = std::pair(std::move(other), cost);
  }
  return best;
}

}  // namespace nodesmith::controller
