#include "loader/zones.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <set>
#include <string_view>

#include "base/text.hpp"
#include "catalog/ec2/embedded_facts.hpp"
#include "catalog/ec2/labels.hpp"
#include "catalog/ec2/node_class_reader.hpp"
#include "catalog/kwok/catalog.hpp"

namespace nodesmith {
namespace {

using Names = std::set<std::string>;
using aws::EmbeddedFacts;

// `eu-west-1` for `eu-west-1a`, and for a Local Zone such as `eu-west-1-dub-1a`. Empty if it is no EC2 zone.
std::string region_of(std::string_view zone) {
  constexpr std::array<std::string_view, 5> kDirections{"east", "west", "north", "south", "central"};
  const std::size_t number = zone.find_first_of("0123456789");
  const std::size_t end = zone.find_first_not_of("0123456789", number);
  if (end == std::string_view::npos || number < 2 || zone[number - 1] != '-') return "";
  const std::string_view area = zone.substr(0, number - 1);
  const bool has_direction =
      area.find('-') != std::string_view::npos &&
      std::ranges::any_of(kDirections, [area](std::string_view way) { return area.ends_with(way); });
  const bool ends_well = zone.size() == end + 1 ? zone[end] != '-' : zone[end] == '-';
  const bool is_lower_case = std::ranges::all_of(
      zone, [](unsigned char c) { return c == '-' || std::islower(c) != 0 || std::isdigit(c) != 0; });
  return has_direction && ends_well && is_lower_case ? std::string(zone.substr(0, end)) : "";
}

// Why the name cannot be meant as a zone, if it is close to the priced region's and is none of them.
std::string typo_in(const std::string& name) {
  const EmbeddedFacts& facts = EmbeddedFacts::get();
  std::vector<std::string> known;
  for (const aws::Zone& zone : facts.zones()) known.push_back(zone.name);
  if (std::ranges::find(known, name) != known.end()) return "";
  if (name.starts_with(facts.region()) && name.size() <= facts.region().size() + 1) {
    return concat(name, " is not a zone: ", facts.region(), " has ", known.front(), " to ", known.back());
  }
  const std::string hint = region_of(name).empty() ? suggestion(name, known) : "";
  return hint.empty() ? "" : concat(name, " is not an EC2 zone", hint);
}

// What the input says of zones.
class ZoneMentions {
 public:
  explicit ZoneMentions(const Manifests& manifests) {
    const Problem& problem = manifests.problem;
    bool with_kwok = false;
    for (const NodePool& pool : problem.pools) {
      if (pool.node_class.kind == aws::kNodeClassKind) add(pool.requirements);
      with_kwok = with_kwok || pool.node_class.kind == kwok::kNodeClassKind;
    }
    for (const PodShape& shape : problem.shapes) add(shape);
    for (const Daemon& daemon : problem.daemons) add(daemon.shape);
    for (const Node& node : problem.nodes)
      add_real(node.labels.get(label::kZone), node.labels.get(aws::kZoneIdLabel));
    for (const ProviderObject& object : manifests.node_classes) {
      if (object.kind != aws::kNodeClassKind) continue;
      for (const aws::Zone& zone : aws::read_subnet_zones(object.document.root()))
        add_real(zone.name, zone.id);
    }
    for (const aws::Zone& zone : EmbeddedFacts::get().zones()) {
      if (wanted_ids_.contains(id_of(zone.name))) wanted_.insert(zone.name);
    }
    if (with_kwok) {
      for (Names* names : {&wanted_, &real_})
        std::erase_if(*names, [](const std::string& name) { return name.starts_with(kwok::kZonePrefix); });
    }
  }

  // Leaves out typos, with a warning: as zones, they would hide that a pod can run nowhere.
  [[nodiscard]] Names named(Notices& notices) const {
    Names names = real_;
    for (const std::string& name : wanted_) {
      const std::string typo = real_.contains(name) ? "" : typo_in(name);
      if (typo.empty()) names.insert(name);
      if (!typo.empty()) notices.warn("misspelt zones", {}, typo);
    }
    return names;
  }

  [[nodiscard]] Names first_three() const {
    const std::string& priced = EmbeddedFacts::get().region();
    const std::string& region = regions_.empty() || regions_.contains(priced) ? priced : *regions_.begin();
    return {region + 'a', region + 'b', region + 'c'};
  }

