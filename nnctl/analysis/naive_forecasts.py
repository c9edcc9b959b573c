"""What anyone could forecast without a model: the last value, the last season or the mean."""

import numpy as np

from nnctl.arrays import Array
from nnctl.config.sections import Data
from nnctl.data.encoding.series import category_input, series_numbers
from nnctl.data.samples.samples import Samples
from nnctl.data.splits.splitters import Partition
from nnctl.tables.cells.labels import NONE, name_key
from nnctl.training.past import Past

_DAY = 86_400
# A day, a week, 52 weeks and a year.
_SEASONS = (_DAY, 7 * _DAY, 364 * _DAY, 365.25 * _DAY)


def naive_backtest(samples: Samples, folds: list[Partition], data: Data) -> tuple[str, Array]:
    """The best kind, and its answers for the folds' rows. The model is held against it."""
    by_fold = [_after(past_of(samples, rest, data), samples, held, data) for held, rest in folds]
    rows = np.concatenate([fold.held for fold in folds])
    return _best(np.concatenate(by_fold, 1), _targets(samples)[rows])


def naive_forecast(past: Past, samples: Samples, rows: Array, data: Data) -> tuple[str, Array]:
    """The same for rows of another file."""
    if samples.history:
        forecasts = _one_step_ahead(past.mean, samples, data)[:, rows]
    else:
        forecasts = _after(past, samples, rows, data)
    return _best(forecasts, _targets(samples)[rows])


def past_of(samples: Samples, rows: Array, data: Data) -> Past:
    """As much of these rows as a naive forecast repeats."""
    labels, series = _series_of(samples, rows, data)
    times, targets = _times(samples, data)[rows], _targets(samples)[rows]
    longest = max(_seasons(samples, data), default=0)
    parts = []
    for each, places in enumerate(_by_series(series)):
        known, values = _mean_at_each_time(times[places], targets[places])
        first = np.searchsorted(known, known[-1] - longest)
        parts.append((np.full(len(known) - first, each), known[first:], values[first:]))
    series, times, values = map(np.concatenate, zip(*parts, strict=True))
    return Past(labels, series, times, values, targets.mean(0, dtype=float))


def _best(forecasts: Array, actual: Array) -> tuple[str, Array]:
    best = int(np.square(forecasts - actual).mean((1, 2)).argmin())
    kinds = ["constant", "last_value", *(["last_season"] * len(_SEASONS))]
    return kinds[best], forecasts[best]


def _after(past: Past, samples: Samples, rows: Array, data: Data) -> Array:
    """(kinds, rows, targets). A row gets the mean, unless it comes after its series' past."""
    seasons = _seasons(samples, data)
    times = _times(samples, data)[rows]
    forecasts = np.tile(past.mean, (2 + len(seasons), len(rows), 1))
    pasts = dict(zip(map(tuple, past.labels), _by_series(past.series), strict=True))
    labels, series = _series_of(samples, rows, data)
    for label, places in zip(labels, _by_series(series), strict=True):
        own = pasts.get(tuple(label))
        if own is None:
            continue
        # A row whose time is blank is taken to be later, and gets the last value.
        later = places[np.isnan(times[places]) | (times[places] > past.times[own[-1]])]
        forecasts[1:, later] = past.targets[own][_repeated(past.times[own], times[later], seasons)]
    return forecasts


def _one_step_ahead(mean: Array, samples: Samples, data: Data) -> Array:
    """A model with a window sees the true targets before each row, and so its baseline does."""
    history = samples.history
    assert history is not None
    seasons = _seasons(samples, data)
    times = _times(samples, data) if seasons else history.counts_before
    forecasts = np.tile(mean, (2 + len(seasons), len(samples), 1))
    starts = np.flatnonzero(history.counts_before[history.order] == 0)
    for rows in np.split(history.order, starts[1:]):
        repeated = _repeated(times[rows], times[rows[1:]], seasons)
        forecasts[1:, rows[1:]] = history.targets[rows[repeated]]
    return forecasts


def _repeated(known: Array, wanted: Array, seasons: tuple[float, ...]) -> Array:
    """(kinds, wanted): the last known time before each, then those whole seasons before it."""
    last = np.searchsorted(known, wanted) - 1
    # Months differ in length, so a time just after the last known one may still mean that one.
    slack = np.median(np.diff(known)) / 2 if len(known) > 1 else 0
    places = [last]
    for season in seasons:
        earlier = wanted - season * np.ceil((wanted - known[last] - slack) / season)
        nearest = np.searchsorted((known[:-1] + known[1:]) / 2, earlier)
        places.append(np.minimum(nearest, last))
    return np.array(places)


def _targets(samples: Samples) -> Array:
    assert isinstance(samples.targets, np.ndarray)
    return samples.targets


def _times(samples: Samples, data: Data) -> Array:
    """New rows have times only if the model reads them. Otherwise they are taken to be later."""
    if samples.times is not None:
        return samples.times
    order = samples.fields.number_named(data.order)
    return np.full(len(samples), np.inf) if order is None else samples.numbers[:, order]


def _seasons(samples: Samples, data: Data) -> tuple[float, ...]:
    is_date = name_key(data.order or "") in map(name_key, samples.fields.dates)
    return _SEASONS if is_date else ()


def _series_of(samples: Samples, rows: Array, data: Data) -> tuple[list[list[str]], Array]:
    """Each series' labels, and each row's series."""
    inputs = [category_input(samples.fields, name) for name in data.series or ()]
    series = series_numbers(samples, inputs, rows)
    firsts = np.unique(series, return_index=True)[1]
    columns = [samples.categories[samples.fields.categorical.index(name)] for name in inputs]
    names = [
        ["" if each.codes[row] == NONE else each.name_at(row) for each in columns]
        for row in rows[firsts]
    ]
    return names, series


def _by_series(series: Array) -> list[Array]:
    """The places of series 0, then those of series 1, and so on."""
    return np.split(np.argsort(series, stable=True), np.cumsum(np.bincount(series))[:-1])


def _mean_at_each_time(times: Array, targets: Array) -> tuple[Array, Array]:
    known, places, counts = np.unique(times, return_inverse=True, return_counts=True)
    totals = np.zeros((len(known), targets.shape[1]))
    np.add.at(totals, places, targets)
    return known, totals / counts[:, None]
