#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "model/catalog.hpp"
#include "providers/aws/account/region.hpp"
#include "providers/aws/classes/availability.hpp"
#include "providers/aws/classes/ec2_class.hpp"
#include "providers/aws/live/context.hpp"

namespace nodesmith::aws {

// The cluster's EC2NodeClasses as they stand in the cache, and the catalog that each offers: the region's
// types in the zones of its subnets, less what has run out, plus its capacity reservations. A catalog is
// built again only when one of those has changed, since a new pointer makes the controller plan anew.
class Classes {
 public:
  enum class Shortages : std::uint8_t { kHeeded, kIgnored };

  Classes(AwsContext& context, const Region& region, const Ec2Availability& availability)
      : context_(context), region_(region), availability_(availability) {}

  // Learns the memory of the registered nodes, and of each that registers from now on.
  void start();

  [[nodiscard]] std::shared_ptr<const Ec2Class> find(const std::string& name);
  // Null until its status has subnets and images, and its placement group is known. Types are by name.
  [[nodiscard]] std::shared_ptr<const Catalog> catalog(const std::string& name);
  // The same for a status that is not written yet.
  [[nodiscard]] Catalog build_catalog(const Ec2Class& node_class,
                                      Shortages shortages = Shortages::kHeeded) const;
  [[nodiscard]] bool has_shortages() const { return availability_.has_shortages(); }

  [[nodiscard]] bool knows_type(const std::string& type) const { return region_.type(type) != nullptr; }
  // The image that the status selects for a type; null if none, or if the type is unknown.
  [[nodiscard]] const Image* image_for(const Ec2Class& node_class, const std::string& type) const;

  void set_placement_group(const std::string& name, std::optional<PlacementGroup> group);
  [[nodiscard]] const PlacementGroup* placement_group(const std::string& name) const;

 private:
  struct CachedClass {
    std::shared_ptr<const Ec2Class> node_class;
    std::optional<PlacementGroup> group;
    std::string shape;  // All that the catalog takes from the object.
    std::shared_ptr<const Catalog> catalog;
    std::array<std::uint64_t, 3> versions{};  // Of the region, availability and memory, when it was built.
  };
  struct ObservedMemory {
    Amount bytes = 0;
    Time when;
  };

  void learn_memory(const NodeRecord& node);
  void forget_old_memory();

  AwsContext& context_;
  const Region& region_;
  const Ec2Availability& availability_;
  std::map<std::string, CachedClass> entries_;
  // By set of images, and then by type.
  std::map<std::string, std::map<std::string, ObservedMemory>> memory_;
  std::uint64_t memory_version_ = 0;
};

}  // namespace nodesmith::aws
