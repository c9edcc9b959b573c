"""Look at a table's columns, and decide which of them a model should use."""

import re

import numpy as np

from nnctl.tables.cells.amounts import without_flag
from nnctl.tables.cells.columns import Column, is_missing_number
from nnctl.tables.cells.labels import Labels, respellings
from nnctl.tables.cells.number_columns import non_numbers
from nnctl.tables.limits import MAX_CATEGORIES, MAX_POOLED_CATEGORIES
from nnctl.tables.table import Table
from nnctl.wording import phrase

MOST_WHOLE_CLASSES = 20
_MOST_CATEGORIES = 200
_LARGEST_EXACT = 2**53
_ID_NAME = re.compile(
    r"(^|[\W_])(id|uuid|(sample|row|record|serial|case)[\W_]*(no|nr|number))\W*$"
    r"|^id[\W_]|(?-i:[a-z]I[dD]$)|[编序学]号",
    re.I,
)
# These may also end the name of a measurement, as in Mach number.
_COUNTER_NAME = re.compile(r"(^|[\W_])(no|nr|number|index|key|row)\W*$|^#$", re.I)
_CODE_NAME = re.compile(r"(^|[\W_])(zip|zipcode|postcode|code)\W*$|邮编", re.I)


def why_left_out(column: Column, table: Table, *, is_alone: bool) -> str | None:
    """A table's only input is kept although it looks like a numbering."""
    return _why_useless(column) or (None if is_alone else _why_id(column, table))


def is_named_as_numbering(name: str) -> bool:
    return any(each.search(name) for each in (_ID_NAME, _COUNTER_NAME, _CODE_NAME))


def distinct_numbers(column: Column) -> int:
    numbers = column.numbers()
    return len(np.unique(numbers[~np.isnan(numbers)]))


def _odd_words(column: Column) -> list[str]:
    return non_numbers(column, column.unit)


def _count_typos(column: Column) -> int:
    """A number with a flag is still a number, however many there are."""
    return sum(without_flag(text) == text for text in _odd_words(column))


def is_whole(column: Column) -> bool:
    return (
        not column.unit
        and not _odd_words(column)
        and bool(np.all(np.nan_to_num(column.numbers()) % 1 == 0))
    )


def _why_useless(column: Column) -> str | None:
    filled = column.filled_count
    rows = len(column.stored)
    if not filled:
        return phrase("empty")
    if column.is_dates:
        return phrase("a constant") if len(column.words) == 1 else None
    # Many numbers with a few odd words are a numeric column with typos, which reading it reports.
    if column.is_numeric and (column.unit or _count_typos(column) <= max(3, 0.02 * filled)):
        is_constant = (
            distinct_numbers(column) == 1 and not _odd_words(column) and len(column.words) < 2
        )
        return phrase("a constant") if is_constant else None
    names = column.written.names
    count = len(names) if len(names) > 2 * MAX_CATEGORIES else len(respellings(column.labels()))
    if count == 1 and filled == rows:
        return phrase("a constant")
    wordy = np.mean([max(len(name.split()), len(name) / 8) for name in names[:1000]])
    if (count > 0.5 * filled and count > 8) or (count > 0.2 * filled and count > 50 and wordy >= 4):
        if wordy >= 2:
            return phrase("free text: {count:,} different values", count=count)
        return phrase("an id: {count:,} different values", count=count)
    if wordy >= 4 and 2 * filled < rows:
        return phrase("free text, and mostly empty")
    if count > MAX_POOLED_CATEGORIES:
        return phrase("too many categories: {count:,}", count=count)
    return None


def _why_id(column: Column, table: Table) -> str | None:
    if column.is_dates or not (column.is_numeric and is_whole(column)):
        return None
    numbers = column.numbers()
    distinct = distinct_numbers(column)
    filled = column.filled_count
    is_varied = distinct > max(MOST_WHOLE_CLASSES, 0.2 * filled) or distinct == filled > 4
    if _ID_NAME.search(column.name) and is_varied:
        return phrase("an id")
    if filled >= 10 and np.all(np.diff(numbers) == 1) and numbers[0] in (0, 1):
        return phrase("it only numbers the rows")
    is_first = column is table.columns[0] and not table.has_header
    is_counter = _COUNTER_NAME.search(column.name)
    is_serial = np.nanmin(numbers) >= 1000 or (is_counter and np.all(np.diff(numbers) > 0))
    if (is_first or is_counter) and filled >= 10 and distinct > 0.9 * filled and is_serial:
        return phrase("an id")
    if np.nanmin(numbers) > _LARGEST_EXACT:
        distinct = len(column.written.names)
        return phrase("an id") if distinct > min(MAX_POOLED_CATEGORIES, filled / 2) else None
    is_code = _CODE_NAME.search(column.name) or _ID_NAME.search(column.name)
    if is_code and distinct > max(_MOST_CATEGORIES, min(MAX_POOLED_CATEGORIES, filled / 2)):
        return phrase("too many codes: {count:,}", count=distinct)
    return None


def why_categorical(column: Column, spelt: Labels) -> str | None:
    """For a column that would otherwise be read as numbers. `spelt` holds its known texts."""
    if column.is_dates or not column.is_numeric:
        return None
    distinct = distinct_numbers(column)
    few = min(MOST_WHOLE_CLASSES, column.filled_count / 3)
    if odd := _odd_words(column):
        if distinct + len(odd) > few:
            return None
        return phrase("a few values, and not all of them numbers")
    if (
        distinct <= few
        and spelt.names
        and len(respellings(column.labels())) > distinct + len(_gaps(column))
    ):
        return phrase("codes that would be equal as numbers")
    is_code = _CODE_NAME.search(column.name) or re.search(r"[\W_]id$", column.name, re.I)
    is_long = np.nanmin(column.numbers()) > _LARGEST_EXACT
    if (is_code or is_long) and is_whole(column) and distinct > 2:
        return phrase("codes, not amounts")
    return None


def _gaps(column: Column) -> set[str]:
    """Labels such as - and none, which are missing among numbers."""
    return {name.lower() for name in column.labels().names if is_missing_number(name)}
