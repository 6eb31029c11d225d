"""Fractions of a GPU share one card."""

import io

import pytest

import nodesmith
from nodesmith import Arrival, Trace, Workload
from support import instance_type, load, solve

GPU = "nvidia.com/gpu"
CATALOG = [instance_type("two", 16, 2, **{GPU: "2"})]


def pods(count, gpu, name="infer"):
    return Workload(name, count, cpu="100m", requests={GPU: gpu})


@pytest.mark.parametrize("strategy", ["cheapest", "first-fit"])
@pytest.mark.parametrize(
    ("workloads", "nodes"),
    [
        ([pods(4, 0.5)], 1),
        ([pods(3, 0.6)], 2),
        ([pods(2, 0.6), pods(2, 0.4, "small")], 1),
        ([pods(1, 1, "whole"), pods(3, 0.3)], 1),
        ([pods(1, 2, "whole"), pods(1, 0.1)], 2),
    ],
)
def test_a_share_lies_on_one_card(workloads, nodes, strategy):
    plan = solve(load(workloads, catalog=CATALOG), strategy=strategy)
    if strategy == "cheapest" or len(workloads) == 1:
        assert len(plan.new_nodes) == nodes
    assert plan.unschedulable == []


def test_verify_looks_at_cards_and_not_only_at_their_sum():
    problem = load(pods(3, 0.6), catalog=CATALOG)
    [fault] = nodesmith.verify(problem, dict.fromkeys(problem.arrays().pods, "n"), {"n": "two"})
    assert "each on one card" in fault


def test_an_assignment_gets_cards_where_best_fit_finds_none_and_a_search_keeps_them():
    problem = load(pods(2, 0.4), pods(4, 0.3, "small"), catalog=CATALOG)
    plan = nodesmith.plan_from(problem, dict.fromkeys(problem.arrays().pods, "n"), {"n": "two"})
    assert (plan.faults, sorted(plan.gpu_cards.values())) == ([], [0, 0, 0, 1, 1, 1])
    assert solve(problem, start=plan).hourly_cost == 2


def test_a_strategy_may_choose_the_card():
    def apart(state):
        node = state.open(0)
        state.place(0, node, card=[1, 0])
        assert state.free_on_cards(node).tolist() == [600, 600]
        state.place(0, node, card=1)
        with pytest.raises(nodesmith.IllegalDecision, match="card 1 has only 200"):
            state.place(0, node, card=1)

    problem = load(pods(4, 0.4), catalog=CATALOG)
    plan = solve(problem, strategy=apart)
    assert sorted(plan.gpu_cards.values()) == [0, 1, 1]
    assert (
        nodesmith.plan_from(problem, plan.to_frame("pods"), plan.to_frame("nodes")).gpu_cards
        == plan.gpu_cards
    )
    assert (
        "card 0 has shares of 1200"
        in nodesmith.verify(problem, plan.to_frame("pods").assign(card=0), plan.to_frame("nodes"))[0]
    )


@pytest.mark.parametrize("policy", ["nodesmith", "karpenter"])
@pytest.mark.parametrize(("gpu", "nodes"), [(0.5, 1), (0.6, 2), (1, 2)])
def test_a_traces_pods_share_cards(gpu, nodes, policy):
    trace = Trace([Arrival(600 * at, f"p{at}", {"cpu": 1, "gpu": gpu}) for at in range(3)])
    assert nodesmith.read_trace(io.StringIO(trace.to_csv())) == trace
    result = nodesmith.simulate(
        load(nodesmith.NodePool(), catalog=CATALOG), trace, policy=policy, compare=False
    )
    assert (result.peak_nodes, result.unschedulable) == (nodes, [])
    assert set(result.to_frame("pods").fate) == {"running"}


def test_a_running_share_stays_on_its_card():
    # The second and the third are left, each alone on a card, so no whole GPU is free.
    ends = [3000, None, None]
    shares = [Arrival(600 * at, f"p{at}", {"gpu": 0.5}, end=end) for at, end in enumerate(ends)]
    trace = Trace([*shares, Arrival(4000, "whole", {"gpu": 1})])
    problem = load(nodesmith.NodePool(consolidate_after="Never"), catalog=CATALOG)
    assert nodesmith.simulate(problem, trace, compare=False).peak_nodes == 2
