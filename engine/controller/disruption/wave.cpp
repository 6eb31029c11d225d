#include "controller/disruption/wave.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "controller/disruption/gang_waves.hpp"
#include "controller/state/filling.hpp"
#include "controller/state/hosts.hpp"
#include "controller/state/pods.hpp"
#include "disruption/gpus.hpp"
#include "disruption/waves.hpp"

namespace nodesmith::controller {
namespace {

// The cluster as it would be just after the wave's eviction.
class WaveSimulation {
 public:
  WaveSimulation(Dependencies& deps, const Wave& wave)
      : deps_(deps), wave_(wave), lowest_(lowest_priority(deps.context)), snapshot_(take_snapshot()) {
    Problem& problem = snapshot_.problem;
    std::set<ReplicaKey> evicted;
    for (const Successors::Absence& absence : deps.successors.absences())
      evicted.insert(absence.pod->replica_key());
    for (PodIndex at = 0; at < problem.pods.size(); ++at) {
      const PodRecord& pod = *snapshot_.pods[at];
      if (wave.uids.contains(pod.meta.uid)) {
        leaving_.push_back(at);
        origins_[at] = std::exchange(problem.pods[at].node, kNone);
      } else if (problem.pods[at].is_pending()) {
        waiting_.push_back(at);
        if (evicted.contains(pod.replica_key())) earlier_.push_back(at);
      }
    }
    add_awaited_successors();
    for (NodeIndex node = 0; node < problem.nodes.size(); ++node) {
      Node& facts = problem.nodes[node];
      facts.deleting = facts.deleting || !facts.ready || !deps.nominations.is_usable(snapshot_.hosts[node]);
      if (is_open(node)) open_.push_back(node);
    }
    note_smaller_gpus();
    narrow_to_kubernetes(problem);
  }

  std::set<std::string> run() && {
    if (part_followers_from_targets()) return uids();
    const bool all_are_nominated = keep_the_nominated();
    if (!all_are_nominated) deps_.replan();
    if (all_are_nominated) keep_those_sure_of_a_place();
    return uids();
  }

 private:
  // Where we bind every pod that could do harm, only the nodes that are nominated matter.
  [[nodiscard]] Snapshot take_snapshot() const {
    Context& context = deps_.context;
    std::vector<PodPtr> pods = wave_.pods;
    std::set<std::string_view> sources;
    for (const PodPtr& pod : pods) sources.insert(pod->node);
    bool needs_open_nodes = !wave_.is_bound;
    for (const Successors::Absence& absence : deps_.successors.absences()) {
      needs_open_nodes = needs_open_nodes || may_preempt(context.shapes.of(*absence.pod)->shape, lowest_);
      if (!absence.has_successor) pods.push_back(absence.pod);
    }
    if (needs_open_nodes) return deps_.projected.snapshot();
    const auto is_offered = [&](const Host& host) {
      return deps_.nominations.on(host.id()) != nullptr ||
             (host.node && sources.contains(host.node->meta.name));
    };
    return deps_.projected.snapshot(is_offered, pods);
  }

  [[nodiscard]] std::set<std::string> uids() const {
    std::set<std::string> left;
    for (const PodIndex pod : leaving_) left.insert(snapshot_.pods[pod]->meta.uid);
    return left;
  }

  // kube-scheduler may take the target of an affinity elsewhere than was planned, so it does not move
  // together with its followers. Returns whether any pod stays for that.
  bool part_followers_from_targets() {
    const Problem& problem = snapshot_.problem;
    const auto selects = [&](PodIndex pod, PodIndex other) {
      const PodShape& target = problem.shape_of(other);
      return std::ranges::any_of(problem.shape_of(pod).affinity, [&](const AffinityTerm& term) {
        return term.selector.selects(target.namespace_name, target.labels);
      });
    };
    const auto follows = [&](PodIndex pod, PodIndex other) {
      return selects(pod, other) && !selects(other, pod);
    };
    // A target that is stopping still counts for kube-scheduler, but not for long.
    std::vector<PodIndex> going = leaving_;
    for (PodIndex pod = 0; pod < problem.pods.size(); ++pod) {
      if (problem.pods[pod].terminating && !outlasts_drain(*snapshot_.pods[pod], deps_.context.now()))
        going.push_back(pod);
    }
    return std::erase_if(leaving_, [&](PodIndex pod) {
             return std::ranges::any_of(
                        earlier_,
                        [&](PodIndex other) { return follows(pod, other) || follows(other, pod); }) ||
                    (!problem.shape_of(pod).affinity.empty() &&
                     std::ranges::any_of(going, [&](PodIndex other) { return follows(pod, other); }));
           }) > 0;
  }

