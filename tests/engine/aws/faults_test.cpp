#include <cstdlib>
#include <set>

#include "providers/aws/live/context.hpp"
#include "world.hpp"

namespace nodesmith::testing {
namespace {

using enum InjectedFault::Kind;

std::int64_t setting(const char* name, std::int64_t otherwise) {
  const char* text = std::getenv(name);
  return text != nullptr ? parse_integer(text).value() : otherwise;
}

// Pods come and go for a quarter of an hour while AWS, the API server and the controller all fail.
class FaultInjectionRun : public AwsWorld {
 public:
  FaultInjectionRun(std::uint64_t seed, SortedMap<int>& counts) : AwsWorld(seed), counts_(counts) {
    add_bystanders();
    apply_class();
    apply_pool(of_type("c5.large, m5.large, m5a.large, m5.xlarge"),
               seed % 2 == 0 ? "spot, on-demand" : "on-demand");
    sim.state().node_claims.on_change([this](const NodeClaimRecord*, const NodeClaimRecord* after) {
      if (after != nullptr) note(*after);
    });
  }

  void inject_faults() {
    aws.key_lifetime = 6min;
    aws.fault = [this](const AwsRequest& request) { return draw_fault(request); };
    aws.listing_lag = [this] { return happens("late listing", 0.5) ? sim.random.within({1s, 100s}) : 0s; };
    aws.available = [this](const std::string&, const std::string&, int wanted) {
      return happens("shortage", 0.3) ? static_cast<int>(sim.random.below(wanted)) : wanted;
    };
    sim.faults = {.failed_write = 0.05,
                  .lost_reply = 0.05,
                  .write_delay = {2ms, 300ms},
                  .watch_delay = {2ms, 500ms},
                  .broken_watch = 0.01};
    sim.faults.on_write = [this] {
      if (sim.random.happens(0.004)) crash_soon();
    };
    for (int step = 0; step < 90; ++step) {
      if (!is_running() || !connect_error.empty()) restart();
      if (step % 15 == 0) apply_pods(static_cast<int>(sim.random.below(12)), "cpu: 1500m");
      if (happens("revoked keys", 0.03)) aws.revoke_keys();
      if (const auto all = node_claims(); !all.empty() && happens("deleted claim", 0.15))
        sim.server.remove(ObjectRef::to(Kind::kNodeClaim, all[sim.random.below(all.size())].meta));
      run_for(10s);
    }
    aws.fault = nullptr;
    aws.available = nullptr;
    sim.faults = {};
    run_for(2s);
    if (!is_running() || !connect_error.empty()) restart();
  }

  void check_at_rest(int pods) {
    apply_pods(pods, "cpu: 1500m");
    run_for(8min);
    EXPECT_EQ(running_pods(), pods);
    std::set<std::string> expected = bystanders_;
    for (const NodeClaimRecord& claim : node_claims())
      expected.insert(aws::instance_id_of(claim.status.provider_id));
    std::set<std::string> alive;
    for (const FakeInstance& instance : aws.alive()) alive.insert(instance.id);
    EXPECT_EQ(alive, expected);
  }

  void check_nothing_is_left() {
    apply_pods(0);
    for (const NodeClaimRecord& claim : node_claims())
      sim.server.remove(ObjectRef::to(Kind::kNodeClaim, claim.meta));
    check_at_rest(0);
    EXPECT_THAT(node_claims(), IsEmpty());
  }

  // A fleet's instances must not outnumber the claims that ended with its token: any other went on to a
  // second.
  [[nodiscard]] std::vector<std::string> doubled() const {
    SortedMap<int> available;
    for (const auto& [uid, token] : last_tokens_) ++available[token];
    std::vector<std::string> ids;
    for (const auto& [id, instance] : aws.instances) {
      if (!instance.token.empty() && --available[instance.token] < 0) ids.push_back(id);
    }
    return ids;
  }

  void check_history() {
    counts_["instance"] += static_cast<int>(aws.instances.size() - bystanders_.size() - 1);
    EXPECT_THAT(doubled(), IsEmpty());
    for (const auto& [id, uids] : holders_) EXPECT_THAT(uids, SizeIs(1)) << id << " is shared";
    for (const auto& [uid, ids] : held_) EXPECT_THAT(ids, SizeIs(1)) << "a claim changed its instance";
    for (const AwsRequest& request : aws.sent("TerminateInstances"))
      EXPECT_THAT(request.list("InstanceId"), Each(Not(::testing::AnyOfArray(bystanders_))));
    EXPECT_THAT(log.lines, Each(Not(HasSubstr("SECRET"))));
    counts_["collected as garbage"] +=
        static_cast<int>(std::ranges::count_if(log.lines, [](const std::string& line) {
          return line.starts_with("terminating instance that has no nodeclaim") &&
                 !line.ends_with("i-leaked");
        }));
  }

