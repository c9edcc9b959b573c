"""Working in matrices: what is printed, what is named, and what is marked."""

import io
import json
import math
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from conftest import CONFIGS, HOMEWORK, PENGUINS, WORKED, sets, write
from matrix_readers import check_matrices, read_matrices
from networks import random_config
from readers import READERS, as_github_parses, in_turn, spelling, text_of

import nnctl as library
from nnctl.documents.step.walkthrough import Walkthrough

FORM = {"notation.form": "matrix"}
MATRIX = sets(FORM)
MAZUR = WORKED / "mazur.yaml"
MORE_TRAINING = [
    {"optimizer": "sgd", "momentum": 0},
    {"optimizer": "sgd", "momentum": 0.8},
    {"optimizer": "sgd", "momentum": 0.8, "nesterov": True},
    {"optimizer": "sgd", "momentum": 0, "weight_decay": 0.2},
    *({"optimizer": name, "momentum": 0} for name in ("adam", "adamw", "adagrad")),
    {"optimizer": "rmsprop", "momentum": 0, "weight_decay": 0.2, "beta2": 0.999},
]


def matrix_config(seed):
    config = random_config(seed)
    training = config["training"]
    training |= MORE_TRAINING[seed % len(MORE_TRAINING)]
    if training["loss"] == "mse":
        training["loss"] = ["mse", "mse", "mae", "huber"][seed // 9 % 4]
    if training["loss"] == "huber":
        training["huber_delta"] = 0.3
    layers = config["model"]["layers"]
    for layer in layers:
        if layer.get("dropout") and layer["activation"] == "tanh":
            layer["activation"] = "gelu"
    config["notation"]["form"] = "matrix"
    if seed % 5 == 0:
        config["notation"]["matrix"] = "column_per_neuron"
        for layer in layers:
            layer["weights"] = np.transpose(layer["weights"]).tolist()
    return config


def engine_matrices(step):
    """By printed name, and from the JSON's `layers`, which the scalar form has too."""
    printed = {"^loss$": "L", "^update_": "Δ", r"\+$": "⁺"}
    values = {"η": step["learning_rate"]}
    for name, value in step["values"].items():
        for pattern, replacement in printed.items():
            name = re.sub(pattern, replacement, name)
        values[spelling(name)] = value
    for number, layer in enumerate(step["layers"], 1):
        assert values[f"Z{number}"] == np.transpose(layer["net"]).tolist()
        weights = layer["weights"]["before"]
        assert values[f"W{number}"] in (weights, np.transpose(weights).tolist())
    return values


def check_steps(nnctl, config, *options, steps=2, training=None, turn=None):
    training = training or {}
    decay = training.get("weight_decay", 0.01)
    settings = {"μ": 0.8, "β1": 0.9, "β2": 0.999, "p": 0.3, "d": 0.3, "π": math.pi, "epochs": 3}
    settings |= {"η0": 0.05, "λ": training.get("l2") or decay, "λd": decay}
    settings |= {"λ1": 0.07, "λ2": 0.07, "λ3": 0.07}
    settings["ε"] = 1e-10 if training.get("optimizer") == "adagrad" else 1e-8
    lines = None
    for number in range(1, steps + 1):
        command = ["explain-step", config, *options, "--step", number]
        step = nnctl.json(*command)
        engine = engine_matrices(step)
        given = settings | {"n": number, "epoch": step["epoch"]}
        for name in [name for name in engine if f"{name}⁺" in engine]:
            for state in (f"m{name}", f"v{name}", f"Δ{name}"):
                given[f"{state}⁻"] = (lines or {}).get(state, np.zeros_like(engine[name]))
        for syntax in READERS if turn is None else in_turn(turn + number):
            page = nnctl.ok(*command, "--digits", 17, "--format", syntax).out
            lines = check_matrices(read_matrices(syntax, page), engine, given)
            wanted = {name for name in engine if re.fullmatch(r"d?[ZWbθ]\d+⁺?|A\d+|T", name)}
            assert wanted <= lines.keys(), syntax
    return lines


@pytest.mark.parametrize("seed", range(45))
def test_the_printed_matrices_give_the_engines_values(nnctl, seed):
    config = matrix_config(seed)
    turn = seed // len(MORE_TRAINING)  # each optimiser meets each format
    assert "L" in check_steps(
        nnctl, write("c.yaml", config), training=config["training"], turn=turn
    )


@pytest.mark.parametrize("name", ["li-hang", "negnevitsky-and", "hebb-and", "zurada-hebb"])
@pytest.mark.parametrize("batch_size", [1, 2])
def test_the_older_rules_in_matrices(nnctl, name, batch_size):
    options = sets(FORM | {"training.batch_size": batch_size})
    assert "ΔW1" in check_steps(nnctl, WORKED / f"{name}.yaml", *options)


@pytest.mark.parametrize(("activation", "targets"), [("softmax", [0, 1]), ("sigmoid", [0, 1])])
def test_saturated_outputs_are_worked_from_their_nets(nnctl, activation, targets):
    config = {
        "data": {"inputs": [[1]], "targets": [targets]},
        "model": {"layers": [{"activation": activation, "weights": [[500], [-400]]}]},
        "training": {},
    }
    assert check_steps(nnctl, write("c.yaml", config), *MATRIX, steps=1)["L"] == 900


def test_a_fixed_network_and_the_derivatives_of_an_output(nnctl):
    config = WORKED / "goodfellow-xor.yaml"
    assert check_steps(nnctl, config, *MATRIX, steps=1)["A2"].tolist() == [[0, 1, 1, 0]]
    lines = check_steps(nnctl, config, *MATRIX, "--of", "y[4]", steps=1)
    assert lines["dA0"].tolist() == [[-1], [-1]]


@pytest.mark.parametrize("seed", range(20))
def test_each_entry_is_a_value_of_the_scalar_form(seed):
    values = library.explain_step(matrix_config(seed)).values
    for name, table in values.tables.items():
        for row, column in table.places:
            scalar = table.sign * values.symbols.values[table.scalar(row, column)]
            assert values[f"{name}[{row + 1},{column + 1}]"] == values[name][row][column] == scalar


def test_names_and_conditions(nnctl):
    step = ["explain-step", HOMEWORK, *MATRIX]
    gets = [word for name in ("dW1", "W⁽²⁾⁺", "z1[2]", "ΔW2", "w5+") for word in ("--get", name)]
    assert nnctl.ok(*step, *gets).out.splitlines() == [
        *("[[1.05, 0.525], [1.05, 0.525]]", "[[0.86875, 0.601]]", "3.8"),
        *("[[-0.13125, -0.399]]", "0.86875"),
    ]
    for condition, code in {
        "dW2 == [1.3125, 3.99]": 0,
        "dW1 == [[1.05, 1.05], [0.525, 0.525]]": 1,
        "dW2 == [1.3125]": 1,
        "dW1 > 0.5": 0,
        "dW1 > 1": 1,
        "dW1 != 1.05": 0,
        "W1+[1,2] == 1.4475": 0,
        "Z1[1] == 1.25": 0,
    }.items():
        assert nnctl(*step, "--expect", condition).code == code, condition
    nnctl.refuses(*step, "--get", "W3", saying="up to layer 2")
    nnctl.refuses(*step, "--get", "W1[3,1]", saying="W1[1,1] to W1[2,2]")
    nnctl.refuses(*step, "--weight", "W1", saying="is a matrix")
    assert "w3 joins x1 to h2" in nnctl.ok(*step, "--weight", "W1[2,1]").out
    nnctl.refuses("explain-step", MAZUR, *MATRIX, "--get", "db3", saying="no value")
    table = nnctl.ok("explain-step", CONFIGS / "adaline.yaml", *MATRIX, "--step", "1-2").out
    assert "W1+[1,2]  b1+[1,1]" in table


def test_a_trained_models_conditions_are_about_matrices_too(nnctl):
    nnctl.ok("train", HOMEWORK, *MATRIX, "--expect", "W2 == [0.86875, 0.601]")
    # The single weight w1 is below 1, and the matrix W1 is not.
    nnctl.ok("train", HOMEWORK, *MATRIX, "--expect", "w1 < 1")
    assert nnctl("train", HOMEWORK, *MATRIX, "--expect", "W1 < 1").code == 1


def test_a_matrix_under_a_single_weights_name(nnctl):
    nnctl.ok("check", HOMEWORK, *MATRIX, "dw2=[1.3125, 3.99]")
    assert "notation.form: matrix" in nnctl("check", HOMEWORK, "dW2=[1.3125, 3.99]").out


def test_a_large_step_has_its_formulas_and_shapes(nnctl):
    text = nnctl.ok("explain-step", PENGUINS, *MATRIX, *sets("model.layers.0.units=50")).out
    assert "Z1 = W1·A0 + b1  (50×32)" in text and "W1 is 50×9" in text


def test_stepping_through_a_matrix_lights_up_its_units_and_weights():
    document = library.explain_step(HOMEWORK, overrides=FORM).document()
    first, *_, last = Walkthrough(document.step, document.blocks).lines
    assert (first.finds, first.uses) == (["h1", "h2"], ["w1", "w2", "w3", "w4", "x1", "x2"])
    assert last.found == ["w1+", "w2+", "w3+", "w4+"]


def test_markdown_matrices_come_through_githubs_parser(nnctl):
    source = nnctl.ok("explain-step", write("c.yaml", matrix_config(4)), "--format", "markdown").out
    formulas = re.compile(r"\$\$.*?\$\$", re.S)
    assert "bmatrix" in source
    parsed = text_of(as_github_parses(source))
    assert formulas.findall(" ".join(parsed.split())) == formulas.findall(" ".join(source.split()))


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
@pytest.mark.parametrize("units", [4, 8])
def test_the_latex_compiles(nnctl, units):
    settings = f"training.optimizer=adam training.momentum=0 model.layers.0.units={units}"
    options = [*sets(settings), "--format", "latex"]
    write("a.tex", nnctl.ok("explain-step", CONFIGS / "xor.yaml", *MATRIX, *options).out)
    done = subprocess.run(["pdflatex", "-halt-on-error", "a.tex"], capture_output=True, input=b"")
    assert done.returncode == 0 and b"Overfull" not in done.stdout


def marks(answers, config=HOMEWORK, **overrides):
    result = library.check(config, answers, overrides=FORM | overrides).to_dict()
    return {each["name"]: each for each in result["answers"]}, result["feedback"]


@pytest.mark.parametrize(
    "text",
    [
        "[0.395, 1.4475, 2.195, 2.9475]",
        "[[0.395, 1.4475], [2.195, 2.9475]]",
        "[0.395 1.4475; 2.195 2.9475]",
        "［0.395，1.4475；2.195，2.9475］",
        "[0.395, 2.195; 1.4475, 2.9475]ᵀ",
        "[3.95e-1, 579/400, 2.195, 2.948]",
        [[0.395, 1.4475], [2.195, 2.9475]],
        np.array([[0.395, 1.4475], [2.195, 2.9475]]),
    ],
)
def test_the_ways_to_write_a_matrix(text):
    assert library.check(HOMEWORK, {"W1+": text}, overrides=FORM).correct


def test_a_matrix_on_the_command_line_in_a_file_and_in_a_sheet(nnctl):
    nnctl.ok("check", HOMEWORK, *MATRIX, "dW2=[1.3125,", "3.99]", "Z2=5.05", "dW1[1,2]=0.525")
    nnctl.ok("check", HOMEWORK, *MATRIX, "--answers", write("a.yaml", "Z1: [[1.25], [3.80]]"))
    sheet = write("a.csv", 'id,dW2,loss\nann,"[1.3125, 3.99]",0.551\nbo,1.3125 4.99,\ncy,soon,\n')
    found = nnctl.json("check", HOMEWORK, *MATRIX, "--answers", sheet, code=1)["answers"]
    verdicts = [each["verdict"] for each in found if each["name"] == "dW2"]
    assert verdicts == ["right", "wrong", "unreadable"]
    assert "[1.3125, 3.99]" in nnctl("check", HOMEWORK, *MATRIX, "--answers", sheet).out
    nnctl.refuses("check", HOMEWORK, *MATRIX, "Z1=[1.25,3.8]", "Z1[1]=2", saying="twice")


def test_a_wrong_entry_is_named_and_followed_through():
    found, feedback = marks(
        {"dW1": "[1.05 0.625; 1.05 0.525]", "W1+": "[.395 1.4375 2.195 2.9475]"}
    )
    assert (found["dW1"]["wrong_entries"], found["dW1"]["points"]) == ([[1, 2]], 0.75)
    assert found["dW1"]["given"] == [[1.05, 0.625], [1.05, 0.525]]
    assert found["W1+"]["verdict"] == "follow_through"
    assert "dW1 is wrong at row 1, column 2." in feedback and "from your own dW1" in feedback
    found, _ = marks({"dA1": "[1.15, 1.05]", "dZ1": "[1.15, 1.05]"})
    assert found["dZ1"]["verdict"] == "follow_through"


@pytest.mark.parametrize(
    ("name", "text", "mistakes", "saying"),
    [
        ("dW1", "[1.05, 1.05, 0.525, 0.525]", ["transposed"], "swapped"),
        ("W1+", "[[0.395, 2.195], [1.4475, 2.9475]]", ["transposed"], "swapped"),
        ("dW2", "[1.3125; 3.99]", ["transposed"], "dW2 is 1×2, and the answer is 2×1."),
        ("dW2", "[1.3125; 5]", [], "dW2 is 1×2, and the answer is 2×1."),
        ("dW1", "[1.05, 0.525]", [], "has 2 numbers"),
        ("W2+", "[1.13125, 1.399]", ["sign"], "every entry is wrong"),
        ("dW2", "[-0.13125, -0.399]", [], "is the right update_W2"),
        ("dA1", "[0.912188, 0.63105]", ["updated_weights"], "already updated"),
    ],
)
def test_what_is_said_of_a_wrong_matrix(name, text, mistakes, saying):
    found, feedback = marks({name: text})
    assert (found[name]["verdict"], found[name]["mistakes"]) == ("wrong", mistakes)
    assert saying in feedback


def test_a_matrix_must_show_its_update():
    assert marks({"W1+": "[0.15 0.20 0.25 0.30]"}, MAZUR)[0]["W1+"]["verdict"] == "too_coarse"
    # At three places only some of these have moved.
    answer = {"W1+": "[0.150 0.200 0.250 0.299]"}
    assert marks(answer, MAZUR, **{"training.learning_rate": 0.6})[0]["W1+"]["correct"] is False
    answer = {"W1+": "[0.150 0.199 0.250 0.299]"}
    assert marks(answer, MAZUR, **{"training.learning_rate": 0.6})[0]["W1+"]["correct"]


@pytest.mark.parametrize("seed", range(20))
def test_every_right_matrix_is_marked_right_and_a_changed_entry_is_found(seed):
    config = matrix_config(seed)
    values = dict(library.explain_step(config).values)
    result = library.check(config, values).to_dict()
    assert {each["verdict"] for each in result["answers"]} == {"right"}
    values["dZ1"][-1][0] += 0.37
    (mark,) = library.check(config, {"dZ1": values["dZ1"]}).to_dict()["answers"]
    assert mark["wrong_entries"] == [[len(values["dZ1"]), 1]]


def test_practice_asks_for_matrices(nnctl, monkeypatch):
    values = library.explain_step(HOMEWORK, overrides=FORM).values
    order = ["A1", "Z2", "A2", "loss", "dA2", "dZ2", "dW2", "dA1", "dZ1", "dW1", "W2+", "W1+"]
    typed = ["soon", "1.25 3.9", "", "1.25 3.8", *(json.dumps(values[name]) for name in order)]
    monkeypatch.setattr("sys.stdin", io.StringIO("\n".join(typed) + "\n"))
    text = nnctl.ok("practice", HOMEWORK, *MATRIX).out
    for words in ("row by row", "row 2, column 1", "Z1 = W1·A0", "Z1 = ⎡0.5  1.5⎤", "13 of 13"):
        assert words in text


@pytest.mark.parametrize("kind", ["markdown", "moodle"])
@pytest.mark.usefixtures("few_trials")
def test_an_exercise_in_matrices_marks_its_own_key(nnctl, kind):
    options = ["--count", 2, "--out", "set", "--as", kind]
    variants = nnctl.json("exercise", HOMEWORK, *MATRIX, *options)["variants"]
    asked = Path("set/answers.csv").read_text("utf-8-sig").splitlines()[0].split(",")[1:]
    assert asked == ["A2", "loss", "dZ2", "W2+", "W1+"]
    if kind == "moodle":
        assert Path("set/moodle.xml").read_text().count("W1+[2,1] = {1:NUMERICAL") == 2
        return
    for variant in variants:
        assert "bmatrix" in Path(variant["handout"]).read_text()
        rows = [row.split(" | ") for row in Path(variant["key"]).read_text().splitlines()]
        key = {
            row[0][2:]: row[3][:-2].replace("\\", "")
            for row in rows
            if row[0][2:] in asked and len(row) == 4
        }
        assert library.check(variant["config"], key).score == 5
