"""The data of a plan: its costs, its nodes and its unschedulable pods, read from the engine's result."""

import io
import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, TypeVar, cast

from nodesmith import _engine
from nodesmith._base.storage import State, packed, readable_version, state_of, unpacked
from nodesmith._base.text import camel_case, counted, printable
from nodesmith._base.worker import run_stoppable
from nodesmith._input.requirements import CAPACITY_TYPE, ZONE
from nodesmith._problem import Omitted, Problem

_DECIMALS = 9  # As in the plan document, so that the two compare equal.

Result = TypeVar("Result", bound="PlanData")


@dataclass(frozen=True, slots=True, repr=False)
class NewNode:
    """A node to buy.

    Attributes:
        price: An hour.
        labels: Every label but the hostname, which is `name`.
        allocatable: Kubernetes quantities, by resource.
        requested: What its pods, its buffer pods and its daemons request.
        instance_type_options: The types that would do as well, cheapest first.
        min_values_relaxed: Whether the options fall short of the NodePool's `minValues`.
        pods: Each as `namespace/name`.
        buffer_pods: The stand-ins for a CapacityBuffer's spare room.
    """

    __module__ = "nodesmith._plan"

    name: str
    node_pool: str
    instance_type: str
    price: float
    labels: dict[str, str]
    allocatable: dict[str, str]
    requested: dict[str, str]
    instance_type_options: list[str]
    min_values_relaxed: bool
    pods: list[str]
    buffer_pods: list[str]

    @property
    def zone(self) -> str | None:
        """The value of `topology.kubernetes.io/zone`."""
        return self.labels.get(ZONE)

    @property
    def capacity_type(self) -> str | None:
        """The value of `karpenter.sh/capacity-type`: `on-demand`, `spot` or `reserved`."""
        return self.labels.get(CAPACITY_TYPE)

    def __repr__(self) -> str:
        offering = " ".join(filter(None, [self.instance_type, self.capacity_type, self.zone]))
        return printable(
            f"<NewNode {self.name}: {offering}, {self.price:g}/h, {counted(len(self.pods), 'pod')}>"
        )


@dataclass(frozen=True, slots=True, repr=False)
class ExistingNode:
    """A node of the input, and the pending pods that the plan puts on it."""

    __module__ = "nodesmith._plan"

    name: str
    pods: list[str]
    buffer_pods: list[str]

    def __repr__(self) -> str:
        return printable(f"<ExistingNode {self.name}: {counted(len(self.pods), 'more pod')}>")


@dataclass(frozen=True, slots=True)
class UnschedulablePod:
    """A pod that fits nowhere, as `namespace/name`, and why."""

    __module__ = "nodesmith._plan"

    name: str
    reason: str


@dataclass(frozen=True, slots=True)
class CostRange:
    """The hourly cost with every autoscaler at its least count, and at its peak."""

    __module__ = "nodesmith"

    min: float
    max: float


@dataclass(frozen=True, slots=True)
class ObjectiveValue:
    """The new nodes' prices with the objective's costs. No plan for the same pods is below `lower_bound`."""

    __module__ = "nodesmith"

    value: float
    lower_bound: float


@dataclass(frozen=True, slots=True)
class Prices:
    """What stands behind the cost of the new nodes, and what comes on top of it. Costs are for an hour.

    Attributes:
        notes: Whose prices were used, and of when.
        estimated_cost: The part of the cost whose prices are estimates.
        root_disk_cost: Of the nodes whose disk has a known price.
        auto_mode_fee: That of EKS Auto Mode, which is an estimate.
    """

    __module__ = "nodesmith"

    notes: list[str]
    estimated_cost: float
    root_disk_cost: float
    nodes_without_disk_price: int
    auto_mode_fee: float


