#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "controller/state/context.hpp"

namespace nodesmith::controller {

// What the pools can launch: the provider's catalogs, with overlays applied.
class PoolCatalogs {
 public:
  struct OfPool {
    NodePool pool;                         // With its catalog, which is empty while the provider has none.
    std::shared_ptr<const Catalog> plain;  // Before overlays; null while the provider has none.
    bool launches = false;                 // It is ready, not being deleted and not paused.
  };

  explicit PoolCatalogs(Context& context);

  // For when the provider's catalogs change.
  void refresh();
  void on_change(std::function<void()> listener) { listeners_.push_back(std::move(listener)); }

  [[nodiscard]] const std::map<std::string, OfPool, std::less<>>& pools();
  [[nodiscard]] const OfPool* of(std::string_view pool) { return find_in(pools(), pool); }
  // Its pool's, or else its NodeClass's. May be null.
  [[nodiscard]] std::shared_ptr<const Catalog> catalog_of(const NodeClaimRecord& claim);

  // A claim was refused, or has come to no node that takes pods. If that happens again before one of the
  // pool's later nodes has taken a pod, the pool launches nothing for a while, and for longer each time.
  void note_failure(const NodeClaimRecord& claim, const std::string& cause, Duration least_pause = {});
  [[nodiscard]] bool is_failing(std::string_view pool) const;
  // For each pool that is paused: why.
  [[nodiscard]] std::vector<std::string> pauses() const;

  // These two make a pool Ready.
  [[nodiscard]] Condition validation_of(const PoolRecord& pool) const;
  [[nodiscard]] Condition class_readiness_of(const PoolRecord& pool) const;
  [[nodiscard]] Condition validation_of_overlay(const CustomRecord& overlay);

 private:
  struct Failures {
    int count = 0;
    Time last;
    Time paused_until;
    std::string cause;
  };

  void note_success(const PodRecord& pod);
  [[nodiscard]] std::string error_in(const PoolSpec& spec) const;
  void overlay_catalogs();

  Context& context_;
  std::optional<std::map<std::string, OfPool, std::less<>>> pools_;
  std::map<std::string, std::pair<std::string, std::string>> overlay_errors_;  // A reason and a message.
  std::map<std::string, Failures, std::less<>> failures_;                      // By pool.
  std::vector<std::function<void()>> listeners_;
};

// A pool with this catalog launches nothing.
[[nodiscard]] std::shared_ptr<const Catalog> empty_catalog();

}  // namespace nodesmith::controller
