"""Problems and their answers travel between processes and machines."""

import copy
import datetime
import functools
import pickle
import subprocess
import sys
import zlib
from pathlib import Path

import pytest

import nodesmith
from clusters import TYPES, general, machine, replica, running, save
from nodesmith import _engine
from nodesmith._input import originals
from shared_data import SHARED, needs_shared
from support import EXAMPLE, ROOT, load, manifest, solve, without_stats

NOW = datetime.datetime(2025, 1, 1)
# A Consolidation of stored_problem(), in format 1.
STORED = Path(__file__).with_name("consolidation-v1.pickle")
# Both were written in format 1: a pickle of problem_with_blockers(), and a sweep of it over two headrooms.
STORED_PROBLEM = Path(__file__).with_name("problem-v1.pickle")
STORED_CHECKPOINT = Path(__file__).with_name("checkpoint-v1.jsonl")
# The same sweep, of that problem less its resource claim.
STORED_PLAIN_CHECKPOINT = Path(__file__).with_name("checkpoint-without-claims-v1.jsonl")
# A Trace that was read from a file, whose line 2 scales the workload shop/wbe.
STORED_TRACE = Path(__file__).with_name("trace-v1.pickle")
# Pickles and the fingerprints in sweep checkpoints name these by module. Other public names give `nodesmith`.
STORED_MODULES = {
    "_advice.advise": "advise",
    "_comparison": "compare_policies",
    "_consolidation": "KeptNode Step consolidate",
    "_diffs.changes": "NodeChange PoolChange WorkloadChange",
    "_diffs.compare": "diff",
    "_explanation": "Explanation Funnel FunnelStep PoolExplanation",
    "_plan": "ExistingNode NewNode UnschedulablePod",
    "_prices.update": "update_prices",
    "_problem": "Notice load load_targets",
    "_report": "sweep_report write_csv",
    "_simulate": "simulate",
    "_simulation": "Percentiles Timeline WorkloadCost",
    "_solve": "plan_from solve verify",
    "_sweeps.differences": "compare_variants",
    "_sweeps.sweep": "sweep",
    "_traces.daily": "daily_load",
    "_traces.events": "Arrival PriceChange Scale Shortage",
    "_traces.reading": "read_trace",
}


def shipped(value):
    return pickle.loads(pickle.dumps(value))


def stored_problem():
    return load(list(running().values()), catalog=TYPES).with_prices(2, zone="a").with_replicas("api", 2)


def problem_with_blockers(with_claim=True):
    """Its pods have traits that format 1 has no member for."""
    model = replica("model", "0", "one")
    if with_claim:
        model["spec"]["resourceClaims"] = [{"name": "gpu"}]
    nodes = machine("one", "a"), machine("two", "b")
    return load([general(), *nodes, model, replica("backup", "0", "two", "Job")], catalog=TYPES)


@pytest.mark.parametrize("example", [EXAMPLE, ROOT / "examples" / "running"])
def test_an_unpickled_problem_gives_the_same_answers(example):
    problem = nodesmith.load(example)
    twin = shipped(problem)
    assert (twin.notices, twin.skipped_kinds) == (problem.notices, problem.skipped_kinds)
    for answer in (
        solve,
        lambda given: nodesmith.consolidate(given, now=NOW),
        lambda given: nodesmith.simulate(given, duration="10m", compare=False),
        lambda given: solve(given.allowing(arch="arm64").with_objects(nodesmith.Workload("new", 30, cpu=1))),
    ):
        assert without_stats(answer(twin).to_dict()) == without_stats(answer(problem).to_dict())


@needs_shared
@pytest.mark.filterwarnings("ignore::nodesmith.InputWarning")
def test_real_manifests_survive_a_pickle_and_an_edit_that_changes_nothing():
    tried = 0
    for file in sorted((SHARED / "data" / "manifests").rglob("*.y*ml"))[::5]:
        try:
            problem = load(file)
        except nodesmith.InputError:
            continue
        expected = without_stats(solve(problem).to_dict())
        for other in shipped(problem), shipped(problem).with_objects():
            assert without_stats(solve(other).to_dict()) == expected, file
        tried += 1
    assert tried > 5


def test_a_budgets_schedule_survives():
    frozen = {"disruption": {"budgets": [{"nodes": "0", "schedule": "0 0 1 1 *", "duration": "1h"}]}}
    problem = shipped(stored_problem().with_pool(spec=frozen))
    for given in problem, problem.with_prices(1):
        assert not nodesmith.consolidate(given, now=NOW).removed_nodes
        assert nodesmith.consolidate(given, now=NOW + datetime.timedelta(hours=2)).removed_nodes


@pytest.mark.parametrize("answer", [nodesmith.solve, nodesmith.consolidate])
def test_an_unpickled_answer_is_whole_and_verifies(answer):
    problem = stored_problem()
    result = answer(problem, headroom=10, node_cost=0.01, with_order=True)
    twin = shipped(result)
    assert type(twin) is type(result)
    assert twin.to_dict() == result.to_dict()
    assert twin.explain("api") == result.explain("api")
    assert nodesmith.verify(shipped(problem), twin) == nodesmith.verify(problem, twin) == []
    with pytest.raises(ValueError, match="another problem"):
        nodesmith.verify(problem.with_replicas("api", 1), twin)


