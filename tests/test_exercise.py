"""Variants are judged by simulated students, whose arithmetic is not nnctl's."""

import csv
import html
import json
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import students
import yaml
from conftest import CONFIGS, HOMEWORK, PENGUINS, WORKED, sets, shell, write

from nnctl import exercise, explain_step, practice
from nnctl.api.exercise import variant_config
from nnctl.api.papers import open_paper
from nnctl.classroom.exercises.character import is_separable
from nnctl.classroom.exercises.screening import Screen
from nnctl.render.html.moodle import cloze_feedback

TEMPLATE = CONFIGS / "exercise.yaml"
ASKED = ["y", "delta_y", "w5+", "w1+"]
CLASS = "序号,学号,姓名,phone\n1,007,张三,555-0101\n2,../x,<b>{1:SA:=a}$_,555-0102\n"


def set_for(nnctl, count, *options, template=TEMPLATE, out="hw"):
    return nnctl.json("exercise", template, "--count", count, "--out", out, *options)["variants"]


def set_for_class(nnctl, text, *options, out="hw"):
    return nnctl.json(
        "exercise", TEMPLATE, "--students", write("class.csv", text), "--out", out, *options
    )


def config_of(variant):
    return yaml.safe_load(Path(variant["config"]).read_bytes())


def files(folder="hw"):
    return {str(path): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def hand_in(rows):
    with open("in.csv", "w", newline="") as file:
        csv.writer(file).writerows(rows)
    return "in.csv"


def test_variants_are_distinct_tidy_and_alive(nnctl):
    configs = [config_of(each) for each in set_for(nnctl, 30)]
    givens = {json.dumps([each["data"], each["model"]]) for each in configs}
    assert len(givens) == 30 and not any(re.search(r"\.\d\d", each) for each in givens)
    for config in configs:
        values = students.work(config)
        assert config["title"] == "Homework 3"
        assert all(0.02 <= values[unit] <= 0.98 for unit in ("h1", "h2"))
        assert min(abs(values["dw1"]), abs(values["dw5"])) >= 3e-4


def test_a_relu_that_is_off_stays_off_and_the_others_stay_on(nnctl):
    options = sets({"model.layers.0.weights.0": [0.3, -0.9], "exercise.ask": ["y", "w1+", "w3+"]})
    for variant in set_for(nnctl, 10, *options, template=HOMEWORK):
        config = config_of(variant)
        for layer in config["model"]["layers"]:
            assert layer["bias"] is False
            layer["bias"] = [0] * layer["units"]
        values = students.work(config)
        assert values["net_h1"] < 0 < min(values["h2"], values["y"])


def has_a_line_between(config):
    """Every direction is tried, a tenth of a degree apart."""
    points = np.array(config["data"]["inputs"])
    is_high = np.ravel(config["data"]["targets"]) == 1
    angles = np.radians(np.arange(0, 360, 0.1))
    along = points @ [np.cos(angles), np.sin(angles)]
    return (along[is_high].min(axis=0) > along[~is_high].max(axis=0) + 1e-9).any()


@pytest.mark.parametrize(
    ("inputs", "targets"),
    [
        (
            [[1, 2], [2, 3], [3, 3], [2, 1], [4, 1], [5, 2], [3, 5], [6, 3]],
            [1, 1, 1, 0, 0, 0, 1, 0],
        ),
        ([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]),
    ],
)
def test_a_perceptrons_rows_stay_separable_or_inseparable(inputs, targets):
    layer = {"units": 1, "activation": "step", "weights": [[0.3, -0.4]], "bias": [0.15]}
    template = {
        "data": {"inputs": inputs, "targets": targets},
        "model": {"layers": [layer]},
        "training": {"rule": "perceptron", "learning_rate": 0.5},
    }
    for variant in exercise(template, "hw", count=5, kind="markdown").variants:
        assert has_a_line_between(config_of(variant)) == has_a_line_between(template)


def test_separability_agrees_with_a_linear_program():
    linprog = pytest.importorskip("scipy.optimize").linprog
    random = np.random.default_rng(0)
    for _ in range(200):
        rows = random.integers(-3, 4, (random.integers(2, 12), random.integers(1, 5))).astype(float)
        is_positive = random.random(len(rows)) < 0.5
        signed = rows * np.where(is_positive, 1, -1)[:, None]
        found = linprog(np.zeros(rows.shape[1]), -signed, -np.ones(len(rows)), bounds=(None, None))
        assert is_separable(rows, is_positive) == found.success


@pytest.mark.parametrize("loss", ["huber", "binary_cross_entropy"])
def test_variants_that_share_their_mistakes_get_their_own_numbers(loss):
    changes = {"training.loss": loss, "model.layers.1.activation": "sigmoid"}
    if loss == "huber":
        changes["training.huber_delta"] = 0.5
    template = Screen(open_paper(TEMPLATE, changes | {"data.targets": [[1]]}))
    for first_input, target in [(1, 1), (0.4, 1), (0.7, 0), (-2, 0), (0.2, 0.5)]:
        numbers = {"data.inputs.0.0": first_input, "data.targets": [[target]]}
        paper = open_paper(TEMPLATE, changes | numbers)
        assert Screen(paper, template).slips == Screen(paper).slips


def test_with_nothing_to_vary_everyone_has_the_templates_numbers(nnctl):
    variants = set_for(nnctl, 3, "--set", "exercise.vary=[]")
    template = yaml.safe_load(TEMPLATE.read_bytes())
    assert all(config_of(each)["model"] == template["model"] for each in variants)
    values = students.work(template)
    rows = [[each["student"], *(f"{values[name]:.4f}" for name in ASKED)] for each in variants]
    assert nnctl.json("check", "hw", "--answers", hand_in([["student", *ASKED], *rows]))["correct"]


def test_updated_weights_is_named_from_a_small_hidden_delta(nnctl):
    asked = ["y1", "delta_y1", "delta_h1", "w5+"]
    changes = {"exercise.ask": asked, "data.targets": [[0.1, 0.9]]}
    output = {"activation": "sigmoid", "weights": [[0.4, 0.45], [0.5, 0.55]], "bias": [0.6, 0.6]}
    changes["model.layers.1"] = output
    rows = [["student", *asked]]
    for variant in set_for(nnctl, 4, *sets(changes)):
        values = students.work(config_of(variant), "updated_weights")
        rows.append([variant["student"], *(f"{values[name]:.4f}" for name in asked)])
    for student in nnctl.json("check", "hw", "--answers", hand_in(rows), code=1)["students"]:
        assert "updated_weights" in student["findings"][0]["mistakes"]


def test_a_faint_mistake_is_named_in_every_variant(nnctl):
    asked = ["y", "delta_h1", "w1+"]
    changes = {"exercise.ask": asked, "training.learning_rate": 0.1, "data.targets": [[1.2]]}
    rows = [["student", *asked]]
    for variant in set_for(nnctl, 10, *sets(changes)):
        values = students.work(config_of(variant), "updated_weights")
        rows.append([variant["student"], *(f"{values[name]:.4f}" for name in asked)])
    for student in nnctl.json("check", "hw", "--answers", hand_in(rows), code=1)["students"]:
        assert "updated_weights" in student["findings"][0]["mistakes"]


@pytest.mark.parametrize(
    "name",
    ["hebb-and", "li-hang", "negnevitsky-and", "umass-1", "softmax", "goodfellow-xor", "mazur"],
)
def test_other_kinds_of_step_can_be_set_and_marked(nnctl, name):
    variants = set_for(nnctl, 2, template=WORKED / f"{name}.yaml")
    template = yaml.safe_load((WORKED / f"{name}.yaml").read_bytes())
    rows = [Path("hw/answers.csv").read_text("utf-8-sig").splitlines()[0].split(",")]
    for variant in variants:
        config = config_of(variant)
        row = [variant["student"]]
        for asked in rows[0][1:]:
            value, _, step = asked.partition("@")
            number = explain_step(config, step=step or None).values[value]
            row.append(f"{number:.{config['exercise']['digits']}f}")
        rows.append(row)
        if name in ("hebb-and", "li-hang", "softmax"):
            targets = [
                re.findall(r"-?[\d.]+", str(c["data"]["targets"])) for c in (config, template)
            ]
            assert sorted(targets[0]) == sorted(targets[1])
        if name == "mazur":
            assert [layer["bias"] for layer in config["model"]["layers"]] == [0.35, 0.6]
            assert all(0 < target < 1 for target in config["data"]["targets"][0])
    assert nnctl.json("check", "hw", "--answers", hand_in(rows))["correct"]


@pytest.mark.usefixtures("few_trials")
def test_only_what_is_to_vary_does_and_zeros_stay(nnctl):
    options = sets({"exercise.vary": ["weights"], "model.layers.0.weights.1.0": 0})
    for variant in set_for(nnctl, 5, *options):
        config = config_of(variant)
        assert config["data"] == {"inputs": [[1, 0.5]], "targets": [[2]]}
        assert config["model"]["layers"][0]["weights"][1][0] == 0


@pytest.mark.parametrize("kind", ["html", "latex", "markdown"])
@pytest.mark.usefixtures("few_trials")
def test_a_handout_has_exact_givens_and_no_answer(nnctl, kind):
    options = sets({"data.inputs.0.0": 1.23456789})
    (variant,) = set_for(nnctl, 1, "--as", kind, *options)
    config = config_of(variant)
    values = students.work(config)
    handout, key = (Path(variant[each]).read_text("utf-8") for each in ("handout", "key"))
    assert "Homework 3" in handout and str(config["data"]["inputs"][0][0]) in handout
    assert {"html": "<svg", "latex": "tikzpicture", "markdown": "mermaid"}[kind] in handout
    printed = [float(each) for each in re.findall(r"\d+\.\d{3,}", handout)]
    for name in [*ASKED, "h1", "net_h1", "loss"]:
        assert not any(abs(abs(values[name]) - each) < 1e-3 for each in printed), name
    assert all(f"{values[name]:.4f}" in key for name in ASKED)
    assert f"{values['h1']:.4f}".rstrip("0") in key and f"{values['h1']:.7f}"[:-2] not in key
    assert re.search(r"Total\D+6", handout) and "t is the target" in handout
    assert [path.suffix for path in Path("hw/handouts").iterdir()] == [Path(variant["key"]).suffix]


@pytest.mark.usefixtures("few_trials")
def test_ids_and_names_stay_text_and_inside_the_folder(nnctl):
    variants = set_for_class(nnctl, CLASS)["variants"]
    assert [each["student"] for each in variants] == ["007", "../x"]
    assert {path.name for path in Path().iterdir()} == {"class.csv", "hw"}
    assert Path(variants[1]["handout"]).parent == Path("hw/handouts")
    booklet = Path("hw/handouts.html").read_text("utf-8")
    assert "007 张三" in booklet and "&lt;b&gt;" in booklet and "555-" not in booklet
    assert (
        Path("hw/answers.csv").read_text("utf-8-sig").startswith("学号,姓名,y,delta_y,w5+,w1+\n007")
    )


@pytest.mark.parametrize("engine", ["pdflatex", "xelatex"])
@pytest.mark.usefixtures("few_trials")
def test_the_printable_latex_keeps_every_name(nnctl, engine):
    if not (shutil.which(engine) and shutil.which("pdftotext")):
        pytest.skip(f"needs {engine} and pdftotext")
    set_for_class(nnctl, "id,name\n1,Łukasz\n2,Yıldız O’Neil\n", "--as", "latex")
    subprocess.run([engine, "-halt-on-error", "hw/handouts.tex"], capture_output=True, check=True)
    text = subprocess.check_output(["pdftotext", "handouts.pdf", "-"], encoding="utf-8")
    assert text.count("Student:") == 2 and "U+" not in text


@pytest.mark.usefixtures("few_trials")
def test_only_the_students_own_name_is_printed(nnctl):
    header = "student id,First Name,Surname,Parent name,Course name,家长姓名,学生姓名"
    set_for_class(nnctl, f"{header}\n7,Ada,Reed,Pat,Nets,李四,张三\n")
    assert "Student: 7 Ada Reed 张三<" in Path("hw/handouts/7.html").read_text("utf-8")


@pytest.mark.usefixtures("few_trials")
def test_missing_files_are_written_again_and_no_other_is_touched(nnctl):
    set_for(nnctl, 3)
    write("hw/handouts/003.html", "edited")
    before = files()
    for name in ("handouts/001.html", "keys/002.html", "configs/003.yaml", "handouts.html"):
        Path("hw", name).unlink()
    set_for(nnctl, 3)
    assert files() == before


def test_two_runs_at_once_lose_no_student():
    def run(student):
        roster = write(f"{student}.csv", f"student\n{student}\n")
        return shell("exercise", TEMPLATE, "--students", roster, "--out", "hw").returncode

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(run, ["ann", "bo"])) == [0, 0]
    index = json.loads(Path("hw/exercise.json").read_bytes())
    assert {each["student"] for each in index["students"]} == {"ann", "bo"}


