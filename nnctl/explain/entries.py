"""Single entries of a step's arrays: their lines, which one to show, and sums cut short."""

import copy
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from nnctl.explain.after_update import output_after_lines
from nnctl.explain.backward import Gradients
from nnctl.explain.inputs import scaling_equations
from nnctl.explain.symbols import Symbols
from nnctl.explain.updates import gradient_equation, update_equations
from nnctl.explain.working import held
from nnctl.formula.expression import Equation, Expr, Sum, Symbol
from nnctl.formula.ref import Ref

# A 3×3 window on three channels, with its bias, is still written whole.
_MOST_TERMS = 32
_LARGEST_TERMS = 8
_CANDIDATES = 12
_REST = "rest"


def lines_of(symbols: Symbols, ref: Ref) -> list[Equation]:
    """What works out this entry. A gradient's lines are held against the engine's numbers."""
    if (ref.role, ref.stage) == ("out", "new"):
        return output_after_lines(symbols, ref)
    if ref.stage in ("update", "new"):
        *to_update, new = update_equations(symbols, ref.at("value"))
        return to_update if ref.stage == "update" else [*to_update, new]
    if ref.stage == "gradient":
        return held(_gradient_lines(symbols, ref.at("value")), symbols.trace)
    if symbols.sheet.quantity_of(ref).formula:
        return [symbols.sheet.line(ref)]
    given = symbols.sheet[ref]
    return scaling_lines(symbols, ref) or [Equation(given, given)]


def _gradient_lines(symbols: Symbols, ref: Ref) -> list[Equation]:
    if ref.role == "parameter":
        return [gradient_equation(symbols, ref)]
    gradients = symbols.kept(Gradients)
    return [*gradients.lines_into_wholes(ref), gradients.line(ref)]


def scaling_lines(symbols: Symbols, ref: Ref) -> list[Equation]:
    """How an input or a target came from its cell."""
    if ref.role not in ("input", "target") or ref.sample is None:
        return []
    lines = scaling_equations(symbols, ref.sample)
    return [line for line in lines if line.left.identity[:5] == ref[:5]]


def once_each(lines: Iterable[Equation]) -> list[Equation]:
    return list({line.left.name: line for line in lines}.values())


def telling(symbols: Symbols, refs: Sequence[Ref], sizes: Sequence[float], last: Ref | None) -> Ref:
    """The entry that shows most: not a zero, and with the most terms that are not zeros.

    Among equals it is the one at the place of the `last`, so that a reader follows one cell.
    """

    def follows(index: int) -> bool:
        return last is not None and refs[index].place == last.place

    def merit(index: int) -> tuple[bool, int, bool]:
        used = lines_of(symbols, refs[index])[-1].right.symbols()
        return sizes[index] != 0, sum(each.value != 0 for each in used), follows(index)

    largest = np.argsort(-np.abs(sizes), stable=True)[:_CANDIDATES].tolist()
    candidates = [*largest, len(refs) // 2, *filter(follows, range(len(refs)))]
    return refs[max(candidates, key=merit)]


def shortened(lines: Iterable[Equation]) -> Iterator[Equation]:
    """A long sum keeps its largest terms, in their order, and the others become `rest`."""
    for line in lines:
        yield line._replace(right=_shortened(line.right))


def _shortened(expr: Expr) -> Expr:
    parts = list(expr.parts)
    if isinstance(expr, Sum) and len(parts) > _MOST_TERMS:
        terms = np.array([part.evaluate() for part in parts])
        order = np.argsort(-np.abs(terms), stable=True)
        parts = [parts[index] for index in sorted(order[:_LARGEST_TERMS])]
        parts.append(Symbol(_REST, terms[order[_LARGEST_TERMS:]].sum()))
    new_parts = tuple(map(_shortened, parts))
    if new_parts == expr.parts:
        return expr
    changed = copy.copy(expr)
    changed.parts = new_parts
    return changed


def is_cut_short(line: Equation) -> bool:
    return any(symbol.base == _REST for symbol in line.right.symbols())
