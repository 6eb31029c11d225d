"""The built-in catalogs hold the prices of the tables that they were made from, in every region."""

import csv
import itertools
import subprocess
import sys

import pytest

from nodesmith import _engine
from shared_data import SHARED, needs_shared
from support import ROOT

pytestmark = needs_shared


def rows(path):
    with (SHARED / "data" / path).open(newline="") as file:
        return list(csv.DictReader(file))


def test_the_tables_are_what_the_script_writes(tmp_path):
    subprocess.run([sys.executable, ROOT / "scripts/make_catalog_data.py", "--output", tmp_path], check=True)
    written = list(tmp_path.glob("*/*.txt"))
    assert len(written) == 6
    for file in written:
        assert file.read_bytes() == (ROOT / "engine/catalog" / file.relative_to(tmp_path)).read_bytes()


def offered(provider, region, zones):
    request = _engine.LoadRequest()
    request.region, request.zones = region, zones
    return {row.name: row for row in _engine.load_built_in_catalog(provider, request).rows() if row.prices}


@pytest.mark.parametrize("cloud", ["ec2", "azure", "gcp"])
def test_every_offering_has_the_price_of_its_row(cloud):
    zones = {
        row["region"]: list(filter(None, row["zones"].split(";"))) for row in rows(f"{cloud}/regions.csv")
    }
    never = {
        row["name"]
        for row in rows("azure/vm-sizes.csv")
        if row["karpenter_excludes"] or not row["gpu_count"]  # A size whose GPUs are not known.
    }
    compared = wanted = 0
    for region, group in itertools.groupby(rows(f"{cloud}/prices.csv"), lambda row: row["region"]):
        listed = {row["name"]: row for row in group if row["name"] not in never}
        found = offered(cloud, region, zones[region] + ["0"] * (cloud == "azure"))
        for name, row in found.items():
            columns = {"on-demand": "on_demand_usd_hour", "spot": "spot_usd_hour"}
            assert row.prices == {kind: float(listed[name][columns[kind]]) for kind in row.prices}, (
                region,
                name,
            )
            is_estimate = listed[name].get("on_demand_basis") == "estimated" and "on-demand" in row.prices
            assert row.estimated == ({"on-demand"} if is_estimate else set()), (region, name)
        compared += len(found)
        wanted += len(listed)
    # The rest have no image, or no room for the kubelet's reservations.
    assert compared > 0.97 * wanted
