"""Formulas as small trees. A symbol holds its number, so one tree gives the formula and the sum.

Each operation has its value in `combine`, and its one derivative rule in `pull_back`.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from nnctl.arrays import Array
from nnctl.formula.ref import Ref

# A matrix with more rows or columns is shown by its name and shape.
LONGEST_SIDE = 8
# A number with no more significant digits than this is taken to have been typed.
_TYPED_DIGITS = 9


def _unrounded(value: Any) -> Any:
    return value


class Whole(NamedTuple):
    """An operation with several outputs, whose derivative reads better taken over all of them."""

    outputs: Sequence["Symbol"]
    # (the gradient of each output, one input) → the gradient of that input
    pull_back: Callable[[list["Expr"], "Symbol"], "Expr"]


class Expr:
    """A node: `value` is worked out from its `parts` by `combine`."""

    parts: tuple["Expr", ...] = ()
    whole: Whole | None = None

    def combine(self, values: list[float]) -> float:
        raise NotImplementedError

    def pull_back(self, gradient: "Expr", place: int, result: "Expr") -> "Expr | None":
        """From this node's gradient, that of `parts[place]`; or None if none reaches it.

        `result` stands for this node's value: the line's own symbol, where it has one.
        """
        raise NotImplementedError

    def size(self) -> Any:
        """Its value if nothing cancelled, which is what its rounding error grows with."""
        return abs(self.evaluate())

    def mentions(self, symbol: "Symbol") -> bool:
        return any(part.mentions(symbol) for part in self.parts)

    def evaluate(
        self, known: Mapping[str, float] = {}, rounded: Callable[[float], float] = _unrounded
    ) -> Any:
        """`known` replaces symbols' values by name; `rounded` is applied to each partial result."""
        values = []
        for part in self.parts:
            value = part.evaluate(known, rounded)
            values.append(rounded(value) if part.parts else value)
        return self.combine(values)

    def symbols(self) -> Iterator["Symbol"]:
        for part in self.parts:
            if isinstance(part, Symbol):
                yield part
            else:
                yield from part.symbols()

    def with_parts(self, parts: Iterable["Expr"]) -> Self:
        """A copy that has these parts. `copy.copy` takes several times as long."""
        changed = object.__new__(type(self))
        vars(changed).update(vars(self), parts=tuple(parts))
        return changed

    def __add__(self, other: "Expr") -> "Expr":
        return total([self, other])

    def __sub__(self, other: "Expr") -> "Expr":
        return total([self, -other])

    def __neg__(self) -> "Expr":
        return Negative(self)

    def __mul__(self, other: "Expr") -> "Expr":
        return product([self, other])

    def __truediv__(self, other: "Expr") -> "Expr":
        return Quotient(self, other)

    def __pow__(self, other: "Expr") -> "Expr":
        return Power(self, other)


class Constant(Expr):
    def __init__(self, value: float) -> None:
        self.value = float(value)

    def combine(self, values: list[float]) -> float:
        return self.value


class Symbol(Expr):
    """Shown as `base` with a subscript, a mark such as ⁺, and a sample's place such as [2]."""

    # Which value of a step it is. A setting such as η has none.
    ref: Ref | None = None

    def __init__(
        self,
        base: str,
        value: float,
        sub: str = "",
        mark: str = "",
        sample: str = "",
        name: str = "",
        digits: int = 0,
    ) -> None:
        self.base = base
        self.value = float(value)
        self.sub = sub
        self.mark = mark
        self.sample = sample
        self.name = name or f"{base}{mark}_{sub}{sample}"
        self.digits = digits  # the fewest to show, where a difference needs them

    def evaluate(
        self, known: Mapping[str, float] = {}, rounded: Callable[[float], float] = _unrounded
    ) -> Any:
        return known.get(self.name, self.value)

    def symbols(self) -> Iterator["Symbol"]:
        yield self

    def mentions(self, symbol: "Symbol") -> bool:
        return self.name == symbol.name

    @property
    def identity(self) -> Ref:
        """Its `ref`, where it is known to have one."""
        assert self.ref is not None
        return self.ref

    def known_as(self, ref: Ref) -> Self:
        self.ref = ref
        return self


def typed_digits(value: float) -> int:
    """The digits that show a short number whole; 0 for a long one."""
    is_short = math.isclose(float(f"{value:.{_TYPED_DIGITS}g}"), value, rel_tol=1e-15)
    return _TYPED_DIGITS if is_short else 0


class Given(Symbol):
    """A number that the step starts from. If it was typed, it is never rounded."""

    def __init__(self, *parts: Any, **named_parts: Any) -> None:
        super().__init__(*parts, **named_parts)
        self.digits = typed_digits(self.value)


class Matrix(Symbol):
    """Every operation but `MatrixProduct` acts on its entries one by one."""

    value: Any

    def __init__(
        self,
        base: str,
        value: Array,
        sub: str = "",
        mark: str = "",
        name: str = "",
        *,
        is_given: bool = False,
    ) -> None:
        super().__init__(base, 0, sub, mark, name=name)
        self.value = value
        self.is_large = max(value.shape) > LONGEST_SIDE
        if is_given and not self.is_large:
            self.digits = min(map(typed_digits, value.ravel().tolist()))


