"""On random clusters, a lever saves what it says, and no consolidation costs less than the bound.

NODESMITH_ADVICE_SEEDS=500 tries more of them.
"""

import os
import random

import pytest

import nodesmith
from advised import (
    DO_NOT_DISRUPT,
    INSTANCE_TYPE,
    SIZES,
    TYPES,
    apart,
    app,
    machine,
    metrics,
    patched,
    pdb,
    pool,
    recommendation,
)
from support import HOSTNAME, ZONE, daemon_set, load, one_of, spread

SEEDS = range(int(os.environ.get("NODESMITH_ADVICE_SEEDS", "12")))

pytestmark = pytest.mark.filterwarnings("ignore::nodesmith.InputWarning")


def random_pool(choose, name):
    requirements = [one_of(INSTANCE_TYPE, *choose.sample(sorted(SIZES), 2))] if choose.random() < 0.4 else []
    disruption = choose.choice(
        [
            *[{}] * 6,
            {"consolidationPolicy": "WhenEmpty"},
            {"consolidationPolicy": "Balanced"},
            {"consolidateAfter": "Never"},
            {"budgets": [{"nodes": "0"}]},
            {"consolidationPolicy": "WhenEmpty", "budgets": [{"nodes": "0", "reasons": ["Underutilized"]}]},
        ]
    )
    return pool(*requirements, name=name, **disruption)


def random_app(choose, name, free):
    """Its pods go wherever there is room, so they may break their own rules, as running pods may."""
    cpu, replicas = choose.choice([100, 250, 500, 1000, 1500, 3000]), choose.choice([1, 1, 2, 3, 4, 6])
    spec = choose.choice(
        [
            *[{}] * 3,
            {"affinity": apart(name)},
            {"affinity": apart(name, required=False)},
            {"topologySpreadConstraints": [spread(name, choose.choice([ZONE, HOSTNAME]))]},
            {"nodeSelector": {ZONE: "a"}},
        ]
    )
    hosts = []
    for _ in range(replicas):
        fitting = [
            host
            for host, room in free.items()
            if room >= cpu and (host not in hosts or choose.random() < 0.2)
        ]
        hosts.append(choose.choice(fitting) if fitting and choose.random() < 0.95 else None)
        if hosts[-1]:
            free[hosts[-1]] -= cpu
    namespace = choose.choice(["shop", "data"])
    objects = app(
        name, hosts, f"{cpu}m", namespace, DO_NOT_DISRUPT if choose.random() < 0.12 else None, **spec
    )
    if choose.random() < 0.25:
        rule = choose.choice([{"maxUnavailable": 0}, {"minAvailable": "100%"}, {"maxUnavailable": 1}])
        objects.append(pdb(name, namespace, **rule))
    if (chance := choose.random()) < 0.25:
        objects.append(recommendation(name, namespace, cpu=f"{cpu // choose.choice([1, 2, 10])}m"))
    elif chance < 0.5:
        objects += [
            metrics(f"{name}-{at}", namespace, cpu=f"{choose.randint(1, cpu // 2)}m")
            for at in range(replicas)
        ]
    return objects


def random_cluster(seed):
    choose = random.Random(seed)
    names = ["default", "other"][: choose.choice([1, 1, 2])]
    objects = [random_pool(choose, name) for name in names]
    free = {}
    for number in range(choose.choice([3, 6, 10, 25])):
        kind = choose.choice(sorted(SIZES))
        annotations = DO_NOT_DISRUPT if choose.random() < 0.05 else {}
        objects.append(
            machine(f"n{number}", kind, choose.choice("abc"), choose.choice(names), annotations=annotations)
        )
        free[f"n{number}"] = 1000 * SIZES[kind] - 100
    for number in range(choose.randint(2, 2 + len(free))):
        objects += random_app(choose, f"app{number}", free)
    return objects + [daemon_set("logs", "100m")] * choose.randint(0, 1)


@pytest.mark.parametrize("seed", SEEDS)
def test_making_a_levers_change_saves_what_it_said(seed):
    objects = random_cluster(seed)
    advice = nodesmith.advise(load(objects, catalog=TYPES))
    for lever in advice.to_dict()["levers"]:
        again = nodesmith.advise(load(patched(objects, lever["patches"]), catalog=TYPES))
        saved = advice.hourly_cost_after - again.hourly_cost_after
        assert saved == pytest.approx(lever["hourlySaving"], rel=0.01), lever["title"]
        assert again.after.nodes == lever["nodesAfter"]
        assert len(again.unschedulable) <= len(advice.unschedulable)
        assert again.lower_bound <= again.hourly_cost_after


@pytest.mark.parametrize("seed", SEEDS)
def test_no_consolidation_under_the_same_rules_beats_the_bound(seed):
    problem = load(random_cluster(seed), catalog=TYPES)
    advice = nodesmith.advise(problem)
    assert 0 < advice.lower_bound <= advice.hourly_cost_after
    freest = nodesmith.consolidate(
        problem, min_saving=0, keep_apart=False, preference_policy="Ignore", seed=1
    )
    if len(freest.unschedulable) == len(advice.unschedulable) == 0:
        assert advice.lower_bound <= freest.hourly_cost_after + 1e-9


def test_the_random_clusters_have_most_kinds_of_lever():
    advised = (nodesmith.advise(load(random_cluster(seed), catalog=TYPES)) for seed in range(12))
    assert len({lever.kind for advice in advised for lever in advice.levers}) >= 8
