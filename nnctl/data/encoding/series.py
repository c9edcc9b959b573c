"""Inputs that give each of several series, such as shops, its own trend through time."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from nnctl.arrays import Array
from nnctl.data.encoding.categories import label_codes
from nnctl.data.encoding.transform import (
    InputGraph,
    OnnxCells,
    WrittenRow,
)
from nnctl.data.samples.samples import Fields, Samples
from nnctl.errors import UserError, quoted
from nnctl.formula.expression import ONE, Equation
from nnctl.tables.cells.labels import NONE, Labels
from nnctl.wording import phrase

MOST_SERIES = 250
_FEWEST_ROWS = 3  # a line fits any two


@dataclass(frozen=True)
class Series:
    """A trend for each series, then a level for each. Any other series has only what all share."""

    columns: list[str]
    order: int  # among the numbers
    labels: list[list[str]]  # for each series, its category in each column

    @property
    def has_levels(self) -> bool:
        """One column's categories have their inputs already."""
        return len(self.columns) > 1

    @property
    def width(self) -> int:
        return len(self.labels) * (2 if self.has_levels else 1)

    def names(self, fields: Fields) -> list[str]:
        order = fields.numeric[self.order]
        levels = [
            ", ".join(f"{name} = {label}" for name, label in zip(self.columns, each, strict=True))
            for each in self.labels
        ]
        trends = [f"{order}: {level}" for level in levels]
        return trends + levels if self.has_levels else trends

    def fill(self, inputs: Array, start: int, samples: Samples, rows: Array) -> None:
        is_in = np.ones((len(rows), len(self.labels)), bool)
        by_column = zip(*self.labels, strict=True)
        for labels, wanted in zip(_labels(samples, self.columns, rows), by_column, strict=True):
            position = {name: code for code, name in enumerate(labels.names)}
            absent = len(labels.names)
            is_in &= labels.codes[:, None] == [position.get(name, absent) for name in wanted]
        trends = is_in * inputs[:, self.order, None]  # the scaled numbers come first
        values = np.hstack([trends, is_in]) if self.has_levels else trends
        inputs[:, start : start + self.width] = values

    def write(self, row: WrittenRow, start: int) -> Iterator[Equation]:
        for place, name in enumerate(self.names(row.fields)):
            left = row.input(start + place)
            is_trend = place < len(self.labels)
            if left.value:
                yield Equation(left, row.input(self.order) if is_trend else ONE, name)

    def export(self, graph: InputGraph, cells: OnnxCells) -> list[str]:
        is_in = graph.constant(True, bool)
        for column, wanted in zip(self.columns, zip(*self.labels, strict=True), strict=True):
            known = list(dict.fromkeys([*cells.known_labels[column], *wanted]))
            codes = graph.constant([known.index(name) for name in wanted], np.int64)
            is_equal = graph.add("Equal", label_codes(graph, cells, column, known, NONE), codes)
            is_in = graph.add("And", is_in, is_equal)
        levels = graph.cast(is_in, np.float64)
        trends = graph.add("Mul", levels, graph.columns(cells.scaled, [self.order]))
        return [trends, levels] if self.has_levels else [trends]


def _labels(samples: Samples, columns: list[str], rows: Array) -> list[Labels]:
    return [samples.categories[samples.fields.categorical.index(name)][rows] for name in columns]


def series_numbers(samples: Samples, columns: list[str], rows: Array) -> Array:
    """Each row's series, from 0."""
    # Renumbering after each column keeps the numbers small, however many columns there are.
    numbers = np.zeros(len(rows), np.int64)
    for each in _labels(samples, columns, rows):
        combined = numbers * (len(each.names) + 1) + each.codes + 1
        numbers = np.unique(combined, return_inverse=True)[1]
    return numbers


def fit_series(
    samples: Samples, rows: Array, names: Sequence[str], order: int | None
) -> Series | None:
    columns = list(dict.fromkeys(category_input(samples.fields, name) for name in names))
    if not columns or order is None:
        return None
    labels = _labels(samples, columns, rows)
    numbers = series_numbers(samples, columns, rows)
    _, firsts, counts = np.unique(numbers, return_index=True, return_counts=True)
    is_named = np.all([each.codes[firsts] != NONE for each in labels], 0)
    usable = np.flatnonzero(is_named & (counts >= _FEWEST_ROWS))
    longest = np.sort(usable[np.argsort(-counts[usable], stable=True)[:MOST_SERIES]])
    kept = [[each.name_at(row) for each in labels] for row in firsts[longest]]
    return Series(columns, order, kept) if kept and len(counts) > 1 else None


def category_input(fields: Fields, name: str) -> str:
    found = fields.input_named(name)
    if found is None or found not in fields.categorical or found in fields.texts:
        cause = phrase("{name} is not an input of categories", name=quoted(name))
        hint = phrase("Keep it among the inputs, and list it in data.categorical.")
        raise UserError(cause, hint, key=("data", "series"))
    return found
