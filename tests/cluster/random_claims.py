"""Seeded random problems with resource claims: like and unlike cards, partitions, and every form."""

import random
from dataclasses import dataclass, field

import devices
import objects
from devices import DRIVER

RESOURCE = "example.com/gpu"
MEMORY = {"small": 16, "medium": 40, "large": 80}
ATTRIBUTES = f"device.attributes['{DRIVER}']"


def at_least(gib):
    expression = f"device.capacity['{DRIVER}'].memory.compareTo(quantity('{gib}Gi')) >= 0"
    return expression, lambda device: int(device["capacity"]["memory"]["value"].removesuffix("Gi")) >= gib


def having(name, value):
    return f"{ATTRIBUTES}.{name} == {value!r}", lambda device: value in device["attributes"][name].values()


CLASS_SELECTORS = {
    "gpu": having("type", "gpu"),
    "part": having("type", "part"),
    "any": ("true", lambda _: True),
}
REQUEST_SELECTORS = [
    at_least(20),
    at_least(40),
    at_least(80),
    having("model", "small"),
    having("model", "medium"),
    having("numa", 0),
]
# What each selector means, for those who do not read CEL.
MEANING = dict([*CLASS_SELECTORS.values(), *REQUEST_SELECTORS])


@dataclass
class ClaimProblem:
    catalog: list
    manifests: list = field(default_factory=list)

    def of_kind(self, *kinds):
        return [obj for kind in kinds for obj in self.manifests if obj["kind"] == kind]

    def find(self, kind, name):
        return next(obj for obj in self.of_kind(kind) if obj["metadata"]["name"] == name)


def card(name, model, numa, kind="gpu", gib=None, parent=None):
    texts = {"type": kind, "model": model, "parent": parent or name}
    attributes = {key: {"string": value} for key, value in texts.items()} | {"numa": {"int": numa}}
    return {
        "name": name,
        "attributes": attributes,
        "capacity": {"memory": {"value": f"{gib or MEMORY[model]}Gi"}},
    }


def partitioned(cards):
    """Each card is there whole, in halves and in quarters."""
    published = {"driver": DRIVER, "devices": [], "sharedCounters": []}
    for at in range(cards):
        parent = f"card-{at}"

        def counters(first, quarters):
            slices = {f"slice-{one}": {"value": "1"} for one in range(first, first + quarters)}
            return slices | {"memory": {"value": f"{20 * quarters}Gi"}}

        published["sharedCounters"].append({"name": parent, "counters": counters(0, 4)})
        for first, size in [(0, 4), (0, 2), (2, 2), (0, 1), (1, 1), (2, 1), (3, 1)]:
            device = card(
                f"{parent}-{first}-{size}", "large", at, "gpu" if size == 4 else "part", 20 * size, parent
            )
            device["consumesCounters"] = [{"counterSet": parent, "counters": counters(first, size)}]
            published["devices"].append(device)
    return published


