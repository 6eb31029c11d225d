"""What is read from each cloud's price API, and how its throttling, refusals and secrets are handled."""

import json
import sys
import traceback

import pytest

import nodesmith
from nodesmith import InputError
from nodesmith._prices import Price, PriceError, update_prices
from nodesmith._prices.gcp_rates import MachineType, Rates
from price_apis import AWS_FILE, AZURE, GCP, PriceApis, Reply, meter, product, series, sku
from price_setup import apis, waits  # noqa: F401 - Fixtures.

# ruff: noqa: F811 - The fixtures are parameters.

SECRET = "s3cr3t-Zx81"
SPOT_HISTORY = "DescribeSpotPriceHistory"


@pytest.fixture
def account(apis, monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "test")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "test")
    monkeypatch.setenv("AWS_SESSION_TOKEN", SECRET)
    return apis


@pytest.fixture
def google(apis, monkeypatch):
    monkeypatch.setenv("GOOGLE_API_KEY", f"{SECRET}\n")
    return apis


def from_google():
    return update_prices("us-central1")


def ec2_error(code, status):
    error = f"<Error><Code>{code}</Code><Message>x-amz-security-token:{SECRET}</Message></Error>"
    return Reply(f"<Response><Errors>{error}</Errors></Response>", status)


def failure(update, *arguments, kind=PriceError, **options):
    """Its message. Not even its traceback shows the secret."""
    with pytest.raises(kind) as caught:
        update(*arguments, **options)
    assert SECRET not in "".join(traceback.format_exception(caught.value))
    return str(caught.value)


OTHER_PRODUCTS = [
    product("m5.1xlarge", 9, operatingSystem="Windows"),
    product("m5.1xlarge", 9, tenancy="Dedicated"),
    product("m5.1xlarge", 9, capacitystatus="UnusedCapacityReservation"),
    product("m5.1xlarge", 9, preInstalledSw="SQL Web"),
    product("m5.1xlarge", 9, licenseModel="Bring your own license"),
    product("m5.1xlarge", 9, marketoption="CapacityBlock"),
    product("m5.1xlarge", 9, locationType="AWS Outposts"),
    product("m5.1xlarge", 9, termType="Reserved"),
    product("p9.unreleased", 0),
]
M5 = {f"m5.{size}xlarge": Price(size / 10) for size in range(1, 26)}


@pytest.mark.parametrize("headers", [(), (("Content-Encoding", "gzip"),)])
def test_aws_without_an_account_reads_linux_prices_from_the_public_file(apis, headers):
    apis.products += OTHER_PRODUCTS
    apis.fail(AWS_FILE, lambda reply: reply._replace(headers=headers))
    fresh = update_prices("eu-west-1")
    assert (fresh.prices, fresh.source, fresh.spot_date) == (M5, "AWS's public price list", None)
    assert fresh.notes == ("spot prices were not refreshed: no AWS credentials were found",)


def test_aws_without_botocore_names_the_extra(account, monkeypatch):
    monkeypatch.setitem(sys.modules, "botocore.session", None)
    fresh = update_prices("eu-west-1")
    assert fresh.prices == M5
    assert "nodesmith[aws]" in fresh.notes[0]
    assert SECRET not in str(account.requests)


def test_aws_with_an_account_pages_through_the_query_api(account):
    account.products += [*OTHER_PRODUCTS, product("m5.1xlarge", 9, regionCode="us-east-1")]
    fresh = update_prices("eu-west-1")
    assert (fresh.prices, fresh.source, fresh.notes) == (M5, "AWS's Price List API", ())
    assert [request.query.get("NextToken") for request in account.asked("GetProducts")] == [None, "10", "20"]
    assert not account.asked(AWS_FILE)


def test_a_spot_price_is_the_mean_of_the_zones_latest(account):
    account.quotes = [
        ("m5.1xlarge", "eu-west-1a", "09:00", 0.02),
        *[("m5.1xlarge", "eu-west-1a", "08:00", 0.09)] * 10,
        ("m5.1xlarge", "eu-west-1b", "07:00", 0.04),
        ("m5.1xlarge", "eu-west-1-dub-1a", "09:00", 0.09),
        ("m5.2xlarge", "eu-west-1a", "09:00", 0.00001),
        ("m5.3xlarge", "eu-west-1a", "09:00", 7),
        ("m5.unlisted", "eu-west-1a", "09:00", 1),
    ]
    fresh = update_prices("eu-west-1")
    assert fresh.prices == M5 | {"m5.1xlarge": Price(0.1, 0.03)}
    assert fresh.spot_date == fresh.date


def test_aws_is_asked_again_when_it_throttles(account, waits):
    account.fail("GetProducts", None, *[Reply({"__type": "ThrottlingException"}, 400)] * 2)
    account.fail(SPOT_HISTORY, ec2_error("RequestLimitExceeded", 503))
    assert update_prices("eu-west-1").prices == M5
    assert len(waits) == 3


