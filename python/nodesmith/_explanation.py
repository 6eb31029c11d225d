"""The result of `Plan.explain`: why a pod got its node, or none."""

from dataclasses import dataclass

from nodesmith import _engine


@dataclass(frozen=True, slots=True)
class FunnelStep:
    """A rule, and how many it removed of those that the earlier rules left."""

    rule: str
    removed: int


@dataclass(frozen=True, slots=True)
class Funnel:
    """Rules applied one after the other to a set of offerings or nodes."""

    total: int
    steps: list[FunnelStep]
    left: int


@dataclass(frozen=True, slots=True)
class PoolExplanation:
    """What one NodePool can offer the pod.

    `cheapest_type` and `cheapest_price` describe the cheapest offering that could hold the pod alone, and
    are None if no offering is left.
    """

    node_pool: str
    offerings: Funnel
    cheapest_type: str | None
    cheapest_price: float | None


@dataclass(frozen=True, slots=True)
class Explanation:
    """The answer of `Plan.explain`. `node` is None for an unschedulable pod."""

    pod: str
    node: str | None
    reason: str
    pools: list[PoolExplanation]
    existing_nodes: Funnel


def explanation_from(pod: str, found: _engine.Explanation, pool_names: list[str]) -> Explanation:
    pools = [
        PoolExplanation(
            pool_names[pool.pool],
            _funnel_from(pool.offerings),
            pool.cheapest_type or None,
            round(pool.cheapest_price, 9) if pool.cheapest_type else None,
        )
        for pool in found.pools
    ]
    return Explanation(pod, found.node or None, found.reason, pools, _funnel_from(found.existing_nodes))


def _funnel_from(funnel: _engine.Funnel) -> Funnel:
    return Funnel(funnel.total, [FunnelStep(step.rule, step.removed) for step in funnel.steps], funnel.left)
