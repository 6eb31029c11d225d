#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "model/labels.hpp"
#include "net/http.hpp"
#include "providers/aws/api/encoding.hpp"
#include "providers/aws/api/environment.hpp"
#include "providers/aws/api/signing.hpp"

// One call of an AWS API, and how it looks on the wire.
namespace nodesmith::aws {

enum class Service : std::uint8_t { kEc2, kIam, kSts, kSsm, kSqs, kPricing, kEks, kZonalShift, kSso };

struct AwsCall {
  Service service = Service::kEc2;
  std::string action;
  // EC2, IAM and STS: the form's fields. SSM, SQS and Pricing: members, each in JSON. Others: the query.
  Pairs parameters;
  std::string path = "/";  // Percent-encoded.
  Duration timeout = std::chrono::seconds(60);
  bool repeatable = true;  // If not, it is sent again only where it surely had no effect.

  // `Filter.N`, for EC2.
  AwsCall& filter(std::string_view name, std::span<const std::string> values);
  AwsCall& filter(std::string_view name, const std::string& value) { return filter(name, {&value, 1}); }
};

// `prefix.1`, `prefix.2` and so on.
void add_list(Pairs& parameters, std::string_view prefix, std::span<const std::string> values);
// `prefix.1.Key`, `prefix.1.Value` and so on.
void add_tags(Pairs& parameters, std::string_view prefix, const Labels& tags);
// The tags that a resource of this type is created with, as EC2 takes them below `prefix`.
void add_tag_specification(Pairs& parameters, std::string_view prefix, std::string_view resource,
                           const Labels& tags);
[[nodiscard]] Labels read_tags(Field tag_set);

struct Error {
  std::string action;  // As IAM names it: `ec2:CreateFleet`. Empty if no call was made.
  std::string code;    // Empty if no reply gave one.
  std::string message;
  bool maybe_done = false;  // The call may have taken effect.
  bool transient = false;

  [[nodiscard]] bool is_throttling() const;
  [[nodiscard]] bool is_denial() const;
  [[nodiscard]] bool rejects_credentials() const;
  // One line, with no secret in it.
  [[nodiscard]] std::string text() const;
};

using Outcome = std::optional<Error>;
using Reader = std::function<void(Field)>;

// Unsigned if there are no credentials.
[[nodiscard]] net::Request request_for(const AwsCall& call, const Environment& environment,
                                       const std::string& region, const AccessKeys* credentials, Time now);

// Gives a successful reply's content to `read`, which may throw InputError. `secrets` are kept out of errors.
[[nodiscard]] Outcome read_response(const AwsCall& call, net::Response response,
                                    std::span<const std::string> secrets, const Reader& read);

// Makes `call` ask for the page after `reply`, if there is one.
[[nodiscard]] bool turn_page(AwsCall& call, Field reply);

}  // namespace nodesmith::aws
