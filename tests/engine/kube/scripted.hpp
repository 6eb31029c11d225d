#pragma once

#include <gmock/gmock.h>

#include <deque>
#include <filesystem>
#include <fstream>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

#include "base/text.hpp"
#include "document/json_text.hpp"
#include "kube/client.hpp"

namespace nodesmith::kube {

using namespace std::chrono_literals;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

inline constexpr std::string_view kServer = "https://api.test";

class FakeClock final : public Clock {
 public:
  [[nodiscard]] Time now() const override { return now_; }
  void after(Duration delay, std::function<void()> task) override {
    tasks_.emplace(now_ + delay, std::move(task));
  }

  void pass(Duration span) {
    const Time end = now_ + span;
    while (!tasks_.empty() && tasks_.begin()->first <= end) {
      auto due = tasks_.extract(tasks_.begin());
      now_ = due.key();
      due.mapped()();
    }
    now_ = end;
  }

 private:
  Time now_ = *parse_time("2026-01-31T08:00:00Z");
  std::multimap<Time, std::function<void()>> tasks_;
};

// A request that waits for the test to answer it.
struct Exchange {
  net::Request request;
  std::function<void(net::Response)> done;

  // `GET /api/v1/pods`.
  [[nodiscard]] std::string line() const {
    return concat(request.method, ' ', request.url.substr(kServer.size()));
  }
  [[nodiscard]] std::string header(std::string_view name) const {
    for (const auto& [key, value] : request.headers) {
      if (key == name) return value;
    }
    return "";
  }

  void reply(int status, std::string body = "", net::Headers headers = {}) const {
    done({.status = status, .headers = std::move(headers), .body = std::move(body)});
  }
  void break_off() const { done({.status = 200, .error = "connection reset"}); }
  void refuse() const { done({.error = "connection refused"}); }
  void stream(std::string_view data) const {
    if (!request.on_data(data)) reply(200);
  }
};

class ScriptedHttp final : public net::Http {
 public:
  void send(net::Request request, std::function<void(net::Response)> done) override {
    waiting.push_back({std::move(request), std::move(done)});
  }

  Exchange next() {
    if (waiting.empty()) throw std::logic_error("no request was sent");
    Exchange first = std::move(waiting.front());
    waiting.pop_front();
    return first;
  }

  std::deque<Exchange> waiting;
};

class Scripted : public ::testing::Test {
 protected:
  Scripted() { connect(); }

  void connect(ClientOptions options = {}, Config config = {}) {
    config.server = kServer;
    client.emplace(config, std::move(options), http, clock);
  }

  FakeClock clock;
  ScriptedHttp http;
  std::optional<ApiClient> client;
};

// Removed at the end of the test.
class Folder {
 public:
  Folder() {
    if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot make " + path_);
  }
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder() { std::filesystem::remove_all(path_); }

  [[nodiscard]] std::string operator/(const std::string& name) const { return concat(path_, '/', name); }

  std::string write(const std::string& name, std::string_view text) const {
    const std::filesystem::path file = *this / name;
    std::filesystem::create_directories(file.parent_path());
    std::ofstream(file) << text;
    std::filesystem::permissions(file, std::filesystem::perms::owner_all);
    return file;
  }

 private:
  std::string path_ = ::testing::TempDir() + "nodesmith-XXXXXX";
};

inline std::string pod(const std::string& name, int version) {
  return concat(R"({"metadata":{"name":")", name, R"(","namespace":"shop","uid":"uid-)", name,
                R"(","resourceVersion":")", version, R"("},"spec":{"containers":[{"name":"main"}]}})");
}

inline std::string page(const std::string& items, int version, const std::string& next = "") {
  return concat(R"({"metadata":{"resourceVersion":")", version, R"(","continue":")", next, R"("},"items":[)",
                items, "]}");
}

inline std::string status(const std::string& message) {
  return R"({"kind":"Status","message":)" + json_string(message) + '}';
}

// Whatever the layout and the order of keys.
MATCHER_P(is_json, expected, concat("is ", expected)) {
  const auto actual = parse_object(arg);
  return actual && actual->root().digest() == parse_object(expected).value().root().digest();
}

}  // namespace nodesmith::kube
