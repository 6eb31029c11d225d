"""Whatever interrupts a scale-up, no machine is leaked or doubled, no hold is left and every pod runs."""

import signal
import time

import chart
import pytest
from live_cluster import names
from objects import deployment, kwok_class, make
from scenario import BOOTING, NO_ELECTION, boot_and_settle, held_nodes, install, pool, scale, successes

WEB = deployment("web", 24)
SLOW_CLASS = kwok_class({"nodesmith.io/launch-delay": "1s"}, nodeRegistrationDelay="1s")
LEASE = make("coordination.k8s.io/v1", "Lease", "karpenter-leader-election", chart.NAMESPACE)


@pytest.fixture
def scaling_up(cluster):
    """24 pods wait for 8 nodes, which launch slowly and boot when the test lets them."""
    install(cluster)
    cluster.create(SLOW_CLASS, pool(startupTaints=[BOOTING]), WEB)
    cluster.wait_for("the pods", lambda: sum("conditions" in pod["status"] for pod in cluster.pods()) == 24)
    return cluster


def assert_nothing_was_wasted(cluster, nodes):
    assert len(cluster.nodes()) == nodes
    for resource, present in [("nodes", cluster.nodes()), ("nodeclaims", cluster.node_claims())]:
        # A subset, since an API server that is killed may not log its last requests.
        assert set(successes(cluster, "create", resource)) <= set(names(present))


def launched(cluster):
    return [
        node_claim for node_claim in cluster.node_claims() if node_claim.get("status", {}).get("providerID")
    ]


def test_a_scale_up_survives_a_kill_at_each_stage(scaling_up):
    cluster = scaling_up
    stages = {
        "a NodeClaim": cluster.node_claims,
        "a machine": lambda: launched(cluster),
        "a held node": lambda: held_nodes(cluster),
    }
    for stage, reached in stages.items():
        controller = cluster.start(NO_ELECTION)
        cluster.wait_for(stage, reached)
        cluster.stop(controller, signal.SIGKILL)
    assert held_nodes(cluster)

    cluster.start(NO_ELECTION)
    boot_and_settle(cluster, 24)
    assert_nothing_was_wasted(cluster, 8)


# An API server that is starting denies requests until it has read its roles.
@pytest.mark.expects_refusals
def test_a_scale_up_survives_a_restart_of_the_api_server(scaling_up):
    cluster = scaling_up
    cluster.start(NO_ELECTION)
    cluster.wait_for("a NodeClaim", cluster.node_claims)
    cluster.plane.stop_api_server()
    time.sleep(2)  # The launches end meanwhile, and cannot be written down.
    cluster.plane.start_api_server()
    boot_and_settle(cluster, 24)

    scale(cluster, WEB, 27)  # Only a watch that came back sees this.
    boot_and_settle(cluster, 27)
    assert_nothing_was_wasted(cluster, 9)


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL], ids=["stopped", "killed"])
def test_the_standby_finishes_the_scale_up_of_the_leader(scaling_up, how):
    cluster = scaling_up
    leader = cluster.start()
    cluster.wait_for("a NodeClaim", cluster.node_claims)
    standby = cluster.start()
    cluster.wait_for("eight held nodes", lambda: len(held_nodes(cluster)) == 8)
    assert "leader_election_master_status" in standby.metrics()
    assert not leads(standby)
    assert leads(leader)
    holder = cluster.api.read(LEASE)["spec"]["holderIdentity"]

    assert cluster.stop(leader, how) == (0 if how == signal.SIGTERM else -how)
    boot_and_settle(cluster, 24)
    assert leads(standby)
    assert cluster.api.read(LEASE)["spec"]["holderIdentity"] != holder
    assert_nothing_was_wasted(cluster, 8)


def leads(controller):
    lines = controller.metrics().splitlines()
    return any(line.startswith("leader_election_master_status") and line.endswith(" 1") for line in lines)


def test_a_clean_stop_lifts_the_holds(scaling_up):
    """Karpenter would not, if it took over next."""
    cluster = scaling_up
    controller = cluster.start()
    cluster.wait_for("eight held nodes", lambda: len(held_nodes(cluster)) == 8)

    assert cluster.stop(controller) == 0
    assert not held_nodes(cluster)
