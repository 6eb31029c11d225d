"""`nodesmith simulate`."""

from argparse import Namespace
from dataclasses import replace
from typing import Any

from nodesmith._base.durations import DAY, spelled
from nodesmith._base.text import counted
from nodesmith._cli import steps, user_code
from nodesmith._cli.messages import Progress, print_page, say
from nodesmith._cli.output import print_document
from nodesmith._comparison import run_comparison
from nodesmith._errors import InputError
from nodesmith._policy import Policy
from nodesmith._problem import Problem
from nodesmith._simulate import MOST_SEED, SimulationOptions, run_simulation
from nodesmith._simulation import Simulation
from nodesmith._traces.daily import daily_load
from nodesmith._traces.reading import trace_from
from nodesmith._traces.trace import Trace


def run(args: Namespace) -> int:
    if args.seeds and (args.policy != "nodesmith" or not args.compare or args.output == "csv"):
        raise InputError(
            "--seeds compares both policies, and does not go with --policy, --no-compare or -o csv"
        )
    steps.check_standard_input(args, *args.traces)
    recorded = [trace_from(steps.source_at(path), args.date_order) for path in args.traces]
    problem = steps.load(args, also_used=["PodDisruptionBudget"])
    trace = _whole_trace(problem, recorded, args, args.seed)
    _say_notes(trace, recorded, args)
    if args.write_trace:
        trace.write(args.write_trace)
    if args.seeds:
        return _compare(problem, recorded, args)
    with user_code.printing_aside():
        result = _simulate(problem, trace, args)
    if args.output == "table":
        from nodesmith._render.terminal.simulation import print_simulation  # rich is slow to import.

        print_simulation(result)
    elif args.output == "html":
        print_page(result.to_html(args.title))
    elif args.output == "csv":
        from nodesmith._cli import csv_output

        csv_output.print_simulation(result)
    else:
        print_document(result.to_dict(), args.output)
    return steps.exit_status(args, problem, bool(result.unschedulable))


def _daily_shape(args: Namespace) -> dict[str, Any]:
    names = ("low", "high", "noise", "step", "workloads")
    return {name: value for name in names if (value := getattr(args, f"daily_{name}")) is not None}


def _whole_trace(problem: Problem, recorded: list[Trace], args: Namespace, seed: int) -> Trace:
    trace = sum(recorded, Trace())
    if (shape := _daily_shape(args)) or args.daily_load:
        # Beside a daily load, a file is most often an incident within the day.
        duration = args.duration or trace._duration or max(trace.duration, DAY)
        return daily_load(problem, duration, seed=seed, **shape) + trace
    return trace if recorded else Trace(duration=args.duration or DAY)


def _say_notes(trace: Trace, recorded: list[Trace], args: Namespace) -> None:
    for note in sum(recorded, Trace()).notes:
        say("note", note)
    if not (recorded or args.daily_load or _daily_shape(args)):
        say("note", "the load stays as it is; --daily-load or --trace makes it change")
    if args.duration and (late := sum(event.time >= args.duration for event in trace)):
        say("note", f"--duration ends before {counted(late, 'event')} of the trace")


def _policy(text: str) -> str | Policy:
    if not user_code.is_reference(text):
        return text
    named = user_code.load(text)
    policy = named() if isinstance(named, type) and issubclass(named, Policy) else named
    if not isinstance(policy, Policy):
        raise InputError(f"{text} is no nodesmith.Policy")
    return policy


def _settings_of(args: Namespace) -> SimulationOptions:
    return SimulationOptions(
        duration=args.duration,
        policy=_policy(args.policy),
        compare=args.compare,
        seed=args.seed,
        boot_time=args.boot_time,
        interruption_rate=args.interruption_rate,
        sample=args.sample,
        pod_placement=args.pod_placement,
        moves=steps.moves_of(args),
        eviction_cost=args.eviction_cost,
        steering=args.steering,
    )


def _simulate(problem: Problem, trace: Trace, args: Namespace) -> Simulation:
    options = steps.options_of(args, "cheapest", args.threads)
    with Progress() as progress:

        def watch(done: float, seconds: float) -> None:
            progress.show(f"Simulating: {spelled(done)} of {spelled(seconds)}, {done / seconds:.0%}")

        return run_simulation(problem, trace, _settings_of(args), options, watch)


def _compare(problem: Problem, recorded: list[Trace], args: Namespace) -> int:
    seeds = [(args.seed + at) % (MOST_SEED + 1) for at in range(args.seeds)]
    traces = {seed: _whole_trace(problem, recorded, args, seed) for seed in seeds}
    options = steps.options_of(args, "cheapest", args.threads)

    def run_one(seed: int, cost: float | None) -> Simulation:
        policy = "karpenter" if cost is None else "nodesmith"
        settings = replace(
            _settings_of(args), policy=policy, compare=False, seed=seed, eviction_cost=cost or 0
        )
        return run_simulation(problem, traces[seed], settings, options)

    with Progress() as progress:

        def watch(done: int, runs: int) -> None:
            progress.show(f"Simulating: {done} of {runs} runs")

        result = run_comparison(problem, run_one, seeds, args.eviction_cost, watch)
    if args.output == "table":
        from nodesmith._render.terminal.comparison import print_comparison

        print_comparison(result)
    elif args.output == "html":
        print_page(result.to_html(args.title))
    else:
        print_document(result.to_dict(), args.output)
    return steps.exit_status(args, problem, any(result.chosen.unschedulable))
