"""Each score's standard error: how much it would differ on other rows of the same kind."""

import math

import numpy as np

from nnctl.analysis.evaluation import Evaluation
from nnctl.arrays import Array
from nnctl.training.feeding import thinned
from nnctl.training.metrics import Metrics, loss_of_outputs, losses_of_outputs, metric_names, scores
from nnctl.training.model import Model

PARTS = 20
# Ranking the rows again for each part is slow, so a sample of many rows stands for them.
_MOST_RANKED = 20_000
_FEWEST_ROWS = 1_000


@np.errstate(all="ignore")
def standard_errors(model: Model, evaluation: Evaluation, parts: Array) -> Metrics:
    """By the jackknife: the score is worked out again with each part of the rows left out."""
    encoding = model.encoding
    rows = np.arange(evaluation.rows)
    if encoding.task == "classes":
        rows = thinned(rows, max(_FEWEST_ROWS, _MOST_RANKED // len(encoding.classes)))
    names = metric_names(encoding)
    present = np.unique(parts[rows])
    if len(present) < 2:
        return dict.fromkeys(names, math.nan)
    losses = losses_of_outputs(
        model.network, encoding, evaluation.outputs[rows], evaluation.targets[rows]
    )
    answers, actual = evaluation.answers[None, rows], evaluation.actual[None, rows]
    without_a_part = []
    for part in present:
        kept = parts[rows] != part
        own = scores(encoding, answers[:, kept], actual[:, kept], names)
        loss = losses[kept].mean()
        if encoding.task == "text":  # its mean is over the characters that are kept
            loss = loss_of_outputs(model.network, encoding, answers[0, kept], actual[0, kept])
        without_a_part.append([loss, *(own[name][0] for name in names[1:])])
    variances = (len(present) - 1) * np.var(without_a_part, 0)
    errors = np.sqrt(variances * len(rows) / evaluation.rows)
    found = dict(zip(names, errors.tolist(), strict=True))
    if "accuracy" in found:
        at_an_end = [name for name in names[1:] if evaluation.metrics[name] in (0, 1)]
        found |= {name: _worth_of_one_row(name, evaluation) for name in at_an_end}
    return found


def _worth_of_one_row(name: str, evaluation: Evaluation) -> float:
    """The jackknife finds no error in a perfect score, though the next row may be missed."""
    if name == "accuracy" or evaluation.confusion is None:
        return 1 / evaluation.rows
    class_sizes = evaluation.confusion.sum(1)
    return 1 / int(class_sizes[class_sizes > 0].min())
