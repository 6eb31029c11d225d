#include "solver/compile/catalog_index.hpp"

#include <algorithm>
#include <utility>

#include "model/hashes.hpp"
#include "model/special_types.hpp"

namespace nodesmith::solver {

CatalogIndex::CatalogIndex(const Catalog& catalog) : catalog_(catalog) {
  Interner<std::pair<const Requirements*, std::string_view>> addresses;
  std::vector<Index> kind_at_address;
  Numbering contents;
  const auto kind_of = [&](const Offering& offering) {
    const OfferingKind kind{offering.requirements.get(), offering.reservation_id};
    const Index address = addresses.intern({kind.labels, kind.reservation});
    if (address < kind_at_address.size()) return kind_at_address[address];
    const Index number = contents.number(hash_of(*kind.labels), [&](Index at) {
      return *kinds_[at].labels == *kind.labels && kinds_[at].reservation == kind.reservation;
    });
    slot_at(kinds_, number) = kind;
    return kind_at_address.emplace_back(number);
  };

  // A type mostly has one price in all zones, so runs of one price are sorted instead of offerings.
  struct Run {
    double price;
    Index first;
    Index end;
  };
  std::vector<Run> runs;
  std::vector<ListedOffering> unsorted;
  for (Index type = 0; type < catalog.types.size(); ++type) {
    overdrawn_.push_back(std::ranges::any_of(catalog.types[type].allocatable,
                                             [](const auto& entry) { return entry.second < 0; }));
    if (specialties_of(catalog.types[type]) != 0) special_types_.push_back(type);
    for (const Offering& offering : catalog.types[type].offerings) {
      if (!offering.reservation_id.empty()) {
        const int count = offering.reservation_count;
        reservations_[offering.reservation_id] =
            std::min(count, reservations_.get(offering.reservation_id, count));
      }
      const Index kind = kind_of(offering);
      if (!offering.available) continue;
      const auto at = static_cast<Index>(unsorted.size());
      if (runs.empty() || runs.back().price != offering.price) runs.push_back({offering.price, at, at});
      ++runs.back().end;
      unsorted.push_back({offering.price, type, kind});
    }
  }
  std::ranges::stable_sort(runs, {}, &Run::price);
  listings_.reserve(unsorted.size());
  for (const Run& run : runs)
    listings_.insert(listings_.end(), unsorted.begin() + run.first, unsorted.begin() + run.end);

  for (const OfferingKind& kind : kinds_) {
    for (const auto& [key, values] : *kind.labels) offering_keys_.emplace_back(key);
  }
  std::ranges::sort(offering_keys_);
  offering_keys_.erase(std::unique(offering_keys_.begin(), offering_keys_.end()), offering_keys_.end());
}

const CatalogIndex::Column& CatalogIndex::column(std::string_view key) {
  if (const auto known = columns_.find(key); known != columns_.end()) return known->second;
  Column& column = columns_[std::string(key)];
  Numbering numbering;
  for (const InstanceType& type : catalog_.types) {
    const ValueSet* values = type.labels.find(key);
    const Index number = numbering.number(values == nullptr ? 0 : hash_of(*values), [&](Index at) {
      const ValueSet* other = column.distinct[at];
      return values == nullptr || other == nullptr ? values == other : *values == *other;
    });
    slot_at(column.distinct, number) = values;
    column.of_type.push_back(number);
  }
  return column;
}

const std::vector<Amount>& CatalogIndex::allocatable(const std::string& resource) {
  std::vector<Amount>& amounts = allocatable_[resource];
  for (std::size_t type = amounts.size(); type < catalog_.types.size(); ++type)
    amounts.push_back(catalog_.types[type].allocatable.get(resource));
  return amounts;
}

const std::vector<Amount>& CatalogIndex::attach_limits(const std::string& driver) {
  std::vector<Amount>& amounts = attach_limits_[driver];
  for (std::size_t type = amounts.size(); type < catalog_.types.size(); ++type)
    amounts.push_back(catalog_.types[type].attach_limits.get(driver, kMostAmount));
  return amounts;
}

CatalogIndex& CatalogMemo::index_of(const std::shared_ptr<const Catalog>& catalog) {
  if (const auto known = indexes_.find(catalog); known != indexes_.end()) return known->second;
  std::erase_if(indexes_, [](const auto& entry) { return entry.first.use_count() == 1; });
  return indexes_.try_emplace(catalog, *catalog).first->second;
}

}  // namespace nodesmith::solver
