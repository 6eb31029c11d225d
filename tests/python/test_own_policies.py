"""Controller policies in Python, and simulations that are stepped."""

import gc
import json
import random
import traceback
import weakref

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env

import nodesmith
from nodesmith import Arrival, IllegalDecision, NodePool, Policy, Scale, Simulator, Trace, Workload
from nodesmith.gym import ClusterEnv
from support import Cluster, deployment, instance_type, load, without_stats

SHRINKING = Trace([Scale("1h", "web", 2), Scale("2h", "web", 6), Scale("3h", "web", 3)], duration="4h")


@pytest.fixture
def problem():
    return load(NodePool(), Workload("web", 8, cpu=1))


def simulate(problem, policy, trace=SHRINKING, **options):
    return nodesmith.simulate(problem, trace, policy=policy, compare=False, **options)


def figures(result):
    return {key: value for key, value in without_stats(result.to_dict()).items() if key != "policy"}


class Deferring(Policy):
    def provision(self, state):
        return super().provision(state)

    def consolidate(self, cluster):
        return super().consolidate(cluster)

    def steer(self, cluster):
        return super().steer(cluster)


class LargeNodes(Policy):
    def provision(self, state):
        for pod_class in range(len(state.waiting)):
            while state.waiting[pod_class]:
                node = state.open(state.prices.argmax())
                state.place(pod_class, node, state.fits(pod_class)[node])

    def consolidate(self, cluster):
        return None


class Whimsical(Policy):
    """It draws from a generator that a copy does not share."""

    def consolidate(self, cluster):
        move = cluster.try_removing(random.choice(cluster.candidates))
        return None if move.refusal else move


@pytest.mark.parametrize("policy", [Policy(), Deferring()])
def test_what_a_policy_leaves_open_is_decided_as_by_ours(problem, policy):
    assert figures(simulate(problem, policy)) == figures(simulate(problem, "nodesmith"))


def test_a_policy_chooses_the_nodes_and_is_shown_beside_the_baseline(problem):
    result = nodesmith.simulate(problem, SHRINKING, policy=LargeNodes())
    assert (result.policy, result.baseline.policy) == ("LargeNodes", "karpenter")
    assert (result.final_hourly_cost, result.evictions) == (1.2, 0)
    assert "LargeNodes costs" in result.to_html()


def test_a_policy_with_a_period_keeps_idle_nodes_for_as_long_as_it_likes(problem):
    class Patient(Policy):
        period = "5m"

        def consolidate(self, cluster):
            return [node for node in cluster.candidates if node.pods == 0 and cluster.seconds > 7200][:1]

    run = Simulator(problem, Trace([Scale("1h", "web", 2)], duration="3h"), policy=Patient())
    assert (run.step("2h").nodes, run.step("1h").nodes) == (8, 2)


def test_a_policy_may_replace_nodes(problem):
    class Shrinker(LargeNodes):
        def consolidate(self, cluster):
            moves = map(cluster.try_removing, cluster.candidates)
            return max(
                (move for move in moves if not move.refusal),
                key=lambda move: move.hourly_saving,
                default=None,
            )

    result = simulate(problem, Shrinker(), Trace([Scale("1h", "web", 2)], duration="2h"))
    assert result.final_hourly_cost == 0.2
    assert result.evictions == (result.to_frame("pods").fate == "evicted").sum() > 0


def test_steering_decides_which_nodes_a_scale_down_empties():
    class Steering(Policy):
        chosen = ()

        def steer(self, cluster):
            self.chosen = self.chosen or (
                sorted(node.name for node in cluster.candidates)[:2] if len(cluster.candidates) == 8 else ()
            )
            return [node for node in cluster.candidates if node.name in self.chosen]

    policy, problem = Steering(), load(Workload("web", 8, cpu=1), catalog=[instance_type("small", 2, 0.1)])
    pods = simulate(
        problem, policy, Trace([Scale("2h", "web", 6)], duration="3h"), keep_apart=False
    ).to_frame("pods")
    assert sorted(pods.node[pods.fate == "deleted"]) == policy.chosen


def test_a_policy_takes_the_place_of_the_scheduler():
    class LargestFirst(Policy):
        def schedule(self, state):
            for pod_class in (-state.requests[:, state.resources.index("cpu")]).argsort():
                for node in state.fits(pod_class).nonzero()[0][:1]:
                    assert state.waited[pod_class] <= state.seconds
                    state.place(pod_class, node)

    problem = load(
        NodePool(limits={"nodes": 1}, consolidate_after="Never"), catalog=[instance_type("small", 2, 0.1)]
    )
    trace = Trace(
        Arrival(100 * at, f"j{at}", {"cpu": f"{1000 + 100 * at}m"}, run_time="1h") for at in range(4)
    )
    jobs = simulate(problem, LargestFirst(), trace).to_frame("jobs")
    assert jobs.sort_values("started").job.tolist() == [
        "default/j0",
        "default/j3",
        "default/j2",
        "default/j1",
    ]


