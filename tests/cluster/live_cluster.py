"""One test's view of the shared control plane, with controllers that run as the chart would run them."""

import contextlib
import json
import signal

import chart
from objects import make

from nodesmith._local.api import ApiError, collection_of, holds, path_of
from nodesmith._local.control_plane import ControlPlane
from nodesmith._local.controller import Controller

ACCOUNT = make("v1", "ServiceAccount", "nodesmith", chart.NAMESPACE)
USER = f"system:serviceaccount:{chart.NAMESPACE}:nodesmith"
AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["RequestReceived"],
    "rules": [{"level": "Metadata", "users": [USER]}],
}
RBAC_KINDS = ("ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding")
HOLD = "nodesmith.io/hold"
# What a test may leave behind, owners first.
LEFTOVER_KINDS = [
    *(("apps/v1", kind, "default") for kind in ("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet")),
    ("policy/v1", "PodDisruptionBudget", "default"),
    ("autoscaling.x-k8s.io/v1beta1", "CapacityBuffer", "default"),
    ("v1", "PodTemplate", "default"),
    ("v1", "Pod", "default"),
    *(("resource.k8s.io/v1", kind, "default") for kind in ("ResourceClaim", "ResourceClaimTemplate")),
    *(("resource.k8s.io/v1", kind, None) for kind in ("DeviceClass", "ResourceSlice")),
    ("karpenter.sh/v1", "NodePool", None),
    ("karpenter.sh/v1", "NodeClaim", None),
    ("karpenter.sh/v1alpha1", "NodeOverlay", None),
    ("v1", "Node", None),
    ("karpenter.kwok.sh/v1alpha1", "KWOKNodeClass", None),
    ("karpenter.k8s.aws/v1", "EC2NodeClass", None),
    *(("coordination.k8s.io/v1", "Lease", namespace) for namespace in (chart.NAMESPACE, "default")),
    ("v1", "Event", "default"),
]


def name_of(obj):
    return obj["metadata"]["name"]


def names(objects):
    return sorted(map(name_of, objects))


def taint_keys(node):
    return [taint["key"] for taint in node["spec"].get("taints", [])]


def is_leaving(obj):
    return "deletionTimestamp" in obj["metadata"]


@contextlib.contextmanager
def audited_plane(folder, api_server_flags=None, **options):
    """With every component, our CRDs, and a log of the requests of the chart's ServiceAccount."""
    (folder / "audit.json").write_text(json.dumps(AUDIT_POLICY))
    flags = {
        "audit-policy-file": "audit.json",
        "audit-log-path": "audit.log",
        "enable-admission-plugins": "OwnerReferencesPermissionEnforcement",
    }
    with ControlPlane(folder, api_server_flags=flags | (api_server_flags or {}), **options) as plane:
        plane.install_crds()
        plane.api.create(make("v1", "Namespace", chart.NAMESPACE))
        plane.api.create(ACCOUNT)
        yield plane


