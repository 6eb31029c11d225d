"""Objects on both sides of each rule of the CRDs. A bad one comes with words of our message about it."""

import objects
from objects import CAPACITY_TYPE, HOSTNAME, ZONE, expression, make, merged

TAGS = {"tags": {"team": "shop"}}
EC2_SPEC = {
    "role": "nodes",
    "amiSelectorTerms": [{"alias": "al2023@latest"}],
    "subnetSelectorTerms": [TAGS],
    "securityGroupSelectorTerms": [TAGS],
}


def pool(**spec):
    return merged(objects.node_pool("p"), {"spec": spec})


def template(**spec):
    return pool(template={"spec": spec})


def requiring(key, operator, *values, **more):
    return template(requirements=[expression(key, operator, *values) | more])


def labelled(key, value="x"):
    return pool(template={"metadata": {"labels": {key: value}}})


def budget(**fields):
    return pool(disruption={"budgets": [fields]})


def node_claim(**spec):
    return make("karpenter.sh/v1", "NodeClaim", "c", spec=template(**spec)["spec"]["template"]["spec"])


def overlay(**spec):
    return make("karpenter.sh/v1alpha1", "NodeOverlay", "o", spec={"requirements": [], **spec})


def buffer(**spec):
    return make("autoscaling.x-k8s.io/v1beta1", "CapacityBuffer", "b", "default", spec=spec)


def ec2(**spec):
    return make("karpenter.k8s.aws/v1", "EC2NodeClass", "e", spec=merged(EC2_SPEC, spec))


def images(*terms, family=None):
    return ec2(amiSelectorTerms=list(terms), amiFamily=family)


def disk(**ebs):
    return ec2(blockDeviceMappings=[{"ebs": ebs}])


def interfaces(*rows):
    keys = ("networkCardIndex", "deviceIndex", "interfaceType")
    return ec2(networkInterfaces=[dict(zip(keys, row, strict=True)) for row in rows])


GOOD = [
    pool(),
    pool(weight=100, limits={"cpu": 1000, "memory": "1.5Ti", "nodes": "1e3", "example.com/x": "+.5k"}),
    pool(replicas=0, limits={"nodes": 5}),
    pool(replicas=3, limits={}),
    pool(disruption={}),
    pool(disruption={"consolidationPolicy": "Balanced", "consolidateAfter": "Never", "budgets": []}),
    budget(),
    *(budget(nodes=nodes) for nodes in ("0", "250", "07%", "100%")),
    budget(schedule="0 9 * * mon-fri", duration="8h30m0s", reasons=["Drifted", "Empty"]),
    budget(schedule="@daily", duration="90m"),
    labelled(CAPACITY_TYPE, "spot"),
    labelled("example.com/karpenter.sh", ""),
    labelled("node-role.kubernetes.io/worker", "a_-.b"),
    requiring(ZONE, "In", "a", "b", minValues=2),
    requiring(ZONE, "Exists", minValues=50),
    requiring(ZONE, "NotIn"),
    requiring("a--b.example.com/Size_1", "Gte", "0"),
    requiring("size", "Lt", "+5"),
    requiring(CAPACITY_TYPE, "In", "no label value!"),
    template(expireAfter="Never", terminationGracePeriod="1h30m15s"),
    template(startupTaints=[{"key": "example.com/boot", "value": "a/b", "effect": "NoExecute"}]),
    node_claim(
        requirements=[expression("karpenter.sh/nodepool", "In", "p")], resources={"requests": {"cpu": 1}}
    ),
    overlay(price="0.25", weight=10000, capacity={"example.com/fpga": 2}),
    *(overlay(priceAdjustment=change) for change in ("+1", "-.5", "+250%", "-99.9%", "-100%")),
    buffer(),
    buffer(podTemplateRef={"name": "t"}, limits={"cpu": "4"}),
    buffer(scalableRef={"kind": "Deployment", "name": "web"}, percentage=150),
    objects.kwok_class(nodeRegistrationDelay="1m30s"),
    make("karpenter.kwok.sh/v1alpha1", "KWOKNodeClass", "k"),
    ec2(),
    ec2(role=None, instanceProfile="own", metadataOptions={"httpTokens": "optional"}, **TAGS),
    ec2(kubelet={"maxPods": 20, "futureSetting": {"a": ["b"]}}),
    ec2(subnetSelectorTerms=[{"id": "subnet-1", **TAGS}, TAGS]),
    ec2(securityGroupSelectorTerms=[{"id": "sg-1", **TAGS}, {"name": "nodes", **TAGS}]),
    ec2(capacityReservationSelectorTerms=[{"id": "cr-1"}, {"ownerID": "012345678901", **TAGS}]),
    ec2(placementGroupSelector={"id": "pg-1"}, connectionTracking={"udpTimeout": 30}),
    images({"alias": "al2@v20240807"}, family="AL2"),
    images({"alias": "bottlerocket@1.20.4"}, family="Custom"),
    images({"alias": "windows2025@latest"}, family="Windows2025"),
    images({"id": "ami-1"}, {"name": "eks-*", "owner": "self", **TAGS}, {"ssmParameter": "/a"}, family="AL2"),
    *(disk(volumeSize=size) for size in ("1Gi", "59000Gi", "64000G", "58Ti", "64T")),
    disk(snapshotID="snap-1", volumeInitializationRate=100),
    interfaces(),
    interfaces((0, 0, "interface"), (0, 1, "efa-only"), (1, 1, "efa-only"), (1, 0, "interface")),
]

