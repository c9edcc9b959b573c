"""Whether series only wander, as share prices do."""

import numpy as np

from nnctl.arrays import Array

_FEWEST_STEPS = 100
_LAGS = 24
_BEYOND_CHANCE = 3  # standard errors


def are_random_walks(values: Array, moments: Array, series: Array) -> bool:
    """Whether their steps show no drift and no autocorrelation, one by one or taken together.

    Hundreds of steps can tell that, where three forecasts would favour some trend by luck.
    """
    in_order = np.lexsort((moments, series))
    in_order = in_order[~np.isnan(values[in_order])]
    walks = np.split(in_order, np.flatnonzero(np.diff(series[in_order])) + 1)
    walks = [rows for rows in walks if len(rows) > _FEWEST_STEPS and np.diff(values[rows]).std()]
    # A few short series, as of shares that are newly listed, follow the others.
    if 2 * sum(map(len, walks)) <= len(in_order):
        return False
    steps = [np.diff(values[rows]) for rows in walks]
    # Each further series is a further chance of a fluke.
    if max(map(_departure, steps)) >= _BEYOND_CHANCE + np.log(len(walks)) / 2:
        return False
    # A drift or a cycle that they share may be too faint to see in any one.
    _, at = np.unique(np.concatenate([moments[rows[1:]] for rows in walks]), return_inverse=True)
    totals = np.bincount(at, np.concatenate([each / each.std() for each in steps]))
    return _departure(totals / np.sqrt(np.bincount(at))) < _BEYOND_CHANCE


def _departure(steps: Array) -> float:
    """From steps of pure chance, in standard errors (Box and Pierce, 1970)."""
    if not steps.std():
        return 0.0
    drift = steps.mean() / steps.std() * np.sqrt(len(steps))
    steps = (steps - steps.mean()) / steps.std()
    lagged = np.array([steps[lag:] @ steps[:-lag] for lag in range(1, _LAGS + 1)])
    lagged /= np.sqrt(len(steps))
    all_lags = (lagged @ lagged - _LAGS) / np.sqrt(2 * _LAGS)
    return float(max(abs(drift), abs(lagged[0]), all_lags))
