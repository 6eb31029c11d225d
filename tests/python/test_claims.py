"""Resource claims in plans, consolidations and simulations."""

import copy
import json
import pickle
import warnings

import pytest

import nodesmith
from support import (
    call,
    daemon_set,
    deployment,
    instance_type,
    manifest,
    node,
    node_pool,
    one_of,
    run,
    single_spaced,
    solve,
)

API = "resource.k8s.io/v1"
NVIDIA, DRIVER = "gpu.nvidia.com", "gpu.example.com"
TYPE = "node.kubernetes.io/instance-type"
ATTRIBUTES = f"device.attributes['{NVIDIA}']"


def request(*expressions, name="gpu", class_name=NVIDIA, **fields):
    selectors = [{"cel": {"expression": expression}} for expression in expressions]
    return {"name": name, "exactly": {"deviceClassName": class_name, "selectors": selectors, **fields}}


def template(*requests, name="gpu", **more):
    return manifest(
        API, "ResourceClaimTemplate", name, spec={"spec": {"devices": {"requests": list(requests), **more}}}
    )


def claiming(replicas=1, name="gpu", key="resourceClaimTemplateName", app="model", **spec):
    return deployment(app, replicas, resourceClaims=[{"name": "gpu", key: name}], **spec)


def load(*objects, **settings):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", nodesmith.InputWarning)
        return nodesmith.load(*objects, **settings)


def plan_of(*objects, **settings):
    return solve(load(*objects, **settings), with_order=True).to_dict()


def types_in(plan):
    return sorted(entry["instanceType"] for entry in plan["newNodes"])


def reason_in(plan):
    [reason] = {entry["reason"] for entry in plan["unschedulable"]}
    return reason


def cards(*memories):
    listed = [
        {"name": f"gpu-{at}", "capacity": {"memory": {"value": memory}}} for at, memory in enumerate(memories)
    ]
    return {"driver": DRIVER, "devices": listed}


def with_devices(name, price, *published, cpu=64):
    return instance_type(name, cpu, price, zones=("a",)) | {"resourceSlices": list(published)}


def ec2_pool(*types):
    pool = node_pool("gpu", one_of(TYPE, *types), one_of("karpenter.sh/capacity-type", "on-demand"))
    pool["spec"]["template"]["spec"]["nodeClassRef"] = {
        "group": "karpenter.k8s.aws",
        "kind": "EC2NodeClass",
        "name": "default",
    }
    return pool


@pytest.mark.parametrize(
    ("selector", "expected"),
    [
        (f"{ATTRIBUTES}.productName == 'NVIDIA A10G'", "g5.xlarge"),
        (f"{ATTRIBUTES}.architecture == 'Ada Lovelace'", "g6.xlarge"),
        (f"{ATTRIBUTES}.cudaComputeCapability.compareTo(semver('9.0.0')) == 0", "p5.4xlarge"),
        (f"device.capacity['{NVIDIA}'].memory.isGreaterThan(quantity('40Gi'))", "g6e.xlarge"),
    ],
)
def test_selectors_read_what_nvidias_driver_publishes(selector, expected):
    assert types_in(plan_of(template(request(selector)), claiming())) == [expected]


@pytest.mark.parametrize(("region", "prefix"), [("eastus", "Standard_NC"), ("us-central1", "a2-")])
def test_the_other_clouds_have_devices_too(region, prefix):
    wanted = template(request(f"{ATTRIBUTES}.productName.contains('A100')"))
    [chosen] = types_in(plan_of(wanted, claiming(), region=region))
    assert chosen.startswith(prefix)


@pytest.mark.parametrize(
    ("wanted", "cause"),
    [
        (request(adminAccess=True), "uses adminAccess"),
        (request(capacity={"requests": {"memory": "1Gi"}}), "uses consumable capacity"),
        (request(count=33), "more than the 32 devices"),
        (request(somethingNew=1), "the unknown field somethingNew"),
        (request(f"{ATTRIBUTES}.productName.charAt(0) == 'N'"), "calls charAt()"),
        (
            request(f"{ATTRIBUTES}.driverVersion.major() > 500"),
            "driverVersion, which only a running node can tell",
        ),
        (request(f"{ATTRIBUTES}.index == 0"), "fails with no such key: index"),
        (
            request(f"{ATTRIBUTES}.productName == 'NVIDIA-L4'"),
            "has that (the known product names are 'NVIDIA A100",
        ),
        (request(class_name="mig.nvidia.com"), "has a device of class mig.nvidia.com"),
        (request(class_name="fast"), "needs DeviceClass fast, which is not in the input"),
        (request(f"[{'1,' * 300}].all(a, [{'1,' * 300}].all(b, a == b))"), "takes more than 50000 steps"),
    ],
)
def test_what_is_not_understood_is_named_and_gets_no_node(wanted, cause):
    plan = plan_of(template(wanted), claiming())
    assert not plan["newNodes"]
    assert cause in reason_in(plan)


