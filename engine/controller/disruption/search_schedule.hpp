#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <unordered_map>

#include "controller/policy/policy.hpp"
#include "controller/state/context.hpp"

namespace nodesmith::controller {

// Says when a search for underused nodes is worth its time. Much new idle room is looked
// into at once, while a little is left to add up.
class SearchSchedule {
 public:
  enum class Depth : std::uint8_t { kNone, kQuick, kFull };

  SearchSchedule(Context& context, const Pacing& pacing);

  // The rules or the prices have changed.
  void start_afresh() { searches_in_full_ = true; }
  [[nodiscard]] Depth search_among(std::span<const Host> candidates) const;
  void note_search(std::span<const Host> candidates, Depth search, bool found_move);

  // If false, a round would find nothing to do. It costs far less than one.
  [[nodiscard]] bool may_have_work() const;
  // When time alone may make a search due.
  [[nodiscard]] std::optional<Time> next_look() const;

 private:
  struct Use {
    double weight = 0;
    int pods = 0;  // Those that keep a node from being empty.
  };

  void on_pod(const PodRecord* before, const PodRecord* after);
  void count(const PodRecord& pod, int times);
  [[nodiscard]] Use use_of(const NodeRecord& node) const;
  // When a cluster that has not changed is searched again, since a saving can now be expected to last longer.
  [[nodiscard]] Time next_review() const;
  [[nodiscard]] double idle_on(const NodeRecord& node) const;

  Context& context_;
  Pacing pacing_;
  std::unordered_map<std::string, Use> use_;  // By node.
  Time last_change_;
  Time last_search_;  // These four are of the last search that found nothing.
  bool was_full_ = false;
  std::set<std::string> searched_;
  std::map<std::string, double> idle_then_;
  bool searches_in_full_ = true;  // Searches stay full until one finds nothing.
};

}  // namespace nodesmith::controller
