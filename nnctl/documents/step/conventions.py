"""The defaults on which textbooks differ, each with the key that changes it."""

from collections.abc import Iterator

from nnctl.config.defaults import is_by_hand
from nnctl.documents.document import Text
from nnctl.documents.terms import term
from nnctl.engine.losses import LOSSES, default_loss
from nnctl.errors import listing
from nnctl.explain.trace import Trace
from nnctl.layers.dense import DenseSettings
from nnctl.wording import clauses, phrase, plural


def default_conventions(trace: Trace) -> Iterator[Text]:
    """For a network typed from a sheet, whose author may have meant others."""
    if not is_by_hand(trace.run.config):
        return
    found = [*_of_layers(trace), *_of_loss(trace), *_of_learning(trace), *_of_notation(trace)]
    if found:
        text = phrase("Conventions, and the keys that change them: {list}.", list=clauses(found))
        yield Text(text, "quiet")


def _of_layers(trace: Trace) -> Iterator[str]:
    entries = enumerate(trace.run.config.model.layers, 1)
    layers = {number: each for number, each in entries if isinstance(each, DenseSettings)}
    if linear := [str(number) for number, each in layers.items() if each.activation == "linear"]:
        yield plural(
            len(linear),
            "layer {numbers} is linear (activation)",
            "layers {numbers} are linear (activation)",
            numbers=listing(linear),
        )
    if biased := [str(number) for number, each in layers.items() if each.bias is True]:
        yield plural(
            len(biased),
            "layer {numbers} has biases that start at 0 (bias)",
            "layers {numbers} have biases that start at 0 (bias)",
            numbers=listing(biased),
        )
    if untyped := [str(number) for number, each in layers.items() if each.weights is None]:
        yield plural(
            len(untyped),
            "the weights of layer {numbers} are not typed (weights)",
            "the weights of layers {numbers} are not typed (weights)",
            numbers=listing(untyped),
        )


def _of_loss(trace: Trace) -> Iterator[str]:
    config = trace.run.config
    if trace.loss is None or not trace.network.backpropagates:
        return
    name = trace.network.loss.name
    if name == default_loss(config.model.output_activation):
        yield phrase("the loss is {name} (training.loss)", name=term(name))
    scale = config.training and config.training.loss_scale
    if scale and name in LOSSES and scale == LOSSES[name].default_scale:
        yield phrase("its scale is {scale} (training.loss_scale)", scale=term(scale))


def _of_learning(trace: Trace) -> Iterator[str]:
    training = trace.run.config.training
    if training is None or trace.run.dataset.count("train") == 1:
        return
    if training.batch_size == "all":
        yield phrase("a step uses all the samples (training.batch_size)")
    elif not training.backpropagates and training.batch_size == 1:
        yield phrase("a step uses one sample (training.batch_size)")
    if not training.shuffle and trace.run.steps_per_epoch > 1:
        yield phrase("samples come in their given order (training.shuffle)")
    if trace.batch.rows > 1 and trace.network.batch_mean:
        yield phrase("a batch is averaged (training.batch_reduction)")


def _of_notation(trace: Trace) -> Iterator[str]:
    notation = trace.run.config.notation
    if not trace.has_neurons:
        has_matrix = any(
            slot.is_transposed and min(slot.shape) > 1 for _, slot in trace.network.slots
        )
        if has_matrix and notation.matrix == "row_per_neuron":
            yield phrase("a row of weights belongs to one neuron (notation.matrix)")
        return
    is_scalar = notation.form == "scalar"
    if any(min(layer.inputs, layer.units) > 1 for layer in trace.network.layers):
        if notation.matrix == "row_per_neuron":
            yield phrase("a row of weights belongs to one neuron (notation.matrix)")
        if is_scalar and notation.weights == "by_destination":
            yield phrase("weights are numbered neuron by neuron (notation.weights)")
    if is_scalar and trace.learns and trace.network.backpropagates and notation.delta == "gradient":
        yield phrase("δ = ∂L/∂net (notation.delta)")
