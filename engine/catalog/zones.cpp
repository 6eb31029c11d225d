#include "catalog/zones.hpp"

#include <algorithm>
#include <set>
#include <string_view>

#include "base/text.hpp"
#include "catalog/kwok/catalog.hpp"
#include "document/scalars.hpp"

namespace nodesmith {
namespace {

using NameSet = std::set<std::string>;

constexpr std::size_t kUsualZones = 3;

std::string listed(const NameSet& names) { return list_some(std::vector(names.begin(), names.end()), 6); }

std::vector<std::string> all_regions() {
  std::set<const Cloud*> seen{nullptr};
  std::vector<std::string> names;
  for (const CatalogSource* source : catalog_sources()) {
    if (!seen.insert(source->facts.cloud).second) continue;
    for (std::string& name : source->facts.cloud->regions()) names.push_back(std::move(name));
  }
  return names;
}

// Why the name cannot be meant as a zone, if it is close to those of `region` or of its own, and is none.
std::string typo_in(const std::string& name, const Cloud& cloud, std::string_view region,
                    CatalogCache& cache) {
  if (cloud.has_prices_for(name)) return concat(name, " is a region, not a zone; give it with --region");
  const std::string own = cloud.region_of(name);
  const PriceList& prices = cache.prices(cloud, own.empty() ? region : own);
  const std::vector<std::string>& known = prices.zones;
  if (prices.is_stand_in || std::ranges::find(known, name) != known.end()) return "";
  if (own.empty()) {
    const std::string hint = suggestion(name, known);
    return hint.empty() ? "" : concat(name, " is not a zone of ", cloud.title, hint);
  }
  // Each AWS account has its own letters, and a Local Zone has a longer name.
  if (cloud.zone_separator.empty() && (name.back() <= 'f' || name.size() > own.size() + 1)) return "";
  return concat(name, " is not a zone: ", own, " has ", known.empty() ? "none" : join(known, ", "));
}

// What the input says of one cloud's zones, and of zones that are no cloud's.
class ZoneMentions {
 public:
  ZoneMentions(const CatalogSource& source, const Manifests& manifests) : cloud_(*source.facts.cloud) {
    const Problem& problem = manifests.problem;
    has_kwok_ = std::ranges::any_of(
        problem.pools, [](const NodePool& pool) { return pool.node_class.kind == kwok::kNodeClassKind; });
    for_each_requirements(problem, &cloud_, [this](const Requirements& wanted) { add(wanted); });
    for (const Node& node : problem.nodes) {
      add_zone(real_, node.labels.get(label::kZone));
      if (std::string region = region_of_node(cloud_, node); !region.empty()) node_regions_.insert(region);
    }
    const auto [existing, wanted] = source.zones_in(manifests);
    for (const std::string& name : existing) add_zone(real_, name);
    for (const std::string& name : wanted) add_zone(wanted_, name);
    is_complete_ = !existing.empty();
  }

  [[nodiscard]] const NameSet& node_regions() const { return node_regions_; }

  // That of the nodes, else the one that the rest of the input names, else the default.
  [[nodiscard]] std::string region() const {
    const NameSet& regions = node_regions_.empty() ? regions_ : node_regions_;
    const std::string usual(cloud_.default_region);
    return regions.empty() || regions.contains(usual) ? usual : *regions.begin();
  }

  // Leaves out typos, with a warning: as zones, they would hide that a pod can run nowhere.
  [[nodiscard]] NameSet named(std::string_view region, CatalogCache& cache, Notices& notices) const {
    NameSet names = real_;
    for (const std::string& name : wanted_) {
      const std::string typo = real_.contains(name) ? "" : typo_in(name, cloud_, region, cache);
      if (typo.empty()) names.insert(name);
      if (!typo.empty()) notices.warn("misspelt zones", {}, typo);
    }
    return names;
  }

  // A zone that a node or a pod happens to name is seldom the only one that the cluster has.
  void fill(NameSet& names, const PriceList& prices) const {
    const auto is_own = [&](const std::string& name) { return cloud_.region_of(name) == prices.region; };
    const auto is_own_or_none = [&](const std::string& name) { return name == "0" || is_own(name); };
    if ((is_complete_ && !names.empty()) || !std::ranges::all_of(names, is_own_or_none)) return;
    for (const std::string& name : prices.zones) {
      if (std::cmp_less(std::ranges::count_if(names, is_own), kUsualZones)) names.insert(name);
    }
    if (names.empty()) names.insert("0");  // Azure's label in a region without zones.
  }

