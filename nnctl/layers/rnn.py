"""The plain recurrent cell (Elman, 1990): h = f(W·x + U·h + b)."""

from dataclasses import dataclass
from functools import partial
from types import SimpleNamespace
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import numpy as np

from nnctl.arrays import Array, settle_ties
from nnctl.keys import AnyCase, TypedRows, key, one_of
from nnctl.layers.activations import ACTIVATIONS, Activation
from nnctl.layers.protocol import Kernel, OnnxGraph
from nnctl.layers.recurrent import (
    CellSheet,
    Recurrent,
    RecurrentKernel,
    RecurrentSettings,
    RecurrentValues,
    Vector,
)
from nnctl.layers.settings import Site
from nnctl.layers.step_sums import same_place
from nnctl.thread_pool import ThreadPool
from nnctl.wording import phrase, series

if TYPE_CHECKING:
    from nnctl.layers.layer_sheet import LayerSheet

# The activations that a cell may have, with ONNX's name and settings for each.
_IN_ONNX: dict[str, dict[str, Any]] = {
    "tanh": {"activations": ["Tanh"]},
    "relu": {"activations": ["Relu"]},
    "sigmoid": {"activations": ["Sigmoid"]},
    "linear": {"activations": ["Affine"], "activation_alpha": [1.0], "activation_beta": [0.0]},
}


@dataclass(frozen=True, kw_only=True)
class Rnn(Recurrent):
    name = "rnn"
    gates: ClassVar[dict[str, str]] = {"": ""}
    cell_activation: Activation
    exact_ties: bool = False  # as for a dense layer

    def bind(self, parameters: Array, gradient: Array, pool: ThreadPool | None) -> Kernel:
        return _Kernel(self, parameters, gradient, pool)

    def describe(self) -> str:
        return series([self.cell_activation.name, super().describe()])

    def conventions(self) -> list[str]:
        net = self.net_text("")
        state = net if self.cell_activation.is_linear else f"{self.cell_activation.name}({net})"
        return [*super().conventions(), phrase("An rnn's new state is {state}.", state=state)]

    def write(self, sheet: "LayerSheet") -> None:
        from nnctl.layers.activation_formulas import applied

        cell = CellSheet(self, sheet)
        nets = cell.gate_nets("")
        cell.finish(
            lambda *place: applied(self.cell_activation, nets[place]), same_place(nets).reach
        )

    def export(self, graph: OnnxGraph, block: Array, inputs: str) -> str:
        cell = partial(self.onnx_cell, graph, "RNN", block, inputs)
        return cell([""], [self.state], **_IN_ONNX[self.cell_activation.name])


class _Kernel(RecurrentKernel):
    layer: Rnn

    def _at(self, values: RecurrentValues, step: int) -> Any:
        """One step's buffers, under the names that an activation knows."""
        return SimpleNamespace(
            net=values.gate_nets[:, step],
            activated=values.states[:, step + 1],
            upstream=values.state_gradients[:, step + 1],
            slope=values.gates[:, step],
            delta=values.gate_deltas[:, step],
            zeros=values.zero,
            zero=values.zero,
            one=values.one,
        )

    def step(self, values: RecurrentValues, step: int) -> None:
        own, state = self._at(values, step), values.states[:, step]
        from_input = np.abs(own.net) if self.layer.exact_ties else None
        own.net += self.recurrent_weights @ state
        if from_input is not None:
            settle_ties(own.net, from_input + np.abs(self.recurrent_weights) @ np.abs(state))
        self.layer.cell_activation.forward(own)

    def step_back(self, values: RecurrentValues, step: int) -> None:
        own = self._at(values, step)
        self.layer.cell_activation.backward(own)
        np.matmul(self.recurrent_weights.mT, own.delta, values.state_gradients[:, step])


class RnnSettings(RecurrentSettings):
    gates = Rnn.gates
    activation: Annotated[str, one_of(_IN_ONNX), AnyCase] = key("tanh", "The cell's f.")
    weights: TypedRows | None = key(None, "W, with one row for each unit.")
    recurrent_weights: TypedRows | None = key(None, "U, with one row for each unit.")
    bias: Vector | bool = key(True, "`true` (starting at 0), `false`, or starting values.")

    @property
    def output_activation(self) -> str:
        """The loss sees the state as it is."""
        return "linear"

    def build(self, site: Site) -> Rnn:
        return Rnn(
            **self.shared_fields(site),
            cell_activation=ACTIVATIONS[self.activation](),
            exact_ties=self.has_typed_weights,
        )
