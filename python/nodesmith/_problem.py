"""`load`, which reads a cluster's manifests, and the `Problem` that it returns, with its what-if edits."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from nodesmith import _engine
from nodesmith._base.durations import Duration
from nodesmith._base.storage import State, packed, readable_version, state_of, unpacked
from nodesmith._base.text import counted, printable
from nodesmith._base.worker import run_stoppable
from nodesmith._errors import InputWarning, require
from nodesmith._input import edits, pool_specs
from nodesmith._input.cluster import Cluster
from nodesmith._input.origin import Origin, origin_of
from nodesmith._input.originals import Originals
from nodesmith._input.pool_specs import ConsolidationPolicy
from nodesmith._input.requirements import (
    CAPACITY_TYPE,
    Offering,
    Quantity,
    Requirements,
    Rules,
    Values,
    offerings_of,
)
from nodesmith._input.settings import ReadSettings, settings_of
from nodesmith._input.sources import File, Manifests, Object, Source, manifest_sources, single_source
from nodesmith._repository import Rendered, Rendering
from nodesmith._targets import gather, joined, require_chart, targets_of

if TYPE_CHECKING:
    import pandas

    from nodesmith._arrays import ProblemArrays


@dataclass(frozen=True, slots=True)
class Notice:
    """Something to know about how the input was read.

    An `assumption` is a default that stood in for what the input does not say. A `warning` says that the
    plan may mislead.
    """

    kind: Literal["assumption", "warning"]
    message: str


@dataclass(frozen=True, slots=True)
class Omitted:
    """Something that makes pods, or may, and that was left out.

    Attributes:
        object: As `Kind namespace/name`.
    """

    __module__ = "nodesmith"

    object: str
    reason: str


class Problem:
    """What runs, what waits and what may be bought. `load` makes one.

    It never changes, so it may be solved many times, and from several threads at once. The methods that
    edit it give a copy, which is what manifests with the same edit would give. They read no file again,
    raise `InputError` for a name that the problem does not have, and warn as `load` does.
    """

    __module__ = "nodesmith"

    def __init__(
        self,
        loaded: _engine.Problem,
        originals: Originals | None = None,
        origin: Origin | None = None,
        rendering_notices: Sequence[Notice] = (),
    ) -> None:
        self._loaded = loaded
        self._originals = originals
        self._origin = origin
        self._rendering_notices = list(rendering_notices)
        self._identity = os.urandom(16)  # Unpickled copies share it.

    @property
    def pending_pod_count(self) -> int:
        """How many pods wait for a node."""
        return self._loaded.pending_pod_count

    @property
    def node_count(self) -> int:
        """How many nodes exist or are starting."""
        return self._loaded.node_count

    @property
    def node_pools(self) -> list[str]:
        """The names of the NodePools."""
        return self._loaded.pool_names

    @property
    def notices(self) -> list[Notice]:
        """The assumptions that were made, and the warnings."""
        notices = [*self._rendering_notices, *notices_from(self._loaded.notices)]
        return [Notice(notice.kind, self._reworded(notice.message)) for notice in notices]

    @property
    def omitted(self) -> list[Omitted]:
        """What makes pods and was left out, such as a HelmRelease whose chart is elsewhere."""
        return [Omitted(entry.object, self._reworded(entry.reason)) for entry in self._loaded.omitted]

    @property
    def skipped_kinds(self) -> dict[str, int]:
        """How many objects of each kind play no part in a plan."""
        return self._loaded.skipped_kinds

    @property
    def workloads(self) -> dict[str, int]:
        """The replicas of each workload, by `namespace/name`. DaemonSets have none."""
        return self._workloads.replicas()

    def pool_requirements(self, pool: str) -> Requirements:
        """All that a NodePool says of its nodes' labels: its requirements, its labels and its own name."""
        position = edits.pool_positions(self._loaded, str(pool))[0]
        return Requirements._of(_engine.pool_requirements(self._loaded, position))

    def offerings(
        self,
        requirements: Rules | None = None,
        *,
        arch: Values | None = None,
        capacity_type: Values | None = None,
        instance_type: Values | None = None,
        zone: Values | None = None,
        pool: str | None = None,
        at_least: Mapping[str, Quantity] | None = None,
        max_price: float | None = None,
    ) -> list[Offering]:
        """What the NodePools may launch for a pod with these requirements, cheapest first.

        Taints, limits and `minValues` play no part. The first arguments are those of `Requirements`.

        Args:
            pool: By default every NodePool.
            at_least: Capacity, by resource: `{"cpu": 8, "memory": "32Gi"}`.
            max_price: An hour.
        """
        wanted = Requirements(
            requirements, arch=arch, capacity_type=capacity_type, instance_type=instance_type, zone=zone
        )
        pools = edits.pool_positions(self._loaded, pool)
        return offerings_of(self._loaded, pools, wanted, at_least or {}, max_price)

    def arrays(self, headroom: float = 0) -> "ProblemArrays":
        """The pending pods, the offerings and the nodes as NumPy arrays. `headroom` is that of `solve`."""
        from nodesmith._arrays import ProblemArrays  # NumPy is slow to import.

        require(0 <= headroom < 100, "headroom must be a percentage from 0 to below 100")
        options = _engine.SolveOptions()
        options.headroom_percent = headroom
        return ProblemArrays(_engine.start_placement(self._loaded, options))

    def to_frame(
        self, table: Literal["pods", "classes", "offerings", "nodes"] = "pods"
    ) -> "pandas.DataFrame":
        """That of `arrays()`. `load` takes the frame of pods back, without their rules."""
        return self.arrays().to_frame(table)

    def with_replicas(self, workload: str | Mapping[str, int], replicas: int | None = None) -> "Problem":
        """Scales a workload, or each in a dict. New pods are pending. Surplus ones go, pending ones first.

        Args:
            workload: `namespace/name`, or a name that only one namespace has.
        """
        if isinstance(workload, Mapping) and replicas is None:
            counts = dict(workload)
        elif isinstance(workload, str) and replicas is not None:
            counts = {workload: replicas}
        else:
            raise TypeError("with_replicas() takes a workload and a number, or a dict of these")
        return self._edited(edits.with_replicas(self._loaded, self._workloads, counts))

    def with_spread(
        self, shares: Mapping[str, int] | None, workload: str | None = None, *, key: str = CAPACITY_TYPE
    ) -> "Problem":
        """Splits replicas in a ratio, as the annotation `nodesmith.io/spread` does.

        Args:
            shares: By the value of the label: `{"spot": 80, "on-demand": 20}`. None removes the ratio.
            workload: By default all, but for those that choose their nodes by this label or have a ratio of
                another one.
            key: The node label.
        """
        ratio = "" if shares is None else edits.ratio_text(key, shares)
        edited = _engine.with_ratio(
            self._loaded, ratio, None if workload is None else self._workloads.find(workload)
        )
        values = [value for value, share in (shares or {}).items() if share]
        edits.check_values(edited, Requirements({key: values}))
        return self._edited(
            edited,
            *(
                f"no NodePool offers {label}, so that share gets no new node; see allowing()"
                for label in edits.out_of_reach(edited, None, key, values)
            ),
        )

    def allowing(
        self,
        labels: Mapping[str, Values] | None = None,
        *,
        arch: Values | None = None,
        capacity_type: Values | None = None,
        instance_type: Values | None = None,
        zone: Values | None = None,
        pool: str | None = None,
    ) -> "Problem":
        """Lets NodePools launch these values of a label too: `allowing(arch="arm64")`.

        Args:
            labels: Values by key, for labels that have no argument of their own.
            pool: By default every NodePool.
        """
        wanted = Requirements(
            labels, arch=arch, capacity_type=capacity_type, instance_type=instance_type, zone=zone
        )
        edited = edits.allowing(self._loaded, pool, wanted)
        return self._edited(
            edited,
            *(
                f"{label} is allowed, but the other requirements leave no such offering"
                for rule in wanted.to_list()
                for label in edits.out_of_reach(edited, pool, rule["key"], rule["values"])
            ),
        )

    def with_pool(
        self,
        pool: str | None = None,
        *,
        requirements: Rules | None = None,
        limits: Mapping[str, Quantity | None] | None = None,
        weight: int | None = None,
        taints: str | Iterable[str] | None = None,
        consolidate_after: Duration | None = None,
        consolidation_policy: ConsolidationPolicy | None = None,
        expire_after: Duration | None = None,
        spec: Mapping[str, Any] | None = None,
    ) -> "Problem":
        """Changes a NodePool, or by default every one. What is not given stays.

        Args:
            requirements: They replace the pool's own on the same labels.
            limits: They replace those of the same resources. None removes one.
            taints: They replace all. Each is `key=value:Effect`.
            consolidate_after: Seconds, a timedelta, text such as `10m`, or `Never`.
            expire_after: Likewise.
            spec: A merge patch for the NodePool's `spec`, for all else.
        """
        wanted = Requirements(requirements)
        settings = pool_specs.settings_patch(
            limits, weight, taints, consolidate_after, consolidation_policy, expire_after
        )

        def change(manifest: dict[str, Any]) -> None:
            pool_specs.require(manifest, wanted)
            pool_specs.merge(manifest, {"spec": settings})
            pool_specs.merge(manifest, {"spec": spec or {}})

        return self._edited(edits.with_changed_pools(self._loaded, pool, change))

    def without_pool(self, pool: str) -> "Problem":
        """Removes a NodePool. Its nodes stay."""
        return self._edited(edits.without_pool(self._loaded, pool))

    def without_zone(self, zone: str) -> "Problem":
        """Loses a zone: its nodes go, their pods are pending again, and each NodePool excludes it."""
        return self._edited(edits.without_zone(self._loaded, zone))

    def with_prices(
        self,
        factor: float | None = None,
        requirements: Rules | None = None,
        *,
        price: float | None = None,
        arch: Values | None = None,
        capacity_type: Values | None = None,
        instance_type: Values | None = None,
        zone: Values | None = None,
    ) -> "Problem":
        """Changes the prices of the offerings that meet the requirements, and of nodes that run on them.

        Args:
            factor: Multiplies each price, as NodeOverlays and earlier changes left it.
            price: An hour, in place of a factor.
        """
        wanted = Requirements(
            requirements, arch=arch, capacity_type=capacity_type, instance_type=instance_type, zone=zone
        )
        return self._edited(edits.with_prices(self._loaded, wanted, factor, price))

    def with_node_groups_as_pools(self) -> "Problem":
        """Puts the nodes of each node group of EKS, AKS or GKE in the NodePool that would replace it.

        Such a pool keeps the group's architecture, capacity type, taints, labels and special hardware, and is
        free in the instance type. `consolidate` may then remove those nodes, as `advise` assumes.
        """
        pools = _engine.infer_group_pools(self._loaded).pools
        return self._edited(_engine.with_group_pools(self._loaded, pools)) if pools else self

    def with_objects(self, *sources: Manifests) -> "Problem":
        """Adds objects, given as to `load`. Each replaces any of the same kind and name."""
        added = gather(_sources_of(sources), Rendering()).single("give the path of one")
        return self._edited(_engine.with_objects(self._loaded, _request_of(added)))

    def _with(self, loaded: _engine.Problem) -> "Problem":
        return Problem(loaded, self._originals, self._origin, self._rendering_notices)

    @cached_property
    def _other_end(self) -> "Problem":
        """Of the autoscalers' range."""
        return self._with(self._loaded.with_peak(not self._loaded.at_peak))

    def _rolled_out(self) -> "Problem":
        """With new pods in place of those whose template has changed. `verify` takes it for this problem."""
        rolled_out = self._with(self._loaded.rolled_out())
        rolled_out._identity = self._identity
        return rolled_out

    def _reworded(self, message: str) -> str:
        return self._origin.reworded(message) if self._origin else message

    def _price_notes(self) -> list[str]:
        """Of all that it may buy or has running."""
        return sorted(set(_engine.price_notes(self._loaded).values()) - {""})

    def _omitted_in_repr(self) -> str:
        return f", {count:,} omitted" if (count := len(self._loaded.omitted)) else ""

    def _edited(self, loaded: _engine.Problem, *more_warnings: str) -> "Problem":
        edited = self._with(loaded)
        # An edited pool's old warnings differ only in the source location that they start with.
        old = {notice.message.rpartition(": ")[2] for notice in self.notices}
        new = [text for text in _warnings_of(edited) if text.rpartition(": ")[2] not in old]
        for message in [*new, *more_warnings]:
            warnings.warn(printable(message), InputWarning, stacklevel=3)
        return edited

    @cached_property
    def _workloads(self) -> edits.WorkloadIndex:
        return edits.WorkloadIndex(self._loaded)

    @cached_property
    def _stored(self) -> bytes:
        """Kept, since a sweep pickles one problem many times."""
        return packed(_engine.store(self._loaded))

    def _fingerprint(self, version: int = _engine.storage_version) -> bytes:
        """The same for the same input and edits, in every process."""
        if version != _engine.storage_version:
            return _engine.store_in_format(self._loaded, version)
        return unpacked(self._stored)

    def __getstate__(self) -> State:
        return state_of(
            problem=self._stored,
            identity=self._identity,
            loadSeconds=self._loaded.load_seconds,
            originals=self._originals and self._originals.state,
            origin=self._origin and tuple(self._origin),
            renderingNotices=[(notice.kind, notice.message) for notice in self._rendering_notices],
        )

    def __setstate__(self, state: State) -> None:
        version = readable_version(state)
        self._loaded = _engine.restore_problem(unpacked(state["problem"]), version)
        self._loaded.load_seconds = state["loadSeconds"]
        self._originals = state["originals"] and Originals.from_state(state["originals"])
        self._origin = Origin(*state["origin"]) if state.get("origin") else None
        self._rendering_notices = [Notice(*notice) for notice in state.get("renderingNotices", [])]
        self._identity = state["identity"]
        if version == _engine.storage_version:
            self._stored = state["problem"]

    def __copy__(self) -> "Problem":
        return self

    def __deepcopy__(self, memo: object) -> "Problem":
        return self

    def __repr__(self) -> str:
        parts = [
            counted(self.pending_pod_count, "pending pod"),
            counted(self.node_count, "node"),
            counted(len(self.node_pools), "NodePool"),
            counted(len(self.notices), "notice"),
        ]
        return f"<Problem: {', '.join(parts)}{self._omitted_in_repr()}>"


