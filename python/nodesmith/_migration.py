"""`propose`, which writes the NodePools that would replace a cluster's node groups, and prices them."""

import json
from typing import Any

from nodesmith import _engine
from nodesmith._base.text import counted
from nodesmith._problem import Problem
from nodesmith._results.proposal import Proposal
from nodesmith._solve import solve


def propose(problem: Problem, **options: Any) -> Proposal | None:
    """`options` are those of `solve`. None if the problem has no node group, or has the pools already."""
    inferred = _engine.infer_group_pools(problem._loaded)
    pools = [pool for pool in inferred.pools if not pool.is_refused]
    notes = list(inferred.notes)
    # Pools may share a NodeClass.
    texts = dict.fromkeys(text for pool in pools for text in pool.manifests)
    if not texts:
        return Proposal([], 0, 0, {}, notes) if notes else None
    replaced = problem._with(_engine.with_groups_replaced(problem._loaded, pools))
    plan = solve(replaced, **{"keep_apart": True, **options})
    if left_out := plan.unschedulable:
        first = left_out[0]
        notes.append(
            f"{counted(len(left_out), 'pod')} would have no node, and are not in the cost. "
            f"The first, {first.name}, {first.reason}."
        )
    return Proposal(
        manifests=[json.loads(text) for text in texts],
        hourly_cost=plan.hourly_cost,
        node_count=len(plan.new_nodes),
        groups={group: pool.name for pool in pools for group in pool.groups},
        notes=notes,
    )
