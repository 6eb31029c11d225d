"""The files of refreshed prices. The engine's loader reads the same format."""

import datetime
import json
from pathlib import Path
from typing import Any

from nodesmith._base.files import WriteError, price_folder, save
from nodesmith._errors import InputError
from nodesmith._prices.records import Price, RegionPrices
from nodesmith._prices.regions import CLOUDS

_FORMAT_VERSION = 1


def file_of(cloud: str, region: str) -> Path:
    return price_folder() / cloud / f"{region}.json"


def cached_files() -> list[Path]:
    return [file for cloud in CLOUDS for file in sorted((price_folder() / cloud).glob("*.json"))]


def write(prices: RegionPrices) -> None:
    file = file_of(prices.cloud, prices.region)
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise WriteError(f"{file.parent}: cannot be made: {error.strerror}", str(file)) from error
    save(file, f"{json.dumps(_document(prices), indent=1)}\n".encode())


def read(file: Path) -> RegionPrices:
    """Raises InputError if it cannot."""
    try:
        document = json.loads(file.read_bytes())
        if document["formatVersion"] != _FORMAT_VERSION:
            raise InputError(f"{file}: written by another version of nodesmith", str(file))
        return _from_document(document)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"{file}: cannot be read: {error.strerror}", str(file)) from error
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{file}: damaged", str(file)) from error


def remove(file: Path) -> None:
    try:
        file.unlink()
    except OSError as error:
        raise WriteError(f"{file}: cannot be removed: {error.strerror}", str(file)) from error


def _document(prices: RegionPrices) -> dict[str, object]:
    return {
        "formatVersion": _FORMAT_VERSION,
        "cloud": prices.cloud,
        "region": prices.region,
        "source": prices.source,
        "date": prices.date.isoformat(),
        **({"spotDate": prices.spot_date.isoformat()} if prices.spot_date else {}),
        "prices": {
            name: {"onDemand": price.on_demand} | ({"spot": price.spot} if price.spot else {})
            for name, price in sorted(prices.prices.items())
        },
    }


def _from_document(document: dict[str, Any]) -> RegionPrices:
    day = datetime.date.fromisoformat
    return RegionPrices(
        str(document["cloud"]),
        str(document["region"]),
        str(document["source"]),
        day(document["date"]),
        day(document["spotDate"]) if "spotDate" in document else None,
        {
            name: Price(float(entry["onDemand"]), float(entry["spot"]) if "spot" in entry else None)
            for name, entry in document["prices"].items()
        },
    )
