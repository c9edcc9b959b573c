"""Character models: from a file of lines to generated ones."""

import json

import numpy as np
import pytest

import nnctl
from nnctl.analysis.sampling import draw
from nnctl.analysis.text import gradient_reach, untrained_cell
from nnctl.data.samples.from_lines import read_lines
from nnctl.data.samples.sources import load_sources
from nnctl.data.splits.splitters import Partition
from nnctl.training.feeding import Feed
from nnctl.training.lines import LineFeed
from nnctl.training.run import plan_run
from nnctl.training.stepwise import Stepwise
from nnctl.training.trainer import Trainer

RANDOM = np.random.default_rng(0)
LINES = ["".join(RANDOM.choice(list("春眠不觉晓"), RANDOM.integers(1, 9))) for _ in range(80)]
BLOCK = [{"type": "layer_norm"}, {"type": "attention", "heads": 2, "causal": True}]
EVERY_KIND = [
    {"type": "positions"},
    {"type": "residual", "layers": BLOCK, "repeat": 2},
    {"type": "rnn", "units": 3, "dropout": 0.1},
    {"type": "lstm", "units": 4},
    {"type": "gru", "units": 4},
    {"type": "positions", "fixed": True},
]


def config(folder, hidden=EVERY_KIND, lines=LINES, ensemble=1, epochs=2, **data):
    path = folder / "lines.txt"
    path.write_text("\n".join(lines), "utf-8")
    layers = [{"type": "embedding", "units": 4}, *hidden, {"activation": "softmax"}]
    return {
        "data": {"path": str(path), "text": 12, "validation": 0.25, **data},
        "model": {"layers": layers, "ensemble": ensemble},
        "training": {"epochs": epochs, "optimizer": "adam", "learning_rate": 0.02, "batch_size": 8},
    }


@pytest.fixture(scope="module", params=[1, 2])
def model(request, tmp_path_factory):
    return nnctl.train(config(tmp_path_factory.mktemp("text"), ensemble=request.param))


def stepwise_probabilities(model, line):
    tokens = [0, *(model.classes.index(character) for character in line)]
    stepwise = Stepwise(model.trained, 1)
    return np.array([stepwise.after(np.array([token]))[0] for token in tokens]), [*tokens[1:], 0]


def test_the_loss_is_the_mean_for_a_character_and_equals_that_of_one_step_at_a_time(model):
    losses = []
    for line in LINES[:12]:
        probabilities, targets = stepwise_probabilities(model, line)
        losses += [-np.log(row[target]) for row, target in zip(probabilities, targets, strict=True)]
    assert model.evaluate(LINES[:12]).metrics == {"loss": pytest.approx(np.mean(losses), 1e-10)}


def test_padding_changes_no_loss_and_no_gradient(model):
    trained = model.trained.only(0)
    rows = np.arange(6)
    encoded = trained.encoding.encode(read_lines(LINES, 12, None), rows, "float64")
    lines = LineFeed(Feed.of_all(trained.network, encoded))

    def loss_and_gradient(positions, steps):
        stack, batch = trained.stack, lines.batch(positions, steps)
        stack.forward(batch)
        stack.backward(batch)
        return np.append(stack.gradient, stack.loss(batch))

    unpadded = [loss_and_gradient(rows[[row]], encoded.lengths[row]) for row in rows]
    np.testing.assert_allclose(loss_and_gradient(rows, 13), np.mean(unpadded, 0), atol=1e-12)


def test_one_long_line_lengthens_no_other_batch_and_repeats_stay_together(tmp_path):
    lines = [*LINES, *LINES[:30], "春" * 200]
    settings = nnctl.train(config(tmp_path, [], lines, text=200, epochs=1)).trained.config
    run = plan_run(settings, load_sources(settings))
    train, held = ({lines[row] for row in rows} for _, rows in run.dataset.splits.values())
    assert not train & held
    run = plan_run(settings, load_sources(settings), Partition(np.arange(0), np.arange(111)))
    shapes = [(batch.targets.shape[1], batch.rows) for batch in Trainer([run]).schedule.epoch()]
    assert len(shapes) == run.steps_per_epoch
    assert [shape for shape in shapes if shape[0] > 9] == [(201, 1)]


