"""The cost gate: what it cannot tell, the autoscalers' range, running clusters, and several targets."""

import csv
import json
import os
import pickle

import pytest

import nodesmith
from api_server import ApiServer
from markdown_reader import Rendered
from repositories import base, chart, checkout, helm_release, overlay, write
from support import (
    CAPACITY_TYPE,
    daemon_set,
    deployment,
    load,
    manifest,
    node,
    node_pool,
    one_of,
    single_spaced,
    template,
)
from test_consolidate import CATALOG, managed, on_demand_pool, running
from test_diff import SMALL, causes, side
from test_diff_command import web
from test_omitted import autoscaler

pytestmark = pytest.mark.filterwarnings("ignore::nodesmith.InputWarning")
GATE = ["--max-increase", "10%"]


def doubted(before, after):
    return [doubt.object for doubt in nodesmith.diff(side(*before), side(*after)).cannot_tell]


def remote(replicas):
    return helm_release("search", values={"replicas": replicas})


def job(parallelism, **annotations):
    spec = {"parallelism": parallelism, "template": template("batch", "1", restartPolicy="Never")}
    made = manifest("batch/v1", "Job", "batch", spec=spec)
    made["metadata"]["annotations"] = annotations
    return made


@pytest.mark.parametrize(
    ("before", "after", "flags", "status"),
    [
        (web(10), web(20), GATE, 4),
        (web(10), [*web(20), remote(1), deployment("db", cpu="9")], GATE, 4),
        (web(10), [*web(10), remote(1), deployment("db", cpu="9")], GATE, 5),
        (web(10), [*web(10), deployment("db", cpu="9")], GATE, 5),
        (web(10), [*web(10), remote(1), deployment("db", cpu="9")], [], 3),
        ([*web(10), remote(1)], [*web(11), remote(1)], GATE, 0),
        ([*web(10), remote(1)], [*web(11), remote(1)], ["--strict"], 5),
        ([*web(10), remote(1)], [*web(10), remote(9)], GATE, 5),
        ([*web(10), remote(1)], web(10), GATE, 5),
    ],
)
def test_too_dear_comes_before_cannot_tell_and_that_before_unschedulable(diff, before, after, flags, status):
    assert diff(before, after, *flags).returncode == status


@pytest.mark.parametrize("output", ["table", "markdown", "json", "yaml", "html", "csv"])
def test_every_format_names_what_cannot_be_told_and_what_is_left_out(diff, output):
    same = helm_release("same")
    done = diff([*web(2), same, remote(1)], [*web(2), same, remote(9)], *GATE, "-o", output)
    assert done.returncode == 5
    assert "HelmRelease flux-system/search" in done.stdout
    assert "HelmRelease flux-system/same" in done.stdout
    assert "has changed, and its pods are left out" in " ".join(done.stdout.split())
    assert "No change" not in done.stdout


@pytest.mark.parametrize("output", ["table", "markdown", "html"])
def test_there_is_no_price_where_everything_is_elsewhere(diff, output):
    text = diff([remote(1)], [remote(9)], "-o", output).stdout
    assert "Cannot tell: all that makes pods is left out" in text
    assert "0.00" not in text.rpartition("</style>")[2]


def test_an_empty_side_passes_only_on_request(diff, tmp_path):
    write(tmp_path, {"failed.yaml": "", "comments/a.yaml": "# Source: chart\n---\n", "none/README.md": ""})
    for empty in ["failed.yaml", "comments", "none", []]:
        assert diff(web(2), empty, *GATE).returncode == 5
    assert diff("failed.yaml", "failed.yaml", "-f", web(2), *GATE).returncode == 5
    assert diff("failed.yaml", web(2), "--max-increase", "1").returncode == 5
    assert diff(web(2), "failed.yaml", *GATE, "--missing-ok").returncode == 0
    assert diff("nowhere", web(2), "--max-increase", "1", "--missing-ok").returncode == 0


def test_a_misspelt_second_path_does_not_pass_even_with_missing_ok(diff):
    done = diff(web(2), "deplyo", *GATE, "--missing-ok", "-o", "markdown")
    assert done.returncode == 5
    assert any("may be misspelt" in text for text in Rendered(done.stdout).code)
    assert diff(web(2), os.devnull, *GATE, "--missing-ok").returncode == 0


def test_in_python_only_none_is_an_empty_side_that_is_meant(tmp_path):
    write(tmp_path, {"failed.yaml": ""})
    result = nodesmith.diff(deployment("web"), tmp_path / "failed.yaml")
    assert [doubt.object for doubt in pickle.loads(pickle.dumps(result)).cannot_tell] == ["after"]
    assert not nodesmith.diff(deployment("web"), None).cannot_tell


