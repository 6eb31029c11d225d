#pragma once

#include <cstdint>
#include <initializer_list>
#include <random>
#include <vector>

namespace nodesmith::testing {

// Avoids the standard distributions, whose results differ between libraries.
class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  // Inclusive.
  int between(int least, int most) {
    return least + static_cast<int>(engine_() % static_cast<std::uint64_t>(most - least + 1));
  }
  bool happens(int percent) { return between(0, 99) < percent; }

  template <typename Value>
  Value pick(const std::vector<Value>& values) {
    return values[engine_() % values.size()];
  }
  template <typename Value>
  Value pick(std::initializer_list<Value> values) {
    return pick(std::vector<Value>(values));
  }

  // At least one.
  template <typename Value>
  std::vector<Value> some_of(const std::vector<Value>& values) {
    std::vector<Value> some;
    for (const Value& value : values) {
      if (happens(50)) some.push_back(value);
    }
    return some.empty() ? std::vector{pick(values)} : some;
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace nodesmith::testing
