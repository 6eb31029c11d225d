"""`nodesmith prices`."""

from argparse import Namespace

from nodesmith._base.files import price_folder
from nodesmith._base.text import counted
from nodesmith._cli import status
from nodesmith._cli.messages import Progress, say
from nodesmith._cli.output import print_document
from nodesmith._errors import InputError
from nodesmith._prices import PriceError, RegionPrices, cache, update_prices
from nodesmith._prices.regions import cloud_of
from nodesmith._render.terminal.layout import Row, Terminal


def run(args: Namespace) -> int:
    return {"update": _update, "list": _list, "remove": _remove}[args.action](args)


def _update(args: Namespace) -> int:
    clouds = {region: cloud_of(region, args.cloud) for region in args.regions}
    if args.endpoint and len(set(clouds.values())) > 1:
        raise InputError("--endpoint is one cloud's, and the regions are of several")
    result = status.DONE
    for region, cloud in clouds.items():
        try:
            with Progress() as progress:
                fresh = update_prices(region, cloud=cloud, endpoint=args.endpoint, on_progress=progress.show)
        except PriceError as error:
            say("error", str(error))
            say("note", f"the prices of {region} stay as they were")
            result = status.FAILED
            continue
        for note in fresh.notes:
            say("note", note)
        types = f"{counted(len(fresh.prices), 'type')}, {fresh.spot_count:,} with a spot price"
        print(f"{region}: {types}, from {fresh.source}")
    return result


def _list(args: Namespace) -> int:
    regions = []
    for file in cache.cached_files():
        try:
            regions.append(cache.read(file))
        except InputError as error:
            say("warning", f"{error}; update or remove {file.stem}")
    if args.output == "json":
        print_document([_summary(entry) for entry in regions], "json")
    elif regions:
        _print_table(regions)
    else:
        print("No region is refreshed, so the built-in prices are used.")
    return status.DONE


def _summary(prices: RegionPrices) -> dict[str, object]:
    return {
        "cloud": prices.cloud,
        "region": prices.region,
        "source": prices.source,
        "date": str(prices.date),
        "spotDate": prices.spot_date and str(prices.spot_date),
        "types": len(prices.prices),
        "spotTypes": prices.spot_count,
        "file": str(cache.file_of(prices.cloud, prices.region)),
    }


def _print_table(regions: list[RegionPrices]) -> None:
    def row(entry: RegionPrices) -> Row:
        dates = [str(entry.date), str(entry.spot_date or "built-in")]
        return Row([entry.cloud, entry.region, *dates, f"{len(entry.prices):,}", f"{entry.spot_count:,}"])

    terminal = Terminal()
    terminal.table(["CLOUD", "REGION", "ON-DEMAND", "SPOT", "TYPES", "WITH SPOT"], map(row, regions), 4)
    terminal.line()
    terminal.facts([Row(["Folder", str(price_folder())])])


def _remove(args: Namespace) -> int:
    files = [file for file in cache.cached_files() if args.all or file.stem in args.regions]
    for region in args.regions or []:
        if region not in {file.stem for file in files}:
            cloud_of(region)
            say("note", f"{region} has no refreshed prices")
    for file in files:
        cache.remove(file)
        print(f"{file.stem}: back to the built-in prices")
    return status.DONE
