"""Shows that the fault runs can fail: without any one mechanism of a promise, they find it broken.

Usage: mutants.py [NAME...], once build/tests/engine/controller_test is built. Each mutant is that program,
built with edited copies of a few sources. The checkout is not changed.
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build"
SEEDS = 2000


@dataclass(frozen=True)
class Edit:
    file: str  # Below engine/controller.
    old: str
    new: str


@dataclass(frozen=True)
class Mutant:
    name: str
    promise: int
    edits: list[Edit]


MUTANTS = [
    Mutant(
        "replacements-first",
        1,
        [Edit("state/hosts.cpp", "annotations.contains(annotation::kDrainAtOnce)", "true")],
    ),
    Mutant(
        "ready-successors",
        1,
        [Edit("state/successors.cpp", "is_ready(*pod) && is_service(*pod, context_)", "false")],
    ),
    Mutant("last-replica", 1, [Edit("state/availability.cpp", "others_ready <= replicas.ending", "false")]),
    Mutant(
        "eviction-of-tolerant-pods",
        1,
        [Edit("disruption/drain.cpp", "is_reschedulable(*pod) && tolerates_our_taints(*pod)", "false")],
    ),
    Mutant(
        "open-nodes", 2, [Edit("state/pods.cpp", "shape.may_preempt && shape.priority > lowest", "false")]
    ),
    Mutant("kubelets-lag", 2, [Edit("provisioning/holds.cpp", "kKubeletsLag = 1s", "kKubeletsLag = 0s")]),
    Mutant(
        "guard-of-jobs",
        3,
        [
            Edit("disruption/decision.cpp", "= settings.policy.evict_jobs", "= true"),
            Edit("disruption/drain.cpp", "!context.settings.policy.evict_jobs", "false"),
        ],
    ),
    Mutant(
        "guard-of-ownerless-pods",
        3,
        [
            Edit("disruption/decision.cpp", "= settings.policy.evict_ownerless_pods", "= true"),
            Edit("disruption/drain.cpp", "context.settings.policy.evict_ownerless_pods", "true"),
        ],
    ),
    Mutant(
        "start-deadline",
        4,
        [Edit("state/hosts.cpp", "kInitializationTimeout = 15min", "kInitializationTimeout = 1000h")],
    ),
    Mutant("launch-back-off", 4, [Edit("state/pool_catalogs.cpp", "++failures.count > 1", "false")]),
    Mutant("proof-of-ownership", 5, [Edit("lifecycle/garbage.cpp", "!machine.owned", "false")]),
]


def compile_edited(mutant: Mutant, folder: Path) -> str:
    """Compiles the controller's one translation unit with the edits, and returns the object file."""
    entries = json.loads((BUILD / "compile_commands.json").read_text())
    [entry] = [entry for entry in entries if "nodesmith_controller.dir" in entry["file"]]
    unit = Path(entry["file"]).read_text()
    for edit in mutant.edits:
        source = ROOT / "engine" / "controller" / edit.file
        text = source.read_text()
        if text.count(edit.old) != 1:
            sys.exit(f"{source} must have `{edit.old}` just once")
        (folder / source.name).write_text(text.replace(edit.old, edit.new))
        unit = unit.replace(str(source), str(folder / source.name))
    (folder / "unit.cpp").write_text(unit)
    command = shlex.split(entry["command"])
    options = command[: command.index("-o")]
    subprocess.run([*options, "-w", "-c", "unit.cpp"], cwd=folder, check=True)
    return str(folder / "unit.o")


def build(mutant: Mutant, folder: Path) -> Path:
    edited = compile_edited(mutant, folder)
    steps = subprocess.check_output(
        ["ninja", "-t", "commands", "-s", "tests/engine/controller_test"], cwd=BUILD, text=True
    )
    link = [word for word in shlex.split(steps) if word not in (":", "&&")]
    at = link.index("-o")
    program = folder / "controller_test"
    # Coming before the libraries, the object takes the place of the controller there.
    subprocess.run([*link[:at], edited, "-o", program, *link[at + 2 :]], cwd=BUILD, check=True)
    return program


def first_breach(program: Path, promise: int) -> str | None:
    command = [str(program), "--gtest_filter=Faults.BreakNoPromise*"]
    variables = os.environ | {"NODESMITH_FAULT_RUNS": str(SEEDS)}
    with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, text=True) as runs:
        breach = next((line.strip() for line in runs.stdout or () if f"promise {promise}:" in line), None)
        runs.kill()
    return breach


def main(names: list[str]) -> int:
    if unknown := set(names) - {mutant.name for mutant in MUTANTS}:
        sys.exit(f"no mutant is named {min(unknown)}")
    survivors = 0
    for mutant in MUTANTS:
        if names and mutant.name not in names:
            continue
        with tempfile.TemporaryDirectory() as folder:
            breach = first_breach(build(mutant, Path(folder)), mutant.promise)
        print(f"without {mutant.name}: {breach or 'the fault runs find nothing wrong'}", flush=True)
        survivors += breach is None
    return 1 if survivors else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