def random_devices(dice, plain):
    style = dice.choice(["like", "like", "unlike", *([] if plain else ["partitioned"])])
    if style == "partitioned":
        return partitioned(dice.randint(1, 2))
    count = dice.choice([1, 2, 4, 4, 6])
    models = [dice.choice(list(MEMORY))] * count if style == "like" else dice.choices(list(MEMORY), k=count)
    cards = [card(f"card-{at}", model, at // 2) for at, model in enumerate(models)]
    if not plain and dice.random() < 0.1:
        cards[0]["taints"] = [{"key": "example.com/unhealthy", "effect": "NoSchedule"}]
    return {"driver": DRIVER, "devices": cards}


def random_alternative(dice, may_take_all=True):
    chosen = [dice.choice(REQUEST_SELECTORS)[0]] if dice.random() < 0.5 else []
    wanted = {
        "deviceClassName": dice.choices(list(CLASS_SELECTORS), [6, 1, 2])[0],
        "selectors": devices.selectors(*chosen),
    }
    if dice.random() < 0.1:
        wanted["tolerations"] = [{"key": "example.com/unhealthy", "operator": "Exists"}]
    return wanted | (
        {"allocationMode": "All"}
        if dice.random() < 0.08 and may_take_all
        else {"count": dice.choice([1, 1, 1, 2, 3])}
    )


def random_claim(dice):
    requests, names = [], []
    for at in range(dice.choice([1, 1, 1, 2])):
        names.append(f"r{at}")
        if dice.random() < 0.25:
            alternatives = [
                {"name": name, **random_alternative(dice, name == "first")} for name in ("first", "second")
            ]
            requests.append({"name": f"r{at}", "firstAvailable": alternatives})
            names.append(f"r{at}/first")
        else:
            requests.append({"name": f"r{at}", "exactly": random_alternative(dice)})
    if dice.random() > 0.25:
        return {"requests": requests}
    attribute = f"{DRIVER}/{dice.choice(['numa', 'model', 'parent'])}"
    named = [dice.choice(names)] if dice.random() < 0.3 else []
    return {"requests": requests, "constraints": [{"matchAttribute": attribute, "requests": named}]}


def add_existing_node(problem, dice, name, published):
    """Returns the name of a claim that has one of its devices."""
    problem.manifests += objects.node(
        name, {objects.ZONE: "a"}, {"cpu": "8", "memory": "64Gi", "pods": "110"}
    )
    problem.manifests.append(devices.resource_slice(name, published))
    held = devices.claim(f"on-{name}", {"requests": [devices.request("r0", "any")]})
    result = {
        "request": "r0",
        "driver": DRIVER,
        "pool": name,
        "device": dice.choice(published["devices"])["name"],
    }
    term = {"matchFields": [objects.expression("metadata.name", "In", name)]}
    held["status"] = {
        "allocation": {"devices": {"results": [result]}, "nodeSelector": {"nodeSelectorTerms": [term]}}
    }
    problem.manifests.append(held)
    return f"on-{name}"


def random_claims(seed, most_pods=14, plain=False, on_empty_cluster=False):
    """`plain` leaves out what Kubernetes 1.34 has off by default."""
    dice = random.Random(seed)
    problem = ClaimProblem(
        [objects.instance_type("cpu", {"cpu": "4", "memory": "16Gi"}, {("a", "on-demand"): 0.2})]
    )
    for at in range(dice.randint(3, 5)):
        published = random_devices(dice, plain)
        price = round(dice.uniform(0.6, 1.4) * min(len(published["devices"]), 5), 2)
        resources = {"cpu": str(dice.choice([4, 8, 16])), "memory": "64Gi"}
        kind = objects.instance_type(f"gpu-{at}", resources, {("a", "on-demand"): price})
        problem.catalog.append(kind | {"resourceSlices": [published]})
    problem.manifests.append(objects.node_pool("default"))
    for name, (expression, _) in CLASS_SELECTORS.items():
        served = {"extendedResourceName": RESOURCE} if name == "gpu" and not plain else {}
        problem.manifests.append(devices.device_class(name, expression, **served))
    shared = (
        []
        if on_empty_cluster
        else [
            add_existing_node(problem, dice, f"node-{at}", random_devices(dice, plain))
            for at in range(dice.choice([0, 0, 1, 2]))
        ]
    )
    problem.manifests.append(devices.claim("shared", random_claim(dice)))
    left = dice.randint(most_pods // 2, most_pods)
    while left > 0:
        name, replicas = f"app{left}", dice.randint(1, min(left, max(3, most_pods // 4)))
        left -= replicas
        form = dice.choices(
            ["template", "shared", "both", "resource", "none"], [12, 2, 1, 0 if plain else 2, 1]
        )[0]
        claims = []
        if form in ("template", "both"):
            problem.manifests.append(devices.claim_template(name, random_claim(dice)))
            claims.append({"name": "own", "resourceClaimTemplateName": name})
        if form in ("shared", "both"):
            claims.append({"name": "shared", "resourceClaimName": dice.choice(["shared", *shared])})
        workload = objects.deployment(name, replicas, dice.choice(["1", "1", "2"]), resourceClaims=claims)
        if form == "resource":
            workload["spec"]["template"]["spec"]["containers"][0]["resources"]["limits"] = {RESOURCE: "1"}
        problem.manifests.append(workload)
    return problem
