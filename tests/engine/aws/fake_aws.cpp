#include "fake_aws.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <memory>
#include <utility>

#include "base/text.hpp"
#include "catalog/ec2/embedded_facts.hpp"
#include "providers/aws/api/encoding.hpp"

namespace nodesmith::testing {
namespace {

using namespace std::chrono_literals;
using aws::json_object;

std::string percent_decoded(std::string_view text) {
  std::string out;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool escaped = text[at] == '%';
    out +=
        escaped ? static_cast<char>(std::stoi(std::string(text.substr(at + 1, 2)), nullptr, 16)) : text[at];
    at += escaped ? 2 : 0;
  }
  return out;
}

AwsRequest parse(net::Request raw) {
  AwsRequest request{.raw = std::move(raw)};
  if (const std::string target = request.header("X-Amz-Target"); !target.empty()) {
    request.action = target.substr(target.find('.') + 1);
    const Document body = aws::read_json(request.raw.body);
    for (const Field entry : body.root().entries())
      request.fields.emplace(entry.key(), entry.is_scalar() ? aws::text_of(entry) : aws::json_of(entry));
  } else if (request.raw.method == "POST") {
    for (const std::string_view pair : split(request.raw.body, '&'))
      request.fields[percent_decoded(pair.substr(0, pair.find('=')))] =
          percent_decoded(pair.substr(pair.find('=') + 1));
    request.action = request["Action"];
  } else {
    request.action = request.raw.url.substr(request.raw.url.find('/', std::string_view("https://").size()));
    if (request.action.starts_with("/clusters/")) request.action = "DescribeCluster";
    if (request.action.starts_with("/managedresources/")) request.action = "GetManagedResource";
    if (request.action.starts_with("/federation/")) request.action = "GetRoleCredentials";
  }
  return request;
}

void write_down(const AwsRequest& request) {
  static const char* const path = std::getenv("NODESMITH_AWS_REQUESTS");
  static std::set<std::string> seen;
  const net::Request& raw = request.raw;
  if (path == nullptr || request.action.starts_with('/') ||
      !seen.insert(aws::sha256(raw.url + raw.body)).second)
    return;
  aws::Pairs headers;
  for (const auto& [name, value] : raw.headers) headers.emplace_back(name, json_string(value));
  std::ofstream(path, std::ios::app) << json_object({{"method", json_string(raw.method)},
                                                     {"url", json_string(raw.url)},
                                                     {"headers", json_object(headers)},
                                                     {"body", json_string(raw.body)}})
                                     << '\n';
}

net::Response ok(std::string body) { return {.status = 200, .body = std::move(body)}; }

std::string product(const aws::TypeFacts& type, double price) {
  const std::string per_unit =
      json_object({{"pricePerUnit", json_object({{"USD", json_string(std::to_string(price))}})}});
  const std::string term = json_object({{"priceDimensions", json_object({{"SKU.TERM.RATE", per_unit}})}});
  return json_object(
      {{"product", json_object({{"attributes", json_object({{"instanceType", json_string(type.name)}})}})},
       {"terms", json_object({{"OnDemand", json_object({{"SKU.TERM", term}})}})}});
}

}  // namespace

std::string xml(const std::string& name, const std::string& content) {
  return content.empty() ? "" : concat('<', name, '>', content, "</", name, '>');
}

net::Response refusal(const AwsRequest& request, const std::string& code, const std::string& message) {
  const std::string details = xml("Error", xml("Code", code) + xml("Message", message));
  net::Response response{.status = code == "RequestLimitExceeded" ? 503
                                   : code == "InternalError"      ? 500
                                                                  : 400};
  if (request["Version"].empty()) {
    response.body =
        json_object({{"__type", json_string("com.amazonaws#" + code)}, {"message", json_string(message)}});
  } else {
    response.body = request["Version"] == "2016-11-15" ? xml("Response", xml("Errors", details))
                                                       : xml("ErrorResponse", details);
  }
  return response;
}

