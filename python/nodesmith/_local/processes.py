"""Servers as child processes that cannot outlive this one."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from nodesmith._local.errors import ClusterError


class Process:
    """Appends its output to `log`, and runs beside it unless given a `folder`."""

    def __init__(
        self,
        command: Sequence[str | Path],
        log: Path,
        environment: Mapping[str, str] | None = None,
        folder: Path | None = None,
    ) -> None:
        self.name = Path(command[0]).name
        self.log = log
        # util-linux's setpriv has the kernel end the child even if this process is killed.
        wrapper = ["setpriv", "--pdeathsig", "KILL", "--"] if shutil.which("setpriv") else []
        with log.open("ab") as output:
            self._child = subprocess.Popen(
                [*wrapper, *command],
                cwd=folder or log.parent,
                env={
                    "PATH": os.environ.get("PATH", os.defpath),
                    "HOME": str(log.parent),
                    **(environment or {}),
                },
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                start_new_session=True,  # Ctrl-C is for the parent, which then stops the servers in order.
            )

    @property
    def pid(self) -> int:
        return self._child.pid

    def output(self) -> str:
        return self.log.read_text(errors="replace")

    def check_running(self) -> None:
        if self._child.poll() is not None:
            raise ClusterError(
                f"{self.name} ended with status {self._child.returncode}:\n{self.output()[-2000:]}"
            )

    def wait(self, seconds: float = 30) -> int:
        return self._child.wait(seconds)

    def stop(self, signal_number: int = signal.SIGKILL) -> int:
        """Returns the exit status. A server whose data is thrown away gains nothing from a clean stop."""
        self._child.send_signal(signal_number)
        return self.wait()


def as_flags(settings: Mapping[str, object]) -> list[str]:
    return [f"--{name}={value}" for name, value in settings.items()]


def free_ports(count: int) -> list[int]:
    with contextlib.ExitStack() as stack:
        listeners = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [listener.getsockname()[1] for listener in listeners]
