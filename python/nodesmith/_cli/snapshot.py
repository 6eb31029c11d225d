"""`nodesmith snapshot`."""

import os
import sys
from argparse import Namespace
from pathlib import Path

from nodesmith._cli import status, steps
from nodesmith._cli.messages import say
from nodesmith._errors import InputError
from nodesmith._text import counted


def run(args: Namespace) -> int:
    text = steps.cluster_of(args)._read()
    if args.file == "-":
        sys.stdout.buffer.write(text)
        return status.DONE
    try:
        _write_whole(Path(args.file), text)
    except OSError as error:
        raise InputError(f"{args.file}: cannot be written: {error.strerror}", args.file) from None
    objects = text.count(b"\n{")
    say("note", f"saved {counted(objects, 'object')} in {args.file}")
    return status.DONE


def _write_whole(path: Path, text: bytes) -> None:
    """A full disk must not cost the snapshot that was there before."""
    if path.exists() and not path.is_file():
        path.write_bytes(text)
        return
    path = path.resolve()
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        partial.write_bytes(text)
        if path.exists():
            partial.chmod(path.stat().st_mode)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
