"""An AWS account on loopback: moto, behind a proxy that mends what moto lacks and checks every request."""

import base64
import contextlib
import email
import http.client
import http.server
import json
import socket
import sys
import threading
from urllib.parse import urlsplit

import aws_model
import botocore.config
import botocore.session
import yaml

from nodesmith._local.control_plane import wait_for
from nodesmith._local.processes import Process, free_ports

REGION = "us-east-1"
CLUSTER = "shop"
QUEUE = "interruptions"
KEY_ID = "ASIAPODIDENTITY"
POD_TOKEN = "pod-identity-SECRET"
OLD_IMAGE, NEW_IMAGE = "ami-0000000000000001", "ami-0000000000000002"
# Other types keep their embedded on-demand price, and are not sold as spot.
PRICES = {"m5.large": 0.1, "m5.xlarge": 0.2, "m5.2xlarge": 0.4}
SPOT_SHARE = 0.3
SLOW_AND_CONSTANT = ("DescribeInstanceTypes", "DescribeInstanceTypeOfferings")


class Moto(Process):
    def __init__(self, folder):
        [self.port] = free_ports(1)
        self.url = f"http://127.0.0.1:{self.port}"
        images = [
            {
                "ami_id": image,
                "name": f"node-{image}",
                "description": "",
                "owner_id": "602401143452",
                "public": True,
                "state": "available",
                "architecture": "x86_64",
            }
            for image in (OLD_IMAGE, NEW_IMAGE)
        ]
        (folder / "images.json").write_text(json.dumps(images))
        command = [sys.executable, "-m", "moto.server", "--host", "127.0.0.1", "--port", str(self.port)]
        variables = {
            "MOTO_AMIS_PATH": str(folder / "images.json"),
            "AWS_EC2_METADATA_SERVICE_ENDPOINT": self.url,
        }
        super().__init__(command, folder / "moto.log", variables)
        wait_for("moto to listen", self._is_listening)
        self.constant_replies = {}
        self.ec2, self.sqs, self.iam, eks = self._clients("ec2", "sqs", "iam", "eks")
        subnets = self.ec2.describe_subnets()["Subnets"]
        self.subnets = [one["SubnetId"] for one in subnets if one["AvailabilityZone"][-1] in "ab"]
        self.group = self.ec2.create_security_group(GroupName="nodes", Description="nodes")["GroupId"]
        self.ec2.create_tags(
            Resources=[*self.subnets, self.group], Tags=[{"Key": "discovery", "Value": CLUSTER}]
        )
        role = self.iam.create_role(RoleName="node", AssumeRolePolicyDocument="{}")["Role"]["Arn"]
        eks.create_cluster(
            name=CLUSTER, version="1.33", roleArn=role, resourcesVpcConfig={"subnetIds": self.subnets}
        )
        self.queue_url = self.sqs.create_queue(QueueName=QUEUE)["QueueUrl"]

    def _is_listening(self):
        self.check_running()
        with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True

    def _clients(self, *services):
        session = botocore.session.Session()
        for name in ("config_file", "credentials_file"):
            session.set_config_variable(name, str(self.log.parent / "absent"))
        session.set_config_variable("ec2_metadata_service_endpoint", self.url)
        keys = {"aws_access_key_id": "test", "aws_secret_access_key": "test"}
        config = botocore.config.Config(proxies={}, defaults_mode="legacy")
        return [
            session.create_client(one, REGION, endpoint_url=self.url, config=config, **keys)
            for one in services
        ]

    def instances(self):
        found = self.ec2.describe_instances(Filters=[{"Name": "instance-state-name", "Values": ["running"]}])
        return [instance for group in found["Reservations"] for instance in group["Instances"]]

    def node_config(self, template):
        """The kubelet's part of a launch template's user data, as nodeadm would read it."""
        [version] = self.ec2.describe_launch_template_versions(LaunchTemplateName=template)[
            "LaunchTemplateVersions"
        ]
        parts = email.message_from_bytes(
            base64.b64decode(version["LaunchTemplateData"]["UserData"])
        ).get_payload()
        assert parts[-1].get_content_type() == "application/node.eks.aws"
        return yaml.safe_load(parts[-1].get_payload())["spec"]["kubelet"]


def _json_reply(body, status=200):
    return status, json.dumps(body).encode()


def _ec2_error(code, message):
    error = f"<Error><Code>{code}</Code><Message>{message}</Message></Error>"
    return 403, f"<Response><Errors>{error}</Errors></Response>".encode()


def _product(name, price):
    dimensions = {"priceDimensions": {"rate": {"pricePerUnit": {"USD": str(price)}}}}
    return json.dumps(
        {"product": {"attributes": {"instanceType": name}}, "terms": {"OnDemand": {"term": dimensions}}}
    )


def _spot_prices():
    items = "".join(
        f"<item><instanceType>{name}</instanceType><availabilityZone>{REGION}{zone}</availabilityZone>"
        f"<spotPrice>{price * SPOT_SHARE:.6f}</spotPrice></item>"
        for name, price in PRICES.items()
        for zone in "ab"
    )
    return 200, f"<Response><spotPriceHistorySet>{items}</spotPriceHistorySet></Response>".encode()


