"""The explain-step page, driven in a browser."""

import re
from pathlib import Path

import pytest
from browsing import DESKTOP, PHONE, fits_across, go_to, is_on_screen, step_until
from conftest import CONFIGS, HOMEWORK, WORKED, XOR, sets, write

import nnctl as library

STEPS = ".stage [role=status] .status"


@pytest.fixture
def explained(nnctl, visit):
    def explain(config, *options, **browser_options):
        write("step.html", nnctl.ok("explain-step", config, "--format", "html", *options).out)
        return visit("step.html", **browser_options)

    return explain


def lit(page, how):
    return set(page.locator(f".stage .{how}").evaluate_all("all => all.map(e => e.dataset.name)"))


def shown(page, name):
    """The numbers that can be seen on one part of the diagram."""
    texts = page.locator(f".stage [data-name={name}] :is(text, output):visible").all_text_contents()
    return [float(text.split()[-1]) for text in texts if text != name]


def test_each_line_lights_what_it_uses_and_values_appear_as_they_are_found(explained):
    page = explained(HOMEWORK)
    page.get_by_role("button", name="Next").click()
    assert page.inner_text(STEPS) == "Line 1 of 28: net_h1 = 1.25"
    assert (lit(page, "finds"), lit(page, "uses")) == ({"h1"}, {"x1", "x2", "w1", "w2"})
    names = ["x2", "w1", "h1", "h2", "loss"]
    assert [shown(page, name) for name in names] == [[0.5], [0.5], [1.25], [], []]
    go_to(page, "δ_h2")
    assert (lit(page, "finds"), lit(page, "uses")) == ({"h2"}, {"y", "w6", "h2"})
    assert (shown(page, "h2"), shown(page, "loss")) == ([3.8, 3.8, 1.05], [0.5513])
    page.keyboard.press("ArrowLeft")
    assert shown(page, "h2") == [3.8, 3.8]
    go_to(page, "w1⁺")
    assert (shown(page, "w1"), shown(page, "w2")) == ([0.5, 0.395], [1.5])
    assert page.locator("[aria-current=step]").last.text_content().endswith("0.395")
    page.keyboard.press("Escape")
    assert len(shown(page, "w2")) == 2 and not page.locator(".later, [aria-current]").count()


def test_the_units_carry_the_sample_of_the_current_line(nnctl, explained):
    values = nnctl.json("explain-step", XOR)["values"]
    page = explained(XOR)
    go_to(page, "h2[3]")
    assert shown(page, "h2") == pytest.approx([values["net_h2[3]"], values["h2[3]"]], rel=1e-3)
    assert shown(page, "x1") == [values["x1[3]"]] != [values["x1[1]"]]
    assert shown(page, "y") == []
    assert page.inner_text(".sample") == "The units show sample 3."
    # The printed caption speaks of the first sample.
    page.pdf()
    assert shown(page, "x1") == [values["x1[1]"]] and len(shown(page, "y")) == 3


@pytest.mark.parametrize(
    ("config", "options", "weight", "reached"),
    [
        (WORKED / "mazur.yaml", [], "w1", "w1 h1 w5 w7 y1 y2 loss"),
        (WORKED / "mazur.yaml", [], "w8", "w8 y2 loss"),
        (WORKED / "mazur.yaml", ["--of", "y2"], "w1", "w1 h1 w7 y2"),
        (WORKED / "mazur.yaml", ["--of", "y2"], "w5", ""),
        (CONFIGS / "iris.yaml", ["--weight", "w1"], "w33", "w33 y1 y2 y3 loss"),
        (CONFIGS / "perceptron.yaml", [], "w1", "w1 y1"),
    ],
)
def test_choosing_a_weight_shows_its_paths(explained, config, options, weight, reached):
    page = explained(config, *options)
    page.get_by_role("combobox").select_option(weight)
    assert (lit(page, "finds"), lit(page, "uses")) == ({weight}, set(reached.split()))


