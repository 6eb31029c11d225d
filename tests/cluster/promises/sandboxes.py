"""One test's share of a testbed: a namespace, and NodePools that only its pods can use."""

import contextlib
import time

import history
import objects
from kubelets import KubeletBehaviour, app_of
from live_cluster import is_leaving, name_of, names, taint_keys
from mirror import SANDBOX, sandbox_of
from objects import CAPACITY_TYPE, expression, make, merged
from scenario import INSTANCE_TYPE, label_of

from nodesmith._local.api import ApiError, path_of

POOL = "karpenter.sh/nodepool"
EDITION = "example.com/edition"
DISRUPTED = "karpenter.sh/disrupted"
DO_NOT_DISRUPT = {"karpenter.sh/do-not-disrupt": "true"}


def _requirements(types):
    return [expression(INSTANCE_TYPE, "In", *types), expression(CAPACITY_TYPE, "In", "on-demand")]


class Sandbox:
    """A context manager. Whatever the test is about, it fails on a preemption or an overcommitted node."""

    def __init__(self, testbed, name):
        self.testbed = testbed
        self.name = name
        self.api = testbed.cluster.plane.connect()
        self.behaviour = testbed.kubelets.behaviour[name] = KubeletBehaviour()
        self.last_state = ""  # For the report of a failure.
        self._made = []

    def __enter__(self):
        self.api.create(make("v1", "Namespace", self.name))
        # Pods are refused without it, and the controller manager may be later than the first of them.
        with contextlib.suppress(ApiError):
            self.api.create(make("v1", "ServiceAccount", "default", self.name))
        return self

    def __exit__(self, *_):
        with contextlib.closing(self.api):
            changes = self.changes()
            self.last_state = self._report()
            self._clear()
        assert history.preempted(changes) == [], "pods were preempted"
        assert history.overcommitted(changes) == [], "nodes were overcommitted"
        refusals = self.testbed.cluster.refusals()
        assert [refusal for refusal in refusals if self.name in refusal] == [], refusals

    # Setting the scene

    def create(self, obj):
        """Puts it in the sandbox's namespace, if it has any."""
        if "namespace" in obj["metadata"]:
            obj = merged(obj, {"metadata": {"namespace": self.name}})
        self._made.append(self.api.create(obj))
        return self._made[-1]

    def pool(self, *types, name="main", disruption=None, weight=None, **template):
        """With a NodeClass of its own. It is not consolidated unless `disruption` says so."""
        name = f"{self.name}-{name}"
        self.create(merged(objects.kwok_class(nodeRegistrationDelay="5s"), {"metadata": {"name": name}}))
        own = {"key": SANDBOX, "value": self.name, "effect": "NoSchedule"}
        spec = {
            "weight": weight,
            "disruption": disruption or {"consolidateAfter": "Never"},
            "template": {
                "metadata": {"labels": {SANDBOX: self.name}},
                "spec": {"nodeClassRef": {"name": name}, **template},
            },
        }
        return self.create(merged(objects.node_pool(name, _requirements(types), [own]), {"spec": spec}))

    def pod_spec(self, cpu, pool=None, tolerations=(), **spec):
        return {
            "containers": [objects.container(resources={"requests": {"cpu": cpu}})],
            "nodeSelector": {POOL: name_of(pool)} if pool else {SANDBOX: self.name},
            "tolerations": [{"key": SANDBOX, "value": self.name}, *tolerations],
            **spec,
        }

    def workload(self, kind, app, cpu, fields=None, annotations=None, **spec):
        made = objects.workload(kind, app, self.name, {}, self.pod_spec(cpu, **spec), **(fields or {}))
        return self.create(merged(made, {"spec": {"template": {"metadata": {"annotations": annotations}}}}))

    def deployment(self, app, replicas, cpu, **more):
        return self.workload("Deployment", app, cpu, {"replicas": replicas}, **more)

    def singles(self, app, count, cpu, **spec):
        """Deployments of one replica each, which are not kept apart and so can share a node."""
        for number in range(count):
            labels = {"app": app, "number": str(number)}
            made = objects.workload(
                "Deployment", f"{app}-{number}", self.name, labels, self.pod_spec(cpu, **spec), replicas=1
            )
            self.create(merged(made, {"spec": {"selector": {"matchLabels": labels}}}))

    def job(self, name, cpu, **spec):
        template = {
            "metadata": {"labels": {"app": name}},
            "spec": self.pod_spec(cpu, restartPolicy="Never", **spec),
        }
        body = {"backoffLimit": 0, "ttlSecondsAfterFinished": 0, "template": template}
        return self.create(make("batch/v1", "Job", name, self.name, spec=body))

    def budget(self, app, **spec):
        self.create(objects.disruption_budget(app, **spec))

    def scale(self, workload, replicas):
        self.api.patch(workload, {"spec": {"replicas": replicas}})

    def drift(self, pool, **spec):
        template = {"metadata": {"labels": {EDITION: "second"}}, "spec": spec}
        self.api.patch(pool, {"spec": {"template": template}})

    def consolidate(self, pool, *types):
        """From now on, and with these types if any are given."""
        template = {"spec": {"requirements": _requirements(types)}} if types else {}
        self.api.patch(pool, {"spec": {"disruption": {"consolidateAfter": "0s"}, "template": template}})

    def change_class(self, pool, changes):
        self.api.patch(merged(objects.kwok_class(), {"metadata": {"name": name_of(pool)}}), changes)

    def delay_nodes(self, pool, seconds):
        self.change_class(pool, {"spec": {"nodeRegistrationDelay": f"{seconds}s"}})

    # Looking on

    def present(self, kind, pool=None):
        own = [obj for obj in self.testbed.mirror.present(kind) if sandbox_of(obj) == self.name]
        return [obj for obj in own if pool is None or label_of(obj, POOL) == name_of(pool)]

    def nodes(self, pool=None):
        return self.present("Node", pool)

    def node_claims(self, pool=None):
        return self.present("NodeClaim", pool)

    def pods(self, app=None):
        return [pod for pod in self.present("Pod") if app in (None, app_of(pod))]

    def ready(self, app=None):
        nodes = {name_of(node): node for node in self.nodes()}
        return [pod for pod in self.pods(app) if history.serves(pod, nodes)]

    def changes(self):
        return self.testbed.mirror.changes(self.name)

    def evicted(self):
        return [change.obj for change in history.evictions(self.changes())]

    def node_claims_made(self):
        return len(history.firsts(self.changes(), "NodeClaim"))

    def events(self):
        """Those of cluster-wide objects are in the namespace `default`, and the sandbox is in their names."""
        events = self.testbed.mirror.present("Event")
        return [one for one in events if self.name == sandbox_of(one) or f"{self.name}-" in name_of(one)]

    def told(self, reason, about=None):
        return [
            event["message"]
            for event in self.events()
            if event.get("reason") == reason
            and (not about or event["involvedObject"]["name"] == name_of(about))
        ]

    def was_told(self, reason, words, about=None):
        return any(words in message for message in self.told(reason, about))

    # Waiting. The limits only end a test that would hang, and are no measure of speed.

    def wait_for(self, what, probe, seconds=180):
        deadline = time.monotonic() + seconds
        while not (result := probe()):
            assert time.monotonic() < deadline, f"waited {seconds} s for {what}"
            self.pause(0.5)
        return result

    def pause(self, seconds):
        self.testbed.stopping.wait(seconds)
        self.testbed.check_running()

    def wait_to_be_told(self, reason, words, about=None, seconds=120):
        self.wait_for(
            f"an event {reason} with {words!r}", lambda: self.was_told(reason, words, about), seconds
        )

    def settle(self, pods, seconds=180):
        """That many pods are Ready and no other exists, on nodes that are not held."""

        def is_at_rest():
            held = [node for node in self.nodes() if "nodesmith.io/hold" in taint_keys(node)]
            return len(self.ready()) == len(self.pods()) == pods and not held

        self.wait_for(f"{pods} pods to be Ready", is_at_rest, seconds)

    def wait_until_replaced(self, old_nodes, app, replicas, seconds=300):
        def is_done():
            return set(names(old_nodes)).isdisjoint(names(self.nodes())) and len(self.ready(app)) == replicas

        self.wait_for(f"{names(old_nodes)} to go, and {replicas} pods to be Ready", is_done, seconds)

    @contextlib.contextmanager
    def keeping_ready(self, least):
        """Fails if at any moment of the block an app has fewer Ready pods than `least` gives for it."""
        since = self.changes()[-1].revision
        try:
            yield
        finally:
            fewest = {app: history.fewest_ready(self.changes(), app, since) for app in least}
            assert all(fewest[app] >= least[app] for app in least), f"Ready pods fell to {fewest}"

    def _report(self):
        lines = [f"sandbox {self.name}, whose controller logs to {self.testbed.controller.log}"]
        lines += [
            f"node {name_of(node)} {taint_keys(node)} going={is_leaving(node)}" for node in self.nodes()
        ]
        ready = names(self.ready())
        lines += [
            f"pod {name_of(pod)} on {pod['spec'].get('nodeName')} ready={name_of(pod) in ready}"
            for pod in self.pods()
        ]
        lines += [
            "{lastTimestamp} {involvedObject[name]} {reason}: {message}".format_map(event)
            for event in self.events()
            if event.get("source", {}).get("component") == "karpenter"
            and " went from " not in event["message"]
        ]
        return "\n".join(lines)

    def _clear(self):
        """Or nodes that expire, and pods that wait, would keep the shared controller busy."""
        for obj in reversed(self._made):
            with contextlib.suppress(ApiError):  # The test may have deleted it.
                self.api.request("DELETE", path_of(obj), {"propagationPolicy": "Background"})
