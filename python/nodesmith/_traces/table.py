"""Finds the header and the rows in a CSV file, however it was saved."""

import csv
import difflib
import io
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from nodesmith._input.gpu_shares import GPU
from nodesmith._traces.events import SourceLocation, is_extended

VERSION = 1

_SEPARATORS = ",;\t| "
_MOST_TITLE_LINES = 100
_OTHER_NAMES = {
    "time": "timestamp datetime seconds start starttime arrival arrivaltime arrives",
    "date": "",
    "end": "endtime departure departuretime departs",
    "duration": "",
    "run_time": "runtime",
    "on_eviction": "oneviction",
    "event": "",
    "namespace": "",
    "workload": "deployment",
    "replicas": "replicacount",
    "pod": "podname",
    "like": "",
    "cpu": "cpus",
    "memory": "mem",
    GPU: "gpu gpus",
    "ephemeral-storage": "ephemeralstorage",
    "labels": "",
    "factor": "",
}
_FIELDS = {name: field for field, others in _OTHER_NAMES.items() for name in [field, *others.split()]}
_ALIBABA_FIELDS = {
    "name": "pod",
    "creationtime": "time",
    "deletiontime": "end",
    "cpumilli": "cpu_milli",
    "memorymib": "memory_mib",
    "numgpu": GPU,
    "gpumilli": "gpu_milli",
    "gpuspec": "gpu_spec",
}


class CsvCell(NamedTuple):
    text: str
    location: SourceLocation
    field: str

    def error(self, message: str) -> Exception:
        return self.location.error(message, self.field)

    def unexpected(self, wanted: str) -> Exception:
        return self.error(f"expected {wanted}, not {self.text[:60]!r}")


class CsvRow(NamedTuple):
    location: SourceLocation
    cells: dict[str, str]  # By field. Empty cells are left out.

    def cell(self, field: str) -> CsvCell:
        if field not in self.cells:
            raise self.location.error("is missing", field)
        return CsvCell(self.cells[field], self.location, field)


@dataclass
class CsvTable:
    header: SourceLocation
    separator: str
    fields: list[str]
    ignored: list[str]
    is_alibaba: bool
    rows: list[CsvRow]

    def column(self, field: str) -> Iterator[CsvCell]:
        return (row.cell(field) for row in self.rows if field in row.cells)

    def refuse_near_misses(self, fields: Sequence[str]) -> None:
        """To ignore `memory (GB)` or `departue` would quietly give another trace."""
        for heading in self.ignored:
            word = _plain(heading)
            names = [name for name, field in _FIELDS.items() if field in fields and field not in self.fields]
            begun = [name for name in names if word.startswith(name)]
            if near := begun or difflib.get_close_matches(word, names, cutoff=0.8):
                name = "gpu" if _FIELDS[near[0]] == GPU else _FIELDS[near[0]]
                raise self.header.error(
                    f"the column {heading!r} would be ignored; name it {name} and put any unit into its "
                    "cells, or remove it"
                )


def read_table(file: str, content: bytes) -> CsvTable:
    # Names and numbers are ASCII, so bytes of another encoding can only be in cells that are not read.
    lines = io.StringIO(content.decode(json.detect_encoding(content), "replace"), newline=None).readlines()
    start, separator = _find_header(file, lines)
    records = _records(file, lines, start, separator)
    header, headings = next(records)
    is_alibaba = _is_alibaba(headings)
    fields = _fields_of(header, headings, is_alibaba)
    width = max(index for index, heading in enumerate(headings, 1) if heading)
    rows = []
    for location, cells in records:
        if cells == headings or not any(cells):  # Files that were joined repeat their header.
            continue
        if any(cells[width:]):
            raise location.error(
                f"has more cells than the header; put quotes around a cell with {separator!r}"
            )
        if separator == " " and len(cells) < width:
            raise location.error("has fewer cells than the header, and spaces do not show which are empty")
        rows.append(CsvRow(location, {f: cell for f, cell in zip(fields, cells, strict=False) if f and cell}))
    ignored = [heading for heading, field in zip(headings, fields, strict=True) if heading and not field]
    return CsvTable(header, separator, [field for field in fields if field], ignored, is_alibaba, rows)


