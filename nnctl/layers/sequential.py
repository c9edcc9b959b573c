"""Layers one after another: a whole network, or what is inside one of its layers."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from nnctl.arrays import TIE, Array
from nnctl.formula.ref import Path
from nnctl.layers.protocol import Layer, OnnxGraph
from nnctl.layers.values import LayerValues
from nnctl.thread_pool import ThreadPool


class Node(NamedTuple):
    """A layer, with its place among the layers and in the flat buffer."""

    path: Path
    layer: Layer
    start: int

    @property
    def label(self) -> str:
        """2 for the second layer, and 2.1 for the first inside it."""
        return ".".join(str(place + 1) for place in self.path)

    def block(self, flat: Array) -> Array:
        return flat[..., self.start : self.start + self.layer.size]

    @property
    def inner(self) -> list["Node"]:
        return placed(self.layer.inner, self.start + self.layer.own_size, self.path)


def placed(layers: Sequence[Layer], start: int = 0, within: Path = ()) -> list[Node]:
    starts = accumulate((layer.size for layer in layers), initial=start)
    return [Node((*within, place), layer, next(starts)) for place, layer in enumerate(layers)]


def all_nodes(nodes: Sequence[Node]) -> Iterator[Node]:
    for node in nodes:
        yield node
        yield from all_nodes(node.inner)


def allocate(
    layers: Sequence[Layer], inputs_and_one: Array, *, is_training: bool, ends_network: bool
) -> list[LayerValues]:
    allocated = []
    for count, layer in enumerate(layers, 1):
        is_last = ends_network and count == len(layers)
        allocated.append(layer.allocate(inputs_and_one, is_training=is_training, is_last=is_last))
        inputs_and_one = allocated[-1].out_and_one
    return allocated


def reuse_buffers(layers: Sequence[Layer], allocated: Sequence[LayerValues]) -> None:
    for layer, values, below in zip(layers, allocated, [None, *allocated], strict=False):
        layer.reuse_buffers(values, below)
        reuse_buffers(layer.inner, values.inner)


class Sequential:
    def __init__(
        self, nodes: Sequence[Node], parameters: Array, gradient: Array, pool: ThreadPool | None
    ) -> None:
        self.kernels = [
            node.layer.bind(node.block(parameters), node.block(gradient), pool) for node in nodes
        ]

    def forward(self, layers: Sequence[LayerValues]) -> None:
        for index, kernel in enumerate(self.kernels):
            kernel.forward(layers[index])

    def update_statistics(self, layers: Sequence[LayerValues], step: int) -> None:
        for kernel, values in zip(self.kernels, layers, strict=True):
            kernel.update_statistics(values, step)

    def fill_deltas(self, layers: Sequence[LayerValues]) -> None:
        """From the last layer's `delta`, back to the first's."""
        kernels = self.kernels
        last = len(kernels) - 1
        kernels[last].fill_inner_gradients(layers[last])
        if not last:
            return
        kernels[last].send_back(layers[last], layers[last - 1].out_gradient)
        for index in range(last - 1, 0, -1):
            kernels[index].go_back(layers[index], layers[index - 1].out_gradient)
        kernels[0].fill_delta(layers[0])
        kernels[0].fill_inner_gradients(layers[0])


def export(graph: OnnxGraph, nodes: Sequence[Node], flat: Array, values: str) -> str:
    for node in nodes:
        values = _export_layer(graph, node.layer, node.block(flat), values)
    return values


def _export_layer(graph: OnnxGraph, layer: Layer, block: Array, inputs: str) -> str:
    def tie() -> str:
        """How near 0 a net must be to count as 0: the same sum, over the sizes of its terms."""
        return layer.export(graph, TIE[np.float32] * np.abs(block), graph.add("Abs", inputs))

    return graph.activated(layer.activation, layer.export(graph, block, inputs), tie)
