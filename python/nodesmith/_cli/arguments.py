"""The commands and their flags."""

import argparse
from collections.abc import Callable, Collection
from typing import Any, NoReturn

from nodesmith import _engine
from nodesmith._cli import status, values
from nodesmith._cli.bench_workloads import FAMILIES, MOST_PODS
from nodesmith._cli.messages import say
from nodesmith._cli.price_flags import add_price_flags
from nodesmith._cli.render_flags import add_render_flags
from nodesmith._options import (
    MIN_VALUES_POLICIES,
    MOST_EVICTIONS,
    MOST_SEED,
    MOST_THREADS,
    PREFERENCE_POLICIES,
    STRATEGIES,
)

_Group = argparse._ActionsContainer
_Reader = Callable[[str], object]

_thread_count = values.whole_number(1, MOST_THREADS)

_KEEP_APART = "put at most half of a workload's replicas on one node or in one zone"


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        # An abbreviation that works today would break when a flag is added.
        super().__init__(allow_abbrev=False, **settings)

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> tuple[Any, list[str]]:
        parsed, rest = super().parse_known_args(args, namespace)
        if self.get_default("needs_input") and not parsed.cluster:
            if parsed.kubeconfig or parsed.context:
                self.error("--kubeconfig and --context need --cluster")
            if not (parsed.paths or self.get_default("has_own_input")):
                self.error("the following arguments are required: -f/--filename or --cluster")
        return parsed, rest

    def error(self, message: str) -> NoReturn:
        say("error", f"{message} (see '{self.prog} --help')")
        self.exit(status.BAD_INPUT)


def make_parser(only: str | None = None) -> argparse.ArgumentParser:
    """With `only`, the other commands get no flags, so that start-up does not grow with each new one."""
    parser = _Parser(
        prog="nodesmith",
        description="Works out which nodes a Kubernetes cluster should run, and what they cost.",
        epilog="Exit status: 0 done, 2 bad input or usage, 3 some pods are unschedulable, "
        "4 the cost gate fails, 5 cannot tell, 6 a plan breaks a rule, 130 interrupted.",
    )
    parser.add_argument("--version", action="version", version=f"nodesmith {_engine.version}")
    commands = parser.add_subparsers(dest="command", required=True, title="commands")

    def add(
        name: str, usage: str, purpose: str, add_flags: Callable[[argparse.ArgumentParser], None]
    ) -> None:
        description = f"{purpose[0].upper()}{purpose[1:]}."
        command = commands.add_parser(name, help=purpose, description=description, usage=f"%(prog)s {usage}")
        if only in (None, name):
            add_flags(command)

    add("plan", "(-f PATH | --cluster) [flags]", "choose the nodes to buy for the pending pods", _plan_flags)
    add(
        "explain", "POD (-f PATH | --cluster) [flags]", "say why a pod gets its node, or none", _explain_flags
    )
    add(
        "verify",
        "PLAN (-f PATH | --cluster) [flags]",
        "check and price a plan that was made anywhere",
        _verify_flags,
    )
    add(
        "consolidate",
        "(-f PATH | --cluster) [flags]",
        "say which nodes to remove or replace, and why the others stay",
        _consolidate_flags,
    )
    add(
        "advise",
        "(-f PATH | --cluster) [flags]",
        "say what a cluster costs, what it could save, and what each of its rules is worth",
        _advise_flags,
    )
    add("diff", "BEFORE AFTER [flags]", "say what a change of manifests does to nodes and cost", _diff_flags)
    add(
        "simulate",
        "(-f PATH | --cluster) [--trace FILE] [--daily-load] [flags]",
        "run the controller in virtual time, and say what the cluster costs",
        _simulate_flags,
    )
    add("catalog", "[PATTERN...] [flags]", "list, filter or export instance types", _catalog_flags)
    add(
        "prices",
        "(update | list | remove) [flags]",
        "refresh a region's prices from its cloud",
        add_price_flags,
    )
    add("snapshot", "[FILE] [flags]", "save what a plan needs of a live cluster", _snapshot_flags)
    add("bench", "[flags]", "measure speed, memory and cost on large workloads", _bench_flags)
    add("demo", "[flags] [-- FLAG...]", "run the controller on a throwaway local cluster", _demo_flags)
    add("examples", "[FOLDER]", "copy the example manifests, traces and experiments", _examples_flags)
    return parser


