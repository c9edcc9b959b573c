"""The report's animation of training, driven in a browser."""

import base64
import io
import json
import re
from pathlib import Path

import numpy as np
import pytest
from browsing import PHONE, fits_across
from conftest import CONFIGS, XOR, sets, write
from matplotlib.colors import to_rgb
from PIL import Image

import nnctl as library
from nnctl.render.palette import PALETTE

CLASSES = ["山鸢尾", "变色鸢尾", "</script><b>维"]
MOST_BYTES = 3_000_000


def table(layers, target=None, rows=90, ensemble=1, **training):
    places = np.random.default_rng(0).uniform(-1, 1, (rows, 2)).round(3)
    target = target or (lambda a, b: CLASSES[0 if b > 0.3 else 1 + int(a > 0)])
    write("t.csv", "长度,宽度,y\n" + "".join(f"{a},{b},{target(a, b)}\n" for a, b in places))
    config = {
        "data": {"path": "t.csv", "target": "y", "validation": 0.2},
        "model": {"layers": layers, "ensemble": ensemble},
        "training": {"epochs": 30, "optimizer": "adam", "learning_rate": 0.05} | training,
    }
    return write("c.yaml", config)


def reported(nnctl, config=None, *options):
    if config:
        nnctl.ok("train", config, "--out", "m", "--set", "expect=[]", *options)
    nnctl.ok("report", "m", "--out", "r.html")
    return Path("r.html").read_text("utf-8")


def status(page):
    return page.inner_text(".animation .bar b")


def weights_on(page):
    pairs = [text.split(" = ") for text in page.locator(".weights li").all_inner_texts()]
    return {name: float(value) for name, value in pairs}


def pixels(locator):
    content = base64.b64decode(locator.get_attribute("href").partition(",")[2])
    return np.array(Image.open(io.BytesIO(content)).convert("RGB")) / 255


@pytest.mark.usefixtures("blank_plots")
def test_a_frame_is_the_model_that_a_shorter_run_ends_with(nnctl, visit):
    options = sets("training.batch_size=2 training.epochs=40")
    reported(nnctl, XOR, *options)
    page = visit("r.html")
    page.get_by_role("slider").fill("7")
    assert status(page) == "After epoch 7"
    # Two steps make an epoch, so step 15 starts from the weights after epoch 7.
    values = nnctl.json("explain-step", XOR, *options, "--step", 15)["values"]
    weights = weights_on(page)
    assert len(weights) == 17
    assert weights == pytest.approx({name: values[name] for name in weights}, rel=1e-3)

    shorter = nnctl.json("train", XOR, *options, *sets("training.epochs=7 expect=[]"))
    loss = float(page.inner_text(".animation .bar .quiet").split()[-1])
    assert loss == pytest.approx(shorter["metrics"]["train"]["loss"], rel=1e-3)
    assert page.get_attribute(".marker", "d").startswith(f"M{300 * 7 / 40} ")

    # XOR's plane runs from −0.3 to 1.3, and a picture's first row is its top.
    x1, x2 = np.meshgrid(np.linspace(-0.27, 1.27, 24), np.linspace(1.27, -0.27, 24))
    h2 = np.tanh(weights["w3"] * x1 + weights["w4"] * x2 + weights["b2"])
    tile = pixels(page.locator(".animation [data-name=h2] image"))
    blueness = tile[..., 2] - tile[..., 0]
    assert np.corrcoef(blueness.ravel(), h2.ravel())[0, 1] > 0.98


@pytest.mark.usefixtures("blank_plots")
def test_everything_moves_together_by_key_and_by_the_play_button(nnctl, visit):
    reported(nnctl, table([{"units": 3, "activation": "tanh"}, {}]))
    page = visit("r.html", PHONE, own_window=True)
    page.clock.install()

    def look():
        parts = [".answer svg svg", ".learning", ".animation [data-name=h1]", ".wire", ".weights"]
        return [page.locator(part).first.evaluate("e => e.outerHTML") for part in parts]

    at_end = look()
    page.get_by_role("slider").press("Home")
    assert status(page) == "Before training"
    assert all(first != last for first, last in zip(look(), at_end, strict=True))
    page.keyboard.press("ArrowRight")
    assert page.get_by_role("slider").get_attribute("aria-valuetext").startswith("After epoch 1 ")
    page.get_by_role("button", name="Play").click()
    assert page.inner_text(".animation button") == "Pause"
    page.clock.run_for(10_000)
    assert (look(), page.inner_text(".animation button")) == (at_end, "Play")
    assert page.locator(".answer li").all_inner_texts() == sorted(CLASSES)
    assert fits_across(page)

    still = visit("r.html", java_script_enabled=False)
    assert (status(still), weights_on(still)) == ("After epoch 30", weights_on(page))
    assert not still.locator(":is(button, input):visible").count()


