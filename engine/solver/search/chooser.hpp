#pragma once

#include <compare>
#include <optional>
#include <vector>

#include "solver/feasibility/placement_state.hpp"

namespace nodesmith::solver {

// How the next pod's place is chosen.
struct Manner {
  bool thrifty = false;       // Spare the quotas rather than money.
  bool shun_hazards = false;  // Leave a pod waiting rather than launch at a hazardous site.
};

// What one round of choosing has learnt about the hosts.
struct HostNotes {
  explicit HostNotes(const Cluster& cluster);

  std::vector<Load> promised;  // For each standing node: its load, with the reserved pods that may get it.
  std::vector<int> failed_growths;  // For each host, in a row.
};

// So many pods of a class.
struct ClassCount {
  Index pod_class = kNone;
  int pods = 0;
};

// A pod that is to join each of a chooser's pods on its node.
struct Companion {
  Index pod_class = kNone;
  bool keeps_preferences = false;  // It must meet all of its preferences about the pods of that node.
};

// Finds the best place for one pod of a class after another, while the cluster gains only pods.
class Chooser {
 public:
  // Less is better.
  struct Merit {
    bool hazardous = false;
    // 0: the expected pods fit too. 1: they do not, though the node is new. 2: they do not.
    int shortage = 0;
    Regret regret;
    int overshoot = 0;
    bool needs_buying = false;
    int rank = 0;
    double strain = 0;
    double cost = 0;

    auto operator<=>(const Merit&) const = default;
  };
  struct Choice {
    Merit merit;
    Index cell = kNone;
    int most = 0;        // The pods that may follow each other there.
    Index host = kNone;  // None: a new node.
    Offer offer;         // To launch, or to change the host to.
    SiteSet sites;       // That the node may then have.
  };
  struct Cell {
    SiteSet sites;
    Index first_site = kNone;
    Offer alone;                       // The best offer for one pod.
    std::optional<Merit> of_new_node;  // Of that node, before the rules on domains.
    Index next_host = 0;
  };

  Chooser(const Cluster& cluster, HostNotes& notes, Index pod_class, const Manner& manner,
          const SiteSet* within = nullptr, Companion companion = {});

  [[nodiscard]] const std::vector<Cell>& cells() const { return cells_; }

  // Chooses only a cell, where nodes can be bought or standing ones have room.
  [[nodiscard]] std::optional<Choice> best_cell();
  // The sites of all cells that are as good as that one to the user.
  [[nodiscard]] SiteSet sites_like(const Choice& choice) const;
  [[nodiscard]] std::optional<Choice> best_host();
  // The pods that will have to be on the node of the next one, itself among them. Empty: no others.
  void expect(std::vector<ClassCount> pods) { expected_ = std::move(pods); }
  // The host has gained a pod that ours may have waited for.
  void reconsider(Index host);

 private:
  [[nodiscard]] Offer offer_alone(const SiteSet& sites) const;
  [[nodiscard]] Verdict judge_new_node(Verdict verdict, const Cell& cell) const;
  [[nodiscard]] std::optional<Choice> launch_in(Index cell_index, const Verdict& of_site) const;
  [[nodiscard]] std::optional<Choice> join(Index cell_index, Index host_index, const Verdict& of_site);
  [[nodiscard]] std::optional<Choice> best_host_in(Index cell_index);
  [[nodiscard]] bool admits_companion(Index site, Load with_ours) const;
  // With no host, for a new node.
  [[nodiscard]] bool holds_expected(Index host, const SiteSet& sites) const;
  [[nodiscard]] Index promise_of_room(Cell& cell) const;

  const Cluster& cluster_;
  const Compiled& compiled_;
  HostNotes& notes_;
  Index pod_class_;
  Companion companion_;
  std::vector<ClassCount> expected_;
  Manner manner_;
  Load alone_;  // One pod, and its companion.
  std::vector<Cell> cells_;
};

}  // namespace nodesmith::solver
