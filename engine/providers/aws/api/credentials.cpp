#include "providers/aws/api/credentials.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <utility>

#include "base/text.hpp"

namespace nodesmith::aws {
namespace {

using namespace std::chrono_literals;

constexpr int kLongestProfileChain = 8;
constexpr Duration kLocalTimeout = 2s;
constexpr std::string_view kSessionName = "nodesmith";

Error make_error(std::string message, bool transient = false) {
  return {.message = std::move(message), .transient = transient};
}

// STS, SSO, the container's endpoint, instance metadata and credential processes differ little in spelling.
AccessKeys read_keys(Field keys) {
  AccessKeys credentials{std::string(keys["AccessKeyId"].text()), std::string(keys["SecretAccessKey"].text()),
                         text_of(keys[keys["Token"] ? "Token" : "SessionToken"])};
  const std::string expiry = text_of(keys["Expiration"]);
  const auto milliseconds = parse_integer(expiry);
  credentials.expires = milliseconds ? Time(Duration(*milliseconds)) : parse_time(expiry);
  return credentials;
}

// Passes on the keys in a JSON text. An error never quotes the text.
CredentialChain::TextDone keys_from(const std::string& source, const CredentialChain::Done& done) {
  return [source, done](Outcome error, const std::string& text) {
    AccessKeys credentials;
    try {
      if (!error) credentials = read_keys(read_json(text).root());
    } catch (const InputError&) {
      error = make_error("its answer holds no keys");
    }
    if (error) error->message = concat("no AWS credentials from ", source, ": ", error->message);
    done(error, credentials);
  };
}

// Passes on the keys in a reply of STS or SSO, at `member`. `advice` ends the message of an error.
std::function<void(net::Response)> keys_from_reply(const AwsCall& call, const std::string& secret,
                                                   std::string_view member, std::string_view advice,
                                                   const CredentialChain::Done& done) {
  return [=](net::Response response) {
    AccessKeys credentials;
    Outcome error = read_response(call, std::move(response), {&secret, 1},
                                  [&](Field reply) { credentials = read_keys(reply[member]); });
    if (error) error = make_error(concat("no AWS credentials: ", error->text(), advice), error->transient);
    done(error, credentials);
  };
}

bool gives_credentials(const ConfigProfile& profile) {
  return std::ranges::any_of(
      std::array{"role_arn", "aws_access_key_id", "sso_account_id", "credential_process"},
      [&](const char* key) { return profile.contains(key); });
}

// The one step that blocks, for as long as the user's command takes.
void run_process(const std::string& command, const CredentialChain::TextDone& done) {
  // NOLINTNEXTLINE(bugprone-command-processor): the setting is a command line.
  FILE* pipe = popen(command.c_str(), "r");
  std::string output;
  std::array<char, 4096> buffer{};
  while (pipe != nullptr && std::fgets(buffer.data(), buffer.size(), pipe) != nullptr)
    output += buffer.data();
  done(pipe != nullptr && pclose(pipe) == 0 ? Outcome() : make_error("the command failed"), output);
}

// The authorization token goes in the clear only to this machine, or to the ECS or EKS agent on it.
bool may_take_token(std::string_view url) {
  if (url.starts_with("https://")) return true;
  if (!url.starts_with("http://")) return false;
  url.remove_prefix(std::string_view("http://").size());
  url = url.substr(0, url.find_first_of("/?#"));
  if (url.find('@') != std::string_view::npos) return false;
  const std::string host(url.substr(0, url.starts_with('[') ? url.find(']') + 1 : url.find(':')));
  if (in_addr address{}; host.starts_with("127.") && inet_pton(AF_INET, host.c_str(), &address) == 1)
    return true;
  return host == "localhost" || host == "[::1]" || host == "169.254.170.2" || host == "169.254.170.23" ||
         host == "[fd00:ec2::23]";
}

}  // namespace

void CredentialChain::fetch(const std::string& region, const Done& done) {
  region_ = region;
  const auto has = [this](std::string_view name) { return !environment_.variable(name).empty(); };
  const ConfigProfile* profile = environment_.profile(environment_.profile_name());
  if (has("AWS_ACCESS_KEY_ID")) return from_variables(done);
  if (has("AWS_WEB_IDENTITY_TOKEN_FILE")) {
    return from_web_identity(environment_.variable("AWS_WEB_IDENTITY_TOKEN_FILE"),
                             environment_.variable("AWS_ROLE_ARN"),
                             environment_.variable("AWS_ROLE_SESSION_NAME"), done);
  }
  if (profile != nullptr ? gives_credentials(*profile) : environment_.profile_name() != "default")
    return from_profile(environment_.profile_name(), 0, done);
  if (has("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI") || has("AWS_CONTAINER_CREDENTIALS_FULL_URI"))
    return from_container(done);
  from_instance([done](Outcome error, const AccessKeys& credentials) {
    if (error) {
      error->message =
          concat(error->message,
                 ". Give the service account a role (Pod Identity or IRSA), or set AWS_PROFILE, or "
                 "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY");
    }
    done(error, credentials);
  });
}

void CredentialChain::find_region(const TextDone& done) {
  std::string region = environment_.variable("AWS_REGION");
  if (region.empty()) region = environment_.setting("AWS_DEFAULT_REGION", "region");
  if (!region.empty()) return done(std::nullopt, region);
  read_metadata("placement/region", [done](Outcome error, const std::string& text) {
    if (error)
      error->message = concat("no AWS region: set AWS_REGION (instance metadata: ", error->message, ')');
    done(error, text);
  });
}

void CredentialChain::from_variables(const Done& done) {
  const auto value = [this](std::string_view name) {
    return std::string(trimmed(environment_.variable(name)));
  };
  const AccessKeys keys{value("AWS_ACCESS_KEY_ID"), value("AWS_SECRET_ACCESS_KEY"),
                        value("AWS_SESSION_TOKEN")};
  if (!keys.key_id.empty() && !keys.secret.empty()) return done(std::nullopt, keys);
  done(make_error("no AWS credentials: set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"), {});
}

void CredentialChain::from_profile(const std::string& name, int depth, const Done& done) {
  const auto refuse = [&](std::string_view why) {
    done(make_error(concat("no AWS credentials: profile ", name, ' ', why)), {});
  };
  const ConfigProfile* profile = environment_.profile(name);
  if (profile == nullptr) return refuse("is not in the shared config or credentials file");
  if (depth > kLongestProfileChain) return refuse("is in a loop of source profiles");
  const AccessKeys keys{profile->get("aws_access_key_id"), profile->get("aws_secret_access_key"),
                        profile->get("aws_session_token")};
  // The keys of a source profile end the chain, even if it names a role too.
  if (profile->contains("role_arn") && (depth == 0 || keys.key_id.empty()))
    return from_role(name, *profile, depth, done);
  if (!keys.key_id.empty() && !keys.secret.empty()) return done(std::nullopt, keys);
  if (profile->contains("sso_account_id")) return from_sso(*profile, done);
  if (!profile->contains("credential_process")) return refuse("has no keys");
  run_process(profile->get("credential_process"),
              keys_from(concat("the credential_process of profile ", name), done));
}

void CredentialChain::from_role(const std::string& name, const ConfigProfile& profile, int depth,
                                const Done& done) {
  const std::string session = profile.get("role_session_name", std::string(kSessionName));
  if (const std::string* file = profile.find("web_identity_token_file"))
    return from_web_identity(*file, profile.get("role_arn"), session, done);
  AwsCall call{
      Service::kSts, "AssumeRole", {{"RoleArn", profile.get("role_arn")}, {"RoleSessionName", session}}};
  if (const std::string* id = profile.find("external_id")) call.parameters.emplace_back("ExternalId", *id);
  if (const std::string* seconds = profile.find("duration_seconds"))
    call.parameters.emplace_back("DurationSeconds", *seconds);
  const Done assume = [this, call, done](const Outcome& error, const AccessKeys& source) {
    error ? done(error, {}) : ask_sts(call, &source, source.session_token, done);
  };
  const std::string source = profile.get("credential_source");
  if (profile.contains("source_profile"))
    return from_profile(profile.get("source_profile"), depth + 1, assume);
  if (source == "Environment") return from_variables(assume);
  if (source == "EcsContainer") return from_container(assume);
  if (source == "Ec2InstanceMetadata") return from_instance(assume);
  done(make_error(concat("no AWS credentials: profile ", name, " has a role_arn but no source_profile")), {});
}

void CredentialChain::from_web_identity(const std::string& token_file, const std::string& role,
                                        std::string session, const Done& done) {
  const auto token = file_text(token_file);
  if (!token)
    return done(make_error(concat("no AWS credentials: cannot read the web identity token ", token_file)),
                {});
  if (role.empty())
    return done(make_error("no AWS credentials: a web identity token needs AWS_ROLE_ARN"), {});
  if (session.empty()) session = kSessionName;
  ask_sts({Service::kSts,
           "AssumeRoleWithWebIdentity",
           {{"RoleArn", role}, {"RoleSessionName", session}, {"WebIdentityToken", *token}}},
          nullptr, *token, done);
}

void CredentialChain::ask_sts(const AwsCall& call, const AccessKeys* signer, const std::string& secret,
                              const Done& done) {
  http_.send(request_for(call, environment_, region_, signer, clock_.now()),
             keys_from_reply(call, secret, "Credentials", "", done));
}

void CredentialChain::from_sso(const ConfigProfile& profile, const Done& done) {
  const std::string session_name = profile.get("sso_session");
  const ConfigProfile* session = environment_.sso_session(session_name);
  const std::string cache_key = session_name.empty() ? profile.get("sso_start_url") : session_name;
  const std::string path =
      concat(environment_.variable("HOME"), "/.aws/sso/cache/", hex(sha1(cache_key)), ".json");
  std::string token;
  try {
    token = read_json(file_text(path).value_or("")).root()["accessToken"].text();
  } catch (const InputError&) {
    return done(make_error("no AWS credentials: the profile is not signed in; run `aws sso login`"), {});
  }
  const AwsCall call{
      Service::kSso,
      "GetRoleCredentials",
      {{"account_id", profile.get("sso_account_id")}, {"role_name", profile.get("sso_role_name")}},
      "/federation/credentials"};
  const std::string region = (session != nullptr ? *session : profile).get("sso_region", region_);
  net::Request request = request_for(call, environment_, region, nullptr, clock_.now());
  request.headers.emplace_back("x-amz-sso_bearer_token", token);
  http_.send(std::move(request),
             keys_from_reply(call, token, "roleCredentials", "; try `aws sso login`", done));
}

void CredentialChain::from_container(const Done& done) {
  const TextDone answer = keys_from("the container's endpoint", done);
  const std::string relative = environment_.variable("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI");
  net::Request request{.url = relative.empty() ? environment_.variable("AWS_CONTAINER_CREDENTIALS_FULL_URI")
                                               : "http://169.254.170.2" + relative};
  if (!may_take_token(request.url))
    return answer(make_error("AWS_CONTAINER_CREDENTIALS_FULL_URI must use https, or be on this machine"), "");
  const std::string file = environment_.variable("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE");
  const auto token =
      file.empty() ? environment_.variable("AWS_CONTAINER_AUTHORIZATION_TOKEN") : file_text(file);
  if (!token) return answer(make_error(concat("cannot read the token ", file)), "");
  if (token->find_first_of("\r\n") != std::string::npos)
    return answer(make_error("the token has several lines"), "");
  if (!token->empty()) request.headers.emplace_back("Authorization", *token);
  fetch_text(std::move(request), answer);
}

void CredentialChain::from_instance(const Done& done) {
  const TextDone answer = keys_from("the environment, a profile or instance metadata", done);
  const std::string roles = "iam/security-credentials/";
  read_metadata(roles, [this, roles, answer](const Outcome& error, const std::string& names) {
    error ? answer(error, "")
          : read_metadata(roles + percent_encoded(split(names, '\n').front(), "+=,@"), answer);
  });
}

void CredentialChain::read_metadata(const std::string& path, const TextDone& done) {
  if (lower_case(environment_.variable("AWS_EC2_METADATA_DISABLED")) == "true")
    return done(make_error("AWS_EC2_METADATA_DISABLED is set"), "");
  std::string base =
      environment_.setting("AWS_EC2_METADATA_SERVICE_ENDPOINT", "ec2_metadata_service_endpoint");
  if (base.empty()) {
    const std::string mode =
        environment_.setting("AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE", "ec2_metadata_service_endpoint_mode");
    base = lower_case(mode) == "ipv6" ? "http://[fd00:ec2::254]" : "http://169.254.169.254";
  }
  while (base.ends_with('/')) base.pop_back();
  fetch_text({"PUT", base + "/latest/api/token", {{"X-aws-ec2-metadata-token-ttl-seconds", "60"}}},
             [this, url = concat(base, "/latest/meta-data/", path), done](const Outcome& error,
                                                                          const std::string& token) {
               error ? done(error, "")
                     : fetch_text({"GET", url, {{"X-aws-ec2-metadata-token", token}}}, done);
             });
}

void CredentialChain::fetch_text(net::Request request, const TextDone& done) {
  request.direct = true;
  request.timeout = kLocalTimeout;
  http_.send(std::move(request), [done](const net::Response& response) {
    if (!response.error.empty()) return done(make_error(response.error, /*transient=*/true), "");
    if (response.status == 200) return done(std::nullopt, std::string(trimmed(response.body)));
    const bool transient = response.status >= 500 || response.status == 429;
    done(make_error(concat("HTTP status ", response.status), transient), "");
  });
}

}  // namespace nodesmith::aws
