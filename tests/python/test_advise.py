"""`nodesmith.advise` and `nodesmith advise`, on clusters whose numbers a reader can check. See advised.py."""

import json
import pickle
import signal
import time

import pytest
import yaml

import nodesmith
from advised import (
    ARCH,
    DO_NOT_DISRUPT,
    INSTANCE_TYPE,
    PLAIN_TYPES,
    TYPES,
    apart,
    app,
    machine,
    metrics,
    patched,
    pdb,
    pool,
    recommendation,
)
from api_server import ApiServer
from nodesmith._advice import search
from nodesmith._input import originals
from support import HOSTNAME, ZONE, call, daemon_set, load, manifest, node_pool, one_of, spread, without_stats

approx = pytest.approx


def advise(*objects, catalog=PLAIN_TYPES, **options):
    """Checks that each lever's patches save what it says."""
    advice = nodesmith.advise(load(list(objects), catalog=catalog), **options)
    for lever in advice.to_dict()["levers"]:
        again = nodesmith.advise(load(patched(objects, lever["patches"]), catalog=catalog), **options)
        assert advice.hourly_cost_after - again.hourly_cost_after == approx(lever["hourlySaving"])
    assert advice.lower_bound <= advice.hourly_cost_after
    return advice


def levers(advice):
    return [(lever.kind, lever.objects, lever.hourly_saving) for lever in advice.levers]


def guarded():
    """Two nodes of 0.4 and 0.8 an hour, each kept for a pod that fits on one of 0.1."""
    return [
        pool(),
        machine("one"),
        machine("two", "x16"),
        *app("db", ["one"], "1500m"),
        pdb("db"),
        *app("ci", ["two"], "1500m", "build", DO_NOT_DISRUPT),
    ]


def test_consolidation_is_the_first_saving_and_the_bound_may_prove_it():
    advice = advise(pool(), machine("one"), machine("two"), *app("a", ["one"], "500m"), *app("b", ["two"]))
    assert (advice.hourly_cost_now, advice.hourly_cost_after, advice.lower_bound) == (0.8, 0.1, 0.1)
    assert (advice.now.nodes, advice.after.nodes, advice.levers) == (2, 1, [])


def test_the_bound_allows_for_a_running_node_that_no_pool_offers():
    advice = advise(pool(one_of(INSTANCE_TYPE, "x16")), machine("old", "x2"), *app("a", ["old"]))
    assert advice.hourly_cost_after == advice.lower_bound == 0.1


def test_the_bound_allows_for_pods_that_break_their_own_rules():
    advice = advise(pool(), machine("one", "x2"), *app("a", ["one"] * 3, "500m", affinity=apart("a")))
    assert advice.hourly_cost_after == advice.lower_bound == 0.1


def test_a_node_without_a_price_is_named():
    with pytest.warns(nodesmith.InputWarning) as caught:
        advice = advise(pool(), machine("one"), machine("odd", "unheard-of"), *app("a", ["odd"]))
    assert "no price is known for 1 node, so every cost is too low by theirs: odd" in [
        str(w.message) for w in caught
    ]
    assert advice.unpriced_nodes == [nodesmith.UnpricedNode("odd", "unheard-of")]
    assert (advice.hourly_cost_now, advice.now.nodes) == (0.4, 2)


def test_guards_are_ranked_by_money_and_their_total_is_measured():
    advice = advise(*guarded())
    # Either pod fits on the other's node. Together they need one of 0.2.
    assert levers(advice) == [
        ("do-not-disrupt", ["Deployment build/ci"], 0.8),
        ("pod-disruption-budget", ["PodDisruptionBudget default/db"], 0.4),
    ]
    assert advice.hourly_saving_together == 1.0
    assert advice.hourly_cost_after == advice.lower_bound == 1.2
    assert advice.levers[1].change == "In PodDisruptionBudget default/db, set maxUnavailable: 1."
    assert [(patch.kind, patch.dump_only) for patch in advice.levers[0].patches] == [
        ("Deployment", False),
        ("ReplicaSet", True),
        ("Pod", False),
    ]


def test_guards_that_count_only_together_are_one_lever():
    advice = advise(
        pool(), machine("one"), *app("db", ["one"], "500m", annotations=DO_NOT_DISRUPT), pdb("db")
    )
    assert levers(advice) == [
        ("several-guards", ["PodDisruptionBudget default/db", "Deployment default/db"], 0.3)
    ]


