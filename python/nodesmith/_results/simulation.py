"""The data of a simulation: cost, waiting and evictions over time, read from the engine's document."""

import abc
import copy
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from nodesmith._base.durations import spelled
from nodesmith._base.storage import unpacked
from nodesmith._base.text import camel_case, counted
from nodesmith._errors import require
from nodesmith._problem import Omitted, Problem
from nodesmith._results.plan import UnschedulablePod
from nodesmith._results.work import Work


@dataclass(frozen=True, slots=True)
class Percentiles:
    """The median, the 90th and 99th percentiles, and the largest value."""

    __module__ = "nodesmith._simulation"

    p50: float
    p90: float
    p99: float
    max: float


@dataclass(frozen=True, slots=True, repr=False)
class Timeline:
    """A value for each interval, which ends at `seconds`: its mean, or for `evictions` its count."""

    __module__ = "nodesmith._simulation"

    seconds: tuple[float, ...]
    hourly_cost: tuple[float, ...]
    nodes: tuple[float, ...]
    pods: tuple[float, ...]
    pending_pods: tuple[float, ...]
    evictions: tuple[int, ...]
    cpu_utilisation: tuple[float, ...]
    memory_utilisation: tuple[float, ...]

    def __repr__(self) -> str:
        return f"<Timeline: {counted(len(self.seconds), 'point')}>"


@dataclass(frozen=True, slots=True)
class WorkloadCost:
    """A workload's share of the cost of the nodes that it ran on, over the whole time.

    `workload` is empty for the pods of a namespace that belong to none.
    """

    __module__ = "nodesmith._simulation"

    namespace: str
    workload: str
    cost: float


@dataclass(frozen=True, slots=True)
class Jobs:
    """The pods that had a run time. The means and percentiles are of those that completed, or else 0.

    Attributes:
        makespan: From the first arrival to the last completion. None if any job is unfinished.
        mean_wait_seconds: The time between its arrival and its completion in which a job did not run.
        completion_seconds: From a job's arrival to its completion.
        lost_seconds: Of running, in all, which restarts threw away.
    """

    __module__ = "nodesmith"

    completed: int
    unfinished: int
    makespan: float | None
    mean_wait_seconds: float
    mean_completion_seconds: float
    completion_seconds: Percentiles
    lost_seconds: float


