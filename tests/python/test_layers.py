"""The package keeps to the layers that pyproject.toml states, and has no import cycle."""

import ast
import os
import shutil
import subprocess
import sys

import pytest

from support import ROOT

PACKAGE = ROOT / "python" / "nodesmith"


@pytest.fixture
def package(tmp_path):
    """A copy of the sources, to add an import to."""
    others = shutil.ignore_patterns("_example_files", "__pycache__", "crds", "lib", "*.so")
    return shutil.copytree(PACKAGE, tmp_path / "nodesmith", ignore=others)


def lint(package):
    script = "from importlinter.cli import lint_imports_command as lint; lint()"
    return subprocess.run(
        [sys.executable, "-c", script, "--no-cache", "--config", ROOT / "pyproject.toml"],
        cwd=package.parent,
        env=os.environ | {"COLUMNS": "200"},
        capture_output=True,
        text=True,
    )


def test_the_package_keeps_every_contract(package):
    done = lint(package)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize(
    ("file", "code", "contract"),
    [
        ("_results/work.py", "import nodesmith._render.yaml", "Layers"),
        ("_render/html/plan.py", "def later():\n    from nodesmith._plan import Plan", "Layers"),
        ("_base/text.py", "if TYPE_CHECKING:\n    from nodesmith._problem import Problem", "Layers"),
        ("_in_no_layer.py", "", "Layers"),
        ("_diffs/result.py", "from nodesmith._diffs import markdown", "Layers of a diff"),
        ("_plan.py", "def later():\n    from nodesmith._solve import solve", "No import cycle"),
        ("_render/html/charts.py", "from nodesmith._render.html import nodes", "No import cycle"),
    ],
)
def test_a_wrong_import_breaks_a_contract(package, file, code, contract):
    with (package / file).open("a") as source:
        source.write(f"\n{code}\n")
    done = lint(package)
    assert done.returncode == 1
    assert f"{contract} BROKEN" in done.stdout


def test_modules_take_nothing_but_the_engine_from_the_top_of_the_package():
    """The contracts have to ignore these imports."""
    taken = set()
    for file in PACKAGE.rglob("*.py"):
        for node in [] if "_example_files" in file.parts else ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module == "nodesmith":
                taken.update(alias.name for alias in node.names)
            elif isinstance(node, ast.Import):
                taken.update(alias.name for alias in node.names if alias.name == "nodesmith")
    assert taken == {"_engine"}