@pytest.mark.parametrize(
    ("wanted", "message"),
    [
        (
            template(request(f"device.capacity['{NVIDIA}'].memory >= '40Gi'")),
            r"cel\.expression: .*compareTo\(quantity",
        ),
        (template(request(allocationMode="all devices")), r"exactly\.allocationMode"),
        (template(request(count=-1)), r"exactly\.count"),
        (template({"name": "gpu"}), r"requests\[0\]\.exactly"),
        (template({"name": "gpu", "deviceClassName": NVIDIA}), "belongs under `exactly`"),
        (template(request(), request()), "two requests named gpu"),
        (template(request(), constraints=[{"matchAttribute": "numa"}]), "with its domain"),
        (
            template(request(), constraints=[{"matchAttribute": "a.io/numa", "requests": ["nic"]}]),
            "no request of this name",
        ),
    ],
)
def test_a_claim_that_the_api_server_would_refuse_is_an_error(wanted, message):
    with pytest.raises(nodesmith.InputError, match=f"ResourceClaimTemplate default/gpu.*{message}"):
        load(wanted, claiming())


def test_an_attribute_that_only_a_running_node_has_is_named_in_a_constraint_too():
    wanted = template(request(count=2), constraints=[{"matchAttribute": "resource.kubernetes.io/pcieRoot"}])
    assert "only a running node can tell resource.kubernetes.io/pcieRoot" in reason_in(
        plan_of(wanted, claiming())
    )


def test_a_missing_template_is_looked_for_elsewhere():
    elsewhere = template(request())
    elsewhere["metadata"]["namespace"] = "other"
    assert reason_in(plan_of(elsewhere, claiming())).endswith("for namespace default, only for other")
    as_claim = claiming(key="resourceClaimName")
    assert "there is a ResourceClaimTemplate of that name" in reason_in(
        plan_of(template(request()), as_claim)
    )


def test_the_pods_of_a_pod_group_share_its_claim():
    member = claiming(3, schedulingGroup={"podGroupName": "group"})
    claims = member["spec"]["template"]["spec"]["resourceClaims"]
    group = manifest("scheduling.k8s.io/v1alpha2", "PodGroup", "group", spec={"resourceClaims": claims})
    assert types_in(plan_of(template(request()), member)) == ["g4dn.xlarge"] * 3
    assert types_in(plan_of(template(request()), member, group)) == ["g4dn.xlarge"]


def test_a_device_taint_rule_draws_a_warning():
    rule = manifest(
        f"{API}beta2", "DeviceTaintRule", "ill", spec={"taint": {"key": "ill", "effect": "NoSchedule"}}
    )
    with pytest.warns(nodesmith.InputWarning, match="DeviceTaintRule ill.*is not applied"):
        nodesmith.load(rule, deployment("web"))


def test_all_devices_that_break_a_constraint_leave_no_way_to_the_next_alternative():
    alternatives = [
        {"name": "all", "deviceClassName": DRIVER, "allocationMode": "All"},
        {"name": "one", "deviceClassName": DRIVER},
    ]
    wanted = template(
        {"name": "gpu", "firstAvailable": alternatives}, constraints=[{"matchAttribute": f"{DRIVER}/numa"}]
    )

    def sockets(*numbers):
        listed = [
            {"name": f"gpu-{at}", "attributes": {"numa": {"int": numa}}} for at, numa in enumerate(numbers)
        ]
        return {"driver": DRIVER, "devices": listed}

    catalog = [with_devices("apart", 1, sockets(0, 1)), with_devices("together", 2, sockets(0, 0))]
    assert types_in(plan_of(wanted, claiming(), instance_types=catalog)) == ["together"]


def test_v1beta1_has_no_exactly():
    flat = template({"name": "gpu", "deviceClassName": NVIDIA, "count": 4}) | {
        "apiVersion": "resource.k8s.io/v1beta1"
    }
    assert types_in(plan_of(flat, claiming())) == ["g4dn.12xlarge"]


