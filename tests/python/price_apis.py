"""The three clouds' price APIs on a loopback port, with made-up prices, paged as their documents say."""

import csv
import gzip
import io
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode, urlsplit

PAGE = 10
AWS_FILE = "/offers/v1.0/aws/AmazonEC2/current/eu-west-1/index.csv"
AZURE = "/api/retail/prices"
GCP = "/v1/services/6F81-5844-456A/skus"


class Request(NamedTuple):
    action: str  # AWS's action, or else the path.
    query: dict
    headers: dict


class Reply(NamedTuple):
    body: object = ""  # Text, or else what becomes JSON.
    status: int = 200
    headers: tuple = ()
    sent_share: float = 1  # The connection closes after so much of the body.


def product(name, price, **changes):
    return {
        "instanceType": name,
        "price": f"{price:.10f}",
        "termType": "OnDemand",
        "regionCode": "eu-west-1",
        "locationType": "AWS Region",
        "operatingSystem": "Linux",
        "tenancy": "Shared",
        "capacitystatus": "Used",
        "preInstalledSw": "NA",
        "licenseModel": "No License required",
        "marketoption": "OnDemand",
    } | changes


def meter(size, price, kind="", **changes):
    return {
        "currencyCode": "USD",
        "retailPrice": price,
        "armRegionName": "westeurope",
        "effectiveStartDate": "2021-11-01T00:00:00Z",
        "productName": "Virtual Machines Dsv5 Series",
        "skuName": f"{size} {kind}".strip(),
        "serviceName": "Virtual Machines",
        "unitOfMeasure": "1 Hour",
        "type": "Consumption",
        "isPrimaryMeterRegion": True,
        "armSkuName": size,
    } | changes


def sku(description, dollars, unit="h", regions=("us-central1",), usage=None):
    price = {"currencyCode": "USD", "units": str(int(dollars)), "nanos": round(dollars % 1 * 1e9)}
    expression = {"usageUnit": unit, "tieredRates": [{"startUsageAmount": 0, "unitPrice": price}]}
    return {
        "description": description,
        "category": {"usageType": usage or ("Preemptible" if "Spot" in description else "OnDemand")},
        "serviceRegions": list(regions),
        "pricingInfo": [{"pricingExpression": expression}],
    }


def series(name, core, gib):
    return [sku(f"{name} Core running in Iowa", core), sku(f"{name} Ram running in Iowa", gib, "GiBy.h")]


class PriceApis:
    """Also stands for both metadata servers, which know no credentials."""

    def __init__(self):
        self.products = [product(f"m5.{size}xlarge", size / 10) for size in range(1, 26)]
        self.quotes = []  # Of a type, a zone, a time and a price.
        self.meters = [meter(f"Standard_D{size}s_v5", size / 10) for size in range(1, 26)]
        self.skus = [
            *series("N2 Instance", 0.03, 0.004),
            *series("Spot Preemptible N2 Instance", 0.01, 0.001),
        ]
        self.link_host = "prices.invalid:443"
        self.requests = []
        self._faults = {}
        apis = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                reply = apis._answer(self._request())
                body = (reply.body if isinstance(reply.body, str) else json.dumps(reply.body)).encode()
                body = gzip.compress(body) if ("Content-Encoding", "gzip") in reply.headers else body
                self.send_response(reply.status)
                for header in [("Content-Length", len(body)), *reply.headers]:
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(body[: int(len(body) * reply.sent_share)])

            do_POST = do_PUT = do_GET  # noqa: N815 - The base class's names.

            def _request(self):
                url, body = urlsplit(self.path), self.rfile.read(int(self.headers["Content-Length"] or 0))
                if target := self.headers["X-Amz-Target"]:
                    return Request(target.partition(".")[2], json.loads(body), dict(self.headers))
                query = dict(parse_qsl(url.query or body.decode()))
                return Request(query.get("Action", url.path), query, dict(self.headers))

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.host = f"127.0.0.1:{self._server.server_port}"
        self.url = f"http://{self.host}"
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def fail(self, action, *faults):
        """The next answers. Each is a Reply, a function that changes the usual one, or None for that."""
        self._faults[action] = list(faults)

    def asked(self, action):
        return [request for request in self.requests if request.action == action]

    def _answer(self, request):
        self.requests.append(request)
        fault = self._faults[request.action].pop(0) if self._faults.get(request.action) else None
        if isinstance(fault, Reply):
            return fault
        answer = {
            AWS_FILE: self._price_file,
            "GetProducts": self._products,
            "DescribeSpotPriceHistory": self._spot_history,
            AZURE: self._meters,
            GCP: self._skus,
        }.get(request.action, lambda _: Reply(status=404))
        return fault(answer(request.query)) if fault else answer(request.query)

    def _price_file(self, _):
        columns = {
            "TermType": "termType",
            "PricePerUnit": "price",
            "Location Type": "locationType",
            "Instance Type": "instanceType",
            "Tenancy": "tenancy",
            "Operating System": "operatingSystem",
            "License Model": "licenseModel",
            "CapacityStatus": "capacitystatus",
            "MarketOption": "marketoption",
            "Pre Installed S/W": "preInstalledSw",
        }
        text = io.StringIO()
        writer = csv.writer(text, quoting=csv.QUOTE_ALL, lineterminator="\n")
        writer.writerows([["FormatVersion", "v1.0"], ["OfferCode", "AmazonEC2"]])
        writer.writerow(["SKU", "Unit", "Currency", *columns])
        writer.writerows(["A1", "Hrs", "USD", *map(entry.get, columns.values())] for entry in self.products)
        return Reply(text.getvalue())

    def _products(self, query):
        def listed(entry):
            dimensions = {"A1.T.R": {"unit": "Hrs", "pricePerUnit": {"USD": entry["price"]}}}
            terms = {entry["termType"]: {"A1.T": {"priceDimensions": dimensions}}}
            return json.dumps({"product": {"attributes": entry}, "terms": terms})

        wanted = {(entry["Field"], entry["Value"]) for entry in query["Filters"]}
        page, token = _page([entry for entry in self.products if wanted <= entry.items()], query, "NextToken")
        return Reply({"PriceList": list(map(listed, page))} | ({"NextToken": token} if token else {}))

    def _spot_history(self, query):
        page, token = _page(self.quotes, query, "NextToken")
        items = "".join(
            f"<item><instanceType>{name}</instanceType><availabilityZone>{zone}</availabilityZone>"
            f"<timestamp>2026-01-01T{time}:00.000Z</timestamp><spotPrice>{price}</spotPrice></item>"
            for name, zone, time, price in page
        )
        body = f"<spotPriceHistorySet>{items}</spotPriceHistorySet><nextToken>{token}</nextToken>"
        return Reply(f"<DescribeSpotPriceHistoryResponse>{body}</DescribeSpotPriceHistoryResponse>")

    def _meters(self, query):
        meters = [entry for entry in self.meters if f"eq '{entry['armRegionName']}'" in query["$filter"]]
        page, skip = _page(meters, query, "$skip")
        link = f"http://{self.link_host}{AZURE}?{urlencode(query | {'$skip': skip})}" if skip else None
        return Reply({"BillingCurrency": "USD", "Items": page, "NextPageLink": link, "Count": len(page)})

    def _skus(self, query):
        page, token = _page(self.skus, query, "pageToken", size=3)
        return Reply({"skus": page, "nextPageToken": token})


def _page(entries, query, key, size=PAGE):
    start = int(query.get(key, 0))
    return entries[start : start + size], str(start + size) if start + size < len(entries) else ""
