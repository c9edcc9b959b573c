"""`nnctl new`: its questions, its books, and the conventions behind a printed answer."""

import io
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import WORKED, shell, write

import nnctl as library

NUMBERS = "--layers 2-2-1 --activation relu --inputs 1,0.5 --targets 4 --rate 0.1"
HOMEWORK = f"{NUMBERS} --weights 0.5,1.5,2.3,3,1,1 --out homework.yaml"
SIGMOID = {
    "layers": "2-2-1",
    "activation": "sigmoid",
    "inputs": [[1, 0.5], [-1, 2]],
    "targets": [1, 0],
    "weights": [0.1, 0.2, 0.3, 0.4, 0.5, 0.6],
    "bias": [0.3, -0.2, 0.1],
    "rate": 0.5,
}


@pytest.fixture
def new(nnctl, monkeypatch):
    def run(options="", *lines):
        monkeypatch.setattr("sys.stdin", io.StringIO("".join(f"{line}\n" for line in lines)))
        return nnctl("new", *shlex.split(options))

    return run


def value(config, name):
    return library.explain_step(config).values[name]


def test_options_alone_give_the_homework(new):
    result = new(f"{HOMEWORK} --no-bias --loss mse")
    assert (result.code, result.err) == (0, "Wrote homework.yaml\n")
    assert "0.86875" in result.out
    assert value("homework.yaml", "w5+") == pytest.approx(0.86875)


def test_a_pipe_gives_it_too_and_wrong_entries_lose_nothing():
    lines = ["dense", "", "2－2－1", "rleu", "relu", "１，0.5", "4", "", "1/2 1.5 2.3"]
    lines += ["1/2 1.5 2.3 3 1 1", "无", "cross_entropy", "0", "0.1", "", "mse", "", ""]
    done = shell("new", input="\n".join([*lines, ""]).encode())
    asked = done.stderr.decode()
    assert done.returncode == 0, asked
    assert "Did you mean 'relu'?" in asked
    assert (asked.count("What are the weights"), asked.count("What are the inputs")) == (2, 1)
    assert "needs a softmax" in asked  # found only once the config is whole
    assert value("sheet.yaml", "w5+") == pytest.approx(0.86875)


@pytest.mark.parametrize(("given", "missing"), [("--no-bias", "--loss"), ("--loss mse", "--bias")])
def test_neither_a_loss_nor_a_bias_is_assumed(new, given, missing):
    result = new(f"{HOMEWORK} {given}", "")
    assert (result.code, result.out) == (2, "")
    assert f"error: {missing}" in result.err
    assert not list(Path().iterdir())


def test_the_end_of_input_gives_a_command_that_goes_on(new):
    stopped = new(f"{NUMBERS} --out homework.yaml", "0.5 1.5 2.3 3 1 1", "none")
    (command,) = [line for line in stopped.err.splitlines() if "nnctl new" in line]
    assert new(command.partition("nnctl new")[2], "mse").code == 0
    assert value("homework.yaml", "w5+") == pytest.approx(0.86875)


def test_ctrl_c_is_clean(new, monkeypatch):
    def interrupt():
        raise KeyboardInterrupt

    monkeypatch.setattr("builtins.input", interrupt)
    result = new(HOMEWORK)
    assert result.code == 130
    assert "To go on" in result.err
    assert not list(Path().iterdir())


def test_nothing_is_overwritten(new):
    write("homework.yaml", "mine")
    assert "never overwritten" in new(f"{HOMEWORK} --no-bias --loss mse").err
    options = f"{NUMBERS} --weights 0.5,1.5,2.3,3,1,1 --no-bias --loss mse"
    assert new(options, "homework.yaml", "other.yaml").code == 0
    assert Path("homework.yaml").read_text() == "mine"
    assert Path("other.yaml").exists()


@pytest.mark.parametrize(
    ("options", "saying"),
    [
        ("--weights 1,2", "--weights: the count of numbers is 2"),
        ("--inputs 1,0.5,3,4", "--inputs: the length of row 1 is 4"),
        ("--rate 1/0", "--rate: '1/0' is not a number"),
        ("--layers 999-999", "too many to type"),
        ("--book bishop", "--book"),
        ("--printed w9+=1", "--printed: this step has no value"),
        ("--loss cross_entropy", "--loss: cross_entropy needs a softmax"),
    ],
)
def test_a_wrong_option_is_named(new, options, saying):
    result = new(f"{HOMEWORK} --no-bias --loss mse {options}")
    assert result.code == 2
    assert saying in result.err
    assert not list(Path().iterdir())


