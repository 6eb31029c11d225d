"""Finds the workloads that a trace names."""

import difflib
from collections import defaultdict

from nodesmith import _engine
from nodesmith._base.text import some
from nodesmith._errors import InputError
from nodesmith._problem import Problem
from nodesmith._traces.events import SourceLocation

_MOST_NAMED = 5


class ScalableWorkloads:
    """Those of a problem that can be scaled, with their replicas at the start."""

    def __init__(self, problem: Problem) -> None:
        workloads = _engine.simulated_workloads(problem._loaded)
        self.replicas = {name: replicas for name, replicas, _, _ in workloads}
        # Of those whose pods come in numbered gangs: how many are in each, and the object that has the gangs.
        self.gangs = {
            name: (size, f"{name.partition('/')[0]}/{owner}") for name, _, size, owner in workloads if size
        }
        self._by_spelling: dict[str, list[str]] = defaultdict(list)
        for name in self.replicas:
            self._by_spelling[name.lower()].append(name)
            self._by_spelling[name.lower().partition("/")[2]].append(name)

    def find(self, name: str, location: SourceLocation | None = None) -> str:
        """Its `namespace/name`. Raises InputError unless there is exactly one."""
        if name in self.replicas:
            return name
        found = self._by_spelling.get(name.lower(), [])
        if len(found) == 1:
            return found[0]
        if found:
            message = f"the workload {name!r} may be {' or '.join(found[:_MOST_NAMED])}; give its namespace"
        else:
            message = f"there is no workload {name!r}; {self._hint(name.lower())}"
        raise location.error(message) if location else InputError(message)

    def _hint(self, name: str) -> str:
        bare = name.rpartition("/")[2]
        names = [spelling for spelling in self._by_spelling if "/" not in spelling]
        if near := difflib.get_close_matches(bare, names, n=1):
            candidates = self._by_spelling[near[0]]
            return f"did you mean {difflib.get_close_matches(name, candidates, n=1, cutoff=0)[0]}?"
        return f"the manifests have {some(list(self.replicas), most=_MOST_NAMED) or 'none'}"
