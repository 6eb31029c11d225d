#include "controller/disruption/waiting_daemons.hpp"

#include "base/text.hpp"
#include "controller/state/pods.hpp"

namespace nodesmith::controller {
namespace {

using namespace std::chrono_literals;

// Its old pod may still be stopping, or kube-scheduler may preempt for it.
constexpr Duration kPatience = 1min;
constexpr Duration kDaemonWaitMemory = 1h;

}  // namespace

std::map<std::string, std::vector<std::string>> WaitingDaemons::by_host() {
  const Time now = context_.now();
  std::erase_if(waits_, [now](const auto& entry) { return now > entry.second.last + kDaemonWaitMemory; });
  expects_more_ = false;
  std::map<std::string, std::vector<std::string>> daemons;
  for (const PodPtr& pod : context_.cache.pods_on("")) {
    const NodePtr node =
        pod->is_daemon() && pod->unschedulable && !pod->meta.deleted && pod->nominated_node.empty()
            ? context_.cache.nodes.find(pod->daemon_node)
            : nullptr;
    const Host host = node ? host_of(context_.cache, node) : Host();
    if (!host.node_claim || host.is_going() || !context_.settings.safeguards.renews_nodes ||
        fits_in(free_on(*node, context_), context_.shapes.of(*pod)->shape.requests))
      continue;
    if (now < pod->meta.created + kPatience) {
      expects_more_ = true;
      continue;
    }
    const std::string name = concat(pod->meta.namespace_name, '/', pod->spec->owner_name);
    DaemonWait& wait = waits_.try_emplace(name, DaemonWait{now}).first->second;
    wait.last = now;
    context_.events.warn(host, "NoRoomForDaemonSet",
                         concat("The node is too full for the pod of DaemonSet ", name), 15min);
    // A later node was planned with room for it, and another would fare no better.
    if (host.node_claim->meta.created < std::chrono::floor<std::chrono::seconds>(wait.first))
      daemons[host.id()].push_back(name);
  }
  return daemons;
}

}  // namespace nodesmith::controller
