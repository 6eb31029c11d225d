"""Nodes are removed and replaced on the real control plane. A consolidation waits 15 s before it acts."""

import json
import subprocess
import sys

import pytest
from live_cluster import is_leaving, name_of, names, taint_keys
from objects import deployment, kwok_class
from scenario import install, label_of, pool, scale, successes

AT_ONCE = {"consolidateAfter": "0s"}


def disrupted(cluster):
    return [
        node for node in cluster.nodes() if is_leaving(node) or "karpenter.sh/disrupted" in taint_keys(node)
    ]


def settle_on(cluster, nodes, pods):
    cluster.wait_for(
        f"{nodes} nodes", lambda: len(cluster.nodes()) == nodes and cluster.is_at_rest(pods), 120
    )


@pytest.fixture
def half_empty(cluster):
    """Two nodes, each with one pod of `web`. Either could hold both."""
    install(cluster)
    cluster.start()
    filler = deployment("filler", 2, cpu="2500m")
    cluster.create(kwok_class(), pool(AT_ONCE), filler, deployment("web", 2))
    settle_on(cluster, nodes=2, pods=4)
    scale(cluster, filler, 0)
    settle_on(cluster, nodes=2, pods=2)
    return cluster


def test_an_empty_node_goes(cluster):
    install(cluster)
    cluster.start()
    web = deployment("web", 2, cpu="3")
    cluster.create(kwok_class(), pool({**AT_ONCE, "consolidationPolicy": "WhenEmpty"}), web)
    settle_on(cluster, nodes=2, pods=2)

    scale(cluster, web, 1)
    settle_on(cluster, nodes=1, pods=1)
    assert not cluster.writes("pods/eviction")


def test_two_half_empty_nodes_become_one(half_empty):
    before = names(half_empty.nodes())
    settle_on(half_empty, nodes=1, pods=2)

    assert name_of(half_empty.nodes()[0]) in before
    assert len(set(successes(half_empty, "create", "pods/eviction"))) == 1


def test_a_rolling_update_during_a_consolidation_finishes(half_empty):
    cluster = half_empty
    cluster.wait_for("the consolidation to start", lambda: disrupted(cluster))
    cluster.api.patch(
        deployment("web", 2), {"spec": {"template": {"metadata": {"labels": {"version": "2"}}}}}
    )

    cluster.wait_for(
        "the new pods", lambda: [label_of(pod, "version") for pod in cluster.running()] == ["2", "2"]
    )
    settle_on(cluster, nodes=1, pods=2)


def test_a_changed_template_replaces_the_nodes_within_budget(cluster):
    install(cluster)
    cluster.start()
    general = pool({"consolidateAfter": "Never", "budgets": [{"nodes": "2"}]})
    cluster.create(kwok_class(), general, deployment("web", 4, cpu="3"))
    settle_on(cluster, nodes=4, pods=4)
    at_once = set()

    def replaced():
        at_once.add(len(disrupted(cluster)))
        return [label_of(node, "release") for node in cluster.nodes()] == ["2"] * 4 and cluster.is_at_rest(4)

    cluster.api.patch(general, {"spec": {"template": {"metadata": {"labels": {"release": "2"}}}}})
    cluster.wait_for("four new nodes", replaced, 120)
    assert max(at_once) in (1, 2)
    assert len(successes(cluster, "create", "nodeclaims")) == 8


def test_consolidate_on_the_cluster_and_on_its_snapshot_agree(half_empty):
    cluster = half_empty
    cluster.stop(cluster.controllers[0])

    def nodesmith(*arguments):
        command = [sys.executable, "-m", "nodesmith", *arguments]
        return subprocess.run(
            command, cwd=cluster.folder, stdout=subprocess.PIPE, text=True, check=True
        ).stdout

    def consolidation(*source):
        flags = ["--instance-types=instance-types.json", "--no-keep-apart", "--output=json"]
        return json.loads(nodesmith("consolidate", *source, *flags)) | {"stats": None}

    connection = f"--kubeconfig={cluster.plane.kubeconfig}"
    nodesmith("snapshot", connection, "snapshot.json")
    live = consolidation("--cluster", connection)
    assert live == consolidation("-f", "snapshot.json")
    assert len(live["removedNodes"]) == 1
    assert (live["hourlyCostBefore"], live["hourlyCostAfter"]) == pytest.approx((0.2, 0.1))
