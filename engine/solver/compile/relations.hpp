#pragma once

#include <cstdint>
#include <vector>

#include "solver/compile/census.hpp"
#include "solver/compile/compiled.hpp"

// Reads the rules between pods from their shapes: spreads, affinities, anti-affinities, host ports, shared
// claims, gangs, ratios and keep-apart. Each becomes a test of how many pods of a *group* are in a domain.
//
// To add such a rule, give it a RuleSource, name its group and push a Relation for it in relations.cpp, and
// word it in explain/wording.cpp. If one of Rule::Test says it, no search needs to change.
namespace nodesmith::solver {

// A rule between pods before there are sites: it names a group of pods and a key, where a Rule names a
// counter.
struct Relation {
  Rule::Test test = Rule::Test::kAtMost;
  RuleSource source = RuleSource::kSpread;
  bool self = false;
  bool honor_node_affinity = false;
  bool honor_taints = false;
  Index group = kNone;
  Index key = TopologyCounter::kPerNode;
  int limit = 0;
  int min_domains = 1;
  Index ratio = kNone;  // In Relations::ratios.
  std::int64_t penalty = 0;

  bool operator==(const Relation&) const = default;
  friend void hash_into(Hasher& hasher, const Relation& relation) {
    hasher.add(relation.group).add(relation.key).add(relation.limit);
  }
};

// Which pods each rule counts. Selectors are matched once for each shape, through an index.
struct Relations {
  struct Attachment {
    std::string_view driver;
    Index group = kNone;  // The pods that mount the claim; none if it is the pod's own.

    bool operator==(const Attachment&) const = default;
  };
  struct ClaimUse {
    Index claim = kNone;  // In CompiledDevices.
    Index group = kNone;  // The pods that name it; none if it is the pod's own.
  };
  struct Ratio {
    const RatioSpread* spread = nullptr;
    Index group = kNone;
  };

  Index group_count = 0;
  // By entry of the census. Only groups that some pending pod's rule or attachment counts; sorted.
  std::vector<std::vector<Index>> groups_of;
  // By pending entry. A rule that could never refuse a pod is left out.
  std::vector<std::vector<Relation>> rules_of;
  std::vector<std::vector<Attachment>> attachments_of;
  std::vector<std::vector<ClaimUse>> claims_of;
  std::vector<Ratio> ratios;
  // The groups of the resource claims that are allocated on a node where no pod uses them yet.
  std::vector<std::pair<NodeIndex, Index>> allocated_claims;
};

// Notes the topology keys in the vocabulary.
[[nodiscard]] Relations relate(Compiled& compiled, const Census& census, const PenaltyScale& scale);

}  // namespace nodesmith::solver
