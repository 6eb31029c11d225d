"""Intersecting requirements, and filtering offerings by them."""

import itertools
import pickle

import pytest

import nodesmith
from clusters import ARCH, TYPES, general
from nodesmith import InputError, NodePool, Requirements, Workload
from support import ZONE, load, one_of, solve

RULES = [
    {"In": [1, 5]},
    {"In": "x"},
    {"NotIn": [5]},
    {"Exists": None},
    {"DoesNotExist": None},
    {"Gt": 4},
    {"Lt": 5},
]


def test_an_intersection_matches_what_both_match():
    nodes = [{}, *({"size": value} for value in ["1", "4", "5", "9", "x"])]
    for a, b in itertools.product([Requirements({"size": rule}) for rule in RULES], repeat=2):
        both = a & b
        matched = [both.matches(labels) for labels in nodes]
        assert matched == [a.matches(labels) and b.matches(labels) for labels in nodes]
        assert both.conflicts == ([] if any(matched) else ["size"])
        assert pickle.loads(pickle.dumps(both)) == Requirements(both.to_list()) == both


def test_each_way_to_write_a_rule_is_the_same_rule():
    ways = {
        Requirements(arch="arm64"),
        Requirements({"beta.kubernetes.io/arch": ["arm64"]}),
        Requirements([one_of(ARCH, "arm64")]),
        Requirements(one_of(ARCH, "arm64")),
        {ARCH: {"NotIn": "amd64"}} & Requirements(arch=("amd64", "arm64")),
    }
    assert [way.to_list() for way in ways] == [[one_of(ARCH, "arm64")]]
    assert repr(ways.pop()) == "<Requirements: kubernetes.io/arch=arm64>"


@pytest.mark.parametrize(
    ("rules", "error", "message"),
    [
        ({"size": {"Notin": 1}}, InputError, r"^requirements: .*NotIn"),
        ({"size": {"Gt": "big"}}, InputError, "^requirements: "),
        ("arch=arm64", TypeError, "a dict by label"),
    ],
)
def test_a_bad_rule_is_refused(rules, error, message):
    with pytest.raises(error, match=message):
        Requirements(rules)


def test_offerings_are_those_of_the_pool_cheapest_first():
    problem = load(general(one_of(ZONE, "a")), catalog=TYPES)
    small, large = problem.offerings()
    assert repr(small) == "<Offering of general: small on-demand a, 0.1/h>"
    assert (large.capacity["cpu"], large.allocatable["cpu"], large.labels[ARCH]) == ("8", "7900m", "amd64")
    assert problem.offerings(at_least={"memory": "9Gi"}) == [large]
    assert problem.offerings(max_price=0.1, pool="general") == [small]
    assert (problem.pool_requirements("general") & {ZONE: "b"}).conflicts == [ZONE]


@pytest.mark.parametrize(
    "rules",
    [
        {"team": "ml"},
        {"team": "web"},
        {"team": {"DoesNotExist": None}},
        {"other": "x"},
        {"other": {"NotIn": "x"}},
        {"karpenter.sh/nodepool": "plain"},
        {ARCH: "arm64", ZONE: "b"},
        {"karpenter.kwok.sh/instance-cpu": {"Gt": 2}},
    ],
)
def test_the_cheapest_offering_is_what_the_solver_buys_for_such_a_pod(rules):
    pools = [NodePool("ml", Requirements(arch="amd64"), labels={"team": "ml"}), NodePool("plain")]
    problem = load(pools, Workload("web", cpu=1, requirements=rules), catalog=TYPES)
    bought = [node.price for node in solve(problem).new_nodes]
    assert [offering.price for offering in problem.offerings(rules)[:1]] == bought


def test_ec2_offerings_have_ec2s_labels():
    found = nodesmith.load(NodePool()).offerings(
        {"karpenter.k8s.aws/instance-gpu-name": "t4"}, zone="us-east-1a"
    )
    assert {offering.instance_type.split(".")[0] for offering in found} == {"g4dn"}
