#include "providers/aws/launch/templates.hpp"

#include <utility>

#include "base/text.hpp"
#include "catalog/ec2/labels.hpp"
#include "manifests/values.hpp"
#include "net/encoding.hpp"
#include "providers/aws/launch/user_data.hpp"
#include "providers/aws/live/identity.hpp"

namespace nodesmith::aws {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kMostUserData = 16384;
constexpr Duration kIdleLifetime = 10min;
constexpr Amount kGi = Amount{1} << 30;

// Unless EKS has confirmed the cluster's name, a template that is tagged with it may be a namesake's.
std::string name_prefix(const AwsContext& context) {
  return concat("karpenter.k8s.aws/", context.identity.confirmed_by_eks ? "" : cluster_mark(context) + '-');
}

// Adds parameters below one prefix.
class Section {
 public:
  Section(Pairs& parameters, std::string prefix) : parameters_(parameters), prefix_(std::move(prefix)) {}

  [[nodiscard]] Section operator[](std::string_view name) const {
    return {parameters_, concat(prefix_, '.', name)};
  }
  [[nodiscard]] Section operator[](int position) const { return (*this)[std::to_string(position)]; }

  // An empty value is left out.
  void set(std::string_view name, std::string_view value) const {
    if (!value.empty()) parameters_.emplace_back(concat(prefix_, '.', name), value);
  }
  void copy(std::string_view name, Field value, std::string_view otherwise = "") const {
    set(name, value.text_or(otherwise));
  }

