"""Work a paper's lines again, from the values that a student wrote down."""

import math
from collections.abc import Container, Iterator, Mapping
from functools import lru_cache, partial
from typing import NamedTuple

from nnctl.classroom.marking.rounding import Habit, Precision, Range, possible_range
from nnctl.classroom.paper import is_new_weight
from nnctl.formula.expression import Expr, Symbol
from nnctl.formula.ref import Ref

# Rounding excuses at most this many units of the last place, and this share of the value.
_MOST_UNITS = 100
_MOST_SHARE = 0.06
_FEWEST_PLACES = 2
_FEWEST_SIGNIFICANT = 3
# A sum this small is a tie on paper, as in the engine.
TIE = 1e-14
_REMEMBERED_LINES = 4096
_MEAN_SQUARES = ("v", "v̂")


class Written(NamedTuple):
    value: float
    unit: float  # one in the last typed place
    likely_unit: float  # smaller, where trailing zeros seem to have been dropped

    @property
    def places(self) -> int:
        return round(-math.log10(self.unit))

    @property
    def significant(self) -> int:
        return len(str(round(abs(self.value) / self.unit)))

    def agrees(self, value: float, precision: float) -> bool:
        return abs(self.value - value) <= self.unit / 2 + precision * abs(value) + TIE


@lru_cache(_REMEMBERED_LINES)
def needs(formula: Expr) -> frozenset[str]:
    return frozenset(symbol.name for symbol in formula.symbols())


@lru_cache(_REMEMBERED_LINES)
def _line_range(formula: Expr, inputs: tuple[tuple[str, Range], ...], kept: Precision) -> Range:
    """Remembered, since most lines are the same under every mistake."""
    return possible_range(formula, dict(inputs), kept)


