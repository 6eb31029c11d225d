#pragma once

#include <cassert>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/clock.hpp"
#include "cluster/telemetry.hpp"
#include "net/http.hpp"
#include "providers/aws/api/call.hpp"
#include "providers/aws/api/credentials.hpp"

namespace nodesmith::aws {

// Told once that a step has ended, and of its error if it failed.
using Completion = std::function<void(const Outcome&)>;

// Calls AWS's APIs as an SDK would: it signs each call, renews credentials, follows pages, and retries with
// exponential back-off and jitter. No call runs `done` before it returns. It must outlive the clock's tasks.
class AwsClient {
 public:
  AwsClient(Variables variables, net::Http& http, Clock& clock, Telemetry& telemetry);
  AwsClient(const AwsClient&) = delete;
  AwsClient& operator=(const AwsClient&) = delete;

  // Finds the region and the first credentials. It must succeed before any other call.
  void connect(Completion done);
  [[nodiscard]] const std::string& region() const { return region_; }

  // `check` is asked before each call that is more than a read. If it gives an error, that is the call's.
  void check_before_changes(std::function<void(const Completion&)> check) { check_ = std::move(check); }

  // `read`, if set, is given each page, and may throw InputError.
  void send(AwsCall call, Reader read, Completion done);

  // Folds the pages into a value, which is incomplete if there is an error.
  template <typename Value>
  void fetch(AwsCall call, std::function<void(Field, Value&)> fold,
             std::function<void(const Outcome&, Value)> done) {
    auto value = std::make_shared<Value>();
    send(
        std::move(call), [value, fold = std::move(fold)](Field page) { fold(page, *value); },
        [value, done = std::move(done)](const Outcome& error) { done(error, std::move(*value)); });
  }

 private:
  struct Exchange;

  void with_credentials(Completion done);
  void renew(int attempt);
  void attempt(const std::shared_ptr<Exchange>& exchange);
  void conclude(const std::shared_ptr<Exchange>& exchange, const AccessKeys& used, net::Response response);
  [[nodiscard]] Duration back_off(int attempt);

  Environment environment_;
  CredentialChain chain_;
  net::Http& http_;
  Clock& clock_;
  Telemetry& telemetry_;
  std::function<void(const Completion&)> check_;
  std::string region_;
  std::optional<AccessKeys> credentials_;
  bool renewing_ = false;
  Time next_early_renewal_;
  std::vector<Completion> awaiting_credentials_;
  std::uint64_t draws_ = 0;
};

// Waits for several steps that run side by side. Give each step a part(), which it must call exactly once.
// `done` runs, with the first error, once all have been called and the Join is out of scope: from its
// destructor, if no part is open by then.
class Join {
 public:
  explicit Join(Completion done) : state_(std::make_shared<JoinState>(JoinState{std::move(done)})) {}
  Join(const Join&) = delete;
  Join& operator=(const Join&) = delete;
  ~Join() { state_->finish(std::nullopt); }

  [[nodiscard]] Completion part() {
    ++state_->open;
    return [state = state_](const Outcome& error) { state->finish(error); };
  }

 private:
  struct JoinState {
    Completion done;
    Outcome first_error;
    int open = 1;

    void finish(const Outcome& error) {
      assert(open > 0);
      if (!first_error) first_error = error;
      if (--open == 0) done(first_error);
    }
  };

  std::shared_ptr<JoinState> state_;
};

}  // namespace nodesmith::aws
