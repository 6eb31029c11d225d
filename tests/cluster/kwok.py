"""The real kwok, which plays the kubelets in place of our own if NODESMITH_KWOK is 1.

Run as a program, it installs kwok and the cluster's other programs, and prints their folders for PATH.
"""

import contextlib
import os
import sys
import tempfile
from pathlib import Path

from nodesmith._local import programs
from nodesmith._local.processes import Process, as_flags

IS_WANTED = os.environ.get("NODESMITH_KWOK") == "1"
STAGES = Path(__file__).with_name("kwok_stages.yaml")


def find():
    return programs.installed("kwok", "kwok", "0.8.0", _build)


@contextlib.contextmanager
def running(plane):
    flags = {"kubeconfig": plane.kubeconfig, "config": STAGES, "manage-all-nodes": "true"}
    process = Process([find(), *as_flags(flags)], plane.folder / "kwok.log")
    try:
        yield
        process.check_running()
    finally:
        process.stop()


def _build(package, version, folder):
    """conda-forge lacks it."""
    print(f"building {package} {version} with Go, which takes 5 to 12 minutes", file=sys.stderr)
    with tempfile.TemporaryDirectory(prefix="nodesmith-go-") as scratch:
        programs.from_conda_forge("go-nocgo", "1.26.3", Path(scratch, "go"))
        programs.run_installer(
            [Path(scratch, "go/bin/go"), "install", "-modcacherw", f"sigs.k8s.io/kwok/cmd/kwok@v{version}"],
            GOBIN=str(folder / "bin"),
            GOROOT="",
            GOCACHE=f"{scratch}/objects",
            GOMODCACHE=f"{scratch}/modules",
            GOTMPDIR=scratch,
            CGO_ENABLED="0",
        )


if __name__ == "__main__":
    print(programs.search_path([*map(programs.find, programs.NAMES), find()]))