class Reworking:
    """A line uses the student's own earlier values, and works out those that are not written.

    Where the formulas were written for another variant, `numbers` replace those in them.
    """

    def __init__(
        self,
        formulas: Mapping[str, Expr],
        written: Mapping[str, Written],
        refs: Mapping[str, Ref],
        numbers: Mapping[str, float] = {},
    ) -> None:
        self.formulas = formulas
        self.refs = refs
        self.written = written
        self.numbers = numbers
        # For each way of rounding: the lines' results, and the values carried on from them.
        self._points: dict[Habit | None, tuple[dict[str, float], dict[str, float]]] = {}
        self._ranges: dict[Precision, tuple[dict[str, Range], dict[str, Range]]] = {}

    def result(self, key: str, habit: Habit | None = None) -> float:
        """What the line gives exactly, or for someone with this habit."""
        if habit not in self._points:
            self._points[habit] = {}, dict(self.numbers)
        results, carried = self._points[habit]
        if key not in results:
            for line in self._in_order(key, results, self.written):
                results[line] = self._work(line, carried, habit)
                carried[line] = self._rounded(line, habit, results[line])
        return results[key]

    def _work(self, line: str, carried: dict[str, float], habit: Habit | None) -> float:
        formula = self.formulas[line]
        for name in needs(formula):
            if name in self.written:
                carried[name] = self.written[name].value
        rounds_each = habit and habit.every_operation
        each_operation = partial(self._rounded, line, habit) if rounds_each else float
        try:
            return formula.evaluate(carried, each_operation)
        except (ArithmeticError, ValueError):  # such as the logarithm of a value rounded to 0
            return math.nan

    def _rounded(self, line: str, habit: Habit | None, value: float) -> float:
        ref = self.refs.get(line)
        if abs(value) < TIE and ref and ref.role == "net" and _is_forward(ref):
            return 0.0
        return habit.round(value, backward=not _is_forward(ref)) if habit else value

    def _right(self, symbol: Symbol) -> float:
        return self.numbers.get(symbol.name, symbol.value)

    def value(self, symbol: Symbol) -> float:
        """What the student has for it: written, worked out from what is written, or given."""
        if symbol.name in self.written:
            return self.written[symbol.name].value
        return self.result(symbol.name) if symbol.name in self.formulas else self._right(symbol)

    def operands(self, key: str) -> list[tuple[float, float]]:
        """Each value that the line uses: the student's, and the right one."""
        return [(self.value(each), self._right(each)) for each in self.formulas[key].symbols()]

    def result_range(self, key: str, precision: Precision) -> Range:
        """All that the line may give, when anything on the way may be rounded."""
        if precision not in self._ranges:
            givens = {name: Range(value, value) for name, value in self.numbers.items()}
            self._ranges[precision] = {}, givens
        results, carried = self._ranges[precision]
        for line in self._in_order(key, results):
            formula = self.formulas[line]
            for name in needs(formula) & self.written.keys():
                carried[name] = _behind(self.written[name], results.get(name))
            # An optimiser's mean square is tiny and goes under a root, so it keeps its digits.
            is_tiny = line in self.refs and self.refs[line].detail in _MEAN_SQUARES
            kept = precision._replace(significant=True) if is_tiny else precision
            inputs = tuple((name, carried[name]) for name in needs(formula) if name in carried)
            results[line] = _line_range(formula, inputs, kept)
            carried[line] = kept.widened(results[line])
        return results[key]

    def _in_order(
        self, key: str, done: Container[str], known: Container[str] = ()
    ) -> Iterator[str]:
        """The lines to work next, each of which the caller adds to `done`.

        Without recursion, which a long range of steps would exhaust.
        """
        pending = [key]
        while key not in done:
            line = pending[-1]
            for name in needs(self.formulas[line]):
                if name in self.formulas and name not in done and name not in known:
                    pending.append(name)
            if pending[-1] == line:  # it waits for nothing
                pending.pop()
                if line not in done:
                    yield line

    def allowance(self, key: str, answer: Written, precision: float) -> float | None:
        """How wide a range of rounded work takes in this answer; None if no rounding gives it."""
        exact = self.result(key)
        if answer.agrees(exact, precision):
            return 0.0
        size = abs(exact)
        if key in self.refs and is_new_weight(self.refs[key]):
            # A new weight near 0 still has all the rounding error of its update.
            size = max(size, abs(exact - self._start_of(key)))
        share = max(2 * answer.unit, _MOST_SHARE * size)
        if not abs(answer.value - exact) <= min(_MOST_UNITS * answer.unit, share):
            return None
        for kept in (
            Precision(max(answer.places, _FEWEST_PLACES)),
            Precision(max(answer.significant, _FEWEST_SIGNIFICANT), significant=True),
        ):
            span = self.result_range(key, kept)
            if span.distance(answer.value) <= answer.unit / 2 + precision * abs(exact) + TIE:
                return span.high - span.low
        return None

    def _start_of(self, key: str) -> float:
        """The old weight, which the line of a new one begins with."""
        return self._right(next(self.formulas[key].symbols()))

    def ancestors(self, key: str) -> set[str]:
        """The lines and givens that it depends on, back to the nearest written values."""
        found: set[str] = set()
        pending = [key]
        while pending:
            new = needs(self.formulas[pending.pop()]) - found
            found |= new
            pending += [name for name in new if name in self.formulas and name not in self.written]
        return found


def _is_forward(ref: Ref | None) -> bool:
    """Before the update, or again after it."""
    return ref is not None and ref.role != "parameter" and ref.stage in ("value", "new")


def _behind(written: Written, derived: Range | None) -> Range:
    """What the student may have carried on: the written value, or more digits of it."""
    own = Range(written.value, written.value)
    half = written.unit / 2
    if derived is None or not derived.distance(written.value) <= half:
        half = written.likely_unit / 2
        return Range(written.value - half, written.value + half)
    return own.joined(Range(max(derived.low, own.low - half), min(derived.high, own.high + half)))
