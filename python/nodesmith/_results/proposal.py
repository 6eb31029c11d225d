"""The way from node groups to NodePools."""

import copy
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True, slots=True)
class Proposal:
    """The NodePools and the NodeClasses that would replace a cluster's node groups.

    Attributes:
        hourly_cost: Of the nodes that a fresh plan buys with them, for the pods of those groups and the
            pending ones. Nodes that stay are not in it.
        node_count: Of that plan.
        groups: The NodePool that replaces each node group.
        notes: What to do first, and which groups stay.
    """

    __module__ = "nodesmith"

    manifests: list[dict[str, Any]]
    hourly_cost: float
    node_count: int
    groups: dict[str, str]
    notes: list[str]

    def to_dict(self) -> dict[str, Any]:
        """As in the document of `advise`."""
        return {
            "hourlyCost": self.hourly_cost,
            "nodes": self.node_count,
            "groups": dict(self.groups),
            "notes": list(self.notes),
            "manifests": copy.deepcopy(self.manifests),
        }
