"""nodesmith-controller's flags, messages, endpoints and signals, against a stand-in for the API server."""

import json
import re
import signal
import socket
import subprocess
import time
import urllib.error
import urllib.request

import pytest

from api_server import TOKEN, ApiServer, kubeconfig
from nodesmith._local import programs
from nodesmith._local.control_plane import wait_for
from support import ROOT, manifest, node, node_pool, template

LOOPBACK = ["--bind-address=127.0.0.1", "--metrics-port=0", "--health-probe-port=0"]
ALONE = ["--provider=kwok", "--disable-leader-election"]
ELECTED = ["--provider=kwok", "--leader-election-namespace=karpenter"]


class Controller:
    def __init__(self, folder, flags, variables):
        environment = {"HOME": str(folder), "KUBECONFIG": str(folder / "kubeconfig"), **variables}
        self.log = folder / "log"
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [programs.controller(), *LOOPBACK, *flags],
                env=environment,
                stdout=log,
                stderr=subprocess.PIPE,
                text=True,
            )

    def refusal(self, status):
        """Its one message."""
        _, errors = self.process.communicate(timeout=60)
        assert self.process.returncode == status
        [message] = errors.splitlines()
        assert message.startswith("nodesmith-controller: error: ")
        return message

    def line(self, message):
        for _ in range(1200):
            ended = self.process.poll() is not None
            for line in map(json.loads, self.log.read_text().split("\n")[:-1]):
                if line["message"].startswith(message):
                    return line
            assert not ended, self.process.stderr.read()
            time.sleep(0.05)
        pytest.fail(f"never logged {message!r}")

    def get(self, path):
        port = self.line("starting")["metrics-port" if path == "/metrics" else "health-probe-port"]
        try:
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
                f"http://127.0.0.1:{port}{path}"
            ) as reply:
                return reply.status, reply.read().decode()
        except urllib.error.HTTPError as error:
            with error:
                return error.code, ""


@pytest.fixture
def server(tmp_path):
    with ApiServer(tmp_path) as running:
        yield running


@pytest.fixture
def start(tmp_path):
    started = []

    def start(*flags, **variables):
        started.append(Controller(tmp_path, flags, variables))
        return started[-1]

    yield start
    for controller in started:
        controller.process.kill()
        controller.process.wait()
        controller.process.stderr.close()


def pod(name, cpu, **spec):
    return manifest("v1", "Pod", name, "shop", spec=template(name, cpu, **spec)["spec"])


def test_the_manual_names_every_flag(start):
    controller = start("--help")
    assert controller.process.wait() == 0
    manuals = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    flags = set(re.findall(r"--[a-z-]+", controller.log.read_text()))
    assert "--batch-idle-duration" in flags
    assert flags <= set(re.findall(r"--[a-z-]+", manuals))


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ([], "--provider kwok"),
        (["--provider=gcp"], "--provider: expected kwok"),
        ([*ALONE, "--metric-port=1"], "unknown flag --metric-port; did you mean --metrics-port?"),
        ([*ALONE, "--metrics-port=70000"], "a whole number from 0 to 65535"),
        ([*ALONE, "--batch-idle-duration", "5"], "a duration such as"),
        ([*ALONE, "--keep-apart", "false"], "a switch is written --flag=false"),
        ([*ALONE, "--dry-run="], "expected true or false"),
        ([*ALONE, "--headroom=100"], "a percentage from 0 to below 100"),
        ([*ALONE, "-log-level=warn"], "expected debug or info or error"),
        ([*ALONE, "--feature-gates=NodeRepair"], "NodeRepair=true"),
        ([*ALONE, "--feature-gates=NodeRepiar=true"], "did you mean NodeRepair?"),
        ([*ALONE, "--scheduler-config=absent.yaml"], "--scheduler-config: absent.yaml"),
        ([*ALONE, "--ignore-dra-requests=some"], "--ignore-dra-requests: expected true or false"),
        ([*ALONE, "--evict-jobs=some"], "--evict-jobs: expected true or false"),
        ([*ALONE, "--evict-ownerless-pods=some"], "--evict-ownerless-pods: expected true or false"),
        (ALONE, "KUBECONFIG names no file that exists"),
    ],
)
def test_a_wrong_flag_is_named(start, flags, complaint):
    assert complaint in start(*flags).refusal(2)


