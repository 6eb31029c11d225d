"""Each setting of the chart that changes its RBAC, with a controller that works under it."""

import json
import os

import objects
from live_cluster import names
from objects import ZONE, deployment, kwok_class, make, merged
from scenario import BOX, install, label_of, pods_by_label, pool, successes

from nodesmith._local.api import holds


def test_bind_placement_binds_the_planned_pods(cluster):
    install(cluster)
    cluster.start()
    cluster.create(kwok_class(), pool(), deployment("web", 3))
    cluster.settle(3)

    assert sorted(successes(cluster, "create", "pods/binding")) == names(cluster.pods())


def test_scheduler_placement_leaves_binding_to_kube_scheduler(cluster):
    install(cluster, podPlacement="scheduler")
    cluster.start()
    cluster.create(kwok_class(), pool(), deployment("web", 9))
    cluster.settle(9)

    assert len(cluster.nodes()) == 3
    assert not cluster.writes("pods/binding")


def test_a_dry_run_logs_its_launches_and_writes_nothing(cluster):
    install(cluster, dry_run=True)
    controller = cluster.start()
    cluster.create(kwok_class(), pool(), deployment("web", 3))

    cluster.wait_for("a launch to be logged", lambda: "would launch" in controller.output())
    assert cluster.stop(controller) == 0
    assert BOX["name"] in controller.output()
    assert cluster.requests()
    assert cluster.writes() == []


def test_an_overlay_steers_the_capacity_that_a_buffer_keeps(cluster):
    install(cluster, featureGates={"nodeOverlay": True, "capacityBuffer": True})
    discount = {"requirements": [objects.expression(ZONE, "In", "c")], "priceAdjustment": "-50%"}
    overlay = make("karpenter.sh/v1alpha1", "NodeOverlay", "discount", spec=discount)
    template = make(
        "v1", "PodTemplate", "spare", "default", template=deployment("spare", 0)["spec"]["template"]
    )
    wanted = {"podTemplateRef": {"name": "spare"}, "replicas": 3}
    buffer = make("autoscaling.x-k8s.io/v1beta1", "CapacityBuffer", "spare", "default", spec=wanted)
    cluster.create(kwok_class(), pool(), overlay, template, buffer)
    cluster.start()

    cluster.wait_for("a node", lambda: cluster.nodes() and cluster.is_at_rest(0))
    assert [label_of(node, ZONE) for node in cluster.nodes()] == ["c"]
    cluster.wait_for("the overlay's status", lambda: holds(cluster.api.read(overlay), "ValidationSucceeded"))
    cluster.wait_for("the buffer's status", lambda: holds(cluster.api.read(buffer), "ReadyForProvisioning"))


def test_a_static_pool_follows_its_scale_subresource(cluster):
    install(cluster, featureGates={"staticCapacity": True})
    cluster.start()
    static = merged(pool(), {"spec": {"replicas": 1}})
    cluster.create(kwok_class(), static)

    cluster.api.patch(static, {"spec": {"replicas": 2}}, "scale")
    cluster.wait_for(
        "the pool to count two nodes", lambda: cluster.api.read(static).get("status", {}).get("nodes") == 2
    )
    cluster.settle(0)
    assert len(cluster.nodes()) == 2


def test_default_spread_constraints_reach_the_controller(cluster):
    rule = {"topologyKey": ZONE, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}
    cluster.install(
        kwok={"instanceTypes": json.dumps([BOX])},
        schedulerConfig={"podTopologySpread": {"defaultConstraints": [rule]}},
    )
    cluster.start()
    cluster.create(kwok_class(), pool(), deployment("web", 3))
    cluster.settle(3)

    assert pods_by_label(cluster, ZONE) == ["a", "b", "c"]


def test_bound_pods_get_their_nodes_zone_exactly_when_the_feature_gate_is_asked_for(cluster):
    """A run under that gate would otherwise prove nothing."""
    install(cluster)
    cluster.start()
    cluster.create(kwok_class(), pool(), deployment("web", 1))
    cluster.settle(1)

    [pod], [node] = cluster.pods(), cluster.nodes()
    asked = "PodTopologyLabelsAdmission=true" in os.environ.get("NODESMITH_FEATURE_GATES", "")
    assert label_of(pod, ZONE) == (label_of(node, ZONE) if asked else None)
