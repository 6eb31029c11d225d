#include "catalog/file/reader.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <unordered_map>
#include <utility>

#include "base/text.hpp"
#include "catalog/ec2/labels.hpp"
#include "catalog/file/offering_reader.hpp"
#include "catalog/kwok/catalog.hpp"
#include "document/parse.hpp"
#include "document/scalars.hpp"
#include "manifests/objects/resource_slices.hpp"
#include "manifests/values.hpp"
#include "model/instance_types.hpp"
#include "model/nvidia_gpus.hpp"

namespace nodesmith::kwok {
namespace {

ValueSet no_label() { return {Operator::kDoesNotExist, {}}; }

bool offerings_define(const InstanceType& type, std::string_view key) {
  return std::ranges::any_of(type.offerings, [key](const Offering& offering) {
    return offering.requirements->find(key) != nullptr;
  });
}

constexpr std::array<std::string_view, 7> kArchitectures{"amd64", "arm64",   "arm", "ppc64le",
                                                         "s390x", "riscv64", "386"};
constexpr std::array<std::string_view, 2> kSystems{"linux", "windows"};

// An architecture or an operating system. Pods that select the usual spelling would miss any other.
std::string read_platform(Field field, std::span<const std::string_view> usual, Notices& notices) {
  std::string value = read_label_value(field.required());
  if (std::ranges::find(usual, value) == usual.end()) {
    notices.warn("unusual platforms", field.location(),
                 concat("Kubernetes uses names such as ", usual[0], " and ", usual[1], ", not ",
                        in_quotes(value), suggestion(value, usual)));
  }
  return value;
}

// Whether an allocatable amount is so far below the default that the capacity was probably raised without it.
bool looks_left_behind(std::string_view name, Amount given, Amount by_default) {
  constexpr Amount kMostReservedOnSmallTypes = Amount{2} << 30;
  const Amount gap = by_default - given;
  return gap > by_default / 3 && given > 0 && (name != resource::kMemory || gap > kMostReservedOnSmallTypes);
}

void check_is_type(Field entry) {
  if (entry.is_map() && entry["kind"] && !entry["offerings"]) {
    entry.fail("this is a Kubernetes object, not an instance type; give it among the manifests");
  }
  if (!entry.is_map() || (!entry["name"] && !entry["offerings"] && !entry["resources"])) {
    entry.fail("expected a list of instance types, each with a name, resources and offerings");
  }
  if (const int version = entry["formatVersion"].int_or(kFormatVersion, 1); version > kFormatVersion) {
    entry["formatVersion"].fail(
        concat("format ", version, " needs a newer nodesmith; this one reads ", kFormatVersion));
  }
}

class CatalogReader {
 public:
  CatalogReader(std::string name, Notices& notices)
      : catalog_{.name = std::move(name)}, notices_(notices), offerings_(notices) {}

  void read(Document& document) {
    constexpr std::array<std::string_view, 15> kKeys{
        "name",          "architecture",        "operatingSystems",
        "resources",     "offerings",           "allocatable",
        "labels",        "freeLabels",          "priceNote",
        "formatVersion", "estimatedSpotPrices", "daemons",
        "rootDiskPrice", "autoModeFee",         "resourceSlices"};
    const Field entry = document.root();
    check_is_type(entry);
    const std::string name = entry["name"].string();
    if (name.empty()) entry["name"].fail("an instance type needs a name");
    document.object = concat("instance type ", name);
    if (is_repeat(entry, name)) return;
    entry.warn_of_typos(kKeys, notices_);

    const TypeSpec spec = read_spec(entry, name);
    InstanceType type = make_type(spec);
    type.offerings = offerings_.read(entry["offerings"].required(), name);
    read_own_labels(entry["labels"], type);
    // An export lists every label, and an EC2 type must not gain KWOK's on the way back.
    if (!entry["formatVersion"]) {
      for (const auto& [key, value] : derived_labels(spec)) {
        if (type.labels.find(key) == nullptr) type.labels.add(key, ValueSet::only(value));
      }
    }
    read_allocatable(entry, type);
    type.devices = entry["resourceSlices"] ? read_slices(entry["resourceSlices"]) : nvidia_devices(type);
    if (catalog_.price_note.empty()) catalog_.price_note = entry["priceNote"].text_or("");
    if (entry["estimatedSpotPrices"].boolean_or(false)) catalog_.estimated_spot_prices = true;
    if (catalog_.daemons.empty()) read_daemons(entry["daemons"]);
    if (const Field disk = entry["rootDiskPrice"]) type.surcharges.root_disk = read_price(disk);
    if (const Field fee = entry["autoModeFee"]) type.surcharges.auto_mode_fee = read_price(fee);
    for (const Field key : entry["freeLabels"].items()) free_keys_.insert(read_label_key(key));
    catalog_.types.push_back(std::move(type));
  }