def test_a_pickle_needs_no_file_and_holds_no_secret(tmp_path):
    secret = manifest("v1", "Secret", "keys", stringData={"password": "hunter2"})
    files = (
        save(tmp_path / "cluster.json", [*running().values(), secret]),
        save(tmp_path / "types.json", TYPES),
    )
    problem = load(files[0], catalog=files[1])
    nodesmith.consolidate(problem, now=NOW).write_state(tmp_path / "expected.json")
    files[0].write_text("changed")
    files[1].unlink()

    script = """if True:
        import nodesmith, pickle, sys
        nodesmith.consolidate(pickle.load(sys.stdin.buffer)).write_state(sys.argv[1])
    """
    subprocess.run(
        [sys.executable, "-c", script, tmp_path / "state.json"], input=pickle.dumps(problem), check=True
    )

    assert (tmp_path / "state.json").read_text() == (tmp_path / "expected.json").read_text()
    state = problem.with_objects(secret).__getstate__()
    contents = zlib.decompress(state["problem"]) + zlib.decompress(state["originals"]["objects"])
    assert b"web-old" in contents
    assert b"hunter2" not in contents


def test_large_files_stay_on_disk_and_only_write_state_misses_them(tmp_path, monkeypatch):
    monkeypatch.setattr(originals, "MOST_KEPT_BYTES", 100)
    file = save(tmp_path / "cluster.json", running().values())
    result = shipped(nodesmith.consolidate(load(file, catalog=TYPES)))
    result.write_state(tmp_path / "state.json")
    assert load(tmp_path / "state.json", catalog=TYPES).pending_pod_count == 0
    file.write_text("[]")
    assert shipped(result).to_dict() == result.to_dict()
    with pytest.raises(nodesmith.InputError, match=r"cluster\.json: is no longer as it was loaded"):
        result.write_state(tmp_path / "state.json")


def test_a_pickle_of_format_1_still_loads():
    result = pickle.loads(STORED.read_bytes())
    assert result.hourly_cost_before == 1.8
    assert nodesmith.verify(result._problem, result) == []
    assert result._problem.with_replicas("web", 4).workloads == {"default/api": 2, "default/web": 4}


def test_a_stored_trace_still_knows_its_lines():
    trace = pickle.loads(STORED_TRACE.read_bytes())
    for given in trace, shipped(trace):
        with pytest.raises(nodesmith.InputError, match=r"^<trace>:2: there is no workload 'shop/wbe'"):
            nodesmith.simulate(nodesmith.load(EXAMPLE), given)


def test_public_names_stay_in_the_modules_that_stored_data_names():
    stored = {
        name: f"nodesmith.{module}" for module, names in STORED_MODULES.items() for name in names.split()
    }
    for name in set(nodesmith.__all__) - {"__version__"}:
        value = getattr(nodesmith, name)
        assert value.__module__ == stored.get(name, "nodesmith"), name
        assert shipped(value) is value


def test_a_problem_of_format_1_is_pickled_again_in_the_current_format():
    problem = pickle.loads(STORED_PROBLEM.read_bytes())
    assert problem.__getstate__()["formatVersion"] == _engine.storage_version
    assert shipped(problem).workloads == problem_with_blockers().workloads


def test_a_sweep_resumes_from_a_checkpoint_of_format_1(tmp_path, monkeypatch):
    def sweep(problem):
        grid = {"problem": {"given": problem_with_blockers(with_claim=False)}, "headroom": [0, 1, 2]}
        return nodesmith.sweep(functools.partial(nodesmith.solve, problem=problem), grid, checkpoint=file)

    monkeypatch.setattr(_engine, "version", "0.1.0")
    (file := tmp_path / "runs.jsonl").write_bytes(STORED_PLAIN_CHECKPOINT.read_bytes())
    with pytest.raises(nodesmith.InputError, match="another experiment"):
        sweep(problem_with_blockers(with_claim=False).with_prices(2))
    assert len(sweep(problem_with_blockers(with_claim=False))) == 3
    assert file.read_text().count('"run"') == 3


def test_a_checkpoint_from_when_claims_were_not_planned_resumes_with_its_pickled_problem(
    tmp_path, monkeypatch
):
    def sweep(problem):
        grid = {"problem": {"given": problem}, "headroom": [0, 1, 2]}
        return nodesmith.sweep(functools.partial(nodesmith.solve, problem=problem), grid, checkpoint=file)

    monkeypatch.setattr(_engine, "version", "0.1.0")
    (file := tmp_path / "runs.jsonl").write_bytes(STORED_CHECKPOINT.read_bytes())
    with pytest.raises(nodesmith.InputError, match="another experiment"):
        sweep(problem_with_blockers())
    assert len(sweep(pickle.loads(STORED_PROBLEM.read_bytes()))) == 3
    assert file.read_text().count('"run"') == 3


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"formatVersion": 99, "nodesmith": "9.0"}, "nodesmith 9.0 pickled this in format 99"),
        ({"problem": b"x"}, "damaged"),
    ],
)
def test_another_version_and_damage_are_refused(change, message):
    state = stored_problem().__getstate__() | change
    with pytest.raises(pickle.UnpicklingError, match=message):
        nodesmith.Problem.__new__(nodesmith.Problem).__setstate__(state)


def test_a_fingerprint_follows_the_content_alone():
    script = "import nodesmith, sys; sys.stdout.buffer.write(nodesmith.load(sys.argv[1])._fingerprint())"
    elsewhere = subprocess.run(
        [sys.executable, "-c", script, EXAMPLE], capture_output=True, check=True
    ).stdout
    problem = nodesmith.load(EXAMPLE)
    assert problem._fingerprint() == elsewhere != problem.with_pool(consolidate_after="10m")._fingerprint()
    assert copy.deepcopy(problem) is problem
