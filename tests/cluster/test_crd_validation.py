"""The real API server gives the same answers under our CRDs and under Karpenter's."""

import json

import pytest
import yaml
from crd_cases import BAD, FORBIDDEN_CHANGES, GOOD, pool, template

from nodesmith._local.api import ApiError
from shared_data import SHARED, needs_shared

pytestmark = pytest.mark.usefixtures("either_crds")


def complaint_about(api, obj):
    try:
        api.create(obj, dry_run=True)
    except ApiError as error:
        return str(error)
    return None


def test_good_objects_are_accepted(full_plane):
    assert [complaint for obj in GOOD if (complaint := complaint_about(full_plane.api, obj))] == []


def test_bad_objects_are_refused_with_the_reason(full_plane, either_crds):
    for obj, words in BAD:
        complaint = complaint_about(full_plane.api, obj)
        assert complaint, json.dumps(obj)
        assert words in complaint or either_crds == "karpenter-crds"


@needs_shared
def test_karpenters_examples_are_accepted(full_plane):
    files = (SHARED / "data" / "manifests" / "karpenter-examples" / "v1").glob("*.yaml")
    examples = [obj for file in files for obj in yaml.safe_load_all(file.read_text()) if obj]
    assert len(examples) > 20
    # One of them has a version in its nodeClassRef's group, which Karpenter's own CRD refuses too.
    [complaint] = filter(None, (complaint_about(full_plane.api, obj) for obj in examples))
    assert "nodeClassRef.group" in complaint


def test_what_must_not_change_cannot(full_plane):
    for obj, change in FORBIDDEN_CHANGES:
        full_plane.api.create(obj)
        try:
            with pytest.raises(ApiError, match="422"):
                full_plane.api.patch(obj, {"spec": change})
        finally:
            full_plane.api.delete(obj)


def test_a_pool_gets_the_defaults_that_its_hash_depends_on(full_plane):
    spec = full_plane.api.create(pool(), dry_run=True)["spec"]
    assert spec["template"] == template(expireAfter="720h")["spec"]["template"]
    assert spec["disruption"] == {
        "budgets": [{"nodes": "10%"}],
        "consolidateAfter": "0s",
        "consolidationPolicy": "WhenEmptyOrUnderutilized",
    }


def test_only_ours_take_a_node_class_by_its_name_alone(full_plane, either_crds):
    complaint = complaint_about(full_plane.api, template(nodeClassRef={"group": None, "kind": None}))
    assert (complaint is None) == (either_crds == "our-crds")
