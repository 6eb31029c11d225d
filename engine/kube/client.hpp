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

enum class Lane : std::uint8_t {
  kOrdinary,
  kExpress,  // Outside the rate limit.
  kSpare,    // Goes only when no other waits, and is dropped if too many do.
};

struct Call {
  std::string method = "GET";  // A PATCH is a JSON merge patch.
  std::string path;            // With the query.
  std::string body;
  Lane lane = Lane::kOrdinary;
  bool patient = true;  // Waits as long as a Retry-After says, and goes again.
  Duration timeout = std::chrono::seconds(60);
  std::function<bool(std::string_view)> on_data;
  bool compressed = false;  // Asks for the reply in gzip.
};

struct Reply {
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
  bool read_only = false;  // Refuses all but GET.
  bool attended = false;   // A person waits, so a plugin may prompt.
  // Told of each exchange: the method, the status or 0, and how long it took.
  std::function<void(const Call&, int, Duration)> observe;
};

// Requests to one API server, signed and within a rate limit. It must outlive their callbacks.
class Client {
 public:
  using Done = std::function<void(Reply)>;

  Client(const Config& config, ClientOptions options, net::Http& http, Clock& clock);

  // `done` never runs before this returns.
  void send(Call call, Done done);

  [[nodiscard]] const std::string& server() const { return server_; }
  [[nodiscard]] Clock& clock() const { return clock_; }

 private:
  struct Pending {
    Call call;
    Done done;
    int waits = 0;
    bool signed_again = false;
  };
  using Ptr = std::shared_ptr<Pending>;

  void enqueue(const Ptr& pending);
  void pump();
  [[nodiscard]] bool take_token(double to_leave);
  void transmit(const Ptr& pending);
  void sign_and_send(const Ptr& pending);
  void receive(const Ptr& pending, net::Response response, Time sent);
  void reply_later(const Ptr& pending, Reply reply);

  std::string server_;
  ClientOptions options_;
  net::Http& http_;
  Clock& clock_;
  Credentials credentials_;
  std::deque<Ptr> ordinary_;
  std::deque<Ptr> spare_;
  int in_flight_ = 0;  // Express calls aside.
  double tokens_;
  Time filled_;
  bool awaits_token_ = false;
};

// One sentence on a failed reply, with what to do about it. `action` completes "cannot": `list pods`.
[[nodiscard]] std::string explain(const Reply& reply, const Client& client, std::string_view action);

}  // namespace nodesmith::kube
