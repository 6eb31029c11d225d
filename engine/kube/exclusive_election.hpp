#pragma once

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "kube/election.hpp"
#include "kube/other_leases.hpp"

namespace nodesmith::kube {

// Why a process may not lead.
struct Conflict {
  std::string reason;  // With what to do about it. Empty: there is none.
  bool confirmed = true;

  bool operator==(const Conflict&) const = default;
};

struct ExclusiveElectionConfig {
  ElectionConfig election;  // Its may_lead is not used.
  bool holds_lease = true;  // False: it leads without, and gives way to a Lease in any namespace.
  std::vector<std::string> lease_names;
  // After the first look, and then at each change. A leader hears only of what it must stop for.
  std::function<void(const Conflict&)> on_conflict;
  std::string veto;  // As set_veto().
};

// An election that is not won while a controller with a Lease in another namespace is at work.
//
// A candidate takes its own Lease and only then reads the others, so of two that start together at least one
// sees the other, and hands its Lease back. It has not renewed that Lease, and a leader gives way only to one
// that is renewed: so a newcomer never unseats a leader, unless it does not look, as Karpenter does not.
class ExclusiveElection {
 public:
  ExclusiveElection(ExclusiveElectionConfig config, ApiClient& client);  // Starts at once.

  // A reason not to lead that the caller knows of, or nothing.
  void set_veto(std::string reason) { config_.veto = std::move(reason); }
  void resign(std::function<void()> done);  // As Election's.

 private:
  void look_periodically();
  void look(const LeadAnswer& answer);
  [[nodiscard]] Conflict conflict(const std::string& error) const;

  ExclusiveElectionConfig config_;
  ApiClient& client_;
  OtherLeases others_;
  std::optional<Election> election_;
  std::optional<Conflict> reported_;
  bool leading_ = false;
  bool stopped_ = false;
};

}  // namespace nodesmith::kube
