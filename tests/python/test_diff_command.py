"""`nodesmith diff`."""

import json
import os
import subprocess
import sys

import pytest
import yaml

import nodesmith
from api_server import ApiServer
from markdown_reader import Rendered
from support import ROOT, deployment, node_pool, run, single_spaced
from test_diff import SMALL, side, without_its_pvc


def web(replicas, cpu="1"):
    return [node_pool(), deployment("web", replicas, cpu)]


def test_the_table_gives_the_answer_first_and_then_its_causes(diff):
    done = diff(web(2), web(3))
    lines = single_spaced(done.stdout)
    assert (done.returncode, lines[0]) == (0, "The cost rises by $73.00 a month (50.0%)")
    assert {"Nodes 2 3 +1", "default nodes 2 to 3 +73.00", "small on-demand 2 to 3 +73.00"} <= set(lines)
    assert any(line.startswith("default/web scaled 2 to 3 +") for line in lines)


def test_equal_sides_report_no_change(diff):
    done = diff(web(2), web(2), "--max-increase", "0", "--time-limit", "1h")
    assert (done.returncode, done.stdout.splitlines()[0]) == (
        0,
        "No change in nodes, cost or unschedulable pods",
    )


def test_json_and_yaml_are_the_document_of_the_call(diff):
    expected = nodesmith.diff(side(deployment("web", 2)), side(deployment("web", 1, "9"))).to_dict()
    expected["priceNotes"] = ["as written in 5.json"]
    assert json.loads(diff(web(2), web(1, "9"), "-o", "json").stdout) == expected
    assert yaml.safe_load(diff(web(2), web(1, "9"), "-o", "yaml").stdout) == expected


@pytest.mark.parametrize(
    ("limits", "exceeded"),
    [
        (["10%"], False),
        (["9.9%"], True),
        (["73/month"], False),
        (["$72.99/mo"], True),
        (["0.1"], False),
        (["0.09/Hour"], True),
        (["50%", "10/month"], True),
    ],
)
def test_a_rise_above_a_limit_sets_the_exit_status(diff, limits, exceeded):
    done = diff(web(10), web(11), "-o", "json", *(f"--max-increase={limit}" for limit in limits))
    assert (done.returncode, json.loads(done.stdout)["exceeded"]) == (4 if exceeded else 0, exceeded)
    assert ("over the limit" in done.stderr) == exceeded


@pytest.mark.parametrize("limit", ["", "-1", "5/week", "nan%", "1,5"])
def test_a_limit_that_is_not_understood_is_refused(diff, limit):
    done = diff(web(1), web(1), f"--max-increase={limit}")
    assert (done.returncode, done.stdout) == (2, "")
    assert "such as 5%, 200/month or 0.25/hour" in done.stderr


def test_only_pods_that_the_change_strands_set_the_exit_status(diff):
    unschedulable = diff(web(2), web(2, "9"))
    assert unschedulable.returncode == 3
    assert "Newly unschedulable" in unschedulable.stdout
    assert diff(web(2, "9"), [*web(2, "9"), deployment("db")]).returncode == 0


def test_a_folder_with_no_manifests_is_an_empty_side(diff, tmp_path):
    (tmp_path / "deploy").mkdir()
    (tmp_path / "deploy" / "README.md").touch()
    for empty in ["deploy", os.devnull]:
        done = diff(empty, web(2), "-o", "json")
        assert (done.returncode, json.loads(done.stdout)["hourlyCostChange"]) == (0, 0.2)
        assert empty in done.stderr


def test_a_missing_side_is_empty_only_on_request(diff):
    refused = diff("nowhere", web(2))
    assert (refused.returncode, refused.stderr) == (
        2,
        "error: nowhere: does not exist; --missing-ok takes it as empty\n",
    )
    assert json.loads(diff("nowhere", web(2), "--missing-ok", "-o", "json").stdout)["before"]["nodes"] == 0
    assert diff("nowhere", "neither", "--missing-ok").returncode == 2
    assert diff("", web(2), "--missing-ok").returncode == 2


