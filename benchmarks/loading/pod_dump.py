"""Writes what `kubectl get pods -A` prints for a large cluster, as JSON or YAML."""

from __future__ import annotations

import json
import random
import textwrap
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import yaml

Json = dict[str, Any]

PODS_PER_WORKLOAD = 50
PODS_PER_NODE = 30
SERIAL, NODE = "XserialX", "XnodeX"
STARTED = "2026-03-01T10:00:00Z"
CONDITIONS = ("PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled")


def _uid(rng: random.Random) -> str:
    return str(uuid.UUID(int=rng.getrandbits(128)))


def _container(app: str, token: str, rng: random.Random) -> Json:
    memory = f"{rng.choice([128, 256, 512, 1024, 4096])}Mi"
    settings = [{"name": f"SETTING_{i}", "value": f"https://{app}.example.com/v1/{i}"} for i in range(12)]
    own_name = {
        "name": "POD_NAME",
        "valueFrom": {"fieldRef": {"apiVersion": "v1", "fieldPath": "metadata.name"}},
    }
    probe = {
        "failureThreshold": 3,
        "httpGet": {"path": "/healthz", "port": 8080, "scheme": "HTTP"},
        "periodSeconds": 10,
    }
    return {
        "env": [*settings, own_name],
        "image": f"registry.example.com/{app}:1.4.2",
        "imagePullPolicy": "IfNotPresent",
        "livenessProbe": probe,
        "name": "main",
        "ports": [{"containerPort": 8080, "name": "http", "protocol": "TCP"}],
        "resources": {
            "limits": {"memory": memory},
            "requests": {"cpu": f"{rng.choice([50, 100, 250, 500, 1500])}m", "memory": memory},
        },
        "terminationMessagePath": "/dev/termination-log",
        "terminationMessagePolicy": "File",
        "volumeMounts": [
            {"mountPath": "/etc/app", "name": "config"},
            {"mountPath": "/var/run/secrets/kubernetes.io/serviceaccount", "name": token, "readOnly": True},
        ],
    }


def _spec(app: str, node: str, token: str, rng: random.Random) -> Json:
    sources = [
        {"serviceAccountToken": {"expirationSeconds": 3607, "path": "token"}},
        {"configMap": {"items": [{"key": "ca.crt", "path": "ca.crt"}], "name": "kube-root-ca.crt"}},
    ]
    return {
        "containers": [_container(app, token, rng)],
        "dnsPolicy": "ClusterFirst",
        "enableServiceLinks": True,
        "nodeName": node,
        "preemptionPolicy": "PreemptLowerPriority",
        "priority": 0,
        "restartPolicy": "Always",
        "schedulerName": "default-scheduler",
        "securityContext": {},
        "serviceAccountName": app,
        "terminationGracePeriodSeconds": 30,
        "tolerations": [
            {
                "effect": "NoExecute",
                "key": f"node.kubernetes.io/{key}",
                "operator": "Exists",
                "tolerationSeconds": 300,
            }
            for key in ("not-ready", "unreachable")
        ],
        "topologySpreadConstraints": [
            {
                "labelSelector": {"matchLabels": {"app": app}},
                "maxSkew": 1,
                "topologyKey": "topology.kubernetes.io/zone",
                "whenUnsatisfiable": "ScheduleAnyway",
            }
        ],
        "volumes": [
            {"configMap": {"defaultMode": 420, "name": f"{app}-config"}, "name": "config"},
            {"name": token, "projected": {"defaultMode": 420, "sources": sources}},
        ],
    }


def _status(app: str, rng: random.Random) -> Json:
    address = f"10.{rng.randrange(256)}.{rng.randrange(256)}.{rng.randrange(256)}"
    container = {
        "containerID": f"containerd://{rng.getrandbits(256):064x}",
        "image": f"registry.example.com/{app}:1.4.2",
        "imageID": f"registry.example.com/{app}@sha256:{rng.getrandbits(256):064x}",
        "lastState": {},
        "name": "main",
        "ready": True,
        "restartCount": 0,
        "started": True,
        "state": {"running": {"startedAt": STARTED}},
    }
    return {
        "conditions": [
            {"lastProbeTime": None, "lastTransitionTime": STARTED, "status": "True", "type": condition}
            for condition in CONDITIONS
        ],
        "containerStatuses": [container],
        "hostIP": address,
        "phase": "Running",
        "podIP": address,
        "podIPs": [{"ip": address}],
        "qosClass": "Burstable",
        "startTime": STARTED,
    }


def _pod(workload: int) -> Json:
    """A running pod of about 5 KB, with SERIAL and NODE in the places where replicas differ."""
    rng = random.Random(workload)
    app, revision, team = f"service-{workload}", f"7c9f{workload:06x}", f"team-{workload % 40}"
    owner = {
        "apiVersion": "apps/v1",
        "blockOwnerDeletion": True,
        "controller": True,
        "kind": "ReplicaSet",
        "name": f"{app}-{revision}",
        "uid": _uid(rng),
    }
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {
            "annotations": {"prometheus.io/port": "8080", "prometheus.io/scrape": "true"},
            "creationTimestamp": STARTED,
            "generateName": f"{app}-{revision}-",
            "labels": {"app": app, "pod-template-hash": revision, "team": team},
            "name": f"{app}-{revision}-{SERIAL}",
            "namespace": team,
            "ownerReferences": [owner],
            "resourceVersion": str(1_000_000 + workload),
            "uid": _uid(rng)[:-5] + SERIAL,
        },
        "spec": _spec(app, NODE, f"kube-api-access-{SERIAL}", rng),
        "status": _status(app, rng),
    }


def _pod_texts(count: int, render: Callable[[Json], str]) -> Iterator[str]:
    """Renders each workload once, since rendering takes far longer than reading."""
    text = ""
    for index in range(count):
        if index % PODS_PER_WORKLOAD == 0:
            text = render(_pod(index // PODS_PER_WORKLOAD))
        yield text.replace(SERIAL, f"{index:05x}").replace(NODE, f"node-{index % _node_count(count)}")


def _node_count(pods: int) -> int:
    return pods // PODS_PER_NODE + 1


def write_json(path: Path, count: int) -> None:
    """In kubectl's layout: four spaces, and `items` before `kind`."""
    texts = _pod_texts(count, lambda pod: textwrap.indent(json.dumps(pod, indent=4), " " * 8))
    with path.open("w") as out:
        out.write('{\n    "apiVersion": "v1",\n    "items": [\n' + next(texts))
        out.writelines(",\n" + text for text in texts)
        out.write('\n    ],\n    "kind": "List"\n}\n')


def write_yaml(path: Path, count: int) -> None:
    with path.open("w") as out:
        out.write("apiVersion: v1\nitems:\n")
        out.writelines(_pod_texts(count, lambda pod: yaml.dump([pod], Dumper=yaml.CSafeDumper)))
        out.write("kind: List\n")


def write_nodes(path: Path, pods: int) -> None:
    """The nodes that the pods run on. Without them a reader could drop every pod."""
    status = {"allocatable": {"cpu": "64", "memory": "256Gi", "pods": "110"}}
    nodes = [
        {"apiVersion": "v1", "kind": "Node", "metadata": {"name": f"node-{index}"}, "status": status}
        for index in range(_node_count(pods))
    ]
    path.write_text(json.dumps(nodes))
