#include "catalog/cache.hpp"

#include <algorithm>
#include <filesystem>

#include "base/text.hpp"
#include "document/json_text.hpp"
#include "document/parse.hpp"

namespace nodesmith {

const PriceList& CatalogCache::prices(const Cloud& cloud, std::string_view region) {
  const std::string file = concat('/', cloud.name, '/', region, ".json");
  std::shared_ptr<const PriceList>& list = lists_[file];
  if (list) return *list;
  try {
    // A node's label may name any region, so only a well-formed one becomes part of a path.
    if (std::error_code unreadable; !price_folder.empty() && cloud.could_have(region) &&
                                    std::filesystem::is_regular_file(price_folder + file, unreadable)) {
      std::string& text = refreshed_prices[price_folder + file];
      for (const Document& document : parse_documents(Source::of_path(price_folder + file)))
        text += to_json(document.root());
    }
    const auto found = std::ranges::find_if(refreshed_prices,
                                            [&](const auto& entry) { return entry.first.ends_with(file); });
    list = std::make_shared<const PriceList>(
        found == refreshed_prices.end() ? cloud.prices(region)
                                        : cloud.prices(region, Source::of_text(found->first, found->second)));
  } catch (const InputError& error) {
    throw InputError(error.location(), concat(error.complaint(), "; `nodesmith prices update --region ",
                                              region, "` writes it anew"));
  }
  return *list;
}

}  // namespace nodesmith
