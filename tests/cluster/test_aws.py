"""The AWS provider and `catalog --from-aws`, against moto and the real control plane."""

import json
import os
import re
import shlex
import signal
import subprocess
import sys

import aws_account
import chart
import pytest
import yaml
from aws_account import CLUSTER, NEW_IMAGE, OLD_IMAGE, PRICES, QUEUE, SPOT_SHARE
from aws_crds import old_crds
from live_cluster import name_of, names
from objects import ARCH, CAPACITY_TYPE, HOSTNAME, ZONE, deployment, expression, make, merged, node_pool

from nodesmith._local.api import condition, holds

TYPE = "node.kubernetes.io/instance-type"
# What m5.large reports here, against the estimate of 7577Mi.
NODE_CAPACITY = {"cpu": "2", "memory": "7800Mi", "ephemeral-storage": "20Gi"}
NODE_ALLOCATABLE = {"cpu": "1930m", "memory": "7126Mi", "ephemeral-storage": "17Gi"}


@pytest.fixture(scope="module")
def moto(tmp_path_factory):
    server = aws_account.Moto(tmp_path_factory.mktemp("moto"))
    yield server
    server.stop()


@pytest.fixture
def proxy(moto):
    """The test fails if botocore would not have sent, or signed, one of its requests just so."""
    with aws_account.Proxy(moto) as server:
        yield server
        server.shutdown()
    if left := [instance["InstanceId"] for instance in moto.instances()]:
        moto.ec2.terminate_instances(InstanceIds=left)
    assert server.errors == []


def node_class(name="default", **spec):
    selector = [{"tags": {"discovery": CLUSTER}}]
    usual = {
        "role": "node",
        "amiSelectorTerms": [{"alias": "al2023@latest"}],
        "subnetSelectorTerms": selector,
        "securityGroupSelectorTerms": selector,
    }
    return make("karpenter.k8s.aws/v1", "EC2NodeClass", name, spec=usual | spec)


def pool(capacity_type):
    requirements = [expression(TYPE, "In", "m5.large"), expression(CAPACITY_TYPE, "In", capacity_type)]
    made = node_pool(
        "default", requirements, disruption={"consolidationPolicy": "WhenEmpty", "consolidateAfter": "1s"}
    )
    reference = {"group": "karpenter.k8s.aws", "kind": "EC2NodeClass"}
    return merged(made, {"spec": {"template": {"spec": {"nodeClassRef": reference}}}})


class Cloud:
    """Plays the kubelet of each instance, from its launch template's user data."""

    def __init__(self, cluster, proxy):
        self.cluster = cluster
        self.proxy = proxy
        self.booted = set()
        proxy.authority = (cluster.plane.folder / "tls.crt").read_bytes()
        self.install()

    def install(self, dry_run=False, **settings):
        usual = {"clusterName": CLUSTER, "interruptionQueue": QUEUE}
        self.cluster.install(provider="aws", dryRun=dry_run, settings=usual | settings)

    def start(self, credentials=True, wait=True):
        environment = self.proxy.environment(self.cluster.folder, credentials)
        return self.cluster.start("--log-level=debug", environment=environment, wait=wait)

    def settle(self, pods, instances, what="", holds_too=lambda _: True):
        """Returns the running instances, once each has its node and the pods run."""

        def probe():
            assert self.proxy.errors == []
            running = self.proxy.moto.instances()
            for instance in running:
                self._boot(instance)
            paired = sorted(one["InstanceId"] for one in running) == names(self.cluster.nodes())
            return (
                len(running) == instances and paired and holds_too(running) and self.cluster.is_at_rest(pods)
            )

        self.cluster.wait_for(f"{pods} pods on {instances} instances {what}", probe, 90)
        return self.proxy.moto.instances()

    def _boot(self, instance):
        name, zone = instance["InstanceId"], instance["Placement"]["AvailabilityZone"]
        if name in self.booted or name not in self.proxy.templates:
            return
        self.booted.add(name)
        kubelet = self.proxy.moto.node_config(self.proxy.templates[name])
        labels = dict(pair.split("=") for pair in kubelet["flags"][0].split('"')[1].split(","))
        labels |= {HOSTNAME: name, ZONE: zone, TYPE: instance["InstanceType"], ARCH: "amd64"}
        pods = {"pods": str(kubelet["config"]["maxPods"])}
        spec = {"providerID": f"aws:///{zone}/{name}", "taints": kubelet["config"]["registerWithTaints"]}
        status = {"capacity": NODE_CAPACITY | pods, "allocatable": NODE_ALLOCATABLE | pods}
        self.cluster.create(make("v1", "Node", name, metadata={"labels": labels}, spec=spec, status=status))


