"""Which cloud a region belongs to."""

import re
from typing import NamedTuple

from nodesmith._errors import InputError, require_one_of


class _Cloud(NamedTuple):
    title: str
    region: str
    zone_suffix: str
    example: str


_COMPASS = "(?:central|(?:north|south)(?:east|west)?|east|west)"
CLOUDS = {
    "aws": _Cloud("AWS", rf"[a-z]{{2,4}}(?:-gov)?-{_COMPASS}-\d+", "[a-z]", "eu-west-1"),
    "azure": _Cloud("Azure", r"[a-z]{5,}\d?", r"-\d", "westeurope"),
    "gcp": _Cloud("Google Cloud", rf"[a-z]+-{_COMPASS}\d+", "-[a-z]", "us-central1"),
}


def cloud_of(region: str, cloud: str | None = None) -> str:
    """Raises InputError for a zone, and for a name of no region's form, unless its cloud is given."""
    if cloud is not None:
        require_one_of("cloud", cloud, CLOUDS)
    for name, (title, form, zone_suffix, _) in CLOUDS.items():
        if re.fullmatch(form, region):
            if cloud not in (None, name):
                raise InputError(f"{region} is named like a region of {title}, not of {CLOUDS[cloud].title}")
            return name
        if zone := re.fullmatch(f"({form}){zone_suffix}", region):
            raise InputError(f"{region} is a zone; prices are those of its region, {zone[1]}")
    # The name goes into a path and a query.
    if cloud is not None and re.fullmatch(r"[a-z][a-z0-9-]{1,62}", region):
        return cloud
    examples = ", ".join(f"{entry.example} ({entry.title})" for entry in CLOUDS.values())
    raise InputError(f"{region!r} is not a region; they are named like {examples}")
