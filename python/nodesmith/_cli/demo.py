"""nodesmith demo: the controller on a throwaway control plane."""

import argparse
import contextlib
import os
import shlex
import signal
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from nodesmith._base.files import cache_folder
from nodesmith._cli import status
from nodesmith._cli.messages import say
from nodesmith._input.requirements import CAPACITY_TYPE, INSTANCE_TYPE, ZONE
from nodesmith._local import programs, workloads
from nodesmith._local.api import Object, condition, holds
from nodesmith._local.control_plane import PROGRAMS, ControlPlane
from nodesmith._local.controller import Controller
from nodesmith._local.errors import ClusterError
from nodesmith._render.terminal.layout import Row, Terminal, hourly

# How long nothing must change: when every pod runs, when some wait, and when those may yet get a node.
_DONE_SECONDS, _STUCK_SECONDS, _LAUNCH_SECONDS = 2, 15, 90
_POLL_SECONDS = 0.25
_FIRST_RUN = "about 150 MB, which takes 10 s on a fast connection"
_MOST_FAILURES = 10
_COLUMNS = {"TYPE": INSTANCE_TYPE, "ZONE": ZONE, "CAPACITY": CAPACITY_TYPE}
_PRICE = "eks-node-viewer/instance-price"


@dataclass(frozen=True)
class _State:
    pods: list[Object]
    nodes: list[Object]
    node_claims: list[Object]

    @property
    def waiting(self) -> list[Object]:
        return [pod for pod in self.pods if pod["status"]["phase"] == "Pending"]

    def patience(self) -> int:
        if not all(holds(node_claim, "Ready") for node_claim in self.node_claims):
            return _LAUNCH_SECONDS
        return _STUCK_SECONDS if self.waiting or not self.pods else _DONE_SECONDS

    def __str__(self) -> str:
        ready = sum(holds(node, "Ready") for node in self.nodes)
        running = len(self.pods) - len(self.waiting)
        return (
            f"claims {len(self.node_claims)}, ready nodes {ready}, running pods {running} of {len(self.pods)}"
        )


def run(args: argparse.Namespace) -> int:
    for path in [*(args.paths or []), *filter(None, [args.instance_types])]:
        if path != "-" and not Path(path).exists():
            raise ValueError(f"{path}: no such file or folder")
    try:
        programs.controller()
        with _interruptible():
            _install_programs()
            with tempfile.TemporaryDirectory(prefix="nodesmith-demo-") as folder:
                return _demonstrate(args, Path(folder))
    except ClusterError as error:
        say("error", " ".join(str(error).split()))
        return status.FAILED


def _install_programs() -> None:
    missing = programs.missing(PROGRAMS)
    for number, (package, program) in enumerate(missing.items(), 1):
        if number == 1:
            programs.installer(package)
            say("note", f"the first run installs into {cache_folder()}: {_FIRST_RUN}")
        say("note", f"installing {package} ({number} of {len(missing)})")
        programs.find(program)


@contextlib.contextmanager
def _interruptible() -> Iterator[None]:
    """A kill or a closed terminal cleans up as Ctrl-C does, and a second signal cannot cut that short."""
    numbers = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]
    before = {number: signal.getsignal(number) for number in numbers}

    def interrupt(*_: object) -> None:
        for number in numbers:
            signal.signal(number, signal.SIG_IGN)
        raise KeyboardInterrupt

    for number in numbers:
        if before[number] != signal.SIG_IGN:  # As under nohup.
            signal.signal(number, interrupt)
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _demonstrate(args: argparse.Namespace, folder: Path) -> int:
    terminal = Terminal()
    paths = args.paths or [str(workloads.SAMPLE)]
    stdin = sys.stdin.read() if "-" in paths else ""
    flags = ["--provider=kwok", "--disable-leader-election", *args.controller_flags]
    if args.instance_types:
        flags.append(f"--instance-types-file-path={Path(args.instance_types).absolute()}")

    _tell(terminal, "Starting etcd and Kubernetes on 127.0.0.1")
    with ControlPlane(folder) as plane, contextlib.ExitStack() as stack:
        plane.install_crds()
        _tell(terminal, "Starting nodesmith-controller")
        controller = Controller(plane.kubeconfig, flags, folder / "controller.log", folder=Path.cwd())
        stack.callback(controller.stop)
        controller.wait_until_ready()
        _tell(terminal, f"Applying {', '.join(args.paths or ['a NodePool and two Deployments'])}")
        workloads.apply(plane, paths, stdin)

        state = _follow(terminal, plane, controller)
        terminal.line()
        _show_nodes(terminal, state)
        failures = _failures(plane, state.waiting)
        for failure in failures[:_MOST_FAILURES]:
            terminal.line(failure, "yellow")
        if len(failures) > _MOST_FAILURES:
            terminal.line(f"and {len(failures) - _MOST_FAILURES} more", "yellow")
        if args.keep:
            _stay(plane, controller)
        return status.UNSCHEDULABLE if failures else status.DONE