def test_a_claim_and_the_extended_resource_do_not_get_the_same_card():
    limited = deployment("old", 2)
    limited["spec"]["template"]["spec"]["containers"][0]["resources"]["limits"] = {"nvidia.com/gpu": 1}
    assert len(plan_of(ec2_pool("g4dn.12xlarge"), template(request()), claiming(2), limited)["newNodes"]) == 1
    assert len(plan_of(ec2_pool("g4dn.12xlarge"), template(request()), claiming(3), limited)["newNodes"]) == 2


@pytest.mark.parametrize("resource", ["example.com/gpu", "deviceclass.resource.kubernetes.io/cards"])
def test_a_class_serves_an_extended_resource(resource):
    served = manifest(API, "DeviceClass", "cards", spec={"extendedResourceName": "example.com/gpu"})
    limited = deployment("model", 3)
    limited["spec"]["template"]["spec"]["containers"][0]["resources"]["limits"] = {resource: 1}
    catalog = [with_devices("two", 1, cards("1Gi", "1Gi"))]
    assert types_in(plan_of(served, limited, instance_types=catalog)) == ["two", "two"]


def test_a_daemon_takes_a_device_of_every_node():
    agent = daemon_set("agent", "100m")
    agent["spec"]["template"]["spec"]["resourceClaims"] = [
        {"name": "gpu", "resourceClaimTemplateName": "gpu"}
    ]
    catalog = [with_devices("one", 1, cards("1Gi")), with_devices("three", 2, cards("1Gi", "1Gi", "1Gi"))]
    plan = plan_of(template(request(class_name=DRIVER)), agent, claiming(4), instance_types=catalog)
    assert types_in(plan) == ["three", "three"]


def test_the_verifier_rejects_an_assignment_that_books_a_card_twice():
    catalog = [with_devices("mixed", 1, cards("80Gi", "16Gi"))]
    large = request(f"device.capacity['{DRIVER}'].memory == quantity('80Gi')", class_name=DRIVER)
    wanted = [template(large, name="large"), template(request(class_name=DRIVER))]
    problem = load(*wanted, claiming(app="any"), claiming(2, "large"), instance_types=catalog)

    def faults(*groups):
        nodes = [
            {"name": f"n{at}", "instanceType": "mixed", "pods": [f"default/{pod}" for pod in pods]}
            for at, pods in enumerate(groups)
        ]
        return nodesmith.verify(problem, {"newNodes": nodes})

    # In this order, the first pod would take the large card.
    assert faults(["any-0", "model-0"], ["model-1"]) == []
    assert faults(["any-0"], ["model-0", "model-1"]) == [
        "n1: the devices that default/model-1 claims are not free"
    ]


def running_cluster(memories=("80Gi", "80Gi"), allocated=("gpu-0",), shared=False):
    """A node of the type `two`, with a running pod for each allocated card."""
    labels = {
        TYPE: "two",
        "karpenter.sh/nodepool": "default",
        "karpenter.sh/initialized": "true",
        "topology.kubernetes.io/zone": "a",
        "karpenter.sh/capacity-type": "on-demand",
    }
    pool = {"name": "n", "generation": 1, "resourceSliceCount": 1}
    workload = claiming(len(allocated), key="resourceClaimName" if shared else "resourceClaimTemplateName")
    wanted = template(request(class_name=DRIVER))
    objects = [node_pool(), node("n", "64", **labels), wanted, workload]
    objects.append(
        manifest(API, "ResourceSlice", "n", spec={"nodeName": "n", "pool": pool, **cards(*memories)})
    )
    claims = {}
    for at, device in enumerate(allocated):
        pod = manifest(
            "v1", "Pod", f"model-{at}", **copy.deepcopy({"spec": workload["spec"]["template"]["spec"]})
        )
        pod["metadata"]["labels"], pod["spec"]["nodeName"] = {"app": "model"}, "n"
        claim = claims.setdefault(
            device,
            manifest(API, "ResourceClaim", "gpu" if shared else f"of-{at}", spec=wanted["spec"]["spec"]),
        )
        results = [{"request": "gpu", "driver": DRIVER, "pool": "n", "device": device}]
        on_node = {"nodeSelectorTerms": [{"matchFields": [one_of("metadata.name", "n")]}]}
        status = claim.setdefault(
            "status",
            {"allocation": {"devices": {"results": results}, "nodeSelector": on_node}, "reservedFor": []},
        )
        status["reservedFor"].append({"resource": "pods", "name": f"model-{at}"})
        objects.append(pod)
    return [*objects, *claims.values()]


