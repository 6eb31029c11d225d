#pragma once

#include <vector>

#include "solver/feasibility/replay.hpp"
#include "solver/pack/kernels.hpp"
#include "solver/pack/open_bin.hpp"
#include "solver/search/partial_solution.hpp"

namespace nodesmith::solver {

struct Batch {
  Index lot = kNone;
  int pods = 0;

  auto operator<=>(const Batch&) const = default;
};

// A node and the pods that the packer may move.
struct Bin {
  Offer offer;  // Of a new node.
  Index host =
      kNone;  // In the draft, if the node is standing or holds pods that may not move. It then stays.
  std::vector<Batch> batches;

  [[nodiscard]] bool stays() const { return host != kNone; }
};

// The least that any resource counts for in the value of pods.
inline constexpr double kLeastShareOfValue = 0.0005;

// What does not change while a draft is packed.
class Job {
 public:
  // Pods that have a host in the draft become lots too, unless a rule ties them to their neighbours there.
  explicit Job(Draft draft);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  const Compiled& compiled;
  Kernels kernels;
  std::vector<Guarding> guardings;
  std::vector<Lot> lots;
  std::vector<double> values;  // What a pod of each lot costs in the fluid relaxation; positive.
  std::vector<double> prices;  // What a unit of each resource costs there, on average; positive.
  double floor = 0;            // What all lots cost there.

  std::vector<Index> part_of_site;  // No pod can move between sites of different parts.

  bool ignores_quotas = false;

  std::vector<Bin> first_bins;  // The draft's hosts.
  std::vector<Batch> unpacked;  // The draft's lots.

  [[nodiscard]] const Guarding& guarding_of(Index lot) const {
    return guardings[compiled.classes[lots[lot].pod_class].profile];
  }
  // The node with only the pods that may not move.
  [[nodiscard]] Tray start_of(const Bin& bin) const;
  [[nodiscard]] Tray tray_of(const Bin& bin) const;
  [[nodiscard]] Index site_of(const Bin& bin) const {
    return bin.offer.exists() ? bin.offer.site : compiled.standing[bin.host].site;
  }
  [[nodiscard]] std::span<const Amount> room_of(const Bin& bin) const {
    return bin.offer.exists() ? compiled.room(bin.offer) : compiled.standing[bin.host].room;
  }
  // The sites at which a node may be bought for the lot.
  [[nodiscard]] SiteSet sites_to_buy(Index lot) const {
    const SiteSet& sites = lots[lot].sites;
    return compiled.shares_special_sites ? sites - compiled.classes[lots[lot].pod_class].unneeded : sites;
  }
  // Whether it is a new node of a type that some of the pods on it may not need.
  [[nodiscard]] bool is_special(const Bin& bin) const {
    return compiled.shares_special_sites && bin.offer.exists() && compiled.special_sites.has(bin.offer.site);
  }
  // The launch sites that all of its lots allow.
  [[nodiscard]] SiteSet sites_of(const Bin& bin) const;
  // What the packer can save of it.
  [[nodiscard]] double cost_of(const Bin& bin) const { return bin.stays() ? 0 : compiled.cost(bin.offer); }
  [[nodiscard]] double value_of(const Bin& bin) const;

  // The draft's order, with each lot's pods dealt out to their bins.
  [[nodiscard]] Proposal proposal(const std::vector<Bin>& bins) const;

 private:
  [[nodiscard]] std::vector<bool> find_tied_hosts() const;
  void release_hosts();
  void appraise();

  std::vector<Host> hosts_;
  std::vector<Booking> bookings_;
  std::vector<Tray> starts_;  // By host.
};

// Adds pods to the batch of their lot, or appends one.
void add_batch(std::vector<Batch>& batches, Index lot, int pods);
// Also sorts them.
void merge_equal_lots(std::vector<Batch>& batches);

}  // namespace nodesmith::solver
