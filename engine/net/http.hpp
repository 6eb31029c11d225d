#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/time.hpp"

namespace nodesmith::net {

using Headers = std::vector<std::pair<std::string, std::string>>;

// Certificates and keys in PEM.
struct Tls {
  std::string authority;  // Empty: the system's.
  std::string certificate;
  std::string key;
  std::string server_name;  // To verify in place of the URL's host.
  bool verify = true;
};

struct Request {
  std::string method = "GET";
  std::string url;
  Headers headers;
  std::string body;
  Tls tls;
  std::string proxy;                            // Empty: as the environment says.
  bool direct = false;                          // Use no proxy at all.
  Duration timeout = std::chrono::seconds(60);  // For the whole exchange.
  // If set, takes the body of a 2xx response piece by piece. Returning false ends the exchange.
  std::function<bool(std::string_view)> on_data;
};

struct Response {
  int status = 0;     // 0 if none came.
  std::string error;  // If set, why the exchange did not finish.
  bool maybe_sent = true;
  Headers headers;  // Names in lower case.
  std::string body;
};

// All that the Kubernetes and AWS clients need of the network. EventLoop is the real one; tests answer from
// memory. It follows no redirect and retries nothing. `done` runs on the Clock's thread, and never before
// send() returns.
class Http {
 public:
  virtual ~Http() = default;

  virtual void send(Request request, std::function<void(Response)> done) = 0;
};

}  // namespace nodesmith::net
