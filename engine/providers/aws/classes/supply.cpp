#include "providers/aws/classes/supply.hpp"

#include <algorithm>
#include <utility>

namespace nodesmith::aws {

void Supply::change() {
  ++version_;
  context_.announce_change();
}

void Supply::note(const Shortage& shortage) {
  constexpr Duration kLifetime = std::chrono::minutes(3);
  if (shortages_.insert_or_assign(shortage, context_.clock.now() + kLifetime).second) change();
  context_.clock.after(kLifetime, [this, shortage] {
    const auto at = shortages_.find(shortage);
    if (at == shortages_.end() || at->second > context_.clock.now() + std::chrono::seconds(1)) return;
    shortages_.erase(at);
    change();
  });
}

bool Supply::is_sold_out(std::string_view capacity_type, const std::string& type, const std::string& zone,
                         const std::string& placement_group) const {
  if (shortages_.empty()) return false;
  const std::string capacity(capacity_type);
  return shortages_.contains({capacity}) || shortages_.contains({capacity, type, zone}) ||
         (!placement_group.empty() && shortages_.contains({capacity, type, zone, placement_group}));
}

void Supply::set_shifted_zones(std::set<std::string> zone_ids) {
  if (zone_ids == shifted_) return;
  shifted_ = std::move(zone_ids);
  change();
}

void Supply::set_room(const std::string& reservation, int room) {
  room = std::max(room, 0);
  if (std::exchange(rooms_[reservation], room) != room) change();
}

const Subnet* Supply::best_subnet(std::span<const Subnet> subnets, const std::string& zone) const {
  const Subnet* best = nullptr;
  for (const Subnet& subnet : subnets) {
    if (subnet.zone != zone || shortages_.contains({.subnet = subnet.id})) continue;
    if (best == nullptr || free_addresses_.get(subnet.id) > free_addresses_.get(best->id)) best = &subnet;
  }
  return best;
}

}  // namespace nodesmith::aws
