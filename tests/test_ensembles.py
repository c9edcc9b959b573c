import signal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import sets
from tables_to_learn import config, linear_table, mixed_table

import nnctl as library
from nnctl.config.source import open_config
from nnctl.data.samples.sources import load_sources
from nnctl.data.splits.splits import split_rows
from nnctl.training.ensemble import Ensemble

DROPPING = ({"units": 8, "activation": "relu", "dropout": 0.2}, {})


def splits_of(path, fold=None):
    with open_config(Path(path)) as (settings, _):
        return split_rows(load_sources(settings).main, settings, fold)


def outputs_by_hand(nnctl, model, member, frame):
    described = nnctl.json("inspect", model, "--member", member)
    numbers, target = (described["encoding"][name] for name in ("numbers", "target_scaling"))
    hidden, last = described["layers"]
    inputs = (frame[["a", "b", "c"]].to_numpy() - numbers["shift"]) / numbers["scale"]
    values = np.tanh(inputs @ np.transpose(hidden["weights"]) + hidden["bias"])
    return (values @ last["weights"][0] + last["bias"]) * target["scale"] + target["shift"]


def test_predictions_are_the_mean_and_validation_is_out_of_fold(nnctl):
    frame = linear_table(100)
    path = config(frame, members=4, test=0.2, training={"epochs": 1})  # so none is chosen
    trained = nnctl.json("train", path)
    each = np.array([outputs_by_hand(nnctl, path, member, frame) for member in (1, 2, 3, 4)])
    assert nnctl.json("predict", path)["predictions"] == pytest.approx(each.mean(0))

    splits = splits_of(path)
    held = [member["validation"] for member in splits.members]
    assert sorted([*np.concatenate(held), *splits.rows["test"]]) == list(range(100))
    errors = np.concatenate([each[k, rows] - frame.y[rows] for k, rows in enumerate(held)])
    assert trained["metrics"]["validation"]["rmse"] == pytest.approx(np.sqrt(np.mean(errors**2)))
    test_errors = (each.mean(0) - frame.y)[splits.rows["test"]]
    assert trained["metrics"]["test"]["mae"] == pytest.approx(test_errors.abs().mean())
    nnctl.refuses("inspect", path, "--member", 5, saying="from 1 to 4")


def test_test_rows_touch_nothing():
    frame = linear_table(100)
    path = config(frame, members=3, test=0.2, scale="robust", bins=4)
    before = library.train(path).predict(frame)
    changed = frame.copy()
    changed.loc[splits_of(path).rows["test"]] *= -70
    changed.to_csv("t.csv", index=False)
    assert np.array_equal(library.train(path).predict(frame), before)


def test_each_member_keeps_its_own_best_epoch(nnctl):
    frame = linear_table(60).assign(y=np.random.default_rng(1).normal(size=60))
    path = config(frame, members=3, training={"epochs": 30, "batch_size": 4})
    best = [member["best_epoch"] for member in nnctl.json("train", path)["members"]]
    assert len(set(best)) > 1
    for number, member in enumerate(splits_of(path).members, 1):
        described = nnctl.json("inspect", path, "--member", number)
        lowest = min(described["history"], key=lambda entry: entry["validation.loss"])
        errors = (outputs_by_hand(nnctl, path, number, frame) - frame.y)[member["validation"]]
        assert lowest["epoch"] == best[number - 1]
        assert lowest["validation.rmse"] == pytest.approx(np.sqrt(np.mean(errors**2)))


@pytest.mark.parametrize("data", [{}, {"group": "zone"}, {"order": "c"}])
def test_an_interrupted_ensemble_ends_bit_for_bit_the_same(nnctl, monkeypatch, data):
    training = {"optimizer": "adamw", "schedule": "warmup_cosine", "epochs": 6, "patience": 3}
    path = config(mixed_table(), DROPPING, 3, training, scale="robust", bins=4, pool=4, **data)
    nnctl.ok("train", path, "--out", "whole")
    train_epoch = Ensemble.train_epoch

    def interrupted(ensemble):
        train_epoch(ensemble)
        if ensemble.epoch == 2:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(Ensemble, "train_epoch", interrupted)
    nnctl.refuses("train", path, "--out", "part", code=130, saying="after 2 epochs")
    monkeypatch.setattr(Ensemble, "train_epoch", train_epoch)
    nnctl.ok("train", path, "--resume", "part", "--out", "resumed")
    for member in (1, 2, 3):
        whole, resumed = (
            nnctl.json("inspect", m, "--member", member) for m in ("whole", "resumed")
        )
        assert whole == resumed
    nnctl.refuses("train", path, "--resume", "part", *sets("model.ensemble=4"), saying="was 3")


