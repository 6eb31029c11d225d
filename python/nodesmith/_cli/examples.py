"""`nodesmith examples`."""

from argparse import Namespace
from pathlib import Path

from nodesmith._base.files import save
from nodesmith._base.text import counted
from nodesmith._cli import status
from nodesmith._cli.messages import say
from nodesmith._errors import InputError

_FILES = Path(__file__).parents[1] / "_example_files"


def run(args: Namespace) -> int:
    copied = 0
    for source in sorted(_FILES.rglob("*")):
        if source.suffix not in (".csv", ".md", ".py", ".yaml"):
            continue
        target = Path(args.folder) / source.relative_to(_FILES)
        if not target.exists():
            _make_folder(target.parent)
            save(target, source.read_bytes())
            copied += 1
        elif not target.is_file() or target.read_bytes() != source.read_bytes():
            say("warning", f"{target} differs from the example, and is left as it is")
    say("note", f"copied {counted(copied, 'file')} to {args.folder}")
    return status.DONE


def _make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{folder}: cannot be made: {error.strerror}", str(folder)) from None
