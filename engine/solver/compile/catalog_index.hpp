#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "model/catalog.hpp"
#include "model/pod.hpp"

namespace nodesmith::solver {

// A catalog with its repetition taken out, so that a pool checks each distinct label once.
class CatalogIndex {
 public:
  // Offerings with the same labels and reservation.
  struct OfferingKind {
    const Requirements* labels = nullptr;
    std::string_view reservation;
  };
  struct ListedOffering {
    double price = 0;
    Index type = kNone;
    Index kind = kNone;
  };
  // What the types say of one key.
  struct Column {
    std::vector<const ValueSet*> distinct;  // Null: the type is silent.
    std::vector<Index> of_type;
  };

  explicit CatalogIndex(const Catalog& catalog);

  [[nodiscard]] const std::vector<OfferingKind>& kinds() const { return kinds_; }
  // The available offerings, cheapest first, and then in the catalog's order.
  [[nodiscard]] const std::vector<ListedOffering>& listings() const { return listings_; }
  [[nodiscard]] const std::vector<std::string_view>& offering_keys() const { return offering_keys_; }
  [[nodiscard]] const SortedMap<int>& reservations() const { return reservations_; }
  const Column& column(std::string_view key);
  // These are by type. The references stay valid.
  const std::vector<Amount>& allocatable(const std::string& resource);
  const std::vector<Amount>& attach_limits(const std::string& driver);
  [[nodiscard]] const std::vector<bool>& overdrawn() const { return overdrawn_; }
  // The types that have specialties.
  [[nodiscard]] const std::vector<Index>& special_types() const { return special_types_; }

 private:
  const Catalog& catalog_;
  std::vector<OfferingKind> kinds_;
  std::vector<ListedOffering> listings_;
  std::vector<std::string_view> offering_keys_;  // Sorted.
  SortedMap<int> reservations_;
  std::map<std::string, Column, std::less<>> columns_;
  std::map<std::string, std::vector<Amount>> allocatable_;
  std::map<std::string, std::vector<Amount>> attach_limits_;
  std::vector<bool> overdrawn_;  // Its kubelet reserves more of something than it has.
  std::vector<Index> special_types_;
};

// Keeps the index of each catalog for as long as anyone else holds the catalog.
class CatalogMemo {
 public:
  [[nodiscard]] CatalogIndex& index_of(const std::shared_ptr<const Catalog>& catalog);

 private:
  std::map<std::shared_ptr<const Catalog>, CatalogIndex> indexes_;
};

}  // namespace nodesmith::solver
