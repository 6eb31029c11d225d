"""CSV that a spreadsheet opens without running anything."""

import csv
import io

import pytest

from nodesmith._csv import write_rows


def written(*cells):
    text = io.StringIO()
    write_rows(text, ["name"], [cells])
    return text.getvalue().removeprefix("name\n")


def parsed(text):
    return list(csv.reader(io.StringIO(text, newline="")))


@pytest.mark.parametrize("name", ["=1+1", "+1", "-1+1", "@SUM(A1)", "\tx", "\rx", "\nx", " =1", "\uff1d1"])
def test_text_that_would_be_a_formula_gets_a_quote(name):
    assert parsed(written(name)) == [[f"'{name}"]]


def test_a_header_is_guarded_too():
    text = io.StringIO()
    write_rows(text, ["=a", "b"], [])
    assert text.getvalue() == "'=a,b\n"


def test_numbers_and_ordinary_text_stay_as_they_are():
    assert written(-1, -0.25, "a-b=c", None, float("nan"), True) == "-1,-0.25,a-b=c,,,True\n"


@pytest.mark.parametrize("separator", ",;\t\r\n")
def test_a_formula_behind_a_separator_stays_inside_its_cell(separator):
    assert written(f"a{separator}=1", -2) == f'"a{separator}=1",-2\n'
