"""The control planes that sandboxes share, each with one controller as the chart would run it."""

import contextlib
import json
import threading
from dataclasses import dataclass

from kubelets import Kubelets
from live_cluster import LiveCluster, audited_plane
from mirror import Mirror
from objects import instance_type

from nodesmith._local.controller import Controller

# The first three are also in the built-in catalog. Each has 100m less than its CPUs to give.
SMALL, MEDIUM, LARGE, WITH_GPU = "c-2x-amd64-linux", "c-4x-amd64-linux", "c-8x-amd64-linux", "gpu"
GPU = "nvidia.com/gpu"


def _type(name, cpus, price, **more):
    prices = {(zone, "on-demand"): price for zone in "abc"}
    return instance_type(name, {"cpu": str(cpus), "memory": "16Gi", **more}, prices)


_CATALOG = [
    _type(SMALL, 2, 0.1),
    _type(MEDIUM, 4, 0.2),
    _type(LARGE, 8, 0.4),
    _type(WITH_GPU, 4, 1, **{GPU: "1"}),
]

# The chart's values, and the API server's flags. The slowest comes first.
TESTBEDS = {
    "defaults": ({}, {}),
    # Consolidation waits while pods are landing anywhere in the cluster, as they mostly are on the first.
    "calm": ({}, {}),
    # Nodes are ranked across the whole cluster.
    "alone": ({}, {}),
    "scheduler": (
        {"settings": {"podPlacement": "scheduler"}, "kwok": {"instanceTypes": json.dumps(_CATALOG)}},
        {"feature-gates": "WatchList=false,PodTopologyLabelsAdmission=true"},  # As from Kubernetes 1.35.
    ),
}


@dataclass
class Testbed:
    cluster: LiveCluster  # Its `api` is not for the sandboxes' threads.
    controller: Controller
    mirror: Mirror
    kubelets: Kubelets
    stopping: threading.Event

    def check_running(self):
        assert not self.stopping.is_set(), "the run has ended"
        for part in (self.cluster.plane, self.controller, self.mirror, self.kubelets):
            part.check_running()


@contextlib.contextmanager
def open_testbed(name, folder, stopping):
    values, flags = TESTBEDS[name]
    # The usual fake kubelets start and stop nodes and pods at once.
    with audited_plane(folder, flags, fake_kubelets=False) as plane:
        (folder / "controller").mkdir()
        cluster = LiveCluster(plane, folder / "controller")
        cluster.install(**values)
        with Mirror(plane) as mirror, Kubelets(plane, mirror) as kubelets:
            controller = cluster.start()
            try:
                yield Testbed(cluster, controller, mirror, kubelets, stopping)
            finally:
                controller.stop()
