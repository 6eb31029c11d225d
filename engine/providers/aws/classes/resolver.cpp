#include "providers/aws/classes/resolver.hpp"

#include <utility>

#include "base/text.hpp"
#include "cluster/names.hpp"
#include "providers/aws/classes/rehearsal.hpp"

namespace nodesmith::aws {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kSubnets = "SubnetsReady";
constexpr std::string_view kSecurityGroups = "SecurityGroupsReady";
constexpr std::string_view kImages = "AMIsReady";
constexpr std::string_view kReservations = "CapacityReservationsReady";
constexpr std::string_view kPlacement = "PlacementGroupReady";
constexpr std::string_view kProfile = "InstanceProfileReady";
constexpr Duration kRehearsalLifetime = 30min;

}  // namespace

class Resolver::Pass {
 public:
  Pass(AwsContext& context, std::shared_ptr<const Ec2Class> subject, Resolution earlier)
      : node_class(std::move(subject)), result(std::move(earlier)), context_(context) {
    if (result.generation == generation()) return;
    result = Resolution();
    result.status = node_class->status;
    result.conditions = node_class->record->conditions;
    result.generation = generation();
  }

  const std::shared_ptr<const Ec2Class> node_class;
  Resolution result;

  [[nodiscard]] std::int64_t generation() const { return node_class->record->meta.generation; }

  [[nodiscard]] bool holds(std::string_view type) const {
    return result.conditions.is_true(type) && result.conditions.find(type)->generation == generation();
  }
  [[nodiscard]] bool is_fresh(std::string_view type, Time found, Duration lifetime) const {
    return holds(type) && context_.clock.now() < found + lifetime;
  }

  void set(std::string_view type, Truth truth, const ConditionFailure& why = {}) {
    result.conditions.set(
        {std::string(type), truth, why.reason, why.message, context_.clock.now(), generation()});
  }
  void set_found(std::string_view type, bool found, const ConditionFailure& why_not) {
    found ? set(type, Truth::kTrue) : set(type, Truth::kFalse, why_not);
  }

  void reject(std::string_view type, const InputError& error) {
    set(type, Truth::kFalse,
        {error.location().field.ends_with(".alias") ? "UnsupportedAlias" : "InvalidSpec", message_of(error)});
    if (type == kImages) result.status.images.clear();
  }

  // Returns whether there was an error.
  bool failed(std::string_view type, const Outcome& error) {
    if (!error) return false;
    context_.log_error(concat("resolving EC2NodeClass ", node_class->name()), error);
    if (holds(type)) return true;
    const bool passing = error->transient || error->code.empty();
    set(type, passing ? Truth::kUnknown : Truth::kFalse,
        {error->is_denial() ? "AccessDenied" : "ResolutionFailed", error->text()});
    return true;
  }

 private:
  AwsContext& context_;
};

void Resolver::resolve(std::shared_ptr<const Ec2Class> node_class, Resolution earlier,
                       std::function<void(Resolution)> done) {
  const auto pass = std::make_shared<Pass>(context_, std::move(node_class), std::move(earlier));
  Join all([this, pass, done = std::move(done)](const Outcome&) {
    validate(pass, [this, pass, done] {
      pass->result.conditions.derive_ready(
          {kImages, kSubnets, kSecurityGroups, kProfile, kReservations, kPlacement, condition::kValidated},
          pass->node_class->record->meta.created, context_.clock.now(), pass->generation());
      done(std::move(pass->result));
    });
  });
  for (const auto& [type, step] : {std::pair(kSubnets, &Resolver::resolve_subnets),
                                   std::pair(kSecurityGroups, &Resolver::resolve_security_groups),
                                   std::pair(kImages, &Resolver::resolve_images),
                                   std::pair(kReservations, &Resolver::resolve_reservations),
                                   std::pair(kPlacement, &Resolver::resolve_placement_group),
                                   std::pair(kProfile, &Resolver::resolve_profile)}) {
    const Completion part = all.part();
    try {
      (this->*step)(pass, part);
    } catch (const InputError& error) {
      pass->reject(type, error);
      part(std::nullopt);
    }
  }
}

void Resolver::resolve_subnets(const PassPtr& pass, const Completion& done) {
  if (pass->is_fresh(kSubnets, pass->result.subnets_found, context_.settings.subnet_refresh))
    return done(std::nullopt);
  find_subnets(context_.client, pass->node_class->spec()["subnetSelectorTerms"],
               [=, this, asked = context_.clock.now()](const Outcome& error, std::vector<Subnet> subnets) {
                 if (pass->failed(kSubnets, error)) return done(error);
                 for (const Subnet& subnet : subnets)
                   availability_.set_free_addresses(subnet.id, subnet.free_addresses);
                 pass->set_found(kSubnets, !subnets.empty(),
                                 {"SubnetsNotFound", concat("spec.subnetSelectorTerms match no subnet in ",
                                                            context_.client.region())});
                 pass->result.status.subnets = std::move(subnets);
                 pass->result.subnets_found = asked;
                 done(error);
               });
}

