"""Chinese: the catalogue, how the language is chosen, and what is printed in it."""

import ast
import html
import io
import re
import shutil
import subprocess
import unicodedata
from pathlib import Path
from string import Formatter

import pytest
from browsing import DESKTOP, PHONE, fits_across
from conftest import CONFIGS, DATASETS, HOMEWORK, ROOT, XOR, sets, write

import nnctl as library
from nnctl.cli.app import COMMANDS, all_help_templates
from nnctl.config.reference import all_keys, choices
from nnctl.locale import update
from nnctl.render.plots import figures as plots
from nnctl.render.text.wrapping import wrap

ZH = ("--lang", "zh")
UPDATE = "run: python -m nnctl.locale.update"
HAN = "[\u4e00-\u9fff]"
MESSAGES = [message for message in update.read_catalogue("zh") if message.id]


def forms(text):
    return (text,) if isinstance(text, str) else tuple(text)


def templates_in_source():
    """Found without Babel, so that a template which it overlooks is noticed."""
    yield from map(forms, all_help_templates())
    for path in (ROOT / "nnctl").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            name = isinstance(node, ast.Call) and getattr(node.func, "id", "")
            if name in ("phrase", "deferred", "plural"):
                templates = node.args[1:3] if name == "plural" else node.args[:1]
                if all(isinstance(each, ast.Constant) for each in templates):
                    yield tuple(each.value for each in templates)


def fields(template):
    return {(name, spec) for _, name, spec, _ in Formatter().parse(template) if name is not None}


def test_the_catalogue_has_the_messages_of_the_source_and_no_others():
    assert {forms(message.id) for message in MESSAGES} == set(templates_in_source()), UPDATE


def test_every_message_is_translated_and_none_is_fuzzy():
    assert [each.id for each in MESSAGES if each.fuzzy or not all(forms(each.string))] == []


def test_a_translation_has_the_fields_of_its_message():
    for message in MESSAGES:
        assert fields(forms(message.string)[0]) == fields(forms(message.id)[-1]), message.id


def test_the_compiled_catalogue_is_up_to_date():
    from gettext import GNUTranslations

    with update.po_file("zh").with_suffix(".mo").open("rb") as file:
        compiled = GNUTranslations(file)
    for message in MESSAGES:
        if message.pluralizable:
            assert compiled.ngettext(*message.id, 2) == message.string[0], UPDATE
        else:
            assert compiled.gettext(message.id) == message.string, UPDATE


def in_chinese(config, name="zh.yaml"):
    return write(name, "language: zh\n" + config.read_text())


def test_the_option_beats_the_config_and_the_locale_counts_for_nothing(nnctl, monkeypatch):
    for variable in ("LANG", "LANGUAGE", "LC_ALL"):
        monkeypatch.setenv(variable, "zh_CN.UTF-8")
    config = in_chinese(HOMEWORK)
    assert "前向传播" in nnctl.ok("explain-step", HOMEWORK, *ZH).out
    assert "前向传播" in nnctl.ok(*ZH, "explain-step", HOMEWORK).out
    assert "前向传播" in nnctl.ok("explain-step", config).out
    assert "Forward pass" in nnctl.ok("explain-step", HOMEWORK).out
    assert "Forward pass" in nnctl.ok("explain-step", config, "--lang", "en").out
    assert "Forward pass" in nnctl.ok("--lang", "en", "explain-step", config).out


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_takes_the_option(nnctl, command):
    assert "--lang" in nnctl.ok(command, "--help").out


def test_a_result_keeps_its_language_and_a_call_leaves_none_behind():
    chinese = library.explain_step(in_chinese(HOMEWORK))
    english = library.explain_step(HOMEWORK)
    with library.language("zh"):
        marks = library.check(HOMEWORK, {"y": "1"})
        session = library.practice(HOMEWORK)
        assert "Forward pass" in english.render()
    assert "前向传播" in repr(chinese)
    assert 'lang="zh-Hans"' in chinese._repr_html_()
    assert "有误" in marks.to_dict()["feedback"]
    assert "有误" in marks.render("csv")
    assert "正确" in session.answer("1.25").render()
    assert "Forward pass" in library.explain_step(HOMEWORK).render()


