#pragma once

#include <functional>
#include <memory>
#include <set>
#include <span>

#include "base/clock.hpp"
#include "cluster/cache.hpp"
#include "cluster/provider.hpp"

namespace nodesmith::kwok {

// What a simulated provider has on offer: a catalog, less the reserved instances that NodeClaims hold, and
// less the offerings that a launch has found to be out of capacity in the last three minutes. It must outlive
// the cache's changes.
class KwokAvailability {
 public:
  // `on_change` is called when catalog() may answer differently.
  KwokAvailability(std::shared_ptr<const Catalog> listed, const Cache& cache, Clock& clock,
                   std::function<void()> on_change);
  KwokAvailability(const KwokAvailability&) = delete;
  KwokAvailability& operator=(const KwokAvailability&) = delete;

  [[nodiscard]] std::shared_ptr<const Catalog> catalog();
  void relist(std::shared_ptr<const Catalog> listed);  // Replaces the catalog, as when prices change.

  struct PricedMachine {
    Machine machine;  // With no provider id.
    double price = 0;
  };
  // Offerings with all the labels of one of `shortages` have no capacity.
  [[nodiscard]] ProviderResult<PricedMachine> buy(const NodeClaimRecord& claim,
                                                  std::span<const Labels> shortages);

 private:
  [[nodiscard]] std::shared_ptr<const Catalog> left_for(const std::string& claim_name) const;
  void changed();

  std::shared_ptr<const Catalog> listed_;
  std::shared_ptr<const Catalog> offered_;  // Null: to be worked out.
  const Cache& cache_;
  Clock& clock_;
  std::function<void()> on_change_;
  bool has_reservations_ = false;
  std::set<Labels> sold_out_;
};

}  // namespace nodesmith::kwok
