"""Pools of each cloud, and clusters of node groups as EKS, AKS and GKE label them."""

from advised import ARCH, INSTANCE_TYPE, app
from support import CAPACITY_TYPE, HOSTNAME, ZONE, manifest, node_pool, one_of

CLASSES = {
    "ec2": ("karpenter.k8s.aws/v1", "EC2NodeClass"),
    "auto": ("eks.amazonaws.com/v1", "NodeClass"),
    "azure": ("karpenter.azure.com/v1beta1", "AKSNodeClass"),
    "gcp": ("karpenter.k8s.gcp/v1alpha1", "GCENodeClass"),
}
# The label of a group, a type of 8 CPUs with its on-demand price, the zones, and the label of spot.
MANAGERS = {
    "eks": ("eks.amazonaws.com/nodegroup", "m5.2xlarge", 0.428, "eu-west-1", "abc"),
    "aks": ("kubernetes.azure.com/agentpool", "Standard_D8s_v5", 0.46, "westeurope-", "123"),
    "gke": ("cloud.google.com/gke-nodepool", "e2-standard-8", 0.268046, "us-central1-", "abc"),
}


def cloud_pool(cloud, *requirements, capacity_type="on-demand", **class_spec):
    """A NodePool, and its class."""
    api_version, kind = CLASSES[cloud]
    reference = {"group": api_version.partition("/")[0], "kind": kind, "name": "default"}
    pool = node_pool("default", one_of(CAPACITY_TYPE, capacity_type), *requirements, nodeClassRef=reference)
    return [pool, manifest(api_version, kind, "default", spec=class_spec)]


def member(manager, name, group="main", zone=0, labels=None, **spec):
    key, kind, _, region, zones = MANAGERS[manager]
    resources = {"cpu": "7820m", "memory": "26Gi", "pods": "50"}
    status = {
        "capacity": resources,
        "allocatable": resources,
        "conditions": [{"type": "Ready", "status": "True"}],
    }
    written = manifest("v1", "Node", name, spec=spec, status=status)
    own = {key: group, HOSTNAME: name, INSTANCE_TYPE: kind, ZONE: region + zones[zone], ARCH: "amd64"}
    written["metadata"]["labels"] = own | {"kubernetes.io/os": "linux"} | (labels or {})
    return written


def node_groups(manager, running=True):
    """Three half-empty nodes, and a tainted group of one. Unless they are running, only the workloads."""
    taint = {"key": "team", "value": "data", "effect": "NoSchedule"}
    nodes = [member(manager, f"n{at}", zone=at) for at in range(3)]
    nodes.append(member(manager, "d0", "data", labels={"team": "data"}, taints=[taint]))
    web = app("web", ["n0", "n1", "n2", "n0"], "700m")
    db = app("db", ["d0"], "1", nodeSelector={"team": "data"}, tolerations=[taint])
    return [*nodes, *web, *db] if running else [web[0], db[0]]