class Proxy(http.server.ThreadingHTTPServer):
    """Also the Pod Identity agent, and an instance metadata service that knows nothing."""

    daemon_threads = True

    def __init__(self, moto):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.moto = moto
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.image = OLD_IMAGE  # What the alias al2023@latest, and the parameter /nodes/image, point to.
        self.authority = b""  # The one that EKS gives for the cluster, in PEM.
        self.denied = set()
        self.answers_fleets = threading.Event()  # While clear, a fleet takes effect and its reply is lost.
        self.answers_fleets.set()
        self.calls = []
        self.errors = []
        self.templates = {}  # By instance.
        self._lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def environment(self, folder, credentials=True):
        variables = {
            "AWS_REGION": REGION,
            "AWS_ENDPOINT_URL": self.url,
            "AWS_EC2_METADATA_SERVICE_ENDPOINT": self.url,
        }
        if credentials:
            (folder / "token").write_text(POD_TOKEN)
            variables["AWS_CONTAINER_CREDENTIALS_FULL_URI"] = f"{self.url}/v1/credentials"
            variables["AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE"] = str(folder / "token")
        return variables

    def count(self, action):
        return sum(call.action == action and not call.params.get("DryRun") for call in self.calls)

    def handle_error(self, request, client_address):
        if not isinstance(
            error := sys.exc_info()[1], ConnectionError
        ):  # A controller may be stopped mid-call.
            self.errors.append(repr(error))

    def answer(self, request):
        """A status and a body, or None to hang up."""
        path = urlsplit(request.url).path
        if path.startswith("/latest/"):
            return 404, b""
        if path == "/v1/credentials":
            assert request.headers["authorization"] == POD_TOKEN
            keys = {
                "AccessKeyId": KEY_ID,
                "SecretAccessKey": aws_model.secret_of(KEY_ID),
                "Token": "session-SECRET",
            }
            return _json_reply(keys | {"Expiration": "2099-01-01T00:00:00Z"})
        with self._lock:
            call = aws_model.check(request)
            self.calls.append(call)
        return self._scripted(call) or self._from_moto(call, request)

    def _scripted(self, call):
        if call.action in self.denied:
            message = "You are not authorized to perform this operation."
            if call.service == "ec2":
                return _ec2_error("UnauthorizedOperation", message)
            return _json_reply({"__type": "AccessDeniedException", "Message": message}, 400)
        if call.action == "GetParameter":
            if call.params["Name"].endswith(
                ("/amazon-linux-2023/x86_64/standard/recommended/image_id", "/nodes/image")
            ):
                return _json_reply({"Parameter": {"Value": self.image}})
            return _json_reply({"__type": "ParameterNotFound"}, 400)
        if call.action == "GetProducts":
            return _json_reply({"PriceList": [_product(*entry) for entry in PRICES.items()]})
        return _spot_prices() if call.action == "DescribeSpotPriceHistory" else None

    def _from_moto(self, call, request):
        if call.action in SLOW_AND_CONSTANT and call.action in self.moto.constant_replies:
            return self.moto.constant_replies[call.action]
        if call.action == "ReceiveMessage":
            # A poll that outlived its controller would take the next test's message.
            request = request._replace(body=json.dumps(call.params | {"WaitTimeSeconds": 0}))
        headers = {
            name: value for name, value in request.headers.items() if name not in aws_model.TRANSPORT_HEADERS
        }
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.moto.port)) as connection:
            connection.request(request.method, urlsplit(request.url).path, request.body.encode(), headers)
            response = connection.getresponse()
            reply = response.status, response.read()
        if call.action in SLOW_AND_CONSTANT:
            self.moto.constant_replies[call.action] = reply
        if call.action == "DescribeCluster" and response.status == 200:
            described = json.loads(reply[1])["cluster"]
            described["certificateAuthority"] = {"data": base64.b64encode(self.authority).decode()}
            return _json_reply({"cluster": described})
        if call.action == "CreateFleet" and response.status == 200:
            self._complete_instances(call.params)
            if not self.answers_fleets.is_set():
                self.answers_fleets.wait(60)
                return None
        return reply

    def _complete_instances(self, fleet):
        """moto launches the first override, and without the template's security groups."""
        template = fleet["LaunchTemplateConfigs"][0]["LaunchTemplateSpecification"]["LaunchTemplateName"]
        for instance in self.moto.instances():
            if {"Key": "nodesmith.io/launch-token", "Value": fleet["ClientToken"]} in instance.get(
                "Tags", []
            ):
                self.moto.ec2.modify_instance_attribute(
                    InstanceId=instance["InstanceId"], Groups=[self.moto.group]
                )
                self.templates[instance["InstanceId"]] = template


class _Handler(http.server.BaseHTTPRequestHandler):
    def respond(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        headers = {name.lower(): value for name, value in self.headers.items()}
        url = f"http://{headers['host']}{self.path}"
        if reply := self.server.answer(aws_model.Request(self.command, url, headers, body)):
            self.send_response(reply[0])
            self.send_header("Content-Length", str(len(reply[1])))
            self.end_headers()
            self.wfile.write(reply[1])

    do_GET = do_POST = do_PUT = respond  # noqa: N815

    def log_message(self, *_):
        pass
