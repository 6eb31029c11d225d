#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/index.hpp"
#include "model/resources.hpp"
#include "solver/deadline.hpp"

namespace nodesmith::solver {

// The strong linear relaxation of capacitated facility location, on bare numbers. Pods may be split and nodes
// bought in fractions, but no two types pool their resources, a pod goes only where it fits, and a client
// that is served by a type needs at least as many nodes of it as it would fill alone.
//
// It is solved as a zero-sum game, by regret matching+ with alternation (Tammelin, 2014). Each facility
// divides its cost among its constraints, and each client goes where that is cheapest for it. Any such
// division is a feasible dual, so the bound holds after any number of rounds. A round takes time in
// proportion to the arcs, and a hundred come within about 1%.
class FacilityProgram {
 public:
  struct Facility {
    double cost = 0;
    std::span<const Amount> available;
    double open = 0;  // Nodes that are paid for already.
  };
  struct Arc {
    Index facility = kNone;
    float nodes = 0;  // That the whole client needs there, whatever their size. 0: its load says it all.
  };

  FacilityProgram(std::vector<Facility> facilities, std::size_t dims);
  // `load` is that of all its pods. It needs at least one arc. Returns its number.
  Index add_client(std::span<const double> load, std::span<const Arc> arcs);
  void open(Index facility, double nodes) { facilities_[facility].open += nodes; }

  // Goes on from the last call. The results below are of this call's rounds, of which there is at least one.
  void solve(int rounds, const Deadline& deadline);

  [[nodiscard]] const std::vector<Facility>& facilities() const { return facilities_; }
  [[nodiscard]] std::size_t arc_count() const { return arcs_.size(); }
  // How many nodes of each facility the solution uses, open ones among them.
  [[nodiscard]] std::vector<double> nodes() const;
  // Calls `visit(facility, share, surcharge)` for each arc. The surcharge is for all the client's pods, on
  // top of the price of their resources.
  void for_each_arc(Index client, const auto& visit) const {
    for (Index at = first_arc_[client]; at < first_arc_[client + 1]; ++at) {
      const ArcState& arc = arcs_[at];
      visit(arc.facility, arc.mean_share / round_weights_,
            arc.mean_weight * scales_[arc.facility] * arc.nodes);
    }
  }
  // Of a unit of each resource.
  [[nodiscard]] std::span<const double> prices(Index facility) const {
    return std::span(prices_).subspan(facility * dims_, dims_);
  }
  // What the open nodes are worth at those prices. The bound is the clients' least charges, less this.
  [[nodiscard]] double worth_of_open_nodes() const;

 private:
  struct ArcState {
    Index facility = kNone;
    float nodes = 0;
    float share = 0;  // Of the client.
    float share_regret = 0;
    float weight_regret = 0;  // The facility's, for the constraint of this arc.
    float mean_share = 0;
    float mean_weight = 0;
  };
  // A facility's strategy has a weight for each resource, for each arc, and for leaving open nodes idle.
  struct FacilityState {
    float cost = 0;
    float per_regret = 0;  // A weight is its regret times this.
    float idle_regret = 0;
    float mean_idle = 0;
    float gain = 0;  // The nodes that it expects to be needed, by its weights.
    float regrets = 0;
  };

  template <std::size_t Dims>
  void play_round(float weight);
  void settle_prices();

  std::vector<Facility> facilities_;
  std::size_t dims_;
  std::vector<FacilityState> states_;
  // For each facility, of each resource:
  std::vector<float> per_unit_;  // 1 over what a node has.
  std::vector<float> regrets_;
  std::vector<float> mean_weights_;
  std::vector<float> prices_now_;
  std::vector<float> loads_now_;
  std::vector<double> prices_;
  std::vector<double> scales_;  // By facility: its cost over the sum of its mean weights.
  std::vector<float> loads_;    // For each client, of each resource.
  std::vector<Index> first_arc_{0};
  std::vector<ArcState> arcs_;
  std::vector<float> charges_;  // Scratch space, for the arcs of one client.
  double round_weights_ = 0;
};

}  // namespace nodesmith::solver
