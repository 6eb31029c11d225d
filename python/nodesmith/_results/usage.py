"""What each workload asks for and gets, once a plan is carried out."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from nodesmith import _engine
from nodesmith._results.fleet import Node, Size, WorkloadKey
from nodesmith._results.plan import PlanData


@dataclass(slots=True)
class Usage:
    placed: int = 0
    unschedulable: int = 0
    hourly_cost: float = 0
    weight: float = 0  # Of the requests of the placed pods, as costs are shared.

    @property
    def pods(self) -> int:
        return self.placed + self.unschedulable


def usage_on(nodes: Iterable[Node]) -> dict[WorkloadKey, Usage]:
    """What is missing from the nodes' prices is idle."""
    usages: defaultdict[WorkloadKey, Usage] = defaultdict(Usage)
    for node in nodes:
        whole = max(_weight(node.allocatable), _weight(node.requested))
        for workload, pods, share in node.shares:
            usage = usages[workload]
            usage.placed += pods
            usage.hourly_cost += share * (node.price or 0)
            usage.weight += share * whole
    return dict(usages)


def usage_by_workload(plan: PlanData, nodes: Iterable[Node]) -> dict[WorkloadKey, Usage]:
    """Of these nodes, and of the pods that the plan leaves without one."""
    usages = usage_on(nodes)
    for workload in owners_of_unschedulable(plan):
        usages.setdefault(workload, Usage()).unschedulable += 1
    return usages


def owners_of_unschedulable(plan: PlanData) -> Iterator[WorkloadKey]:
    """In the order of `plan.unschedulable`.

    A pod's name begins with its workload's. So may another pod's, so no workload gets more than it misses.
    """
    if not plan._totals.unschedulable:
        return
    names, nodes = _engine.fleet_of(plan._answered, plan._solved)
    keys = [f"{namespace}/{name}" for namespace, name, _ in names]
    workloads = {key: WorkloadKey(*name) for key, name in zip(keys, names, strict=True)}
    missing = dict(_engine.simulated_workloads(plan._answered))
    for *_, shares in nodes:
        for workload, pods, _ in shares:
            if keys[workload] in missing:
                missing[keys[workload]] -= pods
    for pod in plan.unschedulable:
        key = pod.name.rpartition("-")[0]
        while key and not (key in workloads and missing.get(key, 1) > 0):
            key = key.rpartition("-")[0]
        if key in missing:
            missing[key] -= 1
        yield workloads[key] if key else WorkloadKey(pod.name.partition("/")[0], "")


def _weight(size: Size) -> float:
    """As Size::weight in engine/model/cost_share.hpp."""
    return 0.9 * size.cpus + 0.1 * size.gibibytes + 9 * size.accelerators
