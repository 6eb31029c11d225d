#pragma once

#include <optional>
#include <string>
#include <vector>

#include "controller/state/context.hpp"

// What the state of a node and its claim means to the reconcilers.
namespace nodesmith::controller {

// Until we can know of what kube-scheduler decided before a node got a taint, and it can know of one that
// went.
inline constexpr std::chrono::seconds kTaintSettling(2);

// A node that has registered and is not initialized by then never will be.
[[nodiscard]] std::optional<Time> start_deadline(const NodeClaimRecord& claim);
[[nodiscard]] bool has_failed_to_start(const Host& host, Time now);

// Its kubelet reports. A pod that needs no network can be Ready on a node that has yet to be.
[[nodiscard]] bool is_alive(const Host& host);

// The hard taints that neither the claim, Kubernetes nor we account for. Agents put such taints on new nodes.
[[nodiscard]] std::vector<Taint> undeclared_taints(const Host& host);
// Until then such a taint is waited for, as a startup taint is. None while the node is starting.
[[nodiscard]] std::optional<Time> undeclared_taint_deadline(const Host& host);

// When its replacement begins, so that its pods have moved by the time that it expires.
[[nodiscard]] std::optional<Time> renewal_time(const NodeClaimRecord& claim);
// It has drifted, or is about to expire.
[[nodiscard]] bool is_outdated(const NodeClaimRecord& claim, const Context& context);

// For a host that is being deleted: why, if that was our choice or could be foreseen, so that its pods can
// wait for their replacements. Otherwise empty.
[[nodiscard]] std::string voluntary_reason(const Host& host, const Context& context);
// Its deletion disturbs no more pods, however long it may yet take.
[[nodiscard]] bool is_past_disrupting(const Host& host, const Context& context);

}  // namespace nodesmith::controller
