"""Finds the cluster's programs, and installs each at a pinned version when it is first needed.

Run as a module, it installs them all and prints their folders, for use in PATH.
"""

import fcntl
import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from nodesmith._local.errors import ClusterError

_KUBERNETES = "1.34.3"
_GO = "go-nocgo=1.26.3"


@dataclass(frozen=True)
class _Package:
    name: str
    version: str
    go_module: str | None = None  # Built from source, if conda-forge lacks it.


_SERVERS = _Package("kubernetes-server", _KUBERNETES)
_PACKAGES = {
    "etcd": _Package("etcd", "3.4.16"),
    "kube-apiserver": _SERVERS,
    "kube-controller-manager": _SERVERS,
    "kube-scheduler": _SERVERS,
    "kubelet": _SERVERS,
    "kubectl": _Package("kubernetes-client", _KUBERNETES),
    "helm": _Package("kubernetes-helm", "4.2.0"),
    "kwok": _Package("kwok", "0.8.0", go_module="sigs.k8s.io/kwok/cmd/kwok"),
}
NAMES = tuple(_PACKAGES)


def find(name: str, announce: Callable[[str], None] = lambda _: None) -> Path:
    """One of NAMES. `announce` hears of an installation before it starts."""
    if prefix := os.environ.get("NODESMITH_CONTROL_PLANE"):
        own = Path(prefix, "bin", name).absolute()
        if own.is_file():
            return own
    package = _PACKAGES[name]
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "nodesmith").absolute()
    folder = cache / f"{package.name}-{package.version}"
    program, finished = folder / "bin" / name, folder / "installed"
    if not (finished.exists() and program.exists()):
        cache.mkdir(parents=True, exist_ok=True)
        with (cache / f"{folder.name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (finished.exists() and program.exists()):
                _install(package, folder, announce)
                finished.touch()
    return program


def controller() -> Path:
    """The one installed with this package, else the one on PATH."""
    folders = [sysconfig.get_path("scripts"), os.environ.get("PATH", os.defpath)]
    found = shutil.which("nodesmith-controller", path=os.pathsep.join(folders))
    if not found:
        raise ClusterError(
            "nodesmith-controller is not installed; docs/building.md says what its build needs"
        )
    return Path(found).absolute()


def _install(package: _Package, folder: Path, announce: Callable[[str], None]) -> None:
    installer = next(filter(None, map(shutil.which, ["micromamba", "mamba", "conda"])), None)
    if not installer:
        raise ClusterError(
            f"{package.name} {package.version} is needed: put micromamba, mamba or conda on PATH to get it,"
            " or set NODESMITH_CONTROL_PLANE to a prefix whose bin folder has it"
        )

    def from_conda_forge(specification: str, prefix: Path) -> None:
        channel = ["--override-channels", "--channel", "conda-forge"]
        _run([installer, "create", "--yes", "--quiet", "--prefix", prefix, *channel, specification])

    shutil.rmtree(folder, ignore_errors=True)  # What an interrupted installation left.
    if not package.go_module:
        announce(f"installing {package.name} {package.version} into {folder}")
        from_conda_forge(f"{package.name}={package.version}", folder)
        return
    announce(f"building {package.name} {package.version} into {folder}, which takes a few minutes")
    with tempfile.TemporaryDirectory(prefix="nodesmith-go-") as scratch:
        from_conda_forge(_GO, Path(scratch, "go"))
        _run(
            [Path(scratch, "go/bin/go"), "install", "-modcacherw", f"{package.go_module}@v{package.version}"],
            GOBIN=str(folder / "bin"),
            GOROOT="",
            GOCACHE=f"{scratch}/objects",
            GOMODCACHE=f"{scratch}/modules",
            GOTMPDIR=scratch,
            CGO_ENABLED="0",
        )


def _run(command: Sequence[str | Path], **environment: str) -> None:
    done = subprocess.run(
        command,
        env=os.environ | environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        check=False,
    )
    if done.returncode != 0:
        raise ClusterError(f"{Path(command[0]).name} could not install {command[-1]}:\n{done.stdout[-2000:]}")


if __name__ == "__main__":
    try:
        paths = [find(name, lambda message: print(message, file=sys.stderr)) for name in NAMES]
    except ClusterError as error:
        sys.exit(str(error))
    print(os.pathsep.join(dict.fromkeys(str(path.parent) for path in paths)))
