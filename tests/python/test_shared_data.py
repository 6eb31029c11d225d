"""What becomes of a test that needs ../shared, in a checkout that has none beside it."""

import os
import shutil
import subprocess
import sys

import pytest

from support import ROOT

TESTS = """
import pytest
from shared_data import SHARED, needs_shared

@needs_shared
def test_one_file(): ...

@needs_shared
@pytest.mark.parametrize("file", list(SHARED.glob("*")))
def test_each_file(file): ...

def test_without_files(): ...
"""


@pytest.mark.parametrize(
    ("required", "status", "summary"),
    [("", 0, "1 passed, 2 skipped"), ("1", 1, "1 passed, 2 errors")],
)
def test_it_is_a_counted_skip_unless_the_folder_is_required(tmp_path, required, status, summary):
    checkout = tmp_path / "checkout"
    (checkout / "tests" / "python").mkdir(parents=True)
    for name in "pyproject.toml", "tests/shared_data.py", "tests/built_in_prices.py":
        shutil.copy(ROOT / name, checkout / name)
    (checkout / "tests" / "python" / "test_some.py").write_text(TESTS)
    environment = os.environ | {"NODESMITH_REQUIRE_SHARED": required}
    done = subprocess.run(
        [sys.executable, "-m", "pytest"], cwd=checkout, env=environment, capture_output=True, text=True
    )
    assert done.returncode == status
    assert summary in done.stdout
    assert "../shared is absent" in done.stdout
    assert ("SKIPPED [2]" in done.stdout) == (not required)