def test_a_folder_of_version_0_2_marks_and_takes_a_late_student(nnctl):
    shutil.copytree(Path(__file__).parent / "fixtures" / "exercise-0.2.0", "hw")
    before = files()
    command = ["exercise", "hw/template.yaml", "--as", "markdown", "--students"]
    roster = write("class.csv", "student,name\nann,Ann\nli.wei,Li Wei\nli_wei,Wei Li\n")
    variants = nnctl.json(*command, roster, "--out", "hw")["variants"]
    changed = {name for name, content in before.items() if Path(name).read_bytes() != content}
    assert changed == {"hw/exercise.json", "hw/handouts.md", "hw/answers.csv"}
    rows = [["student", *ASKED]]
    for variant in variants:
        values = students.work(config_of(variant))
        rows.append([variant["student"], *(f"{values[name]:.4f}" for name in ASKED)])
    assert len(rows) == 4 and nnctl.json("check", "hw", "--answers", hand_in(rows))["correct"]
    afresh = nnctl.json(*command, roster, "--out", "new")["variants"]
    assert list(map(config_of, afresh)) == list(map(config_of, variants))


@pytest.mark.usefixtures("few_trials")
def test_a_late_student_changes_nobody_elses(nnctl):
    set_for_class(nnctl, "student\nann\nbo\n")
    write("hw/answers.csv", "student,y\nann,1\n")
    before = files()
    assert set_for_class(nnctl, "student\nAnn\nann\nbo\n")["added"] == ["Ann"]
    after = files()
    changed = {name for name in before if before[name] != after[name]}
    assert changed == {"hw/exercise.json", "hw/handouts.html"}
    assert after["hw/handouts.html"].count(b"Student: ") == 3
    assert b"\nAnn," in after["hw/answers-2.csv"]
    assert len({name.casefold() for name in after}) == len(after)
    set_for_class(nnctl, "student\nAnn\nann\nbo\n")
    assert files() == after
    set_for_class(nnctl, "student\nbo\n", out="alone")
    set_for_class(nnctl, "student\nbo\n", "--set", "seed=1", out="reseeded")
    assert Path("alone/configs/bo.yaml").read_bytes() == before["hw/configs/bo.yaml"]
    model = [
        config_of({"config": f"{each}/configs/bo.yaml"})["model"] for each in ("hw", "reseeded")
    ]
    assert model[0] != model[1]


