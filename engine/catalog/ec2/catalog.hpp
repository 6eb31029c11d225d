#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include "catalog/cache.hpp"
#include "catalog/ec2/facts.hpp"
#include "catalog/ec2/node_class.hpp"
#include "model/catalog.hpp"

// EC2's catalog. What is known of the hardware (TypeFacts) and what an EC2NodeClass sets (NodeClass) decide a
// type's labels (labels.hpp) and resources (capacity.hpp). Prices and availability come from a ListingSource:
// the facts that are built in, or an account. Nothing here uses the network.
namespace nodesmith::aws {

// Volumes of other types are priced as this one.
inline constexpr std::string_view kRootVolumeType = "gp3";

// How the type at a position is sold in a zone.
using ListingSource = std::function<ZoneListing(std::size_t type, const Zone& zone)>;

// Whether the class has an image for the type, and asks for nothing that it lacks.
[[nodiscard]] bool can_launch(const TypeFacts& type, const Requirements& labels, const NodeClass& node_class);

// A type for each of `types`, with an offering for each zone and usage class, available or not. Offerings
// with equal requirements share them. The price note is left to the caller.
[[nodiscard]] Catalog make_catalog(std::span<const TypeFacts> types, const NodeClass& node_class,
                                   std::span<const Zone> zones, const ListingSource& listing_of);

// The same from the embedded facts, and the prices of each zone's region. There must be a zone.
[[nodiscard]] Catalog embedded_catalog(const NodeClass& node_class, std::span<const Zone> zones,
                                       CatalogCache& cache);

}  // namespace nodesmith::aws
