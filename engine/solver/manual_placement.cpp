#include "solver/manual_placement.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "base/random.hpp"
#include "base/text.hpp"
#include "solver/feasibility/replay.hpp"
#include "solver/finish/launches.hpp"
#include "solver/finish/to_plan.hpp"
#include "solver/manual/broken_rule.hpp"
#include "solver/manual/candidates.hpp"
#include "solver/util/parallel.hpp"

namespace nodesmith {
namespace {

Index checked_number(std::int64_t number, std::size_t count, std::string_view noun) {
  if (number >= 0 && std::cmp_less(number, count)) return static_cast<Index>(number);
  throw std::out_of_range(concat("there is no ", noun, ' ', number, " among the ", count));
}

}  // namespace

struct ManualPlacement::PlanSoFar {
  using ClassIndex = solver::ClassIndex;
  using HostIndex = solver::HostIndex;
  using SiteSet = solver::SiteSet;

  struct Change {
    enum class Call : std::uint8_t { kOpen, kResize, kPlace };
    Call call = Call::kOpen;
    HostIndex host;
    solver::HostState before;
    solver::Penalty penalty;
  };

  explicit PlanSoFar(std::shared_ptr<const solver::NumberedProblem> problem)
      : numbered(std::move(problem)), arrays{.waiting = numbered->arrays.class_sizes} {
    reserve();
    for (HostIndex host = 0; host < state.hosts().size(); ++host) show(host);
  }

  [[nodiscard]] std::size_t most_nodes() const {
    return compiled.nodes.existing.size() + compiled.pods.by_class.size();
  }
  [[nodiscard]] ClassIndex class_at(std::int64_t number) const {
    return ClassIndex(checked_number(number, compiled.pods.classes.size(), "pod class"));
  }
  [[nodiscard]] HostIndex host_at(std::int64_t number) const {
    return HostIndex(checked_number(number, state.hosts().size(), "node"));
  }
  [[nodiscard]] solver::Offer offer_at(std::int64_t number) const {
    return numbered->offers[checked_number(number, numbered->offers.size(), "offering")];
  }

  void reserve() {
    arrays.free.reserve(most_nodes() * compiled.dims());
    arrays.offerings.reserve(most_nodes());
    arrays.pod_counts.reserve(most_nodes());
  }

  // Brings the arrays up to a host that has changed, come or gone.
  void show(HostIndex host) {
    const std::size_t dims = compiled.dims();
    arrays.free.resize(state.hosts().size() * dims);
    arrays.offerings.resize(state.hosts().size());
    arrays.pod_counts.resize(state.hosts().size());
    if (host == state.hosts().size()) return;
    const solver::HostState& node = state.hosts()[host];
    for (std::size_t dim = 0; dim < dims; ++dim)
      arrays.free[(host * dims) + dim] = state.available(host)[dim] - node.load.used()[dim];
    arrays.offerings[host] = numbered->number_of(node.offer);
    arrays.pod_counts[host] = node.load.pods();
  }

  void all_or_nothing(const auto& change) {
    calls.push_back(changes.size());
    try {
      change();
    } catch (...) {
      undo_call();
      throw;
    }
  }

  void undo_call() {
    for (; changes.size() > calls.back(); changes.pop_back()) {
      const auto& [call, host, before, penalty] = changes.back();
      if (call == Change::Call::kPlace) {
        const solver::PlacementStep step = state.steps().back();
        arrays.waiting[step.pod_class] += step.pods;
        state.undo_place(before.load, penalty);
        cards.pop_back();
      }
      if (call == Change::Call::kOpen) state.undo_launch();
      if (before.is_new()) state.relaunch(host, before.offer, before.sites);
      show(host);
    }
    calls.pop_back();
  }

  // Where a node can move without changing what any rule has counted of it and its daemons.
  [[nodiscard]] SiteSet sites_like(solver::SiteIndex at) const {
    const solver::Site& own = compiled.site(at);
    return (compiled.nodes.sites_of_pool[own.pool] & compiled.nodes.sites_of_rank[own.rank])
        .where([&](solver::SiteIndex site) {
          const solver::Site& other = compiled.site(site);
          return site == at || (!own.affects_topology && !other.affects_topology &&
                                other.daemon_counts == own.daemon_counts);
        });
  }

