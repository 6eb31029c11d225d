#pragma once

#include <map>
#include <memory>
#include <span>

#include "model/catalog.hpp"

namespace nodesmith {

struct PriceEdit {
  Requirements offerings;
  double value = 1;
  bool is_factor = true;  // Otherwise the value is the new price.
};

// Applies price changes, in order. What shared a catalog shares the changed one.
class Repricer {
 public:
  explicit Repricer(std::span<const PriceEdit> edits) : edits_(edits) {}

  // Null stays null. An offering with no known price keeps none.
  [[nodiscard]] std::shared_ptr<const Catalog> apply(const std::shared_ptr<const Catalog>& catalog);

 private:
  std::span<const PriceEdit> edits_;
  std::map<std::shared_ptr<const Catalog>, std::shared_ptr<const Catalog>> changed_;
};

}  // namespace nodesmith
