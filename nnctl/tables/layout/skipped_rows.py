"""Rows below the header that are not data. A row that fits the columns is data."""

import re
from dataclasses import replace

import numpy as np

from nnctl.arrays import Array
from nnctl.errors import UserError, quoted
from nnctl.tables.cells.columns import Column, is_missing_number
from nnctl.tables.cells.labels import clean, fold
from nnctl.tables.layout.header import RULE
from nnctl.tables.table import Hints, Skipped, Table, row_place
from nnctl.wording import phrase

_TOTAL_WORD = r"sub-?totals?|total[es]?|totaal|sum|summe|somme|insgesamt|gesamt|итого|всего|합계"
_TOTAL = rf"(.* )?({_TOTAL_WORD})\b.*|.*[合总總小][计計]|总和"
_NEVER_A_CLASS = r"grand total|[合总總][计計]"
_NEVER_A_NAME = r"sub-?total|average|avg|median|std|stdev|平均值?|mittelwert|moyenne"
_OTHER = r"mean|min|max|minimum|maximum|count|all|overall|sd"
_LABEL = re.compile(rf"\s*({_TOTAL}|{_NEVER_A_NAME}|{_OTHER}):?\s*", re.IGNORECASE)
_PART_OF_A_LABEL = re.compile(f"{_TOTAL_WORD}|计|計|总和|{_NEVER_A_NAME}|{_OTHER}")
_LONGEST_LABEL = 40
_FOOTNOTE = re.compile(
    r"[*†]|(\w+ )?(sources?|notes?|quelle)\s*:|\w*(注|来源|说明)[:：]", re.IGNORECASE
)
_BOTTOM_ROWS = 50
_ROUNDING = 1e-3  # how far a printed total may be from the sum of its printed terms


def drop_skipped_rows(table: Table, hints: Hints) -> Table:
    """Together, data.header and data.skip state the whole layout, so nothing is guessed."""
    table = _without(table, _asked(table, hints))
    if not len(table.lines):
        return table
    may_guess = hints.header is None or not hints.skip
    return _without(table, _found(table, may_guess=may_guess))


def _without(table: Table, skipped: list[Skipped]) -> Table:
    if not skipped:
        return table
    kept = np.flatnonzero(~np.isin(table.lines, [each.line for each in skipped]))
    is_ragged = None if table.is_ragged is None else table.is_ragged[kept]
    return replace(table.take(kept), skipped=table.skipped + skipped, is_ragged=is_ragged)


def _asked(table: Table, hints: Hints) -> list[Skipped]:
    if not hints.skip:
        return []
    last = max([int(table.lines.max(initial=0)), *(each.line for each in table.skipped)])
    if max(hints.skip) > last:
        cause = phrase(
            "data.skip lists {line}, and the table ends at {last}", line=max(hints.skip), last=last
        )
        raise UserError(cause, phrase("Take it out of data.skip."), table.place)
    return [Skipped(line, "asked") for line in np.intersect1d(table.lines, hints.skip).tolist()]


def _found(table: Table, *, may_guess: bool) -> list[Skipped]:
    """A ragged row must be among them, or it is an error."""
    is_ragged = np.zeros(len(table.lines), bool) if table.is_ragged is None else table.is_ragged
    filled = np.zeros(len(table.lines), np.int32)
    for column in table.columns:
        filled += column.is_filled
    reasons = dict.fromkeys(np.flatnonzero(filled == 0).tolist(), "empty")
    if not table.has_only_data:
        reasons |= dict.fromkeys(_repeated_headers(table), "header")
    if may_guess and not table.has_only_data:
        reasons = dict.fromkeys(_notes(table, filled, is_ragged), "note") | reasons
        reasons |= dict.fromkeys(_totals(table, set(reasons)), "totals")
    for row in np.flatnonzero(is_ragged).tolist():
        if row not in reasons:
            cells = quoted(" | ".join(_cells(table, row).values()))
            cause = phrase(
                "this row does not have the {count} cells that the others have: {cells}",
                count=len(table.columns),
                cells=cells,
            )
            hint = phrase(
                "Put text that holds the separator in quotes, and write a missing value as NA. "
                "If the line is no data, list it in data.skip; if it is the header, in data.header."
            )
            raise UserError(cause, hint, row_place(table.place, table.lines[row]))
    return [Skipped(int(table.lines[row]), reasons[row]) for row in sorted(reasons)]


def _cells(table: Table, row: int) -> dict[int, str]:
    texts = (column.text_at(row) for column in table.columns)
    return {index: text for index, text in enumerate(texts) if text}


def _repeated_headers(table: Table) -> list[int]:
    named = [column for column in table.columns if column.name]
    if not named or (len(named) == 1 and not named[0].is_numeric):
        return []
    name = named[0].name
    copies = [text for text in named[0].texts.names if name in text and text.strip() == name]
    rows = named[0].rows_with(copies).tolist() if copies else []
    return [row for row in rows if all(clean(each.text_at(row)) == each.name for each in named)]


