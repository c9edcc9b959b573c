"""Shapes, counts and receptive fields as questions, against arithmetic that is not nnctl's."""

import csv
import json
from pathlib import Path

import pytest
import yaml
from conftest import write

from nnctl import UserError, check, exercise, practice

ALEXNET = Path(__file__).parent / "worked" / "alexnet.yaml"
NETWORK = {
    "data": {"image": [3, 32, 32]},
    "model": {
        "layers": [
            {"type": "conv", "filters": 8, "size": 5, "stride": 2, "padding": 2},
            {"type": "max_pool", "size": 2},
            {"units": 10},
        ]
    },
}


def marked(config, **answers):
    return {each["name"]: each for each in check(config, answers).json_fields()["answers"]}


def verdicts(config, **answers):
    return [each["verdict"] for each in marked(config, **answers).values()]


@pytest.mark.parametrize(
    "text", ["96x55x55", "96×55×55", "(96, 55, 55)", "[96,55,55]", "55 x 55 x 96", "1*96*55*55"]
)
def test_a_shape_is_read_however_it_is_typed(nnctl, text):
    done = nnctl("check", ALEXNET, f"shape1={text}", "parameters=62,378,344", "--format", "json")
    assert json.loads(done.out)["score"] == 2


def test_sizes_are_exact():
    assert verdicts(ALEXNET, parameters1=34944, field2=19, field3="51x51") == ["right"] * 3
    wrong = {"parameters1": 34945, "shape1": "55x96x55", "shape2": "27x27", "field1": 11.4}
    assert verdicts(ALEXNET, **wrong) == ["wrong"] * 4


@pytest.mark.parametrize(
    ("mistake", "name", "answer"),
    [
        ("uncounted_bias", "parameters1", 8 * 3 * 25),
        ("uncounted_bias", "parameters", 8 * 3 * 25 + 8 * 8 * 8 * 10),
        ("rounded_up", "shape1", "8x17x17"),
        ("rounded_up", "shape2", "9x9x8"),
        ("one_sided_padding", "shape1", "8x15x15"),
        ("one_sided_padding", "parameters3", 8 * 7 * 7 * 10 + 10),
    ],
)
def test_a_mistake_is_named(mistake, name, answer):
    assert marked(NETWORK, **{name: answer})[name]["mistakes"] == [mistake]


def test_a_slip_is_followed_through_unless_it_leaves_no_work():
    own = {"shape1": "8x12x12", "shape2": "8x6x6", "parameters3": 2890, "parameters": 608 + 2890}
    assert verdicts(NETWORK, **own) == ["wrong", *["follow_through"] * 3]
    assert check(NETWORK, {"parameters1": 0, "parameters3": 0, "parameters": 0}).score == 0


def test_a_size_that_the_network_lacks_is_refused():
    with pytest.raises(UserError, match="no size named"):
        check(NETWORK, {"field3": 7})


def test_practice_asks_for_every_size_and_gives_none_away():
    session = practice(NETWORK)
    assert "16" not in session.opening.render()
    assert "⌊" in session.answer("8x17x17").render()
    assert "rounded up" in session.answer("8x17x17").render()
    for answer in ["8x16x16", "608", "5", "8x8x8", "7", "10", "5130", "5738"]:
        assert session.answer(answer).render().strip() == "Right."
    assert session.passed
    assert practice(NETWORK, new=True).opening.render() != session.opening.render()


def by_hand(config):
    conv, _, dense = config["model"]["layers"]
    channels, height, _ = config["data"]["image"]
    steps, left_over = divmod(height + 2 * conv["padding"] - conv["size"], 2)
    pooled, left_by_pool = divmod(steps + 1, 2)
    assert (left_over, left_by_pool) == (1, 0)
    count = conv["filters"] * (channels * conv["size"] ** 2 + 1)
    count += (conv["filters"] * pooled**2 + 1) * dense["units"]
    return [f"{conv['filters']}x{pooled}x{pooled}", conv["size"] + 2, count]


def test_a_class_gets_other_sizes_with_the_same_point():
    config = NETWORK | {"exercise": {"ask": ["shape2", "field2", "parameters"]}}
    variants = exercise(write("c.yaml", config), "hw", count=6, kind="moodle").variants
    rows = [by_hand(yaml.safe_load(Path(each["config"]).read_text())) for each in variants]
    assert len(set(map(str, rows))) == 6
    rows[-1][-1] += 1
    with Path("sheet.csv").open("w") as file:
        rows = [[each["student"], *row] for each, row in zip(variants, rows, strict=True)]
        csv.writer(file).writerows([["student", "shape2", "field2", "parameters"], *rows])
    assert [each.score for each in check("hw", "sheet.csv").markings] == [3] * 5 + [2]
    assert f"={rows[0][-1]}.000:0.000" in Path("hw/moodle.xml").read_text()
    assert str(rows[0][-1]) in Path(variants[0]["key"]).read_text()
    assert str(rows[0][-1]) not in Path(variants[0]["handout"]).read_text()


@pytest.mark.parametrize(
    ("layer", "change"),
    [
        ({"type": "lstm", "units": 3}, {"units": 4}),
        ({"type": "gru", "units": 3}, {"bias": False}),
        ({"type": "embedding", "tokens": 9, "units": 3}, {"tokens": 8}),
        ({"type": "embedding", "tokens": 9, "units": 3}, {"units": 4}),
        ({"type": "positions"}, {"fixed": True}),
        ({"type": "attention", "units": 4, "heads": 2}, {"units": 6}),
        ({"type": "attention", "units": 4, "heads": 2}, {"bias": False}),
    ],
)
def test_a_question_gives_each_setting_that_changes_its_answer(layer, change):
    def opening(layer):
        config = {"data": {"sequence": [5, 1]}, "model": {"layers": [layer]}}
        return practice(config | {"exercise": {"ask": ["parameters"]}}).opening.render("table")

    assert opening(layer) != opening(layer | change)
