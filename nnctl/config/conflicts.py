"""Keys that are each valid but don't go together, or have no effect."""

from collections.abc import Iterator

from nnctl.config.conditions import parse_condition
from nnctl.config.sections import (
    LAYOUT_KEYS,
    MAX_LAYERS,
    Config,
    Data,
    DataFile,
    Training,
)
from nnctl.config.text_conflicts import text_conflicts
from nnctl.engine.losses import LOSSES, SquaredError, default_loss
from nnctl.engine.optimizers import OPTIMIZERS, Newton
from nnctl.engine.rules import RULES
from nnctl.errors import Key, UserError, listing
from nnctl.keys import Conflict, idle, is_given, owners_of_settings
from nnctl.layers.activations import ACTIVATIONS
from nnctl.layers.dense import DenseSettings
from nnctl.layers.settings import LayerSettings
from nnctl.wording import phrase

_PATH = ("data", "path")
_INPUTS = ("data", "inputs")
_ORDER = ("data", "order")
_ENSEMBLE = ("model", "ensemble")
_RULE = ("training", "rule")
_OPTIMIZER = ("training", "optimizer")
_TABLE_KEYS = [
    *("target", "features", "ignore", "categorical"),
    *("exact", "missing", "decimal", "zone"),
    *LAYOUT_KEYS,
    *("dates", "group", "order", "pool"),
    *("columns", "id", "horizon", "series", "window"),
]
_BACKPROP_KEYS = ["loss", "loss_scale", "huber_delta", "optimizer", "l2", "class_weight"]
_BACKPROP_KEYS += ["clip_norm"]


def find_conflicts(config: Config) -> Iterator[Conflict]:
    yield from _in_data(config.data)
    yield from _in_shapes(config.data)
    if config.data.text:
        yield from text_conflicts(config)
    if config.data.upstream:
        yield from _with_upstream(config)
    yield from _in_layers(config.model.layers)
    for index, layer in enumerate(config.model.layers):
        key = ("model", "layers", index)
        if config.training is None and layer.needs_training:
            cause = phrase(
                "a config with no training section is a fixed network, "
                "and this layer has no weights"
            )
            hint = phrase("Add a training section, or type the layer's weights.")
            yield Conflict((*key, "weights"), cause, hint, (("training",),))
    if config.training is not None:
        yield from _in_training(config, config.training)
        yield from _in_augmentation(config.data, config.training)
    if config.model.ensemble > 1 and not (config.training and config.data.has_targets):
        yield idle(_ENSEMBLE, phrase("has no effect without training and targets"))
    for index, text in enumerate(config.expect):
        try:
            parse_condition(text)
        except UserError as error:
            yield Conflict(("expect", index), error.problems[0].cause, error.problems[0].hint)


def find_size_conflicts(config: Config) -> Iterator[Conflict]:
    """Those that matter where nothing is to be run."""
    if config.data.inputs is not None or config.data.path is not None:
        yield from _in_data(config.data)
    yield from _in_shapes(config.data)
    yield from _in_layers(config.model.layers)


def _in_layers(layers: list[LayerSettings]) -> Iterator[Conflict]:
    depth = sum(layer.depth for layer in layers)
    if depth > MAX_LAYERS:
        cause = phrase(
            "{depth:,} layers are more than the limit of {limit:,}", depth=depth, limit=MAX_LAYERS
        )
        yield Conflict(("model", "layers"), cause, phrase("Use fewer layers, or lower repeat."))
    for index, layer in enumerate(layers):
        key = ("model", "layers", index)
        yield from layer.conflicts(key, is_last=index == len(layers) - 1)


