"""Finds the cluster's programs, and installs each at a pinned version when it is first needed.

Run as a module, it installs them all and prints their folders, for use in PATH.
"""

import fcntl
import os
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from nodesmith._base.files import cache_folder
from nodesmith._local.errors import ClusterError

_KUBERNETES = "1.34.3"
_SERVERS = ("kubernetes-server", _KUBERNETES)
# The name and the version of the package of conda-forge that has each program.
_PACKAGES = {
    "etcd": ("etcd", "3.4.16"),
    "kube-apiserver": _SERVERS,
    "kube-controller-manager": _SERVERS,
    "kube-scheduler": _SERVERS,
    "kubelet": _SERVERS,
    "kubectl": ("kubernetes-client", _KUBERNETES),
    "helm": ("kubernetes-helm", "4.2.0"),
    "kustomize": ("kustomize", "5.8.1"),
}
NAMES = tuple(_PACKAGES)


def find(name: str) -> Path:
    """One of NAMES."""
    return installed(name, *_PACKAGES[name], from_conda_forge)


def missing(names: Iterable[str]) -> dict[str, str]:
    """The packages that `find` would install, as `name version`, each with one of its programs."""
    return {" ".join(_PACKAGES[name]): name for name in names if not _lookup(name, *_PACKAGES[name])}


def installed(name: str, package: str, version: str, install: Callable[[str, str, Path], None]) -> Path:
    """Has `install` put the package into its folder of the cache, unless the program is at hand."""
    folder = cache_folder() / f"{package}-{version}"
    if not _lookup(name, package, version):
        cache_folder().mkdir(parents=True, exist_ok=True)
        with (cache_folder() / f"{folder.name}.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not _lookup(name, package, version):
                shutil.rmtree(folder, ignore_errors=True)  # What an interrupted installation left.
                install(package, version, folder)
                (folder / "installed").touch()
    return _lookup(name, package, version) or folder / "bin" / name


def search_path(paths: Iterable[Path]) -> str:
    return os.pathsep.join(dict.fromkeys(str(path.parent) for path in paths))


def controller() -> Path:
    """The one installed with this package, else the one on PATH."""
    folders = [sysconfig.get_path("scripts"), os.environ.get("PATH", os.defpath)]
    found = shutil.which("nodesmith-controller", path=os.pathsep.join(folders))
    if not found:
        raise ClusterError(
            "nodesmith-controller is not installed; docs/building.md says what its build needs"
        )
    return Path(found).absolute()


def installer(package: str) -> str:
    found = next(filter(None, map(shutil.which, ["micromamba", "mamba", "conda"])), None)
    if not found:
        raise ClusterError(
            f"{package} is needed: put micromamba, mamba or conda on PATH to get it,"
            " or set NODESMITH_CONTROL_PLANE to a prefix whose bin folder has it"
        )
    return found


def from_conda_forge(package: str, version: str, folder: Path) -> None:
    flags = ["--yes", "--quiet", "--override-channels", "--channel", "conda-forge", f"--prefix={folder}"]
    run_installer([installer(f"{package} {version}"), "create", *flags, f"{package}={version}"])


def run_installer(command: Sequence[str | Path], **environment: str) -> None:
    done = subprocess.run(
        command, env=os.environ | environment, input="", capture_output=True, errors="replace", check=False
    )
    if done.returncode != 0:
        output = (done.stdout + done.stderr)[-2000:]
        raise ClusterError(f"{Path(command[0]).name} could not install {command[-1]}:\n{output}")


def _lookup(name: str, package: str, version: str) -> Path | None:
    if (prefix := os.environ.get("NODESMITH_CONTROL_PLANE")) and Path(prefix, "bin", name).is_file():
        return Path(prefix, "bin", name).absolute()
    folder = cache_folder() / f"{package}-{version}"
    program = folder / "bin" / name
    return program if (folder / "installed").exists() and program.exists() else None


if __name__ == "__main__":
    try:
        print(search_path(map(find, NAMES)))
    except ClusterError as error:
        sys.exit(str(error))
