"""The data of advice: what a cluster costs, what it could cost, and what each of its rules is worth."""

from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from nodesmith._problem import Notice, Omitted
from nodesmith._results.consolidation import ConsolidationData
from nodesmith._results.plan import UnschedulablePod
from nodesmith._results.proposal import Proposal
from nodesmith._results.side import rounded

FORMAT_VERSION = 1

Json: TypeAlias = dict[str, Any]
Risk: TypeAlias = Literal["low", "medium", "high"]
LeverKind: TypeAlias = Literal[
    "pod-disruption-budget",
    "do-not-disrupt",
    "pool-policy",
    "pool-budget",
    "several-guards",
    "pool-requirements",
    "arm64",
    "spot",
    "anti-affinity",
    "topology-spread",
    "requests",
]


@dataclass(frozen=True, slots=True)
class Patch:
    """A change to one object, as `kubectl patch --type json` takes it.

    Attributes:
        namespace: Empty for a kind that has none.
        operations: A JSON Patch (RFC 6902).
        dump_only: A cluster would refuse or undo it. The object is a pod or a ReplicaSet that its workload
            replaces, a NodePool that is only proposed, or one that EKS Auto Mode owns.
    """

    __module__ = "nodesmith"

    api_version: str
    kind: str
    namespace: str
    name: str
    operations: list[Json]
    dump_only: bool = False

    def to_dict(self) -> Json:
        """As in the document of `advise`."""
        return {
            "apiVersion": self.api_version,
            "kind": self.kind,
            "namespace": self.namespace,
            "name": self.name,
            "operations": self.operations,
            "dumpOnly": self.dump_only,
        }


@dataclass(frozen=True, slots=True)
class Lever:
    """One change to the cluster's rules, and what it saves. The saving was measured by making the change.

    Attributes:
        kind: `several-guards` is guards of different kinds that count only together.
        title: A few words, such as `Allow spot in NodePool default`.
        objects: Each as `Kind namespace/name`, or `Kind name`. There may be thousands.
        hourly_saving: On top of `Advice.hourly_cost_after`, if only this change is made.
        nodes_after: How many nodes the cluster then has.
        risk: How much could go wrong.
        risk_note: What could.
        change: What to do, in words.
        patches: The same for a program.
        overlaps: The positions in `Advice.levers` of those that concern the same nodes or objects. Their
            savings do not add up with this one's.
    """

    __module__ = "nodesmith"

    kind: LeverKind
    title: str
    objects: list[str]
    hourly_saving: float
    nodes_after: int
    risk: Risk
    risk_note: str
    change: str
    patches: list[Patch]
    overlaps: list[int]

    def to_dict(self) -> Json:
        """As in the document of `advise`."""
        return {
            "kind": self.kind,
            "title": self.title,
            "objects": list(self.objects),
            "hourlySaving": self.hourly_saving,
            "nodesAfter": self.nodes_after,
            "risk": self.risk,
            "riskNote": self.risk_note,
            "change": self.change,
            "overlaps": list(self.overlaps),
            "patches": [patch.to_dict() for patch in self.patches],
        }


@dataclass(frozen=True, slots=True)
class Bill:
    """The cluster's nodes at one time, managed or not. Each cost is for an hour.

    Attributes:
        nodes: With those that have no price.
        instances: The prices of the nodes, whatever is committed.
        idle: The part of `instances` that no pod requests.
        estimated: The part of `instances` whose prices are estimates.
        estimated_nodes: How many nodes have such a price.
        root_disks: On top of `instances`. None if no node's is known.
        auto_mode_fees: On top of `instances`.
    """

    __module__ = "nodesmith"

    nodes: int
    instances: float
    idle: float
    estimated: float
    estimated_nodes: int
    root_disks: float | None
    auto_mode_fees: float

    def to_dict(self) -> Json:
        """As in the document of `advise`."""
        return {
            "nodes": self.nodes,
            "instances": self.instances,
            "idle": self.idle,
            "estimated": self.estimated,
            "estimatedNodes": self.estimated_nodes,
            "rootDisks": self.root_disks,
            "autoModeFees": self.auto_mode_fees,
        }


@dataclass(frozen=True, slots=True)
class CostShare:
    """What falls to a namespace or a workload of the prices of its nodes, by its requests.

    Attributes:
        kind: Empty for a whole namespace, and for its pods that belong to no workload.
        name: Likewise.
        pods: After consolidation, when those that are pending now have a node too.
    """

    __module__ = "nodesmith"

    namespace: str
    kind: str
    name: str
    pods: int
    hourly_cost_now: float
    hourly_cost_after: float

    def to_dict(self) -> Json:
        """As in the document of `advise`."""
        return {
            "namespace": self.namespace,
            **({"kind": self.kind, "name": self.name} if self.name else {}),
            "pods": self.pods,
            "hourlyCostNow": self.hourly_cost_now,
            "hourlyCostAfter": self.hourly_cost_after,
        }


