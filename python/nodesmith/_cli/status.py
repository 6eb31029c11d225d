"""Exit statuses."""

DONE = 0
FAILED = 1
BAD_INPUT = 2
UNSCHEDULABLE = 3
TOO_EXPENSIVE = 4
# As a shell reports death by SIGINT and by SIGPIPE.
INTERRUPTED = 130
BROKEN_PIPE = 141