def _find_header(file: str, lines: Sequence[str]) -> tuple[int, str]:
    best, most_known = 0, 0
    for index, line in enumerate(lines[:_MOST_TITLE_LINES]):
        _check_version(SourceLocation(file, index + 1), line)
        for separator in _SEPARATORS:
            headings = _split(line, separator)
            fields = {_field_of(heading) for heading in headings}
            # A title is words with spaces between them too, but has others among them.
            if separator == " " and "" in fields:
                continue
            has_subject = fields & {"replicas", "pod", "event", "factor"}
            if _is_alibaba(headings) or (fields & {"time", "date"} and has_subject):
                return index, separator
            if len(fields - {""}) > most_known:
                best, most_known = index, len(fields - {""})
    if not any(line.strip() for line in lines):
        raise SourceLocation(file).error("is empty")
    raise SourceLocation(file, best + 1).error(
        "expected a header with the columns time, workload and replicas, or time, pod, cpu and memory; "
        f"found {lines[best].strip()[:60]!r}"
    )


def _check_version(location: SourceLocation, line: str) -> None:
    stated = re.search(r"^\W*nodesmith[ -]trace\W+v(?:ersion)? ?(\d+)", line, re.IGNORECASE)
    if stated and stated[1] != str(VERSION):
        raise location.error(
            f"the trace is of version {stated[1]}, and this nodesmith reads version {VERSION}"
        )


def _split(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line.strip()], delimiter=separator, skipinitialspace=True), [])
    except csv.Error:
        return []


def _records(
    file: str, lines: Sequence[str], start: int, separator: str
) -> Iterator[tuple[SourceLocation, list[str]]]:
    kept = (
        "\n" if index and _is_remark(line) else line.rstrip() + "\n"
        for index, line in enumerate(lines[start:])
    )
    reader = csv.reader(kept, delimiter=separator, skipinitialspace=True, strict=True)
    location = SourceLocation(file, start + 1)
    try:
        for cells in reader:
            # A spreadsheet's mark for text is no part of the cell.
            yield location, [cell.strip().strip("\ufeff\u200b").removeprefix("'") for cell in cells]
            location = SourceLocation(file, start + reader.line_num + 1)
    except csv.Error as error:
        raise location.error(f"cannot be read as CSV ({error}); are its quotes in pairs?") from None


def _is_remark(line: str) -> bool:
    """A spreadsheet's `#N/A`, `#VALUE!` or `####` stands where a value was lost, and is no remark."""
    text = line.lstrip(' \t"\ufeff')
    return text.startswith("#") and not re.match(r'#N/A|#[A-Z/0]+[!?]|#{3,}"?[,;\t|].*\w', text)


def _fields_of(header: SourceLocation, headings: Sequence[str], is_alibaba: bool) -> list[str]:
    """The field of each column, or nothing for one that is not read."""
    if is_alibaba:
        return [_ALIBABA_FIELDS.get(_plain(heading), "") for heading in headings]
    fields = [_field_of(heading) for heading in headings]
    for index, field in enumerate(fields):
        if field and (first := fields.index(field)) != index:
            raise header.error(
                f"the columns {headings[first]!r} and {headings[index]!r} both give the {field}"
            )
    return fields


def _field_of(heading: str) -> str:
    name = heading.strip().lower()
    return name if is_extended(name) else _FIELDS.get(_plain(name), "")


def _is_alibaba(headings: Sequence[str]) -> bool:
    return {"name", "cpumilli", "memorymib", "numgpu", "creationtime"} <= set(map(_plain, headings))


def _plain(heading: str) -> str:
    return re.sub(r"\((s|seconds|utc)\)|[\W_]", "", heading.lower())
