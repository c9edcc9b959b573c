"""The LSTM (Hochreiter and Schmidhuber, 1997): c = f·c + i·g, and h = o·tanh(c)."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal

import numpy as np
from numpy.lib.stride_tricks import as_strided

from nnctl.arrays import Array
from nnctl.formula.expression import Expr
from nnctl.formula.ref import Index, Ref
from nnctl.keys import AnyCase, TypedRows, key
from nnctl.layers.activations import Sigmoid, Tanh
from nnctl.layers.mistakes import LayerMistake
from nnctl.layers.protocol import Kernel, OnnxGraph
from nnctl.layers.recurrent import (
    CellSheet,
    Recurrent,
    RecurrentKernel,
    RecurrentSettings,
    RecurrentValues,
    Vector,
    sigmoid,
    sum_over_steps,
)
from nnctl.layers.settings import Site
from nnctl.layers.values import LayerValues
from nnctl.thread_pool import ThreadPool
from nnctl.wording import phrase, series

if TYPE_CHECKING:
    from nnctl.formula.sheet import Quantity
    from nnctl.layers.layer_sheet import LayerSheet

_Gate = Annotated[Literal["input", "forget", "candidate", "output"], AnyCase]


class _Values(RecurrentValues):
    # As `states` is: the first is the cell before any step.
    cells: Array
    cell_gradients: Array
    squashed_cells: Array  # tanh(c), for each step
    # x, h and a 1, one below another, so that a step's nets are one product. `states` is a view.
    sources: Array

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
    def _by_gate(self, values: Array) -> Array:
        """A view (gates, runs, size, rows), which unpacks into i, f, o and g."""
        return values.reshape(len(values), 4, self.layer.state_size, -1).swapaxes(0, 1)

    def fill_states(self, values: _Values) -> None:  # type: ignore[override]
        bias = np.zeros_like(self.weights[..., :1]) + self.bias
        matrix = np.concatenate([self.weights, self.recurrent_weights, bias], 2)
        values.sources[:, :-1, : self.layer.features] = values.inputs
        for step in range(values.inputs.shape[1]):
            np.matmul(matrix, values.sources[:, step], values.gate_nets[:, step])
            self._open_gates(values, step)

    def _open_gates(self, values: _Values, step: int) -> None:
        nets, gates = values.gate_nets[:, step], values.gates[:, step]
        sigmoids = 3 * self.layer.state_size
        sigmoid(nets[:, :sigmoids], gates[:, :sigmoids])
        np.tanh(nets[:, sigmoids:], gates[:, sigmoids:])
        input_gate, forget_gate, output_gate, candidate = self._by_gate(gates)
        cell = np.multiply(forget_gate, values.cells[:, step], values.cells[:, step + 1])
        cell += input_gate * candidate
        squashed = np.tanh(cell, values.squashed_cells[:, step])
        np.multiply(output_gate, squashed, values.states[:, step + 1])

    def fill_inner_gradients(self, values: _Values) -> None:  # type: ignore[override]
        values.cell_gradients[:, -1] = 0
        super().fill_inner_gradients(values)

    def step_back(self, values: _Values, step: int) -> None:
        gates, deltas = values.gates[:, step], values.gate_deltas[:, step]
        input_gate, forget_gate, output_gate, candidate = self._by_gate(gates)
        by_input, by_forget, by_output, by_candidate = self._by_gate(deltas)
        state, squashed = values.states[:, step + 1], values.squashed_cells[:, step]
        by_state = values.state_gradients[:, step + 1]
        # The cell has what the next step sent it, and now gets what comes through h.
        by_cell = values.cell_gradients[:, step + 1]
        by_cell += by_state * (output_gate - state * squashed)  # o·(1 − tanh²)
        # A δ may overwrite its gate, so each gate is read first. A sigmoid's slope is σ·(1 − σ).
        sigmoids = 3 * self.layer.state_size
        complements = values.one - gates[:, :sigmoids]
        let_in = by_cell * input_gate
        carried = np.multiply(by_cell, forget_gate, values.cell_gradients[:, step])
        np.multiply(let_in, candidate, by_input)
        np.multiply(carried, values.cells[:, step], by_forget)
        np.multiply(by_state, state, by_output)
        np.subtract(let_in, by_input * candidate, by_candidate)  # tanh's slope is 1 − g²
        deltas[:, :sigmoids] *= complements

        np.matmul(self.recurrent_weights.mT, deltas, values.state_gradients[:, step])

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
