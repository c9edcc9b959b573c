"""A validation or test file that shares rows with the training file. The rows are generated."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import write

from nnctl.config.source import validate_options
from nnctl.data.dataset import prepare
from nnctl.data.samples.sources import load_sources

LAYERS = [{"units": 64, "activation": "tanh"}, {"units": 2, "activation": "softmax"}]


def noise(rows):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(rows, 8)).round(3), columns=list("abcdefgh"))
    return frame.assign(kind=random.choice(["p", "q"], rows), y=random.choice(["u", "v"], rows))


def settings(train, held, split="test", ensemble=1, **data):
    train.to_csv("train.csv", index=False)
    held.to_csv("held.csv", index=False)
    return {
        "data": {"path": "train.csv", "target": "y", split: {"path": "held.csv"}} | data,
        "model": {"layers": LAYERS, "ensemble": ensemble},
        "training": {"epochs": 150, "optimizer": "adam", "learning_rate": 0.03},
    }


def used_rows(tree):
    config = validate_options(tree, ())
    dataset = prepare(load_sources(config), config)
    return {name: rows.tolist() for name, (_, rows) in dataset.splits.items()}


def test_noise_that_was_learnt_by_heart_earns_no_score(nnctl):
    frame = noise(220)
    path = write("c.yaml", settings(frame[:200], frame[120:]))
    result = nnctl.ok("train", path, "--expect", "test.accuracy < 0.65")
    assert "80 rows" in result.err


@pytest.mark.parametrize("split", ["validation", "test"])
@pytest.mark.parametrize(
    ("train", "held", "trained", "scored"),
    [
        (range(100), range(90, 120), range(90), range(30)),
        (range(100), range(80, 100), range(80), range(20)),
        (range(40), range(120), range(40), range(40, 120)),
        (range(100), range(100, 120), range(100), range(20)),
    ],
)
def test_the_file_that_can_best_spare_the_copies_loses_them(split, train, held, trained, scored):
    frame = noise(120)
    used = used_rows(settings(frame.iloc[train], frame.iloc[held], split))
    assert used == {"train": list(trained), split: list(scored)}


def test_no_member_trains_or_stops_on_a_test_row():
    frame = noise(120)
    used = used_rows(settings(frame[:100], frame[90:], ensemble=3))
    assert max(used["train"] + used["validation"]) == 89


def test_rows_that_repeat_by_chance_stay():
    votes = pd.DataFrame(product("ny", repeat=5), columns=list("abcde")).assign(y=["u", "v"] * 16)
    assert list(map(len, used_rows(settings(votes[:26], votes[20:])).values())) == [26, 12]
    xor = pd.DataFrame({"a": [0, 0, 1, 1], "b": [0, 1, 0, 1], "y": list("uvvu")})
    assert list(map(len, used_rows(settings(xor, xor[:2])).values())) == [4, 2]


def test_a_series_keeps_its_past():
    frame = noise(120).assign(day=range(120))
    used = used_rows(settings(frame[:100], frame[90:], order="day"))
    assert (len(used["train"]), used["test"]) == (100, list(range(10, 30)))


def test_a_line_of_text_is_not_both_learnt_and_scored():
    Path("train.txt").write_text("ab\nba\naab\nbbbba\n")
    Path("held.txt").write_text("ba\nbb\n")
    layers = [{"type": "embedding", "units": 2}, {"activation": "softmax"}]
    data = {"path": "train.txt", "text": 5, "test": {"path": "held.txt"}}
    tree = {"data": data, "model": {"layers": layers}, "training": {"epochs": 1}}
    assert used_rows(tree) == {"train": [0, 2, 3], "test": [0, 1]}


def test_a_group_stays_on_one_side():
    frame = noise(120).assign(patient=[f"Name{row // 4}" for row in range(120)])
    frame.loc[[0, 119], "patient"] = None
    held = frame[98:].assign(patient=frame.patient.str.lower())
    used = used_rows(settings(frame[:98], held, group="patient"))
    assert used == {"train": list(range(96)), "test": list(range(22))}
    unnamed = used_rows(settings(frame[:98], held.drop(columns="patient"), group="patient"))
    assert len(unnamed["train"]) == 98


def test_a_test_row_does_not_choose_the_epoch():
    frame = noise(120)
    frame[80:105].to_csv("v.csv", index=False)
    used = used_rows(settings(frame[:80], frame[100:], validation={"path": "v.csv"}))
    assert list(map(len, used.values())) == [80, 20, 20]
