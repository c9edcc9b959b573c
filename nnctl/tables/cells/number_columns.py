"""A column of numbers or durations: how training decides to read it, and its values."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from nnctl.arrays import Array
from nnctl.errors import UserError, listing, quoted
from nnctl.tables.cells.amounts import COMMA, MULTIPLIERS, POINT, without_flag
from nnctl.tables.cells.columns import Column
from nnctl.tables.cells.dates import SERIAL_CURE, DateTexts
from nnctl.tables.cells.durations import MINUTES_FIRST, has_two_parts
from nnctl.tables.cells.labels import yes_or_no
from nnctl.tables.cells.reading import Reading
from nnctl.tables.table import Table
from nnctl.wording import paragraph, phrase


def number_reading(table: Table, column: Column) -> Reading:
    if column.is_durations:
        given = column.declared or Reading("duration")
        usual = MINUTES_FIRST if any(map(has_two_parts, column.words)) else ""
        return replace(given, format=given.format or usual, unit=column.unit)
    return replace(
        column.declared or Reading(),
        decimal=_decimal_mark(table, column),
        has_both_marks=len(column.marks) > 1,
        unit=column.unit,
        has_multipliers=column.has_multipliers,
    )


def _decimal_mark(table: Table, column: Column) -> str | None:
    """For cells such as 1,234: the column's own evidence decides, then the file's."""
    if len(column.marks) == 1:
        return next(iter(column.marks))
    if column.marks or table.decimal:
        return table.decimal
    written = {COMMA if COMMA in text else POINT for text in column.doubtful_numbers}
    if table.separator == COMMA and written == {POINT}:
        return POINT
    shown = table.decimal_marks
    if len(shown) == 1 and all(shown.values()):
        return next(iter(shown))
    usual = COMMA if table.separator == ";" else POINT
    is_usual = table.separator == COMMA or written == {usual}
    if written and not (is_usual and shown.keys() <= {usual}):
        raise _mark_in_doubt(table, column)
    return usual if written else None


def read_numbers(table: Table, column: Column, reading: Reading) -> Array:
    """A column's values, or an error that names the first cell that does not fit the reading."""
    if reading.kind == "number" and not reading.unit and not column.texts.names:
        return column.numbers()
    are_booleans = all(text.lower() in ("true", "false") for text in column.words)
    if column.words and not reading.unit and (are_booleans or column.is_yes_or_no):
        answers = {text: yes_or_no(text) for text in column.words}
        by_name = [answers.get(text, np.nan) for text in column.texts.names]
        return np.fmax(column.stored, column.texts.by_row(by_name, np.nan))
    if reading.kind == "duration":
        return _read_durations(table, column, reading)
    if wrong := non_numbers(column, reading.unit):
        raise _not_a_number(table, column, reading.unit, column.rows_with(wrong))
    if reading.unit == "%" and table.is_sheet and not reading.is_declared:
        _refuse_stored_shares(table, column)
    if reading.decimal is None and column.doubtful_numbers:
        # Where training showed no mark it is a point, unless something speaks against that.
        has_commas = any(COMMA in text for text in column.doubtful_numbers)
        is_usual = table.separator == COMMA or not (has_commas or table.separator == ";")
        if not is_usual or COMMA in column.marks:
            raise _mark_in_doubt(table, column)
    return column.numbers(reading.decimal)


def _refuse_stored_shares(table: Table, column: Column) -> None:
    """A sheet stores 12% as 0.12, where a text file gives 12."""
    rows = np.flatnonzero(np.abs(column.stored) > 0)
    if rows.size:
        cell = quoted(column.text_at(rows[0]))
        cause = phrase("{cell} may be in percent or a fraction, as a sheet stores 12%", cell=cell)
        hint = phrase(
            "Save the sheet as CSV, which keeps the % sign. If 12 stands for 12%, give the column "
            "the kind number in data.columns."
        )
        raise UserError(cause, hint, table.place_of(rows[0], column))


