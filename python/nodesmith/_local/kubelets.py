"""Fake kubelets for the nodes of the KWOK provider, which have no machine behind them.

Nothing is run: a node is reported Ready, a pod is reported Running, and a deleted pod is removed.
"""

import contextlib
import http.client
import threading
import time
from collections.abc import Callable

from nodesmith._local.api import Api, ApiError, Object, collection_of, path_of

_RETRY_SECONDS = 0.2


def run_kubelets(api: Api, kind: str, stopped: threading.Event) -> None:
    """Takes each `Node`, or each `Pod`, through its next step without delay, until `stopped` is set."""
    step = _step_node if kind == "Node" else _step_pod
    while not stopped.wait(_RETRY_SECONDS):
        # The API server may be restarting. A new watch begins with every object, so nothing is missed.
        with contextlib.suppress(OSError, http.client.HTTPException, ApiError), contextlib.closing(api):
            for event in api.watch(collection_of("v1", kind)):
                if event["type"] in ("ADDED", "MODIFIED"):
                    _attempt(step, api, event["object"])


def boot_node(api: Api, node: Object) -> None:
    report(api, node, {"phase": "Running", "conditions": [ready_condition(True)]})


def start_pod(api: Api, pod: Object) -> None:
    started = pod["status"].get("startTime") or timestamp()
    running = {"ready": True, "state": {"running": {"startedAt": started}}}
    containers = [{"name": one["name"], "image": one["image"]} | running for one in pod["spec"]["containers"]]
    status = {"phase": "Running", "startTime": started, "containerStatuses": containers}
    report(api, pod, status | {"conditions": [ready_condition(True)]})


def remove_pod(api: Api, pod: Object) -> None:
    options = {"gracePeriodSeconds": 0, "preconditions": {"uid": pod["metadata"]["uid"]}}
    api.request("DELETE", path_of(pod), options)


def report(api: Api, obj: Object, status: Object) -> None:
    change = {"metadata": {"uid": obj["metadata"]["uid"]}, "status": status}
    api.request("PATCH", f"{path_of(obj)}/status", change, "application/strategic-merge-patch+json")


def ready_condition(is_ready: bool) -> Object:
    return {"type": "Ready", "status": str(is_ready), "lastTransitionTime": timestamp()}


def timestamp(minutes_ago: float = 0) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(time.time() - 60 * minutes_ago))


def _attempt(step: Callable[[Api, Object], None], api: Api, obj: Object) -> None:
    try:
        step(api, obj)
    except ApiError as error:
        # Only a busy or failing server is worth asking again. Otherwise the object has gone or changed.
        if error.status >= http.HTTPStatus.TOO_MANY_REQUESTS:
            raise


def _step_node(api: Api, node: Object) -> None:
    if node["status"].get("phase") != "Running":  # Only once: a node that is marked as not ready stays so.
        boot_node(api, node)
        # Pods may have been bound to it before it existed.
        path = f"/api/v1/pods?fieldSelector=spec.nodeName={node['metadata']['name']}"
        for pod in api.request("GET", path)["items"]:
            _attempt(_step_pod, api, {"apiVersion": "v1", "kind": "Pod", **pod})


def _step_pod(api: Api, pod: Object) -> None:
    is_deleted = "deletionTimestamp" in pod["metadata"]
    if (node := pod["spec"].get("nodeName")) and (is_deleted or pod["status"]["phase"] == "Pending"):
        api.request("GET", f"/api/v1/nodes/{node}")  # Without its node, a pod has no kubelet.
        (remove_pod if is_deleted else start_pod)(api, pod)
