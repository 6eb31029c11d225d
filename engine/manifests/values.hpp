#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "document/field.hpp"
#include "document/notices.hpp"
#include "model/labels.hpp"
#include "model/pod.hpp"
#include "model/requirements.hpp"
#include "model/resources.hpp"
#include "model/taints.hpp"

// Readers for the small structures that many kinds share. Each gives an empty result for a missing field, and
// throws InputError for what the API server would refuse.
namespace nodesmith {

inline constexpr std::array kCapacityTypes{capacity_type::kOnDemand, capacity_type::kSpot,
                                           capacity_type::kReserved};

[[nodiscard]] std::vector<std::string> read_strings(Field list);

[[nodiscard]] bool is_label_key(std::string_view text);
[[nodiscard]] bool is_label_value(std::string_view text);
[[nodiscard]] std::string read_label_key(Field field);
[[nodiscard]] std::string read_label_value(Field field);
[[nodiscard]] Labels read_labels(Field map);

// Whose rules an expression follows.
enum class LabelDialect : std::uint8_t {
  kLabelSelector,  // In, NotIn, Exists and DoesNotExist.
  kNodeSelector,   // Also Gt, Lt, Gte and Lte. A deprecated key becomes the stable one.
  kKarpenter,      // As a node selector, with bounds of 0 or more, an empty NotIn, and `minValues`.
  kCatalog,        // As kKarpenter, with field names in any case and values of any form.
};

// One `{key, operator, values}`. The caller reads `minValues`.
[[nodiscard]] Requirement read_requirement(Field expression, LabelDialect dialect, Notices& notices);
[[nodiscard]] Requirements read_requirements(Field list, LabelDialect dialect, Notices& notices);
// `{matchLabels, matchExpressions}`.
[[nodiscard]] Requirements read_label_selector(Field selector, Notices& notices);
// A map of labels that a node must have.
[[nodiscard]] Requirements read_node_selector(Field map);
// `{matchExpressions, matchFields}`, and `{nodeSelectorTerms}`.
[[nodiscard]] Requirements read_node_term(Field term, Notices& notices);
[[nodiscard]] NodeTerms read_node_terms(Field selector, Notices& notices);

// The key of an entry in a map of resources.
[[nodiscard]] std::string_view resource_name(Field entry);
[[nodiscard]] Quantity read_quantity(Field field);  // 0 or more.
// A quantity of `resource`, with a warning for a likely typo of units such as `memory: 512m`.
[[nodiscard]] Quantity read_quantity(Field field, std::string_view resource, Notices& notices);
// A map from resource names to quantities. Zeros are kept.
using Quantities = SortedMap<Quantity>;
[[nodiscard]] Quantities read_quantities(Field map, Notices& notices);
[[nodiscard]] Resources read_resources(Field map, Notices& notices);

[[nodiscard]] std::vector<Taint> read_taints(Field list, Notices& notices);
[[nodiscard]] std::vector<Toleration> read_tolerations(Field list, Notices& notices);

}  // namespace nodesmith
