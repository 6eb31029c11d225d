#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "controller/common/evictor.hpp"
#include "controller/common/outlook.hpp"
#include "disruption/move.hpp"

namespace nodesmith::controller {

// What a command works with.
struct Crew {
  Context& context;
  Launcher& launcher;
  Bookings& bookings;
  Outlook& outlook;
  Evictor& evictor;
  std::function<void()> replan;  // Some pods that are to move have no slot.
};

// A disruption under way. It launches the replacements and, once they are ready, empties the old nodes as
// budgets allow, evicting only pods that have a place. A node's claim is deleted last, so until then all can
// be undone: destroying the command gives up what is left.
class Command {
 public:
  enum class Result : std::uint8_t { kUnderWay, kDone, kFailed };

  // With `steers`, the nodes that pods go to are held, and the pods are bound there.
  Command(Crew& crew, const Snapshot& snapshot, const disruption::Move& move, bool steers);
  Command(const Command&) = delete;
  Command& operator=(const Command&) = delete;
  ~Command();

  // To be called about once a second.
  Result advance();

  [[nodiscard]] DisruptionReason reason() const { return reason_; }
  [[nodiscard]] const std::string& failure() const { return failure_; }
  [[nodiscard]] const std::vector<std::string>& replacements() const { return replacements_; }
  [[nodiscard]] const MetricLabels& labels() const { return labels_; }
  // The claims whose node is to have the disrupted taint.
  [[nodiscard]] const std::set<std::string>& closed() const { return closed_; }

 private:
  struct Old {
    std::string id;
    bool forced = false;  // Its terminationGracePeriod lets a drift go past PodDisruptionBudgets and
                          // do-not-disrupt pods.
  };

  [[nodiscard]] std::string broken_guard() const;
  [[nodiscard]] bool replacements_are_ready();
  void close_within_budget();
  [[nodiscard]] bool is_sealed();
  [[nodiscard]] std::vector<PodPtr> evictable_pods(const Host& host) const;
  void delete_emptied();
  void evict_wave();
  [[nodiscard]] std::set<std::string> with_places(std::set<std::string> wave);
  [[nodiscard]] std::vector<Index> sure_without_slots(const Snapshot& snapshot, std::vector<Index> wave,
                                                      std::vector<Index> rivals) const;
  void unshield();

  Crew& crew_;
  Context& context_;
  DisruptionReason reason_;
  bool steers_;
  MetricLabels labels_;
  std::vector<Old> old_;  // Those whose claim is not deleted yet, in order.
  std::vector<std::string> vacating_;
  std::vector<std::string> replacements_;
  std::vector<std::string> destinations_;  // The replacements among them.
  std::vector<std::string> shielded_;
  std::set<std::string> closed_;
  bool draining_ = false;
  std::optional<Time> sealed_since_;  // Every taint that it needs has been in the cache since then.
  Time last_progress_;
  std::optional<Time> placeless_since_;
  int empty_waves_ = 0;  // In a row.
  Time next_wave_;
  std::size_t pods_left_ = 0;
  std::string failure_;
};

}  // namespace nodesmith::controller