def load(
    *sources: Manifests | Cluster,
    instance_types: File | Sequence[Object] | None = None,
    region: str | None = None,
    zones: str | Iterable[str] | None = None,
    discount: float | Mapping[str, float] | None = None,
    scheduler_config: File | Object | None = None,
    replicas: Literal["min", "max"] = "min",
    rendering: Rendering | None = None,
    target: str | None = None,
) -> Problem:
    """Reads Kubernetes objects. Other threads run meanwhile, and Ctrl-C stops it.

    Args:
        sources: Each is the path of a file or a folder, an open file, an object as a dict, a `Workload`, a
            `NodePool`, a pandas frame of pods, or a list of these; or a `Cluster`. Files hold YAML or JSON.
            Kustomizations, charts, and what Flux and Argo CD would apply from the same repository, are
            rendered.
        instance_types: A KWOK instance-type file, or a list of `InstanceType`s or of its entries, in place
            of the built-in catalogs.
        region: Whose prices and zones to use, such as `eu-west-1`, `westeurope` or `us-central1`. By default
            the one that the input names, else us-east-1. With no NodePool, it chooses the cloud too.
        zones: Those to buy in. By default those that the input names, and more of their region up to three.
        discount: In percent, off the on-demand prices; or a dict by capacity type.
        scheduler_config: Default topology spread constraints, as a file or a dict.
        replicas: Which end of their autoscalers' range workloads are at.
        rendering: Values for a chart, patterns to exclude, and the like.
        target: Which cluster or overlay to take from a folder that has several, as `load_targets` names it.

    Raises:
        InputError: The input cannot be used, or has several targets.

    Warns:
        InputWarning: A plan may mislead. `Problem.notices` lists these too, with the assumptions.
    """
    if not sources:
        raise TypeError("load() needs at least one source")
    settings = settings_of(instance_types, region, zones, discount, scheduler_config, replicas)
    given, rendering = list(_sources_of(sources)), rendering or Rendering()
    gathered = gather(given, rendering, target)
    require_chart(rendering, gathered.has_chart)
    manifests = gathered.single("choose one with target=, or use load_targets()")
    problem = read_problem(manifests, settings, origin_of(given, target, _clusters_in(sources)))
    _warn_of(problem)
    return problem