def test_a_guard_on_a_node_that_a_job_keeps_too_is_no_lever():
    job = app("job", ["one"], restartPolicy="Never")[2]
    assert advise(pool(), machine("one"), *app("db", ["one"]), pdb("db"), job).levers == []


def test_a_budgets_status_goes_with_its_change():
    budget = pdb("db", minAvailable=1) | {"status": {"disruptionsAllowed": 0}}
    [lever] = advise(pool(), machine("one"), *app("db", ["one"]), budget).levers
    assert lever.change.endswith("set maxUnavailable: 1 in place of minAvailable: 1.")


def test_a_budget_that_keeps_only_unready_pods_needs_only_its_policy():
    *owners, one, two = app("db", ["one", "one"], "500m")
    one["status"] = two["status"] = {"conditions": [{"type": "Ready", "status": "False"}]}
    [lever] = advise(pool(), machine("one"), *owners, one, two, pdb("db", minAvailable=1)).levers
    assert (lever.risk, lever.hourly_saving) == ("low", 0.3)
    assert lever.change.endswith("set unhealthyPodEvictionPolicy: AlwaysAllow.")


def test_an_annotation_on_every_node_of_a_pool_is_one_lever():
    nodes = [machine(name, annotations=DO_NOT_DISRUPT) for name in ("one", "two")]
    assert levers(advise(pool(), *nodes)) == [("do-not-disrupt", ["NodePool default"], 0.8)]
    assert levers(advise(pool(), nodes[0])) == [("do-not-disrupt", ["Node one"], 0.4)]


@pytest.mark.parametrize(
    ("disruption", "kind"),
    [
        ({"consolidationPolicy": "WhenEmpty"}, "pool-policy"),
        ({"consolidateAfter": "Never"}, "pool-policy"),
        ({"budgets": [{"nodes": "0", "schedule": "@daily", "duration": "24h"}]}, "pool-budget"),
        ({"consolidateAfter": "Never", "budgets": [{"nodes": "0%"}]}, "several-guards"),
    ],
)
def test_a_pools_disruption_settings_are_levers(disruption, kind):
    assert levers(advise(pool(**disruption), machine("one"), *app("a", ["one"]))) == [
        (kind, ["NodePool default"], 0.3)
    ]


def test_spot_and_arm64_overlap_and_are_not_added_up():
    advice = advise(pool(), machine("one", "x2"), *app("a", ["one"]), catalog=TYPES)
    assert levers(advice) == [("spot", ["NodePool default"], 0.06), ("arm64", ["NodePool default"], 0.02)]
    assert [lever.overlaps for lever in advice.levers] == [[1], [0]]
    assert advice.hourly_saving_together == 0.068


def test_more_types_do_not_bring_another_architecture_unasked():
    narrow = node_pool(
        "default", one_of(INSTANCE_TYPE, "x8"), one_of("karpenter.sh/capacity-type", "on-demand")
    )
    found = {
        lever.kind: lever
        for lever in advise(narrow, machine("one"), *app("a", ["one"]), catalog=TYPES).levers
    }
    assert found["pool-requirements"].hourly_saving == 0.3
    assert one_of(ARCH, "amd64") in found["pool-requirements"].patches[0].operations[0]["value"]
    assert found["arm64"].hourly_saving == 0.32  # The list has no such type, so it must go too.


@pytest.mark.parametrize(
    ("spec", "kind"),
    [
        ({"affinity": apart("web")}, "anti-affinity"),
        ({"affinity": apart("web", required=False)}, "anti-affinity"),
        ({"topologySpreadConstraints": [spread("web", HOSTNAME)]}, "topology-spread"),
    ],
)
def test_a_rule_that_needs_a_node_for_each_replica_is_a_lever_and_replicas_stay_apart(spec, kind):
    hosts = [f"n{number}" for number in range(6)]
    nodes = [machine(host, "x2", "abc"[number % 3]) for number, host in enumerate(hosts)]
    [lever] = advise(pool(), *nodes, *app("web", hosts, "100m", **spec)).levers
    assert (lever.kind, lever.hourly_saving, lever.nodes_after) == (kind, 0.4, 2)


def test_anti_affinities_that_hold_the_same_nodes_are_one_lever():
    hosts = [f"n{number}" for number in range(6)]
    nodes = [machine(host, "x2", "abc"[number % 3]) for number, host in enumerate(hosts)]
    apps = [each for name in "ab" for each in app(name, hosts, "100m", affinity=apart(name))]
    assert levers(advise(pool(), *nodes, *apps)) == [
        ("anti-affinity", ["Deployment default/a", "Deployment default/b"], 0.4)
    ]


