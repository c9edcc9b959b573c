"""A large batch overwrites values that its step has finished with, and no digit changes."""

import numpy as np
import pytest
from stacks import check_finite_differences, trace_of

import nnctl
from nnctl.layers.activations import ACTIVATIONS

CONV = {"type": "conv", "filters": 3, "size": 3, "padding": 1}
NORM = {"type": "batch_norm"}
POOL = {"type": "max_pool", "size": 2}
SLOPED = [name for name, kind in ACTIVATIONS.items() if not kind.discrete]
STACKS = {
    "vector": [{"units": 4, "activation": name} for name in SLOPED],
    "dropout": [{"units": 5, "activation": "relu", "dropout": 0.3}, NORM, {"units": 4}, NORM],
    "image": [CONV, NORM | {"activation": "relu"}, POOL, NORM, CONV | {"activation": "tanh"}, NORM],
    "block": [CONV, {"type": "residual", "layers": [NORM, CONV, NORM]}, NORM, NORM],
    "cells": [{"type": kind, "units": 3} for kind in ("lstm", "gru", "rnn", "lstm")],
    "attention": [{"units": 4}, {"type": "layer_norm"}, {"type": "attention"}, NORM],
}


def config_of(name):
    random = np.random.default_rng(0)
    data = {"inputs": random.normal(size=(6, 16)).tolist(), "targets": [0, 1, 2, 0, 1, 2]}
    if name in ("image", "block"):
        data["image"] = [1, 4, 4]
    if name in ("cells", "attention"):
        data["sequence"] = [8, 2]
    flatten = [{"type": "flatten"}] if name == "attention" else []
    layers = [*STACKS[name], *flatten, {"units": 3, "activation": "softmax"}]
    return {"data": data, "model": {"layers": layers}, "training": {"epochs": 3}}


@pytest.mark.parametrize("name", STACKS)
def test_a_lean_batch_learns_the_same_and_is_explained_whole(name, monkeypatch):
    config = config_of(name)
    expected = nnctl.train(config).trained.parameters
    monkeypatch.setattr("nnctl.engine.workspace._MOST_KEPT_VALUES", 0)
    assert np.array_equal(nnctl.train(config).trained.parameters, expected)
    trace = trace_of(config)
    first = trace.batch.layers[0]
    assert first.is_plain or not np.shares_memory(first.net, first.activated)
    check_finite_differences(trace, np.random.default_rng(0))


def test_a_convolution_is_the_same_stop_by_stop(monkeypatch):
    config = config_of("image")
    expected = nnctl.train(config).trained.parameters
    monkeypatch.setattr("nnctl.layers.conv._UNPACKED_PRODUCT", (0, 10**9))
    monkeypatch.setattr("nnctl.layers.conv._FEWEST_SAMPLES_A_STOP", 1)
    np.testing.assert_allclose(nnctl.train(config).trained.parameters, expected, atol=1e-12)
