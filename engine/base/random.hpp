#pragma once

#include <cstdint>
#include <utility>
#include <vector>

#include "base/index.hpp"
#include "base/time.hpp"

namespace nodesmith {

// A time that something takes: any from `least` to `most`, each as likely.
struct DurationRange {
  Duration least{};
  Duration most{};
};

// SplitMix64. The standard distributions differ between libraries, and a seed must give one plan everywhere.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t next() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }
  Index below(std::size_t count) { return static_cast<Index>(((next() >> 32) * count) >> 32); }
  // From 0 to below 1.
  double fraction() { return static_cast<double>(next() >> 11) * 0x1p-53; }
  bool happens(double probability) { return probability > 0 && fraction() < probability; }
  Duration within(DurationRange range) {
    const Duration width = range.most - range.least;
    return range.least + Duration(width > Duration() ? below(width.count() + 1) : 0);
  }

  template <typename T>
  void shuffle(std::vector<T>& things) {
    for (std::size_t left = things.size(); left > 1; --left) std::swap(things[left - 1], things[below(left)]);
  }

 private:
  std::uint64_t state_;
};

}  // namespace nodesmith
