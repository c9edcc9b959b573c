"""A column is read one way, and the model remembers it."""

import json
from datetime import date, datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import sets, write

import nnctl as library

LINEAR = {"model": {"layers": [{}]}, "training": {"epochs": 1}}


def described(cells, **data):
    overrides = {f"data.{key}": value for key, value in data.items()}
    return library.describe({"x": cells}, overrides=overrides).json_fields()["columns"][0]


def trained(columns, separator=",", /, **data):
    frame = pd.DataFrame(columns)
    frame.assign(y=np.arange(len(frame)) % 7).to_csv("t.csv", sep=separator, index=False)
    config = write(
        "c.yaml", json.dumps({"data": {"path": "t.csv", "target": "y", **data}} | LINEAR)
    )
    Path("m.safetensors").unlink(missing_ok=True)
    library.train(config).save("m.safetensors")
    return library.load("m.safetensors")


def value(cells, *overrides):
    model = library.load("m.safetensors", overrides=overrides)
    return model.predictions({"x": cells}).samples.numbers[:, 0].tolist()


def seconds(text):
    return pd.Timestamp(text).timestamp()


@pytest.mark.parametrize(
    ("cell", "meant"),
    [
        ("2024/1/31", "2024-01-31"),
        ("2024年1月31日 下午12:05", "2024-01-31 12:05:00"),
        ("2024年1月31日上午12:05", "2024-01-31 00:05:00"),
        ("2024/1/31 下午 3:05:09", "2024-01-31 15:05:09"),
        ("1/31/2024 12:05\u202fAM", "2024-01-31 00:05:00"),
        ("1/31/2024 12:05 pm", "2024-01-31 12:05:00"),
        ("2025/01/13 4:32:28 PM GMT+8", "2025-01-13 08:32:28"),
        ("2024/07/31 12:05:09 AM EDT", "2024-07-31 04:05:09"),
        ("2024-01-31 14:05 CET", "2024-01-31 13:05:00"),
        ("2024-01-31T14:05:09.123456789Z", "2024-01-31 14:05:09"),
        ("2024-01-31 14:05:09-03:30", "2024-01-31 17:35:09"),
        ("2024-01-31 24:00", "2024-02-01"),
        ("31.01.2024", "2024-01-31"),
        ("31JAN2024", "2024-01-31"),
        ("Wed, 31 Jan 2024", "2024-01-31"),
        ("January 31st, 2024", "2024-01-31"),
        ("2024-01", "2024-01-01"),
        ("Jan-18", "2018-01-01"),
        ("2021-W01", "2021-01-04"),
        ("2020W53", "2020-12-28"),
        ("2018Q3", "2018-07-01"),
        ("Q4 2018", "2018-10-01"),
        ("2:05 PM", "14:05:00"),
    ],
)
def test_a_date_is_read_as_people_write_it(cell, meant):
    column = described([cell])
    assert (column["kind"], column["min"]) == ("date", meant)


@pytest.mark.parametrize("declared", ["date", "date %m/%d/%Y %I:%M %p"])
def test_every_hour_of_a_twelve_hour_clock(declared):
    times = pd.date_range("2024-01-31 00:05", periods=24, freq="h")
    cells = times.strftime("%m/%d/%Y %I:%M %p").tolist()
    trained({"x": cells}, columns={"x": declared})
    assert value(cells) == [seconds(time) for time in times]


def test_durations_in_words_and_the_signs_for_a_gap():
    column = described(["1h 5m", "3 min 20 sec", "45s", "2分30秒"])
    assert (column["kind"], column["min"], column["max"]) == ("duration", 45, 3900)
    assert described(["5 m", "2.5 m"])["unit"] == "m"
    column = described(["1.5", ": ", "..", "...", "…", "2"])
    assert (column["kind"], column["missing"], column["problem"]) == ("number", 4, None)


def test_a_first_row_that_is_no_number_may_be_no_data(nnctl):
    write("t.csv", "x,y\n2020=100,5\n" + "1,2\n" * 9)
    assert "data.skip" in nnctl.json("describe", "t.csv")["columns"][0]["problem"]


def test_a_column_that_its_format_cannot_give_is_shown_and_refused():
    frame = pd.DataFrame({"x": [b"\xff", b"\xfe"] * 6, "y": range(12)})
    summary = library.describe(frame)
    assert "binary" in summary.to_dict()["columns"][0]["problem"]
    assert "binary" in summary.render("table")
    frame.to_parquet("t.parquet")
    with pytest.raises(library.UserError, match="binary"):
        library.train({"data": {"path": "t.parquet", "target": "y"}} | LINEAR)
    with pytest.raises(library.UserError, match="binary"):
        trained({"x": range(12)}).predict(frame)


