"""The whole cluster once a plan is carried out, with its costs. A diff compares two of these."""

from typing import Any

from nodesmith import _engine
from nodesmith._results.consolidation import ConsolidationData
from nodesmith._results.fleet import WorkloadKey, nodes_of, price_of
from nodesmith._results.plan import PlanData
from nodesmith._results.usage import usage_by_workload


def rounded(price: float) -> float:
    """As in the plan document, and never -0.0."""
    return round(price, 9) + 0.0


class Side:
    """Running and new nodes alike, each with the node cost in its price."""

    def __init__(self, plan: PlanData) -> None:
        removed = set(plan.removed_nodes) if isinstance(plan, ConsolidationData) else set()
        extra = plan._options.node_cost
        self.plan = plan
        self.nodes = [
            node if node.price is None else node._replace(price=node.price + extra)
            for node in nodes_of(plan._answered, plan._solved)
            if node.is_new or node.name not in removed
        ]
        self.usages = usage_by_workload(plan, self.nodes)
        declared = (WorkloadKey(*name) for name in _engine.fleet_of(plan._answered, None)[0])
        self.workloads = {*self.usages, *declared}  # Those with no pods too.
        self.hourly_cost = rounded(price_of(self.nodes))
        self.gap = rounded(max(0, plan.hourly_cost - plan.lower_bound))
        self.idle_cost = rounded(max(0, self.hourly_cost - sum(u.hourly_cost for u in self.usages.values())))
        self.pods = sum(node.pods for node in self.nodes)
        self.running_nodes = sum(not node.is_new for node in self.nodes)
        self.unpriced_nodes = sum(node.price is None for node in self.nodes)
        self.unschedulable = plan._totals.unschedulable

    def to_dict(self) -> dict[str, Any]:
        return {
            "hourlyCost": self.hourly_cost,
            "lowerBound": rounded(self.hourly_cost - self.gap),
            "idleCost": self.idle_cost,
            "nodes": len(self.nodes),
            "runningNodes": self.running_nodes,
            "unpricedNodes": self.unpriced_nodes,
            "pods": self.pods,
            "unschedulable": self.unschedulable,
            "consolidated": isinstance(self.plan, ConsolidationData),
        }
