#include "kube/watcher.hpp"

#include "scripted.hpp"

namespace nodesmith::kube {
namespace {

std::string event(std::string_view type, const std::string& object) {
  return concat(R"({"type":")", type, R"(","object":)", object, "}\n");
}

// The first of several pages, with pods `p0` to `p249`.
std::string full_page() {
  std::vector<std::string> pods(kPageSize);
  for (std::size_t at = 0; at < pods.size(); ++at) pods[at] = pod(concat('p', at), 5);
  return page(join(pods, ","), 10, "next");
}

class Watching : public Scripted {
 protected:
  Watching() {
    watcher.start([this] { ++syncs; });
  }

  // Answers the first list with pod `a` at version 10, and gives the watch.
  Exchange synced() {
    http.next().reply(200, page(pod("a", 5), 10));
    return http.next();
  }

  Exchange after_a_pause() {
    EXPECT_THAT(http.waiting, IsEmpty());
    clock.pass(5s);
    return http.next();
  }

  [[nodiscard]] std::vector<std::string> names() const {
    std::vector<std::string> found;
    for (const auto& record : cache.pods.all()) found.push_back(record->meta.name);
    return found;
  }

  void hear_reply_to_write(const std::string& object) { cache.put(Kind::kPod, parse_object(object)->root()); }

