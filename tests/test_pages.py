"""Pages stay readable on a phone, and their pictures agree with their text."""

import re
from pathlib import Path

import pytest
from browsing import DESKTOP, fits_across
from conftest import CONFIGS, HOMEWORK, XOR, write

import nnctl as library

PHONE = {"width": 390, "height": 844}
MATRIX = ["notation.form=matrix"]
CONVOLUTION = CONFIGS / "convolution.yaml"
CUT_OFF = """[...document.querySelectorAll(".working, .scroll")]
    .filter(box => box.scrollWidth > box.clientWidth + 1).map(box => box.textContent)"""
# Each piece of a formula is to the right of the one before it, or else below it.
OUT_OF_ORDER = """[...document.querySelectorAll(".working")].flatMap(working => {
    const pieces = [...working.querySelectorAll("math")].filter(each => each.checkVisibility());
    return pieces.slice(1).filter((piece, index) => {
        const [a, b] = [pieces[index], piece].map(each => each.getBoundingClientRect());
        return b.top < a.bottom - 1 && !(b.left >= a.right - 1 && b.bottom > a.top);
    }).map(piece => piece.textContent);
})"""
IS_IN_VIEW = """() => {
    const line = [...document.querySelectorAll("[aria-current]")][0].getBoundingClientRect();
    const stage = document.querySelector(".stage").getBoundingClientRect();
    const controls = document.querySelector(".controls").getBoundingClientRect();
    return line.bottom < controls.top && (line.top >= stage.bottom - 1 || line.right <= stage.left);
}"""


def html(config, overrides=(), **options):
    return library.explain_step(config, overrides=overrides, **options).render("html")


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE])
@pytest.mark.parametrize(("config", "overrides"), [(XOR, MATRIX), (CONVOLUTION, [])])
def test_next_stays_under_the_pointer_and_the_line_in_view(visit, viewport, config, overrides):
    page = visit(write("step.html", html(config, overrides)), viewport)
    box = page.get_by_role("button", name="Next").bounding_box()
    for _ in range(15):
        page.mouse.click(box["x"] + 3, box["y"] + 3)
        assert page.evaluate(IS_IN_VIEW)
    assert page.inner_text(".status").startswith("Line 15 of")


@pytest.mark.parametrize(
    ("config", "overrides", "options"),
    [
        (HOMEWORK, ["training.optimizer=adam"], {}),
        (XOR, [], {"weight": "w1"}),
        (XOR, MATRIX, {}),
        (CONVOLUTION, ["language=zh"], {}),
        (CONFIGS / "adaline.yaml", [], {"step": "1-4"}),
    ],
)
def test_a_phone_shows_everything_in_order(visit, config, overrides, options):
    page = visit(write("step.html", html(config, overrides, **options)), PHONE)
    for _ in ("whole", "stepping"):
        assert fits_across(page)
        assert page.evaluate(CUT_OFF) == []
        assert page.evaluate(OUT_OF_ORDER) == []
        page.keyboard.press("ArrowRight")


def labels(page):
    return re.findall("<text[^>]*>([^<]*)</text>", page)


def test_the_diagram_has_the_workings_sign():
    assert "δ = -1.05" in labels(html(HOMEWORK, ["notation.delta=negative"]))
    page = html(HOMEWORK, ["notation.delta=negative", *MATRIX])
    assert "dZ = 1.05" in labels(page) and "-1.05" not in page


@pytest.mark.parametrize(
    ("digits", "weight"), [(None, "→ 0.8688"), (2, "→ 0.87"), (6, "→ 0.86875")]
)
def test_the_diagram_has_the_digits_that_were_asked_for(digits, weight):
    explanation = library.explain_step(HOMEWORK, digits=digits)
    assert weight in labels(explanation.render("html"))
    assert re.search(rf"{weight}\b", explanation.render("markdown"))
    assert weight in labels(html(HOMEWORK, MATRIX, digits=digits))


def test_a_graph_has_the_digits_that_were_asked_for():
    config = {"graph": {"given": {"x": 3}, "formulas": {"f": "1/x"}}}
    assert "f = 0.333333" in labels(html(config, digits=6))
    assert "×(-0.11)" in labels(html(config, digits=2))


def test_a_range_of_steps_fits_the_terminal_and_loses_no_column(nnctl):
    text = nnctl.ok("explain-step", XOR, "--step", "1-3").out
    assert max(map(len, text.splitlines())) <= 80
    assert {f"w{number}+" for number in range(1, 13)} <= set(text.split())


def report(nnctl, config, settings):
    model = library.train(config, overrides=settings.split(), save="m.safetensors")
    nnctl.ok("report", "m.safetensors", "--out", "r.html")
    return model, Path("r.html").read_text()


@pytest.mark.usefixtures("blank_plots")
def test_the_gradients_caption_ties_the_picture_to_the_table(nnctl):
    model, page = report(nnctl, XOR, "training.epochs=5 expect=[]")
    ratio = model.to_dict()["metrics"]["train"]["gradient_ratio"]
    assert float(re.search(r"gradient is (\S+) times", page)[1]) == pytest.approx(ratio, rel=1e-3)
    assert "single batches" in page and "member" not in page


@pytest.mark.usefixtures("blank_plots")
def test_an_ensembles_captions_say_whose_figures_they_are(nnctl):
    settings = "training.epochs=2 model.ensemble=2 expect=[]"
    _, page = report(nnctl, CONFIGS / "iris.yaml", settings)
    for words in ("mean of the members", "By layer it is member 1", "member 1 alone"):
        assert words in page