def test_a_kind_fits_all_the_cells():
    assert described([f"{y}-{y - 1999:02}" for y in range(2003, 2013)])["kind"] == "category"
    mixed = described(["31/01/2024", "01/02/2024 10:00", "2024-03-04"])
    assert (mixed["min"], mixed["max"]) == ("2024-01-31", "2024-03-04")
    assert described(["09:30", "17:45"])["kind"] == "date"


def test_two_digit_years_are_one_span_that_the_model_remembers():
    year = date.today().year
    years = range(year - 87, year - 27)
    trained({"x": [f"13/02/{each % 100:02}" for each in years]}, dates="day_first")
    for each in (years[0], years[-1]):
        assert value([f"01/02/{each % 100:02}"]) == [seconds(f"{each}-02-01")]
    assert described(["1.2.30"], columns={"x": "date %d.%m.%y from 1900"})["min"] == "1930-02-01"


@pytest.mark.parametrize("cell", ["37:15:00", "1:02:03", "PT5400.5S", "-PT3S", "-1 days +23:00:00"])
def test_a_duration_is_in_seconds(cell):
    column = described([cell])
    assert (column["kind"], column["min"]) == ("duration", pd.Timedelta(cell).total_seconds())


def test_a_declared_kind_overrules_the_cells(nnctl):
    assert described(["26:30"])["min"] == 26 * 60 + 30
    assert described(["12:30"], columns={"x": "duration h:mm"})["min"] == 12.5 * 3600
    assert described([20240131], columns={"x": "date %Y%m%d"})["min"] == "2024-01-31"
    assert described([1, 2], columns={"x": "Category"})["kind"] == "category"
    write(
        "t.csv", "a.1,y\n" + "".join(f"{n}.5{['', ' e', ' p'][n % 3]},{n}.1\n" for n in range(60))
    )
    nnctl.refuses("init", "t.csv", "--target", "y", saying=["'1.5 e'", "data.columns"])
    nnctl.ok("init", "t.csv", "--target", "y", *sets("data.columns.a.1=number"))
    assert "a.1: number" in Path("t.yaml").read_text()
    nnctl.refuses(
        "describe",
        "t.csv",
        "--set",
        "data.columns.y=date %Q",
        saying=["data.columns", "Use number"],
    )


@pytest.mark.parametrize(
    ("training", "later", "cure", "meant"),
    [
        (["13/01/2024"], ["03/04/2024", "04/13/2024"], "dates=month_first", seconds("2024-03-04")),
        (["2024-01-13"], ["03/04/2024", "13/04/2024"], "dates=day_first", seconds("2024-04-03")),
        (["2024-01-13"], ["20240403"], "columns.x=date %Y%m%d", seconds("2024-04-03")),
        (["2,5"], ["1.234", "2.5"], "decimal=point", 1.234),
        (["2"], ["1,234", "2,5"], "decimal=comma", 1.234),
        (["1:02:03"], ["26:30"], "columns.x=duration m:ss", 1590),
        (["2024-01-13 10:00"], ["2024-07-01 10:00Z"], "zone=UTC+8", seconds("2024-07-01 18:00")),
        (
            ["2024-01-13 10:00+01:00", "2024-07-13 10:00+02:00"],
            ["2024-07-01 10:00"],
            "zone=Europe/Berlin",
            seconds("2024-07-01 08:00"),
        ),
    ],
)
def test_a_contradiction_names_the_key_that_settles_it(training, later, cure, meant):
    trained({"x": training * 12}, ";")
    key = cure.split("=")[0].split(".")[0]
    with pytest.raises(library.UserError, match=rf"data\.{key}"):
        value(later)
    assert value(later, f"data.{cure}")[0] == meant


def test_a_later_cell_is_read_as_in_training():
    trained({"x": ["2,5", "1.000"] * 6}, ";")
    assert value(["1.234"]) + value(["2.5"]) + value([1.234]) == [1234, 2.5, 1.234]
    trained({"x": ["2024-01-13 10:00-07:00"] * 12})
    assert value(["2024-02-01 10:00"]) == [seconds("2024-02-01 17:00")]


