"""A model's scores beside those of simpler models, and what a blend is made of."""

from collections.abc import Iterator

from nnctl.analysis.doubts import GUESSES
from nnctl.data.encoding.encoding import Encoding
from nnctl.documents.document import Block, Cell, Grid, Text
from nnctl.errors import quoted
from nnctl.training.blend import Blend
from nnctl.training.metrics import Metrics, leading_metrics, shown_split
from nnctl.training.model import Model
from nnctl.wording import deferred, paragraph, phrase

SPLITS = {
    "train": deferred("train"),
    "validation": deferred("validation"),
    "test": deferred("test"),
    "new_groups": deferred("new ids"),
}
_HEADLINES = {
    "train": deferred(
        "On its own training rows, {metric} is {score}; {naive} gets {guess:.4g}. "
        "No rows are held out, so this flatters the model."
    ),
    "validation": deferred("On validation rows, {metric} is {score}; {naive} gets {guess:.4g}."),
    "test": deferred("On test rows, {metric} is {score}; {naive} gets {guess:.4g}."),
}
GUESS_HEADINGS = {
    "constant": deferred("constant guess"),
    "last_value": deferred("last value"),
    "last_season": deferred("last season"),
}


def score_blocks(model: Model, *, with_gradients: bool) -> Iterator[Block]:
    split = shown_split(model.metrics)
    yield Text(paragraph(_headline(model, split)))
    guess = model.baseline[split]
    columns = {phrase(SPLITS[split]): model.metrics[split]}
    if split in model.uncertainty:
        columns["±"] = two_figures(model.uncertainty[split])
    columns[phrase(GUESS_HEADINGS[model.baseline_kind])] = guess
    if split in model.linear:
        columns[phrase("linear model")] = model.linear[split]
    for other in reversed(model.metrics):
        columns.setdefault(phrase(SPLITS[other]), model.metrics[other])
    names = model.metrics["train"] if with_gradients else guess
    rows = [[name, *(each.get(name) for each in columns.values())] for name in names]
    yield Grid(["", *columns], rows)
    if split in model.uncertainty:
        yield uncertainty_note()
    yield from positive_note(model.encoding)
    yield from target_table(model.by_target.get(split, {}))


def _headline(model: Model, split: str) -> Iterator[str]:
    metric = leading_metrics(model.encoding)[-1]

    def score(split: str) -> str:
        error = model.uncertainty.get(split, {}).get(metric, 0)
        value = model.metrics[split][metric]
        return (
            f"{value:.4g} ± {two_figures({metric: error})[metric]:g}"
            if error > 0
            else f"{value:.4g}"
        )

    yield phrase(
        _HEADLINES[split],
        metric=metric,
        score=score(split),
        naive=phrase(GUESSES[model.baseline_kind]),
        guess=model.baseline[split][metric],
    )
    if "new_groups" in model.metrics:
        yield phrase(
            "For a {column} that it was not trained on, {metric} is {score}.",
            column=quoted(model.config.data.id),
            metric=metric,
            score=score("new_groups"),
        )
    if split != "train" and model.is_scored_by_forecasts:
        yield phrase(
            "Those rows were forecast from earlier ones. The saved model has learnt from all rows."
        )
    elif split == "validation" and model.config.model.ensemble == 1 and _stops_early(model):
        yield phrase("Those rows also chose the epoch, so add data.test for a score free of that.")


def _stops_early(model: Model) -> bool:
    return bool(model.config.training and model.config.training.patience)


def two_figures(errors: Metrics) -> Metrics:
    return {name: float(f"{error:.2g}") for name, error in errors.items()}


def uncertainty_note() -> Text:
    note = phrase("± is one standard error: on other rows, a score may differ by twice that.")
    return Text(note, "quiet")


def positive_note(encoding: Encoding) -> Iterator[Block]:
    if encoding.task != "classes":
        return
    note = phrase("average_precision, precision, recall and f1 are means over the classes.")
    if encoding.positive is not None:
        name = quoted(encoding.classes[encoding.positive])
        note = phrase("average_precision, precision, recall and f1 are about {name}.", name=name)
    if encoding.threshold is not None:
        chosen = phrase(
            "That class is chosen from a probability of {threshold:g}.",
            threshold=encoding.threshold,
        )
        note = paragraph([note, chosen])
    yield Text(note, "quiet")


def target_table(by_target: dict[str, Metrics]) -> Iterator[Block]:
    if by_target:
        names = next(iter(by_target.values()))
        rows: list[list[Cell]] = [
            [target, *metrics.values()] for target, metrics in by_target.items()
        ]
        yield Grid([phrase("target"), *names], rows)


def candidate_table(blend: Blend) -> Grid:
    names = leading_metrics(blend.encoding)
    rows: list[list[Cell]] = []
    for each in blend.candidates:
        weight: Cell = phrase("diverged") if each.diverged else each.weight
        rows.append([each.name, weight, *map(each.metrics.get, names)])
    return Grid([phrase("candidate"), phrase("weight"), *names], rows)
