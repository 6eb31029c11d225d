"""etcd, Kubernetes' three servers and fake kubelets, started and stopped together, all on loopback."""

import contextlib
import json
import os
import secrets
import shutil
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TypeVar

from nodesmith._local import programs
from nodesmith._local.api import Api, ApiError, Object
from nodesmith._local.errors import ClusterError
from nodesmith._local.kubelets import run_kubelets
from nodesmith._local.processes import Process, as_flags, free_ports

PROGRAMS = ("etcd", "kube-apiserver", "kube-controller-manager", "kube-scheduler", "kubectl")
CRDS = Path(__file__).with_name("crds")
# These wait for controllers: for a ServiceAccount, to lift a taint and to remove finalizers.
_ADMISSION_THAT_NEEDS_CONTROLLERS = "ServiceAccount,TaintNodesByCondition,StorageObjectInUseProtection"
_NO_PORT = {"bind-address": "127.0.0.1", "secure-port": 0}

_Result = TypeVar("_Result")


class ControlPlane:
    """A context manager. Keys, data and logs go in `folder`; `kubeconfig` lets other programs connect.

    A `bare` one runs neither the controller manager nor kubelets, so only the scheduler changes objects.
    Without `fake_kubelets` the caller brings its own, and `node_tokens` has a token for each of `real_nodes`.
    `feature_gates` are for the API server and the scheduler, and NODESMITH_FEATURE_GATES for the former.
    """

    def __init__(
        self,
        folder: Path,
        *,
        bare: bool = False,
        scheduler_profile: Object | None = None,
        api_server_flags: Mapping[str, object] | None = None,
        fake_kubelets: bool = True,
        real_nodes: Sequence[str] = (),
        feature_gates: Sequence[str] = (),
    ) -> None:
        self.folder = folder
        self.kubeconfig = folder / "kubeconfig"
        self.node_tokens = {name: secrets.token_hex() for name in real_nodes}
        self._bare = bare
        self._feature_gates = list(feature_gates)
        self._fake_kubelets = fake_kubelets
        self._token = secrets.token_hex()
        self._stopped = threading.Event()
        self._scheduler_profile = scheduler_profile or {}
        self._api_server_flags = dict(api_server_flags or {})
        self._processes: dict[str, Process] = {}
        self._etcd_port, self._peer_port, self.port = free_ports(3)

    def __enter__(self) -> "ControlPlane":
        self._write_credentials()
        self.api = self.connect()
        with contextlib.ExitStack() as on_failure:
            on_failure.push(self)
            self.start_etcd()
            self.start_api_server()
            self._start_scheduler()
            if not self._bare:
                self._start_controllers()
            on_failure.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopped.set()  # The kubelets' threads end with the API server.
        self.api.close()
        while self._processes:
            self._processes.popitem()[1].stop()

    def connect(self) -> Api:
        """A client for one more thread."""
        return Api(self.port, self.folder / "tls.crt", self._token)

    def check_running(self) -> None:
        for process in self._processes.values():
            process.check_running()

    def wait_for(self, what: str, probe: Callable[[], _Result], seconds: float = 60) -> _Result:
        """As the function of that name, but it gives up at once if a server has ended."""

        def checked() -> _Result:
            self.check_running()
            return probe()

        return wait_for(what, checked, seconds)

    def wait_for_namespace(self, name: str) -> None:
        """Pods are refused until the controller manager has given their namespace this account."""
        self._wait_until_served(f"namespace {name}", f"/api/v1/namespaces/{name}/serviceaccounts/default")

    def kubectl(self, *arguments: str | Path, stdin: str = "") -> str:
        done = subprocess.run(
            [programs.find("kubectl"), *arguments],
            # None of the user's settings.
            env={"KUBECONFIG": str(self.kubeconfig), "HOME": str(self.folder)},
            input=stdin,
            capture_output=True,
            errors="replace",
            check=False,
        )
        if done.returncode != 0:
            raise ClusterError(f"kubectl {arguments[0]}: {done.stderr.strip()}")
        return done.stdout

    def install_crds(self, folder: Path = CRDS) -> None:
        self.kubectl("apply", "--server-side", file_flag(folder.resolve()))
        self.kubectl("wait", "--for=condition=Established", "customresourcedefinitions", "--all")

    def write_kubeconfig(self, path: Path, token: str) -> None:
        cluster = {
            "server": f"https://127.0.0.1:{self.port}",
            "certificate-authority": str(self.folder / "tls.crt"),
        }
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "local", "cluster": cluster}],
            "users": [{"name": "local", "user": {"token": token}}],
            "contexts": [{"name": "local", "context": {"cluster": "local", "user": "local"}}],
            "current-context": "local",
        }
        path.touch(mode=0o600)
        path.write_text(json.dumps(config))

    def stop_api_server(self) -> None:
        self._processes.pop("kube-apiserver").stop()
        self.api.close()

    def start_api_server(self) -> None:
        # Streaming lists need progress requests, which this etcd lacks.
        gates = ["WatchList=false", *self._feature_gates, os.environ.get("NODESMITH_FEATURE_GATES")]
        flags = {
            "etcd-servers": f"http://127.0.0.1:{self._etcd_port}",
            "bind-address": "127.0.0.1",
            "advertise-address": "127.0.0.1",
            "secure-port": self.port,
            "endpoint-reconciler-type": "none",
            "tls-cert-file": "tls.crt",
            "tls-private-key-file": "tls.key",
            "token-auth-file": "tokens.csv",
            "authorization-mode": "RBAC",
            "service-account-issuer": "https://127.0.0.1",
            "service-account-key-file": "accounts.key",
            "service-account-signing-key-file": "accounts.key",
            "service-cluster-ip-range": "10.96.0.0/16",
            "disable-admission-plugins": _ADMISSION_THAT_NEEDS_CONTROLLERS if self._bare else "",
            "feature-gates": ",".join(filter(None, gates)),
        }
        self._start("kube-apiserver", flags | self._api_server_flags)
        self._wait_until_served("the API server", "/readyz", "/api/v1/namespaces/default")

    def _wait_until_served(self, what: str, *paths: str) -> None:
        def served() -> bool:
            try:
                return all(self.api.request("GET", path) for path in paths)
            except (OSError, ApiError):
                return False

        self.wait_for(what, served, seconds=180)

    def _start(self, name: str, flags: Mapping[str, object]) -> None:
        self._processes[name] = Process([programs.find(name), *as_flags(flags)], self.folder / f"{name}.log")

    def _write_credentials(self) -> None:
        if not shutil.which("openssl"):
            raise ClusterError("openssl is needed to make the cluster's keys: apt-get install openssl")
        for command in (
            "req -x509 -newkey rsa:2048 -nodes -keyout tls.key -out tls.crt -days 365 -subj /CN=local"
            " -addext subjectAltName=IP:127.0.0.1,IP:10.96.0.1",  # The second is the Service `kubernetes`.
            "genrsa -out accounts.key 2048",
        ):
            subprocess.run(["openssl", *command.split()], cwd=self.folder, check=True, capture_output=True)
        users = [f"{self._token},admin,admin,system:masters\n"]
        users += [
            f"{secret},system:node:{name},{name},system:nodes\n" for name, secret in self.node_tokens.items()
        ]
        (self.folder / "tokens.csv").write_text("".join(users))
        self.write_kubeconfig(self.kubeconfig, self._token)

    def stop_etcd(self) -> None:
        """Its data is then whole, in the folder `etcd`."""
        self._processes.pop("etcd").stop(signal.SIGTERM)

    def start_etcd(self) -> None:
        client, peer = (f"http://127.0.0.1:{port}" for port in (self._etcd_port, self._peer_port))
        flags = {
            "data-dir": "etcd",
            "listen-client-urls": client,
            "advertise-client-urls": client,
            "listen-peer-urls": peer,
            "initial-advertise-peer-urls": peer,
            "initial-cluster": f"default={peer}",
            "unsafe-no-fsync": "true",
        }
        self._start("etcd", flags)

    def _start_scheduler(self) -> None:
        config = {
            "apiVersion": "kubescheduler.config.k8s.io/v1",
            "kind": "KubeSchedulerConfiguration",
            "clientConnection": {"kubeconfig": str(self.kubeconfig), "qps": 1000, "burst": 1000},
            "leaderElection": {"leaderElect": False},
            "profiles": [{"schedulerName": "default-scheduler", **self._scheduler_profile}],
        }
        (self.folder / "scheduler.json").write_text(json.dumps(config))
        flags = {"config": "scheduler.json", "feature-gates": ",".join(self._feature_gates)}
        self._start("kube-scheduler", flags | _NO_PORT)

    def _start_controllers(self) -> None:
        flags = {
            "kubeconfig": self.kubeconfig,
            "leader-elect": "false",
            "root-ca-file": "tls.crt",
            "node-monitor-grace-period": "8760h",  # No node sends heartbeats.
            "kube-api-qps": 500,
            "kube-api-burst": 1000,
        }
        self._start("kube-controller-manager", flags | _NO_PORT)
        for kind in ("Node", "Pod") if self._fake_kubelets else ():
            arguments = self.connect(), kind, self._stopped
            threading.Thread(target=run_kubelets, args=arguments, daemon=True).start()
        self.wait_for_namespace("default")


def file_flag(path: str | Path) -> str:
    """kubectl reads this flag's value as a row of CSV."""
    return '--filename="{}"'.format(str(path).replace('"', '""'))


def wait_for(what: str, probe: Callable[[], _Result], seconds: float = 60) -> _Result:
    """Returns the first true result of probe()."""
    deadline = time.monotonic() + seconds
    pause = 0.004
    while not (result := probe()):
        if time.monotonic() > deadline:
            raise ClusterError(f"waited {seconds:g} s for {what}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.2)
    return result
