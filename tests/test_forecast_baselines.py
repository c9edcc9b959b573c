"""`train` and `evaluate` hold a forecast against the same naive one. The rows are generated."""

import numpy as np
import pandas as pd
import pytest
from tables_to_learn import config

import nnctl as library


def rmse(errors):
    return np.sqrt(np.mean(np.square(errors)))


def shops(values):
    """`values` is (months, 2)."""
    months = pd.date_range("2015-01-01", periods=len(values), freq="MS").repeat(2)
    return pd.DataFrame({"month": months, "shop": ["a", "b"] * len(values), "y": values.ravel()})


WALKS = np.random.default_rng(0).normal(size=(72, 2)).cumsum(0).round(3) + np.array([0, 100])
CYCLES = WALKS + 40 * np.sin(np.arange(72) * np.pi / 6).round(3)[:, None]


@pytest.mark.parametrize(
    ("values", "kind", "repeated"),
    [(np.sort(WALKS, 0), "last_value", 59), (CYCLES, "last_season", slice(48, 60))],
)
def test_both_repeat_each_series_past(nnctl, values, kind, repeated):
    frame = shops(values)
    frame[120:][::-1].to_csv("later.csv", index=False)
    path = config(frame[:120], order="month", series=["shop"], test={"path": "later.csv"})
    trained = nnctl.json("train", path)
    evaluated = nnctl.json("evaluate", trained["model"], "later.csv")
    expected = pytest.approx(rmse(values[60:] - values[repeated]))
    assert trained["baseline"]["test"]["rmse"] == expected
    assert evaluated["baseline"]["rmse"] == expected
    assert trained["baseline_kind"] == evaluated["baseline_kind"] == kind
    shown = nnctl.ok("evaluate", trained["model"], "later.csv")
    assert kind.replace("_", " ") in shown.out and "no better than repeating" in shown.err


def test_rows_of_the_past_get_the_constant_guess():
    frame = shops(CYCLES)
    scores = library.train(config(frame, order="month", series=["shop"])).evaluate(frame)
    assert scores.baseline_kind == "constant"
    assert scores.baseline["rmse"] == pytest.approx(CYCLES.std())


def test_one_step_ahead_is_held_against_the_row_before():
    walk = WALKS[:, 1]
    frame = pd.DataFrame({"day": range(72), "y": walk})
    layers = [{"type": "flatten"}, {"units": 1}]
    scores = library.train(config(frame[:40], layers, order="day", window=2)).evaluate(frame[40:])
    errors = np.diff(walk[40:], prepend=walk[:40].mean())
    assert scores.baseline["rmse"] == pytest.approx(rmse(errors))


def test_a_row_without_its_time_gets_its_series_last_value():
    values = np.sort(WALKS, 0)
    frame = shops(values)
    trained = library.train(config(frame[:120], order="month", series=["shop"]))
    frame.loc[125, "month"] = None
    scores = trained.evaluate(frame[120:])
    assert scores.baseline["rmse"] == pytest.approx(rmse(values[60:] - values[59]))
