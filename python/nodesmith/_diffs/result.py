"""The data of a diff: what differs in nodes, cost and pods between two plans."""

import dataclasses
import json
import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any

from nodesmith import _engine
from nodesmith._base.text import camel_case
from nodesmith._diffs.changes import (
    NodeChange,
    PoolChange,
    WorkloadChange,
    node_changes,
    pool_changes,
    workload_changes,
)
from nodesmith._diffs.doubts import Doubt, doubts_between
from nodesmith._errors import require
from nodesmith._plan import Plan, UnschedulablePod
from nodesmith._problem import Omitted
from nodesmith._results.plan import CostRange
from nodesmith._results.side import Side, rounded


class DiffData:
    """All of a `Diff` but the methods that render it."""

    def __init__(self, before: Plan, after: Plan, doubts: Sequence[Doubt] = ()) -> None:
        self._given_doubts = list(doubts)
        self._plans = before, after
        self._before = Side(before)
        self._after = Side(after)

    @property
    def before(self) -> Plan:
        """The first side's plan, or its `Consolidation`."""
        return self._plans[0]

    @property
    def after(self) -> Plan:
        """The second side's."""
        return self._plans[1]

    @property
    def changed(self) -> bool:
        """Whether nodes, NodePools or workloads differ at either end of the range, or it cannot tell."""
        return any(end._differs for end in self._ends) or bool(self.cannot_tell)

    @cached_property
    def cannot_tell(self) -> list[Doubt]:
        """The changes whose cost is unknown. A gate must not pass while there is one."""
        doubts = {doubt.object: doubt for doubt in self._given_doubts}
        for end in self._ends:
            for doubt in doubts_between(end._before, end._after):
                reason = doubt.reason if end is self else f"at the {end._end_name}, {doubt.reason}"
                doubts.setdefault(doubt.object, Doubt(doubt.object, reason))
        return list(doubts.values())

    @property
    def omitted(self) -> list[Omitted]:
        """What makes pods and was left out of either side, changed or not."""
        return list({entry.object: entry for plan in self._plans for entry in plan.omitted}.values())

    @property
    def range(self) -> CostRange | None:
        """`hourly_cost_change` at both ends of the autoscalers' range. None if neither side has one."""
        return CostRange(*(end.hourly_cost_change for end in self._range)) if self._range else None

    @property
    def hourly_cost_before(self) -> float:
        """Of all nodes whose price is known, with `node_cost` for each."""
        return self._before.hourly_cost

    @property
    def hourly_cost_after(self) -> float:
        """The same for the second side."""
        return self._after.hourly_cost

    @property
    def hourly_cost_change(self) -> float:
        """Above 0 if the second side costs more."""
        return rounded(self.hourly_cost_after - self.hourly_cost_before)

    @property
    def percent_change(self) -> float | None:
        """Of `hourly_cost_before`. None for a rise from nothing."""
        if not self.hourly_cost_before:
            return None if self.hourly_cost_change else 0.0
        return round(100 * self.hourly_cost_change / self.hourly_cost_before, 6)

    @property
    def within_bounds(self) -> bool:
        """Whether the cost changes by no more than the more expensive plan lies above its lower bound.

        A better packing of that side might then undo the change.
        """
        costlier = self._after if self.hourly_cost_change > 0 else self._before
        return 0 < abs(self.hourly_cost_change) <= costlier.gap

    @cached_property
    def nodes(self) -> list[NodeChange]:
        """By NodePool, instance type, zone and capacity type."""
        return node_changes(self._before, self._after)

    @cached_property
    def node_pools(self) -> list[PoolChange]:
        """Their changes of cost add up to `hourly_cost_change`."""
        return pool_changes(self._before, self._after, self.nodes)

    @cached_property
    def workloads(self) -> list[WorkloadChange]:
        """Those that changed themselves come before those that only lie on other nodes."""
        return workload_changes(self._before, self._after)

    @cached_property
    def newly_unschedulable(self) -> list[UnschedulablePod]:
        """The pods that fit nowhere on the second side, and are placed or absent on the first."""
        return _unschedulable_only_in(self.after, self.before)

    @cached_property
    def no_longer_unschedulable(self) -> list[UnschedulablePod]:
        """The reverse, each with the reason that it had."""
        return _unschedulable_only_in(self.before, self.after)

    def exceeds(self, *, hourly: float | None = None, percent: float | None = None) -> bool:
        """Whether the cost rises by more than either limit, at either end of the autoscalers' range.

        A rise from nothing exceeds any percentage. Only what was priced counts: see `cannot_tell` too.

        Raises:
            ValueError: No limit is given, or one is below 0.
        """
        limits = [limit for limit in (hourly, percent) if limit is not None]
        require(bool(limits), "exceeds() needs hourly or percent")
        require(all(limit >= 0 for limit in limits), "a limit must be 0 or more")
        return any(
            (hourly is not None and end.hourly_cost_change > rounded(hourly))
            or (
                percent is not None
                and (math.inf if end.percent_change is None else end.percent_change) > percent
            )
            for end in self._ends
        )

    def _price_notes(self) -> list[str]:
        notes = set()
        for side in (self._before, self._after):
            by_pool = _engine.price_notes(side.plan._problem._loaded)
            notes |= {by_pool.get(node.pool, "") for node in side.nodes}
        return sorted(notes - {""})

    def to_dict(self) -> dict[str, Any]:
        """The document that `nodesmith diff -o json` prints. Each call makes a new one."""
        ends = {
            name: {
                "hourlyCostBefore": end.hourly_cost_before,
                "hourlyCostAfter": end.hourly_cost_after,
                "hourlyCostChange": end.hourly_cost_change,
                "percentChange": end.percent_change,
            }
            for name, end in zip(("min", "max"), self._range, strict=False)
        }
        return {
            "formatVersion": 1,
            "changed": self.changed,
            "hourlyCostChange": self.hourly_cost_change,
            "percentChange": self.percent_change,
            "withinBounds": self.within_bounds,
            "before": self._before.to_dict(),
            "after": self._after.to_dict(),
            "workloads": [_entry(row) for row in self.workloads],
            "nodePools": [_entry(row) for row in self.node_pools],
            "nodes": [_entry(row) for row in self.nodes],
            "newlyUnschedulable": _pod_entries(self.newly_unschedulable),
            "noLongerUnschedulable": _pod_entries(self.no_longer_unschedulable),
            "omitted": [_entry(entry) for entry in self.omitted],
            "cannotTell": [_entry(doubt) for doubt in self.cannot_tell],
            "priceNotes": self._price_notes(),
            **({"range": ends} if ends else {}),
        }

    def to_json(self) -> str:
        """The same, as text."""
        return json.dumps(self.to_dict(), indent=2) + "\n"

    def __repr__(self) -> str:
        if not self.changed:
            return f"<Diff: no change, {self.hourly_cost_after:g}/h>"
        before, after = self._before, self._after
        return (
            f"<Diff: {before.hourly_cost:g}/h to {after.hourly_cost:g}/h, "
            f"{len(before.nodes):,} to {len(after.nodes):,} nodes, "
            f"{before.unschedulable:,} to {after.unschedulable:,} unschedulable"
            f"{', cannot tell' if self.cannot_tell else ''}>"
        )

    @property
    def _differs(self) -> bool:
        return bool(self.node_pools or self.workloads or self.newly_unschedulable)

    @cached_property
    def _range(self) -> list["DiffData"]:
        """The diff at the least and the one at the peak, or neither."""
        if not any(plan._problem._loaded.has_range for plan in self._plans):
            return []
        ends = [(self.before._at(peak), self.after._at(peak)) for peak in (False, True)]
        return [self if plans == self._plans else DiffData(*plans) for plans in ends]

    @property
    def _ends(self) -> list["DiffData"]:
        return [self, *(end for end in self._range if end is not self)]

    @property
    def _end_name(self) -> str:
        loaded = (plan._problem._loaded for plan in self._plans)
        return "peak" if any(side.has_range and side.at_peak for side in loaded) else "least"


def _unschedulable_only_in(plan: Plan, other: Plan) -> list[UnschedulablePod]:
    if not plan._totals.unschedulable:
        return []
    known = {pod.name for pod in other.unschedulable}
    return [pod for pod in plan.unschedulable if pod.name not in known]


def _entry(row: NodeChange | PoolChange | WorkloadChange | Omitted | Doubt) -> dict[str, Any]:
    return {camel_case(field.name): getattr(row, field.name) for field in dataclasses.fields(row)}


def _pod_entries(pods: list[UnschedulablePod]) -> list[dict[str, str]]:
    return [{"pod": pod.name, "reason": pod.reason} for pod in pods]
