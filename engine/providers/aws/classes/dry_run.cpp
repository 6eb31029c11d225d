#include "providers/aws/classes/dry_run.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "base/text.hpp"
#include "catalog/ec2/labels.hpp"
#include "providers/aws/launch/fleet_request.hpp"
#include "providers/aws/live/identity.hpp"

namespace nodesmith::aws {
namespace {

using OnDryRunDone = std::function<void(const Outcome&, const std::optional<ConditionFailure>&)>;

// A class that is refused is tried again every minute.
constexpr std::size_t kMostAttempts = 24;

// One type of one pool in one subnet.
struct DryRunLaunch {
  std::shared_ptr<const FleetRequest> request;  // With one offer.
  std::string subnet;
};

NodeClaimRecord node_claim_like(const PoolRecord& pool) {
  NodeClaimRecord claim;
  claim.meta.labels = pool.spec->labels;
  claim.meta.labels[label::kNodePool] = pool.meta.name;
  MachineSpec spec = pool.spec->machine;
  for (const auto& [key, value] : pool.spec->labels)
    spec.requirements.push_back({Requirement{std::string(stable_key(key)), Operator::kIn, {value}}});
  claim.spec = std::make_shared<const MachineSpec>(std::move(spec));
  return claim;
}

std::vector<NodeClaimRecord> sample_node_claims(const Cache& cache, const std::string& node_class) {
  std::vector<NodeClaimRecord> claims;
  for (const auto& pool : pools_using(cache, node_class)) claims.push_back(node_claim_like(*pool));
  if (claims.empty()) {
    NodeClaimRecord& any = claims.emplace_back();
    any.meta.labels[label::kNodePool] = "validation";
    any.spec = std::make_shared<const MachineSpec>();
  }
  for (NodeClaimRecord& claim : claims) claim.meta.labels[kNodeClassLabel] = node_class;
  return claims;
}

// Policies often allow only some of a pool's types. The likeliest come first: one that the pool runs, a
// common one, and its cheapest.
std::vector<std::string> likely_types(const Cache& cache, const std::string& pool,
                                      const std::vector<LaunchChoice>& choices) {
  std::vector<std::string> types;
  const auto add = [&](const std::string& name) {
    const auto is_it = [&](const LaunchChoice& choice) { return choice.type->name == name; };
    if (std::ranges::count(types, name) == 0 && std::ranges::any_of(choices, is_it)) types.push_back(name);
  };
  for (const auto& claim : cache.node_claims.all()) {
    if (types.empty() && claim->pool() == pool) add(claim->meta.labels.get(label::kInstanceType));
  }
  add("m5.large");
  if (!choices.empty()) add(choices.front().type->name);
  return types;
}

// One for each subnet in which the type is on offer. Throws InputError as make_fleet_request() does.
std::vector<DryRunLaunch> attempts_with(const AwsContext& context,
                                        const std::shared_ptr<const Ec2Class>& node_class,
                                        const NodeClaimRecord& claim,
                                        const std::vector<LaunchChoice>& choices, const std::string& type) {
  std::vector<DryRunLaunch> attempts;
  std::set<std::string> zones;
  for (const LaunchChoice& choice : choices) {
    if (choice.type->name != type) continue;
    const std::string zone = choice.offering->requirements->find(label::kZone)->listed().front();
    if (!zones.insert(zone).second) continue;
    const auto request =
        std::make_shared<const FleetRequest>(make_fleet_request(context, node_class, claim, {&choice, 1}));
    for (const Subnet& subnet : node_class->status.subnets) {
      if (subnet.zone == zone) attempts.push_back({request, subnet.id});
    }
  }
  return attempts;
}

// The first of each list, then the second of each, and so on: every pool gets its turn before the limit.
std::vector<DryRunLaunch> interleave(const std::vector<std::vector<DryRunLaunch>>& lists) {
  std::vector<DryRunLaunch> all;
  for (std::size_t round = 0; round < kMostAttempts; ++round) {
    for (const std::vector<DryRunLaunch>& list : lists) {
      if (round < list.size() && (round == 0 || all.size() < kMostAttempts)) all.push_back(list[round]);
    }
  }
  return all;
}

AwsCall dry_fleet(const DryRunLaunch& attempt, const std::string& token) {
  AwsCall call =
      create_fleet(*attempt.request, 1, {{attempt.request->offers.front().zone, attempt.subnet}}, token);
  // The tag is what a policy sees. As a client token it may be used for only one request.
  std::erase_if(call.parameters, [](const auto& parameter) { return parameter.first == "ClientToken"; });
  call.parameters.emplace_back("DryRun", "true");
  call.repeatable = true;
  return call;
}

AwsCall dry_instance(const DryRunLaunch& attempt, const std::string& token) {
  const FleetRequest& request = *attempt.request;
  const FleetOffer& offer = request.offers.front();
  AwsCall call{Service::kEc2,
               "RunInstances",
               {{"DryRun", "true"},
                {"MinCount", "1"},
                {"MaxCount", "1"},
                {"InstanceType", offer.type},
                {"LaunchTemplate.LaunchTemplateName", offer.template_name},
                {"NetworkInterface.1.DeviceIndex", "0"},
                {"NetworkInterface.1.SubnetId", attempt.subnet}}};
  for (int position = 0; const SecurityGroup& group : request.node_class->status.security_groups)
    call.parameters.emplace_back(concat("NetworkInterface.1.SecurityGroupId.", ++position), group.id);
  for (int position = 0; const std::string_view resource : {"instance", "volume", "network-interface"}) {
    Labels tags = request.recipe.tags;
    // An interface has its tags from the template, which outlasts a fleet.
    if (resource != "network-interface") tags[annotation::kLaunchToken] = token;
    add_tag_specification(call.parameters, concat("TagSpecification.", ++position), resource, tags);
  }
  return call;
}

// Makes the attempts in turn, until one passes.
class DryRunSeries : public std::enable_shared_from_this<DryRunSeries> {
 public:
  DryRunSeries(AwsContext& context, Templates& templates, std::vector<DryRunLaunch> attempts,
               OnDryRunDone done)
      : context_(context),
        templates_(templates),
        attempts_(std::move(attempts)),
        token_(launch_token(context, "dry-run")),
        done_(std::move(done)) {}