  [[nodiscard]] Catalog finish() && {
    if (catalog_.types.empty()) throw InputError({.file = catalog_.name}, "holds no instance types");
    if (catalog_.price_note.empty()) catalog_.price_note = concat("as written in ", catalog_.name);
    for (const std::string_view key : {label::kCapacityType, label::kZone}) {
      if (offerings_.defines(key)) warn_of_offerings_without(key);
    }
    for (InstanceType& type : catalog_.types) mark_missing_labels(type);
    for (const std::string_view key : {kReservationIdLabel, aws::kReservationIdLabel}) {
      if (offerings_.defines(key)) mark_unreserved(key);
    }
    for (const std::string_view key : kFreeUnlessDefined) free_keys_.emplace(key);
    for (const std::string& key : free_keys_) {
      const auto defines = [&key](const InstanceType& type) { return type.labels.find(key) != nullptr; };
      if (!offerings_.defines(key) && std::ranges::none_of(catalog_.types, defines))
        catalog_.free_keys.push_back(key);
    }
    return std::move(catalog_);
  }

 private:
  struct SeenType {
    std::uint64_t digest;
    int line;
  };

  bool is_repeat(Field entry, const std::string& name) {
    const SeenType now{entry.digest(), entry.line()};
    const auto [first, is_new] = seen_.try_emplace(name, now);
    if (first->second.digest != now.digest)
      entry.fail(concat("a different type of this name is on line ", first->second.line));
    return !is_new;
  }

  TypeSpec read_spec(Field entry, const std::string& name) {
    constexpr std::array<std::string_view, 4> kCommon{"cpu", "memory", "pods", "ephemeral-storage"};
    const Field architecture = entry["architecture"];
    const Field systems = entry["operatingSystems"];
    TypeSpec spec{name, "amd64", {"linux"}};
    if (architecture) spec.architecture = read_platform(architecture, kArchitectures, notices_);
    if (!architecture)
      notices_.assume("types without an architecture", architecture.location(), "not given, so amd64");
    if (!systems)
      notices_.assume("types without an operating system", systems.location(), "not given, so linux");
    if (systems) spec.operating_systems.clear();
    for (const Field system : systems.items())
      spec.operating_systems.push_back(read_platform(system, kSystems, notices_));

    const Field resources = entry["resources"].required();
    for (const Field amount : resources.entries()) {
      spec.resources[resource_name(amount)] = read_quantity(amount, amount.key(), notices_);
      if (const std::string hint = suggestion(amount.key(), kCommon); !hint.empty()) {
        notices_.warn("misspelt resources", amount.location(), concat("no pod asks for this resource", hint));
      }
    }
    for (const std::string_view needed : {resource::kCpu, resource::kMemory}) {
      if (spec.resources.contains(needed)) continue;
      notices_.warn("types without CPU or memory", resources.location(),
                    concat("has no ", needed, ", so no pod that asks for any fits"));
    }
    return spec;
  }

  std::shared_ptr<const DeviceSet> read_slices(Field list) {
    DeviceList all;
    std::set<std::string> drivers;
    for (const Field slice : list.items()) {
      slice.check_keys({"driver", "devices", "sharedCounters"}, notices_);
      if (!drivers.insert(slice["driver"].string()).second)
        slice["driver"].fail("is given twice; list all of its devices in one entry");
      const DeviceList devices = read_devices(slice, notices_);
      for (const SharedCounter& counter : devices.counters) {
        if (counter.amount == 0)
          slice["sharedCounters"].fail(
              concat("has no amount of ", counter.name, " in a set named ", counter.set));
      }
      all.append(devices);
    }
    return all.devices.empty() ? nullptr : std::make_shared<const DeviceSet>(std::move(all));
  }

