"""EC2's prices: through the account where there are credentials, else from the public price list."""

import csv
import io
import re
from collections.abc import Iterator

from nodesmith._errors import InputError
from nodesmith._prices.aws_account import LINUX_ON_DEMAND, Account, Unavailable
from nodesmith._prices.records import Listing, OnProgress
from nodesmith._prices.web import Api, StatusError, chosen_endpoint, reading_replies

_QUERY_SOURCE = "AWS's Price List API"
_FILE_SOURCE = "AWS's public price list"
_FILE_ENDPOINT = "https://pricing.us-east-1.amazonaws.com"
_NO_SPOT = "spot prices were not refreshed"
_MEGABYTE = 10**6


def fetch(region: str, endpoint: str | None, on_progress: OnProgress) -> Listing:
    if region.startswith("cn-"):
        raise InputError(f"{region} is priced in yuan, and nodesmith keeps prices in US dollars")
    try:
        account = Account(region, endpoint, on_progress)
    except Unavailable as reason:
        on_demand = _from_file(region, endpoint, on_progress)
        return Listing(_FILE_SOURCE, on_demand, {}, (f"{_NO_SPOT}: {reason}",))

    notes = []
    try:
        source, on_demand = _QUERY_SOURCE, account.on_demand_prices()
    except Unavailable as reason:
        notes.append(f"read the public price list, which is slower: {reason}")
        source, on_demand = _FILE_SOURCE, _from_file(region, endpoint, on_progress)
    try:
        # A region that sells nothing has no EC2 endpoint to ask.
        spot = account.spot_prices() if on_demand else {}
    except Unavailable as reason:
        notes.append(f"{_NO_SPOT}: {reason}")
        spot = {}
    return Listing(source, on_demand, spot, tuple(notes))


def _from_file(region: str, endpoint: str | None, on_progress: OnProgress) -> dict[str, float]:
    """The file has hundreds of megabytes, so it is read as it arrives."""
    endpoint = chosen_endpoint(endpoint, ["AWS_ENDPOINT_URL_PRICING", "AWS_ENDPOINT_URL"], _FILE_ENDPOINT)
    api = Api(_FILE_SOURCE, endpoint, on_progress)
    path = f"/offers/v1.0/aws/AmazonEC2/current/{region}/index.csv"
    try:
        with reading_replies(_FILE_SOURCE), api.download(path) as reply:
            reply.raw.decode_content, reply.raw.auto_close = True, False
            size = int(reply.headers.get("Content-Length", 0)) // _MEGABYTE

            def lines() -> Iterator[str]:
                for number, line in enumerate(io.TextIOWrapper(reply.raw, "utf-8-sig", newline="")):
                    if number % 2000 == 0:
                        read = f"{reply.raw.tell() // _MEGABYTE:,}" + (f" of {size:,}" if size else "")
                        on_progress(f"Reading {_FILE_SOURCE}: {read} MB")
                    yield line

            return _on_demand_prices(csv.reader(lines(), strict=True))
    except StatusError as error:
        if error.status == 404:
            return {}
        raise


def _on_demand_prices(rows: Iterator[list[str]]) -> dict[str, float]:
    # A few rows about the file come before the header.
    header = [_key(name) for name in next((row for row in rows if row[:1] == ["SKU"]), [])]
    wanted = {**LINUX_ON_DEMAND, "TermType": "OnDemand", "Unit": "Hrs", "Currency": "USD"}
    tests = [(header.index(_key(name)), value) for name, value in wanted.items()]
    name, price = header.index("instancetype"), header.index("priceperunit")
    prices = {}
    for row in filter(None, rows):
        if len(row) != len(header):
            raise ValueError("a row is cut short")
        if all(row[column] == value for column, value in tests) and float(row[price]) > 0:
            prices[row[name]] = float(row[price])
    return prices


def _key(attribute: str) -> str:
    """The same for the API's `preInstalledSw` and the file's `Pre Installed S/W`."""
    return re.sub("[^a-z]", "", attribute.lower())
