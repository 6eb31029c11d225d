"""The YAML that is written from Python."""

import io

import yaml

from nodesmith._render.yaml import as_yaml
from support import deployment, load, node_pool, solve


def test_a_reader_gets_back_the_same_document():
    document = {
        "texts": ["no", "1e3", "a: b # c", "two\nlines\x85\u2028", "\N{ROCKET}", ""],
        "numbers": [1e-07, 1e22, -0.5, 3],
        "nested": [{"empty": [], "nothing": None, "inner": {"flag": True, "none": {}}}, [[1], ["x"]]],
    }
    assert yaml.safe_load(as_yaml(document)) == document


def test_texts_are_quoted_and_nothing_is_an_alias():
    """PyYAML reads `y` and `1e3` as text, but kubectl does not."""
    twice = [1, 2.5]
    document = {"texts": ["y", "1e3"], "once": twice, "again": twice}
    assert as_yaml(document) == 'texts:\n  - "y"\n  - "1e3"\nonce: [1, 2.5]\nagain: [1, 2.5]\n'


def test_the_engine_reads_back_the_same_texts():
    labels = {"switch": "on", "size": "1e3", "mode": "0o17", "version": "1.10"}
    pool = node_pool()
    pool["spec"]["template"]["metadata"] = {"labels": labels}
    [node] = solve(load(io.StringIO(as_yaml(pool)), deployment("web"))).new_nodes
    assert labels.items() <= node.labels.items()
