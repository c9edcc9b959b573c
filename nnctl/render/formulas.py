"""Formulas as text: where the brackets go and the lines break. A `Syntax` does the spelling."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple, TypeGuard

import numpy as np

from nnctl.documents.document import Cell, Formula, Named
from nnctl.formula.expression import (
    HALF,
    Call,
    Constant,
    Equation,
    Expr,
    Extreme,
    Matrix,
    MatrixProduct,
    Negative,
    Partial,
    Power,
    Product,
    Quotient,
    Sum,
    Symbol,
    Transposed,
    is_matrix,
    with_numbers,
    with_terms_worked_out,
    worked_out,
)
from nnctl.render.numbers import SURE_DIGITS, format_number
from nnctl.render.syntax import PLAIN, Syntax
from nnctl.render.text.matrices import drawn_width

# Marks a place where a long line may be broken.
BREAK = "\0"
# How many characters of plain text fit on a typeset line.
TYPESET_WIDTH = 85
# A longer product may be broken between its factors.
_MOST_UNBROKEN_FACTORS = 3
_MOST_UNBROKEN_PARTIALS = 2
# A longer denominator goes after a slash, since a stacked fraction cannot be broken.
_MOST_STACKED_TERMS = 3
# What is left in binary of a sum that is 0 on paper.
_NOISE = 1e-14


def unbroken(formula: str) -> str:
    return formula.replace(BREAK, "")


class _Writer:
    """Writes a formula with its symbols' names, or with their numbers put in."""

    def __init__(self, syntax: Syntax, digits: int, *, numbers: bool) -> None:
        self.syntax = syntax
        self.digits = digits
        self.numbers = numbers

    def write(self, expr: Expr) -> str:
        return self._operation(expr) if expr.parts else self._single(expr)

    def _single(self, expr: Expr) -> str:
        syntax = self.syntax
        if isinstance(expr, Matrix) and self.numbers:
            return _written_matrix(expr.value, syntax, max(self.digits, expr.digits))
        if isinstance(expr, Matrix):
            return syntax.matrix_name(expr)
        if self._is_number(expr):
            return syntax.number(_number_text(expr, self.digits))
        if isinstance(expr, Partial):
            return syntax.partial(syntax.symbol(expr.top), syntax.symbol(expr.bottom))
        assert isinstance(expr, Symbol)
        return syntax.symbol(expr)

    def _operation(self, expr: Expr) -> str:
        syntax = self.syntax
        match expr:
            case Product():
                return self._product(expr)
            case Sum():
                return self._sum(expr)
            case Transposed():
                return self._transposed(expr.parts[0])
            case MatrixProduct():
                return (BREAK + syntax.dot).join(map(self._side_of_product, expr.parts))
            case Negative():
                return syntax.negate + self._operand(expr.parts[0])
            case Quotient():
                return self._quotient(expr)
            case Power():
                return self._power(expr)
            case Extreme():
                return syntax.call(expr.name, syntax.comma.join(map(self.write, expr.parts)))
            case Call():
                return syntax.call(expr.name, self.write(expr.parts[0]))
        raise TypeError(f"no way to write a {type(expr).__name__}")

    def _is_number(self, expr: Expr) -> TypeGuard[Constant | Symbol]:
        if expr.parts or isinstance(expr, Matrix):
            return False
        return self.numbers or isinstance(expr, Constant)

    def _transposed(self, expr: Expr) -> str:
        if self.numbers and isinstance(expr, Matrix):
            return _written_matrix(expr.value.T, self.syntax, max(self.digits, expr.digits))
        written = self._bracketed(expr) if expr.parts else self.write(expr)
        return self.syntax.transposed(unbroken(written))

    def _side_of_product(self, expr: Expr) -> str:
        return self._bracketed(expr) if isinstance(expr, Product) else self._operand(expr)

    def _product_of_matrices(self, expr: Product) -> str:
        """⊙ between matrices, and a dot beside a number."""
        first, *rest = expr.parts
        written = self._factor(first)
        follows_matrix = is_matrix(first)
        for part in rest:
            is_by_entries = follows_matrix and is_matrix(part)
            joiner = self.syntax.by_entries if is_by_entries else self.syntax.dot
            if follows_matrix:
                joiner = BREAK + joiner
            written += joiner + self._factor(part)
            follows_matrix |= is_matrix(part)
        return written

    def _is_negative_number(self, expr: Expr) -> TypeGuard[Constant | Symbol]:
        return self._is_number(expr) and expr.value < 0

    def _bracketed(self, expr: Expr) -> str:
        return self.syntax.brackets(self.write(expr))

    def _operand(self, expr: Expr) -> str:
        """In brackets if it is a sum, or starts with a minus."""
        if isinstance(expr, (Sum, Negative)) or self._is_negative_number(expr):
            return self._bracketed(expr)
        return self.write(expr)

    def _sum(self, expr: Sum) -> str:
        first, *rest = expr.parts
        return BREAK.join([self.write(first), *map(self._signed_term, rest)])

    def _signed_term(self, term: Expr) -> str:
        if isinstance(term, Negative):
            return self.syntax.minus + self._operand(term.parts[0])
        if self._is_negative_number(term):
            return self.syntax.minus + self.write(with_numbers(term, lambda each: -each.value))
        return self.syntax.plus + self._operand(term)

    def _product(self, expr: Product) -> str:
        if is_matrix(expr):
            return self._product_of_matrices(expr)
        most_unbroken = _MOST_UNBROKEN_FACTORS
        if self.numbers:
            joiner = self.syntax.times
        elif any(isinstance(part, Partial) for part in expr.parts):
            joiner = self.syntax.dot_between_partials
            most_unbroken = _MOST_UNBROKEN_PARTIALS
        else:
            joiner = self.syntax.dot
        if len(expr.parts) > most_unbroken:
            joiner = BREAK + joiner
        return joiner.join(map(self._factor, expr.parts))

    def _factor(self, expr: Expr) -> str:
        is_fraction = isinstance(expr, Quotient) and expr is not HALF
        if is_fraction and not self._is_stacked(expr):
            return self._bracketed(expr)
        return self._operand(expr)

    def _is_stacked(self, quotient: Expr) -> bool:
        _, bottom = quotient.parts
        is_short = len(bottom.parts) <= _MOST_STACKED_TERMS and not is_matrix(quotient)
        return self.syntax.stacks_fractions and is_short

    def _quotient(self, expr: Quotient) -> str:
        if expr is HALF:
            return self.syntax.half
        top, bottom = expr.parts
        if self._is_stacked(expr):
            return self.syntax.fraction(unbroken(self.write(top)), unbroken(self.write(bottom)))
        is_compound = isinstance(bottom, Product | Quotient) and bottom is not HALF
        below = self._bracketed(bottom) if is_compound else self._operand(bottom)
        end_of_top = BREAK if self.numbers and is_matrix(bottom) else ""
        return self.syntax.divided(self._operand(top) + end_of_top, below)

    def _power(self, expr: Power) -> str:
        base, exponent = expr.parts
        written = self._bracketed(base) if self._is_compound(base) else self._operand(base)
        # Plain text cannot raise a whole formula, as in x^(n - 1).
        is_bracketed = bool(exponent.parts) and not self.syntax.stacks_fractions
        above = self._bracketed(exponent) if is_bracketed else self.write(exponent)
        return self.syntax.power(unbroken(written), unbroken(above))

    def _is_compound(self, expr: Expr) -> bool:
        """Whether a power would seem to be of its last part only."""
        if self._is_number(expr):
            return "e" in _number_text(expr, self.digits)
        return isinstance(expr, Partial | Product | Quotient | Power)


