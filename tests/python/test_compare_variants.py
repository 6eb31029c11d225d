"""Paired differences over seeds, and a ranking that puts undone work last."""

import io

import pandas
import pytest

import nodesmith
from nodesmith._base.intervals import mean_interval

NOISE = [100, 300, 200, 500, 400]


@pytest.mark.parametrize(
    ("count", "confidence", "critical"),
    [(2, 0.95, 12.706), (3, 0.95, 4.303), (6, 0.99, 4.032), (11, 0.9, 1.812), (121, 0.95, 1.980)],
)
def test_intervals_follow_the_tables_of_students_t(count, confidence, critical):
    values = pandas.Series(range(count))
    assert mean_interval(values.tolist(), confidence)[1] - values.mean() == pytest.approx(
        critical * values.sem(), rel=1e-3
    )


def test_pairing_finds_a_difference_far_below_the_noise_of_seeds():
    gains = {"base": [0] * 5, "better": [-1, -2, -1, -2, -1.5], "unsure": [-5, 5, -4, 4, -1]}
    frame = nodesmith.sweep(
        lambda variant, seed: NOISE[seed] + gains[variant][seed], {"variant": list(gains)}, seeds=5
    )
    table = nodesmith.compare_variants(frame).set_index("variant")
    assert table.significant.to_dict() == {"better": True, "unsure": False, "base": False}
    assert list(table.index) == ["better", "unsure", "base"]
    assert table.loc["better", ["pairs", "difference", "low", "high"]].tolist() == pytest.approx(
        [5, -1.5, -2.121, -0.879], abs=1e-3
    )
    assert "may be chance" not in nodesmith.sweep_report(frame)
    assert "may be chance" in nodesmith.sweep_report(frame[frame.variant != "better"])


@pytest.mark.parametrize("undone", ["unschedulable", "unfinished_jobs", "faults", "error"])
def test_a_variant_that_left_work_undone_is_never_ranked_above_one_that_did_it(undone):
    def run(variant, seed):
        shirks = variant == "cheap" and seed == 3
        if shirks and undone == "error":
            raise RuntimeError("stuck")
        return {
            "total_cost": NOISE[seed] / (10 if variant == "cheap" else 1),
            **({undone: 1} if shirks else {}),
        }

    frame = nodesmith.sweep(run, {"variant": ["cheap", "whole"]}, seeds=5)
    table = nodesmith.compare_variants(frame)
    assert table[["variant", "did_all_work", "significant"]].to_numpy().tolist() == [
        ["whole", True, False],
        ["cheap", False, False],
    ]
    assert "it is variant=whole" in nodesmith.sweep_report(frame)


def test_a_frame_that_was_saved_or_repeated_gives_the_same_and_no_variant_vanishes():
    def run(variant, seed):
        return {"makespan": None if variant == "stuck" else NOISE[seed] * len(variant)}

    frame = nodesmith.sweep(run, {"variant": ["stuck", "slow", "ok"]}, seeds=5)
    table = nodesmith.compare_variants(frame)
    assert (table.variant.tolist(), table.attrs["baseline"]) == (["ok", "slow", "stuck"], {"variant": "slow"})
    for other in pandas.concat([frame, frame]), pandas.read_csv(io.StringIO(frame.to_csv())):
        pandas.testing.assert_frame_equal(nodesmith.compare_variants(other), table)
