"""One controller manages the NodePools, wherever the Leases are, and its renewals have priority."""

import contextlib
import http.client
import json
import signal
import ssl
from datetime import datetime, timezone

import chart
import pytest
from objects import deployment, kwok_class, make
from scenario import NO_ELECTION, install, pool

from nodesmith._local.api import path_of
from nodesmith._local.controller import Controller

NAME = "karpenter-leader-election"
ELECTION_ON_AND_OFF = pytest.mark.parametrize("flags", [[], [NO_ELECTION]], ids=["elected", "unelected"])


def lease(namespace, **spec):
    return make("coordination.k8s.io/v1", "Lease", NAME, namespace, spec=spec)


class Karpenter:
    """Plays its leader, in the namespace `default`."""

    def __init__(self, api):
        self.api = api
        self.lease = api.create(lease("default", holderIdentity="karpenter-0_1", leaseDurationSeconds=15))

    def renew(self, seconds=15):
        now = datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        self.api.patch(self.lease, {"spec": {"renewTime": now, "leaseDurationSeconds": seconds}})


def reasons_not_to_lead(controller):
    lines = map(json.loads, filter(lambda line: line.startswith("{"), controller.output().split("\n")[:-1]))
    return [line["reason"] for line in lines if (line["level"], line["message"]) == ("ERROR", "not leading")]


def has_led(controller):
    controller.check_running()
    return "starting the reconcilers" in controller.output()


@ELECTION_ON_AND_OFF
def test_it_writes_nothing_until_a_lease_in_another_namespace_has_run_out(cluster, flags):
    install(cluster)
    cluster.create(kwok_class(), pool(), deployment("web", 1))
    karpenter = Karpenter(cluster.api)
    controller = cluster.start(*flags, wait=False)
    cluster.wait_for(
        "a decision", lambda: karpenter.renew() or has_led(controller) or reasons_not_to_lead(controller)
    )

    assert cluster.writes() == []
    [reason] = reasons_not_to_lead(controller)
    assert f"the Lease default/{NAME} is held by karpenter-0_1" in reason
    assert "--leader-election-namespace=default" in reason
    assert reason in controller.readiness()
    assert "nodesmith_leadership_conflict 1" in controller.metrics()

    karpenter.renew(seconds=1)
    cluster.settle(1)
    assert controller.is_ready()


@ELECTION_ON_AND_OFF
def test_a_leader_stops_when_karpenter_starts_in_another_namespace(cluster, flags):
    controller = cluster.start(*flags, wait=False)
    cluster.wait_for("it to lead", lambda: has_led(controller))
    karpenter = Karpenter(cluster.api)
    cluster.wait_for("it to notice", lambda: karpenter.renew() or reasons_not_to_lead(controller), seconds=20)

    assert controller.wait() == 1
    assert f"error: stopped leading: the Lease default/{NAME}" in controller.output()
    own = cluster.api.items("coordination.k8s.io/v1", "Lease", chart.NAMESPACE)
    assert [one["spec"]["holderIdentity"] for one in own] == ([] if flags else [""])


def test_of_two_that_start_together_in_different_namespaces_one_leads_and_then_the_other(cluster):
    for namespace in (chart.NAMESPACE, "default"):
        flags = ["--provider=kwok", f"--leader-election-namespace={namespace}"]
        cluster.controllers.append(
            Controller(cluster.plane.kubeconfig, flags, cluster.folder / f"{namespace}.log")
        )

    def decided():
        leaders = list(filter(has_led, cluster.controllers))
        others = [one for one in cluster.controllers if one not in leaders]
        assert others, "both lead"
        return leaders and "manages these NodePools" in others[0].readiness() and (leaders[0], others[0])

    leader, other = cluster.wait_for("one to lead and the other to say so", decided)
    assert leader.stop(signal.SIGTERM) == 0
    cluster.wait_for("the other to lead", lambda: has_led(other))


def ec2_node_claim():
    reference = {"group": "karpenter.k8s.aws", "kind": "EC2NodeClass", "name": "default"}
    return make(
        "karpenter.sh/v1", "NodeClaim", "general-1", spec={"nodeClassRef": reference, "requirements": []}
    )


@ELECTION_ON_AND_OFF
def test_it_does_not_lead_while_all_node_claims_are_another_providers(cluster, flags):
    node_claim = cluster.api.create(ec2_node_claim())
    controller = cluster.start(*flags, wait=False)
    cluster.wait_for("a decision", lambda: has_led(controller) or reasons_not_to_lead(controller))

    assert cluster.writes() == []
    assert "general-1 refers to the kind EC2NodeClass; correct --provider" in controller.readiness()

    cluster.api.delete(node_claim)
    cluster.wait_for("it to lead", lambda: has_led(controller))
    cluster.create(ec2_node_claim())
    assert controller.wait() == 1
    assert "stopped leading: no NodeClaim is of this provider" in controller.output()


def test_two_providers_can_be_told_to_share_a_cluster(cluster):
    cluster.install(settings={"ignoreOtherProviders": True}, leaderElection={"name": "kwok"})
    cluster.create(ec2_node_claim())
    karpenter = Karpenter(cluster.api)
    controller = cluster.start(wait=False)
    cluster.wait_for("it to lead", lambda: karpenter.renew() or has_led(controller))
    assert reasons_not_to_lead(controller) == []


def flow_schema_of(plane, kubeconfig, method, path, body):
    """The uid of the FlowSchema that the API server says it chose for the request."""
    token = json.loads(kubeconfig.read_text())["users"][0]["user"]["token"]
    context = ssl.create_default_context(cafile=plane.folder / "tls.crt")
    with contextlib.closing(
        http.client.HTTPSConnection("127.0.0.1", plane.port, context=context)
    ) as connection:
        connection.request(method, path, json.dumps(body), {"Authorization": f"Bearer {token}"})
        return connection.getresponse().getheader("X-Kubernetes-PF-FlowSchema-UID")


def test_renewals_are_updates_at_the_priority_level_of_leader_election(cluster):
    cluster.start()
    cluster.wait_for("two renewals", lambda: len(cluster.writes("leases")) >= 3)
    assert [verb for verb, *_ in cluster.writes("leases")][:3] == ["create", "update", "update"]

    [rendered] = chart.of_kind(chart.render(), "FlowSchema")
    schema = cluster.api.create(rendered)
    try:
        assert schema["spec"]["priorityLevelConfiguration"]["name"] == "leader-election"
        own = cluster.api.read(lease(chart.NAMESPACE))

        def chosen(method, path, body=None):
            return flow_schema_of(cluster.plane, cluster.kubeconfig, method, path, body)

        uid = schema["metadata"]["uid"]
        cluster.wait_for(
            "the renewal's priority", lambda: chosen("PUT", f"{path_of(own)}?dryRun=All", own) == uid
        )
        assert chosen("GET", "/api/v1/pods") != uid
    finally:
        cluster.api.delete(schema)
