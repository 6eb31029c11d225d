"""We, the real API server and the real kube-scheduler agree on what CEL selectors say of a device."""

import itertools
import warnings

import devices
import objects
import pytest
import selector_cases as table

import nodesmith
from nodesmith._local.api import ApiError

PUBLISHED = {"driver": devices.DRIVER, "devices": [table.DEVICE]}
TABLES = {
    "selects": table.SELECTS,
    "passes over": table.PASSES_OVER,
    "fails": table.FAILS,
    "invalid": table.INVALID,
}
CASES = [(expression, outcome) for outcome, rows in TABLES.items() for expression in table.cases(rows)]
NUMBERS = itertools.count()


def claim_for(name, expression):
    return devices.claim(name, {"requests": [devices.request("gpu", "any", expression)]})


def our_outcome(expression):
    kind = objects.instance_type("gpu", {"cpu": "4", "memory": "8Gi"}, {("a", "on-demand"): 1})
    pod = objects.make("v1", "Pod", "pod", "default", spec=devices.claiming("gpu"))
    manifests = [objects.node_pool("default"), devices.device_class("any"), claim_for("gpu", expression), pod]
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", nodesmith.InputWarning)
            problem = nodesmith.load(*manifests, instance_types=[kind | {"resourceSlices": [PUBLISHED]}])
    except nodesmith.InputError as error:
        if "selectors[0].cel.expression" not in str(error):
            raise
        return "invalid"
    pending = nodesmith.solve(problem).to_dict()["unschedulable"]
    reason = pending[0]["reason"] if pending else ""
    if "not supported" in reason:
        return "beyond us"
    return "fails" if "the selector fails" in reason else "passes over" if reason else "selects"


@pytest.fixture(scope="module")
def real_outcome(device_plane):
    api = device_plane.api
    api.create(devices.device_class("any"))

    def outcome(expression):
        name = f"case-{next(NUMBERS)}"
        try:
            api.create(claim_for(name, expression))
        except ApiError as error:
            if error.status != 422:
                raise
            return "invalid"
        api.create(*objects.node(name, {}, {"pods": "1"}))
        api.create(devices.resource_slice(name, PUBLISHED))
        devices.wait_until_seen(api, f"after-{name}")
        pod = api.create(devices.pinned_pod(name, name, devices.claiming(name)))
        message = devices.decision(api, pod)
        api.delete(pod)
        if "CEL runtime error" in message:
            return "fails"
        assert message == "bound" or "cannot allocate all claims" in message
        return "selects" if message == "bound" else "passes over"

    yield outcome
    devices.clear(api)


@pytest.mark.parametrize(("expression", "outcome"), CASES)
def test_we_agree_with_kubernetes(real_outcome, expression, outcome):
    assert (our_outcome(expression), real_outcome(expression)) == (outcome, outcome)


@pytest.mark.parametrize("expression", table.cases(table.BEYOND_US))
def test_what_is_beyond_our_subset_is_neither_refused_nor_guessed(real_outcome, expression):
    assert (our_outcome(expression), real_outcome(expression)) == ("beyond us", "selects")