def test_a_broken_side_is_an_error_that_names_its_file(diff):
    done = diff(web(1), web(1, "lots"), "--missing-ok", "-o", "markdown")
    assert (done.returncode, done.stdout) == (2, "")
    assert done.stderr.startswith("error: 1.json:1: Deployment default/web")


def test_shared_input_from_a_pipe_reaches_both_sides(diff):
    read, write = os.pipe()
    os.write(write, json.dumps(web(2)).encode())
    os.close(write)
    done = diff(
        "-f",
        f"/dev/fd/{read}",
        os.devnull,
        "-",
        "-o",
        "json",
        stdin=json.dumps(deployment("db")),
        pass_fds=[read],
    )
    os.close(read)
    document = json.loads(done.stdout)
    assert (document["before"]["nodes"], document["after"]["nodes"]) == (2, 3)


def test_a_live_cluster_is_read_once_for_both_sides(diff, tmp_path):
    with ApiServer(tmp_path) as server:
        server.add(*web(2))
        nodesmith.Cluster(server.kubeconfig).snapshot()
        for_one_reading = len(server.requests)
        done = diff([], [deployment("db")], "--cluster", "--kubeconfig", server.kubeconfig, "-o", "json")
    assert [json.loads(done.stdout)[key]["nodes"] for key in ("before", "after")] == [2, 3]
    assert len(server.requests) == 2 * for_one_reading


def test_standard_input_cannot_be_both_sides(diff):
    assert "only once" in diff("-", "-").stderr


def test_the_flag_consolidates_both_sides():
    cluster = ROOT / "examples" / "running"
    document = json.loads(run("diff", cluster, cluster, "--consolidate", "-o", "json").stdout)
    assert document["after"]["hourlyCost"] == nodesmith.consolidate(nodesmith.load(cluster)).hourly_cost_after
    assert not document["changed"]


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        *(
            (name, name)
            for name in ["@team,#1", "<!--&amp;", "[a](www.b.example)", "a|b", "`a`@``b", "*a*\\"]
        ),
        ("a\\|@b", "a\\\\x7c@b"),
        ("```@a", "\\x60\\x60\\x60@a"),
    ],
)
def test_text_from_the_input_stays_text_in_markdown(name, shown):
    catalog = [SMALL[0] | {"name": name}]
    unschedulable = without_its_pvc(name)
    named = deployment("web") | {"metadata": {"name": name}}
    page = Rendered(nodesmith.diff(None, side(named, unschedulable, catalog=catalog)).to_markdown())
    assert {shown, f"default/{shown}"} <= set(page.code)
    assert any("laim" in text and shown in text for text in page.code)
    assert page.tags <= {
        "h3",
        "h4",
        "ul",
        "li",
        "strong",
        "code",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
    }
    assert not set("@#<`|*") & set(page.prose)


def test_markdown_has_the_note_on_the_limit_and_the_warnings(diff):
    done = diff(
        web(1), [node_pool(), deployment("web", 2, colour="red")], "-o", "markdown", "--max-increase", "5%"
    )
    page = Rendered(done.stdout)
    assert "The cost rises by $73.00 a month (100.0%)\nThe rise is over the limit of 5%." in page.prose
    assert any("colour" in text for text in page.code)


def test_a_large_change_fits_a_comment_and_still_adds_up():
    workloads = [deployment(f"{'w' * 50}{number}", namespace="n" * 60) for number in range(300)]
    unschedulable = [deployment(f"s{number}", nodeSelector={f"k{number}": "v" * 60}) for number in range(300)]
    markdown = nodesmith.diff(None, side(*workloads, *unschedulable)).to_markdown()
    assert len(markdown) < 65536
    rows = markdown.partition("#### Workloads\n\n")[2].partition("\n\n")[0].splitlines()[2:]
    assert len(rows) == 17
    total = sum(float(row.split("|")[-2].replace(",", "")) for row in rows)
    assert total == pytest.approx(300 * 73, abs=0.1)


def test_a_plan_imports_neither_diffs_nor_tables():
    script = "import sys, nodesmith._cli.plan; print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout
    assert "nodesmith._plan" in modules
    assert not any(name in modules for name in ["_diffs", "_render", "pandas"])
