"""The YAML that is written from Python."""

import yaml

from nodesmith._render.yaml import as_yaml


def test_a_reader_gets_back_the_same_document():
    document = {
        "texts": ["no", "1e3", "a: b # c", "two\nlines\x85\u2028", "\N{ROCKET}", ""],
        "numbers": [1e-07, 1e22, -0.5, 3],
        "nested": [{"empty": [], "nothing": None, "inner": {"flag": True, "none": {}}}, [[1], ["x"]]],
    }
    assert yaml.safe_load(as_yaml(document)) == document
