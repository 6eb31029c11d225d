"""Checks a request, as it is on the wire, by botocore's models and signer. It opens no connection."""

import datetime
import functools
import json
import re
from typing import NamedTuple
from unittest import mock
from urllib.parse import parse_qsl, unquote, urlsplit

from botocore import auth, awsrequest, credentials, loaders, model, serialize, validate

SERVICE_OF_VERSION = {"2016-11-15": "ec2", "2010-05-08": "iam", "2011-06-15": "sts"}
SERVICE_OF_TARGET = {"AmazonSSM": "ssm", "AmazonSQS": "sqs", "AWSPriceListService": "pricing"}
REST_CALLS = {
    "clusters": ("eks", "DescribeCluster"),
    "managedresources": ("arc-zonal-shift", "GetManagedResource"),
    "federation": ("sso", "GetRoleCredentials"),
}
# Added by libcurl after the signature.
TRANSPORT_HEADERS = {"accept", "accept-encoding", "content-length", "expect", "host", "user-agent"}


class Request(NamedTuple):
    method: str
    url: str
    headers: dict  # With names in lower case.
    body: str


class Call(NamedTuple):
    service: str
    action: str
    params: dict


def secret_of(key_id):
    return f"SECRET-of-{key_id}"


@functools.cache
def _service(name):
    loader = loaders.Loader(
        include_default_search_paths=False, extra_search_paths=[loaders.Loader.BUILTIN_DATA_PATH]
    )
    return model.ServiceModel(loader.load_service_model(name, "service-2"), name)


def check(request):
    """Returns the call. Fails unless its model allows it, and botocore would send and sign it just so."""
    if "x-amz-target" in request.headers:
        prefix, action = request.headers["x-amz-target"].split(".")
        service, read = SERVICE_OF_TARGET[prefix], _read_json
    elif request.method == "POST":
        fields = dict(parse_qsl(request.body))
        service, action, read = SERVICE_OF_VERSION[fields["Version"]], fields["Action"], _read_form
    else:
        (service, action), read = REST_CALLS[urlsplit(request.url).path.split("/")[1]], _read_rest
    operation = _service(service).operation_model(action)
    params = read(request, operation)
    report = validate.ParamValidator().validate(params, operation.input_shape)
    assert not report.has_errors(), f"{action}: {report.generate_report()}"
    _check_limits(params, operation.input_shape, action)
    _check_filters(params, operation)
    _check_signature(request, operation)
    return Call(service, action, params)


def _as_botocore_sends(params, operation):
    return serialize.create_serializer(operation.metadata["protocol"], False).serialize_to_request(
        params, operation
    )


def _read_json(request, operation):
    params = json.loads(request.body)
    expected = _as_botocore_sends(params, operation)
    assert {name: request.headers[name.lower()] for name in expected["headers"]} == expected["headers"]
    return params


def _read_rest(request, operation):
    url = urlsplit(request.url)
    found = {"querystring": dict(parse_qsl(url.query)), "header": request.headers}
    params = {}
    for name, member in operation.input_shape.members.items():
        place = member.serialization["location"]
        params[name] = (
            unquote(url.path.split("/")[-1]) if place == "uri" else found[place][member.serialization["name"]]
        )
    expected = _as_botocore_sends(params, operation)
    assert (request.method, url.path, found["querystring"]) == (
        expected["method"],
        expected["url_path"],
        expected["query_string"],
    )
    return params


def _read_form(request, operation):
    pairs = parse_qsl(request.body, keep_blank_values=True)
    fields = dict(pairs)
    assert len(fields) == len(pairs), f"{operation.name} repeats a field"
    tree = {}
    for key in fields.keys() - {"Action", "Version"}:
        *parents, last = key.split(".")
        functools.reduce(lambda branch, part: branch.setdefault(part, {}), parents, tree)[last] = fields[key]
    params = _typed(tree, operation.input_shape, operation.metadata["protocol"] == "ec2")
    expected = _as_botocore_sends(params, operation)["body"]
    assert expected.keys() == fields.keys(), f"{operation.name}: {expected.keys() ^ fields.keys()}"
    for key, value in expected.items():
        assert fields[key] == str(value) or float(fields[key]) == value, f"{operation.name}: {key}"
    return params


def _typed(value, shape, is_ec2):
    if shape.type_name == "structure":
        names = {_wire_name(name, member, is_ec2): name for name, member in shape.members.items()}
        assert value.keys() <= names.keys(), f"{shape.name} has no {value.keys() - names.keys()}"
        return {names[key]: _typed(part, shape.members[names[key]], is_ec2) for key, part in value.items()}
    if shape.type_name == "list":
        entries = value if is_ec2 else value["member"]
        return [_typed(entries[str(position + 1)], shape.member, is_ec2) for position in range(len(entries))]
    readers = {"integer": int, "long": int, "double": float, "boolean": {"true": True, "false": False}.get}
    return readers.get(shape.type_name, str)(value)


def _wire_name(name, member, is_ec2):
    written = member.serialization.get("name", name)
    return member.serialization.get("queryName", written[0].upper() + written[1:]) if is_ec2 else written


def _check_limits(value, shape, path):
    """What the models say and botocore leaves to the server: enumerations, maxima and patterns."""
    limits = shape.metadata
    if "max" in limits:
        assert (value if isinstance(value, int | float) else len(value)) <= limits["max"], (
            f"{path} is too large"
        )
    if "enum" in limits:
        assert value in limits["enum"], f"{path} cannot be {value}"
    if "pattern" in limits and "\\p" not in limits["pattern"]:
        assert re.fullmatch(limits["pattern"], value), f"{path} cannot be {value}"
    if shape.type_name == "structure":
        for name, part in value.items():
            _check_limits(part, shape.members[name], f"{path}.{name}")
    if shape.type_name == "list":
        for part in value:
            _check_limits(part, shape.member, f"{path}[]")


def _check_filters(params, operation):
    """EC2's models list the names of filters only in their prose."""
    if operation.metadata["protocol"] == "ec2":
        for name in (one["Name"] for one in params.get("Filters", [])):
            listed = "<code>tag" if name.startswith("tag:") else f"<code>{name}</code>"
            assert listed in operation.input_shape.members["Filters"].documentation, (
                f"{operation.name}: no filter {name}"
            )


def _check_signature(request, operation):
    if operation.auth_type == "none":
        assert "authorization" not in request.headers
        return
    ours = request.headers["authorization"]
    key_id, _, region = ours.split("Credential=")[1].split("/")[:3]
    keys = credentials.Credentials(key_id, secret_of(key_id), request.headers.get("x-amz-security-token"))
    headers = {name: value for name, value in request.headers.items() if name not in TRANSPORT_HEADERS}
    theirs = awsrequest.AWSRequest(request.method, request.url, headers, request.body.encode())
    when = datetime.datetime.strptime(request.headers["x-amz-date"], auth.SIGV4_TIMESTAMP)
    with mock.patch.object(auth, "get_current_datetime", return_value=when):
        auth.SigV4Auth(keys, operation.service_model.signing_name, region).add_auth(theirs)
    assert ours == theirs.headers["Authorization"], f"{operation.name} is signed wrongly"
