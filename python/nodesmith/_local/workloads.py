"""Puts manifests into the local cluster, and adds what they need to get nodes there."""

import json
from collections.abc import Sequence
from pathlib import Path

from nodesmith._local.api import Object
from nodesmith._local.control_plane import ControlPlane, file_flag
from nodesmith._local.errors import ClusterError

SAMPLE = Path(__file__).with_name("demo_workloads.yaml")
_POOL = Path(__file__).with_name("demo_pool.yaml")
_KWOK_CLASS = "KWOKNodeClass"


def apply(plane: ControlPlane, paths: Sequence[str], stdin: str = "") -> None:
    """Raises ValueError for an error in the manifests."""
    files = ["--recursive", *map(file_flag, paths)]
    try:
        _create_namespaces(plane, files, stdin)
        plane.kubectl("apply", *files, stdin=stdin)
    except ClusterError as error:
        plane.check_running()
        raise ValueError(str(error)) from None
    if not plane.api.items("karpenter.sh/v1", "NodePool"):
        plane.kubectl("apply", file_flag(_POOL))
    _create_node_classes(plane)


def _create_namespaces(plane: ControlPlane, files: Sequence[str], stdin: str) -> None:
    listing = plane.kubectl("apply", "--dry-run=client", "--output=json", *files, stdin=stdin)
    document = json.loads(listing)
    named = {obj["metadata"].get("namespace") or "default" for obj in document.get("items", [document])}
    for name in named - _names(plane.api.items("v1", "Namespace")):
        plane.api.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})
        plane.wait_for_namespace(name)


def _create_node_classes(plane: ControlPlane) -> None:
    version = "karpenter.kwok.sh/v1alpha1"
    for pool in plane.api.items("karpenter.sh/v1", "NodePool"):
        reference = pool["spec"]["template"]["spec"]["nodeClassRef"]
        if reference.get("kind", _KWOK_CLASS) != _KWOK_CLASS:
            raise ValueError(
                f"NodePool {pool['metadata']['name']}: nodeClassRef.kind is {reference['kind']}, but the demo"
                f" has only simulated machines: refer to a {_KWOK_CLASS}, or leave the pool out"
            )
        if reference["name"] not in _names(plane.api.items(version, _KWOK_CLASS)):
            plane.api.create(
                {"apiVersion": version, "kind": _KWOK_CLASS, "metadata": {"name": reference["name"]}}
            )


def _names(objects: list[Object]) -> set[str]:
    return {obj["metadata"]["name"] for obj in objects}