def test_resuming_gives_the_unbroken_run(tmp_path):
    nnctl.train(config(tmp_path, epochs=1), save=tmp_path / "half.safetensors")
    resumed = nnctl.train(config(tmp_path), resume=tmp_path / "half.safetensors")
    assert resumed.metrics == nnctl.train(config(tmp_path)).metrics


def test_a_search_scores_what_training_does(tmp_path):
    settings = config(tmp_path, [{"type": "rnn", "units": 3}], epochs=1)
    found = nnctl.grid_search(settings | {"search": {"seeds": 2}}, jobs=1)
    alone = nnctl.train(settings | {"seed": 1}).metrics["validation"]["loss"]
    assert json.dumps(alone) in json.dumps(found.to_dict())


def test_onnx_gives_the_same_probabilities(model, tmp_path):
    session = pytest.importorskip("onnxruntime").InferenceSession(model.export(tmp_path / "m.onnx"))
    probabilities, targets = stepwise_probabilities(model, "春眠不")
    (outputs,) = session.run(None, {"tokens": np.array([[0, *targets, *[0] * 8]])})
    np.testing.assert_allclose(outputs[0, :4], probabilities, atol=1e-5)
    with pytest.raises(Exception, match="out of data bounds"):
        session.run(None, {"tokens": np.array([[0, -1, *[0] * 11]])})


def test_generating(model):
    samples = model.generate(300, start="春眠", seed=1).samples
    assert samples == model.generate(300, start="春眠", seed=1).to_dict()["samples"]
    assert all(line.startswith("春眠") and len(line) <= 12 for line in samples)
    ending = stepwise_probabilities(model, "春眠")[0][-1, 0]
    assert samples.count("春眠") / 300 == pytest.approx(ending, abs=0.07)
    assert len(set(model.generate(temperature=0).samples)) == 1


def test_temperature_is_a_power_of_the_probabilities():
    drawn = draw(np.tile([0.25, 0.75, 0], (20_000, 1)), 0.5, np.random.default_rng(0))
    assert np.bincount(drawn) / 20_000 == pytest.approx([0.1, 0.9], abs=0.01)


def test_the_report_and_the_inspection(model, tmp_path):
    (page,) = model.report(tmp_path / "report.html")
    for words in ("Generated lines", "Attention in", "steps back"):
        assert words in page.read_text("utf-8")
    assert "春" in model.inspect().render()
    lines = RANDOM.integers(1, 6, (8, 12))
    rnn = gradient_reach(untrained_cell(model.trained, type="rnn"), lines)
    lstm = gradient_reach(untrained_cell(model.trained, type="lstm", bias={"forget": 2}), lines)
    assert rnn[-1] < 0.01 < lstm[-1]


def test_init_reads_any_charset(tmp_path):
    path = tmp_path / "poems.txt"
    path.write_bytes("\r\n\r\n".join(LINES).encode("utf-16"))
    written = nnctl.init(path, task="text", out=tmp_path / "poems.yaml")
    trained = nnctl.train(written.path, overrides={"training.epochs": 1})
    assert trained.classes == ["\n", *sorted("春眠不觉晓")]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: model.evaluate(["春", "春x"]), r"row 2.*never seen the character 'x'"),
        (lambda model: model.evaluate(["春" * 13]), "13 characters, and the limit is 12"),
        (lambda model: model.evaluate(["", " "]), "no lines"),
        (lambda model: model.generate(start="x"), "never seen"),
        (lambda model: model.generate(start="春" * 13), "the limit is 12"),
        (lambda model: model.generate(temperature=float("nan")), "--temperature"),
        (lambda model: model.predict(["春"]), "nnctl generate"),
    ],
)
def test_bad_requests_are_refused(model, call, message):
    with pytest.raises(nnctl.UserError, match=message):
        call(model)


@pytest.mark.parametrize(
    "layer",
    [
        {"type": "attention"},
        {"type": "batch_norm"},
        {"type": "max_pool", "size": 2},
        {"type": "residual", "layers": [{"type": "conv", "filters": 4, "size": 3}]},
    ],
)
def test_a_network_that_could_see_later_characters_is_refused(tmp_path, layer):
    with pytest.raises(nnctl.UserError, match="could see the characters"):
        nnctl.train(config(tmp_path, [layer]))