@pytest.mark.parametrize(
    ("evidence", "request_", "risk"),
    [
        ([recommendation("web", cpu="1500m", memory="60Mi")], "1500m", "medium"),
        ([metrics("web-0", cpu="1000000000n")], "1300m", "high"),
        ([metrics("web-0", cpu="1m"), recommendation("web", cpu="1500m")], "1500m", "medium"),
        ([metrics("web-0", cpu="1"), recommendation("web", cpu="100m")], "1300m", "medium"),
    ],
)
def test_requests_far_above_what_is_needed_are_a_lever(evidence, request_, risk):
    *owners, pod = app("web", ["one"], "7")
    pod["status"] = {"containerStatuses": [{"name": "main", "allocatedResources": {"cpu": "7"}}]}
    [lever] = advise(pool(), machine("one"), *owners, pod, *evidence).levers
    assert (lever.kind, lever.hourly_saving, lever.risk) == ("requests", 0.3, risk)
    assert lever.patches[0].operations == [
        {"op": "test", "path": "/spec/template/spec/containers/0/name", "value": "main"},
        {
            "op": "replace",
            "path": "/spec/template/spec/containers/0/resources/requests/cpu",
            "value": request_,
        },
    ]


def test_pods_that_use_more_than_they_request_count_with_their_use():
    cluster = [pool(), machine("one"), *app("web", ["one", "one"], "100m")]
    assert advise(*cluster, keep_apart=False).hourly_cost_after == 0.1
    advice = advise(*cluster, metrics("web-0", cpu="3"), metrics("web-1", cpu="3"), keep_apart=False)
    assert advice.lower_bound > 0.25
    assert advice.hourly_cost_after == 0.4
    assert any("default/web-0" in notice.message for notice in advice.notices)


def test_the_cpu_of_an_autoscaled_workload_is_not_lowered():
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}
    autoscaler = manifest(
        "autoscaling/v2", "HorizontalPodAutoscaler", "web", spec={"scaleTargetRef": target, "maxReplicas": 9}
    )
    cluster = [pool(), machine("one"), *app("web", ["one"], "7"), metrics("web-0", cpu="1")]
    assert advise(*cluster, autoscaler).levers == []


def test_a_request_near_its_recommendation_is_left_alone():
    assert (
        advise(pool(), machine("one"), *app("web", ["one"], "4"), recommendation("web", cpu="3")).levers == []
    )


def test_requests_that_free_a_node_only_together_are_one_lever():
    apps = [
        each for name in "ab" for each in (*app(name, ["one"], "1900m"), recommendation(name, cpu="900m"))
    ]
    assert levers(advise(pool(), machine("one", "x4"), *apps)) == [
        ("requests", ["Deployment default/a", "Deployment default/b"], 0.1)
    ]


def test_a_daemons_requests_are_questioned_too():
    daemon = daemon_set("logs", "3")
    pod = app("logs", ["one"], "3")[2]
    pod["metadata"]["ownerReferences"] = [{"kind": "DaemonSet", "name": "logs", "controller": True}]
    daemon["metadata"]["namespace"] = "default"
    advice = advise(pool(), machine("one"), *app("web", ["one"]), daemon, pod, metrics("logs-0", cpu="10m"))
    assert levers(advice) == [("requests", ["DaemonSet default/logs"], 0.3)]


def test_a_bad_recommendation_is_named():
    with pytest.raises(nodesmith.InputError) as caught:
        load(pool(), recommendation("web", cpu="lots"))
    assert caught.value.object == "VerticalPodAutoscaler default/web"
    assert caught.value.field == "status.recommendation.containerRecommendations[0].target.cpu"


@pytest.mark.filterwarnings("ignore:the commitment of 2 an hour is more than")
@pytest.mark.parametrize(("committed", "cost", "savings"), [(0.7, 1.2, [0.5, 0.4]), (2, 2, [])])
def test_what_is_committed_cannot_be_saved(committed, cost, savings):
    advice = advise(*guarded(), committed=committed)
    assert (advice.hourly_cost_now, advice.hourly_cost_after, advice.lower_bound) == (cost, cost, cost)
    assert [lever.hourly_saving for lever in advice.levers] == savings
    with pytest.raises(ValueError, match="committed"):
        advise(*guarded(), committed=-1)


