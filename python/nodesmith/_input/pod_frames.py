"""A pandas frame of pods, as manifests."""

import warnings
from collections.abc import Iterator, Mapping
from typing import Any

from nodesmith._base.csv import rows_of
from nodesmith._errors import InputError, InputWarning
from nodesmith._input.gpu_shares import GPU, GPU_SHARE, WHOLE_GPU, as_request

# For each column, its resource and the unit of its numbers.
_RESOURCES = {
    "cpu": ("cpu", ""),
    "cpu_milli": ("cpu", "m"),
    "memory": ("memory", ""),
    "memory_mib": ("memory", "Mi"),
    "memory_gib": ("memory", "Gi"),
    "gpu": (GPU, ""),
    "gpus": (GPU, ""),
    "num_gpu": (GPU, ""),
    "ephemeral-storage": ("ephemeral-storage", ""),
}
_SELECTORS = {
    "arch": "kubernetes.io/arch",
    "capacity_type": "karpenter.sh/capacity-type",
    "instance_type": "node.kubernetes.io/instance-type",
    "zone": "topology.kubernetes.io/zone",
}
_OTHERS = ("pod", "name", "namespace", "replicas", "priority", "workload", "pod_class", "gpu_milli")


def manifests_of_frame(frame: Any, source: str) -> Iterator[dict[str, Any]]:
    """One for each row: a Pod, or with `replicas` a Deployment."""
    headings, rows = rows_of(frame)
    columns = [str(heading).strip().lower() for heading in headings]
    resources = {
        name: _RESOURCES.get(name, (name, "")) for name in columns if name in _RESOURCES or "/" in name
    }
    if not resources:
        raise InputError(f"{source}: the frame has no column such as cpu, memory or gpu", source)
    if len({resource for resource, _ in resources.values()}) < len(resources) or len(set(columns)) < len(
        columns
    ):
        raise InputError(f"{source}: two of the columns {', '.join(columns)} say the same", source)
    if ignored := [name for name in columns if name not in (*resources, *_SELECTORS, *_OTHERS)]:
        warnings.warn(f"{source}: ignored the columns {', '.join(ignored)}", InputWarning, stacklevel=2)
    names = set()
    for number, values in enumerate(rows, 1):
        row = {name: _text(value) for name, value in zip(columns, values, strict=True) if value is not None}
        try:
            manifest = _manifest(row, resources, f"pod-{number}")
            if (name := tuple(manifest["metadata"].values())) in names:
                raise ValueError(f"an earlier row has the name {'/'.join(name)}")
        except ValueError as error:
            raise InputError(f"{source}: row {number}: {error}", source, number) from None
        names.add(name)
        yield manifest


def _text(value: object) -> str:
    """A column with a gap holds its whole numbers as floats."""
    return f"{value:.9f}".rstrip("0").rstrip(".") if isinstance(value, float) else str(value).strip()


def _manifest(
    row: Mapping[str, str], resources: Mapping[str, tuple[str, str]], unnamed: str
) -> dict[str, Any]:
    namespace, _, name = (row.get("pod") or row.get("name") or unnamed).rpartition("/")
    metadata = {"namespace": namespace or row.get("namespace") or "default", "name": name}
    requests = dict(
        as_request(resource, row[column] + unit)
        for column, (resource, unit) in resources.items()
        if row.get(column, "0") not in ("0", "")
    )
    # As in Alibaba's trace, where it is the part of the one GPU that is needed.
    if 0 < float(row.get("gpu_milli") or 0) < WHOLE_GPU:
        requests.pop(GPU, None)
        requests[GPU_SHARE] = row["gpu_milli"]
    spec: dict[str, Any] = {
        "containers": [{"name": "main", "resources": {"requests": requests}}],
        "nodeSelector": {label: row[column] for column, label in _SELECTORS.items() if row.get(column)},
    }
    if "priority" in row:
        spec["priority"] = row["priority"]
    if "replicas" not in row:
        return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}
    template = {"metadata": {"labels": {"app": name}}, "spec": spec}
    replicated = {
        "replicas": row["replicas"],
        "selector": {"matchLabels": {"app": name}},
        "template": template,
    }
    return {"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": replicated}
