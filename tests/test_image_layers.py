"""Random stacks of convolution, pooling, batch normalisation and residual blocks."""

import numpy as np
import pytest
import stacks

import nnctl
from nnctl.layers import parts

SEEDS = range(24)


def random_config(seed):
    random = np.random.default_rng(seed)

    def pick(*options):
        return options[random.integers(len(options))]

    is_image = seed % 3 > 0
    shape = [pick(1, 2), pick(4, 5), pick(4, 6)] if is_image else [pick(6, 7), pick(1, 3)]
    channels = pick(2, 3)
    conv = {
        "type": "conv",
        "filters": channels,
        "size": pick(2, 3, [3, 2] if is_image else 1),
        "stride": pick(1, 1, 2, [1, 2] if is_image else 3),
        "padding": pick(1, 2, "same", "full"),
        "flip": pick(False, True),
        "bias": pick(True, False, 0.2),
        "activation": pick("linear", "tanh"),
        "dropout": pick(0, 0, 0.2),
    }
    same = {"type": "conv", "filters": channels, "size": pick(2, 3), "padding": "same"}
    norm = {"type": "batch_norm", "activation": pick("linear", "sigmoid")}
    pool = {"type": pick("max_pool", "mean_pool")}
    pool |= pick({"size": 2}, {"size": 3, "stride": 2, "padding": 1}, {"size": "all"})
    middle = pick([norm], [{"type": "residual", "layers": [same, norm], "activation": "tanh"}], [])
    end = pick([], [{"units": 2}], [{"type": "flatten"}, {"units": 3}, {"type": "batch_norm"}])
    config = {
        "seed": seed,
        "data": {
            "image" if is_image else "sequence": shape,
            "inputs": random.normal(size=(pick(2, 3), *shape)).round(3).tolist(),
        },
        "model": {"layers": [*pick([], [], [{"type": "batch_norm"}]), conv, *middle, pool, *end]},
        "training": {"loss": "mse", "learning_rate": 0.05, "epochs": 3, "l2": pick(0, 0.1)},
    }
    return stacks.with_random_targets(config, random)


@pytest.mark.parametrize("seed", SEEDS)
def test_gradients_agree_with_finite_differences_and_with_the_lines(seed):
    trace = stacks.trace_of(random_config(seed))
    stacks.check_finite_differences(trace, np.random.default_rng(seed))
    if seed < 12:
        stacks.check_lines(trace)


@pytest.mark.parametrize("seed", SEEDS[:12])
def test_onnx_agrees_with_predict(seed):
    stacks.check_saving_and_export(random_config(seed))


@pytest.mark.parametrize("seed", SEEDS[:9])
def test_working_in_parts_gives_the_same_step(seed, monkeypatch):
    whole = stacks.trace_of(random_config(seed))
    monkeypatch.setattr(parts, "_PART", 4)
    monkeypatch.setattr(parts, "_LEAST_SHARED", 4)
    in_parts = stacks.trace_of(random_config(seed))
    np.testing.assert_allclose(in_parts.after, whole.after, atol=1e-13)


def test_a_step_agrees_with_pytorch():
    torch = pytest.importorskip("torch")
    random = np.random.default_rng(0)
    images, upstream = random.normal(size=(3, 2, 7, 6)), random.normal(size=(3, 4, 2, 2))
    weights = random.normal(size=(4, 2, 3, 2))
    layers = [
        {"type": "conv", "filters": 4, "size": [3, 2], "stride": [2, 1], "padding": 1},
        {"type": "batch_norm", "gamma": 2, "beta": 0.5, "activation": "relu"},
        {"type": "max_pool", "size": 3, "stride": 1, "padding": 1},
        {"type": "mean_pool", "size": [2, 3]},
    ]
    layers[0]["weights"] = weights.tolist()
    data = {"image": [2, 7, 6], "inputs": images.tolist(), "upstream": upstream.tolist()}
    config = {"data": data, "model": {"layers": layers}, "training": {"batch_reduction": "sum"}}
    step = nnctl.explain_step(config).to_dict()

    functions = torch.nn.functional
    x, w = (torch.tensor(each, requires_grad=True) for each in (images, weights))
    out = functions.conv2d(x, w, stride=(2, 1), padding=1)
    out = torch.relu(2 * functions.batch_norm(out, None, None, training=True) + 0.5)
    out = functions.avg_pool2d(functions.max_pool2d(out, 3, 1, 1), (2, 3))
    out.backward(torch.tensor(upstream))
    np.testing.assert_allclose(step["layers"][3]["out"], out.detach())
    np.testing.assert_allclose(step["layers"][0]["weights"]["gradient"], w.grad)
    np.testing.assert_allclose(step["input_gradient"], x.grad, atol=1e-12)


def test_prediction_uses_the_running_statistics():
    rows = [[1.0], [3.0], [8.0]]
    config = {
        "data": {"inputs": rows, "targets": [[0], [0], [0]]},
        "model": {"layers": [{"type": "batch_norm", "epsilon": 0}]},
        "training": {"learning_rate": 1e-12, "epochs": 2},
    }
    outputs = nnctl.train(config).predictions([[6.0]]).to_dict()["outputs"]
    assert outputs == [[pytest.approx((6 - np.mean(rows)) / np.std(rows))]]