def test_namespaces_workloads_and_idle_capacity_add_up_to_the_bill():
    advice = advise(pool(), machine("one"), *app("a", ["one"], "1", "x"), *app("b", ["one"], "500m", "y"))
    assert [share.namespace for share in advice.namespaces] == ["x", "y"]
    assert [(share.kind, share.name, share.pods) for share in advice.workloads] == [
        ("Deployment", "a", 1),
        ("Deployment", "b", 1),
    ]
    for shares in advice.namespaces, advice.workloads:
        assert sum(share.hourly_cost_now for share in shares) + advice.now.idle == approx(0.4)
        assert sum(share.hourly_cost_after for share in shares) + advice.after.idle == approx(0.1)
    assert advice.now.idle > 0.3


def test_only_the_likeliest_are_measured_and_the_rest_are_counted():
    hosts = [f"n{number}" for number in range(25)]
    nodes = [machine(host, "x16" if host == "n24" else "x4", annotations=DO_NOT_DISRUPT) for host in hosts]
    # Were all of the pool's nodes marked, that would be one lever.
    pinned = [*app("a", ["full"], "1900m", nodeSelector={ZONE: "b"}), machine("full", "x2", "b")]
    advice = nodesmith.advise(load(pool(), *nodes, *pinned, catalog=PLAIN_TYPES))
    assert (len(advice.levers), advice.unmeasured_levers) == (20, 5)
    assert advice.levers[0].objects == ["Node n24"]


def test_advice_is_the_same_on_any_threads_after_a_pickle_and_with_time_to_spare():
    problem = load(guarded(), catalog=TYPES)
    advice = nodesmith.advise(problem, threads=1)
    expected = without_stats(advice.to_dict())
    assert expected["formatVersion"] == 1
    assert without_stats(pickle.loads(pickle.dumps(advice)).to_dict()) == expected
    assert without_stats(nodesmith.advise(pickle.loads(pickle.dumps(problem))).to_dict()) == expected
    assert without_stats(nodesmith.advise(problem, threads=4, time_limit=600).to_dict()) == expected
    assert nodesmith.verify(problem, advice.consolidation) == []


def test_an_edited_problem_is_advised_as_edited():
    problem = load(guarded(), catalog=PLAIN_TYPES).with_objects(pdb("db", maxUnavailable=1))
    assert [lever.kind for lever in nodesmith.advise(problem).levers] == ["do-not-disrupt"]


def test_a_large_file_that_has_changed_leaves_only_the_levers_of_pools(tmp_path, monkeypatch):
    monkeypatch.setattr(originals, "MOST_KEPT_BYTES", 0)
    (file := tmp_path / "cluster.json").write_text(
        json.dumps([*guarded(), machine("three"), *app("big", ["three"], "7")])
    )
    problem = load(file, catalog=TYPES)
    file.write_text("[]")
    with pytest.warns(nodesmith.InputWarning, match="cluster.json: cannot be read again"):
        assert {lever.objects[0] for lever in nodesmith.advise(problem).levers} <= {"NodePool default"}


def stall_the_second_measurement(monkeypatch, first_do=lambda: None):
    """Until the search is stopped."""
    calls, measure = [], search.LeverSearch._measure

    def stalling(self, *arguments, **keywords):
        calls.append(arguments)
        if len(calls) == 2:
            first_do()
            while not self.is_stopped:
                time.sleep(0.01)
        return measure(self, *arguments, **keywords)

    monkeypatch.setattr(search.LeverSearch, "_measure", stalling)


def test_a_time_limit_keeps_the_levers_so_far(monkeypatch):
    stall_the_second_measurement(monkeypatch)
    with pytest.warns(nodesmith.InputWarning, match="the time limit ended the measuring"):
        advice = nodesmith.advise(load(guarded(), catalog=PLAIN_TYPES), time_limit=3, threads=1)
    assert (len(advice.levers), advice.unmeasured_levers, advice.interrupted) == (1, 1, False)


def test_ctrl_c_prints_the_levers_so_far(cluster, monkeypatch):
    stall_the_second_measurement(monkeypatch, lambda: signal.raise_signal(signal.SIGINT))
    done = cluster(*guarded(), catalog=PLAIN_TYPES).call("advise", "-o", "json", "--threads", "1")
    document = json.loads(done.stdout)
    assert (done.returncode, len(document["levers"]), document["stats"]["interrupted"]) == (130, 1, True)


