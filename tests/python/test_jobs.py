"""Pods with a run time, which waiting delays."""

import io
import itertools
import math
import pickle
import random

import pytest

import nodesmith
from nodesmith import Arrival, NodePool, Trace
from nodesmith._base.intervals import mean_interval
from support import CAPACITY_TYPE, instance_type, load

ONE_POD_A_NODE = [instance_type("small", 2, 0.1, 0.05)]


def servers(count, capacity_type="on-demand"):
    pool = NodePool(
        requirements={CAPACITY_TYPE: capacity_type}, limits={"nodes": count}, consolidate_after="Never"
    )
    return load(pool, catalog=ONE_POD_A_NODE)


def job(name, run_time, time=0, **more):
    return Arrival(time, name, {"cpu": 1}, run_time=run_time, **more)


def test_waiting_delays_a_job_and_the_run_lasts_until_all_are_done():
    result = nodesmith.simulate(servers(1), Trace(job(f"j{at}", "1h", at) for at in range(5)))
    assert (result.jobs.completed, result.jobs.unfinished, result.served_share) == (5, 0, 1)
    assert result.jobs.makespan == pytest.approx(5 * 3600, rel=0.01)
    assert result.jobs.mean_wait_seconds == pytest.approx(2 * 3600, rel=0.02)
    assert result.jobs.completion_seconds.p50 == pytest.approx(3 * 3600, rel=0.01)
    result = pickle.loads(pickle.dumps(result))
    jobs = result.to_frame("jobs").query("policy == 'nodesmith'")
    assert (jobs.completed - jobs.started).round(3).tolist() == [3600] * 5
    assert result.to_frame("pods").groupby("policy").fate.agg(list).to_dict() == dict.fromkeys(
        ["karpenter", "nodesmith"], ["completed"] * 5
    )
    assert "Makespan" in result.to_html()


def test_a_stated_duration_leaves_jobs_unfinished_and_so_does_one_that_fits_nowhere():
    trace = Trace([job("a", "1h"), job("b", "1h")])
    assert nodesmith.simulate(servers(1), trace, duration="90m").jobs.unfinished == 1
    result = nodesmith.simulate(servers(1), trace + Trace([Arrival(0, "huge", {"cpu": 99}, run_time=60)]))
    assert (result.jobs.completed, result.jobs.unfinished, result.jobs.makespan) == (2, 1, None)
    assert result.seconds < 4 * 3600


def test_evicted_work_restarts_or_resumes():
    def run(on_eviction):
        trace = Trace(job(f"j{at}", "1h", on_eviction=on_eviction) for at in range(20))
        return nodesmith.simulate(servers(40, "spot"), trace, interruption_rate=0.7, compare=False)

    restarted, resumed = run("restart"), run("resume")
    assert restarted.jobs.completed == resumed.jobs.completed == 20
    assert restarted.jobs.lost_seconds > 0 == resumed.jobs.lost_seconds
    assert (
        resumed.to_frame("jobs").evictions.sum() == (resumed.to_frame("pods").fate != "completed").sum() > 0
    )
    assert resumed.jobs.completion_seconds.max < 4500 < restarted.jobs.completion_seconds.max


@pytest.mark.parametrize(
    ("on_eviction", "evict_jobs", "evictions"),
    [("restart", False, 0), ("restart", True, 1), ("resume", False, 1)],
)
def test_consolidation_moves_a_job_only_if_no_work_is_lost_or_that_is_allowed(
    on_eviction, evict_jobs, evictions
):
    trace = Trace(
        [Arrival(0, "short", {"cpu": 6}, run_time="1h"), job("long", "9h", on_eviction=on_eviction)]
    )
    result = nodesmith.simulate(load(NodePool()), trace, evict_jobs=evict_jobs, compare=False)
    assert (result.evictions, result.jobs.completed) == (evictions, 2)


def test_a_file_has_run_times():
    text = "time,pod,cpu,Run time,on_eviction\n0,a,1,90m,Resume\n10,b,1,30,\n"
    trace = nodesmith.read_trace(io.StringIO(text))
    assert trace == Trace([job("a", 5400, on_eviction="resume"), job("b", 30, 10)])
    assert nodesmith.read_trace(io.StringIO(trace.to_csv())) == pickle.loads(pickle.dumps(trace)) == trace


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("time,pod,cpu,run_time,end\n0,a,1,60,90\n", ":2: pod a has both an end and a run time"),
        ("time,pod,cpu,run_time,on_eviction\n0,a,1,60,retry\n", "on_eviction: expected restart or resume"),
        ("time,pod,cpu,run_tme\n0,a,1,60\n", "run_tme"),
    ],
)
def test_a_bad_run_time_is_named(text, complaint):
    with pytest.raises(nodesmith.InputError, match=complaint):
        nodesmith.read_trace(io.StringIO(text))


def test_an_mmc_queue_waits_as_erlang_says():
    count, service, load_factor = 3, 3600, 0.7
    offered = count * load_factor
    busy = offered**count / math.factorial(count) / (1 - load_factor)
    chance_of_waiting = busy / (busy + sum(offered**k / math.factorial(k) for k in range(count)))
    expected = chance_of_waiting * service / (count - offered)

    def mean_wait(seed):
        draw = random.Random(seed).expovariate
        times = itertools.accumulate(draw(offered / service) for _ in range(2500))
        trace = Trace(job(f"j{at}", draw(1 / service), time) for at, time in enumerate(times))
        return nodesmith.simulate(servers(count), trace, seed=seed, compare=False).jobs.mean_wait_seconds

    low, high = mean_interval([mean_wait(seed) for seed in range(10)], 0.95)
    assert low < expected < high < 1.35 * low
