"""Pictures are checked by what they draw, against what the other commands say of the model."""

import csv
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from conftest import CONFIGS, HOMEWORK, WORKED, sets, write
from matplotlib import colors, image
from matplotlib.figure import Figure


@pytest.fixture
def drawn(monkeypatch):
    """Each matplotlib figure that is saved, by the bytes that it became."""
    figures, save = {}, Figure.savefig

    def save_and_keep(figure, file, **options):
        save(figure, file, **options)
        figures[file.getvalue()] = figure

    monkeypatch.setattr(Figure, "savefig", save_and_keep)
    return figures


@pytest.fixture
def report(nnctl, drawn, blank_plots):
    """Trains the model m, and gives the axes of each picture in its report, by name."""

    def train_and_draw(config, *options):
        nnctl.ok("train", config, "--out", "m", *options)
        nnctl.ok("report", "m", "--out", "r.html", "--pictures", "png")
        return {path.stem[2:]: drawn[path.read_bytes()].axes for path in Path().glob("r-*.png")}

    return train_and_draw


def table(header, rows):
    with open("t.csv", "w", newline="") as file:
        csv.writer(file).writerows([header, *rows])


def config_for(target):
    config = {
        "data": {"path": "t.csv", "target": target},
        "model": {"layers": [{"units": 3, "activation": "tanh"}, {}]},
        "training": {"optimizer": "adam", "learning_rate": 0.05, "epochs": 40},
    }
    return write("c.yaml", config)


def predictions(nnctl, places):
    rows = [f"--input={','.join(map(str, place))}" for place in np.asarray(places).tolist()]
    return nnctl.json("predict", "m", *rows)["predictions"]


def colour_at(pixels, axes, place):
    across, up = (axes.transData - axes.figure.transFigure).transform(place)
    height, width, _ = pixels.shape
    return pixels[int((1 - up) * height), int(across * width), :3]


def inner_places(axes, count):
    (left, right), (bottom, top) = axes.get_xlim(), axes.get_ylim()
    shares = np.random.default_rng(0).uniform(0.03, 0.97, (count, 2))
    return [left, bottom] + shares * [right - left, top - bottom]


def legend(axes):
    return [text.get_text() for text in axes.get_legend().get_texts()]


def in_order(points):
    return np.array(sorted(np.asarray(points).tolist()))


def test_regions_and_confusion_show_the_models_classes(nnctl, report):
    places = np.random.default_rng(0).uniform([0, 100], [10, 300], (60, 2)).round(2)
    classes = np.where(places[:, 1] > 220, "top", np.where(places[:, 0] > 4, "right", "left"))
    classes[:5] = "top"  # so that mistakes go one way, and a transposed matrix would differ
    table(["a", "b", "kind"], zip(*places.T, classes, strict=True))
    pictures = report(config_for("kind"))

    (axes,) = pictures["regions"]
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("a", "b")
    tints = {}
    for name, dots in zip(legend(axes), axes.collections, strict=True):
        assert in_order(dots.get_offsets()) == pytest.approx(in_order(places[classes == name]))
        tints[name] = 0.8 + 0.2 * dots.get_facecolor()[0, :3]
    pixels = image.imread("r-regions.png")
    probes = inner_places(axes, 200)
    agreeing = [
        np.allclose(colour_at(pixels, axes, probe), tints[predicted], atol=0.01)
        for probe, predicted in zip(probes, predictions(nnctl, probes), strict=True)
    ]
    assert np.mean(agreeing) > 0.85  # dots, dashes and borders cover the rest

    (axes,) = pictures["confusion"]
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("predicted", "true")
    across = {tick.get_position()[0]: tick.get_text() for tick in axes.get_xticklabels()}
    down = {tick.get_position()[1]: tick.get_text() for tick in axes.get_yticklabels()}
    shown = {}
    for text in axes.texts:
        x, y = text.get_position()
        shown[down[y], across[x]] = int(text.get_text())
    pairs = list(zip(classes.tolist(), predictions(nnctl, places), strict=True))
    assert shown == {(true, said): pairs.count((true, said)) for true in tints for said in tints}
    assert any(count != shown[said, true] for (true, said), count in shown.items())


