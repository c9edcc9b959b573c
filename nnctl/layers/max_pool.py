"""Max pooling: the largest cell under the window. A tie goes to the first, in reading order."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from nnctl.arrays import Array
from nnctl.formula.expression import Constant, Expr, maximum, total
from nnctl.layers.mistakes import LayerMistake
from nnctl.layers.pooling import Pool, PoolKernel, PoolSettings
from nnctl.layers.protocol import Kernel, OnnxGraph
from nnctl.thread_pool import ThreadPool
from nnctl.wording import phrase

if TYPE_CHECKING:
    from nnctl.formula.sheet import Formula, Quantity
    from nnctl.layers.layer_sheet import LayerSheet


@dataclass(frozen=True, kw_only=True)
class MaxPool(Pool):
    name = "max_pool"
    picks_a_cell = True

    def conventions(self) -> list[str]:
        tie = phrase("In a tie for a maximum, the first cell in reading order wins.")
        padding = phrase("Padding is never a maximum, so it is left out of the window.")
        return [tie, padding] if self.window.is_padded else [tie]

    def gradient_note(self, part: str) -> str:
        return phrase(
            "Each window sends all of its gradient to the cell that held its maximum. "
            "A cell adds up what it is sent, and the others get 0."
        )

    def bind(self, parameters: Array, gradient: Array, pool: ThreadPool | None) -> Kernel:
        return _Kernel(self, parameters, gradient, pool)

    def write(self, sheet: "LayerSheet") -> None:
        self.write_with(sheet, maximum)

    def mistakes(self, sheet: "LayerSheet") -> Iterator[LayerMistake]:
        def to_each(*place: int) -> Expr:
            return total(self.cells_under(sheet, place))

        def shared_out(*place: int) -> Expr:
            return to_each(*place) / Constant(self.window.cells)

        yield from super().mistakes(sheet)
        text = phrase("A maximum's gradient was spread over its window. Only the largest gets it.")
        for formula in (shared_out, to_each):
            formulas: dict[Quantity, Formula] = {sheet.net: formula}
            yield LayerMistake("spread_maximum", text, formulas=formulas, only_backward=True)

    def export(self, graph: OnnxGraph, block: Array, inputs: str) -> str:
        return self.export_as(graph, "MaxPool", inputs)


class _Kernel(PoolKernel):
    def pool_channels(self, inputs: Array, out: Array) -> None:
        (stops, cells), *others = self.overlaps
        if not self.is_tiled:
            out.fill(-np.inf)
        out[stops] = inputs[cells]
        for stops, cells in others:
            np.maximum(out[stops], inputs[cells], out=out[stops])

    def send_channels_back(self, inputs: Array, out: Array, delta: Array, gradient: Array) -> None:
        """The first cell that equals the maximum takes all of δ, and leaves none for the others."""
        if not self.is_tiled:
            gradient.fill(0)
        unclaimed = delta.copy()
        for count, (stops, cells) in enumerate(self.overlaps, 1):
            share = unclaimed[stops]
            # What no other cell has claimed is the last one's.
            if count < len(self.overlaps):
                share = share * (inputs[cells] == out[stops])
                unclaimed[stops] -= share
            if self.is_tiled:
                gradient[cells] = share
            else:
                gradient[cells] += share


class MaxPoolSettings(PoolSettings):
    kind = MaxPool
