#include "providers/aws/classes/validation.hpp"

#include <algorithm>
#include <array>

#include "model/text.hpp"
#include "providers/aws/labels.hpp"
#include "providers/aws/launch/fleet_request.hpp"
#include "world/names.hpp"

namespace nodesmith::aws {
namespace {

using Verdict = std::function<void(const Outcome&, const std::optional<Objection>&)>;

std::string message_of(const InputError& error) {
  return concat(error.place().field, ": ", error.complaint());
}

Objection objection_to(const InputError& fault) {
  if (!fault.place().field.starts_with("spec.kubelet")) return {"InvalidSpec", message_of(fault)};
  const auto mentions = [text = fault.complaint()](const char* word) {
    return text.find(word) != std::string::npos;
  };
  if (std::ranges::any_of(
          std::array{"vcpus", "memory_mib", "default_enis", "ips_per_eni", "max_pods", "instance_type"},
          mentions))
    return {"KubeletExpressionsDisabled", concat(fault.place().field, ": CEL expressions are not supported")};
  return {"InvalidKubeletConfiguration", message_of(fault)};
}

bool is_our_tag(std::string_view key) {
  return key.empty() || key.starts_with(kOwnerTagPrefix) || key == kClusterTag || key == label::kNodePool ||
         key == kClaimTag || key == kNodeClassLabel || key == note::kLaunchToken;
}

// A setting that the family's user data cannot carry; empty if there is none.
std::string unsupported_setting(Field kubelet, AmiFamily family) {
  constexpr std::array<std::string_view, 12> kKnown{"clusterDNS",
                                                    "maxPods",
                                                    "podsPerCore",
                                                    "systemReserved",
                                                    "kubeReserved",
                                                    "evictionHard",
                                                    "evictionSoft",
                                                    "evictionSoftGracePeriod",
                                                    "evictionMaxPodGracePeriod",
                                                    "imageGCHighThresholdPercent",
                                                    "imageGCLowThresholdPercent",
                                                    "cpuCFSQuota"};
  if (family == AmiFamily::kAl2023 || family == AmiFamily::kCustom) return "";
  for (const Field entry : kubelet.entries()) {
    if (std::ranges::count(kKnown, entry.key()) == 0) return std::string(entry.key());
  }
  if (family == AmiFamily::kBottlerocket && kubelet["podsPerCore"]) return "podsPerCore";
  return kubelet["clusterDNS"].items().size() > 1 ? "clusterDNS with several addresses" : "";
}

// The kubelet would refuse to start.
void check_kubelet(Field kubelet) {
  const Field low = kubelet["imageGCLowThresholdPercent"];
  const Field high = kubelet["imageGCHighThresholdPercent"];
  if (low && high && low.integer(0, 100) >= high.integer(0, 100))
    low.fail("must be below imageGCHighThresholdPercent");
  for (const Field signal : kubelet["evictionSoft"].entries()) {
    if (!kubelet["evictionSoftGracePeriod"][signal.key()])
      signal.fail("needs an entry in evictionSoftGracePeriod");
  }
}

// An error that is no refusal of the class itself is for the real launch to report.
void judge(const std::string& action, const Outcome& error, const Verdict& done,
           const std::function<void()>& next) {
  if (error && (error->transient || error->code.empty() || error->rejects_credentials()))
    return done(error, std::nullopt);
  if (error && error->is_denial())
    return done(std::nullopt, Objection{action + "AuthCheckFailed", error->text()});
  if (error && launch_error(*error).reason == "InstanceProfileNameInvalid")
    return done(std::nullopt, Objection{"InstanceProfileNotFound", error->text()});
  next();
}

Call run_instances(const FleetRequest& request, const Labels& subnets) {
  const Offer& offer = request.offers.front();
  Call call{Service::kEc2,
            "RunInstances",
            {{"DryRun", "true"},
             {"MinCount", "1"},
             {"MaxCount", "1"},
             {"InstanceType", offer.type},
             {"LaunchTemplate.LaunchTemplateName", offer.template_name},
             {"NetworkInterface.1.DeviceIndex", "0"},
             {"NetworkInterface.1.SubnetId", subnets.get(offer.zone)}}};
  for (int position = 0; const SecurityGroup& group : request.node_class->status.security_groups)
    call.parameters.emplace_back(concat("NetworkInterface.1.SecurityGroupId.", ++position), group.id);
  for (int position = 0; const char* resource : {"instance", "volume", "network-interface"}) {
    const std::string prefix = concat("TagSpecification.", ++position);
    call.parameters.emplace_back(prefix + ".ResourceType", resource);
    add_tags(call.parameters, prefix + ".Tag", request.recipe.tags);
  }
  return call;
}

// A claim such as a pool might make. IAM policies often forbid the largest and the smallest types.
ClaimRecord sample_claim(const std::string& node_class) {
  MachineSpec spec;
  spec.requirements.push_back({Requirement{std::string(label::kCapacityType), Operator::kIn, {"on-demand"}}});
  ClaimRecord claim;
  claim.meta.labels[label::kNodePool] = "validation";
  claim.meta.labels[kNodeClassLabel] = node_class;
  claim.meta.annotations[annotation::kPlannedType] = "m5.large";
  claim.spec = std::make_shared<const MachineSpec>(std::move(spec));
  return claim;
}

}  // namespace

std::optional<Objection> check_spec(const Ec2Class& node_class) {
  if (node_class.fault) return objection_to(*node_class.fault);
  for (const auto& [key, value] : node_class.tags) {
    if (is_our_tag(key))
      return Objection{"TagValidationFailed",
                       concat("spec.tags: ", json_string(key), " is for the controller to set")};
  }
  try {
    const Field kubelet = node_class.spec()["kubelet"];
    check_kubelet(kubelet);
    const std::string setting = unsupported_setting(kubelet, node_class.model.family);
    if (setting.empty()) return std::nullopt;
    return Objection{"UnsupportedKubeletConfiguration",
                     concat("spec.kubelet: this AMI family does not take ", setting)};
  } catch (const InputError& error) {
    return objection_to(error);
  }
}

void rehearse_launch(Context& context, const Classes& classes, const Supply& supply, Templates& templates,
                     const std::shared_ptr<const Ec2Class>& node_class, const Verdict& done) {
  if (node_class->model.family == AmiFamily::kAl2023 && context.facts.service_cidr.empty()) {
    return done(std::nullopt, Objection{"ClusterCIDRResolutionFailed",
                                        concat("AL2023 needs the cluster's service CIDR, but ",
                                               context.facts.why_no_cidr)});
  }
  const Catalog catalog = classes.build_catalog(*node_class);
  const ClaimRecord claim = sample_claim(node_class->name());
  const std::vector<LaunchChoice> choices = fleet_choices(claim, catalog);
  if (choices.empty()) return done(std::nullopt, std::nullopt);
  auto request = std::make_shared<FleetRequest>();
  try {
    *request = make_fleet_request(context, node_class, claim, std::span(choices).first(1));
  } catch (const InputError& error) {
    const bool too_long = error.complaint().find("EC2 takes") != std::string::npos;
    return done(std::nullopt,
                Objection{too_long ? "UserDataSizeLimitExceeded" : "InvalidSpec", message_of(error)});
  }
  if (!context.settings.validate_by_dry_run) return done(std::nullopt, std::nullopt);

  const std::string& zone = request->offers.front().zone;
  const Labels subnets{{zone, supply.best_subnet(node_class->status.subnets, zone)->id}};
  const auto try_call = [&context, done](const Call& call, const std::function<void()>& next) {
    context.client.send(call, {}, [action = call.action, done, next](const Outcome& error) {
      judge(action, error, done, next);
    });
  };
  Call fleet = create_fleet(*request, 1, subnets, "");
  fleet.parameters.emplace_back("DryRun", "true");
  fleet.repeatable = true;
  templates.ensure(request->templates.front(), [=](const Outcome& error) {
    judge("CreateLaunchTemplate", error, done, [=] {
      if (error) return done(std::nullopt, Objection{"CreateLaunchTemplateFailed", error->text()});
      try_call(fleet, [=] {
        try_call(run_instances(*request, subnets), [done] { done(std::nullopt, std::nullopt); });
      });
    });
  });
}

}  // namespace nodesmith::aws
