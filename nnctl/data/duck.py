"""DuckDB reads Parquet, and converts the plain numbers of long text files, far faster than Python.

It is only ever given a private temporary file, since it takes a name like a[1].csv for a pattern.
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

import duckdb
import numpy as np

from nnctl.data.cells import LARGEST
from nnctl.data.columns import Column, ColumnBuilder
from nnctl.data.delimited import JOINER
from nnctl.data.limits import check_size
from nnctl.errors import UserError

_NUMERIC_TYPES = ("INT", "INTEGER", "FLOAT", "DOUBLE", "DECIMAL")


@contextmanager
def connect() -> Iterator[tuple[duckdb.DuckDBPyConnection, Path]]:
    settings: dict[str, Any] = {"autoinstall_known_extensions": False, "autoload_known_extensions": False}
    with TemporaryDirectory() as folder, duckdb.connect(config=settings | {"temp_directory": folder}) as database:
        database.execute("SET enable_progress_bar = false")
        yield database, Path(folder, "data")


def add_block(
    database: duckdb.DuckDBPyConnection, scratch: Path, rows: list[str], builders: list[ColumnBuilder]
) -> None:
    """Whatever is not plainly a number goes to the builders as text, for the usual rules."""
    # The leading joiner keeps a row of one empty cell from being an empty line.
    scratch.write_bytes((JOINER + f"\n{JOINER}".join(rows)).encode())
    table = database.read_csv(
        str(scratch),
        columns={f"c{index}": "VARCHAR" for index in range(len(builders) + 1)},
        sep=JOINER,
        quotechar="",
        escapechar="",
        header=False,
        auto_detect=False,
    )
    cast = ", ".join(f"{_plain_number(f'c{i}', each.mark)} AS n{i}" for i, each in enumerate(builders, 1))
    pairs = ", ".join(_number_or_text(f"n{i}", f"c{i}", i) for i in range(1, len(builders) + 1))
    found = table.select(f"*, {cast}").select(pairs).fetchnumpy()
    for index, builder in enumerate(builders, 1):
        _add(builder, found[f"number{index}"], found[f"text{index}"])


def _plain_number(cell: str, mark: str | None) -> str:
    """DuckDB would also take 1_000 for a number, and would lose the spelling of 007."""
    if mark is None:
        return "NULL::DOUBLE"
    digits = f"replace(replace({cell}, '.', '_'), ',', '.')" if mark == "," else cell
    padded = f"starts_with({cell}, '0') AND strlen({cell}) > 1 AND NOT contains({cell}, '{mark}')"
    return f"CASE WHEN NOT (contains({digits}, '_') OR {padded}) THEN TRY_CAST({digits} AS DOUBLE) END"


def _number_or_text(number: str, text: str, index: int) -> str:
    usable = f"abs({number}) < {LARGEST}"
    return f"IF({usable}, {number}, NULL) AS number{index}, IF({usable}, NULL, {text}) AS text{index}"


def _add(builder: ColumnBuilder, numbers: Any, texts: Any) -> None:
    rows = np.flatnonzero(~np.ma.getmaskarray(texts))
    builder.add(np.array(np.ma.filled(numbers, np.nan)), rows, np.ma.getdata(texts)[rows].tolist())


def read_parquet(stream: BinaryIO, place: str) -> list[Column]:
    with connect() as (database, scratch):
        with scratch.open("wb") as copy:
            shutil.copyfileobj(stream, copy)
        try:
            table = database.read_parquet(str(scratch))
            check_size(*table.shape, place)
            return [_parquet_column(table, index) for index in range(len(table.columns))]
        except duckdb.Error:
            raise UserError("the Parquet file is cut short or damaged", "Get it again.", place) from None


def _parquet_column(table: duckdb.DuckDBPyRelation, index: int) -> Column:
    # By position, so that a column's name never becomes part of a query.
    cell, kind = f"#{index + 1}", str(table.types[index]).partition("(")[0]
    number = f"{cell}::DOUBLE" if kind.endswith(_NUMERIC_TYPES) else "NULL::DOUBLE"
    found = table.select(_number_or_text(number, f"{cell}::VARCHAR", 0)).fetchnumpy()
    builder = ColumnBuilder()
    _add(builder, found["number0"], found["text0"])
    return builder.finish(table.columns[index])
