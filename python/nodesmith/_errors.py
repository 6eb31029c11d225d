"""The exception and the warning for bad or doubtful input, and the checks of arguments."""

from collections.abc import Collection


class InputError(ValueError):
    """The input cannot be used. The message says where, and the attributes give the known parts of that.

    Attributes:
        file: The path, or a name such as `<source 1>` for data in memory.
        line: From 1.
        object: Kind and name, as in `Deployment shop/web`.
        field: As in `spec.template.spec.containers[0].resources.requests.cpu`.
    """

    __module__ = "nodesmith"

    def __init__(
        self, message: str, file: str = "", line: int = 0, object: str = "", field: str = ""
    ) -> None:
        super().__init__(message)
        self.file = file or None
        self.line = line or None
        self.object = object or None
        self.field = field or None


class IllegalDecision(ValueError):  # noqa: N818
    """A strategy or a policy of your own has asked for what a rule forbids. The message names the rule."""

    __module__ = "nodesmith"


class InputWarning(UserWarning):
    """The input was read, but a plan for it may mislead."""

    __module__ = "nodesmith"


def require(holds: bool, message: str) -> None:
    if not holds:
        raise ValueError(message)


def require_one_of(argument: str, given: str, choices: Collection[str]) -> None:
    require(given in choices, f"{argument} must be {' or '.join(map(repr, choices))}, not {given!r}")
