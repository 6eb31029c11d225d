#pragma once

#include <string>
#include <string_view>

#include "document/field.hpp"
#include "model/device_set.hpp"

// Between the `spec` of a ResourceSlice and the model.
namespace nodesmith {

// A slice has at most 128 devices. A type's list in an instance-type file may stand for several slices.
inline constexpr int kMostDevicesInAList = 1024;

// Its `driver`, `devices` and `sharedCounters`. A device with a `count`, which Kubernetes does not have,
// stands for so many that are alike.
[[nodiscard]] DeviceList read_devices(Field spec, Notices& notices);

// The members of a `spec` that read_devices() reads, as JSON without the braces, for the devices of one
// driver. An attribute whose value is unknown gets the name of its device, so that no two agree in it.
[[nodiscard]] std::string devices_json(const DeviceList& list, std::string_view driver);

// In the order of the list.
[[nodiscard]] std::vector<std::string> drivers_of(const DeviceList& list);

}  // namespace nodesmith
