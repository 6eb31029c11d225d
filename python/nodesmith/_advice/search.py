"""The search for levers: screens the rules, and measures the likeliest side by side."""

import os
from concurrent.futures import ThreadPoolExecutor

from nodesmith import _engine
from nodesmith._advice.candidates import Candidate, screen
from nodesmith._advice.drafts import Draft, Manifests, draft_of, manifests_of_others, manifests_of_pools
from nodesmith._advice.levers import Measured, levers_of, worth_telling
from nodesmith._advice.measuring import Outcome, copy_of, measure, outcome_of
from nodesmith._errors import InputError
from nodesmith._problem import Notice
from nodesmith._results.advice import Lever
from nodesmith._results.consolidation import ConsolidationData
from nodesmith._results.side import rounded

MOST_MEASURED = 20
# Each holds a copy of the cluster.
_MOST_AT_ONCE = 8
# Any change makes a large packing come out a little differently. A saving below this share of it is chance.
_LEAST_SHARE_OF_PACKING = 0.0005


class LeverSearch:
    """`run` fills in the results. Another thread may read `doing` and call `stop` meanwhile."""

    def __init__(self, base: ConsolidationData, committed: float, proposed_pools: set[str]) -> None:
        self.doing = "Screening the rules"
        self.lower_bound = 0.0
        self.levers: list[Lever] = []
        self.saving_together: float | None = None
        self.unmeasured = 0
        self.notices: list[Notice] = []
        self.is_stopped = False
        self._base = base
        self._problem = base._problem
        self._committed = committed
        self._proposed_pools = proposed_pools
        self._outcome = outcome_of(self._problem._loaded, base._result)
        self._moves = _engine.MoveOptions(**base._moves)
        self._control = _engine.SolveControl()

    def stop(self) -> None:
        """What has been measured stays."""
        self.is_stopped = True
        self._control.stop()

    def run(self, with_levers: bool) -> None:
        # A consolidation keeps hardly more than one core busy, so several run at once on one each.
        workers = min(self._base._options.threads or _cores(), _MOST_AT_ONCE)
        with ThreadPoolExecutor(workers, "nodesmith") as pool:
            bound = pool.submit(self._bound)
            try:
                if with_levers and self._outcome.hourly_cost > self._committed:
                    self._find_levers(pool)
            except BaseException:
                self.stop()
                raise
            self.lower_bound = max(rounded(bound.result()), self._committed)

    def _bound(self) -> float:
        return _engine.cluster_lower_bound(
            self._problem._loaded, self._base._result, self._options(threads=1), self._control, self._moves
        )

    def _options(self, threads: int) -> _engine.SolveOptions:
        options = copy_of(self._base._options)
        options.threads, options.time_limit_seconds = threads, None
        return options

    def _find_levers(self, pool: ThreadPoolExecutor) -> None:
        manifests = manifests_of_pools(self._problem)
        # Twice as many, since a rule may be in no manifest, as a default spread is.
        screening = screen(self._problem, self._base._result, manifests, 1, 2 * MOST_MEASURED)
        if not screening.knows_use:
            text = "the input has no PodMetrics or VerticalPodAutoscaler, so requests are not questioned"
            self.notices.append(Notice("assumption", text))
        for subject, texts in self._manifests_besides_pools(screening.likeliest).items():
            manifests[subject] = manifests.get(subject, []) + texts
        drafts = ((candidate, draft_of(candidate.changes, manifests)) for candidate in screening.likeliest)
        chosen = [(candidate, draft) for candidate, draft in drafts if draft.patches][:MOST_MEASURED]
        outcomes = pool.map(lambda pair: self._measure(pair[1], threads=1), chosen)
        measured, self.unmeasured = [], screening.hopeful
        for number, (candidate, draft) in enumerate(chosen, 1):
            self.doing = f"Measuring lever {number} of {len(chosen)}"
            if outcome := next(outcomes):
                self.unmeasured -= candidate.estimate > 0
                measured.append(Measured(candidate, draft, self._saving(outcome), outcome.nodes))
        ranked = worth_telling(measured, _LEAST_SHARE_OF_PACKING * self._base.hourly_cost)
        self.levers = levers_of(ranked, self._proposed_pools)
        if len(ranked) > 1:
            self._measure_together(ranked, manifests)

    def _manifests_besides_pools(self, candidates: list[Candidate]) -> Manifests:
        subjects = {
            change.subject
            for candidate in candidates
            for change in candidate.changes
            if change.subject.kind != "NodePool" or change.kind == "do-not-disrupt"
        }
        try:
            return manifests_of_others(self._problem, sorted(subjects))
        except InputError as error:
            text = (
                f"{error.file}: cannot be read again as it was, so only the rules of NodePools are measured"
            )
            self.notices.append(Notice("warning", text))
            return {}

    def _measure_together(self, ranked: list[Measured], manifests: Manifests) -> None:
        self.doing = "Measuring the levers together"
        changes = {change: None for each in ranked for change in each.candidate.changes}
        # Widening a pool's types pins its architecture, so it must come before arm64 is allowed.
        draft = draft_of(sorted(changes, key=lambda change: change.kind == "arm64"), manifests)
        if outcome := self._measure(draft, self._base._options.threads):
            self.saving_together = self._saving(outcome)

    def _measure(self, draft: Draft, threads: int) -> Outcome | None:
        if self.is_stopped:
            return None
        return measure(self._problem, draft, self._options(threads), self._moves, self._control)

    def _saving(self, outcome: Outcome) -> float:
        if outcome.unschedulable > self._outcome.unschedulable:
            return 0  # Pods that do not run are no saving.
        return rounded(self._outcome.hourly_cost - max(outcome.hourly_cost, self._committed))


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
