"""How each rule is lifted. An edit changes a manifest in place, and says in words what it has done."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from nodesmith import _engine
from nodesmith._input import pool_specs
from nodesmith._input.requirements import CAPACITY_TYPE
from nodesmith._results.advice import Json

ARCH = "kubernetes.io/arch"

# Each annotation that keeps a node, with the value that does not.
_GUARDS = {
    "karpenter.sh/do-not-disrupt": "false",
    "cluster-autoscaler.kubernetes.io/safe-to-evict": "true",
    "cluster-autoscaler.kubernetes.io/scale-down-disabled": "false",
}
# The labels that name types, families or sizes. A category, a generation or an exclusion is left as it is.
_NARROWING = re.compile(r".*/(instance-(type|family|size|cpu|memory)|sku-(name|series|cpu|memory))")


def allow_one_eviction(pdb: Json) -> list[str]:
    spec = pdb.setdefault("spec", {})
    dropped = spec.pop("minAvailable", None)
    spec["maxUnavailable"] = 1
    pdb.pop("status", None)  # It would be taken at its word.
    return ["set maxUnavailable: 1" + ("" if dropped is None else f" in place of minAvailable: {dropped}")]


def allow_unready_evictions(pdb: Json) -> list[str]:
    pdb.setdefault("spec", {})["unhealthyPodEvictionPolicy"] = "AlwaysAllow"
    return ["set unhealthyPodEvictionPolicy: AlwaysAllow"]


def remove_pod_annotation(manifest: Json) -> list[str]:
    return [f"{done} from its pods" for done in _remove_annotation(_pod_in(manifest))]


def remove_node_annotation(manifest: Json) -> list[str]:
    if manifest["kind"] == "NodePool":
        return [f"{done} from its template" for done in _remove_annotation(_at(manifest, "spec", "template"))]
    return [f"{done} from the Node" for done in _remove_annotation(manifest)]


def consolidate_underused_nodes(pool: Json) -> list[str]:
    disruption, done = _at(pool, "spec", "disruption"), []
    if disruption.get("consolidationPolicy") in ("WhenEmpty", "Balanced"):
        disruption["consolidationPolicy"] = "WhenEmptyOrUnderutilized"
        done.append("set consolidationPolicy: WhenEmptyOrUnderutilized")
    if disruption.get("consolidateAfter") == "Never":
        disruption["consolidateAfter"] = "10m"
        done.append("set consolidateAfter: 10m")
    return done


def raise_zero_budgets(pool: Json) -> list[str]:
    done = []
    for budget in _at(pool, "spec", "disruption").get("budgets") or []:
        if str(budget.get("nodes")) in ("0", "0%") and budget.get("reasons") != ["Drifted"]:
            budget["nodes"] = "10%"
            schedule = budget.get("schedule")
            when = f" on the schedule {schedule!r} (or wait until that ends)" if schedule else ""
            done.append(f"raise the budget of 0 nodes{when} to 10%")
    return done


def raise_budgets(pool: Json, nodes: int) -> list[str]:
    disruption, done = _at(pool, "spec", "disruption"), []
    disruption["budgets"] = disruption.get("budgets") or [{"nodes": "10%"}]
    for budget in disruption["budgets"]:
        before = str(budget.get("nodes", "10%"))
        is_enough = before == "100%" or (before.isdecimal() and int(before) >= nodes)
        if not is_enough and budget.get("reasons") != ["Drifted"]:
            budget["nodes"] = str(nodes)
            done.append(f"raise the budget of {before} to {nodes} nodes")
    return done


def allow_spot(pool: Json) -> list[str]:
    pool_specs.allow(pool, CAPACITY_TYPE, ["spot"])
    return [f"add spot to {CAPACITY_TYPE}"]


def allow_arm64(pool: Json) -> list[str]:
    pool_specs.allow(pool, ARCH, ["arm64"])
    return [f"add arm64 to {ARCH}"]


def allow_more_types(pool: Json, only_arch: str | None) -> list[str]:
    """`only_arch` is an architecture that the lists of types imply, and that must stay the only one."""
    node = _at(pool, "spec", "template", "spec")
    rules, keys = [], []
    for rule in node.get("requirements") or []:
        if rule.get("operator") != "In" or not _NARROWING.fullmatch(str(rule.get("key"))):
            rules.append(rule)
            continue
        keys.append(rule["key"])
        if "minValues" in rule:
            rules.append({"key": rule["key"], "operator": "Exists", "minValues": rule["minValues"]})
    if not keys:
        return []
    pinned = [{"key": ARCH, "operator": "In", "values": [only_arch]}] if only_arch else []
    node["requirements"] = rules + pinned
    return [f"remove the requirement on {key}" for key in keys] + [f"require {only_arch}" for _ in pinned]


def remove_anti_affinity(manifest: Json, topology_key: str) -> list[str]:
    affinity = _at(_pod_in(manifest), "spec", "affinity", "podAntiAffinity")
    return [
        f"remove the {strength} podAntiAffinity on {topology_key}"
        for strength in ("required", "preferred")
        if _remove_rules(affinity, f"{strength}DuringSchedulingIgnoredDuringExecution", topology_key)
    ]


def remove_spread(manifest: Json, topology_key: str) -> list[str]:
    removed = _remove_rules(_at(_pod_in(manifest), "spec"), "topologySpreadConstraints", topology_key)
    return [f"remove the topology spread constraint on {topology_key}"] if removed else []


def lower_requests(manifest: Json, targets: Mapping[str, Mapping[str, int]]) -> list[str]:
    """`targets` are by container and resource. Only a request that is far above its own is changed."""
    pod, done = _pod_in(manifest), []
    for container in _items(_at(pod, "spec"), "initContainers", "containers"):
        name = container.get("name", "")
        for resource, target in targets.get(name, {}).items():
            resources = _at(container, "resources")
            written = _at(resources, "requests").get(resource, _at(resources, "limits").get(resource, 0))
            if target <= 0 or (_engine.amount_of(resource, str(written)) or 0) < _engine.far_above * target:
                continue
            lower = _engine.format_amount(resource, target)
            resources["requests"] = _at(resources, "requests") | {resource: lower}
            _lower_held(pod, name, resource, lower)
            done.append(f"lower the {resource} request of container {name} from {written} to {lower}")
    return done


def _lower_held(pod: Json, container: str, resource: str, amount: str) -> None:
    """A running pod holds the most of what its spec and its status say."""
    for status in _items(_at(pod, "status"), "initContainerStatuses", "containerStatuses"):
        for held in _at(status, "resources", "requests"), _at(status, "allocatedResources"):
            if status.get("name") == container and resource in held:
                held[resource] = amount


def _remove_annotation(owner: Json) -> list[str]:
    annotations = _at(owner, "metadata", "annotations")
    keys = [
        key for key, harmless in _GUARDS.items() if str(annotations.get(key, harmless)).lower() != harmless
    ]
    for key in keys:
        del annotations[key]
    return [f"remove the annotation {key}" for key in keys]


def _remove_rules(owner: Json, field: str, topology_key: str) -> bool:
    rules = owner.get(field) or []
    others = [rule for rule in rules if rule.get("podAffinityTerm", rule).get("topologyKey") != topology_key]
    if len(others) == len(rules):
        return False
    if others:
        owner[field] = others
    else:
        del owner[field]
    return True


def _pod_in(manifest: Json) -> Json:
    """The pod, or the object's pod template. Empty unless it has exactly one."""
    pods = list(_pods_below(manifest))
    return pods[0] if len(pods) == 1 else {}


def _pods_below(value: object) -> Iterator[Json]:
    if isinstance(value, dict) and "containers" in _at(value, "spec"):
        yield value
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _pods_below(part)


def _at(fields: Json, *path: str) -> Json:
    """The map there, or an empty one that is no part of the manifest."""
    for key in path:
        value: Any = fields.get(key)
        fields = value if isinstance(value, dict) else {}
    return fields


def _items(fields: Json, *keys: str) -> list[Json]:
    return [item for key in keys for item in fields.get(key) or []]
