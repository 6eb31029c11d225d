"""Just enough of an API server, on loopback and over TLS, for a client to start, list and elect."""

import contextlib
import json
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

TOKEN = "open-sesame"
SERVER_NAME = "api.test"
PLURALS = [
    *[
        "capacitybuffers",
        "csinodes",
        "daemonsets",
        "deployments",
        "ec2nodeclasses",
        "jobs",
        "kwoknodeclasses",
    ],
    *[
        "limitranges",
        "namespaces",
        "nodeclaims",
        "nodeoverlays",
        "nodepools",
        "nodes",
        "persistentvolumeclaims",
    ],
    *["persistentvolumes", "poddisruptionbudgets", "pods", "podtemplates", "priorityclasses", "replicasets"],
    *[
        "replicationcontrollers",
        "runtimeclasses",
        "services",
        "statefulsets",
        "storageclasses",
        "volumeattachments",
    ],
]


def kubeconfig(folder, cluster, user=None):
    config = {
        "current-context": "test",
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "test", "user": user or {"token": TOKEN}}],
    }
    (folder / "kubeconfig").write_text(json.dumps(config))
    return folder / "kubeconfig"


class ApiServer(ThreadingHTTPServer):
    """Writes `kubeconfig` in the folder. Its certificate, `tls.crt`, is also good as a client's."""

    request_queue_size = 128

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.port = self.server_address[1]
        self.objects = {}
        self.custom = {}  # By the path of their API version, and then by plural.
        self.page_size = 2
        self.absent = set()
        self.denied = set()
        self.requests = []
        self.lease = None
        self.lock = threading.Lock()
        self.lists_flow = threading.Event()
        self.lists_flow.set()
        self.closing = threading.Event()

        command = f"""openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2
                      -keyout tls.key -out tls.crt -subj /CN=test
                      -addext subjectAltName=DNS:{SERVER_NAME}"""
        subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=folder / "tls.crt")
        context.load_cert_chain(folder / "tls.crt", folder / "tls.key")
        context.verify_mode = ssl.CERT_OPTIONAL
        self.socket = context.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.cluster = {
            "server": f"https://127.0.0.1:{self.port}",
            "certificate-authority": "tls.crt",
            "tls-server-name": SERVER_NAME,
        }
        self.kubeconfig = kubeconfig(folder, self.cluster)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.lists_flow.set()
        self.shutdown()
        self.server_close()

    def add(self, *objects):
        for obj in objects:
            kind = obj["kind"].lower()
            metadata = {"uid": f"{kind}-{obj['metadata']['name']}", "resourceVersion": "1", **obj["metadata"]}
            item = {key: value for key, value in obj.items() if key not in ("apiVersion", "kind")}
            self.objects.setdefault(kind + ("es" if kind.endswith("s") else "s"), []).append(
                item | {"metadata": metadata}
            )

    def add_custom(self, obj, plural):
        metadata = {"uid": f"{plural}-{obj['metadata']['name']}", **obj["metadata"]}
        kinds = self.custom.setdefault(f"/apis/{obj['apiVersion']}", {})
        kinds.setdefault(plural, []).append(obj | {"metadata": metadata})

    def give_lease_to(self, holder):
        with self.lock:
            self._write_lease({"holderIdentity": holder})

    def _write_lease(self, changes):
        version = int(self.lease["metadata"]["resourceVersion"]) if self.lease else 0
        spec = (self.lease["spec"] if self.lease else {}) | changes
        self.lease = {"metadata": {"resourceVersion": str(version + 1)}, "spec": spec}

    def answer(self, method, path, query, body):
        last = path.rsplit("/", 1)[1]
        if path == "/api":
            return 200, {"kind": "APIVersions"}
        if last.startswith(("v1", "v2")):
            # Knative has services too, and the metrics API has pods.
            built_in = [name for name in PLURALS if name not in ("pods", "services") or path == "/api/v1"]
            served = [*built_in, *self.custom.get(path, {})]
            return 200, {"resources": [{"name": name} for name in served if name not in self.absent]}
        if last == "selfsubjectaccessreviews":
            asked = body["spec"]["resourceAttributes"]
            return 201, {
                "status": {
                    "allowed": "{resource}/{subresource}".format(**asked).rstrip("/") not in self.denied
                }
            }
        if last == "leases" and method == "GET":
            return 200, {"items": []}
        if "/leases" in path:
            return self._answer_lease(body)
        if method != "GET" or last in self.denied:
            return 403, {"message": "forbidden"}
        custom = self.custom.get(path.rsplit("/", 1)[0], {})
        if path.startswith("/apis/metrics.k8s.io/"):  # It has neither pages nor versions.
            return 200, {"kind": "PodMetricsList", "metadata": {}, "items": custom[last]}
        return self._answer_list(custom.get(last) or self.objects.get(last, []), query)

    def _answer_lease(self, body):
        with self.lock:
            if body:
                if (
                    self.lease
                    and body["metadata"].get("resourceVersion") != self.lease["metadata"]["resourceVersion"]
                ):
                    return 409, {}
                self._write_lease(body["spec"])
            return (200, self.lease) if self.lease else (404, {})

    def _answer_list(self, items, query):
        if "watch" in query:
            self.closing.wait()
        elif query["limit"] != ["1"]:
            self.lists_flow.wait()
        start = int(query.get("continue", ["0"])[0])
        end = start + self.page_size
        return 200, {
            "metadata": {"resourceVersion": "1", "continue": str(end) if items[end:] else ""},
            "items": items[start:end],
        }


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(OSError):  # Clients hang up, and distrust the certificate.
            super().handle()

    def respond(self):
        url = urlsplit(self.path)
        sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((self.command, url.path))
        status, answer = 401, {"message": "Unauthorized"}
        if self.headers["Authorization"] == f"Bearer {TOKEN}" or self.connection.getpeercert():
            status, answer = self.server.answer(
                self.command, url.path, parse_qs(url.query), sent and json.loads(sent)
            )
        text = json.dumps(answer).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text)

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = respond  # noqa: N815

    def log_message(self, *_):
        pass
