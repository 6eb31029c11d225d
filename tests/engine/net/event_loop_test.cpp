#include "net/event_loop.hpp"

#include <gmock/gmock.h>
#include <httplib.h>

#include <future>
#include <set>
#include <thread>

namespace nodesmith::net {
namespace {

using namespace std::chrono_literals;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pair;

TEST(EventLoop, RunsTasksByTimeAndThenInOrder) {
  EventLoop loop;
  std::string order;
  loop.after(Duration::max(), [&] { order += "never"; });
  loop.after(0ms, [&] {
    order += 'a';
    loop.after(20ms, [&] { order += 'c', loop.quit(); });
  });
  loop.after(0ms, [&] { order += 'b'; });
  EXPECT_EQ(order, "");
  loop.run();
  EXPECT_EQ(order, "abc");
}

TEST(EventLoop, RunsWhatAnotherThreadPostsOnItsOwn) {
  EventLoop loop;
  std::thread::id ran_on;
  const std::jthread other([&] { loop.post([&] { ran_on = std::this_thread::get_id(), loop.quit(); }); });
  loop.run();
  EXPECT_EQ(ran_on, std::this_thread::get_id());
}

class Exchanging : public ::testing::Test {
 protected:
  Exchanging() {
    server.new_task_queue = [] { return new httplib::ThreadPool(40); };
    server.set_keep_alive_max_count(1000);
    server.set_tcp_nodelay(true);
    server.Patch("/echo", [this](const httplib::Request& request, httplib::Response& response) {
      const std::scoped_lock lock(mutex);
      client_ports.insert(request.remote_port);
      response.status = 409;
      response.set_header("X-Seen", request.get_header_value("X-Sent"));
      response.body = request.body;
    });
    server.Get("/moved", [](const auto&, httplib::Response& response) { response.set_redirect("/echo"); });
    server.Get("/endless", [this](const auto&, httplib::Response& response) {
      response.set_chunked_content_provider("text/plain", [this](std::size_t, httplib::DataSink& sink) {
        sink.write("first", 5);
        ended.wait();
        return false;
      });
    });
    url = "http://127.0.0.1:" + std::to_string(server.bind_to_any_port("127.0.0.1"));
    thread = std::jthread([this] { server.listen_after_bind(); });
    while (!server.is_running()) std::this_thread::yield();
  }

  ~Exchanging() override {
    loop.reset();
    end.set_value();
    server.stop();
  }

  Response exchange(Request request) {
    Response got;
    loop->send(std::move(request), [&](Response response) { got = std::move(response), loop->quit(); });
    loop->run();
    return got;
  }

  std::optional<EventLoop> loop{std::in_place};
  std::mutex mutex;
  std::set<int> client_ports;
  std::promise<void> end;
  std::shared_future<void> ended = end.get_future();
  httplib::Server server;
  std::string url;
  std::jthread thread;
};

TEST_F(Exchanging, CarriesMethodHeadersAndAnyBytes) {
  const std::string body("a\0b", 3);
  const Response response = exchange({"PATCH", url + "/echo", {{"X-Sent", "yes"}}, body});
  EXPECT_EQ(response.status, 409);
  EXPECT_EQ(response.body, body);
  EXPECT_THAT(response.headers, Contains(Pair("x-seen", "yes")));
}

TEST_F(Exchanging, FollowsNoRedirect) { EXPECT_EQ(exchange({.url = url + "/moved"}).status, 302); }

TEST_F(Exchanging, SendsNothingThatCouldBeReadAsAnotherRequest) {
  for (const Request& request :
       {Request{"PATCH", url + "/echo", {{"X-Sent", "a\r\nX-More: b"}}},
        Request{"PATCH", url + "/echo", {{"X-More: b\r\nX-Sent", "a"}}},
        Request{"GET / HTTP/1.1\r\n\r\nPATCH", url + "/echo"}, Request{"GET", "file:///dev/null"}}) {
    const Response response = exchange(request);
    EXPECT_NE(response.error, "");
    EXPECT_FALSE(response.maybe_sent);
  }
}

TEST_F(Exchanging, AStreamComesInPiecesAndEndsWhenItsReaderHasEnough) {
  std::vector<std::string> pieces;
  const Response response = exchange({.url = url + "/endless", .on_data = [&](std::string_view data) {
                                        pieces.emplace_back(data);
                                        return false;
                                      }});
  EXPECT_THAT(pieces, ElementsAre("first"));
  EXPECT_EQ(response.status, 200);
  EXPECT_EQ(response.error, "");
}

TEST_F(Exchanging, AStalledStreamTimesOut) {
  const Response response =
      exchange({.url = url + "/endless", .timeout = 300ms, .on_data = [](auto) { return true; }});
  EXPECT_THAT(response.error, HasSubstr("timed out"));
}

TEST_F(Exchanging, ManyExchangesShareAFewConnectionsWhichStreamsDoNotUseUp) {
  for (int stream = 0; stream < 20; ++stream)
    loop->send({.url = url + "/endless", .on_data = [](auto) { return true; }}, [](const Response&) {});
  int answered = 0;
  int done = 0;
  for (int call = 0; call < 200; ++call) {
    loop->send({"PATCH", url + "/echo"}, [&](const Response& response) {
      answered += response.status == 409 ? 1 : 0;
      if (++done == 200) loop->quit();
    });
  }
  loop->run();
  EXPECT_EQ(answered, 200);
  const std::scoped_lock lock(mutex);
  EXPECT_LE(client_ports.size(), 16U);
}

}  // namespace
}  // namespace nodesmith::net
