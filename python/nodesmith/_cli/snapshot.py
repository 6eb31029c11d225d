"""`nodesmith snapshot`."""

import sys
from argparse import Namespace

from nodesmith._base.files import save
from nodesmith._base.text import counted
from nodesmith._cli import status, steps
from nodesmith._cli.messages import say


def run(args: Namespace) -> int:
    text = steps.cluster_of(args)._read()
    if args.file == "-":
        sys.stdout.buffer.write(text)
        return status.DONE
    save(args.file, text)
    objects = text.count(b"\n{")
    say("note", f"saved {counted(objects, 'object')} in {args.file}")
    return status.DONE
