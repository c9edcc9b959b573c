"""A table of named columns, whatever file it came from."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal, NamedTuple

from nnctl.arrays import Array
from nnctl.errors import UserError, quoted
from nnctl.tables.cells.amounts import COMMA, POINT
from nnctl.tables.cells.labels import name_key
from nnctl.wording import phrase

if TYPE_CHECKING:
    from nnctl.tables.cells.columns import Column


@dataclass(frozen=True)
class Hints:
    """What the caller knows of a file."""

    wanted: Sequence[str] = ()  # column names, which help to find the sheet and the header
    missing: Sequence[str] | None = None
    decimal: str | None = None
    charset: str | None = None
    header: int | Literal[False] | None = None  # its line; False if there is none; None to find it
    skip: Sequence[int] = ()  # lines that are no data
    keeps_gaps: bool = False  # a first row of dashes is a row to predict, and not units
    # Sees each text column of a long file's first rows, and may refuse the file early.
    vet: Callable[["Column", str], None] | None = None


class Skipped(NamedTuple):
    line: int
    reason: str  # title, units, empty, header, note or totals


def row_place(place: str, number: int, *, counts_rows: bool = False) -> str:
    if counts_rows:
        return phrase("{place}, row {row}", place=place, row=number)
    return phrase("{place}, line {line}", place=place, line=number)


def column_place(place: str, name: str) -> str:
    return phrase("{place}, column {name}", place=place, name=quoted(name))


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    place: str
    columns: list["Column"]
    lines: Array  # each row's line in the file
    has_header: bool = True
    separator: str = ""
    decimal: str | None = None
    skipped: list[Skipped] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    is_ragged: Array | None = None  # the rows that have too few or too many cells
    has_only_data: bool = False  # the format has no room for notes or totals
    counts_rows: bool = False  # there are no lines, so `lines` numbers the rows
    charset: str | None = None
    header_line: int | None = None

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @property
    def is_sheet(self) -> bool:
        """Only a sheet has lines and no separator."""
        return not (self.separator or self.counts_rows)

    @cached_property
    def _by_key(self) -> dict[str, list["Column"]]:
        by_key = defaultdict(list)
        for column in self.columns:
            by_key[name_key(column.name)].append(column)
        return by_key

    def find(self, name: str) -> "Column | None":
        """Whatever the case and spacing, unless that is all that tells two columns apart."""
        alike = self._by_key[name_key(name)]
        found = [column for column in alike if column.name == name] or alike
        if len(found) > 1:
            raise UserError(
                phrase("{count} columns are called {name}", count=len(found), name=quoted(name)),
                phrase("Rename one."),
                self.place,
            )
        return found[0] if found else None

    def take(self, rows: Array) -> "Table":
        columns = [column.take(rows) for column in self.columns]
        return replace(self, columns=columns, lines=self.lines[rows], is_ragged=None)

    def place_of(self, row: int, column: "Column") -> str:
        place = row_place(self.place, self.lines[row], counts_rows=self.counts_rows)
        return column_place(place, column.name)

    @cached_property
    def decimal_marks(self) -> dict[str, bool]:
        """The marks that its numbers show, each with whether it is shown often enough to decide."""
        witnesses = [each for each in self.columns if each.marks and each.is_numeric]
        # A few commas may be lists, as in 1,3. Enough to doubt, they are too few to decide.
        commas_are_firm = any(2 * each.marks[COMMA] > each.filled_count for each in witnesses)
        return {mark: mark == POINT or commas_are_firm for each in witnesses for mark in each.marks}