def test_an_error_keeps_its_language_and_leaves_none_behind():
    with pytest.raises(library.UserError) as raised:
        library.train({"language": "zh", "modle": 1})
    assert "未知的配置项 'modle'。是不是想写 'model'？" in str(raised.value)
    with pytest.raises(library.UserError, match="there is no language 'fr'"):
        library.language("fr")


def test_a_model_keeps_its_configs_language_which_may_change_for_a_resumed_run(nnctl):
    short = sets("training.epochs=5 expect=[]")
    nnctl.ok("train", in_chinese(XOR), *short, "--out", "m.safetensors")
    assert "共训练了 5 轮" in nnctl.ok("inspect", "m.safetensors").out
    assert "共训练了 5 轮" in library.load("m.safetensors").inspect().render()
    assert "for 5 epochs" in nnctl.ok("inspect", "m.safetensors", "--lang", "en").out
    longer = sets("training.epochs=9 expect=[]")
    assert "for 9 epochs" in nnctl.ok("train", XOR, *longer, "--resume", "m.safetensors").out


def test_a_configs_run_is_still_found_when_its_language_changes(nnctl):
    nnctl.ok("train", write("xor.yaml", XOR.read_text()))
    assert "使用最近一次" in nnctl.ok("predict", in_chinese(XOR, "xor.yaml")).err


def test_what_programs_read_is_the_same(nnctl):
    assert nnctl.json("explain-step", HOMEWORK, *ZH) == nnctl.json("explain-step", HOMEWORK)
    arguments = ("check", HOMEWORK, "y=5.05", "w5+=1.13125")
    english, chinese = nnctl.json(*arguments, code=1), nnctl.json(*arguments, *ZH, code=1)
    assert list(chinese) == list(english)
    assert [each["verdict"] for each in chinese["answers"]] == ["right", "wrong"]
    for arguments in (("check", HOMEWORK, "y=1"), ("predict", HOMEWORK)):
        english, chinese = (nnctl(*arguments, "--format", "csv", *each) for each in ((), ZH))
        assert chinese.out.splitlines()[0] == english.out.splitlines()[0]
        assert chinese.code == english.code


# Names of values, metrics, functions, commands and formats, which are the same in any language.
NAMES = """
net out theta delta grad loss after rest slope down sum rowsum colsum exp max sqrt miss logsumexp
accuracy balanced auc average precision recall rmse mae gradient ratio prediction output mistakes
margin utf nnctl yaml json csv html svg png roc shapley hebb train init example true false
"""


def words(text):
    return set(re.findall("[a-z]{3,}", text.lower()))


def assert_chinese(text, *own_files):
    """No English but names, keys, options, paths and the words of the user's own files."""
    assert re.search(HAN, text)
    assert not re.search(f"[。；，、] +{HAN}|{HAN}[,.;] ", text)
    known = words(NAMES)
    for name, node in all_keys():
        known |= words(" ".join([name, *choices(node)]))
    for file in own_files:
        known |= words(Path(file).stem + " " + re.sub("#.*", "", Path(file).read_text()))
    assert words(re.sub(r"--[a-z]+|[\w.-]*/[\w./-]+|（[a-z_]+）", "", text)) - known == set()


def page_text(path):
    page = Path(path).read_text()
    assert '<html lang="zh-Hans">' in page
    page = re.sub(r"<(script|style).*?</\1>", "", page, flags=re.DOTALL)
    labels = re.findall('(?:aria-label|title|alt)="([^"]*)"', page)
    return html.unescape("\n".join([re.sub("<[^>]*>", "\n", page), *labels]))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("homework", "--weight w1"),
        ("homework", "--of y"),
        ("homework", "--set notation.form=matrix --set training.optimizer=adam"),
        ("xor", "--set training.momentum=0.9 --set training.optimizer=sgd"),
        ("perceptron", "--step 1-4"),
        ("hebb", ""),
        ("mp-neuron", ""),
        ("penguins", "--set training.batch_size=1"),
    ],
)
def test_an_explanation_has_no_english(nnctl, name, options):
    config = CONFIGS / f"{name}.yaml"
    arguments = ("explain-step", config, *options.split(), *ZH)
    own = (config, DATASETS / "penguins.csv")
    result = nnctl.ok(*arguments)
    assert_chinese(result.out + result.err, *own)
    assert_chinese(
        page_text(write("page.html", nnctl.ok(*arguments, "--format", "html").out)), *own
    )


