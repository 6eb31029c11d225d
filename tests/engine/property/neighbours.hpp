#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "property/sites.hpp"

namespace nodesmith::testing::oracle {

// A pending pod on one of a list of nodes.
struct PodOnNode {
  ShapeIndex shape = kNone;
  Index node = kNone;
};

// The rules between pods: spread, affinity, anti-affinity, ratios and shared claims. In each method, `nodes`
// holds the site of every node, all the existing ones included.
class Neighbours {
 public:
  Neighbours(const Problem& problem, const std::vector<Site>& sites);

  // The rules that hold or fail whatever the order. More pods or nodes never mend them.
  [[nodiscard]] bool can_coexist(std::span<const Index> nodes, std::span<const PodOnNode> seats) const;

  // Positions in `seats`, in an order in which each pod meets its spreads and its affinity.
  [[nodiscard]] std::optional<std::vector<Index>> find_order(std::span<const Index> nodes,
                                                             std::span<const PodOnNode> seats) const;

  // Equal for launches that these rules cannot tell apart.
  [[nodiscard]] std::vector<Amount> signature(Index site) const;

 private:
  using ShapeSet = std::uint32_t;  // A bit for each of Problem::shapes, and then for each daemon.
  static constexpr int kAbsent = -1;

  struct Term {
    int key = 0;
    ShapeSet selected = 0;
  };
  struct Spread {
    Term term;
    int max_skew = 1;
    int min_domains = 1;
    std::vector<bool> counts_site;
    std::vector<int> launchable;  // Values of the key.
    bool can_add_host = false;
  };
  struct Rules {
    std::vector<Spread> spreads;
    std::vector<Term> affinity;
    std::vector<Term> anti_affinity;
    ShapeSet excludes = 0;     // Users of the same single-pod claim.
    ShapeSet shares_zone = 0;  // Users of the same unprovisioned claim.
    ShapeSet shares_node = 0;  // Users of the same ReadWriteOnce claim.
    int ratio_key = kAbsent;
    std::map<int, int> ratio_left;  // By value.
  };
  struct Occupant {
    Index shape = kNone;  // In shapes_.
    Index node = kNone;
    bool terminating = false;
  };

  [[nodiscard]] int key_id(const std::string& key);
  [[nodiscard]] Term compile(const std::string& key, const PodSelector& selector);
  [[nodiscard]] Spread compile(const Problem& problem, const PodShape& shape,
                               const SpreadConstraint& constraint);
  void compile_volume_claims(const PodShape& shape, Rules& rules);
  void compile_ratio(const Problem& problem, ShapeIndex shape, Rules& rules);

  [[nodiscard]] int domain(std::span<const Index> nodes, Index node, int key) const;
  [[nodiscard]] std::vector<Occupant> residents_of(std::span<const Index> nodes) const;
  [[nodiscard]] bool repels(std::span<const Index> nodes, const Occupant& one, const Occupant& other) const;
  [[nodiscard]] bool meets(const Spread& spread, std::span<const Index> nodes,
                           std::span<const Occupant> present, const PodOnNode& seat) const;
  [[nodiscard]] bool meets_affinity(std::span<const Index> nodes, std::span<const Occupant> present,
                                    const PodOnNode& seat) const;

  const std::vector<Site>& sites_;
  std::vector<const PodShape*> shapes_;
  std::vector<Rules> rules_;       // By shape.
  std::vector<std::string> keys_;  // The first is the hostname.
  std::map<std::string, int> value_ids_;
  std::vector<std::vector<int>> values_;          // By key, then by site.
  std::vector<std::vector<Occupant>> residents_;  // By site.
  int zone_key_ = kAbsent;
};

}  // namespace nodesmith::testing::oracle