 private:
  Pairs& parameters_;
  std::string prefix_;
};

std::vector<std::pair<std::string_view, int>> default_volumes(AmiFamily family) {
  if (family == AmiFamily::kCustom) return {};
  if (family == AmiFamily::kBottlerocket) return {{"/dev/xvda", 4}, {"/dev/xvdb", 20}};
  if (is_windows(family)) return {{"/dev/sda1", 50}};
  return {{"/dev/xvda", 20}};
}

void add_volumes(const Section& mappings, const Ec2Class& node_class) {
  int position = 0;
  for (const Field written : node_class.spec()["blockDeviceMappings"].items()) {
    const Section mapping = mappings[++position];
    const Field ebs = written["ebs"];
    mapping.copy("DeviceName", written["deviceName"]);
    if (const Field size = ebs["volumeSize"])
      mapping.set("Ebs.VolumeSize", std::to_string((read_quantity(size).units() + kGi - 1) / kGi));
    for (const auto& [name, key] : Pairs{{"VolumeType", "volumeType"},
                                         {"Iops", "iops"},
                                         {"Throughput", "throughput"},
                                         {"Encrypted", "encrypted"},
                                         {"KmsKeyId", "kmsKeyID"},
                                         {"SnapshotId", "snapshotID"},
                                         {"DeleteOnTermination", "deleteOnTermination"},
                                         {"VolumeInitializationRate", "volumeInitializationRate"}})
      mapping["Ebs"].copy(name, ebs[key]);
  }
  if (position > 0) return;
  for (const auto& [device, gib] : default_volumes(node_class.model.family)) {
    const Section mapping = mappings[++position];
    mapping.set("DeviceName", device);
    mapping.set("Ebs.VolumeSize", std::to_string(gib));
    mapping.set("Ebs.VolumeType", "gp3");
    mapping.set("Ebs.Encrypted", "true");
  }
}

void add_interfaces(const Section& list, const Ec2Class& node_class, Amount efas, bool ipv6) {
  const Field spec = node_class.spec();
  std::vector<NetworkInterface> interfaces = node_class.model.network_interfaces;
  const bool as_written = !interfaces.empty();
  for (int card = 0; !as_written && card < std::max<Amount>(efas, 1); ++card)
    interfaces.push_back({card, card == 0 ? 0 : 1});
  for (int position = 0; const auto& [card, device, efa_only] : interfaces) {
    const Section nic = list[++position];
    nic.set("DeviceIndex", std::to_string(device));
    if (as_written || efas > 0) {
      nic.set("NetworkCardIndex", std::to_string(card));
      nic.set("InterfaceType", efa_only ? "efa-only" : as_written ? "interface" : "efa");
    }
    for (int index = 0; const SecurityGroup& group : node_class.status.security_groups)
      nic["SecurityGroupId"].set(std::to_string(++index), group.id);
    if (efa_only) continue;  // It has no addresses.
    const bool primary = card == 0 && device == 0;
    if (primary) nic.copy("AssociatePublicIpAddress", spec["associatePublicIPAddress"]);
    nic.copy(ipv6 ? "Ipv6PrefixCount" : "Ipv4PrefixCount", spec["ipPrefixCount"]);
    if (ipv6) nic.set("Ipv6AddressCount", "1");
    if (ipv6 && primary) nic.set("PrimaryIpv6", "true");
    const Section tracking = nic["ConnectionTrackingSpecification"];
    tracking.copy("TcpEstablishedTimeout", spec["connectionTracking"]["tcpEstablishedTimeout"]);
    tracking.copy("UdpStreamTimeout", spec["connectionTracking"]["udpStreamTimeout"]);
    tracking.copy("UdpTimeout", spec["connectionTracking"]["udpTimeout"]);
  }
}

void add_metadata_options(const Section& options, Field written, std::string_view region) {
  options.copy("HttpEndpoint", written["httpEndpoint"], "enabled");
  // The isolated regions of the US do not have this option.
  if (!region.starts_with("us-iso"))
    options.copy("HttpProtocolIpv6", written["httpProtocolIPv6"], "disabled");
  options.copy("HttpPutResponseHopLimit", written["httpPutResponseHopLimit"], "1");
  options.copy("HttpTokens", written["httpTokens"], "required");
  options.set("InstanceMetadataTags", "disabled");  // It allows no slash in a tag's key.
}

void add_reservation(const Section& data, const Reservation* reservation) {
  const Section wanted = data["CapacityReservationSpecification"];
  wanted.set("CapacityReservationPreference", reservation != nullptr ? "capacity-reservations-only" : "none");
  if (reservation == nullptr) return;
  wanted.set("CapacityReservationTarget.CapacityReservationId", reservation->id);
  if (reservation->capacity_block || reservation->interruptible) {
    data.set("InstanceMarketOptions.MarketType",
             reservation->capacity_block ? "capacity-block" : "interruptible-capacity-reservation");
  }
}

}  // namespace

LaunchTemplate make_template(const AwsContext& context, const Ec2Class& node_class, const NodeRecipe& recipe,
                             const TemplateShape& shape) {
  const Field spec = node_class.spec();
  const std::string boot = user_data({node_class, context.settings.cluster_name, context.facts, recipe.labels,
                                      recipe.taints, shape.max_pods});
  if (boot.size() > kMostUserData) {
    spec["userData"].fail(
        concat("with the node's settings it has ", boot.size(), " bytes, and EC2 takes ", kMostUserData));
  }

  Pairs parameters;
  const Section data(parameters, "LaunchTemplateData");
  data.set("ImageId", shape.image);
  data.set("UserData", net::to_base64(boot));
  data.set("IamInstanceProfile.Name", node_class.status.instance_profile);
  data.copy("Monitoring.Enabled", spec["detailedMonitoring"], "false");
  data.copy("CpuOptions.NestedVirtualization", spec["cpuOptions"]["nestedVirtualization"]);
  if (recipe.enclaves) data.set("EnclaveOptions.Enabled", "true");
  data.set("Placement.Tenancy", recipe.tenancy);
  data.set("Placement.GroupId", recipe.placement_group);
  data.set("Placement.PartitionNumber", recipe.partition);
  add_volumes(data["BlockDeviceMapping"], node_class);
  add_interfaces(data["NetworkInterface"], node_class, shape.efa_interfaces, context.facts.is_ipv6());
  add_metadata_options(data["MetadataOptions"], spec["metadataOptions"], context.client.region());
  if (context.settings.reserved_capacity) add_reservation(data, shape.reservation);
  add_tag_specification(parameters, "LaunchTemplateData.TagSpecification.1", "network-interface",
                        recipe.tags);
  if (recipe.capacity_type == capacity_type::kSpot)
    add_tag_specification(parameters, "LaunchTemplateData.TagSpecification.2", "spot-instances-request",
                          recipe.tags);
  add_tag_specification(parameters, "TagSpecification.1", "launch-template", recipe.tags);

  std::string content;
  for (const auto& [key, value] : parameters) content += concat(key, '\0', value, '\0');
  const std::string name = concat(name_prefix(context), fingerprint(content));
  parameters.emplace_back("LaunchTemplateName", name);
  return {name, node_class.name(), std::move(parameters)};
}

