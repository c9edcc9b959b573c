"""Find the column that is a table's time, as a birthday or a date of hiring is not."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from nnctl.arrays import Array
from nnctl.config.sections import Data
from nnctl.data.samples.readings import training_values
from nnctl.errors import UserError, quoted
from nnctl.recipe.effects import RowSample, cell_values, codes_of
from nnctl.recipe.numeric_times import (
    as_digit_dates,
    follows_the_rows,
    holds_years,
    is_named_as_time,
    is_named_otherwise,
    may_count_time,
    reads_like_a_clock,
)
from nnctl.recipe.survey import is_whole
from nnctl.tables.cells.columns import Column
from nnctl.tables.table import Table, row_place
from nnctl.wording import phrase

_FEWEST_TIMES = 12
_FEWEST_CYCLES = 3
_MOST_GAPS = 0.1
# Working days are a grid too, although a fifth of their steps are weekends.
_USUAL_STEPS = 0.7
_STEP_TOLERANCE = 0.11  # months have from 28 to 31 days
_LEAST_FILLED = 0.5
_LEAST_UNIQUE = 0.99
_MOST_SERIES = 1_000
_MOST_SERIES_COLUMNS = 3
_MOST_TRIED = 10
_IN_ORDER = 0.95
_PARTS = 5
_BEYOND_CHANCE = 4.0  # standard errors


class Timeline(NamedTuple):
    column: Column
    times: Array  # the different ones, rising; in seconds if they are dates
    moments: Array  # for each row, its place in `times`
    series: list[Column]
    is_grid: bool  # whether it has one row for each series, at even steps

    @property
    def step(self) -> float:
        return float(np.median(np.diff(self.times))) if len(self.times) > 1 else 0.0

    def series_of_rows(self) -> Array:
        series = np.zeros(len(self.moments), np.int64)
        for column in self.series:
            codes = codes_of(cell_values(column))
            series = codes_of(series * (int(codes.max()) + 1) + codes)
        return series


def timeline_of(table: Table, column: Column, data: Data, others: list[Column]) -> Timeline:
    """With the fewest of `others` that tell apart the rows of one time."""
    return _timeline(column, _times(table, column, data), others)


def find_timeline(
    table: Table, columns: list[Column], data: Data, sample: RowSample
) -> tuple[Timeline | None, Column | None]:
    """The table's time; or if there is none, a column that the rows follow and that may be it."""
    dates, years = [], []
    named: list[Column] = []
    unnamed: list[Column] = []
    for column in columns:
        if column.is_dates or as_digit_dates(column):
            dates.append(column)
        elif holds_years(column):
            years.append(column)
        elif may_count_time(column):
            (named if is_named_as_time(column) else unnamed).append(column)
    doubtful = []
    with_gaps = []
    for column in [*dates, *years, *named]:
        times = _times(table, column, data)
        if np.isnan(times).any():
            with_gaps.append((column, times))
            continue
        timeline = _timeline(column, times, columns)
        is_sorted = follows_the_rows(times, _IN_ORDER)
        is_named = any(column is each for each in named)
        if is_named and (len(timeline.times) < _FEWEST_TIMES or _is_a_cycle(timeline, is_sorted)):
            continue
        if timeline.is_grid and len(timeline.times) >= _FEWEST_TIMES:
            return timeline, None
        if timeline.is_grid and any(map(is_named_as_time, timeline.series)):
            # Years with a column of months, say. Each month is then a series through the years.
            if len(timeline.times) >= _FEWEST_CYCLES:
                return timeline, None
            return None, column
        if (timeline.is_grid or is_sorted) and not any(column is each for each in years):
            doubtful.append((timeline, times))
    for timeline, times in doubtful:
        left = sample.unexplained_without(timeline.column.name)
        if _neighbours_are_alike(times[sample.rows], left):
            return timeline, None
    for column, times in with_gaps:
        _refuse_series_with_gaps(table, column, times, columns)
    if doubtful:
        return None, doubtful[0][0].column
    return _among_counters(unnamed[:_MOST_TRIED], columns, sample)


def _times(table: Table, column: Column, data: Data) -> Array:
    column = as_digit_dates(column) or column
    return training_values(table, column, data) if column.is_dates else column.numbers()


def _refuse_series_with_gaps(
    table: Table, column: Column, times: Array, columns: list[Column]
) -> None:
    """Passing over such a column would split a series at random, and flatter its score."""
    is_gap = np.isnan(times)
    if is_gap.mean() > _MOST_GAPS:
        return
    known = np.flatnonzero(~is_gap)
    others = [each.take(known) for each in columns if each is not column]
    timeline = _timeline(column, times[known], others)
    if not timeline.is_grid or len(timeline.times) < _FEWEST_TIMES:
        return
    if column.is_dates or not _is_a_cycle(timeline, follows_the_rows(times[known], _IN_ORDER)):
        cause = phrase(
            "{name} looks like the time of a series, and this row has none",
            name=quoted(column.name),
        )
        hint = phrase(
            "Fill in the cell, or remove the row. If the rows are independent, "
            "add --set data.order=null."
        )
        raise UserError(cause, hint, row_place(table.place, table.lines[is_gap.argmax()]))


def _is_a_cycle(timeline: Timeline, is_sorted: bool) -> bool:
    """As a month is, that comes round again in each year."""
    return not is_sorted and any(holds_years(c) or is_named_as_time(c) for c in timeline.series)


