"""`nodesmith catalog`."""

import json
import math
import re
import sys
from argparse import Namespace
from collections.abc import Callable
from typing import Any

from nodesmith import _engine
from nodesmith._base.text import counted
from nodesmith._base.worker import run_stoppable
from nodesmith._cli import status, steps
from nodesmith._cli.messages import say, say_notices
from nodesmith._engine import Catalog, CatalogRow
from nodesmith._input.fetch import fetch
from nodesmith._input.requirements import ARCH, CAPACITY_TYPE
from nodesmith._input.settings import ReadSettings
from nodesmith._problem import notices_from
from nodesmith._render.terminal.layout import ACCELERATORS, Row, Terminal

_CAPACITY_TYPES = ("on-demand", "spot", "reserved")


def run(args: Namespace) -> int:
    catalog = _load(args)
    say_notices(notices_from(catalog.notices))
    catalog = catalog.filtered(_filter_of(args))
    rows = catalog.rows()
    if not rows:
        say("warning", "no instance type passes the filters")
    if args.output == "json":
        sys.stdout.buffer.write(catalog.export())
    elif rows:
        _print_table(catalog, sorted(sorted(rows, key=_ORDERS["name"]), key=_ORDERS[args.sort]))
    return status.DONE


def _load(args: Namespace) -> Catalog:
    if args.from_aws:
        if args.instance_types is not None or args.provider not in (None, "ec2"):
            raise ValueError("--from-aws is a catalog of its own; drop --instance-types and --provider")
        if args.region or args.discounts:
            raise ValueError("--from-aws takes the region from AWS_REGION; drop --region and --discount")
        return _fetch_from_aws(args.zones or [])
    if args.instance_types is not None and args.provider:
        raise ValueError("give --provider or --instance-types, not both")
    if (args.zones or args.region) and (args.instance_types is not None or args.provider == "kwok"):
        raise ValueError(
            "--region and --zones are for a cloud's catalog; "
            "filter others with -l topology.kubernetes.io/zone=ZONE"
        )
    if args.instance_types is None:
        request = _engine.LoadRequest()
        ReadSettings(
            zones=args.zones or [], region=args.region or "", discounts=args.discounts
        ).apply_prices_to(request)
        return _engine.load_built_in_catalog(args.provider or "", request)
    if args.discounts:
        raise ValueError("--discount does not change a file's catalog here; give it to plan")
    source = steps.source_at(args.instance_types)
    return run_stoppable(lambda: _engine.load_catalog_file(*source), stop=lambda: None)


def _fetch_from_aws(zones: list[str]) -> Catalog:
    warnings, _, export = fetch("aws-catalog", *zones).partition(b"\n")
    for warning in json.loads(warnings):
        say("warning", warning)
    return _engine.load_catalog_file(b"the AWS account", export)


def _filter_of(args: Namespace) -> _engine.CatalogFilter:
    wanted = _engine.CatalogFilter()
    wanted.names = args.patterns
    wanted.most_price = args.max_price
    for key, allowed in [(ARCH, args.arch), (CAPACITY_TYPE, args.capacity_type), *args.labels]:
        if allowed:
            wanted.require_label(key, allowed)
    for resource, least in args.least:
        wanted.require_capacity(resource, least)
    return wanted


def _by_family_and_size(row: CatalogRow) -> tuple[str, int, int]:
    family = re.split(r"\.|-\d", row.name)[0]
    return family, row.capacity.get("cpu", 0), row.capacity.get("memory", 0)


def _by_price(row: CatalogRow) -> float:
    """The first price that the row shows."""
    return next((row.prices[kind] for kind in _CAPACITY_TYPES if kind in row.prices), math.inf)


_ORDERS: dict[str, Callable[[CatalogRow], Any]] = {
    "name": _by_family_and_size,
    "price": _by_price,
    "cpu": lambda row: row.capacity.get("cpu", 0),
    "memory": lambda row: row.capacity.get("memory", 0),
}


def _print_table(catalog: Catalog, rows: list[CatalogRow]) -> None:
    offered = {kind for row in rows for kind in row.prices}
    kinds = [kind for kind in _CAPACITY_TYPES if kind in offered] + sorted(
        offered.difference(_CAPACITY_TYPES)
    )

    def cells(row: CatalogRow) -> list[str]:
        capacity, prices = row.capacity, row.prices
        return [
            row.name,
            row.architecture,
            f"{capacity.get('cpu', 0) / 1000:g}",
            f"{capacity.get('memory', 0) / 2**30:,.1f}",
            str(capacity.get("pods", 0)),
            str(sum(capacity.get(name, 0) for name in ACCELERATORS) or "-"),
            *(
                f"{'~' * (kind in row.estimated)}{prices[kind]:.4f}" if kind in prices else "-"
                for kind in kinds
            ),
        ]

    terminal = Terminal()
    header = ["TYPE", "ARCH", "CPU", "MEM GiB", "PODS", "GPU", *(kind.upper() for kind in kinds)]
    terminal.table(header, (Row(cells(row)) for row in rows), text_columns=2)
    terminal.line()
    facts = [Row(["Types", f"{counted(len(rows), 'type')}, each with its capacity and its lowest $ an hour"])]
    if catalog.price_note:
        facts.append(Row(["Prices", catalog.price_note]))
    if any(row.estimated for row in rows):
        facts.append(Row(["", "~ marks an estimate"]))
    terminal.facts(facts)
