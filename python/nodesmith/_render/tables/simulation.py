"""The tables of a simulation."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from nodesmith._base.durations import spelled
from nodesmith._base.frames import Rows, frame_of, rows_of
from nodesmith._base.text import counted
from nodesmith._problem import Omitted
from nodesmith._render.tables import coverage, notebook
from nodesmith._render.tables.plan import reason_table
from nodesmith._results.simulation import SimulationData, Timeline, WorkloadCost
from nodesmith._results.work import share_text

if TYPE_CHECKING:
    import pandas

# See docs/simulation.md, under Fidelity.
MODEL_ERROR = (
    "The Karpenter-like policy is a model: its cost has come within 1% of the range of real runs, "
    "and up to 35% from a single one"
)
_FIGURES: dict[str, Callable[[SimulationData], str]] = {
    "Cost, $": lambda run: f"{run.total_cost:,.2f}",
    "$/hour, mean / last": lambda run: f"{run.mean_hourly_cost:,.3f} / {run.final_hourly_cost:,.3f}",
    "Nodes, mean / peak": lambda run: f"{run.mean_nodes:,.1f} / {run.peak_nodes:,}",
    "Nodes launched": lambda run: f"{run.nodes_launched:,}",
    "CPU / memory requested": lambda run: f"{run.cpu_utilisation:.0%} / {run.memory_utilisation:.0%}",
    "Pods started": lambda run: f"{run.pods_started:,}",
    "Pending, p50 / p90": lambda run: _times(run.pending_seconds.p50, run.pending_seconds.p90),
    "Pending, p99 / most": lambda run: _times(run.pending_seconds.p99, run.pending_seconds.max),
    "Evictions": lambda run: f"{run.evictions:,}",
    "Spot interruptions": lambda run: f"{run.interruptions:,}",
    "Unschedulable pods": lambda run: f"{len(run.unschedulable):,}",
    "Work served": lambda run: share_text(run._work().served_share),
}
_POD_COLUMNS = {
    **dict.fromkeys(["pod", "workload", "node"], str),
    **dict.fromkeys(["created", "scheduled", "ended"], float),
    "fate": str,
}
_JOB_COLUMNS = {
    "job": str,
    **dict.fromkeys(["arrived", "run_time", "started", "completed"], float),
    "evictions": int,
    "lost_seconds": float,
}


def policy_name(run: SimulationData) -> str:
    return "Karpenter-like" if run.policy == "karpenter" else run.policy


def simulation_frame(result: SimulationData, table: str) -> "pandas.DataFrame":
    def for_each_policy(rows: Callable[[SimulationData], Rows]) -> Callable[[], Rows]:
        return lambda: Rows(
            {"policy": str, **rows(result).columns},
            ([run.policy, *row] for run in runs_of(result) for row in rows(run).values),
        )

    tables = {
        "timeline": _timeline,
        "summary": _summary,
        "pods": lambda run: Rows(
            _POD_COLUMNS, ([cell if cell != "" else None for cell in row] for row in run._rows_of("pods"))
        ),
        "jobs": lambda run: Rows(_JOB_COLUMNS, run._rows_of("jobs")),
        "workloads": lambda run: rows_of(WorkloadCost, run.cost_by_workload),
        "unschedulable": _unschedulable,
        "omitted": lambda run: rows_of(Omitted, run.omitted),
    }
    return frame_of(table, {name: for_each_policy(rows) for name, rows in tables.items()})


def simulation_html(result: SimulationData) -> str:
    headline = f"${result.total_cost:,.2f} in {spelled(result.seconds)}"
    if (percent := result.saving_percent) is not None:
        headline += f", {abs(percent):.1f}% {'below' if percent >= 0 else 'above'} the Karpenter-like policy"
    rows = figure_rows(result)
    return notebook.output(
        notebook.heading(headline),
        notebook.paragraph(f"{MODEL_ERROR}.") if percent is not None else "",
        notebook.paragraph(f"{left_out}.") if (left_out := work_left_out(result)) else "",
        notebook.paragraph(unequal_work(result)) if result._work_differs() else "",
        notebook.table(["", *(policy_name(run) for run in runs_of(result))], rows, most=len(rows)),
        *(
            reason_table(title, "Pods", Counter(pod.reason for pod in run.unschedulable).most_common())
            for title, run in unschedulable_by_title(result).items()
        ),
        coverage.omitted_html(result.omitted),
    )


def work_left_out(run: SimulationData) -> str:
    """What the cost does not pay for; empty if nothing."""
    work = run._work()
    served = f"{share_text(work.served_share)} of the work was served"
    if run.unschedulable:
        pods = f"{counted(len(run.unschedulable), 'pod')} could be given no node"
        return pods if work.served_share is None else f"{pods}, and {served}"
    if work.unfinished_jobs:
        return f"{counted(int(work.unfinished_jobs), 'job')} did not finish"
    if work.served_share is None or work.is_whole:
        return ""
    return f"Pods waited while no node could be had, and {served}"


def unequal_work(result: SimulationData) -> str:
    """Why no saving is given."""
    works = [run._work() for run in runs_of(result)]
    if any(work.served_share is None for work in works):
        return "The two policies may not have run the same work: pods waited long, and this was not measured."
    ours, theirs = (
        f"{share_text(work.served_share)} with {counted(int(work.unschedulable), 'pod')} unschedulable"
        + (f" and {counted(int(work.unfinished_jobs), 'job')} unfinished" if work.unfinished_jobs else "")
        for work in works
    )
    return (
        f"The two policies did not run the same work: {result.policy} served {ours}, "
        f"and the Karpenter-like one {theirs}."
    )


def unschedulable_by_title(result: SimulationData) -> dict[str, SimulationData]:
    """The runs whose unschedulable pods are worth listing: the baseline only if it has others."""
    title = "Pods that could be given no node"
    runs = {title: result}
    if result.baseline and result.baseline.unschedulable != result.unschedulable:
        runs[f"{title} under the Karpenter-like policy"] = result.baseline
    return {title: run for title, run in runs.items() if run.unschedulable}


def runs_of(result: SimulationData) -> list[SimulationData]:
    return [result, result.baseline] if result.baseline else [result]


def figure_rows(result: SimulationData) -> list[list[str]]:
    """A name, and its figure under each policy."""
    rows = [[name, *map(figure, runs_of(result))] for name, figure in _FIGURES.items()]
    return rows + job_rows(runs_of(result))


def job_rows(runs: Sequence[SimulationData]) -> list[list[str]]:
    sides = [run.jobs for run in runs if run.jobs]
    rows = [
        ["Jobs done / unfinished", *(f"{jobs.completed:,} / {jobs.unfinished:,}" for jobs in sides)],
        ["Job wait, mean", *(_times(jobs.mean_wait_seconds) for jobs in sides)],
        [
            "Completion, p50 / p99",
            *(_times(jobs.completion_seconds.p50, jobs.completion_seconds.p99) for jobs in sides),
        ],
        ["Makespan", *("-" if jobs.makespan is None else _times(jobs.makespan) for jobs in sides)],
    ]
    return rows if sides else []


def _timeline(run: SimulationData) -> Rows:
    columns = dict.fromkeys(Timeline.__slots__, float) | {"evictions": int}
    return Rows(columns, zip(*(getattr(run.timeline, name) for name in columns), strict=True))


def _unschedulable(run: SimulationData) -> Rows:
    columns = {"pod": str, "reason": str, "departed": float}
    return Rows(columns, ([entry.get(name) for name in columns] for entry in run._document["unschedulable"]))


def _summary(run: SimulationData) -> Rows:
    figures = run._figures()
    return Rows({name: type(value) for name, value in figures.items()}, [list(figures.values())])


def _times(*seconds: float) -> str:
    return " / ".join(spelled(round(each)) for each in seconds)
