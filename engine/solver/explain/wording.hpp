#pragma once

#include <span>
#include <string>
#include <string_view>

#include "solver/feasibility/placement_state.hpp"

// Phrases that reasons and explanations are made of.
namespace nodesmith::solver {

// `1 pod`, `2 pods`.
[[nodiscard]] std::string counted(std::int64_t count, std::string_view noun);
// `a, b and c`. A long list is cut short.
[[nodiscard]] std::string listed(std::span<const std::string> parts, std::string_view last_word = "and");
// An amount that a node has. Large byte counts are rounded down to whole mebibytes.
[[nodiscard]] std::string rounded_amount(std::string_view resource, Amount amount);
// `1500m cpu`, `2 volume attachments of ebs.csi.aws.com`.
[[nodiscard]] std::string describe_need(const Compiled& compiled, Index dim, Amount amount);
// `limit of 100 cpu`, or `reservation cr-1`. `position` is among the site's quotas.
[[nodiscard]] std::string describe_quota(const Compiled& compiled, SiteIndex site, Index position);

[[nodiscard]] std::string describe(const Requirements& requirements);
[[nodiscard]] std::string describe(const NodeTerms& terms);
[[nodiscard]] std::string describe(const Volume& volume);
// The shape's workload, as in `Deployment shop/web`.
[[nodiscard]] std::string describe_owner(const Problem& problem, const PodShape& shape);

// The rule as the shape's manifest has it: `pod anti-affinity to app=web on kubernetes.io/hostname`.
[[nodiscard]] std::string describe(const Compiled& compiled, const Rule& rule, const PodShape& shape);
// What the rule's counter counts in each domain that matters to it: `2 in a, 1 in b and 0 in c`.
[[nodiscard]] std::string describe_counts(const PlacementState& state, ClassIndex pod_class,
                                          const Rule& rule);

}  // namespace nodesmith::solver
