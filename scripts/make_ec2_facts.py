#!/usr/bin/env python3
"""Writes the EC2 facts that the engine embeds, from instance-types.csv and spot-savings.csv.

When the data is newer, update the dates and sources below with it.
"""

from __future__ import annotations

import argparse
import csv
from collections.abc import Callable
from pathlib import Path

Row = dict[str, str]

PROJECT = Path(__file__).resolve().parent.parent
REGION = "us-east-1"
ON_DEMAND_DATE = "2026-07-20"
SPOT_DATE = "2025-06-28"
NONE = "-"

PREAMBLE = f"""\
# Facts about EC2 instance types. Written by scripts/make_ec2_facts.py; do not edit.
#
# Sources, all under the Apache License 2.0:
# - Hardware (2026-07-11), network limits (2026-08-06) and Linux on-demand prices ({ON_DEMAND_DATE}):
#   github.com/aws/karpenter-provider-aws at 1d927085, copyright Amazon.com, Inc. or its affiliates.
# - Zones, usage classes, Nitro Enclaves and disks that are not NVMe: the EC2 replies recorded in
#   moto 5.2.1, github.com/getmoto/moto.
# - Spot savings ({SPOT_DATE}): AWS Spot Instance Advisor, from github.com/alexei-led/spotinfo at 05e93313.
# Nested virtualization is by family, as DescribeInstanceTypes listed it in February 2026.
#
# "{NONE}" is none or unknown. Zones are the last letters of their names. Flags: o on-demand, s spot,
# t encryption in transit, e Nitro Enclaves, n nested virtualization.
"""
NESTING_FAMILIES = {f"{kind}8i{variant}" for kind in "cmr" for variant in ("", "d", "-flex")}


def flags(row: Row) -> str:
    """Only what the sources confirm is set."""
    family = row["name"].split(".")[0]
    held = {
        "o": row["supports_on_demand"] == "true" or bool(row["on_demand_usd_hour"]),
        "s": row["supports_spot"] == "true",
        "t": row["encryption_in_transit"] == "true",
        "e": row["nitro_enclaves"] == "true",
        "n": family in NESTING_FAMILIES and row["bare_metal"] != "true",
    }
    return "".join(letter for letter, holds in held.items() if holds)


def copied(column: str) -> Callable[[Row], str]:
    return lambda row: row[column]


def joined(*columns: str) -> Callable[[Row], str]:
    return lambda row: ":".join(row[column] for column in columns) if row[columns[0]] else ""


# In the order in which engine/catalog/ec2/embedded_facts.cpp reads them.
COLUMNS: dict[str, Callable[[Row], str]] = {
    "name": copied("name"),
    "arch": copied("arch"),
    "vcpus": copied("vcpus"),
    "MiB": copied("memory_mib"),
    "cpu-maker": copied("cpu_manufacturer"),
    "MHz": copied("cpu_clock_mhz"),
    "hypervisor": copied("hypervisor"),
    "flags": flags,
    "ENIs": copied("enis"),
    "IPv4-per-ENI": copied("ipv4_per_eni"),
    "cards": lambda row: row["network_cards"] or "1",
    "ENIs-of-all-cards": lambda row: row["enis_all_cards"] or row["enis"],
    "pod-ENIs": lambda row: row["branch_interfaces"] if row["trunking"] == "true" else "0",
    "EFAs": copied("efa_interfaces"),
    "network-Mbps": copied("network_bandwidth_mbps"),
    "EBS-Mbps": copied("ebs_bandwidth_mbps"),
    "disk-GB": copied("instance_store_gb"),
    "NVMe-GB": copied("local_nvme_gb"),
    "gpu:maker:count:MiB": joined("gpu_name", "gpu_manufacturer", "gpu_count", "gpu_memory_mib"),
    "accelerator:maker:count": joined("accelerator_name", "accelerator_manufacturer", "accelerator_count"),
    "neurons": copied("neuron_devices"),
    "neuron-cores": copied("neuron_cores"),
    "zones": lambda row: "".join(zone.removeprefix(REGION) for zone in row["zones"].split(";")),
    "USD": lambda row: row["on_demand_usd_hour"].rstrip("0").rstrip("."),
    "spot-saving-percent": copied("saving_percent"),
}


def read_rows(path: Path) -> list[Row]:
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def zone_ids(rows: list[Row]) -> list[tuple[str, str]]:
    offered = [row for row in rows if row["zones"]]
    pairs = (zip(row["zones"].split(";"), row["zone_ids"].split(";"), strict=True) for row in offered)
    return sorted({pair for of_row in pairs for pair in of_row})


def facts_text(data: Path) -> str:
    savings = {row["name"]: row["saving_percent"] for row in read_rows(data / "spot-savings.csv")}
    rows = read_rows(data / "instance-types.csv")
    lines = [
        f"@region {REGION}",
        f"@dates {ON_DEMAND_DATE} {SPOT_DATE}",
        *(f"@zone {name} {zone_id}" for name, zone_id in zone_ids(rows)),
        "# " + " ".join(COLUMNS),
    ]
    for row in rows:
        complete = row | {"saving_percent": savings.get(row["name"], "")}
        lines.append(" ".join(cell(complete) or NONE for cell in COLUMNS.values()))
    return PREAMBLE + "\n".join(lines) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=PROJECT.parent / "shared/data/ec2")
    parser.add_argument("--output", type=Path, default=PROJECT / "engine/catalog/ec2/ec2_facts.txt")
    arguments = parser.parse_args()
    arguments.output.write_text(facts_text(arguments.data), encoding="utf-8")


if __name__ == "__main__":
    main()
