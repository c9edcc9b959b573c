"""Fit an encoding to the training rows, and to those alone."""

from dataclasses import replace
from functools import partial

import numpy as np

from nnctl.arrays import Array
from nnctl.config.sections import Config
from nnctl.data.encoding.ageing import fit_ageing
from nnctl.data.encoding.categories import fit_categories
from nnctl.data.encoding.channels import span_of
from nnctl.data.encoding.characters import fit_characters
from nnctl.data.encoding.encoding import Encoding
from nnctl.data.encoding.logarithms import check_logarithms, logarithms
from nnctl.data.encoding.number_fitting import fit_numbers, survey_numbers
from nnctl.data.encoding.ranges import CAPPING
from nnctl.data.encoding.scaling import Scaling, fit_scaling, row_blocks
from nnctl.data.encoding.series import fit_series
from nnctl.data.encoding.targets import (
    check_reachable,
    checked_threshold,
    class_weights,
    count_outputs,
    positive_class,
    task_of,
    token_count,
)
from nnctl.data.encoding.windows import Windows
from nnctl.data.encoding.words import Words, fit_words
from nnctl.data.samples.samples import Samples
from nnctl.data.samples.windows import needs_amounts
from nnctl.errors import UserError
from nnctl.layers.activations import ACTIVATIONS
from nnctl.wording import phrase


def fit_encoding(samples: Samples, rows: Array, config: Config) -> Encoding:
    if config.data.text:
        return fit_characters(samples, rows, config)
    activation = ACTIVATIONS[config.model.output_activation]
    survey = survey_numbers(samples, rows, config.data)
    categories = fit_categories(samples, rows, config.data.pool)
    half_life = config.training.half_life if config.training else None
    unscaled = Scaling([], [], [])
    for_inputs = config.data
    if config.model.takes_tokens:
        for_inputs = for_inputs.model_copy(update={"scale": "none"})
    encoding = Encoding(
        samples.fields,
        fit_numbers(samples, rows, survey, for_inputs, for_amounts=activation.is_linear),
        [each.kept for each in categories.values()],
        task="outputs",
        outputs=0,
        classes=[],
        codes=activation.bounds or (0, 1),
        target_scaling=unscaled,
        class_weights=[],
        ranges=survey.ranges(config.data),
        bins=survey.bins,
        marks=survey.marks,
        calendar=survey.calendar,
        pooled=[name for name, each in categories.items() if each.has_pool],
        spellings={name: each.spellings for name, each in categories.items() if each.spellings},
        typical=dict(zip(samples.fields.numeric, survey.medians, strict=False))
        | {name: each.commonest for name, each in categories.items()},
        series=fit_series(samples, rows, config.data.series or (), survey.order),
        words=_fit_texts(samples, rows, config.data.words),
        ageing=fit_ageing(samples, rows, half_life, config.data),
        span=span_of(samples.numbers, rows) if config.data.image else [],
    )
    if not encoding.width:
        raise UserError(
            phrase("the training rows hold no input values"),
            phrase("Check the input columns."),
            samples.place,
        )
    if config.data.window:
        if samples.history is None or not activation.is_linear:
            raise needs_amounts()
        encoding = Windows.of(encoding, config.data.window)
    outputs = count_outputs(samples, config, encoding.width)
    task, classes = task_of(samples, config, outputs)
    if config.data.target_transform:
        check_logarithms(samples, rows, is_regression=task == "regression")
    encoding = replace(
        encoding,
        task=task,
        outputs=outputs,
        classes=classes,
        tokens=token_count(config, outputs),
        target_scaling=_fit_target_scaling(samples, rows, config, outputs),
        target_transform=config.data.target_transform,
    )
    if samples.targets is not None:
        encoding = replace(
            encoding,
            class_weights=class_weights(encoding, samples, rows, config),
            guess=_guess(encoding, samples, rows, config.dtype),
            positive=positive_class(encoding, samples, config),
        )
    if config.data.extrapolate and task == "regression":
        encoding = _extrapolating(encoding, samples, rows, is_unbounded=activation.is_linear)
    return replace(encoding, threshold=checked_threshold(encoding, config))


def _extrapolating(
    encoding: Encoding, samples: Samples, rows: Array, *, is_unbounded: bool
) -> Encoding:
    from nnctl.data.encoding.trend_fitting import fit_trends

    if encoding.ranges is None:
        return encoding
    clamping = replace(encoding, ranges=replace(encoding.ranges, reach=0))
    # A trend would carry any other output past its bounds.
    return replace(clamping, trends=fit_trends(clamping, samples, rows) if is_unbounded else [])


def _fit_texts(samples: Samples, rows: Array, most: int) -> list[Words]:
    columns = map(samples.fields.categorical.index, samples.fields.texts)
    return [fit_words(column, samples.categories[column][rows], most) for column in columns]


def _fit_target_scaling(samples: Samples, rows: Array, config: Config, outputs: int) -> Scaling:
    targets = samples.targets
    if isinstance(targets, np.ndarray):
        targets = logarithms(targets) if config.data.target_transform else targets
        check_reachable(samples, targets, config, outputs)
        if ACTIVATIONS[config.model.output_activation].is_linear:
            method = "standard" if config.data.scale in CAPPING else config.data.scale
            return fit_scaling(partial(row_blocks, targets, rows), outputs, method)
    return Scaling([0.0] * outputs, [0.0] * outputs, [1.0] * outputs)


def _guess(encoding: Encoding, samples: Samples, rows: Array, dtype: str) -> list[float]:
    if encoding.target_transform and isinstance(samples.targets, np.ndarray):
        return encoding.scaled_targets(samples.targets[rows].mean(0, dtype=float)).tolist()
    return encoding.encode_targets(samples, rows, dtype).mean(0, dtype=float).tolist()