  void read_daemons(Field list) {
    for (const Field entry : list.items()) {
      entry.check_keys({"name", "requests", "static"}, notices_);
      catalog_.daemons.push_back({entry["name"].string(), read_resources(entry["requests"], notices_),
                                  entry["static"].boolean_or(false)});
    }
  }

  // A value, a list of which a node takes the first by default, or null for no such label.
  void read_own_labels(Field labels, InstanceType& type) {
    for (const Field entry : labels.entries()) {
      const std::string_view key = stable_key(entry.key());
      if (!is_label_key(key)) entry.fail("is not a valid label key");
      std::vector<std::string> values;
      if (entry) values = entry.is_list() ? read_strings(entry) : std::vector{entry.string()};
      if (values.empty() && offerings_define(type, key)) continue;
      if (!values.empty() && !listed_keys_.contains(key)) listed_keys_.emplace(key);
      if (values.size() > 1 && !catalog_.default_labels.contains(key))
        catalog_.default_labels[key] = values.front();
      const Operator op = values.empty() ? Operator::kDoesNotExist : Operator::kIn;
      type.labels.add(key, {op, std::move(values)});
      if (type.labels.find(key)->is_empty()) entry.fail("contradicts what else this type says of the label");
    }
  }

  void read_allocatable(Field entry, InstanceType& type) {
    for (const Field amount : entry["allocatable"].entries()) {
      const std::string_view name = resource_name(amount);
      const Amount value = amount_of(name, read_quantity(amount, name, notices_));
      if (value > type.capacity.get(name)) {
        amount.fail(
            concat("is more than the ", format_amount(name, type.capacity.get(name)), " under resources"));
      }
      if (looks_left_behind(name, value, type.allocatable.get(name))) {
        notices_.warn("low allocatable amounts", amount.location(),
                      concat("pods get only this much of the ", format_amount(name, type.capacity.get(name)),
                             " under resources; if you raised that, raise this too"));
      }
      if (type.capacity.contains(name)) type.allocatable[name] = value;
    }
    for (const auto& [name, amount] : type.allocatable) {
      if (amount >= 0) continue;
      notices_.warn("types that are too small", entry["resources"].location(),
                    concat("has less ", name, " than KWOK reserves on every node, and is never launched"));
    }
    withdraw_if_overdrawn(type);
  }

  void warn_of_offerings_without(std::string_view key) {
    for (const InstanceType& type : catalog_.types) {
      const auto lacks_it = [&](const Offering& offering) {
        return label_values(type, offering, key) == nullptr;
      };
      const auto first = std::ranges::find_if(type.offerings, lacks_it);
      if (first == type.offerings.end()) continue;
      const SourceLocation location{catalog_.name, seen_.at(type.name).line,
                                    concat("instance type ", type.name),
                                    concat("offerings[", first - type.offerings.begin(), ']')};
      notices_.warn("incomplete offerings", location,
                    concat("has no ", key, ", though other offerings have one"));
    }
  }

  // Left unsaid, a label of some types would be given to the others by any pool that requires it.
  void mark_missing_labels(InstanceType& type) const {
    for (const std::string& key : listed_keys_) {
      if (type.labels.find(key) == nullptr && !offerings_define(type, key)) type.labels.add(key, no_label());
    }
  }

  // Likewise, a pool that asks for one reservation must not get paid offerings.
  void mark_unreserved(std::string_view id_key) {
    for (InstanceType& type : catalog_.types) {
      for (Offering& offering : type.offerings) {
        if (label_values(type, offering, id_key) != nullptr) continue;
        Requirements labels = *offering.requirements;
        labels.add(id_key, no_label());
        offering.requirements = offerings_.share(std::move(labels));
      }
    }
  }

  Catalog catalog_;
  Notices& notices_;
  OfferingReader offerings_;
  std::unordered_map<std::string, SeenType> seen_;
  std::set<std::string, std::less<>> listed_keys_;  // Those that have a value under some type's `labels`.
  std::set<std::string> free_keys_;
};

}  // namespace

Catalog read_catalog(const Source& source, Notices& notices, ReadControl* control) {
  CatalogReader reader(source.name, notices);
  parse_objects(
      {&source, 1}, [&reader](Document& document, const ObjectContext&) { reader.read(document); }, control);
  return std::move(reader).finish();
}

}  // namespace nodesmith::kwok
