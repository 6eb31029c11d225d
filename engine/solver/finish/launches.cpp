#include "solver/finish/launches.hpp"

#include <algorithm>
#include <optional>
#include <stdexcept>

#include "solver/compile/labelling.hpp"
#include "solver/compile/min_values.hpp"

namespace nodesmith::solver {
namespace {

// As many as one EC2 fleet request takes.
constexpr std::size_t kMostOptions = 60;

// None: the offering cannot give the site's value.
std::optional<Labels> labels_of(const Compiled& compiled, const Site& site, const InstanceType& type,
                                const Offering& offering) {
  const NodePool& pool = compiled.pool(site.pool);
  const Vocabulary& vocabulary = compiled.vocabulary;
  Requirements all = type.labels;
  all.add(*offering.requirements);
  all.add(pool.requirements);
  Labels labels;
  labels.reserve(all.size());
  for (const auto& [name, values] : all) {
    if (vocabulary.key_named(name) != kNone || values.allows_absent()) continue;
    const std::string* usual = pool.catalog->default_labels.find(name);
    std::optional<std::string> value =
        usual != nullptr && values.allows(*usual) ? *usual : values.any_value();
    if (!value) return std::nullopt;
    labels[name] = std::move(*value);
  }
  for (Index key = 0; key < vocabulary.size(); ++key) {
    const std::string& name = vocabulary.name_of(key);
    if (name == label::kHostname || name == label::kNodeName) continue;
    if (vocabulary.is_alias(key)) {
      if (site.values[key] != Vocabulary::kAbsent) labels[name] = vocabulary.sample(key, site.values[key]);
      continue;
    }
    const ValueSet values =
        possible_values(name, pool, type, *offering.requirements, /*offerings_decide=*/false);
    if (site.values[key] == Vocabulary::kAbsent) {
      if (!values.allows_absent()) return std::nullopt;
      continue;
    }
    std::vector<std::string> candidates = vocabulary.representatives(key, values);
    const std::string* usual = pool.catalog->default_labels.find(name);
    if (usual != nullptr && values.allows(*usual)) candidates.insert(candidates.begin(), *usual);
    const auto value = std::ranges::find(candidates, site.values[key], [&](const std::string& text) {
      return vocabulary.known_id(key, text);
    });
    if (value == candidates.end()) return std::nullopt;
    labels[name] = *value;
  }
  return labels;
}

// The entries at `sites` that hold the load, cheapest first, as far as `wanted` says and at most `most` of
// each offering list.
std::vector<PricedType> entries_holding(const Compiled& compiled, const SiteSet& sites, const HostLoad& load,
                                        std::size_t most, double least_price, const auto& wanted) {
  std::vector<PricedType> found;
  std::vector<Index> seen_lists;
  for (const SiteIndex site : sites) {
    if (std::ranges::count(seen_lists, compiled.site(site).offering_list) > 0) continue;
    seen_lists.push_back(compiled.site(site).offering_list);
    const OfferingList& offerings = compiled.offerings_at(site);
    const std::size_t before = found.size();
    auto entry =
        static_cast<Index>(std::ranges::lower_bound(offerings.entries, least_price, {}, &PricedType::price) -
                           offerings.entries.begin());
    for (; entry < offerings.entries.size() && found.size() - before < most; ++entry) {
      if (fits(load.used(), compiled.available(offerings, entry)) && wanted(Offer{site, entry}))
        found.push_back(offerings.entries[entry]);
    }
    std::ranges::inplace_merge(found, found.begin() + static_cast<std::ptrdiff_t>(before), {},
                               &PricedType::price);
  }
  return found;
}

// Returns whether they are met.
bool widen_to_min_values(const Compiled& compiled, Index pool, const HostLoad& load,
                         std::vector<PricedType>& options) {
  bool all_met = true;
  for (const MinValues& rule : compiled.nodes.min_values[pool]) {
    ValueCount count(rule);
    for (const PricedType& option : options) count.add(option.type);
    if (count.is_enough()) continue;
    const SiteSet sites = load.pods() > 0 && !compiled.pool(pool).replicas
                              ? load.sites_to_buy(compiled) & compiled.nodes.sites_of_pool[pool]
                              : compiled.nodes.sites_of_pool[pool];
    const SiteSet ordinary =
        sites.where([&](SiteIndex site) { return compiled.site(site).specialties == 0; });
    for (const SiteSet& some : {ordinary, sites - ordinary}) {
      for (const PricedType& entry :
           entries_holding(compiled, some, load, kNone, 0, [](Offer) { return true; })) {
        if (count.add(entry.type)) options.push_back(entry);
      }
    }
    std::ranges::stable_sort(options, {}, &PricedType::price);
    all_met = all_met && count.is_enough();
  }
  return all_met;
}

}  // namespace

Launch launch_of(const Compiled& compiled, Offer offer) {
  const Site& site = compiled.site(offer.site);
  const auto [type_index, price] = compiled.offerings_at(offer.site).entries[offer.entry];
  const InstanceType& type = compiled.pool(site.pool).catalog->types[type_index];
  for (Index at = 0; at < type.offerings.size(); ++at) {
    const Offering& offering = type.offerings[at];
    if (!offering.available || offering.price != price || offering.reservation_id != site.reservation)
      continue;
    const auto leads_here = [&](const Requirements* labels) {
      return labels == offering.requirements.get() || *labels == *offering.requirements;
    };
    if (std::ranges::none_of(site.offering_labels, leads_here)) continue;
    if (std::optional<Labels> labels = labels_of(compiled, site, type, offering))
      return {site.pool, type_index, at, price, std::move(*labels)};
  }
  throw std::logic_error("no offering of " + type.name + " matches the site that lists it");
}

void add_type_options(NewNode& node, const PlacementState& state, Offer offer, const SiteSet& sites,
                      const HostLoad& load) {
  const Compiled& compiled = state.compiled();
  const Index pool = compiled.site(offer.site).pool;
  const PricedType own = compiled.offerings_at(offer.site).entries[offer.entry];
  std::vector<PricedType> options{own};
  options.reserve(kMostOptions);
  std::vector<bool> listed(compiled.pool(pool).catalog->types.size());
  listed[own.type] = true;
  // A cheaper type that holds the load was passed over for a reason, such as a limit.
  for (const PricedType& entry :
       entries_holding(compiled, sites & compiled.nodes.sites_of_pool[pool], load, kMostOptions, own.price,
                       [&](Offer other) { return state.limits().affords(other, offer); })) {
    if (listed[entry.type] || options.size() == kMostOptions) continue;
    listed[entry.type] = true;
    options.push_back(entry);
  }
  node.min_values_relaxed = !widen_to_min_values(compiled, pool, load, options);
  const auto types = std::make_shared<std::vector<Index>>(options.size());
  std::ranges::transform(options, types->begin(), &PricedType::type);
  node.instance_type_options = types;
}

}  // namespace nodesmith::solver
