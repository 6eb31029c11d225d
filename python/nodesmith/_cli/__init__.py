"""The `nodesmith` command."""

import argparse
import importlib
import io
import os
import sys
from collections.abc import Sequence

from nodesmith._cli import status
from nodesmith._cli.arguments import make_parser
from nodesmith._cli.messages import say


def main(arguments: Sequence[str] | None = None) -> int:
    """Runs the command and returns its exit status."""
    if sys.stdout is None:
        say("error", "standard output is closed")
        return status.FAILED
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    words = sys.argv[1:] if arguments is None else arguments
    try:
        command = next((word for word in words if not word.startswith("-")), None)
        result = _run(make_parser(command).parse_args(words))
        sys.stdout.flush()
    except KeyboardInterrupt:
        # At once: an ordinary exit would wait for a thread that may be stuck reading a pipe.
        os._exit(status.INTERRUPTED)
    except OSError as error:
        # Python flushes again on its way out, and would report the same failure.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return status.BROKEN_PIPE
        say("error", error.strerror or str(error))
        return status.FAILED
    return result


def _run(args: argparse.Namespace) -> int:
    # A command imports only what it needs, since start-up is most of the time of a small plan.
    command = importlib.import_module(f"nodesmith._cli.{args.command}")
    try:
        result: int = command.run(args)
    except ValueError as error:  # InputError is one.
        say("error", str(error))
        return status.BAD_INPUT
    except MemoryError:
        say("error", "out of memory")
        return status.FAILED
    return result
