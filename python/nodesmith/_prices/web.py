"""GET requests to one price API. Its errors are worded here, so that none shows a secret."""

import contextlib
import csv
import ipaddress
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any
from urllib.parse import urlsplit

import requests
import urllib3
from requests.adapters import HTTPAdapter

from nodesmith import _engine
from nodesmith._errors import InputError
from nodesmith._prices.records import OnProgress, PriceError

ATTEMPTS = 6
CONNECT_SECONDS = 10
READ_SECONDS = 60
_LONGEST_WAIT_SECONDS = 120
_MOST_PAGES = 1000
# Azure's Retail Prices API may use its own header in place of the standard one.
_WAIT_HEADERS = ("Retry-After", "x-ms-ratelimit-retailprices-retry-after")

Query = Mapping[str, str] | str


class StatusError(PriceError):
    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


def chosen_endpoint(given: str | None, variables: Sequence[str], default: str) -> str:
    return given or next(filter(None, map(os.environ.get, variables)), default)


def check_endpoint(url: str, carries_secret: bool) -> None:
    """No message repeats the URL, which may hold a password or a key."""
    try:
        parts = urlsplit(url)
        is_plain = parts.port != 0 and not (parts.query or parts.fragment or "@" in parts.netloc)
    except ValueError:
        is_plain = False
    if not (is_plain and parts.scheme in ("http", "https") and parts.hostname):
        raise InputError("an endpoint is a URL such as https://prices.example, with no password and no query")
    if carries_secret and parts.scheme == "http" and not _is_loopback(parts.hostname):
        raise InputError(f"credentials are not sent to {parts.hostname} in the clear; use https")


@contextlib.contextmanager
def reading_replies(api: str) -> Iterator[None]:
    """Turns a missing field or a wrong type into a PriceError."""
    try:
        yield
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, csv.Error):
        raise PriceError(f"{api} sent a reply that is cut short, or is not a price list") from None


class Api:
    """Asks only its endpoint: it follows no redirect, and takes no host from a reply."""

    def __init__(
        self,
        name: str,
        endpoint: str,
        on_progress: OnProgress,
        headers: Mapping[str, str] | None = None,
        secret: str = "",
    ) -> None:
        check_endpoint(endpoint, carries_secret=bool(secret))
        self._name = name
        self._endpoint = endpoint.rstrip("/")
        self._on_progress = on_progress
        self._headers = {"User-Agent": f"nodesmith/{_engine.version}", **(headers or {})}
        self._secret = secret

    def pages(self, path: str, query: Query, next_query: Callable[[Any], Query | None]) -> Iterator[Any]:
        """JSON documents, until `next_query` finds no further one."""
        asked = [query]
        with self._session() as session:
            while True:
                page = self._get(session, path, asked[-1], stream=False).json()
                yield page
                if not (following := next_query(page)):
                    return
                if following in asked or len(asked) == _MOST_PAGES:
                    raise PriceError(f"{self._name} sends pages without end")
                asked.append(following)

    @contextlib.contextmanager
    def download(self, path: str) -> Iterator[requests.Response]:
        """A reply whose body is yet to be read."""
        with self._session() as session, self._get(session, path, {}, stream=True) as reply:
            yield reply

    @contextlib.contextmanager
    def _session(self) -> Iterator[requests.Session]:
        with requests.Session() as session:
            session.headers.update(self._headers)
            session.mount(self._endpoint.partition(":")[0].lower() + "://", self._adapter())
            try:
                yield session
            except requests.JSONDecodeError:
                raise
            except (requests.RequestException, urllib3.exceptions.HTTPError) as error:
                raise PriceError(f"{self._name} at {self._endpoint}: {_cause_of(error)}") from None

    def _adapter(self) -> HTTPAdapter:
        name, on_progress = self._name, self._on_progress

        class Retry(urllib3.Retry):
            def get_retry_after(self, response: urllib3.BaseHTTPResponse) -> float | None:
                for value in filter(None, map(response.headers.get, _WAIT_HEADERS)):
                    with contextlib.suppress(urllib3.exceptions.InvalidHeader):
                        seconds = min(self.parse_retry_after(value), _LONGEST_WAIT_SECONDS)
                        on_progress(f"Waiting {seconds:.0f} s, as {name} asks")
                        return seconds
                return None

        retry = Retry(
            total=ATTEMPTS - 1,
            connect=2,
            other=0,
            status_forcelist=(408, 429, 500, 502, 503, 504),
            backoff_factor=2,  # A minute in all, which outlasts a quota that is counted by the minute.
            raise_on_status=False,
        )
        return HTTPAdapter(max_retries=retry)

    def _get(self, session: requests.Session, path: str, query: Query, stream: bool) -> requests.Response:
        reply = session.get(
            self._endpoint + path,
            params=query,
            stream=stream,
            allow_redirects=False,
            timeout=(CONNECT_SECONDS, READ_SECONDS),
        )
        if reply.status_code == 200:
            return reply
        remark = "a redirect, which is not followed" if reply.is_redirect else _message_of(reply)
        remark = remark.replace(self._secret, "***") if self._secret else remark
        message = f"{self._name} answered {reply.status_code}" + (f": {remark[:400]}" if remark else "")
        raise StatusError(message, reply.status_code)


def _message_of(reply: requests.Response) -> str:
    """Google's errors have `error.message`, and Azure's `Error.Message`."""
    try:
        body = reply.json()
        return str(body["error"]["message"] if "error" in body else body["Error"]["Message"])
    except (ValueError, LookupError, TypeError):
        return "too many requests; try again later" if reply.status_code == 429 else ""


def _cause_of(error: BaseException) -> str:
    """The system's words. The libraries' own hold URLs, and that of a proxy may have a password."""
    cause: BaseException | None = error
    while cause is not None:
        if isinstance(cause, TimeoutError):
            return "no answer in time"
        if isinstance(cause, OSError) and isinstance(cause.strerror, str):
            return cause.strerror
        cause = cause.__cause__ or cause.__context__
    if isinstance(error, requests.exceptions.ProxyError | requests.exceptions.InvalidProxyURL):
        return "the proxy cannot be used"
    return "the reply broke off"


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
