"""Importance, Shapley values and intervals, against what can be worked out another way."""

from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import PENGUINS, sets
from tables_to_learn import config, linear_table, mixed_table

import nnctl as library

LINEAR = {"layers": [{}], "training": {"epochs": 60}}


def test_importance_of_a_linear_model(nnctl):
    frame = linear_table(2000).assign(kind=["u", "v", "w", "x"] * 500)
    frame.y += 4 * (frame.kind == "u")
    nnctl.ok("train", config(frame, **LINEAR))
    found = nnctl.json("evaluate", "c.yaml", "t.csv", "--importance")["importance"]
    # Shuffling a term adds twice its variance to the squared error.
    terms = {"a": 3 * frame.a, "b": 2 * frame.b, "c": frame.c, "kind": 4 * (frame.kind == "u")}
    assert [each["column"] for each in found] == list(terms)
    expected = [np.sqrt(2 * term.var()) - 0.1 for term in terms.values()]
    assert [each["increase"] for each in found] == pytest.approx(expected, rel=0.06)
    assert all(0 < each["spread"] < each["increase"] / 10 for each in found)


@pytest.mark.parametrize("columns", [3, 30])
def test_reasons_of_a_linear_model_are_its_terms(columns):
    values = np.random.default_rng(0).normal(size=(200, columns))
    frame = pd.DataFrame(values).add_prefix("c").assign(y=values @ np.arange(columns))
    model = library.train(config(frame, **LINEAR))
    slopes = model.predict(np.eye(columns)) - model.predict(np.zeros((1, columns)))
    (reason,) = model.predictions(frame[:1], why=True).reasons
    expected = slopes * (values[0] - np.median(values, 0))
    assert list(reason.contributions.values()) == pytest.approx(expected)
    assert reason.exact == (columns == 3)


def test_reasons_agree_with_brute_force_and_sampling_comes_near(monkeypatch):
    frame = mixed_table().drop(columns="zone").assign(y=lambda rows: np.where(rows.y > 9, "p", "q"))
    layers = [{"units": 8, "activation": "relu"}, {"activation": "softmax"}]
    model = library.train(config(frame, layers, 2, scale="robust", bins=3))
    row = {"a": 9.5, "b": None, "c": 0.5, "when": "1969-02-03 04:05:06", "size": "unheard of"}
    result = model.predictions(row, why=True).to_dict()
    (reason,) = result["reasons"]
    label = model.classes.index(result["predictions"][0])
    typical = result["typical"] | {"when": str(pd.Timestamp(result["typical"]["when"], unit="s"))}

    orders = list(permutations(row))
    mixtures = [
        typical | {name: row[name] for name in order[:n]} for order in orders for n in range(6)
    ]
    values = model.predict_proba(pd.DataFrame(mixtures))[:, label].reshape(-1, 6)
    gains = pd.DataFrame(map(dict, map(zip, orders, np.diff(values)))).mean()
    assert reason["contributions"] == pytest.approx(gains.to_dict(), abs=1e-7)
    assert [reason["base"], reason["value"]] == pytest.approx(values[0, [0, -1]])

    monkeypatch.setattr("nnctl.analysis.reasons.MOST_EXACT", 2)
    sampled, again = (model.predictions(row, why=True).reasons[0] for _ in range(2))
    assert sampled == again and not sampled.exact
    assert sampled.contributions == pytest.approx(reason["contributions"], abs=0.01)
    assert sampled.base + sum(sampled.contributions.values()) == pytest.approx(values[0, -1])


def noisy_table(rows, seed):
    frame = linear_table(rows, seed)
    return frame.assign(y=3 * frame.a + np.random.default_rng(seed + 5).normal(0, 0.1 + frame.a))


@pytest.mark.parametrize("options", [{"validation": 0.5}, {"members": 4}])
def test_intervals_cover_what_was_asked_and_follow_the_noise(options):
    model = library.train(config(noisy_table(4000, 0), **options))
    new = noisy_table(5000, 1)
    for level in (0.5, 0.9):
        low, high = model.predictions(new, interval=level).intervals.T
        assert ((low <= new.y) & (new.y <= high)).mean() == pytest.approx(level, abs=0.03)
    assert (high - low)[new.a < 2].mean() < (high - low)[new.a > 8].mean() / 3


def test_an_interval_needs_enough_held_out_rows(nnctl):
    path = config(linear_table(50))
    nnctl.ok("train", path)
    nnctl.refuses("predict", path, "--interval", 0.9, saying="data.validation")
    nnctl.ok("train", path, *sets("data.validation=0.2"))
    nnctl.refuses("predict", path, "--interval", 0.95, saying="at most 0.909")
    text = nnctl.ok("predict", path, "--interval", 0.9, "--format", "csv").out
    assert text.startswith("y,y_low,y_high\n")


@pytest.mark.usefixtures("blank_plots")
def test_the_report_draws_trust_and_the_terminal_draws_reasons(nnctl):
    nnctl.ok("train", PENGUINS, *sets("training.epochs=10 expect=[]"))
    nnctl.ok("report", PENGUINS, "--out", "r.html", "--pictures", "svg")
    for name in ("roc", "precision-recall", "calibration", "responses"):
        assert Path(f"r-{name}.svg").exists()
    assert "bill_length_mm" in Path("r-importance.svg").read_text()
    shown = nnctl.ok("predict", PENGUINS, "--why", "--input", "Dream,52,19,195,3700,male").out
    first_reason = shown.partition("contribution")[2].splitlines()[2]
    assert "island" in first_reason and "│█████" in first_reason
