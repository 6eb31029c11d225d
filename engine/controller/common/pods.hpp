#pragma once

#include "controller/common/context.hpp"

// What a pod means to the reconcilers.
namespace nodesmith::controller {

// kube-scheduler has given up on it, and is not making room by preemption.
[[nodiscard]] bool is_provisionable(const PodRecord& pod);
// It runs on a node, and will need another if that one goes.
[[nodiscard]] bool is_reschedulable(const PodRecord& pod);
// Also, nothing forbids its eviction for good.
[[nodiscard]] bool is_movable(const PodRecord& pod, const Context& context);
// A drain neither evicts it nor waits for it.
[[nodiscard]] bool outlasts_drain(const PodRecord& pod, Time now);

// A kubelet advertises such a resource only once a device plugin runs.
[[nodiscard]] bool needs_device_plugin(const Resources& requests);
// We may bind it: nothing about it needs a step that only kube-scheduler takes.
[[nodiscard]] bool is_bindable(const PodRecord& pod, Context& context);

}  // namespace nodesmith::controller
