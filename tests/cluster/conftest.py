import contextlib
import os

import kwok
import pytest
from crds import karpenter_crds
from live_cluster import LiveCluster, audited_plane
from replay import SCHEDULER_PROFILE, prepare

from nodesmith._local import programs
from nodesmith._local.control_plane import ControlPlane
from nodesmith._local.errors import ClusterError
from shared_data import needs_shared

collect_ignore = ["promises"]  # They take minutes, so they run only when their folder is named.


def pytest_configure(config):
    config.addinivalue_line("markers", "expects_refusals: the test denies the controller something")


@pytest.fixture(scope="session")
def installed_programs():
    try:
        for name in programs.NAMES:
            programs.find(name)
    except ClusterError as error:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(f"no control plane to test against: {error}")


@pytest.fixture(scope="session")
def control_plane(installed_programs, tmp_path_factory):
    """A bare one, whose scheduler puts a pod where it is told to, if it can."""
    folder = tmp_path_factory.mktemp("bare-plane")
    with ControlPlane(folder, bare=True, scheduler_profile=SCHEDULER_PROFILE) as plane:
        prepare(plane.api)
        yield plane


@pytest.fixture(scope="session")
def device_plane(installed_programs, tmp_path_factory):
    """A bare one, with the parts of dynamic resource allocation that its version has off by default."""
    gates = ["DRAPartitionableDevices=true", "DRAExtendedResource=true", "DRADeviceTaints=true"]
    flags = {"runtime-config": "resource.k8s.io/v1alpha3=true"}  # The scheduler lists DeviceTaintRules.
    folder = tmp_path_factory.mktemp("device-plane")
    with ControlPlane(folder, bare=True, api_server_flags=flags, feature_gates=gates) as plane:
        yield plane


@pytest.fixture(scope="session")
def full_plane(installed_programs, tmp_path_factory):
    with (
        audited_plane(tmp_path_factory.mktemp("full-plane"), fake_kubelets=not kwok.IS_WANTED) as plane,
        kwok.running(plane) if kwok.IS_WANTED else contextlib.nullcontext(),
    ):
        yield plane


@pytest.fixture
def cluster(full_plane, tmp_path, request):
    """An empty cluster. The test fails if the API server refuses a request of the controller's."""
    live = LiveCluster(full_plane, tmp_path)
    failures = request.session.testsfailed
    yield live
    try:
        if request.session.testsfailed > failures:
            print(live.report())
        refusals = live.refusals()
    finally:
        live.clear()
    assert not refusals or request.node.get_closest_marker("expects_refusals"), refusals


@pytest.fixture(scope="module", params=["our-crds", pytest.param("karpenter-crds", marks=needs_shared)])
def either_crds(full_plane, request):
    """Runs a test under each set of CRDs. All tests of a module that uses it must, since it outlasts them."""
    with karpenter_crds(full_plane) if request.param == "karpenter-crds" else contextlib.nullcontext():
        yield request.param
