"""A spreadsheet workbook's table."""

import zipfile
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, BinaryIO
from xml.parsers.expat import ExpatError

import numpy as np
from python_calamine import (
    CalamineError,
    CalamineWorkbook,
    MergedCellsNotSupported,
    SheetVisibleEnum,
)

from nnctl.arrays import Array
from nnctl.errors import UserError, quoted
from nnctl.tables.cells.labels import name_key
from nnctl.tables.cells.typed_cells import cell_text, column_of_cells
from nnctl.tables.formats.ods_parts import Address, OdsSheet, read_ods_sheet
from nnctl.tables.formats.xlsx_parts import check_extents, uncalculated_formulas
from nnctl.tables.layout.header import HEAD_ROWS, Top, find_top, no_rows
from nnctl.tables.layout.skipped_rows import is_summary_label
from nnctl.tables.table import Hints, Table
from nnctl.wording import phrase


def _choose_sheet(stream: BinaryIO, place: str, wanted: Sequence[str], notes: list[str]) -> Any:
    """The visible sheet that has the wanted columns; among several, the largest."""
    keys = {name_key(name) for name in wanted}

    def fit(sheet: Any) -> tuple[int, int]:
        top = {name_key(cell_text(cell)) for row in islice(sheet.iter_rows(), 50) for cell in row}
        return len(keys & top), sheet.height * sheet.width

    try:
        check_extents(stream, place)
        book = CalamineWorkbook.from_filelike(stream)
        visible = [
            each.name for each in book.sheets_metadata if each.visible == SheetVisibleEnum.Visible
        ]
        sheets = [sheet for name in visible if (sheet := _load_sheet(book, name)).height]
    except (CalamineError, zipfile.BadZipFile) as error:
        raise _unreadable(error, place) from None
    if not sheets:
        raise no_rows(place, Hints(), phrase("the file is empty: it has no rows"))
    sheet = max(sheets, key=fit)
    if len(sheets) > 1:
        notes.append(
            phrase(
                "{place}: read the sheet {name}, one of {count}.",
                place=place,
                name=quoted(sheet.name),
                count=len(sheets),
            )
        )
    return sheet


def _load_sheet(book: CalamineWorkbook, name: str) -> Any:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _unreadable(error: Exception, place: str) -> UserError:
    hint = phrase("Save it again as xlsx with no password. Unpack a zip archive first.")
    return UserError(phrase("this is not a readable workbook ({error})", error=error), hint, place)


def _ods_sheet(stream: BinaryIO, name: str, place: str) -> OdsSheet:
    try:
        return read_ods_sheet(stream, name)
    except (ExpatError, ValueError, OverflowError, zipfile.BadZipFile) as error:
        raise _unreadable(error, place) from None


def _merged_ranges(sheet: Any, ods: OdsSheet) -> list[tuple[Address, Address]]:
    try:
        return sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        return ods.merged


def read_sheet_texts(
    stream: BinaryIO, place: str, wanted: Sequence[str], notes: list[str]
) -> dict[int, list[str]]:
    rows = _choose_sheet(stream, place, wanted, notes).to_python(skip_empty_area=False)
    return {line: list(map(cell_text, row)) for line, row in enumerate(rows, 1)}


def read_sheet(stream: BinaryIO, place: str, hints: Hints) -> Table:
    notes: list[str] = []
    sheet = _choose_sheet(stream, place, hints.wanted, notes)
    above, left = sheet.start or (0, 0)
    cells = np.array(sheet.to_python(), object)
    ods = _ods_sheet(stream, sheet.name, place)
    for (row, column), value in ods.times().items():
        if 0 <= row - above < len(cells) and 0 <= column - left < cells.shape[1]:
            cells[row - above, column - left] = value
    merged = [
        cells[row - above : last_row - above + 1, column - left : last_column - left + 1]
        for (row, column), (last_row, last_column) in _merged_ranges(sheet, ods)
        if 0 <= row - above < len(cells) and 0 <= column - left < cells.shape[1]
    ]
    # Titles and group names are merged across columns, so they wait until the header is found.
    for area in merged:
        area[:, 0] = area[0, 0]
    first_rows = cells[: HEAD_ROWS + (hints.header or 0)]
    head = {line: list(map(cell_text, row)) for line, row in enumerate(first_rows, above + 1)}
    top = find_top(head, hints, place)
    is_lone = np.count_nonzero(cells != "", axis=1) == 1
    is_note = is_lone & np.array([all(isinstance(cell, str) for cell in row) for row in cells])
    notes_as_written = cells[is_note]
    for area in merged:
        area[:] = area[0, 0]
    cells[is_note] = notes_as_written

    names = _names(top, cells, above)
    body = cells[top.start - above - 1 :]
    columns = [column_of_cells(name, body[:, index].tolist()) for index, name in enumerate(names)]
    lines = np.arange(len(body)) + top.start
    # A formula in a row of totals is no loss.
    is_total = [any(map(is_summary_label, row[:2])) for row in body]
    is_data = ~np.isin(lines, hints.skip) & ~np.array(is_total, bool)
    for number, found in (uncalculated_formulas(stream, sheet.name) | ods.uncalculated).items():
        index = number - left - 1
        if 0 <= index < len(columns) and len(spoilt := np.intersect1d(lines[is_data], found)):
            problem = phrase(
                "Its formula on line {line} has no stored result. "
                "Open the workbook in a spreadsheet program, recalculate it, and save it.",
                line=spoilt[0],
            )
            columns[index] = replace(columns[index], problem=problem)
    table = Table(place, columns, lines, any(names), skipped=top.skipped, notes=notes)
    return replace(table, header_line=top.line)


def _names(top: Top, cells: Array, above: int) -> list[str]:
    """A name that repeats under the names of groups takes its group's too, as in Left width."""
    titles = [line for line, reason in top.skipped if reason == "title"]
    if not titles:
        return top.names
    groups = map(cell_text, cells[titles[-1] - above - 1])
    return [
        f"{group} {name}" if name and top.names.count(name) > 1 else name
        for group, name in zip(groups, top.names, strict=True)
    ]
