"""Solves GPU pods that have resource claims beside the same pods asking for `nvidia.com/gpu`, in turns.

python benchmarks/claims.py [PODS [SEED...]]
"""

import random
import statistics
import sys
import warnings
from typing import Any

import nodesmith

RUNS = 9
DRIVER = "gpu.nvidia.com"
PRODUCTS = ["Tesla T4", "NVIDIA A10G", "NVIDIA L4", "NVIDIA L40S", "NVIDIA H100 80GB HBM3"]

Manifest = dict[str, Any]


def claim_template(name: str, gpus: int, product: str | None) -> Manifest:
    expression = f"device.attributes['{DRIVER}'].productName == '{product}'"
    selectors = [{"cel": {"expression": expression}}] if product else []
    request = {"name": "gpu", "exactly": {"deviceClassName": DRIVER, "count": gpus, "selectors": selectors}}
    return {
        "apiVersion": "resource.k8s.io/v1",
        "kind": "ResourceClaimTemplate",
        "metadata": {"name": name},
        "spec": {"spec": {"devices": {"requests": [request]}}},
    }


def workloads(pods: int, seed: int, with_claims: bool) -> list[Manifest]:
    """Deployments of 1 to 100 replicas, each of which names its card with a chance of a half."""
    draw = random.Random(seed)
    objects = []
    while pods > 0:
        name, replicas = f"model-{pods}", min(pods, draw.randint(1, 100))
        pods -= replicas
        gpus = draw.choice([1, 1, 1, 1, 2, 2, 4, 8])
        product = draw.choice(PRODUCTS) if draw.random() < 0.5 else None
        requests = {"cpu": gpus * draw.randint(1, 10), "memory": f"{gpus * draw.randint(4, 40)}Gi"}
        resources: Manifest = {"requests": requests}
        spec: Manifest = {"containers": [{"name": "server", "resources": resources}]}
        if with_claims:
            objects.append(claim_template(name, gpus, product))
            spec["resourceClaims"] = [{"name": "gpu", "resourceClaimTemplateName": name}]
        else:
            resources["limits"] = {"nvidia.com/gpu": gpus}
            spec["nodeSelector"] = {"nvidia.com/gpu.product": product.replace(" ", "-")} if product else {}
        template = {"metadata": {"labels": {"app": name}}, "spec": spec}
        objects.append(
            {
                "apiVersion": "apps/v1",
                "kind": "Deployment",
                "metadata": {"name": name},
                "spec": {"replicas": replicas, "template": template},
            }
        )
    return objects


def main(pods: int = 10_000, *seeds: int) -> None:
    warnings.simplefilter("ignore", nodesmith.InputWarning)
    print("seed   ms: resource  claims  ratio   cost: resource    claims  difference  above the bound")
    for seed in seeds or (1, 2, 3):
        problems = [nodesmith.load(workloads(pods, seed, with_claims)) for with_claims in (False, True)]
        turns = [[nodesmith.solve(problem) for problem in problems] for _ in range(RUNS)]
        plain, claimed = turns[0]
        if plain.unschedulable or claimed.unschedulable:
            sys.exit("Some pods got no node, so the costs cannot be compared.")
        before, after = (
            1000 * statistics.median(plan.solve_seconds for plan in own) for own in zip(*turns, strict=True)
        )
        print(
            f"{seed:4}{before:15.1f}{after:8.1f}{after / before:7.2f}{plain.hourly_cost:17.2f}"
            f"{claimed.hourly_cost:10.2f}{claimed.hourly_cost / plain.hourly_cost - 1:+12.2%}"
            f"{claimed.hourly_cost / claimed.lower_bound - 1:17.1%}"
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
