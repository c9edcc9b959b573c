"""The LSTM (Hochreiter and Schmidhuber, 1997): c = f·c + i·g, and h = o·tanh(c)."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal

import numpy as np
from numpy.lib.stride_tricks import as_strided

from nnctl.arrays import Array
from nnctl.formula.expression import Expr
from nnctl.formula.ref import Index, Ref
from nnctl.keys import AnyCase, TypedRows, key
from nnctl.layers.activations import Sigmoid, Tanh
from nnctl.layers.mistakes import LayerMistake
from nnctl.layers.over_steps import sum_over_steps
from nnctl.layers.protocol import Kernel, OnnxGraph
from nnctl.layers.recurrent import (
    CellSheet,
    Recurrent,
    RecurrentKernel,
    RecurrentSettings,
    RecurrentValues,
    Vector,
    sigmoid,
)
from nnctl.layers.settings import Site
from nnctl.layers.values import LayerValues
from nnctl.thread_pool import ThreadPool
from nnctl.wording import phrase, series

if TYPE_CHECKING:
    from nnctl.formula.sheet import Quantity
    from nnctl.layers.layer_sheet import LayerSheet

_Gate = Annotated[Literal["input", "forget", "candidate", "output"], AnyCase]


class _Step:
    """Views of one step's values, each (runs, size, rows). Slicing them anew holds up threads."""

    def __init__(self, values: "_Values", step: int) -> None:
        sigmoids = 3 * values.states.shape[2]
        self.sources = values.sources[:, step]
        self.nets = values.gate_nets[:, step]
        self.sigmoid_nets, self.candidate_net = np.split(self.nets, [sigmoids], 1)
        self.sigmoids, self.candidate = np.split(values.gates[:, step], [sigmoids], 1)
        self.input_gate, self.forget_gate, self.output_gate = np.split(self.sigmoids, 3, 1)
        self.old_cell = values.cells[:, step]
        self.cell = values.cells[:, step + 1]
        self.squashed = values.squashed_cells[:, step]
        self.state = values.states[:, step + 1]

        # Each `by_x` is ∂L/∂x, or for a gate ∂L/∂ its net.
        self.deltas = values.gate_deltas[:, step]
        self.by_sigmoids, self.by_candidate = np.split(self.deltas, [sigmoids], 1)
        self.by_input, self.by_forget, self.by_output = np.split(self.by_sigmoids, 3, 1)
        self.by_old_cell = values.cell_gradients[:, step]
        self.by_cell = values.cell_gradients[:, step + 1]
        self.by_old_state = values.state_gradients[:, step]
        self.by_state = values.state_gradients[:, step + 1]


class _Values(RecurrentValues):
    # As `states` is: the first is the cell before any step.
    cells: Array
    cell_gradients: Array
    squashed_cells: Array  # tanh(c), for each step
    # x, h and a 1, one below another, so that a step's nets are one product. `states` is a view.
    sources: Array

    @cached_property
    def by_step(self) -> list[_Step]:
        return [_Step(self, step) for step in range(self.gates.shape[1])]

    def advance(self) -> None:
        super().advance()
        self.cells[:, 0] = self.cells[:, -1]


