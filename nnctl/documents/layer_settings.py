"""A layer's settings in one line, with all that its shape and its parameters depend on."""

from nnctl.documents.networks import layer_features
from nnctl.layers.attention import Attention
from nnctl.layers.dense import Dense
from nnctl.layers.embedding import Embedding
from nnctl.layers.positions import Positions
from nnctl.layers.protocol import Layer
from nnctl.layers.recurrent import Recurrent
from nnctl.wording import clauses, phrase, plural


def layer_settings(layer: Layer) -> str:
    features = layer_features(layer)
    if isinstance(layer, Dense):
        return phrase("{units}, with {features}", units=_units(layer.neurons), features=features)
    if isinstance(layer, Recurrent):
        return clauses([_cell_sizes(layer), phrase("output: {features}", features=features)])
    return clauses(filter(None, [_sizes(layer), features]))


def _units(count: int) -> str:
    return plural(count, "{count:,} unit", "{count:,} units")


def _cell_sizes(layer: Recurrent) -> str:
    bias = phrase("one bias for each net") if layer.has_bias else phrase("no bias")
    return phrase("{units}, with {features}", units=_units(layer.state_size), features=bias)


def _sizes(layer: Layer) -> str:
    if isinstance(layer, Embedding):
        return phrase(
            "{tokens:,} tokens, each with a vector of length {width:,}",
            tokens=layer.tokens,
            width=layer.width,
        )
    if isinstance(layer, Positions):
        return phrase("fixed sinusoids") if layer.is_fixed else phrase("one learnt vector a step")
    if isinstance(layer, Attention):
        return _attention_sizes(layer)
    return ""


def _attention_sizes(layer: Attention) -> str:
    if not layer.has_projection:
        return phrase("total width {width:,}, no projection, no bias", width=layer.width)
    if layer.has_bias:
        return phrase("total width {width:,}, a bias in the projection only", width=layer.width)
    return phrase("total width {width:,}, a projection, no bias", width=layer.width)
