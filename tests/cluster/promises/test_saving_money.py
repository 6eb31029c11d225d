"""Consolidation loses no work, makes no move that saves nothing, and does remove the nodes that are idle."""

import itertools

import pytest
from live_cluster import is_leaving, name_of
from objects import container, make
from testbeds import GPU, LARGE, MEDIUM, SMALL, WITH_GPU

from nodesmith._local.api import path_of
from nodesmith._local.kubelets import ready_condition

pytestmark = pytest.mark.site("calm")
WHEN_EMPTY = {"consolidationPolicy": "WhenEmpty", "consolidateAfter": "0s"}


def test_no_node_is_swapped_for_its_twin(trial):
    """Each pool can lose a node by moving one pod."""
    web, ci = trial.pool(MEDIUM, name="web"), trial.pool(SMALL, name="ci")
    trial.deployment("web-a", 1, "1200m", pool=web)
    trial.deployment("ci-a", 1, "450m", pool=ci)
    fillers = [
        trial.deployment("web-filler", 1, "2600m", pool=web),
        trial.deployment("ci-filler", 1, "1400m", pool=ci),
    ]
    trial.settle(4)
    trial.deployment("web-b", 1, "1200m", pool=web)
    trial.singles("ci", 2, "450m", pool=ci)
    trial.settle(7)
    for filler in fillers:
        trial.scale(filler, 0)
    trial.settle(5)
    assert trial.claims_made() == 4

    trial.consolidate(web)
    trial.consolidate(ci)
    trial.wait_for("two nodes", lambda: len(trial.nodes()) == 2 and len(trial.ready()) == 5, 300)
    assert (trial.claims_made(), len(trial.evicted())) == (4, 2)


def assert_the_pod_keeps_its_node(trial, pool, why):
    trial.settle(1)
    [pod] = trial.pods()

    trial.consolidate(pool, SMALL, LARGE)
    words = f"pod {trial.name}/{name_of(pod)}"
    trial.wait_for("a decision", lambda: trial.evicted() or trial.was_told("DisruptionBlocked", words), 300)
    trial.pause(40)  # Longer than a round and the validation of its move.
    assert not trial.evicted()
    assert trial.claims_made() == 1
    assert trial.was_told("DisruptionBlocked", why)


def test_a_running_job_keeps_its_node(trial):
    pool = trial.pool(LARGE)
    trial.job("backup", "1")
    assert_the_pod_keeps_its_node(trial, pool, "would lose its work")


def test_a_pod_with_no_owner_keeps_its_node(trial):
    pool = trial.pool(LARGE)
    trial.create(make("v1", "Pod", "notebook", trial.name, spec=trial.pod_spec("1")))
    assert_the_pod_keeps_its_node(trial, pool, "has no owner")


def test_a_dead_node_does_not_use_up_the_budget_for_good(trial):
    trial.pool(SMALL, disruption=WHEN_EMPTY)
    web = trial.deployment("web", 3, "1500m", terminationGracePeriodSeconds=1)
    trial.settle(3)

    # The node lifecycle controller would mark the pod only if it had already seen the node Ready.
    dead = trial.nodes()[0]
    [pod] = [one for one in trial.pods() if one["spec"]["nodeName"] == name_of(dead)]
    for obj in (dead, pod):
        trial.api.patch(obj, {"status": {"conditions": [ready_condition(False)]}}, "status")
    trial.wait_for("its owner to notice", lambda: trial.api.read(web)["status"].get("readyReplicas") == 2)
    trial.scale(web, 1)
    trial.wait_for("one node", lambda: len(trial.nodes()) == len(trial.ready()) == 1, 300)


def test_a_node_that_only_waits_for_a_pod_to_stop_names_it_and_frees_the_budget(trial):
    trial.habits.pod_stop["slow"] = 43200
    trial.pool(SMALL, disruption=WHEN_EMPTY)
    web = trial.deployment("web", 2, "1500m")
    slow = trial.deployment("slow", 1, "1500m", terminationGracePeriodSeconds=43200)
    trial.settle(3)
    [pod] = trial.pods("slow")

    trial.scale(slow, 0)
    trial.wait_for("its node to be deleted", lambda: any(map(is_leaving, trial.nodes())))
    trial.scale(web, 0)
    trial.wait_for("the empty nodes to go", lambda: len(trial.nodes()) == 1, 240)
    trial.wait_to_be_told("AwaitingPodTermination", f"{trial.name}/{name_of(pod)}")
    assert trial.api.read(pod)["metadata"]["deletionGracePeriodSeconds"] == 43200


def test_short_jobs_keep_no_idle_node(trial):
    trial.habits.job_length = 3
    trial.pool(SMALL, disruption=WHEN_EMPTY | {"consolidateAfter": "30s"})
    web = trial.deployment("web", 3, "1500m")
    trial.settle(3)

    trial.scale(web, 1)
    for number in itertools.count():
        if len(trial.nodes()) == 1:
            break
        assert number < 35, "idle nodes stay for as long as Jobs come"
        trial.job(f"job-{number}", "100m")
        trial.pause(7)
    assert not trial.evicted()
    assert trial.claims_made() == 3
    assert trial.was_told("ConsolidationDeferred", "consolidateAfter")


@pytest.mark.site("defaults")
def test_an_empty_node_goes_while_pods_are_landing_elsewhere(trial):
    pool, slow = trial.pool(SMALL, disruption=WHEN_EMPTY), trial.pool(SMALL, name="slow")
    trial.delay_nodes(slow, 120)
    web = trial.deployment("web", 1, "1", pool=pool)
    trial.settle(1)
    trial.deployment("late", 1, "1", pool=slow)
    trial.wait_for("a launch", lambda: trial.claims(slow))

    trial.scale(web, 0)
    trial.wait_for("the empty node to go", lambda: not trial.nodes(pool), 240)
    assert not trial.nodes(slow), "the empty node has waited for the other pool's launch"


@pytest.mark.site("scheduler")
def test_a_node_whose_gpu_a_device_class_serves_goes_once_it_is_empty(trial):
    trial.habits.unreported_resource = GPU
    trial.pool(WITH_GPU, disruption=WHEN_EMPTY)
    model = trial.deployment("model", 1, "1", containers=[container(resources={"limits": {GPU: "1"}})])
    [node] = trial.wait_for(
        "a node", lambda: [one for one in trial.nodes() if one["status"].get("conditions")]
    )

    # As kube-scheduler would from 1.36, having found the GPU in a ResourceSlice.
    [pod] = trial.pods()
    binding = make("v1", "Binding", name_of(pod), target={"kind": "Node", "name": name_of(node)})
    trial.api.request("POST", f"{path_of(pod)}/binding", binding)
    trial.settle(1)
    trial.pause(15)

    trial.scale(model, 0)
    trial.wait_for("the node to go", lambda: not trial.nodes(), 120)