@dataclass(frozen=True, slots=True)
class UnpricedNode:
    """A node whose price is not known. No cost includes it.

    Attributes:
        instance_type: Empty if its labels do not say.
    """

    __module__ = "nodesmith"

    name: str
    instance_type: str


@dataclass(frozen=True, repr=False)
class AdviceData:
    """All of an `Advice` but the methods that render it.

    Attributes:
        now: The cluster as it is.
        after: Once it is consolidated under today's rules, and its pending pods have nodes.
        lower_bound: No choice of nodes under today's rules has a lower `hourly_cost_after`.
        committed: What is paid an hour whatever runs. No cost is below it.
        consolidation: The way from `now` to `after`. Its own costs are of managed nodes only.
        levers: The most valuable first. Each saves something.
        hourly_saving_together: Of all the levers at once, measured. None with fewer than two, or no time.
        unmeasured_levers: How many more were screened, and not measured.
        namespaces: The most expensive now first. With `Bill.idle`, they add up to `Bill.instances`.
        workloads: Likewise.
        unpriced_nodes: By name.
        price_notes: Which prices were used, of what date, and which are estimates.
        proposal: For a cluster with node groups.
        notices: Those of the problem, of the consolidation and of the advice itself.
        seconds: The time from the loaded problem to the advice.
        interrupted: Whether Ctrl-C ended the measuring. The levers that it has are right all the same.
    """

    now: Bill
    after: Bill
    lower_bound: float
    committed: float
    consolidation: ConsolidationData
    levers: list[Lever]
    hourly_saving_together: float | None
    unmeasured_levers: int
    namespaces: list[CostShare]
    workloads: list[CostShare]
    unpriced_nodes: list[UnpricedNode]
    price_notes: list[str]
    proposal: Proposal | None
    notices: list[Notice]
    seconds: float
    interrupted: bool

    @property
    def hourly_cost_now(self) -> float:
        """The prices of all nodes that have one, or what is committed if that is more."""
        return max(self.now.instances, self.committed)

    @property
    def hourly_cost_after(self) -> float:
        """The same after consolidation under today's rules."""
        return max(self.after.instances, self.committed)

    @property
    def hourly_saving(self) -> float:
        """Of consolidation alone. It is below 0 if pending pods need more than that saves."""
        return rounded(self.hourly_cost_now - self.hourly_cost_after)

    @property
    def unschedulable(self) -> list[UnschedulablePod]:
        """The pods that fit nowhere. No cost includes them."""
        return self.consolidation.unschedulable

    @property
    def omitted(self) -> list[Omitted]:
        """What makes pods and was left out. No cost includes those pods."""
        return self.consolidation.omitted

    def to_dict(self) -> Json:
        """The document that `nodesmith advise -o json` prints."""
        moves = self.consolidation
        return {
            "formatVersion": FORMAT_VERSION,
            "hourlyCostNow": self.hourly_cost_now,
            "hourlyCostAfter": self.hourly_cost_after,
            "lowerBound": self.lower_bound,
            "committed": self.committed,
            "nodesNow": self.now.nodes,
            "nodesAfter": self.after.nodes,
            "now": self.now.to_dict(),
            "after": self.after.to_dict(),
            "levers": [lever.to_dict() for lever in self.levers],
            "hourlySavingTogether": self.hourly_saving_together,
            "unmeasuredLevers": self.unmeasured_levers,
            "consolidation": {
                "removedNodes": moves.removed_nodes,
                "newNodes": [
                    {key: node[key] for key in ("name", "nodePool", "instanceType", "price")}
                    for node in moves._document["newNodes"]
                ],
                "evictions": moves.evictions,
                "kept": moves._document["kept"],
            },
            "namespaces": [share.to_dict() for share in self.namespaces],
            "workloads": [share.to_dict() for share in self.workloads],
            "unpricedNodes": [
                {"node": node.name, "instanceType": node.instance_type} for node in self.unpriced_nodes
            ],
            "priceNotes": list(self.price_notes),
            "proposal": self.proposal and self.proposal.to_dict(),
            "unschedulable": [{"pod": pod.name, "reason": pod.reason} for pod in self.unschedulable],
            "omitted": [{"object": entry.object, "reason": entry.reason} for entry in self.omitted],
            "notices": [{"kind": notice.kind, "message": notice.message} for notice in self.notices],
            "stats": {
                "loadSeconds": rounded(moves._problem._loaded.load_seconds),
                "adviseSeconds": rounded(self.seconds),
                "interrupted": self.interrupted,
            },
        }
