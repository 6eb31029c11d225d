#include "catalog/overlay.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include "base/text.hpp"
#include "model/instance_types.hpp"

namespace nodesmith {
namespace {

// Positions of a type and of one of its offerings.
using Hit = std::pair<std::size_t, std::size_t>;

// What is left of an overlay's requirements once a pool's labels have answered; nothing if they rule it out.
using Remainder = std::optional<Requirements>;

Remainder remainder_for(const Labels& pool_labels, const Requirements& requirements) {
  Requirements rest;
  for (const auto& [key, wanted] : requirements) {
    const std::string* value = pool_labels.find(key);
    if (value == nullptr) rest.add(key, wanted);
    if (value != nullptr && !wanted.allows(*value)) return std::nullopt;
  }
  return rest;
}

// In order.
std::vector<Hit> hits_of(const Remainder& requirements, const Catalog& catalog) {
  std::vector<Hit> hits;
  for (std::size_t t = 0; requirements && t < catalog.types.size(); ++t) {
    const InstanceType& type = catalog.types[t];
    if (!requirements->overlaps(type.labels)) continue;
    for (std::size_t o = 0; o < type.offerings.size(); ++o) {
      const auto holds = [&](const auto& entry) {
        const ValueSet* values = label_values(type, type.offerings[o], entry.first);
        return values != nullptr ? values->overlaps(entry.second) : entry.second.allows_absent();
      };
      if (std::ranges::all_of(*requirements, holds)) hits.emplace_back(t, o);
    }
  }
  return hits;
}

// One catalog, as the pools that overlays cannot tell apart see it.
struct CatalogView {
  std::shared_ptr<const Catalog> catalog;
  std::vector<OverlayTarget*> targets;
  std::vector<std::vector<Hit>> hits;  // For each overlay, in order of precedence.
};

std::vector<CatalogView> views_of(std::span<const Overlay* const> overlays,
                                  std::span<OverlayTarget> targets) {
  std::vector<CatalogView> views;
  std::map<std::pair<const Catalog*, std::vector<Remainder>>, std::size_t> positions;
  for (OverlayTarget& target : targets) {
    std::vector<Remainder> remainders;
    for (const Overlay* overlay : overlays)
      remainders.push_back(remainder_for(target.labels, overlay->requirements));
    const auto [entry, is_new] = positions.try_emplace({target.catalog.get(), remainders}, views.size());
    if (is_new) {
      CatalogView& view = views.emplace_back(CatalogView{.catalog = target.catalog});
      for (const Remainder& remainder : remainders) view.hits.push_back(hits_of(remainder, *view.catalog));
    }
    views[entry->second].targets.push_back(&target);
  }
  return views;
}

// The first of `a` that `b` has too, when both are seen through `part`.
const Hit* first_common(std::span<const Hit> a, std::span<const Hit> b, auto part) {
  const auto found = std::ranges::find_if(
      a, [&](const Hit& hit) { return std::ranges::binary_search(b, std::invoke(part, hit), {}, part); });
  return found != a.end() ? &*found : nullptr;
}

// What both overlays set in this view, if anything.
std::optional<std::string> set_by_both(const CatalogView& view, std::span<const Overlay* const> overlays,
                                       std::size_t a, std::size_t b) {
  const auto on = [&](std::string_view what, const Hit* hit) {
    return hit != nullptr ? std::optional(concat(what, " of ", view.catalog->types[hit->first].name))
                          : std::nullopt;
  };
  if (overlays[a]->price && overlays[b]->price) {
    if (auto text = on("the price", first_common(view.hits[a], view.hits[b], std::identity()))) return text;
  }
  for (const auto& [name, amount] : overlays[a]->capacity) {
    if (overlays[b]->capacity.contains(name))
      return on(name, first_common(view.hits[a], view.hits[b], &Hit::first));
  }
  return std::nullopt;
}

// If an earlier overlay of the same weight sets what this one sets, drops this one everywhere and says why.
std::string drop_on_conflict(std::size_t later, std::span<const Overlay* const> overlays,
                             std::span<CatalogView> views) {
  for (std::size_t earlier = 0; earlier < later; ++earlier) {
    if (overlays[earlier]->weight != overlays[later]->weight) continue;
    for (const CatalogView& view : views) {
      const auto what = set_by_both(view, overlays, earlier, later);
      if (!what) continue;
      for (CatalogView& each : views) each.hits[later].clear();
      return concat("is ignored, since NodeOverlay ", overlays[earlier]->name,
                    " has the same weight and sets ", *what, " too");
    }
  }
  return "";
}

void reprice(Offering& offering, PriceRule rule) {
  if (rule.operation == PriceRule::Operation::kReplace) {
    offering.price = rule.value;
    offering.priced = true;
  } else if (offering.priced) {
    const double change =
        rule.operation == PriceRule::Operation::kAdd ? rule.value : offering.price * rule.value / 100;
    offering.price = std::max(0.0, offering.price + change);
  }
}

// For each price and each resource, the first overlay to reach it wins.
std::shared_ptr<const Catalog> overlaid(const CatalogView& view, std::span<const Overlay* const> overlays) {
  if (std::ranges::all_of(view.hits, &std::vector<Hit>::empty)) return view.catalog;
  auto catalog = std::make_shared<Catalog>(*view.catalog);
  std::set<Hit> repriced;
  std::set<std::pair<std::size_t, std::string_view>> resized;
  for (std::size_t index = 0; index < overlays.size(); ++index) {
    const Overlay& overlay = *overlays[index];
    for (const Hit& hit : view.hits[index]) {
      InstanceType& type = catalog->types[hit.first];
      if (overlay.price && repriced.insert(hit).second) reprice(type.offerings[hit.second], *overlay.price);
      for (const auto& [name, amount] : overlay.capacity) {
        if (resized.emplace(hit.first, name).second) set_resource(type, name, amount);
      }
    }
  }
  if (!repriced.empty()) catalog->price_note += "; changed by NodeOverlays";
  return catalog;
}

}  // namespace

SortedMap<std::string> apply_overlays(std::span<const Overlay> overlays, std::span<OverlayTarget> targets,
                                      Notices& notices) {
  SortedMap<std::string> conflicts;
  if (overlays.empty() || targets.empty()) return conflicts;
  std::vector<const Overlay*> ranked;
  for (const Overlay& overlay : overlays) ranked.push_back(&overlay);
  std::ranges::sort(ranked, std::greater(),
                    [](const Overlay* overlay) { return std::tie(overlay->weight, overlay->name); });

  std::vector<CatalogView> views = views_of(ranked, targets);
  for (std::size_t index = 0; index < ranked.size(); ++index) {
    if (std::ranges::all_of(views, [index](const CatalogView& view) { return view.hits[index].empty(); })) {
      notices.warn("NodeOverlays without effect", ranked[index]->location,
                   "matches no offering of any NodePool");
    }
    const std::string conflict = drop_on_conflict(index, ranked, views);
    if (conflict.empty()) continue;
    notices.warn("NodeOverlays in conflict", ranked[index]->location, conflict);
    conflicts[ranked[index]->name] = conflict;
  }
  for (const CatalogView& view : views) {
    const auto catalog = overlaid(view, ranked);
    for (OverlayTarget* target : view.targets) target->catalog = catalog;
  }
  return conflicts;
}

}  // namespace nodesmith
