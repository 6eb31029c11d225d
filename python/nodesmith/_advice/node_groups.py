"""Gives node groups the NodePools that would replace them, and prices a fresh start with those."""

import json

from nodesmith import _engine
from nodesmith._advice.measuring import copy_of
from nodesmith._base.text import counted
from nodesmith._problem import Problem
from nodesmith._results.proposal import Proposal
from nodesmith._solve import run_solver


class NodeGroups:
    """Those of a problem. `in_pools` is the problem in which each group's nodes belong to its NodePool."""

    def __init__(self, problem: Problem) -> None:
        if with_use := _engine.with_use_counted(problem._loaded):
            problem = problem._with(with_use)
        self._problem = problem
        self._inferred = _engine.infer_group_pools(problem._loaded)
        pools = self._inferred.pools
        self.in_pools = problem._with(_engine.with_group_pools(problem._loaded, pools)) if pools else problem
        self.proposed = {pool.name for pool in pools if pool.manifests}  # The pools that the input lacks.

    def proposal(self, options: _engine.SolveOptions) -> Proposal | None:
        """None if there is no node group, or the input has their pools already."""
        pools = [pool for pool in self._inferred.pools if not pool.is_refused]
        notes = list(self._inferred.notes)
        # Pools may share a NodeClass.
        texts = dict.fromkeys(text for pool in pools for text in pool.manifests)
        if not texts:
            return Proposal([], 0, 0, {}, notes) if notes else None
        untimed = copy_of(options)
        untimed.time_limit_seconds = None
        replaced = _engine.with_groups_replaced(self._problem._loaded, pools)
        plan = run_solver(self._problem._with(replaced), untimed)
        if left_out := plan.unschedulable:
            notes.append(
                f"The cost leaves out {counted(len(left_out), 'pod')} that would have no node. "
                f"One is {left_out[0].name}: {left_out[0].reason}."
            )
        return Proposal(
            manifests=[json.loads(text) for text in texts],
            hourly_cost=plan.hourly_cost,
            node_count=len(plan.new_nodes),
            groups={group: pool.name for pool in pools for group in pool.groups},
            notes=notes,
        )