def test_aws_needs_no_choice_of_placement(start):
    """With no kubeconfig, the next complaint comes before anything is contacted."""
    assert "KUBECONFIG names no file" in start("--provider=aws", "--cluster-name=shop").refusal(2)


def test_a_bad_variable_is_an_error_unless_a_flag_overrides_it(start, server):
    assert "the variable KUBE_CLIENT_QPS: expected" in start(*ALONE, KUBE_CLIENT_QPS="many").refusal(2)
    controller = start(
        "--kube-client-qps=500", KUBE_CLIENT_QPS="many", PROVIDER="kwok", DRY_RUN="true", LOG_LEVEL=""
    )
    assert controller.line("starting")["message"] == "starting a dry run"


def test_a_bad_instance_types_file_is_named_with_its_line(start, tmp_path):
    types = tmp_path / "types.json"
    types.write_text('[\n{"name": "small", "resources": {"cpu": "two"}}]')
    assert f"{types}:2" in start(*ALONE, INSTANCE_TYPES_FILE_PATH=str(types)).refusal(2)


def test_an_election_outside_a_cluster_needs_a_namespace(start, server):
    assert "--leader-election-namespace" in start("--provider=kwok").refusal(2)


def test_a_port_in_use_is_named(start, server):
    assert "choose another --metrics-port" in start(*ALONE, f"--metrics-port={server.port}").refusal(2)


