"""`Simulation`, which `simulate` returns: a simulation's data, with the methods that render it."""

from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from nodesmith._report import Reportable
from nodesmith._results.simulation import Percentiles, SimulationData, Timeline, WorkloadCost

if TYPE_CHECKING:
    import pandas

# Pickles and sweep checkpoints name these classes by this module.
__all__ = ["Percentiles", "Simulation", "Timeline", "WorkloadCost"]


class Simulation(SimulationData, Reportable):
    """What a cluster cost over time, and how its pods fared. `simulate` makes one."""

    __module__ = "nodesmith"

    @cached_property
    def baseline(self) -> "Simulation | None":
        """The same trace under the Karpenter-like policy, if that was compared."""
        document = self._document.get("baseline")
        return document and Simulation(self._problem, document, self._rows[1:])

    def to_html(self, title: str | None = None) -> str:
        """The report that `nodesmith simulate -o html` prints."""
        from nodesmith._render.html.page import as_html
        from nodesmith._render.html.simulation import simulation_page

        return as_html(simulation_page(self), title)

    def to_frame(
        self,
        table: Literal[
            "timeline", "summary", "pods", "jobs", "workloads", "unschedulable", "omitted"
        ] = "timeline",
    ) -> "pandas.DataFrame":
        """One of its tables as a pandas frame. The column `policy` tells its rows from the baseline's.

        Args:
            table: `pods` has the fate of every pod but daemons, and `jobs` that of each with a run time.

        Raises:
            ImportError: pandas is not installed.
        """
        from nodesmith._render.tables.simulation import simulation_frame

        return simulation_frame(self, table)

    def _repr_html_(self) -> str:
        from nodesmith._render.tables.simulation import simulation_html

        return simulation_html(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return Simulation, (self._problem, self._document, self._rows)

    def _beside(self, baseline: "Simulation") -> "Simulation":
        both = self._document | {
            "baseline": baseline._document,
            "sameWork": self._work().is_same_as(baseline._work()),
        }
        return Simulation(self._problem, both, [*self._rows, *baseline._rows])
