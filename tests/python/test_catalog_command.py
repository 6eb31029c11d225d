import json

import pytest

import nodesmith
from support import EXAMPLE, instance_type, run, single_spaced, solve, without_stats

TYPES = [
    instance_type("b.large", 8, 0.6, spot_price=0.2),
    instance_type("b.small", 2, 0.1, zones=["a"]),
    instance_type("a.gpu", 4, 0.9, **{"nvidia.com/gpu": "2"}) | {"architecture": "arm64"},
]


def listing(*flags):
    lines = single_spaced(run("catalog", "--instance-types", "-", *flags, stdin=json.dumps(TYPES)).stdout)
    return lines[: lines.index("")]


def test_a_row_shows_capacity_and_the_lowest_price_of_each_kind():
    assert listing() == [
        "TYPE ARCH CPU MEM GiB PODS GPU ON-DEMAND SPOT",
        "a.gpu arm64 4 16.0 110 2 0.9000 -",
        "b.small amd64 2 8.0 110 - 0.1000 -",
        "b.large amd64 8 32.0 110 - 0.6000 0.2000",
    ]


@pytest.mark.parametrize(
    ("flags", "names"),
    [
        (["b.*"], ["b.small", "b.large"]),
        (["--arch", "arm64"], ["a.gpu"]),
        (["--capacity-type", "spot"], ["b.large"]),
        (["-l", "topology.kubernetes.io/zone=b,c"], ["a.gpu", "b.large"]),
        (["--min-cpu", "4", "--min-memory", "20Gi"], ["b.large"]),
        (["--min-resource", "nvidia.com/gpu=1"], ["a.gpu"]),
        (["--max-price", "0.15"], ["b.small"]),
        (["--sort", "price"], ["b.small", "b.large", "a.gpu"]),
        (["--sort", "cpu"], ["b.small", "a.gpu", "b.large"]),
    ],
)
def test_flags_filter_and_sort(flags, names):
    assert [line.split()[0] for line in listing(*flags)[1:]] == names


def test_an_empty_result_is_said_aloud():
    done = run("catalog", "no-such-type")
    assert (done.returncode, done.stdout) == (0, "")
    assert "no instance type" in done.stderr


def test_the_ec2_listing_fits_80_columns():
    output = run("catalog").stdout

    assert max(map(len, output.splitlines())) <= 80
    [row] = [line for line in single_spaced(output) if line.startswith("m5.large ")]
    assert row.startswith("m5.large amd64 2 ")
    assert row.endswith(" 29 - 0.0960 0.0416")


def test_the_kwok_catalog_has_144_types():
    assert len(json.loads(run("catalog", "--provider", "kwok", "-o", "json").stdout)) == 144


def test_an_export_fed_back_gives_the_same_plan(tmp_path):
    export = tmp_path / "ec2.json"
    export.write_text(run("catalog", "-o", "json").stdout)

    embedded = solve(nodesmith.load(EXAMPLE))
    exported = solve(nodesmith.load(EXAMPLE, instance_types=export))

    assert without_stats(exported.to_dict()) == without_stats(embedded.to_dict())
