#pragma once

#include <optional>

#include "disruption/search.hpp"

namespace nodesmith::disruption {

// The move that Karpenter v1.14 would make next, as a baseline for simulations: all empty nodes, or else the
// longest prefix of the candidates that at most one cheaper node can replace, or else the first single one.
// `problem` has no pending pod, and `blockers` are of it. The scope's limits are the budgets that remain.
[[nodiscard]] std::optional<Move> consolidate_like_karpenter(const Problem& problem, const Blockers& blockers,
                                                             const Scope& scope, const Options& options);

// Its check before it carries a move out. It plans the same nodes' pods again, with other luck in its ties,
// and needs as many new nodes, which must still allow the types that it chose.
[[nodiscard]] std::optional<Move> validate_like_karpenter(const Problem& problem, const Blockers& blockers,
                                                          const Scope& scope, const Options& options,
                                                          const Plan& earlier);

}  // namespace nodesmith::disruption