@pytest.fixture
def cloud(proxy, cluster):
    return Cloud(cluster, proxy)


def test_a_node_is_launched_interrupted_drifted_and_terminated(cloud, cluster, proxy, moto):
    controller = cloud.start()
    web, default = deployment("web", 1), node_class()
    cluster.create(default, pool("spot"), web)

    [first] = cloud.settle(pods=1, instances=1)
    assert (first["InstanceType"], first["ImageId"], first["InstanceLifecycle"]) == (
        "m5.large",
        OLD_IMAGE,
        "spot",
    )
    cluster.wait_for(
        "its name", lambda: {"Key": "Name", "Value": first["InstanceId"]} in moto.instances()[0]["Tags"]
    )

    event = {"version": "0", "source": "aws.ec2", "detail-type": "EC2 Spot Instance Interruption Warning"}
    event["detail"] = {"instance-id": first["InstanceId"], "instance-action": "terminate"}
    moto.sqs.send_message(QueueUrl=moto.queue_url, MessageBody=json.dumps(event))
    [second] = cloud.settle(
        1, 1, "after a warning", lambda running: running[0]["InstanceId"] != first["InstanceId"]
    )
    assert second["Placement"]["AvailabilityZone"] != first["Placement"]["AvailabilityZone"]
    assert cluster.events("SpotInterrupted")
    assert cluster.writes("pods/eviction")

    proxy.image = NEW_IMAGE
    cluster.api.patch(
        default, {"spec": {"amiFamily": "AL2023", "amiSelectorTerms": [{"ssmParameter": "/nodes/image"}]}}
    )
    cloud.settle(1, 1, "of the new image", lambda running: running[0]["ImageId"] == NEW_IMAGE)
    assert "AMIDrift" in controller.output()

    cluster.api.patch(web, {"spec": {"replicas": 0}})
    cloud.settle(pods=0, instances=0)
    assert proxy.count("CreateFleet") == 3

    cluster.api.delete(default)
    cluster.wait_for("the class to go", lambda: not cluster.api.items("karpenter.k8s.aws/v1", "EC2NodeClass"))
    assert moto.iam.list_instance_profiles()["InstanceProfiles"] == []
    assert moto.ec2.describe_launch_templates()["LaunchTemplates"] == []
    assert "SECRET" not in controller.output()


def test_a_controller_that_is_killed_before_it_hears_of_its_fleet_adopts_it(cloud, cluster, proxy):
    proxy.answers_fleets.clear()
    controller = cloud.start()
    cluster.create(node_class(), pool("on-demand"), deployment("web", 1))
    cluster.wait_for("the fleet to take effect", lambda: proxy.templates)

    cluster.stop(controller, signal.SIGKILL)
    proxy.answers_fleets.set()
    assert [node_claim.get("status", {}).get("providerID") for node_claim in cluster.node_claims()] == [None]
    fleets = proxy.count("CreateFleet")
    cluster.api.request("DELETE", "/apis/coordination.k8s.io/v1/namespaces/nodesmith/leases")
    cloud.start()

    cloud.settle(pods=1, instances=1)
    assert proxy.count("CreateFleet") == fleets


