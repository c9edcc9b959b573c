"""A file → its table or its array, whatever the format."""

from collections import defaultdict
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING, BinaryIO

import numpy as np

from nnctl.arrays import Array
from nnctl.errors import UserError, listing
from nnctl.tables.cells.labels import clean
from nnctl.tables.formats.array_files import read_array
from nnctl.tables.formats.streams import blocks_of_lines, open_data, open_text, shown_name
from nnctl.tables.table import Hints, Skipped, Table
from nnctl.wording import deferred, phrase

if TYPE_CHECKING:
    from nnctl.tables.cells.columns import Column

ROW_NAMES = ("", "Unnamed: 0", "__index_level_0__")
_SKIPPED_NOTES = {
    "title": deferred("{place}: skipped line {lines} as a title above the table."),
    "units": deferred("{place}: skipped line {lines} as a row of units."),
    "subheader": deferred("{place}: skipped line {lines} as part of the header."),
    "empty": deferred("{place}: skipped line {lines} as empty."),
    "header": deferred("{place}: skipped line {lines} as a repeated header."),
    "note": deferred("{place}: skipped line {lines} as a note."),
    "totals": deferred("{place}: skipped line {lines} as totals."),
    "asked": deferred("{place}: skipped line {lines}, as data.skip asks."),
}


def read_table(path: str, hints: Hints) -> Table:
    content = read_file(path, hints)
    if not isinstance(content, Table):
        hint = phrase("Name it in a config's data.path, with its labels in data.labels.")
        raise UserError(
            phrase("this is an array, and a table with columns is needed"), hint, shown_name(path)
        )
    return content


def read_file(path: str, hints: Hints) -> Table | Array:
    place = shown_name(path)
    with open_data(path) as (stream, kind):
        if kind in ("npy", "idx"):
            return read_array(stream, kind, place)
        if kind == "sheet":
            from nnctl.tables.formats.sheets import read_sheet

            table = read_sheet(stream, place, hints)
        elif kind == "parquet":
            from nnctl.tables.formats.records import read_parquet

            table = read_parquet(stream, place)
        else:
            table = _read_text(stream, place, hints)
    return finish(table, hints)


def _read_text(stream: BinaryIO, place: str, hints: Hints) -> Table:
    # These load DuckDB, which an array does not need.
    from nnctl.tables.formats import arff, records
    from nnctl.tables.formats.delimited import read_delimited

    notes: list[str] = []
    text = open_text(stream, place, hints, notes)
    blocks = blocks_of_lines(text, place)
    start = next(blocks, "")
    if records.JSON_SIGNATURE.match(start):
        table = records.read_json(chain([start], blocks), place)
    elif arff.SIGNATURE.match(start):
        table = arff.read_arff(start, blocks, place, hints)
    else:
        table = read_delimited(start, blocks, place, hints)
    return replace(table, notes=notes, charset=text.encoding.removesuffix("-sig"))


def finish(table: Table, hints: Hints) -> Table:
    """Apply the user's settings, and leave out the rows and columns that are not data."""
    from nnctl.tables.layout.header import no_rows
    from nnctl.tables.layout.skipped_rows import drop_skipped_rows

    columns = [replace(each, name=clean(each.name)) for each in table.columns]
    if hints.missing is not None:
        columns = [replace(each, missing=hints.missing) for each in columns]
    table = replace(table, columns=columns, decimal=hints.decimal)
    if hints.header is not None and (table.counts_rows or table.has_only_data):
        raise UserError(
            phrase("data.header is set, and this format names its columns itself"),
            phrase("Remove data.header."),
            table.place,
        )
    table = drop_skipped_rows(table, hints)
    if not len(table.lines):
        raise no_rows(table.place, hints)
    table.notes.extend(_skipped_notes(table.place, table.skipped))
    return _named(table)


def _skipped_notes(place: str, skipped: list[Skipped]) -> list[str]:
    lines = defaultdict(list)
    for line, reason in skipped:
        lines[reason].append(line)
    return [
        phrase(_SKIPPED_NOTES[reason], place=place, lines=listing(each, 6))
        for reason, each in lines.items()
    ]


def _named(table: Table) -> Table:
    """Drop nameless padding and row numbers; call other nameless columns column1, column2, …"""
    columns = list(table.columns)
    while len(columns) > 1 and not (columns[-1].name or columns[-1].filled_count):
        columns.pop()
    kept: list[Column] = []
    for position, column in enumerate(columns, 1):
        may_be_row_names = table.has_header and column.name in ROW_NAMES and len(columns) > 1
        if may_be_row_names and column.is_dates:
            # A series' index is data, whatever pandas called it.
            column = replace(column, name="")
        is_full = not column.name and 2 * column.filled_count > len(table.lines)
        if not may_be_row_names or (is_full and (kept or not _names_rows(column))):
            kept.append(column if column.name else replace(column, name=f"column{position}"))
        elif column.filled_count:
            table.notes.append(
                phrase(
                    "{place}: left out column {position}, as row names or side notes.",
                    place=table.place,
                    position=position,
                )
            )
    if not kept:
        cause = phrase("the file has no columns of data")
        raise UserError(cause, phrase("Save the table into it."), table.place)
    return replace(table, columns=kept)


def _names_rows(column: "Column") -> bool:
    """Whether it holds whole numbers or words, most of them different."""
    if column.is_dates:
        return False
    numbers = np.nan_to_num(column.numbers())
    distinct = max(len(np.unique(numbers)), len(column.words))
    return bool(np.all(numbers % 1 == 0)) and 2 * distinct > len(numbers)
