#pragma once

#include <cstdint>
#include <optional>
#include <thread>

#include "kube/election.hpp"
#include "net/event_loop.hpp"

namespace nodesmith::program {

// An election on a thread and a connection of its own, so that a long solve cannot cost the Lease. The
// callbacks run on other threads.
class Leadership {
 public:
  Leadership(const kube::Config& config, kube::ClientOptions client, kube::Election::Terms terms);
  Leadership(const Leadership&) = delete;
  Leadership& operator=(const Leadership&) = delete;
  ~Leadership();  // Hands the Lease back, and waits a few seconds for that at most.

 private:
  net::EventLoop loop_;
  kube::Client client_;
  std::optional<kube::Election> election_;
  // An exec plugin can block the election's thread, and its deadline with it.
  net::EventLoop watchdog_;
  std::int64_t renewals_ = 0;
  std::thread election_thread_;
  std::thread watchdog_thread_;
};

// `<hostname>_<uuid>`.
[[nodiscard]] std::string unique_identity();

}  // namespace nodesmith::program