class LiveCluster:
    """Workloads go in the namespace `default`."""

    def __init__(self, plane, folder):
        self.plane = plane
        self.api = plane.api
        self.folder = folder
        self.controllers = []
        self._running = []
        self._installed = None
        self._audit_log = plane.folder / "audit.log"
        self._audit_start = self._audit_log.stat().st_size

    # The controller

    def install(self, **values):
        """Applies the chart's RBAC for these values, and keeps the rest for start()."""
        self._installed = chart.render(**values)
        for obj in chart.of_kind(self._installed, *RBAC_KINDS):
            self.api.replace(obj)
        request = {"spec": {"expirationSeconds": 3600}}
        token = self.api.request("POST", f"{path_of(ACCOUNT)}/token", request)["status"]["token"]
        self.kubeconfig = self.folder / "kubeconfig"
        self.plane.write_kubeconfig(self.kubeconfig, token)
        for config_map in chart.of_kind(self._installed, "ConfigMap"):
            for name, text in config_map["data"].items():
                (self.folder / name).write_text(text)

    def start(self, *flags, environment=None, wait=True):
        """Starts one replica, with the flags and variables of the chart's pod and as its ServiceAccount."""
        if self._installed is None:
            self.install()
        [container] = chart.pod_spec(self._installed)["containers"]
        from_chart = [
            flag.replace("/etc/nodesmith", str(self.folder))
            for flag in container["args"]
            if not flag.startswith(("--metrics-port=", "--health-probe-port="))
        ]
        variables = {one["name"]: one["value"] for one in container.get("env", [])} | (environment or {})
        log = self.folder / f"controller-{len(self.controllers) + 1}.log"
        controller = Controller(self.kubeconfig, [*from_chart, *flags], log, variables)
        self.controllers.append(controller)
        if wait:
            controller.wait_until_ready()
            self._running.append(controller)
        return controller

    def stop(self, controller, signal_number=signal.SIGTERM):
        """Returns its exit status. A controller that ends in any other way fails the next wait_for()."""
        self._running.remove(controller)
        return controller.stop(signal_number)

    def requests(self):
        """What the controllers have asked of the API server in this test, as audit events."""
        with self._audit_log.open() as log:
            log.seek(self._audit_start)
            return [json.loads(line) for line in log if line.endswith("}\n")]

    def writes(self, resource=None):
        """As (verb, resource or resource/subresource, name, status code). An access review stores nothing."""
        found = []
        for event in self.requests():
            if event["verb"] not in ("get", "list", "watch") and "selfsubject" not in event["requestURI"]:
                target = event["objectRef"]
                path = "/".join(filter(None, [target["resource"], target.get("subresource")]))
                found.append((event["verb"], path, target.get("name"), event["responseStatus"]["code"]))
        return [write for write in found if resource in (None, write[1])]

    def refusals(self):
        """Requests that RBAC denied, or that a schema found invalid. A server need not stream lists."""
        return sorted(
            {
                f"{event['verb']} {event['requestURI']}: {event['responseStatus'].get('message')}"
                for event in self.requests()
                if event["responseStatus"]["code"] in (400, 403, 422)
                and "sendInitialEvents" not in event["requestURI"]
            }
        )

    # Objects

    def create(self, *objects):
        for obj in objects:
            self.api.create(obj)

    def nodes(self):
        return self.api.items("v1", "Node")

    def node_claims(self):
        return self.api.items("karpenter.sh/v1", "NodeClaim")

    def pods(self, app=None):
        pods = self.api.items("v1", "Pod", "default")
        return [pod for pod in pods if app in (None, pod["metadata"].get("labels", {}).get("app"))]

    def running(self, app=None):
        return [pod for pod in self.pods(app) if holds(pod, "Ready") and not is_leaving(pod)]

    def events(self, reason):
        return [event for event in self.api.items("v1", "Event", "default") if event.get("reason") == reason]

    def wait_for(self, what, probe, seconds=60):
        def checked():
            for controller in self._running:
                controller.check_running()
            return probe()

        return self.plane.wait_for(what, checked, seconds)

    def is_at_rest(self, pods):
        """Just that many pods exist and run; NodeClaims and Nodes pair off, ready and without our taints."""
        node_claims, nodes, present = self.node_claims(), self.nodes(), self.pods()
        return (
            len(present) == pods
            and all(holds(pod, "Ready") and pod["spec"]["nodeName"] in names(nodes) for pod in present)
            and all(holds(node_claim, "Ready") for node_claim in node_claims)
            and sorted(node_claim["status"]["nodeName"] for node_claim in node_claims) == names(nodes)
            and not any(map(is_leaving, node_claims + nodes + present))
            and not any(key.startswith((HOLD, "karpenter.sh/")) for node in nodes for key in taint_keys(node))
        )

    def settle(self, pods, seconds=60):
        self.wait_for(f"{pods} pods to run on settled nodes", lambda: self.is_at_rest(pods), seconds)

    # The end of a test

    def report(self):
        tables = self.plane.kubectl("get", "nodepools,nodeclaims,nodes,pods", "--output=wide")
        taints = {name_of(node): taint_keys(node) for node in self.nodes()}
        logs = [f"--- {one.log}\n{one.output()[-8000:]}" for one in self.controllers]
        return "\n".join([tables, f"taints: {taints}", *logs])

    def clear(self):
        for controller in self.controllers:
            controller.stop()
        self._running.clear()
        self.plane.wait_for(
            "an empty cluster", lambda: not [kind for kind in LEFTOVER_KINDS if self._sweep(*kind)]
        )

    def _sweep(self, *kind):
        """Returns whether there was anything to delete."""
        found = self.api.items(*kind)
        for obj in found:
            if obj["metadata"].get("finalizers"):
                with contextlib.suppress(ApiError):  # It may have gone since.
                    self.api.patch(obj, {"metadata": {"finalizers": None}})
        if found:
            self.api.request("DELETE", collection_of(*kind), {"gracePeriodSeconds": 0})
        return bool(found)