def test_pods_that_a_scheduler_starves_are_work_left_undone(problem):
    class Starving(Policy):
        def schedule(self, state):
            pass

    result = nodesmith.simulate(problem, SHRINKING, policy=Starving())
    assert (result.served_share, result.saving_percent) == (0, None)
    assert result.unschedulable


def test_a_misspelt_method_is_warned_of():
    with pytest.warns(nodesmith.InputWarning, match="did you mean consolidate"):
        type("Mine", (Policy,), {"consolodate": lambda self, cluster: None})


@pytest.mark.parametrize(
    ("choose", "rule"),
    [
        (lambda cluster: cluster.candidates[:1], "cannot remove .*: .*cheaper"),
        (lambda cluster: ["nobody"], 'there is no node "nobody"'),
        (lambda cluster: [node for node in cluster.nodes if node.blocker], "must stay: .*do-not-disrupt"),
    ],
)
def test_an_illegal_move_is_refused_with_its_rule(choose, rule):
    class Reckless(Policy):
        def consolidate(self, cluster):
            return choose(cluster)

    guarded = deployment("db")
    guarded["spec"]["template"]["metadata"]["annotations"] = {"karpenter.sh/do-not-disrupt": "true"}
    with pytest.raises(IllegalDecision, match=rule):
        simulate(load(deployment("web", 2), guarded), Reckless(), None)


def test_an_exception_arrives_with_its_traceback_and_ends_the_simulator(problem):
    class Broken(Policy):
        def consolidate(self, cluster):
            self.kept = cluster
            return {}["missing"]

    with pytest.raises(KeyError) as caught:
        nodesmith.simulate(problem, SHRINKING, policy=Broken())
    assert 'return {}["missing"]' in "".join(traceback.format_exception(caught.value))
    run = Simulator(problem, SHRINKING, policy=Broken())
    with pytest.raises(KeyError):
        run.step("1h")
    with pytest.raises(IllegalDecision, match="has moved on"):
        run.policy.kept.try_removing(run.policy.kept.candidates)
    with pytest.raises(RuntimeError, match="cannot go on"):
        run.step("1h")


def test_pausing_changes_nothing(problem):
    run = Simulator(problem, SHRINKING)
    assert run.step(5).pending_pods == len(run.cluster().pods) == 8
    while not run.is_over:
        last = run.step(777.7)
    assert figures(run.run()) == figures(simulate(problem, "nodesmith"))
    assert (last.total_cost, last.seconds) == (pytest.approx(run.run().total_cost), 4 * 3600)


def test_a_copy_has_the_same_past_and_a_future_of_its_own(problem):
    run = Simulator(problem, SHRINKING, policy=LargeNodes())
    run.step("30m")
    run.policy = Whimsical()
    run.step("2h")
    twin = run.copy()
    assert twin.observe() == run.observe()
    assert twin.cluster().node_names == run.cluster().node_names
    other = twin.copy()
    run.policy = twin.policy = "nodesmith"
    other.policy = LargeNodes()
    assert figures(twin.run()) == figures(run.run()) != figures(other.run())


def test_a_simulator_lets_go_of_its_policy(problem):
    policy = LargeNodes()
    Simulator(problem, SHRINKING, policy=policy).step("1h")
    reference = weakref.ref(policy)
    del policy
    gc.collect()
    assert reference() is None


def test_the_command_takes_a_policy_from_a_file(tmp_path):
    (tmp_path / "mine.py").write_text(
        "import nodesmith\nclass Idle(nodesmith.Policy):\n    def provision(self, state): pass\n"
    )
    done = Cluster(tmp_path, deployment("web")).run(
        "simulate", "--policy", f"{tmp_path}/mine.py:Idle", "--duration", "1h", "-o", "json"
    )
    result = json.loads(done.stdout)
    assert (done.returncode, result["policy"], result["totalCost"]) == (3, "Idle", 0)


def test_gymnasiums_checker_passes(problem):
    check_env(gymnasium.make("nodesmith/Cluster-v0", problem=problem).unwrapped)


def test_the_rewards_of_an_episode_add_up_to_its_bill_and_tell_actions_apart(problem):
    def episode(action):
        env, total, is_over = ClusterEnv(problem, SHRINKING, eviction_price=0, waiting_price=0), 0, False
        env.reset(seed=1)
        while not is_over:
            _, reward, _, is_over, _ = env.step(action)
            total += reward
        assert total == pytest.approx(-env.simulator.run().total_cost)
        return total

    assert episode(0) < 1.3 * episode(1)
