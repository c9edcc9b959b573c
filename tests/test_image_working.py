"""A convolutional network's working, as a student reads it."""

import shutil
import subprocess

import pytest
from browsing import step_until
from conftest import CONFIGS, WORKED

import nnctl as library

PADDED = {
    "data": {"image": [1, 7, 7], "inputs": [list(range(1, 50))], "upstream": [[1] * 16]},
    "model": {"layers": [{"type": "conv", "filters": 1, "size": 3, "stride": 2, "padding": 1}]},
    "training": {},
}
NORMALISED = {
    "data": {"image": [1, 1, 2], "inputs": [[1, 3], [1, 3]], "targets": [[1, 0], [0, 0]]},
    "model": {"layers": [{"type": "residual", "layers": [{"type": "batch_norm"}]}]},
    "training": {},
}


def text_of(config, **options):
    return " ".join(library.explain_step(config, **options).render().split())


def test_padding_is_drawn_and_the_input_keeps_its_places():
    text = text_of(PADDED)
    assert "A0 · 1 2 3 4 5 6 7 ·" in text
    assert " 2 0 8 9 10 11 12 13 14 0 " in text
    assert "cross-correlation" in text
    assert "true convolution" in text_of(PADDED, overrides={"model.layers.0.flip": True})


def test_each_maximum_says_where_its_gradient_goes():
    text = text_of(WORKED / "liu-max-pool-backward.yaml")
    assert "A1[2,2] A0[4,3] = 1 dA1[2,2] = 6 dA0[4,3]" in text
    assert "nothing to update" in text
    assert "η" not in text
    tied = text_of(WORKED / "liu-max-pool-backward.yaml", overrides={"data.inputs": [[1] * 16]})
    assert "A1[2,2] A0[3,3] = 1" in tied


def test_batch_normalisation_is_printed_in_its_own_letters_and_typed_either_way():
    text = text_of(NORMALISED)
    assert "x̂1.1[1,1] = (A0[1,1] - μ1.1[1])/√(σ²1.1[1] + ε)" in text
    assert "running" not in text
    values = library.explain_step(NORMALISED).values
    assert values["σ²1.1[1]"] == values["var1.1[1]"] == 1
    assert values["dγ1.1"] == values["dgamma1.1"]


def test_of_refuses_a_normalised_batch_even_when_its_samples_are_alike():
    with pytest.raises(library.UserError, match="depend on the others"):
        library.explain_step(NORMALISED, of="A1[1,1]")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_batch_normalisation_is_typeset(tmp_path):
    source = library.explain_step(NORMALISED).render("latex")
    assert r"\hat{x}" in source
    assert r"\glyph{̂}" not in source
    (tmp_path / "key.tex").write_text(source, "utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=batchmode", "key.tex"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)


def opened(visit, tmp_path, config):
    path = tmp_path / "step.html"
    path.write_text(library.explain_step(config).render("html"), "utf-8")
    return visit(path)


def lit(page, label, role="uses"):
    grid = page.locator(f".planes table:visible:has(caption:text-is('{label}'))")
    return " ".join(grid.locator(f"td.{role}").all_inner_texts())


def test_the_window_slides_over_the_padded_input(visit, tmp_path):
    page = opened(visit, tmp_path, PADDED)
    assert page.locator("[data-passing]:visible").count() == 0
    windows = []
    for _ in range(16):
        page.keyboard.press("ArrowRight")
        windows.append(lit(page, "A0"))
        assert page.locator(".planes .pending:visible").count() == 16 - len(windows)
    assert windows[:2] == ["0 0 0 0 1 2 0 8 9", "0 0 0 2 3 4 9 10 11"]
    assert windows[5] == "9 10 11 16 17 18 23 24 25"
    assert windows[15] == "41 42 0 48 49 0 0 0 0"


def test_a_weights_gradient_lights_the_cells_that_it_sums_over(visit, tmp_path):
    page = opened(visit, tmp_path, CONFIGS / "convolution.yaml")
    step_until(page, "dW1[2,2]")
    assert lit(page, "A0") == "1 3 1 0 1 0 1 0 2"
    assert lit(page, "dW1", "finds") == "-0.48"
