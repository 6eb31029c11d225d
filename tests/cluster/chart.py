"""The Helm chart, rendered."""

import functools
import json
import os
import subprocess
import tempfile
from pathlib import Path

import yaml

from nodesmith._local import programs

ROOT = Path(__file__).resolve().parents[2]
CHART = ROOT / "deploy" / "chart"
NAMESPACE = "nodesmith"


class HelmError(Exception):
    pass


def helm(*arguments, kubeconfig=os.devnull, stdin=""):
    command = [programs.find("helm"), *arguments]
    with tempfile.TemporaryDirectory() as home:
        variables = {"HOME": home, "KUBECONFIG": str(kubeconfig), "HELM_NAMESPACE": NAMESPACE}
        done = subprocess.run(
            command, env=variables, input=stdin, capture_output=True, text=True, check=False
        )
    if done.returncode != 0:
        raise HelmError(done.stdout + done.stderr)
    return done.stdout


@functools.cache
def _template(values):
    return helm("template", "nodesmith", CHART, "--values", "-", stdin=values)


def render(**values):
    return [obj for obj in yaml.safe_load_all(_template(json.dumps({"provider": "kwok"} | values))) if obj]


def of_kind(rendered, *kinds):
    return [obj for obj in rendered if obj["kind"] in kinds]


def pod_spec(rendered):
    [deployment] = of_kind(rendered, "Deployment")
    return deployment["spec"]["template"]["spec"]
