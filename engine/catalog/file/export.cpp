#include "catalog/file/export.hpp"

#include <algorithm>
#include <map>
#include <span>
#include <vector>

#include "base/text.hpp"
#include "catalog/file/reader.hpp"
#include "catalog/kwok/catalog.hpp"
#include "document/json_text.hpp"
#include "manifests/objects/resource_slices.hpp"
#include "model/instance_types.hpp"
#include "model/nvidia_gpus.hpp"

// The layout is made for people who edit: a label, a price or a requirement has a line to itself, which no
// general JSON printer gives.
namespace nodesmith {
namespace {

using Lines = std::vector<std::string>;

std::string json(std::string_view text) { return json_string(text); }
std::string json(Lines texts) {
  for (std::string& text : texts) text = json(text);
  return concat('[', join(texts, ","), ']');
}

std::string member(std::string_view key, std::string_view text) { return concat(json(key), ": ", text); }

// `brackets` around the lines, for a block that opens `depth` levels deep.
std::string block(std::string_view brackets, const Lines& lines, std::size_t depth) {
  if (lines.empty()) return std::string(brackets);
  const std::string margin = concat('\n', std::string(2 * depth, ' '));
  return concat(brackets[0], margin, "  ", join(lines, concat(',', margin, "  ")), margin, brackets[1]);
}

std::string resources_text(const Resources& resources, const SortedMap<Amount>& attach_limits = {}) {
  Lines members;
  for (const auto& [name, amount] : resources)
    members.push_back(member(name, json(format_amount(name, amount))));
  for (const auto& [driver, limit] : attach_limits) {
    members.push_back(member(concat(kAttachLimitPrefix, driver), json(std::to_string(limit))));
  }
  return concat('{', join(members, ", "), '}');
}

std::string daemons_text(const Catalog& catalog) {
  Lines entries;
  for (const auto& [name, requests, is_static] : catalog.daemons) {
    entries.push_back(concat('{', member("name", json(name)), ", ",
                             member("requests", resources_text(requests)),
                             is_static ? concat(", ", member("static", "true")) : "", '}'));
  }
  return block("[]", entries, 2);
}

DeviceList list_of(const std::shared_ptr<const DeviceSet>& devices) {
  return devices ? static_cast<const DeviceList&>(*devices) : DeviceList();
}

std::string slices_text(const DeviceList& devices) {
  Lines slices = drivers_of(devices);
  for (std::string& slice : slices) slice = concat('{', devices_json(devices, slice), '}');
  return block("[]", slices, 2);
}

std::vector<std::string> values_of(const InstanceType& type, std::string_view key) {
  const ValueSet* values = type.labels.find(key);
  return values != nullptr ? values->listed() : std::vector<std::string>();
}

std::string labels_text(const InstanceType& type, const Labels& defaults) {
  Lines members;
  for (const auto& [key, set] : type.labels) {
    if (key == label::kInstanceType || key == label::kArch || key == label::kOs) continue;
    std::vector<std::string> values = set.listed();
    std::ranges::stable_partition(
        values, [first = defaults.get(key)](const std::string& value) { return value == first; });
    members.push_back(member(key, values.empty()       ? "null"
                                  : values.size() == 1 ? json(values[0])
                                                       : json(values)));
  }
  return block("{}", members, 2);
}

std::string requirements_text(const Requirements& requirements) {
  Lines expressions;
  for (const auto& [key, set] : requirements) {
    for (const auto& [name, op, values] : set.expressions(key)) {
      expressions.push_back(concat('{', member("key", json(name)), ", ",
                                   member("operator", json(name_of(op))),
                                   values.empty() ? "" : concat(", ", member("values", json(values))), '}'));
    }
  }
  return block("[]", expressions, 3);
}

class CatalogWriter {
 public:
  explicit CatalogWriter(const Catalog& catalog) : catalog_(catalog), free_keys_(catalog.free_keys) {
    std::erase_if(free_keys_, [](const std::string& key) {
      return std::ranges::binary_search(kwok::kFreeUnlessDefined, key);
    });
  }

  [[nodiscard]] std::string type_text(const InstanceType& type) {
    Lines members{member("name", json(type.name)), member("formatVersion", concat(kwok::kFormatVersion))};
    if (&type == catalog_.types.data()) members.push_back(member("priceNote", json(catalog_.price_note)));
    if (&type == catalog_.types.data() && !catalog_.daemons.empty())
      members.push_back(member("daemons", daemons_text(catalog_)));
    if (const auto disk = type.surcharges.root_disk)
      members.push_back(member("rootDiskPrice", json_number(*disk)));
    if (const double fee = type.surcharges.auto_mode_fee; fee > 0)
      members.push_back(member("autoModeFee", json_number(fee)));
    if (catalog_.estimated_spot_prices) members.push_back(member("estimatedSpotPrices", "true"));
    if (const auto arch = values_of(type, label::kArch); !arch.empty())
      members.push_back(member("architecture", json(arch[0])));
    members.push_back(member("operatingSystems", json(values_of(type, label::kOs))));
    members.push_back(member("resources", resources_text(type.capacity, type.attach_limits)));
    members.push_back(member("allocatable", resources_text(type.allocatable)));
    members.push_back(member("labels", labels_text(type, catalog_.default_labels)));
    if (!free_keys_.empty()) members.push_back(member("freeLabels", json(free_keys_)));
    if (const DeviceList devices = list_of(type.devices); devices != list_of(nvidia_devices(type)))
      members.push_back(member("resourceSlices", slices_text(devices)));
    members.push_back(member("offerings", offerings_text(type.offerings)));
    return block("{}", members, 1);
  }

 private:
  std::string offerings_text(std::span<const Offering> offerings) {
    Lines entries;
    for (const Offering& offering : offerings) {
      if (!offering.priced) continue;  // KWOK would launch it for nothing.
      Lines members{member("Price", json_number(offering.price)),
                    member("Available", offering.available ? "true" : "false")};
      if (offering.estimated) members.push_back(member("Estimated", "true"));
      if (!offering.reservation_id.empty())
        members.push_back(member("ReservationCapacity", concat(offering.reservation_count)));
      const auto [text, is_new] = requirement_texts_.try_emplace(offering.requirements.get());
      if (is_new) text->second = requirements_text(*offering.requirements);
      members.push_back(member("Requirements", text->second));
      entries.push_back(concat('{', join(members, ", "), '}'));
    }
    return block("[]", entries, 2);
  }

  const Catalog& catalog_;
  std::vector<std::string> free_keys_;  // Those that a reader would not take to be free by itself.
  std::map<const Requirements*, std::string> requirement_texts_;
};

}  // namespace

std::string export_catalog(const Catalog& catalog) {
  CatalogWriter writer(catalog);
  Lines types;
  for (const InstanceType& type : catalog.types) types.push_back(writer.type_text(type));
  return block("[]", types, 0) + '\n';
}

}  // namespace nodesmith
