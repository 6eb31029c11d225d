"""`--cluster`, `nodesmith snapshot` and `nodesmith.Cluster`, against a stand-in for the API server."""

import json

import pytest
import yaml

import nodesmith
from api_server import PLURALS, TOKEN, ApiServer, kubeconfig
from shared_data import SHARED, catalog_of, needs_shared
from support import (
    CATALOG,
    EXAMPLE,
    ZONE,
    deployment,
    load,
    manifest,
    node,
    node_pool,
    run,
    solve,
    spread,
    template,
    without_stats,
)

SECRET = "hunter2"


@pytest.fixture
def server(tmp_path, monkeypatch):
    with ApiServer(tmp_path) as running:
        monkeypatch.setenv("HOME", str(tmp_path))
        monkeypatch.setenv("KUBECONFIG", str(running.kubeconfig))
        yield running


def plan_of(*sources, **settings):
    return without_stats(solve(load(*sources, **settings)).to_dict())


def shop():
    web = deployment("web", 5, namespace="shop", topologySpreadConstraints=[spread("web", ZONE)])
    pods = [manifest("v1", "Pod", f"job-{n}", "shop", spec=template("job", "300m")["spec"]) for n in range(5)]
    return [node_pool(), node("old", "1", **{ZONE: "a"}), web, *pods]


def test_a_cluster_plans_as_its_objects_and_its_snapshot_do(server, tmp_path):
    server.add(*shop())
    (tmp_path / "types.json").write_text(json.dumps(CATALOG))
    catalog = tmp_path / "types.json"
    flags = ["--instance-types", catalog, "-o", "json"]
    assert "saved 8 objects" in run("snapshot", tmp_path / "saved.json").stderr

    expected = plan_of(shop(), catalog=catalog)
    assert len(expected["newNodes"]) >= 3
    assert plan_of(nodesmith.Cluster(), catalog=catalog) == expected
    assert plan_of(nodesmith.Cluster(server.kubeconfig, "test").snapshot(), catalog=catalog) == expected
    assert without_stats(json.loads(run("plan", "--cluster", *flags).stdout)) == expected
    assert without_stats(json.loads(run("plan", "-f", tmp_path / "saved.json", *flags).stdout)) == expected
    assert json.loads(run("explain", "web", "--cluster", *flags).stdout)["node"]
    assert {method for method, _ in server.requests} == {"GET"}


def test_in_a_pod_it_reads_the_cluster_that_kubectl_would(server, tmp_path, monkeypatch):
    monkeypatch.delenv("KUBECONFIG")
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", str(server.port))
    (tmp_path / ".kube").mkdir()
    cluster = server.cluster | {"certificate-authority": str(tmp_path / "tls.crt")}
    kubeconfig(tmp_path, cluster).rename(tmp_path / ".kube/config")
    server.add(*shop())
    assert plan_of(nodesmith.Cluster()) == plan_of(shop())


@needs_shared
@pytest.mark.filterwarnings("ignore::nodesmith.InputWarning")
@pytest.mark.parametrize(
    "file",
    sorted({*SHARED.glob("cases/*/*.yaml")} - {*SHARED.glob("cases/scenarios/*")}),
    ids=lambda file: file.stem,
)
def test_the_allow_list_drops_nothing_that_a_plan_reads(server, file, subtests):
    cases = yaml.safe_load(file.read_text())
    # One snapshot serves all cases, whose objects are told apart by their uid.
    for case in cases:
        case["objects"] = [
            obj | {"metadata": obj["metadata"] | {"uid": case["name"]}} for obj in case["objects"]
        ]
        server.add(*case["objects"])
    server.page_size = 250
    saved = nodesmith.Cluster().snapshot()["items"]
    for case in cases:
        with subtests.test(case["name"]):
            kept = [obj for obj in saved if obj["metadata"]["uid"] == case["name"]]
            assert plan_of(kept, catalog=catalog_of(case)) == plan_of(
                case["objects"], catalog=catalog_of(case)
            )


def test_files_add_to_the_cluster(server):
    server.add(*shop())
    assert load(nodesmith.Cluster(), deployment("new", 3)).pending_pod_count == 10 + 3


