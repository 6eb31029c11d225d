#pragma once

#include <functional>
#include <memory>
#include <string>

#include "providers/aws/classes/classes.hpp"
#include "providers/aws/classes/images.hpp"
#include "providers/aws/classes/instance_profiles.hpp"
#include "providers/aws/launch/templates.hpp"

namespace nodesmith::aws {

// What a class's status should be.
struct Resolution {
  ClassStatus status;
  Conditions conditions;
  std::int64_t generation = 0;  // Of the spec that it is for.
  Time subnets_found;
  Time images_found;
  Time dry_run_at;
  std::string dry_run_inputs;
};

// Asks AWS for all that a class's status holds. Where AWS fails to answer, what was known of this generation
// stands.
class Resolver {
 public:
  Resolver(AwsContext& context, Classes& classes, Ec2Availability& availability, Templates& templates,
           InstanceProfiles& profiles)
      : context_(context),
        classes_(classes),
        availability_(availability),
        templates_(templates),
        profiles_(profiles),
        images_(context) {}

  // `earlier` is the last resolution, or an empty one. `done` may run at once.
  void resolve(std::shared_ptr<const Ec2Class> node_class, Resolution earlier,
               std::function<void(Resolution)> done);

 private:
  class Pass;

  AwsContext& context_;
  Classes& classes_;
  Ec2Availability& availability_;
  Templates& templates_;
  InstanceProfiles& profiles_;
  ImageFinder images_;
};

}  // namespace nodesmith::aws