  void open(std::int64_t offering) {
    const solver::Offer offer = offer_at(offering);
    const std::string rule = state.hosts().size() == most_nodes() ? "there would be more new nodes than pods"
                                                                  : rule_against_buying(state, offer);
    if (!rule.empty()) throw IllegalDecision(concat("cannot open a node of offering ", offering, ": ", rule));
    changes.push_back({Change::Call::kOpen, state.launch(offer, sites_like(offer.site))});
    show(changes.back().host);
  }

  [[noreturn]] void refuse(ClassIndex pod_class, HostIndex host, const std::string& rule) const {
    throw IllegalDecision(concat("cannot place a pod of class ", Index{pod_class}, " (such as ",
                                 numbered->problem.full_name(compiled.pods_of(pod_class).front()),
                                 ") on node ", Index{host}, ": ", rule));
  }

  void place(const Placing& placing) {
    const ClassIndex pod_class = class_at(placing.pod_class);
    const HostIndex host = host_at(placing.node);
    if (placing.pods < 0) throw std::invalid_argument("the count of pods must be 0 or more");
    const Amount share = compiled.gpu_share(pod_class);
    const Card card = placing.card == kAnyCard || share == 0
                          ? kAnyCard
                          : static_cast<Card>(checked_number(placing.card, SharedCards::kMostCards, "card"));
    for (std::int64_t left = placing.pods; left > 0;) {
      const solver::FilterResult result = state.filter(pod_class, host);
      const int pods = static_cast<int>(std::min<std::int64_t>(left, result.most));
      if (pods == 0) refuse(pod_class, host, rule_against_placing(state, pod_class, host));
      if (card != kAnyCard && state.free_on_card(host, card) < pods * share)
        refuse(
            pod_class, host,
            concat("card ", placing.card, " has only ", state.free_on_card(host, card), " thousandths free"));
      const solver::HostState& node = state.hosts()[host];
      changes.push_back({Change::Call::kPlace, host, node, result.penalty});
      for (const SiteSet& cell : compiled.cells_of(pod_class)) {
        if (node.is_new() && cell.has(node.site))
          state.relaunch(host, node.offer, node.sites & cell & compiled.sites_of(pod_class));
      }
      state.place(pod_class, host, pods, result.penalty, card);
      cards.push_back(card);
      arrays.waiting[pod_class] -= pods;
      left -= pods;
      show(host);
    }
  }

  // The solver's reasons are for pods that fit nowhere.
  void blame_strategy(Plan& plan, const solver::PlacementState& last) const {
    const auto class_of = classes_by_pod(compiled);
    std::vector<bool> has_place(compiled.pods.classes.size());
    for (const ClassIndex at : last.waiting_classes())
      has_place[at] = !candidates_for(*numbered, last, at).nodes.empty();
    UnschedulablePods left_out{"has a place, but the strategy left it out"};
    for (UnschedulablePods& group : plan.unschedulable) {
      const auto is_left_out = [&](PodIndex pod) { return has_place[class_of[pod]]; };
      std::ranges::copy_if(group.pods, std::back_inserter(left_out.pods), is_left_out);
      std::erase_if(group.pods, is_left_out);
    }
    plan.unschedulable.push_back(std::move(left_out));
    std::erase_if(plan.unschedulable, [](const UnschedulablePods& group) { return group.pods.empty(); });
  }