def test_calls_that_the_role_may_not_make_are_done_without(account):
    account.fail("GetProducts", Reply({"__type": "AccessDeniedException"}, 400))
    account.fail(SPOT_HISTORY, ec2_error("UnauthorizedOperation", 403))
    fresh = update_prices("eu-west-1")
    assert fresh.prices == M5
    assert fresh.notes == (
        "read the public price list, which is slower: "
        "AWS refused pricing:GetProducts (AccessDeniedException)",
        f"spot prices were not refreshed: AWS refused ec2:{SPOT_HISTORY} (UnauthorizedOperation)",
    )
    assert SECRET not in str(account.asked(AWS_FILE))


@pytest.mark.parametrize(
    ("action", "fault", "message"),
    [
        ("GetProducts", Reply({"__type": "InternalErrorException"}, 500), "failed: InternalErrorException"),
        ("GetProducts", Reply({"__type": "ExpiredNextTokenException"}, 400), "ExpiredNextTokenException"),
        ("GetProducts", Reply({"PriceList": ["{"]}), "not a price list"),
        ("GetProducts", Reply("<html>Sign in</html>"), "not a price list"),
        ("GetProducts", Reply({"PriceList": [], "NextToken": "10"}), "same next token"),
        ("GetProducts", lambda reply: reply._replace(sent_share=0.5), "GetProducts failed"),
        (SPOT_HISTORY, ec2_error("SignatureDoesNotMatch", 403), "failed: SignatureDoesNotMatch"),
        (SPOT_HISTORY, Reply("<Describe"), "cut short"),
    ],
)
def test_a_failed_call_to_aws_fails_the_update(account, action, fault, message):
    account.fail(action, *[fault] * 9)
    assert message in failure(update_prices, "eu-west-1")


def test_each_aws_service_has_its_own_endpoint_variable(account, monkeypatch):
    ec2 = PriceApis()
    ec2.quotes = [("m5.1xlarge", "eu-west-1a", "09:00", 0.02)]
    monkeypatch.setenv("AWS_ENDPOINT_URL_EC2", ec2.url)
    try:
        assert update_prices("eu-west-1").prices["m5.1xlarge"] == Price(0.1, 0.02)
    finally:
        ec2.close()


def test_a_misspelt_aws_profile_is_an_error(apis, monkeypatch):
    monkeypatch.setenv("AWS_PROFILE", "shpo")
    assert "shpo" in failure(update_prices, "eu-west-1")


def test_azure_keeps_the_linux_meters_that_are_in_force(apis):
    size = "Standard_D1s_v5"
    apis.meters += [
        meter(size, 0.02, "Spot"),
        meter(size, 9, "Low Priority"),
        meter(size, 9, productName="Virtual Machines Dsv5 Series Windows"),
        meter(size, 0.09, "Spot", productName="Virtual Machines Dsv5 Srs Win"),
        meter(size, 9, productName="Dsv5 Series Cloud Services"),
        meter(size, 9, productName="Dsv5 Series CloudServices"),
        meter(size, 9, productName="Dsv5 Series DedicatedHost"),
        meter(size, 9, type="DevTestConsumption"),
        meter(size, 9, type="Reservation"),
        meter(size, 9, isPrimaryMeterRegion=False),
        meter(size, 9, effectiveStartDate="2019-01-01T00:00:00Z"),
        meter(size, 9, effectiveStartDate="2999-01-01T00:00:00Z"),
        meter("Standard_D2s_v6", 0.5, productName="Dsv6-series Linux", isPrimaryMeterRegion=False),
        meter("Standard_Preview", 0),
        meter("", 1),
    ]
    prices = update_prices("westeurope", endpoint=apis.url).prices
    assert (len(prices), prices[size], prices["Standard_D2s_v6"]) == (26, Price(0.1, 0.02), Price(0.5))


def test_azures_next_page_is_asked_of_the_endpoint_whatever_host_the_link_names(apis):
    other = PriceApis()
    apis.link_host = other.host
    try:
        update_prices("westeurope", endpoint=apis.url)
    finally:
        other.close()
    assert [request.query.get("$skip") for request in apis.requests] == [None, "10", "20"]
    assert other.requests == []


@pytest.mark.parametrize(
    ("header", "wait"),
    [
        (("Retry-After", "7"), 7),
        (("x-ms-ratelimit-retailPrices-retry-after", "60"), 60),
        (("Retry-After", "86400"), 120),
    ],
)
def test_azure_is_given_the_time_that_it_asks_for(apis, waits, header, wait):
    apis.fail(AZURE, None, Reply(status=429, headers=[header]))
    shown = []
    assert len(update_prices("westeurope", endpoint=apis.url, on_progress=shown.append).prices) == 25
    assert waits == [wait]
    assert shown[:3] == [
        "Reading Azure's Retail Prices API: 10 meters",
        f"Waiting {wait} s, as Azure's Retail Prices API asks",
        "Reading Azure's Retail Prices API: 20 meters",
    ]


