"""PyYAML's composer and constructor, with YAML 1.2's scalars, limits, and each key's line."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

import yaml
from yaml.composer import Composer
from yaml.constructor import SafeConstructor
from yaml.resolver import BaseResolver

from nnctl.config.python_values import MAX_DEPTH
from nnctl.errors import Key, Problem, UserError, dotted, quoted
from nnctl.wording import phrase

MAX_VALUES = 1_000_000

_WHOLE = re.compile(r"[-+]?[0-9]{1,400}")
_DECIMAL = re.compile(r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?")
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}

_TEXT_TAG = "tag:yaml.org,2002:str"
_MERGE_TAG = "tag:yaml.org,2002:merge"
_UNQUOTED_TAG = "!unquoted"
_ALLOWED_TAGS = (None, "!", _TEXT_TAG)

# Only its parser is used: the composer written in C cannot be stopped at a limit.
_Parser = getattr(yaml, "CBaseLoader", yaml.BaseLoader)


# (a key, unquoted text that is no number or word to YAML) → its value
Reading = Callable[[Key, str], Any]


def scalar(text: str) -> Any:
    """An unquoted value: 1e-3 is a number, 010 is ten, and `no` is a word."""
    if _WHOLE.fullmatch(text):
        return int(text)
    if _DECIMAL.fullmatch(text):
        return float(text)
    return _WORDS.get(text.lower(), text)


class _Extent(NamedTuple):
    """What an alias brings in with it."""

    values: int
    levels: int


class Loader(Composer, SafeConstructor, BaseResolver):
    """The limits are checked node by node, so that a file past them is not read to its end."""

    def __init__(
        self, content: bytes | str, name: str, keep_text: bool, reading: Reading | None
    ) -> None:
        Composer.__init__(self)
        SafeConstructor.__init__(self)
        BaseResolver.__init__(self)
        parser: Any = _Parser(content)
        self.check_event = parser.check_event
        self.peek_event = parser.peek_event
        self.get_event = parser.get_event
        self.lines: dict[Key, int] = {}
        self.repeats: list[Problem] = []
        self._name = name
        self._keep_text = keep_text
        self._reading = reading
        self._key: Key = ()  # of the node being composed
        self._values = 0  # so far, with aliases expanded
        self._deepest = 0  # within the node being composed
        self._extents: dict[str, _Extent] = {}  # by anchor, once its node is finished

    def place(self, node_or_event: Any) -> str:
        return f"{self._name}:{_line(node_or_event)}"

    def resolve(self, kind: Any, value: Any, implicit: Any) -> Any:
        if kind is yaml.ScalarNode and not self._keep_text:
            is_unquoted, _ = implicit
            if is_unquoted:
                return _UNQUOTED_TAG
        return super().resolve(kind, value, implicit)

    def compose_node(self, parent: Any, index: Any) -> Any:
        """`index` is a position in a list or the node of a key. It is None for a key itself."""
        if parent is None:
            return self._compose_value(parent, index)
        if index is None:
            return self._compose_key()
        outer = self._key
        if isinstance(index, int):
            self._key = (*outer, index)
        else:
            self._key = (*outer, index.value)
            self.lines[self._key] = _line(index)
        node = self._compose_value(parent, index)
        self._key = outer
        return node

    def compose_scalar_node(self, anchor: Any) -> Any:
        node = super().compose_scalar_node(anchor)
        if node.tag == _UNQUOTED_TAG:
            node.value = scalar(node.value)
            if self._reading and isinstance(node.value, str):
                node.value = self._reading(self._key, node.value)
        return node

    def compose_mapping_node(self, anchor: Any) -> Any:
        node = super().compose_mapping_node(anchor)
        seen: dict[str, int] = {}
        for name, _ in node.value:
            if name.value in seen:
                cause = phrase(
                    "{key} is given twice, on line {first} and on line {second}",
                    key=dotted((*self._key, name.value)),
                    first=seen[name.value],
                    second=_line(name),
                )
                self.repeats.append(Problem(cause, phrase("Keep one of them."), self.place(name)))
            seen[name.value] = _line(name)
        return node

    def _compose_key(self) -> yaml.ScalarNode:
        """A key is always text, even 2020 or true."""
        event: Any = self.peek_event()
        if not isinstance(event, yaml.ScalarEvent):
            cause = phrase("a key must be a plain name")
            raise UserError(cause, phrase("Check the brackets and colons."), self.place(event))
        self.get_event()
        tag = _MERGE_TAG if event.value == "<<" and not event.style else _TEXT_TAG
        start: Any = event.start_mark
        return yaml.ScalarNode(tag, event.value.strip(), start)

    def _compose_value(self, parent: Any, index: Any) -> Any:
        event: Any = self.peek_event()
        self.lines.setdefault(self._key, _line(event))
        if isinstance(event, yaml.AliasEvent):
            self._count(event, *self._extent_of(event))
            return super().compose_node(parent, index)
        if event.tag not in _ALLOWED_TAGS:
            cause = phrase("the YAML tag {tag} is not supported", tag=quoted(event.tag))
            raise UserError(cause, phrase("Remove it."), self.place(event))
        if event.anchor:
            return self._compose_anchored(event, parent, index)
        self._count(event, values=1, levels=0)
        return super().compose_node(parent, index)

    def _compose_anchored(self, event: Any, parent: Any, index: Any) -> Any:
        # YAML lets an anchor's name be used again; PyYAML alone would refuse that.
        self.anchors.pop(event.anchor, None)
        self._extents.pop(event.anchor, None)
        values_before = self._values
        deepest_before = self._deepest
        self._deepest = 0
        self._count(event, values=1, levels=0)
        node = super().compose_node(parent, index)
        levels = self._deepest - len(self._key)
        self._extents[event.anchor] = _Extent(self._values - values_before, levels)
        self._deepest = max(self._deepest, deepest_before)
        return node

    def _extent_of(self, alias: Any) -> _Extent:
        if alias.anchor not in self._extents or alias.anchor not in self.anchors:
            cause = phrase("the alias *{name} has no finished anchor above it", name=alias.anchor)
            hint = phrase("Define the anchor first, or put the text in quotes.")
            raise UserError(cause, hint, self.place(alias))
        return self._extents[alias.anchor]

    def _count(self, event: Any, values: int, levels: int) -> None:
        self._values += values
        self._deepest = max(self._deepest, len(self._key) + levels)
        if self._deepest > MAX_DEPTH:
            cause = phrase("values are nested more than {most} deep", most=MAX_DEPTH)
            raise UserError(cause, phrase("Check the brackets."), self.place(event))
        if self._values > MAX_VALUES:
            cause = phrase(
                "with its aliases expanded, the file holds more than the limit of {most:,} values",
                most=MAX_VALUES,
            )
            hint = phrase("Use fewer aliases, or put the rows in a table.")
            raise UserError(cause, hint, self.place(event))


Loader.add_constructor(_UNQUOTED_TAG, lambda _, node: node.value)


def _line(node_or_event: Any) -> int:
    return node_or_event.start_mark.line + 1
