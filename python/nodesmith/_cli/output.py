"""Standard output, such that whatever is not written in full is an error."""

import io
import json
import sys

# argparse ignores a failed write, so a whole help text must fit, for the last flush to fail in its place.
_BUFFER_BYTES = 1 << 16


def prepare_standard_output() -> None:
    """Puts a buffer under it, which writes on after a short write.

    Under PYTHONUNBUFFERED there is none, and the rest of such a write is dropped without a word.
    """
    stream = sys.stdout
    if stream is not sys.__stdout__ or not isinstance(stream, io.TextIOWrapper):
        return
    stream.flush()
    sys.stdout = io.TextIOWrapper(
        io.BufferedWriter(io.FileIO(stream.fileno(), "w", closefd=False), _BUFFER_BYTES),
        encoding=stream.encoding,
        errors="backslashreplace",
        line_buffering=stream.line_buffering or stream.write_through,
    )


def print_document(document: object, output: str) -> None:
    """As `yaml`, or else as JSON."""
    if output == "yaml":
        from nodesmith._render.yaml import as_yaml  # PyYAML is slow to import.

        sys.stdout.write(as_yaml(document))
    else:
        print(json.dumps(document, indent=2))
