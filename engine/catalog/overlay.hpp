#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "document/field.hpp"
#include "model/catalog.hpp"

// Karpenter's NodeOverlays, which change the prices of offerings and add extended resources to types.
// Overlays apply by falling weight, and the first to reach a price or a resource sets it. Of two with equal
// weight that set the same thing, the one earlier in the alphabet is dropped whole.
namespace nodesmith {

struct PriceRule {
  enum class Operation : std::uint8_t { kReplace, kAdd, kAddPercent };

  Operation operation = Operation::kReplace;
  double value = 0;
};

// A NodeOverlay.
struct Overlay {
  std::string name;
  int weight = 0;
  Requirements requirements;
  std::optional<PriceRule> price;
  Resources capacity;
  SourceLocation location;
};

// `object` is a whole NodeOverlay. An invalid one is left out with a warning, as Karpenter leaves it out.
[[nodiscard]] std::optional<Overlay> read_overlay(Field object, Notices& notices);

// What overlays see of a pool, and change.
struct OverlayTarget {
  Labels labels;  // Those of its template, and its name. Its requirements play no part.
  std::shared_ptr<const Catalog> catalog;
};

// Gives each target that an overlay reaches a changed copy of its catalog. Targets that shared a catalog and
// meet the same overlays still share one. Warns of overlays that match nothing, or are dropped for a
// conflict, and returns why each of those was, by name.
SortedMap<std::string> apply_overlays(std::span<const Overlay> overlays, std::span<OverlayTarget> targets,
                                      Notices& notices);

}  // namespace nodesmith
