"""The flags of `nodesmith prices`."""

import argparse

from nodesmith._cli import values

_CLOUDS = ("aws", "azure", "gcp")


def add_price_flags(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True, title="actions", prog=parser.prog)

    def add(name: str, purpose: str) -> argparse.ArgumentParser:
        return actions.add_parser(name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}.")

    update = add("update", "fetch a region's prices from its cloud, and use them from now on")
    _add_regions(update, required=True)
    update.add_argument(
        "--cloud",
        type=values.one_of(_CLOUDS),
        metavar="|".join(_CLOUDS),
        help="default: the one that names its regions so",
    )
    update.add_argument("--endpoint", type=values.filled, metavar="URL", help="a mirror of the price API")

    add("list", "show the refreshed regions, with their dates").add_argument(
        "-o",
        "--output",
        type=values.one_of(["table", "json"]),
        default="table",
        metavar="FORMAT",
        help="table or json (default: table)",
    )

    which = add("remove", "go back to the built-in prices").add_mutually_exclusive_group(required=True)
    _add_regions(which, required=False)
    which.add_argument("--all", action="store_true", help="every refreshed region")


def _add_regions(group: argparse._ActionsContainer, required: bool) -> None:
    group.add_argument(
        "--region",
        dest="regions",
        action="extend",
        required=required,
        type=values.list_of(values.word),
        metavar="NAME,...",
        help="such as eu-west-1, westeurope or us-central1",
    )
