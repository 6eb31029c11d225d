#include "solver/lp/facility_program.hpp"

#include <algorithm>

namespace nodesmith::solver {
namespace {

// Small enough to be forgotten in the first round that has anything to say.
constexpr float kFirstRegret = 1e-6F;
// Old regrets make for small steps, so a call that follows a change of the program starts with less of them.
constexpr float kRegretKept = 0.5F;

}  // namespace

FacilityProgram::FacilityProgram(std::vector<Facility> facilities, std::size_t dims)
    : facilities_(std::move(facilities)), dims_(dims) {
  for (const Facility& facility : facilities_) {
    float sum = 0;
    for (const Amount amount : facility.available) {
      per_unit_.push_back(amount > 0 ? 1 / static_cast<float>(amount) : 0);
      sum += regrets_.emplace_back(amount > 0 ? kFirstRegret : 0);
    }
    states_.push_back({.cost = static_cast<float>(facility.cost), .per_regret = sum > 0 ? 1 / sum : 0});
  }
  prices_now_.resize(regrets_.size());
  loads_now_.resize(regrets_.size());
}

Index FacilityProgram::add_client(std::span<const double> load, std::span<const Arc> arcs) {
  for (const double amount : load) loads_.push_back(static_cast<float>(amount));
  for (const auto& [facility, nodes] : arcs)
    arcs_.push_back({facility, nodes, 1 / static_cast<float>(arcs.size())});
  first_arc_.push_back(static_cast<Index>(arcs_.size()));
  charges_.resize(std::max(charges_.size(), arcs.size()));
  return static_cast<Index>(first_arc_.size() - 2);
}

// `Dims`, unless it is 0, lets the compiler unroll the loops over the resources.
template <std::size_t Dims>
void FacilityProgram::play_round(float weight) {
  const std::size_t dims = Dims > 0 ? Dims : dims_;
  for (std::size_t at = 0; at < states_.size(); ++at) {
    for (std::size_t slot = at * dims; slot < (at + 1) * dims; ++slot) {
      prices_now_[slot] = states_[at].cost * states_[at].per_regret * regrets_[slot] * per_unit_[slot];
      loads_now_[slot] = 0;
    }
    states_[at].gain = 0;
  }

  for (std::size_t client = 0; client + 1 < first_arc_.size(); ++client) {
    const std::span<ArcState> arcs(arcs_.data() + first_arc_[client], arcs_.data() + first_arc_[client + 1]);
    const float* load = &loads_[client * dims];
    float expected = 0;
    for (std::size_t at = 0; at < arcs.size(); ++at) {
      const ArcState& arc = arcs[at];
      const FacilityState& facility = states_[arc.facility];
      float charge = facility.cost * facility.per_regret * arc.weight_regret * arc.nodes;
      for (std::size_t dim = 0; dim < dims; ++dim)
        charge += prices_now_[(arc.facility * dims) + dim] * load[dim];
      expected += (charges_[at] = charge) * arc.share;
    }
    float sum = 0;
    for (std::size_t at = 0; at < arcs.size(); ++at)
      sum += arcs[at].share_regret = std::max(0.0F, arcs[at].share_regret + expected - charges_[at]);
    const float per_regret = sum > 1e-30F ? 1 / sum : 0;
    for (ArcState& arc : arcs) {
      if (per_regret > 0) arc.share = arc.share_regret * per_regret;
      if (arc.share == 0) continue;
      arc.mean_share += weight * arc.share;
      states_[arc.facility].gain += arc.weight_regret * arc.nodes * arc.share;
      for (std::size_t dim = 0; dim < dims; ++dim)
        loads_now_[(arc.facility * dims) + dim] += load[dim] * arc.share;
    }
  }

  for (std::size_t at = 0; at < states_.size(); ++at) {
    FacilityState& facility = states_[at];
    const auto open = static_cast<float>(facilities_[at].open);
    facility.gain += facility.idle_regret * open;
    for (std::size_t slot = at * dims; slot < (at + 1) * dims; ++slot)
      facility.gain += regrets_[slot] * (loads_now_[slot] *= per_unit_[slot]);
    facility.gain *= facility.per_regret;
    facility.regrets = facility.idle_regret = std::max(0.0F, facility.idle_regret + open - facility.gain);
    for (std::size_t slot = at * dims; slot < (at + 1) * dims; ++slot)
      facility.regrets += regrets_[slot] = std::max(0.0F, regrets_[slot] + loads_now_[slot] - facility.gain);
  }
  for (ArcState& arc : arcs_) {
    if (arc.nodes == 0) continue;
    FacilityState& facility = states_[arc.facility];
    // The weights of a round are known only once its regrets are summed, so these are of the round before.
    arc.mean_weight += weight * arc.weight_regret * facility.per_regret;
    facility.regrets += arc.weight_regret =
        std::max(0.0F, arc.weight_regret + (arc.nodes * arc.share) - facility.gain);
  }
  for (std::size_t at = 0; at < states_.size(); ++at) {
    FacilityState& facility = states_[at];
    facility.per_regret = facility.regrets > 1e-30F ? 1 / facility.regrets : 0;
    facility.mean_idle += weight * facility.idle_regret * facility.per_regret;
    for (std::size_t slot = at * dims; slot < (at + 1) * dims; ++slot)
      mean_weights_[slot] += weight * regrets_[slot] * facility.per_regret;
  }
}

void FacilityProgram::solve(int rounds, const Deadline& deadline) {
  mean_weights_.assign(regrets_.size(), 0);
  for (float& regret : regrets_) regret *= kRegretKept;
  for (FacilityState& facility : states_) {
    facility.mean_idle = 0;
    facility.idle_regret *= kRegretKept;
    facility.per_regret /= kRegretKept;
  }
  for (ArcState& arc : arcs_) {
    arc.mean_share = arc.mean_weight = 0;
    arc.share_regret *= kRegretKept;
    arc.weight_regret *= kRegretKept;
  }
  round_weights_ = 0;
  for (int round = 1; round == 1 || (round <= rounds && !deadline.is_over()); ++round) {
    const auto weight = static_cast<float>(round) * static_cast<float>(round);
    round_weights_ += weight;
    if (dims_ == 3) {
      play_round<3>(weight);
    } else {
      dims_ == 4 ? play_round<4>(weight) : play_round<0>(weight);
    }
  }
  settle_prices();
}

// In double precision, and so that each facility's weights add up to no more than 1.
void FacilityProgram::settle_prices() {
  scales_.clear();
  for (const FacilityState& facility : states_) scales_.push_back(facility.mean_idle);
  for (const ArcState& arc : arcs_) scales_[arc.facility] += arc.mean_weight;
  prices_.assign(regrets_.size(), 0);
  for (std::size_t at = 0; at < facilities_.size(); ++at) {
    const auto weights = std::span(mean_weights_).subspan(at * dims_, dims_);
    for (const float weight : weights) scales_[at] += weight;
    if (scales_[at] > 0) scales_[at] = facilities_[at].cost / scales_[at] * (1 - 1e-6);
    for (std::size_t dim = 0; dim < dims_; ++dim) {
      if (const Amount amount = facilities_[at].available[dim]; amount > 0)
        prices_[(at * dims_) + dim] = weights[dim] * scales_[at] / static_cast<double>(amount);
    }
  }
}

double FacilityProgram::worth_of_open_nodes() const {
  double sum = 0;
  for (std::size_t at = 0; at < facilities_.size(); ++at)
    sum += facilities_[at].open * (facilities_[at].cost - (states_[at].mean_idle * scales_[at]));
  return sum;
}

std::vector<double> FacilityProgram::nodes() const {
  std::vector<double> nodes(facilities_.size());
  std::vector<float> loads(regrets_.size());
  for (std::size_t client = 0; client + 1 < first_arc_.size(); ++client) {
    for (Index at = first_arc_[client]; at < first_arc_[client + 1]; ++at) {
      const ArcState& arc = arcs_[at];
      if (arc.mean_share == 0) continue;
      nodes[arc.facility] = std::max<double>(nodes[arc.facility], arc.nodes * arc.mean_share);
      for (std::size_t dim = 0; dim < dims_; ++dim)
        loads[(arc.facility * dims_) + dim] += loads_[(client * dims_) + dim] * arc.mean_share;
    }
  }
  for (std::size_t slot = 0; slot < loads.size(); ++slot)
    nodes[slot / dims_] = std::max<double>(nodes[slot / dims_], loads[slot] * per_unit_[slot]);
  for (double& count : nodes) count /= round_weights_;
  return nodes;
}

}  // namespace nodesmith::solver
