"""Which changes may be worth money, by estimate, and which of them to measure."""

import contextlib
import json
from collections.abc import Iterator
from dataclasses import dataclass

from nodesmith import _engine
from nodesmith._advice import changes
from nodesmith._advice.changes import Change, Subject
from nodesmith._advice.drafts import Manifests, draft_of
from nodesmith._advice.edits import ARCH
from nodesmith._errors import InputError
from nodesmith._input.edits import out_of_reach
from nodesmith._input.requirements import CAPACITY_TYPE
from nodesmith._problem import Problem
from nodesmith._results.advice import LeverKind

_ARCHITECTURES = ("amd64", "arm64")
_GUARD_KINDS = ("pod-disruption-budget", "do-not-disrupt", "pool-policy", "pool-budget")


@dataclass(frozen=True)
class Candidate:
    """Changes that are made together. `nodes` are those of the consolidated cluster that they concern."""

    changes: tuple[Change, ...]
    estimate: float
    nodes: frozenset[int]

    @property
    def kind(self) -> LeverKind:
        """Of several, the last change is the main one."""
        kinds = {change.kind for change in self.changes}
        return "several-guards" if len(kinds) > 1 and kinds <= {*_GUARD_KINDS} else self.changes[-1].kind


@dataclass(frozen=True)
class Screening:
    """`likeliest` are in the order in which to measure them. `hopeful` counts all estimates above 0."""

    likeliest: list[Candidate]
    hopeful: int
    knows_use: bool


def screen(
    problem: Problem, result: _engine.Consolidation, pools: Manifests, threads: int, most: int
) -> Screening:
    cluster = _engine.ScreenedCluster(problem._loaded, result, threads)
    of_requests, targets = cluster.screen_requests(problem._loaded)
    found = list(_of_pools(problem, cluster, pools))
    hopeful = sum(candidate.estimate > 0 for candidate in found)
    for screened in cluster.screen_guards(result), cluster.screen_topology(), of_requests:
        hopeful += sum(each.estimate > 0 for each in screened)
        for each in sorted(screened, key=lambda each: -each.estimate)[:most]:
            lifted = tuple(changes.lifting(restriction, targets) for restriction in each.restrictions)
            found.append(Candidate(lifted, each.estimate, frozenset(each.nodes)))
    return Screening(_in_order(found)[:most], hopeful, bool(targets))


def _in_order(candidates: list[Candidate]) -> list[Candidate]:
    """By estimate, but first the best of each kind, since estimates of different kinds err differently."""
    ranked = sorted(candidates, key=lambda candidate: -candidate.estimate)
    best = {candidate.kind: candidate for candidate in reversed(ranked) if candidate.estimate > 0}
    return sorted(ranked, key=lambda candidate: best.get(candidate.kind) is not candidate)


def _of_pools(problem: Problem, cluster: _engine.ScreenedCluster, pools: Manifests) -> Iterator[Candidate]:
    for position, name in enumerate(problem.node_pools):
        [manifest] = pools[Subject("NodePool", "", name)]
        if _stands_for_compute_class(manifest):
            continue
        cost = cluster.least_cost_in(position, manifest)
        nodes = frozenset(cluster.nodes_of_pool(name))
        for options in _ways_to_widen(problem, name) if cost > 0 else []:
            # A rule that takes no value to add is one that was meant.
            with contextlib.suppress(InputError):
                for tried in options:
                    changed = draft_of(tried, pools).manifests
                    saving = cost - cluster.least_cost_in(position, json.dumps(changed[0])) if changed else 0
                    if changed and (saving > 0 or tried is options[-1]):
                        yield Candidate(tried, max(saving, 0), nodes)
                        break


def _stands_for_compute_class(pool: str) -> bool:
    """There is then no NodePool to change."""
    node_class = json.loads(pool)["spec"]["template"]["spec"].get("nodeClassRef") or {}
    return node_class.get("kind") == "ComputeClass"


def _ways_to_widen(problem: Problem, pool: str) -> Iterator[list[tuple[Change, ...]]]:
    """Each is a list of alternatives, of which the first that saves is taken."""
    missing = [arch for arch in _ARCHITECTURES if out_of_reach(problem._loaded, pool, ARCH, [arch])]
    rules = {rule["key"] for rule in problem.pool_requirements(pool).to_list()}
    implied = (
        [arch for arch in _ARCHITECTURES if arch not in missing] if missing and ARCH not in rules else []
    )
    more_types = changes.allowing_more_types(pool, implied[0] if implied else None)
    yield [(more_types,)]
    if out_of_reach(problem._loaded, pool, CAPACITY_TYPE, ["spot"]):
        yield [(changes.allowing_spot(pool),)]
    if "arm64" in missing:
        # A list of types may have none of that architecture.
        arm64 = changes.allowing_arm64(pool)
        yield [(arm64,), (more_types, arm64)]
