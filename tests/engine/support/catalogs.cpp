#include "support/catalogs.hpp"

#include <algorithm>
#include <sstream>

#include "base/text.hpp"

namespace nodesmith::testing {

const InstanceType& type_named(const Catalog& catalog, std::string_view name) {
  return catalog.types.at(std::ranges::find(catalog.types, name, &InstanceType::name) -
                          catalog.types.begin());
}

std::string label_text(const Requirements& labels, std::string_view key) {
  const ValueSet* values = labels.find(key);
  if (values == nullptr) return "<unsaid>";
  return values->listed().empty() ? "<absent>" : join(values->listed(), ",");
}

std::string amounts_text(const Resources& resources) {
  std::vector<std::string> parts;
  for (const auto& [name, amount] : resources)
    parts.push_back(concat(name, '=', format_amount(name, amount)));
  return join(parts, " ");
}

std::vector<std::string> available_offerings(const InstanceType& type) {
  std::vector<std::string> texts;
  for (const Offering& offering : type.offerings) {
    if (!offering.available) continue;
    std::ostringstream text;
    text << label_text(*offering.requirements, label::kZone) << ' '
         << label_text(*offering.requirements, label::kCapacityType) << ' ' << offering.price;
    texts.push_back(text.str());
  }
  return texts;
}

std::vector<std::string> notice_texts(std::span<const Notice> notices) {
  std::vector<std::string> texts;
  for (const Notice& notice : notices) texts.push_back(describe(notice.location, notice.text));
  return texts;
}

}  // namespace nodesmith::testing
