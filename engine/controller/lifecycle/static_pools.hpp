#pragma once

#include <string>
#include <vector>

#include "cluster/work_queue.hpp"
#include "controller/state/launcher.hpp"
#include "controller/state/nominations.hpp"

namespace nodesmith::controller {

// Keeps each pool that has `replicas` at that many claims.
class StaticPools {
 public:
  StaticPools(Context& context, PoolCatalogs& catalogs, Launcher& launcher, Nominations& nominations);

 private:
  void reconcile(const std::string& name);
  void grow(const NodePool& pool, std::int64_t have, std::int64_t with_deleting);
  void shrink(const NodePool& pool, std::vector<NodeClaimPtr> claims);

  Context& context_;
  PoolCatalogs& catalogs_;
  Launcher& launcher_;
  Nominations& nominations_;
  WorkQueue queue_;
};

}  // namespace nodesmith::controller
