"""Google's Cloud Billing Catalog API, which needs an API key or an access token."""

import os
import re
from collections.abc import Iterator
from typing import Any

from nodesmith import _engine
from nodesmith._errors import InputError
from nodesmith._prices.gcp_rates import MachineType, Rates
from nodesmith._prices.records import Listing, OnProgress, PriceError
from nodesmith._prices.web import Api, chosen_endpoint, reading_replies

_SOURCE = "Google's Cloud Billing Catalog API"
_ENDPOINT = "https://cloudbilling.googleapis.com"
_COMPUTE_ENGINE = "6F81-5844-456A"
_HOW_TO_SIGN_IN = (
    f"{_SOURCE} needs credentials: set GOOGLE_API_KEY, or CLOUDSDK_AUTH_ACCESS_TOKEN to what "
    "`gcloud auth print-access-token` prints"
)


def fetch(region: str, endpoint: str | None, on_progress: OnProgress) -> Listing:
    endpoint = chosen_endpoint(endpoint, ["CLOUDSDK_API_ENDPOINT_OVERRIDES_CLOUDBILLING"], _ENDPOINT)
    headers, secret = _credentials(on_progress)
    api = Api(_SOURCE, endpoint, on_progress, headers, secret)
    with reading_replies(_SOURCE):
        skus = [sku for sku in _skus(api, on_progress) if region in sku.get("serviceRegions", ())]
        on_demand, spot = Rates(skus, "OnDemand"), Rates(skus, "Preemptible")
    machine_types = [MachineType(*row) for row in _engine.gce_machine_types()]
    return Listing(_SOURCE, on_demand.prices(machine_types), spot.prices(machine_types))


def _skus(api: Api, on_progress: OnProgress) -> Iterator[Any]:
    """Those of every region, since the API has no filter."""
    query = {"currencyCode": "USD", "pageSize": "5000"}

    def next_query(page: Any) -> dict[str, str] | None:
        return query | {"pageToken": page["nextPageToken"]} if page.get("nextPageToken") else None

    count = 0
    for page in api.pages(f"/v1/services/{_COMPUTE_ENGINE}/skus", query, next_query):
        skus = page.get("skus", [])
        yield from skus
        count += len(skus)
        on_progress(f"Reading {_SOURCE}: {count:,} SKUs")


def _credentials(on_progress: OnProgress) -> tuple[dict[str, str], str]:
    """Headers, and the secret in them. A key goes in a header too, since URLs end up in logs."""
    if key := _secret_in("GOOGLE_API_KEY"):
        return {"X-Goog-Api-Key": key}, key
    project = os.environ.get("GOOGLE_CLOUD_QUOTA_PROJECT")
    if not (token := _secret_in("CLOUDSDK_AUTH_ACCESS_TOKEN")):
        on_progress("Looking for Google Cloud credentials")
        token, project = _default_credentials()
    return {"Authorization": f"Bearer {token}"} | ({"X-Goog-User-Project": project} if project else {}), token


def _secret_in(variable: str) -> str:
    if not re.fullmatch("[!-~]*", secret := os.environ.get(variable, "").strip()):
        raise InputError(f"{variable} holds a space or another character that no key or token has")
    return secret


def _default_credentials() -> tuple[str, str | None]:
    """An access token from the Application Default Credentials, and the project whose quota it uses."""
    try:
        import google.auth
        from google.auth.exceptions import DefaultCredentialsError, GoogleAuthError
        from google.auth.transport.requests import Request
    except ImportError:
        hint = "`pip install 'nodesmith[gcp]'` to use your application default credentials"
        raise PriceError(f"{_HOW_TO_SIGN_IN}, or {hint}") from None
    try:
        credentials: Any = google.auth.default(["https://www.googleapis.com/auth/cloud-billing.readonly"])[0]
        credentials.refresh(Request())
    except DefaultCredentialsError:
        raise PriceError(f"{_HOW_TO_SIGN_IN}, or run `gcloud auth application-default login`") from None
    except GoogleAuthError as error:
        # Its text may quote the reply that holds the token.
        reason = f"the application default credentials gave no token ({type(error).__name__})"
        raise PriceError(f"{reason}; run `gcloud auth application-default login`") from None
    return credentials.token, credentials.quota_project_id
