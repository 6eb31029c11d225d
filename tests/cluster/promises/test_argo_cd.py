"""The main job on real input: Argo CD, installed for high availability, under the chart's defaults."""

import history
from live_cluster import names
from mirror import SANDBOX
from objects import expression, kwok_class, merged, node_pool
from sandboxes import EDITION
from scenario import label_of

from nodesmith._local.control_plane import file_flag
from shared_data import SHARED, needs_shared

REPLICAS = {"argocd-redis-ha": 3, "argocd-redis-ha-haproxy": 3, "argocd-repo-server": 2, "argocd-server": 2}
PODS = sum(REPLICAS.values()) + 4  # Four more workloads have one each.


def pool_for_any_pod(sandbox):
    """The pools of the other sandboxes are tainted, so this is the only one that Argo CD can use."""
    name = f"{sandbox.name}-main"
    sandbox.create(merged(kwok_class(nodeRegistrationDelay="5s"), {"metadata": {"name": name}}))
    template = {"metadata": {"labels": {SANDBOX: sandbox.name}}, "spec": {"nodeClassRef": {"name": name}}}
    linux = expression("kubernetes.io/os", "In", "linux")  # Not all of its pods say so.
    return sandbox.create(merged(node_pool(name, [linux]), {"spec": {"template": template}}))


def roll(sandbox, reason):
    """Waits until the nodes that there are now have gone, all for that reason, and all is Ready again."""
    old = sandbox.nodes()
    assert len(old) >= 3
    sandbox.wait_for(f"{names(old)} to go", lambda: set(names(old)).isdisjoint(names(sandbox.nodes())), 600)
    sandbox.wait_for("every pod to be Ready", lambda: len(sandbox.ready()) == PODS)
    evicted = [pod for pod in sandbox.evicted() if pod["spec"]["nodeName"] in names(old)]
    ran_there = history.firsts(
        sandbox.changes(), "Pod", lambda pod: pod["spec"].get("nodeName") in names(old)
    )
    assert names(evicted) == names(change.obj for change in ran_there)
    for pod in evicted:
        sandbox.wait_to_be_told("Evicted", reason, pod)


@needs_shared
def test_argo_cd_keeps_a_ready_replica_while_every_node_is_rolled_by_drift_and_by_expiry(sandbox):
    sandbox.behaviour.pod_start = 30
    pool = pool_for_any_pod(sandbox)
    manifests = file_flag(SHARED / "data" / "manifests" / "argo-cd")
    sandbox.testbed.cluster.plane.kubectl("create", f"--namespace={sandbox.name}", manifests)
    sandbox.settle(PODS, seconds=300)
    assert {app: len(sandbox.ready(app)) for app in REPLICAS} == REPLICAS

    with sandbox.keeping_ready(dict.fromkeys(REPLICAS, 1)):
        sandbox.drift(pool, expireAfter="4m")
        roll(sandbox, "Drifted")
        assert all(label_of(node, EDITION) for node in sandbox.nodes())
        roll(sandbox, "Expired")