void Templates::start() {
  context_.repeat("listing launch templates", 0s, 1h, [this](const Completion& done) { adopt(done); });
  context_.repeat("deleting idle launch templates", 1min, 1min, [this](const Completion& done) {
    const Time idle_since = context_.clock.now() - kIdleLifetime;
    remove_if([&](const KnownTemplate& known) { return known.used <= idle_since; }, done);
  });
}

void Templates::ensure(const LaunchTemplate& wanted, const Completion& done) {
  if (const auto known = known_.find(wanted.name); known != known_.end()) {
    known->second.used = context_.clock.now();
    return done(std::nullopt);
  }
  std::vector<Completion>& waiting = being_made_[wanted.name];
  waiting.push_back(done);
  if (waiting.size() > 1) return;
  context_.client.send({Service::kEc2, "CreateLaunchTemplate", wanted.parameters}, {},
                       [this, name = wanted.name, node_class = wanted.node_class](Outcome error) {
                         if (error && error->code == "InvalidLaunchTemplateName.AlreadyExistsException")
                           error.reset();
                         if (!error) known_[name] = {node_class, context_.clock.now()};
                         const auto waiters = being_made_.extract(name);
                         for (const Completion& waiter : waiters.mapped()) waiter(error);
                       });
}

void Templates::adopt(const Completion& done) {
  const std::string& cluster = context_.settings.cluster_name;
  context_.client.send(
      AwsCall{Service::kEc2, "DescribeLaunchTemplates", {{"MaxResults", "200"}}}.filter(
          concat("tag:", kClusterTag), cluster),
      [this, &cluster](Field page) {
        for (const Field item : page["launchTemplates"].items()) {
          const std::string name = text_of(item["launchTemplateName"]);
          const Labels tags = read_tags(item["tagSet"]);
          if (name.starts_with(name_prefix(context_)) && tags.get(kClusterTag) == cluster)
            known_.emplace(name, KnownTemplate{tags.get(kNodeClassLabel), context_.clock.now()});
        }
      },
      done);
}

void Templates::remove_if(const std::function<bool(const KnownTemplate&)>& is_garbage,
                          const Completion& done) {
  Join all(done);
  std::erase_if(known_, [&](const auto& entry) {
    if (!is_garbage(entry.second)) return false;
    context_.client.send(
        {Service::kEc2, "DeleteLaunchTemplate", {{"LaunchTemplateName", entry.first}}}, {},
        [part = all.part()](const Outcome& error) {
          part(error && error->code.starts_with("InvalidLaunchTemplate") ? std::nullopt : error);
        });
    return true;
  });
}

void Templates::remove_all_of(const std::string& node_class, const Completion& done) {
  adopt([=, this](const Outcome& error) {
    error ? done(error)
          : remove_if([&](const KnownTemplate& known) { return known.node_class == node_class; }, done);
  });
}

}  // namespace nodesmith::aws
