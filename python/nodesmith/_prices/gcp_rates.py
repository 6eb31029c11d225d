"""A machine type's price from its parts. Google lists cores, memory, GPUs and local SSD, but no types."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from nodesmith._base.text import HOURS_A_MONTH


class MachineType(NamedTuple):
    name: str
    cpus: int
    memory_gib: float
    gpu: str = ""  # As in the label `cloud.google.com/gke-accelerator`.
    gpus: int = 0
    local_ssd_gib: float = 0


# A SKU has no field for what it sells, so its description is cut down to that: in lower case, and without
# these words. "Spot Preemptible N2D AMD Instance Core running in Paris" becomes "n2d core".
_FILLER = re.compile(
    r"^spot preemptible | attached to (spot )?preemptible vms|( running)? in .*"
    r"| (amd|arm|predefined|instance)\b"
)
# What an hour of a core, a GPU or a GiB costs, for a price of 1 in each unit.
_UNITS = {"h": 1, "GiBy.h": 1, "GBy.h": 2**30 / 10**9, "GiBy.mo": 1 / HOURS_A_MONTH}

# Where the SKUs are not named for the family. The first whose SKUs exist holds.
_SERIES = {
    "a3-megagpu": ("a3plus", "a3"),
    "a3-ultragpu": ("a3ultra",),
    "c2-": ("compute optimized",),
    "m1-": ("memory-optimized",),
    "m2-": ("memory-optimized",),
    "m3-": ("m3 memory-optimized",),
    "m4-ultramem-224": ("m4ultramem224",),
}
_M2_PREMIUM = "memory optimized upgrade premium for memory-optimized"
_WHOLE_MACHINES = {"f1-micro": "micro with burstable cpu", "g1-small": "small with 1 vcpu"}
_GPUS = {
    "nvidia-a100-80gb": ("nvidia tesla a100 80gb gpu",),
    "nvidia-h100-mega-80gb": ("nvidia h100 80gb mega gpu", "nvidia h100 80gb plus gpu"),
    "nvidia-rtx-pro-6000": ("rtx 6000 96gb",),
}
# These show the guest more than is paid for.
_PAID_CPUS = {"e2-micro": 0.25, "e2-small": 0.5, "e2-medium": 1}
_PAID_GPUS = {"g4-standard-6": 0.125, "g4-standard-12": 0.25, "g4-standard-24": 0.5}


class Rates:
    """The hourly prices of the parts in one region, for one usage type."""

    def __init__(self, skus: Iterable[Any], usage_type: str) -> None:
        offers = sorted(
            # A SKU for the region alone beats one for its continent.
            (-len(sku["serviceRegions"]), rate, _FILLER.sub("", sku["description"].lower()))
            for sku in skus
            if sku["category"]["usageType"] == usage_type and (rate := _hourly_rate(sku))
        )
        self._rates = {part: rate for _, rate, part in offers}

    def prices(self, machine_types: Iterable[MachineType]) -> dict[str, float]:
        """Without the types of which a part is not sold."""
        prices = {}
        for machine in machine_types:
            costs = [
                next((amount * self._rates[name] for name in names if name in self._rates), None)
                for amount, names in _parts(machine)
            ]
            if None not in costs:
                prices[machine.name] = sum(filter(None, costs))
        return prices


def _parts(machine: MachineType) -> Iterator[tuple[float, Iterable[str]]]:
    """Amounts, each with the names under which it may be sold."""
    name, family = machine.name, machine.name.partition("-")[0]
    if name in _WHOLE_MACHINES:
        yield 1, [_WHOLE_MACHINES[name]]
        return
    series = next((names for start, names in _SERIES.items() if name.startswith(start)), (family,))
    for names in [series, (_M2_PREMIUM,)] if family == "m2" else [series]:
        yield _PAID_CPUS.get(name, machine.cpus), [f"{entry} core" for entry in names]
        yield machine.memory_gib, [f"{entry} ram" for entry in names]
    if machine.gpus:
        usual = f"{machine.gpu.replace('-', ' ')} gpu"
        yield _PAID_GPUS.get(name, machine.gpus), _GPUS.get(machine.gpu, [usual])
    if machine.local_ssd_gib:
        yield machine.local_ssd_gib, [f"{family} local ssd", "ssd backed local storage"]


def _hourly_rate(sku: Any) -> float | None:
    """The last tier's, since an earlier one is a free allowance."""
    if not sku.get("pricingInfo"):
        return None
    expression = sku["pricingInfo"][-1]["pricingExpression"]
    if expression["usageUnit"] not in _UNITS or not expression.get("tieredRates"):
        return None
    price = expression["tieredRates"][-1]["unitPrice"]
    dollars = int(price.get("units", 0)) + int(price.get("nanos", 0)) / 1e9
    return dollars * _UNITS[expression["usageUnit"]] if price["currencyCode"] == "USD" else None