def test_a_sheet_s_fraction_is_not_taken_for_a_percentage():
    model = trained({"x": ["12%", "30%"] * 6})
    pd.DataFrame({"x": [0.12]}).to_excel("new.xlsx", index=False)
    with pytest.raises(library.UserError, match=r"data\.columns"):
        model.predict("new.xlsx")
    assert value([12]) == [12]
    pd.DataFrame({"x": [12]}).to_excel("new.xlsx", index=False)
    declared = library.load("m.safetensors", overrides=["data.columns.x=number"])
    assert declared.predict("new.xlsx") == model.predict({"x": ["12%"]})


def test_yes_and_no_are_no_amounts_of_a_unit():
    trained({"x": ["5 kg", "6 kg"] * 6})
    with pytest.raises(library.UserError, match="not a number in kg"):
        value(["yes", "no"])


def test_a_later_file_has_its_own_layout():
    model = trained({"x": range(12)}, header=1, skip=[2, 3])
    assert len(model.predict(write("new.csv", "x\n1\n2\n3\n"))) == 3
    assert len(model.predictions().values) == 10
    assert len(library.load("m.safetensors", overrides=["data.skip=2"]).predict("new.csv")) == 2


def test_a_later_file_has_its_own_charset():
    model = trained({"x": ["上海市", "北京市"] * 6}, charset="utf-8")
    later = write("new.csv", ("x\n" + "上海市\n北京市\n" * 6).encode("gbk"))
    assert model.predict(later).tolist() == model.predict("t.csv").tolist()


def test_a_validation_file_has_its_own_layout_keys():
    write("v.csv", "Итог,0\nx,y\nда,1\nда,900\nнет,2\n".encode("cp1251"))
    file = {"path": "v.csv", "charset": "cp1251", "header": 2, "skip": [4]}
    model = trained({"x": ["да", "нет"] * 6}, header=1, skip=[3], validation=file)
    expected = model.evaluate({"x": ["да", "нет"], "y": [1, 2]}).metrics["rmse"]
    assert model.metrics["validation"]["rmse"] == pytest.approx(expected)


def test_a_typed_row_quotes_a_name_as_csv_does():
    model = trained({'a,"b"': range(12), "c=d": range(12)})
    assert model.predictions(rows='"c=d"=2,"a,""b"""=1').samples.numbers.tolist() == [[1, 2]]


def test_init_writes_a_frame_beside_its_config():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"a": random.normal(size=40), "b": random.choice(["x,1", "z"], 40)})
    frame["took"] = pd.to_timedelta(random.integers(0, 9, 40), "h")
    frame["y"] = frame.a + random.normal(size=40)
    quick = {"blend": None, "model.ensemble": 1, "training.epochs": 2, "data.validation": 0.2}
    written = library.init(frame, target="y", overrides=quick)
    fitted = library.fit(frame, target="y", overrides=quick)
    assert library.train(written.path).metrics == fitted.metrics
    written.path.unlink()
    with pytest.raises(library.UserError, match="never overwritten"):
        library.init(frame, target="y")


SPELLINGS = {
    "amount": [["1.234", "2,5", "17"], ["1,234", "2.5", "17"], ["1234", "17"], [1.234, 2.5]],
    "weight": [["1.234 kg", "2,5 kg"], ["1,234 kg", "2.5 kg", "3"]],
    "day": [
        ["03/04/2024", "13/04/2024", "05/06/24"],
        ["03/04/2024", "04/13/2024"],
        ["2024-04-03", "2024-06-05"],
    ],
    "time": [
        ["2024-01-02 10:00+08:00", "2024-01-03 11:00+08:00"],
        ["2024-01-02 10:00+01:00", "2024-07-03 11:00+02:00"],
        ["2024-01-02 10:00", "2024-07-03 11:00"],
    ],
    "took": [["26:30", "1:02:03"], ["37:15:00", "PT90S"], ["0 days 01:30:00", "12:30:00"]],
    "code": [["01", "1", "A1", "B1"], ["2003-04", "2012-13"]],
}
TYPED = {"amount": 1.234, "day": datetime(2024, 4, 3), "took": pd.Timedelta(minutes=90)}
WRITERS = {
    "new.csv": lambda frame, path: frame.to_csv(path, index=False),
    "new.txt": lambda frame, path: frame.to_csv(path, index=False, sep=";"),
    "new.xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "new.parquet": lambda frame, path: frame.to_parquet(path, index=False),
    "new.json": lambda frame, path: frame.to_json(path, orient="records"),
    "new.jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
}


