#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cluster/snapshot.hpp"
#include "controller/state/context.hpp"
#include "model/catalog.hpp"

// What a claim's conditions follow from.
namespace nodesmith::controller {

struct Diagnosis {
  std::string reason;
  std::string message;
};

// What the node is still waiting for, if anything.
[[nodiscard]] std::optional<Diagnosis> why_not_initialized(const NodeClaimRecord& claim,
                                                           const NodeRecord& node, Context& context);

// A requested resource of which the node has much less than the provider promised, if any.
[[nodiscard]] std::optional<Diagnosis> inconsistency(const NodeClaimRecord& claim, const NodeRecord& node);

// How the claim has drifted from its pool, if it has.
[[nodiscard]] std::optional<Diagnosis> drift_from_pool(const NodeClaimRecord& claim, const PoolRecord& pool);

// Whether the catalog still has the claim's type, with an offering like the claim's, available or not.
[[nodiscard]] bool is_still_listed(const NodeClaimRecord& claim, const Catalog& catalog);

}  // namespace nodesmith::controller
