"""Rows that are already in memory: a data frame, a dict of columns, an array or a list."""

from collections.abc import Iterator, Mapping, Sequence, Set
from typing import Any

import numpy as np

from nnctl.errors import UserError, quoted
from nnctl.tables.cells.columns import Column
from nnctl.tables.cells.labels import clean
from nnctl.tables.cells.typed_cells import column_of_array, column_of_cells, column_of_masked
from nnctl.tables.formats.named_rows import cells_by_name
from nnctl.tables.limits import check_size
from nnctl.tables.table import Table
from nnctl.wording import phrase


def table_from_memory(
    source: Any, *, flat_is_column: bool = False, wanted: Sequence[str] = ()
) -> Table:
    """Every row is kept. An array's columns have no names, and a flat one is a row or a column.

    The `wanted` names tell rows from columns, in a source that has names for both.
    """
    place = phrase("the data")
    if isinstance(source, Iterator):
        source = list(source)
    named = cells_by_name(source, wanted, flat_is_column, place)
    if named is None and hasattr(source, "columns"):
        named = _frame_by_name(source, place)
    if named is None:
        columns = [_column("", each, place) for each in _by_position(source, flat_is_column, place)]
    else:
        columns = [_column(clean(str(name)), cells, place) for name, cells in named.items()]
    rows = _count_rows(columns, place)
    check_size(rows, len(columns), place)
    return Table(place, columns, np.arange(1, rows + 1), named is not None, counts_rows=True)


def _is_sequence(value: Any) -> bool:
    is_one_cell = isinstance(value, str | bytes | bytearray) or getattr(value, "ndim", 1) == 0
    return hasattr(value, "__len__") and hasattr(value, "__iter__") and not is_one_cell


def _frame_by_name(native: Any, place: str) -> dict[Any, Any]:
    import narwhals

    try:
        frame = narwhals.from_native(native, eager_only=True)
    except narwhals.exceptions.DuplicateError:
        cause = phrase("two columns have the same name")
        raise UserError(cause, phrase("Rename one."), place) from None
    except TypeError:
        raise _not_rows(native, place) from None
    columns = {series.name: series.to_native() for series in frame.iter_columns()}
    index = narwhals.maybe_get_index(frame)
    return columns if index is None else _index_by_name(index) | columns


def _index_by_name(index: Any) -> dict[Any, Any]:
    """The levels that are data. Nameless dates are called as they would be in the frame's CSV."""
    levels = {}
    for position, name in enumerate(index.names):
        level = index.get_level_values(position)
        if name is not None:
            levels[name] = level
        elif level.inferred_type in ("datetime64", "datetime", "date", "period"):
            levels[f"column{position + 1}"] = level
    return levels


def _by_position(source: Any, flat_is_column: bool, place: str) -> list[Any]:
    """Each column's cells."""
    if hasattr(source, "toarray"):
        # A sparse matrix may be far too large to fill in.
        check_size(source.shape[0], int(np.prod(source.shape[1:])), place)
        source = source.toarray()
    if isinstance(source, np.matrix):
        source = np.asarray(source)
    if not _is_sequence(source) or isinstance(source, Set):
        raise _not_rows(source, place)
    if not len(source):
        return []
    if not _is_sequence(next(iter(source))):
        return [source] if flat_is_column else [[cell] for cell in _cells(source)]
    if isinstance(source, np.ndarray) and source.ndim > 1:
        # An image becomes one row.
        return list(np.ma.asarray(source).reshape(len(source), -1).T)
    rows = [_cells(row) if _is_sequence(row) else [row] for row in source]
    for number, row in enumerate(rows, 1):
        if len(row) != len(rows[0]):
            cause = phrase("row {row} is not as long as row 1", row=number)
            raise UserError(cause, phrase("Write a missing value as None."), place)
    return list(zip(*rows, strict=True))


def _cells(sequence: Any) -> list[Any]:
    """Looping over a pyarrow array would give its wrappers, and not the values."""
    return sequence.to_pylist() if hasattr(sequence, "to_pylist") else list(sequence)


def _column(name: str, cells: Any, place: str) -> Column:
    if isinstance(cells, np.ndarray) and cells.ndim <= 1:
        return column_of_masked(name, np.atleast_1d(cells))
    if isinstance(cells, Set | Mapping) or hasattr(cells, "toarray"):
        cause = phrase(
            "the column {name} is an object of type {type}, which has no order of rows",
            name=quoted(name),
            type=type(cells).__name__,
        )
        raise UserError(cause, phrase("Give each column as a list or an array."), place)
    if isinstance(cells, Iterator):
        cells = list(cells)
    if not _is_sequence(cells):
        return column_of_cells(name, [cells])
    if hasattr(cells, "get_level_values"):
        cells = cells.to_series()
    if hasattr(cells, "to_frame") or hasattr(cells, "chunks"):
        return _column_of_series(name, cells)
    return column_of_cells(name, _cells(cells))


def _column_of_series(name: str, native: Any) -> Column:
    import narwhals

    stored_as = getattr(native, "dtype", None)
    if isinstance(stored_as, np.dtype) and stored_as.kind in "iuf":
        # It is an array already, and asking narwhals about it takes longer than a prediction.
        return column_of_masked(name, native.to_numpy())
    series = narwhals.from_native(native, series_only=True)
    kind = series.dtype
    is_plain_number = kind.is_numeric() and kind not in (narwhals.Int128, narwhals.UInt128)
    is_plain_time = isinstance(kind, narwhals.Datetime) and not kind.time_zone
    has_array = kind in (narwhals.Boolean, narwhals.Categorical, narwhals.Duration)
    if kind == narwhals.String:
        # Looping over a pandas series is several times as slow.
        texts = series.to_numpy().astype(object)
        texts[series.is_null().to_numpy()] = None
        return column_of_cells(name, texts.tolist())
    if not (is_plain_number or is_plain_time or has_array):
        return column_of_cells(name, _cells(series.to_native()))
    # With its gaps still in, a column of whole numbers would be rounded to floats.
    return column_of_array(name, series.drop_nulls().to_numpy(), ~series.is_null().to_numpy())


def _count_rows(columns: list[Column], place: str) -> int:
    rows = len(columns[0].stored) if columns else 0
    for column in columns:
        if len(column.stored) != rows:
            cause = phrase(
                "the columns {first} and {other} differ in length: {rows:,} and {other_rows:,}",
                first=quoted(columns[0].name),
                other=quoted(column.name),
                rows=rows,
                other_rows=len(column.stored),
            )
            raise UserError(cause, phrase("Give each column one value for each row."), place)
    if not rows:
        raise UserError(phrase("there are no rows"), phrase("Give at least one."), place)
    return rows


def _not_rows(source: object, place: str) -> UserError:
    cause = phrase("an object of type {type} cannot be read as rows", type=type(source).__name__)
    hint = phrase("Give a data frame (collected, if it is lazy), a dict of columns, or rows.")
    return UserError(cause, hint, place)
