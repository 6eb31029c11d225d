"""A JSON document as YAML, laid out as the engine lays out a plan."""

import sys

import yaml


def as_yaml(document: object) -> str:
    """Every text is in quotes, so that none can pass for a number or a boolean. Keys must be plain words."""
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=sys.maxsize)


class _Dumper(yaml.SafeDumper):
    def represent_data(self, data: object) -> yaml.Node:
        self.represented_objects.clear()  # An object that occurs twice would become an alias.
        node: yaml.Node = super().represent_data(data)
        if isinstance(node, yaml.MappingNode):
            for key, _ in node.value:
                key.style = None
        elif isinstance(node, yaml.SequenceNode):
            node.flow_style = all(item.tag.endswith((":int", ":float")) for item in node.value)
        elif isinstance(node, yaml.ScalarNode) and isinstance(data, str):
            node.style = '"'  # PyYAML would leave `y` and `1e3` bare, which kubectl does not read as text.
        return node

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow)
