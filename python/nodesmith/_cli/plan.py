"""`nodesmith plan`."""

import sys
from argparse import Namespace

from nodesmith import _engine
from nodesmith._cli import status, steps
from nodesmith._cli.messages import print_page, say
from nodesmith._plan import Plan
from nodesmith._problem import Problem


def run(args: Namespace) -> int:
    if args.with_order and args.output not in ("json", "yaml"):
        shown = "table" if args.output == "table" else args.output.upper()
        say("warning", f"the {shown} does not show --with-order; add -o json or -o yaml")
    if args.compare and args.output == "csv":
        say("warning", "the CSV does not show --compare")
    problem = steps.load(steps.inputs_of(args))
    # The other strategy goes first, so that Ctrl-C during the time limit still leaves both sides.
    other = _totals_of_other_strategy(problem, args) if args.compare else None
    options = steps.options_of(args, args.strategy, args.threads)
    options.with_order = args.with_order
    plan = steps.solve(problem, options)
    comparison = None
    if other:
        sides = (plan._totals, other) if args.strategy == "cheapest" else (other, plan._totals)
        comparison = _engine.Comparison(*sides)
    _print(plan, comparison, args)
    if plan.interrupted:
        return status.INTERRUPTED
    return status.UNSCHEDULABLE if plan._totals.unschedulable else status.DONE


def _totals_of_other_strategy(problem: Problem, args: Namespace) -> _engine.Totals:
    strategy = "first-fit" if args.strategy == "cheapest" else "cheapest"
    plan = steps.solve(problem, steps.options_of(args, strategy, args.threads))
    if plan.interrupted:
        raise KeyboardInterrupt
    return plan._totals


def _print(plan: Plan, comparison: _engine.Comparison | None, args: Namespace) -> None:
    if args.output == "table":
        from nodesmith._render.terminal.plan import print_plan  # rich is slow to import.

        print_plan(_engine.summarize(plan._problem._loaded, plan._solved), comparison, args.keep_apart)
    elif args.output == "html":
        from nodesmith._render.html.plan import plan_page

        print_page(plan_page(plan, comparison).html())
    elif args.output == "csv":
        from nodesmith._cli import csv_output

        csv_output.print_plan(plan)
    else:
        plan._write(sys.stdout.write, yaml=args.output == "yaml", comparison=comparison)
