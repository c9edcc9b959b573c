"""Whether a variant is a fair question."""

import hashlib
import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from nnctl.arrays import Array
from nnctl.classroom.assignment import Assignment
from nnctl.classroom.exercises.character import Character, Off, by_unit
from nnctl.classroom.exercises.methods import Methods
from nnctl.classroom.marking.answers import Script, read_answer
from nnctl.classroom.marking.reworking import Reworking, Written
from nnctl.classroom.marking.rounding import Precision
from nnctl.classroom.marking.scripts import Marker
from nnctl.classroom.paper import Paper
from nnctl.explain.symbols import Symbols
from nnctl.formula.ref import Ref
from nnctl.layers.activations import Activation
from nnctl.wording import phrase

# A change is visible from so many units of the last place asked for.
_VISIBLE_UNITS = 3
# An output within this share of its range from either end is saturated.
_SATURATED = 0.02
# A mistake's value is ample evidence for it where each rival value has this many units of room.
_AMPLE_UNITS = 60
# No rounding moves an answer by so many units.
_GLARING_UNITS = 300
# A mistake's id, and which of its forms
Form = tuple[str, int]


class Flaw(NamedTuple):
    reason: str
    cure: str


class Slip(NamedTuple):
    """The answers of someone who makes one mistake."""

    description: str
    answers: dict[str, float]


