"""Made-up clusters of any size, for `nodesmith bench`. One family, size and seed always give one cluster."""

import random
from collections.abc import Callable, Iterator

from nodesmith._input.pool_specs import Json
from nodesmith._input.requirements import CAPACITY_TYPE, ZONE

MOST_PODS = 5_000_000

_HOSTNAME = "kubernetes.io/hostname"
_GPU = "nvidia.com/gpu"
_TENANT = "example.com/tenant"
_TENANTS = 12
_INSTANCE_TYPE = "node.kubernetes.io/instance-type"
_REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
_PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"
_NAMED_TYPES = [
    f"{category}{series}.{size}xlarge"
    for category in "mr"
    for series in ("5", "5a", "5d", "5n", "6a", "6i", "6id", "7a", "7i")
    for size in (4, 8, 12)
]


def generate(family: str, pods: int, seed: int) -> Iterator[Json]:
    """The objects of a cluster on EC2 with exactly this many pending pods."""
    yield _object(
        "karpenter.k8s.aws/v1", "EC2NodeClass", "default", {"amiSelectorTerms": [{"alias": "al2023@latest"}]}
    )
    for name, millicores, mebibytes in [("logs", 100, 192), ("metrics", 50, 64), ("network", 25, 48)]:
        template = _template(name, _requests(millicores, mebibytes), tolerations=[{"operator": "Exists"}])
        yield _object("apps/v1", "DaemonSet", name, {"selector": _selector(name), "template": template})
    yield from FAMILIES[family](pods, random.Random(seed))


def _services(pods: int, rng: random.Random) -> Iterator[Json]:
    """Deployments of many sizes, of which about half spread over zones or keep one replica to a node."""
    yield _pool("default")
    for name, replicas in _workloads(pods, rng):
        yield _deployment(name, replicas, _service_requests(rng), **_usual_rules(name, replicas, rng))


def _spot(pods: int, rng: random.Random) -> Iterator[Json]:
    """The same with spot allowed. Some need on-demand, and some split evenly or at 80 to 20."""
    yield _pool("default", capacity_types=("on-demand", "spot"))
    for name, replicas in _workloads(pods, rng):
        kind = rng.choices(["usual", "on-demand", "even", "ratio"], [6, 2, 1, 1])[0]
        rules = _usual_rules(name, replicas, rng) if kind == "usual" else {}
        if kind == "on-demand":
            rules["nodeSelector"] = {CAPACITY_TYPE: "on-demand"}
        if kind == "even":
            rules["topologySpreadConstraints"] = [_spread(name, CAPACITY_TYPE)]
        deployment = _deployment(name, replicas, _service_requests(rng), **rules)
        if kind == "ratio":
            ratio = {"nodesmith.io/spread": f"{CAPACITY_TYPE}=spot:80,on-demand:20"}
            deployment["spec"]["template"]["metadata"]["annotations"] = ratio
        yield deployment


def _unique(pods: int, rng: random.Random) -> Iterator[Json]:
    """Bare pods with requests of their own, as an autoscaler that sizes each pod leaves them."""
    yield _pool("default")
    for number in range(pods):
        millicores = round(min(rng.lognormvariate(6, 0.9), 8000)) + 10
        requests = _requests(millicores, round(millicores * rng.uniform(1, 7)))
        yield _object("v1", "Pod", f"task-{number}", _template("task", requests)["spec"])


def _batch(pods: int, rng: random.Random) -> Iterator[Json]:
    """Jobs whose pods are large against the nodes. A third need GPUs, from a tainted pool."""
    yield _pool("default", most_cpus=64)
    yield _pool(
        "gpu", categories=("g", "p"), least_gpu_mib=16384, taints=[{"key": _GPU, "effect": "NoSchedule"}]
    )
    for name, replicas in _workloads(pods, rng):
        cpus = rng.choice([3, 5, 7, 11, 14, 18, 23, 30])
        requests = _requests(cpus * 1000, cpus * rng.choice([1536, 3072, 6144]))
        rules: Json = {"restartPolicy": "Never"}
        if rng.random() < 1 / 3:
            requests[_GPU] = str(rng.choice([1, 1, 1, 2, 4]))
            rules["tolerations"] = [{"key": _GPU, "operator": "Exists"}]
        spec = {
            "parallelism": replicas,
            "completions": replicas,
            "template": _template(name, requests, **rules),
        }
        yield _object("batch/v1", "Job", name, spec)


