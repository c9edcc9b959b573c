"""Set a dotted key in a config's raw values, as `--set` and a search grid do."""

from collections.abc import Mapping, Sequence
from typing import Any

from nnctl.config.python_values import plain_value
from nnctl.errors import Key, UserError, dotted, quoted
from nnctl.wording import phrase

# Texts such as "training.epochs=5", or dotted keys with Python values.
Overrides = Sequence[str] | Mapping[str, Any]


def parse_key(text: str) -> Key:
    parts = text.strip().replace("[", ".").replace("]", "").split(".")
    if (parts[:2] == ["search", "grid"] or parts[0] == "blend") and len(parts) > 2:
        # The keys of a grid and of a candidate have dots of their own.
        return parts[0], parts[1], ".".join(parts[2:])
    return tuple(_name_or_position(part) for part in parts)


def _name_or_position(part: str) -> str | int:
    return int(part) if part.removeprefix("-").isdecimal() else part


def parse_override(text: str) -> tuple[Key, Any]:
    # Using a model file needs no YAML parser.
    from nnctl.config.keyboard import as_meant, value_with_plain_marks
    from nnctl.config.yaml_tree import YamlTree

    name, equals, value = text.partition("=" if "=" in text else "＝")
    if not equals or not name.strip():
        cause = phrase("{text} is not key=value", text=quoted(text))
        raise UserError(cause, phrase("Write it like training.epochs=50."), "--set")
    key = parse_key(name)
    value = value_with_plain_marks(str(key[-1]), value)

    def reading(inner: Key, typed: str) -> Any:
        return as_meant((*key, *inner), typed)

    return key, YamlTree(value, f"--set {name}", reading=reading).value


def parsed_overrides(overrides: Overrides) -> list[tuple[Key, Any]]:
    if isinstance(overrides, str):
        return [parse_override(overrides)]
    if not isinstance(overrides, Mapping):
        return [parse_override(text) for text in overrides]
    parsed = []
    for name, value in overrides.items():
        key = parse_key(str(name))
        parsed.append((key, plain_value(value, key)))
    return parsed


def override_place(key: Key, overrides: Overrides) -> str:
    """Where to look for a fault in an overridden key."""
    if isinstance(overrides, Mapping):
        return dotted(key)
    return f"--set {dotted(key)}"


def overlap(first: Key, second: Key) -> bool:
    """Whether the keys are the same, or one lies inside the other."""
    return is_within(first, second) or is_within(second, first)


def is_within(key: Key, outer: Key) -> bool:
    return key[: len(outer)] == outer


def with_value(tree: Any, key: Key, value: Any, depth: int = 0) -> Any:
    """A copy of the tree with the value set. The tree's parts may be shared, so none is changed."""
    if depth == len(key):
        return value
    part = key[depth]
    if isinstance(tree, list):
        if not isinstance(part, int) or not -len(tree) <= part < len(tree):
            cause = phrase(
                "{key} is a list with no item {item}", key=dotted(key[:depth]), item=quoted(part)
            )
            hint = phrase("Use a position from 0 to {last}.", last=len(tree) - 1)
            raise UserError(cause, hint, key=key)
        items = list(tree)
        items[part] = with_value(tree[part], key, value, depth + 1)
        return items
    mapping = tree if isinstance(tree, dict) else {}
    name = str(part)
    if value is None and key == ("blend", part):
        return {other: changes for other, changes in mapping.items() if other != name}
    return mapping | {name: with_value(mapping.get(name), key, value, depth + 1)}
