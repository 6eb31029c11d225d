#include "model/scaling.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <utility>

#include "base/text.hpp"

namespace nodesmith {

Problem scale_pending_pods(Problem problem, double factor) {
  const auto scales = [](const Pod& pod) { return pod.is_pending() && !pod.buffer; };
  if (!std::isfinite(factor) || factor <= 0) throw std::invalid_argument("the scale must be above 0");
  if (static_cast<double>(std::ranges::count_if(problem.pods, scales)) * factor > kMostScaledPods) {
    throw std::invalid_argument(concat("the scale gives more than ", kMostScaledPods, " pending pods"));
  }
  const auto share_of = [factor](int pods) { return std::llround(pods * factor); };
  int seen = 0;
  const std::vector<EvictionTerms> terms = std::exchange(problem.eviction_terms, {});
  std::size_t position = 0;
  for (const Pod& pod : std::exchange(problem.pods, {})) {
    long long copies = 1;
    if (scales(pod)) {
      ++seen;
      copies = share_of(seen) - share_of(seen - 1);
    }
    for (long long copy = 0; copy < copies; ++copy) {
      problem.pods.push_back(pod);
      if (copy > 0) problem.pods.back().name += concat("-copy-", copy);
    }
    if (position < terms.size()) problem.eviction_terms.resize(problem.pods.size(), terms[position++]);
  }
  return problem;
}

}  // namespace nodesmith
