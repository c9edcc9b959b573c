"""Predictions and metrics of a model on given samples."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from nnctl.arrays import Array
from nnctl.data.dataset import Dataset
from nnctl.data.encoding.characters import Characters
from nnctl.data.encoding.encoding import Encoding
from nnctl.data.samples.samples import Samples
from nnctl.errors import UserError
from nnctl.training.answers import split_answers
from nnctl.training.class_scores import Counts
from nnctl.training.metrics import (
    Metrics,
    loss_of_outputs,
    metric_names,
    row_errors,
    score_outputs,
    scores,
)
from nnctl.training.model import Model, Outputs
from nnctl.wording import phrase


class Prediction(NamedTuple):
    outputs: Array
    predictions: list[Any]


class Evaluation(NamedTuple):
    rows: int
    metrics: Metrics
    classes: list[str]
    confusion: Array | None  # one row per true class, one column per predicted class
    outputs: Array
    targets: Array
    errors: Array  # each row's: 0 or 1 for a class, and squared for an amount
    # For a regression, the outputs and the targets in the target's units; and else as they are.
    answers: Array
    actual: Array

    def by_class(self) -> dict[str, Array]:
        assert self.confusion is not None
        counts = Counts(np.diag(self.confusion), self.confusion.sum(1), self.confusion.sum(0))
        return counts.ratios() | {"rows": counts.actual}


def predict(model: Model, samples: Samples) -> Prediction:
    outputs = model.outputs(samples)
    broken = np.flatnonzero(~np.isfinite(outputs).all(1))
    if broken.size:
        cause = phrase("the output overflows {dtype}", dtype=model.network.dtype)
        hint = phrase("Check the size of this row's values.")
        raise UserError(cause, hint, samples.place_of(broken[0]))
    return Prediction(outputs, model.encoding.predictions(outputs))


def evaluate(model: Model, samples: Samples, names: Collection[str] = ()) -> Evaluation:
    """By default with every metric."""
    if samples.targets is None and not model.config.data.text:
        cause = phrase("the model has no targets to be scored against")
        raise UserError(cause, phrase("Use `nnctl predict`."), samples.place)
    rows = np.arange(len(samples))
    return judge_outputs(model, samples, rows, model.run(samples, rows), names)


def baseline_of(model: Model, samples: Samples, rows: Array | None = None) -> Evaluation:
    """Of answering every row with the mean training target, and so with the commonest class."""
    rows = np.arange(len(samples)) if rows is None else rows
    encoding = replace(model.encoding, threshold=None, smearing=[])
    targets = encoding.encode_targets(samples, rows, model.network.dtype)
    if isinstance(encoding, Characters):
        guessed = encoding.guessed(targets)
        loss = loss_of_outputs(model.network, encoding, guessed, targets)
        return judge_outputs(model, samples, rows, Outputs(guessed, loss))
    # A model saved without its guess is compared with the best guess for these rows.
    guess = np.array(encoding.guess or targets.mean(0, dtype=float))
    outputs = np.broadcast_to(guess, targets.shape)
    best_for_loss = np.broadcast_to(_weighted(encoding, guess), targets.shape)
    loss = loss_of_outputs(model.network, encoding, best_for_loss, targets)
    return judge_outputs(replace(model, encoding=encoding), samples, rows, Outputs(outputs, loss))


def best_guess(model: Model, samples: Samples, rows: Array) -> tuple[str, Evaluation]:
    """The baseline for rows that the model did not learn from, with its kind."""
    if model.past is None:
        return "constant", baseline_of(model, samples, rows)
    from nnctl.analysis.naive_forecasts import naive_forecast

    kind, answers = naive_forecast(model.past, samples, rows, model.config.data)
    return kind, judge_answers(model, samples, rows, answers)


def _weighted(encoding: Encoding, guess: Array) -> Array:
    """Under class weights, the constant with the least loss is the weighted mean."""
    if not encoding.class_weights:
        return guess
    shares = encoding.shares(guess) * encoding.class_weights
    shares /= shares.sum()
    low, high = encoding.codes
    return low + (high - low) * shares[-encoding.outputs :]


@np.errstate(all="ignore")
def judge_outputs(
    model: Model, samples: Samples, rows: Array, outputs: Outputs, names: Collection[str] = ()
) -> Evaluation:
    return _judge(model.encoding, samples, rows, outputs, model.as_answers(outputs.values), names)


def _judge(
    encoding: Encoding,
    samples: Samples,
    rows: Array,
    outputs: Outputs,
    answers: Array,
    names: Collection[str],
) -> Evaluation:
    values = outputs.values
    targets = actual = encoding.encode_targets(samples, rows, "float64")
    if encoding.task == "regression":
        assert isinstance(samples.targets, np.ndarray)
        actual = samples.targets[rows]
    names = names or metric_names(encoding)
    amounts = (answers[None], actual[None])
    found = score_outputs([encoding], values[None], targets[None], names, amounts)
    metrics = {"loss": outputs.loss} | {name: float(each[0]) for name, each in found.items()}
    classes = encoding.classes
    confusion = None
    if encoding.task == "classes":
        truth, guesses = encoding.class_of(targets), encoding.chosen_class(values)
        pairs = truth * len(classes) + guesses
        confusion = np.bincount(pairs, minlength=len(classes) ** 2).reshape(len(classes), -1)
    return Evaluation(
        len(rows),
        metrics,
        classes,
        confusion,
        values,
        targets,
        row_errors(encoding, answers, actual),
        answers,
        actual,
    )


@np.errstate(all="ignore")
def judge_answers(model: Model, samples: Samples, rows: Array, answers: Array) -> Evaluation:
    outputs = model.as_outputs(answers)
    targets = model.encoding.encode_targets(samples, rows, model.network.dtype)
    loss = loss_of_outputs(model.network, model.encoding, outputs, targets)
    return _judge(model.encoding, samples, rows, Outputs(outputs, loss), answers, ())


def judge_split(model: Model, dataset: Dataset, split: str) -> Evaluation:
    return judge_answers(model, *dataset.splits[split], split_answers(model, dataset, split))


@np.errstate(all="ignore")
def scores_by_target(encoding: Encoding, evaluation: Evaluation) -> dict[str, Metrics]:
    """Empty unless there are several targets."""
    if (
        encoding.task in ("classes", "steps")
        or encoding.outputs == 1
        or not encoding.fields.columns
    ):
        return {}
    # Each target stands where a run does.
    answers, actual = evaluation.answers.T[..., None], evaluation.actual.T[..., None]
    found = scores(encoding, answers, actual, metric_names(encoding))
    return {
        target: {name: float(values[index]) for name, values in found.items()}
        for index, target in enumerate(encoding.output_names)
    }
