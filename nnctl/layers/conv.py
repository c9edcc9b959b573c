"""Convolution: each filter slides over the input, and gives a weighted sum at every stop.

The kernel unfolds only the window's width, and not its height (Cho and Brand, 2017). The rows that
one row of the output needs then lie together, so each is one matrix product with no more copying.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.lib.stride_tricks import as_strided

from nnctl.arrays import Array, aligned, settle_ties
from nnctl.errors import Key
from nnctl.formula.expression import Expr, Symbol, product, total
from nnctl.formula.ref import Index, Ref
from nnctl.keys import Conflict, Count, Number, Parts, Rate, TypedArray, idle, key
from nnctl.layers.activations import ACTIVATIONS
from nnctl.layers.initializers import draw_weights
from nnctl.layers.mistakes import LayerMistake
from nnctl.layers.parts import KernelInParts, part_of, slices
from nnctl.layers.protocol import Band, Kernel, OnnxGraph, Shape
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
from nnctl.layers.values import LayerValues
from nnctl.layers.window_mistakes import misplaced_windows, shifted_windows
from nnctl.layers.windows import PADDING, Padding, Sizes, Sliding, window_at
from nnctl.thread_pool import ThreadPool
from nnctl.wording import deferred, phrase, plural, series

if TYPE_CHECKING:
    from nnctl.formula.sheet import Quantity
    from nnctl.layers.layer_sheet import LayerSheet


# In multiplications. OpenBLAS does a product of this size without first repacking both matrices.
_UNPACKED_PRODUCT = (100_000, 1_000_000)
_FEWEST_SAMPLES_A_STOP = 32


class _Values(LayerValues):
    # (runs, padded height, window's width × channels + 1, output's width × rows). The last 1 feeds
    # the bias.
    unfolded: Array
    # (runs, output's height, window's height × that third axis, filters): each row's share.
    gradient_by_row: Array
    # (runs, output's height with gaps for the stride and a margin, filters, its width × rows)
    spread_delta: Array


@dataclass(frozen=True, kw_only=True)
class Conv(Sliding):
    name = "conv"
    values_type = _Values
    needs_net_again = False
    filters: int
    flip: bool = False
    has_bias: bool = True
    frozen: tuple[str, ...] = ()
    exact_ties: bool = False  # as for a dense layer

    @property
    def out_shape(self) -> Shape:
        return self.window.out_shape(self.filters)

    @property
    def fan_in(self) -> int:
        return self.window.channels * self.window.cells

    @property
    def products_per_row(self) -> int:
        return self.fan_in * self.units

    @property
    def unfolded_width(self) -> int:
        return self.window.across.size * self.window.channels + 1

    @property
    def values_per_row(self) -> int:
        _, down, across, _ = self.window
        return super().values_per_row + down.padded * self.unfolded_width * across.stops

    def make_slots(self) -> list[Slot]:
        shape = (self.filters, self.window.channels, *(each.size for each in self.window.slides))
        slots = [Slot("weights", "W", shape, is_penalised=True, is_frozen="weights" in self.frozen)]
        if self.has_bias:
            slots.append(Slot("bias", "b", (self.filters,), is_frozen="bias" in self.frozen))
        return in_a_row(slots)

    def allocate(self, inputs_and_one: Array, *, is_training: bool, is_last: bool) -> LayerValues:
        values = super().allocate(inputs_and_one, is_training=is_training, is_last=is_last)
        assert isinstance(values, _Values)
        _, down, across, _ = self.window
        runs, dtype = len(inputs_and_one), inputs_and_one.dtype
        line = across.stops * values.rows
        values.unfolded = aligned((runs, down.padded, self.unfolded_width, line), dtype)
        values.unfolded[:, :, -1] = 1
        weights = down.size * self.unfolded_width
        values.gradient_by_row = aligned((runs, down.stops, weights, self.filters), dtype)
        height = down.padded + down.size - 1
        values.spread_delta = aligned((runs, height, self.filters, line), dtype)
        return values

    def bind(self, parameters: Array, gradient: Array, pool: ThreadPool | None) -> Kernel:
        return _Kernel(self, parameters, gradient, pool)

    def describe(self) -> str:
        filters = plural(
            self.filters,
            "{count} filter of {size}",
            "{count} filters of {size}",
            size=self.window.size_text,
        )
        parts = [filters, *self.window.describe()]
        if self.flip:
            parts.append(phrase("flipped"))
        return series(parts if self.has_bias else [*parts, phrase("no bias")])

    def conventions(self) -> list[str]:
        way = phrase("A filter lies on the input as it is written: this is a cross-correlation.")
        if self.flip:
            way = phrase("A flipped filter is turned half round first: this is a true convolution.")
        padding = phrase("A convolution's padding is 0, so its terms are left out of the sums.")
        return [way, padding] if self.window.is_padded else [way]

    def title_of(self, part: str) -> str:
        return phrase("the filters") if part == "weights" else super().title_of(part)

    def axes_of(self, part: str) -> list[str] | None:
        if part != "weights":
            return None
        if self.window.is_along_sequence:
            return [phrase("filter"), phrase("feature"), ""]
        return [phrase("filter"), phrase("channel"), "", ""]

    def gradient_note(self, part: str) -> str:
        notes = {
            "weights": phrase(
                "A weight is used at every position of the window, so its gradient is a sum over "
                "the positions: dZ there, times the input that lay under the weight."
            ),
            "bias": phrase("A filter's bias is added at every position, so its gradient sums dZ."),
            "inputs": phrase(
                "An input cell collects from every window that covered it: dZ there, times the "
                "weight that lay on the cell."
            ),
        }
        return notes[part]

    def shape_formulas(self, before: Sequence[Symbol]) -> list[Expr]:
        return self.window.shape_formulas(before, setting("F", self.filters))

    def parameter_formula(self, before: Sequence[Symbol]) -> Expr:
        filters = setting("F", self.filters)
        sizes = [slide.size for slide in self.window.slides]
        cells = [setting("k", size) for size in sizes]
        if len(set(sizes)) > 1:
            cells = [Symbol("k", size, axis) for axis, size in zip("HW", sizes, strict=True)]
        weights = product([filters, self.window.channels_in(before), *cells])
        return weights + filters if self.has_bias else weights

    def field_formulas(self, before: Sequence[ReceptiveField]) -> Sequence[ReceptiveField]:
        return self.window.field_formulas(before)

    def size_conventions(self) -> list[str]:
        filters = phrase(
            "F is the number of filters. Each spans all the input's channels, "
            "and has one bias unless the layer has none."
        )
        return [*self.window.size_conventions(), filters]

    def weight_index(self, filter_: int, channel: int, offset: Index) -> Index:
        """Of the weight that lies on that cell of the window."""
        slides = self.window.slides
        pairs = zip(slides, offset[: len(slides)], strict=True)
        cell = [slide.size - 1 - each if self.flip else each for slide, each in pairs]
        return filter_, channel, *cell

    def write(self, sheet: "LayerSheet") -> None:
        window, inputs = self.window, sheet.inputs
        weights, bias = sheet.parameters["weights"], sheet.parameters.get("bias")
        samples = range(sheet.values.rows)

        def term(filter_: int, channel: int, stop: Index, offset: Index, sample: int) -> list[Expr]:
            """None for padding, which is 0."""
            source = window.source(channel, stop, offset)
            weight = weights[self.weight_index(filter_, channel, offset)]
            return [] if source is None else [weight * inputs[*source, sample]]

        def net(*place: int) -> Expr:
            filter_, *stop = window.cell(place[:-1])
            terms: list[Expr] = []
            for channel in range(window.channels):
                for offset in window.offsets():
                    terms += term(filter_, channel, tuple(stop), offset, place[-1])
            return total([*terms, bias[filter_]] if bias else terms)

        def reach(other: "Quantity", place: Index) -> Iterator[tuple[Index, Expr]]:
            if other is inputs:
                channel, row, column = window.cell(place[:-1])
                for filter_ in range(self.filters):
                    for stop, offset in window.covering(row, column):
                        (own,) = term(filter_, channel, stop, offset, place[-1])
                        yield (*window.place(filter_, *stop), place[-1]), own
            elif other is weights or other is bias:
                for sample in samples:
                    for stop in window.stops():
                        for own in terms_with(other, place, stop, sample):
                            yield (*window.place(place[0], *stop), sample), own

        def terms_with(other: "Quantity", place: Index, stop: Index, sample: int) -> list[Expr]:
            if other is bias:
                return [other[place]]
            # Flipping twice gives the window's cell back.
            filter_, channel, *offset = self.weight_index(place[0], place[1], place[2:])
            return term(filter_, channel, stop, (*offset, 0), sample)

        sheet.result(net, reach)

    def mistakes(self, sheet: "LayerSheet") -> Iterator[LayerMistake]:
        window, inputs, net = self.window, sheet.inputs, sheet.net
        weights = sheet.parameters["weights"]
        flipped = replace(self, flip=not self.flip)

        def sent_back_flipped(d: Callable[[Expr], Expr], *place: int) -> Expr:
            channel, row, column = window.cell(place[:-1])
            return total(
                d(net[*window.place(filter_, *stop), place[-1]])
                * weights[flipped.weight_index(filter_, channel, offset)]
                for filter_ in range(self.filters)
                for stop, offset in window.covering(row, column)
            )

        def is_at(stop: Index, _: Ref, user: Ref) -> bool:
            return window.cell(user.indices)[1:] == stop

        text = phrase("The kernel was flipped. This layer lays it on the input as it is written.")
        if self.flip:
            text = phrase("The kernel was not flipped. This layer turns it half round first.")
        yield LayerMistake("flipped_kernel", text, layer=flipped)
        text = phrase("The gradient was sent back through the kernel the wrong way round.")
        yield LayerMistake("flipped_kernel", text, gradients={inputs: sent_back_flipped})
        yield from shifted_windows(self)
        text = phrase("This is the gradient of the kernel, and that of the input was asked for.")
        yield LayerMistake("kernel_gradient", text, mixes_up=(inputs, weights))
        text = phrase("A shared weight's gradient is a sum over all positions. Only one was taken.")
        first, *others = window.stops()
        for stop in (first, others[-1]) if others else ():
            keeps = dict.fromkeys(sheet.parameters.values(), partial(is_at, stop))
            yield LayerMistake("not_summed", text, keeps=keeps)

    def size_mistakes(self) -> Iterator[LayerMistake]:
        return misplaced_windows(self)

    def export(self, graph: OnnxGraph, block: Array, inputs: str) -> str:
        weights, *bias = (slot.read(block) for slot in self.slots.values())
        if self.flip:
            weights = np.flip(weights, tuple(range(2, weights.ndim)))
        constants = map(graph.constant, [weights, *bias])
        return self.window.onnx_node(graph, "Conv", inputs, *constants)


def _stacked_rows(rows: Array, count: int, stride: int) -> Array:
    """A view in which each `count` neighbouring rows are one matrix."""
    runs, height, depth, width = rows.shape
    shape = (runs, (height - count) // stride + 1, count * depth, width)
    by_run, by_row, *within = rows.strides
    return as_strided(rows, shape, (by_run, stride * by_row, *within), writeable=False)


def _multiply(matrix: Array, lines: Array, out: Array, samples: int) -> None:
    """A line holds every sample at each of its stops, and may be faster stop by stop."""

    def by_stop(values: Array) -> Array:
        return values.reshape((*values.shape[:3], -1, samples), copy=False).swapaxes(2, 3)

    least, most = _UNPACKED_PRODUCT
    if samples >= _FEWEST_SAMPLES_A_STOP and least <= matrix[0].size * samples <= most:
        np.matmul(matrix[:, None], by_stop(lines), by_stop(out))
    else:
        np.matmul(matrix, lines, out)


class _Kernel(KernelInParts):
    def __init__(
        self, layer: Conv, parameters: Array, gradient: Array, pool: ThreadPool | None
    ) -> None:
        super().__init__(layer, parameters, gradient, pool)
        self.layer = layer
        self.window = layer.window
        self.weights = self._as_laid_on_the_input(self.parameters["weights"])
        self.weight_gradient = self._as_laid_on_the_input(self.gradients["weights"])
        # The axis of a value's rows.
        self.height_axis = 1 if layer.window.is_along_sequence else 2

    def _as_laid_on_the_input(self, weights: Array) -> Array:
        """A view (runs, filters, window's height, window's width, channels)."""
        weights = weights[..., None] if self.window.is_along_sequence else weights
        weights = weights[..., ::-1, ::-1] if self.layer.flip else weights
        return np.moveaxis(weights, 2, -1)

    def _by_height(self, values: Array) -> Array:
        """A view (runs, height, channels, width × rows)."""
        by_height = self.window.as_image(values).swapaxes(1, 2)
        return by_height.reshape((*by_height.shape[:3], -1), copy=False)

    def _windows(self, values: _Values) -> Array:
        down = self.window.down
        return _stacked_rows(values.unfolded, down.size, down.stride)

    def _output_parts(self, values: _Values) -> list[slice]:
        size = max(values.net.size, values.unfolded.size)
        return slices(self.window.down.stops, size)

    def _input_parts(self, values: _Values) -> list[slice]:
        return slices(self.window.down.length, values.unfolded.size)

    def _filter_matrix(self) -> Array:
        """(runs, 1, filters, a window's unfolded cells), with the bias in its first row's place."""
        runs, filters, height = self.weights.shape[:3]
        matrix = np.zeros((runs, filters, height, self.layer.unfolded_width), self.weights.dtype)
        matrix[..., :-1] = self.weights.reshape(runs, filters, height, -1)
        matrix[:, :, 0, -1] = self.parameters.get("bias", 0)
        return matrix.reshape(runs, 1, filters, -1)

    def forward(self, values: _Values) -> None:
        # The first layer's inputs arrive sample by sample.
        inputs = values.inputs
        inputs = inputs if inputs.strides[-1] == inputs.itemsize else inputs.copy()
        image = self.window.as_image(inputs)
        self.share(partial(self._unfold, values, image), self._input_parts(values))
        matrix, windows = self._filter_matrix(), self._windows(values)
        net = self._by_height(values.net)

        def work(rows: slice) -> None:
            _multiply(matrix, windows[:, rows], net[:, rows], values.rows)
            if self.layer.exact_ties:
                settle_ties(net[:, rows], np.abs(matrix) @ np.abs(windows[:, rows]))
            if not values.is_plain or values.mask is not None:
                self.activate(part_of(values, self.height_axis, rows))

        self.share(work, self._output_parts(values))

    def _by_offset(self, unfolded: Array, rows: int) -> Array:
        """A view (runs, window's width, channels, height, output's width, rows)."""
        channels, _, across, _ = self.window
        shape = (*unfolded.shape[:2], across.size, channels, across.stops, rows)
        return unfolded.reshape(shape, copy=False).transpose(0, 2, 3, 1, 4, 5)

    def _unfold(self, values: _Values, image: Array, rows: slice) -> None:
        _, down, across, _ = self.window
        unpadded = values.unfolded[:, down.before :, :-1]
        by_offset = self._by_offset(unpadded[:, rows], values.rows)
        for offset in range(across.size):
            stops, cells = across.overlap(offset)
            by_offset[:, offset, :, :, stops] = image[:, :, rows, cells]

    def fill_delta(self, values: _Values) -> None:
        def work(rows: slice) -> None:
            Kernel.fill_delta(self, part_of(values, self.height_axis, rows))

        if not values.is_plain or values.mask is not None:
            self.share(work, self._output_parts(values))

    def fill_inner_gradients(self, values: _Values) -> None:
        """∂L/∂w = Σ δ·x over the stops. It is done here, where threads may share it."""
        delta = self._by_height(values.delta).mT
        windows = self._windows(values)

        def work(rows: slice) -> None:
            np.matmul(windows[:, rows], delta[:, rows], values.gradient_by_row[:, rows])

        self.share(work, self._output_parts(values))

    def fill_gradient(self, values: _Values, band: Band) -> None:
        summed = values.gradient_by_row.sum(1).mT.reshape((*self.weights.shape[:3], -1))
        self.weight_gradient[...] = summed[..., :-1].reshape(self.weights.shape)
        if self.layer.has_bias:
            self.gradients["bias"][...] = summed[:, :, 0, -1]

    def send_back(self, values: _Values, input_gradient: Array) -> None:
        """Down the image, this is a convolution of δ with the filters upside down."""
        _, down, across, _ = self.window
        delta = self._by_height(values.delta)
        spread = values.spread_delta[:, down.size - 1 :: down.stride]
        self.share(
            lambda rows: np.copyto(spread[:, rows], delta[:, rows]), self._output_parts(values)
        )
        deltas = _stacked_rows(values.spread_delta, down.size, 1)[:, down.before :]
        upside_down = self.weights[:, :, ::-1].transpose(0, 3, 4, 2, 1)
        matrix = upside_down.reshape(len(delta), 1, -1, down.size * self.layer.filters).copy()
        image = self.window.as_image(input_gradient)

        def work(rows: slice) -> None:
            by_offset = self._by_offset(matrix @ deltas[:, rows], values.rows)
            image[:, :, rows] = 0
            for offset in range(across.size):
                stops, cells = across.overlap(offset)
                image[:, :, rows, cells] += by_offset[:, offset, :, :, stops]

        self.share(work, self._input_parts(values))


class ConvSettings(LayerSettings):
    needs_steps = True
    filters: Count = key(
        ..., deferred("How many filters there are, and so channels in the output.")
    )
    size: Sizes = key(..., deferred("The window: a number, or [height, width]."))
    stride: Sizes = key(1, "How far the window moves: a number or a pair.")
    padding: Padding = PADDING
    flip: bool = key(
        False, "Turn each filter half round first: a true convolution, not a cross-correlation."
    )
    activation: ActivationName = ACTIVATION
    weights: TypedArray | None = key(
        None,
        "Starting weights, as [filter][channel][row][column], or along a sequence as "
        "[filter][feature][offset].",
    )
    init: InitName | None = INIT
    bias: Number | bool | list[Number] | None = key(
        None, "`true` (the default, starting at 0), `false`, or a starting value for each filter."
    )
    freeze: Parts = key([], "What training leaves unchanged.")
    leak: Rate | None = LEAK
    dropout: Rate = DROPOUT

    @property
    def has_typed_weights(self) -> bool:
        return self.weights is not None

    @property
    def needs_training(self) -> bool:
        return self.weights is None

    def resolved(self) -> Self:
        init = None if self.weights else ACTIVATIONS[self.activation].start
        return self.filled(init=init, bias=True)

    def build(self, site: Site) -> Conv:
        self.check_softmax(site, over_features=False)
        return Conv(
            in_shape=site.shape,
            filters=self.filters,
            window=window_at(site, self.size, self.stride, self.padding),
            flip=self.flip,
            has_bias=self.bias is not False,
            frozen=tuple(self.freeze),
            activation=self.built_activation(),
            dropout=self.dropout,
            exact_ties=self.weights is not None,
        )

    def draw(self, layer: Conv, slot: Slot, random: Random) -> Array | float:
        if slot.key == "bias":
            return 0.0
        drawn = draw_weights(str(self.init), layer.fan_in, layer.filters, random())
        return drawn.T.reshape(slot.shape)

    def conflicts(self, key: Key, *, is_last: bool) -> Iterator[Conflict]:
        yield from super().conflicts(key, is_last=is_last)
        if self.init and self.weights is not None:
            yield idle((*key, "init"), phrase("has no effect when the weights are typed"))
        for name in self.freeze:
            if name == "threshold" or (name == "bias" and self.bias is False):
                cause = phrase("has no effect on a {name} that this layer does not have", name=name)
                yield idle((*key, "freeze"), cause)