  // Accounts pair names and ids differently, so the input's own pairs come first. Empty if unknown.
  [[nodiscard]] std::string id_of(const std::string& name) const {
    if (const auto known = ids_.find(name); known != ids_.end()) return known->second;
    const std::vector<aws::Zone>& usual = EmbeddedFacts::get().zones();
    const auto zone = std::ranges::find(usual, name, &aws::Zone::name);
    if (zone == usual.end()) return "";
    const bool taken = std::ranges::any_of(ids_, [&](const auto& pair) { return pair.second == zone->id; });
    return taken ? "" : zone->id;
  }

 private:
  void add_real(const std::string& name, const std::string& id) {
    if (name.empty()) return;
    real_.insert(name);
    if (!id.empty()) ids_.emplace(name, id);
  }

  void add(const PodShape& shape) {
    add(shape.node_selector);
    for (const Requirements& term : shape.required_terms) add(term);
    for (const auto& preferred : shape.preferred_terms) add(preferred.term);
    for (const Volume& volume : shape.volumes) {
      for (const Requirements& term : volume.reachable_from) add(term);
    }
    if (shape.ratio && stable_key(shape.ratio->key) == label::kZone) {
      for (const auto& [zone, share] : shape.ratio->shares) wanted_.insert(zone);
    }
  }

  void add(const Requirements& requirements) {
    if (const ValueSet* zones = requirements.find(label::kZone)) {
      for (const std::string& name : zones->listed()) {
        if (zones->is_finite()) wanted_.insert(name);
        add_region_of(name);  // A zone that is only excluded still tells the region.
      }
    }
    if (const ValueSet* ids = requirements.find(aws::kZoneIdLabel); ids != nullptr && ids->is_finite()) {
      wanted_ids_.insert(ids->listed().begin(), ids->listed().end());
    }
    if (const ValueSet* regions = requirements.find(label::kRegion);
        regions != nullptr && regions->is_finite()) {
      for (const std::string& region : regions->listed()) add_region_of(region + 'a');
    }
  }

  void add_region_of(std::string_view zone) {
    if (std::string region = region_of(zone); !region.empty()) regions_.insert(std::move(region));
  }

  Names real_;    // Of nodes and subnets.
  Names wanted_;  // By requirements.
  Names wanted_ids_;
  Names regions_;
  std::map<std::string, std::string> ids_;
};

Names checked(std::span<const std::string> asked) {
  for (const std::string& name : asked) {
    const std::string typo = name.empty() ? "a zone's name is empty" : typo_in(name);
    if (!typo.empty()) throw InputError({.field = "zones"}, typo);
  }
  return {asked.begin(), asked.end()};
}

void warn_of_foreign(std::span<const aws::Zone> zones, Notices& notices) {
  constexpr std::size_t kMostShown = 6;
  const EmbeddedFacts& facts = EmbeddedFacts::get();
  std::vector<std::string> foreign;
  for (const aws::Zone& zone : zones) {
    if (std::ranges::find(facts.zones(), zone.name, &aws::Zone::name) == facts.zones().end())
      foreign.push_back(zone.name);
  }
  if (foreign.empty()) return;
  notices.warn("zones of other regions", {},
               concat("the types and prices of ", facts.region(), " stand in for those of ",
                      list_some(foreign, kMostShown), "; the real ones differ"));
}

}  // namespace

std::vector<aws::Zone> choose_zones(std::span<const std::string> asked, const Manifests& manifests,
                                    Notices& notices) {
  const ZoneMentions mentions(manifests);
  Names names = asked.empty() ? mentions.named(notices) : checked(asked);
  if (asked.empty()) {
    const std::string_view why = names.empty() ? "by default" : "as named in the input";
    if (names.empty()) names = mentions.first_three();
    notices.assume("zones", {},
                   concat("EC2's zones are ", join(std::vector(names.begin(), names.end()), ", "), ", ", why,
                          ", each with a subnet; --zones sets others"));
  }
  std::vector<aws::Zone> zones;
  for (const std::string& name : names) zones.push_back({name, mentions.id_of(name), region_of(name)});
  warn_of_foreign(zones, notices);
  return zones;
}

}  // namespace nodesmith
