#include "providers/aws/api/call.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"

namespace nodesmith::aws {
namespace {

enum class Protocol : std::uint8_t { kForm, kJson, kRest };

struct ServiceModel {
  std::string_view name;  // In signatures and in IAM policies.
  std::string_view host;
  std::string_view variable;  // Follows AWS_ENDPOINT_URL_.
  Protocol protocol;
  std::string_view version;  // Of the API, or of the JSON protocol.
  std::string_view target;
};

const ServiceModel& model_of(Service service) {
  static constexpr std::array<ServiceModel, 9> kModels{{
      {"ec2", "ec2", "EC2", Protocol::kForm, "2016-11-15"},
      {"iam", "iam", "IAM", Protocol::kForm, "2010-05-08"},
      {"sts", "sts", "STS", Protocol::kForm, "2011-06-15"},
      {"ssm", "ssm", "SSM", Protocol::kJson, "1.1", "AmazonSSM"},
      {"sqs", "sqs", "SQS", Protocol::kJson, "1.0", "AmazonSQS"},
      {"pricing", "api.pricing", "PRICING", Protocol::kJson, "1.1", "AWSPriceListService"},
      {"eks", "eks", "EKS", Protocol::kRest},
      {"arc-zonal-shift", "arc-zonal-shift", "ARC_ZONAL_SHIFT", Protocol::kRest},
      {"sso", "portal.sso", "SSO", Protocol::kRest},
  }};
  return kModels.at(static_cast<std::size_t>(service));
}

// Regions that share a domain, one IAM and one price list.
struct Partition {
  std::string_view prefix;
  std::string_view domain;
  std::string_view iam_host;
  std::string_view iam_region;
  std::string_view pricing_region;
};

const Partition& partition_of(std::string_view region) {
  static constexpr std::array<Partition, 10> kPartitions{{
      {"cn-", "amazonaws.com.cn", "iam.cn-north-1", "cn-north-1", "cn-northwest-1"},
      {"eusc-", "amazonaws.eu", "iam.eusc-de-east-1", "eusc-de-east-1", "eusc-de-east-1"},
      {"eu-isoe-", "cloud.adc-e.uk", "iam.eu-isoe-west-1", "eu-isoe-west-1", "eu-isoe-west-1"},
      // It has no price list of its own.
      {"us-gov-", "amazonaws.com", "iam.us-gov", "us-gov-west-1", "us-east-1"},
      {"us-iso-", "c2s.ic.gov", "iam.us-iso-east-1", "us-iso-east-1", "us-iso-east-1"},
      {"us-isob-", "sc2s.sgov.gov", "iam.us-isob-east-1", "us-isob-east-1", "us-isob-east-1"},
      {"us-isof-", "csp.hci.ic.gov", "iam.us-isof-south-1", "us-isof-south-1", "us-isof-south-1"},
      // The ordinary partition serves its price list from three regions.
      {"ap-", "amazonaws.com", "iam", "us-east-1", "ap-south-1"},
      {"eu-", "amazonaws.com", "iam", "us-east-1", "eu-central-1"},
      {"", "amazonaws.com", "iam", "us-east-1", "us-east-1"},
  }};
  return *std::ranges::find_if(kPartitions,
                               [&](const Partition& one) { return region.starts_with(one.prefix); });
}

std::string_view serving_region(Service service, std::string_view region) {
  if (service == Service::kIam) return partition_of(region).iam_region;
  return service == Service::kPricing ? partition_of(region).pricing_region : region;
}

std::string endpoint_of(Service service, const Environment& environment, std::string_view region) {
  const ServiceModel& model = model_of(service);
  std::string url = environment.variable(concat("AWS_ENDPOINT_URL_", model.variable));
  if (url.empty()) url = environment.setting("AWS_ENDPOINT_URL", "endpoint_url");
  while (url.ends_with('/')) url.pop_back();
  if (!url.empty()) return url;
  const Partition& partition = partition_of(region);
  if (service == Service::kIam) return concat("https://", partition.iam_host, '.', partition.domain);
  return concat("https://", model.host, '.', region, '.', partition.domain);
}

std::string header_of(const net::Response& response, std::string_view name) {
  const auto at = std::ranges::find(response.headers, name, &net::Headers::value_type::first);
  return at != response.headers.end() ? at->second : "";
}

void read_error(Protocol protocol, const net::Response& response, Error& error) {
  try {
    const Document document =
        protocol == Protocol::kForm ? read_xml(response.body) : read_json(response.body);
    Field details = document.root();
    if (protocol == Protocol::kForm)
      details = details["Errors"] ? details["Errors"]["Error"] : details["Error"];
    error.code = text_of(details[protocol == Protocol::kForm ? "Code" : "__type"]);
    error.message = text_of(details["Message"]);
  } catch (const InputError&) {
    error.code.clear();  // A proxy's page, for one.
  }
  if (error.code.empty()) error.code = header_of(response, "x-amzn-errortype");
  error.code = error.code.substr(0, error.code.find(':'));
  error.code.erase(0, error.code.rfind('#') + 1);
  if (error.message.empty()) error.message = concat("HTTP status ", response.status);
}

// AWS quotes the signed headers, the session token among them, when a signature is wrong.
void tidy(std::string& message, std::span<const std::string> secrets) {
  constexpr std::size_t kLongest = 600;
  for (const std::string_view tail : {"The Canonical String", "Encoded authorization failure message"})
    message.resize(std::min(message.find(tail), message.size()));
  for (const std::string& secret : secrets) {
    constexpr std::string_view kHidden = "[hidden]";
    if (secret.size() <= kHidden.size()) continue;
    for (std::size_t at = message.find(secret); at != std::string::npos; at = message.find(secret, at))
      message.replace(at, secret.size(), kHidden);
  }
  std::ranges::replace(message, '\n', ' ');
  message = std::string(trimmed(message).substr(0, kLongest));
}

bool is_among(std::string_view code, std::initializer_list<std::string_view> codes) {
  return std::ranges::find(codes, code) != codes.end();
}

}  // namespace

AwsCall& AwsCall::filter(std::string_view name, std::span<const std::string> values) {
  const auto earlier = std::ranges::count_if(parameters, [](const auto& parameter) {
    return parameter.first.starts_with("Filter.") && parameter.first.ends_with(".Name");
  });
  parameters.emplace_back(concat("Filter.", earlier + 1, ".Name"), name);
  add_list(parameters, concat("Filter.", earlier + 1, ".Value"), values);
  return *this;
}

void add_list(Pairs& parameters, std::string_view prefix, std::span<const std::string> values) {
  for (std::size_t index = 0; index < values.size(); ++index)
    parameters.emplace_back(concat(prefix, '.', index + 1), values[index]);
}

void add_tags(Pairs& parameters, std::string_view prefix, const Labels& tags) {
  for (int position = 1; const auto& [key, value] : tags) {
    parameters.emplace_back(concat(prefix, '.', position, ".Key"), key);
    parameters.emplace_back(concat(prefix, '.', position++, ".Value"), value);
  }
}

void add_tag_specification(Pairs& parameters, std::string_view prefix, std::string_view resource,
                           const Labels& tags) {
  parameters.emplace_back(concat(prefix, ".ResourceType"), resource);
  add_tags(parameters, concat(prefix, ".Tag"), tags);
}

Labels read_tags(Field tag_set) {
  Labels tags;
  for (const Field tag : tag_set.items()) tags[tag["key"].text()] = text_of(tag["value"]);
  return tags;
}

bool Error::is_throttling() const {
  return is_among(code, {"RequestLimitExceeded", "Throttling", "ThrottlingException", "RequestThrottled",
                         "TooManyRequestsException", "EC2ThrottledException", "ThrottledException",
                         "RequestThrottledException", "LimitExceededException", "SlowDown"});
}

bool Error::is_denial() const {
  return is_among(code, {"UnauthorizedOperation", "AccessDenied", "AccessDeniedException"});
}

bool Error::rejects_credentials() const {
  return is_among(code, {"ExpiredToken", "ExpiredTokenException", "RequestExpired", "AuthFailure",
                         "InvalidClientTokenId", "UnrecognizedClientException"});
}

std::string Error::text() const {
  if (action.empty()) return message;
  if (is_denial()) return concat("the IAM policy does not allow ", action, ": ", message);
  return concat(action, " failed: ", code, code.empty() ? "" : ": ", message);
}

net::Request request_for(const AwsCall& call, const Environment& environment, const std::string& region,
                         const AccessKeys* credentials, Time now) {
  const ServiceModel& model = model_of(call.service);
  const std::string_view serving = serving_region(call.service, region);
  net::Request request{.method = "POST",
                       .url = endpoint_of(call.service, environment, serving) + call.path,
                       .timeout = call.timeout};
  if (model.protocol == Protocol::kForm) {
    request.headers = {{"Content-Type", "application/x-www-form-urlencoded; charset=utf-8"}};
    request.body = concat("Action=", call.action, "&Version=", model.version,
                          call.parameters.empty() ? "" : "&", form_encoded(call.parameters));
  } else if (model.protocol == Protocol::kJson) {
    request.headers = {{"Content-Type", concat("application/x-amz-json-", model.version)},
                       {"X-Amz-Target", concat(model.target, '.', call.action)}};
    if (call.service == Service::kSqs) request.headers.emplace_back("x-amzn-query-mode", "true");
    request.body = json_object(call.parameters);
  } else {
    request.method = "GET";
    if (!call.parameters.empty()) request.url += '?' + form_encoded(call.parameters);
  }
  if (const std::string bundle = environment.setting("AWS_CA_BUNDLE", "ca_bundle"); !bundle.empty())
    request.tls.authority = file_text(bundle).value_or("");
  if (credentials != nullptr) sign(request, *credentials, model.name, serving, now);
  return request;
}

Outcome read_response(const AwsCall& call, net::Response response, std::span<const std::string> secrets,
                      const Reader& read) {
  const ServiceModel& model = model_of(call.service);
  Error error{.action = concat(model.name, ':', call.action), .maybe_done = true, .transient = true};
  if (response.status == 0 || !response.error.empty()) {
    error.message = response.error;
    error.maybe_done = response.maybe_sent;
  } else if (response.status / 100 != 2) {
    read_error(model.protocol, response, error);
    const bool throttled = error.is_throttling() || response.status == 429;
    error.maybe_done = !throttled && (response.status >= 500 || response.status == 408 ||
                                      error.code.starts_with("RequestTimeout"));
    error.transient = throttled || error.maybe_done;
  } else {
    try {
      const Document document =
          model.protocol == Protocol::kForm ? read_xml(response.body) : read_json(std::move(response.body));
      const std::string wrapper = call.action + "Result";
      const bool wrapped = call.service == Service::kIam || call.service == Service::kSts;
      if (read) read(wrapped ? document.root()[wrapper] : document.root());
      return std::nullopt;
    } catch (const InputError& unreadable) {
      // The error may quote the reply, which from these two holds keys.
      const bool holds_keys = call.service == Service::kSts || call.service == Service::kSso;
      error.message = concat("the reply cannot be read", holds_keys ? "" : concat(": ", unreadable.what()));
    }
  }
  tidy(error.message, secrets);
  return error;
}

bool turn_page(AwsCall& call, Field reply) {
  const bool is_iam = call.service == Service::kIam;
  if (is_iam && !reply["IsTruncated"].boolean_or(false)) return false;
  const std::string name = is_iam ? "Marker" : "NextToken";
  const std::string token = text_of(reply[name]);
  if (token.empty()) return false;
  std::erase_if(call.parameters, [&](const auto& parameter) { return parameter.first == name; });
  call.parameters.emplace_back(
      name, model_of(call.service).protocol == Protocol::kJson ? json_string(token) : token);
  return true;
}

}  // namespace nodesmith::aws
