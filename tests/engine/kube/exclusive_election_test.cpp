#include "kube/exclusive_election.hpp"

#include <random>

#include "scripted.hpp"

namespace nodesmith::kube {
namespace {

// The API server's part: the Leases named `lease`, by namespace.
struct Leases {
  struct Lease {
    int version = 0;
    std::string spec;
  };

  [[nodiscard]] std::string json(const std::string& namespace_name) const {
    const Lease& lease = all.at(namespace_name);
    return concat(R"({"metadata":{"name":"lease","namespace":")", namespace_name, R"(","resourceVersion":")",
                  lease.version, R"("},"spec":)", lease.spec, '}');
  }

  net::Response answer(const net::Request& request, const std::string& namespace_name) {
    if (request.url.ends_with("/v1/leases?fieldSelector=metadata.name%3Dlease")) {
      std::vector<std::string> items;
      items.reserve(all.size());
      for (const auto& [name, lease] : all) items.push_back(json(name));
      return {.status = list_status, .body = page(join(items, ","), 1)};
    }
    if (request.method != "POST" && !all.contains(namespace_name)) return {.status = 404};
    if (request.method != "GET") {
      const Document sent = parse_object(request.body).value();
      Lease& lease = all[namespace_name];
      if (parse_integer(text_at(sent.root()["metadata"], "resourceVersion")).value_or(0) != lease.version)
        return {.status = 409};
      lease = {lease.version + 1, to_json(sent.root()["spec"])};
    }
    return {.status = 200, .body = json(namespace_name)};
  }

  std::map<std::string, Lease> all;
  int list_status = 200;
};

class Exclusion : public ::testing::Test {
 protected:
  struct Process final : net::Http {
    Process(Exclusion& test, const std::string& own_namespace, bool holds_lease)
        : world(test),
          namespace_name(own_namespace),
          client({}, {}, *this, test.clock),
          election({.election = {.namespace_name = own_namespace,
                                 .name = "lease",
                                 .identity = concat("process-", test.random()),
                                 .on_won = [this] { leads = true; },
                                 .on_lost = [](const std::string& why) { ADD_FAILURE() << why; },
                                 .on_error = [](const std::string&, bool) {}},
                    .holds_lease = holds_lease,
                    .lease_names = {"lease"},
                    .on_conflict =
                        [this](const Conflict& found) {
                          conflict = found;
                          if (leads && !found.reason.empty()) stop();
                        }},
                   client) {}

    void send(net::Request request, std::function<void(net::Response)> done) override {
      world.clock.after(world.latency(), [this, request = std::move(request), done = std::move(done)] {
        world.clock.after(world.latency(), [done, response = world.leases.answer(request, namespace_name)] {
          done(response);
        });
      });
    }

    void stop() {
      leads = false;
      stopped = true;
      election.resign([] {});
    }

    Exclusion& world;
    std::string namespace_name;
    bool leads = false;
    bool stopped = false;
    Conflict conflict;
    ApiClient client;
    ExclusiveElection election;
  };

  Process& start(const std::string& namespace_name, bool holds_lease = true) {
    return processes.emplace_back(*this, namespace_name, holds_lease);
  }

  Duration latency() { return Duration(10 + (random() % latency_spread)); }

  void renew_karpenters_lease_for(Duration span) {
    for (const Time end = clock.now() + span; clock.now() < end; clock.pass(2s)) {
      Leases::Lease& lease = leases.all["karpenter"];
      lease = {lease.version + 1,
               concat(R"({"holderIdentity":"karpenter-0","leaseDurationSeconds":15,"renewTime":")",
                      format_time(clock.now()), R"("})")};
    }
  }

  Leases leases;
  FakeClock clock;
  std::minstd_rand random{1};
  unsigned latency_spread = 1;
  std::deque<Process> processes;
};

