#include <algorithm>
#include <map>
#include <set>

#include "model/device_allocator.hpp"
#include "verifier/audit.hpp"

namespace nodesmith::verifier {
namespace {

constexpr int kMostOrderSteps = 20'000;

DeviceAllocator allocator_for(const AuditedHost& host, const InstanceType& type) {
  DeviceAllocator node(type);
  for (const Daemon* daemon : host.daemons) node.allocate(daemon->shape);
  return node;
}

// The first pod that does not get its devices, if any.
PodIndex first_refused(const Problem& problem, DeviceAllocator node, const std::vector<PodIndex>& pods) {
  const auto refused =
      std::ranges::find_if(pods, [&](PodIndex pod) { return !node.allocate(problem.shape_of(pod)); });
  return refused != pods.end() ? *refused : kNone;
}

// Reorders `pods` so that each gets its devices, if it finds how.
bool find_device_order(const Problem& problem, const DeviceAllocator& node, std::span<PodIndex> pods,
                       int& steps) {
  std::set<ShapeIndex> tried;
  for (PodIndex& pod : pods) {
    if (!tried.insert(problem.pods[pod].shape).second) continue;
    DeviceAllocator after = node;
    if (--steps < 0 || !after.allocate(problem.shape_of(pod))) return false;
    std::swap(pods.front(), pod);
    if (find_device_order(problem, after, pods.subspan(1), steps)) return true;
    std::swap(pods.front(), pod);
  }
  return pods.empty();
}

// The hosts' devices, and their placed pods that have claims.
class DeviceAudit {
 public:
  DeviceAudit(const Audit& audit, const std::vector<PodIndex>& order)
      : audit_(audit), pods_(audit.hosts.size()) {
    std::vector<PodIndex> all = order;
    for (const AuditedHost& host : order.empty() ? std::span(audit.hosts) : std::span<const AuditedHost>())
      all.insert(all.end(), host.placed.begin(), host.placed.end());
    for (const PodIndex pod : all) {
      if (problem_.pods[pod].is_pending() && audit.host_of[pod] != kNone &&
          !problem_.shape_of(pod).claims.empty())
        pods_[audit.host_of[pod]].push_back(pod);
    }
    if (std::ranges::any_of(pods_, [](const auto& pods) { return !pods.empty(); }))
      existing_ = allocators_of_nodes(problem_);
  }

  [[nodiscard]] const std::vector<PodIndex>& pods_on(Index host) const { return pods_[host]; }
  [[nodiscard]] std::span<const DeviceAllocator> existing() const { return existing_; }

  [[nodiscard]] const InstanceType& type_of(Index host, Index type) const {
    return problem_.pools[audit_.hosts[host].planned->launch->pool].catalog->types[type];
  }
  [[nodiscard]] DeviceAllocator start_of(Index host) const {
    const AuditedHost& it = audit_.hosts[host];
    return it.planned != nullptr ? allocator_for(it, type_of(host, it.planned->launch->instance_type))
                                 : existing_[NodeIndex(host)];
  }
  // The host's pods in an order that works, if the given one does not and another is found.
  [[nodiscard]] std::vector<PodIndex> best_order(Index host, const DeviceAllocator& node) const {
    std::vector<PodIndex> pods = pods_[host];
    int steps = kMostOrderSteps;
    if (first_refused(problem_, node, pods) != kNone) find_device_order(problem_, node, pods, steps);
    return pods;
  }

 private:
  const Audit& audit_;
  const Problem& problem_ = audit_.problem;
  std::vector<std::vector<PodIndex>> pods_;
  IndexedVector<NodeIndex, DeviceAllocator> existing_;
};

void check_shared_claims(Audit& audit, const DeviceAudit& devices) {
  const Problem& problem = audit.problem;
  std::map<DeviceAllocator::ClaimName, std::set<Index>> allocated_on;
  for (NodeIndex node = 0; node < devices.existing().size(); ++node) {
    for (const DeviceAllocation& allocation : problem.nodes[node].allocations) {
      const DeviceAllocator::ClaimName name(allocation.namespace_name, allocation.claim);
      if (!problem.nodes[node].deleting && devices.existing()[node].claims().contains(name))
        allocated_on[name].insert(node);
    }
  }
  for (const bool placed : {false, true}) {
    for (PodIndex pod = 0; pod < problem.pods.size(); ++pod) {
      const Index host = audit.host_of[pod];
      if (host == kNone || problem.pods[pod].is_pending() != placed || problem.pods[pod].terminating)
        continue;
      for (const auto& [name, wanted] : problem.shape_of(pod).claims) {
        if (name.empty() || wanted.requests.empty()) continue;
        std::set<Index>& hosts = allocated_on[{problem.shape_of(pod).namespace_name, name}];
        if (!placed || hosts.empty()) hosts.insert(host);
        if (hosts.contains(host)) continue;
        audit.report(problem.full_name(pod), " is on ", audit.hosts[host].name, ", but its ResourceClaim ",
                     name, " is allocated on ", audit.hosts[*hosts.begin()].name);
      }
    }
  }
}

}  // namespace

void check_devices(Audit& audit) {
  const Problem& problem = audit.problem;
  const DeviceAudit devices(audit, audit.plan.placement_order);
  bool has_claims = false;
  for (Index at = 0; at < audit.hosts.size(); ++at) {
    if (devices.pods_on(at).empty()) continue;
    has_claims = true;
    const auto refused_by = [&](const DeviceAllocator& node) {
      return first_refused(
          problem, node,
          audit.plan.placement_order.empty() ? devices.best_order(at, node) : devices.pods_on(at));
    };
    const AuditedHost& host = audit.hosts[at];
    if (const PodIndex pod = refused_by(devices.start_of(at)); pod != kNone) {
      audit.report(host.name, ": the devices that ", problem.full_name(pod), " claims are not free");
      continue;
    }
    for (const Index option :
         host.planned != nullptr ? *host.planned->instance_type_options : std::vector<Index>()) {
      if (refused_by(allocator_for(host, devices.type_of(at, option))) != kNone)
        audit.report(host.name, ": option ", devices.type_of(at, option).name,
                     " lacks the devices that its pods claim");
    }
  }
  if (has_claims) check_shared_claims(audit, devices);
}

void reorder_for_devices(const Audit& audit, std::vector<PodIndex>& order) {
  const DeviceAudit devices(audit, order);
  std::map<PodIndex, PodIndex> replacements;
  for (Index at = 0; at < audit.hosts.size(); ++at) {
    if (devices.pods_on(at).empty()) continue;
    const std::vector<PodIndex> better = devices.best_order(at, devices.start_of(at));
    for (std::size_t turn = 0; turn < better.size(); ++turn)
      replacements[devices.pods_on(at)[turn]] = better[turn];
  }
  for (PodIndex& pod : order) {
    if (const auto other = replacements.find(pod); other != replacements.end()) pod = other->second;
  }
}

}  // namespace nodesmith::verifier