def _affinity(pods: int, rng: random.Random) -> Iterator[Json]:
    """Rules across workloads: each of most follows the one before it into its zones, or shuns its nodes."""
    yield _pool("default")
    previous = None
    for name, replicas in _workloads(pods, rng):
        rules: Json = {"topologySpreadConstraints": [_spread(name, ZONE)]}
        if previous and rng.random() < 0.7:
            kind, key = rng.choice([("podAffinity", ZONE), ("podAntiAffinity", _HOSTNAME)])
            rules = _pod_rule(kind, previous, key)
        yield _deployment(name, replicas, _service_requests(rng), **rules)
        previous = name


def _tenants(pods: int, rng: random.Random) -> Iterator[Json]:
    """Twelve tainted pools. Two have too low a limit, so priority decides which of their pods are placed."""
    for name, value in [("low", 100), ("high", 1000)]:
        yield {
            "apiVersion": "scheduling.k8s.io/v1",
            "kind": "PriorityClass",
            "metadata": {"name": name},
            "value": value,
        }
    for number in range(_TENANTS):
        tenant = f"tenant-{number}"
        pool = _pool(tenant, taints=[{"key": _TENANT, "value": tenant, "effect": "NoSchedule"}])
        pool["spec"]["template"]["metadata"] = {"labels": {_TENANT: tenant}}
        if number < 2:
            pool["spec"]["limits"] = {"cpu": str(max(8, pods // _TENANTS // 8))}
        yield pool
    for number, (name, replicas) in enumerate(_workloads(pods, rng)):
        tenant = f"tenant-{number % _TENANTS}"
        yield _deployment(
            name,
            replicas,
            _service_requests(rng),
            nodeSelector={_TENANT: tenant},
            tolerations=[{"key": _TENANT, "value": tenant}],
            priorityClassName=rng.choice(["low", "high"]),
            **_usual_rules(name, replicas, rng),
        )


def _fleet(pods: int, rng: random.Random) -> Iterator[Json]:
    """Thousands of Deployments of a few replicas each."""
    yield _pool("default")
    for name, replicas in _workloads(pods, rng, log_median=0.3):
        yield _deployment(name, replicas, _service_requests(rng), **_usual_rules(name, replicas, rng))


def _picky(pods: int, rng: random.Random) -> Iterator[Json]:
    """Every other Deployment names eight instance types of its own."""
    yield _pool("default")
    for number, (name, replicas) in enumerate(_workloads(pods, rng, log_median=0.3)):
        rules: Json = {}
        if number % 2 == 0:
            named = {"key": _INSTANCE_TYPE, "operator": "In", "values": rng.sample(_NAMED_TYPES, 8)}
            rules["affinity"] = {
                "nodeAffinity": {_REQUIRED: {"nodeSelectorTerms": [{"matchExpressions": [named]}]}}
            }
        yield _deployment(name, replicas, _service_requests(rng), **rules)


def _neighbours(pods: int, rng: random.Random) -> Iterator[Json]:
    """Every fourth Deployment follows the one before it onto its nodes, by a rule or by a preference."""
    yield _pool("default")
    previous = ""
    for number, (name, replicas) in enumerate(_workloads(pods, rng, log_median=0.3, most=20)):
        rules = (
            _pod_rule("podAffinity", previous, _HOSTNAME, is_required=rng.random() < 0.5)
            if number % 4 == 3
            else {}
        )
        yield _deployment(name, replicas, _service_requests(rng), **rules)
        previous = name


def _burstable(pods: int, rng: random.Random) -> Iterator[Json]:
    """A pool that also names the category `t`, whose cheap CPUs come with little memory."""
    yield _pool(
        "default", capacity_types=("on-demand", "spot"), categories=("c", "m", "r", "t"), least_generation=3
    )
    for name, replicas in _workloads(pods, rng):
        yield _deployment(name, replicas, _service_requests(rng))


FAMILIES: dict[str, Callable[[int, random.Random], Iterator[Json]]] = {
    "services": _services,
    "spot": _spot,
    "unique": _unique,
    "batch": _batch,
    "affinity": _affinity,
    "tenants": _tenants,
    "fleet": _fleet,
    "picky": _picky,
    "neighbours": _neighbours,
    "burstable": _burstable,
}


def _workloads(
    pods: int, rng: random.Random, *, log_median: float = 2.3, most: int = 2000
) -> Iterator[tuple[str, int]]:
    """Names and replica counts: mostly small, with a long tail."""
    number = 0
    while pods > 0:
        replicas = min(pods, most, 1 + int(rng.lognormvariate(log_median, 1.3)))
        yield f"app-{number}", replicas
        pods -= replicas
        number += 1


def _service_requests(rng: random.Random) -> Json:
    millicores = rng.choices([50, 100, 250, 500, 1000, 2000, 4000], [2, 5, 6, 5, 3, 2, 1])[0]
    return _requests(millicores, max(64, millicores * rng.choice([1, 2, 2, 4, 4, 8])))


def _usual_rules(name: str, replicas: int, rng: random.Random) -> Json:
    draw = rng.random()
    if draw < 0.4:
        return {"topologySpreadConstraints": [_spread(name, ZONE)]}
    if draw < 0.6 and replicas <= 20:
        return _pod_rule("podAntiAffinity", name, _HOSTNAME)
    return {}


def _requests(millicores: int, mebibytes: int) -> Json:
    return {"cpu": f"{millicores}m", "memory": f"{mebibytes}Mi"}


def _selector(name: str) -> Json:
    return {"matchLabels": {"app": name}}


def _spread(name: str, key: str) -> Json:
    return {
        "maxSkew": 1,
        "topologyKey": key,
        "whenUnsatisfiable": "DoNotSchedule",
        "labelSelector": _selector(name),
    }


def _pod_rule(kind: str, name: str, key: str, *, is_required: bool = True) -> Json:
    term = {"topologyKey": key, "labelSelector": _selector(name)}
    terms = {_REQUIRED: [term]} if is_required else {_PREFERRED: [{"weight": 100, "podAffinityTerm": term}]}
    return {"affinity": {kind: terms}}


def _object(api_version: str, kind: str, name: str, spec: Json) -> Json:
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, "spec": spec}


def _template(name: str, requests: Json, **rules: object) -> Json:
    resources = {"requests": requests}
    if _GPU in requests:
        resources["limits"] = {_GPU: requests[_GPU]}
    container = {"name": "main", "image": "example.com/app", "resources": resources}
    return {"metadata": {"labels": {"app": name}}, "spec": {"containers": [container], **rules}}


def _deployment(name: str, replicas: int, requests: Json, **rules: object) -> Json:
    spec = {"replicas": replicas, "selector": _selector(name), "template": _template(name, requests, **rules)}
    return _object("apps/v1", "Deployment", name, spec)


def _pool(
    name: str,
    *,
    capacity_types: tuple[str, ...] = ("on-demand",),
    categories: tuple[str, ...] = ("c", "m", "r"),
    least_generation: int = 4,
    most_cpus: int = 192,
    least_gpu_mib: int = 0,
    taints: list[Json] | None = None,
) -> Json:
    requirements = [
        {"key": "kubernetes.io/arch", "operator": "In", "values": ["amd64"]},
        {"key": CAPACITY_TYPE, "operator": "In", "values": capacity_types},
        {"key": "karpenter.k8s.aws/instance-category", "operator": "In", "values": categories},
        {
            "key": "karpenter.k8s.aws/instance-generation",
            "operator": "Gt",
            "values": [str(least_generation - 1)],
        },
        {"key": "karpenter.k8s.aws/instance-cpu", "operator": "Lt", "values": [str(most_cpus + 1)]},
    ]
    if least_gpu_mib:
        key = "karpenter.k8s.aws/instance-gpu-memory"
        requirements.append({"key": key, "operator": "Gt", "values": [str(least_gpu_mib - 1)]})
    node_class = {"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": "default"}
    node = {"requirements": requirements, "taints": taints or [], "nodeClassRef": node_class}
    return _object("karpenter.sh/v1", "NodePool", name, {"template": {"spec": node}})
