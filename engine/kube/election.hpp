#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "kube/client.hpp"
#include "manifests/document/field.hpp"
#include "world/kinds.hpp"

namespace nodesmith::kube {

inline constexpr ApiResource kLeases{"Lease", "coordination.k8s.io/v1", "leases", true};

// Contends for a Lease by the rules that Kubernetes' own controllers follow. It never compares its clock with
// another's: a Lease has expired once it has been seen unchanged for its duration.
class Election {
 public:
  struct Terms {
    std::string namespace_name;
    std::string name;
    std::string identity;
    std::function<void()> on_won;
    std::function<void()> on_renewed = [] {};             // Also on winning.
    std::function<void(const std::string& why)> on_lost;  // It contends no more.
    // `hopeless`: the very first try was refused, so the set-up is wrong.
    std::function<void(const std::string& what, bool hopeless)> on_trouble;
  };

  Election(Terms terms, Client& client);  // Starts at once.
  Election(const Election&) = delete;
  Election& operator=(const Election&) = delete;

  // Contends no more, and hands the Lease back if it holds it.
  void resign(std::function<void()> done);

 private:
  void send(std::string method, std::string body, Client::Done done);
  void attempt();
  void observe(Field lease);
  void claim(bool exists);
  void end_attempt(const Reply& reply);
  void release();
  void lose(const std::string& why);

  Terms terms_;
  Client& client_;
  // The Lease as last seen.
  std::string version_;
  std::string holder_;
  std::int64_t transitions_ = 0;
  bool expired_ = false;

  // Writes are numbered. It leads while the last that succeeded is younger than the deadline.
  std::int64_t written_ = 0;
  std::int64_t confirmed_ = 0;
  std::int64_t outdated_ = 0;
  bool leading_ = false;
  bool first_try_ = true;
  bool busy_ = false;
  bool stopped_ = false;
  std::function<void()> resigned_;
};

}  // namespace nodesmith::kube
