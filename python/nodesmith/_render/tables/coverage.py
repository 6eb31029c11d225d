"""How much of the cluster a result covers, in words: what it leaves out, and the autoscalers' range."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from nodesmith._base.text import counted
from nodesmith._problem import Omitted
from nodesmith._render.tables import notebook
from nodesmith._results.plan import PlanData

OMITTED_TITLE = "Left out"
NO_PRICE = "No price: all that makes pods is left out"
NO_BOUND = "none is claimed, since pods are left out"


def left_out(omitted: Sequence[Omitted]) -> str:
    count = len(omitted)
    return (
        f"{counted(count, 'object')} that may make pods {'is' if count == 1 else 'are'} left out of the cost"
    )


def has_no_price(plan: PlanData) -> bool:
    problem = plan._problem
    return bool(problem.omitted) and not (
        problem.pending_pod_count or problem.node_count or plan.range or plan._totals.new_nodes
    )


def range_facts(plan: PlanData, write: Callable[[float], str]) -> Iterator[tuple[str, str]]:
    """A line for each end, the one that the rest of the result is about marked."""
    if plan.range:
        for label, peak in ("At the least", False), ("At the peak", True):
            end = plan._at(peak)
            unplaced = end._totals.unschedulable
            yield (
                label,
                "".join(
                    [
                        write(end._ranged_cost()),
                        f", without {counted(unplaced, 'unschedulable pod')}" if unplaced else "",
                        " (shown here)" if end is plan else "",
                    ]
                ),
            )


def omitted_html(omitted: Iterable[Omitted]) -> str:
    return notebook.table([OMITTED_TITLE, "Why"], [[entry.object, entry.reason] for entry in omitted], 2)


def price_facts(plan: PlanData, money: Callable[[float], str]) -> list[tuple[str, str]]:
    return [*surcharge_facts(plan, money), *(("Prices", note) for note in plan.prices.notes)]


def surcharge_facts(plan: PlanData, money: Callable[[float], str]) -> Iterator[tuple[str, str]]:
    prices = plan.prices
    if prices.root_disk_cost:
        unknown = prices.nodes_without_disk_price
        rest = f"; those of {counted(unknown, 'node')} have no known price" if unknown else ""
        yield "Disks", f"{money(prices.root_disk_cost)} more for the new nodes' root disks{rest}"
    if prices.auto_mode_fee:
        yield "Fee", f"about {money(prices.auto_mode_fee)} more for EKS Auto Mode"