def test_the_first_question_comes_before_any_heavy_import():
    script = (
        "import sys; from nnctl.cli.app import run_command\n"
        "try: run_command(['new'])\n"
        "except Exception: print(sorted({'numpy', 'pydantic', 'yaml'} & set(sys.modules)))"
    )
    done = subprocess.run([sys.executable, "-c", script], input=b"", capture_output=True)
    assert (done.stdout.strip(), done.stderr[:21]) == (b"[]", b"What kind of exercise")


@pytest.mark.parametrize("order", ["by_destination", "by_source", "from_to"])
def test_weights_are_in_the_order_of_their_names(order):
    answers = SIGMOID | {"layers": "2-3-2", "targets": "none", "bias": False}
    answers["weights"] = range(1, 13)
    values = library.new("a.yaml", order=order, **answers).working.values
    assert [values[name] for name in values if name[0] == "w"] == list(range(1, 13))


@pytest.mark.parametrize(
    ("book", "options"),
    [
        (
            "mazur",
            "--layers 2-2-2 --inputs .05,.1 --targets .01,.99 --bias .35,.6 --rate .5 "
            "--weights .15,.2,.25,.3,.4,.45,.5,.55",
        ),
        (
            "han-kamber",
            "--layers 3-2-1 --inputs 1,0,1 --targets 1 --bias=-.4,.2,.1 --rate .9 "
            "--weights .2,-.3,.4,.1,-.5,.2,-.3,-.2",
        ),
    ],
)
def test_a_book_gives_its_own_example(new, book, options):
    assert new(f"--book {book} --activation sigmoid {options} --out a.yaml").code == 0
    made, published = (library.explain_step(each) for each in ("a.yaml", WORKED / f"{book}.yaml"))
    assert dict(made.values) == dict(published.values)


def sigmoid(z):
    return 1 / (1 + np.exp(-z))


def test_zhou_follows_his_formulas():
    values = library.new("a.yaml", book="周志华", **SIGMOID).working.values
    v, w, x = np.array([[0.1, 0.2], [0.3, 0.4]]), np.array([0.5, 0.6]), np.array([1, 0.5])
    b = sigmoid(x @ v - [0.3, -0.2])
    y = sigmoid(b @ w - 0.1)
    g = y * (1 - y) * (1 - y)
    e = b * (1 - b) * w * g
    got = [values[name] for name in ("delta_y", "delta_h2", "dtheta3", "dw2")]
    assert got == pytest.approx([g, e[1], -0.5 * g, 0.5 * e[1] * x[0]])


@pytest.mark.parametrize("book", ["ng", "nielsen"])
def test_the_matrix_books_follow_their_formulas(book):
    values = library.new("a.yaml", book=book, **SIGMOID).working.values
    a1 = sigmoid(np.array([[0.1, 0.2], [0.3, 0.4]]) @ [[1, -1], [0.5, 2]] + [[0.3], [-0.2]])
    a2 = sigmoid(np.array([[0.5, 0.6]]) @ a1 + 0.1)
    dz = (a2 - [1, 0]) * (1 if book == "ng" else a2 * (1 - a2))
    assert np.allclose(values["dZ2"], dz)
    assert np.allclose(values["dW2"], dz @ a1.T / 2)


@pytest.mark.parametrize(
    "change", [{"loss": "cross_entropy"}, {"bias_form": "threshold"}, {"batch": "sum"}]
)
def test_a_printed_answer_finds_its_convention(change):
    answers = SIGMOID | {"loss": "mse", "batch": "mean"}
    printed = library.new("book.yaml", **answers | change).working.values["w2+"]
    sheet = library.new("mine.yaml", printed=f"w2+={printed:.7f}", **answers)
    assert not sheet.passed
    assert change in sheet.to_dict()["printed"]["changes"]


def test_a_printed_answer_that_agrees_or_that_nothing_gives(new):
    options = f"{HOMEWORK} --no-bias --loss mse --printed"
    agreed = new(f"{options} w5+=0.869")
    assert agreed.code == 0
    assert "does not settle --delta" in " ".join(agreed.out.split())
    missed = new(f"{options} w5+=0.85 --out other.yaml")
    assert missed.code == 1
    assert "No other convention" in " ".join(missed.out.split())


def test_conventions_that_fit_equally_are_offered_in_one_sentence(new):
    result = new(f"{HOMEWORK} --no-bias --loss mse --printed w5+=0.7375")
    assert "use --loss mse_sum or --loss mse_mean." in " ".join(result.out.split())


def test_it_asks_in_chinese_and_the_config_stays_so(new):
    result = new(f"{HOMEWORK} --no-bias --lang zh", "mse")
    assert "损失函数" in result.err
    assert library.explain_step("homework.yaml").language == "zh"