def _tell(terminal: Terminal, text: str) -> None:
    terminal.line(text)
    sys.stdout.flush()


def _follow(terminal: Terminal, plane: ControlPlane, controller: Controller) -> _State:
    """Prints each change until they end."""
    start = changed = time.monotonic()
    shown = ""
    while True:
        plane.check_running()
        controller.check_running()
        items = plane.api.items
        state = _State(items("v1", "Pod"), items("v1", "Node"), items("karpenter.sh/v1", "NodeClaim"))
        now = time.monotonic()
        if str(state) != shown:
            shown, changed = str(state), now
            _tell(terminal, f"{now - start:5.1f} s  {shown}")
        elif now - changed > state.patience():
            return state
        time.sleep(_POLL_SECONDS)


def _show_nodes(terminal: Terminal, state: _State) -> None:
    pods = Counter(pod["spec"].get("nodeName") for pod in state.pods)
    rows, total_pods, total_price = [], 0, 0.0
    for node in state.nodes:
        labels = node["metadata"].get("labels", {})
        count, price = pods[node["metadata"]["name"]], float(labels.get(_PRICE, 0))
        rows.append(Row([*(labels.get(key, "") for key in _COLUMNS.values()), str(count), hourly(price)]))
        total_pods, total_price = total_pods + count, total_price + price
    total = Row(["Total", "", "", str(total_pods), hourly(total_price)], "bold")
    terminal.table([*_COLUMNS, "PODS", "$/HOUR"], [*sorted(rows), total], text_columns=len(_COLUMNS))


def _failures(plane: ControlPlane, waiting: list[Object]) -> list[str]:
    """Why pods were not created, and why pods wait: in the controller's words, or else kube-scheduler's."""
    failures = [
        f"{_full_name(replicas)} lacks pods: {failure['message']}"
        for replicas in plane.api.items("apps/v1", "ReplicaSet")
        if (failure := condition(replicas, "ReplicaFailure"))
    ]
    reasons = {
        event["involvedObject"].get("uid"): event["message"]
        for event in sorted(plane.api.items("v1", "Event"), key=_version)
        if event.get("reason") == "FailedScheduling"
        and event.get("reportingComponent") != "default-scheduler"
    }
    for pod in waiting:
        fallback = condition(pod, "PodScheduled").get("message", "it has not started")
        failures.append(f"{_full_name(pod)} waits: {reasons.get(pod['metadata']['uid'], fallback)}")
    return failures


def _version(obj: Object) -> int:
    return int(obj["metadata"]["resourceVersion"])


def _full_name(obj: Object) -> str:
    return f"{obj['metadata']['namespace']}/{obj['metadata']['name']}"


def _stay(plane: ControlPlane, controller: Controller) -> None:
    kubectl_folder = shlex.quote(str(programs.find("kubectl").parent))
    # Not wrapped, so that the lines can be pasted.
    print(
        "\nThe cluster stays up until Ctrl-C. In another terminal:\n"
        f"  export KUBECONFIG={shlex.quote(str(plane.kubeconfig))} PATH={kubectl_folder}{os.pathsep}$PATH\n"
        "  kubectl get nodepools,nodeclaims,pods\n"
        f"  tail -f {shlex.quote(str(controller.log))}\n"
        f"  curl http://127.0.0.1:{controller.metrics_port}/metrics",
        flush=True,
    )
    while True:
        plane.check_running()
        controller.check_running()
        time.sleep(1)
