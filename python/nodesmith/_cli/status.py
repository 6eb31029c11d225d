"""Exit statuses."""

DONE = 0
FAILED = 1
BAD_INPUT = 2
UNSCHEDULABLE = 3
TOO_EXPENSIVE = 4
CANNOT_TELL = 5
BREAKS_RULES = 6
# As a shell reports death by SIGINT and by SIGPIPE.
INTERRUPTED = 130
BROKEN_PIPE = 141


def of_result(*, cannot_tell: bool, unschedulable: bool, too_expensive: bool = False) -> int:
    if too_expensive:
        return TOO_EXPENSIVE
    if cannot_tell:
        return CANNOT_TELL
    return UNSCHEDULABLE if unschedulable else DONE
