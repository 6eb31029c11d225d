"""The settings of `load`, and of the flags that stand for them."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from nodesmith import _engine
from nodesmith._base.files import price_folder
from nodesmith._base.text import printable
from nodesmith._errors import require_one_of
from nodesmith._input.sources import Source, single_source

DISCOUNTED = ("on-demand", "spot")


class ReadSettings(NamedTuple):
    """What a problem is made of, besides manifests."""

    instance_types: Source | None = None
    zones: Sequence[str] = ()
    scheduler_config: Source | None = None
    at_peak: bool = False
    rolls_out: bool = False
    editable: bool = False
    region: str = ""
    discounts: Sequence[tuple[str, float]] = ()  # Each is a capacity type and a percentage.

    def apply_prices_to(self, request: _engine.LoadRequest) -> None:
        request.region = self.region
        request.zones = list(self.zones)
        request.set_price_folder(os.fsencode(price_folder()))
        for capacity_type, percent in dict(self.discounts).items():
            request.add_price_factor(capacity_type, round(1 - percent / 100, 12))


def settings_of(
    instance_types: object,
    region: str | None,
    zones: str | Iterable[str] | None,
    discount: float | Mapping[str, float] | None,
    scheduler_config: object,
    replicas: str,
) -> ReadSettings:
    require_one_of("replicas", replicas, ("min", "max"))
    return ReadSettings(
        None if instance_types is None else single_source(instance_types, "<instance_types>"),
        split_list(zones) if isinstance(zones, str) else list(zones or []),
        None if scheduler_config is None else single_source(scheduler_config, "<scheduler_config>"),
        at_peak=replicas == "max",
        editable=True,
        region=region_named(region or ""),
        discounts=_discounts(discount),
    )


def region_named(text: str) -> str:
    """Azure's portal shows `West Europe`, for one."""
    return "".join(printable(text).lower().split())


def _discounts(discount: float | Mapping[str, float] | None) -> list[tuple[str, float]]:
    if discount is None:
        return []
    by_type = discount if isinstance(discount, Mapping) else {"on-demand": discount}
    for capacity_type, percent in by_type.items():
        require_one_of("discount", capacity_type, DISCOUNTED)
        if not 0 <= percent < 100:
            raise ValueError(f"discount must be a percentage from 0 to below 100, not {percent}")
    return list(by_type.items())


def split_list(text: str) -> list[str]:
    """`a,b`, `a, b` and `a b` are the same list."""
    return text.replace(",", " ").split()
