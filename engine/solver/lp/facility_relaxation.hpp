#pragma once

#include <optional>
#include <span>
#include <vector>

#include "solver/lp/facility_program.hpp"
#include "solver/lp/lp_relaxation.hpp"

namespace nodesmith::solver {

// Some demands as a FacilityProgram: each offer is a facility, and so are the existing nodes. It is tighter
// than the pooled relaxation where pods do not fit the cheapest types, and copes with hundreds of sites.
// It knows nothing of LpRelaxation::needs.
class FacilityRelaxation {
 public:
  // `demands` are positions in the problem's. Both must outlive it.
  FacilityRelaxation(const Compiled& compiled, const LpRelaxation& problem, std::span<const Index> demands);

  [[nodiscard]] FacilityProgram& program() { return *program_; }
  // None for existing nodes.
  [[nodiscard]] Offer offer_of(Index facility) const { return offers_[facility]; }

  // These are of the program's last solve. The first writes the values of the demands, and returns the bound.
  double evaluate(std::span<double> values) const;
  void write_prices(std::vector<std::vector<double>>& by_site) const;
  struct FacilityShare {
    Index demand;
    Index facility;
    int pods;
  };
  // In whole pods, and only among the facilities that pass the test.
  [[nodiscard]] std::vector<FacilityShare> shares(const std::vector<bool>& is_usable) const;

 private:
  void add_offers(const std::vector<SiteSet>& site_sets, std::vector<FacilityProgram::Facility>& facilities);
  void add_existing_nodes(const SiteSet& sites, std::vector<FacilityProgram::Facility>& facilities);
  void add_clients();
  void list_arcs(const Demand& demand, std::vector<FacilityProgram::Arc>& arcs) const;

  const Compiled& compiled_;
  const LpRelaxation& problem_;
  std::span<const Index> demands_;
  SiteSet sites_ = compiled_.no_sites();  // Of the demands.
  std::vector<Offer> offers_;             // By facility.
  IndexedVector<SiteIndex, std::vector<Index>> facilities_at_;
  std::vector<Index> client_of_;  // For each of demands_. None if it fits nowhere.
  std::optional<FacilityProgram> program_;
};

}  // namespace nodesmith::solver
