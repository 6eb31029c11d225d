"""Writes docs/api.md from the signatures and docstrings of the names in `nodesmith.__all__`."""

import ast
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import griffe

ROOT = Path(__file__).resolve().parent.parent
PAGE = ROOT / "docs" / "api.md"
WIDTH = 100
INTRODUCTION = """\
<!-- Made from the docstrings by `make docs`. -->

# API reference

Every public name of the package `nodesmith`. [Python](python.md) shows how they work together."""

Section = griffe.DocstringSectionKind


def reference() -> str:
    package = griffe.load("nodesmith", search_paths=[ROOT / "python"], allow_inspection=False)
    assert isinstance(package, griffe.Module)
    public = [package[name] for name in sorted(public_names(package), key=str.lower)]
    groups = {
        "Functions": [entry for entry in public if entry.is_function],
        "Classes": [entry for entry in public if entry.is_class],
    }
    index = [[title, ", ".join(map(link, entries))] for title, entries in groups.items()]
    values = [f"`{entry.name}: {entry.annotation}`" for entry in public if entry.is_attribute]
    blocks = [INTRODUCTION, table(["Kind", "Names"], [*index, ["Values", ", ".join(values)]])]
    for title, entries in groups.items():
        blocks.append(f"## {title}")
        for entry in entries:
            blocks += [f"### {entry.name}", *(function(entry) if entry.is_function else class_(entry))]
    blocks += ["## Types", "Signatures use these names for short. They cannot be imported."]
    blocks.append(aliases(package, "\n".join(blocks)))
    return "\n\n".join(filter(None, blocks)) + "\n"


def public_names(package: griffe.Module) -> list[str]:
    return [str(name) for name in package.exports or []]


def function(entry: griffe.Function) -> Iterator[str]:
    yield signature(entry.name, entry.parameters, entry.returns)
    yield from described(entry)


def class_(entry: griffe.Class) -> Iterator[str]:
    public_bases = [base for base in entry.mro() if base.name in public_names(entry.package)]
    # The class of a result has a constructor too, which only the package calls.
    if "__init__" in entry.members and not re.search(r"\bmakes?\s+one\b", docstring_of(entry).value):
        yield signature(entry.name, entry.parameters, None)
    yield from described(entry)
    yield from (f"It has all that {link(base)} has." for base in public_bases)
    yield from (f"Derives from `{base}`." for base in entry.bases if re.search("(Error|Warning)$", str(base)))
    members = [
        member.final_target if isinstance(member, griffe.Alias) else member
        for name, member in entry.all_members.items()
        if not name.startswith("_") and not any(name in base.all_members for base in public_bases)
    ]
    notes = {
        note.name: note.description
        for section in sections_of(entry)
        if section.kind is Section.attributes
        for note in section.value
    }
    rows = [
        [
            f"`{member.name}`",
            f"`{written(member.annotation)}`" if member.annotation else "",
            docstring_of(member).value if "property" in member.labels else notes.get(member.name, ""),
        ]
        for member in members
        if isinstance(member, griffe.Attribute)
    ]
    # The constructor has shown the fields that have nothing to add.
    yield table(
        ["Attribute", "Type", "Is"], [row for row in rows if row[2] or row[0][1:-1] not in entry.parameters]
    )
    for method in (member for member in members if isinstance(member, griffe.Function)):
        yield f"#### {entry.name}.{method.name}"
        yield from function(method)


def described(entry: griffe.Function | griffe.Class) -> Iterator[str]:
    for section in sections_of(entry):
        if section.kind is Section.text:
            yield section.value
        elif section.kind is Section.parameters:
            yield table(
                ["Argument", "Meaning"], ([f"`{item.name}`", item.description] for item in section.value)
            )
        elif section.kind in (Section.raises, Section.warns):
            rows = ([f"`{item.annotation}`", item.description] for item in section.value)
            yield table([section.kind.value.title(), "When"], rows)
        elif section.kind is not Section.attributes:
            raise ValueError(
                f"{entry.path}: the reference has no layout for a section of {section.kind.value}"
            )


def docstring_of(entry: griffe.Object) -> griffe.Docstring:
    if not entry.docstring:
        raise ValueError(f"{entry.path} is public, and has no docstring")
    return entry.docstring


def sections_of(entry: griffe.Object) -> list[griffe.DocstringSection]:
    return docstring_of(entry).parse("google", warnings=False)


def signature(name: str, parameters: griffe.Parameters, returns: object) -> str:
    kinds = griffe.ParameterKind
    parts: list[str] = []
    for parameter in (parameter for parameter in parameters if parameter.name not in ("self", "cls")):
        stars = {kinds.var_positional: "*", kinds.var_keyword: "**"}.get(parameter.kind, "")
        if parameter.kind is kinds.keyword_only and not any(part.startswith("*") for part in parts):
            parts.append("*")
        default = "" if stars or parameter.default is None else f" = {written(parameter.default)}"
        parts.append(f"{stars}{parameter.name}: {written(parameter.annotation)}{default}")
    result = "" if returns is None else f" -> {written(returns)}"
    text = f"{name}({', '.join(parts)}){result}"
    if len(text) > WIDTH:
        text = "\n".join([f"{name}(", *(f"    {part}," for part in parts), f"){result}"])
    return f"```py\n{text}\n```"


def aliases(package: griffe.Module, page: str) -> str:
    """Those that the page uses, and those that they use in turn."""
    known = {
        name: written(member.value)
        for module in modules_of(package)
        for name, member in module.members.items()
        if isinstance(member, griffe.Attribute) and str(member.annotation) == "TypeAlias"
    }
    used: dict[str, str] = {}
    text = " ".join(re.findall(r"```py\n.*?```|^\| `\w+` \| `.*?` \|", page, re.DOTALL | re.MULTILINE))
    while found := (set(re.findall(r"\w+", text)) & known.keys()) - used.keys():
        used |= {name: known[name] for name in found}
        text = " ".join(used.values())
    return table(["Name", "Stands for"], ([f"`{name}`", f"`{used[name]}`"] for name in sorted(used)))


def modules_of(module: griffe.Module) -> Iterator[griffe.Module]:
    yield module
    for member in module.members.values():
        if isinstance(member, griffe.Module):
            yield from modules_of(member)


def written(expression: object) -> str:
    return ast.unparse(ast.parse(str(expression), mode="eval")).replace("'", '"')


def link(entry: griffe.Object) -> str:
    return f"[`{entry.name}`](#{anchor_of(entry)})"


def anchor_of(entry: griffe.Object) -> str:
    """Where a function and a class differ only in case, the class is the second heading of that name."""
    is_second = entry.is_class and entry.name.lower() in public_names(entry.package)
    return entry.name.lower() + ("-1" if is_second else "")


def table(header: list[str], rows: Iterable[list[str]]) -> str:
    lines = [" | ".join(" ".join(cell.split()).replace("|", "\\|") for cell in row) for row in rows]
    top = [f"| {' | '.join(header)} |", "|---" * len(header) + "|"]
    return "\n".join([*top, *(f"| {line} |" for line in lines)]) if lines else ""


if __name__ == "__main__":
    PAGE.write_text(reference())