  Cache cache{ApiResource{}};
  Telemetry telemetry;
  Watcher watcher{Kind::kPod, cache, *client, telemetry};
  int syncs = 0;
};

TEST_F(Watching, ListsPageByPageAndWatchesFromTheListsVersion) {
  http.next().reply(200, page(pod("a", 5), 10, "x+y="));
  EXPECT_THAT(names(), ElementsAre("a"));
  EXPECT_EQ(syncs, 0);
  const Exchange second = http.next();
  EXPECT_EQ(second.line(), "GET /api/v1/pods?limit=250&continue=x%2By%3D");
  second.reply(200, page(pod("b", 6), 10));
  EXPECT_THAT(names(), ElementsAre("a", "b"));
  EXPECT_EQ(syncs, 1);
  EXPECT_THAT(http.next().line(), HasSubstr("watch=true&allowWatchBookmarks=true&resourceVersion=10&"));
}

TEST_F(Watching, AnExpiredPageStartsTheListAgainAndForgetsWhatItHad) {
  http.next().reply(200, page(pod("a", 5), 10, "next"));
  http.next().reply(410);
  const Exchange again = after_a_pause();
  EXPECT_EQ(again.line(), "GET /api/v1/pods?limit=1000");
  again.reply(200, page(pod("b", 6), 20));
  EXPECT_THAT(names(), ElementsAre("b"));
}

TEST_F(Watching, APageThatIsNoListNeverEmptiesTheCache) {
  synced().reply(410);
  after_a_pause().reply(200, R"({"message": "please log in"})");
  EXPECT_THAT(names(), ElementsAre("a"));
  EXPECT_THAT(after_a_pause().line(), HasSubstr("limit="));
}

TEST_F(Watching, TheCacheIsBehindUntilABrokenWatchIsBack) {
  const Exchange first = synced();
  EXPECT_FALSE(cache.is_behind(Kind::kPod));
  first.reply(500);
  EXPECT_TRUE(cache.is_behind(Kind::kPod));
  clock.pass(300ms);
  http.next().reply(500);
  clock.pass(1s);  // The first try would have been healthy by now.
  const Exchange third = http.next();
  EXPECT_TRUE(cache.is_behind(Kind::kPod));
  clock.pass(1s);
  EXPECT_FALSE(cache.is_behind(Kind::kPod));

  third.reply(410);
  const Exchange list = after_a_pause();
  EXPECT_TRUE(cache.is_behind(Kind::kPod));
  list.reply(200, page(pod("a", 5), 20));
  clock.pass(1s);
  EXPECT_FALSE(cache.is_behind(Kind::kPod));
}

TEST_F(Watching, EventsMayBeCutAnywhere) {
  const Exchange watch = synced();
  for (const char c : event("ADDED", pod("b", 11)) + event("DELETED", pod("a", 12))) watch.stream({&c, 1});
  EXPECT_THAT(names(), ElementsAre("b"));
}

TEST_F(Watching, ABrokenStreamResumesAfterItsLastWholeEvent) {
  const Exchange watch = synced();
  watch.stream(event("ADDED", pod("b", 11)) + event("ADDED", pod("c", 12)).substr(0, 40));
  watch.break_off();
  after_a_pause().reply(200, page(pod("a", 5), 12, "next"));
  const Exchange again = http.next();
  EXPECT_THAT(again.line(), HasSubstr("resourceVersion=11&"));
  again.stream(event("ADDED", pod("c", 12)));
  EXPECT_THAT(names(), ElementsAre("a", "b", "c"));
}

TEST_F(Watching, AWatchThatRanItsTimeGoesOnAtOnceFromItsBookmark) {
  const Exchange watch = synced();
  watch.stream(event("BOOKMARK", R"({"metadata":{"resourceVersion":"99"}})"));
  clock.pass(1min);
  watch.reply(200);
  EXPECT_THAT(http.next().line(), HasSubstr("resourceVersion=99&"));
}

TEST_F(Watching, ASilentWatchIsGivenUpSoonAfterTheServerShouldHaveEndedIt) {
  const Exchange watch = synced();
  const std::chrono::seconds asked(std::stoi(watch.line().substr(watch.line().rfind('=') + 1)));
  EXPECT_EQ(watch.request.timeout, asked + 10s);
  EXPECT_LE(watch.request.timeout, 100s);
}

TEST_F(Watching, AVersionThatIsTooOldLeadsToAListWhichFindsWhatWasMissed) {
  synced().stream(event("ERROR", R"({"kind":"Status","code":410})"));
  after_a_pause().reply(200, page(pod("b", 20), 30));
  EXPECT_THAT(names(), ElementsAre("b"));
  EXPECT_EQ(syncs, 1);
}

TEST_F(Watching, AnEventThatCannotBeReadIsNotSkipped) {
  synced().stream("<html>\n");
  EXPECT_THAT(after_a_pause().line(), HasSubstr("limit="));
}

TEST_F(Watching, AServerThatIsDownIsTriedEverySoOftenUntilItIsBack) {
  synced().break_off();
  int tries = 0;
  for (int tenth = 0; tenth < 600; ++tenth) {
    clock.pass(100ms);
    for (; !http.waiting.empty(); ++tries) http.next().refuse();
  }
  EXPECT_GE(tries, 60 / 5);
  EXPECT_LE(tries, 30);
  after_a_pause().reply(200, page(pod("a", 5) + ',' + pod("b", 11), 12));
  EXPECT_THAT(names(), ElementsAre("a", "b"));
}

TEST_F(Watching, AServerThatComesBackRestoredFromABackupIsBelieved) {
  const Exchange watch = synced();
  watch.stream(event("ADDED", pod("changed", 9)) + event("MODIFIED", pod("changed", 11)) +
               event("ADDED", pod("added", 12)) + event("DELETED", pod("a", 13)));
  watch.break_off();
  after_a_pause().refuse();
  after_a_pause().reply(200, page(pod("a", 5) + ',' + pod("changed", 9), 10));
  EXPECT_THAT(names(), ElementsAre("a", "changed"));
  EXPECT_EQ(cache.pods.find("shop/changed")->meta.version, 9);
  http.next().stream(event("MODIFIED", pod("a", 11)));
  EXPECT_EQ(cache.pods.find("shop/a")->meta.version, 11);
}

TEST_F(Watching, ARestoreIsNoticedAlthoughNoConnectionWasRefused) {
  const Exchange watch = synced();
  watch.stream(event("ADDED", pod("added", 12)));
  watch.break_off();
  const Exchange check = after_a_pause();
  EXPECT_EQ(check.line(), "GET /api/v1/pods?limit=1");
  check.reply(200, page(pod("a", 5), 10));
  http.next().reply(200, page(pod("a", 5), 10));
  EXPECT_THAT(names(), ElementsAre("a"));
}

TEST_F(Watching, AListUndoesNoWriteThatWasMadeMeanwhile) {
  synced().reply(410);
  const Exchange list = after_a_pause();
  hear_reply_to_write(pod("a", 21));
  hear_reply_to_write(pod("b", 22));
  list.reply(200, page(pod("a", 5), 20));
  EXPECT_THAT(names(), ElementsAre("a", "b"));
  EXPECT_EQ(cache.pods.find("shop/a")->meta.version, 21);
}

TEST_F(Watching, AListOfSeveralPagesIsStreamedAndGoesOnAsTheWatch) {
  const Exchange first = http.next();
  EXPECT_EQ(first.header("Accept-Encoding"), "gzip");
  first.reply(200, full_page());
  const Exchange stream = http.next();
  EXPECT_THAT(stream.line(), HasSubstr("&sendInitialEvents=true&resourceVersionMatch=NotOlderThan&"));
  for (const char* name : {"a", "b"}) {
    stream.stream(event("ADDED", pod(name, 7)) +
                  event("BOOKMARK", R"({"metadata":{"resourceVersion":"8"}})"));
    clock.pass(9s);
  }
  EXPECT_EQ(syncs, 0);
  stream.stream(event("BOOKMARK", R"({"metadata":{"resourceVersion":"20",)"
                                  R"("annotations":{"k8s.io/initial-events-end":"true"}}})") +
                event("ADDED", pod("c", 21)));
  clock.pass(1min);
  EXPECT_EQ(syncs, 1);
  EXPECT_THAT(names(), ElementsAre("a", "b", "c"));
  EXPECT_FALSE(cache.is_behind(Kind::kPod));
  stream.reply(200);
  EXPECT_THAT(http.next().line(), HasSubstr("&resourceVersion=21&"));
  EXPECT_THAT(http.waiting, IsEmpty());
}

TEST_F(Watching, AServerThatCannotStreamAListIsAskedForPages) {
  const std::vector<std::function<void(const Exchange&)>> failures{
      [](const Exchange& stream) { stream.reply(422); },
      [](const Exchange& stream) { stream.stream(event("ERROR", R"({"kind":"Status","code":500})")); },
      [](const Exchange& stream) { stream.stream(event("ADDED", pod("z", 7))), stream.reply(200); },
      [this](const Exchange&) { clock.pass(10s); }};
  http.waiting.clear();
  std::deque<Watcher> watchers;
  for (const auto& fail : failures) {
    bool is_synced = false;
    watchers.emplace_back(Kind::kPod, cache, *client, telemetry).start([&is_synced] { is_synced = true; });
    http.next().reply(200, full_page());
    fail(http.next());
    EXPECT_FALSE(is_synced);
    http.next().reply(200, full_page());
    http.next().reply(200, page(pod("last", 6), 10));
    EXPECT_TRUE(is_synced);
    EXPECT_EQ(cache.pods.size(), kPageSize + 1);
    EXPECT_THAT(http.next().line(), HasSubstr("&resourceVersion=10&"));
  }
}

TEST_F(Watching, AListThatOutlastsItsVersionIsNeverTakenAsCurrentAndItsPagesGrow) {
  clock.pass(80s);
  const Exchange watch = synced();
  EXPECT_TRUE(cache.is_behind(Kind::kPod));
  watch.stream(event("ERROR", R"({"kind":"Status","code":410})"));
  const Exchange again = after_a_pause();
  EXPECT_TRUE(cache.is_behind(Kind::kPod));
  EXPECT_EQ(again.line(), "GET /api/v1/pods?limit=1000");
  again.reply(200, page(pod("a", 5), 90));
  clock.pass(1s);
  EXPECT_FALSE(cache.is_behind(Kind::kPod));
}

TEST_F(Watching, StartingOverListsAfreshAndIgnoresTheOldStream) {
  const Exchange old = synced();
  watcher.start([this] { ++syncs; });
  http.next().reply(200, page("", 30));
  EXPECT_EQ(syncs, 2);
  old.stream(event("ADDED", pod("long-gone", 11)));
  EXPECT_THAT(names(), IsEmpty());
  clock.pass(1min);
  EXPECT_EQ(http.waiting.size(), 1U);
}

}  // namespace
}  // namespace nodesmith::kube