def test_google_prices_a_type_by_its_cores_and_memory(google):
    google.skus += [
        sku("N2 Instance Core running in Paris", 9, regions=["europe-west9"]),
        sku("N2 Instance Core running in Americas", 9, regions=["us-central1", "us-east1"]),
        sku("N2 Custom Instance Core running in Iowa", 9),
        sku("N2 Sole Tenancy Instance Core running in Iowa", 9),
        sku("Commitment v1: N2 Cpu in Iowa for 1 Year", 9, usage="Commit1Yr"),
        sku("Network Egress", 9) | {"pricingInfo": []},
    ]
    # 2 x 0.03 + 8 x 0.004, and 2 x 0.01 + 8 x 0.001.
    assert from_google().prices["n2-standard-2"] == Price(0.092, 0.028)
    assert [request.query.get("pageToken") for request in google.requests] == [None, "3", "6", "9"]


SKUS = [
    *series("E2 Instance", 0.02, 0.003),
    *series("N2D AMD Instance", 0.03, 0.004),
    *series("N1 Predefined Instance", 0.04, 0.004),
    *series("Compute optimized", 0.05, 0.004),
    *series("C3 Instance", 0.03, 0.004),
    *series("C4A Arm Instance", 0.03, 0.004),
    *series("A2 Instance", 0.03, 0.004),
    *series("A3 Instance", 0.03, 0.004),
    *series("G4 Instance", 0.05, 0.005),
    *series("Memory-optimized Instance", 0.03, 0.005),
    *series("Memory Optimized Upgrade Premium for Memory-optimized Instance", 0.01, 0.001),
    sku("C4D Instance Core running in Iowa", 0.03),
    sku("C4D Instance Ram running in Iowa", 0.001, "GBy.h"),
    sku("Micro Instance with burstable CPU running in Iowa", 0.0076),
    sku("Nvidia Tesla A100 GPU running in Iowa", 2.5),
    sku("Nvidia Tesla A100 80GB GPU running in Iowa", 4),
    sku("RTX 6000 96GB running in Iowa", 1.2),
    sku("SSD backed Local Storage", 0.073, "GiBy.mo"),
    sku("C4A Instance Local SSD running in Iowa", 0.146, "GiBy.mo"),
]


