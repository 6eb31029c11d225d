#include <algorithm>
#include <map>
#include <set>
#include <string>

#include "verifier/audit.hpp"
#include "verifier/usage.hpp"

namespace nodesmith::verifier {
namespace {

PodUsage daemon_usage(const AuditedHost& host) {
  PodUsage usage;
  for (const Daemon* daemon : host.daemons) usage.add(daemon->shape);
  return usage;
}

void report_shortage(Audit& audit, const AuditedHost& host, const std::string& name, Amount needed) {
  audit.report(host.name, ": needs ", format_amount(name, needed), " ", name, " but may use ",
               format_amount(name, usable(*host.allocatable, name, audit.options.headroom_percent)));
}

void check_fit_on_new_node(Audit& audit, const AuditedHost& host) {
  const PodUsage pods = usage_of(audit.problem, host.placed);
  const PodUsage daemons = daemon_usage(host);
  if (const auto name = short_resource(*host.allocatable, pods, daemons, audit.options.headroom_percent))
    report_shortage(audit, host, *name, pods.requests.get(*name) + daemons.requests.get(*name));
}

// As in kube-scheduler, a node that is overcommitted in one resource still takes pods that ask for none of
// it.
void check_fit_on_existing_node(Audit& audit, const AuditedHost& host) {
  const Problem& problem = audit.problem;
  const PodUsage bound = usage_of(problem, host.bound);
  const PodUsage daemons = daemon_usage(host);
  PodUsage arrived;
  for (const PodIndex pod : host.bound) {
    if (problem.pods[pod].daemon) arrived.add(problem.shape_of(pod));
  }
  const PodUsage placed = usage_of(problem, host.placed);
  for (const auto& [name, amount] : placed.requests) {
    const Amount kept = std::max<Amount>(0, daemons.requests.get(name) - arrived.requests.get(name));
    const Amount needed = amount + bound.requests.get(name) + kept;
    if (needed > usable(*host.allocatable, name, audit.options.headroom_percent))
      report_shortage(audit, host, name, needed);
  }
}

void check_pod_accepts_host(Audit& audit, PodIndex pod, const AuditedHost& host) {
  const PodShape& shape = audit.problem.shape_of(pod);
  const auto report = [&](const auto&... parts) {
    audit.report(audit.problem.full_name(pod), " on ", host.name, ": ", parts...);
  };
  if (!shape.unschedulable_reason.empty()) report("no node can take it: ", shape.unschedulable_reason);
  if (const Taint* taint = barring_taint(shape.tolerations, host.taints))
    report("does not tolerate ", describe(*taint));
  if (!shape.accepts(host.labels, host.name)) report("its node selector or node affinity does not match");
  for (const Volume& volume : shape.volumes) {
    if (!any_matches(volume.reachable_from, host.labels, host.name))
      report("cannot reach one of its volumes");
  }
}

void check_ports(Audit& audit, const AuditedHost& host) {
  std::vector<HostPort> taken = usage_of(audit.problem, host.bound).ports;
  if (host.existing == nullptr || !host.existing->initialized) {
    const PodUsage daemons = daemon_usage(host);
    taken.insert(taken.end(), daemons.ports.begin(), daemons.ports.end());
  }
  for (const PodIndex pod : host.placed) {
    const std::vector<HostPort>& wanted = audit.problem.shape_of(pod).host_ports;
    if (const HostPort* port = clashing_port(wanted, taken))
      audit.report(audit.problem.full_name(pod), " on ", host.name, ": host port ", port->port, " is taken");
    taken.insert(taken.end(), wanted.begin(), wanted.end());
  }
}

// Only a driver that the plan attaches more volumes to can be to blame.
void check_attach_limits(Audit& audit, const AuditedHost& host) {
  std::vector<PodIndex> everyone = host.bound;
  everyone.insert(everyone.end(), host.placed.begin(), host.placed.end());
  const SortedMap<Amount> before = attachments_of(audit.problem, host.bound);
  const SortedMap<Amount> after = attachments_of(audit.problem, everyone);
  for (const auto& [driver, limit] : *host.attach_limits) {
    if (after.get(driver) > std::max(limit, before.get(driver)))
      audit.report(host.name, ": attaches ", after.get(driver), " volumes of ", driver,
                   ", past its limit of ", limit);
  }
}

struct VolumeUse {
  bool single_pod = false;
  bool one_zone = false;
  bool single_node = false;
  std::set<PodIndex> bound;
  std::set<PodIndex> placed;
  std::set<std::string> bound_zones;
  std::set<std::string> placed_zones;
  std::set<Index> bound_nodes;  // Of the pods that are not terminating.
  std::set<Index> placed_nodes;
};

// Whether the placed pods go beyond the nodes or zones of the bound ones, or with none bound beyond one.
bool strays(const auto& bound, const auto& placed) {
  return bound.empty() ? placed.size() > 1 : !std::ranges::includes(bound, placed);
}

}  // namespace

void check_hosts(Audit& audit) {
  for (const AuditedHost& host : audit.hosts) {
    if (host.placed.empty()) continue;
    if (host.existing == nullptr) {
      check_fit_on_new_node(audit, host);
    } else {
      if (host.existing->deleting) audit.report(host.name, ": it is being deleted, and takes no pods");
      check_fit_on_existing_node(audit, host);
    }
    for (const PodIndex pod : host.placed) check_pod_accepts_host(audit, pod, host);
    check_ports(audit, host);
    check_attach_limits(audit, host);
  }
}

void check_shared_volumes(Audit& audit) {
  std::map<std::string, VolumeUse> uses;
  for (PodIndex pod = 0; pod < audit.problem.pods.size(); ++pod) {
    if (audit.host_of[pod] == kNone) continue;
    const PodShape& shape = audit.problem.shape_of(pod);
    const bool placed = audit.problem.pods[pod].is_pending();
    for (const Volume& volume : shape.volumes) {
      if (volume.claim.empty()) continue;
      VolumeUse& use = uses[concat(shape.namespace_name, "/", volume.claim)];
      use.single_pod = use.single_pod || volume.single_pod;
      use.one_zone = use.one_zone || volume.settles_in_one_zone;
      use.single_node = use.single_node || volume.single_node;
      (placed ? use.placed : use.bound).insert(pod);
      if (placed || !audit.problem.pods[pod].terminating)
        (placed ? use.placed_nodes : use.bound_nodes).insert(audit.host_of[pod]);
      (placed ? use.placed_zones : use.bound_zones)
          .insert(audit.hosts[audit.host_of[pod]].labels.get(label::kZone));
    }
  }
  for (const auto& [name, use] : uses) {
    if (use.single_pod && !use.placed.empty() && use.placed.size() + use.bound.size() > 1)
      audit.report("claim ", name, " is for a single pod, but has ", use.placed.size() + use.bound.size());
    if (use.single_node && strays(use.bound_nodes, use.placed_nodes))
      audit.report("claim ", name, " attaches to one node, but is used on more");
    if (use.one_zone && strays(use.bound_zones, use.placed_zones))
      audit.report("claim ", name, " is used in more than one zone");
  }
}

}  // namespace nodesmith::verifier
