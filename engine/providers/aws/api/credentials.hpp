#pragma once

#include <functional>
#include <string>

#include "base/clock.hpp"
#include "net/http.hpp"
#include "providers/aws/api/call.hpp"

namespace nodesmith::aws {

// The standard chain: environment variables, web identity, the profile, the container's endpoint (as with Pod
// Identity), and instance metadata. The first source that is configured is used, whether or not it works.
class CredentialChain {
 public:
  using Done = std::function<void(const Outcome&, const AccessKeys&)>;
  using TextDone = std::function<void(const Outcome&, const std::string&)>;

  CredentialChain(const Environment& environment, net::Http& http, Clock& clock)
      : environment_(environment), http_(http), clock_(clock) {}

  // Asks the source afresh, and reads token files again. Either may run `done` before it returns.
  void fetch(const std::string& region, const Done& done);
  void find_region(const TextDone& done);

 private:
  void from_variables(const Done& done);
  void from_profile(const std::string& name, int depth, const Done& done);
  void from_role(const std::string& name, const ConfigProfile& profile, int depth, const Done& done);
  void from_web_identity(const std::string& token_file, const std::string& role, std::string session,
                         const Done& done);
  void from_sso(const ConfigProfile& profile, const Done& done);
  void from_container(const Done& done);
  void from_instance(const Done& done);
  void ask_sts(const AwsCall& call, const AccessKeys* signer, const std::string& secret, const Done& done);
  void read_metadata(const std::string& path, const TextDone& done);
  void fetch_text(net::Request request, const TextDone& done);

  const Environment& environment_;
  net::Http& http_;
  Clock& clock_;
  std::string region_;
};

}  // namespace nodesmith::aws