class Partial(Symbol):
    """∂top/∂bottom"""

    def __init__(self, top: Symbol, bottom: Symbol, value: float, name: str = "") -> None:
        super().__init__("∂", value, name=name or f"∂{top.name}/∂{bottom.name}")
        self.top = top
        self.bottom = bottom


class Operation(Expr):
    def __init__(self, *parts: Expr) -> None:
        self.parts = parts


class Sum(Operation):
    def combine(self, values: list[float]) -> float:
        return sum(values)

    def pull_back(self, gradient: Expr, place: int, result: Expr) -> Expr:
        """A column or a number that was repeated to fit gets the sum over its copies."""
        if not is_matrix(self):
            return gradient
        rows, columns = np.shape(result.evaluate())
        own_rows, own_columns = np.shape(self.parts[place].evaluate())
        if own_rows < rows:
            return sum_of_entries(gradient)
        return row_sums(gradient) if own_columns < columns else gradient

    def size(self) -> Any:
        return sum(part.size() for part in self.parts)


class Negative(Operation):
    def combine(self, values: list[float]) -> float:
        return -values[0]

    def pull_back(self, gradient: Expr, place: int, result: Expr) -> Expr:
        return -gradient if is_matrix(self) else gradient * Constant(-1)

    def size(self) -> Any:
        return self.parts[0].size()


class Product(Operation):
    def combine(self, values: list[float]) -> float:
        return math.prod(values)

    def pull_back(self, gradient: Expr, place: int, result: Expr) -> Expr:
        before, after = self.parts[:place], self.parts[place + 1 :]
        # Books write δ·w for numbers, and keep a number ahead of the matrices.
        if is_matrix(self):
            return product([*before, gradient, *after])
        return product([gradient, *before, *after])

    def size(self) -> Any:
        return math.prod(part.size() for part in self.parts)


class Quotient(Operation):
    def combine(self, values: list[float]) -> float:
        return values[0] / values[1]

    def pull_back(self, gradient: Expr, place: int, result: Expr) -> Expr:
        top, bottom = self.parts
        return gradient / bottom if place == 0 else -(gradient * top / bottom**TWO)

    def size(self) -> Any:
        return self.parts[0].size() / abs(self.parts[1].evaluate())


class Power(Operation):
    def combine(self, values: list[float]) -> float:
        power = values[0] ** values[1]
        if isinstance(power, complex):
            raise ValueError("a negative number has no such power")
        return power

    def pull_back(self, gradient: Expr, place: int, result: Expr) -> Expr:
        base, exponent = self.parts
        if place == 1:
            return gradient * result * ln(base)
        if not isinstance(exponent, Constant):
            return gradient * exponent * base ** (exponent - ONE)
        lower = exponent.value - 1
        return gradient * exponent * (base if lower == 1 else base ** Constant(lower))


class Call(Operation):
    """`slope` gives the derivative, from the argument and the result."""

    def __init__(
        self,
        name: str,
        function: Callable[[float], float],
        argument: Expr,
        slope: Callable[[Expr, Expr], Expr] | None = None,
    ) -> None:
        super().__init__(argument)
        self.name = name
        self.function = function
        self.slope = slope

    def combine(self, values: list[Any]) -> Any:
        if isinstance(values[0], np.ndarray):
            return np.vectorize(self.function, [float])(values[0])
        return self.function(values[0])

    def pull_back(self, gradient: Expr, place: int, result: Expr) -> Expr | None:
        assert self.slope is not None, f"{self.name} has no derivative"
        return gradient * self.slope(self.parts[0], result)


class Reduction(Call):
    """A function of a whole matrix."""

    def combine(self, values: list[Any]) -> Any:
        return self.function(values[0])

    def size(self) -> Any:
        return self.function(self.parts[0].size())


class Extreme(Operation):
    """max or min. The gradient goes to the part that is chosen, and on a tie to the first."""

    def __init__(self, name: str, *parts: Expr) -> None:
        super().__init__(*parts)
        self.name = name

    def combine(self, values: list[float]) -> float:
        return max(values) if self.name == "max" else min(values)

    def pull_back(self, gradient: Expr, place: int, result: Expr) -> Expr | None:
        values = [part.evaluate() for part in self.parts]
        return gradient if values.index(self.combine(values)) == place else None


class MatrixProduct(Operation):
    def combine(self, values: list[Any]) -> Any:
        return values[0] @ values[1]

    def pull_back(self, gradient: Expr, place: int, result: Expr) -> Expr:
        left, right = self.parts
        if place == 0:
            return MatrixProduct(gradient, transposed(right))
        return MatrixProduct(transposed(left), gradient)

    def size(self) -> Any:
        return self.parts[0].size() @ self.parts[1].size()


class Transposed(Operation):
    def combine(self, values: list[Any]) -> Any:
        return values[0].T

    def pull_back(self, gradient: Expr, place: int, result: Expr) -> Expr:
        return transposed(gradient)