def _plan_flags(parser: argparse.ArgumentParser) -> None:
    _add_output(parser, ["table", "json", "yaml", "html", "csv"])
    parser.add_argument(
        "--compare", action="store_true", help="run both strategies, and show both costs and the saving"
    )
    _add_order(parser)
    _add_input(parser, required=True, nargs="+")
    _add_rules(parser)
    search = _add_search(parser, takes_own=True)
    _add_value(search, "--start", values.filled, "FILE", "a plan document to improve")


def _verify_flags(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Exit status: 6 it breaks a rule; else 3 it leaves pods without a node."
    parser.add_argument(
        "plan", metavar="PLAN", help="a plan document in JSON or YAML, or - for standard input"
    )
    _add_output(parser, ["table", "json", "yaml", "html"])
    _add_order(parser)
    # One path to each -f, or it would swallow PLAN.
    _add_input(parser, required=True, nargs=1)
    rules = parser.add_argument_group("rules")
    _add_headroom(rules)
    _add_choice(rules, "--min-values-policy", MIN_VALUES_POLICIES, "whether minValues may be relaxed")
    parser.set_defaults(preference_policy="Respect", keep_apart=False, node_cost=0, seed=0, time_limit=None)


def _consolidate_flags(parser: argparse.ArgumentParser) -> None:
    _add_output(parser, ["table", "json", "yaml", "html", "csv"])
    _add_value(parser, "--write-state", values.filled, "FILE", "save the resulting cluster as manifests")
    _add_order(parser)
    _add_input(parser, required=True, nargs="+")
    moves = parser.add_argument_group("moves")
    _add_saving_and_feature_gates(moves)
    _add_value(
        moves, "--max-evictions", values.whole_number(0, MOST_EVICTIONS), "N", "evict at most so many pods"
    )
    _add_evictions(moves)
    _add_now(moves)
    _add_rules(parser, keep_apart=True)
    _add_search(parser)


def _advise_flags(parser: argparse.ArgumentParser) -> None:
    _add_output(parser, ["table", "json", "yaml", "html", "markdown", "csv"])
    purpose = "save the NodePools and the NodeClass that would replace the node groups"
    _add_value(parser, "--write-pools", values.filled, "FILE", purpose)
    purpose = "what savings plans and commitments make you pay an hour, whatever runs"
    _add_value(parser, "--committed", values.price, "HOURLY", purpose, default=0)
    _add_input(parser, required=True, nargs="+")
    parser.set_defaults(max_evictions=None)
    moves = parser.add_argument_group("moves")
    _add_saving_and_feature_gates(moves)
    _add_evictions(moves)
    _add_now(moves)
    _add_rules(parser, keep_apart=True)
    _add_search(parser)


def _diff_flags(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Exit status: 4 --max-increase is exceeded; else 5 the gate cannot tell; "
        "else 3 a workload has more unschedulable pods."
    )
    parser.add_argument(
        "before", metavar="BEFORE", help="a file, a folder, -, or a git revision as REV or REV:PATH"
    )
    parser.add_argument("after", metavar="AFTER", help="the same, with the change")
    _add_output(parser, ["table", "markdown", "json", "yaml", "html", "csv"])
    purpose = "exit with 4 if the cost rises by more, such as 5%% or 200/month; may be repeated"
    _add_value(parser, "--max-increase", values.increase, "LIMIT", purpose, action="append", default=[])
    parser.add_argument(
        "--missing-ok", action="store_true", help="let a side or a target be empty, or BEFORE be missing"
    )
    # One path to each -f, or it would swallow the sides.
    _add_input(parser, required=True, nargs=1).title = "input that both sides share"
    parser.set_defaults(has_own_input=True, max_evictions=None)
    moves = parser.add_argument_group("running nodes")
    moves.add_argument("--consolidate", action="store_true", help="compare the sides once consolidated")
    _add_saving_and_feature_gates(moves)
    _add_evictions(moves)
    _add_rules(parser, keep_apart=None)
    _add_search(parser)


def _simulate_flags(parser: argparse.ArgumentParser) -> None:
    _add_output(parser, ["table", "json", "yaml", "html", "csv"])
    _add_input(parser, required=True, nargs="+")
    _add_load(parser)
    parser.set_defaults(time_limit=None, node_cost=0, max_evictions=None)

    cloud = parser.add_argument_group("cloud")
    purpose = "from a launch until the node takes pods (default: 30s-60s)"
    _add_value(cloud, "--boot-time", values.time_range, "TIME[-TIME]", purpose, default=(30, 60))
    purpose = "how often a spot node is taken back for each hour that it runs, such as 0.01 (default: 0)"
    _add_value(cloud, "--interruption-rate", values.share(60), "RATE", purpose, default=0)

    controller = parser.add_argument_group("controller")
    _add_choice(controller, "--policy", ["nodesmith", "karpenter"], "whose decisions to simulate", True)
    for flag, purpose in [
        ("--compare", "show the Karpenter-like policy beside ours"),
        ("--keep-apart", _KEEP_APART),
        ("--steering", "steer scale-downs and new pods, so that nodes empty themselves"),
    ]:
        controller.add_argument(flag, action=argparse.BooleanOptionalAction, default=True, help=purpose)
    _add_choice(controller, "--pod-placement", ["bind", "scheduler"], "who puts pods on their nodes")
    purpose = "an eviction counts for as much as running an average pod for so long (default: 1h)"
    _add_value(controller, "--eviction-cost", values.time_or_zero, "TIME", purpose, default="1h")
    _add_saving_and_feature_gates(controller)
    _add_evictions(controller)
    _add_headroom(controller)
    _add_policies(controller)

    run = parser.add_argument_group("run")
    purpose = "one input and one seed give one result (default: 0)"
    _add_value(run, "--seed", values.whole_number(0, 2**63 - 1), "N", purpose, default=0)
    purpose = "compare with the Karpenter-like policy over N seeds, at several eviction costs"
    _add_value(run, "--seeds", values.whole_number(2, 100), "N", purpose)
    _add_value(run, "--sample", values.long_time, "TIME", "the step of the time line")
    run.add_argument("--threads", type=_thread_count, default=1, metavar="N", help="for a solve (default: 1)")


def _add_load(parser: argparse.ArgumentParser) -> None:
    load = parser.add_argument_group("load")
    load.add_argument(
        "--trace",
        dest="traces",
        action="append",
        default=[],
        metavar="FILE",
        help="a CSV of replica counts, pods, shortages and price changes, or -; may be repeated",
    )
    purpose = "for a trace with dates such as 01/02/2026"
    _add_value(load, "--date-order", values.one_of(["dmy", "mdy", "ymd"]), "dmy|mdy|ymd", purpose)
    _add_value(load, "--duration", values.long_time, "TIME", "such as 7d (default: the trace's, or 1d)")
    load.add_argument("--daily-load", action="store_true", help="rescale the workloads along a daily curve")
    for flag, read, metavar, purpose in [
        (
            "--daily-low",
            values.share(1000),
            "FACTOR",
            "of replicas with no autoscaler, at night (default: 0.4)",
        ),
        ("--daily-high", values.share(1000), "FACTOR", "the same at the peak (default: 1)"),
        ("--daily-noise", values.share(1), "SHARE", "the load's standard deviation (default: 0.05)"),
        ("--daily-step", values.long_time, "TIME", "how often counts are reconsidered (default: 5m)"),
    ]:
        _add_value(load, flag, read, metavar, purpose)
    _add_list(load, "--daily-workloads", values.word, "NAME", "those to rescale (default: all)")
    _add_value(load, "--write-trace", values.filled, "FILE", "save the events as CSV")


def _explain_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "pod", metavar="POD", type=values.word, help="[NAMESPACE/]NAME of a pod or a workload"
    )
    _add_output(parser, ["table", "json"])
    # One path to each -f, or it would swallow POD.
    _add_input(parser, required=True, nargs=1)
    _add_rules(parser)
    _add_search(parser)


