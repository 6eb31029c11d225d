#include <algorithm>

#include "base/text.hpp"
#include "catalog/ec2/embedded_facts.hpp"
#include "fake_aws.hpp"
#include "providers/aws/api/encoding.hpp"

namespace nodesmith::testing {
namespace {

using namespace std::chrono_literals;

net::Response ok(const AwsRequest& request, const std::string& content) {
  return {.status = 200, .body = xml(request.action + "Response", xml("requestId", "1") + content)};
}

std::string items(const std::vector<std::string>& contents) {
  std::string out;
  for (const std::string& content : contents) out += xml("item", content);
  return out;
}

std::string tag_set(const Labels& tags) {
  std::string out;
  for (const auto& [key, value] : tags) out += xml("item", xml("key", key) + xml("value", value));
  return xml("tagSet", out);
}

// `values` is by the names of filters.
bool passes(const AwsRequest& request, const Labels& values, const Labels& tags) {
  for (int position = 0; const std::string& name : request.list("Filter", ".Name")) {
    const auto matches = [&](const std::string& wanted) {
      if (name == "tag-key") return tags.contains(wanted);
      const std::string* value = name.starts_with("tag:") ? tags.find(name.substr(4)) : values.find(name);
      return value != nullptr &&
             (wanted.ends_with('*') ? value->starts_with(wanted.substr(0, wanted.size() - 1))
                                    : *value == wanted);
    };
    if (std::ranges::none_of(request.list(concat("Filter.", ++position, ".Value")), matches)) return false;
  }
  return true;
}

std::string described(const aws::TypeFacts& type) {
  const std::string gpus = !type.gpus ? ""
                                      : items({xml("name", type.gpus->name) + xml("manufacturer", "NVIDIA") +
                                               xml("count", concat(type.gpus->count))});
  return xml("instanceType", type.name) + xml("hypervisor", type.hypervisor) +
         xml("supportedUsageClasses", items({"on-demand", "spot"})) +
         xml("supportedVirtualizationTypes", items({"hvm"})) +
         xml("processorInfo",
             xml("supportedArchitectures", items({type.arch == "amd64" ? "x86_64" : "arm64"})) +
                 xml("manufacturer", type.cpu_manufacturer)) +
         xml("vCpuInfo", xml("defaultVCpus", concat(type.vcpus))) +
         xml("memoryInfo", xml("sizeInMiB", concat(type.memory_mib))) +
         xml("networkInfo",
             xml("maximumNetworkInterfaces", concat(type.network.interfaces)) +
                 xml("ipv4AddressesPerInterface", concat(type.network.ipv4_per_interface)) +
                 xml("efaInfo", xml("maximumEfaInterfaces", concat(type.network.efa_interfaces)))) +
         xml("placementGroupInfo", xml("supportedStrategies", items({"partition", "spread"}))) +
         xml("gpuInfo", xml("gpus", gpus));
}

std::string described(const FakeInstance& instance) {
  std::string groups;
  for (const std::string& group : instance.groups) groups += xml("item", xml("groupId", group));
  const std::string preference = instance.reservation.empty() ? "none" : "capacity-reservations-only";
  return xml("instanceId", instance.id) + xml("instanceType", instance.type) +
         xml("imageId", instance.image) + xml("placement", xml("availabilityZone", instance.zone)) +
         xml("subnetId", instance.subnet) + xml("instanceState", xml("name", instance.state)) +
         xml("launchTime", format_time(std::max(instance.launched, instance.restarted))) +
         xml("networkInterfaceSet",
             xml("item", xml("attachment", xml("attachTime", format_time(instance.launched))))) +
         xml("spotInstanceRequestId", instance.spot ? "sir-1" : "") +
         xml("capacityReservationId", instance.reservation) +
         xml("capacityReservationSpecification", xml("capacityReservationPreference", preference)) +
         xml("groupSet", groups) + tag_set(instance.tags);
}

}  // namespace

std::vector<std::size_t> usual_types() {
  static const std::vector<std::size_t> positions = [] {
    std::set<std::string> names{"m6g.large", "g5.xlarge", "m5.metal", "c5n.9xlarge"};
    for (const char* family : {"c5", "c6i", "m5", "m5a", "m6i", "r5"}) {
      for (const char* size : {"large", "xlarge", "2xlarge"}) names.insert(concat(family, '.', size));
    }
    std::vector<std::size_t> found;
    const std::vector<aws::TypeFacts>& types = aws::EmbeddedFacts::get().types();
    for (std::size_t at = 0; at < types.size(); ++at) {
      if (names.contains(types[at].name)) found.push_back(at);
    }
    return found;
  }();
  return positions;
}

net::Response FakeAws::page(const AwsRequest& request, const std::string& set,
                            const std::vector<std::string>& all) const {
  const std::size_t first =
      std::min<std::size_t>(parse_integer(request["NextToken"]).value_or(0), all.size());
  const std::size_t last = std::min(first + page_size, all.size());
  return ok(request, xml(set, items({all.begin() + first, all.begin() + last})) +
                         xml("nextToken", last < all.size() ? concat(last) : ""));
}

net::Response FakeAws::serve_ec2(const AwsRequest& request) {
  const std::string& action = request.action;
  if (request["DryRun"] == "true") return refusal(request, "DryRunOperation");
  if (action.starts_with("DescribeInstanceType") || action == "DescribeSpotPriceHistory")
    return describe_market(request);
  if (action.find("LaunchTemplate") != std::string::npos) return serve_templates(request);
  if (action == "DescribeInstances" || action == "DescribeInstanceStatus") return describe_instances(request);
  if (action == "CreateFleet") return create_fleet(request);
  if (action == "TerminateInstances") return terminate(request);
  if (action != "CreateTags") return describe_resources(request);
  for (const auto& [key, value] : request.tags("Tag"))
    instances.at(request["ResourceId.1"]).tags[key] = value;
  return ok(request, "");
}

double FakeAws::price_of(const aws::TypeFacts& type) const {
  static const PriceList list = aws::cloud().prices("us-east-1");
  return *list.types.find(type.name)->on_demand * price_factor;
}

net::Response FakeAws::describe_market(const AwsRequest& request) const {
  const aws::EmbeddedFacts& facts = aws::EmbeddedFacts::get();
  const bool of_types = request.action == "DescribeInstanceTypes";
  const bool of_prices = request.action == "DescribeSpotPriceHistory";
  std::vector<std::string> all;
  for (const std::size_t position : types) {
    const aws::TypeFacts& type = facts.types()[position];
    if (of_types) all.push_back(described(type));
    for (char letter = 'a'; !of_types && letter <= 'c'; ++letter) {
      const double price = price_of(type) * (0.4 + 0.01 * (letter - 'a'));
      all.push_back(xml("instanceType", type.name) +
                    xml(of_prices ? "availabilityZone" : "location", concat("us-east-1", letter)) +
                    xml("spotPrice", of_prices ? std::to_string(price) : ""));
    }
  }
  return page(request,
              of_types    ? "instanceTypeSet"
              : of_prices ? "spotPriceHistorySet"
                          : "instanceTypeOfferingSet",
              all);
}

net::Response FakeAws::describe_resources(const AwsRequest& request) {
  const Labels sets{{"DescribeSubnets", "subnetSet"},
                    {"DescribeSecurityGroups", "securityGroupInfo"},
                    {"DescribeImages", "imagesSet"},
                    {"DescribeCapacityReservations", "capacityReservationSet"},
                    {"DescribePlacementGroups", "placementGroupSet"},
                    {"DescribeAvailabilityZones", "availabilityZoneInfo"}};
  std::vector<std::string> all;
  for (const auto& [fields, tags] : resources[request.action]) {
    Labels values = fields;
    for (const auto& [filter, field] : aws::Pairs{{"subnet-id", "subnetId"},
                                                  {"group-id", "groupId"},
                                                  {"group-name", "groupName"},
                                                  {"image-id", "imageId"}})
      values[filter] = fields.get(field);
    const std::string named = request["CapacityReservationId.1"] + request["GroupName.1"];
    if (!passes(request, values, tags) ||
        (!named.empty() && named != fields.get("capacityReservationId") + fields.get("groupName")))
      continue;
    std::string& item = all.emplace_back();
    for (const auto& [name, value] : fields) item += xml(name, value);
  }
  return page(request, sets.get(request.action), all);
}

net::Response FakeAws::serve_templates(const AwsRequest& request) {
  const std::string name = request["LaunchTemplateName"];
  if (request.action == "CreateLaunchTemplate")
    return templates.emplace(name, request).second
               ? ok(request, "")
               : refusal(request, "InvalidLaunchTemplateName.AlreadyExistsException");
  if (request.action == "DeleteLaunchTemplate")
    return templates.erase(name) > 0 ? ok(request, "")
                                     : refusal(request, "InvalidLaunchTemplateName.NotFoundException");
  std::vector<std::string> all;
  for (const auto& [known, made] : templates) {
    const Labels tags = made.tags("TagSpecification.1.Tag");
    if (passes(request, {}, tags)) all.push_back(xml("launchTemplateName", known) + tag_set(tags));
  }
  return page(request, "launchTemplates", all);
}

net::Response FakeAws::describe_instances(const AwsRequest& request) const {
  const bool of_status = request.action == "DescribeInstanceStatus";
  const std::vector<std::string> ids = request.list("InstanceId");
  if (!ids.empty() && !request["MaxResults"].empty()) return refusal(request, "InvalidParameterCombination");
  if (ids.empty() && !impaired_zone.empty()) return refusal(request, "InternalError");
  for (const std::string& id : ids) {
    if (!instances.contains(id) || instances.at(id).visible > clock_.now())
      return refusal(request, "InvalidInstanceID.NotFound");
    if (instances.at(id).zone == impaired_zone) return refusal(request, "InternalError");
  }
  const std::string after = request["NextToken"];
  std::vector<std::string> all;
  std::string token;
  for (auto at = instances.upper_bound(after); at != instances.end() && token.empty(); ++at) {
    const auto& [id, instance] = *at;
    if (instance.visible > clock_.now() || (!ids.empty() && std::ranges::count(ids, id) == 0)) continue;
    if (of_status && !instance.status.empty()) all.push_back(xml("instanceId", id) + instance.status);
    if (!of_status &&
        passes(request, {{"instance-id", id}, {"instance-state-name", instance.state}}, instance.tags))
      all.push_back(xml("instancesSet", items({described(instance)})));
    if (all.size() == page_size) token = id;
  }
  return ok(request,
            xml(of_status ? "instanceStatusSet" : "reservationSet", items(all)) + xml("nextToken", token));
}

net::Response FakeAws::create_fleet(const AwsRequest& request) {
  if (const auto earlier = fleets_.find(request["ClientToken"]); earlier != fleets_.end() && honours_tokens)
    return earlier->second.request == request.raw.body ? ok(request, earlier->second.reply)
                                                       : refusal(request, "IdempotentParameterMismatch");
  std::multimap<double, std::pair<std::string, std::string>> offers;  // Each a prefix and a template.
  for (int config = 0; const std::string& name : request.list(
                           "LaunchTemplateConfigs", ".LaunchTemplateSpecification.LaunchTemplateName")) {
    if (!templates.contains(name)) return refusal(request, "InvalidLaunchTemplateName.NotFoundException");
    const std::string overrides = concat("LaunchTemplateConfigs.", ++config, ".Overrides");
    for (int position = 0; const std::string& priority : request.list(overrides, ".Priority"))
      offers.emplace(std::stod(priority), std::pair(concat(overrides, '.', ++position), name));
  }
  int wanted = std::stoi(request["TargetCapacitySpecification.TotalTargetCapacity"]);
  std::vector<std::string> launched;
  std::vector<std::string> errors;
  for (const auto& [priority, offer] : offers) {
    if (wanted == 0) break;
    const std::string type = request[offer.first + ".InstanceType"];
    const std::string market = request["TargetCapacitySpecification.DefaultTargetCapacityType"];
    const bool over_quota = is_over_quota && is_over_quota(market, type);
    const std::string code = !over_quota        ? shortage_code
                             : market == "spot" ? "MaxSpotInstanceCountExceeded"
                                                : "VcpuLimitExceeded";
    const int count =
        over_quota  ? 0
        : available ? std::min(wanted, available(type, request[offer.first + ".AvailabilityZone"], wanted))
                    : wanted;
    const std::string source = xml(
        "launchTemplateAndOverrides",
        xml("overrides", xml("instanceType", type) + xml("subnetId", request[offer.first + ".SubnetId"])));
    std::vector<std::string> ids;
    while (std::ssize(ids) < count) ids.push_back(launch(request, offer.first, templates.at(offer.second)));
    if (count > 0) launched.push_back(source + xml("instanceType", type) + xml("instanceIds", items(ids)));
    if (count < wanted)
      errors.push_back(source + xml("errorCode", code) + xml("errorMessage", "There is no room."));
    wanted -= count;
  }
  const std::string reply =
      xml("fleetId", "fleet-1") + xml("errorSet", items(errors)) + xml("fleetInstanceSet", items(launched));
  fleets_[request["ClientToken"]] = {request.raw.body, reply};
  return ok(request, reply);
}

std::string FakeAws::launch(const AwsRequest& request, const std::string& offer, const AwsRequest& from) {
  FakeInstance instance;
  instance.id = "i-" + aws::hex(aws::sha256(concat(++serial_))).substr(0, 17);
  instance.type = request[offer + ".InstanceType"];
  instance.zone = request[offer + ".AvailabilityZone"];
  instance.subnet = request[offer + ".SubnetId"];
  instance.image = request[offer + ".ImageId"];
  instance.reservation = from
      ["LaunchTemplateData.CapacityReservationSpecification.CapacityReservationTarget.CapacityReservationId"];
  instance.token = request["ClientToken"];
  instance.template_name = from["LaunchTemplateName"];
  instance.spot = request["TargetCapacitySpecification.DefaultTargetCapacityType"] == "spot";
  instance.groups = from.list("LaunchTemplateData.NetworkInterface.1.SecurityGroupId");
  instance.tags = request.tags("TagSpecification.1.Tag");
  instance.launched = clock_.now();
  instance.visible = clock_.now() + (listing_lag ? listing_lag() : 0s);
  instances[instance.id] = instance;
  if (on_launch) on_launch(instance);
  return instance.id;
}

net::Response FakeAws::terminate(const AwsRequest& request) {
  const std::vector<std::string> ids = request.list("InstanceId");
  for (const std::string& id : ids) {
    if (!instances.contains(id) || instances[id].visible > clock_.now())
      return refusal(request, "InvalidInstanceID.NotFound");
    if (instances[id].is_protected) return refusal(request, "OperationNotPermitted");
  }
  for (const std::string& id : ids) {
    if (!instances[id].is_alive()) continue;
    instances[id].state = "shutting-down";
    clock_.after(20s, [this, id] { instances[id].state = "terminated"; });
    if (on_terminate) on_terminate(instances[id]);
  }
  return ok(request, "");
}

}  // namespace nodesmith::testing
