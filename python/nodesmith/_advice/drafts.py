"""Changes, made to copies of the manifests. Both what is measured and the patches come from them."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from nodesmith import _engine
from nodesmith._advice.changes import Change, Subject
from nodesmith._advice.patches import patch_between
from nodesmith._problem import Problem
from nodesmith._results.advice import Json, Patch

Manifests: TypeAlias = Mapping[Subject, list[str]]  # In JSON, so that each draft gets copies of its own.


@dataclass(frozen=True)
class Draft:
    """`steps` say in words what each change has done."""

    manifests: list[Json]
    patches: list[Patch]
    steps: dict[Change, list[str]]


def draft_of(changes: Iterable[Change], manifests: Manifests) -> Draft:
    edited: dict[str, Json] = {}  # By the original.
    steps: dict[Change, list[str]] = {}
    for change in changes:
        done = []
        for text in manifests.get(change.subject, []):
            if text not in edited:
                edited[text] = json.loads(text)
            done += change.edit(edited[text])
        steps[change] = list(dict.fromkeys(done))
    changed = [
        (after, patch) for text, after in edited.items() if (patch := patch_between(json.loads(text), after))
    ]
    return Draft([after for after, _ in changed], [patch for _, patch in changed], steps)


def manifests_of_pools(problem: Problem) -> dict[Subject, list[str]]:
    # An item of a NodePoolList need not say what it is.
    header = {"apiVersion": "karpenter.sh/v1", "kind": "NodePool"}
    return {
        Subject("NodePool", "", name): [json.dumps(header | json.loads(text))]
        for name, text in zip(problem.node_pools, problem._loaded.pool_manifests, strict=True)
    }


def manifests_of_others(problem: Problem, subjects: Sequence[Subject]) -> dict[Subject, list[str]]:
    """Reads the input again. For a NodePool they are those of its nodes.

    Raises:
        InputError: The input is no longer as it was loaded.
    """
    if not subjects or problem._originals is None:
        return {}
    found = _engine.manifests_of([*subjects], problem._originals.request(), problem._loaded)
    return {subject: _newest(texts) for subject, texts in zip(subjects, found, strict=True)}


def _newest(texts: list[str]) -> list[str]:
    """Of an object that the input has twice, the one that counts."""
    versions: dict[tuple[str, str], tuple[int, str]] = {}
    for text in texts:
        manifest = json.loads(text)
        version = str(manifest["metadata"].get("resourceVersion"))
        key, own = (
            (manifest["kind"], manifest["metadata"]["name"]),
            (int(version) if version.isdigit() else 0, text),
        )
        versions[key] = max(versions.get(key, own), own)
    return [text for _, text in versions.values()]
