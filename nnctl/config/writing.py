"""Plain values → YAML that reads back the same."""

from typing import Any

import yaml

from nnctl.config.yaml_tree import scalar


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


def _text(dumper: yaml.SafeDumper, text: str) -> yaml.Node:
    needs_quotes = scalar(text) != text or not text.isprintable()
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style='"' if needs_quotes else None)


_Dumper.add_representer(str, _text)


def to_yaml(tree: Any, *, flow: bool | None = None) -> str:
    width = 1_000_000 if flow else 100
    return yaml.dump(tree, Dumper=_Dumper, sort_keys=False, allow_unicode=True, default_flow_style=flow, width=width)


def inline(value: Any) -> str:
    """One value on one line."""
    return to_yaml([value], flow=True).strip()[1:-1]