CATALOG = [
    with_devices("small", 0.5, cards("16Gi")),
    with_devices("one", 1, cards("80Gi")),
    with_devices("two", 3, cards("80Gi", "80Gi")),
]


def test_a_nodes_own_slices_outrank_the_catalog():
    more = claiming(3, app="more")
    plan = plan_of(*running_cluster(["80Gi"] * 4), more, instance_types=CATALOG)
    assert not plan["newNodes"]

    without = [obj for obj in running_cluster(["80Gi"] * 4) if obj["kind"] != "ResourceSlice"]
    assert types_in(plan_of(*without, more, instance_types=CATALOG)) == ["small", "small"]


@pytest.mark.parametrize(("allocated", "new_nodes"), [("gpu-0", ["one"]), ("gpu-1", [])])
def test_it_matters_which_card_a_running_pod_has(allocated, new_nodes):
    large = template(
        request(f"device.capacity['{DRIVER}'].memory == quantity('80Gi')", class_name=DRIVER), name="large"
    )
    cluster = running_cluster(["80Gi", "16Gi"], [allocated])
    assert (
        types_in(plan_of(*cluster, large, claiming(1, "large", app="more"), instance_types=CATALOG))
        == new_nodes
    )


def test_a_pod_joins_its_allocated_claim_and_takes_no_further_card():
    joining = claiming(1, key="resourceClaimName", app="more")
    plan = plan_of(*running_cluster(["80Gi"], shared=True), joining, instance_types=CATALOG)
    assert plan["existingNodes"] == [{"name": "n", "pods": ["default/more-0"]}]

    joining["spec"]["template"]["spec"]["nodeSelector"] = {TYPE: "one"}
    assert "shared ResourceClaim gpu" in reason_in(
        plan_of(*running_cluster(shared=True), joining, instance_types=CATALOG)
    )


def test_consolidation_moves_a_pod_with_a_claim_but_not_to_a_smaller_card():
    result = nodesmith.consolidate(load(*running_cluster(), instance_types=CATALOG)).to_dict()
    assert (result["removedNodes"], types_in(result)) == (["n"], ["one"])


def test_pods_that_share_a_claim_keep_their_node():
    cluster = running_cluster(allocated=["gpu-0", "gpu-0"], shared=True)
    [kept] = nodesmith.consolidate(load(*cluster, instance_types=CATALOG)).to_dict()["kept"]
    assert "shares ResourceClaim gpu" in kept["reason"]


def test_advice_counts_on_devices():
    advice = nodesmith.advise(load(*running_cluster(), instance_types=CATALOG)).to_dict()
    assert (advice["hourlyCostNow"], advice["hourlyCostAfter"]) == (3, 1)


def test_devices_survive_a_pickle_and_an_export(tmp_path):
    problem = load(*running_cluster(), claiming(4, app="more"), instance_types=CATALOG)
    plan = solve(problem)
    assert types_in(plan.to_dict()) == ["small"] * 3
    assert solve(pickle.loads(pickle.dumps(problem))).hourly_cost == plan.hourly_cost

    (tmp_path / "catalog.json").write_text(json.dumps(CATALOG))
    exported = json.loads(run("catalog", "--instance-types", tmp_path / "catalog.json", "-o", "json").stdout)
    assert (
        types_in(plan_of(*running_cluster(), claiming(4, app="more"), instance_types=exported))
        == ["small"] * 3
    )


@pytest.mark.parametrize("with_slices", [True, False])
def test_a_written_state_has_the_devices_of_its_new_nodes_and_not_those_of_removed_ones(
    tmp_path, with_slices
):
    cluster = [obj for obj in running_cluster() if with_slices or obj["kind"] != "ResourceSlice"]
    catalog = [CATALOG[2], with_devices("three", 1, cards("80Gi", "80Gi", "80Gi"))]
    nodesmith.consolidate(load(*cluster, instance_types=catalog)).write_state(tmp_path / "state.json")

    written = json.loads((tmp_path / "state.json").read_text())["items"]
    [new_node] = [obj["metadata"]["name"] for obj in written if obj["kind"] == "Node"]
    assert [obj["spec"]["nodeName"] for obj in written if obj["kind"] == "ResourceSlice"] == [
        new_node
    ] * with_slices
    assert not any("status" in obj for obj in written if obj["kind"] == "ResourceClaim")
    for more, new_nodes in [(2, []), (3, ["three"])]:
        plan = plan_of(tmp_path / "state.json", claiming(more, app="more"), instance_types=catalog)
        assert types_in(plan) == new_nodes


