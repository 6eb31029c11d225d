"""A sweep on a Dask cluster of this machine's loopback."""

import os
import signal

import pandas
import pytest
from distributed import Client, LocalCluster

import nodesmith
from support import CAPACITY_TYPE, deployment, instance_type, load, node_pool, one_of

GRID = {"headroom": [0, 10, 20, 30, 100], "rate": [0, 0.5, 1, 2]}


@pytest.fixture(scope="module")
def dask_cluster(tmp_path_factory):
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        # Without a dashboard, the scheduler would still serve its health on every interface.
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=str(tmp_path_factory.mktemp("dask")),
    ) as cluster:
        yield cluster


def test_a_cluster_may_be_given_without_a_client(dask_cluster):
    frame = nodesmith.sweep(lambda seed: os.getpid(), seeds=4, executor=dask_cluster)
    assert frame.error.isna().all()
    assert os.getpid() not in set(frame.value)


def test_a_strategy_and_a_policy_of_ones_own_run_on_the_workers(dask_cluster):
    problem = load(node_pool(), deployment("web", 4))

    def at_random(state):
        while state.waiting[0]:
            state.place(0, state.open(state.choose(state.fits_new(0).nonzero()[0])))

    class Random(nodesmith.Policy):
        def provision(self, state):
            at_random(state)

    def run(strategy, seed):
        simulated = nodesmith.simulate(problem, duration=120, policy=Random(), seed=seed, compare=False)
        planned = nodesmith.solve(problem, strategy, seed=seed)
        return {"planned": planned.hourly_cost, "simulated": simulated.total_cost, "process": os.getpid()}

    grid = {"strategy": ["cheapest", at_random]}
    local, remote = (nodesmith.sweep(run, grid, seeds=4, executor=each) for each in (None, dask_cluster))
    pandas.testing.assert_frame_equal(remote.drop(columns="process"), local.drop(columns="process"))
    assert os.getpid() not in set(remote.process)
    assert remote.planned.nunique() > 2


def test_200_runs_give_the_same_frame_on_two_workers_of_which_one_is_killed(dask_cluster, tmp_path):
    pool = node_pool("default", one_of(CAPACITY_TYPE, "spot"))
    catalog = [instance_type("small", 2, 0.1, 0.04), instance_type("large", 8, 0.6, 0.15)]
    problem = load(pool, deployment("web", 8), deployment("api", 5, "500m"), catalog=catalog)
    here, victim = os.getpid(), tmp_path / "victim"

    def run(headroom, rate, seed):
        if os.getpid() != here and (headroom, rate, seed) == (20, 1, 0) and not victim.exists():
            victim.write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)
        trace = nodesmith.daily_load(problem, "2h", seed=seed, noise=0.3)
        return nodesmith.simulate(
            problem,
            trace,
            seed=seed,
            headroom=headroom,
            interruption_rate=rate,
            keep_apart=False,
            compare=False,
        )

    local = nodesmith.sweep(run, GRID, seeds=10)
    with Client(dask_cluster) as client:
        workers = set(client.run(os.getpid).values())
        remote = nodesmith.sweep(run, GRID, seeds=10, executor=client)

    assert len(workers) == 2
    assert int(victim.read_text()) in workers
    pandas.testing.assert_frame_equal(remote, local, check_exact=True)
    assert remote.attrs.pop("tracebacks").keys() == local.attrs.pop("tracebacks").keys()
    assert remote.attrs == local.attrs
    assert len(local) == 200
    assert local.error.notna().tolist() == (local.headroom == 100).tolist()
    assert local.total_cost.nunique() > 100
