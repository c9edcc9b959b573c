"""How people round, and the range that a formula may then give."""

import math
from collections.abc import Iterator, Mapping, Sequence
from decimal import ROUND_DOWN, Decimal
from functools import lru_cache
from itertools import product
from typing import NamedTuple

from nnctl.formula.expression import Constant, Expr, Extreme, Product, Sum, Symbol

# Keeps a half on paper, such as 0.125, from falling just short of it in binary.
_NUDGE = 1e-12
# Longer products are not tried in every grouping.
_MOST_FACTORS = 6
_REMEMBERED_GROUPS = 256
# Extra digits kept in the backward pass (12 is all of them); whether each operation is rounded.
_WAYS_TO_CARRY = ((0, False), (0, True), (1, False), (1, True), (12, False))


class Range(NamedTuple):
    low: float
    high: float

    def joined(self, *others: "Range") -> "Range":
        lows, highs = zip(self, *others, strict=True)
        return Range(min(lows), max(highs))

    def distance(self, value: float) -> float:
        return max(self.low - value, value - self.high, 0)


class Precision(NamedTuple):
    """So many decimal places, or significant digits."""

    digits: int
    significant: bool = False

    def places(self, value: float) -> int:
        if not self.significant:
            return self.digits
        return self.digits - 1 - math.floor(math.log10(abs(value)))

    def round(self, value: float, nudge: float = _NUDGE) -> float:
        if value == 0 or not math.isfinite(value):
            return value
        return round(value * (1 + nudge), self.places(value))

    def cut(self, value: float) -> float:
        """With the later digits dropped, not rounded."""
        if value == 0 or not math.isfinite(value) or abs(value) > 1e12:
            return value
        last_place = Decimal(1).scaleb(-min(self.places(value), 14))
        return float(Decimal(value * (1 + _NUDGE)).quantize(last_place, ROUND_DOWN))

    def widened(self, span: Range) -> Range:
        """The value may be kept whole or rounded, and a half may go either way."""
        low, high = span
        lowest = self.round(low, -math.copysign(_NUDGE, low))
        highest = self.round(high, math.copysign(_NUDGE, high))
        return Range(min(low, lowest), max(high, highest))


class Habit(NamedTuple):
    """One way to carry rounded values, followed to the letter."""

    precision: Precision
    more_backward: int = 0  # extra digits kept from the deltas on
    every_operation: bool = False
    cuts: bool = False

    def round(self, value: float, *, backward: bool) -> float:
        precision = self.precision
        if backward:
            precision = precision._replace(digits=precision.digits + self.more_backward)
        if self.cuts:
            return precision.cut(value)
        rounded = precision.round(value)
        # Nobody who goes on to write more places rounds a small value away altogether.
        if abs(rounded) < 10.0 ** (1 - precision.digits) and not precision.significant:
            return Precision(2, significant=True).round(value)
        return rounded


def coarser_habits(places: int, fewest: int) -> Iterator[Habit]:
    """Those of someone whose working has fewer digits than their answer; the plainest first."""
    precisions = [Precision(digits) for digits in (4, 3, 2, 5, 6, 7, 8, 9) if digits < places]
    precisions += [Precision(digits, True) for digits in (4, 3, 5, 6) if digits < places]
    for more, every_operation in _WAYS_TO_CARRY:
        for precision in precisions:
            if precision.digits >= fewest:
                yield Habit(precision, more, every_operation)


def possible_range(expr: Expr, known: Mapping[str, Range], precision: Precision) -> Range:
    """All that a formula may give when any of its partial results may be rounded."""
    if isinstance(expr, Symbol | Constant):
        exact = Range(expr.value, expr.value)
        return known.get(expr.name, exact) if isinstance(expr, Symbol) else exact
    parts = []
    for part in expr.parts:
        span = possible_range(part, known, precision)
        parts.append(precision.widened(span) if part.parts else span)
    if isinstance(expr, Sum):
        return Range(sum(part.low for part in parts), sum(part.high for part in parts))
    if isinstance(expr, Extreme):  # whose many parts would have too many corners
        return Range(*(expr.combine(list(ends)) for ends in zip(*parts, strict=True)))
    if not isinstance(expr, Product):
        return _over_corners(expr, parts)
    span = _any_grouping(tuple(parts), precision)
    # ½(a + b) may be worked as ½a + ½b.
    *factors, last = expr.parts
    if isinstance(last, Sum) and not any(list(factor.symbols()) for factor in factors):
        spread_out = Sum(*(Product(*factors, term) for term in last.parts))
        return span.joined(possible_range(spread_out, known, precision))
    return span


def _over_corners(expr: Expr, parts: Sequence[Range]) -> Range:
    results = []
    for corner in product(*map(set, parts)):
        try:
            results.append(expr.combine(list(corner)))
        except (ArithmeticError, ValueError):  # such as the logarithm of a value rounded to 0
            continue
    return Range(min(results, default=math.nan), max(results, default=math.nan))


def _times(first: Range, second: Range) -> Range:
    corners = [one * other for one in first for other in second]
    return Range(min(corners), max(corners))


@lru_cache(_REMEMBERED_GROUPS)
def _any_grouping(factors: tuple[Range, ...], precision: Precision) -> Range:
    """Remembered, since the groupings have groups in common."""
    if len(factors) == 1:
        return factors[0]

    def partial(group: tuple[Range, ...]) -> Range:
        span = _any_grouping(group, precision)
        return precision.widened(span) if len(group) > 1 else span

    cuts = range(1, len(factors)) if len(factors) <= _MOST_FACTORS else [1]
    first, *others = [_times(partial(factors[:cut]), partial(factors[cut:])) for cut in cuts]
    return first.joined(*others)
