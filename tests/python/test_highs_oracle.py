"""Costs and bounds against HiGHS, on seeded random problems of one zone with no rules between pods."""

import functools
import itertools
import random
from typing import NamedTuple

import highspy
import pytest

from support import deployment, instance_type, load, node_pool, solve

OVERHEAD = (100, 10, 0)  # Of each type in a catalog file: millicores, MiB and pods.


class Type(NamedTuple):
    capacity: tuple
    price: float

    @property
    def allocatable(self):
        return [has - reserved for has, reserved in zip(self.capacity, OVERHEAD, strict=True)]


class Workload(NamedTuple):
    need: tuple
    replicas: int


def random_problem(seed, workloads, most_replicas, most_pods):
    """The first type holds any pod."""
    dice = random.Random(seed)
    sizes = [(8, 4)] + [(dice.choice([2, 4, 8]), dice.choice([2, 4, 8])) for _ in range(dice.randint(1, 4))]
    types = [
        Type(
            (1000 * cpus, 1024 * cpus * gibibytes, dice.randint(3, most_pods)),
            round(cpus * (0.03 + 0.004 * gibibytes) * dice.uniform(0.8, 1.2), 4),
        )
        for cpus, gibibytes in sizes
    ]
    needs = [(100 * dice.randint(2, 35), 256 * dice.randint(1, 40), 1) for _ in range(workloads)]
    return types, [Workload(need, dice.randint(1, most_replicas)) for need in needs]


def plan_for(types, workloads):
    catalog = [
        instance_type(f"type{number}", cpu // 1000, price, zones=["a"], memory=f"{memory}Mi", pods=str(pods))
        for number, ((cpu, memory, pods), price) in enumerate(types)
    ]
    deployments = [
        deployment(f"app{number}", replicas, f"{cpu}m", memory=f"{memory}Mi")
        for number, ((cpu, memory, _), replicas) in enumerate(workloads)
    ]
    plan = solve(load(node_pool(), deployments, catalog=catalog))
    assert not plan.unschedulable
    return plan


def cheapest_cover(columns, demand, kind):
    """The least cost of (price, supply) columns whose supplies add up to the demand."""
    highs = highspy.Highs()
    highs.silent()
    highs.setOptionValue("mip_rel_gap", 0)
    amounts = [highs.addVariable(obj=price, type=kind) for price, _ in columns]
    for row, least in enumerate(demand):
        supplied = (supply[row] * amount for (_, supply), amount in zip(columns, amounts, strict=True))
        highs.addConstr(highs.qsum(supplied) >= least)
    highs.run()
    assert highs.getModelStatus() == highspy.HighsModelStatus.kOptimal
    return highs.getObjectiveValue()


def total_need(workloads, counts):
    return [
        sum(count * workload.need[resource] for workload, count in zip(workloads, counts, strict=True))
        for resource in range(len(OVERHEAD))
    ]


def lp_relaxation_optimum(types, workloads):
    """Nodes come in fractions, and their resources are pooled."""
    demand = total_need(workloads, [workload.replicas for workload in workloads])
    columns = [(each.price, each.allocatable) for each in types]
    return cheapest_cover(columns, demand, highspy.HighsVarType.kContinuous)


def integer_optimum(types, workloads):
    """Chooses among all the ways to load one node."""
    most_pods = max(each.allocatable[-1] for each in types)
    columns = []
    for counts in itertools.product(*(range(min(most_pods, each.replicas) + 1) for each in workloads)):
        need = total_need(workloads, counts)
        prices = [each.price for each in types if all(map(int.__le__, need, each.allocatable))]
        if prices:
            columns.append((min(prices), counts))
    return cheapest_cover(columns, [each.replicas for each in workloads], highspy.HighsVarType.kInteger)


@functools.cache
def plan_and_optimum(seed, most_replicas):
    problem = random_problem(seed, workloads=4, most_replicas=most_replicas, most_pods=6)
    return plan_for(*problem), integer_optimum(*problem)


@pytest.mark.parametrize(("workloads", "most_replicas"), [(3, 3), (5, 200), (60, 20)])
def test_the_bound_is_at_least_that_of_the_lp_relaxation(workloads, most_replicas):
    for seed in range(15):
        problem = random_problem(seed, workloads, most_replicas, most_pods=30)
        assert plan_for(*problem).lower_bound >= 0.999 * lp_relaxation_optimum(*problem), f"seed {seed}"


@pytest.mark.parametrize(("most_replicas", "seeds"), [(3, 50), (60, 25)])
def test_the_optimum_lies_between_the_bound_and_the_cost(most_replicas, seeds):
    for seed in range(seeds):
        plan, optimum = plan_and_optimum(seed, most_replicas)
        assert plan.lower_bound - 1e-6 <= optimum <= plan.hourly_cost + 1e-6, f"seed {seed}"


def test_small_problems_nearly_always_get_the_optimum():
    results = {seed: plan_and_optimum(seed, 3) for seed in range(50)}
    missed = [seed for seed, (plan, optimum) in results.items() if plan.hourly_cost > optimum + 1e-6]
    assert len(missed) <= 1
