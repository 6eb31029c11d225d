"""A small client for the local API server. An object names itself, so most calls take one."""

import contextlib
import functools
import http.client
import json
import ssl
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from nodesmith._local.errors import ClusterError

Object = dict[str, Any]

_LONGEST_IDLE_SECONDS = 30  # The server closes a connection after 90.


class ApiError(ClusterError):
    def __init__(self, request: str, status: int, text: str) -> None:
        super().__init__(f"{request}: {status} {text}")
        self.status = status


def collection_of(api_version: str, kind: str, namespace: str | None = None) -> str:
    root = "/api" if api_version == "v1" else "/apis"
    scope = f"namespaces/{namespace}/" if namespace else ""
    return f"{root}/{api_version}/{scope}{kind.lower()}{'es' if kind.endswith('s') else 's'}"


def path_of(obj: Object) -> str:
    """A namespaced object must name its namespace."""
    return f"{_collection_for(obj)}/{obj['metadata']['name']}"


def _collection_for(obj: Object) -> str:
    return collection_of(obj["apiVersion"], obj["kind"], obj["metadata"].get("namespace"))


def condition(obj: Object, kind: str) -> Object:
    """Empty if the object has none of that type."""
    return next((one for one in obj.get("status", {}).get("conditions") or [] if one["type"] == kind), {})


def holds(obj: Object, kind: str) -> bool:
    return bool(condition(obj, kind).get("status") == "True")


class Api:
    """Not thread-safe: it has one connection."""

    def __init__(self, port: int, certificate: Path, token: str) -> None:
        context = ssl.create_default_context(cafile=certificate)
        self._connect = functools.partial(http.client.HTTPSConnection, "127.0.0.1", port, context=context)
        self._connection = self._connect(timeout=60)
        self._credentials = {"Authorization": f"Bearer {token}"}
        self._last_used = time.monotonic()

    def request(self, method: str, path: str, body: object = None, media: str = "application/json") -> Any:
        headers = self._credentials | {"Content-Type": media}
        if time.monotonic() - self._last_used > _LONGEST_IDLE_SECONDS:
            self.close()
        self._last_used = time.monotonic()
        try:
            self._connection.request(
                method, path, None if body is None else json.dumps(body).encode(), headers
            )
            response = self._connection.getresponse()
            text = response.read().decode()
        except BaseException:  # Ctrl-C too leaves half an exchange on the connection.
            self.close()
            raise
        if response.status >= 400:
            raise ApiError(f"{method} {path}", response.status, text)
        return json.loads(text) if text.startswith("{") else text

    def watch(self, collection: str, revision: str = "") -> Iterator[Object]:
        """Yields watch events until the server ends the watch, on a connection of its own.

        Without a revision, it begins with an event for each object that exists.
        """
        with contextlib.closing(self._connect()) as connection:
            path = f"{collection}?watch=true&resourceVersion={revision}"
            connection.request("GET", path, headers=self._credentials)
            if (response := connection.getresponse()).status >= 400:
                raise ApiError(f"GET {path}", response.status, response.read().decode())
            yield from (json.loads(line) for line in response if line.endswith(b"\n"))

    def create(self, obj: Object, dry_run: bool = False) -> Any:
        query = "fieldValidation=Strict" + ("&dryRun=All" if dry_run else "")
        return self.request("POST", f"{_collection_for(obj)}?{query}", obj)

    def read(self, obj: Object) -> Any:
        return self.request("GET", path_of(obj))

    def items(self, api_version: str, kind: str, namespace: str | None = None) -> list[Object]:
        found = self.request("GET", collection_of(api_version, kind, namespace))["items"]
        return [{"apiVersion": api_version, "kind": kind, **item} for item in found]

    def replace(self, obj: Object) -> Any:
        return self.request("PUT", path_of(obj), obj)

    def patch(self, obj: Object, changes: Object, subresource: str = "") -> Any:
        """`changes` is a JSON merge patch."""
        path = f"{path_of(obj)}/{subresource}".rstrip("/")
        return self.request(
            "PATCH", f"{path}?fieldValidation=Strict", changes, "application/merge-patch+json"
        )

    def delete(self, obj: Object, grace_seconds: int = 0) -> Any:
        return self.request("DELETE", path_of(obj), {"gracePeriodSeconds": grace_seconds})

    def close(self) -> None:
        self._connection.close()
