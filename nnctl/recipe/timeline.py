"""Find the column that is a table's time, as a birthday or a date of hiring is not."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from nnctl.arrays import Array
from nnctl.config.sections import Data
from nnctl.data.samples.readings import training_values
from nnctl.recipe.effects import RowSample, cell_values, codes_of
from nnctl.recipe.survey import is_whole
from nnctl.tables.cells.columns import Column
from nnctl.tables.table import Table

_FEWEST_TIMES = 12
_YEARS = (1700, 2200)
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
    """The table's time; or if there is none, a date that the rows follow and that may be it."""
    doubtful = []
    dates = [column for column in columns if column.is_dates]
    for column in [*dates, *filter(_holds_years, columns)]:
        times = _times(table, column, data)
        if np.isnan(times).any():
            continue
        timeline = _timeline(column, times, columns)
        if timeline.is_grid and len(timeline.times) >= _FEWEST_TIMES:
            return timeline, None
        if column.is_dates and (timeline.is_grid or _is_sorted(times)):
            doubtful.append((timeline, times))
    for timeline, times in doubtful:
        left = sample.unexplained_without(timeline.column.name)
        if _neighbours_are_alike(times[sample.rows], left):
            return timeline, None
    return None, doubtful[0][0].column if doubtful else None


def _times(table: Table, column: Column, data: Data) -> Array:
    return training_values(table, column, data) if column.is_dates else column.numbers()


def _holds_years(column: Column) -> bool:
    if not (column.is_numeric and _YEARS[0] <= column.stored[0] <= _YEARS[1] and is_whole(column)):
        return False
    return bool(_YEARS[0] <= column.stored.min() and column.stored.max() <= _YEARS[1])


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


def _is_sorted(times: Array) -> bool:
    """Forwards or backwards."""
    steps = np.diff(times)
    rising, falling = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    return bool(max(rising, falling) > _IN_ORDER * (rising + falling))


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
