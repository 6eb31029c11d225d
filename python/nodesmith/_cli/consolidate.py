"""`nodesmith consolidate`."""

import sys
from argparse import Namespace

from nodesmith._base.text import counted
from nodesmith._cli import status, steps
from nodesmith._cli.messages import Progress, print_page, say, say_notices
from nodesmith._consolidation import run_consolidation


def run(args: Namespace) -> int:
    problem = steps.load(steps.inputs_of(args), also_used=["PodDisruptionBudget"])
    options = steps.options_of(args, args.strategy, args.threads)
    options.with_order = args.with_order
    with Progress() as progress:
        result = run_consolidation(
            problem,
            options,
            min_saving=args.min_saving,
            max_evictions=args.max_evictions,
            evict_jobs=args.evict_jobs,
            evict_ownerless_pods=args.evict_ownerless_pods,
            spot_to_spot=args.feature_gates.get("SpotToSpotConsolidation", False),
            now=args.now,
            shows_order=args.with_order,
            on_poll=lambda: progress.show(f"Looking for savings on {counted(problem.node_count, 'node')}"),
        )
    say_notices(result.notices)
    if result.interrupted:
        say("note", "interrupted; these are the moves so far")
    if args.write_state:
        result.write_state(args.write_state)
    if args.output == "table":
        from nodesmith._render.terminal.consolidation import print_consolidation  # rich is slow to import.

        print_consolidation(result)
    elif args.output == "html":
        print_page(result.to_html())
    elif args.output == "csv":
        from nodesmith._cli import csv_output

        csv_output.print_plan(result)
    else:
        result._write(sys.stdout.write, yaml=args.output == "yaml")
    if result.interrupted:
        return status.INTERRUPTED
    return status.UNSCHEDULABLE if result._totals.unschedulable else status.DONE
