"""A reported score is held against the error on fresh rows from the same generator."""

import numpy as np
import pandas as pd
import pytest
from conftest import sets
from tables_to_learn import config, linear_table
from test_blends import LINE, blend
from test_ensembles import splits_of

import nnctl as library

RELU = ({"units": 32, "activation": "relu"}, {})


def noise(rows, seed):
    values = np.random.default_rng(seed).normal(size=(rows, 4)).round(3)
    return pd.DataFrame(values, columns=["a", "b", "c", "y"])


def test_choosing_the_epoch_does_not_flatter_the_score():
    """No model of pure noise can beat the constant 0, but the best of 60 epochs seems to."""
    reported, chosen = [], []
    for seed in range(6):
        frame = noise(40, seed)
        training = {"epochs": 60, "learning_rate": 0.1, "batch_size": 5}
        model = library.train(config(frame, RELU, 8, training))
        lowest = [min(each.progress.history["validation.rmse"]) for each in model.trained.members]
        reported.append(model.metrics["validation"]["rmse"] ** 2 / np.mean(frame.y**2))
        chosen.append(np.mean(np.square(lowest)) / np.mean(frame.y**2))
    assert np.mean(chosen) < 0.9
    assert np.mean(reported) > 1


def test_choosing_the_weights_does_not_flatter_the_score():
    """The candidates are random networks that never learn, and some fit the rows by luck."""
    idle = {"training.learning_rate": 1e-12, "training.epochs": 1}
    candidates = {
        f"units{units}": idle | {"model.layers": [{"units": units, "activation": "tanh"}, {}]}
        for units in range(1, 21)
    }
    ratios = []
    for seed in range(6):
        frame = noise(60, seed)
        path = blend(frame, candidates, 1, validation=0.25)
        model = library.train(path)
        held = frame.iloc[splits_of(path).rows["validation"]]
        ratios.append(model.metrics["validation"]["rmse"] / model.evaluate(held).metrics["rmse"])
    assert np.mean(ratios) > 1.05


@pytest.mark.parametrize("members", [1, 4])
def test_copies_stay_on_one_side_of_every_split(members):
    distinct = noise(100, 0)
    which = np.random.default_rng(0).permutation([*range(100), *range(60), *range(60)])
    path = config(distinct.iloc[which], members=members, test=0.2, validation=0.25)
    for fold in (None, (1, 3)):
        splits = splits_of(path, fold)
        outer = [splits.rows[name] for name in ("test", "fold") if name in splits.rows]
        for parts in splits.members or [splits.rows]:
            sides = [
                set(which[rows]) for rows in (*outer, parts["train"], parts.get("validation", []))
            ]
            assert sum(map(len, sides)) == 100
    assert len(splits.rows["test"]) == pytest.approx(44, abs=4)


def test_rows_that_repeat_by_chance_are_still_learnt():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"town": [f"t{n}" for n in random.integers(0, 40, 600)]})
    frame["y"] = frame.town.map({f"t{n}": n % 7 for n in range(40)})
    model = library.train(blend(frame, {"line": LINE}))
    assert model.metrics["validation"]["r2"] > 0.99


def test_the_standard_error_is_that_of_a_mean(nnctl):
    frame = linear_table(2000)
    model = library.train(blend(frame, {"line": LINE}))
    fresh = linear_table(2000, seed=1)
    sizes = np.abs(model.predict(fresh) - fresh.y)
    expected = sizes.std() / np.sqrt(len(sizes))
    assert model.evaluate(fresh).uncertainty["mae"] == pytest.approx(expected, rel=0.4)
    assert model.to_dict()["uncertainty"]["validation"]["mae"] == pytest.approx(expected, rel=0.4)


