#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "catalog/ec2/facts.hpp"
#include "providers/aws/api/client.hpp"

namespace nodesmith::aws {

// What the account can buy in its region. A refresh that fails leaves what was known, and prices start as the
// embedded ones.
class Region {
 public:
  explicit Region(AwsClient& client);

  void refresh_types(const Completion& done);  // And the zones that offer them.
  void refresh_on_demand_prices(const Completion& done);
  void refresh_spot_prices(Time now, const Completion& done);

  // Rises with each refresh that succeeds.
  [[nodiscard]] std::uint64_t version() const { return version_; }
  [[nodiscard]] const std::vector<TypeFacts>& types() const { return types_; }  // By name.
  [[nodiscard]] const TypeFacts* type(const std::string& name) const;
  [[nodiscard]] ZoneListing listing(const std::string& type, const std::string& zone) const;
  // Whether the embedded on-demand prices stand in for the region's.
  [[nodiscard]] bool has_stand_in_prices() const { return on_demand_.empty(); }
  [[nodiscard]] bool estimates_spot_prices() const;
  [[nodiscard]] std::string price_note() const;

 private:
  using Prices = std::map<std::string, double>;
  using Sale = std::pair<std::string, std::string>;  // A type and a zone.

  AwsClient& client_;
  PriceList embedded_;
  std::uint64_t version_ = 0;
  std::vector<TypeFacts> types_;
  std::set<Sale> offered_;
  Prices on_demand_;
  std::map<Sale, double> spot_;
};

}  // namespace nodesmith::aws
