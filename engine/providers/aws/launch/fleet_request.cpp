#include "providers/aws/launch/fleet_request.hpp"

#include <algorithm>
#include <array>
#include <cassert>
#include <map>
#include <set>

#include "base/text.hpp"
#include "catalog/ec2/capacity.hpp"
#include "catalog/ec2/labels.hpp"
#include "cluster/names.hpp"
#include "model/instance_types.hpp"
#include "providers/aws/classes/validation.hpp"

namespace nodesmith::aws {
namespace {

using Cause = ProviderError::Cause;
using Choices = std::vector<LaunchChoice>;

constexpr double kPriceMargin = 1.1;
constexpr std::size_t kFewestSpotTypes = 10;
constexpr std::size_t kMostTypes = 60;
constexpr std::size_t kMostTemplates = 50;  // In one CreateFleet.
constexpr std::string_view kEnclaveResource = "eks.amazonaws.com/nitro-sandbox";

std::string value_of(const LaunchChoice& choice, std::string_view key) {
  const ValueSet* values = label_values(*choice.type, *choice.offering, key);
  return values != nullptr && values->is_finite() && !values->listed().empty() ? values->listed().front()
                                                                               : "";
}

// Leaves the choices unchanged if none passes.
void prefer(Choices& choices, const std::function<bool(const LaunchChoice&)>& passes) {
  if (std::ranges::any_of(choices, passes)) std::erase_if(choices, std::not_fn(passes));
}

void keep_like(Choices& choices, LaunchChoice model, std::string_view key) {
  const std::string value = value_of(model, key);
  prefer(choices, [&](const LaunchChoice& choice) { return value_of(choice, key) == value; });
}

// A fleet takes one kind of reservation, one for each type and zone, and a single capacity block.
void narrow_reservations(Choices& choices) {
  keep_like(choices, choices.front(), kReservationTypeLabel);
  keep_like(choices, choices.front(), kInterruptibleLabel);
  if (value_of(choices.front(), kReservationTypeLabel) == "capacity-block") choices.resize(1);
  std::map<std::pair<std::string, std::string>, const Offering*> largest;
  for (const LaunchChoice& choice : choices) {
    const Offering*& best = largest[{choice.type->name, value_of(choice, label::kZone)}];
    if (best == nullptr || choice.offering->reservation_count > best->reservation_count)
      best = choice.offering;
  }
  prefer(choices, [&](const LaunchChoice& choice) {
    return largest[{choice.type->name, value_of(choice, label::kZone)}] == choice.offering;
  });
}

bool allows_on_demand(const Requirements& of_pool) {
  const ValueSet* allowed = of_pool.find(label::kCapacityType);
  return allowed == nullptr || allowed->allows(capacity_type::kOnDemand);
}

double least_on_demand_price(const Choices& choices) {
  double least = kMostPrice;
  for (const LaunchChoice& choice : choices) {
    for (const Offering& other : choice.type->offerings) {
      if (other.priced && other.price < least &&
          value_of({choice.type, &other}, label::kCapacityType) == capacity_type::kOnDemand)
        least = other.price;
    }
  }
  return least;
}

// Nothing would replace the node of a static pool, so it is worth waiting for a plainer type to come back.
bool waits_for_plainer_type(const Classes& classes, const Ec2Class& node_class, const NodeClaimRecord& claim,
                            const LaunchChoice& first) {
  if (unnamed_specialties(first, launch_requirements(claim)) == 0 || !classes.has_shortages()) return false;
  const Catalog whole = classes.build_catalog(node_class, Classes::Shortages::kIgnored);
  return std::ranges::all_of(launch_choices(claim, whole), [&](const LaunchChoice& choice) {
    return choice.type->name != first.type->name;
  });
}

// Counts the values of the keys that have `minValues`.
class MinValuesCounter {
 public:
  explicit MinValuesCounter(const MachineSpec& spec) {
    for (const NodeClaimRequirement& requirement : spec.requirements) {
      if (requirement.min_values > 1) keys_[requirement.expression.key].first = requirement.min_values;
    }
  }

  [[nodiscard]] bool wants(const LaunchChoice& choice) const {
    return std::ranges::any_of(keys_, [&](const auto& entry) {
      const auto& [least, values] = entry.second;
      return std::ssize(values) < least && !values.contains(value_of(choice, entry.first));
    });
  }
  void add(const LaunchChoice& choice) {
    for (auto& [key, entry] : keys_) entry.second.insert(value_of(choice, key));
  }

