"""What the recurrent kinds share: a state h that goes from step to step, and gates that feed it.

Each gate's net is W·x + U·h + b, with one bias. The backward pass goes back through the steps.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal

import numpy as np

from nnctl.arrays import Array, aligned, flush_vanishing
from nnctl.errors import Key, UserError
from nnctl.formula.expression import ONE, Constant, Expr, Symbol, product, total
from nnctl.formula.ref import Index, Ref
from nnctl.keys import AnyCase, Conflict, Count, Number, Rate, idle, key
from nnctl.layers.initializers import draw_weights
from nnctl.layers.mistakes import LayerMistake
from nnctl.layers.over_steps import sum_over_steps
from nnctl.layers.protocol import Band, Kernel, Layer, OnnxGraph, Shape
from nnctl.layers.settings import DROPOUT, InitName, LayerSettings, Random, Site
from nnctl.layers.sizes import setting
from nnctl.layers.slots import Slot, in_a_row
from nnctl.layers.step_sums import AtStep, Term, added, biased, same_place, weighted
from nnctl.layers.values import LayerValues
from nnctl.thread_pool import ThreadPool
from nnctl.wording import deferred, phrase, plural

if TYPE_CHECKING:
    from nnctl.formula.sheet import Quantity, Reach
    from nnctl.layers.layer_sheet import LayerSheet

_FLUSH_EVERY = 8  # steps
Vector = Number | list[Number]


class RecurrentValues(LayerValues):
    # (runs, steps, gates × size, rows)
    gate_nets: Array
    gates: Array
    gate_deltas: Array  # ∂L/∂ those nets
    # (runs, steps + 1, size, rows): the first is the state before any step.
    states: Array
    state_gradients: Array

    def advance(self) -> None:
        super().advance()
        self.states[:, 0] = self.states[:, -1]


@dataclass(frozen=True, kw_only=True)
class Recurrent(Layer):
    has_activation = False  # the cell has its own
    values_type = RecurrentValues
    # Each gate's name and letter. A plain cell has one, with neither.
    gates: ClassVar[dict[str, str]]
    state_size: int
    gives_all_steps: bool
    has_bias: bool = True
    state: tuple[float, ...]

    @property
    def steps(self) -> int:
        return self.in_shape[0]

    @property
    def features(self) -> int:
        return self.in_shape[1]

    @property
    def out_shape(self) -> Shape:
        return (self.steps, self.state_size) if self.gives_all_steps else (self.state_size,)

    @property
    def products_per_row(self) -> int:
        return self.steps * self.size

    @property
    def values_per_row(self) -> int:
        return super().values_per_row + self.steps * self.state_size * (3 * len(self.gates) + 5)

    def make_slots(self) -> list[Slot]:
        size = self.state_size
        arrays: list[tuple[str, str, Shape]] = [
            ("weights", "W", (size, self.features)),
            ("recurrent_weights", "U", (size, size)),
        ]
        if self.has_bias:
            arrays.append(("bias", "b", (size,)))
        return in_a_row(
            Slot(
                name,
                letter + mark,
                shape,
                gate,
                is_penalised=name != "bias",
                has_row_per_unit=name != "bias",
            )
            for name, letter, shape in arrays
            for gate, mark in self.gates.items()
        )

    def of_all_gates(self, block: Array, name: str) -> Array:
        """A view (…, gates × size, columns), with one gate's matrix below another's."""
        slots = [slot for slot in self.slots.values() if slot.key == name]
        shape = (*block.shape[:-1], len(slots) * self.state_size, -1)
        return block[..., slots[0].start : slots[-1].end].reshape(shape, copy=False)

    def rows_of(self, gate: str) -> slice:
        start = list(self.gates).index(gate) * self.state_size
        return slice(start, start + self.state_size)

    def over_steps(self, values: LayerValues, width: int, before: int = 0) -> Array:
        """A new buffer (runs, before + steps, width, rows)."""
        shape = (len(values.out), before + self.steps, width, values.rows)
        return aligned(shape, values.out.dtype)

    def allocate(self, inputs_and_one: Array, *, is_training: bool, is_last: bool) -> LayerValues:
        values = super().allocate(inputs_and_one, is_training=is_training, is_last=is_last)
        assert isinstance(values, RecurrentValues)
        width = len(self.gates) * self.state_size
        values.gate_nets = self.over_steps(values, width)
        values.gates = self.over_steps(values, width)
        values.gate_deltas = self.over_steps(values, width)
        values.states = self.over_steps(values, self.state_size, before=1)
        values.states[:, 0] = np.array(self.state)[:, None]
        values.state_gradients = self.over_steps(values, self.state_size, before=1)
        return values

    def describe(self) -> str:
        if self.gives_all_steps:
            return phrase("every step's state")
        return phrase("the last step's state")

    def conventions(self) -> list[str]:
        return [
            phrase(
                "In a recurrent layer, an entry's place is its step and then its unit. "
                "W multiplies the step's input x, and U the state h of the step before. "
                "h⁰ is the state before the first step."
            )
        ]

    def net_text(self, mark: str, from_state: str = "") -> str:
        """Wi·x + Ui·h + bi"""
        terms = [f"W{mark}·x", from_state or f"U{mark}·h", *[f"b{mark}"] * self.has_bias]
        return " + ".join(terms)

    def gate_titles(self) -> dict[str, str]:
        return {}

    def title_of(self, part: str) -> str:
        gates = self.gate_titles()
        name, _, gate = part.partition(".")
        if part.endswith("_net"):
            name, gate = "net", part.removesuffix("_net")
        titles = {
            "state": phrase("the first state"),
            "hidden": phrase("the state"),
            "net": phrase("the net"),
            "recurrent_weights": phrase("the recurrent weights"),
        }
        title = (titles | gates).get(name) or super().title_of(name)
        return phrase("{part} of {gate}", part=title, gate=gates[gate]) if gate else title

    def shape_formulas(self, before: Sequence[Symbol]) -> list[Expr]:
        units = setting("n", self.state_size)
        return [before[0], units] if self.gives_all_steps else [units]

    def parameter_formula(self, before: Sequence[Symbol]) -> Expr:
        units = setting("n", self.state_size)
        gates = [Constant(len(self.gates))] if len(self.gates) > 1 else []
        return product([*gates, units, total([before[1], units, *[ONE] * self.has_bias])])

    def size_conventions(self) -> list[str]:
        sentences = [
            phrase(
                "In a recurrent layer, n is the size of the state. An rnn has one set of W, U "
                "and b, a gru has 3 and an lstm has 4. All the steps share them."
            )
        ]
        if self.has_bias:
            sentences.append(
                phrase(
                    "Each set is counted with one bias. PyTorch has two, so it counts "
                    "{count:,} for this {kind}, where the count here is {own:,}.",
                    count=self.parameter_count + len(self.gates) * self.state_size,
                    kind=self.name,
                    own=self.parameter_count,
                )
            )
        return sentences

    def size_mistakes(self) -> Iterator[LayerMistake]:
        if self.has_bias:
            text = phrase("Two biases were counted, as PyTorch has. Here each gate has one.")
            yield LayerMistake(
                "two_biases", text, more_parameters=len(self.gates) * self.state_size
            )

    def mistakes(self, sheet: "LayerSheet") -> Iterator[LayerMistake]:
        last = self.steps - 1
        if not last:
            return

        def is_last_step(_: Ref, user: Ref) -> bool:
            return user.indices[0] == last

        def is_same_step(value: Ref, user: Ref) -> bool:
            return user.role != "inner" or user.indices[0] == value.indices[0]

        def is_last_output(_: Ref, user: Ref) -> bool:
            return user.role == "inner" or user.indices[0] == last

        text = phrase(
            "A shared weight's gradient is a sum over all steps. Only the last was taken."
        )
        keeps = dict.fromkeys(sheet.parameters.values(), is_last_step)
        yield LayerMistake("last_step_only", text, keeps=keeps)
        text = phrase("No gradient was sent back from a step to the one before it.")
        carried = [sheet.defined[part] for part in ("hidden", "cell") if part in sheet.defined]
        name = "not_through_time" if self.gives_all_steps else "last_step_only"
        yield LayerMistake(name, text, keeps=dict.fromkeys(carried, is_same_step))
        if self.gives_all_steps:
            text = phrase("Every step's output has a gradient. Only the last step's was sent back.")
            yield LayerMistake("last_step_only", text, keeps={carried[0]: is_last_output})

    def onnx_cell(
        self,
        graph: OnnxGraph,
        operator: str,
        block: Array,
        inputs: str,
        order: list[str],
        starts: list[tuple[float, ...]],
        **attributes: Any,
    ) -> str:
        """ONNX has steps before rows, its own order of gates, and a second bias."""

        def stacked(name: str) -> Array:
            matrix = self.of_all_gates(block, name)
            return np.concatenate([matrix[self.rows_of(gate)] for gate in order])[None]

        def whole_numbers(values: list[int]) -> str:
            return graph.constant(values, np.int64)

        weights = [graph.constant(stacked(name)) for name in ("weights", "recurrent_weights")]
        bias = ""
        if self.has_bias:
            own = stacked("bias")[..., 0]
            bias = graph.constant(np.hstack([own, np.zeros_like(own)]))
        rows = graph.add("Gather", graph.add("Shape", inputs), whole_numbers([0]))
        shape = graph.add("Concat", whole_numbers([1]), rows, whole_numbers([1]), axis=0)
        firsts = [graph.add("Expand", graph.constant([[start]]), shape) for start in starts]
        by_step = graph.add("Transpose", inputs, perm=[1, 0, 2])
        states = graph.add(
            operator,
            by_step,
            *weights,
            bias,
            "",
            *firsts,
            hidden_size=self.state_size,
            **attributes,
        )
        states = graph.add("Squeeze", states, whole_numbers([1]))
        if self.gives_all_steps:
            return graph.add("Transpose", states, perm=[1, 0, 2])
        return graph.add("Gather", states, graph.constant(-1, np.int64), axis=0)


class CellSheet:
    """The lines that every kind of cell has. Index what it defines by (step, unit, sample)."""

    def __init__(self, layer: Recurrent, sheet: "LayerSheet") -> None:
        assert isinstance(sheet.values, RecurrentValues)
        self.layer = layer
        self.sheet = sheet
        self.values = sheet.values
        self.first_state = self.given("state", "h0_", layer.state)
        self.previous = Term(self.previous_state, self._reach_of_previous)

    def given(self, part: str, letter: str, start: tuple[float, ...]) -> "Quantity":
        return self.sheet.define(part, letter, np.array([start]), None, by_sample=False)

    def previous_state(self, step: int, unit: int, sample: int) -> Symbol:
        return self.states[step - 1, unit, sample] if step else self.first_state[unit]

    def _reach_of_previous(self, other: "Quantity", place: Index) -> list[tuple[Index, None]]:
        return self.next_step(place) if other is self.states else []

    def next_step(self, place: Index) -> list[tuple[Index, None]]:
        """The line that takes this entry over, unless the sequence ends here."""
        step, *rest = place
        return [((step + 1, *rest), None)] if step + 1 < self.layer.steps else []

    def _parameter(self, name: str, gate: str) -> "Quantity":
        return self.sheet.parameters[f"{name}.{gate}" if gate else name]

    def from_state(self, gate: str, state: Term) -> Term:
        """U·h, for whatever stands in the place of h."""
        weights = self._parameter("recurrent_weights", gate)
        return weighted(weights, state, self.layer.steps, self.values.rows)

    def gate(
        self, gate: str, activation: Callable[[Expr], Expr], recurrent: Term | None = None
    ) -> "Quantity":
        """Its net, and then the gate itself. `recurrent` takes the place of U·h."""
        nets = self.gate_nets(gate, recurrent)

        def formula(*place: int) -> Expr:
            return activation(nets[place])

        values = self.values.gates[:, :, self.layer.rows_of(gate)]
        letter = self.layer.gates[gate]
        return self.sheet.define(gate, letter, values, formula, reach=same_place(nets).reach)

    def gate_nets(self, gate: str, recurrent: Term | None = None) -> "Quantity":
        layer, inputs = self.layer, same_place(self.sheet.inputs)
        counts = (layer.steps, self.values.rows)
        terms = [
            weighted(self._parameter("weights", gate), inputs, *counts),
            recurrent or self.from_state(gate, self.previous),
        ]
        if layer.has_bias:
            terms.append(biased(self._parameter("bias", gate), *counts))
        net, reach = added(terms)
        rows = layer.rows_of(gate)
        nets, deltas = self.values.gate_nets[:, :, rows], self.values.gate_deltas[:, :, rows]
        part, letter = f"{gate}_net" if gate else "net", f"Z{layer.gates[gate]}"
        return self.sheet.define(part, letter, nets, net, gradient=deltas, reach=reach)

    def finish(self, state: AtStep, reach: "Reach") -> None:
        """With the formula of h."""
        states, gradients = self.values.states[:, 1:], self.values.state_gradients[:, 1:]
        self.states = self.sheet.define(
            "hidden", "h", states, state, gradient=gradients, reach=reach
        )
        if self.layer.gives_all_steps:
            self.sheet.result(*same_place(self.states))
            return
        last = self.layer.steps - 1

        def reach_of_last(other: "Quantity", place: Index) -> list[tuple[Index, None]]:
            return [(place[1:], None)] if other is self.states and place[0] == last else []

        self.sheet.result(lambda *place: self.states[last, *place], reach_of_last)


def sigmoid(nets: Array, out: Array, one: Array) -> None:
    np.negative(nets, out)
    np.exp(out, out)
    np.add(out, one, out)
    np.reciprocal(out, out)


class RecurrentKernel(Kernel):
    """It takes the number of steps from its values, so that batches may differ in length."""

    def __init__(
        self, layer: Recurrent, parameters: Array, gradient: Array, pool: ThreadPool | None
    ) -> None:
        super().__init__(layer, parameters, gradient, pool)
        self.layer = layer
        self.weights = layer.of_all_gates(parameters, "weights")
        self.recurrent_weights = layer.of_all_gates(parameters, "recurrent_weights")
        self.bias = layer.of_all_gates(parameters, "bias") if layer.has_bias else 0
        self.gradient = gradient

    def step(self, values: Any, step: int) -> None:
        """Add U·h to this step's nets, and fill its gates and the next state."""
        raise NotImplementedError

    def step_back(self, values: Any, step: int) -> None:
        """From the gradient of the state after this step, its deltas and that of the one before."""
        raise NotImplementedError

    def recurrent_gradient(self, values: Any) -> Array:
        return sum_over_steps(values.gate_deltas, values.states)

    def carried_back(self, values: Any) -> list[Array]:
        """The gradients that one step hands to the one before."""
        return [values.state_gradients]

    def fill_states(self, values: RecurrentValues) -> None:
        for step in range(values.inputs.shape[1]):
            nets = np.matmul(self.weights, values.inputs[:, step], values.gate_nets[:, step])
            nets += self.bias
            self.step(values, step)

    def fill_net(self, values: RecurrentValues) -> None:
        self.fill_states(values)
        states = values.states
        np.copyto(values.net, states[:, 1:] if self.layer.gives_all_steps else states[:, -1])

    def fill_inner_gradients(self, values: RecurrentValues) -> None:
        gives_all_steps = self.layer.gives_all_steps
        values.state_gradients[:, -1] = 0 if gives_all_steps else values.delta
        for step in reversed(range(values.inputs.shape[1])):
            if gives_all_steps:
                values.state_gradients[:, step + 1] += values.delta[:, step]
            self.step_back(values, step)
            if step and step % _FLUSH_EVERY == 0:
                for gradients in self.carried_back(values):
                    flush_vanishing(gradients[:, step])

    def send_back(self, values: RecurrentValues, input_gradient: Array) -> None:
        np.matmul(self.weights.mT[:, None], values.gate_deltas, input_gradient)

    def summed_gradients(self, values: RecurrentValues) -> list[Array]:
        """Those of W, U and b."""
        deltas = values.gate_deltas
        of_bias = deltas.sum(1).sum(2, keepdims=True)
        return [sum_over_steps(deltas, values.inputs), self.recurrent_gradient(values), of_bias]

    def fill_gradient(self, values: RecurrentValues, band: Band) -> None:
        of_weights, of_recurrent, of_bias = self.summed_gradients(values)
        self.layer.of_all_gates(self.gradient, "weights")[...] = of_weights
        self.layer.of_all_gates(self.gradient, "recurrent_weights")[...] = of_recurrent
        if self.layer.has_bias:
            self.layer.of_all_gates(self.gradient, "bias")[...] = of_bias


