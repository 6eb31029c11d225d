#pragma once

#include <string_view>
#include <vector>

#include "catalog/cloud.hpp"
#include "catalog/ec2/facts.hpp"

namespace nodesmith::aws {

[[nodiscard]] const Cloud& cloud();

// EC2's hardware, as built into the engine.
class EmbeddedFacts {
 public:
  [[nodiscard]] static const EmbeddedFacts& get();

  // Those of the default region, with the ids of one account: others pair names and ids differently.
  [[nodiscard]] const std::vector<Zone>& zones() const { return zones_; }
  [[nodiscard]] const std::vector<TypeFacts>& types() const { return types_; }  // By name.
  [[nodiscard]] const TypeFacts* type(std::string_view name) const;             // Or null.

  // A zone of the default region is known by its id, and any other by its name.
  [[nodiscard]] ZoneListing listing(const PriceList& prices, std::string_view type, const Zone& zone) const;

 private:
  EmbeddedFacts();

  std::vector<Zone> zones_;
  std::vector<TypeFacts> types_;
};

}  // namespace nodesmith::aws
