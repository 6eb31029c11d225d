"""`nodesmith diff`."""

import datetime
import os
import sys
from argparse import Namespace
from collections.abc import Iterator

from nodesmith import _engine
from nodesmith._cli import diff_sides, status, steps
from nodesmith._cli.diff_sides import DiffSide, Pair, Sides
from nodesmith._cli.messages import print_page, say, say_notices
from nodesmith._cli.output import print_document
from nodesmith._diffs import markdown
from nodesmith._diffs.compare import compare
from nodesmith._diffs.doubts import Doubt, differences, empty_side
from nodesmith._diffs.gate import Verdict, document_of
from nodesmith._diffs.wording import added_unschedulable
from nodesmith._errors import InputError
from nodesmith._input.settings import ReadSettings
from nodesmith._plan import Plan
from nodesmith._problem import Problem
from nodesmith._repository import Target
from nodesmith._targets import joined


def run(args: Namespace) -> int:
    if args.keep_apart is None:
        args.keep_apart = args.consolidate
    with diff_sides.opened(args) as sides:
        pairs = sides.pairs(args.target, follows_renames=args.missing_ok)
        doubts = list(sides.doubts())
        if len(pairs) == 1:
            verdicts = [_judged(pairs[0], sides, doubts, args, is_alone=True)]
        else:
            verdicts = [_judged_or_failed(pair, sides, doubts, args) for pair in pairs]
    _print(verdicts, args)
    return _status(verdicts, args)


def _judged_or_failed(pair: Pair, sides: Sides, doubts: list[Doubt], args: Namespace) -> Verdict:
    try:
        return _judged(pair, sides, doubts, args, is_alone=False)
    except InputError as error:
        say("warning", f"{pair.name} has no price, and --exclude would leave it out: {error}")
        return Verdict(pair.name, None, args.max_increase, error=str(error))


def _judged(pair: Pair, sides: Sides, common: list[Doubt], args: Namespace, is_alone: bool) -> Verdict:
    problems, empty, doubts = [], [], list(common)
    for side, target in (sides.before, pair.before), (sides.after, pair.after):
        problem, is_empty = _load(side, target, sides.inputs.settings)
        problems.append(problem)
        empty += [side] * is_empty
    # Among others, a target that is switched off on both sides is no sign of a failed render.
    if is_alone or len(empty) == 1:
        doubts += [doubt for side in empty for doubt in _doubts_of_emptiness(side, pair.name, sides, args)]
    if pair.before and pair.after:
        for name, verb in differences(pair.before.unused_values, pair.after.unused_values):
            doubts.append(
                Doubt(
                    f"File {name}",
                    f"{verb}, and the chart was rendered without it; --values says which files apply",
                )
            )
    if is_alone:
        has_input = [problem for problem in problems if problem._loaded.object_counts or problem.omitted]
        say_notices(dict.fromkeys(notice for problem in has_input for notice in problem.notices))
        steps.say_skipped(problems[1], ["PodDisruptionBudget"] if args.consolidate else [])
    now = datetime.datetime.now(datetime.timezone.utc)

    def plan(problem: Problem, options: _engine.SolveOptions) -> Plan:
        if not args.consolidate:
            return steps.solve(problem, options, takes_ctrl_c=False)
        return steps.consolidate(problem, options, steps.moves_of(args), now)

    repeatable = steps.options_of(args, args.strategy, args.threads)
    repeatable.time_limit_seconds = None
    timed = steps.options_of(args, args.strategy, args.threads) if args.time_limit else None
    result = compare(problems[0], problems[1], plan, repeatable, timed, doubts)
    return Verdict(
        pair.name, result, args.max_increase, "added" if not pair.before else "" if pair.after else "removed"
    )


def _load(side: DiffSide, target: Target | None, settings: ReadSettings) -> tuple[Problem, bool]:
    """And whether the side has nothing of its own."""
    with side.rewording():
        own = side.own(target)
        try:
            problem = steps.read(joined(side.shared, own), settings, side.origin)
        except InputError as error:
            names = [os.fsdecode(source.name) for source in own.sources]
            if not (names == [error.file] and "this folder has no .yaml" in str(error)):
                raise
            own = own._replace(sources=[])
            problem = steps.read(joined(side.shared, own), settings, side.origin)
    return problem, not (own.omitted or any(problem._loaded.object_counts[len(side.shared.sources) :]))


def _doubts_of_emptiness(side: DiffSide, target: str, sides: Sides, args: Namespace) -> Iterator[Doubt]:
    location = side.location
    name = location.word if target == "." else f"{target} of {location.word}"
    say("note", f"{name} has no manifests, so that side is empty")
    if not (args.max_increase or args.strict):
        return
    # In a revision, the path is known to be spelt right if the first side has the same one.
    earlier = sides.before.location.revision
    was_deleted = earlier and location.revision and earlier.path == location.revision.path
    if side is sides.after and not (location.exists or was_deleted):
        yield Doubt(location.word, "does not exist, and may be misspelt; for an empty side, give /dev/null")
    elif not args.missing_ok:
        doubt = empty_side(name)
        yield Doubt(doubt.object, f"{doubt.reason}; --missing-ok says that this is meant")


def _status(verdicts: list[Verdict], args: Namespace) -> int:
    diffs = [verdict.diff for verdict in verdicts if verdict.diff]
    is_gate = args.max_increase or args.strict
    if not (diffs or is_gate):
        return status.BAD_INPUT
    unseen = args.strict and any(diff.omitted for diff in diffs)
    if unseen:
        say("error", "--strict: something that makes pods is left out")
    return status.of_result(
        too_expensive=any(verdict.exceeded for verdict in verdicts),
        cannot_tell=unseen or (is_gate and any(verdict.cannot_tell for verdict in verdicts)),
        unschedulable=any(map(added_unschedulable, diffs)),
    )


def _print(verdicts: list[Verdict], args: Namespace) -> None:
    only = verdicts[0] if len(verdicts) == 1 else None
    if args.output == "table":
        from nodesmith._diffs.terminal import print_diff, print_targets  # rich is slow to import.

        if only:
            print_diff(only, args.title)
        else:
            print_targets(verdicts, args.title)
        return
    if args.output == "markdown":
        text = (
            markdown.as_markdown(only, args.title)
            if only
            else markdown.targets_as_markdown(verdicts, args.title)
        )
        sys.stdout.write(text)
    elif args.output == "html":
        from nodesmith._diffs.html import diff_page, targets_page
        from nodesmith._render.html.page import as_html

        print_page(as_html(diff_page(only) if only else targets_page(verdicts), args.title))
    elif args.output == "csv":
        from nodesmith._cli import csv_output

        csv_output.print_diffs(verdicts, by_target=not only)
    else:
        print_document(only.to_dict() if only else document_of(verdicts), args.output)
    # The output is most likely on its way to a file.
    for verdict in verdicts:
        if verdict.note and (verdict.exceeded or verdict.cannot_tell):
            where = "" if only else f"{verdict.target}: "
            say("error", where + verdict.note[0].lower() + verdict.note[1:-1])