def _notes(table: Table, filled: Array, is_ragged: Array) -> list[int]:
    width = int(filled.max())
    is_misfit = is_ragged.copy()
    has_number = np.zeros(len(filled), bool)
    comments: list[int] = []
    numeric = [column for column in table.columns if column.is_numeric]
    for column in numeric:
        if words := [text for text in column.words if text not in column.amounts]:
            is_misfit[column.rows_with(words)] = True
            comments += column.rows_with([text for text in words if text.startswith("# ")]).tolist()
    # Notes at the bottom come after the last full row that fits.
    last = int(np.flatnonzero(~is_misfit & (2 * filled > width)).max(initial=0))
    bottom = range(max(last + 1, len(filled) - _BOTTOM_ROWS), len(filled))
    for column in numeric if bottom else ():
        has_number |= ~np.isnan(column.numbers())

    def is_note(row: int) -> bool:
        cells = _cells(table, row)
        first = next(iter(cells.values()))
        if not is_ragged[row] and all(map(is_missing_number, cells.values())):
            return False
        if RULE.fullmatch("".join(cells.values())) or (first.startswith("#") and is_misfit[row]):
            return True
        if row not in bottom:
            return len(cells) == 1 and width > 1 and not first[0].isdigit()
        if has_number[row] and not is_ragged[row]:
            return False
        is_apart = table.lines[row] - table.lines[last] > np.count_nonzero(filled[last:row])
        if is_misfit[row] and len(cells) == 1:
            is_sentence = " " in first and (width > 1 or is_apart or first.startswith("("))
            is_word = width > 1 and not first[0].isdigit()
            return is_sentence or is_word or bool(_FOOTNOTE.match(first))
        is_new = all(table.columns[i].words.get(text) == 1 for i, text in cells.items())
        return bool(_FOOTNOTE.match(first)) or (is_apart and (is_new or bool(is_misfit[row])))

    first_column = table.columns[0]
    ruled = filter(RULE.fullmatch, first_column.texts.shapes)
    dashes = [text for text in ruled if text in first_column.words]
    rules = first_column.rows_with(dashes).tolist() if dashes else []
    misfits = np.flatnonzero(is_ragged | (is_misfit & (filled == 1)))
    suspects = {*misfits.tolist(), *comments, *rules, *bottom}
    return [row for row in suspects if filled[row] and is_note(row)]


def is_summary_label(cell: object) -> bool:
    return isinstance(cell, str) and len(cell) <= _LONGEST_LABEL and bool(_LABEL.fullmatch(cell))


def _totals(table: Table, skipped: set[int]) -> list[int]:
    """A word such as Total may be a name or a class, so something else must speak for it too."""
    is_data = np.ones(len(table.lines), bool)
    is_data[list(skipped)] = False
    labelled: dict[int, Column] = {}
    for column in table.columns:
        # One search of all its shapes spares a column of ids or times a match for each text.
        if not _PART_OF_A_LABEL.search("\n".join(column.texts.shapes).lower()):
            continue
        labels = list(filter(is_summary_label, column.words))
        # Among categories, a word that recurs is a class.
        lone = [text for text in labels if column.is_numeric or column.words[text] == 1]
        if lone:
            labelled |= dict.fromkeys(column.rows_with(lone).tolist(), column)
        totals = [text for text in labels if re.fullmatch(_TOTAL, fold(text))]
        rows = column.rows_with(totals) if totals else np.zeros(0, int)
        if len(rows) and (column.is_numeric or _add_up(table, rows, is_data)):
            is_data[rows] = False
    # A block of summaries ends the table, and starts at a row that can be nothing else.
    block = len(is_data)
    while block > 1 and (block - 1 in labelled or not is_data[block - 1]):
        block -= 1
    for row in range(block, len(is_data)):
        if row not in skipped and (not is_data[row] or _is_summary(table, row, labelled[row])):
            is_data[row:] = False
            break
    return [row for row in np.flatnonzero(~is_data).tolist() if row not in skipped]


def _is_summary(table: Table, row: int, column: Column) -> bool:
    word = fold(column.text_at(row)).removesuffix(":")
    if column.is_numeric or re.fullmatch(_NEVER_A_CLASS, word):
        return True
    is_among_names = 2 * len(column.words) > column.filled_count
    if is_among_names and re.fullmatch(_NEVER_A_NAME, word):
        return True
    others = [
        each for each in table.columns if each is not column and each.words and not each.is_numeric
    ]
    lacks_its_texts = bool(others) and not any(each.text_at(row) for each in others)
    return lacks_its_texts and bool(re.fullmatch(f"{_TOTAL_WORD}|{_NEVER_A_NAME}|mean", word))


def _add_up(table: Table, rows: Array, is_data: Array) -> bool:
    """Whether, in some column, most of these rows sum all the others, or those since the last."""
    is_term = is_data.copy()
    is_term[rows] = False
    for column in table.columns:
        if column.is_numeric:
            values = column.numbers(next(iter(column.marks), None))
            terms = np.where(is_term, np.nan_to_num(values), 0)
            sums = np.diff(np.cumsum(terms)[rows], prepend=0)
            counts = np.diff(np.cumsum(terms != 0)[rows], prepend=0)
            is_part = np.isclose(values[rows], sums, rtol=_ROUNDING, atol=0) & (counts > 1)
            is_whole = np.isclose(values[rows], terms.sum(), rtol=_ROUNDING, atol=0)
            is_whole &= np.count_nonzero(terms) > 1
            if 2 * np.count_nonzero(is_part | is_whole) > len(rows):
                return True
    return False