class PlanData:
    """All of a `Plan` but the methods that render and explain it."""

    _restore_answer: ClassVar[Any] = staticmethod(_engine.restore_plan)
    _prices_running_nodes: ClassVar[bool] = False

    def __init__(
        self, problem: Problem, solved: _engine.Plan, options: _engine.SolveOptions, shows_order: bool
    ) -> None:
        self._problem = problem
        self._solved = solved
        self._options = options
        self._shows_order = shows_order
        self._totals = _engine.totals_of(problem._loaded, solved)

    @property
    def hourly_cost(self) -> float:
        """The prices of the new nodes, added up."""
        return round(self._totals.hourly_cost, _DECIMALS)

    @property
    def lower_bound(self) -> float:
        """No valid plan that places the same pods has a lower `hourly_cost`."""
        return round(self._totals.lower_bound, _DECIMALS)

    @property
    def objective(self) -> ObjectiveValue | None:
        """None unless `solve` was given an objective."""
        figures = self._solved.objective
        return figures and ObjectiveValue(*(round(figure, _DECIMALS) for figure in figures))

    @property
    def faults(self) -> list[str]:
        """The rules that an assignment from `plan_from` breaks. With any, its cost means little."""
        return self._solved.faults

    @property
    def gpu_cards(self) -> dict[str, int]:
        """For each placed pod with a share of a GPU, which card of its node it is on."""
        nodes = [*self._document["newNodes"], *self._document["existingNodes"]]
        return {pod: card for node in nodes for pod, card in node.get("gpuCards", {}).items()}

    @property
    def prices(self) -> Prices:
        """Which prices were used, and what root disks and fees add to `hourly_cost`."""
        notes, *figures = _engine.price_basis_of(
            self._problem._loaded, self._solved, self._prices_running_nodes
        )
        estimated, disks, unknown_disks, fee = (round(figure, _DECIMALS) for figure in figures)
        return Prices(notes, estimated, disks, int(unknown_disks), fee)

    @property
    def omitted(self) -> list[Omitted]:
        """What makes pods and was left out. No cost or bound includes those pods."""
        return self._problem.omitted

    @property
    def range(self) -> CostRange | None:
        """`hourly_cost`, or a consolidation's `hourly_cost_after`, at both ends of the autoscalers' range.

        None if the ends are the same, or if code or an assignment of your own had a hand in the plan. The
        other end is planned when this is first read.
        """
        if not self._problem._loaded.has_range or self._solved.strategy_name:
            return None
        return CostRange(self._at(peak=False)._ranged_cost(), self._at(peak=True)._ranged_cost())

    @property
    def node_cost(self) -> float:
        """`solve`'s `node_cost` times the number of new nodes. It is no part of `hourly_cost`."""
        return round(self._totals.node_cost, _DECIMALS)

    @property
    def solve_seconds(self) -> float:
        """The time from parsed objects to the finished plan."""
        return round(self._solved.solve_seconds, _DECIMALS)

    @property
    def interrupted(self) -> bool:
        """Whether Ctrl-C cut the time limit short. The plan is valid all the same."""
        return self._solved.interrupted

    @cached_property
    def new_nodes(self) -> list[NewNode]:
        """The nodes to buy."""
        keys = [camel_case(name) for name in NewNode.__slots__]
        nodes = ({"bufferPods": []} | node for node in self._document["newNodes"])
        return [NewNode(*(node[key] for key in keys)) for node in nodes]

    @cached_property
    def existing_nodes(self) -> list[ExistingNode]:
        """The nodes of the input that get pods."""
        return [
            ExistingNode(node["name"], node["pods"], node.get("bufferPods", []))
            for node in self._document["existingNodes"]
        ]

    @cached_property
    def unschedulable(self) -> list[UnschedulablePod]:
        """The pods that fit nowhere."""
        return self._unplaced("unschedulable")

    @cached_property
    def unplaced_buffer_pods(self) -> list[UnschedulablePod]:
        """The spare room of CapacityBuffers that fits nowhere."""
        return self._unplaced("unplacedBufferPods")

    @property
    def placement_order(self) -> list[str] | None:
        """With `with_order`, the placed pods in an order in which each passes every hard rule."""
        order: list[str] | None = self._document.get("placementOrder")
        return order

    def to_dict(self) -> dict[str, Any]:
        """The document that `nodesmith plan -o json` prints. Each call makes a new one."""
        document: dict[str, Any] = json.loads(self.to_json())
        return document

    def to_json(self) -> str:
        """The text that `nodesmith plan -o json` prints."""
        text = io.StringIO()
        self._write(text.write)
        return text.getvalue()

    def __repr__(self) -> str:
        totals = self._totals
        return (
            f"<Plan: {counted(totals.new_nodes, 'new node')} at {self.hourly_cost:g}/h "
            f"(lower bound {self.lower_bound:g}), "
            f"{counted(totals.pods_on_new_nodes + totals.pods_on_existing_nodes, 'pod')} placed, "
            f"{totals.unschedulable:,} unschedulable{self._problem._omitted_in_repr()}"
            f"{', ' + counted(len(self.faults), 'fault') if self.faults else ''}>"
        )

    def __getstate__(self) -> State:
        return state_of(
            problem=self._problem,
            answer=packed(self._stored_answer()),
            options=packed(_engine.store(self._options)),
            showsOrder=self._shows_order,
        )

    def __setstate__(self, state: State) -> None:
        version = readable_version(state)
        options = _engine.restore_options(unpacked(state["options"]), version)
        answer = self._restore_answer(unpacked(state["answer"]), version)
        type(self).__init__(self, state["problem"], answer, options, state["showsOrder"])

    def _at(self: Result, peak: bool) -> Result:
        loaded = self._problem._loaded
        return self if not loaded.has_range or loaded.at_peak == peak else cast(Result, self._other_end)

    @cached_property
    def _other_end(self) -> "PlanData":
        return self._answer_to(self._problem._other_end)

    def _answer_to(self, problem: Problem) -> "PlanData":
        """Without the time limit, which is spent on the plan that was asked for."""
        options = _engine.restore_options(_engine.store(self._options), _engine.storage_version)
        options.time_limit_seconds = None
        control = _engine.SolveControl()
        solved = run_stoppable(lambda: _engine.solve(problem._loaded, options, control), control.stop)
        return type(self)(problem, solved, options, self._shows_order)

    def _ranged_cost(self) -> float:
        return self.hourly_cost

    def _range_for_engine(self) -> _engine.CostRange | None:
        return _engine.CostRange(ends.min, ends.max) if (ends := self.range) else None

    def _stored_answer(self) -> bytes:
        return _engine.store(self._solved)

    @cached_property
    def _answered(self) -> _engine.Problem:
        """The problem in which the pods that it places are pending."""
        return self._problem._loaded

    @cached_property
    def _document(self) -> dict[str, Any]:
        """Without the range, which would plan the other end."""
        text = io.StringIO()
        self._write(text.write, with_range=False)
        document: dict[str, Any] = json.loads(text.getvalue())
        return document

    def _unplaced(self, key: str) -> list[UnschedulablePod]:
        return [UnschedulablePod(entry["pod"], entry["reason"]) for entry in self._document[key]]

    def _write(
        self,
        write: Callable[[str], object],
        yaml: bool = False,
        comparison: _engine.Comparison | None = None,
        with_range: bool = True,
    ) -> None:
        _engine.write_plan(
            self._problem._loaded,
            self._solved,
            write,
            yaml=yaml,
            with_order=self._shows_order,
            comparison=comparison,
            range=self._range_for_engine() if with_range else None,
        )
