"""etcd, kube-apiserver and kube-scheduler on loopback, and a small client for them.

No controller manager or kubelet runs, so nothing changes an object but the tests and the scheduler.
"""

import contextlib
import http.client
import json
import secrets
import socket
import ssl
import subprocess
import time

# These wait for controllers: for a ServiceAccount, to lift a taint and to remove finalizers.
ADMISSION_THAT_NEEDS_CONTROLLERS = "ServiceAccount,TaintNodesByCondition,StorageObjectInUseProtection"


class ApiError(Exception):
    pass


def wait_for(what, probe, seconds=60):
    """Returns the first true result of probe()."""
    deadline = time.monotonic() + seconds
    pause = 0.004
    while not (result := probe()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.2)
    return result


def path_of(obj):
    """The path of the collection that holds such objects. Namespaced ones must name their namespace."""
    root = "/api" if obj["apiVersion"] == "v1" else "/apis"
    namespace = obj.get("metadata", {}).get("namespace")
    scope = f"namespaces/{namespace}/" if namespace else ""
    plural = obj["kind"].lower() + ("es" if obj["kind"].endswith("s") else "s")
    return f"{root}/{obj['apiVersion']}/{scope}{plural}"


class Api:
    def __init__(self, port, certificate, token):
        context = ssl.create_default_context(cafile=certificate)
        self._connection = http.client.HTTPSConnection("127.0.0.1", port, context=context, timeout=60)
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}

    def request(self, method, path, body=None):
        try:
            self._connection.request(method, path, body and json.dumps(body).encode(), self._headers)
            response = self._connection.getresponse()
            text = response.read().decode()
        except OSError:
            self.close()
            raise
        if response.status >= 400:
            raise ApiError(f"{method} {path}: {response.status} {text}")
        return json.loads(text) if text.startswith("{") else text

    def create(self, obj):
        return self.request("POST", f"{path_of(obj)}?fieldValidation=Strict", obj)

    def read(self, obj):
        return self.request("GET", f"{path_of(obj)}/{obj['metadata']['name']}")

    def replace(self, obj):
        return self.request("PUT", f"{path_of(obj)}/{obj['metadata']['name']}", obj)

    def delete(self, obj, grace_seconds=0):
        path = f"{path_of(obj)}/{obj['metadata']['name']}"
        return self.request("DELETE", path, {"gracePeriodSeconds": grace_seconds})

    def close(self):
        self._connection.close()


class ControlPlane:
    """A context manager. Keys, data and logs go in `folder`; `kubeconfig` lets other programs connect."""

    def __init__(self, programs, folder, scheduler_profile=None):
        self.kubeconfig = folder / "kubeconfig"
        self._programs = programs
        self._folder = folder
        self._scheduler_profile = scheduler_profile or {}
        self._processes = {}
        self._cleanup = contextlib.ExitStack()

    def __enter__(self):
        client_port, peer_port, api_port = free_ports(3)
        with contextlib.ExitStack() as self._cleanup:
            self._start_etcd(client_port, peer_port)
            self._start_api_server(client_port, api_port)
            self._start_scheduler()
            self._cleanup = self._cleanup.pop_all()
        return self

    def __exit__(self, *_):
        self._cleanup.close()

    def check_running(self):
        for name, process in self._processes.items():
            if process.poll() is not None:
                log = (self._folder / f"{name}.log").read_text(errors="replace")
                raise RuntimeError(f"{name} ended with status {process.returncode}:\n{log[-2000:]}")

    def _start(self, name, flags):
        command = [self._programs / name, *(f"--{flag}={value}" for flag, value in flags.items())]
        with (self._folder / f"{name}.log").open("w") as log:
            process = subprocess.Popen(command, cwd=self._folder, stdout=log, stderr=subprocess.STDOUT)
        self._processes[name] = process
        self._cleanup.callback(process.wait)
        self._cleanup.callback(process.kill)  # The data is thrown away, so a slow, clean stop gains nothing.

    def _start_etcd(self, client_port, peer_port):
        client, peer = f"http://127.0.0.1:{client_port}", f"http://127.0.0.1:{peer_port}"
        self._start(
            "etcd",
            {
                "data-dir": "etcd",
                "listen-client-urls": client,
                "advertise-client-urls": client,
                "listen-peer-urls": peer,
                "initial-advertise-peer-urls": peer,
                "initial-cluster": f"default={peer}",
                "unsafe-no-fsync": "true",
            },
        )

    def _write_credentials(self, port, token):
        for command in (
            "req -x509 -newkey rsa:2048 -nodes -keyout tls.key -out tls.crt -days 2 -subj /CN=test"
            " -addext subjectAltName=IP:127.0.0.1",
            "genrsa -out accounts.key 2048",
        ):
            subprocess.run(["openssl", *command.split()], cwd=self._folder, check=True, capture_output=True)
        (self._folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
        cluster = {"server": f"https://127.0.0.1:{port}", "certificate-authority": "tls.crt"}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "admin", "user": {"token": token}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "admin"}}],
            "current-context": "test",
        }
        self.kubeconfig.write_text(json.dumps(config))

    def _start_api_server(self, etcd_port, port):
        token = secrets.token_hex()
        self._write_credentials(port, token)
        self._start(
            "kube-apiserver",
            {
                "etcd-servers": f"http://127.0.0.1:{etcd_port}",
                "bind-address": "127.0.0.1",
                "advertise-address": "127.0.0.1",
                "secure-port": port,
                "endpoint-reconciler-type": "none",
                "tls-cert-file": "tls.crt",
                "tls-private-key-file": "tls.key",
                "token-auth-file": "tokens.csv",
                "authorization-mode": "RBAC",
                "service-account-issuer": "https://127.0.0.1",
                "service-account-key-file": "accounts.key",
                "service-account-signing-key-file": "accounts.key",
                "service-cluster-ip-range": "10.96.0.0/16",
                "disable-admission-plugins": ADMISSION_THAT_NEEDS_CONTROLLERS,
                "feature-gates": "WatchList=false",  # It needs progress requests, which this etcd lacks.
            },
        )
        self.api = Api(port, self._folder / "tls.crt", token)
        self._cleanup.callback(self.api.close)
        wait_for("the API server", self._is_ready, seconds=180)

    def _is_ready(self):
        self.check_running()
        try:
            return self.api.request("GET", "/readyz") and self.api.request(
                "GET", "/api/v1/namespaces/default"
            )
        except (OSError, ApiError):
            return False

    def _start_scheduler(self):
        config = {
            "apiVersion": "kubescheduler.config.k8s.io/v1",
            "kind": "KubeSchedulerConfiguration",
            "clientConnection": {"kubeconfig": str(self.kubeconfig), "qps": 1000, "burst": 1000},
            "leaderElection": {"leaderElect": False},
            "profiles": [{"schedulerName": "default-scheduler", **self._scheduler_profile}],
        }
        (self._folder / "scheduler.json").write_text(json.dumps(config))
        self._start(
            "kube-scheduler", {"config": "scheduler.json", "bind-address": "127.0.0.1", "secure-port": 0}
        )


def free_ports(count):
    with contextlib.ExitStack() as stack:
        listeners = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [listener.getsockname()[1] for listener in listeners]
