"""Fixtures that keep a test of `prices update` to its own server, cache and credentials."""

import os
import socket
import time

import pytest

from price_apis import PriceApis

_OUTSIDE = ("AWS_", "BOTO_", "CLOUDSDK_", "GCE_", "GOOGLE_", "NODESMITH_PRICE_")


@pytest.fixture
def apis(tmp_path, monkeypatch):
    server = PriceApis()
    for name in list(os.environ):
        if name.startswith(_OUTSIDE) or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    for name, value in {
        "HOME": tmp_path,
        "XDG_CACHE_HOME": tmp_path / "cache",
        "AWS_ENDPOINT_URL": server.url,
        "AWS_EC2_METADATA_SERVICE_ENDPOINT": server.url,
        "BOTO_CONFIG": tmp_path / "none",
        "CLOUDSDK_API_ENDPOINT_OVERRIDES_CLOUDBILLING": f"{server.url}/",
        "GCE_METADATA_HOST": server.host,
        "GCE_METADATA_IP": server.host,
        "GOOGLE_CLOUD_PROJECT": "shop",
    }.items():
        monkeypatch.setenv(name, str(value))
    # google-auth reads its metadata host once, when it is imported.
    monkeypatch.setattr("google.auth.compute_engine._metadata._GCE_METADATA_HOST", server.host)

    resolve = socket.getaddrinfo

    def only_loopback(host, *rest, **more):
        if host != "127.0.0.1":
            pytest.fail(f"{host} was about to be asked")
        return resolve(host, *rest, **more)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    yield server
    server.close()


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The seconds that would have been slept."""
    seconds = []
    monkeypatch.setattr(time, "sleep", seconds.append)
    return seconds
