"""Reading CRDs, and swapping Karpenter's in for ours."""

import contextlib

import yaml

from nodesmith._local.api import ApiError
from nodesmith._local.control_plane import CRDS
from shared_data import SHARED

KARPENTER_CRDS = SHARED / "data" / "karpenter-crds"


def read_crds(folder):
    crds = [yaml.safe_load(path.read_text()) for path in folder.glob("*.yaml")]
    return {crd["spec"]["names"]["kind"]: crd for crd in crds}


@contextlib.contextmanager
def karpenter_crds(plane):
    """Puts Karpenter's CRDs in the place of ours for a while. The objects stay, as in a real swap."""
    _swap_in(plane, KARPENTER_CRDS)
    try:
        yield
    finally:
        _swap_in(plane, CRDS)


def _swap_in(plane, folder):
    """The API server takes up CRDs in order, so all are in force once the last one, NodePool, is."""
    crds = read_crds(folder)
    for kind in sorted(crds, key=lambda kind: kind == "NodePool"):
        path = f"/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{crds[kind]['metadata']['name']}"
        change = [{"op": "replace", "path": "/spec", "value": crds[kind]["spec"]}]
        plane.api.request("PATCH", path, change, "application/json-patch+json")
    plane.wait_for("the CRDs to be in force", lambda: _takes_a_name_alone(plane.api) == (folder == CRDS))


def _takes_a_name_alone(api):
    spec = {"template": {"spec": {"nodeClassRef": {"name": "default"}, "requirements": []}}}
    pool = {"apiVersion": "karpenter.sh/v1", "kind": "NodePool", "metadata": {"name": "probe"}, "spec": spec}
    try:
        return bool(api.create(pool, dry_run=True))
    except ApiError:
        return False