@pytest.mark.parametrize(
    ("machine", "price"),
    [
        (MachineType("n2d-standard-2", 2, 8), 0.06 + 0.032),
        (MachineType("n1-standard-2", 2, 7.5), 0.08 + 0.03),
        (MachineType("c2-standard-4", 4, 16), 0.2 + 0.064),
        (MachineType("c4d-standard-2", 2, 10), 0.06 + 0.01073741824),
        (MachineType("e2-micro", 2, 1), 0.25 * 0.02 + 0.003),
        (MachineType("f1-micro", 1, 0.6), 0.0076),
        (MachineType("m1-ultramem-40", 40, 1000), 1.2 + 5),
        (MachineType("m2-ultramem-200", 200, 6000), 6 + 30 + 2 + 6),
        (MachineType("c3-standard-4-lssd", 4, 16, local_ssd_gib=375), 0.12 + 0.064 + 0.0375),
        (MachineType("c4a-standard-4-lssd", 4, 16, local_ssd_gib=375), 0.12 + 0.064 + 0.075),
        (MachineType("a2-highgpu-2g", 24, 170, "nvidia-tesla-a100", 2), 0.72 + 0.68 + 5),
        (MachineType("a2-ultragpu-1g", 12, 170, "nvidia-a100-80gb", 1, 375), 0.36 + 0.68 + 4 + 0.0375),
        (MachineType("g4-standard-12", 12, 45, "nvidia-rtx-pro-6000", 1), 0.6 + 0.225 + 0.3),
        (MachineType("a3-highgpu-1g", 26, 234, "nvidia-h100-80gb", 1), None),
        (MachineType("c2d-standard-2", 2, 8), None),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_a_machine_type_costs_the_sum_of_its_parts_if_all_are_sold(machine, price):
    assert Rates(SKUS, "OnDemand").prices([machine]).get(machine.name) == pytest.approx(price)


def test_spot_gpus_and_disks_have_their_own_wording():
    skus = [
        *series("Spot Preemptible G2 Instance", 0.01, 0.001),
        sku("Nvidia L4 GPU attached to Spot Preemptible VMs running in Iowa", 0.2),
        sku("SSD backed Local Storage attached to Spot Preemptible VMs in Iowa", 0.073, "GiBy.mo"),
    ]
    prices = Rates(skus, "Preemptible").prices([MachineType("g2-standard-4", 4, 16, "nvidia-l4", 1, 100)])
    assert prices == {"g2-standard-4": pytest.approx(0.04 + 0.016 + 0.2 + 0.01)}


def test_googles_quota_is_outwaited(google, waits):
    exhausted = Reply(
        {"error": {"code": 429, "message": "Quota exceeded", "status": "RESOURCE_EXHAUSTED"}}, 429
    )
    google.fail(GCP, None, *[exhausted] * 5)
    assert from_google().prices["n2-highcpu-2"] == (nodesmith.Price(0.068, 0.022))
    assert sum(waits) >= 60
    google.fail(GCP, *[exhausted] * 6)
    assert failure(from_google).endswith("answered 429: Quota exceeded")


def test_an_api_key_is_in_a_header_and_nowhere_else(google, tmp_path):
    from_google()
    assert {request.headers["X-Goog-Api-Key"] for request in google.requests} == {SECRET}
    assert SECRET not in str([request.query for request in google.requests])
    assert SECRET not in (tmp_path / "cache/nodesmith/prices/gcp/us-central1.json").read_text()
    google.fail(GCP, Reply({"error": {"code": 400, "message": f"API key {SECRET} not valid"}}, 400))
    assert failure(from_google).endswith("answered 400: API key *** not valid")


def test_a_key_does_not_follow_a_redirect(google):
    other = PriceApis()
    google.fail(GCP, Reply(status=307, headers=[("Location", other.url + GCP)]))
    try:
        assert "a redirect, which is not followed" in failure(from_google)
    finally:
        other.close()
    assert other.requests == []


def test_an_access_token_comes_with_its_quota_project(apis, monkeypatch):
    monkeypatch.setenv("CLOUDSDK_AUTH_ACCESS_TOKEN", SECRET)
    monkeypatch.setenv("GOOGLE_CLOUD_QUOTA_PROJECT", "billing")
    from_google()
    headers = apis.requests[0].headers
    assert (headers["Authorization"], headers["X-Goog-User-Project"]) == (f"Bearer {SECRET}", "billing")


@pytest.fixture
def service_account(apis, tmp_path, monkeypatch):
    from cryptography.hazmat.primitives import serialization as pem
    from cryptography.hazmat.primitives.asymmetric import rsa

    key = rsa.generate_private_key(65537, 2048)
    text = key.private_bytes(pem.Encoding.PEM, pem.PrivateFormat.PKCS8, pem.NoEncryption()).decode()
    account = {"type": "service_account", "client_email": "prices@shop.invalid", "private_key": text}
    (tmp_path / "account.json").write_text(json.dumps(account | {"token_uri": f"{apis.url}/token"}))
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(tmp_path / "account.json"))
    return apis


def test_application_default_credentials_give_a_token(service_account):
    service_account.fail("/token", Reply({"access_token": SECRET, "expires_in": 3600}))
    from_google()
    assert service_account.asked(GCP)[0].headers["Authorization"] == f"Bearer {SECRET}"
    service_account.fail("/token", Reply({"error": "invalid_grant", "error_description": SECRET}, 400))
    assert "gave no token" in failure(from_google)


@pytest.mark.parametrize("has_extra", [True, False])
def test_google_without_credentials_says_how_to_give_some(apis, monkeypatch, has_extra):
    if not has_extra:
        monkeypatch.setitem(sys.modules, "google.auth", None)
    message = failure(from_google)
    assert "set GOOGLE_API_KEY" in message
    assert ("gcloud auth application-default login" if has_extra else "nodesmith[gcp]") in message
    assert not apis.asked(GCP)


def test_a_key_that_no_header_can_hold_is_not_shown(apis, monkeypatch):
    monkeypatch.setenv("GOOGLE_API_KEY", f"{SECRET}\nmore")
    assert "GOOGLE_API_KEY holds" in failure(from_google, kind=InputError)


@pytest.mark.parametrize("region", ["eu-west-1", "westeurope", "us-central1"])
@pytest.mark.parametrize("form", ["http://me:{secret}@{host}", "http://{host}/?key={secret}", "{host}"])
def test_an_endpoint_with_a_secret_or_no_scheme_is_refused(account, google, region, form):
    endpoint = form.format(secret=SECRET, host=account.host)
    assert "an endpoint is a URL" in failure(update_prices, region, endpoint=endpoint, kind=InputError)
    assert account.requests == []


@pytest.mark.parametrize("region", ["eu-west-1", "us-central1"])
def test_credentials_leave_the_machine_only_over_https(account, google, monkeypatch, region):
    monkeypatch.setattr("nodesmith._prices.web._is_loopback", lambda _: False)
    assert "in the clear" in failure(update_prices, region, kind=InputError)
    assert account.requests == []