def _in_data(data: Data) -> Iterator[Conflict]:
    if (data.inputs is None) == (data.path is None):
        cause = phrase("the data section has both typed rows and a file")
        if data.path is None:
            cause = phrase("the data section has no rows")
        yield Conflict(_PATH, cause, phrase("Give either data.inputs or data.path."), (_INPUTS,))
        return
    if data.inputs is not None:
        unused = [*_TABLE_KEYS, "labels"]
        cause = phrase("has no effect with typed rows")
    elif data.labels is not None:
        unused = [*_TABLE_KEYS, "targets"]
        cause = phrase("has no effect with an array and its labels")
    else:
        unused = ["targets"]
        cause = phrase("has no effect with a file, whose target column is named by data.target")
    for name in unused:
        if getattr(data, name) or (name == "header" and data.header is False):
            yield idle(("data", name), cause, _PATH, _INPUTS)
    for name in ("horizon", "series", "window"):
        if getattr(data, name) and data.order is None:
            yield idle(("data", name), phrase("has no effect without data.order"), _ORDER)
    if not data.trend and data.order is None:
        yield idle(("data", "trend"), phrase("has no effect without data.order"), _ORDER)
    if data.horizon and data.validation is not None:
        cause = phrase("data.validation also says which rows are forecast")
        yield Conflict(("data", "horizon"), cause, phrase("Keep one of the two."))
    if data.features is not None and data.ignore:
        yield idle(("data", "ignore"), phrase("has no effect when data.features lists the inputs"))
    if sum(part for part in (data.validation, data.test) if isinstance(part, float)) >= 1:
        cause = phrase("validation and test leave no training rows")
        yield Conflict(("data", "test"), cause, phrase("Lower one of them."))
    for name, part in (("validation", data.validation), ("test", data.test)):
        if isinstance(part, DataFile) and data.labels and not part.labels:
            cause = phrase("this array needs its labels")
            yield Conflict(("data", name, "labels"), cause, phrase("Name their file."))


def _with_window(data: Data) -> Iterator[Conflict]:
    window = ("data", "window")
    for name in ("image", "sequence", "extrapolate", "id"):
        if getattr(data, name):
            cause = phrase("cannot be used with data.window")
            yield Conflict(("data", name), cause, phrase("Keep one of the two."), (window,))
    for name in ("validation", "test"):
        if isinstance(getattr(data, name), DataFile):
            cause = phrase("with data.window, held-out rows go on from the training rows")
            hint = phrase("Put them all in one table, and give a fraction here.")
            yield Conflict(("data", name), cause, hint, (window,))


def _in_shapes(data: Data) -> Iterator[Conflict]:
    if data.window:
        yield from _with_window(data)
    if data.image and data.sequence:
        cause = phrase("a sample is either an image or a sequence")
        yield Conflict(("data", "sequence"), cause, phrase("Keep one of the two."))
    for name in ("bins", "extrapolate"):
        if data.shape and getattr(data, name):
            cause = phrase("has no effect on an image or a sequence")
            yield idle(("data", name), cause, data.shape_key)
    if data.shape and data.scale == "robust":
        cause = phrase("robust scaling is for a table's columns, not an image or a sequence")
        yield Conflict(("data", "scale"), cause, phrase("Use standard."), (data.shape_key,))


def _in_augmentation(data: Data, training: Training) -> Iterator[Conflict]:
    for name in ("random_flip", "random_shift"):
        if getattr(training, name) and not data.image:
            cause = phrase("has no effect without data.image")
            yield idle(("training", name), cause, ("data", "image"))
    if data.image and training.random_shift >= min(data.image[1:]):
        cause = phrase("so long a shift can move the whole image out of sight")
        yield Conflict(("training", "random_shift"), cause, phrase("Try a tenth of its side."))


