"""Running clusters, as manifests that a test may change by hand."""

import json

from support import (
    CAPACITY_TYPE,
    ZONE,
    deployment,
    instance_type,
    manifest,
    node,
    node_pool,
    one_of,
    template,
)

ARCH = "kubernetes.io/arch"
TYPES = [
    instance_type("small", 2, 0.1, 0.04),
    instance_type("large", 8, 0.6, 0.2),
    instance_type("arm", 2, 0.08, 0.03) | {"architecture": "arm64"},
]


def general(*more, arch=("amd64",), capacity=("on-demand",)):
    return node_pool("general", one_of(ARCH, *arch), one_of(CAPACITY_TYPE, *capacity), *more)


def machine(name, zone):
    """A `large` node of the pool `general`."""
    labels = {
        ZONE: zone,
        ARCH: "amd64",
        CAPACITY_TYPE: "on-demand",
        "karpenter.sh/nodepool": "general",
        "karpenter.sh/initialized": "true",
        "node.kubernetes.io/instance-type": "large",
    }
    return node(name, "8", **labels)


def replica(app, suffix, host, owner="Deployment", cpu="1", **metadata):
    body = template(app, cpu, **({"nodeName": host} if host else {}))
    pod = manifest("v1", "Pod", f"{app}-{suffix}", spec=body["spec"])
    owners = [{"kind": owner, "name": app, "controller": True}]
    pod["metadata"] |= body["metadata"] | {"ownerReferences": owners} | metadata
    return pod


def running():
    """By name, so that a test can replace one."""
    objects = [
        general(),
        machine("one", "a"),
        machine("two", "b"),
        deployment("web", 3),
        replica("web", "old", "one", creationTimestamp="2024-01-01T00:00:00Z"),
        replica("web", "new", "two", creationTimestamp="2024-02-01T00:00:00Z"),
        deployment("api", 9, cpu="1500m"),
    ]
    return {item["metadata"]["name"]: item for item in objects}


def save(path, objects):
    path.write_text(json.dumps(list(objects)))
    return path
