#include "solver/search/whole_gangs.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.hpp"
#include "model/gangs.hpp"

namespace nodesmith::solver {
namespace {

// Solves that try to fit in a gang which was ruled out, and the largest problem that is worth them.
constexpr int kMostReadmissions = 8;
constexpr std::size_t kMostPodsToReadmit = 5'000;

struct PendingGang {
  std::vector<PodIndex> pods;
  bool has_started = false;  // Some of its pods run.
  std::int32_t priority = 0;

  // What is changed of it for the next solve.
  bool may_span_zones = false;
  std::string zone;
  std::string reason;  // If set, it is ruled out.
};

class GangSelection {
 public:
  GangSelection(const Problem& problem, const std::function<Plan(const Problem&)>& solve)
      : problem_(problem), solve_(solve) {
    for (std::vector<PodIndex>& pods : gangs_of(problem)) {
      const bool has_started =
          std::erase_if(pods, [&](PodIndex pod) { return !problem.pods[pod].is_pending(); }) > 0;
      if (pods.empty()) continue;
      const std::int32_t priority = problem.shape_of(pods.front()).priority;
      gangs_.push_back({std::move(pods), has_started, priority});
    }
    std::ranges::stable_sort(gangs_, std::greater(), [](const PendingGang& gang) {
      return std::pair(gang.priority, gang.has_started);
    });
  }

  Plan run(Effort effort) && {
    Plan plan = solve_(problem_);
    if (gangs_.empty() || plan.unschedulable.empty()) return plan;
    const double seconds = plan.solve_seconds;
    if (effort != Effort::kSketch && let_started_gangs_span_zones(plan)) plan = solve_as_changed();
    while (rule_out_some(plan)) plan = solve_as_changed();
    if (effort != Effort::kSketch && problem_.pods.size() <= kMostPodsToReadmit) readmit(plan);
    plan.solve_seconds = seconds + seconds_;
    return plan;
  }

 private:
  [[nodiscard]] std::vector<const std::string*> reasons_in(const Plan& plan) const {
    std::vector<const std::string*> reasons(problem_.pods.size());
    for (const auto& [reason, pods] : plan.unschedulable) {
      for (const PodIndex pod : pods) reasons[pod] = &reason;
    }
    return reasons;
  }

  static std::int64_t placed(const PendingGang& gang, const std::vector<const std::string*>& reasons) {
    return std::ranges::count_if(gang.pods, [&](PodIndex pod) { return reasons[pod] == nullptr; });
  }

  Plan solve_as_changed() {
    Problem changed = problem_;
    for (const PendingGang& gang : gangs_) {
      if (!gang.may_span_zones && gang.zone.empty() && gang.reason.empty()) continue;
      std::map<ShapeIndex, ShapeIndex> copies;
      for (const PodIndex pod : gang.pods) {
        const auto [copy, is_new] = copies.try_emplace(problem_.pods[pod].shape, changed.shapes.next_index());
        changed.pods[pod].shape = copy->second;
        if (!is_new) continue;
        PodShape shape = problem_.shape_of(pod);
        shape.gang_may_span_zones |= gang.may_span_zones;
        if (shape.unschedulable_reason.empty()) shape.unschedulable_reason = gang.reason;
        // A volume rules out nodes without changing the domains of a spread, as a node affinity would.
        if (!gang.zone.empty())
          shape.volumes.push_back(
              {.reachable_from = {Requirements::equal_to({{std::string(label::kZone), gang.zone}})}});
        changed.shapes.push_back(std::move(shape));
      }
    }
    Plan plan = solve_(changed);
    seconds_ += plan.solve_seconds;
    return plan;
  }

  // kube-scheduler knows nothing of our rule, and may have put a leader where its workers can get no node.
  bool let_started_gangs_span_zones(const Plan& plan) {
    const auto reasons = reasons_in(plan);
    for (PendingGang& gang : gangs_)
      gang.may_span_zones = gang.has_started && placed(gang, reasons) < std::ssize(gang.pods);
    return std::ranges::any_of(gangs_, &PendingGang::may_span_zones);
  }