def test_the_table_counts_claimed_cards(tmp_path):
    (tmp_path / "in.json").write_text(
        json.dumps([ec2_pool("g4dn.12xlarge"), template(request()), claiming(3)])
    )
    assert "g4dn.12xlarge Tesla-T4 15 3 of 4" in single_spaced(
        call("plan", "-f", tmp_path / "in.json").stdout
    )


def test_a_simulation_gives_pods_with_claims_nodes():
    problem = load(template(request(class_name=DRIVER)), node_pool(), claiming(3), instance_types=CATALOG)
    result = nodesmith.simulate(problem, duration="1h")
    assert (result.pods_started, result.final_hourly_cost) == (3, 1.5)


def partitioned_cards(count):
    """Each is there whole and in the profiles of MIG, at the places that an A100 has for them."""
    profiles = {"7g": (8, 7, [0]), "4g": (4, 4, [0]), "3g": (4, 3, [0, 4]), "1g": (1, 1, range(7))}

    def counters(first, size, processors):
        amounts = {f"slice-{at}": 1 for at in range(first, first + size)}
        amounts |= {"memory": size, "processors": processors}
        return {name: {"value": str(amount)} for name, amount in amounts.items()}

    listed = [
        {
            "name": f"card-{card}-{profile}-{first}",
            "attributes": {"profile": {"string": profile}},
            "consumesCounters": [
                {"counterSet": f"card-{card}", "counters": counters(first, size, processors)}
            ],
        }
        for card in range(count)
        for profile, (size, processors, places) in profiles.items()
        for first in places
    ]
    shared = [{"name": f"card-{card}", "counters": counters(0, 8, 7)} for card in range(count)]
    return {"driver": DRIVER, "devices": listed, "sharedCounters": shared}


@pytest.mark.parametrize(("pods", "cost"), [({"7g": 40, "1g": 280}, 80), ({"3g": 40, "4g": 40}, 40)])
def test_partitions_of_several_sizes_fill_their_cards(pods, cost):
    objects = []
    for profile, count in pods.items():
        wanted = request(f"device.attributes['{DRIVER}'].profile == '{profile}'", class_name=DRIVER)
        objects += [template(wanted, name=f"p{profile}"), claiming(count, f"p{profile}", app=f"p{profile}")]
    catalog = [with_devices("one", 1.1, partitioned_cards(1)), with_devices("eight", 8, partitioned_cards(8))]
    plan = plan_of(*objects, instance_types=catalog)
    assert (plan["hourlyCost"], plan["lowerBound"]) == pytest.approx((cost, cost))


def test_an_alternative_of_more_devices_counts_as_so_many_beside_other_pods():
    large = request(f"device.capacity['{DRIVER}'].memory == quantity('80Gi')", class_name=DRIVER)["exactly"]
    alternatives = [{"name": "large", **large}, {"name": "any", "deviceClassName": DRIVER, "count": 3}]
    objects = [
        template({"name": "gpu", "firstAvailable": alternatives}, name="either"),
        claiming(60, "either"),
    ]
    objects += [template(request(class_name=DRIVER)), claiming(180, app="any")]
    catalog = [with_devices("small", 4, cards(*["16Gi"] * 4)), with_devices("large", 2, cards("80Gi"))]
    plan = plan_of(*objects, instance_types=catalog)
    assert (plan["hourlyCost"], plan["lowerBound"]) == pytest.approx((300, 300))


def test_the_bound_counts_a_shared_claim_once():
    objects = []
    for at in range(30):
        wanted = {"devices": {"requests": [request(class_name=DRIVER)]}}
        objects.append(manifest(API, "ResourceClaim", f"gpu-{at}", spec=wanted))
        objects.append(claiming(3, f"gpu-{at}", "resourceClaimName", app=f"model-{at}"))
    plan = plan_of(*objects, instance_types=CATALOG)
    assert (plan["hourlyCost"], plan["lowerBound"]) == pytest.approx((15, 15))
