"""The what-if edits behind Problem's methods: each checks its arguments, and has the engine make a copy."""

import json
import math
import operator
from collections.abc import Callable, Iterable, Mapping
from typing import TypeAlias

from nodesmith import _engine
from nodesmith._base.text import printable, some
from nodesmith._errors import InputError
from nodesmith._input import pool_specs
from nodesmith._input.pool_specs import Json
from nodesmith._input.requirements import ZONE, Requirements
from nodesmith._input.sources import Source, single_source

WorkloadName: TypeAlias = tuple[str, str, str]  # Kind, namespace and name.

_MOST_LISTED = 8
_MOST_REPLICAS = 10_000_000
_MOST_PRICE = 1e12


class WorkloadIndex:
    """Finds a problem's workloads by `name`, `namespace/name` or `Kind namespace/name`."""

    def __init__(self, loaded: _engine.Problem) -> None:
        self._replicas = _engine.replicas_of(loaded)
        self._by_name: dict[str, list[WorkloadName]] = {}
        for workload in self._replicas:
            kind, namespace, name = workload
            for spelling in name, f"{namespace}/{name}", f"{kind} {namespace}/{name}":
                self._by_name.setdefault(spelling, []).append(workload)

    def replicas(self) -> dict[str, int]:
        return dict(sorted((self._shown(workload), count) for workload, count in self._replicas.items()))

    def find(self, name: str) -> WorkloadName:
        found = self._by_name.get(_text("a workload's name", name), [])
        if len(found) > 1:
            raise InputError(f"{name!r} fits several workloads: {_listed(map(self._shown, found))}")
        if not found:
            known = [other for other in self._by_name if other.count("/") == name.count("/")]
            hint = _engine.suggestion(printable(name), known) or f"; there are: {_listed(self.replicas())}"
            raise InputError(f"no workload with replicas is named {name!r}{hint}")
        return found[0]

    def _shown(self, workload: WorkloadName) -> str:
        kind, namespace, name = workload
        short = f"{namespace}/{name}"
        return short if len(self._by_name[short]) == 1 else f"{kind} {short}"


def with_replicas(
    loaded: _engine.Problem, workloads: WorkloadIndex, counts: Mapping[str, int]
) -> _engine.Problem:
    for name, count in counts.items():
        if not 0 <= operator.index(count) <= _MOST_REPLICAS:
            raise ValueError(f"the replicas of {name!r} must be from 0 to {_MOST_REPLICAS:,}, not {count}")
    return _engine.with_replicas(loaded, {workloads.find(name): count for name, count in counts.items()})


def ratio_text(key: str, shares: Mapping[str, float]) -> str:
    """The value of the annotation `nodesmith.io/spread`."""
    if not isinstance(shares, Mapping):
        raise TypeError(f"shares are a dict such as {{'spot': 80, 'on-demand': 20}}, not {shares!r}")
    whole = {
        value: int(share) if isinstance(share, float) and share.is_integer() else share
        for value, share in shares.items()
    }
    return printable(f"{key}={','.join(f'{value}:{share}' for value, share in whole.items())}")


def pool_positions(loaded: _engine.Problem, name: str | None) -> list[int]:
    """Of the pool of that name, or of all."""
    names = loaded.pool_names
    if name is None:
        return list(range(len(names)))
    if _text("a NodePool's name", name) not in names:
        raise InputError(f"no NodePool is named {name!r}{_hint(name, names)}")
    return [names.index(name)]


def changed_pools(
    loaded: _engine.Problem, name: str | None, change: Callable[[Json], None]
) -> _engine.LoadRequest:
    manifests = loaded.pool_manifests
    sources = []
    for position in pool_positions(loaded, name):
        # An item of a NodePoolList need not say what it is.
        pool = {"apiVersion": "karpenter.sh/v1", "kind": "NodePool"} | json.loads(manifests[position])
        change(pool)
        sources.append(single_source(pool, "<edit>"))
    return request_of(sources)