@pytest.mark.usefixtures("blank_plots")
def test_the_last_regions_are_the_saved_ensembles_predictions(nnctl, visit):
    reported(nnctl, table([{"units": 4, "activation": "relu"}, {}], ensemble=3, epochs=3))
    page = visit("r.html")
    image = pixels(page.locator(".answer image"))
    tints = 0.8 + 0.2 * np.array([to_rgb(colour) for colour in PALETTE[:3]])
    drawn = np.abs(image[:, :, None] - tints).sum(-1).argmin(-1)

    def along(ticks, attribute, length):
        """What the axis's own labels say is at the middle of each pixel."""
        places = [float(tick.get_attribute(attribute)) for tick in ticks]
        line = np.polyfit(places, [float(tick.text_content()) for tick in ticks], 1)
        return np.polyval(line, (np.arange(len(image)) + 0.5) * length / len(image))

    x = along(page.locator(".answer text[y='285']").all(), "x", 300)
    y = along(page.locator(".answer text[text-anchor=end]").all(), "y", 270)
    write("grid.csv", "长度,宽度\n" + "".join(f"{a},{b}\n" for b in y[::4] for a in x[::4]))
    predicted = library.load("m").predict("grid.csv")
    assert len(set(predicted)) == 3
    assert np.mean(np.array(sorted(CLASSES))[drawn[::4, ::4].ravel()] == predicted) > 0.995


def frames_of(page):
    return json.loads(re.search(r'id="frames">(.*?)</script>', page)[1])


@pytest.mark.usefixtures("blank_plots")
def test_early_stopping_ends_on_the_best_epoch(nnctl):
    config = table([{"units": 3}, {}], lambda a, b: a * b, epochs=50, patience=3, learning_rate=0.3)
    frames = frames_of(reported(nnctl, config))
    *_, stopped, saved = frames
    best = int(saved["status"][0].removeprefix("As saved, from the best epoch, "))
    assert stopped["status"][0] == f"After epoch {best + 3}"
    assert saved["answer"] == frames[best]["answer"] != stopped["answer"]


@pytest.mark.parametrize("name", ["perceptron", "hebb", "adaline", "sine"])
@pytest.mark.usefixtures("blank_plots")
def test_each_kind_of_learner_has_an_animation(nnctl, visit, name):
    reported(nnctl, CONFIGS / f"{name}.yaml", *sets("training.epochs=3"))
    page = visit("r.html")
    last = page.inner_html(".answer")
    page.get_by_role("slider").press("Home")
    assert page.inner_html(".answer") != last and "NaN" not in last


@pytest.mark.parametrize(("rate", "is_replayed"), [(0.05, True), (0.04, False)])
@pytest.mark.usefixtures("blank_plots")
def test_a_resumed_run_is_shown_only_if_it_can_be_replayed(nnctl, rate, is_replayed):
    nnctl.ok("train", table([{}], epochs=5), "--out", "first")
    page = reported(nnctl, table([{}], epochs=9, learning_rate=rate), "--resume", "first")
    assert ("<script" in page) == is_replayed
    assert ("does not end at this model" in page) != is_replayed


@pytest.mark.usefixtures("blank_plots")
def test_changed_data_leaves_the_animation_out(nnctl):
    nnctl.ok("train", table([{}]), "--out", "m")
    table([{}], rows=91)
    page = reported(nnctl)
    assert "<script" not in page and "The animation is left out" in page and "has changed" in page


@pytest.mark.parametrize(
    ("limit", "count"), [("PARAMETERS", 17), ("LAYER_UPDATES", 10), ("PRODUCTS", 340)]
)
@pytest.mark.usefixtures("blank_plots")
def test_a_run_past_a_limit_is_not_replayed(nnctl, monkeypatch, limit, count):
    monkeypatch.setattr(f"nnctl.training.replay.MOST_{limit}", count - 1)
    page = reported(nnctl, XOR, *sets("training.epochs=5"))
    assert "<script" not in page
    assert re.search(f"{count}( parameters)?, and the limit is {count - 1}", page)


@pytest.mark.usefixtures("blank_plots")
def test_frames_give_way_where_the_other_pictures_leave_little_room(nnctl, monkeypatch):
    whole = reported(nnctl, XOR, *sets("training.epochs=30"))
    room = len(whole.encode()) - 50_000
    monkeypatch.setattr("nnctl.render.html.page.MOST_REPORT_BYTES", room)
    page = reported(nnctl)
    assert len(page.encode()) <= room
    first, *between, last = frames_of(page)
    assert between and (first, last) == (frames_of(whole)[0], frames_of(whole)[-1])


@pytest.mark.parametrize(
    ("layers", "epochs"),
    [
        ([{"units": 16, "activation": "tanh", "repeat": 6}, {}], 60),
        ([{"units": 240, "activation": "tanh", "repeat": 4}, {}], 1),
    ],
)
def test_a_large_networks_page_stays_small(nnctl, layers, epochs):
    def target(a, b):
        return f"c{round(1000 * a) % 40}"

    page = reported(nnctl, table(layers, target, rows=2000, epochs=epochs))
    frames = frames_of(page)
    assert frames[0]["status"][0] == "Before training"
    assert frames[-1]["status"][0] == f"After epoch {epochs}"
    assert len(page.encode()) < MOST_BYTES


def test_so_does_the_page_of_a_network_too_large_to_animate(nnctl):
    layers = [{"units": 270, "activation": "relu", "repeat": 4}, {"units": 1}]
    page = reported(nnctl, table(layers, lambda a, b: a * b, epochs=1, learning_rate=1e-5))
    assert "the limit is 200,000" in page and len(page.encode()) < MOST_BYTES / 2
