"""Predictions, and scores on labelled data."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
from rich.cells import set_cell_size

from nnctl.analysis.evaluation import Evaluation, Prediction
from nnctl.analysis.reasons import Reason
from nnctl.arrays import Array
from nnctl.data.encoding.encoding import Encoding
from nnctl.data.samples.samples import Samples
from nnctl.documents.document import Block, Cell, Grid, Sketch, Text
from nnctl.documents.model.scores import (
    GUESS_HEADINGS,
    positive_note,
    two_figures,
    uncertainty_note,
)
from nnctl.training.metrics import Metrics
from nnctl.wording import phrase, plural

_MOST_CONFUSION = 30
_MOST_CLASSES = 10
_LIKELIEST = 3
_MOST_BITMAPS = 40
_MOST_ECHOED_INPUTS = 3
_SMALLEST_SIDE = 4
# In characters.
_PAGE_WIDTH = 78
_BITMAP_GAP = 3
_ON = "██"
_OFF = " ."

Columns = list[tuple[str, Sequence[Cell]]]


def answer_columns(encoding: Encoding, prediction: Prediction, ranges: Array | None) -> Columns:
    """Programs read these as CSV columns, so their names are not phrases."""
    if encoding.task == "classes":
        return [("prediction", prediction.predictions)]
    if encoding.task == "steps":
        by_step = zip(*prediction.predictions, strict=True)
        return [(f"step{step}", list(classes)) for step, classes in enumerate(by_step, 1)]
    columns: Columns = []
    for output, name in enumerate(encoding.output_names):
        answers = prediction.predictions
        columns.append(
            (name, [each[output] for each in answers] if encoding.outputs > 1 else answers)
        )
        if ranges is not None:
            low, high = ranges[:, output].T.tolist()
            columns += [(f"{name}_low", low), (f"{name}_high", high)]
    return columns


def output_columns(encoding: Encoding, prediction: Prediction) -> Columns:
    if encoding.task not in ("classes", "steps"):
        return []
    names = (f"output_{name}" for name in encoding.output_names)
    return list(zip(names, prediction.outputs.T.tolist(), strict=True))


def has_many_classes(encoding: Encoding) -> bool:
    return encoding.task == "classes" and encoding.outputs > _MOST_CLASSES


def likeliest_columns(encoding: Encoding, outputs: Array) -> Columns:
    """Each row's few classes with the highest outputs, in place of every class."""
    classes = encoding.class_values
    ranked = np.argsort(-outputs, stable=True)[:, :_LIKELIEST]
    highest = np.take_along_axis(outputs, ranked, 1)
    columns: Columns = []
    for rank in range(_LIKELIEST):
        columns.append((f"class_{rank + 1}", [classes[each] for each in ranked[:, rank].tolist()]))
        columns.append((f"output_{rank + 1}", highest[:, rank].tolist()))
    return columns


def likeliest_note(encoding: Encoding) -> Text:
    note = phrase(
        "Each row shows the {shown} highest of {count:,} classes; --format json has them all.",
        shown=_LIKELIEST,
        count=encoding.outputs,
    )
    return Text(note, "quiet")


def reason_columns(encoding: Encoding, reasons: Sequence[Reason]) -> Columns:
    columns: Columns = [("why_base", [reason.base for reason in reasons])]
    for name in encoding.fields.inputs:
        columns.append((f"why_{name}", [reason.contributions[name] for reason in reasons]))
    return columns


def table_of(columns: Columns) -> Grid:
    """A name that is taken, as by a kept target, gets a number: y, then y_2."""
    header: list[str] = []
    for name, _ in columns:
        unique = name
        number = 1
        while unique in header:
            number += 1
            unique = f"{name}_{number}"
        header.append(unique)
    return Grid(header, list(zip(*(cells for _, cells in columns), strict=True)))


