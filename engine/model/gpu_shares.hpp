#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "model/problem.hpp"

// Fractions of a GPU. A pod asks for so many thousandths as resource::kGpuShare, and gets them on one card,
// which it shares with others that do the same. A pod that asks for whole GPUs has its cards to itself.
namespace nodesmith {

// 0 unless the pod shares a card.
[[nodiscard]] inline Amount gpu_share_of(const Resources& requests) {
  const Amount share = requests.get(resource::kGpuShare);
  return share > 0 && requests.get(resource::kGpu) == 0 ? share : 0;
}

[[nodiscard]] bool has_gpu_shares(const Problem& problem);
// Counts every whole GPU in thousandths too, so that a sum of requests says whether pods can fit at all.
void count_gpus_in_shares(Problem& problem);
void count_gpus_in_shares(PodShape& shape);

struct CardShare {
  Card card = 0;
  std::int16_t amount = 0;
};

// The shares on the cards of one node.
class SharedCards {
 public:
  static constexpr int kMostCards = 64;
  using Loads = std::array<std::int16_t, kMostCards>;

  SharedCards() = default;
  // Of running pods. Those whose card is not known go by best fit, the largest first.
  explicit SharedCards(std::vector<CardShare> running);

  [[nodiscard]] const std::vector<CardShare>& shares() const { return shares_; }  // In the order of adding.
  [[nodiscard]] Loads loads() const;
  [[nodiscard]] int in_use() const;
  // How many such shares fit on the cards in use and on so many more.
  [[nodiscard]] Amount room_for(Amount share, Amount spare_cards) const;
  // The fullest card with room, else the first that is not in use.
  [[nodiscard]] Card best_fit(Amount share) const;

  // Each returns whether that has changed in_use().
  bool add(Amount share, Card card = kAnyCard);
  bool remove(Amount share);  // The last of that size.

 private:
  std::vector<CardShare> shares_;
};

}  // namespace nodesmith