def _catalog_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "patterns", metavar="PATTERN", nargs="*", type=values.word, help="names of types, such as 'm7i.*'"
    )
    _add_output(parser, ["table", "json"], "; json is an export for --instance-types")
    _add_choice(parser, "--sort", ["name", "price", "cpu", "memory"], "the order of the table")

    source = parser.add_argument_group("which catalog")
    source.add_argument(
        "--provider",
        choices=["ec2", "eks-auto-mode", "azure", "gcp", "gke", "kwok"],
        help="an embedded catalog (default: that of the region's cloud, else ec2)",
    )
    source.add_argument(
        "--from-aws",
        action="store_true",
        help="the types and prices of the account and region that AWS_PROFILE and AWS_REGION choose",
    )
    _add_catalog_source(source)

    filters = parser.add_argument_group("filters")
    names = values.list_of(values.word)
    _add_value(filters, "--arch", names, "ARCH,...", "amd64 or arm64")
    _add_value(filters, "--capacity-type", names, "TYPE,...", "on-demand, spot or reserved")
    filters.add_argument(
        "-l",
        "--label",
        dest="labels",
        action="append",
        default=[],
        type=values.label_values,
        metavar="KEY=VALUE,...",
        help="a node label, as a node selector would be judged; may be repeated",
    )
    for flag, read, metavar, purpose in [
        ("--min-cpu", values.amount_of("cpu"), "QUANTITY", "least CPU capacity"),
        ("--min-memory", values.amount_of("memory"), "QUANTITY", "least memory capacity, such as 16Gi"),
        ("--min-resource", values.resource_amount, "NAME=QUANTITY", "such as nvidia.com/gpu=1"),
    ]:
        _add_value(filters, flag, read, metavar, purpose, dest="least", action="append", default=[])
    _add_value(filters, "--max-price", values.price, "PRICE", "highest hourly price")