std::string AwsRequest::operator[](const std::string& name) const {
  const auto at = fields.find(name);
  return at != fields.end() ? at->second : "";
}

std::vector<std::string> AwsRequest::list(const std::string& prefix, const std::string& suffix) const {
  std::vector<std::string> values;
  while (fields.contains(concat(prefix, '.', values.size() + 1, suffix)))
    values.push_back(fields.at(concat(prefix, '.', values.size() + 1, suffix)));
  return values;
}

Labels AwsRequest::tags(const std::string& prefix) const {
  Labels found;
  for (int position = 0; const std::string& key : list(prefix, ".Key"))
    found[key] = (*this)[concat(prefix, '.', ++position, ".Value")];
  return found;
}

std::string AwsRequest::header(const std::string& name) const {
  const auto at = std::ranges::find(raw.headers, name, &net::Headers::value_type::first);
  return at != raw.headers.end() ? at->second : "";
}

void FakeAws::Connection::send(net::Request request, std::function<void(net::Response)> done) {
  using enum InjectedFault::Kind;
  auto parsed = std::make_shared<const AwsRequest>(parse(std::move(request)));
  write_down(*parsed);
  aws_.requests.push_back(*parsed);
  const InjectedFault fault = aws_.fault ? aws_.fault(*parsed) : InjectedFault();
  auto response = std::make_shared<net::Response>(net::Response{.error = "timed out"});
  aws_.clock_.after(fault.delay, [&aws = aws_, parsed, fault, response] {
    if (fault.kind == kNeverArrives) return;
    net::Response reply =
        fault.kind == kRefused ? refusal(*parsed, fault.code, fault.message) : aws.serve(*parsed);
    if (fault.kind != kReplyLost)
      *response = fault.kind == kFailsAfterwards ? refusal(*parsed, "InternalError") : std::move(reply);
  });
  const bool silent = fault.kind == kNeverArrives || fault.kind == kReplyLost;
  clock_.after(silent ? parsed->raw.timeout : fault.delay + 20ms,
               [response, done = std::move(done)] { done(std::move(*response)); });
}

FakeAws::FakeAws(Clock& clock) : types(usual_types()), clock_(clock) {
  for (const char letter : {'a', 'b', 'c'}) {
    resources["DescribeSubnets"].push_back(
        {Labels{{"subnetId", concat("subnet-", letter)},
                {"availabilityZone", concat("us-east-1", letter)},
                {"availabilityZoneId", concat("use1-az", letter - 'a' + 1)},
                {"availableIpAddressCount", "4000"}},
         Labels{{"discovery", "shop"}}});
  }
  resources["DescribeSecurityGroups"].push_back(
      {Labels{{"groupId", "sg-1"}, {"groupName", "nodes"}}, Labels{{"discovery", "shop"}}});
  for (const auto& [id, kind] : aws::Pairs{
           {"ami-x86", "x86_64/standard"}, {"ami-arm", "arm64/standard"}, {"ami-gpu", "x86_64/nvidia"}}) {
    add_image(id, kind.substr(0, kind.find('/')), "2026-01-01T00:00:00.000Z");
    parameters[concat("/aws/service/eks/optimized-ami/1.32/amazon-linux-2023/", kind,
                      "/recommended/image_id")] = id;
  }
}

aws::Variables FakeAws::variables() {
  return {{"AWS_REGION", "us-east-1"},
          {"AWS_CONTAINER_CREDENTIALS_FULL_URI", "http://127.0.0.1/v1/credentials"},
          {"AWS_CONTAINER_AUTHORIZATION_TOKEN", "pod-identity-SECRET"}};
}

void FakeAws::add_image(const std::string& id, const std::string& arch, const std::string& created,
                        Labels tags) {
  resources["DescribeImages"].push_back({Labels{{"imageId", id},
                                                {"name", "name-of-" + id},
                                                {"architecture", arch},
                                                {"creationDate", created},
                                                {"state", "available"}},
                                         std::move(tags)});
}