def _among_counters(
    counters: list[Column], columns: list[Column], sample: RowSample
) -> tuple[Timeline | None, Column | None]:
    """Nothing says that these are times and not row ids, so the target has to show it."""
    doubtful = None
    for column in counters:
        times = column.numbers()
        if np.isnan(times).any():
            continue
        timeline = _timeline(column, times, columns)
        is_clock = reads_like_a_clock(column)
        is_even = timeline.is_grid and (is_clock or timeline.step == 1)
        if not (is_even or (is_clock and follows_the_rows(times, _IN_ORDER))):
            continue
        times = times[sample.rows]
        in_order = np.lexsort((times, timeline.series_of_rows()[sample.rows]))
        if len(timeline.times) < _FEWEST_TIMES or _is_sorted_by_target(sample, in_order):
            continue
        left = sample.unexplained_without(column.name)
        is_alike = _neighbours_are_alike(times, left)
        # Ids rise by 1, or unevenly.
        may_be_id = not is_even or timeline.step == 1
        may_be_id = is_named_otherwise(column) or (
            may_be_id and _may_be_batches(timeline, sample, in_order)
        )
        if is_alike and not may_be_id:
            return timeline, None
        has_trend = any(_correlate(times, each) for each in left.T)
        if is_alike or (is_even and has_trend and not may_be_id):
            doubtful = doubtful or column
    return None, doubtful


def _is_sorted_by_target(sample: RowSample, in_order: Array) -> bool:
    """Or laid out class by class, in whatever order."""
    target = sample.target[in_order]
    if sample.has_classes and np.count_nonzero(np.diff(target)) < len(np.unique(target)):
        return True
    return not sample.has_classes and follows_the_rows(target, _IN_ORDER)


def _may_be_batches(timeline: Timeline, sample: RowSample, in_order: Array) -> bool:
    """Rows that were sorted by district, or gathered batch by batch, have like neighbours too.

    Their other columns show that, or else their classes come in runs.
    """
    taken = {column.name for column in (timeline.column, *timeline.series)}
    others = (
        codes_of(cells[in_order]) for name, cells in sample.values.items() if name not in taken
    )
    return sample.has_classes or any(_correlate(codes[1:], codes[:-1]) for codes in others)


def _correlate(one: Array, other: Array) -> bool:
    """Beyond chance, either way."""
    covariance = np.mean((one - one.mean()) * (other - other.mean()))
    return bool(abs(covariance) * np.sqrt(len(one)) > _BEYOND_CHANCE * one.std() * other.std())


def _timeline(column: Column, times: Array, columns: list[Column]) -> Timeline:
    distinct, moments = np.unique(times, return_inverse=True)
    timeline = Timeline(column, distinct[~np.isnan(distinct)], moments, [], is_grid=False)
    if len(timeline.times) < 2:
        return timeline
    is_usual = np.abs(np.diff(timeline.times) / timeline.step - 1) <= _STEP_TOLERANCE
    series = _series_columns(moments, [each for each in columns if each is not column])
    if series is None:
        return timeline
    return timeline._replace(series=series, is_grid=bool(is_usual.mean() >= _USUAL_STEPS))


def _series_columns(moments: Array, columns: list[Column]) -> list[Column] | None:
    """The fewest that leave one row for each time and series, with few of those absent."""
    times = int(moments.max()) + 1
    if times >= _LEAST_UNIQUE * len(moments):
        return []
    most = min(_MOST_SERIES, len(moments) / times / _LEAST_FILLED)
    coded = []
    # Names come first, since a shop's floor area may tell the shops apart as well.
    for column in sorted(columns, key=lambda each: each.is_numeric):
        if column.is_dates or (column.is_numeric and not is_whole(column)):
            continue
        codes = codes_of(cell_values(column))
        if 0 < codes.max() < most:
            coded.append((column, codes))
    for count in range(1, _MOST_SERIES_COLUMNS + 1):
        for chosen in combinations(coded if count == 1 else coded[:_MOST_TRIED], count):
            series = np.zeros(len(moments), np.int64)
            for _, codes in chosen:
                series = series * (int(codes.max()) + 1) + codes
            if len(np.unique_counts(series).values) > most:
                continue
            cells = len(np.unique_counts(series * times + moments).values)
            if cells >= _LEAST_UNIQUE * len(moments):
                return [column for column, _ in chosen]
    return None


def _neighbours_are_alike(times: Array, left: Array) -> bool:
    """Whether what is `left` of the target is autocorrelated, in most parts of the period.

    An attribute's effect is a curve with a step or two, and each part's own curve is taken out.
    """
    distinct, moments, sizes = np.unique(times, return_inverse=True, return_counts=True)
    if len(distinct) < _PARTS * _FEWEST_TIMES:
        return False
    means = np.column_stack([np.bincount(moments, each) / sizes for each in left.T])
    correlations = []
    for part in np.array_split(np.arange(len(distinct)), _PARTS):
        powers = np.vander((distinct[part] - distinct[part].mean()) / np.ptp(distinct[part]), 4)
        rest = means[part] - powers @ np.linalg.lstsq(powers, means[part])[0]
        # Rounding is all that an exact curve leaves.
        spread = (rest**2).sum() + 1e-3 * len(part) * means.var(0).sum()
        correlations.append((rest[1:] * rest[:-1]).sum() / (spread or 1))
    return bool(np.median(correlations) * np.sqrt(len(distinct)) > _BEYOND_CHANCE)
