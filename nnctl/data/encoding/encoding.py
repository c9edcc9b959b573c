"""The fitted encoding: samples → the network's numbers, and its outputs → predictions."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from typing import Any, Literal

import numpy as np

from nnctl.arrays import Array
from nnctl.data.encoding.ageing import Ageing
from nnctl.data.encoding.bins import Bins
from nnctl.data.encoding.categories import OneHot
from nnctl.data.encoding.date_parts import Calendar
from nnctl.data.encoding.extras import Extra, Extras
from nnctl.data.encoding.logarithms import exponentials, logarithms
from nnctl.data.encoding.marks import Mark
from nnctl.data.encoding.ranges import Ranges
from nnctl.data.encoding.scaled_numbers import ScaledNumbers
from nnctl.data.encoding.scaling import Scaling
from nnctl.data.encoding.series import Series
from nnctl.data.encoding.steps import check_tokens, one_hot_steps
from nnctl.data.encoding.transform import Transform
from nnctl.data.encoding.trends import Trend
from nnctl.data.encoding.words import Words
from nnctl.data.samples.samples import Fields, Samples
from nnctl.errors import UserError, listing, quoted
from nnctl.tables.cells.amounts import PLAIN, number_text
from nnctl.tables.cells.labels import Labels
from nnctl.tables.limits import check_size
from nnctl.wording import phrase

# `bits` is several yes-or-no outputs at once; `outputs` is a network that has no targets.
# `steps` is a class at each step of a sequence, and `text` is each next character of a line.
Task = Literal["classes", "bits", "regression", "outputs", "steps", "text"]
_EXACT_DIGITS = 15


def _is_exact_number(name: str) -> bool:
    """Whether the label would be spelt the same after passing through a float."""
    is_short = len(name) <= _EXACT_DIGITS or "." in name
    return is_short and bool(PLAIN.fullmatch(name)) and number_text(float(name)) == name


@dataclass(frozen=True, eq=False, repr=False)
class EncodedRows:
    """Encoded rows. Each row of `inputs` ends in the constant 1 that feeds the bias."""

    inputs: Array
    targets: Array  # (rows, outputs), or (rows, 0)
    weights: Array | None = None
    # Where these are set, `inputs` are still bytes, and have no 1. Floats would take 4 or 8 times
    # the memory.
    shift_and_scale: Array | None = None
    # For text, the steps of each line. Its targets are then tokens, one for each step.
    lengths: Array | None = None

    def __len__(self) -> int:
        return len(self.inputs)

    def take_inputs(self, positions: Array, out: Array) -> None:
        """Into rows that already end in 1."""
        if self.shift_and_scale is None:
            # With any mode but "raise", take writes straight into its output.
            self.inputs.take(positions, 0, out, "clip")
            return
        shift, scale = self.shift_and_scale
        scaled = self.inputs[positions].astype(out.dtype)
        scaled -= shift
        np.divide(scaled, scale, out[..., :-1])

    def all_inputs(self) -> Array:
        if self.shift_and_scale is None:
            return self.inputs
        inputs = np.ones((len(self), self.inputs.shape[1] + 1), self.shift_and_scale.dtype)
        self.take_inputs(np.arange(len(self)), inputs)
        return inputs


@dataclass(frozen=True, eq=False, repr=False)
class Encoding:
    """Inputs are the scaled numbers, one 0-or-1 input for each category, extras, series, words."""

    fields: Fields
    numbers: Scaling
    categories: list[list[str]]
    task: Task
    outputs: int
    classes: list[str]
    # The output that stands for no, and the one that stands for yes.
    codes: tuple[float, float]
    target_scaling: Scaling
    class_weights: list[float]
    ranges: Ranges | None = None
    bins: list[Bins] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)
    calendar: list[Calendar] = field(default_factory=list)
    pooled: list[str] = field(default_factory=list)  # the columns whose last input is the pool
    # The other ways in which the training file spelt the categories.
    spellings: dict[str, list[str]] = field(default_factory=dict)
    # Each number's median and each column's commonest category.
    typical: dict[str, float | str] = field(default_factory=dict)
    guess: list[float] = field(default_factory=list)  # the training targets' mean, encoded
    positive: int | None = None  # the class that precision and recall are about
    threshold: float | None = None  # on that class's share, from which a row is given it
    target_transform: str | None = None
    # exp(mean logarithm) is below the mean, so each output is multiplied by this (Duan, 1983).
    smearing: list[float] = field(default_factory=list)
    trends: list[Trend] = field(default_factory=list)
    series: Series | None = None
    words: list[Words] = field(default_factory=list)
    ageing: Ageing | None = None
    span: list[float] = field(default_factory=list)  # an image's lowest and highest in training
    tokens: int = 0  # how many there are, where the inputs go to an embedding

    @property
    def extras(self) -> list[Extra]:
        return [*self.bins, *self.marks, *self.calendar]

    @property
    def scaled_numbers(self) -> ScaledNumbers:
        return ScaledNumbers(self.numbers, self.ranges)

    @cached_property
    def transforms(self) -> list[tuple[int, Transform]]:
        """Each that makes any inputs, after the place of its first."""
        by_column = enumerate(zip(self.fields.categorical, self.categories, strict=True))
        transforms: list[Transform] = [
            self.scaled_numbers,
            *(OneHot(column, known, name in self.pooled) for column, (name, known) in by_column),
            Extras(self.extras, self.numbers),
            *([self.series] if self.series else []),
            *self.words,
        ]
        starts = accumulate((each.width for each in transforms), initial=0)
        return [
            (start, each) for start, each in zip(starts, transforms, strict=False) if each.width
        ]

    @cached_property
    def width(self) -> int:
        return sum(transform.width for _, transform in self.transforms)

    @property
    def answer_width(self) -> int:
        """How many numbers are kept of each row's outputs."""
        return self.outputs

    def by_step(self, outputs: Array) -> Array:
        """(…, outputs) → (…, steps, classes)"""
        return outputs.reshape(*outputs.shape[:-1], -1, len(self.classes))

    @property
    def input_names(self) -> list[str]:
        return [name for _, transform in self.transforms for name in transform.names(self.fields)]

    @property
    def known_labels(self) -> dict[str, list[str]]:
        known = dict(zip(self.fields.categorical, self.categories, strict=True))
        return known | {self.fields.targets[0]: self.classes} if self.fields.labelled else known

    @property
    def output_names(self) -> list[str]:
        if self.task == "classes":
            return self.classes[-self.outputs :]
        if self.task == "steps":
            steps = range(1, self.outputs // len(self.classes) + 1)
            return [f"step{step}_{name}" for step in steps for name in self.classes]
        if self.fields.columns and self.fields.targets:
            return self.fields.targets
        return ["y"] if self.outputs == 1 else [f"y{n + 1}" for n in range(self.outputs)]

    def encode(
        self, samples: Samples, rows: Array, dtype: str, by_age: bool = False
    ) -> EncodedRows:
        """`by_age` is for learning: a score counts old rows like new ones."""
        hint = phrase("Use fewer rows, or ignore the columns with the most categories.")
        check_size(len(rows), max(self.width, self.outputs), samples.place, hint)
        if self.tokens:
            check_tokens(samples, rows, self.tokens)
        targets = self.encode_targets(samples, rows, dtype)
        weights = self.weights_of(targets)
        if by_age and self.ageing and samples.times is not None:
            for_age = self.ageing.weights(samples)[rows].astype(dtype)
            weights = for_age if weights is None else weights * for_age
        if self.fields.shape and samples.numbers.dtype == np.uint8:
            is_every_row = np.array_equal(rows, np.arange(len(samples)))
            pixels = samples.numbers if is_every_row else samples.numbers[rows]
            shift_and_scale = np.array([self.numbers.shift, self.numbers.scale], dtype)
            return EncodedRows(pixels, targets, weights, shift_and_scale)
        return EncodedRows(self.encode_inputs(samples, rows, dtype), targets, weights)

    def encode_inputs(self, samples: Samples, rows: Array, dtype: str) -> Array:
        inputs = np.zeros((len(rows), self.width + 1), dtype)
        for start, transform in self.transforms:
            transform.fill(inputs, start, samples, rows)
        inputs[:, -1] = 1
        return inputs

    def capped(self, numbers: Array) -> Array:
        return self.scaled_numbers.capped(numbers)

    def weights_of(self, targets: Array) -> Array | None:
        if not (self.class_weights and targets.size):
            return None
        return np.array(self.class_weights, targets.dtype)[self.class_of(targets)]

    def encode_targets(self, samples: Samples, rows: Array, dtype: str) -> Array:
        targets = np.empty((len(rows), 0 if samples.targets is None else self.outputs), dtype)
        if isinstance(samples.targets, Labels):
            codes = samples.targets[rows].recoded(self.classes)
            if (codes < 0).any():
                row = rows[np.argmax(codes < 0)]
                name = samples.targets.names[samples.targets.codes[row]]
                cause = phrase("the model has no class {name}", name=quoted(name))
                hint = phrase(
                    "Correct the row, or train on such rows too. The classes are {classes}.",
                    classes=listing(self.classes),
                )
                raise UserError(cause, hint, samples.place_of(row))
            is_class = codes[:, None] == np.arange(len(self.classes))[-self.outputs :]
            targets[:] = np.where(is_class, self.codes[1], self.codes[0])
        elif samples.targets is not None and self._has_class_numbers(samples.targets):
            targets[:] = one_hot_steps(samples, rows, len(self.classes))
        elif samples.targets is not None:
            if self.task != "regression" and len(self.classes) <= 2 and self.outputs == 1:
                self._check_codes(samples, samples.targets[rows, 0], rows)
            with np.errstate(over="ignore"):  # an outlier may be too large for float32
                targets[:] = self.scaled_targets(samples.targets[rows], dtype)
        return targets

    def _has_class_numbers(self, targets: Array) -> bool:
        return self.task == "steps" and targets.shape[1] < self.outputs

    def scaled_targets(self, values: Array, dtype: str = "float64") -> Array:
        if not self.target_transform:
            return self.target_scaling.scaled(values, dtype)
        return (logarithms(values) - self.target_scaling.shift) / self.target_scaling.scale

    def _check_codes(self, samples: Samples, values: Array, rows: Array) -> None:
        if (wrong := np.flatnonzero(~np.isin(values, self.codes))).size:
            name = number_text(values[wrong[0]])
            cause = phrase("the model has no class {name}", name=name)
            raise UserError(
                cause,
                phrase("Its classes are {classes}.", classes=listing(self.classes)),
                samples.place_of(rows[wrong[0]]),
            )

    def is_yes(self, outputs: Array) -> Array:
        return outputs > sum(self.codes) / 2

    def class_of(self, outputs: Array) -> Array:
        """(…, outputs) → (…) positions in `classes`."""
        return self.is_yes(outputs[..., 0]).astype(int) if self.outputs == 1 else outputs.argmax(-1)

    def shares(self, outputs: Array) -> Array:
        """(…, outputs) → (…, classes): probabilities, where the outputs are bounded."""
        low, high = self.codes
        shares = (outputs - low) / (high - low)
        if self.outputs == 1:
            return np.concatenate([1 - shares, shares], -1)
        total = shares.sum(-1, keepdims=True)
        # A softmax's outputs are left as they are, so that rounding makes no new ties.
        return shares / np.where(np.isclose(total, 1) | (total <= 0), 1, total)

    def chosen_class(self, outputs: Array) -> Array:
        if self.threshold is None or self.positive is None:
            return self.class_of(outputs)
        shares = self.shares(outputs)
        is_positive = shares[..., self.positive] >= self.threshold
        shares[..., self.positive] = np.where(is_positive, np.inf, -np.inf)
        return shares.argmax(-1)

    def target_values(self, targets: Array) -> Array:
        """Encoded targets, as the file had them."""
        values = targets * np.array(self.target_scaling.scale) + np.array(self.target_scaling.shift)
        return exponentials(values) if self.target_transform else values

    def in_target_units(self, outputs: Array) -> Array:
        values = self.target_values(outputs)
        return values * self.smearing if self.smearing else values

    def from_target_units(self, values: Array) -> Array:
        """The outputs that would give these predictions."""
        return self.scaled_targets(values / self.smearing if self.smearing else values)

    def continuation(self, samples: Samples, rows: Array) -> Array:
        """(rows, outputs) to add to the network's, for cells beyond the training range."""
        total = np.zeros((len(rows), self.outputs))
        for trend in self.trends:
            total += trend.distances(samples.numbers, rows)[:, None] * trend.slopes
        return total

    def trends_but(self, name: str | None) -> list[Trend]:
        column = self.fields.number_named(name)
        return [trend for trend in self.trends if trend.column != column]

    def continued_rows(self, samples: Samples, rows: Array, but: str | None = None) -> Array:
        """Whether each row is carried along the trend of a column other than that one."""
        is_continued = np.zeros(len(rows), bool)
        for trend in self.trends_but(but):
            is_continued |= trend.distances(samples.numbers, rows) != 0
        return is_continued

    @property
    def class_values(self) -> list[Any]:
        """The classes as the user wrote them: numbers, if all of them are."""
        if not all(map(_is_exact_number, self.classes)):
            return list(self.classes)
        return [int(name) if name.lstrip("-").isdigit() else float(name) for name in self.classes]

    def predictions(self, outputs: Array) -> list[Any]:
        """One for each row: a class, a number in the target's units, or a list of them."""
        if self.task == "classes":
            classes = self.class_values
            return [classes[index] for index in self.chosen_class(outputs).tolist()]
        if self.task == "steps":
            return self.by_step(outputs).argmax(-1).tolist()
        if self.task == "bits":
            return np.where(self.is_yes(outputs), int(self.codes[1]), int(self.codes[0])).tolist()
        values = self.in_target_units(outputs)
        return (values[:, 0] if self.outputs == 1 else values).tolist()
