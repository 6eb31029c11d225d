#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "catalog/ec2/node_class_reader.hpp"
#include "cluster/records.hpp"

namespace nodesmith::aws {

// Karpenter's hash cannot be reproduced, so ours has a version of its own. Each controller stamps the
// other's claims anew, and sees no drift in them.
inline constexpr std::string_view kClassHashVersion = "nodesmith-1";

struct Subnet {
  std::string id;
  std::string zone;
  std::string zone_id;
  std::int64_t free_addresses = 0;  // Not in the status.
};

struct SecurityGroup {
  std::string id;
  std::string name;
};

struct Reservation {
  std::string id;
  std::string zone;
  std::string type;
  std::string match_criteria;
  std::string owner;
  std::optional<Time> end;
  bool capacity_block = false;
  bool interruptible = false;
  bool expiring = false;
  int available = 0;  // Not in the status.
};

struct PlacementGroup {
  std::string id;
  std::string strategy;
  int partitions = 0;

  bool operator==(const PlacementGroup&) const = default;
};

struct ClassStatus {
  std::vector<Subnet> subnets;
  std::vector<SecurityGroup> security_groups;
  std::vector<Image> images;
  std::vector<Reservation> reservations;
  std::string instance_profile;

  // Null if no image runs on a type with these labels.
  [[nodiscard]] const Image* image_for(const Requirements& type_labels) const;
  // Equal for equal sets of images.
  [[nodiscard]] std::string image_set() const;
  // A merge patch that sets every field but the conditions.
  [[nodiscard]] std::string json() const;
};

// One version of an EC2NodeClass.
struct Ec2Class {
  std::shared_ptr<const CustomRecord> record;
  NodeClass model;
  ClassStatus status;
  Labels tags;
  std::string hash;                 // Of what nodes drift from when it changes.
  std::optional<InputError> error;  // If set, the model, the tags and the hash are not to be used.

  Ec2Class(std::shared_ptr<const CustomRecord> source, std::string_view ca_bundle);

  [[nodiscard]] const std::string& name() const { return record->meta.name; }
  [[nodiscard]] Field spec() const { return record->document->root()["spec"]; }
  // `al2023@latest`; empty if it selects images in another way.
  [[nodiscard]] std::string alias() const;
};

}  // namespace nodesmith::aws