def load_targets(
    path: str | os.PathLike[str],
    *shared: Manifests | Cluster,
    instance_types: File | Sequence[Object] | None = None,
    region: str | None = None,
    zones: str | Iterable[str] | None = None,
    discount: float | Mapping[str, float] | None = None,
    scheduler_config: File | Object | None = None,
    replicas: Literal["min", "max"] = "min",
    rendering: Rendering | None = None,
) -> dict[str, Problem]:
    """A problem for each cluster or overlay of a repository, by name. The keywords are those of `load`.

    Args:
        path: A name is the target's path below this one, or `.` for this one itself.
        shared: What every target holds besides, such as NodePools.

    Raises:
        InputError: A target cannot be used. `Rendering.exclude` leaves it out.
    """
    settings = settings_of(instance_types, region, zones, discount, scheduler_config, replicas)
    root, others, rendering = single_source(path, ""), list(_sources_of(shared)), rendering or Rendering()
    gathered = gather(others, rendering)
    targets = targets_of(root, rendering)
    require_chart(rendering, gathered.has_chart or any(target.is_chart for target in targets))
    common = gathered.single("only the first path may have several")
    problems = {}
    for target in targets:
        origin = origin_of([root, *others], target.name, _clusters_in(shared))
        problems[target.name] = read_problem(joined(target.render(), common), settings, origin)
        _warn_of(problems[target.name])
    return problems


