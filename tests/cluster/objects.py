"""Builders of Kubernetes objects and KWOK instance types."""

ZONE = "topology.kubernetes.io/zone"
HOSTNAME = "kubernetes.io/hostname"
ARCH = "kubernetes.io/arch"
CAPACITY_TYPE = "karpenter.sh/capacity-type"
DRIVER = "disk.example.com"
ATTACH_LIMIT = f"attachable-volumes-csi-{DRIVER}"
BIND_COMPLETED = {"pv.kubernetes.io/bind-completed": "yes"}
DISK = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}


def make(api_version, kind, name, namespace=None, *, metadata=None, **fields):
    metadata = {"name": name, **({"namespace": namespace} if namespace else {}), **(metadata or {})}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


def expression(key, operator, *values):
    return {"key": key, "operator": operator, **({"values": list(values)} if values else {})}


def container(name="main", **fields):
    return {"name": name, "image": "example.com/app", **fields}


def workload(kind, name, namespace, labels, spec, **fields):
    template = {"metadata": {"labels": {"app": name, **labels}}, "spec": spec}
    body = {"selector": {"matchLabels": {"app": name}}, "template": template, **fields}
    return make("apps/v1", kind, name, namespace, spec=body)


def node(name, labels, allocatable, taints=(), attach_limit=None):
    """A ready Node, after its CSINode if it has an attach limit."""
    status = {
        "capacity": allocatable,
        "allocatable": allocatable,
        "conditions": [{"type": "Ready", "status": "True"}],
    }
    driver = {"name": DRIVER, "nodeID": name, "allocatable": {"count": attach_limit}}
    limits = [make("storage.k8s.io/v1", "CSINode", name, spec={"drivers": [driver]})] if attach_limit else []
    metadata = {"labels": {HOSTNAME: name, **labels}}
    return [
        *limits,
        make("v1", "Node", name, metadata=metadata, spec={"taints": list(taints)}, status=status),
    ]


def bound_pvc(name, namespace, zone=None, access_mode="ReadWriteOnce"):
    """A PersistentVolume and its PVC."""
    volume_name = f"{namespace}-{name}"
    volume = {
        "accessModes": [access_mode],
        "capacity": {"storage": "1Gi"},
        "csi": {"driver": DRIVER, "volumeHandle": volume_name},
        "claimRef": {"namespace": namespace, "name": name},
    }
    if zone:
        volume["nodeAffinity"] = {
            "required": {"nodeSelectorTerms": [{"matchExpressions": [expression(ZONE, "In", zone)]}]}
        }
    pvc = {**DISK, "accessModes": [access_mode], "storageClassName": "", "volumeName": volume_name}
    return [
        make("v1", "PersistentVolume", volume_name, spec=volume),
        make(
            "v1",
            "PersistentVolumeClaim",
            name,
            namespace,
            metadata={"annotations": BIND_COMPLETED},
            spec=pvc,
        ),
    ]


def mount(pvc):
    return {"name": pvc, "persistentVolumeClaim": {"claimName": pvc}}


def node_pool(name, requirements=(), taints=(), **fields):
    template = {
        "nodeClassRef": {"group": "karpenter.kwok.sh", "kind": "KWOKNodeClass", "name": "default"},
        "requirements": list(requirements),
        "taints": list(taints),
    }
    return make("karpenter.sh/v1", "NodePool", name, spec={"template": {"spec": template}, **fields})


def instance_type(name, resources, prices, architecture="amd64"):
    """`prices` is by (zone, capacity type)."""
    offerings = [
        {
            "Price": price,
            "Available": True,
            "Requirements": [expression(ZONE, "In", zone), expression(CAPACITY_TYPE, "In", capacity_type)],
        }
        for (zone, capacity_type), price in prices.items()
    ]
    return {
        "name": name,
        "architecture": architecture,
        "operatingSystems": ["linux"],
        "resources": resources,
        "offerings": offerings,
    }


def kwok_class(annotations=None, **spec):
    metadata = {"annotations": annotations or {}}
    return make("karpenter.kwok.sh/v1alpha1", "KWOKNodeClass", "default", metadata=metadata, spec=spec)


def deployment(name, replicas, cpu="1", annotations=None, **spec):
    main = container(resources={"requests": {"cpu": cpu}})
    made = workload("Deployment", name, "default", {}, {"containers": [main], **spec}, replicas=replicas)
    made["spec"]["template"]["metadata"]["annotations"] = annotations or {}
    return made


def selecting(app):
    return {"matchLabels": {"app": app}}


def spread(app, key):
    rule = {"topologyKey": key, "maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule"}
    return {"topologySpreadConstraints": [{**rule, "labelSelector": selecting(app)}]}


def disruption_budget(app, **spec):
    return make("policy/v1", "PodDisruptionBudget", app, "default", spec={"selector": selecting(app), **spec})


def merged(obj, changes):
    """As a JSON merge patch: None removes a field."""
    if not isinstance(changes, dict):
        return changes
    result = dict(obj) if isinstance(obj, dict) else {}
    result |= {key: merged(result.get(key), change) for key, change in changes.items()}
    return {key: value for key, value in result.items() if value is not None}
