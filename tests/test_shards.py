"""A batch of sequences that is cut into shards learns what a whole one does."""

import numpy as np
import pytest
from stacks import check_finite_differences, trace_of

import nnctl
from nnctl.engine.shards import shard_rows

CELL = {"type": "lstm", "units": 4, "dropout": 0.2}
BLOCK = {"type": "residual", "layers": [{"type": "attention", "heads": 2, "dropout": 0.2}]}


@pytest.fixture
def config(monkeypatch):
    monkeypatch.setattr("nnctl.thread_pool._LEAST_PIECE", 1_000)
    random = np.random.default_rng(0)
    np.save("x.npy", random.normal(size=(340, 3, 2)))
    np.save("y.npy", random.integers(0, 3, 340))
    training = {"batch_size": 259, "epochs": 2, "l2": 0.01, "clip_norm": 0.05}
    return {
        "data": {"path": "x.npy", "labels": "y.npy", "sequence": [3, 2]},
        "model": {"layers": [CELL, BLOCK, {"type": "flatten"}, {"activation": "softmax"}]},
        "training": training | {"class_weight": "balanced"},
    }


def learnt(config, **options):
    return nnctl.train(config, **options).trained.parameters


def test_neither_the_shards_nor_the_jobs_change_the_model(config, monkeypatch):
    sharded = learnt(config, jobs=1)
    assert np.array_equal(sharded, learnt(config, jobs=3))
    monkeypatch.setattr("nnctl.thread_pool._LEAST_PIECE", 10**12)
    np.testing.assert_allclose(sharded, learnt(config), atol=1e-12)


def test_a_resumed_run_ends_where_an_unbroken_one_does(config):
    nnctl.train(config, save="m.safetensors", overrides={"training.epochs": 1})
    assert np.array_equal(learnt(config, resume="m.safetensors"), learnt(config))


def test_the_whole_batch_is_explained(config):
    del config["training"]["class_weight"]
    trace = trace_of(config)
    assert trace.batch.rows == 81 and len(shard_rows(trace.network, 81)) == 2
    check_finite_differences(trace, np.random.default_rng(0))


@pytest.mark.parametrize("kind", ["rnn", "lstm", "gru"])
def test_a_fading_gradient_never_becomes_subnormal(kind):
    data = {"inputs": [[0.1] * 400], "targets": [[1]], "sequence": [400, 1]}
    model = {"layers": [{"type": kind, "units": 3}, {"units": 1}]}
    trace = trace_of({"dtype": "float32", "data": data, "model": model, "training": {}})
    sizes = np.abs(trace.batch.layers[0].state_gradients)
    assert sizes[0, 0].max() == 0 and sizes[sizes > 0].min() > np.finfo("float32").tiny
