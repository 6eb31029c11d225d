"""A change to one object's rules: how it is made, what it is called, and what it risks."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from nodesmith import _engine
from nodesmith._advice import edits
from nodesmith._results.advice import Json, LeverKind, Risk

_HOSTNAME = "kubernetes.io/hostname"


class Subject(NamedTuple):
    """The object whose rule it is. A custom kind has its group: `Rollout.argoproj.io`."""

    kind: str
    namespace: str
    name: str

    def __str__(self) -> str:
        return f"{self.kind.partition('.')[0]} {self.namespace}{'/' if self.namespace else ''}{self.name}"


@dataclass(frozen=True)
class Change:
    """`action` is a title, with `{}` for the subject. `edit` takes each manifest that belongs to that."""

    kind: LeverKind
    subject: Subject
    action: str
    risk: Risk
    risk_note: str
    edit: Callable[[Json], list[str]] = field(compare=False)


def lifting(
    restriction: _engine.Restriction, targets: Mapping[tuple[str, str, str], _engine.RequestTargets]
) -> Change:
    subject, sort, sorts = Subject(*restriction.subject), restriction.sort, _engine.RestrictionSort
    if sort in (sorts.ANTI_AFFINITY, sorts.SPREAD):
        return _of_topology(subject, restriction.topology_key, is_spread=sort == sorts.SPREAD)
    if sort in (sorts.ABOVE_RECOMMENDATION, sorts.ABOVE_USE):
        return _of_requests(subject, targets[subject], is_recommended=sort == sorts.ABOVE_RECOMMENDATION)
    if sort == sorts.GANG_BUDGET:
        return _of_gang_budget(subject, restriction.nodes)
    kind, action, risk, risk_note, edit = _GUARDS[sort]
    return Change(kind, subject, action, risk, risk_note, edit)


def allowing_spot(pool: str) -> Change:
    risk = "The cloud may take a spot node back at short notice, with any pod that does not ask otherwise."
    return Change("spot", Subject("NodePool", "", pool), "Allow spot in {}", "high", risk, edits.allow_spot)


def allowing_arm64(pool: str) -> Change:
    risk = "Every image that may run there, a DaemonSet's too, must be built for arm64. That is not checked."
    return Change(
        "arm64", Subject("NodePool", "", pool), "Allow arm64 in {}", "high", risk, edits.allow_arm64
    )


def allowing_more_types(pool: str, only_arch: str | None) -> Change:
    return Change(
        "pool-requirements",
        Subject("NodePool", "", pool),
        "Allow more instance types in {}",
        "medium",
        "Other types have other processors, networks and disks, and reservations may go unused.",
        partial(edits.allow_more_types, only_arch=only_arch),
    )


def _of_gang_budget(pool: Subject, nodes: int) -> Change:
    return Change(
        "pool-budget",
        pool,
        f"Let {nodes} nodes of {{}} go at once, so that a gang can move",
        "medium",
        "All pods of the gang start again together, and other nodes are drained more at a time.",
        partial(edits.raise_budgets, nodes=nodes),
    )


def _of_topology(subject: Subject, key: str, is_spread: bool) -> Change:
    domain = "node" if key == _HOSTNAME else key.rpartition("/")[2]
    return Change(
        "topology-spread" if is_spread else "anti-affinity",
        subject,
        f"Drop the {'spread' if is_spread else 'anti-affinity'} of {{}} by {domain}",
        "medium" if key == _HOSTNAME else "high",
        f"More replicas may share a {domain}, and fail with it.",
        partial(edits.remove_spread if is_spread else edits.remove_anti_affinity, topology_key=key),
    )


def _of_requests(subject: Subject, targets: _engine.RequestTargets, is_recommended: bool) -> Change:
    risk = (
        "A pod that uses more than it requests is throttled or evicted first."
        if is_recommended
        else "Use was measured at one moment, and a peak may need more. Check its history first."
    )
    if targets.is_autoscaled:
        risk += " An autoscaler that follows memory would add replicas, unless its target is raised."
    return Change(
        "requests",
        subject,
        f"Lower the requests of {{}} to {'what is recommended' if is_recommended else 'near what is used'}",
        "medium" if is_recommended and not targets.is_autoscaled else "high",
        risk,
        partial(edits.lower_requests, targets=targets.containers),
    )


_GUARDS: dict[_engine.RestrictionSort, tuple[LeverKind, str, Risk, str, Callable[[Json], list[str]]]] = {
    _engine.RestrictionSort.STRICT_PDB: (
        "pod-disruption-budget",
        "Let {} allow an eviction",
        "medium",
        "One of its pods at a time is down while it moves. With a single replica, that is an outage.",
        edits.allow_one_eviction,
    ),
    _engine.RestrictionSort.UNREADY_PDB: (
        "pod-disruption-budget",
        "Let {} release unready pods",
        "low",
        "A pod that is about to become Ready may be evicted.",
        edits.allow_unready_evictions,
    ),
    _engine.RestrictionSort.POD_ANNOTATION: (
        "do-not-disrupt",
        "Remove do-not-disrupt from {}",
        "medium",
        "Its pods may be evicted at any time, and lose what they have not saved.",
        edits.remove_pod_annotation,
    ),
    _engine.RestrictionSort.NODE_ANNOTATION: (
        "do-not-disrupt",
        "Remove do-not-disrupt from {}",
        "medium",
        "The node may be drained. Find out first why it was marked.",
        edits.remove_node_annotation,
    ),
    _engine.RestrictionSort.POOL_POLICY: (
        "pool-policy",
        "Consolidate underused nodes of {}",
        "low",
        "Pods are evicted more often, within their PodDisruptionBudgets.",
        edits.consolidate_underused_nodes,
    ),
    _engine.RestrictionSort.POOL_BUDGET: (
        "pool-budget",
        "Let the budgets of {} allow disruption",
        "low",
        "Nodes are drained at times when none is now, and for drift too if the budget covers that.",
        edits.raise_zero_budgets,
    ),
}