def with_changed_pools(
    loaded: _engine.Problem, name: str | None, change: Callable[[Json], None]
) -> _engine.Problem:
    if not pool_positions(loaded, name):
        raise InputError("the problem has no NodePool to change; add one with with_objects()")
    return _engine.with_pools(loaded, changed_pools(loaded, name, change), [])


def allowing(loaded: _engine.Problem, pool: str | None, wanted: Requirements) -> _engine.Problem:
    rules = wanted.to_list()
    if not rules or any(rule["operator"] != "In" or not rule["values"] for rule in rules):
        raise ValueError("allowing() takes the values to allow, as in allowing(arch='arm64')")

    def widen(manifest: Json) -> None:
        for rule in rules:
            pool_specs.allow(manifest, rule["key"], rule["values"])

    edited = with_changed_pools(loaded, pool, widen)
    check_values(edited, wanted)
    return edited


def without_pool(loaded: _engine.Problem, name: str) -> _engine.Problem:
    pool_positions(loaded, _text("a NodePool's name", name))
    if len(loaded.pool_names) == 1:
        raise InputError(f"{name!r} is the only NodePool; first add another with with_objects()")
    return _engine.with_pools(loaded, request_of([]), [name])


def without_zone(loaded: _engine.Problem, zone: str) -> _engine.Problem:
    known = _engine.known_values(loaded, ZONE)
    if _text("a zone", zone) not in known:
        raise InputError(f"no node or offering is in the zone {zone!r}{_hint(zone, known)}")
    pools = changed_pools(loaded, None, lambda pool: pool_specs.exclude(pool, ZONE, zone))
    return _engine.without_zone(loaded, zone, pools)


def with_prices(
    loaded: _engine.Problem, wanted: Requirements, factor: float | None, price: float | None
) -> _engine.Problem:
    value = price if factor is None else factor
    if value is None or (factor is not None and price is not None):
        raise TypeError("with_prices() takes either a factor or a price")
    if math.isnan(value) or not 0 <= value <= _MOST_PRICE:
        raise ValueError(
            f"{'price' if factor is None else 'factor'} must be from 0 to {_MOST_PRICE:g}, not {value}"
        )
    check_values(loaded, wanted)
    if loaded.pool_names and not _engine.any_offering(loaded, wanted._merged, None):
        raise InputError(f"no offering has {' and '.join(wanted._merged.describe())}")
    return _engine.with_prices(loaded, wanted._merged, value, factor is not None)


def check_values(loaded: _engine.Problem, wanted: Requirements) -> None:
    """Refuses a value that no offering or node has, for a label that the catalogs decide."""
    for rule in wanted.to_list():
        known = _engine.known_values(loaded, rule["key"]) if rule["operator"] == "In" else []
        for value in rule.get("values", []):
            only = Requirements({rule["key"]: value})._merged
            pools = [None, *pool_positions(loaded, None)]
            if (
                known
                and value not in known
                and not any(_engine.any_offering(loaded, only, at) for at in pools)
            ):
                raise InputError(f"no offering has {rule['key']}={value}{_hint(value, known)}")


def out_of_reach(loaded: _engine.Problem, pool: str | None, key: str, values: Iterable[str]) -> list[str]:
    """The values of the label with which no node can be launched, each as `key=value`."""
    positions = pool_positions(loaded, pool)
    return [
        f"{key}={value}"
        for value in values
        if not any(_engine.any_offering(loaded, Requirements({key: value})._merged, at) for at in positions)
    ]


def request_of(sources: Iterable[Source]) -> _engine.LoadRequest:
    request = _engine.LoadRequest()
    for source in sources:
        request.add_manifests(*source)
    return request


def _text(what: str, given: str) -> str:
    if not isinstance(given, str):
        raise TypeError(f"{what} must be text, not {given!r}")
    return given


def _hint(word: str, known: list[str]) -> str:
    return printable(_engine.suggestion(printable(word), known) or f"; there are: {_listed(known)}")


def _listed(names: Iterable[str]) -> str:
    return some(list(names), most=_MOST_LISTED) or "none"
