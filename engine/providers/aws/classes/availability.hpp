#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "catalog/ec2/facts.hpp"
#include "providers/aws/classes/ec2_class.hpp"
#include "providers/aws/live/context.hpp"

namespace nodesmith::aws {

// Something that ran out. An empty field stands for any.
struct CapacityShortage {
  std::string capacity_type;
  std::string type;
  std::string zone;
  std::string placement_group;
  std::string subnet;

  auto operator<=>(const CapacityShortage&) const = default;
};

// The families whose vCPUs count against one quota of the account, over all zones.
[[nodiscard]] std::string quota_group(std::string_view capacity_type, std::string_view type);

// What EC2 has left, as far as launches and lookups have shown: offerings and subnets that ran out, vCPU
// quotas that were reached, zones under a zonal shift, and the free instances of reservations. Catalogs mark
// the rest as unavailable. EC2 does not say when capacity is back, so a shortage simply expires.
class Ec2Availability {
 public:
  explicit Ec2Availability(AwsContext& context) : context_(context) {}

  // Rises when a catalog may have to change.
  [[nodiscard]] std::uint64_t version() const { return version_; }

  void mark_unavailable(const CapacityShortage& shortage);  // For three minutes from now.
  // The quota refused an instance of so many vCPUs.
  void mark_over_quota(const std::string& capacity_type, const std::string& group, int vcpus);
  [[nodiscard]] bool has_shortages() const { return !shortages_.empty() || !withdrawn_from_.empty(); }
  [[nodiscard]] bool is_sold_out(std::string_view capacity_type, const TypeFacts& type,
                                 const std::string& zone, const std::string& placement_group) const;

  void set_shifted_zones(std::set<std::string> zone_ids);
  [[nodiscard]] bool is_shifted(const std::string& zone_id) const { return shifted_.contains(zone_id); }

  // The instances that a capacity reservation has free.
  void set_available(const std::string& reservation, int count);
  [[nodiscard]] int available(const std::string& reservation) const { return available_.get(reservation); }

  void set_free_addresses(const std::string& subnet, std::int64_t count) { free_addresses_[subnet] = count; }
  void take_addresses(const std::string& subnet, std::int64_t count) { free_addresses_[subnet] -= count; }
  // Of those in the zone that have not run out, the one with the most free addresses; null if there is none.
  [[nodiscard]] const Subnet* best_subnet(std::span<const Subnet> subnets, const std::string& zone) const;

 private:
  using Quota = std::pair<std::string, std::string>;  // A capacity type and a group.

  void change();
  void withdraw_sizes(const Quota& quota, int least_vcpus, Duration lifetime);

  AwsContext& context_;
  std::uint64_t version_ = 0;
  std::map<CapacityShortage, int> shortages_;           // How many reports of each have yet to expire.
  std::map<Quota, std::multiset<int>> withdrawn_from_;  // Sizes in vCPUs, each until its time is up.
  std::set<std::string> shifted_;
  SortedMap<int> available_;
  SortedMap<std::int64_t> free_addresses_;
};

}  // namespace nodesmith::aws
