#pragma once

#include <any>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "catalog/cloud.hpp"
#include "model/catalog.hpp"

namespace nodesmith {

// The price lists and the catalogs of one input, each made once. An edited copy of the input copies the
// cache, and so shares them.
class CatalogCache {
 public:
  // Where to look for `CLOUD/REGION.json`. Empty: nowhere.
  std::string price_folder;
  // The text of each that was found, by its path. It is stored with a problem, so that an edit keeps the
  // problem's prices on any machine and on any day.
  SortedMap<std::string> refreshed_prices;

  // Throws InputError if a refreshed file is damaged.
  [[nodiscard]] const PriceList& prices(const Cloud& cloud, std::string_view region);

  // What `build` gave for an equal `spec`, or gives now.
  template <typename Spec>
  [[nodiscard]] std::shared_ptr<const Catalog> catalog(const Spec& spec, auto build) {
    for (const auto& [built_for, built] : catalogs_) {
      if (const auto* other = std::any_cast<Spec>(&built_for); other != nullptr && *other == spec)
        return built;
    }
    auto built = std::make_shared<const Catalog>(build());
    catalogs_.emplace_back(spec, built);
    return built;
  }

 private:
  std::map<std::string, std::shared_ptr<const PriceList>> lists_;
  std::vector<std::pair<std::any, std::shared_ptr<const Catalog>>> catalogs_;
};

}  // namespace nodesmith
