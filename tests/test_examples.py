"""The shipped configs prove their claims, for most seeds."""

import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from conftest import CONFIGS, DATASETS, sets, write

NEEDS_OTHER_COMMAND = (
    "mp-neuron",
    "homework",
    "graph",
    "convolution",
    "lstm",
    "attention",
    "exercise",
    "paper",
    "fashion-mnist",
    "fashion-mnist-cnn",
    "search-hidden",
    "search-xor-seeds",
)
CLAIMS = sorted(
    path.stem for path in CONFIGS.glob("*.yaml") if path.stem not in NEEDS_OTHER_COMMAND
)
UNHEALTHY = ("linear-xor", "perceptron-xor", "vanishing-sigmoid")


@pytest.mark.parametrize("name", CLAIMS)
def test_an_example_meets_its_claim(nnctl, name):
    nnctl.ok("init", "--example", name)
    result = nnctl.json("train", f"{name}.yaml")
    assert result["expectations"] and bool(result["advice"]) == (name in UNHEALTHY)
    seeds, share = (100, 0.95) if name == "xor" else (10, 0.8)
    search = nnctl.json("search", f"{name}.yaml", *sets(f"search.seeds={seeds}"), "--jobs", 1)
    assert search["candidates"][0]["met"] >= share


def test_the_mp_neuron_is_a_logic_gate(nnctl):
    gate = CONFIGS / "mp-neuron.yaml"
    assert nnctl.json("predict", gate)["predictions"] == [0, 0, 0, 1]
    assert nnctl.json("predict", gate, "--set", "model.layers.0.threshold=1")["predictions"] == [
        0,
        1,
        1,
        1,
    ]


def test_more_hidden_units_do_better(nnctl):
    for name, field, sizes in (
        ("search-hidden", "mean", [1, 2, 3, 8]),
        ("search-xor-seeds", "met", [2, 3, 4]),
    ):
        candidates = nnctl.json("search", CONFIGS / f"{name}.yaml", "--jobs", 1)["candidates"]
        by_size = {each["settings"]["model.layers.0.units"]: each[field] for each in candidates}
        assert sorted(sizes, key=by_size.get) == sizes


def test_200_relu_layers_run(nnctl):
    options = sets("model.layers.0.repeat=200 training.epochs=2 expect=[]")
    assert (
        nnctl.json("train", CONFIGS / "vanishing-relu.yaml", *options)["metrics"]["train"]["loss"]
        < 1
    )


def test_an_example_overwrites_nothing(nnctl):
    nnctl.ok("init", "--example", "circle")
    nnctl.ok("init", "--example", "search-hidden")  # the same data, which may stay
    nnctl.refuses("init", "--example", "circle", saying="circle.yaml")
    write("sine.csv", "mine")
    nnctl.refuses("init", "--example", "sine", saying="sine.csv")
    assert Path("sine.csv").read_text() == "mine" and not Path("sine.yaml").exists()


def test_the_generated_data_comes_from_its_script():
    subprocess.run([sys.executable, DATASETS / "generate.py", "."], check=True)
    made = {path.name: path.read_text() for path in Path().iterdir()}
    assert len(made) == 5 and made == {name: (DATASETS / name).read_text() for name in made}


@pytest.mark.parametrize(
    ("name", "pictures"),
    [
        ("xor", "learning regions hidden confusion gradients weights"),
        ("sine", "learning curve gradients weights"),
        ("generate", "learning drawings gradients weights"),
        ("perceptron", "learning regions weights"),
        ("mp-neuron", "regions weights"),
    ],
)
def test_a_report_has_the_pictures_that_suit_the_model(nnctl, name, pictures):
    nnctl("train", CONFIGS / f"{name}.yaml", *sets("training.epochs=20"))
    nnctl.ok("report", CONFIGS / f"{name}.yaml", "--out", "r.html", "--pictures", "svg")
    saved = {
        path.stem.removeprefix("r-") for path in Path().glob("*.svg") if ElementTree.parse(path)
    }
    assert saved - {"units"} == set(pictures.split())
    page = Path("r.html").read_text()
    assert page.count("<figure><svg") == page.count("<figcaption>") == len(saved)
    assert not re.search(r'[ :](src|href)="(?!#|data:)', page)


def test_a_reports_names_stay_text(nnctl, request):
    write("t.csv", "长度,<b>$x$,y\n" + "".join(f"{n},{n % 5},{n * n}\n" for n in range(20)))
    nnctl.ok(
        "train",
        write(
            "c.yaml",
            {"data": {"path": "t.csv", "target": "y"}, "model": {"layers": [{}]}, "training": {}},
        ),
    )
    command = ["report", "c.yaml", "--out", "r.html", "--pictures", "png"]
    nnctl.ok(*command)
    page = Path("r.html").read_text()
    assert ">长度<" in page and "&lt;b&gt;$x$" in page and "<b>" not in page
    request.getfixturevalue("blank_plots")
    nnctl.ok(*command)  # it replaces its own files
    assert Path("r-predicted.png").read_bytes().startswith(b"\x89PNG")
