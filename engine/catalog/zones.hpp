#pragma once

#include <functional>
#include <string>
#include <vector>

#include "catalog/source.hpp"

// Where new nodes go when there is no account to ask.
namespace nodesmith {

// As the user gave them. Either may be empty.
struct AskedZones {
  std::string region;
  std::vector<std::string> names;
};

// Throws InputError if the region or a zone is a typo, or a zone is not of the region.
void check_asked_zones(const AskedZones& asked, CatalogCache& cache);

// The default source of the cloud whose region or zones are asked for, else named in the input. Null if none.
[[nodiscard]] const CatalogSource* source_by_zones(const AskedZones& asked, const Manifests& manifests);

// By name: those asked for; else those that the input names, and as many more of their region as make three.
// Says what it chose. Throws InputError if the input's Nodes are not in the region that was asked for.
[[nodiscard]] std::vector<Zone> choose_zones(const CatalogSource& source, const AskedZones& asked,
                                             const Manifests& manifests, CatalogCache& cache,
                                             Notices& notices);

// Empty if its labels do not tell.
[[nodiscard]] std::string region_of_node(const Cloud& cloud, const Node& node);

// Visits all that pods, their volumes and the pools of this cloud ask of a node's labels.
void for_each_requirements(const Problem& problem, const Cloud* cloud,
                           const std::function<void(const Requirements&)>& visit);

// Throws InputError if the problem has nodes in the cloud, and none in the region.
void check_region_of_nodes(const Cloud& cloud, const std::string& region, const Problem& problem);

}  // namespace nodesmith