def _read_durations(table: Table, column: Column, reading: Reading) -> Array:
    is_wrong = column.is_filled & np.isnan(column.numbers())
    is_wrong &= column.texts.by_row((text in column.words for text in column.texts.names), False)
    if is_wrong.any():
        row = int(is_wrong.argmax())
        cause = phrase("{cell} is not a duration", cell=quoted(column.text_at(row)))
        hint = phrase(
            "Write it as in 1:02:03, or list it in data.missing, or give the column's kind in "
            "data.columns."
        )
        raise UserError(cause, hint, table.place_of(row, column))
    if not reading.format and (doubtful := list(filter(has_two_parts, column.words))):
        row = column.rows_with(doubtful)[0]
        cause = phrase(
            "{cell} may be minutes and seconds, or hours and minutes",
            cell=quoted(column.text_at(row)),
        )
        hint = phrase("Give the column the kind duration m:ss or duration h:mm in data.columns.")
        raise UserError(cause, hint, table.place_of(row, column))
    return column.numbers()


def refuse_other_marks(
    table: Table, columns: list[Column], readings: Mapping[str, Reading]
) -> None:
    """In a later file, a cell with the other decimal mark casts doubt on cells such as 1.234."""
    in_doubt = [column for column in columns if column.texts.names and column.doubtful_numbers]
    for witness in columns if in_doubt else ():
        reading = readings[witness.name]
        other = POINT if reading.decimal == COMMA else COMMA
        if reading.has_both_marks or other not in witness.marks:
            continue
        for column in in_doubt:
            mark = readings[column.name].decimal or POINT
            if mark != other and (column is witness or mark not in column.marks):
                raise _other_mark(table, witness, other, column)


def _other_mark(table: Table, witness: Column, mark: str, doubted: Column) -> UserError:
    texts = [text for text, amount in witness.amounts.items() if amount.mark == mark]
    row = witness.rows_with(texts)[0] if texts else int(np.argmax(witness.stored % 1 > 0))
    cause = phrase(
        "{cell} has another decimal mark than the training table, so {other} has two readings",
        cell=quoted(witness.text_at(row)),
        other=quoted(doubted.doubtful_numbers[0].strip()),
    )
    hint = phrase("Say which is the decimal mark, with data.decimal: point or comma.")
    return UserError(cause, hint, table.place_of(row, witness))


def _mark_in_doubt(table: Table, column: Column) -> UserError:
    row = column.rows_with(column.doubtful_numbers)[0]
    cell = quoted(column.text_at(row))
    cause = phrase("{cell} may have a decimal mark or a thousands separator", cell=cell)
    hint = phrase("Say which is the decimal mark, with data.decimal: point or comma.")
    return UserError(cause, hint, table.place_of(row, column))


def non_numbers(column: Column, unit: str) -> list[str]:
    # Beside 5k or 12%, a bare number may or may not be in that unit.
    allowed = {unit} if column.unit in MULTIPLIERS else {unit, ""}
    # Zero is zero in any unit.
    fitting = {
        text for text, each in column.amounts.items() if each.unit in allowed or each.by_point == 0
    }
    return [text for text in column.words if text not in fitting]


def _not_a_number(table: Table, column: Column, unit: str, rows: Array) -> UserError:
    text = column.text_at(rows[0])
    if not unit and DateTexts([text]).are_dates():
        cause = phrase("{cell} is a date or a time, in a column of numbers", cell=quoted(text))
        hint = phrase("Correct the cell, or list it in data.missing.")
        return UserError(
            cause, paragraph([hint, phrase(SERIAL_CURE)]), table.place_of(rows[0], column)
        )
    if unit:
        cause = phrase("{cell} is not a number in {unit}", cell=quoted(text), unit=unit)
    else:
        cause = phrase("{cell} is not a finite number", cell=quoted(text))
    hints = [
        phrase(
            "Correct the cell, or list it in data.missing, or list the column in data.categorical."
        )
    ]
    if without_flag(text) != text and not column.unit_is_everywhere:
        hints.append(
            phrase(
                "If it is a number with a flag, give the column the kind number in data.columns."
            )
        )
    if len(column.powers) > 1 and not column.declared:
        hints.append(
            phrase("If 5K stands for 5000, give the column the kind number in data.columns.")
        )
    if rows[0] in (0, len(table.lines) - 1) and not table.counts_rows:
        hints.append(phrase("If the line is no data, list it in data.skip."))
    if len(rows) > 1 and not table.counts_rows:
        hints.append(phrase("See also line {lines}.", lines=listing(table.lines[rows[1:6]])))
    return UserError(cause, paragraph(hints), table.place_of(rows[0], column))
