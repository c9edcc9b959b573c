"""The steps that a student is asked to work, as one chain of named lines."""

import math
import re
from collections.abc import Callable, Container, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from nnctl.arrays import Array
from nnctl.errors import UserError, quoted
from nnctl.explain.array_values import ArrayValues
from nnctl.explain.backward import long_way_equations, side_equations
from nnctl.explain.matrix_values import MatrixValues, Table
from nnctl.explain.matrix_working import MatrixWorking
from nnctl.explain.symbols import Symbols
from nnctl.explain.trace import Trace
from nnctl.explain.values import StepValues
from nnctl.explain.working import is_small, write_out
from nnctl.formula.expression import Call, Constant, Equation, Expr, Given, Symbol
from nnctl.formula.ref import Index, Ref, Stage
from nnctl.wording import phrase

_WITH_STEP = re.compile(r"(.*?)\s*[@＠]\s*([0-9]{1,9})\s*")
_AFTER = " after"
_LOSS = Ref("loss")
_LEARNING: tuple[Stage, ...] = ("gradient", "update", "new")


def substituted(expr: Expr, change: Callable[[Symbol], Expr]) -> Expr:
    if isinstance(expr, Symbol):
        return change(expr)
    if not expr.parts:
        return expr
    return expr.with_parts([substituted(part, change) for part in expr.parts])


def _outline(expr: Expr, numbers: dict[str, float]) -> object:
    """A formula without its symbols' values, which go into `numbers`."""
    if isinstance(expr, Symbol):
        numbers[expr.name] = expr.value
        return expr.name
    if isinstance(expr, Constant):
        return expr.value
    operation = expr.name if isinstance(expr, Call) else type(expr)
    return operation, *[_outline(part, numbers) for part in expr.parts]


@lru_cache(4096)
def split_step(typed: str) -> tuple[str, int | None]:
    """w1+@3 → w1+ and 3"""
    match = _WITH_STEP.fullmatch(typed)
    return (match[1], int(match[2])) if match else (typed, None)


def is_new_weight(ref: Ref) -> bool:
    return ref.role == "parameter" and ref.stage == "new"


def _after_their_needs(lines: dict[str, Equation]) -> dict[str, Equation]:
    """The answer key goes array by array, but a recurrent layer's arrays need each other."""
    ordered: dict[str, Equation] = {}
    pending = list(reversed(lines))
    while pending:
        name = pending[-1]
        used = () if name in ordered else (each.name for each in lines[name].right.symbols())
        if waiting := [each for each in used if each in lines and each not in ordered]:
            pending += reversed(waiting)
        else:
            ordered.setdefault(pending.pop(), lines[name])
    return ordered


class Entry(NamedTuple):
    """A place in a matrix. The value under `key` is `sign` times the number there."""

    key: str
    sign: int = 1
    row: int = 0
    column: int = 0


class Outline(NamedTuple):
    """The variants of a class mostly have the same `lines`, and differ in their `numbers`."""

    lines: object
    numbers: dict[str, float]  # of each symbol that a line uses


