#pragma once

#include <string_view>

#include "catalog/ec2/facts.hpp"
#include "catalog/ec2/node_class.hpp"
#include "model/requirements.hpp"

namespace nodesmith::aws {

inline constexpr std::string_view kGroup = "karpenter.k8s.aws";
inline constexpr std::string_view kNodeClassKind = "EC2NodeClass";

inline constexpr std::string_view kZoneIdLabel = "topology.k8s.aws/zone-id";
inline constexpr std::string_view kCategoryLabel = "karpenter.k8s.aws/instance-category";
inline constexpr std::string_view kGenerationLabel = "karpenter.k8s.aws/instance-generation";
inline constexpr std::string_view kGpuCountLabel = "karpenter.k8s.aws/instance-gpu-count";
inline constexpr std::string_view kAcceleratorCountLabel = "karpenter.k8s.aws/instance-accelerator-count";
inline constexpr std::string_view kTenancyLabel = "karpenter.k8s.aws/instance-tenancy";
inline constexpr std::string_view kReservationIdLabel = "karpenter.k8s.aws/capacity-reservation-id";
inline constexpr std::string_view kReservationTypeLabel = "karpenter.k8s.aws/capacity-reservation-type";
inline constexpr std::string_view kInterruptibleLabel =
    "karpenter.k8s.aws/capacity-reservation-interruptible";
inline constexpr std::string_view kPlacementGroupLabel = "karpenter.k8s.aws/placement-group-id";
inline constexpr std::string_view kPartitionLabel = "karpenter.k8s.aws/placement-group-partition";
inline constexpr std::string_view kNodeClassLabel = "karpenter.k8s.aws/ec2nodeclass";

inline constexpr std::string_view kDefaultTenancy = "default";
inline constexpr std::string_view kDedicatedTenancy = "dedicated";

// Every key that a type decides. One that has no value on this type is `DoesNotExist`.
[[nodiscard]] Requirements labels_of(const TypeFacts& type, AmiFamily family);

}  // namespace nodesmith::aws