def with_gaps(table: Grid, samples: Samples) -> Grid:
    """With a row of empty cells for each line that gave no sample, to line up with the file."""
    if samples.lines is None or not samples.gaps:
        return table
    by_line = dict(zip(samples.lines.tolist(), table.rows, strict=True))
    by_line |= dict.fromkeys(samples.gaps, [None] * len(table.header))
    return Grid(table.header, [by_line[line] for line in sorted(by_line)])


def square_side(count: int) -> int | None:
    """The side of the picture that so many values are likely to be."""
    side = math.isqrt(count)
    return side if side**2 == count and side >= _SMALLEST_SIDE else None


def prediction_blocks(
    encoding: Encoding, samples: Samples, outputs: Array, answers: Grid
) -> Iterator[Block]:
    side = square_side(encoding.outputs)
    if encoding.task == "bits" and side and len(samples) <= _MOST_BITMAPS:
        images = encoding.is_yes(outputs).reshape(-1, side, side)
        yield from _bitmaps(images, row_labels(samples))
        return
    given = _given_table(samples)
    rows = [[*left, *right] for left, right in zip(given.rows, answers.rows, strict=True)]
    yield Grid([*given.header, *answers.header], rows)


def _given_table(samples: Samples) -> Grid:
    """Each row's place, and its inputs if they are a few numbers."""
    if samples.lines is None:
        label = phrase("row")
        places = list(range(1, len(samples) + 1))
    else:
        label = phrase("line")
        places = samples.lines.tolist()
    if (
        len(samples.fields.inputs) > _MOST_ECHOED_INPUTS
        or samples.categories
        or samples.fields.dates
        or samples.kept
    ):
        return Grid([label], [[place] for place in places])
    pairs = zip(places, samples.numbers.tolist(), strict=True)
    return Grid([label, *samples.fields.inputs], [[place, *inputs] for place, inputs in pairs])


def row_labels(samples: Samples) -> list[str]:
    if len(samples.fields.inputs) == 1 and samples.categories:
        column = samples.categories[0]
        names = [*column.names, ""]  # the last is for a missing value
        return [names[code] for code in column.codes]
    return [phrase("row {number}", number=row + 1) for row in range(len(samples))]


def _bitmaps(images: Array, labels: list[str]) -> Iterator[Block]:
    width = len(_ON) * images.shape[2] + _BITMAP_GAP
    abreast = max(1, _PAGE_WIDTH // width)
    for start in range(0, len(images), abreast):
        group = slice(start, start + abreast)
        lines = ["".join(set_cell_size(label, width - 1) + " " for label in labels[group])]
        for rows in images[group].swapaxes(0, 1):
            lines.append("".join(_pixels(row).ljust(width) for row in rows))
        yield Sketch(lines)


def _pixels(row: Array) -> str:
    return "".join(_ON if is_on else _OFF for is_on in row)


def evaluation_blocks(
    encoding: Encoding, evaluation: Evaluation, guess: Metrics, kind: str, uncertainty: Metrics
) -> Iterator[Block]:
    rows = plural(evaluation.rows, "{count:,} row", "{count:,} rows")
    errors = two_figures(uncertainty)
    scores: list[list[Cell]] = [
        [name, score, errors[name], guess[name]] for name, score in evaluation.metrics.items()
    ]
    yield Grid([rows, phrase("model"), "±", phrase(GUESS_HEADINGS[kind])], scores)
    yield uncertainty_note()
    yield from positive_note(encoding)
    if evaluation.confusion is None:
        return
    classes = evaluation.classes
    if len(classes) <= _MOST_CONFUSION:
        counts = zip(classes, evaluation.confusion.tolist(), strict=True)
        yield Grid([phrase("true \\ predicted"), *classes], [[name, *row] for name, row in counts])
    else:
        note = phrase("The confusion matrix is too wide to show; --format json has it.")
        yield Text(note, "quiet")
    by_class = evaluation.by_class()
    columns = [values.tolist() for values in by_class.values()]
    header = [phrase("rows") if name == "rows" else name for name in by_class]
    yield Grid([phrase("class"), *header], list(zip(classes, *columns, strict=True)))
