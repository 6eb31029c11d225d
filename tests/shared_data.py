"""A pytest plugin for the tests that need ../shared, which is no part of the repository.

Without that folder they are skipped, and pytest's summary counts them. With NODESMITH_REQUIRE_SHARED=1 they
fail instead.
"""

import os
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"

needs_shared = pytest.mark.needs_shared


def lacks_shared(item):
    return item.get_closest_marker("needs_shared") is not None and not SHARED.is_dir()


# Before pytest's own hook, which skips a test whose parameters, being files in that folder, are none.
@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    if lacks_shared(item):
        if os.environ.get("NODESMITH_REQUIRE_SHARED") == "1":
            pytest.fail("../shared is absent, and NODESMITH_REQUIRE_SHARED is 1", pytrace=False)
        pytest.skip("../shared is absent")


def catalog_of(case):
    """That of one of the cases in ../shared."""
    catalog = case.get("catalog", "small")
    return SHARED / "cases" / "catalogs" / f"{catalog}.json" if isinstance(catalog, str) else catalog
