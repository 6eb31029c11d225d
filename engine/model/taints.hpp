#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace nodesmith {

enum class TaintEffect : std::uint8_t { kNoSchedule, kPreferNoSchedule, kNoExecute };

[[nodiscard]] std::string_view name_of(TaintEffect effect);

struct Taint {
  std::string key;
  std::string value;
  TaintEffect effect = TaintEffect::kNoSchedule;

  [[nodiscard]] bool is_hard() const { return effect != TaintEffect::kPreferNoSchedule; }
  auto operator<=>(const Taint&) const = default;
};

struct Toleration {
  enum class Match : std::uint8_t { kEqual, kExists, kGt, kLt };

  std::string key;  // Empty: every key.
  Match test = Match::kEqual;
  std::string value;
  std::optional<TaintEffect> effect;  // None: every effect.

  [[nodiscard]] bool covers(const Taint& taint) const;
  auto operator<=>(const Toleration&) const = default;
};

[[nodiscard]] bool tolerates(std::span<const Toleration> tolerations, const Taint& taint);

// The first NoSchedule or NoExecute taint that is not tolerated, if any.
[[nodiscard]] const Taint* barring_taint(std::span<const Toleration> tolerations,
                                         std::span<const Taint> taints);

// As kubectl writes it: `key=value:NoSchedule`.
[[nodiscard]] std::string describe(const Taint& taint);

}  // namespace nodesmith