@pytest.mark.parametrize("change", [{"cpu": "64"}, {"cpu": "9", "nodeSelector": {"gpu": "h100"}}])
def test_a_workload_that_is_unschedulable_on_both_sides_still_shows_its_change(change):
    result = nodesmith.diff(side(deployment("model", 4, "9")), side(deployment("model", 4, **change)))
    assert (result.changed, causes(result)) == (True, {"model": "resized"})
    assert [doubt.object for doubt in result.cannot_tell] == ["Deployment default/model"]


def test_a_workload_that_stays_unschedulable_as_it_was_raises_no_doubt():
    stuck = deployment("model", 4, "9")
    assert doubted([stuck, deployment("web")], [deployment("api"), deployment("web", 2), stuck]) == []


def test_a_pool_that_only_unseen_pods_could_use_cannot_change_unseen():
    pools = [node_pool("gpu", one_of(CAPACITY_TYPE, kind)) for kind in ("spot", "on-demand")]
    assert doubted(*([pool, remote(1)] for pool in pools)) == ["NodePool gpu"]
    assert doubted(*([pool] for pool in pools)) == []


def test_a_daemon_set_that_has_no_node_here_cannot_grow_unseen():
    small, large = (daemon_set("logs", cpu) for cpu in ("100m", "500m"))
    for others in [], [remote(1)], [deployment("model", cpu="9")]:
        assert doubted([small, *others], [large, *others]) == ["DaemonSet default/logs"]
    assert doubted([small, deployment("web")], [large, deployment("web")]) == []


def test_both_ends_of_the_range_are_judged_and_shown(diff):
    before, after = ([*web(2), autoscaler(2, most)] for most in (10, 20))
    done = diff(before, after, *GATE)
    lines = single_spaced(done.stdout)
    assert done.returncode == 4
    assert "at the autoscalers' peak it rises by $730.00 a month (100.0%)" in " ".join(lines)
    assert "$ a month, peak 730.00 1,460.00 +730.00" in lines
    assert diff(before, [*web(2), autoscaler(9, 10)], *GATE, "--replicas", "max").returncode == 4
    result = nodesmith.diff(side(*before[1:]), side(*after[1:]))
    assert (result.changed, result.hourly_cost_change, result.range) == (True, 0, nodesmith.CostRange(0, 1))
    assert result.to_dict()["range"]["max"]["percentChange"] == 100


def test_pods_that_get_no_node_only_at_the_peak_count_too():
    pool = node_pool()
    pool["spec"]["limits"] = {"cpu": "10"}
    result = nodesmith.diff(
        *(load(pool, deployment("web"), autoscaler(2, most), catalog=SMALL) for most in (10, 99))
    )
    assert not result.exceeds(percent=0)
    assert result.cannot_tell[0].reason == "at the peak, has 94 pods without a node, and had 5"


def test_a_job_cannot_turn_into_a_saving_by_becoming_a_hook():
    hook = {"helm.sh/hook": "post-install"}
    assert doubted([job(5), deployment("web", 5)], [job(5, **hook), deployment("web", 10)]) == [
        "Job default/batch"
    ]
    assert doubted([deployment("web")], [job(5, **hook), deployment("web")]) == []


def test_a_discount_of_the_changes_own_hides_no_rise():
    sale = manifest(
        "karpenter.sh/v1alpha1", "NodeOverlay", "sale", spec={"requirements": [], "priceAdjustment": "-90%"}
    )
    assert doubted([deployment("web", 2)], [deployment("web", 20), sale]) == ["NodeOverlay sale"]
    assert doubted([deployment("web", 2), sale], [deployment("web", 20), sale]) == []


def test_a_description_of_the_changes_own_hides_no_rise():
    def fleet(replicas):
        return manifest(
            "example.com/v1", "Fleet", "web", spec={"size": replicas, "pod": template("web", "1")}
        )

    def described(group="example.com", kind="Fleet", replicas="$.spec.size"):
        spec = {"group": group, "kind": kind, "podSets": [{"replicas": replicas, "template": "$.spec.pod"}]}
        return manifest("nodesmith.io/v1alpha1", "WorkloadDefinition", "own", spec=spec)

    before = [described(), fleet(2)]
    honest = nodesmith.diff(side(*before), side(described(), fleet(20)))
    assert (honest.hourly_cost_change, honest.cannot_tell) == (1.8, [])
    assert doubted(before, [described(replicas=2), fleet(20)])
    assert doubted(before, [fleet(20)])
    assert doubted([], [described(replicas=0), fleet(20)])


