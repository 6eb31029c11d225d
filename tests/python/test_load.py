import datetime
import io
import json
import os
import pickle

import pytest
import yaml

import nodesmith
from support import CATALOG, ZONE, deployment, load, manifest, node, node_pool, solve, without_stats

OBJECTS = [node_pool(), deployment("web", 3)]


def test_every_kind_of_source_gives_the_same_plan(tmp_path):
    text = yaml.safe_dump_all(OBJECTS)
    path = tmp_path / "all.yaml"
    path.write_text(text)
    spellings = [
        [str(path)],
        [path],
        [tmp_path],
        [[path]],
        [tmp_path.glob("*.yaml")],
        [io.StringIO(text)],
        [io.BytesIO(text.encode("utf-16"))],
        [OBJECTS],
        [yaml.safe_load_all(f"---\n---\n{text}")],
        [{"apiVersion": "v1", "kind": "List", "items": OBJECTS}],
    ]
    expected = solve(load(*OBJECTS))

    assert len(expected.new_nodes) == 3
    for sources in spellings:
        assert without_stats(solve(load(*sources)).to_dict()) == without_stats(expected.to_dict())


def test_a_catalog_may_be_a_path_or_an_open_file(tmp_path):
    path = tmp_path / "catalog.json"
    path.write_text(json.dumps(CATALOG))
    with path.open() as file:
        for catalog in (path, str(path), file):
            assert solve(load(*OBJECTS, catalog=catalog)).hourly_cost == 0.3


def test_a_dict_may_hold_the_dates_that_a_yaml_library_makes():
    web = deployment("web")
    web["metadata"]["creationTimestamp"] = datetime.datetime(2026, 1, 2, tzinfo=datetime.timezone.utc)
    assert load(web).pending_pod_count == 1


def test_a_problem_tells_what_was_read():
    problem = load(
        *OBJECTS, node("old", "4"), manifest("v1", "ConfigMap", "a"), manifest("v1", "ConfigMap", "b")
    )

    assert (problem.pending_pod_count, problem.node_count, problem.node_pools) == (3, 1, ["default"])
    assert problem.skipped_kinds == {"ConfigMap": 2}
    assert repr(problem).startswith("<Problem: 3 pending pods, 1 node, 1 NodePool")


def test_the_default_pool_is_said_aloud():
    notices = load(deployment("web")).notices
    assert any(notice.kind == "assumption" and "NodePool" in notice.message for notice in notices)


def test_input_that_may_mislead_warns_at_the_callers_line():
    idle = deployment("idle")
    del idle["spec"]["template"]["spec"]["containers"][0]["resources"]

    with pytest.warns(nodesmith.InputWarning, match="request") as caught:
        nodesmith.load(idle)

    assert caught[0].filename == __file__


@pytest.mark.parametrize("zones", ["us-east-1d", ["us-east-1d"], "us-east-1d, us-east-1d"])
def test_zones_choose_where_ec2_nodes_are_bought(zones):
    plan = solve(nodesmith.load(deployment("web"), zones=zones))
    assert [node.labels[ZONE] for node in plan.new_nodes] == ["us-east-1d"]


def test_an_input_error_names_file_line_object_and_field(tmp_path):
    text = yaml.safe_dump(deployment("web", cpu="lots", namespace="shop"))
    path = tmp_path / "web.yaml"
    path.write_text(text)

    with pytest.raises(nodesmith.InputError) as caught:
        load(path)

    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.file, error.object) == (str(path), "Deployment shop/web")
    assert "lots" in text.splitlines()[error.line - 1]
    assert error.field == "spec.template.spec.containers[0].resources.requests.cpu"
    assert str(error).startswith(f"{path}:{error.line}: Deployment shop/web: {error.field}: ")


def test_an_error_in_a_list_of_dicts_gives_the_position_as_the_line():
    with pytest.raises(nodesmith.InputError) as caught:
        load(node_pool(), [deployment("a"), None, deployment("b", cpu="lots")])
    assert (caught.value.file, caught.value.line) == ("<source 2>", 3)


def test_a_path_that_is_not_utf8_is_read_and_can_be_named(tmp_path):
    path = tmp_path / os.fsdecode(b"caf\xe9.json")
    with pytest.raises(nodesmith.InputError, match="caf\ufffd"):
        load(path)
    path.write_text(json.dumps(deployment("web")))
    assert load(path).pending_pod_count == 1


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("kind: Pod\nmetadata: {}", "StringIO"),
        ("", "not a path"),
        (deployment("web", cpu=float("nan")), "<source 1>"),
        (deployment("web", cpu=object()), "type object"),
    ],
)
def test_what_cannot_be_a_manifest_is_an_input_error(source, message):
    with pytest.raises(nodesmith.InputError, match=message):
        load(source)


@pytest.mark.parametrize("sources", [(), (7,), (None,), (b"kind: Pod",)])
def test_a_source_of_the_wrong_type_is_a_type_error(sources):
    with pytest.raises(TypeError):
        nodesmith.load(*sources)
