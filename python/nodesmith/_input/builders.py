"""`Workload`, `NodePool` and `InstanceType`: typed manifests. `load` checks them as it does files."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Literal

from nodesmith._base.durations import Duration
from nodesmith._input.edits import ratio_text
from nodesmith._input.gpu_shares import GPU, as_request
from nodesmith._input.pool_specs import ConsolidationPolicy, Json, filled, merge, settings_patch, taint_of
from nodesmith._input.requirements import CAPACITY_TYPE, ZONE, Quantity, Requirements, Rules, texts_of
from nodesmith._input.sources import Builder

_API_VERSIONS = {"Deployment": "apps/v1", "StatefulSet": "apps/v1", "DaemonSet": "apps/v1", "Job": "batch/v1"}
_TOPOLOGY_KEYS = {"node": "kubernetes.io/hostname", "zone": ZONE, "capacity-type": CAPACITY_TYPE}


@dataclass(frozen=True)
class Workload(Builder):
    """Replicas of one pod, as a source for `load`.

    Attributes:
        name: `namespace/name`, or a name in the namespace `default`.
        replicas: A DaemonSet ignores it.
        cpu: The request, in CPUs or as a quantity such as `250m`.
        memory: The request, as a quantity such as `512Mi`.
        requests: Of other resources: `{"nvidia.com/gpu": 1}`. Pods with a fraction of a GPU share a card.
        labels: Of the pods, besides `app: <name>`.
        requirements: On the node, as required node affinity.
        tolerations: Each is `key` for any value, or `key=value`, and may end in `:Effect`.
        spread_over: Keeps the replicas even, within one, over each of these: `zone`, `node`,
            `capacity-type` or a label.
        one_per: At most one replica in each of these, which are named as above.
        spread: Shares of the replicas by capacity type: `{"spot": 80, "on-demand": 20}`.
        pod_spec: A merge patch for the pod's `spec`, for all else.
    """

    __module__ = "nodesmith"

    name: str
    replicas: int = 1
    _: KW_ONLY
    cpu: Quantity | None = None
    memory: Quantity | None = None
    requests: Mapping[str, Quantity] = field(default_factory=dict)
    kind: Literal["Deployment", "StatefulSet", "DaemonSet", "Job"] = "Deployment"
    labels: Mapping[str, str] = field(default_factory=dict)
    requirements: Rules | None = None
    tolerations: str | Sequence[str] = ()
    spread_over: str | Sequence[str] = ()
    one_per: str | Sequence[str] = ()
    spread: Mapping[str, int] | None = None
    pod_spec: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.kind not in _API_VERSIONS:
            raise ValueError(f"kind must be one of {', '.join(_API_VERSIONS)}, not {self.kind!r}")
        for key in [*texts_of(self.spread_over), *texts_of(self.one_per)]:
            if key not in _TOPOLOGY_KEYS and key.rstrip("s").lower() in ("host", "hostname", *_TOPOLOGY_KEYS):
                raise ValueError(f"write {', '.join(_TOPOLOGY_KEYS)} or a label's key, not {key!r}")
        object.__setattr__(self, "requirements", Requirements(self.requirements))

    def to_dict(self) -> Json:
        """The manifest."""
        namespace, _, name = self.name.rpartition("/")
        labels = {"app": name, **self.labels}
        selector = {"matchLabels": labels}
        ratio = (
            None if self.spread is None else {"nodesmith.io/spread": ratio_text(CAPACITY_TYPE, self.spread)}
        )
        spec: Json = {
            "template": {"metadata": filled(labels=labels, annotations=ratio), "spec": self._pod(selector)}
        }
        if self.kind == "Job":
            spec["parallelism"] = self.replicas
        else:
            spec |= filled(selector=selector, replicas=None if self.kind == "DaemonSet" else self.replicas)
        return {
            "apiVersion": _API_VERSIONS[self.kind],
            "kind": self.kind,
            "metadata": {"name": name, "namespace": namespace or "default"},
            "spec": spec,
        }

    def _pod(self, selector: Json) -> Json:
        requests = filled(cpu=self.cpu, memory=self.memory) | dict(self.requests)
        if GPU in requests and (share := as_request(GPU, str(requests[GPU])))[0] != GPU:
            del requests[GPU]
            requests |= [share]
        rules = Requirements(self.requirements).to_list()
        required = "requiredDuringSchedulingIgnoredDuringExecution"
        apart = [{"topologyKey": key, "labelSelector": selector} for key in _topology_keys(self.one_per)]
        even = {"maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule", "labelSelector": selector}
        affinity = filled(
            nodeAffinity={required: {"nodeSelectorTerms": [{"matchExpressions": rules}]}} if rules else None,
            podAntiAffinity={required: apart} if apart else None,
        )
        pod = filled(
            containers=[{"name": "main", "resources": {"requests": requests}}],
            affinity=affinity or None,
            tolerations=[_toleration(text) for text in texts_of(self.tolerations)] or None,
            topologySpreadConstraints=[
                {"topologyKey": key} | even for key in _topology_keys(self.spread_over)
            ]
            or None,
        )
        merge(pod, self.pod_spec)
        return pod


@dataclass(frozen=True)
class NodePool(Builder):
    """What may be bought, as a source for `load`. With no requirements it allows every offering, spot too.

    Attributes:
        labels: Of its nodes.
        taints: Each as `key=value:Effect`. The value is optional, and the effect `NoSchedule` by default.
        limits: On the summed capacity of its nodes, and on `nodes`.
        consolidate_after: Seconds, a timedelta, text such as `10m`, or `Never`.
        expire_after: Likewise.
        node_class: The name of a NodeClass among the other sources.
        spec: A merge patch for the NodePool's `spec`, for all else.
    """

    __module__ = "nodesmith"

    name: str = "default"
    requirements: Rules | None = None
    _: KW_ONLY
    labels: Mapping[str, str] = field(default_factory=dict)
    taints: str | Sequence[str] | None = None
    limits: Mapping[str, Quantity] | None = None
    weight: int | None = None
    consolidate_after: Duration | None = None
    consolidation_policy: ConsolidationPolicy | None = None
    expire_after: Duration | None = None
    node_class: str | None = None
    spec: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        object.__setattr__(self, "requirements", Requirements(self.requirements))
        self.to_dict()  # A bad setting fails where it was written.

    def to_dict(self) -> Json:
        """The manifest."""
        node = filled(
            requirements=Requirements(self.requirements).to_list(),
            nodeClassRef=None if self.node_class is None else {"name": self.node_class},
        )
        spec = {
            "template": filled(metadata={"labels": dict(self.labels)} if self.labels else None, spec=node)
        }
        settings = settings_patch(
            self.limits,
            self.weight,
            self.taints,
            self.consolidate_after,
            self.consolidation_policy,
            self.expire_after,
        )
        merge(spec, settings)
        merge(spec, self.spec)
        return {
            "apiVersion": "karpenter.sh/v1",
            "kind": "NodePool",
            "metadata": {"name": self.name},
            "spec": spec,
        }


@dataclass(frozen=True)
class InstanceType(Builder):
    """A kind of machine and its prices, for the list that `load` takes as `instance_types`.

    Attributes:
        price: An hour, on demand: one for all `zones`, or a dict by zone. None if it is not sold so.
        spot_price: Likewise.
        resources: Its other capacity: `{"nvidia.com/gpu": 1, "pods": 58}`.
        allocatable: By default the capacity, less 100m of CPU and 10Mi of memory.
    """

    __module__ = "nodesmith"
    _is_manifest = False

    name: str
    _: KW_ONLY
    cpu: Quantity
    memory: Quantity
    price: float | Mapping[str, float] | None = None
    spot_price: float | Mapping[str, float] | None = None
    zones: str | Sequence[str] = ("zone-a", "zone-b", "zone-c")
    arch: str = "amd64"
    resources: Mapping[str, Quantity] = field(default_factory=dict)
    allocatable: Mapping[str, Quantity] | None = None
    labels: Mapping[str, str] | None = None

    def __post_init__(self) -> None:
        if not self.to_dict()["offerings"]:
            raise ValueError(f"the instance type {self.name!r} needs a price or a spot_price in some zone")

    def to_dict(self) -> Json:
        """Its entry in an instance-type file."""
        return filled(
            name=self.name,
            architecture=self.arch,
            resources={"cpu": self.cpu, "memory": self.memory, **self.resources},
            allocatable=self.allocatable,
            labels=self.labels,
            offerings=[*self._offerings("on-demand", self.price), *self._offerings("spot", self.spot_price)],
        )

    def _offerings(self, capacity_type: str, price: float | Mapping[str, float] | None) -> Iterable[Json]:
        if price is None:
            return []
        by_zone = price if isinstance(price, Mapping) else dict.fromkeys(texts_of(self.zones), price)
        return ({"capacityType": capacity_type, "zone": zone, "price": own} for zone, own in by_zone.items())


def _topology_keys(names: str | Sequence[str]) -> list[str]:
    return [_TOPOLOGY_KEYS.get(name, name) for name in texts_of(names)]


def _toleration(text: str) -> Json:
    taint = taint_of(text)
    if ":" not in text:
        del taint["effect"]
    return taint | {"operator": "Equal" if "value" in taint else "Exists"}
