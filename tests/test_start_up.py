"""A small job loads nothing that only larger ones need."""

import subprocess
import sys

import numpy as np
import pytest
from conftest import HOMEWORK, XOR

import nnctl

UNNEEDED = [
    *("duckdb", "jinja2", "joblib", "matplotlib", "narwhals", "PIL", "threadpoolctl"),
    *("nnctl.documents.step.array_key", "nnctl.layers.windows", "nnctl.render.flow"),
    *("rich.console", "rich.table", "nnctl.config.wide_marks"),
    *("nnctl.classroom", "nnctl.recipe", "nnctl.search", "nnctl.render.html", "nnctl.render.json"),
    *("nnctl.tables.reader", "nnctl.tables.cells.columns", "nnctl.tables.cells.dates"),
    *("nnctl.layers.conv", "nnctl.layers.recurrent", "nnctl.layers.attention"),
]


def modules_loaded_by(*arguments):
    script = (
        "import sys; from nnctl.cli.app import run_command; "
        "assert run_command(sys.argv[1:]) == 0; print(*sys.modules, file=sys.stderr)"
    )
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return set(subprocess.run(command, capture_output=True, text=True, check=True).stderr.split())


@pytest.mark.parametrize(
    ("arguments", "also_unneeded"),
    [
        (["explain-step", HOMEWORK], ["filelock", "safetensors", "nnctl.training.blend"]),
        (["train", XOR], ["nnctl.documents.step", "nnctl.explain.trace"]),
    ],
)
def test_typed_rows_load_no_more_than_they_need(arguments, also_unneeded):
    loaded = modules_loaded_by(*arguments)
    assert "numpy" in loaded
    assert not loaded.intersection(UNNEEDED + also_unneeded)


def test_a_model_file_and_an_array_load_no_parser_of_text():
    nnctl.train(XOR, overrides=["training.epochs=1"], save="xor.safetensors")
    np.save("rows.npy", np.eye(2))
    loaded = modules_loaded_by("predict", "xor.safetensors", "rows.npy")
    assert "safetensors" in loaded
    assert not loaded.intersection(["yaml", "duckdb", "nnctl.tables.cells.columns"])