def _with_upstream(config: Config) -> Iterator[Conflict]:
    data, training = config.data, config.training
    key = ("data", "upstream")
    if data.inputs is None:
        yield idle(key, phrase("has no effect without typed rows"), _INPUTS)
    if data.targets:
        cause = phrase("a gradient from above takes the place of targets")
        yield Conflict(key, cause, phrase("Keep one of the two."))
    if training is None:
        cause = phrase("a fixed network has no backward pass")
        hint = phrase("Add a training section.")
        yield Conflict(key, cause, hint, (("training",),))
        return
    cause = phrase("has no effect with data.upstream")
    for name in ("rule", "loss", "loss_scale", "class_weight", "target_loss", "patience"):
        if is_given(training, name):
            yield idle(("training", name), cause, key)
    for name in ("validation", "test", "target_transform"):
        if is_given(data, name):
            yield idle(("data", name), cause, key)
    if data.scale not in (None, "none"):
        yield idle(("data", "scale"), cause, key)


def _in_training(config: Config, training: Training) -> Iterator[Conflict]:
    data = config.data
    if training.backpropagates:
        yield from _in_backprop(config, training)
    else:
        yield from _in_other_rule(config, training)
    if not (data.has_targets or data.upstream):
        yield from _without_targets(data, training)
    if training.half_life and data.order is None:
        cause = phrase("has no effect without data.order")
        yield idle(("training", "half_life"), cause, _ORDER)
    if training.patience and data.validation is None and config.model.ensemble == 1:
        cause = phrase("early stopping watches validation rows, and there are none")
        hint = phrase("Add data.validation: 0.2, or remove patience.")
        yield Conflict(("training", "patience"), cause, hint, (("data", "validation"), _ENSEMBLE))


def _without_targets(data: Data, training: Training) -> Iterator[Conflict]:
    key = ("data", "targets" if data.inputs else "target")
    if RULES[training.rule].needs_targets:
        hint = phrase(
            "Name the column to predict, or an array's data.labels. A folder of pictures needs "
            "data.image."
        )
        if data.inputs:
            hint = phrase("Type them.")
        targets = [("data", name) for name in ("labels", "target", "targets")]
        yield Conflict(
            key, phrase("training needs targets"), hint, (_RULE, _PATH, _INPUTS, *targets)
        )
        return
    for name in ("patience", "target_loss"):
        if is_given(training, name):
            yield idle(("training", name), phrase("has no effect without targets"), key)


def _in_backprop(config: Config, training: Training) -> Iterator[Conflict]:
    layers = config.model.layers
    for index, layer in enumerate(layers):
        if ACTIVATIONS[layer.output_activation].discrete:
            cause = phrase(
                "{activation} has no slope, so backprop cannot train through it",
                activation=layer.output_activation,
            )
            hint = phrase("Use a smooth activation such as sigmoid, or training.rule: perceptron.")
            yield Conflict(("model", "layers", index, "activation"), cause, hint, (_RULE,))
    output = config.model.output_activation
    output_key = ("model", "layers", len(layers) - 1, "activation")
    loss = LOSSES[training.loss or default_loss(output)]
    if loss.pairs_with not in (None, output):
        cause = phrase(
            "{loss} needs a {needed} output, and the last layer is {output}",
            loss=loss.name,
            needed=loss.pairs_with,
            output=output,
        )
        hint = phrase(
            "Use loss: {loss}, or end with {needed}.",
            loss=default_loss(output),
            needed=loss.pairs_with,
        )
        yield Conflict(("training", "loss"), cause, hint, (output_key,))
    if training.loss_scale and not loss.takes_scale:
        cause = phrase("has no effect with the loss {loss}", loss=loss.name)
        hint = phrase("Remove it, or add loss: mse.")
        yield Conflict(("training", "loss_scale"), cause, hint, (("training", "loss"), output_key))
    for name, owners in owners_of_settings(LOSSES).items():
        if is_given(training, name) and loss.name not in owners:
            cause = phrase("has no effect with the loss {loss}", loss=loss.name)
            yield idle(("training", name), cause, ("training", "loss"))
    if training.nesterov and training.optimizer == "sgd" and not training.momentum:
        cause = phrase("has no effect without momentum")
        hint = phrase("Add momentum: 0.9, or remove it.")
        yield Conflict(("training", "nesterov"), cause, hint, (("training", "momentum"),))
    for name, owners in owners_of_settings(OPTIMIZERS).items():
        if is_given(training, name) and training.optimizer not in owners:
            cause = phrase(
                "has no effect unless the optimizer is one of: {names}", names=listing(owners)
            )
            yield idle(("training", name), cause, _OPTIMIZER)
    if training.optimizer == Newton.name:
        yield from _in_newtons_layer(layers, training)
        yield from _in_newtons_training(training)


