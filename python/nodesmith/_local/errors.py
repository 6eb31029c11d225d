"""The exception of the local cluster."""


class ClusterError(Exception):
    """The local cluster cannot go on. The message is meant for the user."""
