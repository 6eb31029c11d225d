"""`nodesmith demo`, run from a folder outside the checkout."""

import contextlib
import itertools
import json
import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from objects import deployment, merged
from scenario import BOX

from nodesmith._local import programs

pytestmark = pytest.mark.usefixtures("installed_programs")


@pytest.fixture
def demo(tmp_path):
    """Starts it with tmp_path/scratch for its files. Afterwards none of them, and no server, may be left."""
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    started = []

    def start(*flags, **variables):
        environment = os.environ | {"TMPDIR": str(scratch), "KUBECONFIG": os.devnull} | variables
        process = subprocess.Popen(
            [sys.executable, "-m", "nodesmith", "demo", *flags],
            cwd=tmp_path,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            # A background job inherits an ignored Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        started.append(process)
        return process

    yield start
    left = list(scratch.iterdir()), processes_at_home_in(scratch)
    for process in started:
        process.send_signal(signal.SIGINT)
        process.communicate(timeout=60)
    assert left == ([], [])


def processes_at_home_in(folder):
    found = []
    for environment in Path("/proc").glob("[0-9]*/environ"):
        with contextlib.suppress(OSError):
            if f"HOME={folder}/".encode() in environment.read_bytes():
                found.append(environment.parent.name)
    return found


def test_the_controller_is_a_native_executable():
    with programs.controller().open("rb") as program:
        assert program.read(4) == b"\x7fELF"


def test_it_shows_pods_getting_nodes(demo):
    process = demo()
    output, _ = process.communicate(timeout=180)

    assert process.returncode == 0, output
    assert "running pods 30 of 30" in output
    assert re.search(r"^Total +30 +[\d.]*[1-9]", output, re.MULTILINE)


def test_it_takes_the_users_files_and_stays_up_until_ctrl_c(demo, tmp_path):
    (tmp_path / "my types.json").write_text(json.dumps([BOX]))
    in_shop = merged(deployment("web", 3), {"metadata": {"namespace": "shop"}})
    (tmp_path / "web, v2.json").write_text(json.dumps(in_shop) + json.dumps(deployment("huge", 1, cpu="99")))
    process = demo(
        "-f", "web, v2.json", "--instance-types", "my types.json", "--keep", "--", "--keep-apart=false"
    )
    output = "".join(itertools.takewhile(lambda line: "curl" not in line, process.stdout))

    assert re.search(r"^box +[abc] +spot +3 +0\.100$", output, re.MULTILINE), output
    assert re.search(r"^default/huge-\S+ waits: .*99", output, re.MULTILINE), output
    pasted = re.search(r"export .*\n +kubectl .*", output)[0]
    assert "nodeclaim.karpenter.sh/default-" in subprocess.check_output(["sh", "-c", pasted], text=True)
    assert len(processes_at_home_in(tmp_path / "scratch")) == 5
    process.send_signal(signal.SIGINT)
    assert process.wait(30) == 130


def test_without_an_installer_it_says_what_to_do(demo, tmp_path):
    only_the_controller = str(programs.controller().parent)
    process = demo(PATH=only_the_controller, XDG_CACHE_HOME=str(tmp_path), NODESMITH_CONTROL_PLANE="")
    output, _ = process.communicate(timeout=30)

    assert process.returncode == 1
    assert output.startswith("error: etcd 3.4.16 is needed: put micromamba, mamba or conda on PATH")


def test_a_first_run_says_what_it_installs_and_how_long_that_takes(demo, tmp_path):
    installer = tmp_path / "micromamba"
    installer.write_text("#!/bin/sh\necho no such package\nexit 1\n")
    installer.chmod(0o755)
    path = f"{tmp_path}:{programs.controller().parent}"
    process = demo(PATH=path, XDG_CACHE_HOME=str(tmp_path), NODESMITH_CONTROL_PLANE="")
    estimate, step, error = process.communicate(timeout=30)[0].splitlines()

    assert re.match(rf"note: the first run installs into {tmp_path}/nodesmith: .* takes \d+ s", estimate)
    assert step == "note: installing etcd 3.4.16 (1 of 3)"
    assert (error, process.returncode) == (
        "error: micromamba could not install etcd=3.4.16: no such package",
        1,
    )
