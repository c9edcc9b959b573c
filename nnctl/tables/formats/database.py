"""DuckDB splits a file into cells, and converts the numbers that are beyond doubt on the way.

It sees only a private copy: it would take a name such as a[1].csv for a pattern. The system deletes
the copy however the process ends. Queries name columns by position, so a user's text is never
part of one.
"""

import os
import weakref
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from tempfile import NamedTemporaryFile, TemporaryFile
from typing import IO, Any, NamedTuple

import duckdb
import numpy as np

from nnctl.arrays import Array
from nnctl.cores import usable_cores
from nnctl.tables.cells.amounts import LARGEST
from nnctl.tables.cells.columns import Column
from nnctl.tables.cells.labels import NONE, Labels
from nnctl.tables.formats.query_errors import querying

# Below this many cells, spelling out every column costs less than a second query would.
_FEW_CELLS = 1_000_000
# A smaller file is read before the cores could be counted.
_BYTES_WORTH_THREADS = 16_000_000


class CellQuery(NamedTuple):
    """How a query gets a column's cells. Without `number`, they all stay text."""

    name: str
    text: str
    number: str | None = None
    mark: str | None = None
    # Makes the column, where `text` gives typed cells that Python is to spell.
    convert: Callable[[str, Array], Column] | None = None


class Database:
    """It lasts as long as a column that may yet ask how its numbers were spelt."""

    cells: duckdb.DuckDBPyRelation

    def __init__(self) -> None:
        self._copy, self._path = _vanishing_file()
        settings: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            # What it spilled to disk would outlive a killed process.
            "temp_directory": "",
            "enable_external_file_cache": False,
            "threads": 1,
            # These take seconds to plan a query of some thousands of columns, and save nothing.
            "disabled_optimizers": "common_subexpressions,statistics_propagation",
        }
        self.connection = duckdb.connect(config=settings)
        self.connection.execute("SET enable_progress_bar = false")
        self.threads = 1
        self._spelt: dict[CellQuery, Labels] = {}
        weakref.finalize(self, _close, self.connection, self._copy)

    def write(self, blocks: Iterable[bytes]) -> None:
        self._copy.writelines(blocks)
        self._copy.flush()
        if self._copy.tell() > _BYTES_WORTH_THREADS:
            self.threads = usable_cores()
            self.connection.execute(f"SET threads = {self.threads}")

    def rewound(self) -> int:
        """The copy's descriptor. On macOS, whoever opens its path shares this one position."""
        os.lseek(self._copy.fileno(), 0, os.SEEK_SET)
        return self._copy.fileno()

    def path(self) -> str:
        self.rewound()
        return self._path

    def read(self, fields: Sequence[CellQuery], *extras: str) -> tuple[list[Column], list[Array]]:
        """The columns, and the value of each extra expression for each row."""
        fetched = self._fetch([*(_first_expression(field) for field in fields), *extras])
        # A lower limit makes DuckDB give back the memory that it read the file into.
        self.connection.execute("SET memory_limit = '64MB'; RESET memory_limit")
        cells = dict(zip(fields, fetched, strict=False))
        stored = {field: np.ma.filled(cells[field], np.nan) for field in fields if field.number}
        mixed = [field for field in stored if _has_other_cells(np.ma.filled(cells[field], 0))]
        others = self._other_cells(mixed, stored)
        together = list(stored) if len(fetched[0]) * len(stored) <= _FEW_CELLS else []
        no_texts = Labels(np.broadcast_to(np.int32(NONE), len(fetched[0])), [])
        columns = []
        for field in fields:
            if field.number:
                spell = partial(self._spell, field, together or [field])
                texts = others.get(field, no_texts)
                columns.append(Column(field.name, stored[field], texts, spell, field.mark))
            elif field.convert:
                columns.append(field.convert(field.name, cells[field]))
            else:
                columns.append(Column.of_texts(field.name, Labels.of(cells[field].tolist())))
        return columns, fetched[len(fields) :]

    def _other_cells(
        self, mixed: list[CellQuery], stored: dict[CellQuery, Array]
    ) -> dict[CellQuery, Labels]:
        """The text of each cell that gave no number, whose place in `stored` becomes NaN."""
        masks = {field: ~(np.abs(stored[field]) < LARGEST) for field in mixed}
        # To DuckDB, NaN is larger than any number.
        queries = [f"IF(abs({field.number}) < {LARGEST}, NULL, {field.text})" for field in mixed]
        others = {}
        for field, texts in zip(mixed, self._fetch(queries), strict=True):
            found = Labels.of(texts[masks[field]].tolist())
            codes = np.full(len(texts), NONE, np.int32)
            codes[masks[field]] = found.codes
            stored[field] = np.where(masks[field], np.nan, stored[field])
            others[field] = Labels(codes, found.names)
        return others

    def _spell(self, field: CellQuery, together: list[CellQuery]) -> Labels:
        if field not in self._spelt:
            fetched = self._fetch([each.text for each in together])
            for each, texts in zip(together, fetched, strict=True):
                self._spelt[each] = Labels.of(texts.tolist())
        return self._spelt[field]

    def _fetch(self, expressions: list[str]) -> list[Array]:
        if not expressions:
            return []
        named = ", ".join(
            f"{expression} AS v{index}" for index, expression in enumerate(expressions)
        )
        self.rewound()
        with querying():
            # A query's result comes in pieces, while a relation's would first be held whole.
            self.cells.create_view("cells")
            return list(self.connection.execute(f"SELECT {named} FROM cells").fetchnumpy().values())


def _first_expression(field: CellQuery) -> str:
    """Among numbers an empty cell is NULL and a text is NaN, so gaps need no second query."""
    if not field.number:
        return field.text
    return f"coalesce({field.number}, IF({field.text} <> '', 'nan'::DOUBLE, NULL))"


def _has_other_cells(values: Array) -> bool:
    """A single NaN makes the extremes NaN, which is not below any limit."""
    return not max(values.max(initial=0), -values.min(initial=0)) < LARGEST


def _vanishing_file() -> tuple[IO[bytes], str]:
    """A file with no name, and a path that opens it. Windows instead deletes one as it closes."""
    nameless = TemporaryFile()  # noqa: SIM115
    for folder in ("/proc/self/fd", "/dev/fd"):
        if os.path.exists(path := f"{folder}/{nameless.fileno()}"):
            return nameless, path
    nameless.close()
    named = NamedTemporaryFile()  # noqa: SIM115
    return named, named.name


def _close(connection: duckdb.DuckDBPyConnection, copy: IO[bytes]) -> None:
    # After Ctrl-C a query may still be running.
    connection.interrupt()
    connection.close()
    copy.close()
