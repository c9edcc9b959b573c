"""The results of train, predict, evaluate and search as documents."""

import math
from collections.abc import Iterator, Sequence

from nnctl.config.writing import inline
from nnctl.data.encoding import Encoding
from nnctl.data.samples import Samples
from nnctl.engine.arrays import Array
from nnctl.errors import counted
from nnctl.report.document import Block, Cell, Curve, Precise, Sketch, Table, Text
from nnctl.report.networks import describe, loss_formula
from nnctl.training.evaluation import Evaluation, Prediction
from nnctl.training.expectations import Verdict
from nnctl.training.model import Model
from nnctl.training.search.ranking import Ranking

_STOPS = {
    "epochs": "",
    "converged": ", and converged: the last one had no mistake",
    "target_loss": ", and reached the target loss",
    "patience": ", and stopped early",
    None: " so far; the run is unfinished",
}
_MOST_CONFUSION = 30
_MOST_CANDIDATES = 30


def outcome(model: Model) -> Iterator[Block]:
    """How training ended, and the metrics."""
    progress, network = model.progress, model.network
    if progress is None:
        yield Text(f"{describe(network)}, with the config's typed weights.")
        return
    text = f"{describe(network)}, trained for {counted(progress.epochs, 'epoch')}{_STOPS[progress.stopped]}."
    if model.config.training and model.config.training.patience:
        text += f" It keeps the weights of epoch {progress.best_epoch:,}, the best on validation rows."
    yield Text(text)
    names = list(dict.fromkeys(name for metrics in model.metrics.values() for name in metrics))
    if names:
        yield Table(["rows", *names], [[split, *map(each.get, names)] for split, each in model.metrics.items()])
        scaled = ", on the scaled target" * model.encoding.target_scaling.changes_values
        yield Text(f"The loss is the mean over rows of {loss_formula(network)}{scaled}.", "quiet")


def loss_curve(model: Model) -> Iterator[Block]:
    history = model.progress.history if model.progress else {}
    if len(history.get("train.loss", ())) > 1:
        yield Curve("train.loss", history["epoch"].tolist(), history["train.loss"].tolist())


def verdict_blocks(verdicts: Sequence[Verdict]) -> Iterator[Block]:
    if verdicts:
        rows: list[list[Cell]] = [
            [
                each.condition,
                Precise(each.value) if isinstance(each.value, float) else each.value,
                "met" if each.met else "NOT MET",
            ]
            for each in verdicts
        ]
        yield Table(["expect", "value", ""], rows)


def prediction_table(encoding: Encoding, prediction: Prediction) -> Table:
    """One row for each input row: the answer, and for classes the outputs behind it."""
    answers = [each if isinstance(each, list) else [each] for each in prediction.predictions]
    if encoding.task != "classes":
        return Table(encoding.output_names, answers)
    header = [f"output_{name}" for name in encoding.output_names]
    return Table(["prediction", *header], [a + o for a, o in zip(answers, prediction.outputs.tolist(), strict=True)])


def square_side(count: int) -> int | None:
    """The side of the picture that so many values are likely to be."""
    return side if (side := math.isqrt(count)) ** 2 == count and side >= 4 else None


def prediction_blocks(encoding: Encoding, samples: Samples, prediction: Prediction) -> Iterator[Block]:
    if encoding.task == "bits" and (side := square_side(encoding.outputs)) and len(samples) <= 40:
        yield from _bitmaps(encoding.is_yes(prediction.outputs).reshape(-1, side, side), row_labels(samples))
        return
    table = prediction_table(encoding, prediction)
    header: list[Cell] = ["row" if samples.lines is None else "line"]
    places = range(1, len(samples) + 1) if samples.lines is None else samples.lines.tolist()
    given: list[list[Cell]] = [[place] for place in places]
    if len(samples.fields.inputs) <= 3 and not samples.categories:
        header += samples.fields.inputs
        given = [place + values for place, values in zip(given, samples.numbers.tolist(), strict=True)]
    yield Table([*header, *table.header], [[*start, *row] for start, row in zip(given, table.rows, strict=True)])


def row_labels(samples: Samples) -> list[str]:
    if len(samples.fields.inputs) == 1 and samples.categories:
        return [[*samples.categories[0].names, ""][code] for code in samples.categories[0].codes]
    return [f"row {row + 1}" for row in range(len(samples))]


def _bitmaps(images: Array, labels: list[str]) -> Iterator[Block]:
    width = 2 * images.shape[2] + 3
    each = max(1, 78 // width)
    for start in range(0, len(images), each):
        lines = ["".join(label[: width - 1].ljust(width) for label in labels[start : start + each])]
        for rows in images[start : start + each].swapaxes(0, 1):
            lines.append("".join("".join("██" if on else " ." for on in row).ljust(width) for row in rows))
        yield Sketch(lines)


def evaluation_blocks(evaluation: Evaluation) -> Iterator[Block]:
    yield Table(["rows", *evaluation.metrics], [[evaluation.rows, *evaluation.metrics.values()]])
    if evaluation.confusion is None:
        return
    classes, by_class = evaluation.classes, evaluation.by_class()
    if len(classes) <= _MOST_CONFUSION:
        counts = zip(classes, evaluation.confusion.tolist(), strict=True)
        yield Table(["true \\ predicted", *classes], [[name, *row] for name, row in counts])
    else:
        yield Text("The confusion matrix is too wide to show; --format json has it.", "quiet")
    columns = [values.tolist() for values in by_class.values()]
    yield Table(["class", *by_class], list(zip(classes, *columns, strict=True)))


def ranking_blocks(ranking: Ranking, seeds: int, folds: int | None) -> Iterator[Block]:
    standings, best = ranking.standings, ranking.standings[0]
    each = " × ".join([counted(seeds, "seed")] + [counted(folds or 0, "fold")] * bool(folds))
    total = counted(ranking.trained + ranking.reused, "run")
    yield Text(f"{total}: {counted(len(standings), 'candidate')} × {each}, ranked by {ranking.metric}.")
    has_met, has_diverged = best.met is not None, any(standing.diverged for standing in standings)
    header = ["rank", *best.candidate.settings, "mean", "std", *["meet expect"] * has_met, *["diverged"] * has_diverged]
    rows: list[list[Cell]] = []
    for place, standing in enumerate(standings[:_MOST_CANDIDATES], 1):
        runs = len(standing.scores)
        met = f"{round((standing.met or 0) * runs):,} of {runs:,}"
        settings = map(inline, standing.candidate.settings.values())
        rows.append(
            [place, *settings, standing.mean, standing.std, *[met] * has_met, *[standing.diverged] * has_diverged]
        )
    yield Table(header, rows)
    if len(standings) > len(rows):
        yield Text(f"These are the best {len(rows)}; --format json has them all.", "quiet")