  std::shared_ptr<const solver::NumberedProblem> numbered;
  const solver::Compiled& compiled = numbered->compiled;
  solver::PlacementState state{compiled};
  PlacementArrays arrays;
  std::vector<Card> cards;  // By step.
  std::vector<Change> changes;
  std::vector<std::size_t> calls;  // Where the changes of each begin.
  std::shared_ptr<Random> random = std::make_shared<Random>(compiled.options.seed);
};

ManualPlacement::ManualPlacement(Problem problem, const SolveOptions& options, Shortcuts shortcuts)
    : plan_(std::make_unique<PlanSoFar>(
          std::make_shared<solver::NumberedProblem>(std::move(problem), options, shortcuts))) {}

ManualPlacement::ManualPlacement(const ManualPlacement& other)
    : plan_(std::make_unique<PlanSoFar>(*other.plan_)) {
  plan_->reserve();
}

ManualPlacement::ManualPlacement(ManualPlacement&&) noexcept = default;
ManualPlacement::~ManualPlacement() = default;

const Problem& ManualPlacement::problem() const { return plan_->numbered->problem; }
const ProblemArrays& ManualPlacement::fixed() const { return plan_->numbered->arrays; }
const PlacementArrays& ManualPlacement::current() const { return plan_->arrays; }
double ManualPlacement::hourly_cost() const { return plan_->state.price(); }

Launch ManualPlacement::launch_of(std::int64_t offering) const {
  return solver::launch_of(plan_->compiled, plan_->offer_at(offering));
}

std::vector<std::uint8_t> ManualPlacement::allowed() const {
  const solver::Compiled& compiled = plan_->compiled;
  std::vector<std::uint8_t> table;
  table.reserve(compiled.pods.classes.size() * plan_->numbered->offers.size());
  for (solver::ClassIndex at = 0; at < compiled.pods.classes.size(); ++at) {
    const solver::HostLoad alone(compiled, at);
    for (const solver::Offer offer : plan_->numbered->offers)
      table.push_back(
          compiled.sites_of(at).has(offer.site) && solver::fits(alone.used(), compiled.available(offer)) ? 1
                                                                                                         : 0);
  }
  return table;
}

Numbers ManualPlacement::free_on_cards(std::int64_t node) const {
  const solver::PlacementState& state = plan_->state;
  const solver::HostIndex host = plan_->host_at(node);
  const Index dim = plan_->compiled.gpu_dim;
  if (dim == kNone) return {};
  const Amount gpus = host < problem().nodes.size()
                          ? problem().nodes[NodeIndex(host)].allocatable.get(resource::kGpu)
                          : state.available(host)[dim];
  Numbers free;
  for (int card = 0; card < std::min<Amount>(gpus, SharedCards::kMostCards); ++card)
    free.push_back(state.free_on_card(host, static_cast<Card>(card)));
  return free;
}

Numbers ManualPlacement::fits(std::int64_t pod_class) const {
  return room_on_nodes(plan_->state, plan_->class_at(pod_class));
}

Numbers ManualPlacement::fits_new(std::int64_t pod_class) const {
  return room_on_new_nodes(*plan_->numbered, plan_->state, plan_->class_at(pod_class));
}

PlacementCandidates ManualPlacement::candidates(std::int64_t pod_class) const {
  return candidates_for(*plan_->numbered, plan_->state, plan_->class_at(pod_class));
}

std::string ManualPlacement::why_not(std::int64_t pod_class, std::int64_t node) const {
  return rule_against_placing(plan_->state, plan_->class_at(pod_class), plan_->host_at(node));
}

std::int64_t ManualPlacement::open(std::span<const std::int64_t> offerings) {
  const std::int64_t first = std::ssize(plan_->state.hosts());
  plan_->all_or_nothing([&] {
    for (const std::int64_t offering : offerings) plan_->open(offering);
  });
  return first;
}

void ManualPlacement::resize(std::int64_t node, std::int64_t offering) {
  solver::PlacementState& state = plan_->state;
  const solver::HostIndex host = plan_->host_at(node);
  const solver::Offer offer = plan_->offer_at(offering);
  if (const std::string rule = rule_against_resizing(state, host, offer); !rule.empty())
    throw IllegalDecision(concat("cannot resize node ", node, " to offering ", offering, ": ", rule));
  plan_->calls.push_back(plan_->changes.size());
  plan_->changes.push_back({PlanSoFar::Change::Call::kResize, host, state.hosts()[host]});
  state.relaunch(host, offer, plan_->changes.back().before.sites);
  plan_->show(host);
}

void ManualPlacement::place(std::span<const Placing> placings) {
  plan_->all_or_nothing([&] {
    for (const Placing& placing : placings) plan_->place(placing);
  });
}

void ManualPlacement::undo(std::int64_t calls) {
  if (calls < 0 || std::cmp_greater(calls, plan_->calls.size()))
    throw IllegalDecision(concat("cannot undo ", calls, " of ", plan_->calls.size(), " calls"));
  for (; calls > 0; --calls) plan_->undo_call();
}

std::size_t ManualPlacement::choose(std::size_t count) {
  if (count == 0) throw std::invalid_argument("there is nothing to choose from");
  return count == 1 ? 0 : plan_->random->below(count);
}

Plan ManualPlacement::to_plan() const {
  solver::ProposedPlan proposal = proposal_of(plan_->state);
  proposal.cards = plan_->cards;
  const solver::PlacementState last = replay(plan_->compiled, proposal);
  Plan plan;
  solver::run_with_threads(plan_->compiled.options.threads, [&] { plan = solver::to_plan(last); });
  if (!plan.unschedulable.empty()) plan_->blame_strategy(plan, last);
  return plan;
}

}  // namespace nodesmith
