"""Plain values → YAML that reads back the same."""

from functools import lru_cache
from typing import Any

import yaml

from nnctl.config.keyboard import needs_quotes
from nnctl.config.yaml_loader import scalar
from nnctl.errors import Key

_COMMENT_COLUMN = 28
_WIDTH = 100
_UNLIMITED_WIDTH = 1_000_000
_INDENT = "  "


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


@lru_cache(1024)
def _is_plain(text: str) -> bool:
    return scalar(text) == text and text.isprintable() and not needs_quotes(text)


def _text(dumper: yaml.SafeDumper, text: str) -> yaml.Node:
    style = None if _is_plain(text) else '"'
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style=style)


class _QuickDumper(getattr(yaml, "CSafeDumper", yaml.SafeDumper)):  # type: ignore[misc]
    """libyaml's. It escapes rare Chinese characters, and fails on a path that is not UTF-8."""

    ignore_aliases = _Dumper.ignore_aliases


_Dumper.add_representer(str, _text)
_QuickDumper.add_representer(str, _text)


def to_yaml(tree: Any, *, flow: bool | None = None, quickly: bool = False) -> str:
    width = _UNLIMITED_WIDTH if flow else _WIDTH
    return yaml.dump(
        tree,
        Dumper=_QuickDumper if quickly else _Dumper,
        sort_keys=False,
        allow_unicode=True,
        default_flow_style=flow,
        width=width,
    )


def inline(value: Any) -> str:
    """One value on one line."""
    in_a_list = to_yaml([value], flow=True).strip()
    return in_a_list.removeprefix("[").removesuffix("]")


def with_comments(tree: dict[str, Any], comments: dict[Key, str], above: Key = ()) -> str:
    """Block YAML with a comment beside some keys. A list without comments stays on one line."""
    indent = _INDENT * len(above)
    lines = []
    for name, value in tree.items():
        key = (*above, name)
        start = f"{indent}{inline(name)}:"
        if above == ("blend",):
            lines.append(_candidate(key, value, comments.get(key)))
        elif isinstance(value, dict) and value:
            lines.append(_commented(start, comments.get(key)))
            lines.append(with_comments(value, comments, key))
        elif isinstance(value, list) and _needs_a_line_each(value, comments, key):
            lines.append(_commented(start, comments.get(key)))
            for index, item in enumerate(value):
                # A mapping's comment is found by its position, and a name's by the name.
                label = index if isinstance(item, dict) else item
                line = f"{indent}{_INDENT}- {inline(item)}"
                lines.append(_commented(line, comments.get((*key, label))))
        else:
            lines.append(_commented(f"{start} {inline(value)}", comments.get(key)))
    return "\n".join(lines)


def _candidate(key: Key, changes: dict[str, Any] | None, comment: str | None) -> str:
    """On one line where that fits, and otherwise with a line for each key that it changes."""
    start = f"{_INDENT}{inline(key[-1])}:"
    line = _commented(f"{start} {inline(changes)}", comment)
    if len(line) <= _WIDTH or not changes:
        return line
    lines = [_commented(start, comment)]
    for name, value in changes.items():
        line = f"{_INDENT * 2}{inline(name)}: {inline(value)}"
        fits = len(line) <= _WIDTH
        lines.append(line if fits else with_comments({name: value}, {}, key))
    return "\n".join(lines)


def _needs_a_line_each(items: list[Any], comments: dict[Key, str], key: Key) -> bool:
    names = [item for item in items if not isinstance(item, list)]
    return any(isinstance(item, dict) or (*key, item) in comments for item in names)


def _commented(line: str, comment: str | None) -> str:
    return f"{line:<{_COMMENT_COLUMN}}  # {comment}" if comment else line
