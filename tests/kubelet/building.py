"""What building the guest and building the images share."""

import hashlib
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CACHE = ROOT / "build" / "kubelet"


def run(*command, **options):
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=False, **options)
    assert done.returncode == 0, f"{command}:\n{done.stdout[-4000:].decode(errors='replace')}"


def cached(name, inputs, build):
    """A folder that build(folder) has filled. It is built again when the inputs, a text, change."""
    folder = CACHE / name
    stamp, digest = CACHE / f"{name}.done", hashlib.sha256(inputs.encode()).hexdigest()
    if not (folder.exists() and stamp.exists() and stamp.read_text() == digest):
        stamp.unlink(missing_ok=True)
        build(emptied(folder))
        stamp.write_text(digest)
    return folder


def emptied(folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def debian_files(name, packages):
    """The files of these Debian 12 packages and of those they need. No package's script is run."""
    options = ["--variant=extract", f"--include={packages}", "--format=directory"]

    def build(folder):
        run("mmdebstrap", *options, "bookworm", folder)
        emptied(folder / "dev")  # A copy of the files would read /dev/zero without end.

    return cached(name, packages, build)
