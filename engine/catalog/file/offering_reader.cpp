#include "catalog/file/offering_reader.hpp"

#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "base/text.hpp"
#include "catalog/ec2/labels.hpp"
#include "catalog/kwok/catalog.hpp"
#include "document/scalars.hpp"
#include "manifests/values.hpp"
#include "model/instance_types.hpp"

namespace nodesmith::kwok {
namespace {

void read_offering_price(Field entry, Offering& offering) {
  const Field price = entry["Price"];
  if (!price && offering.available) price.fail("an available offering needs a price; write 0 if it is free");
  offering.priced = static_cast<bool>(price);
  if (price) offering.price = read_price(price);
  offering.estimated = entry["Estimated"].boolean_or(false);
}

void check_capacity_types(Field entry, const Requirements& labels, Notices& notices) {
  const ValueSet* values = labels.find(label::kCapacityType);
  if (values == nullptr || !values->is_finite()) return;
  if (values->listed().size() > 1 && values->allows(capacity_type::kReserved)) {
    entry.fail("a reserved offering cannot be of another capacity type too");
  }
  for (const std::string& value : values->listed()) {
    if (std::ranges::find(kCapacityTypes, value) != kCapacityTypes.end()) continue;
    notices.warn("unknown capacity types", entry.location(),
                 concat("the capacity type ", in_quotes(value), " is none of on-demand, spot and reserved",
                        suggestion(value, kCapacityTypes)));
  }
}

}  // namespace

double read_price(Field price) {
  const double value = price.number() + 0.0;  // Makes -0 a plain 0.
  if (value < 0) price.fail("a price cannot be negative");
  if (value > kMostPrice) price.fail("a price cannot be above 1e12");
  return value;
}

std::vector<Offering> OfferingReader::read(Field list, std::string_view type_name) {
  constexpr std::array<std::string_view, 7> kKeys{
      "Price", "Available", "Requirements", "ReservationCapacity", "capacityType", "zone", "Estimated"};
  std::vector<Offering> offerings;
  for (const Field entry : list.items()) {
    entry.warn_of_typos(kKeys, notices_);
    Offering& offering = offerings.emplace_back();
    offering.requirements = share(read_labels_of(entry));
    offering.available = entry["Available"].boolean_or(true);
    read_offering_price(entry, offering);
    const ValueSet* capacity = offering.requirements->find(label::kCapacityType);
    if (capacity != nullptr && capacity->is_finite() && capacity->allows(capacity_type::kReserved)) {
      read_reservation(entry, concat(type_name, '#', offerings.size()), offering);
    }
  }
  return offerings;
}

Requirements OfferingReader::read_labels_of(Field entry) {
  Requirements labels = read_requirements(entry["Requirements"], LabelDialect::kCatalog, notices_);
  if (const Field zone = entry["zone"]) labels.add(label::kZone, ValueSet::only(read_label_value(zone)));
  if (const Field capacity = entry["capacityType"])
    labels.add(label::kCapacityType, ValueSet::only(read_label_value(capacity)));
  for (const auto& [key, values] : labels) {
    if (values.is_empty()) entry.fail(concat("no value of ", key, " meets this offering's requirements"));
  }
  check_capacity_types(entry, labels, notices_);
  return labels;
}

void OfferingReader::read_reservation(Field entry, std::string unnamed_id, Offering& offering) {
  offering.reservation_id = std::move(unnamed_id);
  for (const std::string_view key : {aws::kReservationIdLabel, kReservationIdLabel}) {
    const ValueSet* ids = offering.requirements->find(key);
    if (ids == nullptr || ids->allows_absent()) continue;
    if (!ids->is_finite() || ids->listed().size() != 1)
      entry.fail(concat("a reserved offering has one ", key));
    offering.reservation_id = ids->listed().front();
  }
  const Field count = entry["ReservationCapacity"];
  if (!count && offering.available) {
    notices_.warn("reservations without a count", count.location(),
                  "a reserved offering without a count is never used");
  }
  offering.reservation_count = count.int_or(0, 0);
  offering.available = offering.available && offering.reservation_count > 0;
}

std::shared_ptr<const Requirements> OfferingReader::share(Requirements requirements) {
  const auto [entry, is_new] = shared_.try_emplace(std::move(requirements));
  if (is_new) entry->second = std::make_shared<const Requirements>(entry->first);
  return entry->second;
}

bool OfferingReader::defines(std::string_view key) const {
  return std::ranges::any_of(shared_, [key](const auto& entry) { return entry.first.find(key) != nullptr; });
}

}  // namespace nodesmith::kwok