def test_new_ids_get_a_score_of_their_own(nnctl):
    random = np.random.default_rng(0)
    who = random.integers(0, 60, 600)
    frame = pd.DataFrame({"who": [f"p{n}" for n in who], "x": random.normal(size=600)})
    frame["y"] = random.normal(size=60)[who] + frame.x + random.normal(0, 0.1, 600)
    trained = nnctl.json("train", blend(frame, {"line": LINE}, id="who"))
    assert trained["metrics"]["validation"]["r2"] > 0.98
    assert trained["metrics"]["new_groups"]["r2"] == pytest.approx(0.5, abs=0.12)
    assert "'who' that it was not trained on" in nnctl.ok("inspect", "c.yaml").out


def test_each_of_several_targets_has_its_scores():
    frame = linear_table(400).assign(z=noise(400, 1).y * 100)
    model = library.train(blend(frame, {"line": LINE}, target=["y", "z"]))
    for scores in (model.to_dict()["by_target"]["validation"], model.evaluate(frame).by_target):
        assert scores["y"]["r2"] > 0.99 and scores["z"]["rmse"] == pytest.approx(100, rel=0.15)


def test_evaluate_counts_the_rows_that_were_trained_on(nnctl):
    frame = linear_table(100).assign(kind=["u", "v"] * 50)
    frame.loc[3, "a"] = np.nan
    path = config(frame, test=0.2)
    nnctl.ok("train", path, "--out", "m")
    assert nnctl.json("evaluate", "m", "t.csv")["trained_rows"] == 80
    learnt = frame.iloc[splits_of(path).rows["train"][:30]]
    mixed = pd.concat(
        [learnt.astype({"a": "float32"}), learnt.assign(kind="w"), learnt.assign(y=0)]
    )
    mixed[mixed.columns[::-1]].to_parquet("mixed.parquet")
    scored = nnctl.json("evaluate", "m", "mixed.parquet")
    assert scored["trained_rows"] == 30 and "30 of these 90 rows" in scored["advice"][0]


@pytest.mark.parametrize("code", [-9999, 99999, -99, 9999.9])
def test_a_target_that_looks_like_a_code_stops_the_run(nnctl, code):
    frame = linear_table(100).assign(y=lambda rows: 10 * rows.y + 300)
    frame.loc[[4, 9], "y"] = code
    path = config(frame)
    nnctl.refuses("train", path, saying=["line 6", f"data.missing: [{code}]"])
    assert "dropped 2 rows" in nnctl.ok("train", path, *sets(f"data.missing=[{code}]")).err
    assert "dropped" not in nnctl.ok("train", path, *sets("data.missing=[NA]")).err


def test_a_price_of_999_among_others_is_data(nnctl):
    frame = linear_table(100).assign(y=np.linspace(199, 999, 100))
    assert not nnctl.ok("train", config(frame)).err.count("code")


def shops(days=240):
    """Two shops, each with its own level and a weekly pattern."""
    day = np.tile(np.arange(days), 2)
    shop = np.repeat([0, 1], days)
    dates = pd.Timestamp("2023-01-02") + pd.to_timedelta(day, "D")
    sales = 100 + 200 * shop + 0.1 * day + 30 * (day % 7 == 5)
    sales += np.random.default_rng(0).normal(size=2 * days)
    return pd.DataFrame({"day": dates.strftime("%Y-%m-%d"), "shop": shop.astype(str), "y": sales})


SHOPS = {
    "order": "day",
    "horizon": 28,
    "series": "shop",
    "categorical": "shop",
    "seasons": ["weekday"],
}


