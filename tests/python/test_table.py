import json

from support import (
    ZONE,
    capacity_buffer,
    deployment,
    instance_type,
    node,
    node_pool,
    run,
    single_spaced,
)

IN_ONE_ZONE = [instance_type("small", 2, 0.1, zones=["a"]), instance_type("large", 8, 0.6, zones=["a"])]


def test_like_nodes_share_a_row_with_their_fullness_and_cost(cluster):
    lines = cluster(node_pool(), deployment("web", 4, "1520m", memory="4Gi"), catalog=IN_ONE_ZONE).table()

    assert lines[:3] == [
        "TYPE ZONE CAPACITY NODES PODS CPU MEM $/HOUR",
        "small a on-demand 4 4 80% 50% 0.400",
        "Total 4 4 80% 50% 0.400",
    ]
    assert "Cost $0.400 an hour, $292.00 a month" in lines
    assert "Pods 4 on 4 new nodes" in lines


def test_the_distance_from_the_bound_is_that_of_the_document(cluster):
    shop = cluster(node_pool(), deployment("web", 4, "1500m"))
    bound = shop.solve(strategy="first-fit").lower_bound

    lines = shop.table("--strategy", "first-fit", strategy="first-fit")

    assert any(line.startswith(f"Bound {0.6 / bound - 1:.1%} above ${bound:.3f};") for line in lines)


def test_compare_prints_both_costs_and_the_saving(cluster):
    lines = cluster(node_pool(), deployment("web", 4, "1500m")).table("--compare")
    assert lines[-3:] == [
        "first-fit 1 0 0.600",
        "cheapest 4 0 0.400",
        "cheapest saves $0.200 an hour, $146.00 a month (33.3%)",
    ]


def test_a_node_cost_has_its_own_line(cluster):
    lines = cluster(node_pool(), deployment("web", 2)).table("--node-cost", "0.01", node_cost=0.01)
    assert "Node cost $0.020 an hour more; in all $0.220 an hour, $160.60 a month" in lines


def test_workloads_that_one_node_holds_are_counted(cluster):
    shop = cluster(
        node_pool(), deployment("web", 2, "100m"), deployment("wide", 2, "1500m"), deployment("one", 1, "10m")
    )
    plan = shop.solve()
    together = sum(sum("web" in pod for pod in bought.pods) == 2 for bought in plan.new_nodes)

    assert any(line.startswith(f"Replicas {together} of 2 replicated workloads") for line in shop.table())
    assert "Replicas 0 of 2 replicated workloads on a single node" in shop.table(
        "--keep-apart", keep_apart=True
    )


def test_unschedulable_pods_are_grouped_by_reason(cluster):
    shop = cluster(node_pool(), deployment("huge", 5, "99"), node("old", "1"), deployment("web"))
    [reason] = {pod.reason for pod in shop.solve().unschedulable}

    lines = shop.table()

    assert lines[0] == "No new nodes."
    assert "Pods 1 on 1 existing node, 5 unschedulable" in lines
    assert f"5 pods {reason} default/huge-0, default/huge-1, default/huge-2 and 2 more" in " ".join(lines)


def test_buffers_have_their_own_lines(cluster):
    lines = cluster(node_pool(), *capacity_buffer("spare", 1, "1"), *capacity_buffer("vast", 2, "99")).table()
    assert "Buffers room is kept for 1 of 3 buffer pods" in lines
    assert "Buffer pods with no room" in lines
    assert "Unschedulable pods" not in lines


def test_rows_beyond_the_fiftieth_are_summed_up(cluster):
    zones = [f"z{number}" for number in range(53)]
    pods = [deployment(zone, nodeSelector={ZONE: zone}) for zone in zones]

    lines = cluster(node_pool(), *pods, catalog=[instance_type("small", 2, 0.1, zones=zones)]).table()

    assert lines[51] == "(3 more) 3 3 0.300"
    assert lines[52].startswith("Total 53 53")


def test_long_names_fold_and_every_figure_stays_whole(cluster):
    pools = ["p" * 63, "other"]
    catalog = [instance_type("t" * 63, 2, 1234.5, zones=["z" * 63], **{"nvidia.com/gpu": "2"})]
    pods = [deployment(f"on-{pool[0]}", nodeSelector={"karpenter.sh/nodepool": pool}) for pool in pools]
    pods[0]["spec"]["template"]["spec"]["containers"][0]["resources"]["limits"] = {"nvidia.com/gpu": "1"}

    lines = cluster(*map(node_pool, pools), *pods, catalog=catalog).table()

    assert "other:" in lines
    assert "Total 2 2 53% 1% 25% 2,469.000" in lines
    assert "".join(lines).count("z") >= 2 * 63


def test_ec2_prices_are_dated_and_an_estimate_is_marked():
    pool = node_pool()
    pool["spec"]["template"]["spec"]["nodeClassRef"] |= {"group": "karpenter.k8s.aws", "kind": "EC2NodeClass"}
    pods = [deployment(zone, nodeSelector={ZONE: zone}) for zone in ("eu-west-9a", "us-east-1a")]

    lines = single_spaced(run("plan", "-f", "-", stdin="\n".join(map(json.dumps, [pool, *pods]))).stdout)

    assert {line.split()[1]: "~" in line for line in lines[1:3]} == {"eu-west-9a": True, "us-east-1a": False}
    assert any(line.startswith("Prices") and "us-east-1" in line for line in lines)