BAD = [
    (pool(template=None), "spec.template: Required"),
    (pool(weight=0), "spec.weight"),
    (pool(limits={"memory": "1GB"}), "spec.limits.memory"),
    (pool(replicas=1, weight=1), "takes no weight"),
    (pool(replicas=1, limits={"cpu": 1}), "limit only nodes"),
    (pool(replicas=1, limits={"cpu": 1, "nodes": 1}), "limit only nodes"),
    (pool(disruption={"consolidationPolicy": "Always"}), "consolidationPolicy"),
    (pool(disruption={"consolidateAfter": "1d"}), "consolidateAfter"),
    (budget(nodes="101%"), "nodes"),
    (budget(schedule="@daily"), "both schedule and duration"),
    (budget(schedule="0 9 * *", duration="1h"), "schedule"),
    (budget(schedule="@daily", duration="30s"), "duration"),
    (budget(reasons=["Expired"]), "reasons"),
    (labelled(HOSTNAME), "hostname of its own"),
    (labelled("karpenter.sh/nodepool"), "only karpenter.sh/capacity-type"),
    (labelled("x.karpenter.sh/y"), "only karpenter.sh/capacity-type"),
    (labelled("team", "-a"), "labels.team"),
    (requiring(HOSTNAME, "Exists"), "hostname of its own"),
    (requiring("karpenter.sh/nodepool", "Exists"), "only karpenter.sh/capacity-type"),
    (requiring("a.-b/c", "Exists"), "key"),
    (requiring(ZONE, "Equals", "a"), "operator"),
    (requiring(ZONE, "In"), "at least one value"),
    (requiring(ZONE, "In", "a", minValues=2), "no fewer than minValues"),
    *((requiring("size", "Gt", *values), "need one value") for values in ([], ["1", "2"], ["-1"], ["big"])),
    (template(requirements=None), "requirements: Required"),
    (template(nodeClassRef={"name": None}), "name: Required"),
    (template(nodeClassRef={"kind": ""}), "kind"),
    (template(nodeClassRef={"group": "karpenter.k8s.aws/v1"}), "group"),
    (template(taints=[{"key": "a"}]), "effect: Required"),
    (template(taints=[{"key": "a b", "effect": "NoSchedule"}]), "key"),
    (template(terminationGracePeriod="Never"), "terminationGracePeriod"),
    (template(expiresAfter="1h"), "unknown field"),
    (
        node_claim(requirements=[expression("karpenter.sh/other", "Exists")]),
        "only capacity-type and nodepool",
    ),
    (overlay(price="1", priceAdjustment="+1"), "not both"),
    (overlay(price="-1"), "price"),
    *((overlay(priceAdjustment=change), "priceAdjustment") for change in ("5", "-101%", "-.5%")),
    (overlay(capacity={"memory": "1Gi"}), "cannot change cpu, memory"),
    (overlay(requirements=[expression(ZONE, "NotIn")]), "at least one value"),
    (buffer(podTemplateRef={"name": "t"}), "needs replicas or limits"),
    (buffer(podTemplateRef={"name": "t"}, scalableRef={"kind": "Job", "name": "j"}, replicas=1), "not both"),
    (objects.kwok_class(nodeRegistrationDelay="soon"), "nodeRegistrationDelay"),
    (ec2(role=None), "one of role and instanceProfile"),
    (ec2(instanceProfile="own"), "one of role and instanceProfile"),
    (ec2(tags={"": "x"}), "needs a key"),
    (ec2(tags={"karpenter.sh/nodeclaim": "x"}), "the controller's to set"),
    (ec2(tags={"kubernetes.io/cluster/shop": "owned"}), "the controller's to set"),
    (ec2(subnetSelectorTerms=[]), "subnetSelectorTerms"),
    (ec2(subnetSelectorTerms=[TAGS, {}]), "needs id or tags"),
    (ec2(subnetSelectorTerms=[{"id": "subnet-1", **TAGS}]), "not both"),
    (ec2(subnetSelectorTerms=[{"tags": {"team": ""}}]), "tags.team"),
    (ec2(securityGroupSelectorTerms=[{"name": "nodes", **TAGS}]), "only one of"),
    (ec2(capacityReservationSelectorTerms=[{"id": "cr-1", **TAGS}]), "stand alone"),
    (ec2(placementGroupSelector={"id": "pg-1", "name": "a"}), "placementGroupSelector"),
    (ec2(connectionTracking={}), "connectionTracking"),
    (ec2(blockDeviceMappings=[{"rootVolume": True}] * 2), "only one volume"),
    (images({"id": "ami-1"}), "amiFamily is needed"),
    (images({"alias": "al2023@latest"}, family="AL2"), "family of the alias"),
    *((images({"alias": alias}), "must be al2") for alias in ("al2023", "ubuntu@latest", "windows2022@v1")),
    (images({"alias": "al2@latest"}, {"id": "ami-1"}), "the only term"),
    (images({"id": "ami-1", "owner": "self"}, family="AL2"), "stand alone"),
    (images({"owner": "self"}, family="AL2"), "a term needs"),
    (disk(), "needs volumeSize or snapshotID"),
    (disk(volumeSize="20"), "volumeSize"),
    (disk(volumeSize="59Ti"), "at most 64T"),
    (disk(volumeSize="1Gi", volumeInitializationRate=100), "needs a snapshotID"),
    (interfaces((0, 0, "efa-only")), "device 0 of card 0"),
    (interfaces((0, 0, "interface"), (0, 0, "interface")), "each deviceIndex once"),
    (interfaces((0, 0, "interface"), (1, 0, "efa-only"), (1, 1, "efa-only")), "at most one efa-only"),
]

# An object, and a merge patch of its spec that is not allowed.
FORBIDDEN_CHANGES = [
    (pool(), {"replicas": 1}),
    (pool(replicas=1), {"replicas": None}),
    (pool(), {"template": {"spec": {"nodeClassRef": {"kind": "EC2NodeClass"}}}}),
    (pool(), {"template": {"spec": {"nodeClassRef": {"group": "karpenter.k8s.aws"}}}}),
    (node_claim(), {"expireAfter": "1h"}),
]
