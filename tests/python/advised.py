"""Running clusters with rules that cost money, and the applying of a lever's patches to them."""

import copy
import json

from support import CAPACITY_TYPE, HOSTNAME, ZONE, deployment, instance_type, manifest, node_pool, one_of

ARCH = "kubernetes.io/arch"
INSTANCE_TYPE = "node.kubernetes.io/instance-type"
DO_NOT_DISRUPT = {"karpenter.sh/do-not-disrupt": "true"}
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
# 0.05 an hour for a CPU. Spot is 40% of that, and arm64 80%.
SIZES = {"x2": 2, "x4": 4, "x8": 8, "x16": 16}
TYPES = [
    *(instance_type(name, cpu, cpu / 20, cpu / 50) for name, cpu in SIZES.items()),
    *(instance_type(f"arm{cpu}", cpu, cpu / 25, cpu / 62.5) | {"architecture": "arm64"} for cpu in (2, 8)),
]
# With these, neither spot nor arm64 is a lever.
PLAIN_TYPES = [instance_type(name, cpu, cpu / 20) for name, cpu in SIZES.items()]


def pool(*requirements, name="default", **disruption):
    written = node_pool(name, one_of(ARCH, "amd64"), one_of(CAPACITY_TYPE, "on-demand"), *requirements)
    written["spec"]["disruption"] = disruption
    return written


def machine(name, kind="x8", zone="a", pool="default", **metadata):
    labels = {HOSTNAME: name, ZONE: zone, ARCH: "amd64", CAPACITY_TYPE: "on-demand", INSTANCE_TYPE: kind}
    if pool:
        labels |= {"karpenter.sh/nodepool": pool, "karpenter.sh/initialized": "true"}
    cpu = SIZES.get(kind, 8)
    resources = {"cpu": f"{1000 * cpu - 100}m", "memory": f"{4096 * cpu - 10}Mi", "pods": "110"}
    written = manifest("v1", "Node", name, status={"allocatable": resources})
    written["metadata"] |= {"labels": labels, **metadata}
    return written


def app(name, hosts, cpu="1", namespace="default", annotations=None, **spec):
    """A Deployment, its ReplicaSet, and a pod on each host. None is a replica that has no pod yet."""
    workload = deployment(name, len(hosts), cpu, namespace, **spec)
    template = workload["spec"]["template"]
    if annotations:
        template["metadata"]["annotations"] = annotations

    def owned(api_version, kind, own_name, owner, **fields):
        written = manifest(api_version, kind, own_name, namespace) | copy.deepcopy(fields)
        reference = {"kind": owner["kind"], "name": owner["metadata"]["name"], "controller": True}
        written["metadata"] |= {"name": own_name, "namespace": namespace, "ownerReferences": [reference]}
        return written

    replica_set = owned("apps/v1", "ReplicaSet", f"{name}-rs", workload, spec=workload["spec"])
    pods = [
        owned(
            "v1",
            "Pod",
            f"{name}-{number}",
            replica_set,
            **template | {"spec": template["spec"] | {"nodeName": host}},
        )
        for number, host in enumerate(hosts)
        if host
    ]
    return [workload, replica_set, *pods]


def pdb(name, namespace="default", **spec):
    spec = {"selector": {"matchLabels": {"app": name}}, **(spec or {"maxUnavailable": 0})}
    return manifest("policy/v1", "PodDisruptionBudget", name, namespace, spec=spec)


def apart(name, key=HOSTNAME, required=True):
    term = {"topologyKey": key, "labelSelector": {"matchLabels": {"app": name}}}
    preferred = {"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 1, "podAffinityTerm": term}]}
    return {"podAntiAffinity": {REQUIRED: [term]} if required else preferred}


def recommendation(name, namespace="default", **target):
    spec = {"targetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": name}}
    status = {"recommendation": {"containerRecommendations": [{"containerName": "main", "target": target}]}}
    return manifest(
        "autoscaling.k8s.io/v1", "VerticalPodAutoscaler", name, namespace, spec=spec, status=status
    )


def metrics(pod, namespace="default", **usage):
    containers = [{"name": "main", "usage": usage}]
    return manifest("metrics.k8s.io/v1beta1", "PodMetrics", pod, namespace, containers=containers)


def patched(objects, patches):
    """As RFC 6902 says, from the patches of a lever's document."""
    objects = json.loads(json.dumps(objects))  # Objects may share their parts.
    by_name = {(o["kind"], o["metadata"].get("namespace", ""), o["metadata"]["name"]): o for o in objects}
    for patch in patches:
        for step in patch["operations"]:
            *path, last = (key.replace("~1", "/").replace("~0", "~") for key in step["path"].split("/")[1:])
            parent = by_name[patch["kind"], patch["namespace"], patch["name"]]
            for key in path:
                parent = parent[int(key) if isinstance(parent, list) else key]
            if step["op"] == "test":
                assert parent[last] == step["value"]
            elif step["op"] == "remove":
                del parent[last]
            else:
                assert (last in parent) == (step["op"] == "replace")
                parent[last] = step["value"]
    return objects