void FakeAws::sell_families(const std::set<std::string>& families) {
  types.clear();
  const std::vector<aws::TypeFacts>& all = aws::EmbeddedFacts::get().types();
  for (std::size_t at = 0; at < all.size(); ++at) {
    if (families.contains(all[at].name.substr(0, all[at].name.find('.')))) types.push_back(at);
  }
}

std::vector<AwsRequest> FakeAws::sent(const std::string& action) const {
  std::vector<AwsRequest> found;
  std::ranges::copy_if(requests, std::back_inserter(found), [&](const AwsRequest& request) {
    return request.action == action && request["DryRun"].empty();
  });
  return found;
}

std::vector<FakeInstance> FakeAws::alive() const {
  std::vector<FakeInstance> found;
  for (const auto& [id, instance] : instances) {
    if (instance.is_alive()) found.push_back(instance);
  }
  return found;
}

net::Response FakeAws::serve(const AwsRequest& request) {
  if (auto response = serve_keys(request)) return *response;
  const std::string signature = request.header("Authorization");
  const std::size_t start = signature.find('=') + 1;
  const std::string key = signature.substr(start, signature.find('/') - start);
  if (!key.starts_with("AKIA") && (!keys_.contains(key) || keys_[key] <= clock_.now()))
    return refusal(request, request["Version"] == "2016-11-15" ? "RequestExpired" : "ExpiredTokenException");
  if (auto response = serve_json(request)) return *response;
  if (auto response = serve_iam(request)) return *response;
  return serve_ec2(request);
}

// A key's secret is always `SECRET-of-` and its id.
std::optional<net::Response> FakeAws::serve_keys(const AwsRequest& request) {
  const std::string& action = request.action;
  if (action == "/latest/api/token") return ok("metadata-SECRET");
  if (action.starts_with("/latest/") && request.header("X-aws-ec2-metadata-token") != "metadata-SECRET")
    return net::Response{.status = 401};
  if (action == "/latest/meta-data/placement/region") return ok("eu-west-1");
  if (action == "/latest/meta-data/iam/security-credentials/") return ok("node-role\n");
  if (!action.starts_with('/') && !action.starts_with("AssumeRole") && action != "GetRoleCredentials")
    return std::nullopt;

  const std::string key = concat("ASIA", ++serial_);
  const Time end = keys_[key] = clock_.now() + key_lifetime;
  const aws::Pairs parts{{"AccessKeyId", key},
                         {"SecretAccessKey", "SECRET-of-" + key},
                         {action.starts_with('/') ? "Token" : "SessionToken", "session-SECRET-of-" + key},
                         {"Expiration", format_time(end)}};
  aws::Pairs members;
  std::string elements;
  for (const auto& [name, value] : parts) {
    members.emplace_back(name, json_string(value));
    elements += xml(name, value);
  }
  if (action.starts_with('/')) return ok(json_object(members));
  if (action != "GetRoleCredentials")
    return ok(xml(action + "Response", xml(action + "Result", xml("Credentials", elements))));
  members.back().second = std::to_string(end.time_since_epoch().count());
  for (auto& [name, value] : members) name[0] = static_cast<char>(std::tolower(name[0]));
  return ok(json_object({{"roleCredentials", json_object(members)}}));
}

