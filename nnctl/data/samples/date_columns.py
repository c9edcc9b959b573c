"""A column of dates: how training decides to read it, and its seconds by that reading."""

from dataclasses import replace

import numpy as np

from nnctl.arrays import Array
from nnctl.config.sections import Data
from nnctl.errors import UserError, listing, quoted
from nnctl.tables.cells.columns import Column
from nnctl.tables.cells.date_formats import ORDERS, order_of
from nnctl.tables.cells.dates import (
    SERIAL_CURE,
    Parsed,
    date_text,
    first_year_of,
    in_century,
    names_a_day,
)
from nnctl.tables.cells.reading import Reading
from nnctl.tables.cells.zones import offset_text, offsets_in
from nnctl.tables.table import Table
from nnctl.wording import paragraph, phrase


def date_reading(table: Table, column: Column, data: Data) -> Reading:
    given = column.declared or Reading("date")
    order = order_of(given.format) or data.dates or _order_that_fits(table, column, given.format)
    parsed = column.dates.parsed(order or ORDERS[0], given.format)
    offsets = set(column.dates.offsets[np.isfinite(column.dates.offsets)].tolist())
    # Parquet keeps only the instant, so UTC in a typed cell does not say where the clocks stood.
    has_one_zone = len(offsets) == 1 and (offsets != {0} or bool(table.separator))
    return replace(
        given,
        is_declared=bool(given.format),
        format=given.format or max(parsed.formats, key=parsed.formats.__getitem__, default=""),
        order=order,
        first_year=given.first_year or first_year_of(parsed),
        zone=given.zone or data.zone or (offset_text(*offsets) if has_one_zone else None),
        in_utc=given.in_utc or bool(offsets),
    )


def _order_that_fits(table: Table, column: Column, declared_format: str) -> str | None:
    """None where the cells read alike in every order."""
    by_order = {order: column.dates.parsed(order, declared_format) for order in ORDERS}
    counts = {order: np.isfinite(parsed.seconds).sum() for order, parsed in by_order.items()}
    fitting = [order for order in ORDERS if counts[order] == max(counts.values())]
    if len(fitting) > 1:
        _refuse_ambiguous(table, column, {order: by_order[order] for order in fitting})
        return None
    return fitting[0]


def _refuse_ambiguous(table: Table, column: Column, by_order: dict[str, Parsed]) -> None:
    seconds = np.array([parsed.seconds for parsed in by_order.values()])
    is_ambiguous = np.fmax.reduce(seconds) > np.fmin.reduce(seconds)
    if not is_ambiguous.any():
        return
    row = _first_row(column, is_ambiguous)
    by_name = zip(by_order, seconds[:, is_ambiguous.argmax()], strict=True)
    meanings = {order: date_text(each) for order, each in by_name if np.isfinite(each)}
    cause = phrase(
        "day and month could be swapped: {cell} may be any of {dates}",
        cell=quoted(column.text_at(row)),
        dates=listing(dict.fromkeys(meanings.values())),
    )
    hint = phrase("Set data.dates to one of: {orders}.", orders=listing(meanings))
    raise UserError(cause, hint, table.place_of(row, column))


def read_dates(table: Table, column: Column, reading: Reading) -> Array:
    """Each cell is read on its own, so that no row's value depends on another."""
    declared_format = reading.format if reading.is_declared else ""
    orders = [reading.order] if reading.order else ORDERS
    by_order = {order: column.dates.parsed(order, declared_format) for order in orders}
    _refuse_ambiguous(table, column, by_order)
    seconds = np.full(len(column.words), np.nan)
    for parsed in by_order.values():
        # A time alone cannot be placed among days, nor a day among times.
        fits = parsed.has_day == names_a_day(reading.format) if reading.format else True
        dated = in_century(parsed, reading.first_year or first_year_of(parsed))
        seconds = np.fmax(seconds, np.where(fits, dated, np.nan))
    if np.isnan(seconds).any() or np.isfinite(column.stored).any():
        raise _not_a_date(table, column, reading, np.isnan(seconds))
    seconds = _on_one_clock(table, column, reading, seconds)
    if len(column.words) == len(column.texts.names):
        return np.append(seconds, np.nan)[column.texts.codes]
    by_text = dict(zip(column.words, seconds.tolist(), strict=True))
    return column.texts.by_row((by_text.get(text, np.nan) for text in column.texts.names), np.nan)


def _on_one_clock(table: Table, column: Column, reading: Reading, seconds: Array) -> Array:
    """UTC if the training times named their zones, and else the wall clock."""
    offsets = column.dates.offsets
    seconds = seconds - np.nan_to_num(offsets)
    differs = np.isnan(offsets) == reading.in_utc
    if not differs.any():
        return seconds
    if reading.zone is None:
        raise _zone_in_doubt(table, column, reading, _first_row(column, differs))
    shifts = offsets_in(reading.zone, seconds[differs], are_utc=not reading.in_utc)
    seconds[differs] += -shifts if reading.in_utc else shifts
    return seconds


def _first_row(column: Column, is_chosen: Array) -> int:
    """`is_chosen` has an entry for each of the column's words."""
    return int(column.rows_with([list(column.words)[is_chosen.argmax()]])[0])


def _zone_in_doubt(table: Table, column: Column, reading: Reading, row: int) -> UserError:
    cell = quoted(column.text_at(row))
    if reading.in_utc:
        cause = phrase("{cell} names no time zone, and the training times do", cell=cell)
        hint = phrase("Set data.zone to its zone, such as UTC, UTC+8 or Europe/Berlin.")
    else:
        cause = phrase("{cell} names a time zone, and the training times do not", cell=cell)
        hint = phrase("Set data.zone to the training times' zone, such as UTC+8 or Europe/Berlin.")
    return UserError(cause, hint, table.place_of(row, column))


def _not_a_date(table: Table, column: Column, reading: Reading, is_wrong: Array) -> UserError:
    row = _first_row(column, is_wrong) if is_wrong.any() else int(np.nanargmax(column.stored))
    cause = phrase("{cell} is not a date like the others", cell=quoted(column.text_at(row)))
    if reading.format:
        cause = phrase(
            "{cell} is not a date like the others, which are written as {format}",
            cell=quoted(column.text_at(row)),
            format=reading.format,
        )
    hint = phrase(
        "Correct the cell, or list it in data.missing, or give the order of day and month in "
        "data.dates, or the column's kind and format in data.columns."
    )
    if column.text_at(row).replace(".", "", 1).isdigit():
        hint = paragraph([hint, phrase(SERIAL_CURE)])
    return UserError(cause, hint, table.place_of(row, column))


def check_seasons(table: Table, data: Data) -> None:
    """Without dates, the seasons that were asked for would be left out in silence."""
    are_asked_for = data.seasons not in ([], Data.model_fields["seasons"].default)
    if are_asked_for and not any(column.is_dates for column in table.columns):
        cause = phrase("{place} has no column of dates to take seasons from", place=table.place)
        hint = paragraph([phrase("Remove it."), phrase(SERIAL_CURE)])
        raise UserError(cause, hint, key=("data", "seasons"))