def test_each_error_of_a_class_is_named_in_its_status(cloud, cluster, proxy):
    proxy.denied = {"DescribePlacementGroups"}
    controller = cloud.start()
    cases = [
        (
            node_class("a", subnetSelectorTerms=[{"tags": {"discovery": "typo"}}]),
            "SubnetsReady",
            "match no subnet in us-east-1",
        ),
        (
            node_class("b", amiSelectorTerms=[{"alias": "al2023@v19990101"}]),
            "AMIsReady",
            "alias al2023@v19990101 has no AMI",
        ),
        (
            node_class("c", placementGroupSelector={"name": "g"}),
            "PlacementGroupReady",
            "does not allow ec2:DescribePlacementGroups",
        ),
    ]
    cluster.create(*(made for made, _, _ in cases))

    for made, kind, words in cases:
        cluster.wait_for(
            f"the status of {name_of(made)}",
            lambda made=made: condition(cluster.api.read(made), "Ready").get("status") == "False",
        )
        written = cluster.api.read(made)
        assert not holds(written, kind)
        assert words in condition(written, kind)["message"]
    assert controller.output().count("does not allow") == 1


@pytest.mark.parametrize(
    ("credentials", "denied", "words"),
    [
        (False, set(), "no AWS credentials"),
        (True, {"DescribeInstanceTypes"}, "the IAM policy does not allow ec2:DescribeInstanceTypes"),
        (True, {"DescribeCluster"}, "or give --cluster-endpoint"),
    ],
)
def test_a_controller_that_cannot_use_the_account_says_why_and_exits(
    cloud, proxy, credentials, denied, words
):
    proxy.denied = denied

    controller = cloud.start(credentials, wait=False)

    assert controller.wait() == 1
    [line] = controller.output().splitlines()
    assert words in line


def test_a_controller_whose_kubeconfig_is_of_another_cluster_ends_no_instance(cloud, cluster, proxy, moto):
    tags = {
        f"kubernetes.io/cluster/{CLUSTER}": "owned",
        "karpenter.sh/nodepool": "default",
        "karpenter.k8s.aws/ec2nodeclass": "default",
    }
    tagged = [{"ResourceType": "instance", "Tags": [{"Key": key, "Value": tags[key]} for key in tags]}]
    moto.ec2.run_instances(ImageId=OLD_IMAGE, MinCount=1, MaxCount=1, TagSpecifications=tagged)
    proxy.authority = b"-----BEGIN CERTIFICATE-----\nb3RoZXI=\n-----END CERTIFICATE-----\n"
    cluster.create(node_class())

    controller = cloud.start(wait=False)

    assert controller.wait(60) == 1
    [line] = controller.output().splitlines()
    assert f"cannot show that the API server at https://127.0.0.1:{cluster.plane.port} is the cluster" in line
    assert {call.action for call in proxy.calls if not call.action.startswith("Describe")} == set()
    assert len(moto.instances()) == 1


def test_a_node_is_launched_under_the_crds_of_karpenter_1_0(cloud, cluster):
    with old_crds(cluster.plane):
        cloud.start()
        cluster.create(node_class(), pool("on-demand"), deployment("web", 1))

        cluster.wait_for("a NodeClaim or its refusal", lambda: cluster.node_claims() or cluster.refusals())
        assert cluster.refusals() == []
        cloud.settle(pods=1, instances=1)

        [node] = cluster.nodes()
        assert node["metadata"]["labels"]["karpenter.k8s.aws/instance-tenancy"] == "default"
        for resource in ("ec2nodeclasses", "nodepools", "nodeclaims"):
            codes = {code for *_, code in cluster.writes(f"{resource}/status")}
            assert codes - {409} == {200}, resource  # A conflict is no refusal.
        # A status that is pruned never comes to be as it was written.
        assert len(cluster.writes("ec2nodeclasses/status")) < 10


