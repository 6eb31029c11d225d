"""What the engine's AWS tests send to their fake, checked by botocore."""

import json
import os
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

import aws_model
import pytest
from botocore import endpoint_provider, loaders

ROOT = Path(__file__).resolve().parents[2]
ENGINE_TESTS = Path(os.environ.get("NODESMITH_BUILD", ROOT / "build")) / "tests" / "engine" / "aws_test"
# These get the credentials that the policy is then applied to.
OUTSIDE_THE_POLICY = {"sts:AssumeRole", "sts:AssumeRoleWithWebIdentity", "sso:GetRoleCredentials"}


@pytest.fixture(scope="module")
def requests(tmp_path_factory):
    if not ENGINE_TESTS.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(
            "the engine's tests are not built: run `make test`"
        )
    log = tmp_path_factory.mktemp("aws") / "requests.jsonl"
    # The seeded runs repeat the same few calls, so a few stand for them unless all are asked for.
    environment = {"NODESMITH_AWS_RUNS": "5", **os.environ, "NODESMITH_AWS_REQUESTS": str(log)}
    subprocess.run([ENGINE_TESTS, "--gtest_brief=1"], env=environment, check=True)
    found = [json.loads(line) for line in log.read_text().splitlines()]
    return [
        aws_model.Request(
            **one | {"headers": {name.lower(): value for name, value in one["headers"].items()}}
        )
        for one in found
    ]


@pytest.fixture(scope="module")
def calls(requests):
    return [aws_model.check(request) for request in requests]


def test_every_request_fits_its_model_and_the_documented_policy_allows_just_those(calls):
    policy = (ROOT / "deploy" / "iam-policy.json").read_text()
    allowed = {action for statement in json.loads(policy)["Statement"] for action in statement["Action"]}

    made = {f"{call.service}:{call.action}" for call in calls}

    assert made >= OUTSIDE_THE_POLICY
    assert made - OUTSIDE_THE_POLICY == allowed - {
        "iam:PassRole",
        "iam:TagInstanceProfile",
    }  # Parts of other calls.


def test_each_partitions_hosts_are_those_of_botocore(requests, calls):
    loader = loaders.Loader(
        include_default_search_paths=False, extra_search_paths=[loaders.Loader.BUILTIN_DATA_PATH]
    )
    partitions = loader.load_data("endpoints")["partitions"]
    sent = {
        (call.service, request.headers["authorization"].split("/")[2], urlsplit(request.url).netloc)
        for request, call in zip(requests, calls, strict=True)
        if call.service in ("ec2", "iam", "pricing")
    }

    for service, region, host in sent:
        rules = loader.load_service_model(service, "endpoint-rule-set-1")
        provider = endpoint_provider.EndpointProvider(rules, loader.load_data("partitions"))
        expected = provider.resolve_endpoint(Region=region, UseFIPS=False, UseDualStack=False)
        assert f"https://{host}" == expected.url
    for partition in partitions:
        price_lists = partition["services"].get("api.pricing", {}).get("endpoints", {}).keys()
        regions = {
            service: {region for one, region, _ in sent if one == service} & partition["regions"].keys()
            for service in ("ec2", "iam", "pricing")
        }
        assert regions["ec2"], partition["partition"]
        assert regions["iam"], partition["partition"]
        assert regions["pricing"] <= price_lists
        assert bool(regions["pricing"]) == bool(price_lists), partition["partition"]


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("Type=instant", "Type=instantly", "cannot be instantly"),
        ("Overrides.1.SubnetId", "Overrides.1.Subnet", "has no"),
        ("TotalTargetCapacity=1", "SpotTargetCapacity=1", "Missing required"),
        ("TotalTargetCapacity=1", "TotalTargetCapacity=2", "signed wrongly"),
    ],
)
def test_a_spoilt_request_is_caught(requests, old, new, complaint):
    fleet = next(one for one in requests if one.body.startswith("Action=CreateFleet"))

    with pytest.raises(AssertionError, match=complaint):
        aws_model.check(fleet._replace(body=fleet.body.replace(old, new)))
