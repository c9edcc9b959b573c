"""The chain rule, once: for single values and for matrices.

A value's gradient is a sum over the lines that use it. Each term is that line's own gradient,
pulled back through the line's operations by their rules in `expression.py`.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from nnctl.formula.expression import ONE, Equation, Expr, Symbol, total


class Use(NamedTuple):
    """The line of `left`, or one term of it where the line is a sum."""

    left: Symbol
    right: Expr
    is_whole_line: bool = True


def uses_by_name(lines: Iterable[Equation]) -> dict[str, list[Use]]:
    found: dict[str, list[Use]] = {}
    for left, right, _ in lines:
        for name in dict.fromkeys(symbol.name for symbol in right.symbols()):
            found.setdefault(name, []).append(Use(left, right))
    return found


def pulled_back(upstream: Expr, use: Use, value: Symbol) -> list[Expr]:
    """`upstream` times ∂left/∂value, with a term for each place where the value occurs."""
    result = use.left if use.is_whole_line else use.right
    return list(_terms(use.right, upstream, result, value))


def _terms(expr: Expr, gradient: Expr, result: Expr, value: Symbol) -> Iterator[Expr]:
    if isinstance(expr, Symbol):
        yield gradient
    for place, part in enumerate(expr.parts):
        if part.mentions(value) and (inner := expr.pull_back(gradient, place, result)):
            yield from _terms(part, inner, part, value)


def derivative(use: Use, value: Symbol) -> Expr:
    """∂left/∂value, within this one line."""
    return total(pulled_back(ONE, use, value))


class Backward:
    """The formulas of a backward pass.

    `uses` gives the lines that use a value. `arriving` gives a value's gradient as a later line
    is to have it: by its own symbol, or else as None, to have its formula written out in place.
    `into_whole` does the same for the outputs of an operation that is differentiated whole.
    """

    def __init__(
        self,
        uses: Callable[[Symbol], Iterable[Use]],
        arriving: Callable[[Symbol], Expr | None],
        into_whole: Callable[[Symbol], Expr] | None = None,
    ) -> None:
        self.uses = uses
        self._arriving = arriving
        self._into_whole = into_whole or self.arriving

    def arriving(self, value: Symbol) -> Expr:
        return self._arriving(value) or self.formula(value)

    def formula(self, value: Symbol) -> Expr:
        return total(self.terms(value, self.uses(value)))

    def terms(self, value: Symbol, uses: Iterable[Use]) -> Iterator[Expr]:
        wholes = []
        for use in uses:
            whole = use.right.whole
            if whole is None:
                yield from pulled_back(self.arriving(use.left), use, value)
            elif whole.outputs[0].name not in wholes:
                wholes.append(whole.outputs[0].name)
                yield whole.pull_back(list(map(self._into_whole, whole.outputs)), value)


@np.errstate(all="ignore")
def hold(line: Equation, precision: float) -> None:
    """A derived line must give the engine's own number, or else a kernel or a formula is wrong."""
    try:
        error = np.abs(line.right.evaluate() - line.left.value)
        allowed = precision * line.right.size() + np.finfo(np.float32).tiny
    except (ArithmeticError, ValueError):  # beyond the range of a float, where there is no number
        return
    if np.any(np.isfinite(error) & (error > allowed)):
        raise AssertionError(f"the formula for {line.left.name} disagrees with the engine")
