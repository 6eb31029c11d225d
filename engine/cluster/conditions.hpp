#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.hpp"

namespace nodesmith {

enum class Truth : std::uint8_t { kTrue, kFalse, kUnknown };

[[nodiscard]] std::string_view name_of(Truth truth);

struct Condition {
  std::string type;
  Truth status = Truth::kUnknown;
  std::string reason;
  std::string message;
  Time since;  // To the second, as the API server keeps it.
  std::int64_t generation = 0;

  bool operator==(const Condition&) const = default;
};

struct Conditions {
  std::vector<Condition> list;

  [[nodiscard]] const Condition* find(std::string_view type) const;
  [[nodiscard]] bool is_true(std::string_view type) const;

  // `since` moves only if the status changes. An empty reason stands for the type.
  void set(Condition condition);
  void erase(std::string_view type);
  // Adds those of `parts` that are missing, as unknown since `created`, and derives `Ready` from them all.
  void derive_ready(std::initializer_list<std::string_view> parts, Time created, Time now,
                    std::int64_t generation);

  bool operator==(const Conditions&) const = default;
};

}  // namespace nodesmith
