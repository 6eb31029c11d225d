"""Rules on node labels, and the offerings that meet them."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from nodesmith import _engine
from nodesmith._base.text import printable
from nodesmith._errors import InputError

ARCH = "kubernetes.io/arch"
CAPACITY_TYPE = "karpenter.sh/capacity-type"
INSTANCE_TYPE = "node.kubernetes.io/instance-type"
ZONE = "topology.kubernetes.io/zone"

Values: TypeAlias = str | int | Iterable[str | int]
Quantity: TypeAlias = str | float


class Requirements:
    """Rules on a node's labels that must all hold, merged by key. It never changes.

    `a & b` allows just the nodes that both allow. Two are equal if their merged rules are.

    Args:
        rules: Expressions as in a manifest, or a dict by label. Its values are a value, a list of values,
            or a dict by operator: `{"karpenter.k8s.aws/instance-cpu": {"Gt": 4, "Lt": 32}}`.
        arch: Values of `kubernetes.io/arch`.
        capacity_type: Values of `karpenter.sh/capacity-type`.
        instance_type: Values of `node.kubernetes.io/instance-type`.
        zone: Values of `topology.kubernetes.io/zone`.

    Raises:
        InputError: Kubernetes would refuse a rule.
    """

    __module__ = "nodesmith"

    def __init__(
        self,
        rules: "Rules | None" = None,
        *,
        arch: Values | None = None,
        capacity_type: Values | None = None,
        instance_type: Values | None = None,
        zone: Values | None = None,
    ) -> None:
        named = {ARCH: arch, CAPACITY_TYPE: capacity_type, INSTANCE_TYPE: instance_type, ZONE: zone}
        given = {key: values for key, values in named.items() if values is not None}
        expressions = [*_expressions(rules), *_expressions(given)]
        try:
            self._merged = _engine.Requirements(json.dumps(expressions, default=str))
        except InputError as error:
            # The line and the position are those of a text that the caller never saw.
            complaint = str(error).partition(f"{error.field}: ")[2] or str(error)
            raise InputError(f"requirements: {complaint}", field="requirements") from None

    @classmethod
    def _of(cls, merged: _engine.Requirements) -> "Requirements":
        made = cls.__new__(cls)
        made._merged = merged
        return made

    def intersection(self, *others: "Rules") -> "Requirements":
        """The rules of all together. The result is exact: a contradiction allows no node."""
        merged = self._merged
        for other in others:
            merged = merged.intersection(Requirements(other)._merged)
        return self._of(merged)

    def __and__(self, other: "Rules") -> "Requirements":
        return self.intersection(other)

    __rand__ = __and__

    @property
    def conflicts(self) -> list[str]:
        """The labels for which no value is left, nor their absence. Empty if some node could do."""
        return self._merged.conflicts()

    def matches(self, labels: Mapping[str, str]) -> bool:
        """Whether a node with just these labels meets every rule."""
        return self._merged.matches(dict(labels))

    def to_list(self) -> list[dict[str, Any]]:
        """Expressions as in a NodePool, by key. A key in conflict is `In` no values."""
        return [
            {"key": key, "operator": operator}
            | ({} if operator.endswith(("Exists", "Exist")) else {"values": values})
            for key, operator, values in self._merged.expressions()
        ]

    def __eq__(self, other: object) -> bool:
        return self.to_list() == other.to_list() if isinstance(other, Requirements) else NotImplemented

    def __hash__(self) -> int:
        return hash(json.dumps(self.to_list()))

    def __reduce__(self) -> tuple[Any, ...]:
        return Requirements, (self.to_list(),)

    def __repr__(self) -> str:
        return f"<Requirements: {', '.join(filter(None, self._merged.describe())) or 'any node'}>"


Rules: TypeAlias = (
    Requirements | Mapping[str, Values | Mapping[str, Values | None]] | Iterable[Mapping[str, Any]]
)


@dataclass(frozen=True, slots=True, repr=False)
class Offering:
    """One way for a NodePool to buy a node. `Problem.offerings` lists them.

    Attributes:
        price: An hour.
        labels: Those that the type and the offering fix.
        capacity: Kubernetes quantities, by resource.
        allocatable: What is left for pods and daemons.
    """

    __module__ = "nodesmith"

    node_pool: str
    instance_type: str
    zone: str | None
    capacity_type: str | None
    price: float
    labels: dict[str, str]
    capacity: dict[str, str]
    allocatable: dict[str, str]

    def __repr__(self) -> str:
        what = " ".join(filter(None, [self.instance_type, self.capacity_type, self.zone]))
        return printable(f"<Offering of {self.node_pool}: {what}, {self.price:g}/h>")


def offerings_of(
    loaded: _engine.Problem,
    pools: Iterable[int],
    wanted: Requirements,
    at_least: Mapping[str, Quantity],
    max_price: float | None,
) -> list[Offering]:
    limits = _engine.CatalogFilter()
    limits.most_price = max_price
    for resource, quantity in at_least.items():
        amount = _engine.parse_amount(resource, str(quantity))
        if amount is None:
            raise InputError(f"at_least: {resource}: {quantity!r} is not a quantity", field="at_least")
        limits.require_capacity(resource, amount)
    found = (offering for pool in pools for offering in offerings_in(loaded, pool, wanted, limits))
    return sorted(found, key=lambda offering: offering.price)


def offerings_in(
    loaded: _engine.Problem, pool: int, wanted: Requirements, limits: _engine.CatalogFilter
) -> Iterator[Offering]:
    """In the catalog's order."""
    pool_name = loaded.pool_names[pool]
    for name, of_type, capacity, allocatable, offered in _engine.offerings_of(
        loaded, pool, wanted._merged, limits
    ):
        for own, price in offered:
            labels = of_type | own
            where = labels.get(ZONE), labels.get(CAPACITY_TYPE)
            yield Offering(pool_name, name, *where, price, labels, dict(capacity), dict(allocatable))


def texts_of(values: Values | None) -> list[str]:
    if values is None:
        return []
    items = [values] if isinstance(values, str) or not isinstance(values, Iterable) else values
    return [str(item).lower() if isinstance(item, bool) else str(item) for item in items]


def _expressions(rules: Rules | None) -> Iterator[Mapping[str, Any]]:
    if isinstance(rules, str | bytes):
        raise TypeError(f"requirements are a dict by label or a list of expressions, not {rules!r}")
    if isinstance(rules, Requirements):
        rules = rules.to_list()
    elif isinstance(rules, Mapping):
        rules = [rules] if "key" in rules and "operator" in rules else list(_from_dict(rules))
    for rule in rules or []:
        if not isinstance(rule, Mapping):
            raise TypeError(f"an expression is a dict with key, operator and values, not {rule!r}")
        if rule.get("operator") == "In" and rule.get("values") == []:  # No manifest may say that.
            yield from ({"key": rule.get("key"), "operator": test} for test in ("Exists", "DoesNotExist"))
        else:
            yield dict(rule)


def _from_dict(rules: Mapping[Any, Any]) -> Iterator[Mapping[str, Any]]:
    for key, wanted in rules.items():
        for operator, values in (wanted if isinstance(wanted, Mapping) else {"In": wanted}).items():
            yield {"key": key, "operator": operator, "values": texts_of(values)}