def test_a_crd_that_would_refuse_our_node_claims_is_named_at_the_start_also_of_a_dry_run(cloud, cluster):
    with old_crds(cluster.plane, ["!self.startsWith('topology.k8s.aws/')"]):
        for dry_run in (False, True):
            cloud.install(dry_run)

            controller = cloud.start(wait=False)

            assert controller.wait(60) == 1
            assert "the NodeClaim CRD refuses requirements on topology.k8s.aws/zone-id" in controller.output()
    assert cluster.writes() == []


def test_the_documented_install_gives_the_controller_its_image_and_its_role(installed_programs):
    page = (chart.ROOT / "docs" / "aws.md").read_text().replace("\\\n", "")
    [command] = re.findall(r"^helm install .*", page, re.MULTILINE)
    [pod_identity] = re.findall(r"^aws eks create-pod-identity-association .*", page, re.MULTILINE)
    [irsa] = re.findall(r"^--set-string .*role-arn.*", page, re.MULTILINE)
    arguments = [str(chart.CHART) if word == "deploy/chart" else word for word in shlex.split(command)[2:]]

    text = chart.helm("template", *arguments, *shlex.split(irsa), "--set=settings.clusterUID=12-ab")

    rendered = [obj for obj in yaml.safe_load_all(text) if obj]
    [account] = chart.of_kind(rendered, "ServiceAccount")
    [container] = chart.pod_spec(rendered)["containers"]
    assert (
        f"--namespace {account['metadata']['namespace']} --service-account {name_of(account)} "
        in pod_identity
    )
    assert account["metadata"]["annotations"]["eks.amazonaws.com/role-arn"] in pod_identity
    assert container["image"].startswith("registry.example.com/")
    assert {"--cluster-name=shop", "--cluster-uid=12-ab", "--pod-placement=bind"} <= set(container["args"])


def run_catalog(environment, folder, *flags):
    variables = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
    variables |= {"HOME": str(folder), "KUBECONFIG": str(folder / "absent"), **environment}
    command = [sys.executable, "-m", "nodesmith", "catalog", "-o", "json", *flags]
    return subprocess.run(command, env=variables, capture_output=True, text=True, check=False)


def by_name(export):
    return {one["name"]: one for one in json.loads(export)}


def test_an_accounts_catalog_has_its_prices_and_the_embedded_catalogs_facts(proxy, tmp_path):
    environment = proxy.environment(tmp_path)

    fetched = run_catalog(environment, tmp_path, "--from-aws", "--zones", "us-east-1a")

    assert (fetched.returncode, fetched.stderr) == (0, "")
    account, embedded = by_name(fetched.stdout), by_name(run_catalog(environment, tmp_path).stdout)
    price = PRICES["m5.large"]
    assert [one["Price"] for one in account["m5.large"]["offerings"]] == pytest.approx(
        [price, price * SPOT_SHARE]
    )
    assert len(account) > 1200
    for name in (
        "m5.large",
        "c6g.xlarge",
        "g5.12xlarge",
        "inf2.xlarge",
        "i3en.metal",
        "t2.micro",
        "p5.48xlarge",
        "d2.xlarge",
    ):
        assert account[name]["allocatable"] == embedded[name]["allocatable"], name
        assert account[name]["labels"] == embedded[name]["labels"], name


def test_a_catalog_without_the_price_list_warns_and_one_without_credentials_fails(proxy, tmp_path):
    proxy.denied = {"GetProducts"}

    unpriced = run_catalog(proxy.environment(tmp_path), tmp_path, "--from-aws", "m5.large")
    refused = run_catalog(proxy.environment(tmp_path, credentials=False), tmp_path, "--from-aws")

    assert "does not allow pricing:GetProducts" in " ".join(unpriced.stderr.split())
    assert by_name(unpriced.stdout)["m5.large"]["offerings"][0]["Price"] == 0.096
    assert (refused.returncode, refused.stdout) == (2, "")
    assert "no AWS credentials" in refused.stderr
