"""Our CRDs have the names, fields, defaults and columns of Karpenter's, so either set will do."""

import pytest
from crds import KARPENTER_CRDS, read_crds

from nodesmith._local.control_plane import CRDS
from shared_data import needs_shared

pytestmark = needs_shared
KINDS = ["CapacityBuffer", "EC2NodeClass", "KWOKNodeClass", "NodeClaim", "NodeOverlay", "NodePool"]
# What decides how an object is stored and merged. test_crd_validation.py compares the rules.
STORAGE = [
    *("type", "format", "default", "minimum", "maximum", "maxItems"),
    *(f"x-kubernetes-{key}" for key in ("int-or-string", "list-type", "list-map-keys", "map-type")),
    "x-kubernetes-preserve-unknown-fields",
]


def fields(schema, path=""):
    """The facts about each field, by its path."""
    required = {"name"} if path.endswith(".nodeClassRef") else set(schema.get("required", []))
    facts = {key: schema[key] for key in STORAGE if key in schema}
    found = {path: facts | {"required": required, "enum": set(schema.get("enum", []))}}
    inner = {"[]": schema.get("items"), "{}": schema.get("additionalProperties")}
    inner |= {f".{name}": field for name, field in schema.get("properties", {}).items()}
    for step, field in inner.items():
        found |= fields(field, path + step) if field else {}
    return found


def shape(crd):
    spec = dict(crd["spec"])
    [version] = spec.pop("versions")
    columns = [column | {"description": ""} for column in version.get("additionalPrinterColumns", [])]
    rest = {key: value for key, value in version.items() if key not in ("schema", "additionalPrinterColumns")}
    return spec | rest | {"columns": columns} | fields(version["schema"]["openAPIV3Schema"])


@pytest.fixture(scope="module")
def both():
    return read_crds(CRDS), read_crds(KARPENTER_CRDS)


@pytest.mark.parametrize("kind", KINDS)
def test_a_kind_has_karpenters_shape(both, kind):
    ours, theirs = both
    assert shape(ours[kind]) == shape(theirs[kind])
