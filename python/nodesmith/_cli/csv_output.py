"""Results as CSV on standard output."""

import sys
from typing import TYPE_CHECKING

from nodesmith._base.csv import write_rows
from nodesmith._base.text import camel_case, counted
from nodesmith._cli.messages import say
from nodesmith._plan import Plan
from nodesmith._render.tables.plan import node_rows
from nodesmith._results.side import rounded

if TYPE_CHECKING:
    from nodesmith._diffs.compare import Diff
    from nodesmith._simulation import Simulation


def print_plan(plan: Plan) -> None:
    """A consolidation too."""
    columns, rows = node_rows(plan)
    write_rows(sys.stdout, (camel_case(name).replace("Gib", "GiB") for name in columns), rows)
    _warn_of_unschedulable(plan._totals.unschedulable)


def print_diff(result: "Diff") -> None:
    """With the idle cost, so that the rows add up to the whole change."""
    from nodesmith._diffs.changes import WorkloadChange

    columns = [camel_case(name) for name in WorkloadChange.__slots__]
    rows = result.to_dict()["workloads"]
    before, after = result._before.idle_cost, result._after.idle_cost
    if change := rounded(after - before):
        rows.append(
            {
                "change": "idle",
                "hourlyCostBefore": before,
                "hourlyCostAfter": after,
                "hourlyCostChange": change,
            }
        )
    write_rows(sys.stdout, columns, (map(row.get, columns) for row in rows))


def print_simulation(result: "Simulation") -> None:
    document = result.to_dict()
    columns = document["timeline"]
    for name, values in document.get("baseline", {}).get("timeline", {}).items():
        if name != "seconds":
            columns[f"baseline{name[0].upper()}{name[1:]}"] = values
    write_rows(sys.stdout, columns, zip(*columns.values(), strict=True))
    _warn_of_unschedulable(len(result.unschedulable))


def _warn_of_unschedulable(count: int) -> None:
    if count:
        say("warning", f"the CSV leaves out {counted(count, 'unschedulable pod')}; -o json lists them")
