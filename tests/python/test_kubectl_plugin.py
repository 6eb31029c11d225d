"""The command under the name `kubectl-nodesmith`."""

import json
import os
import re
import shutil
import subprocess
import sys

import pytest

from api_server import ApiServer
from support import CATALOG, ROOT, deployment, environment, node_pool


@pytest.fixture
def server(tmp_path):
    with ApiServer(tmp_path) as running:
        running.add(node_pool(), deployment("web", 2))
        yield running


@pytest.fixture
def plugin(tmp_path, server):
    """Runs the script that pyproject.toml declares, as an installer would write it."""
    [(module, function)] = re.findall(
        r'kubectl-nodesmith = "(.+):(.+)"', (ROOT / "pyproject.toml").read_text()
    )
    script = tmp_path / "kubectl-nodesmith"
    script.write_text(
        f"#!{sys.executable}\nfrom {module} import {function}\nraise SystemExit({function}())\n"
    )
    script.chmod(0o755)
    (tmp_path / "types.json").write_text(json.dumps(CATALOG))
    path = f"{tmp_path}{os.pathsep}{os.environ['PATH']}"
    env = environment(HOME=str(tmp_path), KUBECONFIG=str(server.kubeconfig), PATH=path)

    def ran(*arguments, program=(script,)):
        return subprocess.run([*program, *arguments], env=env, capture_output=True, text=True, timeout=120)

    return ran


def planned_pods(plugin, folder, *flags, **settings):
    done = plugin("plan", "--instance-types", folder / "types.json", "-o", "json", *flags, **settings)
    assert done.returncode == 0, done.stderr
    return sorted(pod for node in json.loads(done.stdout)["newNodes"] for pod in node["pods"])


@pytest.mark.parametrize("flags", [[], ["--context", "test"]])
def test_with_no_file_it_reads_the_current_cluster(plugin, server, tmp_path, flags):
    assert planned_pods(plugin, tmp_path, *flags) == ["default/web-0", "default/web-1"]
    assert {method for method, _ in server.requests} == {"GET"}


@pytest.mark.parametrize("flag", ["-f", "--filename="])
def test_with_a_file_it_reads_the_cluster_only_if_asked(plugin, server, tmp_path, flag):
    (tmp_path / "api.json").write_text(json.dumps([node_pool("other"), deployment("api")]))
    file = f"{flag}{tmp_path / 'api.json'}"
    assert (planned_pods(plugin, tmp_path, file), server.requests) == (["default/api-0"], [])
    assert len(planned_pods(plugin, tmp_path, file, "--cluster")) == 3


def test_a_diff_keeps_to_its_two_sides(plugin, server):
    assert plugin("diff", ROOT / "examples/shop", ROOT / "examples/shop").returncode == 0
    assert server.requests == []


def test_usage_and_errors_name_it_as_it_is_typed(plugin):
    for command in [], ["advise"], ["prices", "list"]:
        assert plugin(*command, "--help").stdout.startswith(" ".join(["usage: kubectl nodesmith", *command]))
    assert "(see 'kubectl nodesmith plan --help')" in plugin("plan", "-o", "pdf").stderr


def test_kubectl_finds_it_on_the_path(plugin, tmp_path):
    if not shutil.which("kubectl"):
        pytest.skip("kubectl is not on PATH")
    assert len(planned_pods(plugin, tmp_path, program=["kubectl", "nodesmith"])) == 2
