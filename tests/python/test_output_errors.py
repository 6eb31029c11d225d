"""Output that is not written in full never ends in exit status 0."""

import os
import resource
import subprocess
from pathlib import Path

import pytest

from support import COMMAND, EXAMPLE, environment, run

RUNNING = EXAMPLE.parent / "running"
SHORT_RUN = ["simulate", "-f", EXAMPLE, "--duration", "1m", "--no-compare"]
# One of each way to write: as text, as bytes, by rich, by the engine, by the csv module and by argparse.
WRITERS = {
    "text": [*SHORT_RUN, "-o", "json"],
    "bytes": ["catalog", "m5.large", "-o", "json"],
    "table": ["plan", "-f", EXAMPLE],
    "engine": ["consolidate", "-f", RUNNING, "-o", "yaml"],
    "csv": ["plan", "-f", EXAMPLE, "-o", "csv"],
    "help": ["simulate", "--help"],
}
each_writer = pytest.mark.parametrize("arguments", WRITERS.values(), ids=WRITERS)
each_buffering = pytest.mark.parametrize("unbuffered", ["", "1"], ids=["buffered", "unbuffered"])


def started(arguments, unbuffered, stdout, **settings):
    env = environment(PYTHONUNBUFFERED=unbuffered, PYTHONDONTWRITEBYTECODE="1")
    return subprocess.Popen(
        [*COMMAND, *map(str, arguments)], env=env, stdout=stdout, stderr=subprocess.PIPE, **settings
    )


def ending_of(process):
    errors = process.communicate(timeout=120)[1].decode()
    return process.returncode, errors


@each_writer
@each_buffering
def test_a_file_that_takes_only_the_start_is_an_error(tmp_path, arguments, unbuffered):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    with (tmp_path / "out").open("w") as out:
        status, errors = ending_of(started(arguments, unbuffered, out, preexec_fn=limit_files))
    assert (status, errors.splitlines()[-1:]) == (1, ["error: File too large"])


@pytest.mark.parametrize("writer", ["table", "engine", "help"])
@each_buffering
def test_a_reader_that_never_came_is_no_error_to_report(writer, unbuffered):
    reader, pipe = os.pipe()
    os.close(reader)
    process = started(WRITERS[writer], unbuffered, pipe)
    os.close(pipe)
    status, errors = ending_of(process)
    assert (status, "rror" in errors) == (141, False)


@each_buffering
def test_a_reader_that_leaves_in_the_middle_of_a_write_is_noticed(unbuffered):
    process = started(["catalog", "m5*", "c5*", "-o", "json"], unbuffered, subprocess.PIPE)
    assert process.stdout.read(1)
    process.stdout.close()
    assert ending_of(process)[0] == 141


def test_a_full_disk_is_reported():
    with Path("/dev/full").open("w") as full:
        status, errors = ending_of(started(WRITERS["table"], "", full))
    assert (status, errors.splitlines()[-1]) == (1, "error: No space left on device")


@pytest.mark.parametrize(
    "arguments", [["consolidate", "-f", RUNNING, "--write-state"], [*SHORT_RUN, "--write-trace"]]
)
def test_a_named_file_that_cannot_be_written_is_a_failure_and_not_bad_input(arguments):
    done = run(*arguments, "/dev/full")
    assert done.returncode == 1
    assert done.stderr.endswith("error: /dev/full: cannot be written: No space left on device\n")
