#include "providers/aws/classes/resolver.hpp"

#include <utility>

#include "base/text.hpp"
#include "cluster/names.hpp"
#include "providers/aws/classes/dry_run.hpp"

namespace nodesmith::aws {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kSubnets = "SubnetsReady";
constexpr std::string_view kSecurityGroups = "SecurityGroupsReady";
constexpr std::string_view kImages = "AMIsReady";
constexpr std::string_view kReservations = "CapacityReservationsReady";
constexpr std::string_view kPlacement = "PlacementGroupReady";
constexpr std::string_view kProfile = "InstanceProfileReady";
constexpr Duration kDryRunLifetime = 30min;

}  // namespace

// One resolution of one class. Each step sets one condition, and throws InputError if its part of the spec is
// unusable. A step's `done` keeps the pass alive.
class Resolver::Pass {
 public:
  Pass(Resolver& resolver, std::shared_ptr<const Ec2Class> node_class, Resolution earlier)
      : resolver_(resolver),
        context_(resolver.context_),
        node_class_(std::move(node_class)),
        result_(std::move(earlier)) {
    if (result_.generation != generation())
      result_ = {node_class_->status, node_class_->record->conditions, generation()};
  }

  // All steps run side by side.
  void look_up(Completion done) {
    Join all(std::move(done));
    for (const auto& [type, step] :
         {std::pair(kSubnets, &Pass::resolve_subnets),
          std::pair(kSecurityGroups, &Pass::resolve_security_groups),
          std::pair(kImages, &Pass::resolve_images), std::pair(kReservations, &Pass::resolve_reservations),
          std::pair(kPlacement, &Pass::resolve_placement_group), std::pair(kProfile, &Pass::resolve_profile)})
      run(type, step, all.part());
  }

  void validate(const std::function<void()>& done) {
    const auto conclude = [=, this](Truth truth, const ConditionFailure& why) {
      set(condition::kValidated, truth, why);
      done();
    };
    if (context_.read_only) return done();
    if (const auto failure = check_spec(*node_class_)) return conclude(Truth::kFalse, *failure);
    for (const std::string_view type : {kImages, kSubnets, kSecurityGroups, kProfile, kPlacement}) {
      const Truth truth = result_.conditions.find(type)->status;
      if (truth != Truth::kTrue)
        return conclude(truth, {"DependenciesNotReady", concat("waiting for ", type)});
    }
    auto resolved = std::make_shared<Ec2Class>(*node_class_);
    resolved->status = result_.status;
    std::string inputs = concat(resolved->status.image_set(), resolved->status.instance_profile);
    for (const auto& pool : pools_using(context_.cache(), resolved->name()))
      inputs += concat(' ', pool->meta.uid, '/', pool->meta.generation);
    if (inputs == result_.dry_run_inputs &&
        is_fresh(condition::kValidated, result_.dry_run_at, kDryRunLifetime))
      return done();
    dry_run_launches(context_, resolver_.classes_, resolver_.templates_, resolved,
                     [=, this](const Outcome& error, const std::optional<ConditionFailure>& failure) {
                       if (failed(condition::kValidated, error)) return done();
                       result_.dry_run_at = now();
                       result_.dry_run_inputs = inputs;
                       conclude(failure ? Truth::kFalse : Truth::kTrue, failure.value_or(ConditionFailure()));
                     });
  }

  [[nodiscard]] Resolution finish() {
    result_.conditions.derive_ready(
        {kImages, kSubnets, kSecurityGroups, kProfile, kReservations, kPlacement, condition::kValidated},
        node_class_->record->meta.created, now(), generation());
    return std::move(result_);
  }

 private:
  [[nodiscard]] Time now() const { return context_.clock.now(); }
  [[nodiscard]] std::int64_t generation() const { return node_class_->record->meta.generation; }
  [[nodiscard]] bool holds(std::string_view type) const {
    return result_.conditions.is_true(type) && result_.conditions.find(type)->generation == generation();
  }
  [[nodiscard]] bool is_fresh(std::string_view type, Time found, Duration lifetime) const {
    return holds(type) && now() < found + lifetime;
  }

  void set(std::string_view type, Truth truth, const ConditionFailure& why = {}) {
    result_.conditions.set({std::string(type), truth, why.reason, why.message, now(), generation()});
  }
  void set_found(std::string_view type, bool found, const ConditionFailure& why_not) {
    found ? set(type, Truth::kTrue) : set(type, Truth::kFalse, why_not);
  }

  // Returns whether there was an error. A condition that holds for this generation is kept through it.
  bool failed(std::string_view type, const Outcome& error) {
    if (!error) return false;
    context_.log_error(concat("resolving EC2NodeClass ", node_class_->name()), error);
    if (holds(type)) return true;
    const bool passing = error->transient || error->code.empty();
    set(type, passing ? Truth::kUnknown : Truth::kFalse,
        {error->is_denial() ? "AccessDenied" : "ResolutionFailed", error->text()});
    return true;
  }