class RecurrentSettings(LayerSettings):
    """A subclass declares `weights`, `recurrent_weights` and `bias`."""

    needs_steps: ClassVar[bool] = True
    gates: ClassVar[dict[str, str]]
    units: Count = key(..., deferred("The size of the state."))
    state: Vector = key(0.0, "The state h before the first step.")
    outputs: Annotated[Literal["all", "last"], AnyCase] | None = key(
        None,
        "Every step's state, or only the last. Default: `all` if a later layer or the targets "
        "need steps.",
    )
    init: InitName | None = key(None, "Default: within ±1/√units, as in PyTorch.")
    dropout: Rate = DROPOUT

    def _typed_matrices(self) -> list[bool]:
        typed = [getattr(self, name) for name in ("weights", "recurrent_weights")]
        return [bool(each and (not gate or gate in each)) for each in typed for gate in self.gates]

    @property
    def has_typed_weights(self) -> bool:
        return any(self._typed_matrices())

    @property
    def needs_training(self) -> bool:
        return not all(self._typed_matrices())

    def shared_fields(self, site: Site) -> dict[str, Any]:
        site.require_sequence()
        outputs = self.outputs or ("all" if site.keeps_steps else "last")
        return {
            "in_shape": site.shape,
            "state_size": self.units,
            "gives_all_steps": outputs == "all",
            "has_bias": getattr(self, "bias", None) is not False,
            "state": self.for_each_unit("state", site),
            "dropout": self.dropout,
        }

    def for_each_unit(self, name: str, site: Site) -> tuple[float, ...]:
        given = getattr(self, name)
        if not isinstance(given, list):
            return (given,) * self.units
        if len(given) != self.units:
            cause = plural(
                len(given),
                "has {count} value, and the layer needs {units}",
                "has {count} values, and the layer needs {units}",
                units=self.units,
            )
            hint = phrase("Give one for each unit, or one bare number for all.")
            raise UserError(cause, hint, key=(*site.key, name))
        return tuple(given)

    def draw(self, layer: Recurrent, slot: Slot, random: Random) -> Array | float:
        if slot.key == "bias":
            return 0.0
        units, sources = slot.shape
        if self.init:
            return draw_weights(self.init, sources, units, random()).T
        return draw_weights("fan_in", units, sources, random())

    def conflicts(self, key: Key, *, is_last: bool) -> Iterator[Conflict]:
        yield from super().conflicts(key, is_last=is_last)
        if self.init and not self.needs_training:
            yield idle((*key, "init"), phrase("has no effect when the weights are typed"))
