"""Consolidation loses no work, makes no move that saves nothing, and does remove the nodes that are idle."""

import itertools

import pytest
from live_cluster import is_leaving, name_of
from objects import container, make
from testbeds import GPU, LARGE, MEDIUM, SMALL, WITH_GPU

from nodesmith._local.api import path_of
from nodesmith._local.kubelets import ready_condition

pytestmark = pytest.mark.testbed("calm")
WHEN_EMPTY = {"consolidationPolicy": "WhenEmpty", "consolidateAfter": "0s"}


def test_no_node_is_swapped_for_its_twin(sandbox):
    """Each pool can lose a node by moving one pod."""
    web, ci = sandbox.pool(MEDIUM, name="web"), sandbox.pool(SMALL, name="ci")
    sandbox.deployment("web-a", 1, "1200m", pool=web)
    sandbox.deployment("ci-a", 1, "450m", pool=ci)
    fillers = [
        sandbox.deployment("web-filler", 1, "2600m", pool=web),
        sandbox.deployment("ci-filler", 1, "1400m", pool=ci),
    ]
    sandbox.settle(4)
    sandbox.deployment("web-b", 1, "1200m", pool=web)
    sandbox.singles("ci", 2, "450m", pool=ci)
    sandbox.settle(7)
    for filler in fillers:
        sandbox.scale(filler, 0)
    sandbox.settle(5)
    assert sandbox.node_claims_made() == 4

    sandbox.consolidate(web)
    sandbox.consolidate(ci)
    sandbox.wait_for("two nodes", lambda: len(sandbox.nodes()) == 2 and len(sandbox.ready()) == 5, 300)
    assert (sandbox.node_claims_made(), len(sandbox.evicted())) == (4, 2)


def assert_the_pod_keeps_its_node(sandbox, pool, why):
    sandbox.settle(1)
    [pod] = sandbox.pods()

    sandbox.consolidate(pool, SMALL, LARGE)
    words = f"pod {sandbox.name}/{name_of(pod)}"
    sandbox.wait_for(
        "a decision", lambda: sandbox.evicted() or sandbox.was_told("DisruptionBlocked", words), 300
    )
    sandbox.pause(40)  # Longer than a round and the validation of its move.
    assert not sandbox.evicted()
    assert sandbox.node_claims_made() == 1
    assert sandbox.was_told("DisruptionBlocked", why)


def test_a_running_job_keeps_its_node(sandbox):
    pool = sandbox.pool(LARGE)
    sandbox.job("backup", "1")
    assert_the_pod_keeps_its_node(sandbox, pool, "would lose its work")


def test_a_pod_with_no_owner_keeps_its_node(sandbox):
    pool = sandbox.pool(LARGE)
    sandbox.create(make("v1", "Pod", "notebook", sandbox.name, spec=sandbox.pod_spec("1")))
    assert_the_pod_keeps_its_node(sandbox, pool, "has no owner")


def test_a_dead_node_does_not_use_up_the_budget_for_good(sandbox):
    sandbox.pool(SMALL, disruption=WHEN_EMPTY)
    web = sandbox.deployment("web", 3, "1500m", terminationGracePeriodSeconds=1)
    sandbox.settle(3)

    # The node lifecycle controller would mark the pod only if it had already seen the node Ready.
    dead = sandbox.nodes()[0]
    [pod] = [one for one in sandbox.pods() if one["spec"]["nodeName"] == name_of(dead)]
    for obj in (dead, pod):
        sandbox.api.patch(obj, {"status": {"conditions": [ready_condition(False)]}}, "status")
    sandbox.wait_for("its owner to notice", lambda: sandbox.api.read(web)["status"].get("readyReplicas") == 2)
    sandbox.scale(web, 1)
    sandbox.wait_for("one node", lambda: len(sandbox.nodes()) == len(sandbox.ready()) == 1, 300)


def test_a_node_that_only_waits_for_a_pod_to_stop_names_it_and_frees_the_budget(sandbox):
    sandbox.behaviour.pod_stop["slow"] = 43200
    sandbox.pool(SMALL, disruption=WHEN_EMPTY)
    web = sandbox.deployment("web", 2, "1500m")
    slow = sandbox.deployment("slow", 1, "1500m", terminationGracePeriodSeconds=43200)
    sandbox.settle(3)
    [pod] = sandbox.pods("slow")

    sandbox.scale(slow, 0)
    sandbox.wait_for("its node to be deleted", lambda: any(map(is_leaving, sandbox.nodes())))
    sandbox.scale(web, 0)
    sandbox.wait_for("the empty nodes to go", lambda: len(sandbox.nodes()) == 1, 240)
    sandbox.wait_to_be_told("AwaitingPodTermination", f"{sandbox.name}/{name_of(pod)}")
    assert sandbox.api.read(pod)["metadata"]["deletionGracePeriodSeconds"] == 43200


def test_short_jobs_keep_no_idle_node(sandbox):
    sandbox.behaviour.job_length = 3
    sandbox.pool(SMALL, disruption=WHEN_EMPTY | {"consolidateAfter": "30s"})
    web = sandbox.deployment("web", 3, "1500m")
    sandbox.settle(3)

    sandbox.scale(web, 1)
    for number in itertools.count():
        if len(sandbox.nodes()) == 1:
            break
        assert number < 35, "idle nodes stay for as long as Jobs come"
        sandbox.job(f"job-{number}", "100m")
        sandbox.pause(7)
    assert not sandbox.evicted()
    assert sandbox.node_claims_made() == 3
    assert sandbox.was_told("ConsolidationDeferred", "consolidateAfter")


@pytest.mark.testbed("defaults")
def test_an_empty_node_goes_while_pods_are_landing_elsewhere(sandbox):
    pool, slow = sandbox.pool(SMALL, disruption=WHEN_EMPTY), sandbox.pool(SMALL, name="slow")
    sandbox.delay_nodes(slow, 120)
    web = sandbox.deployment("web", 1, "1", pool=pool)
    sandbox.settle(1)
    sandbox.deployment("late", 1, "1", pool=slow)
    sandbox.wait_for("a launch", lambda: sandbox.node_claims(slow))

    sandbox.scale(web, 0)
    sandbox.wait_for("the empty node to go", lambda: not sandbox.nodes(pool), 240)
    assert not sandbox.nodes(slow), "the empty node has waited for the other pool's launch"


@pytest.mark.testbed("scheduler")
def test_a_node_whose_gpu_a_device_class_serves_goes_once_it_is_empty(sandbox):
    sandbox.behaviour.unreported_resource = GPU
    sandbox.pool(WITH_GPU, disruption=WHEN_EMPTY)
    model = sandbox.deployment("model", 1, "1", containers=[container(resources={"limits": {GPU: "1"}})])
    [node] = sandbox.wait_for(
        "a node", lambda: [one for one in sandbox.nodes() if one["status"].get("conditions")]
    )

    # As kube-scheduler would from 1.36, having found the GPU in a ResourceSlice.
    [pod] = sandbox.pods()
    binding = make("v1", "Binding", name_of(pod), target={"kind": "Node", "name": name_of(node)})
    sandbox.api.request("POST", f"{path_of(pod)}/binding", binding)
    sandbox.settle(1)
    sandbox.pause(15)

    sandbox.scale(model, 0)
    sandbox.wait_for("the node to go", lambda: not sandbox.nodes(), 120)
