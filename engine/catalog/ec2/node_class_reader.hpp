#pragma once

#include <string>
#include <vector>

#include "catalog/ec2/facts.hpp"
#include "catalog/ec2/node_class.hpp"
#include "document/field.hpp"

// Each reads only the fields that change a plan, so a placeholder elsewhere does no harm, and throws
// InputError.
namespace nodesmith::aws {

// `object` is a whole EC2NodeClass. Says what it cannot know without an AWS account.
[[nodiscard]] NodeClass read_node_class(Field object, Notices& notices);

// An AMI in a class's status. One that serves two kinds of type stands there twice.
struct Image {
  std::string id;
  std::string name;
  bool deprecated = false;
  Requirements runs_on;
};

// In order: a type uses the first that it runs on.
[[nodiscard]] std::vector<Image> read_status_images(Field object, Notices& notices);

// The zones of the subnets in its status, if it has one, without their regions.
[[nodiscard]] std::vector<Zone> read_subnet_zones(Field object);

// The `kubelet` of an EC2NodeClass, or of a v1beta1 NodePool.
[[nodiscard]] Kubelet read_kubelet(Field kubelet, Notices& notices);

}  // namespace nodesmith::aws