def test_the_fitted_surface_and_predicted_against_actual(nnctl, report):
    places = np.random.default_rng(1).uniform(0, 10, (40, 2)).round(2)
    actual = (50 + places @ [2, 7]).round(2)
    table(["a", "b", "price"], np.column_stack([places, actual]).tolist())
    pictures = report(config_for("price"))

    axes = pictures["regions"][0]
    pixels = image.imread("r-regions.png")
    probes = inner_places(axes, 100)
    shades = axes.images[0].to_rgba(np.ravel(predictions(nnctl, probes)))[:, :3]
    seen = np.array([colour_at(pixels, axes, probe) for probe in probes])
    assert np.mean(np.abs(seen - shades).max(1) < 0.03) > 0.85

    (axes,) = pictures["predicted"]
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("actual price", "predicted price")
    expected = np.column_stack([actual, np.ravel(predictions(nnctl, places))])
    assert in_order(axes.collections[0].get_offsets()) == pytest.approx(in_order(expected))
    assert list(axes.lines[0].get_xdata()) == list(axes.lines[0].get_ydata())


def test_the_fitted_curve_is_the_models_output_in_the_targets_units(nnctl, report):
    x = np.linspace(10, 20, 30).round(3)
    rows = np.column_stack([x, (x**2).round(3)])
    table(["x", "area"], rows.tolist())
    (axes,) = report(config_for("area"))["curve"]
    assert in_order(axes.collections[0].get_offsets()) == pytest.approx(rows)
    along, fitted = axes.lines[0].get_data()
    assert (along[0], along[-1]) == pytest.approx((10, 20))
    assert fitted == pytest.approx(np.ravel(predictions(nnctl, along[:, None])))


def test_learning_curves_are_the_history(nnctl, report):
    panels = report(CONFIGS / "circle.yaml", *sets("training.epochs=12 expect=[]"))["learning"]
    history = nnctl.json("inspect", "m")["history"]
    assert [axes.get_ylabel() for axes in panels] == ["loss", "accuracy"]
    for axes in panels:
        assert legend(axes) == ["training", "validation"]
        for split, line in zip(["train", "validation"], axes.lines, strict=True):
            expected = [[each["epoch"], each[f"{split}.{axes.get_ylabel()}"]] for each in history]
            assert line.get_xydata() == pytest.approx(np.array(expected))


def diagram_of(nnctl, config, *options):
    page = nnctl.ok("explain-step", config, "--format", "html", *options).out
    return ElementTree.fromstring(re.search(r"<svg.*</svg>", page, re.S)[0])


def numbers_in(group):
    text = " ".join(group.itertext())
    return [float(number) for number in re.findall(r"(?<!\w)-?\d[\d.]*", text)]


def test_the_diagram_puts_each_number_on_its_own_line_or_unit(nnctl):
    options = sets({"model.layers.0.weights.0.1": -0.25})
    values = nnctl.json("explain-step", HOMEWORK, *options)["values"]
    parts = {group.get("data-name"): group for group in diagram_of(nnctl, HOMEWORK, *options)}

    def rounded(*names):
        return pytest.approx([values[name] for name in names], rel=1e-3)

    def touches(unit, point):
        x, y = map(float, point.split(","))
        left, top, width, height = (
            float(parts[unit][0].get(each)) for each in ("x", "y", "width", "height")
        )
        return x in (left, left + width) and top < y < top + height

    ends = ["x1 h1", "x2 h1", "x1 h2", "x2 h2", "h1 y", "h2 y"]
    thickness = {}
    for number, pair in enumerate(ends, 1):
        name = f"w{number}"
        line = parts[name][0]
        start, *_, end = line.get("points").split()
        assert all(map(touches, pair.split(), (start, end)))
        red, _, blue = colors.to_rgb(line.get("stroke"))
        assert (blue > red) == (values[name] > 0)
        thickness[name] = float(line.get("stroke-width"))
        assert numbers_in(parts[name]) == rounded(name, f"{name}+")
    assert sorted(thickness, key=thickness.get) == sorted(thickness, key=lambda w: abs(values[w]))
    for unit in ("h1", "h2", "y"):
        assert numbers_in(parts[unit]) == rounded(f"net_{unit}", unit, f"delta_{unit}")


def test_the_diagram_shows_a_small_change_and_the_biases_on_a_phone(nnctl):
    svg = diagram_of(nnctl, WORKED / "mazur.yaml")
    parts = {group.get("data-name"): group for group in svg}
    assert numbers_in(parts["w2"]) == [0.2, 0.19956]
    assert numbers_in(parts["b1"]) == [0.35]
    assert float(svg.get("font-size")) * 460 / float(svg.get("width")) >= 11
