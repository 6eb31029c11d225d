#include "solver/explain/placement.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "base/text.hpp"
#include "solver/explain/refusals.hpp"
#include "solver/explain/wording.hpp"

namespace nodesmith::solver {
namespace {

// With three decimals, or up to six if they say more.
std::string hourly(double price) {
  std::array<char, 320> digits{};
  std::string text(digits.data(),
                   std::to_chars(digits.begin(), digits.end(), price, std::chars_format::fixed, 6).ptr);
  for (int cut = 0; cut < 3 && text.ends_with('0'); ++cut) text.pop_back();
  return concat("$", text, " an hour");
}

class Narrator {
 public:
  Narrator(const RestoredPlan& plan, PodIndex pod, const NewNode* node,
           const std::vector<PoolExplanation>& pools)
      : state_(plan.state),
        shape_(problem_.shape_of(pod)),
        pod_class_(plan.class_of_pod[pod]),
        host_(state_.hosts()[plan.host_of_pod[pod]]),
        node_(node),
        pools_(pools) {
    if (node == nullptr) {
      name_ = problem_.nodes[NodeIndex(plan.host_of_pod[pod])].name;
      labels_ = problem_.nodes[NodeIndex(plan.host_of_pod[pod])].labels;
    } else {
      name_ = node->name;
      labels_ = node->launch->labels;
      labels_[label::kHostname] = name_;
    }
  }

  std::string run() && {
    if (node_ == nullptr) {
      say("existing node ", name_, " has room for it, so nothing is bought for it");
    } else if (!host_.is_new()) {
      say("static NodePool ", pool().name, " launches ", name_, " whatever the demand, and it has room");
    } else {
      tell_of_pool();
      tell_of_node();
    }
    tell_of_node_constraints();
    const Profile& profile = compiled_.profile_of(pod_class_);
    for (const Rule& rule : profile.domain_rules) tell_of(rule);
    for (const Rule& rule : profile.node_rules) tell_of(rule);
    return join(clauses_, "; ");
  }

 private:
  void say(const auto&... parts) {
    std::string clause = concat(parts...);
    if (std::ranges::count(clauses_, clause) == 0) clauses_.push_back(std::move(clause));
  }

  [[nodiscard]] const NodePool& pool() const { return problem_.pools[node_->launch->pool]; }

  void tell_of_heavier(const PoolExplanation& heavier) {
    const NodePool& other = problem_.pools[heavier.pool];
    const HostLoad alone(compiled_, pod_class_);
    const SiteSet sites = alone.sites() & compiled_.nodes.sites_of_pool[heavier.pool];
    const bool has_quota = best_offer(compiled_, state_.limits(), sites, alone).exists();
    const std::string_view why = !has_quota ? "its limits are used up"
                                 : node_->pods.size() > 1
                                     ? "the pods of this node together, or their rules, need "
                                     : "its rules or preferences need ";
    say("NodePool ", other.name, " has a higher weight (", other.weight, " to ", pool().weight, "), but ",
        why, has_quota ? "NodePool " : ", so it goes to NodePool ", pool().name);
  }

  void tell_of_pool() {
    const PoolExplanation* heaviest = nullptr;
    int able = 1;
    int equals = 1;
    for (const PoolExplanation& other : pools_) {
      if (other.offerings.left == 0 || other.pool == node_->launch->pool) continue;
      const int weight = problem_.pools[other.pool].weight;
      ++able;
      equals += weight == pool().weight ? 1 : 0;
      if (weight > (heaviest == nullptr ? pool().weight : problem_.pools[heaviest->pool].weight))
        heaviest = &other;
    }
    if (heaviest != nullptr) {
      tell_of_heavier(*heaviest);
    } else if (able == 1) {
      say("NodePool ", pool().name, " is the only one that can hold it");
    } else if (equals == 1) {
      say("NodePool ", pool().name, " has the highest weight (", pool().weight, ") of the ", able,
          " that can hold it");
    } else {
      const bool by_price = compiled_.options.strategy == Strategy::kCheapest;
      say("NodePool ", pool().name, " is one of ", equals, " of equal weight that can hold it, which ",
          by_price ? "compete on price" : "are tried in turn");
    }
  }

