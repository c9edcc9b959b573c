"""How many characters wide a table or a matrix is, so that a phone can fit it in."""

from functools import lru_cache

from rich.cells import cell_len

from nnctl.documents.document import Cell, Grid
from nnctl.formula.expression import Equation, Matrix
from nnctl.render.formulas import BREAK, TYPESET_WIDTH, equation_lines, format_cell
from nnctl.render.syntax import PLAIN
from nnctl.render.text.matrices import drawn_width

_ROWS_MEASURED = 100
_BETWEEN_COLUMNS = 1.3
MOST_LETTERS_ON_A_PHONE = 50


def plain_cell(cell: Cell, digits: int) -> str:
    return format_cell(cell, PLAIN, digits)


def table_letters(grid: Grid, digits: int) -> int:
    columns = zip(grid.header, *grid.rows[:_ROWS_MEASURED], strict=False)
    widths = [max(_cell_letters(cell, digits) for cell in column) for column in columns]
    return round(sum(widths) + _BETWEEN_COLUMNS * len(widths))


def _cell_letters(cell: Cell, digits: int) -> int:
    if isinstance(cell, str):  # which wraps
        return _longest_word(cell)
    return drawn_width(plain_cell(cell, digits))


@lru_cache(1024)
def _longest_word(text: str) -> int:
    return max(map(cell_len, text.split()), default=0)


def matrix_letters(equation: Equation, digits: int) -> int | None:
    """Of the widest piece that cannot be wrapped. None for a line with no matrix."""
    if not any(isinstance(each, Matrix) for each in (equation.left, *equation.right.symbols())):
        return None
    _, lines = equation_lines(equation, PLAIN, digits, TYPESET_WIDTH)
    pieces = [piece for line in lines for piece in line.replace(" = ", BREAK + " = ").split(BREAK)]
    return max(map(drawn_width, pieces))
