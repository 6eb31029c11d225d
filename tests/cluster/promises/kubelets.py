"""Takes nodes and pods through the steps of the fake kubelets, as slowly as each test asks."""

import itertools
import queue
import sched
import threading
import time
from collections.abc import Iterator
from dataclasses import dataclass, field

from live_cluster import is_leaving, name_of
from mirror import sandbox_of

from nodesmith._local.api import ApiError, holds
from nodesmith._local.kubelets import boot_node, ready_condition, remove_pod, report, start_pod, timestamp


@dataclass
class KubeletBehaviour:
    """Times are in seconds. A change counts for the pods and nodes that come after it."""

    pod_start: float = 0
    pod_stop: dict[str, float] = field(default_factory=dict)  # By the label `app`; at once otherwise.
    job_length: float | None = None  # None is for ever.
    node_starts: Iterator[float] = field(default_factory=lambda: itertools.repeat(0))
    agent_taint: dict | None = None  # Put on each node before it is Ready.
    taint_lifters: dict[str, str] = field(default_factory=dict)  # The key that an app's Ready pod lifts.
    unreported_resource: str | None = None


def app_of(pod):
    labels = pod["metadata"].get("labels", {})
    return labels.get("app") or labels.get("app.kubernetes.io/name")


def change_taints(api, node, change):
    """The list is written whole, so a write that races with another must be made again."""
    while True:
        current = api.read(node)
        version = {"resourceVersion": current["metadata"]["resourceVersion"]}
        try:
            taints = change(current["spec"].get("taints", []))
            return api.patch(current, {"metadata": version, "spec": {"taints": taints}})
        except ApiError as error:
            if error.status != 409:
                raise


def lift_taint(api, node, key):
    change_taints(api, node, lambda taints: [taint for taint in taints if taint["key"] != key])


class Kubelets:
    """A context manager with one thread. Nothing happens to a pod whose node has gone or is not Ready."""

    def __init__(self, plane, mirror):
        self.behaviour = {}  # By sandbox.
        self._api = plane.connect()
        self._mirror = mirror
        self._news = queue.SimpleQueue()
        self._timers = sched.scheduler(time.monotonic)
        self._begun = set()
        self._failure = None
        self._thread = threading.Thread(target=self._run)

    def __enter__(self):
        self._mirror.listeners.append(self._news.put)
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._news.put(None)
        self._thread.join()
        self._api.close()

    def check_running(self):
        if self._failure:
            raise RuntimeError("the kubelets have failed") from self._failure

    def _run(self):
        try:
            while True:
                try:
                    change = self._news.get(timeout=self._timers.run(blocking=False))
                except queue.Empty:
                    continue
                if change is None:
                    return
                if not change.is_gone and sandbox_of(change.obj) in self.behaviour:
                    self._notice(change.obj, self.behaviour[sandbox_of(change.obj)])
        except Exception as error:
            self._failure = error

    def _notice(self, obj, behaviour):
        if obj["kind"] == "Node":
            self._once(0, self._register, obj, behaviour)
        elif obj["kind"] == "Pod" and obj["spec"].get("nodeName"):
            if is_leaving(obj):
                self._once(behaviour.pod_stop.get(app_of(obj), 0), self._stop, obj, behaviour)
            else:
                self._once(0, self._start, obj, behaviour)

    def _once(self, seconds, step, obj, behaviour):
        key = (step.__name__, obj["metadata"]["uid"])
        if key not in self._begun:
            self._begun.add(key)
            self._timers.enter(seconds, 0, self._take, (step, obj, behaviour))

    def _take(self, step, obj, behaviour):
        current = self._mirror.latest(obj)
        if current is None:
            return
        if obj["kind"] == "Pod" and not holds(self._node_of(current), "Ready"):
            self._timers.enter(1, 0, self._take, (step, obj, behaviour))
            return
        try:
            step(current, behaviour)
        except ApiError as error:
            if error.status not in (404, 409):  # It has gone, or another has taken its name.
                raise

    def _node_of(self, pod):
        nodes = self._mirror.present("Node")
        return next((node for node in nodes if name_of(node) == pod["spec"]["nodeName"]), {})

    def _register(self, node, behaviour):
        if behaviour.agent_taint:
            change_taints(self._api, node, lambda taints: [*taints, behaviour.agent_taint])
        if behaviour.unreported_resource:
            none = {behaviour.unreported_resource: None}
            report(self._api, node, {"capacity": none, "allocatable": none})
        if seconds := next(behaviour.node_starts):
            report(self._api, node, {"conditions": [ready_condition(False)]})
        self._once(seconds, self._boot, node, behaviour)

    def _boot(self, node, _):
        boot_node(self._api, node)

    def _start(self, pod, behaviour):
        if behaviour.pod_start:
            status = {"phase": "Running", "startTime": timestamp(), "conditions": [ready_condition(False)]}
            report(self._api, pod, status)
        self._once(behaviour.pod_start, self._pass_probe, pod, behaviour)

    def _pass_probe(self, pod, behaviour):
        if is_leaving(pod):
            return
        start_pod(self._api, pod)
        if key := behaviour.taint_lifters.get(app_of(pod)):
            lift_taint(self._api, self._node_of(pod), key)
        if behaviour.job_length is not None and pod["spec"]["restartPolicy"] == "Never":
            self._once(behaviour.job_length, self._succeed, pod, behaviour)

    def _succeed(self, pod, _):
        report(self._api, pod, {"phase": "Succeeded", "conditions": [ready_condition(False)]})

    def _stop(self, pod, _):
        remove_pod(self._api, pod)
