"""From measured candidates to the levers that are worth telling, in words."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, get_args

from nodesmith._advice.candidates import Candidate
from nodesmith._advice.changes import Subject
from nodesmith._advice.drafts import Draft
from nodesmith._base.text import counted, some
from nodesmith._results.advice import Lever, Risk

# More changes must save this much more than some of them do alone.
_WORTH_MORE_CHANGES = 1.01
_MOST_SPELT_OUT = 4


class Measured(NamedTuple):
    candidate: Candidate
    draft: Draft
    hourly_saving: float
    nodes_after: int


def worth_telling(measured: Sequence[Measured], least_saving: float) -> list[Measured]:
    """The most valuable first."""

    def has_needless_changes(whole: Measured) -> bool:
        return any(
            set(part.candidate.changes) < set(whole.candidate.changes)
            and whole.hourly_saving <= _WORTH_MORE_CHANGES * part.hourly_saving
            for part in measured
        )

    kept = [each for each in measured if each.hourly_saving > least_saving and not has_needless_changes(each)]
    return sorted(kept, key=lambda each: (-each.hourly_saving, len(each.candidate.changes)))


def levers_of(ranked: Sequence[Measured], proposed_pools: set[str]) -> list[Lever]:
    def overlaps(one: Measured) -> list[int]:
        return [at for at, other in enumerate(ranked) if other is not one and _overlap(one, other)]

    return [_lever(each, overlaps(each), proposed_pools) for each in ranked]


def _overlap(one: Measured, other: Measured) -> bool:
    subjects = {change.subject for change in one.candidate.changes}
    return not one.candidate.nodes.isdisjoint(other.candidate.nodes) or any(
        change.subject in subjects for change in other.candidate.changes
    )


def _lever(measured: Measured, overlaps: list[int], proposed_pools: set[str]) -> Lever:
    def place(subject: Subject) -> str:
        is_proposed = subject.kind == "NodePool" and subject.name in proposed_pools
        return f"the proposed {subject}" if is_proposed else str(subject)

    steps = {change: done for change, done in measured.draft.steps.items() if done}
    objects = list(dict.fromkeys(str(change.subject) for change in steps))
    actions = list(dict.fromkeys(change.action for change in steps))
    if len(actions) == 1:
        title = actions[0].format(some(objects) if len(objects) <= 2 else counted(len(objects), "object"))
    else:
        first, *rest = (change.action.format(change.subject) for change in steps)
        title = some([first, *(text[0].lower() + text[1:] for text in rest)], most=2, separator=", and ")
    sentences = [
        f"In {place(change.subject)}, {some(done, most=_MOST_SPELT_OUT, separator='; ')}."
        for change, done in steps.items()
    ]
    if (more := len(sentences) - _MOST_SPELT_OUT) > 0:
        sentences[_MOST_SPELT_OUT:] = [f"The patches have {counted(more, 'more such change')}."]
    return Lever(
        kind=measured.candidate.kind,
        title=title,
        objects=objects,
        hourly_saving=measured.hourly_saving,
        nodes_after=measured.nodes_after,
        risk=max((change.risk for change in steps), key=get_args(Risk).index),
        risk_note=" ".join(dict.fromkeys(change.risk_note for change in steps)),
        change=" ".join(sentences),
        patches=[
            replace(patch, dump_only=True)
            if patch.kind == "NodePool" and patch.name in proposed_pools
            else patch
            for patch in measured.draft.patches
        ],
        overlaps=overlaps,
    )
