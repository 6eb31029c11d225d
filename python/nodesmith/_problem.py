"""Reading a cluster's manifests."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from nodesmith import _engine
from nodesmith._cluster import Cluster
from nodesmith._errors import InputWarning
from nodesmith._sources import File, Manifests, Object, Source, manifest_sources, single_source
from nodesmith._text import counted, printable
from nodesmith._worker import run_stoppable


@dataclass(frozen=True, slots=True)
class Notice:
    """Something to know about how the input was read.

    An `assumption` is a default that stood in for what the input does not say. A `warning` says that the
    plan may mislead.
    """

    kind: Literal["assumption", "warning"]
    message: str


class Problem:
    """What runs, what waits and what may be bought. `load` makes one.

    It never changes, so it may be solved many times, and from several threads at once.
    """

    __module__ = "nodesmith"

    def __init__(self, loaded: _engine.Problem, request: _engine.LoadRequest | None = None) -> None:
        self._loaded = loaded
        self._request = request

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
        return notices_from(self._loaded.notices)

    @property
    def skipped_kinds(self) -> dict[str, int]:
        """How many objects of each kind play no part in a plan."""
        return self._loaded.skipped_kinds

    def __repr__(self) -> str:
        parts = [
            counted(self.pending_pod_count, "pending pod"),
            counted(self.node_count, "node"),
            counted(len(self.node_pools), "NodePool"),
            counted(len(self.notices), "notice"),
        ]
        return f"<Problem: {', '.join(parts)}>"


def load(
    *sources: Manifests | Cluster,
    instance_types: File | Sequence[Object] | None = None,
    zones: str | Iterable[str] | None = None,
    scheduler_config: File | Object | None = None,
) -> Problem:
    """Reads Kubernetes objects. Other threads run meanwhile, and Ctrl-C stops it.

    Args:
        sources: Each is the path of a file or a folder, an open file, an object as a dict, or a list of
            these; or a `Cluster`. Files hold YAML or JSON.
        instance_types: A KWOK instance-type file, or the list in it, in place of the embedded catalogs.
        zones: The EC2 zones to buy in. By default those that the input names, else us-east-1a to 1c.
        scheduler_config: Default topology spread constraints, as a file or a dict.

    Raises:
        InputError: The input cannot be used.

    Warns:
        InputWarning: A plan may mislead. `Problem.notices` lists these too, with the assumptions.
    """
    if not sources:
        raise TypeError("load() needs at least one source")
    problem = read_problem(
        (
            source
            for number, given in enumerate(sources, 1)
            for source in (
                [given._source()]
                if isinstance(given, Cluster)
                else manifest_sources(given, f"<source {number}>")
            )
        ),
        None if instance_types is None else single_source(instance_types, "<instance_types>"),
        split_list(zones) if isinstance(zones, str) else list(zones or []),
        None if scheduler_config is None else single_source(scheduler_config, "<scheduler_config>"),
    )
    for notice in problem.notices:
        if notice.kind == "warning":
            warnings.warn(printable(notice.message), InputWarning, stacklevel=2)
    return problem


def read_problem(
    manifests: Iterable[Source],
    instance_types: Source | None,
    zones: list[str],
    scheduler_config: Source | None,
    watch: Callable[[_engine.ReadControl], None] = lambda control: None,
) -> Problem:
    request = _engine.LoadRequest()
    request.zones = zones
    for source in manifests:
        request.add_manifests(*source)
    if instance_types:
        request.set_instance_types(*instance_types)
    if scheduler_config:
        request.set_scheduler_config(*scheduler_config)
    control = _engine.ReadControl()
    return Problem(
        run_stoppable(lambda: _engine.load(request, control), control.stop, on_poll=lambda: watch(control)),
        request,
    )


def notices_from(notices: Iterable[_engine.Notice]) -> list[Notice]:
    return [Notice("warning" if notice.is_warning else "assumption", notice.message) for notice in notices]


def split_list(text: str) -> list[str]:
    """`a,b`, `a, b` and `a b` are the same list."""
    return text.replace(",", " ").split()
