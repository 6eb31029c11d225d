#pragma once

#include <deque>
#include <map>
#include <string>

#include "cluster/work_queue.hpp"
#include "controller/state/nominations.hpp"
#include "controller/state/pool_catalogs.hpp"

namespace nodesmith::controller {

// Keeps each pool's hash and status.
class Pools {
 public:
  Pools(Context& context, PoolCatalogs& catalogs, Nominations& nominations);

  // How one of its claims fared: `failure` is the reason, or empty if its node registered.
  void note_registration(const NodeClaimRecord& claim, const std::string& failure);

 private:
  struct Registration {
    std::string claim_uid;
    std::string failure;
  };

  void reconcile(const std::string& name);
  // Returns whether it made a call.
  bool write_hash(const PoolRecord& pool);
  void note_health(const PoolRecord& pool, PoolStatus& status);
  [[nodiscard]] PoolStatus status_of(const PoolRecord& pool) const;
  void add_up(const PoolRecord& pool, PoolStatus& status) const;

  Context& context_;
  PoolCatalogs& catalogs_;
  Nominations& nominations_;
  WorkQueue queue_;
  std::map<std::string, std::deque<Registration>> registrations_;  // By pool: the last few.
  std::map<std::string, PoolStatus> written_;                      // By pool.
};

}  // namespace nodesmith::controller
