"""A class's answers, from the sheet to the gradebook. The students are made up."""

import csv
import io
import itertools
from pathlib import Path

import copiers
import openpyxl
import pytest
import students
import yaml
from conftest import CONFIGS, HOMEWORK, sets, write

import nnctl as library
from nnctl.classroom.exercises import drawing

TEMPLATE = CONFIGS / "exercise.yaml"
ASKED = ["y", "delta_y", "w5+", "w1+"]


def verdicts(result):
    return " ".join(answer["verdict"] for answer in result["answers"])


def set_for(nnctl, count, *options):
    return nnctl.json("exercise", TEMPLATE, "--count", count, "--out", "hw", *options)["variants"]


def config_of(variant):
    return yaml.safe_load(Path(variant["config"]).read_bytes())


def hand_in(rows):
    with open("in.csv", "w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)
    return "in.csv"


SHEET = [
    ["提交时间", "学号", "姓名", "w5+", "w1+"],
    ["9:01", "007", "Max", "0.86875", "不会"],
    ["9:02", "008", "Bo", "0.86875", "0.395"],
    ["9:03", "008", "=cmd", "-", "0.40878"],
    ["9:04", "../up", "Di"],
    ["", "Total", "", "2", "1"],
]


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
def test_a_real_class_sheet(nnctl, kind):
    write("s.csv", "".join(",".join(row) + "\n" for row in SHEET))
    book = openpyxl.Workbook()
    for row in SHEET:
        book.active.append(row)
    book.active["C4"].data_type = "s"
    book.save("s.xlsx")
    result = nnctl(
        "check", HOMEWORK, "--answers", f"s.{kind}", "--format", "csv", "--feedback", "pages"
    )
    rows = list(csv.DictReader(io.StringIO(result.out)))
    assert [(row["student"], row["姓名"], row["score"], row["mistakes"]) for row in rows] == [
        ("007", "Max", "1", ""),
        ("008", "'=cmd", "0", "updated_weights"),
        ("../up", "Di", "0", ""),
    ]
    assert "'008' is repeated" in result.err and "line 6: skipped as totals" in result.err
    assert sorted(path.name[:3] for path in Path("pages").iterdir()) == ["007", "008", "up+"]
    assert "不会" in Path("pages/007.html").read_text("utf-8")
    summary = nnctl("check", HOMEWORK, "--answers", f"s.{kind}", "--id", "姓名").out
    assert "Commonest mistakes" in summary and "Max" in summary and "'不会'" in summary


def test_no_single_cell_stops_a_sheet(nnctl):
    sheet = write("s.csv", 'who,w5+,w1+\nA,"0.8,idk\nB,0,869,0.395\nC,0.869,0.395\n')
    result = nnctl.json("check", HOMEWORK, "--answers", sheet, code=1)
    assert [verdicts(each) for each in result["students"]] == ["unreadable unreadable"] * 2 + [
        "right right"
    ]


def test_a_form_words_its_questions(nnctl):
    header = "id,Late (Y/N),Q1: w5+,Q1: w5+ [Score],w1+ (4 d.p.),3. y"
    sheet = write("s.csv", f"{header}\n007,N,w5+ = 1 - 0.131 = 0.869,0,  ,y≈5.05\n")
    (student,) = nnctl.json("check", HOMEWORK, "--answers", sheet, code=1)["students"]
    assert [each["name"] for each in student["answers"]] == ["w5+", "w1+", "y"]
    assert verdicts(student) == "right blank right"


def test_a_row_of_remarks_under_the_header_is_no_student(nnctl):
    sheet = write("s.csv", "id,w5+\n,4 places\nA,0.86875\n")
    assert len(nnctl.json("check", HOMEWORK, "--answers", sheet)["students"]) == 1


@pytest.mark.parametrize("form", ["scalar", "matrix"])
@pytest.mark.parametrize("heading", ["dZ9", "w9⁺", "δ_h9", "E_o9", "∂L/∂w9", "W1[9,9]", "ΔW9@1"])
def test_a_heading_that_names_no_value_is_refused(nnctl, heading, form):
    sheet = write("s.csv", f'id,loss,"{heading}"\n007,0.55125,1.5\n')
    options = ["--answers", sheet, *sets(f"notation.form={form}")]
    nnctl.refuses("check", HOMEWORK, *options, saying="has no value")


def test_a_column_of_numbers_that_is_not_marked_is_pointed_out():
    sheet = write("s.csv", "id,day/date,w5+,Q2: w9+,A9\n007,Monday,0.86875,0.4,[1 2]\n")
    (note,) = library.check(HOMEWORK, sheet).notes
    assert "Q2: w9+" in note and "A9" in note and "day/date" not in note


def test_a_markdown_fence_is_no_student(nnctl):
    sheet = write("s.csv", "```csv\nid,w5+\n007,0.86875\n```\n")
    result = nnctl.json("check", HOMEWORK, "--answers", sheet)
    assert [each["student"] for each in result["students"]] == ["007"]


@pytest.mark.parametrize(
    ("heading", "answer", "marked"),
    [
        ("Q2: ∂L/∂w5", "1.3125", ["grad_w5"]),
        ("Q2: dE/dw5 (4 d.p.)", "1.3125", ["grad_w5"]),
        ("Q2: $w_{5}^{+}$", "0.86875", ["w5+"]),
        ("Q2: W1[1,2]", "1.5", ["W1[1,2]"]),
        ("Q2: ∂C/∂w5", "1.3125", []),
    ],
)
def test_a_worded_heading_is_not_cut_down_to_another_name(heading, answer, marked):
    sheet = write("s.csv", f'id,y,"{heading}"\n007,5.05,{answer}\n')
    result = library.check(HOMEWORK, sheet, overrides={"notation.form": "matrix"}).to_dict()
    assert [each["name"] for each in result["answers"]] == ["y", *marked] and result["correct"]


def test_every_mistake_costs_a_mark_and_honest_work_none(nnctl):
    # So small a rate hides updated_weights in many draws.
    variants = set_for(nnctl, 5, *sets("training.learning_rate=0.02"))
    for mistake in [None, *(each for each in students.MISTAKES if each != "hidden_sum")]:
        rows = [[each["student"], *worked(each, mistake)] for each in variants]
        marked = marks_of("hw", [["student", *ASKED], *rows])
        assert {(each["correct"], each["copied_from"]) for each in marked} == {(not mistake, None)}


def worked(variant, mistake=None):
    values = students.work(config_of(variant), mistake)
    return [f"{values[name]:.4f}" for name in ASKED]


def marks_of(config, rows, **options):
    return library.check(config, hand_in(rows), **options).to_dict()["students"]


def scores(config, rows, **options):
    return {each["student"]: each["score"] for each in marks_of(config, rows, **options)}


@pytest.mark.parametrize("mistake", [None, "missing_bias", "loss_scale"])
@pytest.mark.usefixtures("few_trials")
def test_a_copy_earns_nothing_and_only_the_teacher_is_told_whose_it_is(nnctl, mistake):
    first, _, third, _ = set_for(nnctl, 4)
    copy = worked(first, mistake)
    rows = [["student", *ASKED], ["002", *copy], ["001", *copy], ["003", *worked(third)]]
    marks = library.check("hw", hand_in(rows), feedback="pages", out="g.csv")
    copier, author, other, absent = marks.to_dict()["students"]
    assert (copier["copied_from"], copier["score"], other["score"]) == ("001", 0, 6)
    assert author["copied_from"] is None and not absent["handed_in"]
    page = Path("pages/002.html").read_text("utf-8").partition("<body")[2]
    assert "do not fit" in page and "001" not in page + copier["feedback"] and "<table" not in page
    assert "fits the numbers of 001" in repr(marks)
    assert "004" in repr(marks).partition("Handed in nothing")[2]
    assert "002,0,6,0,0,0,0,001," in Path("g.csv").read_text("utf-8")


@pytest.mark.usefixtures("few_trials")
def test_a_copied_matrix_is_found(nnctl):
    options = sets({"notation.form": "matrix", "exercise.ask": ["dW1", "dW2"]})
    values = students.work(config_of(set_for(nnctl, 3, *options)[0]))
    gradients = [[round(values[f"grad_w{n}"], 4) for n in each] for each in ([1, 2, 3, 4], [5, 6])]
    marked = marks_of("hw", [["student", "dW1", "dW2"], ["001", *gradients], ["002", *gradients]])
    assert [each["copied_from"] for each in marked] == [None, "001", None]


@pytest.mark.usefixtures("few_trials")
def test_a_misread_number_that_gives_another_variant_is_no_copy(nnctl):
    first, _ = set_for(nnctl, 2, *sets("exercise.vary=[targets]"))
    marked = marks_of("hw", [["student", *ASKED], ["002", *worked(first)]])
    assert marked[0]["copied_from"] is None and marked[0]["score"] > 0


def two_handouts(nnctl, monkeypatch, *inputs):
    """A class of two, whose handouts differ only in these inputs."""
    drawn = itertools.cycle(inputs)
    monkeypatch.setattr(drawing, "_inputs", lambda *_: [list(next(drawn))])
    variants = set_for(nnctl, 2, *sets("exercise.vary=[inputs]"))
    by_inputs = {tuple(config_of(each)["data"]["inputs"][0]): each for each in variants}
    return [by_inputs[each] for each in inputs]


@pytest.mark.usefixtures("few_trials")
@pytest.mark.parametrize(("other", "is_copy"), [(0.58, False), (0.93, False), (0.91, True)])
def test_handouts_one_number_apart_show_a_copy_unless_they_look_alike(
    nnctl, monkeypatch, other, is_copy
):
    own, source = two_handouts(nnctl, monkeypatch, (1.2, 0.53), (1.2, other))
    marked = marks_of("hw", [["student", *ASKED], [own["student"], *worked(source)]])
    assert marked[0]["copied_from"] == (source["student"] if is_copy else None)


@pytest.mark.usefixtures("few_trials")
def test_a_misreading_that_lands_beside_another_handout_is_no_copy(nnctl, monkeypatch):
    own, _ = two_handouts(nnctl, monkeypatch, (1.2, 0.53), (1.7, 0.53001))
    config = config_of(own)
    config["data"]["inputs"][0][0] = 1.7
    values = students.work(config)
    answers = [f"{values[name]:.4f}" for name in ASKED]
    marked = marks_of("hw", [["student", *ASKED], [own["student"], *answers]])
    assert marked[0]["copied_from"] is None and marked[0]["score"] > 0


def test_simulated_copiers_are_found_and_honest_students_never():
    found = copiers.rates(1, size=32)
    assert found["copiers"][0] == 1 and found["flagged"][0] == 0


@pytest.mark.parametrize(
    ("heading", "name"),
    [
        ("What is the updated w5?", "w5+"),
        ("2、更新后的w5（保留四位小数）", "w5+"),
        ("w5 after the update (4 d.p.)", "w5+"),
        ("Berechnen Sie w5+", "w5+"),
        ("Gradient of w5", "grad_w5"),
        ("y的误差项", "delta_y"),
        ("Net input to h1", "net_h1"),
        ("What is the output y?", "y"),
        ("Loss after the update", "loss_after"),
    ],
)
def test_a_headings_words_say_which_value_it_is(heading, name):
    (student,) = marks_of(HOMEWORK, [["id", heading], ["A", "0.5"]])
    assert [each["name"] for each in student["answers"]] == [name]


@pytest.mark.parametrize(
    "headings",
    [
        ["w5 (nuevo)", "y"],
        ["Change in w5", "y"],
        ["w5 before it is updated", "y"],
        ["w5+ or w6+", "y"],
        ["Q1: w5+", "Updated w5"],
        ["Response 1", "Response 2"],
    ],
)
def test_a_heading_in_doubt_stops_until_it_is_named(nnctl, headings):
    command = ["check", HOMEWORK, "--answers", hand_in([["id", *headings], ["A", 0.86875, 5.05]])]
    nnctl.refuses(*command, saying="--column")
    told = ["--column", f"{headings[0]}=w5+", "--column", f"{headings[1]}="]
    assert [each["name"] for each in nnctl.json(*command, *told)["answers"]] == ["w5+"]
    nnctl.refuses(*command, "--column", "Q9=w5+", saying="no column 'Q9'")


@pytest.mark.usefixtures("few_trials")
def test_an_asked_column_that_is_absent_stops_the_run(nnctl):
    (variant,) = set_for(nnctl, 1)
    sheet = hand_in([["student", "y", "delta_y", "w5", "w1+"], ["001", *worked(variant)]])
    command = ["check", "hw", "--answers", sheet]
    nnctl.refuses(*command, saying=["w5+", "--column"])
    assert nnctl.json(*command, "--column", "w5=w5+")["correct"]
    assert nnctl.json(*command, *sets("exercise.ask=[y,delta_y,w1+]"), "--column", "w5=")["correct"]


@pytest.mark.usefixtures("few_trials")
def test_the_ids_are_in_the_column_that_matches_the_roster(nnctl):
    a, b, c = map(worked, set_for(nnctl, 3))
    header = ["ID", "Completion time", "Your number", *ASKED]
    rows = [[1, "", "3.0", *c], [2, "", "1", *a], [3, "", "oo2", *b]]
    assert scores("hw", [header, *rows]) == {"003": 6, "001": 6, "002": 0}
    sheet = hand_in([["序号", "姓名", *ASKED], [1, "王五", *c], [2, "张三", *a]])
    nnctl.refuses("check", "hw", "--answers", sheet, saying="--id")
    sheet = hand_in([["Group", "Seat", *ASKED], [2, 3, *a], [1, 2, *b]])
    nnctl.refuses("check", "hw", "--answers", sheet, saying=["'Seat'", "--id"])


@pytest.mark.usefixtures("few_trials")
def test_a_form_may_know_students_by_another_column_of_the_class_list():
    write("c.csv", "学号,姓名,Email\n1,张三,a@example.org\n2,李四,b@example.org\n")
    _, second = library.exercise(TEMPLATE, "hw", students="c.csv").variants
    rows = [["ID", "Start time", "Email", *ASKED], [1, "", "B@example.org", *worked(second)]]
    assert scores("hw", rows, feedback="pages") == {"2": 6, "1": 0}
    page = Path("pages/2.html").read_text("utf-8")
    assert "2 李四" in page and "example.org" not in page


def test_the_latest_submission_counts_wherever_its_row_is(nnctl):
    header = ["Timestamp", "student", "w5+"]
    rows = [["2026-03-10 9:00", "A", 0.86875], ["2026-03-09 23:00", "A", 1.5]]
    assert scores(HOMEWORK, [header, *rows, ["2026-03-11 8:00", "A", ""]]) == {"A": 1}
    sheet = hand_in([header, ["1/2/2026 9:00", "A", 1], ["2/1/2026 9:00", "A", 2]])
    nnctl.refuses("check", HOMEWORK, "--answers", sheet, saying="how dates are read")
    sheet = hand_in([["section", "w5+"], ["N1", 1], ["N1", 2]])
    nnctl.refuses("check", HOMEWORK, "--answers", sheet, saying="--id")


def test_stray_quotes_swallow_nobody_and_a_cell_may_have_line_breaks(nnctl):
    sheet = write("s.csv", 'id,w5+,w1+\nA,"1,2\nB,1,2\nC,1,2"\n')
    nnctl.refuses("check", HOMEWORK, "--answers", sheet, saying=["line 2", "line 4"])
    assert scores(HOMEWORK, [["id", "w5+", "note"], ["A", "1 - 0.131\n= 0.869", "a"]]) == {"A": 1}


def test_the_gradebook_opens_in_excel_as_it_is():
    sheet = hand_in([["学号", "姓名", "note", "w5+"], ["007", "张三", "=1+1", 0.86875]])
    for name in ("g.csv", "g.xlsx") * 2:
        library.check(HOMEWORK, sheet, out=name)
    assert Path("g.csv").read_bytes().startswith("\ufeffstudent,姓名".encode())
    cells = openpyxl.load_workbook("g.xlsx").active[2][:4]
    assert [cell.value for cell in cells] == ["007", "张三", "=1+1", 1]
    assert [cell.data_type for cell in cells] == ["s", "s", "s", "n"]


@pytest.mark.usefixtures("few_trials", "blank_plots")
def test_a_command_replaces_only_its_own_kind_of_output(nnctl):
    (variant,) = set_for(nnctl, 1)
    sheet = hand_in([["student", *ASKED], ["001", *worked(variant)]])
    command = ["check", "hw", "--answers", sheet]
    openpyxl.Workbook().save("mine.xlsx")
    nnctl.ok("train", HOMEWORK, "--out", "m.nnctl")
    for _ in range(2):
        nnctl.ok(*command, "--feedback", "pages")
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    for folder in ("hw/handouts", "hw/keys"):
        nnctl.refuses(*command, "--feedback", folder, saying="not replaced")
    for file in ("hw/answers.csv", "in.csv", "mine.xlsx"):
        nnctl.refuses(*command, "--out", file, saying="not replaced")
    for page in (variant["handout"], "pages/001.html"):
        nnctl.refuses("report", "m.nnctl", "--out", page, saying="not replaced")
    assert {path: path.read_bytes() for path in Path().rglob("*.*")} == before
