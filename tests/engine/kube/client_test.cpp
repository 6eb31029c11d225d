#include "scripted.hpp"

namespace nodesmith::kube {
namespace {

class Sending : public Scripted {
 protected:
  void send(ApiCall call) {
    client->send(std::move(call), [this](ApiReply reply) { replies.push_back(std::move(reply)); });
  }

  // Answers all that has been sent.
  std::vector<std::string> answered() {
    std::vector<std::string> lines;
    while (!http.waiting.empty()) {
      const Exchange exchange = http.next();
      lines.push_back(exchange.line());
      exchange.reply(200);
    }
    return lines;
  }

  std::vector<ApiReply> replies;
};

TEST_F(Sending, AfterTheBurstCallsGoAtTheRate) {
  connect({.requests_per_second = 10, .burst = 3});
  for (int call = 0; call < 20; ++call) send({});
  EXPECT_EQ(answered().size(), 3U);
  clock.pass(1s);
  EXPECT_EQ(answered().size(), 10U);
}

TEST_F(Sending, ExpressCallsPassTheQueueAndSpareOnesGoLast) {
  connect({.requests_per_second = 1, .burst = 1});
  send({.path = "/first"});
  send({.path = "/spare", .priority = CallPriority::kLow});
  send({.path = "/second"});
  send({.path = "/express", .priority = CallPriority::kExempt});
  EXPECT_THAT(answered(), ElementsAre("GET /first", "GET /express"));
  clock.pass(2s);
  EXPECT_THAT(answered(), ElementsAre("GET /second", "GET /spare"));
}

TEST_F(Sending, SpareCallsLeaveHalfTheBurstAndAreDroppedPastABound) {
  connect({.requests_per_second = 0.001, .burst = 11});
  for (int call = 0; call < 2000; ++call) send({.priority = CallPriority::kLow});
  EXPECT_EQ(answered().size(), 6U);
  clock.pass(0s);
  EXPECT_EQ(std::ranges::count(replies, 0, &ApiReply::status), 2000 - 1000 - 2);  // Two went at once.
}

TEST_F(Sending, WaitsAsLongAsRetryAfterSays) {
  send({.method = "POST"});
  http.next().reply(429, "", {{"retry-after", "3"}});
  clock.pass(2999ms);
  EXPECT_THAT(http.waiting, IsEmpty());
  clock.pass(1ms);
  http.next().reply(201);
  EXPECT_EQ(replies.at(0).status, 201);
}

TEST_F(Sending, GivesUpOnAServerThatOnlyEverSaysLater) {
  send({});
  for (int tries = 0; tries < 11; ++tries) {
    http.next().reply(429, status("slow down"));
    clock.pass(1s);
  }
  EXPECT_EQ(replies.at(0).error, "slow down");
}

TEST_F(Sending, OnlyAReadGoesAgainAfterAServerError) {
  send({.method = "POST", .path = "/write"});
  send({.path = "/read"});
  for (int call = 0; call < 2; ++call) http.next().reply(503, "", {{"retry-after", "1"}});
  clock.pass(1s);
  EXPECT_THAT(answered(), ElementsAre("GET /read"));
}

TEST_F(Sending, AReplyThatIsCutShortIsNoSuccess) {
  send({});
  http.next().done({.status = 200, .error = "transfer closed", .body = "{"});
  EXPECT_THAT(explain(replies.at(0), *client, ""),
              HasSubstr("cannot reach the API server at https://api.test"));
}

}  // namespace
}  // namespace nodesmith::kube
