"""Rows that sum up the other rows, which must not be trained on."""

import re

import numpy as np

from nnctl.data.cells import fold
from nnctl.data.columns import Column

_TOTAL = re.compile(
    r"((grand|sub)[ -]?)?(totals?|totale|totaal|sum|summe|somme|suma|gesamt)\b.{0,20}|.{1,30} total"
    r"|合计|总计|小计|合計|總計|小計|总和|итого|всего|합계"
)
_SUMMARY = re.compile(r"(average|avg|mean|median|min|max|count|std|stdev|mittelwert|moyenne|平均值?)[.:]?")
_LAST_ROWS = 6


def find_totals(columns: list[Column]) -> list[int]:
    found = {row for column in columns for row in _labelled(column, columns)}
    rows = len(columns[0].numbers)
    last = max((row for row in range(max(0, rows - _LAST_ROWS), rows) if row not in found), default=0)
    if _sums_the_rest(last, columns):
        found.add(last)
    return sorted(found)


def _labelled(column: Column, columns: list[Column]) -> list[int]:
    """Total or Average may be an ordinary category, so the word alone does not decide."""
    if column.codes is None:
        return []
    found = []
    for code, count in column.words.items():
        word = fold(column.texts[code])
        is_total = _TOTAL.fullmatch(word)
        if not (is_total or _SUMMARY.fullmatch(word)):
            continue
        others = [each for each in columns if each is not column and each.words and not each.is_numeric]
        for row in np.flatnonzero(column.codes == code).tolist()[-1000:]:
            alone_at_end = count == 1 and row >= max(len(column.codes) - _LAST_ROWS, 1)
            stands_apart = bool(others) and not any(each.text_at(row) for each in others)
            if (
                column.is_numeric
                or word.startswith(("subtotal", "sub total", "sub-total", "grand total", "小计", "小計"))
                or (stands_apart and count == 1)
                or (alone_at_end and _ends_the_table(row, column))
                or (is_total and count == 1 and _sums_the_rest(row, columns))
            ):
                found.append(row)
    return found


def _ends_the_table(row: int, column: Column) -> bool:
    """Whether only summaries follow, in a table long enough for a lone word to be out of place."""
    below = (fold(column.text_at(each)) for each in range(row + 1, len(column.numbers)))
    return row >= 8 and all(_TOTAL.fullmatch(word) or _SUMMARY.fullmatch(word) for word in below)


def _sums_the_rest(row: int, columns: list[Column]) -> bool:
    """Whether most of the row's numbers equal the sums of their columns, beyond chance."""
    matches = present = 0
    for column in columns:
        value = column.numbers[row]
        if not np.isnan(value):
            present += 1
            total = np.nansum(column.numbers) - value
            is_telling = value != 0 and np.count_nonzero(np.nan_to_num(column.numbers)) > 3
            matches += bool(is_telling and abs(total - value) <= 1e-3 * abs(value))
    return 2 * matches > present