def _in_newtons_layer(layers: list[LayerSettings], training: Training) -> Iterator[Conflict]:
    layer = layers[0]
    key = ("model", "layers", 0)
    if len(layers) > 1 or layer.repeat > 1 or not isinstance(layer, DenseSettings):
        cause = phrase("newton trains a single layer")
        hint = phrase("Remove the hidden layers, or use optimizer: adamw.")
        yield Conflict(_OPTIMIZER, cause, hint, (("model", "layers"),))
        return
    loss = LOSSES[training.loss or default_loss(layer.activation)]
    if not (loss.pairs_with or (loss is SquaredError and layer.activation == "linear")):
        cause = phrase(
            "newton cannot train a {activation} output on the loss {loss}",
            activation=layer.activation,
            loss=loss.name,
        )
        hint = phrase(
            "Use linear with mse, softmax or sigmoid with its cross-entropy, or optimizer: adamw."
        )
        yield Conflict(_OPTIMIZER, cause, hint, ((*key, "activation"), ("training", "loss")))
    if layer.offset != "bias" or layer.shared_bias or layer.freeze:
        cause = phrase("newton learns every weight, and a bias for each unit")
        hint = phrase("Give the layer a plain bias and freeze nothing, or use optimizer: adamw.")
        yield Conflict(_OPTIMIZER, cause, hint, (key,))
    if layer.l1:
        yield _penalty_with_newton((*key, "l1"))


def _in_newtons_training(training: Training) -> Iterator[Conflict]:
    if training.batch_size not in (None, "all"):
        cause = phrase("newton takes all the rows at every step")
        yield idle(("training", "batch_size"), cause, _OPTIMIZER)
    if training.shuffle:
        cause = phrase("newton takes all the rows at every step")
        yield idle(("training", "shuffle"), cause, _OPTIMIZER)
    if training.clip_norm:
        cause = phrase("newton's step needs the gradient at its full length")
        hint = phrase("Remove it, and set training.damping.")
        yield Conflict(("training", "clip_norm"), cause, hint, (_OPTIMIZER,))
    for name in ("l2", "weight_decay"):
        if getattr(training, name):
            yield _penalty_with_newton(("training", name))


def _penalty_with_newton(key: Key) -> Conflict:
    cause = phrase("newton's only penalty is its damping")
    return Conflict(key, cause, phrase("Remove it, and set training.damping."), (_OPTIMIZER,))


def _in_other_rule(config: Config, training: Training) -> Iterator[Conflict]:
    layers = config.model.layers
    rule = training.rule
    if len(layers) > 1 or layers[0].repeat > 1 or not isinstance(layers[0], DenseSettings):
        cause = phrase("the {rule} rule trains a single layer", rule=rule)
        yield Conflict(_RULE, cause, phrase("Remove the hidden layers, or use rule: backprop."))
    elif ACTIVATIONS[layers[0].activation].couples_units:
        cause = phrase("the {rule} rule cannot train softmax", rule=rule)
        yield Conflict(_RULE, cause, phrase("Use sign or step."))
    for name in [*_BACKPROP_KEYS, *owners_of_settings(OPTIMIZERS)]:
        if is_given(training, name):
            yield idle(("training", name), phrase("has no effect with the {rule} rule", rule=rule))
    if is_given(layers[0], "l1"):
        cause = phrase("has no effect with the {rule} rule", rule=rule)
        yield idle(("model", "layers", 0, "l1"), cause)
