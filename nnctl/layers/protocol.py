"""What a kind of layer provides. The engine, the explainer, the marker and the store know no more.

A layer turns its inputs into a net. The activation and the dropout that follow are the same for
every kind, and are dealt with here. Training runs the `Kernel`. Explaining reads the formulas
that `write` gives, differentiates them, and holds each result against the kernel's number.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol

import numpy as np

from nnctl.arrays import Array
from nnctl.formula.expression import Constant, Expr, Symbol, product, total
from nnctl.layers.activations import Activation, Linear
from nnctl.layers.sizes import ReceptiveField
from nnctl.layers.slots import Slot
from nnctl.layers.values import LayerValues
from nnctl.thread_pool import ThreadPool
from nnctl.wording import phrase

if TYPE_CHECKING:
    from nnctl.layers.layer_sheet import LayerSheet
    from nnctl.layers.mistakes import LayerMistake

# One sample's value: (units,) for a vector, (steps, features) for a sequence, and
# (channels, height, width) for an image.
Shape = tuple[int, ...]


def value_axes(shape: Shape) -> list[str]:
    """The words that label a value's grids. An axis with no word is only numbered."""
    words = {2: [phrase("step"), ""], 3: [phrase("channel"), "", ""]}
    return words.get(len(shape), [""] * len(shape))


class OnnxGraph(Protocol):
    """Values are (rows, *shape) in float32. Each method returns the name of the one it added."""

    def constant(self, values: Any, dtype: Any = np.float32) -> str: ...

    def add(self, operator: str, *inputs: str, **attributes: Any) -> str: ...

    def activated(
        self, activation: Activation, net: str, tie: Callable[[], str] | None = None
    ) -> str: ...


class Band(NamedTuple):
    """Some rows of a layer's block, which one thread fills with their gradient."""

    rows: slice
    gradient: Array  # (runs, rows, the layer's band_width)
    has_last_row: bool


