"""Loading and solving as the flags say, with progress and notices on standard error."""

import datetime
import os
import sys
from argparse import Namespace
from collections.abc import Collection
from pathlib import Path
from typing import Any, NamedTuple

from nodesmith import _engine
from nodesmith._base.text import counted, some
from nodesmith._cli import status, user_code
from nodesmith._cli.messages import Progress, say, say_notices
from nodesmith._cli.render_flags import rendering_of
from nodesmith._consolidation import Consolidation, run_consolidation
from nodesmith._errors import InputError
from nodesmith._input.cluster import Cluster
from nodesmith._input.origin import Origin, origin_of
from nodesmith._input.settings import ReadSettings
from nodesmith._input.sources import Source, single_source
from nodesmith._options import MoveOptions, RuleOptions, solve_options
from nodesmith._plan import Plan
from nodesmith._problem import Problem, read_problem
from nodesmith._repository import Rendered, Rendering
from nodesmith._solve import run_solver
from nodesmith._targets import Gathered, gather, require_chart

CHOOSE_A_TARGET = "choose one with --target"
_MEBIBYTE = 1 << 20


class Inputs(NamedTuple):
    manifests: list[Source]
    settings: ReadSettings
    rendering: Rendering

    def rereadable(self) -> "Inputs":
        """With its pipes read. One, as from `<(helm template ...)`, has nothing left for a second load."""
        types, config = (
            source and rereadable(source)
            for source in (self.settings.instance_types, self.settings.scheduler_config)
        )
        settings = self.settings._replace(instance_types=types, scheduler_config=config)
        return Inputs(list(map(rereadable, self.manifests)), settings, self.rendering)


def source_at(path: str) -> Source:
    if path != "-":
        return single_source(path, path)
    if sys.stdin is None:
        raise InputError("standard input is closed")
    if sys.stdin.isatty():
        say("note", "reading from the terminal; end with Ctrl-D")
    return Source(b"<stdin>", sys.stdin.buffer.read())


def cluster_of(args: Namespace) -> Cluster:
    return Cluster(args.kubeconfig, args.context)


def check_standard_input(args: Namespace, *more_paths: str) -> None:
    if [*more_paths, *(args.paths or []), args.instance_types, args.scheduler_config].count("-") > 1:
        raise InputError("standard input can be read only once, and - is given more often")


def inputs_of(args: Namespace) -> Inputs:
    check_standard_input(args)
    paths = args.paths or []
    manifests = [source_at(path) for path in paths] + ([cluster_of(args)._source()] if args.cluster else [])
    settings = ReadSettings(
        None if args.instance_types is None else source_at(args.instance_types),
        args.zones or [],
        None if args.scheduler_config is None else source_at(args.scheduler_config),
        at_peak=args.replicas == "max",
        region=args.region or "",
        discounts=args.discounts,
    )
    return Inputs(manifests, settings, rendering_of(args))


def origin_for(args: Namespace, sources: list[Source]) -> Origin | None:
    """None unless the output shows it, since its date takes a look at every file."""
    if args.output not in ("html", "markdown") or not sources:
        return None
    return origin_of(sources, args.target, [cluster_of(args)] if args.cluster else [])


def rendered(inputs: Inputs, args: Namespace) -> Gathered:
    gathered = gather(inputs.manifests, inputs.rendering, args.target)
    require_chart(inputs.rendering, gathered.has_chart)
    return gathered


def load(args: Namespace, also_used: Collection[str] = ()) -> Problem:
    inputs = inputs_of(args)
    manifests = rendered(inputs, args).single(CHOOSE_A_TARGET)
    return announced(read(manifests, inputs.settings, origin_for(args, inputs.manifests)), also_used)


def announced(problem: Problem, also_used: Collection[str] = ()) -> Problem:
    say_notices(problem.notices)
    say_skipped(problem, also_used)
    return problem


def read(manifests: Rendered, settings: ReadSettings, origin: Origin | None = None) -> Problem:
    with Progress() as progress:

        def watch(control: _engine.ReadControl) -> None:
            read, total = control.bytes_read // _MEBIBYTE, control.bytes_total // _MEBIBYTE
            progress.show(f"Reading: {read:,} of {total:,} MiB")

        return read_problem(manifests, settings, origin, watch)


def exit_status(args: Namespace, problem: Problem, unschedulable: bool) -> int:
    cannot_tell = args.strict and bool(problem.omitted)
    if cannot_tell:
        say("error", f"--strict: left out {some([entry.object for entry in problem.omitted])}")
    return status.of_result(cannot_tell=cannot_tell, unschedulable=unschedulable)


def say_skipped(problem: Problem, also_used: Collection[str]) -> None:
    if skipped := {kind: count for kind, count in problem.skipped_kinds.items() if kind not in also_used}:
        kinds = ", ".join(f"{count:,} {kind}" for kind, count in skipped.items())
        say("note", f"skipped {counted(sum(skipped.values()), 'object')} by kind: {kinds}")


def options_of(args: Namespace, strategy: str, threads: int | None) -> _engine.SolveOptions:
    rules = RuleOptions(
        args.preference_policy, args.min_values_policy, args.keep_apart, args.headroom, args.node_cost
    )
    return solve_options(
        "cheapest" if user_code.is_reference(strategy) else strategy,
        args.seed,
        threads,
        args.time_limit,
        rules,
    )


def moves_of(args: Namespace) -> MoveOptions:
    return MoveOptions(
        args.min_saving, args.spot_to_spot, args.evict_jobs, args.evict_ownerless_pods, args.max_evictions
    )


def solve(problem: Problem, options: _engine.SolveOptions, takes_ctrl_c: bool = True, **own: Any) -> Plan:
    pending = problem.pending_pod_count
    hint = "; Ctrl-C takes it" if options.time_limit_seconds and takes_ctrl_c else ""
    with Progress() as progress:

        def watch(control: _engine.SolveControl) -> None:
            if control.has_plan:
                progress.show(f"Improving: the best plan costs ${control.best_cost:,.3f} an hour{hint}")
            else:
                progress.show(f"Planning: {min(control.pods_placed, pending):,} of {pending:,} pods placed")

        plan = run_solver(problem, options, shows_order=options.with_order, watch=watch, **own)
    if plan.interrupted and takes_ctrl_c:
        say("note", "interrupted; this is the best plan so far")
    return plan


def consolidate(
    problem: Problem, options: _engine.SolveOptions, moves: MoveOptions, now: datetime.datetime | None
) -> Consolidation:
    doing = f"Looking for savings on {counted(problem.node_count, 'node')}"
    with Progress() as progress:
        return run_consolidation(
            problem, options, moves, now, shows_order=options.with_order, on_poll=lambda: progress.show(doing)
        )


def rereadable(source: Source) -> Source:
    path = Path(os.fsdecode(source.name))
    return Source(source.name, path.read_bytes()) if source.text is None and path.is_fifo() else source
