#include "providers/aws/api/client.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace nodesmith::aws {
namespace {

using namespace std::chrono_literals;

constexpr int kAttempts = 3;
constexpr int kThrottledAttempts = 6;
constexpr Duration kFirstBackOff = 500ms;
constexpr Duration kLongestBackOff = 20s;
// Credentials are renewed in the background for so long before they expire, and then not used at all.
constexpr Duration kRenewAhead = 5min;
constexpr Duration kUnusableAhead = 10s;
constexpr Duration kBetweenRenewals = 30s;

bool only_reads(const AwsCall& call) {
  const std::string& action = call.action;
  return action.starts_with("Describe") || action.starts_with("Get") || action.starts_with("List");
}

}  // namespace

struct AwsClient::Exchange {
  AwsCall call;
  Reader read;
  Completion done;
  int failures = 0;  // Of this page.
  bool renewed = false;
};

AwsClient::AwsClient(Variables variables, net::Http& http, Clock& clock, Telemetry& telemetry)
    : environment_(std::move(variables)),
      chain_(environment_, http, clock),
      http_(http),
      clock_(clock),
      telemetry_(telemetry) {}

void AwsClient::connect(Completion done) {
  clock_.after(0s, [this, done = std::move(done)] {
    chain_.find_region([this, done](const Outcome& no_region, const std::string& region) {
      const bool well_formed = !region.empty() && percent_encoded(region) == region;
      region_ = well_formed ? region : "us-east-1";
      // With neither, the credentials are the thing to mend first.
      with_credentials([=](const Outcome& error) {
        if (error || no_region || well_formed) return done(error ? error : no_region);
        done(Error{.message = concat(json_string(region), " is not the name of an AWS region")});
      });
    });
  });
}

void AwsClient::send(AwsCall call, Reader read, Completion done) {
  assert(!region_.empty() && "connect() comes first");
  auto exchange = std::make_shared<Exchange>(Exchange{std::move(call), std::move(read), std::move(done)});
  clock_.after(0s, [this, exchange] {
    if (!check_ || only_reads(exchange->call)) return attempt(exchange);
    check_([this, exchange](const Outcome& error) { error ? exchange->done(error) : attempt(exchange); });
  });
}

void AwsClient::with_credentials(Completion done) {
  const Time now = clock_.now();
  const auto last_for = [&](Duration span) {
    return credentials_ && (!credentials_->expires || now + span < *credentials_->expires);
  };
  const bool usable = last_for(kUnusableAhead);
  const bool due = !usable || (!last_for(kRenewAhead) && now >= next_early_renewal_);
  if (usable) {
    done(std::nullopt);
  } else {
    awaiting_credentials_.push_back(std::move(done));
  }
  if (!due || std::exchange(renewing_, true)) return;
  next_early_renewal_ = now + kBetweenRenewals;
  renew(1);
}

void AwsClient::renew(int attempt) {
  chain_.fetch(region_, [this, attempt](const Outcome& error, const AccessKeys& fresh) {
    if (error && error->transient && attempt < kAttempts)
      return clock_.after(back_off(attempt), [this, attempt] { renew(attempt + 1); });
    renewing_ = false;
    if (!error) credentials_ = fresh;
    for (const Completion& done : std::exchange(awaiting_credentials_, {})) done(error);
  });
}

void AwsClient::attempt(const std::shared_ptr<Exchange>& exchange) {
  with_credentials([this, exchange](const Outcome& error) {
    if (error) return exchange->done(error);
    http_.send(request_for(exchange->call, environment_, region_, &*credentials_, clock_.now()),
               [this, exchange, used = *credentials_](net::Response response) {
                 conclude(exchange, used, std::move(response));
               });
  });
}

void AwsClient::conclude(const std::shared_ptr<Exchange>& exchange, const AccessKeys& used,
                         net::Response response) {
  AwsCall& call = exchange->call;
  bool more = false;
  const Outcome error =
      read_response(call, std::move(response), std::array{used.secret, used.session_token}, [&](Field page) {
        if (exchange->read) exchange->read(page);
        more = turn_page(call, page);
      });
  const std::string result = !error ? "Success" : error->code.empty() ? "NoReply" : error->code;
  telemetry_.count("nodesmith_aws_requests_total", {{"action", call.action}, {"result", result}});
  if (!error) {
    exchange->failures = 0;
    return more ? attempt(exchange) : exchange->done(error);
  }
  if (error->rejects_credentials() && !std::exchange(exchange->renewed, true)) {
    if (credentials_ && credentials_->key_id == used.key_id) credentials_.reset();
    return attempt(exchange);
  }
  const int allowed = error->is_throttling() ? kThrottledAttempts : kAttempts;
  if (!error->transient || (error->maybe_done && !call.repeatable) || ++exchange->failures >= allowed)
    return exchange->done(error);
  clock_.after(back_off(exchange->failures), [this, exchange] { attempt(exchange); });
}

// Between half of the doubled delay and all of it.
Duration AwsClient::back_off(int attempt) {
  const Duration half = std::min(kFirstBackOff * (1 << (attempt - 1)), kLongestBackOff) / 2;
  const std::uint64_t draw = fingerprint(concat(clock_.now().time_since_epoch().count(), ' ', ++draws_));
  return half + Duration(draw % half.count());
}

}  // namespace nodesmith::aws
