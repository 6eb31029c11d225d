"""Works out which nodes a Kubernetes cluster should run.

problem = nodesmith.load("manifests/")
plan = nodesmith.solve(problem)
print(plan.hourly_cost, plan.lower_bound, plan.new_nodes, plan.unschedulable)
"""

import importlib as _importlib
import typing as _typing

from nodesmith import _engine
from nodesmith._consolidation import Consolidation, KeptNode, Step, consolidate
from nodesmith._errors import IllegalDecision, InputError, InputWarning
from nodesmith._explanation import Explanation, Funnel, FunnelStep, PoolExplanation
from nodesmith._input.cluster import Cluster
from nodesmith._input.requirements import Offering, Requirements
from nodesmith._plan import ExistingNode, NewNode, Plan, UnschedulablePod
from nodesmith._problem import Notice, Omitted, Problem, load, load_targets
from nodesmith._report import sweep_report, write_csv
from nodesmith._repository import Rendering
from nodesmith._results.consolidation import Blocker
from nodesmith._results.plan import CostRange, ObjectiveValue, Prices
from nodesmith._solve import plan_from, solve, verify

# Imported when first used, since start-up is most of the time of a small plan.
_LATER = {
    "_advice.advise": ("Advice", "advise"),
    "_results.advice": ("Bill", "CostShare", "Lever", "Patch", "UnpricedNode"),
    "_results.proposal": ("Proposal",),
    "_prices": ("Price", "PriceError", "RegionPrices", "update_prices"),
    "_input.builders": ("InstanceType", "NodePool", "Workload"),
    "_diffs.changes": ("NodeChange", "PoolChange", "WorkloadChange"),
    "_diffs.compare": ("Diff", "diff"),
    "_diffs.doubts": ("Doubt",),
    "_comparison": ("PolicyComparison", "PolicyRuns", "compare_policies"),
    "_simulate": ("simulate",),
    "_simulation": ("Percentiles", "Simulation", "Timeline", "WorkloadCost"),
    "_arrays": ("ProblemArrays",),
    "_placement": ("Candidates", "PlacementState"),
    "_policy": ("ClusterView", "Move", "Policy", "RunningNode"),
    "_results.simulation": ("Jobs",),
    "_simulator": ("Observation", "Simulator"),
    "_sweeps.differences": ("compare_variants",),
    "_sweeps.sweep": ("sweep",),
    "_traces.daily": ("daily_load",),
    "_traces.events": ("Arrival", "PriceChange", "Scale", "Shortage"),
    "_traces.reading": ("read_trace",),
    "_traces.trace": ("Trace",),
}
if _typing.TYPE_CHECKING:
    from nodesmith._advice.advise import Advice, advise
    from nodesmith._arrays import ProblemArrays
    from nodesmith._comparison import PolicyComparison, PolicyRuns, compare_policies
    from nodesmith._diffs.changes import NodeChange, PoolChange, WorkloadChange
    from nodesmith._diffs.compare import Diff, diff
    from nodesmith._diffs.doubts import Doubt
    from nodesmith._input.builders import InstanceType, NodePool, Workload
    from nodesmith._placement import Candidates, PlacementState
    from nodesmith._policy import ClusterView, Move, Policy, RunningNode
    from nodesmith._prices import Price, PriceError, RegionPrices, update_prices
    from nodesmith._results.advice import Bill, CostShare, Lever, Patch, UnpricedNode
    from nodesmith._results.proposal import Proposal
    from nodesmith._results.simulation import Jobs
    from nodesmith._simulate import simulate
    from nodesmith._simulation import Percentiles, Simulation, Timeline, WorkloadCost
    from nodesmith._simulator import Observation, Simulator
    from nodesmith._sweeps.differences import compare_variants
    from nodesmith._sweeps.sweep import sweep
    from nodesmith._traces.daily import daily_load
    from nodesmith._traces.events import Arrival, PriceChange, Scale, Shortage
    from nodesmith._traces.reading import read_trace
    from nodesmith._traces.trace import Trace
else:

    def __getattr__(name: str) -> object:
        for module, names in _LATER.items():
            if name in names:
                return getattr(_importlib.import_module(f"nodesmith.{module}"), name)
        raise AttributeError(f"module 'nodesmith' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})


__version__: str = _engine.version

__all__ = [
    "Advice",
    "Arrival",
    "Bill",
    "Blocker",
    "Candidates",
    "Cluster",
    "ClusterView",
    "Consolidation",
    "CostRange",
    "CostShare",
    "Diff",
    "Doubt",
    "ExistingNode",
    "Explanation",
    "Funnel",
    "FunnelStep",
    "IllegalDecision",
    "InputError",
    "InputWarning",
    "InstanceType",
    "Jobs",
    "KeptNode",
    "Lever",
    "Move",
    "NewNode",
    "NodeChange",
    "NodePool",
    "Notice",
    "ObjectiveValue",
    "Observation",
    "Offering",
    "Omitted",
    "Patch",
    "Percentiles",
    "PlacementState",
    "Plan",
    "Policy",
    "PolicyComparison",
    "PolicyRuns",
    "PoolChange",
    "PoolExplanation",
    "Price",
    "PriceChange",
    "PriceError",
    "Prices",
    "Problem",
    "ProblemArrays",
    "Proposal",
    "RegionPrices",
    "Rendering",
    "Requirements",
    "RunningNode",
    "Scale",
    "Shortage",
    "Simulation",
    "Simulator",
    "Step",
    "Timeline",
    "Trace",
    "UnpricedNode",
    "UnschedulablePod",
    "Workload",
    "WorkloadChange",
    "WorkloadCost",
    "__version__",
    "advise",
    "compare_policies",
    "compare_variants",
    "consolidate",
    "daily_load",
    "diff",
    "load",
    "load_targets",
    "plan_from",
    "read_trace",
    "simulate",
    "solve",
    "sweep",
    "sweep_report",
    "update_prices",
    "verify",
    "write_csv",
]
