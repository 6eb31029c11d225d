"""The difference between two versions of an object, as a JSON Patch."""

from collections.abc import Iterator

from nodesmith._results.advice import Json, Patch


def patch_between(before: Json, after: Json) -> Patch | None:
    """None if they are the same."""
    operations = list(_operations(before, after, ""))
    if not operations:
        return None
    kind, metadata = before["kind"], before["metadata"]
    # A pod's spec cannot be changed, and a Deployment would undo a change to its ReplicaSet.
    dump_only = (kind == "ReplicaSet" and bool(metadata.get("ownerReferences"))) or (
        kind == "Pod" and any(not step["path"].startswith("/metadata/") for step in operations)
    )
    dump_only |= kind == "NodePool" and _is_built_into_auto_mode(before)
    namespace = "" if kind in ("Node", "NodeClaim", "NodePool") else metadata.get("namespace") or "default"
    return Patch(before.get("apiVersion", ""), kind, namespace, metadata["name"], operations, dump_only)


def _is_built_into_auto_mode(pool: Json) -> bool:
    node_class = pool["spec"]["template"]["spec"].get("nodeClassRef") or {}
    return node_class.get("group") == "eks.amazonaws.com" and pool["metadata"]["name"] in (
        "general-purpose",
        "system",
    )


def _operations(before: object, after: object, path: str) -> Iterator[Json]:
    if before == after:
        return
    if isinstance(before, dict) and isinstance(after, dict):
        for key in before | after:
            below = f"{path}/{key.replace('~', '~0').replace('/', '~1')}"
            if key not in after:
                yield {"op": "remove", "path": below}
            elif before.get(key) is not None:
                yield from _operations(before[key], after[key], below)
            elif not _says_nothing(after[key]):
                yield {"op": "add", "path": below, "value": after[key]}
    elif isinstance(before, list) and isinstance(after, list) and _have_same_names(before, after):
        # A snapshot has only some fields of a container, so their list is never replaced.
        for position, (old, new) in enumerate(zip(before, after, strict=True)):
            if old != new:
                yield {"op": "test", "path": f"{path}/{position}/name", "value": old["name"]}
            yield from _operations(old, new, f"{path}/{position}")
    else:
        yield {"op": "replace", "path": path, "value": after}


def _says_nothing(value: object) -> bool:
    return value in (None, []) or (isinstance(value, dict) and all(map(_says_nothing, value.values())))


def _have_same_names(before: list[object], after: list[object]) -> bool:
    names = [
        [item.get("name") if isinstance(item, dict) else None for item in items] for items in (before, after)
    ]
    return names[0] == names[1] and None not in names[0]
