"""Time each command and its library call, on a small and a large input.

Times are processor seconds on one core. A command's includes its start-up. The calls share one
process, so each includes only the modules that it is the first to load. Large inputs are generated.
"""

import argparse
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from reading import write_csv, write_mixed

import nnctl

ROOT = Path(__file__).resolve().parents[1]
LARGE_STEP = """
data: {path: datasets/penguins.csv, target: species, scale: standard}
model: {layers: [{units: 100, activation: relu}, {activation: softmax}]}
training: {learning_rate: 0.1, batch_size: 1, epochs: 1}
"""
DEEP = f"""
data: {{image: [3, 224, 224]}}
model: {{layers: {[{"type": "conv", "filters": 64, "size": 3, "padding": 1}] * 100}}}
"""
BRIEFLY = "training.epochs=1"
HOMEWORK, XOR = "configs/homework.yaml", "configs/xor.yaml"
SMALL, LARGE = "small.safetensors", "large.safetensors"


def neurons(count):
    """Answers to `new`, for so many inputs and as many hidden neurons."""
    return {
        "book": "mazur",
        "layers": f"{count}-{count}-1",
        "activation": "sigmoid",
        "inputs": ",".join(["1"] * count),
        "targets": "1",
        "weights": ",".join(["0.1"] * count * (count + 1)),
        "bias": "0.35,0.6",
        "rate": "0.5",
    }


def new_line(answers):
    options = " ".join(f"--{name}={answer}" for name, answer in answers.items())
    return f"new {options} --out OUT.yaml"


def new_call(answers, out):
    return nnctl.new(f"{out}.yaml", **answers)


# Each case is a command line, and the call that does the same. A case may use an earlier one's
# files. OUT stands for a new name.
CASES = {
    **{new_line(answers): partial(new_call, answers) for answers in (neurons(2), neurons(12))},
    f"explain-step {HOMEWORK}": lambda out: nnctl.explain_step(HOMEWORK),
    "explain-step step.yaml": lambda out: nnctl.explain_step("step.yaml"),
    f"explain-step {XOR} --step 1-500": lambda out: nnctl.explain_step(XOR, step="1-500"),
    "summary configs/convolution.yaml": lambda out: nnctl.summary("configs/convolution.yaml"),
    "summary deep.yaml": lambda out: nnctl.summary("deep.yaml"),
    f"practice {HOMEWORK} --new": lambda out: nnctl.practice(HOMEWORK, new=True).opening,
    "practice configs/lstm.yaml --new": lambda out: (
        nnctl.practice("configs/lstm.yaml", new=True).opening
    ),
    "exercise configs/exercise.yaml --count 1 --out OUT": lambda out: nnctl.exercise(
        "configs/exercise.yaml", out, count=1
    ),
    "exercise configs/exercise.yaml --count 200 --out class": lambda out: nnctl.exercise(
        "configs/exercise.yaml", out, count=200
    ),
    f"check {HOMEWORK} w5+=0.9": lambda out: nnctl.check(HOMEWORK, {"w5+": "0.9"}),
    "check class --answers filled.csv": lambda out: nnctl.check("class", "filled.csv"),
    "describe datasets/penguins.csv": lambda out: nnctl.describe("datasets/penguins.csv"),
    "describe mixed.csv": lambda out: nnctl.describe("mixed.csv"),
    "describe wide.csv": lambda out: nnctl.describe("wide.csv"),
    "init datasets/penguins.csv --target species --out small.yaml": lambda out: nnctl.init(
        "datasets/penguins.csv", target="species", out=f"{out}.yaml"
    ),
    "init mixed.csv --target of3 --out large.yaml": lambda out: nnctl.init(
        "mixed.csv", target="of3", out=f"{out}.yaml"
    ),
    f"train small.yaml --out {SMALL}": lambda out: nnctl.train("small.yaml"),
    f"train large.yaml --out {LARGE}": lambda out: nnctl.train("large.yaml"),
    "search configs/search-hidden.yaml": lambda out: nnctl.grid_search(
        "configs/search-hidden.yaml"
    ),
    "search configs/search-xor-seeds.yaml": lambda out: nnctl.grid_search(
        "configs/search-xor-seeds.yaml"
    ),
    "schema": None,
    f"predict {SMALL} datasets/penguins.csv": lambda out: nnctl.load(SMALL).predictions(
        "datasets/penguins.csv"
    ),
    f"predict {LARGE} mixed.csv": lambda out: nnctl.load(LARGE).predictions("mixed.csv"),
    f"evaluate {SMALL} datasets/penguins.csv": lambda out: nnctl.load(SMALL).evaluate(
        "datasets/penguins.csv"
    ),
    f"evaluate {LARGE} mixed.csv": lambda out: nnctl.load(LARGE).evaluate("mixed.csv"),
    f"train configs/words.yaml --set {BRIEFLY} --out words.safetensors": lambda out: nnctl.train(
        "configs/words.yaml", overrides=[BRIEFLY]
    ),
    "generate words.safetensors": lambda out: nnctl.load("words.safetensors").generate(),
    "generate words.safetensors --count 10000": lambda out: nnctl.load(
        "words.safetensors"
    ).generate(10_000),
    f"inspect {SMALL}": lambda out: nnctl.load(SMALL).inspect(),
    f"inspect {LARGE}": lambda out: nnctl.load(LARGE).inspect(),
    f"report {SMALL} --out OUT.html": lambda out: nnctl.load(SMALL).report(f"{out}.html"),
    f"report {LARGE} --out OUT.html": lambda out: nnctl.load(LARGE).report(f"{out}.html"),
    f"export {SMALL} --out OUT.onnx": lambda out: nnctl.load(SMALL).export(f"{out}.onnx"),
    f"export {LARGE} --out OUT.onnx": lambda out: nnctl.load(LARGE).export(f"{out}.onnx"),
}


