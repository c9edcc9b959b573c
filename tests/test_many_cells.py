"""The short cuts for long and wide tables give what the plain way gives."""

import numpy as np
import pandas as pd
import pytest

import nnctl
from nnctl.tables.cells.distinct import factorize


@pytest.mark.parametrize("different", [7, 30_000, 1_000_000, 10**12])
def test_cells_are_numbered_as_pandas_numbers_them(different):
    cells = [f"u{each}" for each in np.random.default_rng(0).integers(different, size=60_000)]
    numbers, values = factorize(cells)
    expected_numbers, expected_values = pd.factorize(np.array(cells, object))
    assert values == expected_values.tolist()
    assert numbers.tolist() == expected_numbers.tolist()


def test_values_with_one_hash_stay_apart():
    assert hash(-1) == hash(-2)
    numbers, values = factorize([*range(60_000), -1, -2, -1])
    assert values[-2:] == [-1, -2]
    assert numbers[-3:].tolist() == [60_000, 60_001, 60_000]


@pytest.mark.parametrize("kind", ["object", "str", "string[python]", "string[pyarrow]"])
def test_a_frame_s_texts_keep_their_gaps(kind):
    frame = pd.DataFrame({"colour": pd.Series(["red", None, "blue", np.nan, "red"], dtype=kind)})
    (column,) = nnctl.describe(frame).to_dict()["columns"]
    assert (column["missing"], column["categories"]) == (2, {"blue": 1, "red": 2})


def test_one_oddly_spaced_time_among_plain_ones_is_read():
    times = [f"2024-01-{day:02} 10:00" for day in range(1, 29)] + [" 2024-02-03\u00a0 １1:30"]
    (column,) = nnctl.describe({"when": times}).to_dict()["columns"]
    assert column["max"] == "2024-02-03 11:30:00"