def _number_text(number: Constant | Symbol, digits: int) -> str:
    if isinstance(number, Symbol):
        digits = max(digits, number.digits)
    return format_number(number.value, digits)


def _written_matrix(values: Any, syntax: Syntax, digits: int) -> str:
    rows = [[syntax.number(format_number(each, digits)) for each in row] for row in values.tolist()]
    return syntax.matrix(rows)


def written_formula(formula: Expr, syntax: Syntax, digits: int, *, numbers: bool) -> str:
    """With its symbols, or with their numbers put in."""
    return _Writer(syntax, digits, numbers=numbers).write(formula)


def _as_printed(expr: Expr, digits: int) -> Expr:
    """With the rounded numbers that a reader sees."""

    def printed(number: Any) -> Any:
        shown = max(digits, getattr(number, "digits", 0))
        if not isinstance(number, Matrix):
            return float(format_number(number.value, shown))
        rows = number.value.tolist()
        return np.array([[float(format_number(each, shown)) for each in row] for row in rows])

    return with_numbers(expr, printed)


@np.errstate(all="ignore")
def _follows(before: Expr, after: Expr, work: Callable[[Expr], Expr | None], digits: int) -> bool:
    """Whether a reader who does this work on the printed numbers gets what is printed next."""
    if digits > SURE_DIGITS:
        return True
    try:
        own = work(_as_printed(before, digits))
    except (ArithmeticError, ValueError):  # such as the logarithm of a value rounded to 0
        return False
    if own is None:
        return False
    if isinstance(after, Symbol):
        result = _settled(own.evaluate(), after.value)
        own = with_numbers(after, lambda _: result)
    writer = _Writer(PLAIN, digits, numbers=True)
    return writer.write(own) == writer.write(after)


