#include "kube/client.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "base/text.hpp"
#include "document/json_text.hpp"
#include "document/scalars.hpp"

namespace nodesmith::kube {
namespace {

constexpr int kMostInFlight = 16;
constexpr int kMostInFlightForLow = 2;
constexpr std::size_t kMostLowWaiting = 1000;
constexpr int kMostWaits = 10;
constexpr std::int64_t kLongestWaitSeconds = 60;

// A write that failed with a 5xx may have taken effect, so only a read goes again then.
std::optional<Duration> wait_asked_for(const net::Response& response, const ApiCall& call) {
  const bool limited = response.status == 429;
  if (!call.retries || (!limited && (response.status < 500 || call.method != "GET"))) return std::nullopt;
  for (const auto& [name, value] : response.headers) {
    if (name == "retry-after")
      return std::chrono::seconds(
          std::clamp<std::int64_t>(parse_integer(value).value_or(1), 1, kLongestWaitSeconds));
  }
  return limited ? std::optional(std::chrono::seconds(1)) : std::nullopt;
}

int weight_of(const ApiCall& call) { return call.priority == CallPriority::kExempt ? 0 : 1; }

ApiReply reply_from(net::Response response) {
  if (!response.error.empty()) return {.error = std::move(response.error), .cut_short = response.status != 0};
  if (response.status / 100 == 2) return {.status = response.status, .body = std::move(response.body)};
  const auto status = parse_object(response.body);
  std::string message = status ? text_at(status->root(), "message") : "";
  if (message.empty())
    message = trimmed(concat("HTTP ", response.status, ' ', printable(trimmed(response.body))));
  return {.status = response.status, .error = std::move(message)};
}

}  // namespace

ApiClient::ApiClient(const Config& config, ClientOptions options, net::Http& http, Clock& clock)
    : server_(config.server),
      options_(std::move(options)),
      http_(http),
      clock_(clock),
      credentials_(config, options_.interactive, clock),
      tokens_(options_.burst),
      filled_(clock.now()) {}

void ApiClient::send(ApiCall call, Done done) {
  const auto pending = std::make_shared<Pending>(Pending{std::move(call), std::move(done)});
  if (options_.read_only && pending->call.method != "GET") {
    reply_later(pending, {.status = 403, .error = "this client is read-only"});
  } else if (pending->call.priority == CallPriority::kLow && low_.size() >= kMostLowWaiting) {
    reply_later(pending, {.error = "dropped, since too many requests wait"});
  } else {
    enqueue(pending);
  }
}

void ApiClient::reply_later(const Ptr& pending, ApiReply reply) {
  clock_.after({}, [pending, reply = std::move(reply)] { pending->done(reply); });
}

void ApiClient::enqueue(const Ptr& pending) {
  if (pending->call.priority == CallPriority::kExempt) return transmit(pending);
  (pending->call.priority == CallPriority::kLow ? low_ : normal_).push_back(pending);
  pump();
}

void ApiClient::pump() {
  while (true) {
    const bool low = normal_.empty();
    std::deque<Ptr>& queue = low ? low_ : normal_;
    if (queue.empty() || in_flight_ >= (low ? kMostInFlightForLow : kMostInFlight)) return;
    // Half of the burst is kept for the calls that matter.
    if (!take_token(low ? (options_.burst - 1) / 2.0 : 0)) return;
    const Ptr next = std::move(queue.front());
    queue.pop_front();
    transmit(next);
  }
}

bool ApiClient::take_token(double to_leave) {
  const Time now = clock_.now();
  const double earned =
      std::max(0.0, in_seconds(now - std::exchange(filled_, now))) * options_.requests_per_second;
  tokens_ = std::min<double>(tokens_ + earned, options_.burst);
  if (tokens_ >= to_leave + 1) {
    --tokens_;
    return true;
  }
  if (!std::exchange(awaits_token_, true)) {
    clock_.after(Duration(std::lround(std::ceil(1000 / options_.requests_per_second))), [this] {
      awaits_token_ = false;
      pump();
    });
  }
  return false;
}

void ApiClient::transmit(const Ptr& pending) {
  in_flight_ += weight_of(pending->call);
  credentials_.when_ready([this, pending] { sign_and_send(pending); });
}

void ApiClient::sign_and_send(const Ptr& pending) {
  const ApiCall& call = pending->call;
  net::Request request{.method = call.method,
                       .url = server_ + call.path,
                       .headers = {{"Accept", "application/json"}, {"User-Agent", options_.user_agent}},
                       .body = call.body,
                       .timeout = call.timeout,
                       .on_data = call.on_data};
  if (!call.body.empty()) {
    request.headers.emplace_back(
        "Content-Type", call.method == "PATCH" ? "application/merge-patch+json" : "application/json");
  }
  if (call.compressed) request.headers.emplace_back("Accept-Encoding", "gzip");
  const Time sent = clock_.now();
  try {
    credentials_.sign(request);
  } catch (const InputError& error) {
    return clock_.after({}, [this, pending, reply = ApiReply{.error = error.what(), .signed_in = false}] {
      in_flight_ -= weight_of(pending->call);
      pending->done(reply);
      pump();
    });
  }
  http_.send(std::move(request), [this, pending, sent](net::Response response) {
    in_flight_ -= weight_of(pending->call);
    receive(pending, std::move(response), sent);
    pump();
  });
}

void ApiClient::receive(const Ptr& pending, net::Response response, Time sent) {
  if (options_.observe) options_.observe(pending->call, response.status, clock_.now() - sent);
  if (response.status == 401 && !std::exchange(pending->signed_again, true) && credentials_.invalidate(sent))
    return enqueue(pending);
  if (const auto wait = wait_asked_for(response, pending->call); wait && ++pending->waits <= kMostWaits)
    return clock_.after(*wait, [this, pending] { enqueue(pending); });
  pending->done(reply_from(std::move(response)));
}

std::string explain(const ApiReply& reply, const ApiClient& client, std::string_view action) {
  if (!reply.signed_in) return reply.error;
  if (reply.status == 0) {
    const bool distrusted = reply.error.find("certificate") != std::string::npos;
    return concat("cannot reach the API server at ", client.server(), ": ", reply.error,
                  distrusted
                      ? "; check the certificates and tls-server-name in the kubeconfig"
                      : "; check that it runs, and that the kubeconfig and context are the right ones");
  }
  if (reply.status == 401) {
    return concat("the API server at ", client.server(),
                  " does not accept the credentials; renew them, or choose another kubeconfig or context");
  }
  return concat("cannot ", action, ": ", reply.error, reply.status == 403 ? "; grant that permission" : "");
}

}  // namespace nodesmith::kube