  // Returns whether any gang is placed in part. Those go on that the places of all such gangs might make
  // whole.
  bool rule_out_some(const Plan& plan) {
    const auto reasons = reasons_in(plan);
    std::vector<PendingGang*> broken;
    std::int64_t places = 0;
    for (PendingGang& gang : gangs_) {
      if (!gang.reason.empty() || placed(gang, reasons) == std::ssize(gang.pods)) continue;
      broken.push_back(&gang);
      places += placed(gang, reasons);
    }
    if (places == 0) return false;
    for (PendingGang* gang : broken) {
      const PodIndex left =
          *std::ranges::find_if(gang->pods, [&](PodIndex pod) { return reasons[pod] != nullptr; });
      if (problem_.shape_of(left).unschedulable_reason.empty() && std::ssize(gang->pods) <= places) {
        places -= std::ssize(gang->pods);
        continue;
      }
      gang->reason = concat("is in ", problem_.shape_of(left).gang,
                            ", whose pods get nodes together or not at all, and ", problem_.pods[left].name,
                            ' ', *reasons[left]);
    }
    return true;
  }

  [[nodiscard]] std::set<std::string> zones() const {
    std::set<std::string> all;
    for (const Node& node : problem_.nodes) all.insert(node.labels.get(label::kZone));
    for (const NodePool& pool : problem_.pools) {
      for (const InstanceType& type : pool.catalog->types) {
        for (const Offering& offering : type.offerings) {
          const ValueSet* zone =
              offering.reservation_id.empty() ? nullptr : offering.requirements->find(label::kZone);
          if (zone != nullptr) all.insert(zone->listed().begin(), zone->listed().end());
        }
      }
    }
    all.insert("");
    return all;
  }

  [[nodiscard]] std::size_t unplaced(const Plan& plan) const {
    return problem_.pods.size() - static_cast<std::size_t>(std::ranges::count(reasons_in(plan), nullptr));
  }

  // A gang may fit in what the others have left, or in another zone than its first pod chose. Zones differ
  // only by their nodes and their reservations. Of gangs that look alike, the first stands for all.
  void readmit(Plan& best) {
    int solves_left = kMostReadmissions;
    std::set<std::pair<Index, std::size_t>> hopeless;
    const std::set<std::string> to_try = zones();
    for (PendingGang& gang : gangs_) {
      const std::pair look(problem_.shape_of(gang.pods.back()).workload, gang.pods.size());
      if (gang.reason.empty() || hopeless.contains(look)) continue;
      const PendingGang before = gang;
      for (auto zone = to_try.begin(); zone != to_try.end() && !gang.reason.empty(); ++zone) {
        if (solves_left-- == 0 || best.interrupted) return;
        std::tie(gang.reason, gang.zone) = std::pair("", *zone);
        Plan plan = solve_as_changed();
        if (unplaced(plan) + gang.pods.size() <= unplaced(best) && is_whole(plan)) {
          best = std::move(plan);
        } else {
          gang = before;
        }
      }
      if (!gang.reason.empty()) hopeless.insert(look);
    }
  }

  [[nodiscard]] bool is_whole(const Plan& plan) const {
    const auto reasons = reasons_in(plan);
    return std::ranges::all_of(
        gangs_, [&](const PendingGang& gang) { return placed(gang, reasons) % std::ssize(gang.pods) == 0; });
  }

  const Problem& problem_;
  const std::function<Plan(const Problem&)>& solve_;
  std::vector<PendingGang> gangs_;  // The most deserving first.
  double seconds_ = 0;
};

}  // namespace

Plan solve_with_whole_gangs(const Problem& problem, Effort effort,
                            const std::function<Plan(const Problem&)>& solve) {
  return GangSelection(problem, solve).run(effort);
}

}  // namespace nodesmith::solver
