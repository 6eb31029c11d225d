#include "providers/aws/classes/availability.hpp"

#include <algorithm>

namespace nodesmith::aws {
namespace {

constexpr Duration kLifetime = std::chrono::minutes(3);

}  // namespace

// As the quotas of EC2 are named: `All G and VT Spot Instance Requests`, `Running On-Demand HPC
// instances`.
std::string quota_group(std::string_view capacity_type, std::string_view type) {
  const std::string_view category = type.substr(0, type.find_first_of("-0123456789"));
  if (category == "g" || category == "gr" || category == "vt") return "g";
  // For spot, each generation from P5 on has a quota of its own.
  if (category == "p" && capacity_type == capacity_type::kSpot && type >= "p5")
    return std::string(type.substr(0, 2));
  for (const std::string_view own : {"dl", "f", "hpc", "inf", "p", "trn", "u", "x"}) {
    if (category == own) return std::string(own);
  }
  return "standard";
}

void Ec2Availability::change() {
  ++version_;
  context_.announce_change();
}

void Ec2Availability::mark_unavailable(const CapacityShortage& shortage) {
  if (++shortages_[shortage] == 1) change();
  context_.clock.after(kLifetime, [this, shortage] {
    if (--shortages_.at(shortage) > 0) return;
    shortages_.erase(shortage);
    change();
  });
}

// Smaller sizes may still fit, and get a try. If a smaller spot size fails too, the whole group goes for a
// while, so that pods get on-demand nodes without a descent through every size. The limit outlasts that, so
// that pods which can only have spot go on descending afterwards.
void Ec2Availability::mark_over_quota(const std::string& capacity_type, const std::string& group, int vcpus) {
  const Quota quota(capacity_type, group);
  if (capacity_type != capacity_type::kSpot) return withdraw_sizes(quota, vcpus, kLifetime);
  const auto earlier = withdrawn_from_.find(quota);
  if (earlier != withdrawn_from_.end() && vcpus < *earlier->second.begin())
    withdraw_sizes(quota, 0, kLifetime);
  withdraw_sizes(quota, vcpus, 2 * kLifetime);
}

void Ec2Availability::withdraw_sizes(const Quota& quota, int least_vcpus, Duration lifetime) {
  std::multiset<int>& sizes = withdrawn_from_[quota];
  if (sizes.empty() || least_vcpus < *sizes.begin()) change();
  sizes.insert(least_vcpus);
  context_.clock.after(lifetime, [this, quota, least_vcpus] {
    std::multiset<int>& left = withdrawn_from_.at(quota);
    left.erase(left.find(least_vcpus));
    if (left.empty() || least_vcpus < *left.begin()) change();
    if (left.empty()) withdrawn_from_.erase(quota);
  });
}

bool Ec2Availability::is_sold_out(std::string_view capacity_type, const TypeFacts& type,
                                  const std::string& zone, const std::string& placement_group) const {
  if (!has_shortages()) return false;
  const std::string capacity(capacity_type);
  const auto sizes = withdrawn_from_.find({capacity, quota_group(capacity, type.name)});
  if (sizes != withdrawn_from_.end() && type.vcpus >= *sizes->second.begin()) return true;
  return shortages_.contains({capacity}) || shortages_.contains({capacity, type.name, zone}) ||
         (!placement_group.empty() && shortages_.contains({capacity, type.name, zone, placement_group}));
}

void Ec2Availability::set_shifted_zones(std::set<std::string> zone_ids) {
  if (zone_ids == shifted_) return;
  shifted_ = std::move(zone_ids);
  change();
}

void Ec2Availability::set_available(const std::string& reservation, int count) {
  count = std::max(count, 0);
  if (std::exchange(available_[reservation], count) != count) change();
}

const Subnet* Ec2Availability::best_subnet(std::span<const Subnet> subnets, const std::string& zone) const {
  const Subnet* best = nullptr;
  for (const Subnet& subnet : subnets) {
    if (subnet.zone != zone || shortages_.contains({.subnet = subnet.id})) continue;
    if (best == nullptr || free_addresses_.get(subnet.id) > free_addresses_.get(best->id)) best = &subnet;
  }
  return best;
}

}  // namespace nodesmith::aws
