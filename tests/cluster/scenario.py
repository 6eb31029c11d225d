"""The instance types, pools and steps that the controller's tests share."""

import contextlib
import json

import objects
from live_cluster import HOLD, name_of, taint_keys
from objects import merged

from nodesmith._local.api import ApiError

INSTANCE_TYPE = "node.kubernetes.io/instance-type"
HASH = "karpenter.sh/nodepool-hash"
BOOTING = {"key": "example.com/booting", "effect": "NoSchedule"}
# The next replica need not wait 15 s for the Lease of one that was killed.
NO_ELECTION = "--disable-leader-election"

# The only type. With 3.9 CPUs allocatable, it holds three pods of one CPU.
BOX = objects.instance_type(
    "box",
    {"cpu": "4", "memory": "16Gi"},
    {(zone, kind): price for zone in "abc" for kind, price in {"on-demand": 0.2, "spot": 0.1}.items()},
)


def install(cluster, catalog=(BOX,), dry_run=False, **settings):
    cluster.install(
        kwok={"instanceTypes": json.dumps(catalog)}, dryRun=dry_run, settings={"keepApart": False, **settings}
    )


def pool(disruption=None, **template):
    """It is not consolidated unless `disruption` says so."""
    spec = {"disruption": disruption or {"consolidateAfter": "Never"}}
    return merged(
        objects.node_pool("default"), {"spec": spec | {"template": {"spec": {"taints": None, **template}}}}
    )


def label_of(obj, key):
    return obj["metadata"].get("labels", {}).get(key)


def pods_by_label(cluster, key):
    """The label's value on each pod's node, sorted."""
    values = {name_of(node): label_of(node, key) for node in cluster.nodes()}
    return sorted(values[pod["spec"]["nodeName"]] for pod in cluster.pods())


def held_nodes(cluster):
    return [node for node in cluster.nodes() if HOLD in taint_keys(node)]


def end_boots(cluster):
    """Plays what lifts the startup taint. A node that changes meanwhile is left for the next call."""
    for node in cluster.nodes():
        if BOOTING["key"] in taint_keys(node):
            node["spec"]["taints"] = [one for one in node["spec"]["taints"] if one["key"] != BOOTING["key"]]
            with contextlib.suppress(ApiError):
                cluster.api.replace(node)


def boot_and_settle(cluster, pods, seconds=90):
    cluster.wait_for(f"{pods} pods to run", lambda: end_boots(cluster) or cluster.is_at_rest(pods), seconds)


def successes(cluster, verb, resource):
    """The names in the controllers' successful writes of one sort."""
    return [name for done, _, name, code in cluster.writes(resource) if done == verb and code < 300]


def scale(cluster, deployment, replicas):
    cluster.api.patch(deployment, {"spec": {"replicas": replicas}})
