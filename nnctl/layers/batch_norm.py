"""Batch normalisation (Ioffe and Szegedy, 2015): net = γ·(x − μ)/√(σ² + ε) + β for each channel.

A step takes μ and σ² from its own batch, and σ² divides by N. Prediction uses their running means.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from nnctl.arrays import Array, aligned
from nnctl.formula.expression import TWO, Constant, Expr, Given, Symbol, sqrt, total
from nnctl.formula.ref import Index
from nnctl.keys import NotNegative, Number, Rate, key
from nnctl.layers.mistakes import LayerMistake
from nnctl.layers.normalising import epsilon_text, normalising_title, sample_variance
from nnctl.layers.parts import KernelInParts, part_of, slices
from nnctl.layers.protocol import Band, Kernel, Layer, OnnxGraph
from nnctl.layers.settings import (
    ACTIVATION,
    DROPOUT,
    LEAK,
    ActivationName,
    LayerSettings,
    Random,
    Site,
)
from nnctl.layers.sizes import ReceptiveField
from nnctl.layers.slots import Slot, in_a_row
from nnctl.layers.values import LayerValues
from nnctl.thread_pool import ThreadPool
from nnctl.wording import phrase

if TYPE_CHECKING:
    from nnctl.formula.sheet import Quantity, Reach
    from nnctl.layers.layer_sheet import LayerSheet

# The weight of each new batch in the running means, once there have been ten.
_MOMENTUM = 0.1


class _Values(LayerValues):
    centred: Array  # x − μ
    # Each is (runs, channels).
    mean: Array
    variance: Array
    delta_sum: Array  # Σ δ
    centred_delta_sum: Array  # Σ δ·(x − μ)
    # Some channels each, with views of the buffers for them.
    parts: list[tuple[slice, LayerValues]]
    ones: Array


@dataclass(frozen=True, kw_only=True)
class BatchNorm(Layer):
    name = "batch_norm"
    values_type = _Values
    needs_net_again = False
    epsilon: float

    @cached_property
    def channel_axis(self) -> int:
        """A sequence's channels are its features."""
        return 1 if len(self.in_shape) == 2 else 0

    @property
    def channels(self) -> int:
        return self.in_shape[self.channel_axis]

    @property
    def products_per_row(self) -> int:
        return 3 * self.units

    def make_slots(self) -> list[Slot]:
        shape = (self.channels,)
        return in_a_row(
            [
                Slot("gamma", "gamma", shape),
                Slot("beta", "beta", shape),
                Slot("running_mean", "rmean", shape, is_statistic=True),
                Slot("running_variance", "rvar", shape, is_statistic=True),
            ]
        )

    def by_channel(self, values: Array) -> Array:
        """A view (runs, steps, channels, the rest). An image and a vector have one step."""
        steps = self.in_shape[0] if self.channel_axis else 1
        return values.reshape((len(values), steps, self.channels, -1), copy=False)

    def along_channels(self, values: Array) -> Array:
        """(runs, channels), in a shape that multiplies a value."""
        shape = [len(values), *[1] * (len(self.in_shape) + 1)]
        shape[1 + self.channel_axis] = -1
        return values.reshape(shape)

    def allocate(self, inputs_and_one: Array, *, is_training: bool, is_last: bool) -> LayerValues:
        values = super().allocate(inputs_and_one, is_training=is_training, is_last=is_last)
        assert isinstance(values, _Values)
        dtype = inputs_and_one.dtype
        values.centred = aligned(values.net.shape, dtype)
        statistics = np.zeros((4, len(inputs_and_one), self.channels), dtype)
        values.mean, values.variance, values.delta_sum, values.centred_delta_sum = statistics
        values.ones = np.ones(self.by_channel(values.net).shape[-1], dtype)
        values.parts = self._parts(values)
        return values

    def _parts(self, values: LayerValues) -> list[tuple[slice, LayerValues]]:
        # Softmax needs all of them at once.
        size = 0 if self.activation.couples_units else values.net.size
        channels = slices(self.channels, size)
        return [(each, part_of(values, 1 + self.channel_axis, each)) for each in channels]

    def reuse_buffers(self, values: LayerValues, below: LayerValues | None) -> None:
        assert isinstance(values, _Values)
        super().reuse_buffers(values, below)
        if below is not None:
            values.keep_gradients_in(below.out_gradient)
            if below.is_out_spare:
                values.centred = values.inputs
        values.parts = self._parts(values)

    def bind(self, parameters: Array, gradient: Array, pool: ThreadPool | None) -> Kernel:
        return _Kernel(self, parameters, gradient, pool)

    def describe(self) -> str:
        return epsilon_text(self.epsilon)

    def conventions(self) -> list[str]:
        return [
            phrase(
                "Batch normalisation takes μ and σ² for each channel or unit, over all the samples "
                "and positions of this batch. σ² divides by their number N, and not by N − 1."
            )
        ]

    def title_of(self, part: str) -> str:
        return normalising_title(part)

    def gradient_note(self, part: str) -> str:
        if part != "inputs":
            return ""
        return phrase(
            "An input acts through μ, through σ² and through its own x̂, so its gradient has three "
            "terms. A channel's gradients sum to 0, apart from rounding error."
        )

    def parameter_formula(self, before: Sequence[Symbol]) -> Expr:
        return TWO * before[self.channel_axis]

    def field_formulas(self, before: Sequence[ReceptiveField]) -> Sequence[ReceptiveField]:
        return before

    def size_conventions(self) -> list[str]:
        return [
            phrase(
                "Batch normalisation learns γ and β for each channel. Its running mean and "
                "variance are not counted, as in PyTorch; Keras's total includes them."
            )
        ]

    def write(self, sheet: "LayerSheet") -> None:
        values, inputs, axis = sheet.values, sheet.inputs, self.channel_axis
        assert isinstance(values, _Values)
        gamma, beta = sheet.parameters["gamma"], sheet.parameters["beta"]
        epsilon = Given("ε", self.epsilon)
        count = Constant(self.units // self.channels * values.rows)

        def places(channel: int) -> Iterator[Index]:
            """Of the channel's cells, in all the samples."""
            others = [*self.in_shape[:axis], *self.in_shape[axis + 1 :]]
            for sample, *rest in np.ndindex(values.rows, *others):
                yield (*rest[:axis], channel, *rest[axis:], sample)

        def mean_of(channel: int) -> Expr:
            return total(inputs[each] for each in places(channel)) / count

        def variance_of(channel: int) -> Expr:
            return total((inputs[each] - mean[channel]) ** TWO for each in places(channel)) / count

        def normalised_at(*place: int) -> Expr:
            return (inputs[place] - mean[place[axis]]) / sqrt(variance[place[axis]] + epsilon)

        def net(*place: int) -> Expr:
            return gamma[place[axis]] * normalised[place] + beta[place[axis]]

        def by_statistic(*sources: "Quantity") -> "Reach":
            def reach(other: "Quantity", place: Index) -> list[tuple[Index, None]]:
                channel = place[axis] if other.by_sample else place[0]
                return [((channel,), None)] if other in sources else []

            return reach

        def by_cell(*sources: "Quantity") -> "Reach":
            def reach(other: "Quantity", place: Index) -> Iterator[tuple[Index, None]]:
                if other in sources:
                    cells = [place] if other.by_sample else places(place[0])
                    yield from ((each, None) for each in cells)

            return reach

        # The kernel needs none of these as arrays of their own.
        inverse = 1 / np.sqrt(values.variance + self.epsilon)
        scale = gamma.values * inverse
        mean = sheet.define(
            "mean",
            "mean",
            values.mean,
            mean_of,
            gradient=-scale * values.delta_sum,
            by_sample=False,
            reach=by_statistic(inputs),
        )
        variance = sheet.define(
            "variance",
            "var",
            values.variance,
            variance_of,
            gradient=-scale * inverse**2 * values.centred_delta_sum / 2,
            by_sample=False,
            reach=by_statistic(inputs, mean),
        )
        normalised = sheet.define(
            "normalised",
            "xhat",
            values.centred * self.along_channels(inverse),
            normalised_at,
            gradient=values.delta * self.along_channels(gamma.values[None]),
            reach=by_cell(inputs, mean, variance),
        )
        sheet.result(net, by_cell(gamma, beta, normalised))

    def mistakes(self, sheet: "LayerSheet") -> Iterator[LayerMistake]:
        count = self.units // self.channels * sheet.values.rows
        return sample_variance(sheet.defined["variance"], count)

    def export(self, graph: OnnxGraph, block: Array, inputs: str) -> str:
        gamma, beta, mean, variance = (slot.read(block) for slot in self.slots.values())

        def constant(values: Array) -> str:
            return graph.constant(self.along_channels(values[None])[..., 0])

        centred = graph.add("Sub", inputs, constant(mean))
        scaled = graph.add("Mul", centred, constant(gamma / np.sqrt(variance + self.epsilon)))
        return graph.add("Add", scaled, constant(beta))


def _column(values: Array) -> Array:
    """(runs, channels), to multiply what `by_channel` gives."""
    return values[:, None, :, None]


def _sums(values: Array, others: Array) -> Array:
    """Of their products, for each channel. BLAS's dot is several times faster than `sum`."""
    return np.vecdot(values, others).sum(1)


class _Kernel(KernelInParts):
    def __init__(
        self, layer: BatchNorm, parameters: Array, gradient: Array, pool: ThreadPool | None
    ) -> None:
        super().__init__(layer, parameters, gradient, pool)
        self.layer = layer

    def _count(self, values: _Values) -> int:
        return self.layer.units // self.layer.channels * values.rows

    def _inverse_deviation(self, values: _Values, channels: slice = slice(None)) -> Array:
        return 1 / np.sqrt(values.variance[:, channels] + self.layer.epsilon)

    def forward(self, values: _Values) -> None:
        by_channel = self.layer.by_channel
        # The first layer's inputs arrive sample by sample.
        inputs = values.inputs
        inputs = by_channel(inputs if inputs.strides[-1] == inputs.itemsize else inputs.copy())
        all_centred, nets = by_channel(values.centred), by_channel(values.net)
        count = self._count(values)
        if not values.is_training:
            values.mean[...] = self.parameters["running_mean"]
            values.variance[...] = self.parameters["running_variance"]

        def work(part: tuple[slice, LayerValues]) -> None:
            channels, own = part
            centred, net = all_centred[:, :, channels], nets[:, :, channels]
            if values.is_training:
                values.mean[:, channels] = _sums(inputs[:, :, channels], values.ones) / count
            np.subtract(inputs[:, :, channels], _column(values.mean[:, channels]), centred)
            if values.is_training:
                values.variance[:, channels] = _sums(centred, centred) / count
            scale = self.parameters["gamma"][:, channels] * self._inverse_deviation(
                values, channels
            )
            np.multiply(centred, _column(scale), net)
            net += _column(self.parameters["beta"][:, channels])
            self.activate(own)

        self.share(work, values.parts)

    def fill_delta(self, values: _Values) -> None:
        self.share(lambda part: Kernel.fill_delta(self, part[1]), values.parts)

    def fill_inner_gradients(self, values: _Values) -> None:
        self.share(lambda part: self._sum_deltas(values, part[0]), values.parts)

    def send_back(self, values: _Values, input_gradient: Array) -> None:
        self.share(lambda part: self._send_back(values, part[0], input_gradient), values.parts)

    def go_back(self, values: _Values, input_gradient: Array) -> None:
        """Each part goes all the way while it is in the cache."""

        def work(part: tuple[slice, LayerValues]) -> None:
            channels, own = part
            Kernel.fill_delta(self, own)
            self._sum_deltas(values, channels)
            self._send_back(values, channels, input_gradient)

        self.share(work, values.parts)

    def _of(self, channels: slice, values: Array) -> Array:
        return self.layer.by_channel(values)[:, :, channels]

    def _sum_deltas(self, values: _Values, channels: slice) -> None:
        delta = self._of(channels, values.delta)
        values.delta_sum[:, channels] = _sums(delta, values.ones)
        values.centred_delta_sum[:, channels] = _sums(delta, self._of(channels, values.centred))

    def _send_back(self, values: _Values, channels: slice, input_gradient: Array) -> None:
        """∂L/∂x = γ/σ · (δ − mean(δ) − x̂ · mean(δ·x̂)). The last two come through μ and σ²."""
        inverse = self._inverse_deviation(values, channels)
        # Running statistics do not depend on the batch.
        share = 1 / self._count(values) if values.is_training else 0
        by_variance = _column(-share * values.centred_delta_sum[:, channels] * inverse**2)
        through_variance = self._of(channels, values.centred) * by_variance
        result = self._of(channels, input_gradient)
        np.add(self._of(channels, values.delta), through_variance, result)
        result -= _column(share * values.delta_sum[:, channels])
        result *= _column(self.parameters["gamma"][:, channels] * inverse)

    def fill_gradient(self, values: _Values, band: Band) -> None:
        self.gradients["gamma"][...] = values.centred_delta_sum * self._inverse_deviation(values)
        self.gradients["beta"][...] = values.delta_sum

    def update_statistics(self, values: _Values, step: int) -> None:
        """The first steps count alike, so that the arbitrary start leaves no trace."""
        if self._count(values) == 1:  # which has no variance
            return
        for name, latest in (("running_mean", values.mean), ("running_variance", values.variance)):
            running = self.parameters[name]
            running += max(_MOMENTUM, 1 / step) * (latest - running)


class BatchNormSettings(LayerSettings):
    gamma: Number | list[Number] | None = key(None, "γ: the starting scales. Default 1.")
    beta: Number | list[Number] | None = key(None, "β: the starting shifts. Default 0.")
    epsilon: NotNegative = key(1e-5, "ε, which is added to the variance.")
    activation: ActivationName = ACTIVATION
    leak: Rate | None = LEAK
    dropout: Rate = DROPOUT

    def build(self, site: Site) -> BatchNorm:
        self.check_softmax(site)
        return BatchNorm(
            in_shape=site.shape,
            epsilon=self.epsilon,
            activation=self.built_activation(),
            dropout=self.dropout,
        )

    def draw(self, layer: BatchNorm, slot: Slot, random: Random) -> float:
        return float(slot.key in ("gamma", "running_variance"))