def test_a_weight_can_be_chosen_on_the_diagram(explained):
    page = explained(HOMEWORK)
    page.locator("[data-name=w3] text").first.click()
    assert page.inner_text(STEPS) == "The paths to the loss: w3 → h2 → y → L"


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE])
def test_the_diagram_and_the_line_are_both_in_view(explained, viewport):
    page = explained(XOR, viewport=viewport)
    for result in ("net_h1[1]", "δ_h4[1]", "∂L/∂w9"):
        go_to(page, result)
        line = page.locator("[aria-current]").first
        assert is_on_screen(page, line) and fits_across(page)
        for each in (line, page.locator(".finds :is(rect, text)").first):
            # Nothing covers it, and no window cuts it off.
            assert each.evaluate("""element => {
                const {x, y, width, height} = element.getBoundingClientRect();
                const hit = document.elementFromPoint(x + width / 2, y + height / 2);
                return (element.closest("g") ?? element).contains(hit);
            }""")


@pytest.mark.parametrize(
    ("config", "options"),
    [
        (HOMEWORK, ["--weight", "w1"]),
        (HOMEWORK, sets("training.optimizer=adam training.l2=0.1 notation.weights=from_to")),
        (HOMEWORK, sets("training.optimizer=adam notation.form=matrix")),
        (HOMEWORK, ["--weight", "W1[1,2]", *sets("notation.form=matrix")]),
        (CONFIGS / "mp-neuron.yaml", []),
        (WORKED / "shared-bias.yaml", []),
        (WORKED / "li-hang.yaml", []),
        (WORKED / "softmax.yaml", []),
    ],
)
def test_every_line_finds_a_part_and_the_last_leaves_nothing_unknown(explained, config, options):
    page = explained(config, *options)
    unlit = [status for status, finds in step_until(page) if not finds]
    assert page.get_by_role("button", name="Next").get_attribute("aria-disabled") == "true"
    assert [line for line in unlit if "slope" not in line] == []
    assert not page.locator(".unknown, .later").count()


def test_a_line_of_matrices_finds_a_whole_layer_even_in_a_large_batch(explained):
    options = sets("notation.form=matrix model.layers.0.units=2 training.batch_size=400")
    page = explained(CONFIGS / "circle.yaml", *options)
    page.keyboard.press("ArrowRight")
    assert lit(page, "finds") == {"h1", "h2"}
    assert lit(page, "uses") == {"x1", "x2", "w1", "w2", "w3", "w4", "b1", "b2"}
    assert [len(shown(page, name)) for name in ("h1", "h2")] == [1, 1]


def test_a_network_too_wide_to_draw_still_steps(explained):
    page = explained(CONFIGS / "sine.yaml", "--weight", "w1")
    page.keyboard.press("ArrowRight")
    assert page.inner_text(STEPS).startswith("Line 1 of") and not page.locator("svg").count()


def test_without_a_script_it_is_the_whole_key_with_no_dead_buttons(explained):
    page = explained(HOMEWORK, java_script_enabled=False)
    assert not page.locator(":is(button, select):visible").count()
    assert shown(page, "w1") == [0.5, 0.395]
    assert page.locator(".working:visible").count() == page.locator(".working").count() > 5


def test_names_stay_text(explained):
    name = "</script><b>长度"
    write("t.csv", f"{name},宽度,品种\n1,2,甲\n2,1,乙\n")
    config = {"title": name, "data": {"path": "t.csv", "target": "品种"}, "training": {}}
    page = explained(write("c.yaml", config | {"model": {"layers": [{}]}}))
    go_to(page, "y[2]")
    assert name in page.locator("[data-name=x1]").text_content() and not page.locator("b").count()


@pytest.mark.usefixtures("few_trials")
def test_handouts_and_notebooks_get_no_script(nnctl):
    write("students.csv", "id\na\n")
    nnctl.ok("exercise", CONFIGS / "exercise.yaml", "--students", "students.csv", "--out", "hw")
    pages = [path.read_text("utf-8") for path in Path("hw").glob("**/*.html")]
    pages.append(library.explain_step(HOMEWORK)._repr_html_())
    assert len(pages) >= 4
    assert not re.search("<script|<button|data-line", "".join(pages))


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE])
def test_no_line_of_the_homework_runs_out_of_its_box(explained, viewport):
    boxes = explained(HOMEWORK, viewport=viewport).locator(".working")
    assert set(boxes.evaluate_all("all => all.map(box => box.scrollWidth - box.clientWidth)")) == {
        0
    }