std::optional<net::Response> FakeAws::serve_json(const AwsRequest& request) {
  const std::string& action = request.action;
  if (action == "DescribeCluster") {
    return ok(
        concat(R"({"cluster": {"arn": "arn:aws:eks:us-east-1:111122223333:cluster/shop", "version": "1.32",
      "endpoint": "https://shop.example.com", "certificateAuthority": {"data": ")",
               net::to_base64(cluster_authority), R"("},
      "identity": {"oidc": {"issuer": "https://oidc.example.com/id/SHOP"}},
      "kubernetesNetworkConfig": {"serviceIpv4Cidr": "10.100.0.0/16"}}})"));
  }
  if (action == "GetManagedResource") return ok(json_object({{"zonalShifts", zonal_shifts}}));
  if (action == "GetParameter") {
    if (!parameters.contains(request["Name"])) return refusal(request, "ParameterNotFound");
    return ok(
        json_object({{"Parameter", json_object({{"Value", json_string(parameters[request["Name"]])}})}}));
  }
  if (action == "GetProducts") {
    const aws::EmbeddedFacts& facts = aws::EmbeddedFacts::get();
    const std::size_t first = parse_integer(request["NextToken"]).value_or(0);
    std::vector<std::string> products;
    for (std::size_t at = first; at < std::min(first + page_size, types.size()); ++at)
      products.push_back(json_string(product(facts.types()[types[at]], price_of(facts.types()[types[at]]))));
    return ok(json_object(
        {{"PriceList", aws::json_list(products)},
         {"NextToken", json_string(first + page_size < types.size() ? concat(first + page_size) : "")}}));
  }
  if (action == "GetQueueUrl")
    return ok(json_object({{"QueueUrl", json_string("https://queue.example.com/" + request["QueueName"])}}));
  if (action == "DeleteMessage") {
    unacknowledged_.erase(request["ReceiptHandle"]);
    return ok("");
  }
  if (action != "ReceiveMessage") return std::nullopt;
  for (const std::string& body : std::exchange(queue, {}))
    unacknowledged_[concat("receipt/", ++serial_)] = {body, clock_.now()};
  std::vector<std::string> messages;
  for (auto& [receipt, message] : unacknowledged_) {
    if (message.second > clock_.now()) continue;
    message.second = clock_.now() + 20s;
    messages.push_back(
        json_object({{"Body", json_string(message.first)}, {"ReceiptHandle", json_string(receipt)}}));
  }
  return ok(messages.empty() ? "{}" : json_object({{"Messages", aws::json_list(messages)}}));
}

std::optional<net::Response> FakeAws::serve_iam(const AwsRequest& request) {
  if (request["Version"] != "2010-05-08") return std::nullopt;
  const std::string& action = request.action;
  const std::string name = request["InstanceProfileName"];
  const auto result = [&](const std::string& content) {
    return ok(xml(action + "Response",
                  xml(action + "Result", content) + xml("ResponseMetadata", xml("RequestId", "1"))));
  };
  const auto described = [this](const std::string& profile) {
    return xml("InstanceProfileName", profile) + xml("Path", profiles[profile].get("Path")) +
           xml("Roles", xml("member", xml("RoleName", profiles[profile].get("Role"))));
  };
  if (action == "ListInstanceProfiles") {
    // One to a page, and of any path.
    const auto at = profiles.upper_bound(request["Marker"]);
    if (at == profiles.end()) return result(xml("IsTruncated", "false"));
    return result(xml("InstanceProfiles", xml("member", described(at->first))) + xml("IsTruncated", "true") +
                  xml("Marker", at->first));
  }
  if (action == "CreateInstanceProfile")
    return profiles.emplace(name, Labels{{"Path", request["Path"]}}).second
               ? result("")
               : refusal(request, "EntityAlreadyExists");
  if (!profiles.contains(name)) return refusal(request, "NoSuchEntity");
  if (action == "GetInstanceProfile") return result(xml("InstanceProfile", described(name)));
  if (action == "AddRoleToInstanceProfile") {
    if (request["RoleName"] == "missing")
      return refusal(request, "NoSuchEntity", "The role with name missing cannot be found.");
    if (!profiles[name].get("Role").empty()) return refusal(request, "LimitExceeded");
    profiles[name]["Role"] = request["RoleName"];
  }
  if (action == "RemoveRoleFromInstanceProfile") profiles[name].erase("Role");
  if (action == "DeleteInstanceProfile") {
    if (!profiles[name].get("Role").empty()) return refusal(request, "DeleteConflict");
    profiles.erase(name);
  }
  return result("");
}

}  // namespace nodesmith::testing
