"""Delimited text. The first lines give the layout, and DuckDB splits the rest."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice

import duckdb
import numpy as np

from nnctl.arrays import Array
from nnctl.errors import UserError
from nnctl.tables.cells.amounts import COMMA, PLAIN, POINT, read_amount
from nnctl.tables.cells.columns import Column, is_missing_number
from nnctl.tables.cells.labels import Labels
from nnctl.tables.formats.database import CellQuery, Database
from nnctl.tables.formats.dialects import Dialect, find_dialect
from nnctl.tables.layout.header import HEAD_ROWS, Row, Top, find_top
from nnctl.tables.limits import MAX_CATEGORIES, MAX_LINE, check_size, check_width
from nnctl.tables.table import Hints, Skipped, Table, row_place
from nnctl.wording import deferred, phrase

_VETTED_ROWS = 5 * MAX_CATEGORIES
_UNPADDED = re.compile(rf"(?!0\d){PLAIN.pattern}", re.ASCII)
_QUOTE_CURE = deferred('Close it at the end of its cell, and write a quote inside a cell as "".')


def read_delimited(start: str, rest: Iterator[str], place: str, hints: Hints) -> Table:
    """`start` is the first block of lines."""
    try:
        if declared := re.match(r'"?sep=(.)"?[,;\t ]*(?=\n)', start):
            dialect = Dialect(declared[1])
            start = start[declared.end() :]
        else:
            dialect = find_dialect(start, hints.wanted)
        start = dialect.tidied(start)
        head = dict(islice(dialect.records(io.StringIO(start)), HEAD_ROWS + (hints.header or 0)))
        top = find_top(head, hints, place)
        body = start.split("\n", top.start - 1)[-1]
        return split_body(body, map(dialect.tidied, rest), dialect, top, place, hints)
    except csv.Error:
        # An open quote has made one cell of more characters than a line may have.
        raise _stray_quote(place) from None


def _stray_quote(place: str) -> UserError:
    cause = phrase("a quote is out of place, or a row is too long to read")
    return UserError(cause, phrase(_QUOTE_CURE), place)


def split_body(
    start: str, rest: Iterator[str], dialect: Dialect, top: Top, place: str, hints: Hints
) -> Table:
    width = len(top.names)
    records = (row for row in dialect.reader(io.StringIO(start)) if len(row) >= width)
    head = list(islice(records, HEAD_ROWS))
    marks = [
        _mark_of_plain_numbers([row[index] for row in head], dialect) for index in range(width)
    ]
    if hints.vet and None in marks:
        rows = [*head, *islice(records, _VETTED_ROWS)]
        for index, name in enumerate(top.names):
            if marks[index] is None:
                hints.vet(Column.of_texts(name, Labels.of([row[index] for row in rows])), place)

    body = _Body(chain([start], rest), dialect)
    check_size(body.line_count, width, place)
    fields = [body.field(index, name, marks[index]) for index, name in enumerate(top.names)]
    # Separators after the last column in use may come and go.
    in_use = [index for index, name in enumerate(top.names) if name]
    if not in_use:
        in_use = [index for index in range(width) if any(row[index] for row in head)]
    needed = max(in_use, default=0)
    columns, is_ragged = body.split(fields, needed, width + 1)
    lines = np.arange(body.line_count)
    skipped = list(top.skipped)
    if len(is_ragged) != body.line_count:
        lines, blanks, widest = body.find_lines(top.start, place)
        if width == 1:
            # With no separators to show it, an empty row is a blank line.
            skipped += [Skipped(top.start + line, "empty") for line in blanks if line < lines[-1]]
        if widest > width + 1:
            columns, is_ragged = body.split(fields, needed, widest)
        if len(is_ragged) != len(lines):
            raise _stray_quote(place)
    # A later cell such as 1,5 may change what the converted ones mean, so all are read again.
    columns = [
        Column.of_texts(each.name, each.written) if each.spell and each.amounts else each
        for each in columns
    ]
    table = Table(
        place, columns, lines + top.start, any(top.names), dialect.separator, skipped=skipped
    )
    return replace(table, is_ragged=is_ragged, header_line=top.line)


def _mark_of_plain_numbers(cells: Row, dialect: Dialect) -> str | None:
    """Their decimal mark, or "" if none shows. None if they may be codes, or have two readings."""
    texts = {cell.strip() for cell in cells if not is_missing_number(cell)}
    plain = {text.replace(COMMA, POINT) for text in texts}
    if not plain or not all(map(_UNPADDED.fullmatch, plain)):
        return None
    if len(set(map(float, plain))) < len(texts):
        return None
    written = {POINT, COMMA}.intersection("".join(texts))
    if not written or (written == {POINT} and dialect.separator == COMMA):
        return "".join(written)
    is_evident = any(amount and amount.mark for amount in map(read_amount, texts))
    return written.pop() if is_evident and len(written) == 1 else None


def _without_padding_of_quotes(block: str, dialect: Dialect) -> str:
    """Aligned columns have spaces around a quoted cell, and DuckDB allows only one before it."""
    quote, separator = dialect.quote, dialect.separator
    signs = (f"  {quote}", f"{quote}  ", f"{quote} {separator}", f"{quote} \n")
    if separator == " " or dialect.escape or not any(sign in block for sign in signs):
        return block
    edge = f"[^{re.escape(separator)}\n]"
    cell = f"{quote}(?:[^{quote}]++|{quote}{quote})*+{quote}"
    return re.sub(f"(?<!{edge}) *+({cell}) *+(?!{edge})", r"\1", block)


class _Body:
    """The lines below the header, in DuckDB's copy."""

    def __init__(self, blocks: Iterable[str], dialect: Dialect) -> None:
        self.dialect = dialect
        self.database = Database()
        self.line_count = 0
        self.has_quotes = self.has_traps = False
        self.database.write(self._surveyed(blocks))

    def _surveyed(self, blocks: Iterable[str]) -> Iterator[bytes]:
        for block in blocks:
            if self.dialect.quote in block:
                self.has_quotes = True
                block = _without_padding_of_quotes(block, self.dialect)
            content = block.encode()
            yield content
            # NumPy counts several times as fast as bytes.count.
            is_line_end = np.frombuffer(content, np.uint8) == ord("\n")
            self.line_count += int(np.count_nonzero(is_line_end))
            # DuckDB takes 1_0 and +-1 for numbers, and looking in each cell is slow.
            self.has_traps |= "_" in block or ("+" in block and "+-" in block)
        # The last row counts once, however many line ends follow it.
        filled = block.rstrip("\n")
        self.line_count -= len(block) - len(filled)
        if filled:
            self.line_count += 1

    def field(self, index: int, name: str, mark: str | None) -> CellQuery:
        cell = digits = f"c{index}"
        if mark is None:
            return CellQuery(name, cell)
        if mark != POINT and (mark or self.dialect.separator != COMMA):
            pointed = f"replace({cell}, ',', '.')" if mark else cell
            digits = f"IF(contains({cell}, '.'), NULL, {pointed})"
        if self.has_traps:
            digits = f"IF(contains({cell}, '_') OR contains({cell}, '+-'), NULL, {digits})"
        return CellQuery(name, cell, f"TRY_CAST({digits} AS DOUBLE)", mark or None)

    def split(
        self, fields: list[CellQuery], needed: int, widest: int
    ) -> tuple[list[Column], Array]:
        """The columns, and which rows have too few or too many cells; nothing if DuckDB fails."""
        if self.database.threads > 1:
            columns, is_ragged = self._split(fields, needed, widest, parallel=True)
            # Threads start in the middle of the file, which is safe if no cell holds a line end.
            if not self.has_quotes or len(is_ragged) == self.line_count:
                return columns, is_ragged
        return self._split(fields, needed, widest, parallel=False)

    def _split(
        self, fields: list[CellQuery], needed: int, widest: int, *, parallel: bool
    ) -> tuple[list[Column], Array]:
        self.database.cells = self.database.connection.read_csv(
            self.database.path(),
            auto_detect=False,
            header=False,
            columns={f"c{index}": "VARCHAR" for index in range(widest)},
            sep=self.dialect.separator,
            quotechar=self.dialect.quote,
            escapechar=self.dialect.escape or self.dialect.quote,
            # An absent cell is NULL, and an empty one is not.
            null_padding=True,
            na_values="\x01",
            parallel=parallel,
            max_line_size=MAX_LINE,
            buffer_size=2 * MAX_LINE,
        )
        spare = ", ".join(f"c{index}" for index in range(len(fields), widest))
        has_more = f"coalesce({spare}) IS NOT NULL AND trim(concat({spare})) <> ''"
        ragged = f"c{needed} IS NULL OR ({has_more})"
        try:
            columns, (is_ragged,) = self.database.read(fields, ragged)
        except duckdb.Error:
            return [], np.zeros(0, bool)
        return columns, is_ragged

    def find_lines(self, first: int, place: str) -> tuple[Array, list[int], int]:
        """Each row's line from 0, the blank lines after the first row, and the most cells."""
        lines: list[int] = []
        blanks: list[int] = []
        line = widest = 0
        with open(self.database.rewound(), encoding="utf-8", newline="\n", closefd=False) as file:
            reader = self.dialect.reader(file, strict=True)
            try:
                for row in reader:
                    if row:
                        lines.append(line)
                        widest = max(widest, len(row))
                    elif lines:
                        blanks.append(line)
                    line = reader.line_num
            except csv.Error:
                cause = phrase("a quote opens here and is not closed")
                raise UserError(
                    cause, phrase(_QUOTE_CURE), row_place(place, first + line)
                ) from None
        check_width(widest, place)
        return np.array(lines, int), blanks, widest
