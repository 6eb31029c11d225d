"""Wording shared by the reprs and the command line."""

HOURS_A_MONTH = 730


def counted(count: int, noun: str) -> str:
    """`1 node`, `2,000 nodes`."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def printable(text: str) -> str:
    """Spells out control characters, so that text from the input cannot steer a terminal."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def camel_case(name: str) -> str:
    """A document's key for an attribute."""
    first, *rest = name.split("_")
    return first + "".join(map(str.title, rest))
