"""`nodesmith plan`."""

import contextlib
import sys
from argparse import Namespace

from nodesmith import _engine
from nodesmith._base.text import counted
from nodesmith._cli import status, steps, user_code
from nodesmith._cli.messages import print_page, say
from nodesmith._input.origin import Origin
from nodesmith._plan import Plan
from nodesmith._problem import Problem, read_problem
from nodesmith._repository import Rendered
from nodesmith._solve import read_assignment, run_solver
from nodesmith._targets import Gathered, joined


def run(args: Namespace) -> int:
    if args.with_order and args.output not in ("json", "yaml"):
        shown = "table" if args.output == "table" else args.output.upper()
        say("warning", f"the {shown} does not show --with-order; add -o json or -o yaml")
    if args.compare and args.output == "csv":
        say("warning", "the CSV does not show --compare")
    if args.compare and (args.start or user_code.is_reference(args.strategy)):
        raise ValueError(
            "--compare is for our two strategies, and does not go with --start or one of your own"
        )
    steps.check_standard_input(args, args.start)
    inputs = steps.inputs_of(args)
    gathered = steps.rendered(inputs, args)
    origin = steps.origin_for(args, inputs.manifests)
    if gathered.alternatives:
        return _list_targets(gathered, inputs, origin, args)
    problem = steps.announced(steps.read(gathered.shared, inputs.settings, origin))
    # The other strategy goes first, so that Ctrl-C during the time limit still leaves both sides.
    other = _totals_of_other_strategy(problem, args) if args.compare else None
    options = steps.options_of(args, args.strategy, args.threads)
    options.with_order = args.with_order
    start = read_assignment(problem, steps.source_at(args.start), options) if args.start else None
    if start and start.faults:
        say(
            "warning",
            f"{args.start} has {counted(len(start.faults), 'fault')}, which `nodesmith verify` lists",
        )
    with user_code.printing_aside():
        plan = steps.solve(problem, options, strategy=user_code.load_strategy(args.strategy), start=start)
    comparison = None
    if other:
        sides = (plan._totals, other) if args.strategy == "cheapest" else (other, plan._totals)
        comparison = _engine.Comparison(*sides)
    print_as_asked(plan, comparison, args)
    if plan.interrupted:
        return status.INTERRUPTED
    return steps.exit_status(args, problem, bool(plan._totals.unschedulable))


def _list_targets(gathered: Gathered, inputs: steps.Inputs, origin: Origin | None, args: Namespace) -> int:
    from nodesmith._cli import targets

    if args.start:
        raise ValueError(f"--start is for one target; {steps.CHOOSE_A_TARGET}")
    if args.compare:
        say("warning", f"a list of targets does not show --compare; {steps.CHOOSE_A_TARGET}")
    shared = gathered.shared._replace(sources=list(map(steps.rereadable, gathered.shared.sources)))
    settings = inputs._replace(manifests=[]).rereadable().settings
    options = steps.options_of(args, args.strategy, args.threads)
    options.with_order = args.with_order

    with user_code.printing_aside():
        strategy = user_code.load_strategy(args.strategy)

    def plan_of(own: Rendered) -> Plan:
        problem = read_problem(joined(own, shared), settings, origin)
        with user_code.printing_aside() if strategy else contextlib.nullcontext():
            return run_solver(problem, options, shows_order=args.with_order, strategy=strategy)

    return targets.run(gathered.alternatives, args, plan_of)


def _totals_of_other_strategy(problem: Problem, args: Namespace) -> _engine.Totals:
    strategy = "first-fit" if args.strategy == "cheapest" else "cheapest"
    plan = steps.solve(problem, steps.options_of(args, strategy, args.threads))
    if plan.interrupted:
        raise KeyboardInterrupt
    return plan._totals


def print_as_asked(plan: Plan, comparison: _engine.Comparison | None, args: Namespace) -> None:
    if args.output == "table":
        from nodesmith._render.terminal.plan import print_plan  # rich is slow to import.

        print_plan(plan, comparison)
    elif args.output == "html":
        from nodesmith._render.html.page import as_html
        from nodesmith._render.html.plan import plan_page

        print_page(as_html(plan_page(plan, comparison), args.title))
    elif args.output == "csv":
        from nodesmith._cli import csv_output

        csv_output.print_plan(plan)
    else:
        plan._write(sys.stdout.write, yaml=args.output == "yaml", comparison=comparison)