def test_the_command_prints_the_document_from_files_and_from_standard_input(cluster):
    saved = cluster(*guarded(), catalog=PLAIN_TYPES)
    expected = without_stats(
        nodesmith.advise(nodesmith.load(saved.manifests, instance_types=saved.catalog)).to_dict()
    )
    assert without_stats(yaml.safe_load(saved.call("advise", "-o", "yaml").stdout)) == expected
    text, saved.flags[1] = saved.manifests.read_text(), "-"
    done = saved.run("advise", "-o", "json", stdin=text)
    assert (done.returncode, without_stats(json.loads(done.stdout))) == (0, expected)


@pytest.mark.parametrize("output", ["table", "html", "markdown", "csv"])
def test_every_report_has_the_levers(cluster, output):
    done = cluster(*guarded(), catalog=PLAIN_TYPES).call("advise", "-o", output)
    assert done.returncode == 0
    assert "build/ci" in done.stdout


def test_an_advice_has_frames_and_reports():
    advice = nodesmith.advise(load(guarded(), catalog=PLAIN_TYPES))
    assert list(advice.to_frame()["hourly_saving"]) == [0.8, 0.4]
    assert all("build/ci" in text for text in (advice.to_html(), advice.to_markdown(), advice._repr_html_()))
    assert json.loads(advice.to_json()) == advice.to_dict()
    assert repr(advice) == "<Advice: 1.2/h now, 1.2/h after consolidation (lower bound 1.2), 2 levers>"


def test_consolidate_names_every_blocker_and_points_to_advise(cluster):
    saved = cluster(*guarded(), pdb("ci", "build"), machine("foreign", pool=None), catalog=PLAIN_TYPES)
    assert "1 node without a NodePool; `nodesmith advise`" in saved.call("consolidate").stderr
    _, two = nodesmith.consolidate(nodesmith.load(saved.manifests, instance_types=saved.catalog)).kept
    assert two.reasons == [two.reason, "PodDisruptionBudget build/ci allows no eviction of pod build/ci-0"]
    assert two.blockers[0] == nodesmith.Blocker("DoNotDisrupt", "Pod build/ci-0", [])
    assert pickle.loads(pickle.dumps(two)).blockers == two.blockers


def test_a_kept_node_that_was_pickled_with_one_reason_opens():
    stored = b"cnodesmith._consolidation\nKeptNode\n)\x81(Vn\nVwhy\nlb."
    assert pickle.loads(stored).reasons == ["why"]


def test_the_exit_status_tells_of_unschedulable_and_omitted_pods(cluster):
    scaler = {
        "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "gone"},
        "maxReplicas": 3,
    }
    objects = [
        *guarded(),
        *app("huge", [None], "99"),
        manifest("autoscaling/v2", "HorizontalPodAutoscaler", "gone", spec=scaler),
    ]
    saved = cluster(*objects, catalog=PLAIN_TYPES)
    done = saved.call("advise", "-o", "json")
    document = json.loads(done.stdout)
    assert (done.returncode, len(document["unschedulable"]), len(document["omitted"])) == (3, 1, 1)
    assert saved.call("advise", "-o", "json", "--strict").returncode == 5


def test_a_live_cluster_gives_its_recommendations_and_metrics_and_is_only_read(tmp_path):
    (tmp_path / "types.json").write_text(json.dumps(PLAIN_TYPES))
    with ApiServer(tmp_path) as server:
        server.add(pool(), machine("one"), machine("two"), *app("a", ["one"], "7"), *app("b", ["two"], "7"))
        server.add_custom(recommendation("a", cpu="1"), "verticalpodautoscalers")
        server.add_custom(metrics("b-0", cpu="1"), "pods")
        server.denied = {"poddisruptionbudgets"}
        flags = ["--kubeconfig", server.kubeconfig, "--instance-types", tmp_path / "types.json", "-o", "json"]
        done = call("advise", "--cluster", *flags)
    document = json.loads(done.stdout)
    assert sorted(lever["objects"] for lever in document["levers"]) == [
        ["Deployment default/a"],
        ["Deployment default/b"],
    ]
    for text in done.stderr, json.dumps(document["notices"]):
        assert "evictions that they forbid count as allowed, and a saving may be false" in text
    assert {method for method, _ in server.requests} == {"GET"}
