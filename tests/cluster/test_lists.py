"""The cache comes to match the API server, however long a list is and even if etcd goes back in time."""

import os
import re
import shutil
import signal

import objects
import pytest
from objects import container, make
from scenario import NO_ELECTION

from nodesmith._local.control_plane import ControlPlane
from nodesmith._local.controller import Controller

MORE_THAN_A_PAGE = 260


def test_a_long_list_is_read_in_pages_from_a_server_that_does_not_stream(cluster):
    spec = {"containers": [container()], "schedulingGates": [{"name": "example.com/wait"}]}
    cluster.create(
        *(make("v1", "Pod", f"gated-{at}", "default", spec=spec) for at in range(MORE_THAN_A_PAGE))
    )
    controller = cluster.start(NO_ELECTION)

    assert f'"pods":{MORE_THAN_A_PAGE},' in controller.output()
    assert [event for event in cluster.requests() if "sendInitialEvents=true" in event["requestURI"]]


def node(name):
    [made] = objects.node(name, {objects.ZONE: "before"}, {"cpu": "1"})
    return made


def zones_by_node(controller):
    controller.check_running()
    series = r'^karpenter_nodes_allocatable\{node_name="([^"]+)",.*?,zone="([^"]*)"'
    return dict(re.findall(series, controller.metrics(), re.MULTILINE))


@pytest.mark.parametrize("paused", [False, True], ids=["refused", "never-refused"])
def test_a_process_that_lives_through_a_restore_of_etcd_sees_what_was_restored(
    installed_programs, tmp_path, paused
):
    """Paused, it finds a server again at its first try, as it would behind a load balancer."""
    with ControlPlane(tmp_path, bare=True) as plane:
        plane.install_crds()
        changed, deleted = (plane.api.create(node(name)) for name in ("changed", "deleted"))
        plane.stop_etcd()
        shutil.copytree(tmp_path / "etcd", tmp_path / "backup")
        plane.start_etcd()
        controller = Controller(
            plane.kubeconfig, ["--provider=kwok", NO_ELECTION], tmp_path / "controller.log"
        )
        try:
            controller.wait_until_ready()
            for step in range(200):  # The restored server must not reach these versions as it starts.
                plane.api.patch(changed, {"metadata": {"labels": {objects.ZONE: f"after-{step}"}}})
            plane.api.delete(deleted)
            plane.api.create(node("added"))
            after = {"changed": "after-199", "added": "before"}
            plane.wait_for("the changes", lambda: zones_by_node(controller) == after)

            if paused:
                os.kill(controller.pid, signal.SIGSTOP)
            plane.stop_api_server()
            plane.stop_etcd()
            shutil.rmtree(tmp_path / "etcd")
            (tmp_path / "backup").rename(tmp_path / "etcd")
            plane.start_etcd()
            plane.start_api_server()
            os.kill(controller.pid, signal.SIGCONT)
            restored = {"changed": "before", "deleted": "before"}
            plane.wait_for("the restored state", lambda: zones_by_node(controller) == restored)
        finally:
            controller.stop()
