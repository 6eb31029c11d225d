"""The tables of an advice."""

from collections.abc import Callable, Iterator, Sequence

from nodesmith._base.frames import Rows, rows_of
from nodesmith._base.text import HOURS_A_MONTH, some
from nodesmith._problem import Omitted
from nodesmith._results.advice import AdviceData, CostShare, UnpricedNode
from nodesmith._results.side import rounded
from nodesmith._views.advice import instance_lines, price_notes, surcharge_lines

_COSTS = {"hourly_cost_now": float, "hourly_cost_after": float}
_CSV_COLUMNS = ["record", "namespace", "kind", "name", "monthlyCostNow", "monthlyCostAfter", "monthlySaving"]
_CSV_COLUMNS += ["rank", "risk", "overlaps", "note"]


def advice_tables(advice: AdviceData) -> dict[str, Callable[[], Rows]]:
    return {
        "levers": lambda: _lever_rows(advice),
        "bill": lambda: _bill_rows(advice),
        "namespaces": lambda: Rows(
            {"namespace": str, "pods": int, **_COSTS},
            (
                (one.namespace, one.pods, one.hourly_cost_now, one.hourly_cost_after)
                for one in advice.namespaces
            ),
        ),
        "workloads": lambda: rows_of(CostShare, advice.workloads),
        "unpriced": lambda: rows_of(UnpricedNode, advice.unpriced_nodes),
        "omitted": lambda: rows_of(Omitted, advice.omitted),
    }


def csv_rows(advice: AdviceData) -> tuple[list[str], Iterator[Sequence[object]]]:
    """One sheet for a spreadsheet, in which `record` says what a row is."""
    return _CSV_COLUMNS, ([record.get(name) for name in _CSV_COLUMNS] for record in _records(advice))


def _bill_rows(advice: AdviceData) -> Rows:
    rows = [
        [item, is_surcharge, *(cost and rounded(cost) for cost in costs)]
        for is_surcharge, lines in [(False, instance_lines(advice)), (True, surcharge_lines(advice))]
        for item, *costs in lines
    ]
    return Rows({"item": str, "is_surcharge": bool, **_COSTS}, rows)


def _lever_rows(advice: AdviceData) -> Rows:
    names = [
        "kind",
        "title",
        "hourly_saving",
        "nodes_after",
        "risk",
        "risk_note",
        "change",
        "objects",
        "overlaps",
    ]
    columns: dict[str, object] = dict.fromkeys(names, str) | {"hourly_saving": float, "nodes_after": int}
    return Rows(columns, ([getattr(lever, name) for name in names] for lever in advice.levers))


def _records(advice: AdviceData) -> Iterator[dict[str, object]]:
    yield {"record": "total", **_costs(advice.hourly_cost_now, advice.hourly_cost_after)}
    if not advice.omitted:
        yield {"record": "bound", **_costs(None, advice.lower_bound)}
    for record, lines in ("part", instance_lines(advice)), ("surcharge", surcharge_lines(advice)):
        for item, now, after in lines:
            yield {"record": record, "name": item, **_costs(now, after)}
    for rank, lever in enumerate(advice.levers, 1):
        yield {
            "record": "lever",
            "kind": lever.kind,
            "name": lever.title,
            "monthlySaving": _monthly(lever.hourly_saving),
            "rank": rank,
            "risk": lever.risk,
            "overlaps": " ".join(str(place + 1) for place in lever.overlaps),
            "note": " | ".join([lever.change, lever.risk_note, some(lever.objects, most=20)]),
        }
    if advice.hourly_saving_together is not None:
        yield {"record": "all-levers", "monthlySaving": _monthly(advice.hourly_saving_together)}
    for record, shares in ("namespace", advice.namespaces), ("workload", advice.workloads):
        for share in shares:
            names = {"namespace": share.namespace, "kind": share.kind, "name": share.name}
            yield {"record": record, **names, **_costs(share.hourly_cost_now, share.hourly_cost_after)}
    for node in advice.unpriced_nodes:
        yield {"record": "unpriced", "kind": node.instance_type, "name": node.name}
    for pod in advice.unschedulable:
        yield {"record": "unschedulable", "name": pod.name, "note": pod.reason}
    for entry in advice.omitted:
        yield {"record": "omitted", "name": entry.object, "note": entry.reason}
    for note in price_notes(advice):
        yield {"record": "prices", "note": note}


def _costs(now: float | None, after: float | None) -> dict[str, object]:
    saving = None if now is None or after is None else now - after
    return {
        "monthlyCostNow": _monthly(now),
        "monthlyCostAfter": _monthly(after),
        "monthlySaving": _monthly(saving),
    }


def _monthly(hourly: float | None) -> float | None:
    """With more than cents, so that thousands of rows still add up."""
    return None if hourly is None else round(hourly * HOURS_A_MONTH, 4) + 0.0