def _snapshot_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "file", metavar="FILE", nargs="?", default="-", help="where the JSON goes (default: standard output)"
    )
    _add_cluster_choice(parser)


def _examples_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder",
        metavar="FOLDER",
        nargs="?",
        type=values.filled,
        default="examples",
        help="default: examples",
    )


def _bench_flags(parser: argparse.ArgumentParser) -> None:
    _add_output(parser, ["table", "json"])
    made = parser.add_argument_group("generated workloads")
    _add_list(made, "--family", values.one_of(FAMILIES), "NAME", f"of {', '.join(FAMILIES)} (default: all)")
    _add_list(made, "--pods", values.whole_number(1, MOST_PODS), "N", "sizes (default: 10000)")

    own = _add_input(parser, required=False, nargs="+")
    _add_list(own, "--scale", values.factor, "FACTOR", "multiplies the pending pods of -f (default: 1)")
    _add_rules(parser)

    search = parser.add_argument_group("search")
    _add_list(
        search,
        "--strategy",
        values.one_of_or_own(STRATEGIES),
        "NAME",
        "cheapest, first-fit or FILE.py:NAME (default: the first two)",
    )
    _add_list(search, "--threads", _thread_count, "N", "thread counts (default: 1, and one for each core)")
    purpose = "solves to take the median time of (default: 3)"
    _add_value(search, "--runs", values.whole_number(1, 1000), "N", purpose, default=3)
    _add_seed_and_limit(search)


def _demo_flags(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-f",
        "--filename",
        dest="paths",
        action="append",
        metavar="PATH",
        help="manifests to apply in place of the sample: a file, a folder, or -; may be repeated",
    )
    parser.add_argument("--instance-types", metavar="FILE", help="a KWOK instance-type file")
    parser.add_argument("--keep", action="store_true", help="stay up for kubectl, until Ctrl-C")
    parser.add_argument("controller_flags", nargs="*", metavar="FLAG", help="for nodesmith-controller")


def _add_input(parser: argparse.ArgumentParser, required: bool, nargs: int | str) -> argparse._ArgumentGroup:
    group = parser.add_argument_group("input")
    group.add_argument(
        "-f",
        "--filename",
        dest="paths",
        action="extend",
        nargs=nargs,
        metavar="PATH",
        help="manifests: a file, a folder, or - for standard input; may be repeated",
    )
    parser.set_defaults(needs_input=required, cluster=False)
    if required:
        group.add_argument("--cluster", action="store_true", help="read a live cluster, and change nothing")
        _add_cluster_choice(group)
    _add_catalog_source(group)
    group.add_argument("--scheduler-config", metavar="FILE", help="default topology spread constraints")
    _add_choice(
        group, "--replicas", ["min", "max"], "the end of their autoscalers' range that workloads are at"
    )
    _add_value(group, "--target", values.filled, "NAME", "one of the clusters or overlays that a folder has")
    if required:
        group.add_argument(
            "--strict", action="store_true", help="exit with 5 if something that makes pods is left out"
        )
    add_render_flags(parser)
    return group


def _add_order(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--with-order", action="store_true", help="add placementOrder to the JSON or YAML document"
    )


def _add_cluster_choice(group: _Group) -> None:
    _add_value(group, "--kubeconfig", values.filled, "FILE", "default: as with kubectl")
    _add_value(group, "--context", values.filled, "NAME", "default: the current one")


def _add_catalog_source(group: _Group) -> None:
    group.add_argument(
        "--instance-types",
        metavar="FILE",
        help="a KWOK instance-type file, in place of the embedded catalogs",
    )
    purpose = "such as eu-west-1, westeurope or us-central1 (default: the input's, else us-east-1)"
    _add_value(group, "--region", values.region, "NAME", purpose)
    _add_list(
        group, "--zones", values.word, "ZONE", "default: the input's, and more of its region up to three"
    )
    purpose = "off the on-demand prices, or off others as in spot=5; may be repeated"
    _add_value(
        group,
        "--discount",
        values.discount,
        "[TYPE=]PERCENT",
        purpose,
        dest="discounts",
        action="append",
        default=[],
    )


