"""The arrays that a step reads and writes for one layer.

Values are (runs, *shape, rows). With rows last, a layer's output and the constant 1 that feeds
the next layer's bias are one contiguous block, so a dense layer is one matrix product each way.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from nnctl.arrays import Array, aligned

# The axis of a vector's units, or of the features at each step of a sequence.
UNITS = -2


class LayerValues:
    """One layer's intermediates for one batch. A kind of layer adds its own in a subclass."""

    # (runs, *shape, rows), and the same numbers as (runs, inputs + 1, rows) with a last row of 1.
    inputs: Array
    inputs_and_one: Array
    # The values of the layers inside this one.
    inner: Sequence["LayerValues"] = ()
    # How many steps of each sequence came before these, where it is fed a step at a time.
    earlier_steps = 0
    # Whether the next layer may write over `out`, since this one goes back without it.
    is_out_spare = False

    def __init__(
        self,
        shape: tuple[int, ...],
        dtype: Any,
        *,
        is_training: bool = False,
        dropout: float = 0.0,
        is_plain: bool = False,
    ) -> None:
        """A plain layer has no activation to apply, so its net is its output."""
        runs, *own_shape, self.rows = shape
        size = math.prod(own_shape)

        def buffer() -> Array:
            return aligned(shape, dtype)

        self.is_training = is_training
        self.is_plain = is_plain
        self.dropout = dropout if is_training else 0.0
        self.out_and_one = aligned((runs, size + 1, self.rows), dtype)
        self.out_and_one[:, size] = 1
        self.flat_out = self.out_and_one[:, :size]
        self.out = self.flat_out.reshape(shape, copy=False)
        # Dropout turns activated into out: mask is 0 for a dropped unit and 1/(1 − rate) otherwise.
        self.mask = buffer() if self.dropout else None
        self.activated = buffer() if self.dropout else self.out
        self.net = self.activated if is_plain else buffer()
        # Each gradient is that of a row's own loss: it is not divided by the batch size.
        self.out_gradient = buffer()
        self.upstream = buffer() if self.dropout else self.out_gradient  # ∂L/∂activated
        self.delta = self.upstream if is_plain else buffer()  # ∂L/∂net
        self.delta_by_row = self.delta.swapaxes(-1, -2)
        self.slope = buffer()  # f′(net)
        # NumPy's vectorised loops want two arrays; with a scalar, maximum is three times slower.
        self.zeros = buffer()
        # Python's own numbers would be converted at every call.
        self.zero = np.zeros((), dtype)
        self.one = np.ones((), dtype)

    def connect(self, inputs_and_one: Array, shape: tuple[int, ...]) -> None:
        """Take the inputs, and allocate whatever else the kernel needs."""
        self.inputs_and_one = inputs_and_one
        self.inputs = inputs_and_one[:, :-1].reshape((-1, *shape, self.rows), copy=False)

    def keep_gradients_in(self, buffer: Array) -> None:
        """Going back through the dropout and the activation then works in place."""
        self.out_gradient = self.upstream = self.delta = buffer
        self.delta_by_row = buffer.swapaxes(-1, -2)

    def advance(self) -> None:
        """After a forward pass over one step: keep what the sequences' next step needs."""
        self.earlier_steps += 1


def all_values(layers: Sequence[LayerValues]) -> Iterator[LayerValues]:
    """With those inside others, in the order of `Network.nodes`."""
    for values in layers:
        yield values
        yield from all_values(values.inner)
