"""A table of several series that only wander is forecast as well as one. They are generated."""

import numpy as np
import pandas as pd
import pytest

import nnctl as library
from nnctl.recipe.random_walk import are_random_walks


def panel(values):
    steps, count = values.shape
    days = pd.date_range("2020-01-01", periods=steps, freq="B").repeat(count)
    shares = [f"s{n}" for n in range(count)] * steps
    return pd.DataFrame({"day": days, "share": shares, "y": values.ravel()})


@pytest.mark.parametrize("overrides", [{}, {"data.order": "day", "data.series": ["share"]}])
def test_each_share_keeps_its_last_price_whatever_its_size(overrides):
    returns = np.random.default_rng(0).normal(0, 0.01, (260, 6))
    prices = np.exp(returns.cumsum(0)) * [1, 5, 20, 100, 700, 4000]
    frame = panel(prices)
    paused = frame[:1200].drop(index=range(6 * 120, 1200, 6))
    model = library.fit(paused, target="y", overrides=overrides)
    forecasts = np.reshape(model.predict(frame[1200:].drop(columns="y")), (60, 6))
    assert np.abs(forecasts / [prices[119, 0], *prices[199, 1:]] - 1).max() < 0.01
    assert model.metrics["train"]["r2"] > 0.9


def wander(steps):
    frame = panel(steps.cumsum(0))
    return are_random_walks(frame.y.to_numpy(), *np.divmod(np.arange(steps.size), steps.shape[1]))


def test_many_walks_that_move_together_are_still_recognised():
    random = np.random.default_rng(0)
    tables = [random.standard_t(4, (200, 40)) + random.normal(size=(200, 1)) for _ in range(30)]
    assert sum(map(wander, tables)) >= 28


def test_one_cycle_or_a_faint_shared_drift_is_no_walk():
    steps = np.random.default_rng(0).normal(size=(200, 30))
    assert wander(steps) and not wander(steps + 0.08)
    steps[:, 0] += 2 * np.sin(np.arange(200))
    assert not wander(steps)
