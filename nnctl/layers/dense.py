"""The dense layer: net = W·x + b. It flattens an image, and works on each step of a sequence."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Self, TypeGuard

import numpy as np

from nnctl.arrays import Array, settle_ties
from nnctl.errors import Key, UserError
from nnctl.formula.expression import ONE, Expr, Symbol, product, total
from nnctl.formula.ref import Index
from nnctl.keys import Conflict, Count, NotNegative, Number, Parts, Rate, TypedRows, idle, key
from nnctl.layers.activations import ACTIVATIONS
from nnctl.layers.initializers import draw_weights
from nnctl.layers.over_steps import sum_over_steps
from nnctl.layers.protocol import Band, Kernel, Layer, OnnxGraph, Shape
from nnctl.layers.settings import (
    ACTIVATION,
    DROPOUT,
    INIT,
    LEAK,
    ActivationName,
    InitName,
    LayerSettings,
    Random,
    Site,
)
from nnctl.layers.sizes import ReceptiveField, setting
from nnctl.layers.slots import Slot, in_a_row
from nnctl.layers.typed_arrays import shape_text, to_array
from nnctl.layers.values import LayerValues
from nnctl.thread_pool import ThreadPool
from nnctl.wording import paragraph, phrase, plural

if TYPE_CHECKING:
    from nnctl.formula.sheet import Quantity
    from nnctl.layers.layer_sheet import LayerSheet

Offset = Literal["bias", "threshold"] | None


@dataclass(frozen=True, kw_only=True)
class Dense(Layer):
    """Its block is one (features + 1, neurons) matrix, whose last row is the bias.

    A threshold θ is stored as the bias −θ, a shared bias as equal copies, and no bias as zeros
    that never move.
    """

    name = "dense"
    needs_net_again = False
    neurons: int
    offset: Offset = "bias"
    shared_bias: bool = False
    frozen_weights: bool = False
    frozen_offset: bool = False
    # Whether a net within rounding error of 0 is 0, as it is on paper.
    exact_ties: bool = False

    @cached_property
    def steps(self) -> Shape:
        return _steps(self.in_shape)

    @cached_property
    def features(self) -> int:
        return _features(self.in_shape)

    @property
    def out_shape(self) -> Shape:
        return (*self.steps, self.neurons)

    @cached_property
    def own_size(self) -> int:
        return (self.features + 1) * self.neurons

    @property
    def band_width(self) -> int:
        return self.size if self.steps else self.neurons

    @property
    def products_per_row(self) -> int:
        return (self.features + 1) * self.units

    @property
    def offset_count(self) -> int:
        if self.offset is None:
            return 0
        return 1 if self.shared_bias else self.neurons

    def make_slots(self) -> list[Slot]:
        weights = Slot(
            "weights",
            "W",
            (self.neurons, self.features),
            is_transposed=True,
            has_row_per_unit=True,
            is_frozen=self.frozen_weights,
            is_penalised=True,
        )
        if self.offset is None:
            return [weights]
        offsets = Slot(
            self.offset,
            "b" if self.offset == "bias" else "theta",
            (self.offset_count,),
            sign=1 if self.offset == "bias" else -1,
            copies=self.neurons // self.offset_count,
            is_frozen=self.frozen_offset,
        )
        return in_a_row([weights, offsets])

    def matrix(self, block: Array) -> Array:
        """(…, size) → a view (…, features + 1, neurons)"""
        return block.reshape((*block.shape[:-1], -1, self.neurons), copy=False)

    def bind(self, parameters: Array, gradient: Array, pool: ThreadPool | None) -> Kernel:
        kind = _KernelOverSteps if self.steps else _Kernel
        return kind(self, parameters, gradient, pool)

    def shape_formulas(self, before: Sequence[Symbol]) -> list[Expr]:
        return [*before[: len(self.steps)], setting("n", self.neurons)]

    def parameter_formula(self, before: Sequence[Symbol]) -> Expr:
        units = setting("n", self.neurons)
        weights = product([units, *before[len(self.steps) :]])
        if self.offset is None:
            return weights
        return weights + (ONE if self.shared_bias else units)

    def field_formulas(self, before: Sequence[ReceptiveField]) -> Sequence[ReceptiveField]:
        return before if self.steps else []

    def size_conventions(self) -> list[str]:
        return [phrase("n is a dense layer's number of units.")]

    def with_offset(self, weighted_sum: Expr, offset: Expr) -> Expr:
        return weighted_sum + offset if self.offset == "bias" else weighted_sum - offset

    def write(self, sheet: "LayerSheet") -> None:
        inputs = sheet.inputs
        weights = sheet.parameters["weights"]
        offsets = sheet.parameters.get(str(self.offset))
        step_axes = len(self.steps)
        # Where each feature is in the inputs: an image has three axes for them.
        sources = list(np.ndindex(self.in_shape[step_axes:]))
        feature_at = {source: feature for feature, source in enumerate(sources)}

        def term(place: Index, feature: int) -> Expr:
            *step, unit, sample = place
            return weights[unit, feature] * inputs[*step, *sources[feature], sample]

        def plus_offset(weighted_sum: Expr, unit: int) -> Expr:
            if offsets is None:
                return weighted_sum
            return self.with_offset(weighted_sum, offsets[0 if self.shared_bias else unit])

        def net(*place: int) -> Expr:
            terms = (term(place, feature) for feature in range(self.features))
            return plus_offset(total(terms), place[-2])

        def nets_of(units: Sequence[int]) -> Iterator[Index]:
            for sample in range(sheet.values.rows):
                for step in np.ndindex(self.steps):
                    yield from ((*step, unit, sample) for unit in units)

        def reach(other: "Quantity", place: Index) -> Iterator[tuple[Index, Expr]]:
            """A wide layer's lines are too many to search."""
            units = range(self.neurons)
            if other is weights:
                yield from ((own, term(own, place[1])) for own in nets_of([place[0]]))
            elif other is offsets:
                fed = nets_of(units if self.shared_bias else place)
                yield from ((own, plus_offset(total([]), own[-2])) for own in fed)
            elif other is inputs:
                feature = feature_at[place[step_axes:-1]]
                for unit in units:
                    own = (*place[:step_axes], unit, place[-1])
                    yield own, term(own, feature)

        sheet.result(net, reach)

    def export(self, graph: OnnxGraph, block: Array, inputs: str) -> str:
        matrix = self.matrix(block)
        weights, bias = graph.constant(matrix[:-1]), graph.constant(matrix[-1])
        if self.steps:
            return graph.add("Add", graph.add("MatMul", inputs, weights), bias)
        if len(self.in_shape) > 1:
            inputs = graph.add("Flatten", inputs)
        return graph.add("Gemm", inputs, weights, bias)


