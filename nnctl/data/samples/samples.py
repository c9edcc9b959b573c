"""Rows as the user gave them, sorted into inputs and targets but not yet scaled or encoded."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nnctl.arrays import Array
from nnctl.data.samples.history import History
from nnctl.data.samples.rules import Rules
from nnctl.tables.cells.labels import Labels, name_key
from nnctl.tables.cells.reading import Reading
from nnctl.wording import phrase

_HASHED_ROWS = 2_048
_SIGNED_COLUMNS = 3


@dataclass(frozen=True)
class Layout:
    """How a training file was laid out. It is only a record: a later file has its own."""

    separator: str | None = None
    charset: str | None = None
    header: int | None = None  # its line


@dataclass(frozen=True)
class Fields:
    """What a model reads: the same columns are looked for in every later file."""

    inputs: list[str]  # in the file's order
    categorical: list[str] = field(default_factory=list)
    targets: list[str] = field(default_factory=list)
    labelled: bool = False  # whether the target is a class name
    # For each input and target that gives numbers. One that is not here is a plain number.
    readings: dict[str, Reading] = field(default_factory=dict)
    layout: Layout = Layout()
    # Every column of a training table. Typed rows and arrays have none, and go by position.
    columns: list[str] = field(default_factory=list)
    rules: Rules = field(default_factory=Rules)
    texts: list[str] = field(default_factory=list)  # those of `categorical` that are free text
    shape: list[int] = field(default_factory=list)  # of an image or a sequence

    @cached_property
    def numeric(self) -> list[str]:
        categorical = set(self.categorical)
        return [name for name in self.inputs if name not in categorical]

    @cached_property
    def dates(self) -> list[str]:
        """The numeric inputs that are dates, in seconds."""
        return [name for name, reading in self.readings.items() if reading.kind == "date"]

    def kind_of(self, name: str) -> str:
        if name in self.texts:
            return "text"
        if name in self.categorical or (self.labelled and name in self.targets):
            return "category"
        return self.readings.get(name, Reading()).kind

    def input_named(self, name: str) -> str | None:
        """The file's own spelling of a name in a config."""
        if name in self.inputs:
            return name
        return next((each for each in self.inputs if name_key(each) == name_key(name)), None)

    def number_named(self, name: str | None) -> int | None:
        """That column's place among the numbers, if it is one."""
        found = name and self.input_named(name)
        return self.numeric.index(found) if found and found in self.numeric else None

    def cell_text(self, name: str, value: float) -> str:
        from nnctl.tables.cells.dates import date_text

        return date_text(value) if name in self.dates else f"{value:.12g}"


@dataclass(frozen=True, eq=False, repr=False)
class Samples:
    fields: Fields
    numbers: Array  # (rows, numeric inputs); NaN is missing
    categories: list[Labels] = field(default_factory=list)
    targets: Array | Labels | None = None
    place: str = ""
    lines: Array | None = None
    notes: list[str] = field(default_factory=list)
    gaps: list[int] = field(default_factory=list)  # lines within the table that gave no sample
    counts_rows: bool = False  # `lines` numbers the rows of something that has no lines
    groups: Array | None = None  # equal for rows that must stay on one side of a split
    group_names: Labels | None = None  # by which another file's groups are recognised
    ids: Array | None = None  # equal for rows with the same `data.id`
    times: Array | None = None  # the rows' order in time
    # Each categorical column's texts, as the training file wrote them.
    spellings: dict[str, list[str]] = field(default_factory=dict)
    kept: dict[str, list[str]] = field(default_factory=dict)  # columns to copy, as written
    files: list[str] = field(default_factory=list)  # where each row is a picture
    history: History | None = None  # with `data.window`

    @property
    def known_labels(self) -> dict[str, list[str]]:
        by_column = zip(self.fields.categorical, self.categories, strict=True)
        known = {name: labels.names for name, labels in by_column}
        if isinstance(self.targets, Labels):
            known[self.fields.targets[0]] = self.targets.names
        return known

    def __len__(self) -> int:
        return len(self.numbers)

    def take(self, rows: Array) -> "Samples":
        """Only what a model reads of those rows."""
        categories = [labels[rows] for labels in self.categories]
        targets = None if self.targets is None else self.targets[rows]
        lines = rows + 1 if self.lines is None else self.lines[rows]
        counts_rows = self.counts_rows or self.lines is None
        return Samples(
            self.fields,
            self.numbers[rows],
            categories,
            targets,
            self.place,
            lines,
            counts_rows=counts_rows,
            files=[self.files[row] for row in rows] if self.files else [],
        )

    def to_forecast(self, rows: Array) -> "Samples":
        """Without targets. Nor may those rows' targets reach a later row through its window."""
        return replace(self, targets=None, history=self.history and self.history.without(rows))

    def column(self, name: str) -> Array | Labels:
        if name in self.fields.categorical:
            return self.categories[self.fields.categorical.index(name)]
        return self.numbers[:, self.fields.numeric.index(name)]

    def with_column(self, name: str, cells: Array | Labels) -> "Samples":
        if isinstance(cells, Labels):
            categories = list(self.categories)
            categories[self.fields.categorical.index(name)] = cells
            return replace(self, categories=categories)
        numbers = self.numbers.copy()
        numbers[:, self.fields.numeric.index(name)] = cells
        return replace(self, numbers=numbers)

    def signature(self) -> str:
        """The same for the same rows in any order and any format. It is quick, and not thorough."""
        import hashlib

        digest = hashlib.sha256(str(len(self)).encode())
        for labels in (*self.categories, self.targets):
            if isinstance(labels, Labels):
                digest.update(repr(sorted(filter(None, labels.counts))).encode())
        columns = [*self.numbers.T[:: max(1, self.numbers.shape[1] // _SIGNED_COLUMNS)]]
        if isinstance(self.targets, np.ndarray):
            columns.append(self.targets[:, 0])
        for column in columns:
            with np.errstate(over="ignore"):
                rounded = np.nan_to_num(column.astype(np.float32))
            digest.update(np.sort(rounded + 0).tobytes())  # adding 0 turns −0 into 0
        return digest.hexdigest()

    def place_of(self, row: int) -> str:
        if self.files:
            return self.files[row]
        if not self.place:
            return phrase("row {row}", row=row + 1)
        if self.lines is None or self.counts_rows:
            number = row + 1 if self.lines is None else self.lines[row]
            return phrase("{place}, row {row}", place=self.place, row=number)
        return phrase("{place}, line {line}", place=self.place, line=self.lines[row])


class Sources(NamedTuple):
    """A config's rows, and those of its separate validation and test files."""

    main: Samples
    files: dict[str, Samples]

    @property
    def notes(self) -> list[str]:
        return [note for samples in (self.main, *self.files.values()) for note in samples.notes]

    def fingerprint(self) -> str:
        import hashlib

        digest = hashlib.sha256()
        for samples in (self.main, *self.files.values()):
            layout = (samples.groups, samples.times)
            for part in (samples.numbers, *samples.categories, samples.targets, *layout):
                if isinstance(part, Labels):
                    digest.update(repr([name.casefold() for name in part.names]).encode())
                    digest.update(part.codes.astype(np.int32).data)
                elif part is not None:
                    for start in range(0, len(part), _HASHED_ROWS):
                        digest.update(part[start : start + _HASHED_ROWS].tobytes())
        return digest.hexdigest()


def numbered(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{number}" for number in range(1, count + 1)]
