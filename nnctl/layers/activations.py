"""Activations: each fills `activated` from `net`, and `delta` from `upstream`."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from nnctl.arrays import Array
from nnctl.layers import normal
from nnctl.layers.values import UNITS, LayerValues


@dataclass(frozen=True)
class Activation:
    """Its fields, where it has any, are the layer's settings of the same names."""

    name: ClassVar[str]
    # The lowest and highest output, where both exist.
    bounds: ClassVar[tuple[float, float] | None] = None
    lowest: ClassVar[float] = -np.inf  # for one that has no highest output
    discrete: ClassVar[bool] = False
    is_linear: ClassVar[bool] = False
    couples_units: ClassVar[bool] = False  # whether each output depends on every net
    has_corner: ClassVar[bool] = False  # at 0, where books differ on its slope
    can_die: ClassVar[bool] = False
    can_saturate: ClassVar[bool] = False
    works_in_place: ClassVar[bool] = False  # whether its output may overwrite its net
    start: ClassVar[str] = "xavier"  # the random starting weights that suit it

    def forward(self, values: LayerValues) -> None:
        raise NotImplementedError

    def fill_slope(self, values: LayerValues) -> None:
        raise NotImplementedError

    def backward(self, values: LayerValues) -> None:
        """δ = upstream · f′(net)"""
        self.fill_slope(values)
        np.multiply(values.upstream, values.slope, values.delta)


class Linear(Activation):
    name = "linear"
    is_linear = True

    def forward(self, values: LayerValues) -> None:
        np.copyto(values.activated, values.net)

    def fill_slope(self, values: LayerValues) -> None:
        values.slope.fill(1)


def _sigmoid(values: LayerValues, out: Array) -> None:
    # Where the exponential overflows, 1/∞ is the right answer, 0.
    np.negative(values.net, out)
    np.exp(out, out)
    np.add(out, values.one, out)
    np.reciprocal(out, out)


class Sigmoid(Activation):
    """σ = 1 / (1 + e^−net); σ′ = σ(1 − σ)"""

    name = "sigmoid"
    works_in_place = True
    can_saturate = True
    bounds = (0, 1)

    def forward(self, values: LayerValues) -> None:
        _sigmoid(values, values.activated)

    def fill_slope(self, values: LayerValues) -> None:
        np.subtract(values.one, values.activated, values.slope)
        np.multiply(values.slope, values.activated, values.slope)


class Tanh(Activation):
    """tanh′ = 1 − tanh²"""

    name = "tanh"
    works_in_place = True
    can_saturate = True
    bounds = (-1, 1)

    def forward(self, values: LayerValues) -> None:
        np.tanh(values.net, values.activated)

    def fill_slope(self, values: LayerValues) -> None:
        np.square(values.activated, values.slope)
        np.subtract(values.one, values.slope, values.slope)


class BipolarSigmoid(Tanh):
    """f = 2 / (1 + e^−net) − 1 = tanh(net / 2); f′ = ½(1 − f²)"""

    name = "bipolar_sigmoid"

    def forward(self, values: LayerValues) -> None:
        np.multiply(values.net, 0.5, values.activated)
        np.tanh(values.activated, values.activated)

    def fill_slope(self, values: LayerValues) -> None:
        super().fill_slope(values)
        np.multiply(values.slope, 0.5, values.slope)


class Relu(Activation):
    """max(0, net), with slope 0 at 0."""

    name = "relu"
    works_in_place = True
    lowest = 0
    has_corner = True
    can_die = True
    start = "he"

    def forward(self, values: LayerValues) -> None:
        np.maximum(values.net, values.zeros, out=values.activated)

    def fill_slope(self, values: LayerValues) -> None:
        values.slope[...] = np.greater(values.activated, values.zero)

    def backward(self, values: LayerValues) -> None:
        """The slope is 0 or 1, so it need not be stored."""
        np.multiply(values.upstream, np.greater(values.activated, values.zero), values.delta)