@pytest.mark.parametrize("name", ["keys/002.html", "answers.csv", "exercise.json", "keys"])
@pytest.mark.usefixtures("few_trials")
def test_a_foreign_file_stops_everything(nnctl, name):
    Path("hw", name).parent.mkdir(parents=True)
    write(f"hw/{name}", "mine")
    nnctl.refuses("exercise", TEMPLATE, "--count", 2, "--out", "hw", saying=name)
    assert files() == {f"hw/{name}": b"mine"}


@pytest.mark.parametrize("change", [sets("training.learning_rate=0.4"), ["--as", "latex"]])
@pytest.mark.usefixtures("few_trials")
def test_a_changed_template_is_refused(nnctl, change):
    set_for(nnctl, 1)
    before = files()
    nnctl.refuses("exercise", TEMPLATE, "--count", 2, "--out", "hw", *change, saying="another")
    assert files() == before


@pytest.mark.parametrize(
    ("template", "settings", "saying"),
    [
        (WORKED / "mazur.yaml", {"exercise.digits": 2}, "Set exercise.digits to"),
        (WORKED / "mazur.yaml", {"exercise.ask": ["b1+"]}, "b1+ cannot be told from no update"),
        (TEMPLATE, {"exercise.vary": ["targets"]}, "too few fair variants"),
        (TEMPLATE, {"exercise.ask": ["x1"]}, "is given"),
        (TEMPLATE, {"exercise.ask": ["w9+"]}, "exercise.ask"),
        (TEMPLATE, {"model.layers.0.dropout": 0.5}, "dropout"),
        (TEMPLATE, {"training.epochs": 99, "exercise.ask": ["w1+@99"]}, "may have 1,000"),
        (PENGUINS, {}, "data.inputs"),
    ],
)
def test_an_unfit_template_says_what_to_change(nnctl, monkeypatch, template, settings, saying):
    monkeypatch.setattr("nnctl.classroom.exercises.variants._MOST_DRAWS", 100)
    nnctl.refuses("exercise", template, "--count", 9, "--out", "hw", *sets(settings), saying=saying)
    assert not Path("hw").exists()