@dataclass(frozen=True, kw_only=True)
class Layer:
    """A layer as it stands in a network. It holds no numbers, only their shapes and places."""

    name: ClassVar[str]  # its `type` in a config
    # Whether its net has a name of its own, apart from its output.
    has_activation: ClassVar[bool] = True
    # Whether its inputs name things, so that an exercise may not vary them as amounts.
    takes_tokens: ClassVar[bool] = False
    values_type: ClassVar[type[LayerValues]] = LayerValues
    # The parts whose grids are shaded by their values, such as attention's weights.
    shaded_parts: ClassVar[tuple[str, ...]] = ()
    # Whether each output is one of its inputs, which then takes all of that output's gradient.
    picks_a_cell: ClassVar[bool] = False
    # Whether its kernel reads its own net on the way back.
    needs_net_again: ClassVar[bool] = True

    in_shape: Shape
    activation: Activation = field(default_factory=Linear)
    dropout: float = 0.0
    l1: float = 0.0
    inner: tuple["Layer", ...] = ()  # their blocks follow its own

    @property
    def out_shape(self) -> Shape:
        return self.in_shape

    def make_slots(self) -> list[Slot]:
        return []

    @property
    def products_per_row(self) -> int:
        """Its work, in multiplications."""
        raise NotImplementedError

    def bind(self, parameters: Array, gradient: Array, pool: ThreadPool | None) -> "Kernel":
        """Both are its block of the flat buffers, (runs, size)."""
        raise NotImplementedError

    def write(self, sheet: "LayerSheet") -> None:
        """Its forward lines, which end with `sheet.result`."""
        raise NotImplementedError

    def export(self, graph: OnnxGraph, block: Array, inputs: str) -> str:
        """Add the ONNX nodes that give its net."""
        raise NotImplementedError

    # What follows has defaults that suit most kinds.

    def describe(self) -> str:
        """Its own settings in one line, such as "8 filters of 3×3, stride 1"."""
        return ""

    def conventions(self) -> list[str]:
        """Sentences that define its letters, and settle what textbooks differ on."""
        return []

    def title_of(self, part: str) -> str:
        """What a slot or an inner value is called, such as "the forget gate"."""
        titles = {
            "weights": phrase("the weights"),
            "bias": phrase("the bias"),
            "threshold": phrase("the threshold"),
        }
        return titles.get(part, part)

    def axes_of(self, part: str) -> list[str] | None:
        """A word or "" for each axis of a slot or an inner value, such as "filter"."""
        return None

    def gradient_note(self, part: str) -> str:
        """A sentence on how a slot's gradient is found, or that of its "inputs"."""
        return ""

    def shape_formulas(self, before: Sequence[Symbol]) -> list[Expr]:
        """For each axis of its output, from the lengths of its input's."""
        if self.out_shape == self.in_shape:
            return list(before)
        return [Constant(length) for length in self.out_shape]

    def parameter_formula(self, before: Sequence[Symbol]) -> Expr:
        """How many it has, without those of its inner layers."""
        learnt = [slot for slot in self.slots.values() if not slot.is_statistic]
        return total(product(map(Constant, slot.shape)) for slot in learnt)

    def field_formulas(self, before: Sequence[ReceptiveField]) -> Sequence[ReceptiveField]:
        """Its receptive field, if it has one. A block is given that of its last inner layer."""
        return []

    def size_conventions(self) -> list[str]:
        """Sentences that define the letters in those formulas, and say what is counted."""
        return []

    def mistakes(self, sheet: "LayerSheet") -> Iterable["LayerMistake"]:
        """Those that students make with this kind. `sheet` is the one that `write` filled."""
        return ()

    def size_mistakes(self) -> Iterable["LayerMistake"]:
        """Each has `more_parameters`, or a changed copy whose output may have another shape."""
        return ()

    @cached_property
    def slots(self) -> dict[str, Slot]:
        return {slot.name: slot for slot in self.make_slots()}

    @cached_property
    def own_size(self) -> int:
        return max((slot.end for slot in self.slots.values()), default=0)

    @cached_property
    def size(self) -> int:
        """Of its block."""
        return self.own_size + sum(layer.size for layer in self.inner)

    @property
    def band_width(self) -> int:
        """Threads may share its block in multiples of this."""
        return self.size

    @property
    def parameter_count(self) -> int:
        own = sum(slot.count for slot in self.slots.values() if not slot.is_statistic)
        return own + sum(layer.parameter_count for layer in self.inner)

    @cached_property
    def inputs(self) -> int:
        """How many numbers it takes for each sample."""
        return math.prod(self.in_shape)

    @cached_property
    def units(self) -> int:
        """How many it gives."""
        return math.prod(self.out_shape)

    @property
    def values_per_row(self) -> int:
        """About how many numbers its `LayerValues` hold for each sample."""
        return 7 * self.units + sum(layer.values_per_row for layer in self.inner)

    def allocate(self, inputs_and_one: Array, *, is_training: bool, is_last: bool) -> LayerValues:
        """The loss needs the last layer's net and output apart."""
        runs, _, rows = inputs_and_one.shape
        values = self.values_type(
            (runs, *self.out_shape, rows),
            inputs_and_one.dtype,
            is_training=is_training,
            dropout=self.dropout,
            is_plain=self.activation.is_linear and not is_last,
        )
        values.connect(inputs_and_one, self.in_shape)
        return values

    def reuse_buffers(self, values: LayerValues, below: LayerValues | None) -> None:
        """Let values overwrite those that the step has finished with. No digit may change.

        It is for a large batch whose working is not shown, which then fits the cache better.
        """
        values.keep_gradients_in(values.out_gradient)
        if not self.needs_net_again:
            values.is_out_spare = values.is_plain
            if self.activation.works_in_place:
                values.net = values.activated


class Kernel:
    """A layer's NumPy code, bound to the parameters of a stack of runs. It never mixes two runs."""

    def __init__(
        self, layer: Layer, parameters: Array, gradient: Array, pool: ThreadPool | None
    ) -> None:
        self.activation = layer.activation
        self.pool = pool
        # By the slots' names. Each is (runs, *shape).
        self.parameters = {name: slot.view(parameters) for name, slot in layer.slots.items()}
        self.gradients = {name: slot.view(gradient) for name, slot in layer.slots.items()}

    def fill_net(self, values: Any) -> None:
        raise NotImplementedError

    def fill_inner_gradients(self, values: Any) -> None:
        """From `delta`, whatever both of the next two need."""

    def send_back(self, values: Any, input_gradient: Array) -> None:
        """Fill it with ∂L/∂inputs."""
        raise NotImplementedError

    def fill_gradient(self, values: Any, band: Band) -> None:
        """∂L/∂parameters, summed over the rows."""

    def update_statistics(self, values: Any, step: int) -> None:
        """After each training step, which counts from 1."""

    def forward(self, values: Any) -> None:
        self.fill_net(values)
        if not values.is_plain:
            self.activation.forward(values)
        if values.mask is not None:
            np.multiply(values.activated, values.mask, values.out)

    def fill_delta(self, values: Any) -> None:
        """From `out_gradient`. For the last layer, the loss does this instead."""
        if values.mask is not None:
            np.multiply(values.out_gradient, values.mask, values.upstream)
        if not values.is_plain:
            self.activation.backward(values)

    def go_back(self, values: Any, input_gradient: Array) -> None:
        """From `out_gradient` to ∂L/∂inputs, for a layer that is neither first nor last."""
        self.fill_delta(values)
        self.fill_inner_gradients(values)
        self.send_back(values, input_gradient)
