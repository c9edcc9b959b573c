"""The GRU (Cho et al., 2014): h = z·h + (1 − z)·n, where the reset gate r masks h for n."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal

import numpy as np

from nnctl.arrays import Array
from nnctl.formula.expression import ONE, Expr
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
from nnctl.layers.step_sums import Term, all_of, same_place
from nnctl.layers.values import LayerValues
from nnctl.thread_pool import ThreadPool
from nnctl.wording import phrase, series

if TYPE_CHECKING:
    from nnctl.formula.sheet import Quantity
    from nnctl.layers.layer_sheet import LayerSheet

_Gate = Annotated[Literal["reset", "update", "candidate"], AnyCase]


class _Values(RecurrentValues):
    # For each step, what lies between h and the candidate's net: r·h, or with `after`, U·h.
    halfway: Array
    halfway_gradients: Array


@dataclass(frozen=True, kw_only=True)
class Gru(Recurrent):
    name = "gru"
    values_type = _Values
    gates: ClassVar[dict[str, str]] = {"reset": "r", "update": "z", "candidate": "n"}
    resets_after: bool  # whether r multiplies U·h, as in PyTorch, and not h

    def allocate(self, inputs_and_one: Array, *, is_training: bool, is_last: bool) -> LayerValues:
        values = super().allocate(inputs_and_one, is_training=is_training, is_last=is_last)
        assert isinstance(values, _Values)
        values.halfway = self.over_steps(values, self.state_size)
        values.halfway_gradients = self.over_steps(values, self.state_size)
        return values

    def reuse_buffers(self, values: LayerValues, below: LayerValues | None) -> None:
        assert isinstance(values, _Values)
        super().reuse_buffers(values, below)
        values.gate_nets = values.gates

    def bind(self, parameters: Array, gradient: Array, pool: ThreadPool | None) -> Kernel:
        return _Kernel(self, parameters, gradient, pool)

    def conventions(self) -> list[str]:
        from_state = "r·(Un·h)" if self.resets_after else "Un·(r·h)"
        gates = [f"{mark} = σ({self.net_text(mark)})" for mark in "rz"]
        candidate = f"n = tanh({self.net_text('n', from_state)})"
        sentence = phrase(
            "A gru has the reset and update gates {gates}, and the candidate {candidate}. "
            "Unit by unit, the new state is z·h + (1 − z)·n, so z is the share that is kept.",
            gates=series(gates),
            candidate=candidate,
        )
        return [*super().conventions(), sentence]

    def gate_titles(self) -> dict[str, str]:
        weighted, masked = phrase("the weighted state"), phrase("the state after the reset")
        return {
            "reset": phrase("the reset gate"),
            "update": phrase("the update gate"),
            "candidate": phrase("the candidate"),
            "halfway": weighted if self.resets_after else masked,
        }

    def mistakes(self, sheet: "LayerSheet") -> Iterator[LayerMistake]:
        parts = ("update", "candidate", "hidden", "state")
        update, candidate, states, first = (sheet.defined[part] for part in parts)

        def swapped(step: int, unit: int, sample: int) -> Expr:
            place = (step, unit, sample)
            previous = states[step - 1, unit, sample] if step else first[unit]
            return (ONE - update[place]) * previous + update[place] * candidate[place]

        yield from super().mistakes(sheet)
        text = phrase("z and 1 − z were swapped. Here z multiplies the old state.")
        yield LayerMistake("swapped_update", text, formulas={states: swapped})

    def write(self, sheet: "LayerSheet") -> None:
        from nnctl.layers.activation_formulas import applied

        lines = CellSheet(self, sheet)
        reset = lines.gate("reset", partial(applied, Sigmoid()))
        update = lines.gate("update", partial(applied, Sigmoid()))
        candidate = lines.gate("candidate", partial(applied, Tanh()), self._reset(lines, reset))

        def state(*place: int) -> Expr:
            kept = update[place] * lines.previous_state(*place)
            return kept + (ONE - update[place]) * candidate[place]

        reaches = (
            each.reach for each in (same_place(update), same_place(candidate), lines.previous)
        )
        lines.finish(state, all_of(*reaches))

    def _reset(self, lines: CellSheet, reset: "Quantity") -> Term:
        """The state's part in the candidate's net."""
        values = lines.values
        assert isinstance(values, _Values)

        def halfway(letter: str, term: Term) -> Term:
            own, gradient = values.halfway, values.halfway_gradients
            return same_place(
                lines.sheet.define(
                    "halfway", letter, own, term.formula, gradient=gradient, reach=term.reach
                )
            )

        def after_reset(term: Term) -> Term:
            reach = all_of(same_place(reset).reach, term.reach)
            return Term(lambda *place: reset[place] * term.formula(*place), reach)

        if self.resets_after:
            return after_reset(halfway("Uh", lines.from_state("candidate", lines.previous)))
        return lines.from_state("candidate", halfway("rh", after_reset(lines.previous)))

    def export(self, graph: OnnxGraph, block: Array, inputs: str) -> str:
        order = ["update", "reset", "candidate"]
        cell = partial(self.onnx_cell, graph, "GRU", block, inputs)
        return cell(order, [self.state], linear_before_reset=int(self.resets_after))


class _Kernel(RecurrentKernel):
    layer: Gru

    def _by_gate(self, values: Array) -> Array:
        """A view (gates, runs, size, rows), which unpacks into r, z and n."""
        return values.reshape(len(values), 3, self.layer.state_size, -1).swapaxes(0, 1)

    def _split(self, values: Array) -> tuple[Array, Array]:
        """The rows of the two sigmoids, and those of the candidate."""
        sigmoids = 2 * self.layer.state_size
        return values[..., :sigmoids, :], values[..., sigmoids:, :]

    def step(self, values: _Values, step: int) -> None:
        state, halfway = values.states[:, step], values.halfway[:, step]
        gate_weights, candidate_weights = self._split(self.recurrent_weights)
        gate_nets, candidate_net = self._split(values.gate_nets[:, step])
        gate_nets += gate_weights @ state
        sigmoid(gate_nets, self._split(values.gates[:, step])[0], values.one)
        reset, update, candidate = self._by_gate(values.gates[:, step])
        if self.layer.resets_after:
            candidate_net += reset * np.matmul(candidate_weights, state, halfway)
        else:
            candidate_net += candidate_weights @ np.multiply(reset, state, halfway)
        np.tanh(candidate_net, candidate)
        new_state = np.multiply(update, state, values.states[:, step + 1])
        new_state += (1 - update) * candidate

    def step_back(self, values: _Values, step: int) -> None:
        state, by_halfway = values.states[:, step], values.halfway_gradients[:, step]
        gate_weights, candidate_weights = self._split(self.recurrent_weights)
        reset, update, candidate = self._by_gate(values.gates[:, step])
        by_reset, by_update, by_candidate = self._by_gate(values.gate_deltas[:, step])
        by_new_state = values.state_gradients[:, step + 1]
        by_state = np.multiply(by_new_state, update, values.state_gradients[:, step])
        np.multiply(by_new_state, state - candidate, by_update)
        np.multiply(by_new_state * (1 - update), 1 - np.square(candidate), by_candidate)
        if self.layer.resets_after:
            np.multiply(by_candidate, values.halfway[:, step], by_reset)
            by_state += candidate_weights.mT @ np.multiply(by_candidate, reset, by_halfway)
        else:
            np.matmul(candidate_weights.mT, by_candidate, by_halfway)
            np.multiply(by_halfway, state, by_reset)
            by_state += by_halfway * reset
        # From the two sigmoids to their nets.
        gates, _ = self._split(values.gates[:, step])
        deltas, _ = self._split(values.gate_deltas[:, step])
        deltas *= gates * (1 - gates)
        by_state += gate_weights.mT @ deltas

    def recurrent_gradient(self, values: _Values) -> Array:
        of_gates, of_candidate = self._split(values.gate_deltas)
        if self.layer.resets_after:
            last = sum_over_steps(values.halfway_gradients, values.states)
        else:
            last = sum_over_steps(of_candidate, values.halfway)
        return np.concatenate([sum_over_steps(of_gates, values.states), last], 1)


class GruSettings(RecurrentSettings):
    gates = Gru.gates
    weights: dict[_Gate, TypedRows] | None = key(
        None, "W for each gate: `reset`, `update` and `candidate`."
    )
    recurrent_weights: dict[_Gate, TypedRows] | None = key(None, "U for each gate.")
    bias: dict[_Gate, Vector] | bool = key(True, "`true` (starting at 0), `false`, or b by gate.")
    reset: Annotated[Literal["before", "after"], AnyCase] = key(
        "before", "Whether r multiplies h before U does, or multiplies U·h, as in PyTorch."
    )

    def build(self, site: Site) -> Gru:
        return Gru(**self.shared_fields(site), resets_after=self.reset == "after")
