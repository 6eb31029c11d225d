"""The chart's pod runs under one real kubelet, and registers, fills and drains the node of another."""

import contextlib
import json
import os

import chart
import images
import pytest
from guests import Guest, machine_files
from live_cluster import HOLD, USER, name_of, names, taint_keys
from objects import deployment, expression, kwok_class, make
from scenario import INSTANCE_TYPE, pool

from nodesmith._local.api import holds
from nodesmith._local.control_plane import ControlPlane

RUNS = int(os.environ.get("NODESMITH_KUBELET_RUNS", "1"))
PATIENCE = 600  # Emulation is slow.
WORKLOADS = ["api", "queue", "web"]
UNREGISTERED = {"key": "karpenter.sh/unregistered", "effect": "NoExecute"}
AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["RequestReceived"],
    "rules": [
        {
            "level": "RequestResponse",
            "verbs": ["create", "update", "patch", "delete"],
            "resources": [{"resources": ["nodes", "pods", "pods/*"]}],
        }
    ],
}
API_SERVER_FLAGS = {
    "authorization-mode": "Node,RBAC",
    "enable-admission-plugins": "NodeRestriction",
    "kubelet-preferred-address-types": "ExternalDNS",  # No node has one, so it dials none.
    "audit-policy-file": "audit.json",
    "audit-log-path": "audit.log",
}


class Cluster:
    """The node `system` is for the controller. `worker` is Ready from the start, with no NodeClaim yet."""

    def __init__(self, plane, system, worker):
        self.plane, self.api, self.system, self.worker = plane, plane.api, system, worker

    def wait_for(self, what, probe):
        def checked():
            self.system.check_running()
            self.worker.check_running()
            return probe()

        return self.plane.wait_for(what, checked, PATIENCE)

    def pods(self, namespace="default"):
        return self.api.items("v1", "Pod", namespace)

    def node_claims(self):
        return self.api.items("karpenter.sh/v1", "NodeClaim")

    def ready_nodes(self):
        return names(node for node in self.api.items("v1", "Node") if holds(node, "Ready"))

    def writes(self, resource, subresource=None):
        """The successful ones, by anyone, as audit events."""
        with (self.plane.folder / "audit.log").open() as log:
            events = [json.loads(line) for line in log if line.endswith("}\n")]
        return [
            event
            for event in events
            if (event["objectRef"]["resource"], event["objectRef"].get("subresource"))
            == (resource, subresource)
            and event["objectRef"].get("namespace") != chart.NAMESPACE
            and event["responseStatus"]["code"] < 300
        ]

    def report(self):
        tables = self.plane.kubectl("get", "nodeclaims,nodes,pods,events", "--all-namespaces")
        logs = [self.system.log, self.worker.log, self.system.pod_log]
        return "\n".join([tables, *(f"--- {log}\n{log.read_text(errors='replace')[-6000:]}" for log in logs)])


@pytest.fixture(scope="session")
def built():
    machine = machine_files()
    return machine, images.sleeper_image(machine / "initramfs/busybox"), images.controller_image()


@pytest.fixture
def cluster(built, tmp_path):
    machine, sleeper, controller = built
    (tmp_path / "audit.json").write_text(json.dumps(AUDIT_POLICY))
    with contextlib.ExitStack() as stack:
        plane = stack.enter_context(
            ControlPlane(
                tmp_path,
                api_server_flags=API_SERVER_FLAGS,
                fake_kubelets=False,
                real_nodes=["system", "worker"],
            )
        )
        system = Guest("system", machine, plane, {images.SLEEPER: sleeper, images.CONTROLLER: controller})
        stack.callback(system.stop)
        worker = Guest("worker", machine, plane, {images.SLEEPER: sleeper}, [UNREGISTERED])
        stack.callback(worker.stop)
        running = Cluster(plane, system, worker)
        yield running
        print(running.report())  # Shown if the test failed.


def install_chart(cluster):
    restricted = {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}
    cluster.api.create(make("v1", "Namespace", chart.NAMESPACE, metadata=restricted))
    image = {"repository": images.CONTROLLER, "tag": images.TAG, "pullPolicy": "Never"}
    values = json.dumps({"provider": "kwok", "replicas": 1, "image": image})
    chart.helm("install", "nodesmith", chart.CHART, "-f-", stdin=values, kubeconfig=cluster.plane.kubeconfig)
    cluster.wait_for(
        "the chart's pod", lambda: any(holds(pod, "Ready") for pod in cluster.pods(chart.NAMESPACE))
    )


