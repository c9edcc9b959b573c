import json
import signal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import sets, write
from safetensors.numpy import load_file
from tables_to_learn import config, linear_table
from test_export import run_exported

import nnctl as library
from nnctl.training.ensemble import Ensemble

LINE = {"model.layers": [{"init": "zeros"}], "training": {"optimizer": "newton", "epochs": 20}}
CANDIDATES = {"curved": {}, "line": LINE, "log": {"data.target_transform": "log"}}


def blend(frame, candidates=CANDIDATES, members=3, **options):
    path = config(frame, members=members, **options)
    return write(path, json.loads(Path(path).read_text()) | {"blend": candidates})


def curved_table(rows=240, seed=0):
    """Neither a line nor a briefly trained network fits it alone."""
    frame = linear_table(rows, seed)
    return frame.assign(y=frame.y + 40 + 0.3 * (frame.a - 5) ** 2)


def test_a_blend_is_the_weighted_mean_of_its_candidates_trained_alone(nnctl):
    frame = curved_table()
    path = blend(frame)
    trained = nnctl.json("train", path, "--out", "m")
    weights = {each["name"]: each["weight"] for each in trained["blend"]}
    assert sum(weights.values()) == pytest.approx(1)
    assert np.count_nonzero(list(weights.values())) > 1
    expected = 0
    for each in trained["blend"]:
        alone = library.train(path, overrides={"blend": None} | CANDIDATES[each["name"]])
        expected += each["weight"] * alone.predict(frame)
        assert each["metrics"]["rmse"] == pytest.approx(alone.metrics["validation"]["rmse"])
    assert nnctl.json("predict", "m")["predictions"] == pytest.approx(expected)
    assert trained["linear"]["validation"] == trained["blend"][1]["metrics"]
    assert trained["metrics"]["validation"]["rmse"] < trained["linear"]["validation"]["rmse"]


def test_a_candidate_with_no_weight_is_shown_and_not_saved(nnctl):
    path = blend(linear_table(), {"idle": {"training.learning_rate": 1e-9}, "line": LINE})
    shown = nnctl.ok("train", path, "--out", "m").out
    assert "idle" in shown and "linear model" in shown and "±" in shown
    assert [each["weight"] for each in nnctl.json("inspect", "m")["blend"]] == [0, 1]
    assert not [name for name in load_file("m") if name.startswith("candidates.0.")]
    nnctl.refuses("inspect", "m", "--candidate", "idle", saying="no candidate 'idle'")


def test_a_diverging_candidate_is_left_behind(nnctl):
    unstable = {"model.layers": [{"units": 4}, {}], "training": {"learning_rate": 50, "epochs": 5}}
    trained = nnctl.json("train", blend(linear_table(), {"line": LINE, "unstable": unstable}))
    assert [(each["weight"], each["diverged"]) for each in trained["blend"]] == [(1, 0), (0, 1)]
    assert "'unstable' diverged" in trained["advice"][0]
    path = blend(linear_table(), {"unstable": unstable, "again": unstable})
    nnctl.refuses("train", path, "--out", "m", code=3, saying="diverged")
    assert not Path("m").exists()


@pytest.mark.parametrize("data", [{}, {"order": "c"}, {"id": "who"}])
@pytest.mark.parametrize("stop_at", [2, 8, 28])
def test_an_interrupted_blend_ends_the_same(nnctl, monkeypatch, data, stop_at):
    frame = curved_table(90).assign(who=[f"p{row % 15}" for row in range(90)])
    path = blend(frame, **data)
    nnctl.ok("train", path, "--out", "whole")
    train_epoch, epochs = Ensemble.train_epoch, []

    def interrupted(ensemble):
        train_epoch(ensemble)
        epochs.append(1)
        if len(epochs) == stop_at:
            signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(Ensemble, "train_epoch", interrupted)
    nnctl.refuses("train", path, "--out", "part", code=130, saying="--resume part")
    assert "unfinished" in nnctl.ok("predict", "part").err
    nnctl.ok("train", path, "--resume", "part", "--out", "part")
    assert Path("part").read_bytes() == Path("whole").read_bytes()


def test_the_explained_step_is_the_one_that_the_candidate_took(nnctl):
    twins = {"fast": {}, "slow": {"training.learning_rate": 0.001}}
    path = blend(curved_table(48), twins, training={"epochs": 1, "batch_size": 16})
    nnctl.ok("train", path, "--out", "m")
    kept = nnctl.json("inspect", "m", "--member", 2)["layers"][0]["weights"]
    step = nnctl.json("explain-step", path, "--step", 2, "--member", 2)
    assert step["layers"][0]["weights"]["after"] == kept
    assert nnctl.json("explain-step", path, "--candidate", "slow")["learning_rate"] == 0.001
    assert nnctl.json("explain-step", path, "--model", "m")["step"] == 3


