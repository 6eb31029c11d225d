#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "cluster/api.hpp"
#include "cluster/records.hpp"

// From records to the JSON that the API server takes.
namespace nodesmith::kube {

[[nodiscard]] std::string encode(const NodeClaimRecord& claim);
[[nodiscard]] std::string encode(const NodeRecord& node);
// `serial` tells apart the events of one millisecond.
[[nodiscard]] std::string encode(const Event& event, const ApiResource& subject, Time now, unsigned serial);

// Merge patches of what differs, on condition of the version of `before`.
[[nodiscard]] std::string patch(const Meta& before, const Meta& after);
[[nodiscard]] std::string patch(const NodeRecord& before, const NodeRecord& after);
[[nodiscard]] std::string patch(const NodeClaimRecord& before, const NodeClaimStatus& after);
[[nodiscard]] std::string patch(const PoolRecord& before, const PoolStatus& after);
[[nodiscard]] std::string patch(const CustomRecord& before, const Conditions& after,
                                const std::string& fields);

[[nodiscard]] std::string deletion(const ObjectRef& object, std::optional<std::int64_t> grace_seconds);
[[nodiscard]] std::string binding(const ObjectRef& pod, const std::string& node);
[[nodiscard]] std::string eviction(const ObjectRef& pod);

// Events about an object outside any namespace go to `default`.
[[nodiscard]] std::string namespace_for(const Event& event);

}  // namespace nodesmith::kube
