#include "solver/compile/compiled_devices.hpp"

#include <algorithm>

namespace nodesmith::solver {

std::shared_ptr<const CompiledDevices> CompiledDevices::of(const Problem& problem, const Census& census) {
  const auto has_claims = [](const Census::ShapeCount& entry) { return !entry.shape->claims.empty(); };
  if (std::ranges::none_of(std::span(census.entries).first(census.pending_entries), has_claims))
    return nullptr;
  return std::make_shared<const CompiledDevices>(problem, census);
}

CompiledDevices::CompiledDevices(const Problem& problem, const Census& census)
    : demand_of_entry_(census.entries.size(), kNone),
      first_daemon_(census.first_daemon),
      nodes_(allocators_of_nodes(problem)) {
  add_demands(census);
  add_layouts(problem);
  dimensions_ = device_dimensions(claims_, layouts_);
  states_.reserve(layouts_.size());
  for (DeviceLayout& layout : layouts_) {
    // A daemon gets its devices only if it can have all of them, which no dimension says.
    for (const Index demand : std::span(demand_of_entry_).subspan(first_daemon_))
      layout.order_matters |= demand != kNone &&
                              DeviceAllocator(layout.allocator).allocate(*demands_[demand].shape) &&
                              !layout.allocator.devices().devices.empty();
    order_matters_ = order_matters_ || layout.order_matters;
    states_.push_back(layout.allocator);
  }
  add_matches();
}

void CompiledDevices::add_demands(const Census& census) {
  Numbering claim_numbers;
  Interner<std::pair<std::vector<Index>, std::vector<DeviceAllocator::ClaimName>>> demand_numbers;
  for (Index entry = 0; entry < census.entries.size(); ++entry) {
    const PodShape& shape = *census.entries[entry].shape;
    if (shape.claims.empty() || (entry >= census.pending_entries && entry < first_daemon_)) continue;
    std::vector<Index> claims;
    std::vector<DeviceAllocator::ClaimName> names;
    for (const ResourceClaim& claim : shape.claims) {
      claims.push_back(claim_numbers.number(hash_of(claim.devices),
                                            [&](Index at) { return *claims_[at] == claim.devices; }));
      slot_at(claims_, claims.back()) = &claim.devices;
      names.emplace_back(claim.name.empty() ? "" : shape.namespace_name, claim.name);
      if (!claim.name.empty()) names_.insert(names.back());
    }
    demand_of_entry_[entry] = demand_numbers.intern({claims, names});
    slot_at(demands_, demand_of_entry_[entry]) = {&shape, std::move(claims)};
  }
}

void CompiledDevices::add_layouts(const Problem& problem) {
  DeviceLayouts layouts(claims_, names_);
  const bool plugins_matter = std::ranges::any_of(
      claims_, [](const DeviceClaim* claim) { return !claim->extended_resource.empty(); });
  // Most types and nodes have no devices.
  Index of_none = kNone;
  const auto add = [&](const DeviceAllocator& node) {
    const bool has_none = !plugins_matter && node.devices().devices.empty() && node.claims().empty();
    if (!has_none) return layouts.add(node);
    if (of_none == kNone) of_none = layouts.add(node);
    return of_none;
  };
  for (const NodePool& pool : problem.pools) {
    std::vector<Index>& of_types = layouts_of_types_[pool.catalog.get()];
    for (const InstanceType& type : std::span(pool.catalog->types).subspan(of_types.size()))
      of_types.push_back(add(DeviceAllocator(type)));
  }
  layout_of_node_.resize(nodes_.size());
  std::ranges::transform(nodes_, layout_of_node_.begin(), add);
  layouts_ = std::move(layouts).take();
}

void CompiledDevices::add_matches() {
  Interner<std::vector<Index>> matched_layouts;
  std::vector<std::vector<Index>> matched_by(layouts_.size());
  for (DeviceDemand& demand : demands_) {
    std::vector<Index> matched;
    for (Index layout = 0; layout < layouts_.size(); ++layout) {
      if (matches(layout, *demand.shape)) matched.push_back(layout);
    }
    const std::size_t known = matched_layouts.size();
    demand.matches = matched_layouts.intern(matched);
    if (demand.matches != known) continue;
    for (const Index layout : matched) matched_by[layout].push_back(demand.matches);
  }
  std::map<std::vector<Index>, Index> first_alike;
  site_layouts_.reserve(layouts_.size());
  for (Index layout = 0; layout < layouts_.size(); ++layout) {
    site_layouts_.push_back(layouts_[layout].order_matters
                                ? layout
                                : first_alike.try_emplace(matched_by[layout], layout).first->second);
  }
}

bool CompiledDevices::matches(Index layout, const PodShape& shape) const {
  const DeviceAllocator& node = layouts_[layout].allocator;
  return std::ranges::all_of(shape.claims, [&](const ResourceClaim& claim) {
    return (!claim.name.empty() && node.claims().contains({shape.namespace_name, claim.name})) ||
           solver::matches(node, claim.devices);
  });
}

std::span<const Index> CompiledDevices::claims_of(Index entry) const {
  return demand_of(entry) == kNone ? std::span<const Index>() : demands_[demand_of(entry)].claims;
}

Amount CompiledDevices::available(Index layout, std::size_t dimension, std::span<const Index> daemons) const {
  Amount left = dimensions_[dimension].of_layout[layout];
  if (daemons.empty() || !layouts_[layout].order_matters) return left;
  DeviceAllocator node = layouts_[layout].allocator;
  for (const Index daemon : daemons) {
    const Index demand = demand_of(first_daemon_ + daemon);
    if (demand == kNone || !node.allocate(*demands_[demand].shape)) continue;
    for (const Index claim : demands_[demand].claims) left -= dimensions_[dimension].of_claim[claim];
  }
  return std::max<Amount>(left, 0);
}

Index CompiledDevices::next_state(Index state, Index demand) const {
  const auto [known, is_new] = transitions_.try_emplace({state, demand}, kNone);
  if (!is_new) return known->second;
  DeviceAllocator next = states_[state];
  if (!next.allocate(*demands_[demand].shape)) return kNone;
  if (next == states_[state]) return known->second = state;
  states_.push_back(std::move(next));
  return known->second = static_cast<Index>(states_.size() - 1);
}

Index CompiledDevices::after_daemons(Index state, std::span<const Index> daemons) const {
  const std::scoped_lock lock(mutex_);
  for (const Index daemon : daemons) {
    const Index demand = demand_of(first_daemon_ + daemon);
    if (const Index next = state == kNone || demand == kNone ? kNone : next_state(state, demand);
        next != kNone)
      state = next;
  }
  return state;
}

int CompiledDevices::how_many_allocate(Index state, std::span<const Index> earlier, Index demand,
                                       int wanted) const {
  const std::scoped_lock lock(mutex_);
  for (const Index other : earlier) {
    state = next_state(state, other);
    if (state == kNone) return 0;
  }
  for (int pods = 0; pods < wanted; ++pods) {
    const Index next = next_state(state, demand);
    if (next == kNone) return pods;
    if (std::exchange(state, next) == next) break;
  }
  return wanted;
}

}  // namespace nodesmith::solver
