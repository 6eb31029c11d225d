#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "controller/common/context.hpp"

namespace nodesmith::controller {

// What the pools can launch: the provider's catalogs, with overlays applied.
class Supply {
 public:
  struct OfPool {
    NodePool pool;                         // With its catalog, which is empty while the provider has none.
    std::shared_ptr<const Catalog> plain;  // Before overlays; null while the provider has none.
    bool launches = false;                 // It is ready, and not being deleted.
  };

  explicit Supply(Context& context);

  // For when the provider's catalogs change.
  void refresh();
  void on_change(std::function<void()> listener) { listeners_.push_back(std::move(listener)); }

  [[nodiscard]] const std::map<std::string, OfPool, std::less<>>& pools();
  [[nodiscard]] const OfPool* of(std::string_view pool) { return find_in(pools(), pool); }
  // Its pool's, or else its NodeClass's. May be null.
  [[nodiscard]] std::shared_ptr<const Catalog> catalog_of(const ClaimRecord& claim);

  // These two make a pool Ready.
  [[nodiscard]] Condition validation_of(const PoolRecord& pool) const;
  [[nodiscard]] Condition class_readiness_of(const PoolRecord& pool) const;
  [[nodiscard]] Condition validation_of_overlay(const CustomRecord& overlay);

 private:
  [[nodiscard]] std::string fault_of(const PoolSpec& spec) const;
  void overlay_catalogs();

  Context& context_;
  std::optional<std::map<std::string, OfPool, std::less<>>> pools_;
  std::map<std::string, std::pair<std::string, std::string>> overlay_faults_;  // A reason and a message.
  std::vector<std::function<void()>> listeners_;
};

// A pool with this catalog launches nothing.
[[nodiscard]] std::shared_ptr<const Catalog> empty_catalog();

}  // namespace nodesmith::controller
