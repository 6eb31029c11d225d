#pragma once

#include <optional>
#include <set>
#include <string>

#include "controller/common/outlook.hpp"
#include "controller/disruption/overruns.hpp"
#include "controller/disruption/pacer.hpp"
#include "disruption/search.hpp"

namespace nodesmith::controller {

// One look at the cluster for something to disrupt. It changes nothing, but tells why nodes stay.
class Decision {
 public:
  // Hosts in `spared` are not consolidated, unless they are empty.
  Decision(Context& context, Outlook& outlook, const Bookings& bookings, const std::set<std::string>& spared,
           const Overruns& overruns);

  [[nodiscard]] std::optional<disruption::Move> replace_drifted();
  // Of the nodes that are not empty, it looks only when the pacer says so.
  [[nodiscard]] std::optional<disruption::Move> consolidate(Pacer& pacer);
  // Decides afresh among the hosts of an earlier move, and packs with care.
  [[nodiscard]] std::optional<disruption::Move> confirm(const std::set<std::string>& hosts,
                                                        const Plan& earlier);

  // Whether we can bind each of its pods where the move wants it.
  [[nodiscard]] bool can_steer(const disruption::Move& move) const;
  [[nodiscard]] const Snapshot& snapshot() const { return snapshot_; }
  // Whether time alone may free a node that is kept: a budget's schedule, or an annotation that runs out.
  [[nodiscard]] bool depends_on_time() const;

  void report_gauges() const;

 private:
  [[nodiscard]] Snapshot settled_snapshot(Outlook& outlook) const;
  [[nodiscard]] bool has_condition(Index node, std::string_view type) const;
  [[nodiscard]] bool is_free(Index node) const;
  [[nodiscard]] disruption::Scope scope_for(DisruptionReason reason) const;
  [[nodiscard]] bool is_empty(Index node) const;
  [[nodiscard]] std::vector<Index> candidates() const;
  [[nodiscard]] disruption::Finding find(const disruption::Scope& scope) const;
  [[nodiscard]] std::string objection_from_overruns(const disruption::Move& move) const;
  [[nodiscard]] std::string objection_to(const disruption::Move& move) const;
  [[nodiscard]] std::optional<disruption::Move> replace_static(const std::vector<Index>& drifted) const;
  void tell_blocked(Index node, const std::string& blocker) const;

  Context& context_;
  const Bookings& bookings_;
  const std::set<std::string>& spared_;
  const Overruns& overruns_;
  disruption::Options options_;
  Snapshot snapshot_;
  disruption::Guards guards_;
};

}  // namespace nodesmith::controller
