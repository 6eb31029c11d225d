#pragma once

#include <optional>
#include <string>
#include <thread>

#include "cluster/cache.hpp"
#include "kube/exclusive_election.hpp"
#include "net/event_loop.hpp"

namespace nodesmith::program {

// An election on a thread and a connection of its own, so that a long solve cannot cost the Lease. The
// callbacks run on that thread.
class Leadership {
 public:
  Leadership(const kube::Config& config, kube::ClientOptions client, kube::ExclusiveElectionConfig election);
  ~Leadership();  // Hands the Lease back, and waits a few seconds for that at most.

  void set_veto(std::string reason);

 private:
  net::EventLoop loop_;
  kube::ApiClient client_;
  std::optional<kube::ExclusiveElection> election_;
  std::thread thread_;
};

// A reason not to lead, if there are NodeClaims and all are another provider's. Otherwise nothing.
[[nodiscard]] std::string other_providers_veto(const Cache& cache);

// `<hostname>_<uuid>`.
[[nodiscard]] std::string unique_identity();

}  // namespace nodesmith::program