  void try_next() {
    if (next_ == attempts_.size()) return done_(std::nullopt, first_failure_);
    const DryRunLaunch& attempt = attempts_[next_++];
    templates_.ensure(attempt.request->templates.front(), [self = shared_from_this()](const Outcome& error) {
      if (self->passes("CreateLaunchTemplate", error)) self->try_fleet();
    });
  }

 private:
  [[nodiscard]] const DryRunLaunch& current() const { return attempts_[next_ - 1]; }

  void try_fleet() {
    context_.client.send(dry_fleet(current(), token_), {}, [self = shared_from_this()](const Outcome& error) {
      if (self->passes("CreateFleet", error)) self->try_instance();
    });
  }

  void try_instance() {
    context_.client.send(dry_instance(current(), token_), {},
                         [self = shared_from_this()](const Outcome& error) {
                           if (self->passes("RunInstances", error)) self->done_(std::nullopt, std::nullopt);
                         });
  }

  // If not, it has gone on to the next attempt, or ended the series.
  bool passes(const std::string& action, const Outcome& error) {
    if (!error) return true;
    if (error->transient || error->code.empty() || error->rejects_credentials()) {
      done_(error, std::nullopt);
      return false;
    }
    const std::optional<ConditionFailure> failure = failure_of(action, *error);
    if (!failure) return true;
    if (!first_failure_) first_failure_ = failure;
    context_.clock.after({}, [self = shared_from_this()] { self->try_next(); });
    return false;
  }

  // An error that is no refusal of the class itself is for the real launch to report.
  [[nodiscard]] std::optional<ConditionFailure> failure_of(const std::string& action,
                                                           const Error& error) const {
    if (error.is_denial()) {
      return ConditionFailure{action + "AuthCheckFailed",
                              concat(error.text(), " (tried as ", current().request->offers.front().type,
                                     " in ", current().subnet, ", with the tag ", annotation::kLaunchToken,
                                     "; if real launches are allowed, use --disable-dry-run)")};
    }
    if (launch_error(error).reason == "InstanceProfileNameInvalid")
      return ConditionFailure{"InstanceProfileNotFound", error.text()};
    if (action == "CreateLaunchTemplate") return ConditionFailure{"CreateLaunchTemplateFailed", error.text()};
    return std::nullopt;
  }

  AwsContext& context_;
  Templates& templates_;
  std::vector<DryRunLaunch> attempts_;
  std::size_t next_ = 0;
  std::string token_;
  std::optional<ConditionFailure> first_failure_;
  OnDryRunDone done_;
};

}  // namespace

std::vector<Store<PoolRecord>::Ptr> pools_using(const Cache& cache, const std::string& node_class) {
  std::vector<Store<PoolRecord>::Ptr> pools;
  for (const auto& pool : cache.pools.all()) {
    const NodeClassRef& ref = pool->spec->machine.node_class;
    if (ref.name == node_class && cache.is_ours(ref) && pool->spec->error.empty() && !pool->meta.deleted)
      pools.push_back(pool);
  }
  return pools;
}

void dry_run_launches(AwsContext& context, const Classes& classes, Templates& templates,
                      const std::shared_ptr<const Ec2Class>& node_class, const OnDryRunDone& done) {
  if (node_class->model.family == AmiFamily::kAl2023 && context.facts.service_cidr.empty()) {
    return done(std::nullopt, ConditionFailure{"ClusterCIDRResolutionFailed",
                                               concat("AL2023 needs the cluster's service CIDR, but ",
                                                      context.facts.why_no_cidr)});
  }
  const Catalog catalog = classes.build_catalog(*node_class, Classes::Shortages::kIgnored);
  std::vector<std::vector<DryRunLaunch>> lists;
  std::optional<ConditionFailure> unusable;
  for (const NodeClaimRecord& claim : sample_node_claims(context.cache(), node_class->name())) {
    const std::vector<LaunchChoice> choices = launch_choices(claim, catalog);
    try {
      for (const std::string& type : likely_types(context.cache(), claim.pool(), choices))
        lists.push_back(attempts_with(context, node_class, claim, choices, type));
    } catch (const InputError& error) {
      const bool too_long = error.complaint().find("EC2 takes") != std::string::npos;
      unusable = ConditionFailure{too_long ? "UserDataSizeLimitExceeded" : "InvalidSpec", message_of(error)};
    }
  }
  if (lists.empty()) return done(std::nullopt, unusable);
  if (!context.settings.validate_by_dry_run) return done(std::nullopt, std::nullopt);
  std::make_shared<DryRunSeries>(context, templates, interleave(lists), done)->try_next();
}

}  // namespace nodesmith::aws