def read_problem(
    manifests: Rendered,
    settings: ReadSettings,
    origin: Origin | None = None,
    watch: Callable[[_engine.ReadControl], None] = lambda control: None,
) -> Problem:
    request = _request_of(manifests)
    request.editable = settings.editable or settings.rolls_out  # A diff asks for the workloads' replicas.
    request.at_peak = settings.at_peak
    request.rolls_out = settings.rolls_out
    settings.apply_prices_to(request)
    if settings.instance_types:
        request.set_instance_types(*settings.instance_types)
    if settings.scheduler_config:
        request.set_scheduler_config(*settings.scheduler_config)
    control = _engine.ReadControl()
    loaded = run_stoppable(
        lambda: _engine.load(request, control), control.stop, on_poll=lambda: watch(control)
    )
    originals = Originals.keeping(request) if settings.editable else Originals(request)
    return Problem(loaded, originals, origin, [Notice(*notice) for notice in manifests.notices])


def _request_of(manifests: Rendered) -> _engine.LoadRequest:
    request = edits.request_of(manifests.sources)
    for entry in manifests.omitted:
        request.add_omitted(*map(printable, entry))
    return request


def _warn_of(problem: Problem) -> None:
    for message in _warnings_of(problem):
        warnings.warn(printable(message), InputWarning, stacklevel=3)


def _sources_of(sources: Iterable[Manifests | Cluster]) -> Iterator[Source]:
    for number, given in enumerate(sources, 1):
        yield from (
            [given._source()] if isinstance(given, Cluster) else manifest_sources(given, f"<source {number}>")
        )


def _clusters_in(sources: Iterable[object]) -> list[Cluster]:
    return [given for given in sources if isinstance(given, Cluster)]


def _warnings_of(problem: Problem) -> list[str]:
    return [notice.message for notice in problem.notices if notice.kind == "warning"]


def notices_from(notices: Iterable[_engine.Notice]) -> list[Notice]:
    return [Notice("warning" if notice.is_warning else "assumption", notice.message) for notice in notices]


def require_problem(problem: object) -> None:
    if not isinstance(problem, Problem):
        raise TypeError(f"expected a Problem from nodesmith.load(), not {type(problem).__name__}")
