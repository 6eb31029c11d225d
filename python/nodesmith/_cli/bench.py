"""`nodesmith bench`."""

import json
import os
import pickle
import subprocess
import sys
import tempfile
from argparse import Namespace
from collections.abc import Iterator
from typing import Any, NamedTuple

from nodesmith import _engine
from nodesmith._base.text import counted
from nodesmith._cli import bench_workloads, status, steps
from nodesmith._cli.measure import Measurement
from nodesmith._cli.messages import Progress
from nodesmith._cli.user_code import is_reference
from nodesmith._input.settings import ReadSettings
from nodesmith._input.sources import Source
from nodesmith._options import STRATEGIES
from nodesmith._render.terminal.layout import Row, Terminal, hourly
from nodesmith._repository import Rendered

_DEFAULT_PODS = 10_000
_POLL_SECONDS = 0.2


class _Workload(NamedTuple):
    name: str
    manifests: Rendered
    settings: ReadSettings
    scale: float = 1


def run(args: Namespace) -> int:
    if args.paths and (args.family or args.pods):
        raise ValueError("--family and --pods are for generated workloads; with -f, use --scale")
    if args.scale and not args.paths:
        raise ValueError("--scale needs -f; for generated workloads, use --pods")
    cores = len(os.sched_getaffinity(0))
    settings = [
        (strategy, threads)
        for strategy in args.strategy or STRATEGIES
        for threads in args.threads or ([1] if is_reference(strategy) else sorted({1, cores}))
    ]
    results: list[dict[str, Any]] = []
    for workload in _own_workloads(args) if args.paths else _generated_workloads(args):
        measured = [
            _measure(
                workload.name,
                Measurement(args, workload.manifests, workload.settings, workload.scale, strategy, threads),
            )
            for strategy, threads in settings
        ]
        if args.output == "table":
            _print_table(measured, is_first=not results)
        results += measured
    if args.output == "json":
        document = {"formatVersion": 1, "version": _engine.version, "cores": cores, "results": results}
        print(json.dumps(document, indent=2))
    return status.DONE


def _own_workloads(args: Namespace) -> Iterator[_Workload]:
    inputs = steps.inputs_of(args).rereadable()  # Each measurement reads the input anew.
    manifests = steps.rendered(inputs, args).single(steps.CHOOSE_A_TARGET)
    steps.announced(
        steps.read(manifests, inputs.settings)
    )  # For its notices, which the measurements do not repeat.
    for scale in args.scale or [1]:
        yield _Workload(f"input x{scale:g}", manifests, inputs.settings, scale)


def _generated_workloads(args: Namespace) -> Iterator[_Workload]:
    inputs = steps.inputs_of(args)
    for family in args.family or bench_workloads.FAMILIES:
        for pods in args.pods or [_DEFAULT_PODS]:
            # The file has no name, so that it is gone however this process ends.
            with tempfile.TemporaryFile("w") as file:
                with Progress() as progress:
                    for count, manifest in enumerate(bench_workloads.generate(family, pods, args.seed)):
                        file.write(f"{json.dumps(manifest)}\n")
                        if count % 1000 == 0:
                            progress.show(f"Generating {family}: {counted(count, 'object')}")
                file.flush()
                path = f"/proc/{os.getpid()}/fd/{file.fileno()}"
                yield _Workload(family, Rendered([Source(path.encode())]), inputs.settings)


def _measure(name: str, measurement: Measurement) -> dict[str, Any]:
    """In a process of its own, so that the peak memory is the measurement's alone."""
    command = [sys.executable, "-m", "nodesmith._cli.measure"]
    with tempfile.TemporaryFile() as request, Progress() as progress:
        pickle.dump(measurement, request)
        request.seek(0)
        with subprocess.Popen(
            command, stdin=request, stdout=subprocess.PIPE, stderr=subprocess.PIPE
        ) as child:
            try:
                output, errors = _wait(
                    child,
                    progress,
                    f"{name}: {measurement.strategy}, {counted(measurement.threads, 'thread')}",
                )
            finally:
                child.kill()
    complaint = errors.decode(errors="replace").strip()
    if child.returncode == status.BAD_INPUT:
        raise ValueError(complaint)
    if child.returncode == status.FAILED and is_reference(measurement.strategy):
        print(complaint, file=sys.stderr)
        raise OSError(f"{measurement.strategy} has failed on {name}")
    if child.returncode != status.DONE:
        raise OSError(f"measuring {name} ended with status {child.returncode}: {complaint[-300:]}")
    return {"workload": name, **json.loads(output)}


def _wait(child: subprocess.Popen[bytes], progress: Progress, title: str) -> tuple[bytes, bytes]:
    while True:
        try:
            return child.communicate(timeout=_POLL_SECONDS)
        except subprocess.TimeoutExpired:
            progress.show(f"Measuring {title}")


def _print_table(results: list[dict[str, Any]], is_first: bool) -> None:
    terminal = Terminal()
    if not is_first:
        terminal.line()
    first = results[0]
    load_seconds = min(result["loadSeconds"] for result in results)
    terminal.line(
        f"{first['workload']}: {counted(first['pods'], 'pod')}, read in {load_seconds:.3f} s", "bold cyan"
    )
    rows = [
        Row(
            [
                result["strategy"],
                str(result["threads"]),
                f"{result['solveSeconds']:.4f}",
                f"{result['podsPerSecond']:,.0f}",
                f"{result['peakMemoryMiB']:,.0f}",
                f"{result['newNodes']:,}",
                f"{result['unschedulable']:,}",
                hourly(result["hourlyCost"]),
                "-" if result["gapPercent"] is None else f"{result['gapPercent']:.1f}%",
            ]
        )
        for result in results
    ]
    header = ["STRATEGY", "THREADS", "SECONDS", "PODS/S", "MiB", "NODES", "LEFT", "$/HOUR", "GAP"]
    terminal.table(header, rows, text_columns=1)
    sys.stdout.flush()
