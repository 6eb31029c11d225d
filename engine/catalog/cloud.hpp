#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/sorted_map.hpp"
#include "document/source.hpp"

// A cloud's regions and zones, and what its instance types cost there.
namespace nodesmith {

inline constexpr double kHoursInMonth = 730;

// Where nodes may be launched.
struct Zone {
  std::string name;
  std::string id;      // EC2's name for it in all accounts. Empty if unknown.
  std::string region;  // Empty if unknown.

  auto operator<=>(const Zone&) const = default;
};

// One type in one region. Prices are for an hour, and absent if unknown.
struct TypePrices {
  std::optional<double> on_demand;
  std::optional<double> spot;
  bool on_demand_is_estimate = false;
  bool spot_is_estimate = false;
  std::string zones;  // The last characters of the names of those that offer it. Empty: all.
};

struct PriceList {
  std::string region;
  std::vector<std::string> zones;
  std::string note;          // Whose prices these are, and of when.
  bool is_stand_in = false;  // They are another region's.
  SortedMap<double> disks;   // For a month, by kind.
  SortedMap<TypePrices> types;

  // A zone that the list does not know offers every type.
  [[nodiscard]] bool offers(const TypePrices& type, std::string_view zone) const;
  // For an hour of so many units of a kind of disk.
  [[nodiscard]] std::optional<double> disk_price(std::string_view kind, double units) const;
};

struct Cloud {
  std::string_view name;   // As in the price cache.
  std::string_view title;  // For messages.
  std::string_view default_region;
  std::string_view usual_zones;     // The last characters of a region's first three.
  std::string_view zone_separator;  // Between the region and that character.
  // Empty if it cannot be a zone of this cloud.
  std::string (*region_of)(std::string_view zone);
  std::string_view price_table;

  [[nodiscard]] std::string zone_name(std::string_view region, char last) const;
  // Whether the name has the form of one of its regions, known or not.
  [[nodiscard]] bool could_have(std::string_view region) const;
  [[nodiscard]] bool has_prices_for(std::string_view region) const;
  [[nodiscard]] std::vector<std::string> regions() const;  // Those with built-in prices.

  // The built-in prices. For a region that has none, those of the default region stand in, as estimates.
  [[nodiscard]] PriceList prices(std::string_view region) const;
  // The same, with those of a file that `nodesmith prices update` wrote in their place. Throws InputError.
  [[nodiscard]] PriceList prices(std::string_view region, const Source& refreshed) const;
};

}  // namespace nodesmith