class Screen:
    """`template` has the point that this paper is to keep."""

    def __init__(self, paper: Paper, template: "Screen | None" = None) -> None:
        self.paper = paper
        self.template = template
        self.methods: Methods = template.methods if template else Methods()
        self.character = Character(paper)
        self.points: dict[str, float] = template.points if template else _asked_values(paper)
        self.entries = {question: paper.entries(question) for question in self.points}
        keys = [entry.key for entries in self.entries.values() for entry in entries]
        self.right = {key: paper.expected(key) for key in keys}
        self._plain_flaws: dict[int, Flaw | None] = {}
        # By a value's key and the places asked for: what the mistakes give for it.
        self._slipped: dict[tuple[str, int], set[float]] = {}

    def right_answer(self, question: str, digits: int) -> str:
        return self._written(question, self.right, digits)

    def _written(self, question: str, values: dict[str, float], digits: int) -> str:
        """As a student would write it."""
        rows: dict[int, list[str]] = {}
        for entry in self.entries[question]:
            value = Precision(digits).round(entry.sign * values[entry.key])
            rows.setdefault(entry.row, []).append(f"{value + 0.0:.{digits}f}")  # 0, and not -0
        text = "; ".join(", ".join(row) for row in rows.values())
        return text if self.paper.matrix(question) is None else f"[{text}]"

    @cached_property
    def givens(self) -> str:
        """A digest of the numbers that the student is given."""
        traces = [symbols.trace for symbols in self.paper.steps.values()]
        arrays = [traces[0].before]
        for trace in traces:
            arrays += [trace.batch.input_rows, trace.batch.targets]
        numbers = [(array + 0.0).ravel().tolist() for array in arrays]  # adding 0 turns -0 into 0
        return hashlib.sha256(repr(numbers).encode()).hexdigest()[:16]

    @cached_property
    def slips(self) -> dict[Form, Slip]:
        """The mistakes that change an asked value at all."""
        forms: Counter[str] = Counter()
        found = {}
        for mistake, answers in self.methods.answers(self.paper, self.right):
            forms[mistake.id] += 1
            if not all(_is_same(answers[key], self.right[key]) for key in answers):
                found[mistake.id, forms[mistake.id]] = Slip(mistake.description, answers)
        return found

    @cached_property
    def dead_units(self) -> dict[str, Off]:
        """Those that pass no gradient for a whole step."""
        off = self.character.off
        return {unit: when for unit, when in off.items() if when >= Off.FOR_A_STEP}

    @cached_property
    def unit_flaw(self) -> Flaw | None:
        meant_dead = self.template.dead_units if self.template else {}
        for unit, when in meant_dead.items():
            if self.character.off[unit] != when:
                return _switched_on(unit)
        for symbols in self.paper.steps.values():
            flaws = _array_flaws(symbols, meant_dead)
            if self.paper.has_neurons:
                flaws = _unit_flaws(symbols, map(self.paper.ref, self.right), meant_dead)
            for flaw in flaws:
                return flaw
        if self.character.ties and not (self.template and self.template.character.ties):
            reason = phrase("{name} is a tie", name=self.character.ties[0])
            return Flaw(reason, phrase("Set the template's numbers further apart."))
        return None

    def lost_point(self) -> Flaw | None:
        if self.template is None:
            return None
        for unit, when in self.template.character.off.items():
            if self.character.off[unit] < when:
                return _switched_on(unit)
        return None

    def flaw(self, digits: int, must_show: Collection[Form]) -> Flaw | None:
        """The cheapest tests come first."""
        return self.plain_flaw(digits) or self._hidden_mistake(digits, must_show)

    def plain_flaw(self, digits: int) -> Flaw | None:
        """One that shows without working any mistake."""
        if digits not in self._plain_flaws:
            self._plain_flaws[digits] = self.unit_flaw or self._unmoved(digits)
        return self._plain_flaws[digits]

    def _starting_value(self, key: str) -> float | None:
        name, _ = self.paper.parts(key)
        return self.paper.unchanged(self.paper.key(name, self.paper.first))

    @cached_property
    def moves(self) -> dict[str, float]:
        """For each question about learning: how far its answer is from no update."""
        moves = {}
        for question, entries in self.entries.items():
            starts = {entry.key: self._starting_value(entry.key) for entry in entries}
            sizes = [abs(self.right[key] - at) for key, at in starts.items() if at is not None]
            if sizes:
                moves[question] = max(sizes)
        return moves

    @cached_property
    def marker(self) -> Marker:
        return Marker(Assignment.of_step(self.paper), self.points)

    def _script(self, values: dict[str, float], digits: int) -> Script:
        return Script(
            [read_answer(each, self._written(each, values, digits)) for each in self.points]
        )

    def is_named(self, form: Form, digits: int) -> bool:
        """Whether a student who makes this mistake is told which it is."""
        if form not in self.slips:
            return True
        answers = self.slips[form].answers
        if not all(map(math.isfinite, answers.values())) or self._stands_apart(answers, digits):
            return True
        marks = self.marker.mark(self._script(answers, digits)).marks
        return any(each.id == form[0] for mark in marks for each in mark.diagnoses)

    @cached_property
    def _in_order(self) -> list[str]:
        if self.template:
            return self.template._in_order
        return sorted(self.right, key=self.paper.in_working_order)

    def _first_changed(self, answers: dict[str, float]) -> str:
        return next(key for key in self._in_order if not _is_same(answers[key], self.right[key]))

    def _stands_apart(self, answers: dict[str, float], digits: int) -> bool:
        """Whether the marker, which is slow, need not be asked."""
        key = self._first_changed(answers)
        right = self.right[key]
        room = max(abs(right) / 5, 2 * abs(answers[key] - right))
        if (key, digits) not in self._slipped:
            values = {round(slip.answers[key], digits) for slip in self.slips.values()}
            self._slipped[key, digits] = values
        rivals = sum(abs(value - right) <= room for value in self._slipped[key, digits])
        return room >= rivals * _AMPLE_UNITS * 10.0**-digits

    def _unmoved(self, digits: int) -> Flaw | None:
        visible = _VISIBLE_UNITS * 10.0**-digits
        template = self.template
        for question, move in self.moves.items():
            # That nothing moves behind a unit that is off is the point of such a question.
            is_meant = template and template.dead_units and move == template.moves[question] == 0
            if move < visible and not is_meant:
                return _no_update(question)
        # Over several steps, a weight may have moved from its start, and not in the last step.
        if len(self.paper.steps) == 1:
            return None
        for mark in self.marker.mark(self._script(self.right, digits)).marks:
            if not mark.correct:
                return _no_update(mark.answer.name)
        return None

    def _hidden_mistake(self, digits: int, must_show: Collection[Form]) -> Flaw | None:
        for form in sorted({*must_show, *self.slips}):
            if form not in self.slips or not self._shows(self.slips[form], digits):
                reason = phrase("the mistake {id} does not show in the answers", id=form[0])
                cure = phrase("Ask for more values in exercise.ask, or raise the learning rate.")
                return Flaw(reason, cure)
        return None

    def _shows(self, slip: Slip, digits: int) -> bool:
        """Whether one of its answers is beyond any rounding that the marker allows."""
        if not all(map(math.isfinite, slip.answers.values())):
            return True
        unit = 10.0**-digits
        first = self._first_changed(slip.answers)
        if abs(slip.answers[first] - self.right[first]) > _GLARING_UNITS * unit:
            return True
        written = {
            key: Written(round(value, digits), unit, unit) for key, value in slip.answers.items()
        }
        reworking = Reworking(self.paper.formulas, written, self.paper.refs)
        return any(
            abs(answer.value - self.right[key]) >= _VISIBLE_UNITS * unit
            and reworking.allowance(key, answer, self.paper.precision) is None
            for key, answer in written.items()
        )

    def mistaken_values(self, key: str, digits: int) -> list[tuple[float, str]]:
        """Each visibly wrong value that mistakes give, with their descriptions."""
        found: dict[float, list[str]] = {}
        for description, answers in self.slips.values():
            if _VISIBLE_UNITS * 10.0**-digits <= abs(answers[key] - self.right[key]) < math.inf:
                found.setdefault(round(answers[key], digits), []).append(description)
        return [(value, " ".join(dict.fromkeys(texts))) for value, texts in found.items()]

    def tolerance(self, key: str, digits: int) -> float:
        """What rounding each line allows, but at most halfway to a mistake or to no update."""
        right = self.right[key]
        unit = 10.0**-digits
        span = Reworking(self.paper.formulas, {}, self.paper.refs).result_range(
            key, Precision(digits)
        )
        allowed = max(right - span.low, span.high - right) + unit / 2
        rivals = [value for value, _ in self.mistaken_values(key, digits)]
        if (start := self._starting_value(key)) is not None:
            rivals.append(start)
        return max(unit, min([allowed, *(abs(rival - right) / 2 for rival in rivals)]))


