"""Generated load."""

import itertools

import pytest

import nodesmith
from support import daemon_set, deployment, load, node_pool

DAY = 86400


@pytest.fixture(scope="module")
def problem():
    workloads = [deployment("web", 100), deployment("api", 20), deployment("db", 1), deployment("off", 0)]
    return load(node_pool(), daemon_set("logs", "10m"), *workloads)


def counts(trace, workload, start):
    return [start, *(event.replicas for event in trace if event.workload == workload)]


def test_without_noise_a_workload_follows_the_curve_within_a_tenth(problem):
    trace = nodesmith.daily_load(problem, "2d", noise=0, low=0.5, high=2, workloads="web")
    for time, wanted in [(0, 200), (DAY / 4, 125), (DAY / 2, 50), (DAY, 200), (1.5 * DAY, 50)]:
        replicas = [event.replicas for event in trace if event.time <= time][-1]
        assert abs(wanted - replicas) <= replicas / 10
    assert trace.duration == 2 * DAY


def test_there_is_an_event_only_for_a_change_past_an_autoscalers_tolerance(problem):
    trace = nodesmith.daily_load(problem, "7d")
    assert {event.workload for event in trace} == {"default/web", "default/api"}
    for before, after in itertools.pairwise(counts(trace, "default/web", 100)):
        assert abs(after - before) >= max(1, before / 10 - 0.5)
    assert {event.time % 300 for event in trace} == {0}


def test_no_workload_is_scaled_to_nothing(problem):
    assert min(counts(nodesmith.daily_load(problem, low=0, noise=1), "default/api", 20)) == 1


def test_a_seed_gives_a_workload_its_noise_whatever_else_is_scaled(problem):
    def web(**options):
        return counts(nodesmith.daily_load(problem, **options), "default/web", 100)

    assert web(seed=1) == web(seed=1, workloads=["web"]) != web(seed=2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"workloads": ["wep"]}, "did you mean default/web"),
        ({"low": 2}, "low must be"),
        ({"noise": 5}, "noise must be"),
        ({"duration": "1 fortnight"}, "duration must be"),
        ({"step": 1e-6}, "step is too short"),
    ],
)
def test_bad_arguments_are_named(problem, options, message):
    with pytest.raises(ValueError, match=message):
        nodesmith.daily_load(problem, **options)
