#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "document/field.hpp"
#include "kube/client.hpp"

namespace nodesmith::kube {

// A Lease that has a holder and has not expired.
struct HeldLease {
  std::string key;  // `namespace/name`.
  std::string holder;
  bool renewed = false;         // Since it was taken. Until then, its holder may yet hand it back.
  bool seen_to_change = false;  // Until then, its holder may be long gone.
};

// Follows the Leases of some names in all namespaces. As in an election, one has expired once it has been
// seen unchanged for its duration.
class OtherLeases {
 public:
  // The Lease `own_key` is left out.
  OtherLeases(std::vector<std::string> names, std::string own_key, ApiClient& client);
  OtherLeases(const OtherLeases&) = delete;
  OtherLeases& operator=(const OtherLeases&) = delete;

  // `done` runs once all that was written before this call has been read, or with the reason why it has not.
  using Done = std::function<void(const std::string& error)>;
  void read(Done done);

  // One of them, and a renewed one if there is any.
  [[nodiscard]] std::optional<HeldLease> held() const;

 private:
  struct ObservedLease {
    HeldLease lease;
    std::string renew_time;
    std::string transitions;
    std::uint64_t serial = 0;
    bool expired = false;
  };

  void read_name(std::size_t index);
  void finish(const std::string& error);
  void observe(Field lease);

  std::vector<std::string> names_;
  std::string own_key_;
  ApiClient& client_;
  // A Lease that is deleted stays its holder's until it would have expired.
  std::map<std::string, ObservedLease> seen_;
  // One read at a time, or a late reply would look like a change.
  std::vector<Done> reading_;
  std::vector<Done> waiting_;
};

}  // namespace nodesmith::kube
