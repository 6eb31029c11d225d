"""An exact model in HiGHS, judged by `verify`. Usage: python examples/exact_highs.py

It needs the extra `nodesmith[highs]`. The model knows sizes, labels and taints, and no rule between pods.
"""

import random

import highspy
import matplotlib.pyplot as plt
import numpy as np

import nodesmith

NODES_OF_EACH_OFFERING = 4


def small_problem() -> nodesmith.Problem:
    draw = random.Random(1).choice
    workloads = [
        nodesmith.Workload(
            f"app-{number}",
            draw([2, 3, 5]),
            cpu=draw([0.7, 1.1, 1.8, 2.6]),
            memory=draw(["1Gi", "3Gi", "7Gi"]),
        )
        for number in range(6)
    ]
    types = [
        nodesmith.InstanceType(name, cpu=cpu, memory=memory, price=price, zones="zone-a")
        for name, cpu, memory, price in [
            ("small", 4, "16Gi", 0.2),
            ("compute", 8, "16Gi", 0.34),
            ("memory", 8, "64Gi", 0.5),
        ]
    ]
    return nodesmith.load(workloads, instance_types=types)


def exact_plan(problem: nodesmith.Problem) -> nodesmith.Plan:
    data = problem.arrays()
    offerings = np.repeat(np.arange(len(data.prices)), NODES_OF_EACH_OFFERING)  # By node that may be bought.
    nodes, classes = range(len(offerings)), range(len(data.class_sizes))
    model = highspy.Highs()  # type: ignore[no-untyped-call]
    model.silent()
    model.setOptionValue("mip_rel_gap", 0.0)
    bought = [model.addBinary(obj=data.prices[offering]) for offering in offerings]
    pods = [
        [
            model.addIntegral(ub=float(data.class_sizes[c] * data.allowed[c, offering]))
            for offering in offerings
        ]
        for c in classes
    ]
    for c in classes:
        model.addConstr(model.qsum(pods[c]) == int(data.class_sizes[c]))
    for node in nodes:
        for shares in (data.requests / data.allocatable[offerings[node]].clip(1)).T:  # Of each resource.
            model.addConstr(model.qsum(float(shares[c]) * pods[c][node] for c in classes) <= bought[node])
        if node % NODES_OF_EACH_OFFERING:  # Like nodes are bought in order.
            model.addConstr(bought[node] <= bought[node - 1])
    model.minimize()

    # The pods are listed one class after the other.
    places = [node for c in classes for node in nodes for _ in range(round(model.val(pods[c][node])))]
    assignment = {pod: f"node-{node}" for pod, node in zip(data.pods, places, strict=True)}
    new_nodes = {f"node-{node}": data.offering(offerings[node]) for node in nodes}
    return nodesmith.plan_from(problem, assignment, new_nodes)


if __name__ == "__main__":
    problem = small_problem()
    plans = {
        "HiGHS": exact_plan(problem),
        "cheapest": nodesmith.solve(problem),
        "first fit": nodesmith.solve(problem, "first-fit"),
    }
    figure, axes = plt.subplots(figsize=(7, 2.5), layout="constrained")
    for name, plan in plans.items():
        print(f"{name:10} {plan}, faults: {nodesmith.verify(problem, plan) or 'none'}")
        prices = [node.price for node in plan.new_nodes]
        bars = axes.barh([name] * len(prices), prices, left=np.cumsum(prices) - prices, edgecolor="white")
        axes.bar_label(
            bars, [node.instance_type for node in plan.new_nodes], label_type="center", color="white"
        )
    axes.set(xlabel="Dollars an hour", title=f"The nodes for {problem.pending_pod_count} pods")
    figure.savefig("exact_highs.png")
    print("The figure is exact_highs.png")
