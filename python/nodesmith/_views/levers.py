"""The levers of an advice, ranked. Their savings are never added up."""

import json
import shlex
from collections.abc import Iterator

from nodesmith._base.text import counted, some
from nodesmith._results.advice import AdviceData, Lever, LeverKind, Patch, Risk
from nodesmith._views.parts import Entry, Facts, Listing, Ranking, Section, Tone
from nodesmith._views.wording import a_month

_NAMED_OBJECTS = 3
_MOST_LINES = 200
_TONES: dict[Risk, Tone] = {"low": "good", "medium": "other", "high": "bad"}
_EXPLANATIONS: dict[LeverKind, str] = {
    "pod-disruption-budget": "An application allows none of its pods to be moved, so their nodes must stay.",
    "do-not-disrupt": "Some pods are marked as never to be moved, so their nodes must stay.",
    "pool-policy": "A pool of nodes is set not to give up nodes that are only partly used.",
    "pool-budget": "A pool of nodes is set to allow no node to be removed, or too few at once.",
    "several-guards": "Several safeguards keep the same nodes, so lifting only one of them saves nothing.",
    "pool-requirements": "A pool may buy only certain machines, and others would do the work for less.",
    "arm64": "Machines with Arm processors cost less, but the software must be built for them.",
    "spot": "Spot machines are the cloud's spare ones: much cheaper, but taken back at short notice.",
    "anti-affinity": "Some pods refuse to share a node or a zone, so more nodes run than their size needs.",
    "topology-spread": "Some pods must be spread evenly, so more nodes run than their size needs.",
    "requests": "Some pods reserve much more than they use, and what is reserved is paid for.",
}
_INTRODUCTION = (
    "The cluster's owners have set rules that cost money, often for good reasons. Each saving was measured "
    "by making that one change in a copy of the cluster, and comes on top of consolidation."
)


def levers_section(advice: AdviceData) -> Section:
    title = "What each rule costs"
    remarks = [Facts(pairs)] if (pairs := list(_remarks(advice))) else []
    if not advice.levers:
        return Section("levers", title, "", remarks)
    most = max(lever.hourly_saving for lever in advice.levers) or 1
    entries = [_entry(lever, lever.hourly_saving / most) for lever in advice.levers]
    return Section("levers", title, _INTRODUCTION, [Ranking(entries, _how_they_add_up(advice)), *remarks])


def _how_they_add_up(advice: AdviceData) -> str:
    if len(advice.levers) < 2:
        return ""
    overlap = any(lever.overlaps for lever in advice.levers)
    warning = "Do not add these up: some overlap." if overlap else "Each is measured on its own."
    if (together := advice.hourly_saving_together) is None:
        return warning
    return f"{warning} Made together, they save {a_month(together)}."


def _remarks(advice: AdviceData) -> Iterator[tuple[str, str]]:
    if advice.interrupted:
        yield "Interrupted", "the measuring was stopped early, so changes that save more may be missing"
    if advice.unmeasured_levers:
        why = "" if advice.interrupted else " that promised less"
        yield "Not measured", f"{counted(advice.unmeasured_levers, 'more change')}{why}"


def _entry(lever: Lever, share: float) -> Entry:
    facts = [("Change", lever.change), ("Risk", lever.risk_note)]
    if lever.objects:
        facts.append(("Objects", some(lever.objects, most=_NAMED_OBJECTS)))
    if lever.overlaps:
        ranks = [str(place + 1) for place in sorted(lever.overlaps)]
        facts.append(("Overlaps", f"with number{'s' * (len(ranks) > 1)} {some(ranks, most=10)}"))
    listings = []
    if len(lever.objects) > _NAMED_OBJECTS:
        listings.append(_listing("The objects", "text", lever.objects))
    if commands := [_command(patch) for patch in lever.patches if not patch.dump_only]:
        listings.append(_listing("The change, for an engineer", "sh", commands))
    return Entry(
        lever.title,
        a_month(lever.hourly_saving),
        share,
        f"{lever.risk} risk",
        _TONES[lever.risk],
        _EXPLANATIONS[lever.kind],
        facts,
        listings,
    )


def _listing(title: str, language: str, lines: list[str]) -> Listing:
    rest = [f"# And {len(lines) - _MOST_LINES:,} more; -o json has them all."] * (len(lines) > _MOST_LINES)
    return Listing(title, language, [*lines[:_MOST_LINES], *rest])


def _command(patch: Patch) -> str:
    group = patch.api_version.rpartition("/")[0]
    kind = ".".join(filter(None, [patch.kind.lower(), group]))
    namespace = [f"--namespace={patch.namespace}"] if patch.namespace else []
    operations = json.dumps(patch.operations, separators=(",", ":"))
    return shlex.join(
        ["kubectl", "patch", f"{kind}/{patch.name}", *namespace, "--type=json", "-p", operations]
    )
