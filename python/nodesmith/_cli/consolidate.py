"""`nodesmith consolidate`."""

import sys
from argparse import Namespace

from nodesmith._base.text import counted
from nodesmith._cli import status, steps
from nodesmith._cli.messages import print_page, say, say_notices


def run(args: Namespace) -> int:
    problem = steps.load(args, also_used=["PodDisruptionBudget"])
    options = steps.options_of(args, args.strategy, args.threads)
    options.with_order = args.with_order
    result = steps.consolidate(problem, options, steps.moves_of(args), args.now)
    say_notices(result.notices)
    if unmanaged := problem.node_count - len(result.kept) - len(result.removed_nodes):
        nodes = counted(unmanaged, "node")
        say("note", f"no cost includes {nodes} without a NodePool; `nodesmith advise` covers every node")
    if result.interrupted:
        say("note", "interrupted; these are the moves so far")
    if args.write_state:
        result.write_state(args.write_state)
    if args.output == "table":
        from nodesmith._render.terminal.consolidation import print_consolidation  # rich is slow to import.

        print_consolidation(result)
    elif args.output == "html":
        print_page(result.to_html(args.title))
    elif args.output == "csv":
        from nodesmith._cli import csv_output

        csv_output.print_plan(result)
    else:
        result._write(sys.stdout.write, yaml=args.output == "yaml")
    if result.interrupted:
        return status.INTERRUPTED
    return steps.exit_status(args, problem, bool(result._totals.unschedulable))