class Equation(NamedTuple):
    """`left.value` is what the engine computed; `right` is how a person would."""

    left: Symbol
    right: Expr
    remark: str = ""


ZERO = Constant(0)
ONE = Constant(1)
TWO = Constant(2)
HALF = ONE / TWO


def _flattened(exprs: Iterable[Expr], kind: type[Operation]) -> list[Expr]:
    """With the brackets of that kind opened: a + (b + c) has the terms a, b and c."""
    flat: list[Expr] = []
    for expr in exprs:
        if isinstance(expr, kind):
            flat.extend(expr.parts)
        else:
            flat.append(expr)
    return flat


def total(terms: Iterable[Expr]) -> Expr:
    flat = _flattened(terms, Sum)
    if not flat:
        return ZERO
    return Sum(*flat) if len(flat) > 1 else flat[0]


def product(factors: Iterable[Expr]) -> Expr:
    flat = [factor for factor in _flattened(factors, Product) if factor is not ONE]
    if not flat:
        return ONE
    return Product(*flat) if len(flat) > 1 else flat[0]


def transposed(matrix: Expr) -> Expr:
    """(Aᵀ)ᵀ is A, and (AB)ᵀ is BᵀAᵀ."""
    if isinstance(matrix, Transposed):
        return matrix.parts[0]
    if isinstance(matrix, MatrixProduct):
        return MatrixProduct(*map(transposed, reversed(matrix.parts)))
    return Transposed(matrix)


def maximum(parts: Sequence[Expr]) -> Expr:
    return Extreme("max", *parts) if len(parts) > 1 else parts[0]


def exp(argument: Expr) -> Expr:
    return Call("exp", math.exp, argument, lambda _, result: result)


def ln(argument: Expr) -> Expr:
    return Call("ln", math.log, argument, lambda argument, _: ONE / argument)


def sqrt(argument: Expr) -> Expr:
    return Call("√", math.sqrt, argument, lambda _, result: ONE / (TWO * result))


def floor(argument: Expr) -> Expr:
    return Call("floor", math.floor, argument)


def absolute(argument: Expr) -> Expr:
    return Call("abs", abs, argument, lambda argument, _: sgn(argument))


def sgn(argument: Expr) -> Expr:
    """1, −1, or 0 at 0."""
    return Call("sgn", lambda value: math.copysign(1, value) if value else 0.0, argument)


def sum_of_entries(matrix: Expr) -> Expr:
    return Reduction("sum", lambda values: float(np.sum(values)), matrix)


def row_sums(matrix: Expr) -> Expr:
    return Reduction("rowsum", partial(np.sum, axis=1, keepdims=True), matrix)


def column_sums(matrix: Expr) -> Expr:
    return Reduction("colsum", partial(np.sum, axis=0, keepdims=True), matrix)


def is_matrix(expr: Expr) -> bool:
    if not expr.parts:
        return isinstance(expr, Matrix)
    if isinstance(expr, Call) and expr.name == "sum":
        return False
    return any(map(is_matrix, expr.parts))


def worked_out(expr: Expr) -> Expr:
    """Its value, as a bare number or matrix."""
    value = expr.evaluate()
    return Matrix("", value) if isinstance(value, np.ndarray) else Constant(value)


def with_numbers(expr: Expr, change: Callable[[Any], Any]) -> Expr:
    """A copy, in which `change` gives each symbol and constant its value."""
    if expr is HALF:  # which is told by its identity
        return expr
    changed = expr.with_parts([with_numbers(part, change) for part in expr.parts])
    if isinstance(changed, (Symbol, Constant)):
        changed.value = change(expr)
    return changed


def _term_worked_out(term: Expr) -> Expr:
    """A term that is a number already keeps its digits."""
    if not term.parts:
        return term
    if isinstance(term, Negative) and is_matrix(term):
        return -_term_worked_out(term.parts[0])
    if _is_a_number(term):
        return with_numbers(term.parts[0], lambda number: -number.value)
    return worked_out(term)


def _is_a_number(term: Expr) -> bool:
    """Whether there is nothing to work out, beyond a sign."""
    unsigned = term.parts[0] if isinstance(term, Negative) else term
    return not unsigned.parts


def with_terms_worked_out(expr: Expr) -> Expr | None:
    """The line before the result, with each term of a sum, and each slope, worked out."""
    if isinstance(expr, Sum):
        if all(_is_a_number(term) for term in expr.parts):
            return None
        return Sum(*map(_term_worked_out, expr.parts))
    if isinstance(expr, Reduction) or (isinstance(expr, Call) and expr.name.endswith("′")):
        return worked_out(expr)
    if isinstance(expr, Product) and isinstance(expr.parts[-1], MatrixProduct):
        return Product(*expr.parts[:-1], worked_out(expr.parts[-1]))
    if isinstance(expr, Product | Negative | MatrixProduct):
        worked = [with_terms_worked_out(part) for part in expr.parts]
        if any(worked):
            return type(expr)(*(new or old for new, old in zip(worked, expr.parts, strict=True)))
    return None
