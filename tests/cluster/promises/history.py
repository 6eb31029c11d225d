"""What a sandbox's changes show when they are replayed in order. Unlike polling, this misses no moment."""

import collections

from kubelets import app_of
from live_cluster import is_leaving, name_of

from nodesmith._local.api import condition, holds


def serves(pod, nodes):
    """A pod stays Ready for a minute after its node has gone, but serves nobody. `nodes` is by name."""
    node = nodes.get(pod["spec"].get("nodeName"), {})
    return holds(pod, "Ready") and not is_leaving(pod) and holds(node, "Ready")


def moments(changes):
    """Yields each change with the pods and the nodes, by name, just after it."""
    present = collections.defaultdict(dict)
    for change in changes:
        of_kind = present[change.obj["kind"]]
        of_kind[name_of(change.obj)] = change.obj
        if change.is_gone:
            del of_kind[name_of(change.obj)]
        yield change, present["Pod"], present["Node"]


def fewest_ready(changes, app, since):
    return min(
        sum(app_of(pod) == app and serves(pod, nodes) for pod in pods.values())
        for change, pods, nodes in moments(changes)
        if change.revision >= since
    )


def firsts(changes, kind, is_wanted=lambda _: True):
    """For each object of that kind, the first change after which it was as wanted."""
    found = {}
    for change in changes:
        if change.obj["kind"] == kind and is_wanted(change.obj):
            found.setdefault(change.obj["metadata"]["uid"], change)
    return list(found.values())


def _ended_by(changes, reason):
    return firsts(changes, "Pod", lambda pod: condition(pod, "DisruptionTarget").get("reason") == reason)


def evictions(changes):
    """Of all pods but those of DaemonSets."""
    return [one for one in _ended_by(changes, "EvictionByEvictionAPI") if not is_daemon(one.obj)]


def preempted(changes):
    return [name_of(one.obj) for one in _ended_by(changes, "PreemptionByScheduler")]


def is_daemon(pod):
    return any(owner["kind"] == "DaemonSet" for owner in pod["metadata"].get("ownerReferences", []))


def _millicores(quantity):
    return int(quantity[:-1]) if quantity.endswith("m") else 1000 * int(quantity)


def overcommitted(changes):
    """The nodes whose pods have at some moment requested more CPU than there is."""
    found = set()
    for change, pods, nodes in moments(changes):
        name = change.obj["spec"].get("nodeName")
        if name not in nodes:
            continue
        requested = sum(
            _millicores(container["resources"].get("requests", {}).get("cpu", "0"))
            for pod in pods.values()
            if pod["spec"].get("nodeName") == name and pod["status"]["phase"] not in ("Succeeded", "Failed")
            for container in pod["spec"]["containers"]
        )
        if requested > _millicores(nodes[name]["status"]["allocatable"]["cpu"]):
            found.add(name)
    return sorted(found)