def test_a_snapshot_keeps_what_blocks_an_eviction_and_no_secret(server):
    blockers = {"karpenter.sh/do-not-disrupt": "2h", "controller.kubernetes.io/pod-deletion-cost": "5"}
    status = {
        "phase": "Running",
        "startTime": "2026-01-31T08:00:00Z",
        "conditions": [{"type": "Ready", "status": "True"}],
    }
    pod = manifest("v1", "Pod", "web", "shop", status=status | {"message": SECRET}, **template("web", "1"))
    pod["metadata"] = {"name": "web", "namespace": "shop", "annotations": blockers | {"note": SECRET}}
    pod["spec"]["volumes"] = [{"name": "keys", "secret": {"secretName": SECRET}}]
    pod["spec"]["containers"][0] |= {
        "env": [{"name": "KEY", "value": SECRET}],
        "command": [SECRET],
        "args": [SECRET],
        "image": SECRET,
    }
    workload = deployment("web")
    workload["spec"]["template"]["spec"] = pod["spec"]
    server.add(
        pod,
        workload,
        manifest("policy/v1", "PodDisruptionBudget", "web", "shop", status={"disruptionsAllowed": 0}),
        manifest(
            "karpenter.k8s.aws/v1",
            "EC2NodeClass",
            "default",
            spec={"userData": SECRET, "tags": {"a": SECRET}},
        ),
        manifest("storage.k8s.io/v1", "StorageClass", "fast", provisioner="ebs", parameters={"key": SECRET}),
        manifest(
            "v1",
            "PersistentVolume",
            "data",
            spec={"csi": {"driver": "ebs", "volumeAttributes": {"key": SECRET}}},
        ),
    )
    text = run("snapshot").stdout
    assert SECRET not in text
    saved = {item["kind"]: item for item in json.loads(text)["items"]}
    assert len(saved) == 6
    assert saved["Pod"]["metadata"]["annotations"] == blockers
    assert saved["Pod"]["status"] == status
    assert saved["PodDisruptionBudget"]["status"] == {"disruptionsAllowed": 0}
    assert not any("secrets" in path or "configmaps" in path for _, path in server.requests)


def test_a_missing_crd_is_no_error_even_where_it_could_not_be_listed(server):
    server.absent = server.denied = {"capacitybuffers", "ec2nodeclasses", "nodeoverlays"}
    server.add(*shop())
    assert plan_of(nodesmith.Cluster()) == plan_of(shop())


def test_nodes_that_may_not_be_listed_are_an_error_and_the_old_file_stays(server, tmp_path):
    server.denied = {"poddisruptionbudgets", "nodes"}
    (tmp_path / "saved.json").write_text("old")
    done = run("snapshot", tmp_path / "saved.json")
    assert done.returncode == 2
    assert "permission denied to list nodes; " in done.stderr
    assert (tmp_path / "saved.json").read_text() == "old"


def test_another_kind_that_may_not_be_listed_is_a_note_or_a_warning(server):
    server.add(*shop())
    server.denied = {*PLURALS} - {"pods", "nodes", "nodepools", "deployments"}
    with pytest.warns(nodesmith.InputWarning):
        problem = load(nodesmith.Cluster())
    assert without_stats(solve(problem).to_dict()) == plan_of(shop())
    said = {notice.message.split()[1]: notice for notice in problem.notices}
    assert said["limitranges"].kind == "assumption"
    assert said["poddisruptionbudgets.policy"] == nodesmith.Notice(
        "warning",
        "<cluster>: poddisruptionbudgets.policy could not be listed (permission denied), "
        "so evictions that they forbid count as allowed, and a saving may be false",
    )


@pytest.mark.parametrize(
    ("cluster", "user", "complaint"),
    [
        ({}, {"client-certificate": "tls.crt", "client-key": "tls.key"}, None),
        ({"certificate-authority": "", "insecure-skip-tls-verify": True}, None, None),
        ({"certificate-authority": ""}, None, "check the certificates"),
        ({"tls-server-name": "other.test"}, None, "check the certificates"),
        ({}, {"token": "wrong"}, "does not accept the credentials"),
        ({}, {"token": TOKEN, "as": "ann\r\nImpersonate-Group: admins"}, "holds a control character"),
    ],
)
def test_only_a_trusted_server_and_good_credentials_will_do(server, tmp_path, cluster, user, complaint):
    server.add(node_pool())
    live = nodesmith.Cluster(kubeconfig(tmp_path, server.cluster | cluster, user))
    if complaint:
        with pytest.raises(nodesmith.InputError, match=complaint):
            live.snapshot()
    else:
        assert [item["kind"] for item in live.snapshot()["items"]] == ["NodePool"]


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["plan"], "-f/--filename or --cluster"),
        (["plan", "-f", EXAMPLE, "--context", "test"], "need --cluster"),
        (["plan", "--cluster", "--context", ""], "--context"),
        (["plan", "--cluster", "--context", "prod"], 'has no context "prod"; it has test'),
    ],
)
def test_a_wrong_choice_is_named(server, arguments, complaint):
    done = run(*arguments)
    assert done.returncode == 2
    assert complaint in done.stderr


def test_a_snapshot_that_cannot_be_saved_is_a_failure(server):
    done = run("snapshot", "absent/saved.json")
    assert done.returncode == 1
    assert "absent/saved.json: cannot be written" in done.stderr
