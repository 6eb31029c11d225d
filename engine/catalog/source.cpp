#include "catalog/source.hpp"

#include <algorithm>
#include <array>

#include "catalog/azure/source.hpp"
#include "catalog/ec2/source.hpp"
#include "catalog/gce/source.hpp"
#include "catalog/kwok/catalog.hpp"

namespace nodesmith {
namespace {

class KwokSource final : public CatalogSource {
 public:
  KwokSource()
      : CatalogSource({.name = "kwok",
                       .group = kwok::kGroup,
                       .version = "v1alpha1",
                       .kind = kwok::kNodeClassKind,
                       .label_prefix = kwok::kGroup}) {}

  [[nodiscard]] std::shared_ptr<const Catalog> catalog(const CatalogRequest& /*request*/, CatalogCache& cache,
                                                       Notices& /*notices*/) const override {
    return cache.catalog(facts.name, kwok::generated_catalog);
  }
};

const CatalogSource* first_source(auto is_wanted) {
  const auto sources = catalog_sources();
  const auto at = std::ranges::find_if(sources, is_wanted, &CatalogSource::facts);
  return at != sources.end() ? *at : nullptr;
}

}  // namespace

std::span<const CatalogSource* const> catalog_sources() {
  static const KwokSource kwok;
  static const std::array<const CatalogSource*, 6> all{&aws::ec2_source(),       &aws::auto_mode_source(),
                                                       &azure::source(),         &gce::gke_source(),
                                                       &gce::karpenter_source(), &kwok};
  return all;
}

std::set<std::string> types_of_nodes(const Problem& problem) {
  std::set<std::string> names;
  for (const Node& node : problem.nodes) names.insert(node.labels.get(label::kInstanceType));
  return names;
}

const CatalogSource* source_of_kind(std::string_view kind) {
  return first_source([kind](const SourceFacts& facts) { return facts.kind == kind; });
}

const CatalogSource* source_named(std::string_view name) {
  return first_source([name](const SourceFacts& facts) { return facts.name == name; });
}

const CatalogSource* source_of_region(std::string_view region) {
  return first_source([region](const SourceFacts& facts) {
    return facts.cloud != nullptr && facts.cloud->could_have(region);
  });
}

const CatalogSource* source_of_zone(std::string_view zone) {
  return first_source([zone](const SourceFacts& facts) {
    return facts.cloud != nullptr && !facts.cloud->region_of(zone).empty();
  });
}

}  // namespace nodesmith
