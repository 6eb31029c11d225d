#include "loader/repricer.hpp"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "catalog/filter.hpp"
#include "document/json_text.hpp"
#include "model/instance_types.hpp"

namespace nodesmith {
namespace {

std::string describe(const PriceEdit& edit) {
  std::vector<std::string> parts;
  for (const auto& [key, values] : edit.offerings) parts.push_back(describe(key, values));
  return concat("Prices", parts.empty() ? "" : " for ", join(parts, " and "),
                edit.is_factor ? " were multiplied by " : " were set to ", json_number(edit.value), '.');
}

void apply_to(const PriceEdit& edit, Catalog& catalog) {
  bool any = false;
  for (InstanceType& type : catalog.types) {
    for (Offering& offering : type.offerings) {
      if (!offering.priced || !may_meet(catalog, type, offering, edit.offerings)) continue;
      offering.price = std::min(edit.is_factor ? offering.price * edit.value : edit.value, kMostPrice);
      any = true;
    }
  }
  if (!any) return;
  std::string& note = catalog.price_note;
  if (!note.empty()) note += note.ends_with('.') ? " " : ". ";
  note += describe(edit);
}

}  // namespace

std::shared_ptr<const Catalog> Repricer::apply(const std::shared_ptr<const Catalog>& catalog) {
  if (edits_.empty() || !catalog) return catalog;
  std::shared_ptr<const Catalog>& changed = changed_[catalog];
  if (!changed) {
    Catalog copy = *catalog;
    for (const PriceEdit& edit : edits_) apply_to(edit, copy);
    changed = std::make_shared<const Catalog>(std::move(copy));
  }
  return changed;
}

}  // namespace nodesmith
