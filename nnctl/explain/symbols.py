"""A trace's numbers as symbols for formulas."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, TypeVar, cast

import numpy as np

from nnctl.arrays import Array
from nnctl.engine.clipping import Clipping
from nnctl.explain.losses import Output, loss_working
from nnctl.explain.names import Names, Parameter
from nnctl.explain.naming import EntryNaming, Naming, NeuronNaming
from nnctl.explain.trace import Trace
from nnctl.explain.values import StepValues
from nnctl.formula.expression import Given, Symbol
from nnctl.formula.ref import Path, Ref, Role, Stage
from nnctl.formula.sheet import Quantity, Sheet
from nnctl.layers.layer_sheet import write_layers
from nnctl.layers.sequential import Node

_T = TypeVar("_T")
INPUTS = Ref("input")
TARGETS = Ref("target")


class Symbols:
    """The layers' forward lines, and a symbol for each value at each stage of the step."""

    def __init__(self, trace: Trace) -> None:
        training = trace.run.config.training
        self.trace = trace
        self.batch = trace.batch
        self.layers = trace.network.layers
        self.naming: Naming = (
            NeuronNaming(trace, self.names) if trace.has_neurons else EntryNaming(trace)
        )
        self.rate = Given("η", trace.rate)
        self.l2 = Given("λ", training.l2 if training else 0)
        # For the layers that have the penalty.
        self.l1: dict[Path, Symbol] = {
            node.path: Given("λ", node.layer.l1, node.label)
            for node in trace.network.nodes
            if node.layer.l1
        }
        self.loss_working = loss_working(trace.network)
        self._gradients: dict[Ref, Symbol] = {}
        self._at_stages: dict[Ref, Symbol] = {}
        self._kept: dict[object, Any] = {}

    def kept(self, make: Callable[["Symbols"], _T]) -> _T:
        """`make(self)`, made once for all the lines that need it."""
        if make not in self._kept:
            self._kept[make] = make(self)
        return cast(_T, self._kept[make])

    @cached_property
    def sheet(self) -> Sheet:
        trace = self.trace
        sheet = Sheet(self.naming)
        inputs = sheet.add(Quantity(INPUTS, "A", self.batch.layers[0].inputs[0], self.naming))
        if trace.has_targets:
            sheet.add(Quantity(TARGETS, "T", self.batch.targets[0], self.naming))
        nodes = trace.network.outer_nodes
        outputs = write_layers(sheet, nodes, self.batch.layers, inputs, trace.before)
        if trace.has_gradients:
            if not self.layers[0].takes_tokens:
                inputs.gradient = trace.input_gradient[0]
            outputs.gradient = trace.output_gradient[0]
        for node, slot in trace.network.slots:
            if not slot.is_statistic:
                quantity = sheet.quantities[Ref("parameter", node.path, slot.name)]
                quantity.gradient = slot.read(node.block(trace.gradient))
        return sheet

    @cached_property
    def output(self) -> Quantity:
        return self.sheet.quantities[self.trace.output_ref]

    @cached_property
    def loss(self) -> Symbol:
        """What is differentiated."""
        if self.trace.of is not None:
            return self.output.flat(self.trace.of, 0)
        return Symbol("L", self.trace.loss or 0, name="loss").known_as(Ref("loss"))

    @cached_property
    def clipping(self) -> Clipping:
        return Clipping(self.trace.network, self.trace.run.training.clip_norm or 0)

    @cached_property
    def clip_factor(self) -> Symbol:
        factor = self.clipping.factors(self.trace.gradient[None]).item()
        return Symbol("k", factor, name="clip_factor")

    def row_loss(self, sample: int) -> Symbol:
        """Where one row and no penalty make up the loss, this is the loss itself."""
        place = self.trace.place(sample)
        losses = self.trace.row_losses
        ref = Ref("loss", sample=sample)
        if losses is not None and place:
            return Symbol("L", losses[sample], sample=place, name=f"loss{place}").known_as(ref)
        if losses is not None and (self.l2.value or self.l1):
            return Symbol("L", losses[sample], "data", name="loss_data").known_as(ref)
        return self.loss

    def output_at(self, ref: Ref) -> Output:
        """For an entry of the last layer's net or output."""
        nets = self.sheet.quantities.get(Ref("net", ref.node), self.output)
        return Output(nets[ref.place], self.output[ref.place], self.targets[ref.place])

    @property
    def targets(self) -> Quantity:
        return self.sheet.quantities[TARGETS]

    def input(self, position: int, sample: int) -> Symbol:
        """By its place in a flat row."""
        return self.sheet.quantities[INPUTS].flat(position, sample)

    def target(self, position: int, sample: int) -> Symbol:
        return self.targets.flat(position, sample)

    def outputs(self, sample: int) -> list[Output]:
        return [self.output_at(self.output.entry(place)) for place in self.output.places(sample)]

    def gradient(self, of: Ref | Parameter) -> Symbol:
        """The engine's. A δ has the notation's sign."""
        ref = self.ref(of).at("gradient")
        if ref not in self._gradients:
            quantity = self.sheet.quantity_of(ref)
            assert quantity.gradient is not None
            loss = self.loss if ref.sample is None else self.row_loss(ref.sample)
            value = 0.0 + quantity.gradient.item(ref.place)
            self._gradients[ref] = self.naming.gradient(quantity, ref, value, loss).known_as(ref)
        return self._gradients[ref]

    def symbol(self, ref: Ref, value: float) -> Symbol:
        """For a stage whose number is not on the sheet."""
        return self.naming(self.sheet.quantity_of(ref), ref, value).known_as(ref)

    def ref(self, of: Ref | Parameter) -> Ref:
        return self.names.ref(of) if isinstance(of, Parameter) else of

    def parameters(self, node: Node) -> Iterator[Ref]:
        """A layer's, in the order of their names."""
        if self.trace.has_neurons:
            yield from map(self.names.ref, self.names.parameters(node.path[0]))
            return
        for slot in node.layer.slots.values():
            if not slot.is_statistic:
                for indices in np.ndindex(slot.shape):
                    yield Ref("parameter", node.path, slot.name, indices)

    def all_parameters(self) -> Iterator[Ref]:
        for node in self.trace.network.nodes:
            yield from self.parameters(node)

    def read(self, flat: Array, parameter: Ref) -> float:
        """Its entry in any flat buffer, with a threshold's own sign."""
        node, slot = self.trace.network.slot_of(parameter)
        return 0.0 + slot.sign * slot.view(node.block(flat)).item(parameter.indices)

    def weight(self, parameter: Ref | Parameter) -> Symbol:
        return self.sheet[self.ref(parameter)]

    def _at_stage(self, parameter: Ref | Parameter, stage: Stage, flat: Array) -> Symbol:
        ref = self.ref(parameter).at(stage)
        if ref not in self._at_stages:
            self._at_stages[ref] = self.symbol(ref, self.read(flat, ref))
        return self._at_stages[ref]

    def update(self, parameter: Ref | Parameter) -> Symbol:
        return self._at_stage(parameter, "update", self.trace.update)

    def new_weight(self, parameter: Ref | Parameter) -> Symbol:
        return self._at_stage(parameter, "new", self.trace.after)

    # What follows is for a network of neurons, where layer −1 is the inputs.

    @cached_property
    def names(self) -> Names:
        return Names(self.trace.network, self.trace.run.config.notation)

    @cached_property
    def values(self) -> StepValues:
        return StepValues(self.trace)

    def _of_unit(self, role: Role, layer: int, unit: int, sample: int) -> Symbol:
        return self.sheet.quantities[Ref(role, (layer,)) if layer >= 0 else INPUTS][unit, sample]

    def out(self, layer: int, unit: int, sample: int) -> Symbol:
        return self._of_unit("out", layer, unit, sample)

    def activated(self, layer: int, unit: int, sample: int) -> Symbol:
        """The output before dropout."""
        role: Role = "out" if self.batch.layers[layer].mask is None else "activated"
        return self._of_unit(role, layer, unit, sample)

    def net(self, layer: int, unit: int, sample: int) -> Symbol:
        return self._of_unit("net", layer, unit, sample)

    def delta(self, layer: int, unit: int, sample: int) -> Symbol:
        return self.gradient(self.net(layer, unit, sample).identity)

    def out_gradient(self, layer: int, unit: int, sample: int) -> Symbol:
        return self.gradient(self.out(layer, unit, sample).identity)