  // Their room looks free until they are made.
  void add_awaited_successors() {
    Problem& problem = snapshot_.problem;
    std::map<std::string_view, PodIndex> evicted;
    for (const Successors::Absence& absence : deps_.successors.absences()) {
      if (!absence.has_successor && !wave_.uids.contains(absence.pod->meta.uid))
        evicted[absence.pod->meta.uid] = kNone;
    }
    for (PodIndex at = 0; at < problem.pods.size() && !evicted.empty(); ++at) {
      if (const auto found = evicted.find(snapshot_.pods[at]->meta.uid); found != evicted.end())
        found->second = at;
    }
    for (const Successors::Absence& absence : deps_.successors.absences()) {
      const PodIndex* known = find_in(evicted, std::string_view(absence.pod->meta.uid));
      if (known == nullptr) continue;
      PodIndex pod = *known;
      if (pod == kNone) {
        pod = problem.pods.next_index();
        problem.pods.push_back({absence.pod->meta.name, problem.shapes.next_index()});
        problem.shapes.push_back(deps_.context.shapes.of(*absence.pod)->shape);
        snapshot_.pods.push_back(absence.pod);
      }
      problem.pods[pod].node = kNone;
      problem.pods[pod].terminating = false;
      waiting_.push_back(pod);
      earlier_.push_back(pod);
    }
  }

  [[nodiscard]] bool is_open(NodeIndex node) const {
    const Host& host = snapshot_.hosts[node];
    const std::string id = host.id();
    return !snapshot_.problem.nodes[node].deleting && !host.has_taint(taint_key::kHold) &&
           (!deps_.nominations.held.contains(id) || deps_.nominations.opened.contains(id));
  }

  // It takes the pools' catalogs, which the rest must do without.
  void note_smaller_gpus() {
    const Problem& problem = snapshot_.problem;
    for (const PodIndex pod : leaving_) {
      if (!uses_gpu(problem.shape_of(pod))) continue;
      for (const NodeIndex node : open_) {
        if (!disruption::gpu_blocker(problem, problem.shape_of(pod), problem.nodes[origins_.at(pod)],
                                     problem.nodes[node])
                 .empty())
          smaller_gpus_.emplace_back(pod, node);
      }
    }
  }

  // Returns whether that is all of them.
  bool keep_the_nominated() {
    const Problem& problem = snapshot_.problem;
    Placer placer(problem, {.threads = deps_.context.settings.solve.threads});
    std::set<PodIndex> refused;
    for (const auto& [pod, node] : smaller_gpus_) {
      if (placer.filter(pod, node).fit != Placer::Fit::kNever) refused.insert(pod);
    }
    std::vector<PodIndex> all = waiting_;
    all.insert(all.end(), leaving_.begin(), leaving_.end());
    auto [filled, hopeless] = fill_nominations(placer, deps_.nominations.unfilled_in(snapshot_),
                                               {snapshot_, all}, [](const PodOnNode&) { return true; });
    std::vector<bool> placed(problem.pods.size());
    for (const auto& [pod, node] : filled) placed[pod] = true;
    const auto has_no_place = [&](PodIndex pod) { return !placed[pod] || refused.contains(pod); };

    std::set<ReplicaKey> stuck;
    for (const PodIndex pod : leaving_) {
      const ReplicaKey key = snapshot_.pods[pod]->replica_key();
      if (has_no_place(pod) && wave_.to_replan.contains(key) && stuck.insert(key).second)
        deps_.nominations.note_stuck(snapshot_.pods[pod]->meta.uid);
    }
    std::erase_if(hopeless,
                  [&](const UnfilledNomination& entry) { return stuck.contains(entry.nomination->key()); });
    for (const UnfilledNomination& entry : deps_.nominations.unfilled_in(snapshot_)) {
      if (stuck.contains(entry.nomination->key())) hopeless.push_back(entry);
    }
    deps_.nominations.withdraw(snapshot_, hopeless);
    return std::erase_if(leaving_, has_no_place) == 0;
  }

