"""A table as CSV, at full precision."""

import csv
import io
import re

from nnctl.documents.document import Grid
from nnctl.render.text.console import visible

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_NEGATIVE = re.compile(r"-[0-9]+(\.[0-9]+)?")


def _inert(cell: str) -> str:
    """A spreadsheet would run text that starts like a formula; an apostrophe keeps it text."""
    is_formula = cell.startswith(_FORMULA_STARTS) and not _NEGATIVE.fullmatch(cell)
    return visible(f"'{cell}" if is_formula else cell)


def to_csv(table: Grid) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    rows = [table.header, *table.rows]
    # A column of classes has few different texts, and most need no change.
    texts = {cell for row in rows for cell in row if isinstance(cell, str)}
    inert = {each: _inert(each) for each in texts}
    if any(each != inert[each] for each in texts):
        rows = [[inert[cell] if isinstance(cell, str) else cell for cell in row] for row in rows]
    writer.writerows(rows)
    return text.getvalue()