@pytest.mark.parametrize("file", [".more.yaml", "apps/.more/db.json"])
def test_a_hidden_file_that_kubectl_would_apply_hides_no_rise(diff, tmp_path, file):
    write(tmp_path / "old", {"web.yaml": web(2)})
    write(
        tmp_path / "new",
        {"web.yaml": web(2), ".lint.yaml": "rules: {}", file: json.dumps(deployment("db", 50))},
    )
    done = diff("old", "new", *GATE, "-o", "json")
    assert [doubt["object"] for doubt in json.loads(done.stdout)["cannotTell"]] == [f"File {file}"]
    assert diff("old", "new", *GATE, "--exclude", ".more*").returncode == 0


def test_a_catalog_of_the_changes_own_hides_no_rise():
    result = nodesmith.diff(deployment("web", 2), [deployment("web", 20), node_pool()])
    assert [doubt.object for doubt in result.cannot_tell] == ["NodePool default"]


@pytest.mark.parametrize(
    "labels", [{}, {"node.kubernetes.io/instance-type": "small", "karpenter.sh/nodepool": "default"}]
)
def test_a_node_manifest_hides_no_rise(labels):
    assert doubted([deployment("web", 2)], [deployment("web", 20), node("free", "64", **labels)]) == [
        "Node free"
    ]


@pytest.mark.parametrize(
    "spec", [{"nodeName": "nowhere"}, {"schedulingGates": [{"name": "never"}]}, {"cpu": "1m"}]
)
def test_pods_that_pose_as_replicas_hide_no_rise(spec):
    pods = [manifest("v1", "Pod", f"web-{at}") for at in range(20)]
    for pod in pods:
        made = template("web", **{"cpu": "1"} | spec)
        pod.update(metadata=pod["metadata"] | made["metadata"], spec=made["spec"])
    result = nodesmith.diff(side(deployment("web", 2)), side(deployment("web", 20), *pods))
    assert result.exceeds(percent=10) or result.cannot_tell


def test_against_a_running_cluster_a_changed_template_is_rolled_out(diff, tmp_path):
    cluster = [on_demand_pool(), managed("n1", 8), running("web", 0, "n1"), running("web", 1, "n1")]
    with ApiServer(tmp_path) as server:
        applied = deployment("web", 2)
        applied["metadata"] |= {"namespace": "default", "uid": "1", "resourceVersion": "1"}
        server.add(*cluster, applied)
        flags = ["--cluster", "--kubeconfig", server.kubeconfig, *GATE]
        same = diff([deployment("web", 2)], [deployment("web", 2)], *flags, catalog=CATALOG)
        grown = diff(
            [deployment("web", 2)], [deployment("web", 2, "7")], *flags, "-o", "html", catalog=CATALOG
        )
    assert (same.returncode, grown.returncode) == (0, 4), same.stderr
    problems = [load(*cluster, deployment("web", 2, cpu), catalog=CATALOG) for cpu in ("1", "7")]
    result = nodesmith.diff(*problems)
    assert (result.hourly_cost_before, result.hourly_cost_after) == (0.41, 0.82)
    assert nodesmith.verify(problems[1], result.after) == []


def environments(**replicas):
    files = base()
    for name, count in replicas.items():
        files |= overlay(name, "../base", replicas=[{"name": "web", "count": count}])
    return files


@pytest.fixture
def repositories(diff, tmp_path, rendering_tools):
    def compared(before, after, *flags):
        for name, files in ("old", before), ("new", after):
            checkout(tmp_path / name, files)
        return diff("old", "new", "-f", [node_pool()], *flags)

    return compared


def by_name(done):
    return {target["name"]: target for target in json.loads(done.stdout)["targets"]}


def test_each_target_is_judged_by_itself(repositories):
    done = repositories(
        environments(dev=2, prod=100, test=5), environments(dev=4, prod=50, test=5), *GATE, "-o", "json"
    )
    assert done.returncode == 4
    assert {name: (each["hourlyCostChange"], each["exceeded"]) for name, each in by_name(done).items()} == {
        "dev": (0.2, True),
        "prod": (-5, False),
        "test": (0, False),
    }
    assert "hourlyCostChange" not in json.loads(done.stdout)
    assert "dev: the rise is over the limit of 10%" in done.stderr


@pytest.mark.parametrize("output", ["table", "markdown", "html", "csv"])
def test_every_format_has_each_targets_change_and_error(repositories, output):
    broken = overlay("test", "../missing")
    done = repositories(
        environments(dev=2, prod=9, test=1), environments(dev=4, prod=9) | broken, *GATE, "-o", output
    )
    assert (done.returncode, "missing" in done.stdout) == (4, True)
    if output == "csv":
        rows = [row for row in csv.DictReader(done.stdout.splitlines()) if row["target"] == "dev"]
        assert sum(float(row["hourlyCostChange"]) for row in rows) == pytest.approx(0.2)
    else:
        assert "The cost rises past the limit in 1 of 3 targets" in done.stdout
        assert "146.00 a month (100.0%)" in done.stdout


