#pragma once

#include <span>
#include <vector>

#include "solver/compile/compiled.hpp"

namespace nodesmith::solver {

// A relaxation that pools the space of several types will buy small ones for their cheap CPUs and take the
// memory from elsewhere, though hardly a pod fits them. This replaces the space of such a type by a pattern:
// as much as fits of the pods that do, in their own proportions. That is a guide to packing, and is not for
// bounds.
class SmallTypes {
 public:
  // `fullness` is the share of its pattern that a small node is expected to hold. `items` is how often add()
  // will be called.
  SmallTypes(const Compiled& compiled, double fullness, std::size_t items)
      : compiled_(compiled),
        fullness_(fullness),
        stride_((items / kSampleSize) + 1),
        largest_(compiled.dims()) {}

  void add(AmountSpan request, int pods, double bulk);
  struct UsableSpace {
    std::vector<double> amounts;  // For each entry on the frontier in turn, of each resource.
    bool is_trimmed = false;
  };
  [[nodiscard]] UsableSpace usable_on(const OfferingList& offerings) const;

 private:
  struct SampledItem {
    AmountSpan request;
    int pods;
    double bulk;  // Of all of them.
  };
  static constexpr std::size_t kSampleSize = 128;

  [[nodiscard]] bool is_small(AmountSpan available) const;
  void trim(AmountSpan available, std::span<double> usable) const;

  const Compiled& compiled_;
  double fullness_;
  std::size_t stride_;
  std::size_t added_ = 0;
  std::vector<Amount> largest_;
  std::vector<SampledItem> samples_;
};

}  // namespace nodesmith::solver
