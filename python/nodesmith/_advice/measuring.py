"""What a cluster costs once a draft is applied: the same consolidation, of the edited manifests."""

import json
from typing import NamedTuple

from nodesmith import _engine
from nodesmith._advice.drafts import Draft
from nodesmith._input.edits import request_of
from nodesmith._input.sources import Source
from nodesmith._problem import Problem
from nodesmith._results.advice import Json


class Outcome(NamedTuple):
    hourly_cost: float
    nodes: int
    unschedulable: int


def copy_of(options: _engine.SolveOptions) -> _engine.SolveOptions:
    return _engine.restore_options(_engine.store(options), _engine.storage_version)


def outcome_of(loaded: _engine.Problem, result: _engine.Consolidation) -> Outcome:
    bill = _engine.bill_after(loaded, result)
    return Outcome(bill.instances, bill.nodes, _engine.totals_of(loaded, result.plan).unschedulable)


def measure(
    problem: Problem,
    draft: Draft,
    options: _engine.SolveOptions,
    moves: _engine.MoveOptions,
    control: _engine.SolveControl,
) -> Outcome | None:
    """None if it was stopped. Other threads run meanwhile."""
    loaded = problem._loaded
    pools = [manifest for manifest in draft.manifests if manifest["kind"] == "NodePool"]
    if others := [manifest for manifest in draft.manifests if manifest["kind"] != "NodePool"]:
        loaded = _engine.with_objects(loaded, _request(others))
    if pools:
        loaded = _engine.with_pools(loaded, _request(pools), [])
    try:
        result = _engine.consolidate(loaded, options, control, moves, with_bound=False)
    except KeyboardInterrupt:  # How the engine says that it was stopped with nothing to show.
        return None
    return None if result.plan.interrupted else outcome_of(loaded, result)


def _request(manifests: list[Json]) -> _engine.LoadRequest:
    text = json.dumps({"apiVersion": "v1", "kind": "List", "items": manifests})
    return request_of([Source(b"<lever>", text.encode())])
