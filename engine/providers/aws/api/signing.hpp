#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/time.hpp"
#include "net/http.hpp"

namespace nodesmith::aws {

struct AccessKeys {
  std::string key_id;
  std::string secret;
  std::string session_token;
  std::optional<Time> expires;
};

// Adds the headers of Signature Version 4, which covers those that the request has, and its host. The URL's
// path and query must be percent-encoded already.
void sign(net::Request& request, const AccessKeys& credentials, std::string_view service,
          std::string_view region, Time now);

}  // namespace nodesmith::aws
