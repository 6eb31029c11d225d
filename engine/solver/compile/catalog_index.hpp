#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "model/catalog.hpp"
#include "model/pod.hpp"

namespace nodesmith::solver {

// A catalog with its repetition taken out, so that a pool judges each distinct label once.
class CatalogIndex {
 public:
  // Offerings with the same labels and reservation.
  struct Kind {
    const Requirements* labels = nullptr;
    std::string_view reservation;
  };
  struct Listing {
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

  [[nodiscard]] const std::vector<Kind>& kinds() const { return kinds_; }
  // The available offerings, cheapest first, and then in the catalog's order.
  [[nodiscard]] const std::vector<Listing>& listings() const { return listings_; }
  [[nodiscard]] const std::vector<std::string_view>& offering_keys() const { return offering_keys_; }
  [[nodiscard]] const SortedMap<int>& reservations() const { return reservations_; }
  const Column& column(std::string_view key);

 private:
  const Catalog& catalog_;
  std::vector<Kind> kinds_;
  std::vector<Listing> listings_;
  std::vector<std::string_view> offering_keys_;  // Sorted.
  SortedMap<int> reservations_;
  std::map<std::string, Column, std::less<>> columns_;
};

}  // namespace nodesmith::solver
