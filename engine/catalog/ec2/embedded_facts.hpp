#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "catalog/ec2/facts.hpp"

namespace nodesmith::aws {

// One region of EC2 on one day, as built into the engine.
class EmbeddedFacts {
 public:
  [[nodiscard]] static const EmbeddedFacts& get();

  [[nodiscard]] const std::string& region() const { return region_; }
  // With the ids of one account: others pair names and ids differently.
  [[nodiscard]] const std::vector<Zone>& zones() const { return zones_; }
  [[nodiscard]] const std::vector<TypeFacts>& types() const { return types_; }
  [[nodiscard]] std::string price_note() const;

  // `type` is a position in types(). A zone is known by its id; any other is taken to offer every type that
  // some known zone offers.
  [[nodiscard]] ZoneListing listing(std::size_t type, const Zone& zone) const;

 private:
  struct Sale {
    std::uint32_t zone_bits = 0;  // By position in zones_.
    std::optional<double> price;
    int spot_saving_percent = 0;
  };
  class Cells;

  EmbeddedFacts();
  [[nodiscard]] static TypeFacts read_type(Cells& cells);
  [[nodiscard]] Sale read_sale(Cells& cells) const;

  std::string region_;
  std::string on_demand_date_;
  std::string spot_date_;
  std::vector<Zone> zones_;
  std::vector<TypeFacts> types_;
  std::vector<Sale> sales_;  // Parallel to types_.
};

}  // namespace nodesmith::aws