void Resolver::resolve_security_groups(const PassPtr& pass, const Completion& done) {
  find_security_groups(
      context_.client, pass->node_class->spec()["securityGroupSelectorTerms"],
      [=, this](const Outcome& error, std::vector<SecurityGroup> groups) {
        if (pass->failed(kSecurityGroups, error)) return done(error);
        pass->set_found(
            kSecurityGroups, !groups.empty(),
            {"SecurityGroupsNotFound", concat("spec.securityGroupSelectorTerms match no security group in ",
                                              context_.client.region())});
        pass->result.status.security_groups = std::move(groups);
        done(error);
      });
}

void Resolver::resolve_images(const PassPtr& pass, const Completion& done) {
  if (pass->is_fresh(kImages, pass->result.images_found, context_.settings.image_refresh))
    return done(std::nullopt);
  if (!pass->holds(kImages) || !keeps_images(context_, *pass->node_class)) return find_images(pass, done);
  images_.are_current(pass->result.status.images,
                      [=, this, asked = context_.clock.now()](const Outcome& error, bool current) {
                        if (pass->failed(kImages, error)) return done(error);
                        if (current) {
                          pass->result.images_found = asked;
                          return done(std::nullopt);
                        }
                        try {
                          find_images(pass, done);
                        } catch (const InputError& unusable) {
                          pass->reject(kImages, unusable);
                          done(std::nullopt);
                        }
                      });
}

void Resolver::find_images(const PassPtr& pass, const Completion& done) {
  // The explanation is worked out now, while an InputError is still caught.
  const std::string why_none = context_.facts.version.empty() ? "" : images_.explain_none(*pass->node_class);
  images_.find(*pass->node_class,
               [=, asked = context_.clock.now()](const Outcome& error, std::vector<Image> images) {
                 if (pass->failed(kImages, error)) return done(error);
                 pass->set_found(kImages, !images.empty(), {"AMINotFound", why_none});
                 pass->result.status.images = std::move(images);
                 pass->result.images_found = asked;
                 done(error);
               });
}

void Resolver::resolve_reservations(const PassPtr& pass, const Completion& done) {
  const Found<Reservation> keep = [=, this](const Outcome& error, std::vector<Reservation> reservations) {
    if (pass->failed(kReservations, error)) return done(error);
    for (const Reservation& reservation : reservations)
      availability_.set_available_count(reservation.id, reservation.available_count);
    pass->set(kReservations, Truth::kTrue);
    pass->result.status.reservations = std::move(reservations);
    done(error);
  };
  if (!context_.settings.reserved_capacity) return keep(std::nullopt, {});
  find_reservations(context_.client, pass->node_class->spec()["capacityReservationSelectorTerms"],
                    context_.clock.now(), keep);
}

void Resolver::resolve_placement_group(const PassPtr& pass, const Completion& done) {
  const Field selector = pass->node_class->spec()["placementGroupSelector"];
  find_placement_group(
      context_.client, selector, [=, this](const Outcome& error, const std::vector<PlacementGroup>& groups) {
        if (pass->failed(kPlacement, error)) return done(error);
        classes_.set_placement_group(pass->node_class->name(),
                                     groups.empty() ? std::nullopt : std::optional(groups.front()));
        pass->set_found(
            kPlacement, !selector || !groups.empty(),
            {"PlacementGroupNotFound", "spec.placementGroupSelector matches no available placement group"});
        done(error);
      });
}

void Resolver::resolve_profile(const PassPtr& pass, const Completion& done) {
  if (context_.read_only) return done(std::nullopt);
  profiles_.ensure(*pass->node_class, [=](const Outcome& error, const std::string& name) {
    if (pass->failed(kProfile, error)) return done(error);
    pass->set(kProfile, Truth::kTrue);
    pass->result.status.instance_profile = name;
    done(error);
  });
}

void Resolver::validate(const PassPtr& pass, const std::function<void()>& done) {
  const auto conclude = [=](Truth truth, const ConditionFailure& why) {
    pass->set(condition::kValidated, truth, why);
    done();
  };
  if (context_.read_only) return done();
  if (const auto failure = check_spec(*pass->node_class)) return conclude(Truth::kFalse, *failure);
  for (const std::string_view type : {kImages, kSubnets, kSecurityGroups, kProfile, kPlacement}) {
    const Truth truth = pass->result.conditions.find(type)->status;
    if (truth != Truth::kTrue) return conclude(truth, {"DependenciesNotReady", concat("waiting for ", type)});
  }

  auto resolved = std::make_shared<Ec2Class>(*pass->node_class);
  resolved->status = pass->result.status;
  std::string inputs = concat(resolved->status.image_set(), resolved->status.instance_profile);
  for (const auto& pool : pools_using(context_.cache(), resolved->name()))
    inputs += concat(' ', pool->meta.uid, '/', pool->meta.generation);
  if (inputs == pass->result.rehearsed_with &&
      pass->is_fresh(condition::kValidated, pass->result.rehearsed, kRehearsalLifetime))
    return done();
  rehearse_launch(context_, classes_, templates_, resolved,
                  [=, this](const Outcome& error, const std::optional<ConditionFailure>& failure) {
                    if (pass->failed(condition::kValidated, error)) return done();
                    pass->result.rehearsed = context_.clock.now();
                    pass->result.rehearsed_with = inputs;
                    conclude(failure ? Truth::kFalse : Truth::kTrue, failure.value_or(ConditionFailure()));
                  });
}

}  // namespace nodesmith::aws
