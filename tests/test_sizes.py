"""The lines behind a layer's shape, parameters and receptive field."""

import numpy as np
import pytest
from conftest import DATASETS

import nnctl as library
from nnctl.explain.sizes import network_sizes
from nnctl.layers.kinds import settings_of
from nnctl.layers.settings import Site, build_layers


def sizes_of(shape, *entries):
    settings = [settings_of(each["type"]).model_validate(each) for each in entries]
    return network_sizes([each.layer for each in build_layers(settings, Site(shape, ()))])


def test_a_line_follows_from_the_names_before_it():
    sizes = sizes_of(
        (3, 32, 32),
        {"type": "conv", "filters": 6, "size": 5},
        {"type": "batch_norm"},
        {"type": "max_pool", "size": 2},
        {"type": "residual", "layers": [{"type": "conv", "filters": 6, "size": 3, "padding": 1}]},
        {"type": "flatten"},
        {"type": "dense", "units": 10},
    )
    lines = {line.left.name: line for line in sizes.lines}
    assert lines["parameters"].left.value == 456 + 12 + 330 + 11770
    assert lines["field4[1]"].left.value == 10
    assert lines["shape3[2]"].right.evaluate({"shape2[2]": 31}) == 15
    assert lines["parameters6"].right.evaluate({"shape5[1]": 100}) == 1010


def summary(*layers, data=None, **sections):
    config = {"data": {"image": [2, 9, 12]} if data is None else data}
    return library.summary(config | {"model": {"layers": list(layers)}} | sections)


def refusal(*layers, **options):
    with pytest.raises(library.UserError) as caught:
        summary(*layers, **options)
    return str(caught.value)


def test_a_field_spans_the_inputs_that_have_a_gradient():
    layers = [
        {"type": "conv", "filters": 1, "size": [2, 3], "stride": [1, 2]},
        {"type": "mean_pool", "size": 2},
        {"type": "conv", "filters": 1, "size": [3, 1]},
    ]
    last = summary(*layers).to_dict()["layers"][-1]
    upstream = np.zeros(last["shape"])
    upstream[0, 0, 0] = 1
    data = {"image": [2, 9, 12], "inputs": [[1] * 216], "upstream": [upstream.tolist()]}
    step = library.explain_step({"data": data, "model": {"layers": layers}, "training": {}})
    _, rows, columns = np.nonzero(step.values["dA0"])
    assert last["receptive_field"] == [np.ptp(rows) + 1, np.ptp(columns) + 1] == [7, 5]


def test_a_network_too_large_to_build_is_counted_to_the_last_digit():
    result = summary({"units": 1_000_003, "repeat": 3}, data={"image": [3, 1001, 1001]})
    count = (3 * 1001**2 + 1) * 1_000_003 + 2 * 1_000_004 * 1_000_003
    assert result.to_dict()["parameters"] == count
    assert f"{count:,}" in result.render()


def test_rows_are_read_only_for_a_size_that_is_not_stated():
    absent = {"image": [1, 4, 4], "path": "absent.csv", "target": "y"}
    assert summary({"units": 2}, data=absent).to_dict()["parameters"] == 34
    iris = {"path": str(DATASETS / "iris.csv"), "target": "species"}
    assert summary({"activation": "softmax"}, data=iris).to_dict()["parameters"] == 15
    assert "data.image" in refusal({"units": 2}, data={})
    assert "needs a size" in refusal({"activation": "softmax"})


@pytest.mark.parametrize(
    ("syntax", "floor"),
    [("table", "⌊(9 + 2×1 - 3)/2⌋"), ("markdown", "lfloor"), ("latex", "lfloor"), ("html", "⌊")],
)
def test_the_working_is_in_every_format(syntax, floor):
    layer = {"type": "conv", "filters": 4, "size": 3, "stride": 2, "padding": 1}
    assert floor in summary(layer).render(syntax)


def test_an_error_keeps_to_the_layers_own_kind():
    assert "another type of layer (conv), and this one is dense" in refusal({"filters": 2})
    assert "needs a size" not in refusal({"filters": 2}, {"units": 1})
    misspelt = refusal({"type": "residual", "layers": [{"type": "conv", "filter": 2, "size": 1}]})
    assert "Did you mean 'filters'?" in misspelt
    assert "required" not in misspelt
    assert "or all" in refusal({"type": "max_pool", "size": 0})
    assert "or all" not in refusal({"type": "conv", "filters": 1, "size": 0})
    assert "pools each channel" in refusal({"type": "max_pool"})


def test_a_dense_layers_bias_is_mentioned_beside_its_units():
    lines = summary({"units": 4}, {"units": 1, "bias": False}).render("table").splitlines()
    assert "4 units, with bias" in lines
    assert "1 unit, with no bias" in lines
