"""Fetches a region's prices, and keeps them only if they can be right."""

import contextlib
import datetime
import statistics
from collections.abc import Callable

from nodesmith._base.text import counted
from nodesmith._errors import InputError
from nodesmith._prices import cache
from nodesmith._prices.records import Listing, OnProgress, Price, PriceError, RegionPrices
from nodesmith._prices.regions import cloud_of

_FEWEST_TYPES = 20  # The smallest regions sell several times as many.
_LEAST_PRICE, _MOST_PRICE = 1e-4, 1e4
_MOST_CHANGE = 2  # Of the median type's price. More is a change of unit or currency, not of prices.
_LEAST_SPOT_SHARE = 0.01  # Every cloud's discount stops near 90%.


def update_prices(
    region: str,
    *,
    cloud: str | None = None,
    endpoint: str | None = None,
    on_progress: Callable[[str], None] | None = None,
) -> RegionPrices:
    """Refreshes a region's prices from its cloud's own API. Whatever is loaded afterwards uses them.

    Args:
        region: Such as `eu-west-1`, `westeurope` or `us-central1`.
        cloud: `aws`, `azure` or `gcp`. By default it follows from the region's name.
        endpoint: The URL of a mirror of the API, in place of the cloud's.
        on_progress: Called with a line of text after each page, and before each wait.

    Raises:
        InputError: The region or the endpoint is not one, or the cache cannot be written.
        PriceError: The API failed, or its answer cannot be right. The prices in use stay as they were.
    """
    cloud = cloud_of(region, cloud)
    listing = _fetch(cloud, region, endpoint, on_progress or (lambda _: None))
    if not listing.on_demand:
        raise PriceError(f"{listing.source} has no prices for {region}; is that a region's name?")
    today = datetime.datetime.now(datetime.timezone.utc).date()
    prices = _prices_of(listing)
    spot_date = today if any(price.spot for price in prices.values()) else None
    fresh = RegionPrices(cloud, region, listing.source, today, spot_date, prices, listing.notes)
    _check(fresh)
    cache.write(fresh)
    return fresh


def _fetch(cloud: str, region: str, endpoint: str | None, on_progress: OnProgress) -> Listing:
    from nodesmith._prices import aws, azure, gcp  # requests is slow to import.

    fetch = {"aws": aws.fetch, "azure": azure.fetch, "gcp": gcp.fetch}[cloud]
    return fetch(region, endpoint, on_progress)


def _prices_of(listing: Listing) -> dict[str, Price]:
    prices = {}
    for name, on_demand in listing.on_demand.items():
        if not _LEAST_PRICE <= on_demand <= _MOST_PRICE:
            raise PriceError(f"{listing.source} gives {name} the price ${on_demand:g}, which cannot be right")
        spot = round(listing.spot.get(name, 0), 6)
        on_demand = round(on_demand, 6)
        prices[name] = Price(on_demand, spot if _LEAST_SPOT_SHARE <= spot / on_demand <= 1 else None)
    return prices


def _check(fresh: RegionPrices) -> None:
    only = f"{fresh.source} lists only {counted(len(fresh.prices), 'type')} in {fresh.region}"
    if len(fresh.prices) < _FEWEST_TYPES:
        raise PriceError(f"{only}, which cannot be all")
    earlier = None
    with contextlib.suppress(InputError):  # An update is how a damaged file is mended.
        earlier = cache.read(cache.file_of(fresh.cloud, fresh.region))
    if earlier is None:
        return
    way_out = f"if that is right, first run `nodesmith prices remove --region {fresh.region}`"
    if 2 * len(fresh.prices) < len(earlier.prices):
        raise PriceError(f"{only}, against {len(earlier.prices):,} on {earlier.date}; {way_out}")
    changes = [
        fresh.prices[name].on_demand / price.on_demand
        for name, price in earlier.prices.items()
        if name in fresh.prices and price.on_demand > 0
    ]
    if not 1 / _MOST_CHANGE <= (change := statistics.median(changes or [1])) <= _MOST_CHANGE:
        raise PriceError(f"{fresh.source} gives {change:.3g} times the prices of {earlier.date}; {way_out}")