def test_the_step_that_is_explained_is_the_one_that_a_member_took(nnctl):
    path = config(linear_table(48), DROPPING, 3, {"epochs": 1, "batch_size": 16})
    nnctl.ok("train", path)
    for member in (1, 3):
        kept = nnctl.json("inspect", path, "--member", member)["layers"][0]["weights"]
        step = nnctl.json("explain-step", path, "--step", 2, "--member", member)
        assert step["layers"][0]["weights"]["after"] == kept
    answer = f"w1+={step['values']['w1+']}"
    assert nnctl.json("check", path, "--step", 2, "--member", 3, answer)["correct"]
    assert nnctl("check", path, "--step", 2, answer).code == 1


@pytest.mark.usefixtures("blank_plots")
def test_search_and_report_take_an_ensemble(nnctl):
    path = config(mixed_table(), members=3, scale="robust", bins=3)
    alone = nnctl.json("train", path)["metrics"]["validation"]["rmse"]
    grid = sets({"search.grid": {"training.learning_rate": [0.02, 1e-6]}})
    assert nnctl.json("search", path, *grid)["candidates"][0]["mean"] == alone
    assert len(nnctl.json("search", path, *sets("search.folds=3"))["candidates"][0]["scores"]) == 3
    nnctl.ok("report", path, "--out", "r.html")
    assert "show member 1" in Path("r.html").read_text()


def test_a_diverging_ensemble_saves_nothing(nnctl):
    path = config(linear_table(), ({"units": 4}, {}), 3, {"optimizer": "sgd", "learning_rate": 50})
    nnctl.refuses("train", path, "--out", "m", code=3, saying="diverged in epoch 1")
    assert not Path("m").exists()


def partings(path, *, in_time):
    """Every pair of rows that are learnt from and rows that are scored."""
    for fold in (None, (0, 3), (2, 3)):
        splits = splits_of(path, fold)
        for folds in splits.outer_folds.values():
            for each in folds:
                again = splits_of(path, each).rows
                yield again["train"], again["fold"]
        for parts in splits.members or [splits.rows]:
            outer = [splits.rows[name] for name in ("test", "fold") if name in splits.rows]
            # Where forecasts give the scores, validation rows only choose a member's epoch.
            if "validation" in parts and not in_time:
                yield parts["train"], parts["validation"]
                yield from ((parts["validation"], rows) for rows in outer)
            yield from ((parts["train"], rows) for rows in outer)


@pytest.mark.parametrize("members", [1, 4])
@pytest.mark.parametrize("keys", [["group"], ["order"], ["group", "order"]])
def test_groups_and_time_govern_every_split(keys, members):
    random = np.random.default_rng(0)
    who = random.integers(0, 150, 900)
    day = pd.Timestamp("2020-01-01") + pd.to_timedelta(who + random.integers(0, 9, 900), "D")
    frame = linear_table(900).assign(who=[f"P{n}" for n in who], day=day.strftime("%d/%m/%Y"))
    data = {key: {"group": "who", "order": "day"}[key] for key in keys}
    path = config(frame, members=members, test=0.2, validation=0.25, **data)
    pairs = list(partings(path, in_time="order" in keys))
    assert len(pairs) >= 4
    for learnt, scored in pairs:
        assert min(len(learnt), len(scored)) >= 15
        if "group" in keys:
            assert not set(who[learnt]) & set(who[scored])
        if "order" in keys:
            assert day[learnt].max() < day[scored].min()


def test_too_few_groups_are_refused(nnctl):
    path = config(linear_table().assign(who="a"), members=4, group="who")
    nnctl.refuses("train", path, saying="1 group")
