"""The tables of a diff."""

from typing import TYPE_CHECKING

from nodesmith._base.frames import Rows, frame_of, rows_of
from nodesmith._base.text import some
from nodesmith._diffs import wording
from nodesmith._diffs.changes import NodeChange, PoolChange, WorkloadChange
from nodesmith._diffs.doubts import Doubt
from nodesmith._diffs.result import DiffData
from nodesmith._problem import Omitted
from nodesmith._render.tables import notebook
from nodesmith._render.tables.plan import reason_table

if TYPE_CHECKING:
    import pandas


def diff_frame(diff: DiffData, table: str) -> "pandas.DataFrame":
    pods = {"added": diff.newly_unschedulable, "removed": diff.no_longer_unschedulable}
    return frame_of(
        table,
        {
            "workloads": lambda: rows_of(WorkloadChange, diff.workloads),
            "node_pools": lambda: rows_of(PoolChange, diff.node_pools),
            "nodes": lambda: rows_of(NodeChange, diff.nodes),
            "unschedulable": lambda: Rows(
                dict.fromkeys(["pod", "change", "reason"], str),
                ((pod.name, change, pod.reason) for change, group in pods.items() for pod in group),
            ),
            "omitted": lambda: rows_of(Omitted, diff.omitted),
            "cannot_tell": lambda: rows_of(Doubt, diff.cannot_tell),
        },
    )


def diff_html(diff: DiffData) -> str:
    return notebook.output(
        notebook.heading(wording.headline(diff)),
        *(
            notebook.table(table.header, table.rows, table.text_columns, most=len(table.rows))
            for table in [*wording.totals(diff), *wording.details(diff)]
        ),
        *(
            reason_table(title, "Pods", ((reason.text, reason.total) for reason in reasons))
            for title, reasons in wording.reasons(diff)
        ),
        *(
            notebook.paragraph(f"{title}: {some([name for name, _ in entries], most=notebook.MOST_ROWS)}.")
            for title, entries in wording.unseen(diff)
        ),
        *(notebook.paragraph(f"{label}: {text}.") for label, text in wording.remarks(diff)),
    )
