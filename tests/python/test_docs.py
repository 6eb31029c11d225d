"""What the README and the manual show is what the product does."""

import re
import shlex

import pytest

from nodesmith._cli.arguments import make_parser
from support import ROOT, run

PAGES = [
    "README.md",
    "docs/advise.md",
    "docs/cli.md",
    "docs/diff.md",
    "docs/laboratory.md",
    "docs/python.md",
    "docs/plan-format.md",
    "docs/policy.md",
    "docs/simulation.md",
    "docs/sweeps.md",
    "docs/what-ifs.md",
]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```$", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize(
    "session",
    [block for page in PAGES for block in blocks(page, "console")],
    ids=lambda block: block.splitlines()[0],
)
def test_a_session_shows_the_commands_real_output(session):
    command, _, shown = session.partition("\n")
    assert run(*shlex.split(command)[2:], cwd=ROOT).stdout == shown, "`make docs` refreshes it"


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")])
def test_the_python_examples_run(page, monkeypatch, capsys):
    monkeypatch.chdir(ROOT)
    exec("\n".join(blocks(page, "python")), {})
    assert capsys.readouterr().out


def test_the_manual_names_every_flag():
    manual = set(re.findall(r"--[a-z-]+", (ROOT / "docs" / "cli.md").read_text()))
    [commands] = make_parser()._subparsers._group_actions
    for command in commands.choices.values():
        assert {flag for flag in command._option_string_actions if flag.startswith("--")} <= manual
