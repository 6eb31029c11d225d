#include "catalog/building.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "base/text.hpp"
#include "model/special_types.hpp"

namespace nodesmith {

double by_brackets(double amount, std::initializer_list<Bracket> brackets, Rounding rounding) {
  double sum = 0;
  double start = 0;
  for (const auto& [end, rate] : brackets) {
    const double part = (std::clamp(amount, start, end) - start) * rate;
    sum += rounding == Rounding::kEachBracketDown ? std::floor(part) : part;
    start = end;
  }
  return sum;
}

Amount reserved_millicores(int vcpus) {
  return static_cast<Amount>(by_brackets(vcpus, {{1, 60}, {2, 10}, {4, 5}, {kNoEnd, 2.5}}));
}

double reserved_mebibytes(int memory_mib, Rounding rounding) {
  return std::floor(by_brackets(
      memory_mib, {{4096, 0.25}, {8192, 0.2}, {16384, 0.1}, {131072, 0.06}, {kNoEnd, 0.02}}, rounding));
}

CloudDaemon cloud_daemon(std::string name, Amount millicores, Amount mebibytes) {
  CloudDaemon daemon{std::move(name), {{std::string(resource::kCpu), millicores}}};
  if (mebibytes > 0) daemon.requests[resource::kMemory] = mebibytes * kMebibyte;
  return daemon;
}

void set_label(Requirements& labels, std::string_view key, std::string_view value) {
  labels.add(key, value.empty() ? ValueSet(Operator::kDoesNotExist, {}) : ValueSet::only(value));
}

std::string label_of(const InstanceType& type, std::string_view key) {
  const ValueSet* values = type.labels.find(key);
  return values != nullptr && values->is_finite() && !values->listed().empty() ? values->listed().front()
                                                                               : "";
}

std::shared_ptr<const Requirements> offering_labels(const Zone& zone, std::string_view capacity,
                                                    Requirements more) {
  more.add(label::kCapacityType, ValueSet::only(capacity));
  more.add(label::kZone, ValueSet::only(zone.name));
  if (!zone.region.empty()) more.add(label::kRegion, ValueSet::only(zone.region));
  return std::make_shared<const Requirements>(std::move(more));
}

Offering make_offering(const std::shared_ptr<const Requirements>& labels, std::optional<double> price,
                       bool is_offered, bool is_estimate) {
  return {.requirements = labels,
          .price = price.value_or(0),
          .available = is_offered && price.has_value(),
          .priced = price.has_value(),
          .estimated = is_estimate && price.has_value()};
}

std::vector<PricedZone> priced_zones(const Cloud& cloud, std::span<const Zone> zones, CatalogCache& cache) {
  std::vector<PricedZone> priced;
  for (const Zone& zone : zones) {
    // A Local Zone has a longer name than its region's own zones, and prices of its own.
    const bool is_foreign =
        zone.region.empty() || zone.name.size() > cloud.zone_name(zone.region, 'a').size();
    priced.push_back(
        {zone, &cache.prices(cloud, zone.region.empty() ? cloud.default_region : zone.region), is_foreign});
  }
  return priced;
}

std::string price_note_of(std::span<const PricedZone> zones) {
  std::set<std::string> notes;
  for (const PricedZone& zone : zones) notes.insert(zone.prices->note);
  return join(std::vector(notes.begin(), notes.end()), "; ");
}

OfferingMaker::OfferingMaker(std::span<const PricedZone> zones, MoreLabels more_labels) {
  for (const PricedZone& priced : zones) {
    const Zone& zone = priced.zone;
    zones_.push_back({priced, offering_labels(zone, capacity_type::kOnDemand, more_labels(zone, false)),
                      offering_labels(zone, capacity_type::kSpot, more_labels(zone, true))});
  }
}

Amount largest_capacity(std::span<const Node* const> nodes, std::string_view resource) {
  Amount most = 0;
  for (const Node* node : nodes) most = std::max(most, node->capacity.get(resource));
  return most;
}

int disk_size_behind(Amount storage, int step_gib) {
  constexpr Amount kLargestDisk = 64 * 1024 * kGibibyte;
  const Amount step = step_gib * kGibibyte;
  return static_cast<int>((std::min(storage, kLargestDisk) + step - 1) / step) * step_gib;
}

Requirement no_fractional_gpus(std::string_view prefix) {
  Requirement others{std::string(label::kInstanceType), Operator::kNotIn, {}};
  for (const std::string_view name : kFractionalGpuTypes) {
    if (name.starts_with(prefix)) others.values.emplace_back(name);
  }
  return others;
}

Requirement own_values(std::string_view key, std::span<const InstanceType* const> types) {
  std::set<std::string> values;
  for (const InstanceType* type : types) values.insert(label_of(*type, key));
  values.erase("");
  return {std::string(key), Operator::kIn, {values.begin(), values.end()}};
}

Requirement widened(std::string_view key, std::span<const InstanceType* const> types,
                    const Requirement& current, std::initializer_list<std::string_view> general) {
  Requirement own = own_values(key, types);
  const auto is_general = [&](const std::string& value) {
    return std::ranges::count(general, value) + std::ranges::count(current.values, value) > 0;
  };
  if (!std::ranges::all_of(own.values, is_general)) return own;
  std::set<std::string> all(own.values.begin(), own.values.end());
  all.insert(current.values.begin(), current.values.end());
  own.values.assign(all.begin(), all.end());
  return own;
}

}  // namespace nodesmith
