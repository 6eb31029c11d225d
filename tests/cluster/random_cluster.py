"""Random manifests, as people write them: before admission has filled anything in."""

import random

import objects
from objects import ARCH, ATTACH_LIMIT, CAPACITY_TYPE, DRIVER, HOSTNAME, ZONE, container, expression, make
from replay import PREFERRED, Cluster, daemon_pods, pod_from

RACK = "example.com/rack"
RACKS = ["r1", "r2", "r3"]
GPU = "example.com/gpu"
DEDICATED = {"key": "dedicated", "value": "batch", "effect": "NoSchedule"}
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


def random_cluster(seed):
    return Generator(seed).cluster


class Generator:
    def __init__(self, seed):
        self._random = random.Random(seed)
        # The API server caches classes by name, so no name is used twice for different ones.
        self._tag = f"s{seed}"
        self._zones = ["zone-a", "zone-b", "zone-c"][: self._pick(2, 3, 3)]
        self._apps = [f"app{number}" for number in range(self._random.randint(2, 6))]
        self.cluster = Cluster(
            [self._instance_type(number) for number in range(self._random.randint(3, 6))], []
        )
        self._add_classes()
        for number in range(self._pick(1, 2, 3)):
            self._add_pool(number)
        for number in range(self._pick(0, 1, 2)):
            self._add_daemon(f"daemon{number}")
        for number in range(self._pick(0, 1, 2, 4)):
            self._add_node(f"{self._tag}-node{number}")
        for name in self._apps:
            self._add_workload(name)

    def _pick(self, *choices):
        return self._random.choice(choices)

    def _rng(self, percent):
        return self._random.random() * 100 < percent

    def _some(self, values):
        return self._random.sample(values, self._random.randint(1, len(values)))

    def _add(self, *manifests):
        self.cluster.manifests.extend(manifests)

    def _instance_type(self, number):
        cpus, gibibytes = self._pick(2, 4, 4, 8, 16), self._pick(2, 4, 8)
        resources = {"cpu": str(cpus), "memory": f"{cpus * gibibytes}Gi"}
        for name, percent, amount in (
            (GPU, 20, "2"),
            ("pods", 15, "5"),
            (ATTACH_LIMIT, 40, self._pick("1", "2")),
        ):
            if self._rng(percent):
                resources[name] = amount
        price = cpus * (30 + 4 * gibibytes + self._random.randint(0, 8)) / 1000
        zones = self._zones if self._rng(80) else self._some(self._zones)
        prices = {(zone, "on-demand"): price for zone in zones}
        prices |= {
            (zone, "spot"): round(price * self._random.uniform(0.3, 0.8), 4)
            for zone in zones
            if self._rng(70)
        }
        return objects.instance_type(
            f"t{number}.{cpus}xlarge", resources, prices, self._pick("amd64", "amd64", "amd64", "arm64")
        )

    def _add_classes(self):
        self._add(
            make("karpenter.kwok.sh/v1alpha1", "KWOKNodeClass", "default"),
            make("scheduling.k8s.io/v1", "PriorityClass", "urgent", value=1000),
            make(
                "node.k8s.io/v1",
                "RuntimeClass",
                "sandbox",
                handler="sandbox",
                overhead={"podFixed": {"cpu": "250m", "memory": "120Mi"}},
                scheduling={"nodeSelector": {ARCH: "amd64"}},
            ),
            make(
                "storage.k8s.io/v1",
                "StorageClass",
                f"{self._tag}-disk",
                provisioner=DRIVER,
                volumeBindingMode="WaitForFirstConsumer",
                allowedTopologies=[
                    {"matchLabelExpressions": [{"key": ZONE, "values": self._some(self._zones)}]}
                ],
            ),
        )
        limit = {"type": "Container", "defaultRequest": {"cpu": "300m", "memory": "700Mi"}}
        self._add(make("v1", "LimitRange", "defaults", "other", spec={"limits": [limit]}))

    def _add_pool(self, number):
        requirements = [
            rule
            for percent, rule in (
                (20, expression(ZONE, "In", *self._some(self._zones))),
                (30, expression(CAPACITY_TYPE, "In", "on-demand")),
                (50, expression(RACK, "In", *self._some(RACKS))),
            )
            if self._rng(percent)
        ]
        taints = [DEDICATED] if number > 0 and self._rng(40) else []
        if self._rng(10):
            taints.append({"key": "avoid", "effect": "PreferNoSchedule"})
        fields = {"weight": self._pick(10, 50)} if self._rng(40) else {}
        if self._rng(15):
            fields["limits"] = {"cpu": self._pick(8, 16, 32)}
        self._add(objects.node_pool(f"{self._tag}-pool{number}", requirements, taints, **fields))

    def _add_daemon(self, name):
        spec = {
            "containers": [
                container(resources={self._pick("requests", "limits"): {"cpu": self._pick("100m", "400m")}})
            ]
        }
        if self._rng(60):
            spec["tolerations"] = [{"operator": "Exists"}]
        if self._rng(30):
            spec["nodeSelector"] = self._node_selector()
        if self._rng(15):
            spec["containers"][0]["ports"] = [{"containerPort": 443, "hostPort": 443}]
        self._add(objects.workload("DaemonSet", name, "default", {}, spec))

    def _add_node(self, name):
        labels = {ARCH: "amd64"}
        for key, percent, values in (
            (ZONE, 90, self._zones),
            (RACK, 40, RACKS),
            (CAPACITY_TYPE, 60, ["on-demand", "spot"]),
        ):
            if self._rng(percent):
                labels[key] = self._pick(*values)
        allocatable = {
            "cpu": self._pick("1900m", "4", "8"),
            "memory": self._pick("4Gi", "16Gi"),
            "pods": "20",
        }
        taints = [DEDICATED] if self._rng(15) else []
        parts = objects.node(name, labels, allocatable, taints, self._pick(None, 1, 2))
        if self._rng(8):
            parts[-1]["spec"]["unschedulable"] = True
            parts[-1]["spec"]["taints"].append(
                {"key": "node.kubernetes.io/unschedulable", "effect": "NoSchedule"}
            )
        self._add(*parts, *daemon_pods(self.cluster, parts[-1]))

    def _node_selector(self):
        return self._pick(
            {ZONE: self._pick(*self._zones)},
            {ARCH: "amd64"},
            {CAPACITY_TYPE: "on-demand"},
            {RACK: self._pick(*RACKS)},
        )

    def _node_term(self):
        if self._rng(6):
            return {
                "matchFields": [expression("metadata.name", self._pick("In", "NotIn"), f"{self._tag}-node0")]
            }
        choices = [
            expression(ZONE, "In", *self._some(self._zones)),
            expression(ZONE, "NotIn", self._pick(*self._zones)),
            expression(RACK, self._pick("In", "NotIn"), *self._some(RACKS)),
            expression(RACK, self._pick("Exists", "DoesNotExist")),
            expression(CAPACITY_TYPE, "In", self._pick("spot", "on-demand")),
            expression("karpenter.kwok.sh/instance-cpu", self._pick("Gt", "Lt"), self._pick("3", "9")),
        ]
        return {"matchExpressions": self._random.sample(choices, self._pick(1, 1, 1, 2))}

    def _selection(self, own_name, percent_own):
        """The fields that spread constraints and affinity terms have in common."""
        if self._rng(percent_own):
            selector = {"matchLabels": {"app": own_name}}
        elif self._rng(35):
            selector = {
                "matchExpressions": [
                    expression("tier", self._pick("In", "In", "NotIn"), self._pick("front", "back"))
                ]
            }
        else:
            selector = {"matchLabels": {"app": self._pick(*self._apps, "daemon0")}} if self._rng(92) else {}
        key = self._pick(ZONE, ZONE, ZONE, HOSTNAME, HOSTNAME, HOSTNAME, CAPACITY_TYPE, RACK)
        return {
            "topologyKey": key,
            "labelSelector": selector,
            **({"matchLabelKeys": ["revision"]} if self._rng(15) else {}),
        }

    def _spreads(self, name):
        spreads = {}
        for _ in range(self._pick(0, 0, 1, 1, 2)):
            spread = self._selection(name, 75) | {
                "maxSkew": self._pick(1, 1, 2),
                "whenUnsatisfiable": "DoNotSchedule",
            }
            for field, values in (
                ("nodeAffinityPolicy", ["Ignore"]),
                ("nodeTaintsPolicy", ["Honor"]),
                ("minDomains", [2, 3, 4]),
            ):
                if self._rng(15):
                    spread[field] = self._pick(*values)
            if "minDomains" not in spread and self._rng(20):
                spread["whenUnsatisfiable"] = "ScheduleAnyway"
            spreads[spread["topologyKey"], spread["whenUnsatisfiable"]] = spread
        return list(spreads.values())

    def _pod_terms(self, name, percent, percent_own):
        def term():
            scopes = [
                {"namespaceSelector": {}},
                {"namespaces": ["default", "other"]},
                {"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "other"}}},
            ]
            return self._selection(name, percent_own) | (self._pick(*scopes) if self._rng(20) else {})

        rules = {REQUIRED: [term() for _ in range(self._pick(1, 1, 1, 2))]} if self._rng(percent) else {}
        if self._rng(10):
            rules[PREFERRED] = [{"weight": self._random.randint(1, 100), "podAffinityTerm": term()}]
        return rules

    def _affinity(self, name):
        nodes = (
            {REQUIRED: {"nodeSelectorTerms": [self._node_term() for _ in range(self._pick(1, 2))]}}
            if self._rng(25)
            else {}
        )
        if self._rng(15):
            nodes[PREFERRED] = [{"weight": self._random.randint(1, 100), "preference": self._node_term()}]
        return {
            "nodeAffinity": nodes,
            "podAffinity": self._pod_terms(name, 18, 35),
            "podAntiAffinity": self._pod_terms(name, 28, 55),
        }

    def _resources(self):
        amounts = {
            "cpu": self._pick("100m", "0.25", "500m", "950m", "1", "1900m"),
            "memory": self._pick("256Mi", "1G", "1.5Gi", "3Gi"),
        }
        stated = {name: amount for name, amount in amounts.items() if self._rng(85)}
        return {self._pick("requests", "requests", "limits"): stated}

    def _containers(self):
        main = container(resources=self._resources())
        spec = {"containers": [main]}
        if self._rng(4):
            main["resources"].setdefault("limits", {})[GPU] = 1
        if self._rng(15):
            spec["containers"].append(container("second", resources=self._resources()))
        if self._rng(20):
            spec["initContainers"] = [
                container(
                    f"init{number}",
                    resources=self._resources(),
                    **({"restartPolicy": "Always"} if self._rng(50) else {}),
                )
                for number in range(self._pick(1, 2))
            ]
        if self._rng(15):
            port = self._pick(80, 443)
            main["ports"] = [{"containerPort": port, "protocol": self._pick("TCP", "TCP", "UDP")}]
            if self._rng(30):
                spec["hostNetwork"] = True
            else:
                main["ports"][0] |= {"hostPort": port, "hostIP": self._pick("", "0.0.0.0", "10.0.0.1")}
        return spec

    def _pod_spec(self, name, namespace):
        spec = self._containers() | {
            "affinity": self._affinity(name),
            "topologySpreadConstraints": self._spreads(name),
        }
        if self._rng(10):
            spec["runtimeClassName"] = "sandbox"
        if self._rng(15):
            spec["nodeSelector"] = self._node_selector()
        if self._rng(15):
            spec["priorityClassName"] = "urgent"
        if self._rng(40):
            spec["tolerations"] = [self._pick(DEDICATED, {"key": "dedicated", "operator": "Exists"})]
        if self._rng(20):
            pvc = f"{self._tag}-{name}"
            mode = self._pick("ReadWriteMany", "ReadWriteMany", "ReadWriteOncePod")
            self._add(*objects.bound_pvc(pvc, namespace, self._pick(None, *self._zones), mode))
            spec["volumes"] = [objects.mount(pvc)]
        return spec

    def _add_workload(self, name):
        namespace = self._pick("default", "default", "default", "other")
        labels = {"tier": self._pick("front", "back"), "revision": "2"}
        spec = self._pod_spec(name, namespace)
        if self._rng(6):
            pvc = {
                "metadata": {"name": "data"},
                "spec": {**objects.DISK, "storageClassName": f"{self._tag}-disk"},
            }
            self._add(
                objects.workload(
                    "StatefulSet",
                    name,
                    namespace,
                    labels,
                    spec,
                    replicas=self._pick(1, 2, 3),
                    volumeClaimTemplates=[pvc],
                )
            )
            return
        deployment = objects.workload(
            "Deployment", name, namespace, labels, spec, replicas=self._pick(1, 2, 3, 4, 6, 9)
        )
        self._add(deployment)
        for number, node in enumerate(self.cluster.of_kind("Node")):
            if self._rng(25):
                deployment["spec"]["replicas"] += 1
                self._add(self._running_pod(deployment, f"{name}-running{number}", node))

    def _running_pod(self, deployment, name, node):
        pod = pod_from(deployment, name)
        pod["metadata"]["labels"]["revision"] = self._pick("1", "2")
        if self._rng(15):
            pod["metadata"]["deletionTimestamp"] = "2026-01-01T00:00:00Z"
        template = pod["spec"]
        pod["spec"] = {
            "nodeName": node["metadata"]["name"],
            "containers": [
                container(resources={"requests": {"cpu": self._pick("200m", "1"), "memory": "512Mi"}})
            ],
            "affinity": {"podAntiAffinity": template["affinity"]["podAntiAffinity"]},
            "volumes": template.get("volumes", []),
        }
        pod["status"] = {"phase": "Running"}
        return pod
