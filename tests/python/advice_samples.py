"""Advice with round figures, made by hand around a real consolidation, for the tests of its outputs."""

import warnings
from dataclasses import replace

import nodesmith
from clusters import TYPES, general, machine, replica
from nodesmith._results.advice import AdviceData, Bill, CostShare, Lever, Patch, UnpricedNode
from support import deployment, load, node_pool

PATCH = Patch("karpenter.sh/v1", "NodePool", "", "general", [{"op": "remove", "path": "/spec/it's"}])


def lever(kind, title, saving, risk, overlaps=(), objects=("NodePool general",), patches=(PATCH,)):
    words = f"The risk of {kind}.", f"The change for {kind}."
    return Lever(kind, title, list(objects), saving, 1, risk, *words, list(patches), list(overlaps))


def sample(**changes):
    """Two nodes at $0.60 an hour become two at $0.10."""
    pods = [replica("web", "a", "one"), replica("web", "b", "two")]
    problem = load(
        general(), machine("one", "a"), machine("two", "b"), deployment("web", 2), pods, catalog=TYPES
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        moves = nodesmith.consolidate(problem)
    advice = AdviceData(
        now=Bill(2, 1.2, 0.9, 0, 0, 0.02, 0),
        after=Bill(2, 0.2, 0.05, 0.1, 1, 0.02, 0),
        lower_bound=0.19,
        committed=0,
        consolidation=moves,
        levers=[
            lever("spot", "Allow spot in NodePool general", 0.12, "high", [1]),
            lever("arm64", "Allow arm64 in NodePool general", 0.04, "medium", [0]),
            lever(
                "do-not-disrupt", "Let shop/cache be moved", 0.01, "low", objects=["Deployment shop/cache"]
            ),
        ],
        hourly_saving_together=0.14,
        unmeasured_levers=4,
        namespaces=[CostShare("shop", "", "", 3, 0.25, 0.12), CostShare("ops", "", "", 1, 0.05, 0.03)],
        workloads=[
            CostShare("shop", "Deployment", "web", 2, 0.2, 0.1),
            CostShare("shop", "Deployment", "cache", 1, 0.05, 0.02),
            CostShare("ops", "", "", 1, 0.05, 0.03),
        ],
        unpriced_nodes=[],
        price_notes=["USD for Linux in eu-west-1 on 2026-08-06"],
        proposal=None,
        notices=[],
        seconds=0.1,
        interrupted=False,
    )
    return replace(advice, **changes)


def proposal(pool="general", note="Install the provisioner first"):
    groups = {"workers": pool}
    return nodesmith.Proposal(
        manifests=[node_pool(pool)], hourly_cost=0.2, node_count=2, groups=groups, notes=[note]
    )


def named(text):
    """With this in every place that takes text from the input."""
    return sample(
        levers=[
            replace(
                lever(
                    "spot",
                    f"Title {text}",
                    0.1,
                    "low",
                    objects=[text] * 5,
                    patches=[replace(PATCH, name=text)],
                ),
                change=text,
                risk_note=text,
            )
        ],
        hourly_saving_together=None,
        namespaces=[CostShare(text, "", "", 1, 0.3, 0.15)],
        workloads=[CostShare(text, text, text, 1, 0.3, 0.15)],
        unpriced_nodes=[UnpricedNode(text, text)],
        price_notes=[text],
        proposal=proposal(text, text),
        notices=[nodesmith.Notice("warning", text)],
    )
