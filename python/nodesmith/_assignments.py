"""An assignment of pods to nodes, in any of its forms, as a plan document for the engine to read."""

import difflib
from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

from nodesmith._base.csv import rows_of
from nodesmith._errors import InputError
from nodesmith._input.requirements import CAPACITY_TYPE, ZONE, Offering
from nodesmith._input.sources import File, Frame, Source, single_source
from nodesmith._results.plan import NewNode, PlanData

Assignment: TypeAlias = PlanData | File | Frame | Mapping[str, Any]
NewNodes: TypeAlias = Frame | Mapping[Any, Offering | NewNode | str | Mapping[str, Any]]
Json: TypeAlias = dict[str, Any]

_NAME = "<assignment>"
_NODE_FIELDS = ("instance_type", "node_pool", "zone", "capacity_type", "labels")
_FIELDS = (*_NODE_FIELDS, "pod", "pods", "node", "name", "card")


def source_of(assignment: Assignment, new_nodes: NewNodes | None) -> Source:
    if hasattr(assignment, "to_dict") and hasattr(assignment, "index") and not hasattr(assignment, "columns"):
        assignment = assignment.dropna().to_dict()  # type: ignore[union-attr]  # A pandas Series.
    is_frame = hasattr(assignment, "itertuples")
    if is_frame or (
        isinstance(assignment, Mapping) and not {"newNodes", "existingNodes"} & assignment.keys()
    ):
        pods = assignment.items() if isinstance(assignment, Mapping) else ()
        rows = (
            _rows(assignment, "pod", "node")
            if is_frame
            else ({"pod": pod, "node": node} for pod, node in pods)
        )
        return single_source(_document(rows, _new_nodes({} if new_nodes is None else new_nodes)), _NAME)
    if new_nodes is not None:
        raise TypeError("a plan document has its own nodes; new_nodes goes with a mapping or a frame")
    if isinstance(assignment, PlanData):
        return single_source(assignment._document, _NAME)
    if isinstance(assignment, list | tuple | bytes) or assignment is None:
        raise TypeError(
            f"expected a dict from pods to nodes, a frame or a document, not {type(assignment).__name__}"
        )
    return single_source(assignment, _NAME)


def _rows(frame: object, *required: str) -> Iterator[Json]:
    columns, rows = rows_of(frame)
    for column in map(str, columns):
        if near := column not in _FIELDS and difflib.get_close_matches(column.lower(), _FIELDS, 1, 0.85):
            raise InputError(
                f"{_NAME}: the frame has the column {column!r}; did you mean {near[0]!r}?",
                _NAME,
                field=column,
            )
    for name in required:
        if name not in columns:
            raise InputError(f"{_NAME}: the frame has no column {name!r}", _NAME, field=name)
    return (dict(zip(map(str, columns), row, strict=True)) for row in rows)


def _name(node: object) -> str:
    """A column with a gap holds its whole numbers as floats."""
    return str(int(node) if isinstance(node, float) and node.is_integer() else node)


def _new_nodes(given: NewNodes) -> dict[str, Json]:
    if isinstance(given, Mapping):
        for name, node in given.items():
            unknown = [key for key in node if key not in _NODE_FIELDS] if isinstance(node, Mapping) else []
            if unknown:
                known = ", ".join(_NODE_FIELDS)
                raise InputError(
                    f"{_NAME}: the node {name} has {unknown[0]!r}, which is none of {known}", _NAME
                )
        return {_name(name): _new_node(node) for name, node in given.items()}
    return {_name(row["name"]): _new_node(row) for row in _rows(given, "name", "instance_type")}


def _new_node(given: object) -> Json:
    if isinstance(given, Offering | NewNode):
        given = {name: getattr(given, name) for name in _NODE_FIELDS}
    if isinstance(given, str):
        given = {"instance_type": given}
    if not isinstance(given, Mapping) or not given.get("instance_type"):
        raise TypeError(
            f"a new node is an Offering, an instance type's name, or a dict with instance_type, not {given!r}"
        )
    labels = dict(given.get("labels") or {})
    labels |= {
        key: given[name]
        for name, key in [("zone", ZONE), ("capacity_type", CAPACITY_TYPE)]
        if given.get(name)
    }
    return {"instanceType": given["instance_type"], "nodePool": given.get("node_pool"), "labels": labels}


def _document(rows: Iterator[Json], new_nodes: dict[str, Json]) -> Json:
    contents: dict[str, Json] = {}
    for row in rows:
        if row["node"] is None:
            continue
        name = _name(row["node"])
        node = contents.setdefault(name, {"name": name, "pods": [], "gpuCards": {}})
        node["pods"].append(row["pod"])
        if row.get("card") is not None:
            node["gpuCards"][row["pod"]] = int(row["card"])
        if row.get("instance_type") and new_nodes.setdefault(name, _new_node(row)) != _new_node(row):
            raise InputError(
                f"{_NAME}: the node {name} is given in two ways; see the pod {row['pod']}", _NAME
            )
    return {
        "newNodes": [node | new_nodes[name] for name, node in contents.items() if name in new_nodes],
        "existingNodes": [node for name, node in contents.items() if name not in new_nodes],
    }