@dataclass(frozen=True, kw_only=True)
class Lstm(Recurrent):
    name = "lstm"
    values_type = _Values
    # The three sigmoids lie together, so that they take one call.
    gates: ClassVar[dict[str, str]] = {"input": "i", "forget": "f", "output": "o", "candidate": "g"}
    cell: tuple[float, ...]

    def allocate(self, inputs_and_one: Array, *, is_training: bool, is_last: bool) -> LayerValues:
        values = super().allocate(inputs_and_one, is_training=is_training, is_last=is_last)
        assert isinstance(values, _Values)
        values.sources = self.over_steps(values, self.features + self.state_size + 1, before=1)
        values.sources[:, :, -1] = 1
        values.sources[:, 0, self.features : -1] = values.states[:, 0]
        values.states = values.sources[:, :, self.features : -1]
        values.cells = self.over_steps(values, self.state_size, before=1)
        values.cells[:, 0] = np.array(self.cell)[:, None]
        values.cell_gradients = self.over_steps(values, self.state_size, before=1)
        values.squashed_cells = self.over_steps(values, self.state_size)
        return values

    def reuse_buffers(self, values: LayerValues, below: LayerValues | None) -> None:
        assert isinstance(values, _Values)
        super().reuse_buffers(values, below)
        values.gate_nets = values.gate_deltas = values.gates
        values.state_gradients = _one_for_all_steps(values.state_gradients)
        values.cell_gradients = _one_for_all_steps(values.cell_gradients)

    def bind(self, parameters: Array, gradient: Array, pool: ThreadPool | None) -> Kernel:
        return _Kernel(self, parameters, gradient, pool)

    def conventions(self) -> list[str]:
        gates = [f"{mark} = σ({self.net_text(mark)})" for mark in "ifo"]
        candidate = f"g = tanh({self.net_text('g')})"
        sentence = phrase(
            "An lstm has the input, forget and output gates {gates}, and the candidate "
            "{candidate}. Unit by unit, the new cell state is f·c + i·g, and the new state is "
            "o·tanh of that. c⁰ is the cell state before the first step.",
            gates=series(gates),
            candidate=candidate,
        )
        return [*super().conventions(), sentence]

    def gate_titles(self) -> dict[str, str]:
        return {
            "input": phrase("the input gate"),
            "forget": phrase("the forget gate"),
            "output": phrase("the output gate"),
            "candidate": phrase("the candidate"),
            "cell": phrase("the cell state"),
            "first_cell": phrase("the first cell state"),
        }

    def mistakes(self, sheet: "LayerSheet") -> Iterator[LayerMistake]:
        def is_through_state(_: Ref, user: Ref) -> bool:
            return user.part != "cell"

        yield from super().mistakes(sheet)
        text = phrase(
            "The cell state's own path was left out: dc also gets the next step's dc times its f."
        )
        if self.steps > 1:
            yield LayerMistake(
                "no_cell_path", text, keeps={sheet.defined["cell"]: is_through_state}
            )

    def write(self, sheet: "LayerSheet") -> None:
        from nnctl.layers.activation_formulas import applied
        from nnctl.layers.layer_sheet import entry_by_entry

        values = sheet.values
        assert isinstance(values, _Values)
        logistic, tanh = partial(applied, Sigmoid()), partial(applied, Tanh())
        lines = CellSheet(self, sheet)
        first_cell = lines.given("first_cell", "c0_", self.cell)
        input_gate = lines.gate("input", logistic)
        forget_gate = lines.gate("forget", logistic)
        candidate = lines.gate("candidate", tanh)
        output_gate = lines.gate("output", logistic)

        def cell(step: int, unit: int, sample: int) -> Expr:
            place = (step, unit, sample)
            previous = cells[step - 1, unit, sample] if step else first_cell[unit]
            return forget_gate[place] * previous + input_gate[place] * candidate[place]

        def reach(other: "Quantity", place: Index) -> list[tuple[Index, None]]:
            if other is cells:
                return lines.next_step(place)
            return [(place, None)] if other in (forget_gate, input_gate, candidate) else []

        gradients = values.cell_gradients[:, 1:]
        cells = sheet.define(
            "cell", "c", values.cells[:, 1:], cell, gradient=gradients, reach=reach
        )
        lines.finish(
            lambda *place: output_gate[place] * tanh(cells[place]),
            entry_by_entry(output_gate, cells),
        )

    def export(self, graph: OnnxGraph, block: Array, inputs: str) -> str:
        order = ["input", "output", "forget", "candidate"]
        return self.onnx_cell(graph, "LSTM", block, inputs, order, [self.state, self.cell])


def _one_for_all_steps(buffer: Array) -> Array:
    """A view in which every step has the memory of the first."""
    by_run, _, *within = buffer.strides
    return as_strided(buffer, strides=(by_run, 0, *within))


class _Kernel(RecurrentKernel):
    def fill_states(self, values: _Values) -> None:  # type: ignore[override]
        bias = np.zeros_like(self.weights[..., :1]) + self.bias
        matrix = np.concatenate([self.weights, self.recurrent_weights, bias], 2)
        values.sources[:, :-1, : self.layer.features] = values.inputs
        for now in values.by_step:
            np.matmul(matrix, now.sources, now.nets)
            sigmoid(now.sigmoid_nets, now.sigmoids, values.one)
            np.tanh(now.candidate_net, now.candidate)
            np.multiply(now.forget_gate, now.old_cell, now.cell)
            now.cell += now.input_gate * now.candidate
            np.tanh(now.cell, now.squashed)
            np.multiply(now.output_gate, now.squashed, now.state)

    def fill_inner_gradients(self, values: _Values) -> None:  # type: ignore[override]
        values.cell_gradients[:, -1] = 0
        super().fill_inner_gradients(values)

    def step_back(self, values: _Values, step: int) -> None:
        now = values.by_step[step]
        # The cell has what the next step sent it, and now gets what comes through h.
        now.by_cell += now.by_state * (now.output_gate - now.state * now.squashed)  # o·(1 − tanh²)

        # A δ may overwrite its gate, so each gate is read first. A sigmoid's slope is σ·(1 − σ).
        complements = values.one - now.sigmoids
        let_in = now.by_cell * now.input_gate
        np.multiply(now.by_cell, now.forget_gate, now.by_old_cell)
        np.multiply(let_in, now.candidate, now.by_input)
        np.multiply(now.by_old_cell, now.old_cell, now.by_forget)
        np.multiply(now.by_state, now.state, now.by_output)
        np.subtract(let_in, now.by_input * now.candidate, now.by_candidate)  # tanh′ is 1 − g²
        now.by_sigmoids *= complements

        np.matmul(self.recurrent_weights.mT, now.deltas, now.by_old_state)

    def carried_back(self, values: _Values) -> list[Array]:
        return [values.state_gradients, values.cell_gradients]

    def summed_gradients(self, values: _Values) -> list[Array]:  # type: ignore[override]
        summed = sum_over_steps(values.gate_deltas, values.sources)
        return np.split(summed, [self.layer.features, -1], 2)


class LstmSettings(RecurrentSettings):
    gates = Lstm.gates
    weights: dict[_Gate, TypedRows] | None = key(
        None, "W for each gate: `input`, `forget`, `candidate` and `output`."
    )
    recurrent_weights: dict[_Gate, TypedRows] | None = key(None, "U for each gate.")
    bias: dict[_Gate, Vector] | bool = key(True, "`true` (starting at 0), `false`, or b by gate.")
    cell: Vector = key(0.0, "The cell state c before the first step.")

    def build(self, site: Site) -> Lstm:
        return Lstm(**self.shared_fields(site), cell=self.for_each_unit("cell", site))
