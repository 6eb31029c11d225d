import os
import subprocess
from pathlib import Path

import pytest
from control_plane import ControlPlane
from replay import SCHEDULER_PROFILE, prepare


@pytest.fixture(scope="session")
def kubernetes_programs():
    script = Path(__file__).with_name("install-control-plane")
    install = subprocess.run([script], capture_output=True, text=True, check=False)
    if install.returncode != 0:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(f"no control plane to test against: {install.stderr.strip()}")
    return Path(install.stdout.strip())


@pytest.fixture(scope="session")
def control_plane(kubernetes_programs, tmp_path_factory):
    folder = tmp_path_factory.mktemp("control-plane")
    with ControlPlane(kubernetes_programs, folder, SCHEDULER_PROFILE) as plane:
        prepare(plane.api)
        yield plane