TEST_F(Exclusion, NothingIsWrittenWhileALeaseElsewhereIsRenewedAndItLeadsOnceThatHasExpired) {
  const Process& ours = start("nodesmith");
  renew_karpenters_lease_for(1s);
  EXPECT_FALSE(ours.conflict.confirmed);
  renew_karpenters_lease_for(5min);
  EXPECT_TRUE(ours.conflict.confirmed);
  EXPECT_THAT(ours.conflict.reason, HasSubstr("the Lease karpenter/lease is held by karpenter-0"));
  EXPECT_THAT(ours.conflict.reason, HasSubstr("--leader-election-namespace=karpenter"));
  clock.pass(12s);
  EXPECT_FALSE(ours.leads || leases.all.contains("nodesmith"));
  clock.pass(6s);
  EXPECT_TRUE(ours.leads);
  EXPECT_THAT(ours.conflict.reason, IsEmpty());
  clock.pass(5min);
  EXPECT_TRUE(ours.leads);
}

TEST_F(Exclusion, ALeaderStopsForALeaseThatComesToBeRenewed) {
  const Process& ours = start("nodesmith");
  clock.pass(1min);
  ASSERT_TRUE(ours.leads);
  renew_karpenters_lease_for(4s);
  EXPECT_TRUE(ours.stopped);
}

TEST_F(Exclusion, WithoutAnElectionItGivesWayToALeaseInItsOwnNamespaceToo) {
  const Process& first = start("karpenter", /*holds_lease=*/false);
  clock.pass(1s);
  EXPECT_TRUE(first.leads);
  EXPECT_THAT(leases.all, IsEmpty());
  renew_karpenters_lease_for(4s);
  EXPECT_TRUE(first.stopped);
  const Process& second = start("karpenter", /*holds_lease=*/false);
  renew_karpenters_lease_for(1min);
  EXPECT_FALSE(second.leads || second.stopped);
}

TEST_F(Exclusion, AStandbyOfTheSameLeaseHasNoConflict) {
  const Process& ours = start("karpenter");
  renew_karpenters_lease_for(1min);
  EXPECT_FALSE(ours.leads);
  EXPECT_THAT(ours.conflict.reason, IsEmpty());
}

TEST_F(Exclusion, LeasesThatCannotBeListedKeepACandidateBackButDoNotStopALeader) {
  leases.list_status = 403;
  const Process& ours = start("nodesmith");
  clock.pass(1min);
  EXPECT_FALSE(ours.leads);
  EXPECT_THAT(ours.conflict.reason, HasSubstr("cannot list the Leases named lease"));
  leases.list_status = 200;
  clock.pass(3s);
  leases.list_status = 500;
  clock.pass(1min);
  EXPECT_TRUE(ours.leads);
}

TEST_F(Exclusion, AVetoKeepsItFromTheLeaseUntilItIsLifted) {
  Process& ours = start("nodesmith");
  ours.election.set_veto("not ours");
  clock.pass(1min);
  EXPECT_EQ(ours.conflict.reason, "not ours");
  EXPECT_THAT(leases.all, IsEmpty());
  ours.election.set_veto("");
  clock.pass(3s);
  EXPECT_TRUE(ours.leads);
}

TEST_F(Exclusion, OfProcessesInSeveralNamespacesExactlyOneLeadsAndIsNeverUnseated) {
  for (unsigned round = 0; round < 200; ++round) {
    latency_spread = 1 + (round % 4 * 150);  // With 1, they act in step.
    std::vector<Process*> running;
    for (const char* namespace_name : {"a", "b", "b", "c"}) {
      running.push_back(&start(namespace_name));
      clock.pass(latency() - 10ms);
    }
    for (int tenth = 0; tenth < 400; ++tenth) {
      clock.pass(100ms);
      ASSERT_LE(std::ranges::count(running, true, &Process::leads), 1) << "round " << round;
    }
    ASSERT_EQ(std::ranges::count(running, true, &Process::leads), 1) << "round " << round;
    for (Process* process : running) {
      ASSERT_FALSE(process->stopped) << "round " << round;
      process->stop();
    }
    clock.pass(5s);
  }
}

}  // namespace
}  // namespace nodesmith::kube
