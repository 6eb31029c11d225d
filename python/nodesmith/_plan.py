"""`Plan`, which `solve` returns: a plan's data, with the methods that render and explain it."""

from typing import TYPE_CHECKING, Literal

from nodesmith import _engine
from nodesmith._base.text import printable
from nodesmith._base.worker import run_stoppable
from nodesmith._explanation import Explanation, explanation_from
from nodesmith._report import Reportable
from nodesmith._results.plan import ExistingNode, NewNode, PlanData, UnschedulablePod

if TYPE_CHECKING:
    import pandas


# Pickles and sweep checkpoints name these classes by this module.
__all__ = ["ExistingNode", "NewNode", "Plan", "UnschedulablePod"]


class Plan(PlanData, Reportable):
    """Which nodes to buy and where each pending pod goes. `solve` makes one.

    The costs are at hand at once. The lists are built when one of them is first read.
    """

    __module__ = "nodesmith"

    def to_html(self, title: str | None = None) -> str:
        """The report that `nodesmith plan -o html` prints."""
        from nodesmith._render.html.page import as_html
        from nodesmith._render.html.plan import plan_page

        return as_html(plan_page(self), title)

    def to_frame(
        self, table: Literal["nodes", "pods", "workloads", "unschedulable", "omitted"] = "nodes"
    ) -> "pandas.DataFrame":
        """One of its tables as a pandas frame.

        Args:
            table: `nodes` are the new ones; for a `Consolidation`, all managed ones with their `action`.
                `pods` are the pending ones, each with its `node` or `reason`. `workloads` have their share
                of the prices of all nodes, running ones too.

        Raises:
            ImportError: pandas is not installed.
        """
        from nodesmith._render.tables.plan import plan_frame

        return plan_frame(self, table)

    def _repr_html_(self) -> str:
        from nodesmith._render.tables.plan import plan_html

        return plan_html(self)

    def explain(self, pod: str) -> Explanation:
        """Says why a pod got its node or none, and how many offerings each rule removed in each NodePool.

        Args:
            pod: `namespace/name`, or a name that only one namespace has. A workload's name stands for one
                of its pods, an unschedulable one if there is any.

        Raises:
            ValueError: The name fits no pod, or fits in several namespaces.
        """
        control = _engine.SolveControl()
        name, found = run_stoppable(
            lambda: _engine.explain(self._answered, self._solved, self._options, control, printable(pod)),
            control.stop,
        )
        return explanation_from(name, found, self._problem.node_pools)
