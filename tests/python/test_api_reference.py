"""docs/api.md is current, and leaves nothing public out."""

import inspect
import re
import runpy
import sys

import pytest

import nodesmith
from support import ROOT

PAGE = (ROOT / "docs" / "api.md").read_text()
SECTIONS = dict(re.findall(r"^### (\w+)\n(.*?)(?=^##?#? )", PAGE, re.DOTALL | re.MULTILINE))


@pytest.mark.skipif(sys.version_info < (3, 11), reason="Griffe needs Python 3.11")
def test_the_reference_is_what_the_docstrings_give():
    script = runpy.run_path(str(ROOT / "scripts" / "api_reference.py"))
    assert script["reference"]() == PAGE, "`make docs` refreshes it"


@pytest.mark.parametrize("name", [name for name in nodesmith.__all__ if name != "__version__"])
def test_the_reference_has_all_that_the_package_has_at_run_time(name):
    entry = getattr(nodesmith, name)
    if inspect.isclass(entry):
        ours = [base for base in entry.__mro__ if base.__module__.startswith("nodesmith")]
        parts = {part for base in ours for part in vars(base) if not part.startswith("_")}
        text = SECTIONS[name] + "".join(SECTIONS.get(base.__name__, "") for base in ours)
    else:
        parts, text = set(inspect.signature(entry).parameters), SECTIONS[name]
    assert {
        part for part in parts if not re.search(rf"\b{part}: |^\| `{part}` |^#### .*\.{part}$", text, re.M)
    } == set()
