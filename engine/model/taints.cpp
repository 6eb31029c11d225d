#include "model/taints.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace nodesmith {

std::string_view name_of(TaintEffect effect) {
  constexpr std::array<std::string_view, 3> kNames{"NoSchedule", "PreferNoSchedule", "NoExecute"};
  return kNames.at(static_cast<std::size_t>(effect));
}

bool Toleration::covers(const Taint& taint) const {
  if ((effect && *effect != taint.effect) || (!key.empty() && key != taint.key)) return false;
  if (test == Match::kExists) return true;
  if (test == Match::kEqual) return value == taint.value;
  const auto bound = parse_integer(value);
  const auto number = parse_integer(taint.value);
  return bound && number && (test == Match::kGt ? *number > *bound : *number < *bound);
}

bool tolerates(std::span<const Toleration> tolerations, const Taint& taint) {
  return std::ranges::any_of(tolerations,
                             [&](const Toleration& toleration) { return toleration.covers(taint); });
}

const Taint* barring_taint(std::span<const Toleration> tolerations, std::span<const Taint> taints) {
  for (const Taint& taint : taints) {
    if (taint.is_hard() && !tolerates(tolerations, taint)) return &taint;
  }
  return nullptr;
}

std::string describe(const Taint& taint) {
  return concat(taint.key, taint.value.empty() ? "" : "=", taint.value, ":", name_of(taint.effect));
}

}  // namespace nodesmith