 private:
  void add_zone(NameSet& names, const std::string& name) {
    const CatalogSource* owner = source_of_zone(name);
    if (name.empty() || (owner != nullptr && owner->facts.cloud != &cloud_)) return;
    if (has_kwok_ && name.starts_with(kwok::kZonePrefix)) return;
    names.insert(name);
    if (owner != nullptr) regions_.insert(cloud_.region_of(name));
  }

  void add(const Requirements& requirements) {
    if (const ValueSet* zones = requirements.find(label::kZone)) {
      NameSet excluded;  // They still tell the region.
      for (const std::string& name : zones->listed()) add_zone(zones->is_finite() ? wanted_ : excluded, name);
    }
    if (const ValueSet* regions = requirements.find(label::kRegion);
        regions != nullptr && regions->is_finite()) {
      for (const std::string& region : regions->listed()) {
        if (cloud_.could_have(region)) regions_.insert(region);
      }
    }
  }

  const Cloud& cloud_;
  bool has_kwok_ = false;
  bool is_complete_ = false;  // The input lists the zones that have subnets.
  NameSet real_;              // Of nodes and subnets.
  NameSet wanted_;            // By requirements.
  NameSet regions_;
  NameSet node_regions_;
};

void keep_to_region(NameSet& names, const Cloud& cloud, const std::string& region, Notices& notices) {
  NameSet others;
  for (const std::string& name : names) {
    if (const std::string own = cloud.region_of(name); !own.empty() && own != region) others.insert(name);
  }
  if (others.empty()) return;
  std::erase_if(names, [&](const std::string& name) { return others.contains(name); });
  notices.warn(
      "zones of other regions", {},
      concat("the input names ", listed(others), ", but with --region ", region, " no node goes there"));
}

void warn_of_stand_ins(const Cloud& cloud, std::span<const Zone> zones, CatalogCache& cache,
                       Notices& notices) {
  NameSet foreign;
  for (const Zone& zone : zones) {
    if (zone.region.empty() || cache.prices(cloud, zone.region).is_stand_in) foreign.insert(zone.name);
  }
  if (foreign.empty()) return;
  notices.warn("zones of other regions", {},
               concat("the types and prices of ", cloud.default_region, " stand in for those of ",
                      listed(foreign), "; the real ones differ"));
}

}  // namespace

void for_each_requirements(const Problem& problem, const Cloud* cloud,
                           const std::function<void(const Requirements&)>& visit) {
  const auto visit_shape = [&](const PodShape& shape) {
    visit(shape.node_selector);
    std::ranges::for_each(shape.required_terms, std::ref(visit));
    for (const auto& preferred : shape.preferred_terms) visit(preferred.term);
    for (const Volume& volume : shape.volumes) std::ranges::for_each(volume.reachable_from, std::ref(visit));
    if (!shape.ratio) return;
    for (const auto& [value, share] : shape.ratio->shares)
      visit({{std::string(stable_key(shape.ratio->key)), Operator::kIn, {value}}});
  };
  for (const NodePool& pool : problem.pools) {
    const CatalogSource* source = source_of_kind(pool.node_class.kind);
    if (source != nullptr && source->facts.cloud == cloud) visit(pool.requirements);
  }
  for (const PodShape& shape : problem.shapes) visit_shape(shape);
  for (const Daemon& daemon : problem.daemons) visit_shape(daemon.shape);
}

std::string region_of_node(const Cloud& cloud, const Node& node) {
  const std::string region = lower_case(node.labels.get(label::kRegion));
  return cloud.could_have(region) ? region : cloud.region_of(node.labels.get(label::kZone));
}

void check_region_of_nodes(const Cloud& cloud, const std::string& region, const Problem& problem) {
  NameSet running;
  for (const Node& node : problem.nodes) running.insert(region_of_node(cloud, node));
  running.erase("");
  if (running.empty() || running.contains(region)) return;
  throw InputError({.field = "region"}, concat("the input's Nodes are in ", listed(running), ", not in ",
                                               region, "; leave it out"));
}

void check_asked_zones(const AskedZones& asked, CatalogCache& cache) {
  const CatalogSource* of_region = source_of_region(asked.region);
  if (!asked.region.empty() &&
      (of_region == nullptr || cache.prices(*of_region->facts.cloud, asked.region).is_stand_in)) {
    const auto fail = [&](const auto&... parts) { throw InputError({.field = "region"}, concat(parts...)); };
    if (source_of_zone(asked.region) != nullptr)
      fail(asked.region, " is a zone, not a region; give it with --zones");
    fail("no prices are built in for ", in_quotes(asked.region), suggestion(asked.region, all_regions()),
         of_region != nullptr ? "; for a real region, `nodesmith prices update` fetches them" : "");
  }
  for (const std::string& name : asked.names) {
    const auto fail = [](const std::string& text) { throw InputError({.field = "zones"}, text); };
    if (name.empty()) fail("a zone's name is empty");
    const CatalogSource* owner = source_of_zone(name);
    if (owner == nullptr) owner = source_of_region(name);
    const CatalogSource* judge = owner != nullptr ? owner : of_region;
    const Cloud& cloud = *(judge != nullptr ? judge : catalog_sources().front())->facts.cloud;
    const std::string own = cloud.region_of(name);
    const std::string_view region =
        judge == of_region && judge != nullptr ? asked.region : cloud.default_region;
    if (const std::string typo = typo_in(name, cloud, region, cache); !typo.empty()) fail(typo);
    if (!asked.region.empty() && !own.empty() && own != asked.region)
      fail(concat(name, " is not in the region ", asked.region));
  }
}

const CatalogSource* source_by_zones(const AskedZones& asked, const Manifests& manifests) {
  if (!asked.region.empty()) return source_of_region(asked.region);
  std::set<const CatalogSource*> named;
  for (const std::string& zone : asked.names) named.insert(source_of_zone(zone));
  const auto add_named = [&](const Requirements& wanted) {
    for (const std::string_view key : {label::kZone, label::kRegion}) {
      const ValueSet* values = wanted.find(key);
      if (values == nullptr) continue;
      for (const std::string& name : values->listed()) {
        const CatalogSource* source = key == label::kZone ? source_of_zone(name) : source_of_region(name);
        if (source == nullptr) continue;
        // A made-up name may well have the form of a cloud's.
        const Cloud& cloud = *source->facts.cloud;
        if (cloud.has_prices_for(key == label::kZone ? cloud.region_of(name) : name)) named.insert(source);
      }
    }
  };
  if (asked.names.empty()) for_each_requirements(manifests.problem, nullptr, add_named);
  const auto sources = catalog_sources();
  const auto first =
      std::ranges::find_if(sources, [&](const CatalogSource* one) { return named.contains(one); });
  return first != sources.end() ? *first : nullptr;
}

std::vector<Zone> choose_zones(const CatalogSource& source, const AskedZones& asked,
                               const Manifests& manifests, CatalogCache& cache, Notices& notices) {
  const Cloud& cloud = *source.facts.cloud;
  const ZoneMentions mentions(source, manifests);
  const bool is_asked = cloud.could_have(asked.region);
  const std::string region = is_asked ? asked.region : mentions.region();
  check_region_of_nodes(cloud, region, manifests.problem);
  NameSet names;
  for (const std::string& name : asked.names) {
    const CatalogSource* owner = source_of_zone(name);
    if (owner == nullptr || owner->facts.cloud == &cloud) names.insert(name);
  }
  if (names.empty()) {
    names = mentions.named(region, cache, notices);
    if (is_asked) keep_to_region(names, cloud, region, notices);
    const std::size_t named = names.size();
    mentions.fill(names, cache.prices(cloud, region));
    const std::string_view why = named == 0 ? "by default"
                                 : named == names.size()
                                     ? "as named in the input"
                                     : "those named in the input and more of their region";
    notices.assume(
        "zones", {},
        concat(cloud.title, "'s zones are ", join(std::vector(names.begin(), names.end()), ", "), ", ", why,
               ", each with a subnet; ", is_asked ? "--zones sets" : "--region and --zones set", " others"));
  }
  std::vector<Zone> zones;
  for (const std::string& name : names) {
    const std::string own = cloud.region_of(name);
    const bool is_in_region = is_asked || name == "0" || !mentions.node_regions().empty();
    zones.push_back({.name = name, .region = own.empty() && is_in_region ? region : own});
  }
  warn_of_stand_ins(cloud, zones, cache, notices);
  return zones;
}

}  // namespace nodesmith
