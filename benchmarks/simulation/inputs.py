"""The workloads of ../shared, for the simulator's benchmarks."""

import json
import subprocess
import sys
from pathlib import Path
from typing import Any

SHARED = Path(__file__).resolve().parents[3] / "shared"

Json = dict[str, Any]


def make_workload(name: str, folder: Path, seed: int = 1) -> list[Json]:
    """Returns its objects, and leaves its instance types in catalog.json."""
    tool = SHARED / "tools" / "make_workload.py"
    subprocess.run([sys.executable, "-B", tool, name, folder, str(seed)], check=True)
    return read_objects(folder / "cluster.json")


def read_objects(path: Path) -> list[Json]:
    objects: list[Json] = json.loads(path.read_text())["items"]
    return objects
