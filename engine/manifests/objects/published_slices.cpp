#include "manifests/objects/published_slices.hpp"

#include "base/text.hpp"
#include "document/json_text.hpp"
#include "manifests/objects/resource_slices.hpp"

namespace nodesmith {
namespace {

constexpr std::size_t kMostDevicesInASlice = 128;

// The partitions of each card get a slice of their own, with its counters, of which a slice holds only a few.
std::vector<DeviceList> split_into_slices(const DeviceList& all, std::string_view driver) {
  std::vector<DeviceList> parts;
  std::string_view last_set;
  for (const Device& device : all.devices) {
    if (device.driver != driver) continue;
    const std::string_view set = device.consumes.empty()
                                     ? last_set
                                     : std::string_view(all.counters[device.consumes.front().counter].set);
    const bool is_new_card = !last_set.empty() && set != last_set;
    if (parts.empty() || is_new_card || parts.back().devices.size() == kMostDevicesInASlice)
      parts.push_back({.counters = all.counters});
    parts.back().devices.push_back(device);
    last_set = set;
  }
  return parts;
}

}  // namespace

std::vector<PublishedSlice> slices_for(std::string_view node, std::string_view uid,
                                       const DeviceList& devices) {
  const std::string node_name = json_string(node);
  const std::string owner =
      uid.empty()
          ? ""
          : concat(R"(,"ownerReferences":[{"apiVersion":"v1","kind":"Node","controller":true,"name":)",
                   node_name, R"(,"uid":)", json_string(uid), "}]");
  std::vector<PublishedSlice> slices;
  for (const std::string& driver : drivers_of(devices)) {
    const std::vector<DeviceList> parts = split_into_slices(devices, driver);
    for (std::size_t at = 0; at < parts.size(); ++at) {
      std::string name = concat(node, '-', driver, '-', at);
      std::string json =
          concat(R"({"apiVersion":"resource.k8s.io/v1","kind":"ResourceSlice","metadata":{"name":)",
                 json_string(name), owner, R"(},"spec":{"nodeName":)", node_name, R"(,"pool":{"name":)",
                 node_name, R"(,"generation":1,"resourceSliceCount":)", parts.size(), "},",
                 devices_json(parts[at], driver), "}}");
      slices.push_back({std::move(name), std::move(json)});
    }
  }
  return slices;
}

}  // namespace nodesmith
