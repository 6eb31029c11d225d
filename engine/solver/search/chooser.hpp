#pragma once

#include <compare>
#include <optional>
#include <vector>

#include "solver/feasibility/placement_state.hpp"
#include "solver/search/free_space.hpp"
#include "solver/search/partial_solution.hpp"

// The greedy choice behind the sequencer: where the next pod of one class goes. It weighs one site of each
// *cell*, since the class's rules give the same result throughout a cell.
namespace nodesmith::solver {

// How the next pod's place is chosen.
struct HeuristicOptions {
  bool spare_quotas = false;   // Spare the quotas rather than money.
  bool targets_apart = false;  // Each pod that a follower pulls in gets a new node.
  bool keep_topology = false;  // Leave a pod waiting rather than launch at a site that affects topology.
};

// What one round of choosing has learnt about the hosts.
struct HostNotes {
  explicit HostNotes(const PlacementState& state);

  FreeSpace promised;  // With the pods of item types that may get each existing node.
  IndexedVector<HostIndex, int> failed_growths;  // For each host, in a row.
};

// A pod that is to join each of a chooser's pods on its node.
struct Companion {
  ClassIndex pod_class = kNone;
  bool keeps_preferences = false;  // It must meet all of its preferences about the pods of that node.
  bool on_a_new_node = false;      // The two get a node that has not been launched yet.
};

// Finds the best place for one pod of a class after another, while the state gains only pods.
class Chooser {
 public:
  // Whether the pods that are expected beside this one will fit on its node.
  enum class Crowding : std::uint8_t { kAllFit, kOnANewNode, kOnAHost };
  // What speaks against a place. Less is better, and earlier fields come first.
  struct Drawbacks {
    bool affects_topology = false;
    Crowding crowding = Crowding::kAllFit;
    Penalty penalty;
    int overshoot = 0;  // See FilterResult.
    bool needs_buying = false;
    int rank = 0;
    double strain = 0;  // See RemainingLimits::strain.
    double cost = 0;

    auto operator<=>(const Drawbacks&) const = default;
  };
  struct HostChoice {
    Drawbacks drawbacks;
    Index cell = kNone;
    int most = 0;            // How many pods may go there in a row.
    HostIndex host = kNone;  // None: a new node.
    Offer offer;             // To launch, or to change the host to.
    SiteSet sites;           // That the node may then have.
  };
  struct SiteCell {
    SiteSet sites;
    SiteIndex first_site = kNone;
    Offer alone;                           // The best offer for one pod.
    std::optional<Drawbacks> of_new_node;  // Of that node, before the rules on domains.
    HostIndex next_host = 0;
  };

  Chooser(const PlacementState& state, HostNotes& notes, ClassIndex pod_class,
          const HeuristicOptions& heuristics, const SiteSet* within = nullptr, Companion companion = {});

  [[nodiscard]] const std::vector<SiteCell>& cells() const { return cells_; }

  // Chooses only a cell, where nodes can be bought or the pod fits on an existing one.
  [[nodiscard]] std::optional<HostChoice> best_cell();
  // The sites of all cells that are as good as that one to the user.
  [[nodiscard]] SiteSet sites_like(const HostChoice& choice) const;
  [[nodiscard]] std::optional<HostChoice> best_host();
  // That host, if the pod would give up nothing there that it could have in another cell or on another node.
  [[nodiscard]] std::optional<HostChoice> join_at_no_loss(HostIndex host);
  // Over the cells that the rules on domains leave it now.
  [[nodiscard]] Penalty least_penalty() const;
  // The pods that will have to be on the node of the next one, itself among them. Empty: no others.
  void expect(std::vector<ClassCount> pods) { expected_ = std::move(pods); }
  // The host has gained a pod that ours may have waited for.
  void reconsider(HostIndex host);

 private:
  [[nodiscard]] Offer offer_alone(const SiteSet& sites) const;
  [[nodiscard]] FilterResult filter_new_node(FilterResult result, const SiteCell& cell) const;
  [[nodiscard]] std::optional<HostChoice> launch_in(Index cell_index, const FilterResult& of_site) const;
  [[nodiscard]] std::optional<HostChoice> join(Index cell_index, HostIndex host_index,
                                               const FilterResult& of_site);
  [[nodiscard]] std::optional<HostChoice> best_host_in(Index cell_index);
  [[nodiscard]] bool admits_companion(SiteIndex site, HostLoad with_ours) const;
  // With no host, for a new node.
  [[nodiscard]] bool holds_expected(HostIndex host, const SiteSet& sites) const;
  [[nodiscard]] HostIndex existing_host_in(SiteCell& cell) const;

  const PlacementState& state_;
  const Compiled& compiled_ = state_.compiled();
  HostNotes& notes_;
  ClassIndex pod_class_;
  Companion companion_;
  HostIndex first_host_ =
      companion_.on_a_new_node ? state_.hosts().next_index() : HostIndex(0);  // That it may join.
  std::vector<ClassCount> expected_;
  HeuristicOptions heuristics_;
  HostLoad alone_;  // One pod, and its companion.
  std::vector<SiteCell> cells_;
};

}  // namespace nodesmith::solver
