"""A convolutional model among the rest: reports, ensembles, blends, searches and resuming."""

import copy
from pathlib import Path

import numpy as np
import pytest
from conftest import write

import nnctl as library
from nnctl.analysis.findings import examine
from nnctl.api.report import _training_data
from nnctl.documents.charts import Figure
from nnctl.documents.report.gallery import gallery_blocks
from nnctl.layers import parts
from nnctl.store.model_file import load_model
from nnctl.thread_pool import ThreadPool

LAYERS = [
    {"type": "conv", "filters": 4, "size": 3, "padding": 1},
    {"type": "max_pool", "size": 2},
    {"type": "batch_norm", "activation": "relu", "dropout": 0.1},
    {"activation": "softmax"},
]
MISLABELLED = 7


def spots(channels=1, **training):
    """Each class has a bright spot in a corner of its own."""
    random = np.random.default_rng(0)
    labels = np.arange(90) % 3
    images = random.integers(0, 40, (90, channels, 8, 10)).astype(float)
    for image, label in zip(images, labels, strict=True):
        row, column = [(0, 0), (0, 8), (6, 0)][label]
        image[:, row : row + 2, column : column + 2] = 250
    labels[MISLABELLED] = 2
    np.save("x.npy", images.reshape(90, -1))
    np.save("y.npy", labels)
    return {
        "data": {"path": "x.npy", "labels": "y.npy", "image": [channels, 8, 10], "scale": "minmax"},
        "model": {"layers": copy.deepcopy(LAYERS)},
        "training": {"optimizer": "adam", "learning_rate": 0.01, "batch_size": 16, "epochs": 4}
        | training,
    }


def trained(config, name="m.safetensors", **options):
    library.train(config, save=name, **options)
    return load_model(Path(name))


def figures_of(model):
    found = examine(model, _training_data(model)[0])
    blocks = gallery_blocks(model, found)
    return found, {each.name: each for each in blocks if isinstance(each, Figure)}


def test_a_report_finds_the_mislabelled_image_and_each_spot():
    model = trained(spots())
    found, figures = figures_of(model)
    (mistake,) = found.images.mistakes
    assert (mistake.true, mistake.predicted) == (2, 1)
    np.testing.assert_array_equal(mistake.image.ravel(), np.load("x.npy")[MISLABELLED])
    for each, corner in zip(found.images.occlusions, [(0, 0), (0, 8), (6, 0)], strict=True):
        strongest = np.unravel_index(each.effect.argmax(), (8, 10))
        assert np.abs(np.subtract(strongest, corner)).max() <= 1
    maps = found.images.feature_maps
    np.testing.assert_array_equal(maps[1], maps[0].reshape(4, 4, 2, 5, 2).max((2, 4)))
    np.testing.assert_array_equal(
        figures["filters"].panels[0].images.ravel(), model.parameters[:36]
    )
    by_layer, by_epoch = figures["gradients"].panels
    assert by_layer.series[0].x.tolist() == [1, 3, 4]
    assert [each.label for each in by_epoch.series] == ["layer 1", "layer 3", "layer 4"]


def test_a_blend_of_ensembles_of_colour_images_is_reported_and_inspected(nnctl):
    config = spots(3)
    config["model"]["ensemble"] = 2
    config["data"]["validation"] = 0.2
    config["blend"] = {"slow": {"training.learning_rate": 0.003}, "fast": {}}
    write("c.yaml", config)
    assert nnctl.json("train", "c.yaml")["metrics"]["validation"]["accuracy"] > 0.9
    nnctl.ok("report", "c.yaml", "--out", "r.html")
    page = Path("r.html").read_text()
    assert all(words in page for words in ["red, green and blue", "Feature maps", "Which pixels"])
    assert "rvar3" in nnctl.ok("inspect", "c.yaml").out


@pytest.mark.parametrize("members", [1, 2])
def test_resuming_changes_no_bit(members):
    def config(epochs):
        whole = spots(epochs=epochs)
        whole["model"]["ensemble"] = members
        whole["data"]["validation"] = 0.2
        return whole

    unbroken = trained(config(4), "whole.safetensors")
    trained(config(2))
    resumed = trained(config(4), resume="m.safetensors")
    np.testing.assert_array_equal(resumed.stack.parameters, unbroken.stack.parameters)
    np.testing.assert_array_equal(resumed.history["gradient"], unbroken.history["gradient"])


def test_a_searched_run_scores_as_it_does_alone(nnctl):
    config = spots()
    config["data"]["validation"] = 0.2
    rates = [0.003, 0.01, 0.03]
    search = {"grid": {"training.learning_rate": rates}, "metric": "validation.loss"}
    write("s.yaml", config | {"search": search})
    searched = [each["mean"] for each in nnctl.json("search", "s.yaml")["candidates"]]
    alone = []
    for rate in rates:
        config["training"]["learning_rate"] = rate
        alone.append(trained(config).metrics["validation"]["loss"])
    assert searched == pytest.approx(sorted(alone), rel=1e-9)


def test_a_filter_that_is_on_anywhere_is_not_dead():
    config = spots(epochs=1, learning_rate=1e-9)
    # The first filter is on only at a spot, and the second nowhere.
    first = {"type": "conv", "filters": 2, "size": 1, "weights": [[[[1]]], [[[-1]]]], "bias": -0.5}
    config["model"]["layers"][0] = first | {"activation": "relu"}
    found, _ = figures_of(trained(config))
    assert found.probe.dead[0, 0] == 0.5


def test_threads_train_and_predict_without_changing_a_bit(monkeypatch):
    monkeypatch.setattr("nnctl.thread_pool._LEAST_PIECE", 1_000)
    monkeypatch.setattr(parts, "_PART", 500)
    monkeypatch.setattr(parts, "_LEAST_SHARED", 500)
    threads = []
    on_threads = ThreadPool.on_threads
    monkeypatch.setattr(
        ThreadPool,
        "on_threads",
        lambda pool, count: threads.append(count) or on_threads(pool, count),
    )
    config = spots(epochs=1)
    config["data"]["validation"] = 0.2
    models = []
    for jobs in (1, 2):
        threads.clear()
        models.append(trained(config, jobs=jobs))
        assert len(threads) > 1
        assert set(threads) == {jobs}
    np.testing.assert_array_equal(models[0].parameters, models[1].parameters)
    assert models[0].metrics == models[1].metrics
