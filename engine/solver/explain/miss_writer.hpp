#pragma once

#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "solver/explain/known_labels.hpp"
#include "solver/explain/nearest_miss.hpp"

namespace nodesmith::solver {

// Puts the nearest miss of a waiting class into a sentence whose subject is the pod: "needs …; NodePool …".
class MissWriter {
 public:
  explicit MissWriter(const PlacementState& state) : state_(state) {}

  // `shape` is one of the class. Shapes of one class may name their claims differently.
  [[nodiscard]] std::string reason(ClassIndex pod_class, const PodShape& shape);

 private:
  std::string write(const Miss& miss);
  [[nodiscard]] std::string pool_name(const Miss& miss) const;
  std::string constraint_text(const Miss& miss);
  std::string what_is_offered(Index pool, const NodeConstraint& constraint);
  std::string what_all_pools_offer(const NodeConstraint& constraint);
  std::string conflict_text(const Miss& miss);
  [[nodiscard]] std::string devices_text(const Miss& miss) const;
  [[nodiscard]] std::string size_text(const Miss& miss) const;
  [[nodiscard]] std::string deductions(const Miss& miss, Amount need) const;
  [[nodiscard]] std::string quota_text(const Miss& miss) const;
  std::string rule_text(const Miss& miss);
  std::string rule_detail(const Miss& miss);
  [[nodiscard]] std::string daemon_detail(const Miss& miss) const;
  std::string skew_detail(const Rule& rule, std::string_view ruled_out);
  std::string why_not_in(const Rule& spread, Index domain);
  const std::string& name_of(const Rule& rule);
  int pods_counted_by(CounterIndex counter);

  const PlacementState& state_;
  const Compiled& compiled_ = state_.compiled();
  const Problem& problem_ = *compiled_.problem;
  MissFinder finder_{state_};
  KnownLabels known_{compiled_};
  std::map<CounterIndex, int> pods_by_counter_;
  std::map<std::string, std::string> offered_by_key_;
  std::map<std::pair<const Rule*, const PodShape*>, std::string> rule_names_;

  // Of the reason that is being written.
  ClassIndex pod_class_ = kNone;
  const PodShape* shape_ = nullptr;
};

}  // namespace nodesmith::solver