  // Whether the node will not have expired by the time that the pod's successor is made.
  [[nodiscard]] bool outlives_its_stop(NodeIndex node, PodIndex pod) const {
    const NodeClaimPtr& claim = snapshot_.hosts[node].node_claim;
    if (!claim || !claim->spec->expire_after) return true;
    const PodRecord& record = *snapshot_.pods[pod];
    const Duration stop = std::chrono::seconds(is_stateful(record) ? record.spec->grace_seconds : 0);
    return deps_.context.now() + std::min<Duration>(stop, *claim->spec->expire_after / 3) + kTaintSettling <
           claim->meta.created + *claim->spec->expire_after;
  }

  // kube-scheduler keeps room for a pod on the node that it has nominated, and yet takes any other that fits
  // first. So the pod counts twice.
  void add_nominated_rivals() {
    Problem& problem = snapshot_.problem;
    for (PodIndex pod = 0, pods = problem.pods.next_index(); pod < pods; ++pod) {
      const PodPtr record = snapshot_.pods[pod];
      if (problem.pods[pod].is_pending() || !record->node.empty() || record->nominated_node.empty()) continue;
      waiting_.push_back(problem.pods.next_index());
      problem.pods.push_back({record->meta.name, problem.pods[pod].shape});
      snapshot_.pods.push_back(record);
    }
  }

  // kube-scheduler takes no notice of nominations.
  void keep_those_sure_of_a_place() {
    const Problem& problem = snapshot_.problem;
    const auto is_harmless = [&](PodIndex pod) { return !may_preempt(problem.shape_of(pod), lowest_); };
    if (wave_.is_bound) {
      // A successor that does no harm needs no protection, but may still take the room of one that would.
      waiting_ = earlier_;
      std::erase_if(earlier_, is_harmless);
      if (earlier_.empty()) return;
    }
    add_nominated_rivals();
    // Any other node may be tainted or held in the moment before the successor is made, which would then
    // preempt.
    const auto is_nominated_on = [&](PodIndex pod, NodeIndex node) {
      const NominatedHost* nominated = deps_.nominations.on(snapshot_.hosts[node].id());
      return nominated != nullptr &&
             std::ranges::count(nominated->nominations, snapshot_.pods[pod]->replica_key(),
                                &Nomination::key) > 0;
    };
    std::set<PodIndex> unnominated;  // These have nothing better to count on.
    for (const PodIndex pod : earlier_) {
      if (std::ranges::none_of(open_, [&](NodeIndex node) { return is_nominated_on(pod, node); }))
        unnominated.insert(pod);
    }
    const auto counts_on = [&](PodIndex pod, NodeIndex node) {
      return is_harmless(pod) || unnominated.contains(pod) ||
             (is_nominated_on(pod, node) && outlives_its_stop(node, pod));
    };
    leaving_ = disruption::sure_of_a_place(problem,
                                           {open_, leaving_, waiting_, earlier_, counts_on, wave_.is_bound});
  }

  Dependencies& deps_;
  const Wave& wave_;
  std::int32_t lowest_;  // Priority.
  Snapshot snapshot_;
  std::vector<PodIndex> leaving_;
  std::vector<PodIndex> waiting_;
  std::vector<PodIndex> earlier_;          // Those of the waiting that succeed pods which we have evicted.
  std::map<PodIndex, NodeIndex> origins_;  // The nodes of the leaving.
  std::vector<NodeIndex> open_;
  std::vector<std::pair<PodIndex, NodeIndex>> smaller_gpus_;  // A leaving pod, and an open node.
};

}  // namespace

std::set<std::string> pods_with_places(Dependencies& deps, Wave wave) {
  // Leaving a pod where it is changes what the rules allow the others, so the rest is simulated again.
  for (std::size_t before = 0; !wave.uids.empty() && wave.uids.size() != before;) {
    before = wave.uids.size();
    wave.uids = WaveSimulation(deps, wave).run();
    keep_whole_gangs(wave.uids, wave.pods, deps.context);
  }
  return std::move(wave.uids);
}

}  // namespace nodesmith::controller