def write_inputs():
    for folder in ("configs", "datasets"):
        shutil.copytree(ROOT / folder, folder)
    write_mixed("mixed.csv", 100_000)
    wide = np.random.default_rng(0).normal(size=(3_000, 500)).round(3)
    write_csv("wide.csv", {f"c{number}": column for number, column in enumerate(wide)})
    Path("step.yaml").write_text(LARGE_STEP)
    Path("deep.yaml").write_text(DEEP)


def fill_in_answers():
    """Every answer is wrong, which takes longest to mark."""
    header, *rows = Path("class/answers.csv").read_text("utf-8-sig").splitlines()
    filled = [row.replace(",", f",0.{1000 + 37 * number}") for number, row in enumerate(rows)]
    Path("filled.csv").write_text("\n".join([header, *filled]))


def processor_seconds():
    return time.process_time() + os.times().children_user + os.times().children_system


def time_command(line):
    start = processor_seconds()
    command = [sys.executable, "-m", "nnctl", *shlex.split(line)]
    done = subprocess.run(command, input="", capture_output=True, text=True)
    if done.returncode > 1:  # 1 is a wrong answer
        sys.exit(f"{line} failed:\n{done.stderr}")
    return processor_seconds() - start


def time_call(call, out):
    start = processor_seconds()
    result = call(out)
    if hasattr(result, "render"):
        result.render()
    return processor_seconds() - start


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.parse_args()
    os.environ["OMP_NUM_THREADS"] = "1"
    print("command s  call s")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        write_inputs()
        for number, (line, call) in enumerate(CASES.items()):
            if "filled.csv" in line:
                fill_in_answers()
            out = f"{folder}/{number}"
            seconds = time_command(line.replace("OUT", out))
            call_seconds = f"{time_call(call, f'{out}-call'):.3f}" if call else ""
            print(f"{seconds:9.2f}{call_seconds:>8}  {line[:80]}", flush=True)