def _asked_values(paper: Paper) -> dict[str, float]:
    assignment = Assignment.of_step(paper)
    return assignment.asked_of(assignment.topics[-1])


def _is_same(first: float, second: float) -> bool:
    return math.isclose(first, second, rel_tol=1e-11, abs_tol=1e-13)


def _no_update(key: str) -> Flaw:
    reason = phrase("{name} cannot be told from no update", name=key)
    cure = phrase("Raise the learning rate, or ask for a value that is not frozen or fed by a 0.")
    return Flaw(reason, cure)


def _switched_on(unit: str) -> Flaw:
    reason = phrase("{unit} does not stay off", unit=unit)
    return Flaw(reason, phrase("Make its net in the template more negative."))


def _array_flaws(symbols: Symbols, meant_dead: Collection[str]) -> Iterator[Flaw]:
    """A net on a corner has no slope that books agree on, unless it has nothing to add up."""
    for sheet in symbols.sheet.by_layer.values():
        activation = sheet.node.layer.activation
        if activation.discrete or (activation.has_corner and symbols.trace.has_gradients):
            for place in np.argwhere(sheet.net.values == 0).tolist():
                left, right, _ = sheet.net.line(tuple(place))
                if right.size() > 0:
                    cure = phrase("Give the template's weights or bias one more decimal place.")
                    yield Flaw(phrase("the net of {unit} is exactly 0", unit=left.name), cure)
        if symbols.trace.has_gradients and sheet.node.layer.has_activation:
            activated = by_unit(sheet, sheet.values.activated[0])
            for (name, nets), (_, outs) in zip(
                by_unit(sheet, sheet.net.values), activated, strict=True
            ):
                yield from _passes_no_gradient(activation, name, nets, outs, meant_dead)


def _passes_no_gradient(
    activation: Activation, name: str, nets: Array, outs: Array, meant_dead: Collection[str]
) -> Iterator[Flaw]:
    if activation.can_die and name not in meant_dead and (nets <= 0).all():
        cure = phrase("Change the template so that its net is positive.")
        yield Flaw(phrase("{unit} is dead", unit=name), cure)
    if activation.bounds:
        low, high = activation.bounds
        shares = (outs - low) / (high - low)
        if (np.minimum(shares, 1 - shares) < _SATURATED).all():
            cure = phrase("Make the template's inputs or weights smaller.")
            yield Flaw(phrase("{unit} is saturated", unit=name), cure)


def _unit_flaws(
    symbols: Symbols, asked: Iterable[Ref], meant_dead: Collection[str]
) -> Iterator[Flaw]:
    trace = symbols.trace
    network = trace.network
    has_gradients = trace.learns and network.backpropagates
    # Hebb's rule with targets never looks at the output.
    ignores_output = not network.rule.needs_targets and trace.batch.targets.size > 0
    uses_output = not ignores_output or any(ref.array == trace.output_ref for ref in asked)
    blocks = [node.block(trace.before) for node in network.outer_nodes]
    matrices = [
        layer.matrix(each) for layer, each in zip(symbols.names.layers, blocks, strict=True)
    ]
    for index, (layer, values) in enumerate(zip(network.layers, trace.batch.layers, strict=True)):
        activation = layer.activation
        has_corner = activation.discrete or activation.has_corner
        # A net with nothing to add up is 0 by the template's own zeros, and is no accident.
        has_terms = np.abs(matrices[index].T) @ np.abs(values.inputs_and_one[0]) > 0
        for unit in range(layer.units):
            name = symbols.names.unit_name(index, unit)
            nets = values.net[0, unit]
            if has_corner and uses_output and (has_terms[unit] & (nets == 0)).any():
                cure = phrase("Give the template's weights or bias one more decimal place.")
                yield Flaw(phrase("the net of {unit} is exactly 0", unit=name), cure)
            if has_gradients:
                outs = values.activated[0, unit]
                yield from _passes_no_gradient(activation, name, nets, outs, meant_dead)
