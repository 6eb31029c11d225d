"""A copy of the cluster that watches keep current, with every change that they have seen."""

import threading
from typing import NamedTuple

from nodesmith._local.api import collection_of

KINDS = {
    "Pod": "v1",
    "Node": "v1",
    "Event": "v1",
    "PersistentVolumeClaim": "v1",
    "NodeClaim": "karpenter.sh/v1",
}
SANDBOX = "example.com/sandbox"


class Change(NamedTuple):
    revision: int  # All kinds are in one etcd, so this orders changes across kinds.
    obj: dict
    is_gone: bool


def sandbox_of(obj):
    """A sandbox has a namespace, and a label on its nodes and NodeClaims."""
    return obj["metadata"].get("namespace") or obj["metadata"].get("labels", {}).get(SANDBOX)


class Mirror:
    """A context manager. Thread-safe; the objects that it gives out must not be changed."""

    def __init__(self, plane):
        self.listeners = []  # Each is called with every Change, on a watch's thread.
        self._plane = plane
        self._lock = threading.Lock()
        self._present = {kind: {} for kind in KINDS}
        self._changes = []
        self._failure = None
        self._is_closed = False

    def __enter__(self):
        for kind, version in KINDS.items():
            path = collection_of(version, kind)
            revision = self._plane.api.request("GET", path)["metadata"]["resourceVersion"]
            threading.Thread(target=self._follow, args=(path, revision), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._is_closed = True  # The threads end with the API server.

    def check_running(self):
        if self._failure:
            raise RuntimeError("a watch has failed") from self._failure

    def present(self, kind):
        with self._lock:
            return list(self._present[kind].values())

    def latest(self, obj):
        """None if it has gone."""
        with self._lock:
            return self._present[obj["kind"]].get(obj["metadata"]["uid"])

    def changes(self, sandbox):
        with self._lock:
            changes = list(self._changes)
        return sorted(
            (one for one in changes if sandbox_of(one.obj) == sandbox), key=lambda one: one.revision
        )

    def _follow(self, path, revision):
        try:
            while not self._is_closed:
                for change in self._watch(path, revision):
                    revision = change.revision
                    self._note(change)
        except Exception as error:
            self._failure = error

    def _watch(self, path, revision):
        for event in self._plane.api.watch(path, revision):
            assert event.get("type") in ("ADDED", "MODIFIED", "DELETED"), event
            obj = event["object"]
            obj["metadata"].pop("managedFields", None)
            yield Change(int(obj["metadata"]["resourceVersion"]), obj, event["type"] == "DELETED")

    def _note(self, change):
        with self._lock:
            present, uid = self._present[change.obj["kind"]], change.obj["metadata"]["uid"]
            present[uid] = change.obj
            if change.is_gone:
                del present[uid]
            if change.obj["kind"] != "Event":
                self._changes.append(change)
        for listener in self.listeners:
            listener(change)
