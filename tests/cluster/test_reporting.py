"""What the metrics and the log say of a scale-up."""

import re

from objects import deployment, kwok_class
from scenario import install, pool


def test_a_pods_start_is_measured_and_prices_are_logged_without_noise(cluster):
    install(cluster)
    cluster.create(kwok_class(), pool(), deployment("web", 9))
    cluster.wait_for("the pods", lambda: sum("conditions" in pod["status"] for pod in cluster.pods()) == 9)
    controller = cluster.start()
    cluster.settle(9)

    counts = {f"karpenter_pods_{step}_duration_seconds_count 9" for step in ("bound", "startup")}
    cluster.wait_for("the measurements", lambda: counts <= set(controller.metrics().splitlines()))
    assert "karpenter_pods_unstarted_time_seconds" not in controller.metrics()
    assert re.search(r":0\.3[,}]", controller.output())  # Three nodes at 0.1 add up to 0.30000000000000004.
