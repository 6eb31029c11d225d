#pragma once

#include <cstdint>
#include <string>

#include "manifests/assembly/admission.hpp"
#include "manifests/assembly/ownership.hpp"

// What the workload controllers add to the pods that they make, and how many a buffer makes.
namespace nodesmith {

// The template with the labels that its controller gives every pod. Only labels that some rule selects by are
// added, so that other workloads keep equal shapes. `newest` is the workload's newest pod, if it has any.
[[nodiscard]] PodTemplate with_controller_labels(const WorkloadEntry& entry, const PodObject* newest,
                                                 const Admission& admission);

// Likewise, the labels that differ for each pod of a StatefulSet.
[[nodiscard]] Labels ordinal_labels(const std::string& pod_name, std::int64_t ordinal,
                                    const Admission& admission);

// The pod that a DaemonSet puts on a new node. Its newest pod shows what admission webhooks add.
[[nodiscard]] PodShape daemon_shape(const PodTemplate& pod, const PodObject* newest,
                                    const Admission& admission);

[[nodiscard]] std::int64_t buffer_size(const BufferObject& buffer, std::int64_t scalable_replicas,
                                       const Resources& requests);

}  // namespace nodesmith