  void tell_of_node() {
    const Launch& launch = *node_->launch;
    const InstanceType& type = pool().catalog->types[launch.instance_type];
    const std::string& reservation = compiled_.site(host_.site).reservation;
    if (!reservation.empty()) say("reservation ", reservation, " is used before paid capacity");
    const std::string bought = concat("a new ", type.name, " at ", hourly(launch.price));
    const PoolExplanation& own = pools_[launch.pool];
    if (is_unneeded(compiled_, pod_class_, host_.site)) {
      say("another pod needs ", describe_specialties(compiled_.site(host_.site).specialties),
          ", and it uses the spare room");
    }
    if (node_->pods.size() > 1) {
      say("it shares ", bought, " with ", counted(std::ssize(node_->pods) - 1, "other pod"));
      if (own.offerings.left > 0)
        say("alone it would cost ", hourly(own.cheapest_price), " on ", own.cheapest_type);
    } else {
      const bool is_cheapest = own.offerings.left > 0 && launch.price <= own.cheapest_price;
      say("it is alone on ", bought, is_cheapest ? ", the pool's cheapest that holds it" : "");
    }
  }

  void tell_of_node_constraints() {
    const auto matches = [&](const Requirements& term) { return term.matches(labels_, name_); };
    if (const NodeTerms& terms = shape_.required_terms; terms.size() > 1) {
      const auto met = std::ranges::find_if(terms, matches);
      if (met != terms.end())
        say("it meets required term ", met - terms.begin() + 1, " of ", terms.size(), ", ", describe(*met));
    }
    for (const Volume& volume : shape_.volumes) {
      if (!volume.reachable_from.empty()) say(describe(volume), " needs ", describe(volume.reachable_from));
    }
    for (const Taint& taint : *compiled_.site(host_.site).taints) {
      if (!tolerates(shape_.tolerations, taint)) say("it could not avoid the taint ", describe(taint));
    }
    if (compiled_.options.preference_policy == PreferencePolicy::kIgnore) return;
    for (const auto& [weight, term] : shape_.preferred_terms) {
      say("its preference for ", describe(term), " (weight ", weight, ") is ",
          matches(term) ? "met" : "lost");
    }
  }

  // The counts are those of the finished plan, with the pod itself.
  void tell_of(const Rule& rule) {
    if (rule.source == RuleSource::kSinglePodVolume || rule.source == RuleSource::kRepelled) return;
    const TopologyCounter& counter = compiled_.counter(rule.counter);
    const std::string name = describe(compiled_, rule, shape_);
    const bool per_node = counter.is_per_node();
    const Index domain = per_node ? kNone : compiled_.domain_of(host_.site, counter);
    if (domain == Vocabulary::kAbsent) return;
    const std::string where =
        per_node ? "on its node" : concat("in ", compiled_.vocabulary.sample(counter.key, domain));
    const auto daemons =
        host_.is_new() ? std::ranges::count(compiled_.site(host_.site).daemon_counts, rule.counter) : 0;
    const auto count =
        per_node ? host_.load.count(rule.counter) + daemons : state_.count(rule.counter, domain);

    if (rule.source == RuleSource::kHostPort) {
      say("no other pod on its node takes its ", name);
    } else if (rule.source == RuleSource::kSpread || rule.source == RuleSource::kRatio) {
      say("its ", name, " ends with ",
          per_node ? counted(count, "pod") + " on its node" : describe_counts(state_, pod_class_, rule),
          per_node ? "" : concat(", and it is ", where));
    } else if (rule.is_hard()) {
      say("its ", name, " holds ", where);
    } else {
      const bool is_met = rule.test != Rule::Test::kNear ? count <= rule.limit : count > 0;
      say("its ", rule.source == RuleSource::kKeepApart ? "" : "preferred ", name, " is ",
          is_met ? "met " : "lost ", where);
    }
  }

  const PlacementState& state_;
  const Compiled& compiled_ = state_.compiled();
  const Problem& problem_ = *compiled_.problem;
  const PodShape& shape_;
  ClassIndex pod_class_;
  const HostState& host_;
  const NewNode* node_;
  const std::vector<PoolExplanation>& pools_;
  std::string name_;
  Labels labels_;
  std::vector<std::string> clauses_;
};

}  // namespace

std::string describe_placement(const RestoredPlan& plan, PodIndex pod, const NewNode* node,
                               const std::vector<PoolExplanation>& pools) {
  return Narrator(plan, pod, node, pools).run();
}

}  // namespace nodesmith::solver
