"""Azure's Retail Prices API, which needs no account."""

import datetime
import re
from collections.abc import Iterable, Iterator
from typing import Any
from urllib.parse import urlsplit

from dateutil.parser import isoparse

from nodesmith._prices.records import Listing, OnProgress
from nodesmith._prices.web import Api, reading_replies

_SOURCE = "Azure's Retail Prices API"
_ENDPOINT = "https://prices.azure.com"
# These share their `armSkuName` with the Linux machine. Only the product's name tells them apart.
_OTHER_PRODUCT = re.compile(r"\bwin(dows)?\b|cloud ?services|dedicated ?host", re.IGNORECASE)


def fetch(region: str, endpoint: str | None, on_progress: OnProgress) -> Listing:
    api = Api(_SOURCE, endpoint or _ENDPOINT, on_progress)
    with reading_replies(_SOURCE):
        meters = [meter for meter in _meters(api, region, on_progress) if _is_linux_hour(meter, region)]
        on_demand = _in_force(meter for meter in meters if not _is_spot(meter))
        return Listing(_SOURCE, on_demand, _in_force(filter(_is_spot, meters)))


def _meters(api: Api, region: str, on_progress: OnProgress) -> Iterator[Any]:
    wanted = (
        f"serviceName eq 'Virtual Machines' and armRegionName eq '{region}' and priceType eq 'Consumption'"
    )
    query = {"api-version": "2023-01-01-preview", "$filter": wanted}
    count = 0
    # The link names Azure's own host even when a mirror sent it, so only its query is used.
    for page in api.pages("/api/retail/prices", query, _next_query):
        yield from page["Items"]
        count += len(page["Items"])
        on_progress(f"Reading {_SOURCE}: {count:,} meters")


def _next_query(page: Any) -> str | None:
    if not (link := page.get("NextPageLink")):
        return None
    if not (query := urlsplit(str(link)).query):
        raise ValueError("a link to no page")
    return query


def _is_linux_hour(meter: Any, region: str) -> bool:
    return bool(
        meter.get("armSkuName")
        and (meter["type"], meter["armRegionName"]) == ("Consumption", region)
        and (meter["unitOfMeasure"], meter["currencyCode"]) == ("1 Hour", "USD")
        and not _OTHER_PRODUCT.search(meter["productName"])
        and "Low Priority" not in meter["skuName"]
    )


def _is_spot(meter: Any) -> bool:
    return "Spot" in meter["skuName"].split()


def _in_force(meters: Iterable[Any]) -> dict[str, float]:
    """A size may be listed with a past or a coming price too. The latest that has begun holds."""
    now = datetime.datetime.now(datetime.timezone.utc)
    dated = [(isoparse(meter["effectiveStartDate"]), meter) for meter in meters]
    begun = sorted(
        (start, bool(meter.get("isPrimaryMeterRegion")), float(meter["retailPrice"]), meter["armSkuName"])
        for start, meter in dated
        if start <= now
    )
    return {size: price for _, _, price, size in begun if price > 0}