def _steps(shape: Shape) -> Shape:
    """(steps,) for a sequence, and otherwise no axis."""
    return shape[:1] if len(shape) == 2 else ()


def _features(shape: Shape) -> int:
    return math.prod(shape[len(_steps(shape)) :])


def are_neurons(layers: Sequence[Layer]) -> TypeGuard[Sequence[Dense]]:
    """Whether it is the network of a first course, which is drawn and named neuron by neuron."""
    return len(layers[0].in_shape) == 1 and all(isinstance(layer, Dense) for layer in layers)


def as_dense(layers: Sequence[Layer]) -> Sequence[Dense]:
    assert are_neurons(layers)
    return layers


class _Kernel(Kernel):
    def __init__(
        self, layer: Dense, parameters: Array, gradient: Array, pool: ThreadPool | None
    ) -> None:
        super().__init__(layer, parameters, gradient, pool)
        self.layer = layer
        matrix = layer.matrix(parameters)
        self.by_neuron = matrix.swapaxes(1, 2)
        self.by_feature = matrix[:, :-1]
        self.matmul: Any = pool.matmul if pool else np.matmul
        # With one neuron there is nothing to sum, and matmul is four times slower at it.
        self.product_back: Any = np.multiply if layer.neurons == 1 else self.matmul
        self.flattens = len(layer.in_shape) > 1

    def fill_net(self, values: LayerValues) -> None:
        self.matmul(self.by_neuron, values.inputs_and_one, values.net)
        if self.layer.exact_ties:
            settle_ties(values.net, np.abs(self.by_neuron) @ np.abs(values.inputs_and_one))

    def send_back(self, values: LayerValues, input_gradient: Array) -> None:
        """∂L/∂x = Σ w·δ, over the neurons."""
        if self.flattens:
            input_gradient = input_gradient.reshape(-1, self.layer.inputs, values.rows, copy=False)
        self.product_back(self.by_feature, values.delta, input_gradient)

    def fill_gradient(self, values: LayerValues, band: Band) -> None:
        """∂L/∂w = Σ x·δ, over the rows."""
        np.matmul(values.inputs_and_one[:, band.rows], values.delta_by_row, band.gradient)
        if self.layer.shared_bias and band.has_last_row:
            band.gradient[:, -1] = band.gradient[:, -1].sum(1, keepdims=True)