def workload(name):
    """It selects a label that the node gets only as it is registered."""
    made = deployment(name, 1, cpu="200m", nodeSelector={"karpenter.sh/nodepool": "default"})
    [container] = made["spec"]["template"]["spec"]["containers"]
    container |= {"image": f"{images.SLEEPER}:{images.TAG}", "imagePullPolicy": "Never"}
    return made


def launch_worker(cluster):
    """Returns its NodeClaim.

    Like a cloud controller, the test gives the Node its provider id late. The node is then Ready the moment
    that it is registered, and a pod bound at once can reach the kubelet before its new labels and taints do.
    """
    for name in WORKLOADS:
        cluster.api.create(workload(name))
    cluster.wait_for(
        "the pods", lambda: sum("conditions" in pod["status"] for pod in cluster.pods()) == len(WORKLOADS)
    )
    cluster.api.create(kwok_class({"nodesmith.io/never-register": "100%"}))
    cluster.api.create(pool(requirements=[expression(INSTANCE_TYPE, "In", "c-1x-amd64-linux")]))
    [node_claim] = cluster.wait_for(
        "a launch",
        lambda: [node_claim for node_claim in cluster.node_claims() if holds(node_claim, "Launched")],
    )
    cluster.api.patch(
        make("v1", "Node", "worker"), {"spec": {"providerID": node_claim["status"]["providerID"]}}
    )
    return node_claim


def was_held_at(cluster, time):
    versions = [
        event["responseObject"]
        for event in cluster.writes("nodes")
        if event["objectRef"]["name"] == "worker" and event["requestReceivedTimestamp"] < time
    ]
    return HOLD in taint_keys(max(versions, key=lambda node: int(node["metadata"]["resourceVersion"])))


def pods_in(events, user):
    return sorted({event["objectRef"]["name"] for event in events if event["user"]["username"] == user})


@pytest.mark.parametrize("run", range(1, RUNS + 1))
def test_pods_are_bound_under_the_hold_and_their_node_is_drained(cluster, run):
    cluster.wait_for("both nodes", lambda: cluster.ready_nodes() == ["system", "worker"])
    install_chart(cluster)
    node_claim = launch_worker(cluster)
    cluster.wait_for(
        "the pods to run", lambda: sum(holds(pod, "Ready") for pod in cluster.pods()) == len(WORKLOADS)
    )

    # A pod that the kubelet refused would have been replaced.
    pods = names(cluster.pods())
    assert len([event for event in cluster.writes("pods") if event["verb"] == "create"]) == len(WORKLOADS)
    bindings = cluster.writes("pods", "binding")
    assert pods_in(bindings, USER) == pods
    assert all(was_held_at(cluster, binding["requestReceivedTimestamp"]) for binding in bindings)
    worker = make("v1", "Node", "worker")
    cluster.wait_for("the hold to end", lambda: not taint_keys(cluster.api.read(worker)))

    cluster.api.delete(node_claim)
    cluster.wait_for("the node to go", lambda: "worker" not in names(cluster.api.items("v1", "Node")))
    cluster.wait_for("the NodeClaim to go", lambda: name_of(node_claim) not in names(cluster.node_claims()))
    assert pods_in(cluster.writes("pods", "eviction"), USER) == pods
    # Each pod stopped of its own accord, and the kubelet had said so before its Node was deleted for good.
    gone = max(
        event["requestReceivedTimestamp"]
        for event in cluster.writes("nodes")
        if event["user"]["username"] == USER
    )
    stops = [
        event
        for event in cluster.writes("pods", "status")
        if event["responseObject"]["status"]["phase"] == "Succeeded"
        and event["requestReceivedTimestamp"] < gone
    ]
    assert pods_in(stops, "system:node:worker") == pods

    [controller] = cluster.pods(chart.NAMESPACE)
    assert [status["restartCount"] for status in controller["status"]["containerStatuses"]] == [0]
