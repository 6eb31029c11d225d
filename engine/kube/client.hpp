#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "base/clock.hpp"
#include "kube/credentials.hpp"
#include "net/http.hpp"

namespace nodesmith::kube {

// How a call is queued under the rate limit.
enum class CallPriority : std::uint8_t {
  kNormal,
  kExempt,  // Outside the rate limit.
  kLow,     // Goes only when no other waits, and is dropped if too many do.
};

struct ApiCall {
  std::string method = "GET";  // A PATCH is a JSON merge patch.
  std::string path;            // With the query.
  std::string body;
  CallPriority priority = CallPriority::kNormal;
  bool retries = true;  // Waits as long as a Retry-After says, and goes again.
  Duration timeout = std::chrono::seconds(60);
  std::function<bool(std::string_view)> on_data;  // Makes it a stream, as in net::Request.
  bool compressed = false;                        // Asks for the reply in gzip.
};

struct ApiReply {
  int status = 0;          // 0 if no whole reply came.
  std::string body;        // If ok().
  std::string error;       // Otherwise: the server's message, or why there is none.
  bool signed_in = true;   // False: there were no credentials, so nothing was sent.
  bool cut_short = false;  // With status 0: the server had begun to reply.

  [[nodiscard]] bool ok() const { return status / 100 == 2; }
};

struct ClientOptions {
  std::string user_agent = "nodesmith";
  double requests_per_second = 200;
  int burst = 300;
  bool read_only = false;    // Refuses all but GET.
  bool interactive = false;  // A person is there, so an exec plugin may prompt.
  // Told of each exchange: the method, the status or 0, and how long it took.
  std::function<void(const ApiCall&, int, Duration)> observe;
};

// Sends requests to one Kubernetes API server. It adds the credentials, keeps to a rate limit by a token
// bucket, and sends a request again when the server asks for that with Retry-After, or refuses credentials
// that can be renewed. It knows nothing of objects: Watcher reads them, and ApiCluster writes them. Not
// thread-safe. It must outlive the callbacks of its requests.
class ApiClient {
 public:
  using Done = std::function<void(ApiReply)>;

  ApiClient(const Config& config, ClientOptions options, net::Http& http, Clock& clock);

  // `done` never runs before this returns.
  void send(ApiCall call, Done done);

  [[nodiscard]] const std::string& server() const { return server_; }
  [[nodiscard]] Clock& clock() const { return clock_; }

 private:
  struct Pending {
    ApiCall call;
    Done done;
    int waits = 0;  // For a Retry-After, so far.
    bool signed_again = false;
  };
  using Ptr = std::shared_ptr<Pending>;

  void enqueue(const Ptr& pending);
  void pump();
  [[nodiscard]] bool take_token(double to_leave);
  void transmit(const Ptr& pending);
  void sign_and_send(const Ptr& pending);
  void receive(const Ptr& pending, net::Response response, Time sent);
  void reply_later(const Ptr& pending, ApiReply reply);

  std::string server_;
  ClientOptions options_;
  net::Http& http_;
  Clock& clock_;
  CredentialSource credentials_;
  std::deque<Ptr> normal_;
  std::deque<Ptr> low_;
  int in_flight_ = 0;  // Exempt calls aside.
  double tokens_;
  Time filled_;  // When tokens_ was last brought up to date.
  bool awaits_token_ = false;
};

// One sentence on a failed reply, with what to do about it. `action` completes "cannot": `list pods`.
[[nodiscard]] std::string explain(const ApiReply& reply, const ApiClient& client, std::string_view action);

}  // namespace nodesmith::kube
