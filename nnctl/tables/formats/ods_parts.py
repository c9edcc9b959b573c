"""What calamine does not tell of an ods file: merged cells, durations, formulas with no result."""

import re
import zipfile
from collections import defaultdict
from datetime import datetime, time, timedelta
from itertools import product
from typing import BinaryIO
from xml.parsers import expat

from nnctl.tables.cells.durations import read_duration
from nnctl.tables.limits import MAX_COLUMNS

Address = tuple[int, int]  # a row and a column, from 0
_Attributes = dict[str, str]
_CONTENT = "content.xml"
_CELLS = ("table:table-cell", "table:covered-table-cell")
_WORTH_PARSING = re.compile(rb"-spanned|:time-value|:formula")
_DAY = timedelta(days=1)


class OdsSheet:
    """It is filled in as the XML's elements go by."""

    def __init__(self, name: str) -> None:
        self.merged: list[tuple[Address, Address]] = []
        self.uncalculated: dict[int, list[int]] = defaultdict(list)  # as for xlsx, from 1
        self._name = name
        self._is_inside = False
        self._spans: dict[Address, timedelta] = {}
        self._elapsed: set[Address] = set()
        self._elapsed_formats: set[str] = set()
        self._styles: dict[str, _Attributes] = {}
        self._column_styles: list[str] = []
        self._row_style = ""
        self._rows = range(0)
        self._columns = range(0)

    def times(self) -> dict[Address, time | timedelta]:
        """A value that no clock can show makes its whole column durations, whatever the format."""
        overflowing = {
            address[1]
            for address, span in self._spans.items()
            if not (address in self._elapsed or timedelta() <= span < _DAY)
        }
        times: dict[Address, time | timedelta] = {}
        for address, span in self._spans.items():
            is_elapsed = address in self._elapsed or address[1] in overflowing
            times[address] = span if is_elapsed else (datetime.min + span).time()
        return times

    def start(self, tag: str, attributes: _Attributes) -> None:
        if tag == "table:table":
            self._is_inside = attributes.get("table:name") == self._name
        elif tag == "style:style" and attributes.get("style:family") == "table-cell":
            self._styles[attributes.get("style:name", "")] = attributes
        elif attributes.get("number:truncate-on-overflow") == "false":  # such as [h]:mm
            self._elapsed_formats.add(attributes.get("style:name", ""))
        elif self._is_inside:
            self._start_inside(tag, attributes)

    def _start_inside(self, tag: str, attributes: _Attributes) -> None:
        if tag in _CELLS:
            self._columns = _after(self._columns, _count(attributes, "columns-repeated"))
            self._read_cell(attributes)
        elif tag == "table:table-row":
            self._rows = _after(self._rows, _count(attributes, "rows-repeated"))
            self._columns = range(0)
            self._row_style = attributes.get("table:default-cell-style-name", "")
        elif tag == "table:table-column" and len(self._column_styles) < MAX_COLUMNS:
            count = min(_count(attributes, "columns-repeated"), MAX_COLUMNS)
            self._column_styles += [attributes.get("table:default-cell-style-name", "")] * count

    def _read_cell(self, attributes: _Attributes) -> None:
        if "office:value-type" not in attributes and "table:formula" in attributes:
            self.uncalculated[self._columns.start + 1].append(self._rows.start + 1)
        height, width = _count(attributes, "rows-spanned"), _count(attributes, "columns-spanned")
        if height * width > 1 and "office:value-type" in attributes:
            for row, column in product(self._rows, self._columns):
                self.merged.append(((row, column), (row + height - 1, column + width - 1)))
        written = attributes.get("office:time-value")
        if written and (seconds := read_duration(written)) is not None:
            for row, column in product(self._rows, self._columns):
                self._spans[row, column] = timedelta(seconds=seconds)
                if self._format_of(attributes, column) in self._elapsed_formats:
                    self._elapsed.add((row, column))

    def _format_of(self, attributes: _Attributes, column: int) -> str | None:
        """From the cell's style, or its row's or column's, or one that this inherits from."""
        of_column = self._column_styles[column] if column < len(self._column_styles) else ""
        name = attributes.get("table:style-name") or self._row_style or of_column
        for _ in self._styles:
            style = self._styles.get(name, {})
            if "style:data-style-name" in style or not style:
                return style.get("style:data-style-name")
            name = style.get("style:parent-style-name", "")
        return None


def _count(attributes: _Attributes, name: str) -> int:
    return int(attributes.get(f"table:number-{name}", 1))


def _after(before: range, count: int) -> range:
    return range(before.stop, before.stop + count)


def read_ods_sheet(stream: BinaryIO, name: str) -> OdsSheet:
    """It has nothing in it for a workbook of another kind."""
    sheet = OdsSheet(name)
    if not zipfile.is_zipfile(stream):
        return sheet
    parts = zipfile.ZipFile(stream)
    if _CONTENT not in parts.namelist() or not _WORTH_PARSING.search(parts.read(_CONTENT)):
        return sheet
    for part in filter(parts.namelist().__contains__, ("styles.xml", _CONTENT)):
        parser = expat.ParserCreate()
        parser.StartElementHandler = sheet.start
        parser.Parse(parts.read(part), True)
    return sheet
