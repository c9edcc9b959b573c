"""Fit all that is made of the numeric columns: ranges, scaling and the inputs beside them."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from nnctl.arrays import Array
from nnctl.config.sections import Data
from nnctl.data.encoding.bins import Bins, fit_bins
from nnctl.data.encoding.channels import fit_channel_scaling
from nnctl.data.encoding.date_parts import Calendar, fit_calendar
from nnctl.data.encoding.marks import Mark, fit_outlier_marks
from nnctl.data.encoding.ranges import CAPPING, INPUT_GAP, Ranges, inlier_range, sorted_known
from nnctl.data.encoding.scaling import (
    SQUASH_LIMIT,
    SQUASH_LIMIT_FOR_AMOUNTS,
    Scaling,
    fit_robust_scaling,
    fit_scaling,
    robust_spread,
    row_blocks,
)
from nnctl.data.samples.samples import Samples

# How many ranges beyond the training range a value may lie and still be used as it is.
_REACH = {"trimmed": INPUT_GAP, "robust": 0}


@dataclass
class NumberSurvey:
    """What sorting each column shows."""

    order: int | None = None  # the column of `data.order`
    low: list[float] = field(default_factory=list)
    high: list[float] = field(default_factory=list)
    medians: list[float] = field(default_factory=list)
    spreads: list[float] = field(default_factory=list)
    bins: list[Bins] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)
    calendar: list[Calendar] = field(default_factory=list)

    def add(self, cells: Array, data: Data, *, is_date: bool) -> None:
        column = len(self.low)
        ordered = sorted_known(cells)
        low, high = inlier_range(ordered)
        if column == self.order and data.scale == "trimmed" and ordered.size:
            low, high = ordered[[0, -1]].tolist()
        middle = ordered[(len(ordered) - 1) // 2 : len(ordered) // 2 + 1]
        median = float(middle.mean()) if ordered.size else 0.0
        self.low.append(low)
        self.high.append(high)
        self.medians.append(median)
        if is_date:
            self.calendar += fit_calendar(column, ordered, data.seasons)
        if data.scale in CAPPING and ordered.size:
            self.marks += fit_outlier_marks(column, ordered, low, high)
            np.clip(ordered, low, high, ordered)
        if data.scale == "robust":
            self.spreads.append(robust_spread(ordered, median))
            if 0 < len(ordered) < len(cells):
                self.marks.append(Mark(column, "missing"))
        if data.bins and (bins := fit_bins(column, ordered, data.bins)):
            self.bins.append(bins)

    def ranges(self, data: Data) -> Ranges | None:
        if not data.trend and self.order is not None:
            low = list(self.low)
            low[self.order] = self.high[self.order]
            return Ranges(low, self.high, 0, self.order)
        reach = _REACH.get(data.scale or "")
        return Ranges(self.low, self.high, reach, self.order) if self.low else None


def survey_numbers(samples: Samples, rows: Array, data: Data) -> NumberSurvey:
    survey = NumberSurvey(samples.fields.number_named(data.order))
    if samples.fields.shape:
        return survey
    # Sorting every pixel of an array would take longer than an epoch.
    if samples.fields.columns or data.bins or data.extrapolate or data.scale in CAPPING:
        for cells, name in zip(samples.numbers.T, samples.fields.numeric, strict=True):
            survey.add(
                cells if len(rows) == len(cells) else cells[rows],
                data,
                is_date=name in samples.fields.dates,
            )
    return survey


def fit_numbers(
    samples: Samples, rows: Array, survey: NumberSurvey, data: Data, *, for_amounts: bool
) -> Scaling:
    values = samples.numbers
    if samples.fields.shape:
        return fit_channel_scaling(values, rows, samples.fields.shape, data.scale)
    # Only outliers lie outside their own range, and those have marks.
    ranges = survey.ranges(data) if survey.marks else None

    def blocks() -> Iterator[Array]:
        for block in row_blocks(values, rows):
            yield ranges.capped(block) if ranges else block

    if data.scale == "robust":
        limit = SQUASH_LIMIT_FOR_AMOUNTS if for_amounts else SQUASH_LIMIT
        return fit_robust_scaling(blocks, survey.medians, survey.spreads, limit)
    method = "standard" if data.scale == "trimmed" else data.scale
    return fit_scaling(blocks, values.shape[1], method)