@pytest.mark.usefixtures("few_trials")
def test_an_exercise_and_its_marks_have_no_english(nnctl):
    config = CONFIGS / "exercise.yaml"
    assert_chinese(nnctl.ok("exercise", config, "--count", 2, "--out", "hw", *ZH).out)
    write("sheet.csv", "学号,y,delta_y,w5+,w1+\n001,9,?,,0.1\n")
    # The variants carry the language.
    marks = nnctl("check", "hw", "--answers", "sheet.csv", "--feedback", "hw/feedback")
    assert_chinese(marks.out + marks.err, config)
    pages = list(Path("hw").rglob("*.html"))
    assert len(pages) == 7
    for page in pages:
        assert_chinese(page_text(page), config)


def test_marks_and_practice_have_no_english(nnctl, monkeypatch):
    assert_chinese(nnctl("check", HOMEWORK, "w5+=1.13125", "w1+=0.40878", "y=7", *ZH).out)
    monkeypatch.setattr("sys.stdin", io.StringIO("1.25\nx\n9\n9\n9\n9\nq\n"))
    assert_chinese(nnctl("practice", HOMEWORK, *ZH).out)


@pytest.mark.parametrize("name", ["penguins", "sine"])
def test_a_model_has_no_english(nnctl, name):
    config, table = CONFIGS / f"{name}.yaml", DATASETS / f"{name}.csv"
    model = "runs/model.safetensors"
    for arguments in (
        ("train", config, *sets("language=zh training.epochs=5"), "--out", model),
        ("describe", table, *ZH),
        ("evaluate", model, table, "--importance"),
        ("predict", model, "--why"),
        ("inspect", model),
        ("report", model, "--out", "runs/report.html"),
    ):
        result = nnctl(*arguments)
        assert result.code in (0, 1)
        assert_chinese(result.out + result.err, config, table)
    assert_chinese(page_text("runs/report.html"), config, table)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "data: {inputs: [[1]]}\nmodel: {}",
        "data: {inputs: [[1]]}\nmodel: {layers: [{units: 0, activation: rulu}]}\nseed: x",
        "data: {inputs: [[1, 2]]}\nmodel: {layers: [{weights: [[1, 2, 3]]}]}",
        "data: {path: lost.csv}\nmodel: {layers: [{weights: [1]}]}",
        "seed: 1\nseed: 2",
        "data: [1, 2\nmodel: 3",
        "data: {seed: 1\n",
        "data: seed: 1",
        "data:\n\tseed: 1",
        "data:\n    seed: 1\n  model: 2",
        "data：1\nseed: 1",
        "title: 'open",
    ],
)
def test_a_configs_own_errors_have_no_english(nnctl, text):
    config = write("c.yaml", f"language: zh\n{text}\n")
    assert_chinese(nnctl.refuses("explain-step", config, saying="错误："), config)


def test_other_errors_are_in_chinese(nnctl):
    for arguments in (
        ("explain-step", "x.yaml"),
        ("explain-step", HOMEWORK, "--step", "0"),
        ("check", HOMEWORK, "y=x"),
        ("check", HOMEWORK, "w9+=1"),
    ):
        assert_chinese(nnctl.refuses(*arguments, *ZH, saying="错误："))


@pytest.mark.parametrize(
    ("line", "saying"),
    [
        ("train", "缺少 CONFIG"),
        ("train x --jobs 0", ["--jobs 不能取这个值", "不能小于 1"]),
        ("train x --jobs 1.5", "整数"),
        ("train x --format q", "'table', 'json'"),
        ("train x --outt", ["没有 --outt 这个选项", "是不是想写 --out"]),
        ("train x --out", "--out 后面缺少"),
        ("train x y", "多余的参数 y"),
        ("trai", ["没有 trai 这个命令", "是不是想写 train"]),
        ("", "缺少命令"),
    ],
)
def test_a_mistyped_line_is_described_in_chinese_alone(nnctl, line, saying):
    said = nnctl.refuses(*ZH, *line.split(), saying=saying)
    assert words(said) <= words(line + " nnctl config train table json out")


@pytest.mark.parametrize("command", ["", *COMMANDS])
def test_help_has_no_english(nnctl, command):
    text = nnctl.ok(*command.split(), "--help", *ZH).out
    assert text.startswith("用法：")
    assert all(cells(line) <= 100 for line in text.splitlines())
    # Names that are typed stand alone. English has two words in a row.
    prose = re.sub(r"nnctl .*?(\n\n|$)|^  \S+( \S+)?  ", "", text, flags=re.DOTALL | re.MULTILINE)
    assert not re.findall(r"[A-Za-z][a-z]+ [a-z]{2,}|default|required|[A-Z][a-z]+:", prose)


