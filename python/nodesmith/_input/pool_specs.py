"""Changes to the manifest of a NodePool."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeAlias, get_args

from nodesmith import _engine
from nodesmith._base.durations import Duration, seconds_of
from nodesmith._errors import InputError
from nodesmith._input.requirements import Quantity, Requirements, texts_of

Json: TypeAlias = dict[str, Any]
ConsolidationPolicy: TypeAlias = Literal["WhenEmpty", "WhenEmptyOrUnderutilized", "Balanced"]


def settings_patch(
    limits: Mapping[str, Quantity | None] | None,
    weight: int | None,
    taints: str | Iterable[str] | None,
    consolidate_after: Duration | None,
    consolidation_policy: ConsolidationPolicy | None,
    expire_after: Duration | None,
) -> Json:
    """The part of a spec that the settings that are not None give."""
    policies = get_args(ConsolidationPolicy)
    if consolidation_policy not in (None, *policies):
        raise ValueError(
            f"consolidation_policy must be one of {', '.join(policies)}, not {consolidation_policy!r}"
        )
    node = filled(
        taints=None if taints is None else [taint_of(text) for text in texts_of(taints)],
        expireAfter=_duration("expire_after", expire_after),
    )
    disruption = filled(
        consolidateAfter=_duration("consolidate_after", consolidate_after),
        consolidationPolicy=consolidation_policy,
    )
    return filled(
        template={"spec": node} if node else None,
        limits=None if limits is None else dict(limits),
        weight=weight,
        disruption=disruption or None,
    )


def filled(**fields: object) -> Json:
    return {key: value for key, value in fields.items() if value is not None}


def taint_of(text: str) -> Json:
    """From `key=value:Effect`, as kubectl writes it."""
    pair, _, effect = text.partition(":")
    key, _, value = pair.partition("=")
    return filled(key=key.strip(), value=value.strip() or None, effect=effect.strip() or "NoSchedule")


def merge(target: Json, patch: Mapping[str, Any]) -> None:
    """As `kubectl patch --type merge`: dicts merge, None removes, and all else replaces."""
    for key, value in patch.items():
        if isinstance(value, Mapping):
            merge(_dict_at(target, key), value)
            continue
        target.pop(_spelling(target, key), None)
        if value is not None:
            target[key] = value


def require(pool: Json, wanted: Requirements) -> None:
    """Replaces what the pool says of these labels."""
    expressions = wanted.to_list()
    for key in {expression["key"] for expression in expressions}:
        _unpin(pool, key)
        replaced = _rules_on(pool, key)
        _rules(pool)[:] = [rule for rule in _rules(pool) if rule not in replaced]
    _rules(pool).extend(expressions)


def exclude(pool: Json, key: str, value: str) -> None:
    _rules(pool).append({"key": key, "operator": "NotIn", "values": [value]})


def allow(pool: Json, key: str, values: list[str]) -> None:
    """Widens each rule on the label just enough."""
    _unpin(pool, key)
    for rule in _rules_on(pool, key):
        operator, field = rule[_spelling(rule, "operator")], _spelling(rule, "values")
        listed = texts_of(rule.get(field))
        if operator == "In":
            rule[field] = list(dict.fromkeys([*listed, *values]))
        elif operator == "NotIn":
            rule[field] = [value for value in listed if value not in values]
        elif not all(Requirements({key: {operator: listed}}).matches({key: value}) for value in values):
            name = f"NodePool {_dict_at(pool, 'metadata').get('name')}"
            raise InputError(
                f"{name}: no value can be added to {' '.join([key, operator, *listed])}; "
                "replace the rule with with_pool(requirements=...)",
                object=name,
            )


def _duration(name: str, given: Duration | None) -> str | None:
    if given is None:
        return None
    if isinstance(given, str) and given.strip().lower() == "never":
        return "Never"
    return f"{seconds_of(name, given):f}".rstrip("0").rstrip(".") + "s"


def _spelling(fields: Json, key: str) -> str:
    """The engine also reads a field whose name differs in case."""
    return key if key in fields else next((own for own in fields if own.lower() == key.lower()), key)


def _dict_at(fields: Json, *path: str) -> Json:
    for key in path:
        value = fields.pop(_spelling(fields, key), None)
        fields[key] = value if isinstance(value, dict) else {}
        fields = fields[key]
    return fields


def _rules(pool: Json) -> list[Json]:
    node = _dict_at(pool, "spec", "template", "spec")
    rules: list[Json] = node.pop(_spelling(node, "requirements"), None) or []
    node["requirements"] = rules
    return rules


def _rules_on(pool: Json, key: str) -> list[Json]:
    return [rule for rule in _rules(pool) if _engine.stable_key(str(rule[_spelling(rule, "key")])) == key]


def _unpin(pool: Json, key: str) -> None:
    """A label of the template is a requirement of one value."""
    labels = _dict_at(pool, "spec", "template", "metadata", "labels")
    for written in [written for written in labels if _engine.stable_key(written) == key]:
        _rules(pool).append({"key": key, "operator": "In", "values": texts_of(labels.pop(written)) or [""]})
