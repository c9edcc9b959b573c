import errno
import json
import os
import shutil
import signal
import subprocess
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import yaml
from conftest import DATASETS, HOMEWORK, PENGUINS, PROGRAM, ROOT, XOR, sets, write
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from nnctl.config.source import open_config
from nnctl.data.samples.sources import load_sources
from nnctl.store.model_file import save_model
from nnctl.store.runs import newest_run, reserve
from nnctl.store.safe_files import claim
from nnctl.training.ensemble import Ensemble
from nnctl.training.model import Origin
from nnctl.training.run import plan_run

FIXTURES = ROOT / "tests" / "fixtures"
NOISY = "model.layers.0.dropout=0.2 training.l2=0.001 training.patience=1000000 expect=[]"


def tensors(path):
    return {name: values.tobytes() for name, values in load_file(path).items()}


@pytest.mark.parametrize(
    "optimizer",
    ["training.optimizer=sgd training.momentum=0.9", "dtype=float32 training.patience=null"],
)
def test_a_finished_run_extends_bit_for_bit(nnctl, optimizer):
    def train(epochs, *options):
        nnctl.ok(
            "train", PENGUINS, *sets(f"{NOISY} {optimizer} training.epochs={epochs}"), *options
        )

    train(30, "--out", "whole")
    train(11, "--out", "part")
    train(30, "--resume", "part", "--out", "part")
    assert Path("part").read_bytes() == Path("whole").read_bytes()


@pytest.mark.parametrize(
    ("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 130), (signal.SIGKILL, -9)]
)
def test_a_stopped_run_resumes_bit_for_bit(nnctl, number, code):
    eager = (
        "from nnctl.training import session as c; c.CHECKPOINT_SECONDS = 0; import nnctl.__main__"
    )
    endless = [
        PROGRAM[0],
        "-c",
        eager,
        "train",
        PENGUINS,
        "--out",
        "m",
        *sets(f"{NOISY} training.epochs=1000000"),
    ]
    with subprocess.Popen(endless, stderr=subprocess.PIPE, text=True) as process:
        while not Path("m").exists() and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(number)
        assert process.wait(60) == code
        assert code < 0 or "--resume m" in process.stderr.read()
    options = sets(f"{NOISY} training.epochs={nnctl.json('inspect', 'm')['epochs'] + 5}")
    nnctl.ok("train", PENGUINS, "--resume", "m", "--out", "m", *options)
    nnctl.ok("train", PENGUINS, "--out", "whole", *options)
    assert tensors("m") == tensors("whole")


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ("model.layers.0.units=5", "architecture"),
        ("data.path=other.csv", "data has changed"),
        ("seed=1", "seed"),
        ("training.optimizer=sgd", "optimizer"),
    ],
)
def test_resuming_something_else_is_refused(nnctl, settings, words):
    write("other.csv", (DATASETS / "penguins.csv").read_text().replace("39.1", "39.2"))
    nnctl.ok("train", PENGUINS, "--out", "m", *sets("training.epochs=2 expect=[]"))
    nnctl.refuses("train", PENGUINS, "--resume", "m", *sets(settings), saying=words)


def test_a_config_means_its_newest_run_unless_it_has_changed(nnctl):
    config = shutil.copy(HOMEWORK, "h.yaml")
    assert "typed weights" in nnctl.ok("predict", config).err
    paths = [
        nnctl.json("train", config, "--set", f"training.epochs={epochs}")["model"]
        for epochs in (2, 3)
    ]
    assert paths == ["runs/h/001.safetensors", "runs/h/002.safetensors"]
    write(config, "# only a comment\n" + HOMEWORK.read_text())
    assert paths[1] in nnctl.ok("predict", config).err
    assert paths[0] in nnctl.ok("predict", config, "--set", "training.epochs=2").err
    write(config, HOMEWORK.read_text().replace("0.1", "0.2"))
    nnctl.refuses("predict", config, saying="before the config was last changed")
    nnctl.refuses("predict", XOR, saying="nnctl train")


def test_another_config_of_the_same_name_is_not_taken_for_it(nnctl):
    nnctl.ok("train", HOMEWORK)
    assert "typed weights" in nnctl.ok("predict", shutil.copy(HOMEWORK, ".")).err