class Paper:
    """A value's key is its name, and over several steps its name and step, as in w1+@3.

    Lines are worked and marked as single values. A question is what a student is asked for: one
    of those values or, where they go by arrays, a matrix of them. What a key means is in its `ref`.
    """

    def __init__(self, traces: Sequence[Trace]) -> None:
        self.steps = {trace.step: Symbols(trace) for trace in traces}
        self.first = traces[0].step
        self.config = traces[0].run.config
        # The engine's own error, relative to a value.
        self.precision = 1e-12 if traces[0].network.dtype == "float64" else 1e-5
        self.is_written_out = all(map(is_small, traces))
        self.has_neurons = traces[0].has_neurons
        self._singles: dict[int, StepValues | ArrayValues] = {
            step: symbols.values if self.has_neurons else ArrayValues(symbols)
            for step, symbols in self.steps.items()
        }
        self.matrices: dict[int, MatrixValues] = {
            step: values if isinstance(values, ArrayValues) else MatrixValues(self.steps[step])
            for step, values in self._singles.items()
            if traces[0].is_in_arrays
        }
        # Reading a name is slow, and the same few are read again and again.
        self._refs: dict[str, Ref] = {}
        self._found: dict[str, str | None] = {}
        self._entries: dict[str, list[Entry]] = {}
        self._expected: dict[str, float] = {}

    def values(self, step: int) -> StepValues | MatrixValues:
        """By the names that a student may use."""
        return self.matrices[step] if self.matrices else self._singles[step]

    def ref(self, key: str) -> Ref:
        """Of a single value that may be asked for, with its step."""
        if key not in self._refs:
            name, step = self.parts(key)
            self._refs[key] = self._singles[step].ref(name).in_step(step)
        return self._refs[key]

    def key_of(self, ref: Ref) -> str:
        symbols = self.steps[ref.step]
        own = ref._replace(step=0)
        symbol = symbols.gradient(own) if own.stage == "gradient" else symbols.symbol(own, 0)
        return self.key(symbol.name, ref.step)

    def key(self, name: str, step: int) -> str:
        return name if len(self.steps) == 1 else f"{name}@{step}"

    def parts(self, key: str) -> tuple[str, int]:
        name, step = split_step(key)
        return name, step or self.first

    def find(self, typed: str) -> str | None:
        if typed not in self._found:
            self._found[typed] = self._find(typed)
        return self._found[typed]

    def _find(self, typed: str) -> str | None:
        name, step = split_step(typed)
        if step is None and len(self.steps) > 1:
            return None
        values = self._singles.get(self.first if step is None else step)
        if values is None or name not in values:
            return None
        return self.key(values.canonical(name), step or self.first)

    def question(self, typed: str) -> str | None:
        name, step = split_step(typed)
        if step is None and len(self.steps) == 1:
            step = self.first
        if step is None or step not in self.matrices:
            return self.find(typed)
        values = self.matrices[step]
        if matrix := values.find(name):
            return self.key(matrix, step)
        if entry := values.find_entry(name):
            return self.key(values.entry_name(*entry), step)
        return self.find(typed) if values.is_scalar(name) else None

    def entries(self, question: str) -> list[Entry]:
        """The single values that answer it, row by row."""
        if not self.matrices:
            return [Entry(question)]
        if question not in self._entries:
            self._entries[question] = self._entries_of(question)
        return self._entries[question]

    def _entries_of(self, question: str) -> list[Entry]:
        name, step = self.parts(question)
        values = self.matrices[step]
        if name in values.tables:
            places = values.tables[name].places
        elif entry := values.find_entry(name):
            name, row, column = entry
            places = [(row, column)]
        else:
            return [Entry(question)]
        table = values.tables[name]
        return [Entry(self.key(table.scalar(*each), step), table.sign, *each) for each in places]

    def table(self, question: str) -> Table | None:
        name, step = self.parts(question)
        return self.matrices[step].tables.get(name) if self.matrices else None

    def matrix(self, question: str) -> Array | None:
        """The right one, if the question is a matrix. A larger array is folded into rows."""
        table = self.table(question)
        return None if table is None else table.values

    def shape(self, question: str) -> Index:
        table = self.table(question)
        return () if table is None else table.shape

    def entry_name(self, question: str, row: int, column: int) -> str:
        """A single value is its own entry."""
        if self.matrix(question) is None:
            return question
        name, step = self.parts(question)
        return self.key(self.matrices[step].entry_name(name, row, column), step)

    def owner(self, key: str) -> str:
        """The matrix that has this value, or else the value itself."""
        name, step = self.parts(key)
        owners = self.matrices[step].owners if self.matrices else {}
        return self.key(owners[name][0], step) if name in owners else key

    def position(self, question: str) -> int:
        return self.in_working_order(self.entries(question)[0].key)

    @cached_property
    def printed_lines(self) -> dict[str, Equation]:
        """The answer key's lines, by question."""
        if not self.is_written_out:
            return {}
        by_matrices = self.matrices and self.has_neurons
        return {
            self.key(line.left.name, step): line
            for step, symbols in self.steps.items()
            for line in (MatrixWorking(symbols).write_out() if by_matrices else write_out(symbols))
        }

    def line(self, question: str) -> Equation | None:
        """An array with no line of its own is shown by that of its first entry."""
        if self.matrices and self.has_neurons and question in self.printed_lines:
            return self.printed_lines[question]
        entries = self.entries(question)
        return self.equation(entries[0].key) if len(entries) == 1 or not self.has_neurons else None

    def require(self, typed: str, place: str) -> str:
        question = self.question(typed)
        if question is not None:
            return question
        name, step = split_step(typed)
        self.values(step if step and step in self.steps else self.first).require(name, place)
        cause = phrase("{name} does not name one of the steps being checked", name=quoted(typed))
        hint = phrase(
            "Write it as {name}@{first}, with a step from {first} to {last}, or change --step.",
            name=name,
            first=self.first,
            last=max(self.steps),
        )
        raise UserError(cause, hint, place)

    def expected(self, key: str) -> float:
        if key not in self._expected:
            name, step = self.parts(key)
            self._expected[key] = self._singles[step][name]
        return self._expected[key]

    def unchanged(self, key: str) -> float | None:
        """What the value would be if the step had learnt nothing."""
        ref = self.ref(key)
        symbols = self.steps[ref.step]
        if is_new_weight(ref):
            return symbols.read(symbols.trace.before, ref)
        if self.is_decision(key):  # it is exact, so no rounding can hide a change
            return None
        if ref.stage == "new":
            return symbols.output[ref.place].value if ref.role == "out" else symbols.trace.loss
        return 0.0 if ref.stage in _LEARNING else None

    def is_delta(self, key: str) -> bool:
        """Whether it is a neuron's δ, whose sign books differ on."""
        ref = self.ref(key)
        return self.has_neurons and (ref.role, ref.stage, ref.detail) == ("net", "gradient", "")

    def is_decision(self, key: str) -> bool:
        """Whether it is the output of a unit that has only two, as a perceptron has."""
        ref = self.ref(key)
        if ref.role != "out" or ref.stage not in ("value", "new"):
            return False
        return self.steps[ref.step].sheet.by_layer[ref.node].node.layer.activation.discrete

    def related(self, key: str) -> list[str]:
        """A unit's net and output are related; so are a weight's gradient, update and new value."""
        ref = self.ref(key)
        symbols = self.steps[ref.step]
        keys = []
        if ref.role == "parameter" and symbols.sheet.quantity_of(ref).gradient is not None:
            keys = [self.key_of(ref.at(stage)) for stage in _LEARNING]
        elif ref.role in ("net", "out") and ref.stage == "value":
            pair = [ref._replace(role="net"), ref._replace(role="out")]
            keys = [self.key_of(each) for each in pair if each.array in symbols.sheet.quantities]
        elif ref._replace(step=0) == _LOSS:
            keys = [self.key("loss_after", ref.step)]
        return [each for each in map(self.find, keys) if each and each != key]

    def takes_no_work(self, value: float) -> bool:
        """Whether it is 0, 1 or a number on the sheet, with either sign."""
        return any(math.isclose(abs(value), size) for size in self._sizes_on_sheet)

    @cached_property
    def given_arrays(self) -> list[list[float]]:
        """Each in reading order."""
        return [
            table.values.ravel().tolist()
            for step, values in self.matrices.items()
            for table in values.tables.values()
            if self.key(table.scalar(0, 0), step) not in self.formulas
        ]

    @cached_property
    def _sizes_on_sheet(self) -> set[float]:
        sizes = {0.0, 1.0}
        for key, formula in self.formulas.items():
            # A later step's weights are not given, but worked out in the step before.
            line = self.equation(key)
            for symbol, linked in zip(
                line.right.symbols() if line else (), formula.symbols(), strict=False
            ):
                if isinstance(symbol, Given) and linked.name not in self.formulas:
                    sizes.add(abs(symbol.value))
        return sizes

    @cached_property
    def equations(self) -> dict[int, dict[str, Equation]]:
        """Each step's lines by name: the scalar answer key's, and then those it leaves out."""
        if not self.is_written_out:
            return {}
        equations: dict[int, dict[str, Equation]] = {}
        for step, symbols in self.steps.items():
            equations[step] = {}
            for line in [*write_out(symbols), *side_equations(symbols)]:
                equations[step].setdefault(line.left.name, line)
            if not self.has_neurons:
                equations[step] = _after_their_needs(equations[step])
        return equations

    def equation(self, key: str) -> Equation | None:
        name, step = self.parts(key)
        return self.equations.get(step, {}).get(name)

    @cached_property
    def formulas(self) -> dict[str, Expr]:
        """Every line by key, in working order, with symbols that name other keys."""
        return {key: self.linked(line.right, step) for key, (step, line) in self._lines.items()}

    @cached_property
    def outline(self) -> Outline:
        numbers: dict[str, float] = {}
        lines = tuple((key, _outline(line, numbers)) for key, line in self.formulas.items())
        return Outline(lines, numbers)

    @cached_property
    def _lines(self) -> dict[str, tuple[int, Equation]]:
        return {
            self.key(line.left.name, step): (step, line)
            for step, lines in self.equations.items()
            for line in [*lines.values(), *self._after_update(step, lines)]
        }

    @cached_property
    def refs(self) -> dict[str, Ref]:
        """What each line works out. A setting such as η has none."""
        return {
            key: line.left.ref.in_step(step)
            for key, (step, line) in self._lines.items()
            if line.left.ref
        }

    @cached_property
    def _keys(self) -> dict[Ref, str]:
        return {ref: key for key, ref in self.refs.items()}

    @cached_property
    def long_way(self) -> dict[str, Expr]:
        """Lines by key for one who finds the loss from its shares, and δ from ∂L/∂out."""
        formulas: dict[str, Expr] = {}
        if not self.has_neurons:  # its lines go through ∂L/∂out already
            return formulas
        for step, lines in self.equations.items():
            for line in long_way_equations(self.steps[step]):
                if line.left.name in lines:
                    formulas[self.key(line.left.name, step)] = self.linked(line.right, step)
        return formulas

    @cached_property
    def side_keys(self) -> dict[str, list[str]]:
        """For a line, the values that only the long way to it uses."""
        side_keys = {}
        for key, formula in self.long_way.items():
            usual = {symbol.name for symbol in self.formulas[key].symbols()}
            side_keys[key] = [each.name for each in formula.symbols() if each.name not in usual]
        return side_keys

    def detours(self, written: Container[str]) -> dict[str, Expr]:
        """The long way, for the lines whose side values a student has written."""
        return {
            key: self.long_way[key]
            for key, sides in self.side_keys.items()
            if any(side in written for side in sides)
        }

    @cached_property
    def order(self) -> dict[str, int]:
        """A side value comes just before the line that may follow from it."""
        order: dict[str, int] = {}
        for key in self.formulas:
            for each in [*self.side_keys.get(key, []), key]:
                order.setdefault(each, len(order))
        return order

    def take_names_from(self, other: "Paper") -> None:
        """A variant of the same network, in which each name means the same."""
        self._refs = other._refs
        self._found = other._found
        self._entries = other._entries

    def take_order_from(self, other: "Paper") -> None:
        """A variant with the same lines, which saves writing this one's the long way."""
        self.side_keys = other.side_keys
        self.order = other.order

    def in_working_order(self, key: str) -> int:
        """Givens have no line, and come first."""
        return self.order.get(key, -1)

    def linked(self, expr: Expr, step: int) -> Expr:
        """A later step starts from what the one before it ended with."""
        if len(self.steps) == 1:
            return expr

        def link(symbol: Symbol) -> Symbol:
            key = self.key(symbol.name, step)
            if symbol.ref:
                key = self.source(key, symbol.ref._replace(step=step + symbol.ref.step))
            return Symbol(symbol.base, symbol.value, name=key)

        return substituted(expr, link)

    def source(self, key: str, ref: Ref) -> str:
        """The key of the line that works this value out, which may be in the step before."""
        if (ref.role, ref.stage) == ("parameter", "value"):
            ref = ref._replace(stage="new", step=ref.step - 1)
        return self._keys.get(ref, key)

    def _after_update(self, step: int, lines: dict[str, Equation]) -> Iterator[Equation]:
        """The forward pass once more, with the new weights."""
        lefts = {line.left.ref: line.left for line in lines.values()}
        symbols = self.steps[step]
        if not symbols.trace.learns:
            return
        outputs = [ref for ref in lefts if ref and ref.array == symbols.output.ref]
        waiting = {ref for ref in outputs if ref.stage == "value"}
        if _LOSS in lefts and symbols.trace.network.backpropagates:
            waiting.add(_LOSS)
        again: dict[str, Symbol] = {}

        def renamed(symbol: Symbol) -> Symbol:
            if symbol.ref and symbol.ref.role == "parameter":
                return lefts.get(symbol.ref.at("new"), symbol)
            return again.get(symbol.name, symbol)

        for left, right, _ in lines.values():
            name = "loss_after" if left.ref == _LOSS else left.name + _AFTER
            if left.ref and left.ref.role == "out" and left.ref in waiting:
                name = symbols.symbol(left.ref.at("new"), 0).name
            later = Symbol(left.base, left.value, name=name)
            later.ref = left.ref and left.ref.at("new")
            yield Equation(later, substituted(right, renamed))
            again[left.name] = later
            waiting -= {left.ref}
            if not waiting:
                return
