"""The least price of a ClaimProblem on an empty cluster, from every grouping, type and order of its pods."""

import functools
import itertools
import math
from collections import Counter

from random_claims import CLASS_SELECTORS, MEANING, RESOURCE


def selected(published, wanted):
    tests = [CLASS_SELECTORS[wanted["deviceClassName"]][1]]
    tests += [MEANING[one["cel"]["expression"]] for one in wanted.get("selectors", [])]
    return [device for device in published["devices"] if all(test(device) for test in tests)]


def choices(published, request):
    """Each way to meet a request, in the order of preference, as (name, device, takes all) triples."""
    for wanted in request.get("firstAvailable") or [request["exactly"]]:
        name = f"{request['name']}/{wanted.get('name')}"
        found = selected(published, wanted)
        for some in itertools.combinations(found, wanted.get("count") or max(len(found), 1)):
            if wanted.get("tolerations") or not any(device.get("taints") for device in some):
                yield [(name, device, "count" not in wanted) for device in some]


def meets_constraints(claim, picked):
    for constraint in claim.get("constraints", []):
        names, attribute = constraint["requests"], constraint["matchAttribute"].partition("/")[2]
        bound = [
            device for name, device, _ in picked if not names or {name, name.partition("/")[0]} & set(names)
        ]
        if len({str(device["attributes"][attribute]) for device in bound}) > 1:
            return False
    return True


def footprint(device):
    """What no two devices in use may have in common."""
    slices = [
        (use["counterSet"], name) for use in device.get("consumesCounters", []) for name in use["counters"]
    ]
    return [device["name"], *(one for one in slices if one[1] != "memory")]


def ways(published, claims, taken):
    """What may be taken once these claims have their devices too. None stands for an error."""
    if not claims:
        yield taken
        return
    for parts in itertools.product(*(choices(published, one) for one in claims[0]["requests"])):
        picked = [pair for part in parts for pair in part]
        more = taken
        for at, (_, device, takes_all) in enumerate(picked):
            more = more + Counter(footprint(device))
            if max(more.values()) > 1:
                break
            if not meets_constraints(claims[0], picked[: at + 1]):
                # kube-scheduler then tries nothing else.
                if takes_all:
                    yield None
                break
        else:
            yield from ways(published, claims[1:], more)


def claims_of(problem, spec):
    """With the name of each that is shared."""
    claims = []
    for entry in spec["resourceClaims"]:
        if name := entry.get("resourceClaimName"):
            claims.append((name, problem.find("ResourceClaim", name)["spec"]["devices"]))
        else:
            claims.append(
                (
                    "",
                    problem.find("ResourceClaimTemplate", entry["resourceClaimTemplateName"])["spec"]["spec"][
                        "devices"
                    ],
                )
            )
    if RESOURCE in spec["containers"][0]["resources"].get("limits", {}):
        claims.append(("", {"requests": [{"name": "r0", "exactly": {"deviceClassName": "gpu", "count": 1}}]}))
    return claims


def least_price(problem, apps):
    """`apps` has the name of each pod's Deployment."""
    specs = {app: problem.find("Deployment", app)["spec"]["template"]["spec"] for app in apps}
    claims = {app: claims_of(problem, spec) for app, spec in specs.items()}

    def allocates(published, order):
        taken, allocated = Counter(), set()
        for app in order:
            wanted = [claim for name, claim in claims[app] if name not in allocated]
            allocated |= {name for name, _ in claims[app] if name}
            taken = next(ways(published, wanted, taken), None)
            if taken is None:
                return False
        return True

    def holds(kind, pods):
        cpus = sum(int(specs[app]["containers"][0]["resources"]["requests"]["cpu"]) for app in pods)
        [published] = kind.get("resourceSlices", [{"devices": []}])
        # An error on the empty node stops a pod, even if it would not come after others had taken devices.
        if not all(allocates(published, [app]) for app in set(pods)):
            return False
        return cpus < int(kind["resources"]["cpu"]) and any(
            allocates(published, order) for order in set(itertools.permutations(pods))
        )

    @functools.cache
    def node_price(pods):
        return min(
            (kind["offerings"][0]["Price"] for kind in problem.catalog if holds(kind, pods)), default=math.inf
        )

    def shares(pods):
        return any(name for app in pods for name, _ in claims[app])

    @functools.cache
    def best(pods):
        prices = [math.inf if pods else 0]
        for size in range(len(pods)):
            for others in set(itertools.combinations(pods[1:], size)):
                rest = tuple(sorted((Counter(pods[1:]) - Counter(others)).elements()))
                if not (shares(rest) and shares((pods[0], *others))):
                    prices.append(node_price((pods[0], *others)) + best(rest))
        return min(prices)

    return best(tuple(sorted(apps)))