@pytest.mark.parametrize(
    ("after", "flags", "status", "change"),
    [
        ({"dev": 2, "prod": 9, "new": 1}, GATE, 4, "added"),
        ({"dev": 2, "prod": 9, "new": 1}, ["--max-increase", "1"], 5, "added"),
        ({"dev": 2, "prod": 9, "new": 1}, ["--max-increase", "1", "--missing-ok"], 0, "added"),
        ({"dev": 2}, GATE, 5, "removed"),
        ({"dev": 2}, [*GATE, "--missing-ok"], 0, "removed"),
    ],
)
def test_a_target_that_appears_or_vanishes_has_an_empty_side(repositories, after, flags, status, change):
    done = repositories(environments(dev=2, prod=9), environments(**after), *flags, "-o", "json")
    assert done.returncode == status
    assert [each["change"] for each in by_name(done).values() if each["change"]] == [change]


@pytest.mark.parametrize(
    ("replicas", "flags", "status"), [(9, ["--missing-ok"], 0), (20, ["--missing-ok"], 4), (9, [], 4)]
)
def test_a_renamed_target_is_compared_with_its_old_self_under_missing_ok(
    repositories, replicas, flags, status
):
    sides = environments(dev=2, production=9), environments(dev=2, prod=replicas)
    assert repositories(*sides, *GATE, *flags).returncode == status


def test_a_change_to_values_that_were_not_applied_does_not_pass(repositories):
    before, after = (chart(".") | {"values-prod.yaml": {"replicas": count}} for count in (2, 200))
    done = repositories(before, after, *GATE)
    assert (done.returncode, "values-prod.yaml" in done.stdout) == (5, True)
    assert repositories(before, before, *GATE).returncode == 0


def test_what_a_chart_makes_only_where_an_operator_is_installed_counts(repositories):
    scaler = manifest(
        "keda.sh/v1alpha1",
        "ScaledObject",
        "web",
        spec={"scaleTargetRef": {"name": "web"}, "minReplicaCount": 50},
    )
    guarded = (
        '{{ if .Capabilities.APIVersions.Has "keda.sh/v1alpha1" }}\n' + json.dumps(scaler) + "\n{{ end }}"
    )
    before = chart(".") | {"templates/web.yaml": json.dumps(deployment("web", 2))}
    assert repositories(before, before | {"templates/scaler.yaml": guarded}, *GATE).returncode == 4


def test_lifting_an_autoscalers_limit_is_no_saving():
    def service(**annotations):
        pod = {"metadata": {"annotations": annotations}, "spec": template("web", "1")["spec"]}
        return [manifest("serving.knative.dev/v1", "Service", "web", spec={"template": pod})]

    limited = service(**{"autoscaling.knative.dev/max-scale": "10"})
    assert doubted(limited, service()) == ["The unlimited peak of Service default/web"]
    assert doubted(service(), service()) == []


def test_a_target_that_fails_to_render_does_not_pass(repositories):
    sides = environments(dev=2, prod=9), environments(dev=2) | overlay("prod", "../missing")
    done = repositories(*sides, *GATE, "--missing-ok", "-o", "json")
    assert (done.returncode, "missing" in by_name(done)["prod"]["error"]) == (5, True)
    assert repositories(*sides, *GATE, "--exclude", "prod").returncode == 0
    assert repositories(*sides, *GATE, "--target", "dev").returncode == 0
    assert repositories(*sides, *GATE, "--target", "prod").returncode == 2
    assert "there are: " in repositories(*sides, *GATE, "--target", "stage").stderr


@pytest.mark.parametrize("others", [{}, {"dev": 1}])
def test_a_target_cannot_be_hidden_under_a_cheap_one(repositories, others):
    cover = overlay("cover", "../prod", replicas=[{"name": "web", "count": 1}])
    sides = environments(prod=2, **others), environments(prod=99, **others) | cover
    done = repositories(*sides, "--max-increase", "1", "--missing-ok", "-o", "json")
    assert (done.returncode, by_name(done)["prod"]["exceeded"]) == (4, True)


def test_an_only_target_is_compared_with_the_other_sides_whatever_its_form(repositories):
    done = repositories({"web.yaml": deployment("web", 2)}, chart(replicas=3), "-o", "json")
    assert json.loads(done.stdout)["hourlyCostChange"] == 0.1


def test_values_in_one_sides_folder_are_taken_from_each_sides_own(repositories):
    before, after = (chart(".") | {"prod.yaml": {"replicas": count}} for count in (2, 20))
    assert repositories(before, after, *GATE, "--values", "new/prod.yaml").returncode == 4
