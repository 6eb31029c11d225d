"""Asks the real kube-scheduler whether it would put each pod where a plan does.

Pods are made from the templates as written, so their defaults come from the real API server.
"""

import copy
from dataclasses import dataclass

import objects
from objects import ATTACH_LIMIT, BIND_COMPLETED, HOSTNAME, ZONE, expression, make

from nodesmith._local.control_plane import wait_for

PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"
ONLY_NODE_AFFINITY = {"disabled": [{"name": "*"}], "enabled": [{"name": "NodeAffinity"}]}
# Every filter stays on, so a pod lands on the one node that it prefers exactly if that node passes them all.
SCHEDULER_PROFILE = {
    "percentageOfNodesToScore": 100,
    "plugins": {
        "preScore": ONLY_NODE_AFFINITY,
        "score": ONLY_NODE_AFFINITY,
        "postFilter": {"disabled": [{"name": "*"}]},
    },
}
# In an order in which each finds those that it needs.
APPLIED_KINDS = (
    "PriorityClass",
    "RuntimeClass",
    "LimitRange",
    "StorageClass",
    "CSINode",
    "PersistentVolume",
    "PersistentVolumeClaim",
    "Node",
    "Pod",
)


@dataclass
class Cluster:
    """The input of a plan."""

    catalog: list
    manifests: list

    def of_kind(self, *kinds):
        return [obj for kind in kinds for obj in self.manifests if obj["kind"] == kind]

    def find(self, name, *kinds):
        return next(obj for obj in self.of_kind(*kinds) if obj["metadata"]["name"] == name)


class RefusedError(Exception):
    """kube-scheduler did not put a pod on its planned node."""


def prepare(api):
    """Once for a control plane: without a controller manager, a namespace cannot be deleted."""
    api.create(make("v1", "Namespace", "other"))


def replay(api, cluster, plan):
    """Raises RefusedError for the first pod that does not land as planned. Leaves nothing behind."""
    with Stage(api) as stage:
        for obj in cluster.of_kind(*APPLIED_KINDS):
            stage.apply(obj)
        for entry in plan["newNodes"]:
            launch(stage, cluster, entry)
        node_of = {
            pod: entry["name"] for entry in plan["newNodes"] + plan["existingNodes"] for pod in entry["pods"]
        }
        assert sorted(plan["placementOrder"]) == sorted(node_of)
        pods = [replica(stage, cluster, name) for name in plan["placementOrder"]]
        stage.wait_until_seen()
        for name, (pod, new_pvcs) in zip(plan["placementOrder"], pods, strict=True):
            stage.schedule(pod, node_of[name], new_pvcs)


def launch(stage, cluster, entry):
    """Creates a planned node and its daemon pods, by KWOK's rules for the allocatable."""
    resources = dict(
        next(kind for kind in cluster.catalog if kind["name"] == entry["instanceType"])["resources"]
    )
    attach_limit = int(resources.pop(ATTACH_LIMIT, 0))
    resources["cpu"] = f"{int(resources['cpu']) * 1000 - 100}m"
    resources["memory"] = f"{int(resources['memory'].removesuffix('Gi')) * 1024 - 10}Mi"
    taints = cluster.find(entry["nodePool"], "NodePool")["spec"]["template"]["spec"]["taints"]
    parts = objects.node(entry["name"], entry["labels"], {"pods": "110", **resources}, taints, attach_limit)
    for obj in parts + daemon_pods(cluster, parts[-1]):
        stage.apply(obj)


def pod_from(owner, name):
    template = copy.deepcopy(owner["spec"]["template"])
    return make(
        "v1",
        "Pod",
        name,
        owner["metadata"]["namespace"],
        metadata=template["metadata"],
        spec=template["spec"],
    )


def daemon_pods(cluster, node):
    """The daemons here have at most a node selector, and tolerate everything or nothing."""
    pods = []
    tainted = any(taint["effect"] != "PreferNoSchedule" for taint in node["spec"]["taints"])
    for daemon in cluster.of_kind("DaemonSet"):
        name, spec = daemon["metadata"]["name"], daemon["spec"]["template"]["spec"]
        if spec.get("nodeSelector", {}).items() <= node["metadata"]["labels"].items() and (
            spec.get("tolerations") or not tainted
        ):
            pod = pod_from(daemon, f"{name}-on-{node['metadata']['name']}")
            pod["metadata"]["ownerReferences"] = [
                {"apiVersion": "apps/v1", "kind": "DaemonSet", "name": name, "uid": name, "controller": True}
            ]
            pod["spec"]["nodeName"] = node["metadata"]["name"]
            pods.append(pod)
    return pods