def _settled(own: Any, printed: Any) -> Any:
    is_noise = (printed == 0) & (abs(own) < _NOISE)
    if isinstance(is_noise, np.ndarray):
        return np.where(is_noise, 0.0, own)
    return 0.0 if is_noise else own


def _has_large_matrix(expr: Expr) -> bool:
    return any(isinstance(each, Matrix) and each.is_large for each in expr.symbols())


class _Form(NamedTuple):
    expr: Expr
    has_numbers: bool
    is_exact: bool = True


def _forms(equation: Equation, digits: int) -> Iterator[_Form]:
    left, right, _ = equation
    if right is not left or _has_large_matrix(left):
        yield _Form(right, has_numbers=False)
    if not _has_large_matrix(right):
        yield _Form(right, has_numbers=True)
        if worked := with_terms_worked_out(right):
            yield _Form(worked, True, _follows(right, worked, with_terms_worked_out, digits))
        if not _has_large_matrix(left):
            yield _Form(left, True, _follows(worked or right, left, worked_out, digits))
    elif not _has_large_matrix(left):
        yield _Form(left, has_numbers=True)


def _written_forms(forms: Iterable[_Form], syntax: Syntax, digits: int) -> list[str]:
    """One that reads the same as an earlier one is left out."""
    signs: dict[str, str] = {}
    for expr, has_numbers, is_exact in forms:
        written = written_formula(expr, syntax, digits, numbers=has_numbers)
        signs.setdefault(written, syntax.equals if is_exact else syntax.approximately)
    return [sign + written for written, sign in signs.items()]


def equation_forms(equation: Equation, syntax: Syntax, digits: int) -> list[str]:
    """The name; then the formula, the numbers put in, any partial results, and the result.

    Each but the name starts with =, or with ≈ where rounding keeps it from following.
    """
    name = written_formula(equation.left, syntax, digits, numbers=False)
    return [name, *_written_forms(_forms(equation, digits), syntax, digits)]


def equation_lines(
    equation: Equation, syntax: Syntax, digits: int, room: int
) -> tuple[str, list[str]]:
    """The left side, and lines that each start with = or ≈. Short forms share a line."""
    left = written_formula(equation.left, syntax, digits, numbers=False)
    forms = list(_forms(equation, digits))
    steps = _written_forms(forms, syntax, digits)
    # Markup takes no room, so the widths are those of plain text.
    plain_steps = steps if syntax is PLAIN else _written_forms(forms, PLAIN, digits)
    widths = [drawn_width(step) for step in plain_steps]
    if isinstance(equation.left, Matrix):  # whose remark, its shape, should stay beside it
        widths[-1] += len(f"  ({equation.remark})")
    if sum(widths) <= room:
        return left, ["".join(steps)]

    # The formula has a line to itself, and the numbers start on the next.
    lines = [steps[0]]
    room_left = 0
    for step, width in zip(steps[1:], widths[1:], strict=True):
        if width <= room_left:
            lines[-1] += BREAK + step
            room_left -= width
        else:
            lines.append(step)
            room_left = room - width
    return left, lines


def format_cell(cell: Cell, syntax: Syntax, digits: int) -> str:
    if isinstance(cell, int | float):
        return format_number(cell, digits)
    if isinstance(cell, np.ndarray):
        return syntax.inline(_written_matrix(cell, syntax, digits))
    if isinstance(cell, Named):
        value = syntax.number(_number_text(cell.symbol, digits))
        return syntax.inline(syntax.symbol(cell.symbol) + syntax.equals + value)
    if isinstance(cell, Formula):
        left, right, _ = cell.equation
        sides = [written_formula(side, syntax, digits, numbers=False) for side in (left, right)]
        return syntax.inline(unbroken(syntax.equals.join(sides)))
    if isinstance(cell, Symbol):
        return syntax.inline(written_formula(cell, syntax, digits, numbers=False))
    return syntax.text(cell or "")