  void run(std::string_view type, void (Pass::*step)(const Completion&), const Completion& done) {
    try {
      (this->*step)(done);
    } catch (const InputError& error) {
      const bool of_alias = error.location().field.ends_with(".alias");
      set(type, Truth::kFalse, {of_alias ? "UnsupportedAlias" : "InvalidSpec", message_of(error)});
      if (type == kImages) result_.status.images.clear();
      done(std::nullopt);
    }
  }

  // The callback of a step's lookup. `keep` is given what was found, unless the lookup failed.
  [[nodiscard]] auto on_found(std::string_view type, const Completion& done, const auto& keep) {
    return [=, this](const Outcome& error, const auto& found) {
      if (!failed(type, error)) keep(found);
      done(error);
    };
  }

  void resolve_subnets(const Completion& done) {
    if (is_fresh(kSubnets, result_.subnets_found, context_.settings.subnet_refresh))
      return done(std::nullopt);
    const auto keep = [this, asked = now()](const std::vector<Subnet>& subnets) {
      for (const Subnet& subnet : subnets)
        resolver_.availability_.set_free_addresses(subnet.id, subnet.free_addresses);
      set_found(
          kSubnets, !subnets.empty(),
          {"SubnetsNotFound", "spec.subnetSelectorTerms match no subnet in " + context_.client.region()});
      result_.status.subnets = subnets;
      result_.subnets_found = asked;
    };
    find_subnets(context_.client, spec_["subnetSelectorTerms"], on_found(kSubnets, done, keep));
  }

  void resolve_security_groups(const Completion& done) {
    const auto keep = [this](const std::vector<SecurityGroup>& groups) {
      set_found(kSecurityGroups, !groups.empty(),
                {"SecurityGroupsNotFound",
                 "spec.securityGroupSelectorTerms match no security group in " + context_.client.region()});
      result_.status.security_groups = groups;
    };
    find_security_groups(context_.client, spec_["securityGroupSelectorTerms"],
                         on_found(kSecurityGroups, done, keep));
  }

  void resolve_images(const Completion& done) {
    if (is_fresh(kImages, result_.images_found, context_.settings.image_refresh)) return done(std::nullopt);
    if (!holds(kImages) || !keeps_images(context_, *node_class_)) return find_images(done);
    const auto then = [=, this, asked = now()](const Outcome& error, bool current) {
      if (failed(kImages, error)) return done(error);
      if (!current) return run(kImages, &Pass::find_images, done);
      result_.images_found = asked;
      done(std::nullopt);
    };
    resolver_.images_.are_current(result_.status.images, then);
  }

  void find_images(const Completion& done) {
    // The explanation is worked out now, while an InputError is still caught.
    const std::string why_none =
        context_.facts.version.empty() ? "" : resolver_.images_.explain_none(*node_class_);
    const auto keep = [this, why_none, asked = now()](const std::vector<Image>& images) {
      set_found(kImages, !images.empty(), {"AMINotFound", why_none});
      result_.status.images = images;
      result_.images_found = asked;
    };
    resolver_.images_.find(*node_class_, on_found(kImages, done, keep));
  }

  void resolve_reservations(const Completion& done) {
    const Found<Reservation> then =
        on_found(kReservations, done, [this](const std::vector<Reservation>& reservations) {
          for (const Reservation& one : reservations)
            resolver_.availability_.set_available(one.id, one.available);
          set(kReservations, Truth::kTrue);
          result_.status.reservations = reservations;
        });
    if (!context_.settings.reserved_capacity) return then(std::nullopt, {});
    find_reservations(context_.client, spec_["capacityReservationSelectorTerms"], now(), then);
  }

  void resolve_placement_group(const Completion& done) {
    const Field selector = spec_["placementGroupSelector"];
    const auto keep = [=, this](const std::vector<PlacementGroup>& groups) {
      resolver_.classes_.set_placement_group(node_class_->name(),
                                             groups.empty() ? std::nullopt : std::optional(groups.front()));
      set_found(
          kPlacement, !selector || !groups.empty(),
          {"PlacementGroupNotFound", "spec.placementGroupSelector matches no available placement group"});
    };
    find_placement_group(context_.client, selector, on_found(kPlacement, done, keep));
  }

  void resolve_profile(const Completion& done) {
    if (context_.read_only) return done(std::nullopt);
    const auto keep = [this](const std::string& name) {
      set(kProfile, Truth::kTrue);
      result_.status.instance_profile = name;
    };
    resolver_.profiles_.ensure(*node_class_, on_found(kProfile, done, keep));
  }

  Resolver& resolver_;
  AwsContext& context_;
  const std::shared_ptr<const Ec2Class> node_class_;
  const Field spec_ = node_class_->spec();
  Resolution result_;
};

void Resolver::resolve(std::shared_ptr<const Ec2Class> node_class, Resolution earlier,
                       std::function<void(Resolution)> done) {
  const auto pass = std::make_shared<Pass>(*this, std::move(node_class), std::move(earlier));
  pass->look_up([pass, done = std::move(done)](const Outcome&) {
    pass->validate([pass, done] { done(pass->finish()); });
  });
}

}  // namespace nodesmith::aws
