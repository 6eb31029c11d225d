"""Container images, made with no container engine and no registry."""

import json
import re
import shlex
import shutil
import tarfile
from pathlib import Path

from building import CACHE, ROOT, debian_files, emptied, run

CONTROLLER = "images.test/nodesmith"
SLEEPER = "images.test/sleeper"
TAG = "test"


def pack(name, root, *configuration):
    """An OCI archive. `configuration` is flags of `umoci config`."""
    layout, archive = CACHE / "layout", CACHE / f"{name.rsplit('/', 1)[1]}.tar"
    shutil.rmtree(layout, ignore_errors=True)
    image = f"--image={layout}:{TAG}"
    run("umoci", "init", f"--layout={layout}")
    run("umoci", "new", image)
    run("umoci", "insert", image, root, "/")
    run("umoci", "config", image, "--config.env=PATH=/usr/local/bin:/usr/bin:/bin", *configuration)
    with tarfile.open(archive, "w") as packed:
        for part in layout.iterdir():
            packed.add(part, part.name)
    return archive


def sleeper_image(busybox):
    """It waits, and ends with status 0 on SIGTERM. It serves as the pods' sandbox too."""
    root = emptied(CACHE / "sleeper")
    shutil.copy(busybox, root / "busybox")
    command = ["/busybox", "sh", "-c", "trap 'exit 0' TERM; /busybox sleep inf & wait"]
    return pack(SLEEPER, root, *(f"--config.entrypoint={word}" for word in command))


def stages_of(dockerfile):
    """Each as a list of (instruction, the rest of the line), after its FROM."""
    stages = []
    for line in dockerfile.read_text().replace("\\\n", " ").splitlines():
        instruction, _, rest = line.partition(" ")
        if instruction == "FROM":
            assert rest.startswith("debian:12-slim"), f"no stand-in for the base image {rest}"
            stages.append([])
        elif line and not line.startswith("#"):
            stages[-1].append((instruction, rest))
    return stages


def copy(source, target):
    """As COPY does, where a target that ends in a slash is a folder. Times are kept, to spare a rebuild."""
    if source.is_dir():
        shutil.copytree(source, target, symlinks=True, dirs_exist_ok=True)
    else:
        Path(target.rpartition("/")[0]).mkdir(parents=True, exist_ok=True)
        shutil.copy2(source, target)


def run_build_stage(steps):
    """On this machine, with /src, /build and /out moved. Returns where a path of the stage then is."""
    source = CACHE / "src"
    moved = {"/src": source, "/build": source / "build", "/out": CACHE / "out"}
    emptied(moved["/out"])
    for old in source.glob("*"):
        if old != moved["/build"]:
            shutil.rmtree(old) if old.is_dir() else old.unlink()
    for instruction, rest in steps:
        if instruction == "COPY":
            name, target = rest.split()
            copy(ROOT / name, f"{source}/{target}")
        elif instruction == "RUN" and rest.startswith("apt-get"):
            run(ROOT / "scripts/install-packages", *rest.split("--no-install-recommends")[1].split())
        elif instruction == "RUN":
            script = re.sub(r"(?<= )/\w+", lambda path: shlex.quote(str(moved[path[0]])), rest)
            run("sh", "-c", script, cwd=source)
        else:
            assert (instruction, rest) == ("WORKDIR", "/src"), f"cannot follow {instruction} {rest}"
    return lambda path: moved.get(path, Path(path))


def controller_image():
    """By the steps of deploy/Dockerfile. Its base has less than debian:12-slim: the C and C++ runtimes."""
    build_steps, final_steps = stages_of(ROOT / "deploy/Dockerfile")
    in_build_stage = run_build_stage(build_steps)
    root = emptied(CACHE / "controller")
    copy(debian_files("base", "base-files,libc6,libstdc++6"), root)
    configuration = []
    for instruction, rest in final_steps:
        if instruction == "COPY":
            *names, target = rest.split()
            for path in (
                [in_build_stage(names[1])] if names[0] == "--from=build" else [ROOT / name for name in names]
            ):
                copy(path, f"{root}{target}")
        elif instruction == "USER":
            configuration.append(f"--config.user={rest}")
        elif instruction == "ENTRYPOINT":
            configuration += [f"--config.entrypoint={word}" for word in json.loads(rest)]
        else:  # The RUN only shows that the program starts, as the pod does.
            assert instruction in ("LABEL", "EXPOSE") or rest.endswith('"--version"]'), (
                f"cannot follow {instruction} {rest}"
            )
    return pack(CONTROLLER, root, *configuration)
