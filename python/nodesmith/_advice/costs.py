"""What the cluster costs before and after a consolidation, and who pays for it."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from nodesmith import _engine
from nodesmith._results.advice import Bill, CostShare, UnpricedNode
from nodesmith._results.consolidation import ConsolidationData
from nodesmith._results.fleet import WorkloadKey, nodes_of
from nodesmith._results.side import rounded
from nodesmith._results.usage import Usage, usage_on


class Costs(NamedTuple):
    now: Bill
    after: Bill
    namespaces: list[CostShare]
    workloads: list[CostShare]
    unpriced_nodes: list[UnpricedNode]
    price_notes: list[str]


def costs_of(result: ConsolidationData) -> Costs:
    loaded, removed = result._problem._loaded, set(result.removed_nodes)
    running = nodes_of(loaded)
    now = usage_on(running)
    after = usage_on(
        node for node in nodes_of(result._answered, result._solved) if node.is_new or node.name not in removed
    )
    bills = _engine.bill_after(loaded, None), _engine.bill_after(loaded, result._result)
    workloads: defaultdict[WorkloadKey, list[WorkloadKey]] = defaultdict(list)
    namespaces: defaultdict[WorkloadKey, list[WorkloadKey]] = defaultdict(list)
    for key in now | after:
        workloads[key].append(key)
        namespaces[WorkloadKey(key.namespace, "")].append(key)

    def shares(groups: dict[WorkloadKey, list[WorkloadKey]]) -> list[CostShare]:
        unsorted = (
            CostShare(
                whole.namespace,
                whole.kind,
                whole.name,
                sum(after[key].placed for key in keys if key in after),
                _cost(now[key] for key in keys if key in now),
                _cost(after[key] for key in keys if key in after),
            )
            for whole, keys in sorted(groups.items())
        )
        return sorted(unsorted, key=lambda share: (-share.hourly_cost_now, -share.hourly_cost_after))

    return Costs(
        _bill(bills[0], now.values()),
        _bill(bills[1], after.values()),
        shares(namespaces),
        shares(workloads),
        [UnpricedNode(node.name, node.instance_type) for node in running if node.price is None],
        list(dict.fromkeys(note for bill in bills for note in bill.price_notes)),
    )


def _cost(usages: Iterable[Usage]) -> float:
    return rounded(sum(usage.hourly_cost for usage in usages))


def _bill(bill: _engine.Bill, usages: Iterable[Usage]) -> Bill:
    return Bill(
        nodes=bill.nodes,
        instances=rounded(bill.instances),
        idle=rounded(max(0, bill.instances - _cost(usages))),
        estimated=rounded(bill.estimated),
        estimated_nodes=bill.estimated_nodes,
        root_disks=None if bill.root_disks is None else rounded(bill.root_disks),
        auto_mode_fees=rounded(bill.auto_mode_fees),
    )
