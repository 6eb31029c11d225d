import json

import pytest

import nodesmith
from nodesmith._cli.bench_workloads import FAMILIES, generate
from support import deployment, node_pool, run, single_spaced, solve


@pytest.mark.parametrize("pods", [1, 777])
@pytest.mark.parametrize("family", FAMILIES)
def test_a_family_gives_exactly_the_pods_asked_for_without_warnings(family, pods):
    problem = nodesmith.load(generate(family, pods, seed=2))
    assert problem.pending_pod_count == pods
    assert [notice for notice in problem.notices if notice.kind == "warning"] == []


@pytest.mark.parametrize("family", FAMILIES)
def test_only_the_tenants_limits_leave_pods_out(family):
    plan = solve(nodesmith.load(generate(family, 2000, seed=3)))
    assert bool(plan.unschedulable) == (family == "tenants")


def test_the_seed_alone_decides_a_workload():
    assert list(generate("spot", 300, 1)) == list(generate("spot", 300, 1)) != list(generate("spot", 300, 2))


def test_each_strategy_and_thread_count_gets_the_figures_of_its_plan():
    flags = ["--family", "services", "--pods", "200", "--threads", "1,2", "--seed", "4", "-o", "json"]
    results = json.loads(run("bench", *flags).stdout)["results"]

    settings = [(result["strategy"], result["threads"]) for result in results]
    assert settings == [("cheapest", 1), ("cheapest", 2), ("first-fit", 1), ("first-fit", 2)]
    problem = nodesmith.load(generate("services", 200, seed=4))
    for result in results:
        plan = solve(problem, strategy=result["strategy"], seed=4)
        assert (result["hourlyCost"], result["newNodes"]) == (plan.hourly_cost, len(plan.new_nodes))
        assert result["gapPercent"] == pytest.approx(
            100 * (plan.hourly_cost / plan.lower_bound - 1), abs=1e-4
        )
        assert result["podsPerSecond"] == pytest.approx(200 / result["solveSeconds"])
        assert result["peakMemoryMiB"] > 5


def test_a_users_manifests_are_scaled(cluster):
    shop = cluster(node_pool(), deployment("web", 4, "1500m"))

    output = shop.run("bench", "--scale", "0.5,10", "--strategy", "cheapest", "--threads", "1").stdout

    assert max(map(len, output.splitlines())) <= 80
    lines = single_spaced(output)
    assert [line.split(",")[0] for line in lines if "read in" in line] == [
        "input x0.5: 2 pods",
        "input x10: 40 pods",
    ]
    assert [line.split()[5:8] for line in lines if line.startswith("cheapest")] == [
        ["2", "0", "0.200"],
        ["40", "0", "4.000"],
    ]
