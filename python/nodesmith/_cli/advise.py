"""`nodesmith advise`."""

import sys
from argparse import Namespace

from nodesmith._advice.advise import Advice, new_notices, run_advice
from nodesmith._advice.node_groups import NodeGroups
from nodesmith._cli import status, steps
from nodesmith._cli.messages import Progress, print_page, say, say_notices
from nodesmith._cli.output import print_document
from nodesmith._problem import Problem
from nodesmith._render import advice as render


def run(args: Namespace) -> int:
    groups = NodeGroups(_load(args))
    problem = steps.announced(groups.in_pools, ["PodDisruptionBudget", "PodMetrics", "VerticalPodAutoscaler"])
    options = steps.options_of(args, args.strategy, args.threads)
    with Progress() as progress:
        advice = run_advice(
            groups,
            options,
            steps.moves_of(args),
            args.now,
            args.committed,
            keeps_result=True,
            show=progress.show,
        )
    say_notices(new_notices(advice, problem))
    if advice.interrupted:
        say("note", "interrupted; these are the levers so far")
    if args.write_pools:
        if advice.proposal and advice.proposal.manifests:
            advice.write_pools(args.write_pools)
        else:
            say("note", f"{args.write_pools} is not written, since no node group needs a NodePool")
    _print(advice, args)
    if advice.interrupted:
        return status.INTERRUPTED
    return steps.exit_status(args, problem, bool(advice.unschedulable))


def _load(args: Namespace) -> Problem:
    """Levers are edits of the manifests, which are read a second time for them."""
    inputs = steps.inputs_of(args).rereadable()
    manifests = steps.rendered(inputs, args).single(steps.CHOOSE_A_TARGET)
    settings = inputs.settings._replace(editable=True)
    return steps.read(manifests, settings, steps.origin_for(args, inputs.manifests))


def _print(advice: Advice, args: Namespace) -> None:
    if args.output == "table":
        render.print_table(advice)
    elif args.output == "html":
        print_page(advice.to_html(args.title))
    elif args.output == "markdown":
        sys.stdout.write(advice.to_markdown(args.title))
    elif args.output == "csv":
        sys.stdout.write(render.to_csv(advice))
    else:
        print_document(advice.to_dict(), args.output)
