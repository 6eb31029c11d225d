"""The calls to AWS that need credentials. botocore, an extra, finds those, and signs and retries."""

import contextlib
import datetime
import json
import statistics
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from nodesmith._prices.records import OnProgress, PriceError
from nodesmith._prices.web import ATTEMPTS, CONNECT_SECONDS, READ_SECONDS, check_endpoint, reading_replies

# The attributes that leave one product for each instance type.
LINUX_ON_DEMAND = {
    "operatingSystem": "Linux",
    "tenancy": "Shared",
    "capacitystatus": "Used",
    "preInstalledSw": "NA",
    "licenseModel": "No License required",
    "marketoption": "OnDemand",
    "locationType": "AWS Region",
}
_PRICING_REGION = "us-east-1"  # Its endpoint has the prices of every region.
_REFUSALS = {
    "AccessDenied",
    "AccessDeniedException",
    "AuthFailure",
    "ExpiredToken",
    "ExpiredTokenException",
    "InvalidClientTokenId",
    "OptInRequired",
    "RequestExpired",
    "UnauthorizedOperation",
    "UnrecognizedClientException",
}


class Unavailable(Exception):  # noqa: N818 - Not an error: the update goes on without.
    """There are no credentials, or they do not allow the call."""


class Account:
    def __init__(self, region: str, endpoint: str | None, on_progress: OnProgress) -> None:
        try:
            import botocore.exceptions
            import botocore.session
        except ImportError:
            raise Unavailable("they need AWS credentials, and `pip install 'nodesmith[aws]'`") from None

        self._region, self._endpoint, self._on_progress = region, endpoint, on_progress
        self._session = botocore.session.Session()
        on_progress("Looking for AWS credentials")
        try:
            if (credentials := self._session.get_credentials()) is None:
                raise Unavailable("no AWS credentials were found")
            credentials.get_frozen_credentials()  # Assumes the role, or finds that a login has expired.
        except botocore.exceptions.ProfileNotFound as error:
            raise PriceError(str(error)) from None
        except (botocore.exceptions.BotoCoreError, botocore.exceptions.ClientError, ValueError) as error:
            # Its text may quote what a credential process printed.
            raise Unavailable(f"the AWS credentials cannot be loaded ({type(error).__name__})") from None

    def on_demand_prices(self) -> dict[str, float]:
        attributes = {**LINUX_ON_DEMAND, "regionCode": self._region}
        filters = [{"Type": "TERM_MATCH", "Field": key, "Value": value} for key, value in attributes.items()]
        prices: dict[str, float] = {}
        with self._calling("pricing", _PRICING_REGION, "GetProducts") as paginator:
            for page in paginator.paginate(ServiceCode="AmazonEC2", Filters=filters, MaxResults=100):
                for text in page["PriceList"]:
                    prices.update(_hourly_prices(json.loads(text)))
                self._on_progress(f"Reading AWS's on-demand prices: {len(prices):,} types")
        return prices

    def spot_prices(self) -> dict[str, float]:
        """The mean of the zones' latest."""
        quotes = []
        with self._calling("ec2", self._region, "DescribeSpotPriceHistory") as paginator:
            for page in paginator.paginate(
                # The price in force at the start is listed too, however old it is.
                StartTime=datetime.datetime.now(datetime.timezone.utc),
                ProductDescriptions=["Linux/UNIX", "Linux/UNIX (Amazon VPC)"],
                MaxResults=1000,
            ):
                quotes += page["SpotPriceHistory"]
                self._on_progress(f"Reading AWS's spot prices: {len(quotes):,} offerings")
            by_zone: dict[str, dict[str, float]] = defaultdict(dict)
            for quote in sorted(quotes, key=lambda quote: quote["Timestamp"]):
                # Local Zones, such as us-east-1-bos-1a, have prices of their own.
                if (zone := quote["AvailabilityZone"])[:-1] == self._region:
                    by_zone[quote["InstanceType"]][zone] = float(quote["SpotPrice"])
        return {name: statistics.fmean(zones.values()) for name, zones in by_zone.items()}

    @contextlib.contextmanager
    def _calling(self, service: str, region: str, action: str) -> Iterator[Any]:
        from botocore import exceptions, parsers, xform_name
        from botocore.config import Config

        if self._endpoint:
            check_endpoint(self._endpoint, carries_secret=True)
        config = Config(
            retries={"mode": "standard", "total_max_attempts": ATTEMPTS},
            connect_timeout=CONNECT_SECONDS,
            read_timeout=READ_SECONDS,
        )
        call = f"{service}:{action}"
        try:
            with reading_replies(call):
                client = self._session.create_client(
                    service, region, endpoint_url=self._endpoint, config=config
                )
                with contextlib.closing(client):
                    check_endpoint(client.meta.endpoint_url, carries_secret=True)
                    yield client.get_paginator(xform_name(action))
        except exceptions.ClientError as error:
            # Only the code: the message about a wrong signature quotes the session token.
            code = error.response.get("Error", {}).get("Code")
            if code in _REFUSALS:
                raise Unavailable(f"AWS refused {call} ({code})") from None
            raise PriceError(f"{call} failed: {code}") from None
        except parsers.ResponseParserError:
            raise PriceError(f"{call} sent a reply that is cut short, or is not a price list") from None
        except exceptions.BotoCoreError as error:
            raise PriceError(f"{call} failed: {error}") from None


def _hourly_prices(product: Any) -> Iterator[tuple[str, float]]:
    for term in product["terms"].get("OnDemand", {}).values():
        for dimension in term["priceDimensions"].values():
            if dimension["unit"] == "Hrs" and (price := float(dimension["pricePerUnit"].get("USD", 0))) > 0:
                yield product["product"]["attributes"]["instanceType"], price
