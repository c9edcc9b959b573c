"""An embedding: each step's token, counted from 0, picks a row of a learnt table."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from nnctl.arrays import Array
from nnctl.errors import Key, UserError
from nnctl.formula.expression import Expr, Symbol
from nnctl.formula.ref import Index
from nnctl.keys import Conflict, Count, Rate, TypedRows, idle, key
from nnctl.layers.initializers import draw_weights
from nnctl.layers.protocol import Band, Kernel, Layer, OnnxGraph, Shape
from nnctl.layers.settings import DROPOUT, InitName, LayerSettings, Random, Site
from nnctl.layers.sizes import setting
from nnctl.layers.slots import Slot
from nnctl.layers.values import LayerValues
from nnctl.thread_pool import ThreadPool
from nnctl.wording import deferred, phrase

if TYPE_CHECKING:
    from nnctl.formula.sheet import Quantity
    from nnctl.layers.layer_sheet import LayerSheet


@dataclass(frozen=True, kw_only=True)
class Embedding(Layer):
    name = "embedding"
    has_activation = False
    takes_tokens = True
    tokens: int
    width: int

    @property
    def out_shape(self) -> Shape:
        return self.in_shape[0], self.width

    @property
    def products_per_row(self) -> int:
        return self.units

    def make_slots(self) -> list[Slot]:
        return [Slot("weights", "W", (self.tokens, self.width), is_penalised=True)]

    def bind(self, parameters: Array, gradient: Array, pool: ThreadPool | None) -> Kernel:
        return _Kernel(self, parameters, gradient, pool)

    def conventions(self) -> list[str]:
        return [
            phrase(
                "Tokens count from 0, so token 0 picks row 1 of the embedding's table. "
                "A token is not an amount, and has no gradient."
            )
        ]

    def title_of(self, part: str) -> str:
        return phrase("the table of embeddings")

    def gradient_note(self, part: str) -> str:
        return phrase("A row's gradient is a sum over the steps whose token picked it.")

    def shape_formulas(self, before: Sequence[Symbol]) -> list[Expr]:
        return [before[0], setting("n", self.width)]

    def parameter_formula(self, before: Sequence[Symbol]) -> Expr:
        return setting("V", self.tokens) * setting("n", self.width)

    def size_conventions(self) -> list[str]:
        return [phrase("An embedding has a row of n numbers for each of its V tokens.")]

    def write(self, sheet: "LayerSheet") -> None:
        table = sheet.parameters["weights"]

        def token(step: int, sample: int) -> int:
            return int(sheet.inputs[step, 0, sample].value)

        def reach(other: "Quantity", place: Index) -> Iterator[tuple[Index, None]]:
            if other is table:
                for sample, step in np.argwhere(place[0] == sheet.inputs.values[:, 0].T).tolist():
                    yield (step, place[1], sample), None

        result = sheet.result(lambda step, unit, sample: table[token(step, sample), unit], reach)
        result.remark = lambda step, _, sample: phrase("token {token}", token=token(step, sample))

    def export(self, graph: OnnxGraph, block: Array, inputs: str) -> str:
        """What is no token picks a row past the table's end, which is an error in ONNX."""
        int64, float64 = 7, 11  # ONNX's numbers for those types
        given = graph.add("Cast", graph.add("Flatten", inputs), to=float64)
        first, last, past = (graph.constant(n, float) for n in (0, self.tokens - 1, self.tokens))
        nearest = graph.add("Min", graph.add("Max", graph.add("Round", given), first), last)
        checked = graph.add("Where", graph.add("Equal", given, nearest), given, past)
        tokens = graph.add("Cast", checked, to=int64)
        return graph.add("Gather", graph.constant(self.slots["weights"].read(block)), tokens)


class _Kernel(Kernel):
    def fill_net(self, values: LayerValues) -> None:
        for run, table in enumerate(self.parameters["weights"]):
            values.net[run] = table[values.inputs[run, :, 0].astype(int)].mT

    def send_back(self, values: LayerValues, input_gradient: Array) -> None:
        """A token is no amount, and has no slope."""
        input_gradient.fill(0)

    def fill_gradient(self, values: LayerValues, band: Band) -> None:
        """Each row gets the sum of δ over the steps that picked it."""
        for run, gradient in enumerate(self.gradients["weights"]):
            width = gradient.shape[1]
            cells = values.inputs[run].astype(int) * width + np.arange(width)[:, None]
            sums = np.bincount(cells.ravel(), values.delta[run].ravel(), gradient.size)
            gradient[...] = sums.reshape(gradient.shape)


class EmbeddingSettings(LayerSettings):
    units: Count = key(..., deferred("The length of each token's row."))
    tokens: Count | None = key(None, "How many different tokens there are. A text gives its own.")
    weights: TypedRows | None = key(None, "The starting table, with one row for each token.")
    init: InitName | None = key(None, "Default: `normal`, as in PyTorch.")
    dropout: Rate = DROPOUT

    @property
    def has_typed_weights(self) -> bool:
        return self.weights is not None

    @property
    def needs_training(self) -> bool:
        return self.weights is None

    def build(self, site: Site) -> Embedding:
        if len(site.shape) != 2 or site.shape[1] != 1 or site.key[1:] != ("layers", 0):
            cause = phrase("an embedding is the first layer, and takes one token at each step")
            raise UserError(cause, phrase("Set data.sequence: [steps, 1]."), key=site.key)
        tokens = self.tokens or len(self.weights or ()) or site.tokens
        if not tokens:
            cause = phrase("this key is required")
            hint = phrase("Say how many different tokens there are, or type the weights.")
            raise UserError(cause, hint, key=(*site.key, "tokens"))
        return Embedding(in_shape=site.shape, tokens=tokens, width=self.units, dropout=self.dropout)

    def draw(self, layer: Embedding, slot: Slot, random: Random) -> Array:
        return draw_weights(self.init or "normal", layer.tokens, layer.width, random())

    def conflicts(self, key: Key, *, is_last: bool) -> Iterator[Conflict]:
        yield from super().conflicts(key, is_last=is_last)
        if self.init and self.weights is not None:
            yield idle((*key, "init"), phrase("has no effect when the weights are typed"))
