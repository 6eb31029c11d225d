"""Times nodesmith.load beside Python's own parsers on a generated dump of a cluster's pods.

Each reader runs in a fresh process and is timed in CPU seconds. Exits with 1 if a ratio misses its target.
"""

from __future__ import annotations

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import pod_dump

YAML_SHARE = 10  # PyYAML reads a tenth of the pods, and its time is scaled up.
JSON_TARGET, YAML_TARGET = 1.0, 5.0

NODESMITH = ("nodesmith", "nodesmith.load(*sys.argv[1:])")
JSON = ("json", "json.load(open(sys.argv[1]))")
PYYAML = ("yaml", "yaml.load(open(sys.argv[1]), yaml.CSafeLoader)")
TIMER = """
import sys, time, warnings, {module}
warnings.simplefilter("ignore")
start = time.process_time()
result = {call}
print(time.process_time() - start)
"""


def seconds(reader: tuple[str, str], *paths: Path) -> float:
    program = TIMER.format(module=reader[0], call=reader[1])
    return float(subprocess.check_output([sys.executable, "-c", program, *paths]))


def report(dump: Path, ours: float, rival: str, theirs: float, target: float) -> bool:
    print(
        f"{dump.name}, {dump.stat().st_size / 2**20:.0f} MiB: nodesmith {ours:.2f} s, {rival} {theirs:.2f} s,"
        f" {theirs / ours:.1f} times as fast (target {target:g})",
        flush=True,
    )
    return theirs / ours >= target


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pods", type=int, default=100_000)
    pods = parser.parse_args().pods
    with tempfile.TemporaryDirectory() as folder:
        nodes, as_json, as_yaml, share = (
            Path(folder, name) for name in ("nodes.json", "pods.json", "pods.yaml", "share.yaml")
        )
        pod_dump.write_nodes(nodes, pods)
        pod_dump.write_json(as_json, pods)
        ours = seconds(NODESMITH, as_json, nodes)
        json_met = report(as_json, ours, "json.load", seconds(JSON, as_json), JSON_TARGET)
        pod_dump.write_yaml(as_yaml, pods)
        pod_dump.write_yaml(share, pods // YAML_SHARE)
        ours = seconds(NODESMITH, as_yaml, nodes)
        yaml_met = report(as_yaml, ours, "PyYAML", seconds(PYYAML, share) * YAML_SHARE, YAML_TARGET)
    return 0 if json_met and yaml_met else 1


if __name__ == "__main__":
    sys.exit(main())
