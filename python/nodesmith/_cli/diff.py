"""`nodesmith diff`."""

import datetime
import os
import sys
from argparse import Namespace

from nodesmith import _engine
from nodesmith._base.text import HOURS_A_MONTH
from nodesmith._cli import status, steps
from nodesmith._cli.messages import print_page, say, say_notices
from nodesmith._cli.output import print_document
from nodesmith._cli.values import Increase
from nodesmith._diffs.compare import Diff, compare, empty_problem
from nodesmith._diffs.markdown import as_markdown
from nodesmith._diffs.wording import added_unschedulable
from nodesmith._errors import InputError
from nodesmith._input.sources import Source
from nodesmith._plan import Plan
from nodesmith._problem import Problem


def run(args: Namespace) -> int:
    before, after = _load_sides(args)
    if args.keep_apart is None:
        args.keep_apart = args.consolidate
    now = datetime.datetime.now(datetime.timezone.utc)

    def plan(problem: Problem, options: _engine.SolveOptions) -> Plan:
        if not args.consolidate:
            return steps.solve(problem, options, takes_ctrl_c=False)
        return steps.consolidate(problem, options, steps.moves_of(args), now)

    repeatable = steps.options_of(args, args.strategy, args.threads)
    repeatable.time_limit_seconds = None
    timed = steps.options_of(args, args.strategy, args.threads) if args.time_limit else None
    result = compare(before, after, plan, repeatable, timed)
    exceeded = [limit for limit in args.max_increase if _exceeds(result, limit)]
    _print(result, args, exceeded)
    if exceeded:
        return status.TOO_EXPENSIVE
    return status.UNSCHEDULABLE if added_unschedulable(result) else status.DONE


def _load_sides(args: Namespace) -> tuple[Problem, Problem]:
    paths = [args.before, args.after]
    steps.check_standard_input(args, *paths)
    missing = [path for path in paths if path not in ("", "-") and not os.path.lexists(path)]
    if missing and not (args.missing_ok and len(missing) == 1):
        hint = (
            "; --missing-ok takes it as empty" if len(missing) == 1 else ", and neither does the other side"
        )
        raise InputError(f"{missing[0]}: does not exist{hint}", missing[0])
    shared = steps.inputs_of(args).rereadable()
    before, after = (_load_side(None if path in missing else steps.source_at(path), shared) for path in paths)
    for path, problem in zip(paths, (before, after), strict=True):
        if problem is None:
            say("note", f"{path} has no manifests, so that side is empty")
    loaded = [problem for problem in (before, after) if problem]
    say_notices(dict.fromkeys(notice for problem in loaded for notice in problem.notices))
    if after:
        steps.say_skipped(after, ["PodDisruptionBudget"] if args.consolidate else [])
    return before or empty_problem(), after or empty_problem()


def _load_side(own: Source | None, shared: steps.Inputs) -> Problem | None:
    """None if there is nothing to read."""
    if own:
        try:
            return steps.read(shared._replace(manifests=[*shared.manifests, own]))
        except InputError as error:
            if not (error.file == os.fsdecode(own.name) and "this folder has no .yaml" in str(error)):
                raise
    return steps.read(shared) if shared.manifests else None


def _exceeds(result: Diff, limit: Increase) -> bool:
    if limit.unit == "percent":
        return result.exceeds(percent=limit.amount)
    return result.exceeds(hourly=limit.amount / (HOURS_A_MONTH if limit.unit == "month" else 1))


def _spelled(limit: Increase) -> str:
    amount = f"{limit.amount:,.10g}"
    return {"percent": f"{amount}%", "hour": f"${amount} an hour", "month": f"${amount} a month"}[limit.unit]


def _print(result: Diff, args: Namespace, exceeded: list[Increase]) -> None:
    limit_note = ""
    if exceeded or (args.max_increase and result.hourly_cost_change > 0):
        limits = " and ".join(map(_spelled, exceeded or args.max_increase))
        limit_note = f"The rise is {'over' if exceeded else 'within'} the limit of {limits}."
    if args.output == "table":
        from nodesmith._diffs.terminal import print_diff  # rich is slow to import.

        print_diff(result, limit_note)
    elif args.output == "markdown":
        sys.stdout.write(as_markdown(result, limit_note))
    elif args.output == "html":
        from nodesmith._diffs.html import diff_page

        print_page(diff_page(result, limit_note).html())
    elif args.output == "csv":
        from nodesmith._cli import csv_output

        csv_output.print_diff(result)
    else:
        print_document(
            result.to_dict() | ({"exceeded": bool(exceeded)} if args.max_increase else {}), args.output
        )
    if exceeded and args.output != "table":  # The output is most likely on its way to a file.
        say("error", limit_note[0].lower() + limit_note[1:-1])
