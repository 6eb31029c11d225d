"""Our CRDs, narrowed to what those of Karpenter 1.0 admit and keep."""

import contextlib

from crds import read_crds

from nodesmith._local.control_plane import CRDS

# The only keys of their domains that a NodeClaim of Karpenter v1.0.0 may have requirements on.
TYPE_LABELS = [
    "accelerator-(count|manufacturer|name)",
    "category",
    "cpu(-manufacturer)?",
    "(ebs|network)-bandwidth",
    "encryption-in-transit-supported",
    "family",
    "generation",
    "gpu-(count|manufacturer|memory|name)",
    "hypervisor",
    "local-nvme",
    "memory",
    "size",
]
RULES_OF_1_0 = [
    f"!self.startsWith('karpenter.k8s.aws/') || self.matches('/instance-({'|'.join(TYPE_LABELS)})$')",
    "!self.matches('^[^/]*(kubernetes|k8s)[.]io/') || self.matches('^(node|node-restriction|kops)[.]')"
    " || self.matches('/(arch|os|instance-type|region|zone)$')",
]


def _fields(crd, part):
    [version] = crd["spec"]["versions"]
    return version["schema"]["openAPIV3Schema"]["properties"][part]["properties"]


def _put_in_force(plane, crds):
    """The API server publishes a schema only once it has taken up the CRD, and takes them up in order."""
    for kind in ("EC2NodeClass", "NodePool", "NodeClaim"):
        path = f"/apis/apiextensions.k8s.io/v1/customresourcedefinitions/{crds[kind]['metadata']['name']}"
        change = [{"op": "replace", "path": "/spec", "value": crds[kind]["spec"]}]
        plane.api.request("PATCH", path, change, "application/json-patch+json")

    def rules(spec):
        key = spec["requirements"]["items"]["properties"]["key"]
        return [one["rule"] for one in key["x-kubernetes-validations"]]

    def is_published():
        schemas = plane.api.request("GET", "/openapi/v3/apis/karpenter.sh/v1")["components"]["schemas"]
        published = schemas["sh.karpenter.v1.NodeClaim"]["properties"]["spec"]["properties"]
        return rules(published) == rules(_fields(crds["NodeClaim"], "spec"))

    plane.wait_for("the CRDs to be in force", is_published)


@contextlib.contextmanager
def old_crds(plane, key_rules=RULES_OF_1_0):
    crds = read_crds(CRDS)
    requirement = _fields(crds["NodeClaim"], "spec")["requirements"]["items"]["properties"]
    requirement["key"]["x-kubernetes-validations"] += [
        {"rule": rule, "message": "this key is restricted"} for rule in key_rules
    ]
    requirement["operator"]["enum"] = ["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"]
    of_pool, of_class = _fields(crds["NodePool"], "status"), _fields(crds["EC2NodeClass"], "status")
    del of_pool["nodes"], of_pool["nodeClassObservedGeneration"]
    del of_class["capacityReservations"], of_class["amis"]["items"]["properties"]["deprecated"]
    try:
        _put_in_force(plane, crds)
        yield
    finally:
        _put_in_force(plane, read_crds(CRDS))