def _add_now(group: _Group) -> None:
    purpose = "for budgets' schedules, such as 2026-01-31T09:00Z (default: now)"
    _add_value(group, "--now", values.moment, "TIME", purpose)


def _add_evictions(group: _Group) -> None:
    for flag, pods in [
        ("--evict-jobs", "that run to completion, though they lose their work"),
        ("--evict-ownerless-pods", "that nothing will make again"),
    ]:
        group.add_argument(flag, action="store_true", help=f"to save money, also evict pods {pods}")


def _add_rules(parser: argparse.ArgumentParser, keep_apart: bool | None = False) -> None:
    default = {True: "on", False: "off", None: "on with --consolidate"}[keep_apart]
    group = parser.add_argument_group("rules")
    group.add_argument(
        "--keep-apart",
        action=argparse.BooleanOptionalAction,
        default=keep_apart,
        help=f"{_KEEP_APART}, where its rules allow (default: {default})",
    )
    _add_headroom(group)
    purpose = "an hourly cost of each new node on top of its price, such as a licence"
    _add_value(group, "--node-cost", values.price, "PRICE", purpose, default=0)
    _add_policies(group)


def _add_headroom(group: _Group) -> None:
    purpose = "leave this share of each node's CPU and memory free"
    _add_value(group, "--headroom", values.percentage, "PERCENT", purpose, default=0)


def _add_saving_and_feature_gates(group: _Group) -> None:
    purpose = "of the price of the nodes that a move removes (default: 5)"
    _add_value(group, "--min-saving", values.percentage, "PERCENT", purpose, default=5)
    purpose = "SpotToSpotConsolidation=true lets spot nodes replace spot nodes"
    _add_value(
        group,
        "--feature-gates",
        values.spot_to_spot_gate,
        "NAME=BOOL,...",
        purpose,
        dest="spot_to_spot",
        default=False,
    )


def _add_policies(group: _Group) -> None:
    _add_choice(group, "--preference-policy", PREFERENCE_POLICIES, "whether the pods' preferences count")
    _add_choice(group, "--min-values-policy", MIN_VALUES_POLICIES, "whether minValues may be relaxed")


def _add_search(parser: argparse.ArgumentParser, takes_own: bool = False) -> _Group:
    group = parser.add_argument_group("search")
    _add_choice(group, "--strategy", STRATEGIES, "first-fit predicts what Karpenter would launch", takes_own)
    _add_value(group, "--threads", _thread_count, "N", "default: one for each core")
    _add_seed_and_limit(group)
    return group


def _add_seed_and_limit(group: _Group) -> None:
    purpose = "one input and one seed give one plan, unless there is a time limit (default: 0)"
    _add_value(group, "--seed", values.whole_number(0, MOST_SEED), "N", purpose, default=0)
    _add_value(group, "--time-limit", values.duration, "TIME", "time to spend on a cheaper plan, such as 5s")


def _add_output(parser: argparse.ArgumentParser, formats: list[str], remark: str = "") -> None:
    parser.add_argument(
        "-o",
        "--output",
        type=values.one_of(formats),
        default="table",
        metavar="FORMAT",
        help=f"{', '.join(formats[:-1])} or {formats[-1]}{remark} (default: table)",
    )
    if "html" in formats:
        _add_value(parser, "--title", values.filled, "TEXT", "a heading for the report")


def _add_value(group: _Group, flag: str, read: _Reader, metavar: str, purpose: str, **more: Any) -> None:
    group.add_argument(flag, type=read, metavar=metavar, help=purpose, **more)


def _add_choice(
    group: _Group, flag: str, choices: Collection[str], purpose: str, takes_own: bool = False
) -> None:
    """The first choice is the default."""
    read = (values.one_of_or_own if takes_own else values.one_of)(choices)
    metavar = "|".join([*choices, *["FILE.py:NAME"] * takes_own])
    _add_value(group, flag, read, metavar, f"{purpose} (default: %(default)s)", default=next(iter(choices)))


def _add_list(group: _Group, flag: str, read: _Reader, item: str, purpose: str) -> None:
    group.add_argument(flag, action="extend", type=values.list_of(read), metavar=f"{item},...", help=purpose)
