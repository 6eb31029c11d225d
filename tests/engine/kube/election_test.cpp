#include "kube/election.hpp"

#include <random>

#include "scripted.hpp"

namespace nodesmith::kube {
namespace {

// The API server's part: one Lease, written only at its present version.
struct LeaseStore {
  net::Response answer(const net::Request& request) {
    methods.push_back(request.method);
    if (request.method != "POST" && version == 0) return {.status = 404};
    if (request.method != "GET") {
      const Document sent = parse_object(request.body).value();
      if (parse_integer(text_at(sent.root()["metadata"], "resourceVersion")).value_or(0) != version)
        return {.status = 409};
      holder = text_at(sent.root()["spec"], "holderIdentity");
      last_write = request.body;
      ++version;
    }
    return {.status = 200,
            .body = concat(R"({"metadata":{"labels":{"team":"a"},"resourceVersion":")", version,
                           R"("},"spec":{"holderIdentity":")", holder,
                           R"(","leaseDurationSeconds":15,"leaseTransitions":4}})")};
  }

  int version = 0;
  std::string holder;
  std::string last_write;
  std::vector<std::string> methods;
};

struct Candidate final : net::Http {
  Candidate(const std::string& name, LeaseStore& lease, FakeClock& time)
      : store(lease),
        clock(time),
        client({}, {}, *this, time),
        election({.namespace_name = "karpenter",
                  .name = "lease",
                  .identity = name,
                  .on_won = [this] { leads = true; },
                  .on_lost = [this](const std::string& why) { leads = false, loss = why; },
                  .on_error = [this](const std::string&, bool for_good) { fatal = fatal || for_good; }},
                 client) {}

  void send(net::Request request, std::function<void(net::Response)> done) override {
    clock.after(10ms, [this, request = std::move(request), done = std::move(done)] {
      if (refusal != 0) return done({.status = refusal});
      const net::Response response = sends ? store.answer(request) : net::Response();
      if (sends && hears) return done(response);
      clock.after(request.timeout, [done] { done({.error = "timed out"}); });
    });
  }

  LeaseStore& store;
  FakeClock& clock;
  bool sends = true;
  bool hears = true;
  int refusal = 0;
  bool leads = false;
  bool fatal = false;
  std::string loss;
  ApiClient client;
  Election election;
};

class Electing : public ::testing::Test {
 protected:
  Candidate& join() { return all.emplace_back(concat("replica-", all.size()), store, clock); }

  LeaseStore store;
  FakeClock clock;
  std::deque<Candidate> all;
};

TEST_F(Electing, OfTwoThatStartTogetherOneLeadsAndKeepsLeading) {
  const Candidate& first = join();
  const Candidate& second = join();
  clock.pass(10min);
  EXPECT_TRUE(first.leads);
  EXPECT_FALSE(second.leads || second.fatal);
}

TEST_F(Electing, TakesOverOnlyAfterWatchingTheLeaseStandStillForItsDuration) {
  store = {.version = 9, .holder = "karpenter"};
  const Candidate& ours = join();
  clock.pass(15s);
  EXPECT_FALSE(ours.leads);
  clock.pass(2s);
  EXPECT_TRUE(ours.leads);
  EXPECT_THAT(store.last_write, HasSubstr(R"("acquireTime":"2026-01-31T08:00:16.090000Z")"));
  EXPECT_THAT(store.last_write, HasSubstr(R"("leaseTransitions":5)"));
}

TEST_F(Electing, ARenewalIsOneUpdateWhichKeepsWhatOthersPutOnTheLease) {
  join();
  clock.pass(5s);
  EXPECT_THAT(store.methods, ElementsAre("GET", "POST", "PUT", "PUT"));
  EXPECT_THAT(store.last_write, HasSubstr(R"("labels":{"team":"a"})"));
}

TEST_F(Electing, AnEditOfTheLeaseCostsNothing) {
  const Candidate& leader = join();
  for (int edit = 0; edit < 20; ++edit) {
    clock.pass(2s);
    ++store.version;
  }
  EXPECT_TRUE(leader.leads);
}

TEST_F(Electing, ALeaderThatIsCutOffStopsBeforeAnotherStarts) {
  Candidate& first = join();
  const Candidate& second = join();
  clock.pass(5s);
  first.sends = false;
  clock.pass(10s);
  EXPECT_THAT(first.loss, HasSubstr("could not be renewed"));
  EXPECT_FALSE(second.leads);
  clock.pass(10s);
  EXPECT_TRUE(second.leads);
}

TEST_F(Electing, AShortOutageCostsNothing) {
  Candidate& leader = join();
  clock.pass(5s);
  leader.refusal = 403;
  clock.pass(6s);
  leader.refusal = 0;
  clock.pass(1min);
  EXPECT_TRUE(leader.leads);
  EXPECT_FALSE(leader.fatal);
}

TEST_F(Electing, StopsOnceItSeesAnotherHolder) {
  const Candidate& leader = join();
  clock.pass(5s);
  store = {.version = 99, .holder = "karpenter"};
  clock.pass(2s);
  EXPECT_EQ(leader.loss, "it is now held by karpenter");
  EXPECT_EQ(store.holder, "karpenter");
}

TEST_F(Electing, ResigningHandsOverAtOnceButAStandbyLeavesTheLeaseAlone) {
  Candidate& leader = join();
  Candidate& leaving = join();
  const Candidate& heir = join();
  clock.pass(5s);
  int resigned = 0;
  leaving.election.resign([&] { ++resigned; });
  clock.pass(100ms);
  EXPECT_EQ(store.holder, "replica-0");
  leader.election.resign([&] { ++resigned; });
  clock.pass(2100ms);
  EXPECT_EQ(resigned, 2);
  EXPECT_TRUE(heir.leads);
}

TEST_F(Electing, BeingRefusedFromTheStartIsHopeless) {
  join().refusal = 403;
  clock.pass(1s);
  EXPECT_TRUE(all[0].fatal);
}

TEST_F(Electing, NeverTwoLeadersWhateverIsLost) {
  std::minstd_rand random(1);
  for (int replica = 0; replica < 3; ++replica) join();
  std::vector<Candidate*> running{&all[0], &all[1], &all[2]};
  for (int tenth = 0; tenth < 6000; ++tenth) {
    for (Candidate*& candidate : running) {
      if (!candidate->loss.empty()) candidate = &join();
      if (random() % 100 != 0) continue;
      candidate->sends = random() % 4 != 0;
      candidate->hears = random() % 4 != 0;
    }
    clock.pass(100ms);
    ASSERT_LE(std::ranges::count(running, true, &Candidate::leads), 1) << "after " << tenth << " tenths";
  }
  EXPECT_GT(all.size(), 5U) << "too few leaders were lost to prove anything";
}

}  // namespace
}  // namespace nodesmith::kube
