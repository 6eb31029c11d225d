#pragma once

#include <vector>

#include "base/random.hpp"
#include "solver/pack/kernels.hpp"

namespace nodesmith::testing {

// Candidates for a partly filled node. Numbers are coarse, so that there are ties, exact fits and zeros.
struct RandomScan {
  std::vector<float> needs, values, scales, left, weights;

  RandomScan(std::size_t count, std::size_t dims, Random& random)
      : needs(count * dims), values(count), scales(dims, 1.0F / 24), left(dims), weights(dims) {
    for (float& need : needs) need = static_cast<float>(random.below(12));
    for (float& value : values) value = static_cast<float>(random.below(8));
    for (float& share : left) share = static_cast<float>(random.below(25)) / 24;
    for (float& weight : weights)
      weight = static_cast<float>((0.5 + random.fraction()) / static_cast<double>(dims));
  }

  [[nodiscard]] solver::CandidateScan view() const {
    return {values.size(), left.size(), needs.data(),  values.data(),
            scales.data(), left.data(), weights.data()};
  }
};

}  // namespace nodesmith::testing