def test_a_model_from_a_dict_is_saved_and_found_by_its_content(nnctl):
    Path("config").mkdir()  # a folder that happens to have the name that stands for a dict
    tree = yaml.safe_load(HOMEWORK.read_text())
    with open_config(tree) as (config, source), reserve(source.path, None) as destination:
        ensemble = Ensemble(plan_run(config, load_sources(config)))
        ensemble.train_epoch()
        origin = Origin(str(source.path), source.checksum, [], "")
        save_model(replace(ensemble.snapshot(), origin=origin), destination.model)
        assert newest_run(config, source)[0] == destination.model
    assert load_file(destination.model)["layers.1.weights"][0, 0] == pytest.approx(0.86875)
    nnctl.ok("predict", destination.model)
    with open_config(tree | {"seed": 1}) as (config, source):
        assert newest_run(config, source) is None


def test_two_runs_never_share_a_file(nnctl):
    with claim(Path("runs/homework/001.safetensors")), claim(Path("m")):
        assert nnctl.json("train", HOMEWORK)["model"].endswith("002.safetensors")
        nnctl.refuses("train", HOMEWORK, "--out", "m", saying="another run")


def failing_with(number):
    def fail(*arguments):
        raise OSError(number, os.strerror(number))

    return fail


def test_runs_are_kept_apart_where_there_is_no_flock(nnctl, monkeypatch):
    monkeypatch.setattr("fcntl.flock", failing_with(errno.ENOSYS))
    with claim(Path("m")):
        nnctl.refuses("train", HOMEWORK, "--out", "m", saying="another run")
    nnctl.ok("train", HOMEWORK, "--out", "m")
    assert os.listdir() == ["m"]


def test_a_file_system_that_refuses_locks_is_named_as_the_cause(nnctl, monkeypatch):
    monkeypatch.setattr("fcntl.flock", failing_with(errno.ENOLCK))
    nnctl.refuses("train", HOMEWORK, "--out", "m", saying="cannot lock files")
    assert os.listdir() == []


@pytest.mark.usefixtures("blank_plots")
def test_out_never_replaces_a_file_that_is_not_a_model(nnctl):
    nnctl.ok("train", HOMEWORK, "--out", "m")
    for command in (["train", HOMEWORK], ["report", "m"], ["export", "m"]):
        nnctl.refuses(*command, "--out", write("notes.txt", "mine"), saying="not replaced")
        assert Path("notes.txt").read_text() == "mine"
    nnctl.refuses("export", "m", "--out", "m", saying="not replaced")


def test_an_unwritable_output_is_found_before_training(nnctl):
    blocked = write("file", "") + "/m"
    nnctl.refuses(
        "train", XOR, "--out", blocked, "--set", "training.epochs=10000000", saying="cannot write"
    )


def test_a_full_disk_leaves_the_earlier_model_whole(nnctl, monkeypatch):
    nnctl.ok("train", HOMEWORK, "--out", "m")
    earlier = Path("m").read_bytes()
    monkeypatch.setattr(os, "fsync", failing_with(errno.ENOSPC))
    nnctl.refuses("train", XOR, "--out", "m", saying="no space")
    assert Path("m").read_bytes() == earlier and os.listdir() == ["m"]


def test_damaged_foreign_and_newer_files_are_refused(nnctl):
    nnctl.ok("train", HOMEWORK, "--out", "m")
    whole = Path("m").read_bytes()
    for content in (
        b"",
        whole[:100],
        whole[:-1],
        whole[:-1] + bytes([whole[-1] ^ 1]),
        b"\x80\x04pickle",
    ):
        nnctl.refuses(
            "inspect", write("bad.safetensors", content), saying="not a whole nnctl model"
        )
    save_file(load_file("m"), "foreign.safetensors")
    nnctl.refuses("predict", "foreign.safetensors", saying="not an nnctl model")
    save_file(load_file("m"), "newer.safetensors", {"nnctl": '{"format_version": 99}'})
    nnctl.refuses("predict", "newer.safetensors", saying="newer nnctl")