 private:
  std::map<std::string, std::pair<int, std::set<std::string>>> keys_;
};

// The kubelet may not give itself labels of these domains. The controller adds them when the node registers.
bool is_reserved_for_kubernetes(std::string_view key) {
  const std::size_t slash = key.find('/');
  if (slash == std::string_view::npos) return false;
  const std::string domain = concat('.', key.substr(0, slash));
  return domain.ends_with(".kubernetes.io") || domain.ends_with(".k8s.io");
}

NodeRecipe recipe_for(const AwsContext& context, const Ec2Class& node_class, const NodeClaimRecord& claim,
                      const LaunchChoice& first) {
  NodeRecipe recipe;
  recipe.capacity_type = value_of(first, label::kCapacityType);
  for (const auto& [key, value] : claim.meta.labels) {
    if (!is_reserved_for_kubernetes(key)) recipe.labels[key] = value;
  }
  recipe.labels[label::kCapacityType] = recipe.capacity_type;
  recipe.labels["karpenter.sh/do-not-sync-taints"] = "true";
  std::vector<Taint> taints = claim.spec->taints;
  taints.insert(taints.end(), claim.spec->startup_taints.begin(), claim.spec->startup_taints.end());
  taints.push_back({std::string(taint_key::kUnregistered), "", TaintEffect::kNoExecute});
  for (const Taint& taint : taints) {
    if (std::ranges::count(recipe.taints, taint) == 0) recipe.taints.push_back(taint);
  }
  recipe.tags = context.tags_for(node_class.tags, node_class.name());
  recipe.tags[label::kNodePool] = claim.pool();
  const Requirements wanted = launch_requirements(claim);
  const ValueSet* tenancy = wanted.find(kTenancyLabel);
  recipe.tenancy =
      tenancy == nullptr || tenancy->allows(kDefaultTenancy) ? kDefaultTenancy : kDedicatedTenancy;
  recipe.placement_group = value_of(first, kPlacementGroupLabel);
  recipe.partition = value_of(first, kPartitionLabel);
  recipe.enclaves = claim.spec->requests.get(kEnclaveResource) > 0;
  return recipe;
}

std::string market_of(const LaunchChoice& choice) {
  if (value_of(choice, kReservationTypeLabel) == "capacity-block") return "capacity-block";
  if (value_of(choice, kInterruptibleLabel) == "true") return "reserved-capacity";
  return value_of(choice, label::kCapacityType) == capacity_type::kSpot ? "spot" : "on-demand";
}

std::string key_of(const FleetRequest& request) {
  std::vector<std::string> parts;
  parts.reserve(request.offers.size());
  for (const FleetOffer& offer : request.offers)
    parts.push_back(
        concat(offer.type, ' ', offer.zone, ' ', offer.template_name, ' ', std::to_string(offer.priority)));
  std::ranges::sort(parts);
  return concat(request.node_class->hash, ' ', request.market, request.by_priority ? " by priority " : " ",
                request.reserved_context, ' ', join(parts, ","));
}

std::optional<ProviderError> why_unready(const Ec2Class& node_class) {
  const Condition* ready = node_class.record->conditions.find(condition::kReady);
  const std::string subject = concat(kNodeClassKind, ' ', node_class.name());
  if (ready == nullptr || ready->status == Truth::kUnknown)
    return ProviderError{Cause::kOther, concat(subject, " is not resolved yet"), "NodeClassReadinessUnknown"};
  if (ready->status == Truth::kFalse)
    return ProviderError{Cause::kNodeClassNotReady, concat(subject, " is not ready: ", ready->message)};
  if (ready->generation != node_class.record->meta.generation)
    return ProviderError{Cause::kOther, concat(subject, " has changed, and is being resolved"),
                         "NodeClassReadinessUnknown"};
  return std::nullopt;
}

}  // namespace

std::vector<LaunchChoice> fleet_choices(const NodeClaimRecord& claim, const Catalog& catalog,
                                        const NodePool* pool) {
  Choices choices = launch_choices(claim, catalog);
  if (choices.empty()) return choices;
  MinValuesCounter min_values(*claim.spec);

  // Where a claim leaves the capacity type open: a reservation, else whichever is cheaper.
  prefer(choices, [](const LaunchChoice& choice) { return !choice.offering->reservation_id.empty(); });
  keep_like(choices, choices.front(), label::kCapacityType);
  // A template names one partition, so claims that allow several are spread over them.
  keep_like(choices, choices[fingerprint(claim.meta.uid) % choices.size()], kPartitionLabel);
  const std::string capacity = value_of(choices.front(), label::kCapacityType);
  if (capacity == capacity_type::kReserved) narrow_reservations(choices);

  // A planned claim lists its types and is pinned to one capacity type, so only its pool says what is meant.
  const Requirements of_pool = pool != nullptr ? pool->requirements : launch_requirements(claim);
  const Specialties needed = specialties_of(*choices.front().type);
  double ceiling = kMostPrice;
  if (capacity == capacity_type::kSpot && allows_on_demand(of_pool))
    ceiling = std::max(least_on_demand_price(choices), choices.front().offering->price);
  const double most = choices.front().offering->price * kPriceMargin;
  const std::size_t fewest = capacity == capacity_type::kSpot ? kFewestSpotTypes : 1;
  Choices kept;
  std::set<const InstanceType*> types;
  for (const LaunchChoice& choice : choices) {
    const bool is_new = !types.contains(choice.type);
    if (is_new && types.size() == kMostTypes) continue;
    const double price = choice.offering->price;
    const bool is_worth_it = price <= ceiling && (price <= most || (is_new && types.size() < fewest));
    const bool is_meant = (unnamed_specialties(choice, of_pool) & ~needed) == 0;
    if ((!is_worth_it || !is_meant) && !min_values.wants(choice)) continue;
    kept.push_back(choice);
    types.insert(choice.type);
    min_values.add(choice);
  }
  return kept;
}

FleetRequest make_fleet_request(const AwsContext& context, std::shared_ptr<const Ec2Class> node_class,
                                const NodeClaimRecord& claim, std::span<const LaunchChoice> choices) {
  assert(!choices.empty());
  const LaunchChoice& first = choices.front();
  const Labels& annotations = claim.meta.annotations;
  FleetRequest request;
  request.recipe = recipe_for(context, *node_class, claim, first);
  request.market = market_of(first);
  // EC2 does not know the overlay's prices, by which the planned type was the cheapest.
  request.by_priority = annotations.get(annotation::kPriceOverlay) == "true";
  if (annotations.get(annotation::kMinValuesRelaxed) != "true")
    request.reserved_context = text_of(node_class->spec()["context"]);
  request.addresses = first.type->capacity.get(resource::kPods);

  const std::vector<Reservation>& reservations = node_class->status.reservations;
  std::vector<TemplateShape> shapes;
  for (const LaunchChoice& choice : choices) {
    const auto& [type, offering] = choice;
    const auto reservation = std::ranges::find(reservations, offering->reservation_id, &Reservation::id);
    const TemplateShape shape{
        node_class->status.image_for(type->labels)->id, type->capacity.get(resource::kPods),
        claim.spec->requests.get(kEfaResource) > 0 ? type->capacity.get(kEfaResource) : 0,
        reservation != reservations.end() ? &*reservation : nullptr};
    const auto position = static_cast<std::size_t>(std::ranges::find(shapes, shape) - shapes.begin());
    if (position == kMostTemplates) continue;
    if (position == shapes.size()) {
      shapes.push_back(shape);
      request.templates.push_back(make_template(context, *node_class, request.recipe, shape));
    }
    request.offers.push_back({type->name, value_of(choice, label::kZone), shape.image,
                              request.templates[position].name, offering->reservation_id,
                              request.by_priority && type == first.type ? 0 : offering->price,
                              static_cast<int>(type->capacity.get(resource::kCpu) / 1000)});
  }
  // A family that writes no pod limit into its user data has one template for several shapes.
  std::set<std::string> names;
  std::erase_if(request.templates, [&](const LaunchTemplate& one) { return !names.insert(one.name).second; });
  request.node_class = std::move(node_class);
  request.key = key_of(request);
  return request;
}

ProviderResult<FleetRequest> plan_fleet(const AwsContext& context, Classes& classes,
                                        const NodeClaimRecord& claim) {
  const std::string& name = claim.spec->node_class.name;
  const auto node_class = classes.find(name);
  if (!node_class || node_class->record->meta.deleted)
    return ProviderError{Cause::kNoCapacity,
                         concat(kNodeClassKind, ' ', name, " does not exist, or is being deleted")};
  if (const auto error = why_unready(*node_class)) return *error;
  const auto catalog = classes.catalog(name);
  if (!catalog)
    return ProviderError{Cause::kOther, "its instance types are not known yet",
                         "InstanceTypeResolutionFailed"};
  if (node_class->model.family == AmiFamily::kAl2023 && context.facts.service_cidr.empty())
    return ProviderError{Cause::kOther,
                         concat("the cluster's service CIDR is unknown: ", context.facts.why_no_cidr)};
  const auto pool = context.cache().pools.find(claim.pool());
  const Choices choices = fleet_choices(claim, *catalog, pool ? &pool->spec->pool : nullptr);
  if (choices.empty() || waits_for_plainer_type(classes, *node_class, claim, choices.front()))
    return ProviderError{Cause::kNoCapacity, "no offering that meets its requirements is available"};
  try {
    return make_fleet_request(context, node_class, claim, choices);
  } catch (const InputError& error) {
    return ProviderError{Cause::kOther, concat(kNodeClassKind, ' ', name, ": ", message_of(error))};
  }
}

AwsCall create_fleet(const FleetRequest& request, std::size_t count, const Labels& subnets,
                     const std::string& token) {
  AwsCall call{.service = Service::kEc2, .action = "CreateFleet", .repeatable = false};
  Pairs& parameters = call.parameters;
  parameters = {{"Type", "instant"},
                {"TargetCapacitySpecification.TotalTargetCapacity", std::to_string(count)},
                {"TargetCapacitySpecification.DefaultTargetCapacityType", request.market}};
  if (request.market == "spot") {
    parameters.emplace_back("SpotOptions.AllocationStrategy", request.by_priority
                                                                  ? "capacity-optimized-prioritized"
                                                                  : "price-capacity-optimized");
  } else if (request.market == "on-demand") {
    parameters.emplace_back("OnDemandOptions.AllocationStrategy",
                            request.by_priority ? "prioritized" : "lowest-price");
  } else if (request.market == "reserved-capacity") {
    parameters.emplace_back("ReservedCapacityOptions.ReservationType.1",
                            "interruptible-capacity-reservation");
  }
  if (!request.reserved_context.empty()) parameters.emplace_back("Context", request.reserved_context);

  int configs = 0;
  for (const LaunchTemplate& launch_template : request.templates) {
    const std::string config = concat("LaunchTemplateConfigs.", configs + 1);
    int overrides = 0;
    for (const FleetOffer& offer : request.offers) {
      if (offer.template_name != launch_template.name || !subnets.contains(offer.zone)) continue;
      const std::string prefix = concat(config, ".Overrides.", ++overrides);
      parameters.insert(parameters.end(), {{prefix + ".InstanceType", offer.type},
                                           {prefix + ".SubnetId", subnets.get(offer.zone)},
                                           {prefix + ".AvailabilityZone", offer.zone},
                                           {prefix + ".ImageId", offer.image},
                                           {prefix + ".Priority", std::to_string(offer.priority)}});
    }
    if (overrides == 0) continue;
    ++configs;
    parameters.emplace_back(config + ".LaunchTemplateSpecification.LaunchTemplateName", launch_template.name);
    parameters.emplace_back(config + ".LaunchTemplateSpecification.Version", "$Latest");
  }

  Labels tags = request.recipe.tags;
  tags[annotation::kLaunchToken] = token;
  parameters.emplace_back("ClientToken", token);
  for (int position = 0; const char* resource : {"instance", "volume", "fleet"})
    add_tag_specification(parameters, concat("TagSpecification.", ++position), resource, tags);
  return call;
}

ProviderError launch_error(const Error& error) {
  struct Reason {
    std::string_view code;   // Its start.
    std::string_view words;  // In the message, in lower case.
    std::string_view reason;
  };
  constexpr std::array<Reason, 18> kReasons{{
      {"AuthFailure.ServiceLinkedRoleCreationNotPermitted", "", "SpotSLRCreationFailed"},
      {"", "not authorized for images", "AMIAuthorizationFailure"},
      {"UnauthorizedOperation", "", "Unauthorized"},
      {"AccessDenied", "", "Unauthorized"},
      {"", "belong to different networks", "SecurityGroupSubnetVPCMismatch"},
      {"", "iaminstanceprofile.name", "InstanceProfileNameInvalid"},
      {"InvalidLaunchTemplate", "", "LaunchTemplateNotFound"},
      {"", "user data is limited", "UserDataSizeLimitExceeded"},
      {"InvalidAMIID.NotFound", "", "AMINotFound"},
      {"InvalidAMIID", "", "InvalidAMIID"},
      {"RequestLimitExceeded", "", "RequestLimitExceeded"},
      {"InternalError", "", "InternalError"},
      {"", "not eligible for free tier", "FreeTierIneligible"},
      {"MaxFleetCountExceeded", "", "FleetQuotaExceeded"},
      {"PendingVerification", "", "AccountPendingVerification"},
      {"MaxSpotInstanceCountExceeded", "", "SpotQuotaExceeded"},
      {"VcpuLimitExceeded", "", "VCPULimitExceeded"},
      {"InsufficientFreeAddressesInSubnet", "", "InsufficientFreeAddressesInSubnet"},
  }};
  const std::string message = lower_case(error.message);
  const auto* known = std::ranges::find_if(kReasons, [&](const Reason& one) {
    return error.code.starts_with(one.code) && message.find(one.words) != std::string::npos;
  });
  return {Cause::kOther, error.text(), std::string(known != kReasons.end() ? known->reason : "")};
}

}  // namespace nodesmith::aws
