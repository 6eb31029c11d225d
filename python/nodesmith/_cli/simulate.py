"""`nodesmith simulate`."""

from argparse import Namespace

from nodesmith._base.durations import DAY, spelled
from nodesmith._base.text import counted
from nodesmith._cli import status, steps
from nodesmith._cli.messages import Progress, print_page, say
from nodesmith._cli.output import print_document
from nodesmith._problem import Problem
from nodesmith._simulate import SimulationOptions, run_simulation
from nodesmith._simulation import Simulation
from nodesmith._traces.daily import daily_load
from nodesmith._traces.reading import trace_from
from nodesmith._traces.trace import Trace


def run(args: Namespace) -> int:
    steps.check_standard_input(args, *args.traces)
    recorded = [trace_from(steps.source_at(path), args.date_order) for path in args.traces]
    problem = steps.load(steps.inputs_of(args), also_used=["PodDisruptionBudget"])
    trace = _whole_trace(problem, recorded, args)
    if args.write_trace:
        trace.write(args.write_trace)
    result = _simulate(problem, trace, args)
    if args.output == "table":
        from nodesmith._render.terminal.simulation import print_simulation  # rich is slow to import.

        print_simulation(result)
    elif args.output == "html":
        print_page(result.to_html())
    elif args.output == "csv":
        from nodesmith._cli import csv_output

        csv_output.print_simulation(result)
    else:
        print_document(result.to_dict(), args.output)
    return status.UNSCHEDULABLE if result.unschedulable else status.DONE


def _whole_trace(problem: Problem, recorded: list[Trace], args: Namespace) -> Trace:
    trace = sum(recorded, Trace())
    for note in trace.notes:
        say("note", note)
    shape = {
        name: value
        for name in ("low", "high", "noise", "step", "workloads")
        if (value := getattr(args, f"daily_{name}")) is not None
    }
    if args.daily_load or shape:
        # Beside a daily load, a file is most often an incident within the day.
        duration = args.duration or trace._duration or max(trace.duration, DAY)
        trace = daily_load(problem, duration, seed=args.seed, **shape) + trace
    elif not recorded:
        say("note", "the load stays as it is; --daily-load or --trace makes it change")
        trace = Trace(duration=args.duration or DAY)
    if args.duration and (late := sum(event.time >= args.duration for event in trace)):
        say("note", f"--duration ends before {counted(late, 'event')} of the trace")
    return trace


def _simulate(problem: Problem, trace: Trace, args: Namespace) -> Simulation:
    settings = SimulationOptions(
        duration=args.duration,
        policy=args.policy,
        compare=args.compare,
        seed=args.seed,
        boot_time=args.boot_time,
        interruption_rate=args.interruption_rate,
        sample=args.sample,
        pod_placement=args.pod_placement,
        moves=steps.moves_of(args),
    )
    options = steps.options_of(args, "cheapest", args.threads)
    with Progress() as progress:

        def watch(done: float, seconds: float) -> None:
            progress.show(f"Simulating: {spelled(done)} of {spelled(seconds)}, {done / seconds:.0%}")

        return run_simulation(problem, trace, settings, options, watch)