@pytest.mark.parametrize(
    ("line", "start"),
    [
        ("--lang zh train -h", "用法"),
        ("train --lang=ZH -h", "用法"),
        ("train -h --set language=zh", "用法"),
        ("train zh.yaml -h", "用法"),
        ("train zh.yaml -h --lang en", "Usage"),
        ("train lost.yaml -h", "Usage"),
    ],
)
def test_help_follows_the_language_however_it_is_chosen(nnctl, line, start):
    in_chinese(XOR)
    assert nnctl.ok(*line.split()).out.startswith(start)


def cells(text):
    return sum(2 if unicodedata.east_asian_width(each) in "WF" else 1 for each in text)


def test_kinds_of_layer_and_conventions_have_chinese_names(nnctl):
    text = nnctl.ok("explain-step", CONFIGS / "convolution.yaml", *ZH).out
    assert "最大池化" in text and "平方误差" in text
    assert not words(text) & {"conv", "pool", "flatten", "dense", "mse", "half"}


def test_a_table_lines_up(nnctl):
    table = nnctl("check", HOMEWORK, "y=5.05", "w5+=7", "w1+=0.4", *ZH).out.split("\n\n")[0]
    assert "正确" in table
    assert len({cells(line) for line in table.splitlines()}) == 1


@pytest.mark.parametrize("width", range(20, 30))
def test_a_paragraph_fills_its_lines_and_keeps_marks_with_their_words(width):
    text = "网络结构为 2-2-1（relu），共 6 个参数。采用梯度下降，学习率（步长）不变。" * 3
    lines = wrap(text, width).splitlines()
    assert "".join(lines).replace(" ", "") == text.replace(" ", "")
    assert all(width - 11 < cells(line) <= width for line in lines[:-1])
    assert not any(line[0] in "，。）" or line[-1] == "（" for line in lines)


def test_a_formula_in_a_paragraph_stays_whole(nnctl):
    assert "½Σ(y - t)²。" in nnctl.ok("explain-step", HOMEWORK, *ZH).out


def has_chinese_font():
    lister = shutil.which("fc-list")
    return lister and b"Noto Sans CJK" in subprocess.run([lister], capture_output=True).stdout


needs_font = pytest.mark.skipif(not has_chinese_font(), reason="needs Noto Sans CJK")


@needs_font
@pytest.mark.skipif(not shutil.which("xelatex"), reason="needs xelatex")
def test_latex_has_every_glyph_and_stays_within_the_margins(nnctl):
    options = sets("notation.form=matrix training.optimizer=adam title=" + "很长的标题" * 20)
    write("step.tex", nnctl.ok("explain-step", HOMEWORK, *options, "--format", "latex", *ZH).out)
    subprocess.run(["xelatex", "-halt-on-error", "step.tex"], capture_output=True, check=True)
    log = Path("step.log").read_text(errors="replace")
    assert "Missing character" not in log
    assert "Overfull" not in log


@needs_font
@pytest.mark.usefixtures("blank_plots")
def test_pictures_are_drawn_as_png(nnctl):
    nnctl.ok("report", HOMEWORK, "--out", "r.html", "--pictures", "png", *ZH)
    assert list(Path().glob("*.png"))
    assert not list(Path().glob("*.svg"))


@pytest.mark.usefixtures("blank_plots")
def test_without_a_font_a_picture_is_an_svg_and_the_user_is_told(nnctl, monkeypatch):
    monkeypatch.setattr(plots, "_CJK_FONTS", ())
    result = nnctl.ok("report", HOMEWORK, "--out", "r.html", "--pictures", "png", *ZH)
    assert "保存为 SVG" in result.err
    assert any(re.search(HAN, path.read_text()) for path in Path().glob("*.svg"))


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE])
def test_the_page_steps_in_chinese(nnctl, visit, viewport):
    write("step.html", nnctl.ok("explain-step", HOMEWORK, "--format", "html", *ZH).out)
    page = visit("step.html", viewport)
    page.get_by_role("button", name="下一行").click()
    assert page.get_by_text(re.compile("第 1/")).is_visible()
    assert fits_across(page)
