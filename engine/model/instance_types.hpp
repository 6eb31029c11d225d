#pragma once

#include <optional>
#include <set>
#include <string_view>

#include "model/catalog.hpp"

// What every provider does to the types that it makes.
namespace nodesmith {

// Far above an hour of any machine in any currency, and low enough that sums stay finite.
inline constexpr double kMostPrice = 1e12;

// A resource of this name and a CSI driver's is that driver's attach limit.
inline constexpr std::string_view kAttachLimitPrefix = "attachable-volumes-csi-";

// Sets the capacity and the allocatable amount of a resource that nothing is reserved of. Huge pages come out
// of the allocatable memory, and an attach limit is kept as one.
void set_resource(InstanceType& type, std::string_view name, Amount amount);

// A kubelet that reserves more than the node has does not start: such a type is made unavailable.
void withdraw_if_overdrawn(InstanceType& type);

// The values that a node of this offering may have for a key; null if neither it nor its type speaks of the
// key.
[[nodiscard]] const ValueSet* label_values(const InstanceType& type, const Offering& offering,
                                           std::string_view key);

// Whether a node of this offering may have all the labels.
[[nodiscard]] bool has_labels(const InstanceType& type, const Offering& offering, const Labels& labels);

[[nodiscard]] bool is_estimate(const Catalog& catalog, const Offering& offering);

[[nodiscard]] const InstanceType* find_type(const Catalog& catalog, std::string_view name);

// Whether a node with these labels may be of this offering. A label that it lacks rules nothing out.
[[nodiscard]] bool may_be(const Labels& labels, const Offering& offering);
// The prices of those offerings, available or not.
[[nodiscard]] std::set<double> possible_prices(const Labels& labels, const InstanceType& type);
// The price of a node with these labels: unknown unless all those offerings agree.
[[nodiscard]] inline std::optional<double> node_price(const Labels& labels, const InstanceType& type) {
  const std::set<double> prices = possible_prices(labels, type);
  return prices.size() == 1 ? std::optional(*prices.begin()) : std::nullopt;
}

}  // namespace nodesmith
