"""The main job on real input: Argo CD, installed for high availability, under the chart's defaults."""

import history
from crds import SHARED, needs_shared
from live_cluster import names
from mirror import TRIAL
from objects import expression, kwok_class, merged, node_pool
from sandboxes import EDITION
from scenario import label_of

from nodesmith._local.control_plane import file_flag

REPLICAS = {"argocd-redis-ha": 3, "argocd-redis-ha-haproxy": 3, "argocd-repo-server": 2, "argocd-server": 2}
PODS = sum(REPLICAS.values()) + 4  # Four more workloads have one each.


def pool_for_any_pod(trial):
    """The pools of the other trials are tainted, so this is the only one that Argo CD can use."""
    name = f"{trial.name}-main"
    trial.create(merged(kwok_class(nodeRegistrationDelay="5s"), {"metadata": {"name": name}}))
    template = {"metadata": {"labels": {TRIAL: trial.name}}, "spec": {"nodeClassRef": {"name": name}}}
    linux = expression("kubernetes.io/os", "In", "linux")  # Not all of its pods say so.
    return trial.create(merged(node_pool(name, [linux]), {"spec": {"template": template}}))


def roll(trial, reason):
    """Waits until the nodes that there are now have gone, all for that reason, and all is Ready again."""
    old = trial.nodes()
    assert len(old) >= 3
    trial.wait_for(f"{names(old)} to go", lambda: set(names(old)).isdisjoint(names(trial.nodes())), 600)
    trial.wait_for("every pod to be Ready", lambda: len(trial.ready()) == PODS)
    evicted = [pod for pod in trial.evicted() if pod["spec"]["nodeName"] in names(old)]
    ran_there = history.firsts(trial.changes(), "Pod", lambda pod: pod["spec"].get("nodeName") in names(old))
    assert names(evicted) == names(change.obj for change in ran_there)
    for pod in evicted:
        trial.wait_to_be_told("Evicted", reason, pod)


@needs_shared
def test_argo_cd_keeps_a_ready_replica_while_every_node_is_rolled_by_drift_and_by_expiry(trial):
    trial.habits.pod_start = 30
    pool = pool_for_any_pod(trial)
    manifests = file_flag(SHARED / "data" / "manifests" / "argo-cd")
    trial.site.cluster.plane.kubectl("create", f"--namespace={trial.name}", manifests)
    trial.settle(PODS, seconds=300)
    assert {app: len(trial.ready(app)) for app in REPLICAS} == REPLICAS

    with trial.keeping_ready(dict.fromkeys(REPLICAS, 1)):
        trial.drift(pool, expireAfter="4m")
        roll(trial, "Drifted")
        assert all(label_of(node, EDITION) for node in trial.nodes())
        roll(trial, "Expired")
