"""Weights by which a row counts for less, the longer ago it was."""

from dataclasses import dataclass, field, replace

import numpy as np

from nnctl.arrays import Array
from nnctl.config.sections import Data
from nnctl.data.encoding.series import category_input, series_numbers
from nnctl.data.samples.samples import Samples


@dataclass(frozen=True)
class Ageing:
    half_life: float  # in different values of `data.order`
    latest: float  # the time of the latest training row
    newest_weight: float = 1.0
    series: list[str] = field(default_factory=list)  # columns whose series each age by themselves

    def weights(self, samples: Samples) -> Array:
        """For every row of the training file."""
        assert samples.times is not None
        ranks = np.unique(samples.times, return_inverse=True)[1]
        series = series_numbers(samples, self.series, np.arange(len(samples)))
        is_past = samples.times <= self.latest
        newest = np.zeros(series.max() + 1, int)
        np.maximum.at(newest, series[is_past], ranks[is_past])
        ages = np.maximum(newest[series] - ranks, 0)
        return self.newest_weight * 0.5 ** (ages / self.half_life)


def fit_ageing(samples: Samples, rows: Array, half_life: float | None, data: Data) -> Ageing | None:
    if samples.times is None or half_life is None:
        return None
    # With no trend, a series that has paused is still best known by its own last rows.
    names = () if data.trend else data.series or ()
    series = [category_input(samples.fields, name) for name in names]
    ageing = Ageing(half_life, float(samples.times[rows].max()), series=series)
    # A mean of 1 leaves the loss its size beside any penalty.
    return replace(ageing, newest_weight=float(1 / ageing.weights(samples)[rows].mean()))