def replica(stage, cluster, full_name):
    """The pod that a workload's controller would make, and the PVCs that it has created for it."""
    name = full_name.partition("/")[2]
    owner = cluster.find(name.rpartition("-")[0], "Deployment", "StatefulSet")
    pod = pod_from(owner, name)
    pvcs = []
    for template in owner["spec"].get("volumeClaimTemplates", []):
        pvc = f"{template['metadata']['name']}-{name}"
        pod["spec"].setdefault("volumes", []).append(objects.mount(pvc))
        pvcs.append(
            stage.apply(
                make("v1", "PersistentVolumeClaim", pvc, pod["metadata"]["namespace"], spec=template["spec"])
            )
        )
    return pod, pvcs


def preferring(pod, node_name):
    pod = copy.deepcopy(pod)
    spec = pod["spec"]
    spreads = spec.get("topologySpreadConstraints", [])
    spec["topologySpreadConstraints"] = [
        one for one in spreads if one["whenUnsatisfiable"] == "DoNotSchedule"
    ]
    for rules in spec.setdefault("affinity", {}).values():
        rules.pop(PREFERRED, None)
    preference = {"weight": 100, "preference": {"matchExpressions": [expression(HOSTNAME, "In", node_name)]}}
    spec["affinity"].setdefault("nodeAffinity", {})[PREFERRED] = [preference]
    return pod


class Stage:
    """The objects of one replay, which are deleted on leaving its context."""

    def __init__(self, api):
        self._api = api
        self._created = []

    def __enter__(self):
        return self

    def __exit__(self, error_type, *_):
        # Ctrl-C stops the servers too, and a failure to reach them would hide it from pytest.
        while self._created and error_type is not KeyboardInterrupt:
            self._api.delete(self._created.pop())

    def apply(self, obj):
        obj = copy.deepcopy(obj)
        terminating = obj["metadata"].pop("deletionTimestamp", None)
        created = self._api.create(obj)
        self._created.append(created)
        if terminating:
            self._api.delete(created, grace_seconds=3600)
        return created

    def wait_until_seen(self):
        """The scheduler hears of each kind in order, so it knows all once it can use the newest of each.

        The marker's node has no label that a rule speaks of, and no other pod tolerates it.
        """
        name = f"marker-{self._api.request('GET', '/api/v1/nodes?limit=1')['metadata']['resourceVersion']}"
        [node] = objects.node(name, {}, {"pods": "1"}, [{"key": "marker", "effect": "NoSchedule"}])
        node["metadata"]["labels"] = {"marker": name}
        for obj in [*objects.bound_pvc(name, "kube-system"), node]:
            self.apply(obj)
        spec = {
            "containers": [objects.container()],
            "nodeSelector": {"marker": name},
            "tolerations": [{"key": "marker", "operator": "Exists"}],
            "volumes": [objects.mount(name)],
        }
        pod = self.apply(make("v1", "Pod", name, "kube-system", spec=spec))
        wait_for("the scheduler to catch up", lambda: self._api.read(pod)["spec"].get("nodeName"))

    def schedule(self, pod, node_name, new_pvcs):
        pod = self.apply(preferring(pod, node_name))

        def decision():
            for pvc in new_pvcs:
                self._provision(self._api.read(pvc))
            now = self._api.read(pod)
            refusals = [
                one["message"]
                for one in now["status"].get("conditions", [])
                if one.get("reason") == "Unschedulable"
            ]
            return now["spec"].get("nodeName") or "".join(refusals)

        outcome = wait_for(f"a decision on {pod['metadata']['name']}", decision)
        if outcome != node_name:
            raise RefusedError(f"{pod['metadata']['name']} was planned for {node_name}, but got: {outcome}")

    def _provision(self, pvc):
        """Plays the CSI driver, once the scheduler has chosen a node for the PVC."""
        metadata = pvc["metadata"]
        node_name = metadata.get("annotations", {}).get("volume.kubernetes.io/selected-node")
        if not node_name or pvc["spec"].get("volumeName"):
            return
        zone = self._api.read(make("v1", "Node", node_name))["metadata"]["labels"].get(ZONE)
        volume = self.apply(objects.bound_pvc(metadata["name"], metadata["namespace"], zone)[0])
        metadata["annotations"] |= BIND_COMPLETED
        pvc["spec"]["volumeName"] = volume["metadata"]["name"]
        self._api.replace(pvc)
