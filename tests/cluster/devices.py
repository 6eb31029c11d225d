"""Builders of the objects of dynamic resource allocation, and a way to put them before kube-scheduler."""

import contextlib

import objects
from objects import HOSTNAME, make

from nodesmith._local.api import ApiError, collection_of, condition
from nodesmith._local.control_plane import wait_for

API = "resource.k8s.io/v1"
DRIVER = "gpu.example.com"


def selectors(*expressions):
    return [{"cel": {"expression": expression}} for expression in expressions]


def device_class(name, *expressions, **spec):
    return make(API, "DeviceClass", name, spec={"selectors": selectors(*expressions), **spec})


def request(name, class_name, *expressions, **fields):
    return {
        "name": name,
        "exactly": {"deviceClassName": class_name, "selectors": selectors(*expressions), **fields},
    }


def claim(name, devices):
    return make(API, "ResourceClaim", name, "default", spec={"devices": devices})


def claim_template(name, devices):
    return make(API, "ResourceClaimTemplate", name, "default", spec={"spec": {"devices": devices}})


def resource_slice(node_name, published):
    """`published` is an entry of an instance type's `resourceSlices`."""
    pool = {"name": node_name, "generation": 1, "resourceSliceCount": 1}
    return make(API, "ResourceSlice", node_name, spec={"nodeName": node_name, "pool": pool, **published})


def pinned_pod(name, node_name, spec):
    return make("v1", "Pod", name, "default", spec={**spec, "nodeSelector": {HOSTNAME: node_name}})


def claiming(*names):
    claims = [{"name": f"claim-{at}", "resourceClaimName": name} for at, name in enumerate(names)]
    return {"containers": [objects.container()], "resourceClaims": claims}


def wait_until_seen(api, name):
    """The scheduler hears of each kind in order, so it knows all once it can use the newest of each."""
    [node] = objects.node(name, {}, {"pods": "1"})
    published = {"driver": "marker.example.com", "devices": [{"name": "marker"}]}
    wanted = claim(name, {"requests": [request("marker", name)]})
    for obj in (node, device_class(name), resource_slice(name, published), wanted):
        api.create(obj)
    pod = api.create(pinned_pod(name, name, claiming(name)))
    wait_for("the scheduler to catch up", lambda: api.read(pod)["spec"].get("nodeName"))


def decision(api, pod):
    """`bound`, or the scheduler's message."""

    def probe():
        now = api.read(pod)
        return "bound" if now["spec"].get("nodeName") else condition(now, "PodScheduled").get("message")

    return wait_for(f"a decision on {pod['metadata']['name']}", probe)


def clear(api):
    api.request("DELETE", collection_of("v1", "Pod", "default"), {"gracePeriodSeconds": 0})
    for obj in api.items(API, "ResourceClaim", "default"):
        with contextlib.suppress(ApiError):
            api.patch(obj, {"metadata": {"finalizers": None}})
    kinds = [(API, "ResourceClaim", "default"), (API, "ResourceSlice"), (API, "DeviceClass"), ("v1", "Node")]
    for kind in kinds:
        api.request("DELETE", collection_of(*kind))
