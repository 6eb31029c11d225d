"""What a cloud's API gave, and what is kept of it."""

import datetime
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from nodesmith._base.text import counted

OnProgress = Callable[[str], None]


class PriceError(Exception):
    """A cloud's prices could not be fetched, or cannot be right. Those in use stay as they were."""

    __module__ = "nodesmith"


@dataclass(frozen=True)
class Price:
    """US dollars an hour for one instance type, with Linux.

    Attributes:
        on_demand: With no discount for commitments or sustained use.
        spot: One price for the whole region, or None if none was fetched.
    """

    __module__ = "nodesmith"

    on_demand: float
    spot: float | None = None


@dataclass(frozen=True, repr=False)
class RegionPrices:
    """The refreshed prices of one region.

    Attributes:
        cloud: `aws`, `azure` or `gcp`.
        region: As the cloud spells it.
        source: The API that gave them.
        date: When they were fetched, in UTC.
        spot_date: The same for spot prices, or None if none were fetched.
        prices: By instance type.
        notes: What the update had to do without, and how to get it.
    """

    __module__ = "nodesmith"

    cloud: str
    region: str
    source: str
    date: datetime.date
    spot_date: datetime.date | None
    prices: Mapping[str, Price]
    notes: tuple[str, ...] = field(default=(), compare=False)

    @property
    def spot_count(self) -> int:
        """How many of the types have a spot price."""
        return sum(price.spot is not None for price in self.prices.values())

    def __repr__(self) -> str:
        return f"<RegionPrices: {counted(len(self.prices), 'type')} in {self.region} on {self.date}>"


class Listing(NamedTuple):
    """Hourly prices by instance type, not yet checked."""

    source: str
    on_demand: Mapping[str, float]
    spot: Mapping[str, float]
    notes: tuple[str, ...] = ()
