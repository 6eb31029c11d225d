#include "manifests/objects/resource_slices.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.hpp"
#include "document/json_text.hpp"
#include "manifests/objects/kinds.hpp"
#include "model/cel/value.hpp"

namespace nodesmith {
namespace {

std::string qualified(std::string_view name, std::string_view driver) {
  return name.find('/') == std::string_view::npos ? concat(driver, '/', name) : std::string(name);
}

DeviceAttribute read_attribute(Field entry) {
  using enum AttributeType;
  if (!entry.is_map()) entry.fail_expecting("a value with its type, such as {string: A100} or {int: 0}");
  if (const Field value = entry["string"]) return {kString, std::string(value.text())};
  if (const Field value = entry["int"]) return {kInt, std::to_string(value.integer())};
  if (const Field value = entry["bool"]) return {kBool, value.boolean() ? "true" : "false"};
  if (const Field value = entry["version"]) {
    if (!cel::Semver::parse(value.text())) value.fail_expecting("a version such as 1.2.0");
    return {kVersion, value.string()};
  }
  // Lists, which selectors read in another way.
  if (entry["strings"] || entry["ints"] || entry["bools"] || entry["versions"]) return {kUnknown};
  entry.fail_expecting("one of string, int, bool and version");
}

Amount read_counter(Field entry) {
  return std::min(read_quantity(entry["value"].required()).thousandths(), kMostAmount);
}

Device read_device(Field entry, const std::string& driver, DeviceList& list, Notices& notices) {
  entry.warn_of_typos(std::to_array<std::string_view>(
                          {"name", "count", "attributes", "capacity", "consumesCounters", "taints"}),
                      notices);
  const Field body = entry["basic"] ? entry["basic"] : entry;  // As in v1beta1.
  Device device{.driver = driver,
                .name = entry["name"].string(),
                .allows_multiple_allocations = body["allowMultipleAllocations"].boolean_or(false)};
  for (const Field attribute : body["attributes"].entries())
    device.attributes[qualified(attribute.key(), driver)] = read_attribute(attribute);
  for (const Field capacity : body["capacity"].entries()) {
    if (!capacity.is_map()) capacity.fail_expecting("an amount such as {value: 80Gi}");
    device.capacity[qualified(capacity.key(), driver)] = read_quantity(capacity["value"].required());
  }
  for (const Field use : body["consumesCounters"].items()) {
    for (const Field counter : use["counters"].entries()) {
      device.consumes.push_back(
          {list.counter_named({driver, use["counterSet"].string(), std::string(counter.key())}),
           read_counter(counter)});
    }
  }
  for (const Field taint : body["taints"].items()) {
    const std::string effect = taint["effect"].string();
    // Any other effect is to be taken as none.
    if (effect == "NoSchedule" || effect == "NoExecute") {
      device.taints.push_back({taint["key"].string(), taint["value"].string_or(""),
                               effect == "NoSchedule" ? TaintEffect::kNoSchedule : TaintEffect::kNoExecute});
    }
  }
  return device;
}

using JsonParts = std::vector<std::string>;

std::string json_member(std::string_view key, std::string_view json) {
  return concat(json_string(key), ':', json);
}
std::string json_object(const JsonParts& members) { return concat('{', join(members, ","), '}'); }
std::string json_list(const JsonParts& items) { return concat('[', join(items, ","), ']'); }
std::string json_amount(const Quantity& amount) {
  return json_object({json_member("value", json_string(amount.canonical()))});
}

// Counters by their sets. The two lists that hold such sets call a set's name differently.
std::string counter_sets_json(std::span<const SharedCounter> counters, std::string_view name_key) {
  std::map<std::string, JsonParts> sets;
  for (const SharedCounter& counter : counters)
    sets[counter.set].push_back(
        json_member(counter.name, json_amount(Quantity::of_thousandths(counter.amount))));
  JsonParts items;
  items.reserve(sets.size());
  for (const auto& [name, members] : sets)
    items.push_back(json_object(
        {json_member(name_key, json_string(name)), json_member("counters", json_object(members))}));
  return json_list(items);
}

std::string device_json(const Device& device, const DeviceList& list) {
  using enum AttributeType;
  const auto short_name = [&](std::string_view name) {
    return name.starts_with(device.driver + '/') ? name.substr(device.driver.size() + 1) : name;
  };
  JsonParts attributes;
  for (const auto& [name, attribute] : device.attributes) {
    constexpr std::array<std::string_view, 4> kTypeNames{"string", "int", "bool", "version"};
    const auto [type, text] = attribute.type == kUnknown ? DeviceAttribute{kString, device.name} : attribute;
    const std::string value = type == kInt || type == kBool ? text : json_string(text);
    attributes.push_back(json_member(
        short_name(name), json_object({json_member(kTypeNames.at(static_cast<std::size_t>(type)), value)})));
  }
  JsonParts capacity;
  for (const auto& [name, amount] : device.capacity) {
    if (amount >= Quantity()) capacity.push_back(json_member(short_name(name), json_amount(amount)));
  }
  JsonParts members{json_member("name", json_string(device.name)),
                    json_member("attributes", json_object(attributes)),
                    json_member("capacity", json_object(capacity))};
  std::vector<SharedCounter> used;
  used.reserve(device.consumes.size());
  for (const CounterUse& use : device.consumes)
    used.emplace_back(list.counters[use.counter]).amount = use.amount;
  if (!used.empty())
    members.push_back(json_member("consumesCounters", counter_sets_json(used, "counterSet")));
  JsonParts taints;
  for (const auto& [key, value, effect] : device.taints) {
    taints.push_back(
        json_object({json_member("key", json_string(key)), json_member("value", json_string(value)),
                     json_member("effect", json_string(name_of(effect)))}));
  }
  if (!taints.empty()) members.push_back(json_member("taints", json_list(taints)));
  if (device.allows_multiple_allocations) members.push_back(json_member("allowMultipleAllocations", "true"));
  return json_object(members);
}

}  // namespace

DeviceList read_devices(Field spec, Notices& notices) {
  const std::string driver = spec["driver"].string();
  DeviceList list;
  for (const Field set : spec["sharedCounters"].items()) {
    for (const Field counter : set["counters"].entries())
      std::ignore = list.counter_named(
          {driver, set["name"].string(), std::string(counter.key()), read_counter(counter)});
  }
  std::set<std::string> names;
  for (const Field entry : spec["devices"].items()) {
    const Device device = read_device(entry, driver, list, notices);
    const int count = entry["count"].int_or(1, 0, kMostDevicesInAList);
    for (int copy = 0; copy < count; ++copy) {
      std::string& name = list.devices.emplace_back(device).name;
      if (entry["count"]) name += concat('-', copy);
      if (!names.insert(name).second) entry["name"].fail(concat("there are two devices named ", name));
    }
    if (std::ssize(list.devices) > kMostDevicesInAList)
      spec["devices"].fail(concat("has more devices than the limit of ", kMostDevicesInAList));
  }
  return list;
}

std::string devices_json(const DeviceList& list, std::string_view driver) {
  JsonParts devices;
  std::set<std::string_view> sets;
  for (const Device& device : list.devices) {
    if (device.driver != driver) continue;
    devices.push_back(device_json(device, list));
    for (const CounterUse& use : device.consumes) sets.insert(list.counters[use.counter].set);
  }
  JsonParts members{json_member("driver", json_string(driver)), json_member("devices", json_list(devices))};
  std::vector<SharedCounter> counters = list.counters;
  std::erase_if(counters, [&](const SharedCounter& counter) {
    return counter.driver != driver || !sets.contains(counter.set);
  });
  if (!counters.empty())
    members.push_back(json_member("sharedCounters", counter_sets_json(counters, "name")));
  return join(members, ",");
}

std::vector<std::string> drivers_of(const DeviceList& list) {
  std::vector<std::string> drivers;
  for (const Device& device : list.devices) {
    if (std::ranges::count(drivers, device.driver) == 0) drivers.push_back(device.driver);
  }
  return drivers;
}

void read_resource_slice(const Object& object, Inventory& inventory, Notices& notices) {
  const Field spec = object.spec().required();
  const Field pool = spec["pool"];
  inventory.resource_slices[object.name.name] = {
      .node = spec["nodeName"].string_or(""),
      .pool = concat(spec["driver"].string(), '/', pool["name"].string_or("")),
      .generation = pool["generation"] ? pool["generation"].integer() : 0,
      .slices_in_pool = pool["resourceSliceCount"].int_or(1),
      .devices = std::make_shared<const DeviceSet>(read_devices(spec, notices))};
}

}  // namespace nodesmith