@pytest.mark.usefixtures("blank_plots")
def test_a_model_names_no_folder_above_it_and_works_without_its_data(nnctl):
    data = Path(shutil.copy(DATASETS / "penguins.csv", ".")).resolve()
    nnctl.ok(
        "train",
        Path(shutil.copy(PENGUINS, ".")).resolve(),
        "--out",
        "m",
        "--set",
        f"data.path={data}",
    )
    with safe_open("m", "numpy") as file:
        assert Path.cwd().name not in file.metadata()["nnctl"]
    data.unlink()
    assert nnctl.json("predict", "m", "--input", "Biscoe,50,15,220,5500,male")["predictions"] == [
        "Gentoo"
    ]
    assert "left out" in nnctl.ok("report", "m", "--out", "r.html").err


def assert_holds(described, saved):
    """Fields may have been added since, at any depth."""
    if isinstance(saved, dict):
        for name, value in saved.items():
            assert_holds(described[name], value)
    else:
        assert described == saved


def test_a_version_1_file_opens_whole(nnctl):
    """The fixture was saved by format version 1. It is never to be made again."""
    model, saved = FIXTURES / "v1.safetensors", json.loads((FIXTURES / "v1.json").read_text())
    described = nnctl.json("inspect", model)
    assert_holds(described, saved["inspect"])
    for row, outputs in saved["outputs"].items():
        assert nnctl.json("predict", model, "--input", row)["outputs"][0] == pytest.approx(
            outputs, rel=1e-12
        )
    resumed = nnctl.json(
        "train", FIXTURES / "v1.yaml", "--resume", model, "--set", "training.epochs=6"
    )
    assert resumed["metrics"]["train"]["loss"] == pytest.approx(
        saved["loss_after_6_epochs"], rel=1e-9
    )


def test_a_version_2_file_opens_whole(nnctl):
    """The fixture was saved by format version 2. It is never to be made again."""
    model, saved = FIXTURES / "v2.safetensors", json.loads((FIXTURES / "v2.json").read_text())
    assert_holds(nnctl.json("inspect", model, "--member", 3), saved["member_3"])
    predicted = nnctl.json("predict", model, FIXTURES / "v2.csv", "--interval", 0.8)
    for name in ("predictions", "intervals"):
        np.testing.assert_allclose(predicted[name][:10], saved[name], rtol=1e-12)
    resumed = nnctl.json(
        "train", FIXTURES / "v2.yaml", "--resume", model, "--set", "training.epochs=6"
    )
    assert resumed["metrics"]["train"]["loss"] == pytest.approx(
        saved["loss_after_6_epochs"], rel=1e-9
    )


@pytest.mark.parametrize("method", ["replace", "unlink"])
def test_a_file_that_windows_holds_for_a_moment_is_waited_for(nnctl, monkeypatch, method):
    nnctl.ok("train", HOMEWORK, "--out", "m")
    original = getattr(Path, method)
    refusals = [PermissionError(errno.EACCES, "Access is denied")] * 2

    def held(path, *arguments, **options):
        if refusals and path.exists() and path.suffix != ".lock":
            raise refusals.pop()
        return original(path, *arguments, **options)

    monkeypatch.setattr(Path, method, held)
    monkeypatch.setattr("nnctl.training.session.CHECKPOINT_SECONDS", 0)
    nnctl.ok("train", XOR, "--out", "m")
    assert not refusals and os.listdir() == ["m"]


def test_a_file_that_stays_open_is_named_as_the_cause(nnctl, monkeypatch):
    monkeypatch.setattr("nnctl.store.safe_files._PAUSES_IN_SECONDS", [0])
    monkeypatch.setattr(Path, "replace", failing_with(errno.EACCES))
    nnctl.refuses("train", HOMEWORK, "--out", "m", saying="has the file open")
    assert os.listdir() == []


@pytest.mark.parametrize(
    ("name", "expected"), [("copies", 0.84826379131542), ("order", 0.93791257355197)]
)
def test_a_version_2_run_resumes_on_the_rows_that_it_had(nnctl, name, expected):
    """It split copies apart, left out a far target, and never learnt the latest rows."""
    config, model = (FIXTURES / f"v2-{name}.{suffix}" for suffix in ("yaml", "safetensors"))
    nnctl.ok("train", config, "--resume", model, "--out", "m", *sets("training.epochs=3"))
    nnctl.ok("train", config, "--resume", "m", "--out", "m", *sets("training.epochs=5"))
    predicted = nnctl.json("predict", "m", "--input", "3,0.5")["predictions"]
    assert predicted == pytest.approx([expected], rel=1e-9)
