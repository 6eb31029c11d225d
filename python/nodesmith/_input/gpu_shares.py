"""Fractions of a GPU, which the engine counts in thousandths of a card."""

import contextlib

GPU = "nvidia.com/gpu"
GPU_SHARE = "nodesmith.io/gpu-milli"
WHOLE_GPU = 1000


def as_request(resource: str, quantity: str) -> tuple[str, str]:
    """Turns a fraction of a GPU into a share, and leaves all else as it is."""
    if resource != GPU:
        return resource, quantity
    gpus = 0.0
    with contextlib.suppress(ValueError):  # Whoever reads the quantity says what is wrong with it.
        gpus = float(quantity.removesuffix("m")) / (WHOLE_GPU if quantity.endswith("m") else 1)
    if 0 < gpus < 1:
        return GPU_SHARE, str(min(max(1, round(gpus * WHOLE_GPU)), WHOLE_GPU - 1))
    if gpus > 1 and gpus % 1:
        raise ValueError(f"a pod has whole GPUs or a part of one, not {quantity}")
    return resource, quantity