def predicted(model, cells, path=None):
    """The first row's prediction, or None if the read stops."""
    frame = pd.DataFrame({"x": cells, "n": range(len(cells))})
    if path:
        WRITERS[path](frame, path)
    try:
        return round(float(model.predict(path or frame)[0]), 9)
    except library.UserError as error:
        assert "data." in str(error)
        return None


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("kind", SPELLINGS)
def test_a_prediction_depends_on_no_other_row_and_no_format(kind, seed):
    random = np.random.default_rng(seed)
    training = SPELLINGS[kind][seed]
    model = trained({"x": training * 6, "n": range(len(training) * 6)}, ";")
    pool = [str(cell) for cells in SPELLINGS[kind] for cell in cells]
    paths = [None, *WRITERS]
    for cell in [training[0], str(random.choice(pool))]:
        answers = {predicted(model, [cell], path) for path in paths}
        assert None not in answers or cell not in training, cell
        for path in random.choice(paths, 3, replace=False):
            answers.add(predicted(model, [cell, *random.choice(pool, 2).tolist()], path))
        assert len(answers - {None}) <= 1, cell
    if kind in TYPED:
        answers = {predicted(model, [TYPED[kind]], path) for path in (None, "new.parquet")}
        assert len(answers) == 1 and None not in answers


def test_mixed_multipliers_are_multiplied_out_in_later_files_too():
    trained({"x": ["51K", "1.2M", "800", "2.5B"] * 5})
    assert value(["1.1K"]) == [1100]
    assert value(["800", "3M", "1.5T"]) == [800, 3e6, 1.5e12]
    column = described(["$1.5B", "$700M", "$20"])
    assert (column["min"], column["max"], column["unit"]) == (20, 1.5e9, "$")
    assert described(["1.5万", "2亿"])["max"] == 2e8


def test_one_multiplier_beside_bare_numbers_needs_the_kind_number():
    cells = ["5K", "7K", "800"] * 5
    assert "If 5K stands for 5000" in described(cells)["problem"]
    trained({"x": cells}, columns={"x": "number"})
    assert value(["6K"]) == [6000]
    with pytest.raises(library.UserError, match=r"1\.2m"):
        value(["1.2m"])


def test_a_letter_that_training_did_not_multiply_out_stays_a_unit_or_a_code():
    assert described(["1B", "2K", "3M"] * 5)["kind"] == "category"
    trained({"x": ["280K", "300K"] * 5})
    assert value(["290K"]) == [290]
    with pytest.raises(library.UserError, match="not a number in K"):
        value(["290K", "1.2M"])


@pytest.mark.parametrize("later", ["u.csv", "u.xlsx", "frame"])
@pytest.mark.parametrize(
    ("written", "declared"),
    [("%Y-%m-%d", ""), ("%y%m%d", "%y%m%d"), ("%d%m%y", "%d%m%y"), ("%Y%m", "%Y%m")],
)
def test_a_sheets_serial_numbers_are_not_taken_for_dates(later, written, declared):
    days = pd.date_range("2023-01-01", periods=20, freq="MS").strftime(written)
    model = trained({"x": days}, columns={"x": f"date {declared}".strip()})
    frame = pd.DataFrame({"x": [45111, 45112]})
    frame.to_csv("u.csv", index=False)
    frame.to_excel("u.xlsx", index=False)
    with pytest.raises(library.UserError, match="'45111' is not a date"):
        model.predictions(frame if later == "frame" else later)


@pytest.mark.parametrize("rows", [["-,-,-"], ["-,-,-", "1,2,3"], ["1,2,3", "-,-,-"]])
def test_a_later_row_of_dashes_is_a_row_of_gaps(rows):
    model = trained(dict.fromkeys("abc", [1, 2, None, 4] * 5))
    later = write("u.csv", "\n".join(["a,b,c", *rows]))
    assert len(model.predictions(later).samples.numbers) == len(rows)


def test_real_dates_after_serial_numbers_name_the_cure():
    trained({"x": np.arange(45000, 45020)})
    for later in (["2023-03-20"], [date(2023, 3, 20)], ["3/20/23"]):
        with pytest.raises(library.UserError, match=r"is a date.*serial numbers"):
            value(later)


@pytest.mark.parametrize("data", [{"columns": {"x": "date"}}, {"order": "x", "seasons": ["week"]}])
def test_serial_numbers_are_refused_where_dates_are_asked_for(data):
    with pytest.raises(library.UserError, match="serial numbers"):
        trained({"x": np.arange(45000, 45020)}, **data)
