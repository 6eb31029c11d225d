"""The `nodesmith` command. `arguments` has the flags, and each command a module of its name with a `run`."""

import argparse
import gc
import importlib
import os
import sys
from collections.abc import Callable, Sequence

from nodesmith._base.files import WriteError
from nodesmith._cli import status, user_code
from nodesmith._cli.arguments import make_parser
from nodesmith._cli.messages import say
from nodesmith._cli.output import prepare_standard_output


def kubectl_main(arguments: Sequence[str] | None = None) -> int:
    """`kubectl-nodesmith`, which kubectl runs for `kubectl nodesmith`."""
    return main(arguments, as_plugin=True)


def main(arguments: Sequence[str] | None = None, as_plugin: bool = False) -> int:
    """Runs the command and returns its exit status."""
    if sys.stdout is None:
        say("error", "standard output is closed")
        return status.FAILED
    prepare_standard_output()
    if arguments is None:
        gc.freeze()  # What was imported lives as long as the program, so no collection need walk it.
    try:
        result = _run(_parsed(sys.argv[1:] if arguments is None else arguments, as_plugin))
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


def _parsed(words: Sequence[str], as_plugin: bool) -> argparse.Namespace:
    command = next((word for word in words if not word.startswith("-")), None)
    parser = make_parser(command)
    if as_plugin:
        _adapt_to_kubectl(parser, has_files=any(word.startswith(("-f", "--filename")) for word in words))
    try:
        return parser.parse_args(words)
    finally:
        sys.stdout.flush()  # --help and --version exit from within.


def _adapt_to_kubectl(parser: argparse.ArgumentParser, has_files: bool) -> None:
    """Like kubectl's own commands, one that is given no file reads the current cluster."""
    parser.prog = f"kubectl {parser.prog}"
    if parser.get_default("needs_input") and not (has_files or parser.get_default("has_own_input")):
        parser.set_defaults(cluster=True)
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for command in action.choices.values():
                _adapt_to_kubectl(command, has_files)


def _with_tracebacks_of_user_code(run: Callable[[argparse.Namespace], int], args: argparse.Namespace) -> int:
    try:
        return run(args)
    except Exception as error:
        if not user_code.has_raised(error):
            raise
        sys.excepthook(type(error), error, error.__traceback__)
        return status.FAILED


def _run(args: argparse.Namespace) -> int:
    # A command imports only what it needs, since start-up is most of the time of a small plan.
    command = importlib.import_module(f"nodesmith._cli.{args.command}")
    try:
        result: int = _with_tracebacks_of_user_code(command.run, args)
    except SystemExit as ending:
        # rich flushes what was printed earlier, and exits with 1 if the reader has gone.
        if isinstance(ending.__context__, BrokenPipeError):
            return status.BROKEN_PIPE
        raise
    except WriteError as error:
        if isinstance(error.__cause__, BrokenPipeError):
            return status.BROKEN_PIPE
        say("error", str(error))
        return status.FAILED
    except ValueError as error:  # InputError is one.
        say("error", str(error))
        return status.BAD_INPUT
    except MemoryError:
        say("error", "out of memory")
        return status.FAILED
    return result
