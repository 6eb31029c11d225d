#include "catalog/cloud.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "catalog/cells.hpp"
#include "document/field.hpp"
#include "document/parse.hpp"
#include "model/instance_types.hpp"

namespace nodesmith {
namespace {

constexpr std::string_view kRegionHeading = "\n@region ";
constexpr int kPriceFileVersion = 1;

// From after the region's name to the next heading. Empty if the table lacks the region.
std::string_view section_of(std::string_view table, std::string_view region) {
  const std::string heading = concat(kRegionHeading, region, ' ');
  // `@` starts only headings, so this skips from one to the next.
  for (auto at = table.find('@'); at != std::string_view::npos; at = table.find('@', at + 1)) {
    if (!table.substr(at - 1).starts_with(heading)) continue;
    table.remove_prefix(at - 1 + heading.size());
    return table.substr(0, table.find('@'));
  }
  return {};
}

struct BuiltInPrices {
  PriceList list;
  std::string date;
  std::string spot_date;
};

BuiltInPrices read_built_in(const Cloud& cloud, std::string_view region) {
  std::string_view section = section_of(cloud.price_table, region);
  const bool is_stand_in = section.empty();
  if (is_stand_in) section = section_of(cloud.price_table, cloud.default_region);
  Cells heading(section.substr(0, section.find('\n')), ' ');
  const std::string_view zones = heading.text();
  BuiltInPrices read{{.region = std::string(region), .is_stand_in = is_stand_in},
                     std::string(heading.text()),
                     std::string(heading.text())};
  for (const char last : is_stand_in ? cloud.usual_zones : zones)
    read.list.zones.push_back(cloud.zone_name(region, last));
  while (!heading.done()) {
    Cells disk(heading.text(), '=');
    const std::string_view kind = disk.text();
    read.list.disks[kind] = disk.number<double>().value_or(0);
  }
  for_each_row(section.substr(section.find('\n') + 1), [&](Cells& cells) {
    TypePrices& type = read.list.types[cells.text()];
    type.on_demand_is_estimate = cells.take('~') || is_stand_in;
    type.on_demand = cells.number<double>();
    type.spot = cells.number<double>();
    type.spot_is_estimate = is_stand_in;
    if (!is_stand_in) type.zones = cells.text();
  });
  return read;
}

std::optional<double> read_refreshed_price(Field price) {
  if (!price) return std::nullopt;
  if (price.number() <= 0 || price.number() > kMostPrice) price.fail("expected a price above 0");
  return price.number();
}

void check_price_file(Field root, const Cloud& cloud, std::string_view region) {
  if (root["formatVersion"].integer(1) > kPriceFileVersion)
    root["formatVersion"].fail("this format needs a newer nodesmith");
  if (root["cloud"].text() != cloud.name) root["cloud"].fail_expecting(cloud.name);
  if (root["region"].text() != region) root["region"].fail_expecting(region);
  if (root["prices"].required().entries().empty()) root["prices"].fail("is empty");
}

}  // namespace

bool PriceList::offers(const TypePrices& type, std::string_view zone) const {
  return type.zones.empty() || std::ranges::find(zones, zone) == zones.end() ||
         type.zones.find(zone.back()) != std::string::npos;
}

std::optional<double> PriceList::disk_price(std::string_view kind, double units) const {
  const double* monthly = disks.find(kind);
  return monthly != nullptr ? std::optional(*monthly * units / kHoursInMonth) : std::nullopt;
}

std::string Cloud::zone_name(std::string_view region, char last) const {
  return concat(region, zone_separator, last);
}

bool Cloud::could_have(std::string_view region) const {
  return !region.empty() && region_of(zone_name(region, usual_zones.front())) == region;
}

bool Cloud::has_prices_for(std::string_view region) const { return !section_of(price_table, region).empty(); }

std::vector<std::string> Cloud::regions() const {
  std::vector<std::string> names;
  for (auto at = price_table.find(kRegionHeading); at != std::string_view::npos;
       at = price_table.find(kRegionHeading, at + 1))
    names.emplace_back(Cells(price_table.substr(at + kRegionHeading.size()), ' ').text());
  return names;
}

PriceList Cloud::prices(std::string_view region) const {
  auto [list, date, spot_date] = read_built_in(*this, region);
  list.note = concat("USD for Linux in ", list.is_stand_in ? default_region : region, " on ", date,
                     ", and spot as recorded on ", spot_date);
  if (list.is_stand_in) list.note += concat("; they are estimates for ", region);
  return std::move(list);
}

PriceList Cloud::prices(std::string_view region, const Source& refreshed) const {
  const std::vector<Document> documents = parse_documents(refreshed);
  if (documents.size() != 1) throw InputError({.file = refreshed.name}, "expected one JSON object");
  const Field root = documents.front().root();
  check_price_file(root, *this, region);

  auto [list, date, spot_date] = read_built_in(*this, region);
  const bool has_spot = static_cast<bool>(root["spotDate"]);
  // What the cloud no longer lists may still be running, so it keeps its old price.
  for (const auto& [type, old] : SortedMap(list.types)) {
    list.types[type].on_demand_is_estimate = true;
    list.types[type].spot_is_estimate = has_spot || old.spot_is_estimate;
  }
  for (const Field entry : root["prices"].entries()) {
    TypePrices& type = list.types[entry.key()];
    if (const auto price = read_refreshed_price(entry["onDemand"])) {
      type.on_demand = price;
      type.on_demand_is_estimate = false;
    }
    if (const auto price = read_refreshed_price(entry["spot"])) {
      type.spot = price;
      type.spot_is_estimate = false;
    }
  }
  list.note =
      concat("USD for Linux in ", region, " on ", root["date"].string(), ", from ", root["source"].string(),
             ", and spot as recorded on ", root["spotDate"].string_or(spot_date));
  if (list.is_stand_in && !has_spot) list.note += concat(" in ", default_region);
  list.is_stand_in = false;
  return std::move(list);
}

}  // namespace nodesmith
