"""With data.order, a separate file is scored only as a forecast. The rows are generated."""

from dataclasses import replace

import pandas as pd
import pytest
from test_split_files import noise, settings, used_rows

import nnctl
from nnctl.config.source import validate_options
from nnctl.data.samples.rules import Rules
from nnctl.errors import UserError
from nnctl.training.trained_data import sources_as_trained

DAYS = pd.date_range("2024-01-01", periods=60).strftime("%Y-%m-%d").repeat(2)
FRAME = noise(120).assign(day=DAYS)


@pytest.mark.parametrize("split", ["validation", "test"])
@pytest.mark.parametrize("ignore", [[], ["day"]])
def test_a_row_that_is_not_later_is_not_scored(split, ignore):
    train, held = FRAME[:101].drop(index=7), FRAME.iloc[[7, *range(101, 120)]]
    used = used_rows(settings(train, held, split, order="day", ignore=ignore))
    assert used == {"train": list(range(100)), split: list(range(2, 20))}


def test_a_file_of_rows_from_among_the_training_rows_is_refused():
    held = FRAME[4::5]
    with pytest.raises(UserError, match=r"remove data\.order"):
        used_rows(settings(FRAME.drop(index=held.index), held, order="day"))


def test_times_that_are_no_input_are_read_as_in_the_training_file():
    frame = noise(12).assign(day=[f"01/{month:02}/2024" for month in range(1, 13)])
    used = used_rows(settings(frame[:9], frame[9:], order="day", ignore=["day"], dates="day_first"))
    assert used["test"] == [0, 1, 2]


def test_a_file_without_its_times_is_refused():
    held = FRAME[100:].drop(columns="day")
    with pytest.raises(UserError, match="missing 1 column: 'day'"):
        used_rows(settings(FRAME[:100], held, order="day", ignore=["day"]))


def test_a_model_from_before_forecasts_still_reads_a_file_without_times():
    tree = settings(FRAME[:100], FRAME[100:], order="day", ignore=["day"])
    model = nnctl.train(tree, overrides=["training.epochs=1"]).trained
    fields = replace(model.encoding.fields, rules=Rules(scores_by_forecasts=False))
    model = replace(model, encoding=replace(model.encoding, fields=fields))
    FRAME[100:].drop(columns="day").to_csv("held.csv", index=False)
    assert len(sources_as_trained(validate_options(tree, ()), model).files["test"]) == 20


def test_the_test_file_comes_after_the_validation_file():
    FRAME[80:101].to_csv("watched.csv", index=False)
    tree = settings(FRAME[:80], FRAME[101:], order="day", validation={"path": "watched.csv"})
    assert used_rows(tree)["test"] == list(range(1, 19))


def test_a_group_that_was_trained_on_is_not_scored():
    frame = FRAME.assign(patient=[f"p{row // 8}" for row in range(120)])
    used = used_rows(settings(frame[:100], frame[100:], order="day", group="patient"))
    assert used == {"train": list(range(100)), "test": list(range(4, 20))}
    frame = FRAME.assign(patient=["p", "q"] * 60)
    with pytest.raises(UserError, match=r"data\.series"):
        used_rows(settings(frame[:100], frame[100:], order="day", group="patient"))
