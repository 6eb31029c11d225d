"""nodesmith-controller as a child process, with its ports on loopback."""

import contextlib
import http.client
from collections.abc import Mapping, Sequence
from pathlib import Path

from nodesmith._local import programs
from nodesmith._local.control_plane import wait_for
from nodesmith._local.processes import Process, as_flags, free_ports


class Controller(Process):
    """It inherits no variable but PATH, so no kubeconfig or cloud credentials of the user's."""

    def __init__(
        self,
        kubeconfig: Path,
        flags: Sequence[str],
        log: Path,
        environment: Mapping[str, str] | None = None,
        folder: Path | None = None,
    ) -> None:
        self._health_port, self.metrics_port = free_ports(2)
        own = {
            "bind-address": "127.0.0.1",
            "health-probe-port": self._health_port,
            "metrics-port": self.metrics_port,
        }
        command = [str(programs.controller()), *as_flags(own), *flags]
        super().__init__(command, log, {**(environment or {}), "KUBECONFIG": str(kubeconfig)}, folder)

    def is_ready(self) -> bool:
        return self.readiness() == "ok"

    def readiness(self) -> str:
        """`ok`, or why it is not ready."""
        self.check_running()
        return _get(self._health_port, "/readyz")

    def wait_until_ready(self) -> None:
        wait_for("the controller to be ready", self.is_ready)

    def metrics(self) -> str:
        return _get(self.metrics_port, "/metrics")


def _get(port: int, path: str) -> str:
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=10)) as connection:
        try:
            connection.request("GET", path)
            return connection.getresponse().read().decode()
        except OSError:
            return ""