class SimulationData(abc.ABC):
    """All of a `Simulation` but the methods that render it."""

    def __init__(self, problem: Problem, document: dict[str, Any], rows: Sequence[bytes] = ()) -> None:
        self._problem = problem
        self._document = document
        self._rows = rows  # The packed JSON of its pods and jobs, and then of its baseline's.

    @property
    def policy(self) -> str:
        """Whose decisions were simulated: `nodesmith`, `karpenter`, or the name of a `Policy`'s class."""
        return str(self._document["policy"])

    @property
    def seed(self) -> int:
        """The same input and seed give the same result."""
        return int(self._document["seed"])

    @property
    def seconds(self) -> float:
        """The simulated time."""
        return float(self._document["seconds"])

    @property
    def total_cost(self) -> float:
        """Of all nodes, from their launch to their end."""
        return float(self._document["totalCost"])

    @property
    def mean_hourly_cost(self) -> float:
        """`total_cost` for each simulated hour."""
        return float(self._document["meanHourlyCost"])

    @property
    def final_hourly_cost(self) -> float:
        """The prices of the nodes that run at the end, added up."""
        return float(self._document["finalHourlyCost"])

    @property
    def pods_started(self) -> int:
        """How many pods got a node, the successors of evicted ones included."""
        return int(self._document["podsStarted"])

    @property
    def served_share(self) -> float | None:
        """The part of the pods' time, weighted by their requests, in which they had a node or one was coming.

        From 0 to 1. None in a result that was pickled without it.
        """
        share = self._document.get("servedShare")
        return None if share is None else float(share)

    @property
    def pending_seconds(self) -> Percentiles:
        """How long pods waited until they had a node, were deleted without one, or the run ended."""
        return Percentiles(*(float(self._document["pendingSeconds"][key]) for key in Percentiles.__slots__))

    @property
    def jobs(self) -> Jobs | None:
        """How the pods with a run time fared. None if there were none."""
        if (jobs := self._document.get("jobs")) is None:
            return None
        return Jobs(
            jobs["completed"],
            jobs["unfinished"],
            jobs.get("makespan"),
            jobs["meanWaitSeconds"],
            jobs["meanCompletionSeconds"],
            Percentiles(**jobs["completionSeconds"]),
            jobs["lostSeconds"],
        )

    @property
    def evictions(self) -> int:
        """How many pods were evicted."""
        return int(self._document["evictions"])

    @property
    def steering_writes(self) -> int:
        """How often a pod's deletion cost was set, changed or removed."""
        return int(self._document.get("steeringWrites", 0))

    @property
    def interruptions(self) -> int:
        """How many spot nodes were taken back."""
        return int(self._document["interruptions"])

    @property
    def nodes_launched(self) -> int:
        """Those that ran at the start do not count."""
        return int(self._document["nodesLaunched"])

    @property
    def mean_nodes(self) -> float:
        """Over the whole time."""
        return float(self._document["meanNodes"])

    @property
    def peak_nodes(self) -> int:
        """The most at any one moment."""
        return int(self._document["peakNodes"])

    @property
    def cpu_utilisation(self) -> float:
        """Requested over allocatable CPU, from 0 to 1, over the whole time."""
        return float(self._document["cpuUtilisation"])

    @property
    def memory_utilisation(self) -> float:
        """The same for memory."""
        return float(self._document["memoryUtilisation"])

    @cached_property
    def timeline(self) -> Timeline:
        """Cost, nodes, pods and utilisation over time."""
        lines = self._document["timeline"]
        return Timeline(*(tuple(lines[camel_case(name)]) for name in Timeline.__slots__))

    @property
    def cost_by_workload(self) -> list[WorkloadCost]:
        """With `idle_cost`, these add up to `total_cost`."""
        return [
            WorkloadCost(entry["namespace"], entry["workload"], entry["cost"])
            for entry in self._document["costByWorkload"]
        ]

    @property
    def idle_cost(self) -> float:
        """The part of `total_cost` that is no workload's."""
        return float(self._document["idleCost"])

    @property
    def unschedulable(self) -> list[UnschedulablePod]:
        """The pods that could be given no node, and either departed without one or still wait at the end."""
        return [UnschedulablePod(entry["pod"], entry["reason"]) for entry in self._document["unschedulable"]]

    @property
    def omitted(self) -> list[Omitted]:
        """What makes pods and was left out. No cost includes those pods."""
        return self._problem.omitted

    @property
    def simulate_seconds(self) -> float:
        """The real time that it took."""
        return float(self._document["stats"]["simulateSeconds"])

    @property
    @abc.abstractmethod
    def baseline(self) -> "SimulationData | None": ...

    @property
    def saving_percent(self) -> float | None:
        """How far `total_cost` is below that of the baseline.

        None without one, if that cost nothing, or if the two did not run the same work.
        """
        if self.baseline is None or not self.baseline.total_cost or self._work_differs():
            return None
        return 100 * (1 - self.total_cost / self.baseline.total_cost)

    def to_dict(self) -> dict[str, Any]:
        """The document that `nodesmith simulate -o json` prints."""
        return copy.deepcopy(self._document)

    def to_json(self) -> str:
        """The same, as text."""
        return json.dumps(self._document, indent=2) + "\n"

    def __repr__(self) -> str:
        baseline = "" if self.baseline is None else f" against {self.baseline.total_cost:,.2f}"
        return (
            f"<Simulation of {spelled(self.seconds)}: cost {self.total_cost:,.2f}{baseline}, "
            f"{counted(self.evictions, 'eviction')}, {len(self._document['unschedulable']):,} unschedulable"
            f"{self._problem._omitted_in_repr()}>"
        )

    def _work(self) -> Work:
        return Work.of([self._figures()])

    def _work_differs(self) -> bool:
        """From the baseline's."""
        return self.baseline is not None and not self._work().is_same_as(self.baseline._work())

    def _figures(self) -> dict[str, float]:
        """All that depends on the input and the seed alone."""
        pending = self.pending_seconds
        return {
            "total_cost": self.total_cost,
            "mean_hourly_cost": self.mean_hourly_cost,
            "final_hourly_cost": self.final_hourly_cost,
            **{f"pending_{key}": getattr(pending, key) for key in Percentiles.__slots__},
            "evictions": self.evictions,
            "interruptions": self.interruptions,
            "nodes_launched": self.nodes_launched,
            "mean_nodes": self.mean_nodes,
            "peak_nodes": self.peak_nodes,
            "cpu_utilisation": self.cpu_utilisation,
            "memory_utilisation": self.memory_utilisation,
            "pods_started": self.pods_started,
            "unschedulable": len(self._document["unschedulable"]),
            "served_share": math.nan if self.served_share is None else self.served_share,
            **self._job_figures(),
        }

    def _job_figures(self) -> dict[str, float]:
        if (jobs := self.jobs) is None:
            return {}
        return {
            "completed_jobs": jobs.completed,
            "unfinished_jobs": jobs.unfinished,
            "makespan": math.nan if jobs.makespan is None else float(jobs.makespan),
            "mean_wait": float(jobs.mean_wait_seconds) if jobs.completed else math.nan,
            "mean_completion": float(jobs.mean_completion_seconds) if jobs.completed else math.nan,
            "completion_p99": float(jobs.completion_seconds.p99) if jobs.completed else math.nan,
        }

    def _rows_of(self, table: str) -> list[list[Any]]:
        require(bool(self._rows), "this result was pickled without the fates of its pods")
        rows: list[list[Any]] = json.loads(unpacked(self._rows[0]))[table]
        return rows