 private:
  // Instances that lack one of our tags or are a namesake's, a claim that names one of them, and one of ours
  // that has no claim.
  void add_bystanders() {
    const Labels ours = shop_tags();
    const auto add = [this](const std::string& id, Labels tags, std::string_view without = "") {
      tags.erase(without);
      aws.instances[id] = {.id = id, .tags = std::move(tags), .launched = sim.clock.now()};
      bystanders_.insert(id);
    };
    Labels theirs = ours;
    theirs["eks:eks-cluster-name"] = "other";
    Labels of_namesake = ours;
    of_namesake[annotation::kLaunchToken] = "0123456789ab-0123456789abcdef0123456789abcdef";
    add("i-untagged", {});
    add("i-namesake", of_namesake);
    add("i-theirs", theirs);
    add("i-nopool", ours, "karpenter.sh/nodepool");
    add("i-noclass", ours, "karpenter.k8s.aws/ec2nodeclass");
    aws.instances["i-leaked"] = {.id = "i-leaked", .tags = ours, .launched = sim.clock.now()};
    sim.apply(
        "{apiVersion: karpenter.sh/v1, kind: NodeClaim, metadata: {name: stray, finalizers: "
        "[karpenter.sh/termination]}, "
        "spec: {nodeClassRef: {name: default}}, status: {providerID: 'aws:///us-east-1a/i-theirs'}}");
    sim.server.remove(ObjectRef::to(Kind::kNodeClaim, node_claims().at(0).meta));
  }

  void note(const NodeClaimRecord& claim) {
    last_tokens_[claim.meta.uid] = claim.meta.annotations.get(annotation::kLaunchToken);
    if (const std::string id = aws::instance_id_of(claim); !id.empty()) {
      holders_[id].insert(claim.meta.uid);
      held_[claim.meta.uid].insert(id);
    }
  }

  bool happens(std::string_view what, double probability) {
    const bool does = sim.random.happens(probability);
    counts_[what] += does ? 1 : 0;
    return does;
  }

  InjectedFault draw_fault(const AwsRequest& request) {
    const bool launches = request.action == "CreateFleet" && request["DryRun"].empty();
    const Duration delay = sim.random.within({5ms, launches ? 4000ms : 100ms});
    if (launches && happens("crash during a launch", 0.15)) crash_soon();
    if (happens("throttling", 0.1)) return {kRefused, "RequestLimitExceeded", "Slow down.", delay};
    if (launches && happens("lost launch reply", 0.25))
      return {sim.random.happens(0.5) ? kReplyLost : kFailsAfterwards, "", "", delay};
    if (happens("other time-out", launches ? 0.1 : 0.01))
      return {sim.random.happens(0.5) && !launches ? kReplyLost : kNeverArrives, "", "", delay};
    return {kNone, "", "", delay};
  }

  void crash_soon() {
    sim.clock.after(sim.random.within({0ms, 1500ms}), [this] { crash(); });
  }

  void restart() {
    ++counts_["start"];
    connect_error.clear();
    aws.price_factor = sim.random.happens(0.5) ? 1 : 1.25;  // A repeated call then differs from the first.
    ++core.solve.seed;
    start();
  }

  SortedMap<int>& counts_;
  std::set<std::string> bystanders_;
  std::map<std::string, std::string> last_tokens_;
  std::map<std::string, std::set<std::string>> holders_;
  std::map<std::string, std::set<std::string>> held_;
};

TEST(Faults, NoInstanceIsLeakedOrDoubledAndNoneOfAnothersIsTerminated) {
  const std::int64_t first = setting("NODESMITH_FIRST_SEED", 1);
  const std::int64_t runs = setting("NODESMITH_AWS_RUNS", 40);
  SortedMap<int> counts;
  for (std::int64_t seed = first; seed < first + runs && !HasFailure(); ++seed) {
    SCOPED_TRACE(concat("NODESMITH_FIRST_SEED=", seed));
    FaultInjectionRun run(seed, counts);

    run.inject_faults();

    run.check_at_rest(5);
    run.check_nothing_is_left();
    run.check_history();
  }
  for (const auto& [what, count] : counts) RecordProperty(what, count);
  if (runs < 20) return;
  for (const char* what : {"throttling", "lost launch reply", "shortage", "late listing", "revoked keys",
                           "crash during a launch"})
    EXPECT_GT(counts.get(what), runs / 2) << what;
}

TEST(Faults, TheRunsWouldShowDoublingIfEc2IgnoredClientTokens) {
  SortedMap<int> counts;
  bool shown = false;
  for (std::uint64_t seed = 1; seed <= 20 && !shown; ++seed) {
    FaultInjectionRun run(seed, counts);
    run.aws.honours_tokens = false;
    run.inject_faults();
    shown = !run.doubled().empty();
  }

  EXPECT_TRUE(shown);
}

}  // namespace
}  // namespace nodesmith::testing