@dataclass(frozen=True)
class LeakyRelu(Activation):
    """net above 0; leak · net elsewhere."""

    name = "leaky_relu"
    has_corner = True
    start = "he"
    leak: float = 0.01

    def forward(self, values: LayerValues) -> None:
        np.multiply(values.net, self.leak, values.activated)
        np.maximum(values.net, values.activated, out=values.activated)

    def fill_slope(self, values: LayerValues) -> None:
        values.slope[...] = np.greater(values.net, values.zeros)
        np.maximum(values.slope, self.leak, out=values.slope)


class Elu(Activation):
    """net above 0; e^net − 1 elsewhere."""

    name = "elu"
    lowest = -1
    start = "he"

    def forward(self, values: LayerValues) -> None:
        out = np.minimum(values.net, values.zeros, out=values.activated)
        np.expm1(out, out)
        # Above 0 this picks the net; below, e^net − 1 is the larger.
        np.maximum(values.net, out, out=out)

    def fill_slope(self, values: LayerValues) -> None:
        np.minimum(values.net, values.zeros, out=values.slope)
        np.exp(values.slope, values.slope)


class Softplus(Activation):
    """ln(1 + e^net), whose slope is σ(net)."""

    name = "softplus"
    lowest = 0
    start = "he"

    def forward(self, values: LayerValues) -> None:
        np.logaddexp(values.net, values.zeros, values.activated)

    def fill_slope(self, values: LayerValues) -> None:
        _sigmoid(values, values.slope)


class Silu(Activation):
    """net · σ(net), whose slope is σ + out · (1 − σ)."""

    name = "silu"
    lowest = -0.2785
    start = "he"

    def forward(self, values: LayerValues) -> None:
        _sigmoid(values, values.activated)
        np.multiply(values.activated, values.net, values.activated)

    def fill_slope(self, values: LayerValues) -> None:
        _sigmoid(values, values.slope)
        values.slope += values.activated * (1 - values.slope)


class Gelu(Activation):
    """net · Φ(net), whose slope is Φ(net) + net · φ(net). Φ and φ are the standard normal's."""

    name = "gelu"
    lowest = -0.17
    start = "he"

    def forward(self, values: LayerValues) -> None:
        np.multiply(values.net, normal.distribution(values.net), values.activated)

    def fill_slope(self, values: LayerValues) -> None:
        net = values.net
        np.add(normal.distribution(net), net * normal.density(net), values.slope)


class Softmax(Activation):
    """yⱼ = e^netⱼ / Σ e^netₖ"""

    name = "softmax"
    couples_units = True
    bounds = (0, 1)

    def forward(self, values: LayerValues) -> None:
        net, out = values.net, values.activated
        np.subtract(net, np.maximum.reduce(net, UNITS, keepdims=True), out)
        np.exp(out, out)
        np.divide(out, np.add.reduce(out, UNITS, keepdims=True), out)

    def backward(self, values: LayerValues) -> None:
        """δⱼ = yⱼ(upstreamⱼ − Σ upstreamₖ yₖ), since every output depends on every net."""
        shared: Array = np.add.reduce(values.upstream * values.activated, UNITS, keepdims=True)
        np.subtract(values.upstream, shared, values.delta)
        np.multiply(values.delta, values.activated, values.delta)


@dataclass(frozen=True)
class Step(Activation):
    """1 above 0, 0 below, and `at_zero` on a tie. It has no slope to learn by."""

    name = "step"
    bounds: ClassVar[tuple[float, float]] = (0, 1)
    discrete = True
    at_zero: float = 1

    def forward(self, values: LayerValues) -> None:
        low, high = self.bounds
        values.activated[...] = np.select(
            [values.net > 0, values.net < 0], [high, low], self.at_zero
        )


class Sign(Step):
    name = "sign"
    bounds = (-1, 1)


ACTIVATIONS: dict[str, type[Activation]] = {
    kind.name: kind
    for kind in (
        *(Linear, Sigmoid, Tanh, Relu, LeakyRelu, Elu, Gelu, Silu, Softplus),
        *(Softmax, BipolarSigmoid, Sign, Step),
    )
}
