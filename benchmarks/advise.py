"""Times `nodesmith advise` beside `nodesmith consolidate`, in turns, on the input that the flags name.

python benchmarks/advise.py -f cluster.json --instance-types catalog.json
"""

import json
import os
import statistics
import subprocess
import sys
import time
from typing import Any, NamedTuple

RUNS = 3


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    mebibytes: float
    document: dict[str, Any]


def run(command: str, flags: list[str]) -> Run:
    start = time.perf_counter()
    arguments = [sys.executable, "-m", "nodesmith", command, *flags, "-o", "json"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout is not None
        text = process.stdout.read()
        _, _, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    if not text:
        sys.exit(f"`nodesmith {command}` printed nothing; run it by hand to see why")
    return Run(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, json.loads(text))


def main(flags: list[str]) -> None:
    runs: dict[str, list[Run]] = {"consolidate": [], "advise": []}
    for _ in range(RUNS):
        for command, own in runs.items():
            own.append(run(command, flags))
    medians = {
        command: [statistics.median(figures) for figures in zip(*(each[:3] for each in own), strict=True)]
        for command, own in runs.items()
    }
    medians["ratio"] = [b / a for a, b in zip(medians["consolidate"], medians["advise"], strict=True)]
    print(f"{'':12}{'seconds':>10}{'CPU seconds':>14}{'MiB':>8}")
    for name, (seconds, cpu_seconds, mebibytes) in medians.items():
        print(f"{name:12}{seconds:10.1f}{cpu_seconds:14.1f}{mebibytes:8.1f}")
    advice = runs["advise"][0].document
    print(
        f"{advice['hourlyCostNow']:.2f} an hour now, {advice['hourlyCostAfter']:.2f} after, at least "
        f"{advice['lowerBound']:.2f}; {len(advice['levers'])} levers"
    )


if __name__ == "__main__":
    main(sys.argv[1:])