def test_forecasts_are_scored_at_cut_offs_and_then_every_row_is_learnt():
    frame = shops()
    path = blend(frame, {"line": LINE}, **SHOPS)
    model = library.train(path)
    errors, naive = [], []
    for cut in (156, 184, 212):
        day = np.tile(np.arange(240), 2)
        past, span = frame[day < cut], frame[(day >= cut) & (day < cut + 28)]
        earlier = library.train(blend(past, {"line": LINE}, **SHOPS))
        errors += list(earlier.predict(span) - span.y)
        for _, rows in past.groupby("shop"):
            naive += list(np.tile(rows.y[-7:], 4) - span.y[span.shop == rows.shop.iloc[0]])
    trained = model.to_dict()
    assert trained["metrics"]["validation"]["rmse"] == pytest.approx(
        np.sqrt(np.mean(np.square(errors))), rel=0.1
    )
    assert trained["baseline"]["validation"]["rmse"] == pytest.approx(
        np.sqrt(np.mean(np.square(naive)))
    )
    assert trained["baseline_kind"] == "last_season"
    assert model.evaluate(frame).trained_rows == len(frame)

    future = pd.DataFrame({"day": ["2023-09-04", "2023-10-02", "2024-01-01"], "shop": "0"})
    low, high = model.predictions(future, interval=0.8).intervals.T
    assert (np.diff(high - low) > 0).all()


@pytest.mark.parametrize("held", [{"validation": 0.2}, {"test": 0.2}])
def test_the_latest_rows_are_scored_and_then_learnt(held):
    """The level jumps in the last fifth, which no forecast can know and the final model must."""
    frame = pd.DataFrame({"t": np.arange(100), "y": np.repeat([0, 10], [80, 20])})
    frame["y"] += np.random.default_rng(0).normal(0, 0.1, 100)
    model = library.train(config(frame, training={"epochs": 150}, order="t", **held))
    assert model.metrics[next(iter(held))]["rmse"] > 9
    assert model.predict([[95]])[0] == pytest.approx(10, abs=3)


def test_a_horizon_that_is_too_long_is_refused(nnctl):
    path = config(shops(40), **SHOPS)
    nnctl.refuses("train", path, saying=["data.horizon", "there are 40"])


def orders(rows, seed):
    random = np.random.default_rng(seed)
    kind = random.choice(["usual", "other", "erratic"], rows, p=[0.5, 0.47, 0.03])
    x = random.uniform(0, 10, rows)
    return pd.DataFrame(
        {"kind": kind, "x": x, "y": x + random.normal(0, np.where(kind == "erratic", 8, 1))}
    )


def test_intervals_hold_for_a_rare_kind_of_row_and_for_the_others():
    model = library.train(blend(orders(800, 0), {"line": LINE}))
    fresh = orders(20_000, 1)
    low, high = model.predictions(fresh, interval=0.9).intervals.T
    covered = fresh.y.between(low, high).groupby(fresh.kind).mean()
    assert covered.between(0.8, 0.96).all()


def test_intervals_keep_to_a_percentage_but_not_to_the_largest_value_seen():
    random = np.random.default_rng(0)
    x = random.uniform(0, 110, 600)
    frame = pd.DataFrame({"x": x, "y": np.clip(x + random.normal(0, 8, 600), 0, 100)})
    ranges = library.train(blend(frame, {"line": LINE})).predictions(frame, interval=0.9).intervals
    assert (ranges.min(), ranges.max()) == (0, 100)
    frame["y"] = 500 + x + random.normal(0, 8, 600)
    model = library.train(blend(frame, {"line": LINE}))
    assert model.predictions([[125]], interval=0.9).intervals.max() > frame.y.max()


def test_a_perfect_score_on_few_rows_is_not_certain():
    rows = {"x": [-3, -2, -2.5, -4, -3.5, -1.5, 2, 3], "y": [*"aaaaaabb"]}
    pd.DataFrame(rows).to_csv("t.csv", index=False)
    config = {
        "data": {"path": "t.csv", "target": "y"},
        "model": {"layers": [{"activation": "sigmoid"}]},
        "training": {"epochs": 100, "learning_rate": 1},
    }
    scored = library.train(config).evaluate(rows)
    assert scored.metrics["accuracy"] == scored.metrics["recall"] == 1
    assert (scored.uncertainty["accuracy"], scored.uncertainty["recall"]) == (1 / 8, 1 / 2)
