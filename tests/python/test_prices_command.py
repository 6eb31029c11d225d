"""`nodesmith prices`: the cache that it writes, and what it refuses to write."""

import datetime
import json

import pytest

from price_apis import AWS_FILE, AZURE, PriceApis, Reply, meter
from price_setup import apis, waits  # noqa: F401 - Fixtures.
from support import call, run, single_spaced

# ruff: noqa: F811 - The fixtures are parameters.


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "cache" / "nodesmith" / "prices"


def update(apis, region="westeurope", *flags):
    return call("prices", "update", "--region", region, "--endpoint", apis.url, *flags)


def today():
    return str(datetime.datetime.now(datetime.timezone.utc).date())


def test_an_update_writes_the_file_that_the_loader_reads(apis, folder):
    apis.meters.append(meter("Standard_D1s_v5", 0.02, "Spot"))
    first_day = today()
    done = run("prices", "update", "--region", "westeurope", "--endpoint", apis.url)
    assert done.stdout == "westeurope: 25 types, 1 with a spot price, from Azure's Retail Prices API\n"
    document = json.loads((folder / "azure" / "westeurope.json").read_text())
    assert first_day <= document.pop("date") == document.pop("spotDate") <= today()
    assert document == {
        "formatVersion": 1,
        "cloud": "azure",
        "region": "westeurope",
        "source": "Azure's Retail Prices API",
        "prices": {f"Standard_D{size}s_v5": {"onDemand": size / 10} for size in range(2, 26)}
        | {"Standard_D1s_v5": {"onDemand": 0.1, "spot": 0.02}},
    }


def test_without_spot_prices_the_file_has_no_date_for_them(apis, folder):
    assert "note: spot prices were not refreshed" in update(apis, "eu-west-1").stderr
    assert "spot" not in (folder / "aws" / "eu-west-1.json").read_text()


def test_list_shows_each_region_until_it_is_removed(apis, folder):
    apis.meters.append(meter("Standard_D1s_v5", 0.02, "Spot"))
    update(apis)
    update(apis, "eu-west-1")
    aws, azure = json.loads(call("prices", "list", "-o", "json").stdout)
    assert (aws["spotDate"], azure["file"]) == (None, str(folder / "azure" / "westeurope.json"))
    assert single_spaced(call("prices", "list").stdout)[:3] == [
        "CLOUD REGION ON-DEMAND SPOT TYPES WITH SPOT",
        f"aws eu-west-1 {aws['date']} built-in 25 0",
        f"azure westeurope {azure['date']} {azure['date']} 25 1",
    ]
    done = call("prices", "remove", "--region", "eu-west-1,eu-west-2")
    assert done.stdout == "eu-west-1: back to the built-in prices\n"
    assert done.stderr == "note: eu-west-2 has no refreshed prices\n"
    assert call("prices", "remove", "--all").stdout == "westeurope: back to the built-in prices\n"
    assert call("prices", "list").stdout.startswith("No region is refreshed")


@pytest.mark.parametrize("text", ["", "[]", '{"formatVersion": 1}', '{"formatVersion": 2}'])
def test_a_damaged_file_is_named_and_an_update_mends_it(apis, folder, text):
    update(apis)
    (folder / "azure" / "westeurope.json").write_text(text)
    assert "update or remove westeurope" in call("prices", "list").stderr
    assert update(apis).returncode == 0
    assert call("prices", "list").stderr == ""


def page(meters):
    return Reply({"Items": meters, "NextPageLink": None})


def priced(count, factor):
    return page([meter(f"Standard_D{size}s_v5", factor * size / 10) for size in range(1, count + 1)])


def cut(share):
    return lambda reply: reply._replace(sent_share=share)


@pytest.mark.parametrize(
    ("action", "faults", "message"),
    [
        (AZURE, [None, *[Reply(status=503)] * 6], "answered 503"),
        (AZURE, [Reply(status=429, headers=[("Retry-After", "soon")])] * 6, "too many requests"),
        (AZURE, [Reply({"Error": {"Code": "BadRequest", "Message": "Invalid OData"}}, 400)], "Invalid OData"),
        (AZURE, [None, cut(0.5)], "the reply broke off"),
        (AZURE, [None, Reply('{"Items": [')], "cut short"),
        (AZURE, [Reply("<html>Sign in to the network</html>")], "not a price list"),
        (AZURE, [Reply({"Items": [{"armSkuName": "A"}]})], "not a price list"),
        (AZURE, [Reply({"Items": [], "NextPageLink": "/?$skip=1"})] * 2, "pages without end"),
        (AZURE, [None, None, Reply({"Items": [], "NextPageLink": "/next"})], "not a price list"),
        (AZURE, [page([])], "has no prices for westeurope"),
        (AZURE, [priced(3, 1)], "only 3 types in westeurope, which cannot be all"),
        (AZURE, [priced(24, 1)], "only 24 types in westeurope, against 50"),
        (AZURE, [priced(50, 730)], "gives 730 times the prices"),
        (AZURE, [priced(50, 1e9)], "which cannot be right"),
        (AWS_FILE, [cut(0.95)], "the reply broke off"),
        (AWS_FILE, [lambda reply: Reply(reply.body[:-9])], "cut short"),
        (AWS_FILE, [lambda reply: Reply(reply.body.removesuffix(',"NA"\n'))], "cut short"),
        (AWS_FILE, [Reply("")], "cut short"),
        (AWS_FILE, [Reply(status=404)], "has no prices for eu-west-1"),
    ],
)
def test_a_failed_update_leaves_the_old_file_whole(apis, folder, action, faults, message):
    region = "westeurope" if action == AZURE else "eu-west-1"
    apis.fail(AZURE, priced(50, 1))
    update(apis, region)
    [file] = folder.glob("*/*")
    before = file.read_bytes()
    apis.fail(action, *faults)
    done = update(apis, region)
    assert (done.returncode, done.stdout) == (1, "")
    assert message in done.stderr
    assert f"the prices of {region} stay as they were" in done.stderr
    assert (list(folder.glob("*/*")), file.read_bytes()) == ([file], before)


def test_a_server_that_is_down_is_named(apis):
    gone = PriceApis()
    gone.close()
    assert f"Azure's Retail Prices API at {gone.url}: Connection refused" in update(gone).stderr


def test_one_failed_region_does_not_stop_the_next(apis):
    done = update(apis, "northeurope,westeurope")
    assert (done.returncode, done.stdout.split()[0]) == (1, "westeurope:")


def test_a_cache_that_cannot_be_written_is_an_error(apis, tmp_path):
    (tmp_path / "cache").write_text("")
    done = update(apis)
    assert (done.returncode, "cannot be made" in done.stderr) == (1, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["eu-west-1a"], "is a zone; prices are those of its region, eu-west-1"),
        (["westeurope-2"], "is a zone; prices are those of its region, westeurope"),
        (["us-central1-f"], "is a zone; prices are those of its region, us-central1"),
        (["eu-wset-1"], "is not a region"),
        (["../aws", "--cloud", "aws"], "is not a region"),
        (["us-east1", "--cloud", "aws"], "a region of Google Cloud, not of AWS"),
        (["cn-north-1"], "priced in yuan"),
        (["westeurope,eu-west-1"], "--endpoint is one cloud's"),
    ],
)
def test_a_wrong_region_is_refused_before_anything_is_asked(apis, arguments, message):
    done = update(apis, *arguments)
    assert (done.returncode, apis.requests) == (2, [])
    assert message in done.stderr
