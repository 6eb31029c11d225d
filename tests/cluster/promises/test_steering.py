"""The real ReplicaSet controller follows our deletion costs, so nodes empty without an eviction."""

import pytest
from live_cluster import name_of, taint_keys
from testbeds import LARGE

pytestmark = pytest.mark.testbed("alone")
COST = "controller.kubernetes.io/pod-deletion-cost"


def test_scale_downs_empty_the_chosen_nodes(sandbox):
    """Unsteered, a ReplicaSet takes its pods from the fullest nodes, and would empty none."""
    sandbox.pool(LARGE, disruption={"consolidationPolicy": "WhenEmpty", "consolidateAfter": "0s"})
    web = sandbox.deployment("web", 36, "2500m")
    sandbox.settle(36)
    assert len(sandbox.nodes()) == 12
    # Within one interval, the scale-up would cancel the scale-down.
    sandbox.pause(300)
    sandbox.scale(web, 35)

    def marked():
        return [pod for pod in sandbox.pods() if COST in pod["metadata"].get("annotations", {})]

    sandbox.wait_for("five victims", lambda: len(marked()) == 5, 900)
    chosen = {name_of(node) for node in sandbox.nodes() if "nodesmith.io/emptying" in taint_keys(node)}
    before = {name_of(node) for node in sandbox.nodes()}

    sandbox.scale(web, 29)
    sandbox.wait_for("two nodes to go", lambda: len(sandbox.nodes()) == 10 and len(sandbox.pods()) == 29)
    # To keep the replicas apart, some victims may be on other nodes.
    assert (before - {name_of(node) for node in sandbox.nodes()}) & chosen
    assert not sandbox.evicted()
