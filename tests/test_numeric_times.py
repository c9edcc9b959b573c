"""`init` tells a time that is a plain number from a row id. The tables are generated."""

import numpy as np
import pandas as pd
import pytest
from test_first_config import layout, shuffled, written

import nnctl as library

STEPS = np.arange(300)
NOISE = np.random.default_rng(0).normal(size=(4, 300)).round(3)
WALK = NOISE[0].cumsum()
CLOCKS = [STEPS + 1, 45111 + 7 * STEPS, 1_688_428_800 + 3600 * STEPS, (1990 + STEPS / 12).round(3)]


@pytest.mark.parametrize("times", CLOCKS)
def test_a_number_is_the_time_if_neighbours_are_alike(times):
    frame = pd.DataFrame({"k": times, "x": NOISE[1], "y": WALK})
    assert layout(frame) == layout(shuffled(frame)) == {"order": "k"}
    data, notes = written(frame.assign(y=NOISE[2]))
    assert "order" not in data and not notes
    data, notes = written(frame.assign(y=STEPS / 30 + NOISE[2]))
    assert "order" not in data and "set data.order" in notes


@pytest.mark.parametrize("name", ["day", "Week no", "t", "order_date", "时间"])
def test_a_number_that_is_named_as_a_time_needs_only_even_steps(name):
    frame = pd.DataFrame({name: STEPS, "y": STEPS + NOISE[0]})[:30]
    assert layout(frame) == {"order": name}
    shops = pd.concat([frame.assign(shop="a"), frame.assign(shop="b", y=NOISE[1, :30])])
    assert layout(shops) == {"order": name, "series": ["shop"]}


def test_months_beside_a_few_years_are_forecast_by_the_year():
    frame = pd.DataFrame({"year": 2015 + STEPS // 12, "month": STEPS % 12 + 1, "y": WALK})
    assert layout(frame[:96]) == layout(frame[:33]) == {"order": "year", "series": ["month"]}
    data, notes = written(frame[:24])
    assert "order" not in data and "set data.order" in notes


@pytest.mark.parametrize(("step", "digits"), [("D", "%Y%m%d"), ("MS", "%Y%m"), ("h", "%Y%m%d%H")])
def test_dates_in_digits_forecast_as_other_dates_do(step, digits):
    dates = pd.date_range("2001-01-01", periods=300, freq=step)
    frame = pd.DataFrame({"k": dates.strftime(digits).astype(int), "y": WALK})
    data, _ = written(frame)
    assert data.pop("columns") == {"k": f"date {digits}"}
    assert data == written(frame.assign(k=dates))[0]
    forecasts = library.fit(frame[:290], target="y").predict(frame[290:][["k"]])
    assert np.ravel(forecasts) == pytest.approx(WALK[289], abs=1)


@pytest.mark.parametrize("first", [1, 45111, 20230001])
def test_a_row_id_is_not_the_time_however_the_rows_are_sorted(first):
    frame = pd.DataFrame({"x": NOISE[0], "y": NOISE[0] + NOISE[1]})
    districts = frame.assign(district=[f"d{n // 10}" for n in STEPS])
    for rows in (
        frame,
        frame.sort_values("y"),
        frame.sort_values("x"),
        frame.assign(y=(2 * frame.y).round()).sort_values("y"),
        frame.assign(y=np.repeat(list("cadbfe"), 50)),
        frame.assign(y=np.repeat(list("abaabbabab"), 30)),
        frame.assign(x=frame.x + 3 * NOISE[3, STEPS // 10], y=frame.y + 5 * NOISE[2, STEPS // 10]),
        districts.assign(y=frame.y + 5 * NOISE[2, STEPS // 10]),
    ):
        assert "order" not in layout(rows.assign(k=first + STEPS))


def test_a_column_that_is_named_as_an_id_is_only_suggested():
    data, notes = written(pd.DataFrame({"id": STEPS, "x": NOISE[1], "y": WALK}))
    assert "order" not in data and "set data.order" in notes


@pytest.mark.parametrize("times", [STEPS + 1.0, pd.date_range("2001-01-01", periods=300)])
def test_a_series_with_a_blank_time_is_not_split_at_random(times):
    frame = pd.DataFrame({"day": times, "y": WALK})
    frame.loc[50, "day"] = None
    with pytest.raises(library.UserError, match="looks like the time of a series"):
        written(frame)
    frame.to_csv("gap.csv", index=False)
    library.init("gap.csv", target="y", overrides={"data.order": None})
