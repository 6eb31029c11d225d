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
        return Simulation(self._problem, self._document["baseline"]) if "baseline" in self._document else None

    def to_html(self, title: str | None = None) -> str:
        """The report that `nodesmith simulate -o html` prints."""
        from nodesmith._render.html.page import as_html
        from nodesmith._render.html.simulation import simulation_page

        return as_html(simulation_page(self), title)

    def to_frame(
        self, table: Literal["timeline", "summary", "workloads", "unschedulable", "omitted"] = "timeline"
    ) -> "pandas.DataFrame":
        """One of its tables as a pandas frame. The column `policy` tells its rows from the baseline's.

        Raises:
            ImportError: pandas is not installed.
        """
        from nodesmith._render.tables.simulation import simulation_frame

        return simulation_frame(self, table)

    def _repr_html_(self) -> str:
        from nodesmith._render.tables.simulation import simulation_html

        return simulation_html(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return Simulation, (self._problem, self._document)
