"""Runs the `$ nodesmith ...` sessions of the README and the manual, and writes their output back in."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
SESSION = re.compile(r"^(```console\n\$ nodesmith ([^\n]*)\n).*?^```$", re.DOTALL | re.MULTILINE)


def rerun(session: re.Match[str]) -> str:
    command = [sys.executable, "-m", "nodesmith", *shlex.split(session[2])]
    done = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True, check=True)
    return f"{session[1]}{done.stdout}```"


if __name__ == "__main__":
    for name in ["README.md", "docs/cli.md", "docs/diff.md", "docs/policy.md", "docs/simulation.md"]:
        page = ROOT / name
        page.write_text(SESSION.sub(rerun, page.read_text()))