def test_reasons_importance_report_search_and_onnx_take_a_blend(nnctl):
    frame = curved_table()
    path = blend(frame, extrapolate=True)
    trained = nnctl.json("train", path, "--out", "m")
    rows = np.array([[1, 2, 3], [9, 1, 14], [4, -6, 5]])
    options = [word for row in rows for word in ("--input", ",".join(map(str, row)))]
    predicted = nnctl.json("predict", "m", *options, "--why")
    sums = [each["base"] + sum(each["contributions"].values()) for each in predicted["reasons"]]
    assert sums == pytest.approx(predicted["predictions"])
    _, exported = run_exported(nnctl, "m", np.float32(rows))
    assert exported.ravel() == pytest.approx(predicted["predictions"], rel=1e-4)
    importance = nnctl.json("evaluate", "m", "t.csv", "--importance")["importance"]
    assert [each["column"] for each in importance] == ["a", "b", "c"]
    nnctl.ok("report", "m", "--out", "r.html")
    assert "has the largest weight" in Path("r.html").read_text()
    grid = sets({"search.grid": {"training.learning_rate": [0.02, 1e-6]}})
    best = nnctl.json("search", path, *grid)["candidates"][0]
    assert best["mean"] == trained["metrics"]["validation"]["rmse"]
    assert len(nnctl.json("search", path, *sets("search.folds=2"))["candidates"][0]["scores"]) == 2


@pytest.mark.usefixtures("blank_plots")
def test_a_threshold_is_kept_in_the_model_and_its_export(nnctl):
    frame = linear_table().assign(y=lambda rows: np.where(rows.y > 22, "high", "low"))
    layers = ({"units": 4, "activation": "tanh"}, {"activation": "softmax"})
    line = LINE | {"model.layers": [{"activation": "softmax"}]}
    path = blend(frame, {"curved": {}, "line": line}, layers=layers, threshold=0.02)
    assert nnctl.json("train", path, "--out", "m")["metrics"]["validation"]["recall"] == 1
    predicted = nnctl.json("predict", "m")
    shares = np.array(predicted["outputs"])[:, 0]
    assert ((shares > 0.02) & (shares < 0.5)).any()
    assert predicted["predictions"] == np.where(shares >= 0.02, "high", "low").tolist()
    _, exported = run_exported(nnctl, "m", np.float32(frame[["a", "b", "c"]]))
    assert exported.tolist() == predicted["predictions"]
    plain = nnctl.json("predict", "m", "--set", "data.threshold=null")["predictions"]
    assert plain == np.where(shares >= 0.5, "high", "low").tolist()
    nnctl.ok("report", "m", "--out", "r.html")


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"data.target": "a"}, "all candidates share this key"),
        ({"model.ensemble": 2}, "the same folds"),
        ({"training.epoch": 2}, "Did you mean 'epochs'"),
        ({"training.optimizer": "sgd", "training.beta1": 0.5}, "has no effect"),
    ],
)
def test_a_faulty_candidate_is_named(nnctl, changes, words):
    path = blend(linear_table(), {"good": {}, "bad": changes})
    nnctl.refuses("train", path, saying=["blend.bad", words])


def test_a_candidate_gets_its_own_defaults_and_can_be_set_or_removed(nnctl):
    path = blend(linear_table(), {"adam": {}, "sgd": {"training.optimizer": "sgd"}})
    unset = sets("training.learning_rate=null")
    step = nnctl.json("explain-step", path, "--candidate", "sgd", *unset)
    assert step["learning_rate"] == 0.1
    trained = nnctl.json("train", path, *sets("blend.adam=null blend.sgd.training.epochs=2"))
    assert [each["name"] for each in trained["blend"]] == ["sgd"]
    assert trained["epochs"] == 2
    nnctl.refuses("train", path, *sets("model.ensemble=1"), saying="there are none")


def test_predictions_stay_above_zero_where_every_target_is():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"a": random.normal(size=300), "b": random.normal(size=300)})
    frame["y"] = np.exp(frame.a + frame.b)
    path = blend(frame, {"line": LINE})
    alone = library.train(path, overrides={"blend": None} | LINE)
    assert alone.predict(frame).min() < 0 <= library.train(path).predict(frame).min()


def test_a_trend_passes_zero_only_where_the_rows_have_not_shown_it_to_bend():
    celsius = np.linspace(0, 40, 60)
    for floor, expected in ((-np.inf, -40), (35, 0)):
        frame = pd.DataFrame(
            {"c": celsius, "y": np.maximum(1.8 * celsius + 32, floor) - max(floor, 0)}
        )
        model = library.train(blend(frame, {"line": LINE}, extrapolate=True))
        assert model.predict([[-40]])[0] == pytest.approx(expected, abs=0.1)


def test_the_note_on_gaps_speaks_for_every_candidate(nnctl):
    write("t.csv", "x,y\n" + "".join(f"{n if n else ''},{n % 7}\n" for n in range(40)))
    settings = {
        "data": {"path": "t.csv", "target": "y", "scale": "robust", "validation": 0.25},
        "model": {"layers": [{"units": 1}]},
        "training": {"epochs": 1},
        "blend": {"robust": {}, "standard": {"data.scale": "standard"}},
    }
    assert "median or mean" in nnctl("train", write("c.yaml", json.dumps(settings))).err