class _KernelOverSteps(_Kernel):
    """The same products, once for each step. No row of ones lies beside a step's features."""

    def fill_net(self, values: LayerValues) -> None:
        weights, bias = self.by_neuron[:, None, :, :-1], self.by_neuron[:, None, :, -1:]
        np.matmul(weights, values.inputs, values.net)
        np.add(values.net, bias, values.net)
        if self.layer.exact_ties:
            settle_ties(values.net, np.abs(weights) @ np.abs(values.inputs) + np.abs(bias))

    def send_back(self, values: LayerValues, input_gradient: Array) -> None:
        np.matmul(self.by_feature[:, None], values.delta, input_gradient)

    def fill_gradient(self, values: LayerValues, band: Band) -> None:
        gradient = self.layer.matrix(band.gradient[:, 0])
        gradient[:, :-1] = sum_over_steps(values.inputs, values.delta)
        by_bias = values.delta.sum(1).sum(2)
        gradient[:, -1] = by_bias.sum(1, keepdims=True) if self.layer.shared_bias else by_bias


class DenseSettings(LayerSettings):
    units: Count | None = key(None, "Neurons. The output layer takes its count from the data.")
    activation: ActivationName = ACTIVATION
    weights: TypedRows | None = key(None, "Starting weights, one row per neuron.")
    init: InitName | None = INIT
    bias: Number | bool | list[Number] | None = key(
        None, "`true` (the default, starting at 0), `false`, or starting values."
    )
    shared_bias: bool = key(
        False, "One bias for the whole layer; its gradient is the sum of the deltas."
    )
    threshold: Number | list[Number] | None = key(None, "In place of a bias: net = w·x − θ.")
    freeze: Parts = key([], "What training leaves unchanged.")
    at_zero: Number | None = key(None, "The output of `sign` or `step` at net = 0. Default 1.")
    leak: Rate | None = LEAK
    dropout: Rate = DROPOUT
    l1: NotNegative = key(
        0.0,
        "λ: adds λΣ|w| over this layer's weights to the batch's loss. On the first layer, it "
        "silences inputs that do not help.",
    )

    @property
    def offset(self) -> Offset:
        if self.threshold is not None:
            return "threshold"
        return None if self.bias is False else "bias"

    @property
    def offsets(self) -> float | bool | list[float] | None:
        return self.bias if self.threshold is None else self.threshold

    @property
    def has_typed_weights(self) -> bool:
        return self.weights is not None

    @property
    def needs_training(self) -> bool:
        return self.weights is None

    def resolved(self) -> Self:
        init = None if self.weights else ACTIVATIONS[self.activation].start
        return self.filled(init=init, bias=self.threshold is None)

    def typed_weights(self, site: Site) -> Array | None:
        """One row per neuron, whatever the notation; a flat list stays flat."""
        if self.weights is None:
            return None
        matrix = to_array(self.weights, (*site.key, "weights"))
        return matrix.T if site.by_columns else matrix

    def stated_units(self, site: Site) -> int | None:
        weights = self.typed_weights(site)
        if self.units:
            return self.units
        return len(weights) if weights is not None and weights.ndim == 2 else None

    def build(self, site: Site) -> Dense:
        if site.outputs:
            neurons = site.outputs // (_steps(site.shape) or (1,))[0]
        else:
            in_a_flat_list = len(self.weights or ()) // _features(site.shape)
            neurons = self.stated_units(site) or max(1, in_a_flat_list)
        activation = self.built_activation()
        return Dense(
            in_shape=site.shape,
            neurons=neurons,
            activation=activation,
            offset=self.offset,
            shared_bias=self.shared_bias,
            frozen_weights="weights" in self.freeze,
            frozen_offset="bias" in self.freeze or "threshold" in self.freeze,
            dropout=self.dropout,
            l1=self.l1,
            exact_ties=activation.discrete or self.weights is not None,
        )

    def draw(self, layer: Dense, slot: Slot, random: Random) -> Array | float:
        if slot.key != "weights":
            return 0.0
        return draw_weights(str(self.init), layer.features, layer.neurons, random()).T

    def typed(self, slot: Slot, site: Site) -> Array | None:
        if slot.key != "weights":
            return self._typed_offsets(slot, site)
        weights = self.typed_weights(site)
        if weights is None:
            return None
        is_one_line = weights.ndim == 1 and 1 in slot.shape and weights.size == slot.count
        if weights.shape != slot.shape and not is_one_line:
            raise _misfit(np.atleast_2d(weights).shape, slot.shape, site)
        return weights.reshape(slot.shape)

    def _typed_offsets(self, slot: Slot, site: Site) -> Array | None:
        offsets = self.offsets
        units = slot.count * slot.copies
        if isinstance(offsets, list) and len(offsets) not in (units, slot.count):
            cause = plural(
                len(offsets),
                "has {count} value, and the layer needs {units}",
                "has {count} values, and the layer needs {units}",
                units=units,
            )
            hint = phrase("Give one for each unit, or one bare number for all.")
            raise UserError(cause, hint, key=(*site.key, slot.key))
        return None if offsets is None or isinstance(offsets, bool) else np.array(offsets)

    def conflicts(self, key: Key, *, is_last: bool) -> Iterator[Conflict]:
        if self.units is None and self.weights is None and (not is_last or self.repeat > 1):
            cause = phrase("a hidden layer needs a size")
            hint = phrase("Add units: 16, say.")
            yield Conflict((*key, "units"), cause, hint, ((*key, "weights"),))
        if self.init and self.weights is not None:
            yield idle((*key, "init"), phrase("has no effect when the weights are typed"))
        yield from super().conflicts(key, is_last=is_last)
        yield from self._offset_conflicts(key)

    def _offset_conflicts(self, key: Key) -> Iterator[Conflict]:
        if self.threshold is not None and self.bias is not None and self.bias is not False:
            cause = phrase("a threshold takes the place of a bias")
            yield Conflict((*key, "threshold"), cause, phrase("Keep one of the two."))
        for name in self.freeze:
            if name not in ("weights", self.offset):
                cause = phrase("has no effect on a {name} that this layer does not have", name=name)
                yield idle((*key, "freeze"), cause, (*key, name))
        if not self.shared_bias:
            return
        if self.offset is None:
            cause = phrase("has no effect without a bias")
            yield idle((*key, "shared_bias"), cause, (*key, "threshold"))
        elif isinstance(self.offsets, list) and len(set(self.offsets)) > 1:
            cause = phrase("a shared bias is one number")
            yield Conflict((*key, self.offset), cause, phrase("Give one, or remove shared_bias."))


def _misfit(typed: Shape, needed: Shape, site: Site) -> UserError:
    units, inputs = needed
    hint = phrase("Write one row for each neuron.")
    other_way = "column_per_neuron"
    if site.by_columns:
        typed, needed = typed[::-1], needed[::-1]
        hint = phrase("Write one column for each neuron.")
        other_way = "row_per_neuron"
    if typed == needed[::-1]:
        hint = paragraph([hint, phrase("Yours fits notation.matrix: {layout}.", layout=other_way)])
    cause = plural(
        needed[0],
        "is {typed}, and a layer of {units} on {inputs} inputs needs {count} row of {columns}",
        "is {typed}, and a layer of {units} on {inputs} inputs needs {count} rows of {columns}",
        typed=shape_text(typed),
        units=units,
        inputs=inputs,
        columns=needed[1],
    )
    return UserError(cause, hint, key=(*site.key, "weights"))
