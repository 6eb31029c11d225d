"""`advise --cluster` against a real API server, under the read-only role of the manual."""

import json
import subprocess
import sys
from pathlib import Path

import objects
import pytest
import yaml
from crds import read_crds
from live_cluster import ACCOUNT, LiveCluster, audited_plane
from objects import container, make

from nodesmith._local.api import path_of
from nodesmith._local.control_plane import CRDS

ROLE = Path(__file__).resolve().parents[2] / "deploy" / "read-only-role.yaml"
GROUPS = {
    "eks": ("eks.amazonaws.com/nodegroup", "m5.2xlarge", "eu-west-1a", 0.428),
    "aks": ("kubernetes.azure.com/agentpool", "Standard_D8s_v5", "westeurope-1", 0.46),
    "gke": ("cloud.google.com/gke-nodepool", "e2-standard-8", "us-central1-a", 0.268046),
}


@pytest.fixture(scope="module")
def plane(installed_programs, tmp_path_factory):
    """With no controller manager, so the nodes stay as they are written."""
    with audited_plane(tmp_path_factory.mktemp("advised-plane"), bare=True) as made:
        made.api.create(yaml.safe_load(ROLE.read_text()))
        subject = {"kind": "ServiceAccount", **ACCOUNT["metadata"]}
        role = {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole", "name": "nodesmith-read-only"}
        made.api.create(
            make(
                "rbac.authorization.k8s.io/v1",
                "ClusterRoleBinding",
                "reader",
                subjects=[subject],
                roleRef=role,
            )
        )
        request = {"spec": {"expirationSeconds": 3600}}
        token = made.api.request("POST", f"{path_of(ACCOUNT)}/token", request)["status"]["token"]
        made.write_kubeconfig(made.folder / "reader", token)
        yield made


@pytest.fixture
def cluster(plane, tmp_path):
    live = LiveCluster(plane, tmp_path)
    yield live
    live.clear()


def bring_up(cluster, manager):
    key, instance_type, zone, _ = GROUPS[manager]
    labels = {key: "main", "node.kubernetes.io/instance-type": instance_type, objects.ZONE: zone}
    owner = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "name": "web", "uid": "web", "controller": True}
    for at in range(3):
        spec = {"nodeName": f"n{at}", "containers": [container(resources={"requests": {"cpu": "500m"}})]}
        cluster.create(*objects.node(f"n{at}", labels, {"cpu": "7820m", "memory": "26Gi", "pods": "50"}))
        cluster.create(
            make("v1", "Pod", f"web-{at}", "default", metadata={"ownerReferences": [owner]}, spec=spec)
        )


def advise(cluster):
    flags = ["--cluster", f"--kubeconfig={cluster.plane.folder / 'reader'}", "--output=json"]
    done = subprocess.run(
        [sys.executable, "-m", "nodesmith", "advise", *flags], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout), done.stderr


@pytest.mark.parametrize("manager", GROUPS)
def test_it_prices_node_groups_and_only_reads(cluster, manager):
    bring_up(cluster, manager)
    advice, _ = advise(cluster)
    assert advice["hourlyCostNow"] == pytest.approx(3 * GROUPS[manager][3])
    assert advice["hourlyCostAfter"] < advice["hourlyCostNow"] / 2
    assert cluster.requests()
    assert cluster.writes() == cluster.refusals() == []

    ours = read_crds(CRDS)
    accepted = [entry for entry in advice["proposal"]["manifests"] if entry["kind"] in ours]
    assert accepted
    for entry in accepted:
        cluster.api.create(entry, dry_run=True)


def test_a_kind_that_is_denied_is_named_and_no_failure(cluster):
    bring_up(cluster, "eks")
    role = yaml.safe_load(ROLE.read_text())
    cluster.api.replace(role | {"rules": [rule for rule in role["rules"] if rule["apiGroups"] != ["policy"]]})
    try:
        cluster.plane.wait_for(
            "the role to be in force", lambda: "poddisruptionbudgets" in advise(cluster)[1].lower()
        )
        assert advise(cluster)[0]["hourlyCostNow"] == pytest.approx(3 * 0.428)
    finally:
        cluster.api.replace(role)
