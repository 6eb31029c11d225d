#pragma once

#include <cstdint>
#include <functional>
#include <random>
#include <string>

#include "cluster/kinds.hpp"
#include "document/field.hpp"
#include "kube/client.hpp"

namespace nodesmith::kube {

inline constexpr ApiResource kLeases{"Lease", "coordination.k8s.io/v1", "leases", true};
inline constexpr std::chrono::seconds kLeaseDuration(15);
inline constexpr std::chrono::seconds kLeaseRetryPeriod(2);
// Short enough for a second try before a leader must stop.
inline constexpr std::chrono::seconds kLeaseRequestTimeout(3);

using LeadAnswer = std::function<void(bool)>;  // Takes whether this process may lead.

struct ElectionConfig {
  std::string namespace_name;
  std::string name;
  std::string identity;
  std::function<void()> on_won;
  std::function<void(const std::string& why)> on_lost;  // After this it contends no more.
  // `fatal`: the very first try was refused, so the set-up is wrong.
  std::function<void(const std::string& what, bool fatal)> on_error;
  // Asked before the Lease is taken, and again between that and leading. A no then hands it back.
  std::function<void(const LeadAnswer&)> may_lead = [](const LeadAnswer& answer) { answer(true); };
};

// Leader election on a Lease, by the rules of client-go, so that it can contend with Karpenter. It never
// compares its clock with another's: a Lease has expired once it has been seen unchanged for its duration. A
// leader that cannot renew the Lease gives up some seconds before that, so two never lead at once.
class Election {
 public:
  Election(ElectionConfig config, ApiClient& client);  // Starts at once.
  Election(const Election&) = delete;
  Election& operator=(const Election&) = delete;

  // Contends no more, and hands the Lease back if it holds it.
  void resign(std::function<void()> done);

 private:
  void send(std::string method, std::string body, ApiClient::Done done);
  void attempt();
  void read_and_acquire();
  void observe(Field lease);
  void acquire_or_renew(bool exists, ApiClient::Done done);
  void lead_if_allowed();
  void hand_back(std::function<void()> done);
  void end_attempt(const ApiReply& reply, Duration extra_pause = {});
  void release();
  void lose(const std::string& why);

  ElectionConfig config_;
  ApiClient& client_;
  std::minstd_rand random_;
  // The Lease as last seen.
  std::string json_;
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
