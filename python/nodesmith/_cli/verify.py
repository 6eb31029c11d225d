"""`nodesmith verify`."""

from argparse import Namespace

from nodesmith._base.text import counted
from nodesmith._cli import status, steps
from nodesmith._cli.plan import print_as_asked
from nodesmith._plan import Plan
from nodesmith._solve import read_assignment

_MOST_FAULTS = 50


def run(args: Namespace) -> int:
    steps.check_standard_input(args, args.plan)
    problem = steps.load(args)
    options = steps.options_of(args, "cheapest", None)
    plan = Plan(
        problem, read_assignment(problem, steps.source_at(args.plan), options), options, args.with_order
    )
    print_as_asked(plan, None, args)
    if args.output == "table":
        _print_verdict(plan.faults)
    return (
        status.BREAKS_RULES
        if plan.faults
        else steps.exit_status(args, problem, bool(plan._totals.unschedulable))
    )


def _print_verdict(faults: list[str]) -> None:
    from nodesmith._render.terminal.layout import Terminal  # rich is slow to import.

    terminal = Terminal()
    terminal.line()
    terminal.line(
        f"It has {counted(len(faults), 'fault')}:" if faults else "It breaks no rule.",
        "bold red" if faults else "bold",
    )
    for fault in faults[:_MOST_FAULTS]:
        terminal.line(f"  {fault}")
    if len(faults) > _MOST_FAULTS:
        terminal.line(f"  And {len(faults) - _MOST_FAULTS:,} more; -o json has them all.")
