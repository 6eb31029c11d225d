"""A start that cannot work ends with one line that says what to do."""

import socket

import pytest
from scenario import NO_ELECTION, install

from nodesmith._local.controller import Controller


def message_of(controller, status):
    assert controller.wait(60) == status, controller.output()
    [line] = controller.output().splitlines()
    assert line.startswith("nodesmith-controller: error: ")
    return line


def test_a_wrong_flag(cluster):
    message = message_of(cluster.start("--pod-placment=bind", wait=False), 2)
    assert "unknown flag --pod-placment" in message
    assert "--pod-placement" in message


def test_a_bad_instance_types_file(cluster):
    cluster.install(kwok={"instanceTypes": '[\n{"name": "box",\n"resources": {"cpu": "four"}}]'})
    message = message_of(cluster.start(wait=False), 2)
    assert "instance-types.json:3" in message
    assert "resources.cpu" in message


def test_a_missing_crd(control_plane, tmp_path):
    controller = Controller(control_plane.kubeconfig, ["--provider=kwok", NO_ELECTION], tmp_path / "log")
    message = message_of(controller, 1)
    assert "nodepools.karpenter.sh" in message
    assert "kubectl apply --server-side -f deploy/chart/crds" in message


def test_a_denied_write(cluster):
    install(cluster, podPlacement="scheduler")
    message = message_of(cluster.start("--pod-placement=bind", wait=False), 1)
    assert "permission denied to create pods/binding" in message
    assert "--pod-placement=scheduler" in message


@pytest.mark.expects_refusals
def test_a_denied_read(cluster):
    message = message_of(cluster.start("--feature-gates=NodeOverlay=true", wait=False), 1)
    assert "permission denied to list nodeoverlays.karpenter.sh" in message
    assert "RBAC" in message


def test_an_unreachable_server(full_plane, tmp_path):
    with socket.socket() as deaf:  # Ours, and never listening.
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        kubeconfig = tmp_path / "kubeconfig"
        kubeconfig.write_text(
            full_plane.kubeconfig.read_text().replace(f"127.0.0.1:{full_plane.port}", address)
        )
        message = message_of(Controller(kubeconfig, ["--provider=kwok", NO_ELECTION], tmp_path / "log"), 1)
    assert f"cannot reach the API server at https://{address}" in message