@pytest.mark.usefixtures("few_trials")
def test_an_unfit_class_is_refused(nnctl):
    command = ["exercise", TEMPLATE, "--out", "hw"]
    nnctl.refuses(*command, saying="--students")
    nnctl.refuses(*command, "--count", 10**9, saying="2,000")
    listed = [*command, "--students", write("c.csv", "name,seat\nbo,1\nbo,2\n")]
    nnctl.refuses(*listed, saying=["line 3", "repeated"])
    assert nnctl.json(*listed, "--id", "seat")["added"] == ["1", "2"]


def test_moodle_accepts_honest_rounding_and_names_mistakes(nnctl):
    options = sets({"exercise.ask": dict(zip(ASKED, [0.5, 1, 2, 2], strict=True))})
    variants = set_for(nnctl, 8, "--as", "moodle", *options, "--set", 'title="a/{1:SA:=b}"')
    category, *questions = ElementTree.parse("hw/moodle.xml").getroot()
    assert category.findtext("category/text") == "$course$/top/a//{1:SA:=b}"
    for variant, question in zip(variants, questions, strict=True):
        text = question.findtext("questiontext/text")
        blanks = re.findall(r"\{(\d+):NUMERICAL:(.*?)\}", text)
        assert question.get("type") == "cloze" and text.count("{") == 4
        assert '<td style="border' in text
        assert [weight for weight, _ in blanks] == ["1", "2", "4", "4"]
        config = config_of(variant)
        rounded = students.work(config, line=lambda name, value: round(value, 4))
        for name, (_, blank) in zip(ASKED, blanks, strict=True):
            assert moodle_verdict(blank, rounded[name]) == ("=", None)
        hasty = round(students.work(config, "updated_weights")["w1+"], 4)
        grade, feedback = moodle_verdict(blanks[-1][1], hasty)
        assert grade == "%0%" and "already updated" in feedback


def moodle_verdict(blank, answer):
    for alternative in blank.split("~"):
        grade, value, tolerance, feedback = re.fullmatch(
            r"(=|%0%)(-?[\d.]+):([\d.]+)(?:#(.*))?", alternative
        ).groups()
        if abs(answer - float(value)) <= float(tolerance):
            return grade, feedback
    return None


def test_cloze_feedback_survives_the_importers_decoding():
    text = 'a } # ~ / " \\ <b> &amp; \\'
    escaped = cloze_feedback(text)
    assert not set(escaped) & set('}~/"\\')
    assert "<" not in html.unescape(escaped) and html.unescape(html.unescape(escaped)) == text


def test_practice_types_in_random_weights_and_asks_every_line():
    config = variant_config(CONFIGS / "xor.yaml", (), "a")
    assert all(layer["weights"] for layer in config["model"]["layers"])
    assert config != variant_config(CONFIGS / "xor.yaml", (), "b")
    assert practice(HOMEWORK, new=True).question == "net_h1"