def test_an_unreachable_server_is_named(start, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"https://127.0.0.1:{closed.getsockname()[1]}"
        kubeconfig(tmp_path, {"server": address})
        assert f"cannot reach the API server at {address}" in start(*ALONE).refusal(1)


def test_a_missing_crd_is_told_from_a_denied_permission(start, server):
    server.absent = server.denied = {"nodeclaims"}
    message = start(*ALONE).refusal(1)
    assert "no CRD for nodeclaims.karpenter.sh/v1; install" in message


def test_a_denied_permission_is_found_before_it_is_needed(start, server):
    server.denied = {"pods/binding"}
    message = start(*ALONE).refusal(1)
    assert "permission denied to create pods/binding" in message
    assert "--pod-placement=scheduler" in message
    start(*ALONE, "--pod-placement=scheduler").line("starting the reconcilers")


def test_it_is_healthy_at_once_and_ready_when_the_cache_is_full(start, server):
    server.lists_flow.clear()
    controller = start(*ALONE)
    assert controller.get("/healthz") == (200, "ok")
    assert controller.get("/readyz")[0] == 503
    server.lists_flow.set()
    line = controller.line("starting the reconcilers")
    controller.get("/metrics")  # Waits for the main thread.
    assert controller.get("/readyz") == (200, "ok")
    assert (line["level"], line["logger"]) == ("INFO", "controller")
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z", line["time"])


def test_metrics_follow_from_the_cache(start, server):
    host = node("host", "4", **{"karpenter.sh/nodepool": 'a"b'})
    pool = node_pool()
    pool["spec"]["limits"] = {"cpu": "10"}
    server.add(host, pool, pod("one", "500m", nodeName="host"), pod("two", "1", nodeName="host"))
    server.add(pod("waiting", "1"), pod("up", "0", nodeName="host") | {"status": {"phase": "Running"}})
    controller = start("--provider=kwok", "--dry-run")
    controller.line("starting the reconcilers")
    text = controller.get("/metrics")[1]
    for series in [
        r'karpenter_nodes_total_pod_requests\{.*nodepool="a\\"b",.*resource_type="cpu"\} 1.5',
        r'karpenter_pods_state\{name="one",namespace="shop",.*scheduled="true",.*\} 1.0',
        r'karpenter_nodepools_limit\{nodepool="default",resource_type="cpu"\} 10.0',
        r'operator_node_status_condition_count\{.*type="Ready",status="True",.*\} 1.0',
        r'karpenter_pods_unbound_time_seconds\{name="waiting",namespace="shop"\} \S+',
        r'karpenter_nodes_current_lifetime_seconds\{node_name="host",.*\} \S+',
        r'karpenter_cluster_utilization_percent\{resource_type="cpu"\} 37.5',
        r'karpenter_pods_eviction_requests_total\{code="429"\} 0',
        r"karpenter_cluster_state_node_count 1",
        r"karpenter_build_info\{.*\} 1",
    ]:
        assert re.search(f"^{series}$", text, re.MULTILINE), series
    assert re.findall(r'unbound_time_seconds\{name="(\w+)', text) == ["waiting"]
    assert re.findall(r'unstarted_time_seconds\{name="(\w+)', text) == ["one", "two", "waiting"]

    quiet = start("--provider=kwok", "--dry-run", "--disable-cluster-state-observability")
    quiet.line("starting the reconcilers")
    assert "karpenter_pods_state" not in quiet.get("/metrics")[1]


def test_a_dry_run_only_reads(start, server):
    server.add(node_pool(), manifest("karpenter.kwok.sh/v1alpha1", "KWOKNodeClass", "default"))
    controller = start(*ELECTED, "--dry-run")
    controller.line("starting the reconcilers")
    controller.get("/metrics")
    controller.process.terminate()
    assert controller.process.wait() == 0
    assert {method for method, _ in server.requests} == {"GET"}


def test_sigterm_hands_the_lease_back(start, server):
    controller = start(*ELECTED)
    controller.line("starting the reconcilers")
    assert server.lease["spec"]["holderIdentity"].startswith(socket.gethostname() + "_")
    controller.process.send_signal(signal.SIGTERM)
    assert controller.process.wait() == 0
    assert server.lease["spec"]["holderIdentity"] == ""


def test_a_standby_is_ready_but_does_not_act_and_a_leader_ends_with_its_lease(start, server):
    leader = start(*ELECTED)
    leader.line("starting the reconcilers")
    server.give_lease_to("another")
    assert leader.process.wait(timeout=60) == 1
    assert leader.line("leader election lost")["error"] == "it is now held by another"

    standby = start(*ELECTED)
    standby.line("attempting to acquire")
    assert standby.get("/readyz")[0] == 200
    assert 'leader_election_master_status{name="karpenter-leader-election"} 0' in standby.get("/metrics")[1]
    assert "reconcilers" not in standby.log.read_text()


def test_it_stops_cleanly_while_its_exec_plugin_runs(start, server, tmp_path):
    script = f"touch {tmp_path}/running; while kill -0 $PPID 2>&-; do sleep 0.1; done"
    plugin = {"apiVersion": "client.authentication.k8s.io/v1", "command": "sh", "args": ["-c", script]}
    kubeconfig(tmp_path, server.cluster, {"exec": plugin})
    controller = start(*ALONE)
    wait_for("the plugin", (tmp_path / "running").exists)
    controller.process.terminate()
    assert controller.process.wait() == 0


def test_a_leader_whose_exec_plugin_hangs_ends_all_the_same(start, server, tmp_path):
    credential = json.dumps({"status": {"token": TOKEN, "expirationTimestamp": "2000-01-01T00:00:00Z"}})
    script = f"while [ -e {tmp_path}/hang ] && kill -0 $PPID; do sleep 1; done; echo '{credential}'"
    plugin = {"apiVersion": "client.authentication.k8s.io/v1", "command": "sh", "args": ["-c", script]}
    kubeconfig(tmp_path, server.cluster, {"exec": plugin})
    leader = start(*ELECTED)
    leader.line("starting the reconcilers")
    (tmp_path / "hang").touch()
    assert leader.line("leader election lost")["error"] == "it could not be renewed for 10s"
    assert leader.process.wait() == 1
