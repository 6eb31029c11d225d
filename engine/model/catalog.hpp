#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "model/device_set.hpp"
#include "model/requirements.hpp"
#include "model/resources.hpp"

namespace nodesmith {

// One way to buy a type.
struct Offering {
  // Zone, capacity type and any other labels that hold jointly. Never null; equal ones are best shared.
  std::shared_ptr<const Requirements> requirements;
  double price = 0;       // An hour. Meaningless unless priced.
  bool available = true;  // Never true unless priced.
  // Set exactly on reserved offerings. One id is one budget across pools and types; the lowest count holds.
  std::string reservation_id;
  int reservation_count = 0;
  bool priced = true;
  bool estimated = false;  // The price was derived from others, and is not the cloud's own figure.
};

// What a node costs an hour besides its instance. It is reported, and plays no part in a plan.
struct Surcharges {
  std::optional<double> root_disk;  // None if it is not known.
  double auto_mode_fee = 0;

  bool operator==(const Surcharges&) const = default;
};

struct InstanceType {
  std::string name;
  // The labels that the type decides, its name among them. A key may have several values, of which each node
  // takes one, or be `DoesNotExist`. Keys that offerings decide need not be repeated here.
  Requirements labels;
  Resources capacity;
  Resources allocatable;
  SortedMap<Amount> attach_limits;  // By CSI driver. A driver that is not listed has no limit.
  std::vector<Offering> offerings;
  Surcharges surcharges;
  std::shared_ptr<const DeviceSet> devices;  // What its drivers will publish. Null if nothing.
};

// A pod that the cloud puts on every node.
struct CloudDaemon {
  std::string name;
  Resources requests;
  bool is_static = false;  // The kubelet runs it from a file, so no manifest ever shows it.
};

struct Catalog {
  std::string name;        // That of its source, such as "ec2", or the file's path.
  std::string price_note;  // Where and when the prices were taken, and which are estimates.
  std::vector<InstanceType> types;
  // Sorted keys that the provider labels nodes with on request: where neither the pool, the type nor the
  // offering speaks of one, a node takes any value that its pods ask for, and otherwise has no such label.
  std::vector<std::string> free_keys;
  // Where a node could take several values of a key, it takes this one if it is among them.
  Labels default_labels;
  bool estimated_spot_prices = false;  // All of them. An offering may say so of itself too.
  std::vector<CloudDaemon> daemons;
};

}  // namespace nodesmith
