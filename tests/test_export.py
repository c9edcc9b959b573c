import csv
import sys

import numpy as np
import onnx
import onnxruntime
import pytest
from conftest import CONFIGS, DATASETS, PENGUINS, WORKED, sets, write
from networks import random_config


def run_exported(nnctl, model, *inputs):
    nnctl.ok("export", model, "--out", "m.onnx")
    onnx.checker.check_model("m.onnx", full_check=True)
    session = onnxruntime.InferenceSession("m.onnx", providers=["CPUExecutionProvider"])
    return session.run(
        None, {each.name: values for each, values in zip(session.get_inputs(), inputs, strict=True)}
    )


@pytest.mark.parametrize("seed", range(18))
def test_onnxruntime_agrees_for_every_activation(nnctl, seed):
    config = random_config(seed)
    nnctl.ok("train", write("c.yaml", config))
    expected = nnctl.json("predict", "c.yaml")
    outputs, predictions = run_exported(nnctl, "c.yaml", np.float32(config["data"]["inputs"]))
    np.testing.assert_allclose(outputs, expected["outputs"], rtol=1e-4, atol=1e-4)
    np.testing.assert_allclose(
        predictions.astype(float).ravel(), np.ravel(expected["predictions"]), rtol=1e-4, atol=1e-4
    )


def test_missing_numbers_and_categories_are_handled_inside(nnctl):
    write(
        "new.csv",
        (DATASETS / "penguins.csv")
        .read_text()
        .replace("Dream", "Atlantis", 5)
        .replace("female", "FEMALE"),
    )
    with open("new.csv") as file:
        rows = list(csv.reader(file))[1:]
    numbers = np.float32([[cell.replace("NA", "nan") for cell in row[2:6]] for row in rows])
    nnctl.ok("train", PENGUINS, *sets("training.epochs=10 expect=[]"))
    expected = nnctl.json("predict", PENGUINS, "new.csv")
    outputs, predictions = run_exported(
        nnctl, PENGUINS, numbers, np.array([[row[1], row[6]] for row in rows], object)
    )
    np.testing.assert_allclose(outputs, expected["outputs"], atol=1e-5)
    assert predictions.tolist() == expected["predictions"]


def test_a_model_with_no_numeric_input(nnctl):
    config = CONFIGS / "generate.yaml"
    nnctl.ok("train", config)
    _, pixels = run_exported(nnctl, config, np.zeros((1, 0), np.float32), np.array([["N"]], object))
    assert pixels.tolist() == nnctl.json("predict", config, "--input", "N")["predictions"]


def test_a_threshold_unit_keeps_its_ties(nnctl):
    nnctl.ok("train", WORKED / "negnevitsky-and.yaml", "--out", "m")
    assert run_exported(nnctl, "m", np.float32([[0, 0], [0, 1], [1, 0], [1, 1]]))[
        0
    ].ravel().tolist() == [0, 0, 0, 1]


def test_without_the_extra_it_says_how_to_install_it(nnctl, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnx", None)
    monkeypatch.delitem(sys.modules, "nnctl.store.onnx_export", raising=False)
    nnctl.refuses(
        "export", WORKED / "mazur.yaml", "--out", "m.onnx", saying="pip install '.[onnx]'"
    )


@pytest.mark.parametrize("token", [-1, 3, 1.5, np.nan, np.inf])
def test_what_is_no_token_stops_the_run(nnctl, token):
    layers = [{"type": "embedding", "units": 2, "tokens": 3}, {"type": "flatten"}, {"units": 1}]
    # Each step's mean is a token, and must not stand in for a missing one.
    data = {"inputs": [[0, 2], [2, 0]], "targets": [[0], [1]], "sequence": [2, 1]}
    config = {"data": data, "model": {"layers": layers}, "training": {"epochs": 1}}
    nnctl.ok("train", write("c.yaml", config))
    outputs, _ = run_exported(nnctl, "c.yaml", np.float32(data["inputs"]))
    np.testing.assert_allclose(outputs, nnctl.json("predict", "c.yaml")["outputs"], atol=1e-6)
    with pytest.raises(Exception, match="out of data bounds"):
        run_exported(nnctl, "c.yaml", np.float32([[0, 1], [token, 1]]))
