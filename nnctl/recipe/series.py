"""The recipe's part for a table that runs through time: its horizon, seasons and candidates."""

from typing import Any

import numpy as np

from nnctl.config.source import overridden
from nnctl.engine.optimizers import Newton
from nnctl.errors import Key
from nnctl.recipe.candidates import Shape, linear_candidate, recipe
from nnctl.recipe.numeric_times import holds_years
from nnctl.recipe.timeline import Timeline
from nnctl.wording import phrase

_HOUR = 3_600
_DAY = 24 * _HOUR
_WEEK = 7 * _DAY
_YEAR = 365.25 * _DAY
# For steps of at least so long, how far ahead people forecast.
_USUAL_REACH = [
    (360 * _DAY, 5 * _YEAR),
    (28 * _DAY, 2 * _YEAR),
    (_WEEK, 52 * _WEEK),
    (_DAY, 13 * _WEEK),
    (0, _WEEK),
]
_USUAL_STEPS = 5
# Three forecasts then leave half of the times to learn from.
_HORIZONS_IN_A_TABLE = 6
_FEWEST_CYCLES = 1.5
_MEMBERS = 2  # few, since they are trained at every cut-off
_MOST_MEMBERS = 8
_DAMPING = 0.001
_HEAVY_DAMPING = 10
_FAINT_DAMPING = 1e-9
_SHORTEST_HALF_LIFE = 0.5


def horizon(timeline: Timeline) -> int:
    """In different times."""
    most = len(timeline.times) // _HORIZONS_IN_A_TABLE
    return max(1, min(_usual_horizon(timeline), most))


def _usual_horizon(timeline: Timeline) -> int:
    if not timeline.is_grid:
        return len(timeline.times) // 8
    if not timeline.column.is_dates:
        return _USUAL_STEPS if holds_years(timeline.column) else len(timeline.times) // 8
    reach = next(reach for shortest, reach in _USUAL_REACH if timeline.step >= shortest)
    # The mean step allows for weekends and nights that have no rows.
    return round(reach / float(np.diff(timeline.times).mean()))


def seasons(timeline: Timeline) -> list[str]:
    """Those whose cycle is longer than a step, and comes round again within the table."""
    cycles = {"month": _YEAR, "weekday": _WEEK, "hour": _DAY}
    if timeline.is_grid and timeline.step == _WEEK:
        cycles["week"] = _YEAR
    span = np.ptp(timeline.times)
    return [
        name
        for name, cycle in cycles.items()
        if _FEWEST_CYCLES * timeline.step < cycle <= span / _FEWEST_CYCLES
    ]


def forecasting_recipe(
    shape: Shape, timeline: Timeline, *, only_wanders: bool
) -> tuple[dict[str, Any], dict[Key, str]]:
    """A linear model of the trend and the seasons, with the table's usual network as a candidate.

    The linear model is the config's own, so that each of its variations takes one line.
    """
    usual, comments = recipe(shape)
    # One fit, with no other candidate, has room for as many rows as an ensemble's members share.
    size = shape._replace(rows=max(1, shape.rows // _MOST_MEMBERS)) if only_wanders else shape
    tree = overridden(usual, linear_candidate(size) | {"model.ensemble": 1})
    is_exact = tree["training"]["optimizer"] == Newton.name
    if is_exact:
        tree["training"] = {"optimizer": Newton.name, "damping": _damping(timeline), "epochs": 1}
    candidates = _trends(timeline, is_positive=shape.is_positive)
    if is_exact:
        level = _level(timeline, only_wanders=only_wanders)
        candidates["level"] = level, phrase("for a series that wanders")
    candidates["network"] = _network(usual), phrase("for effects that depend on each other")
    if is_exact and only_wanders:
        candidates = {"level": candidates["level"]}
    tree["blend"] = {name: changes for name, (changes, _) in candidates.items()}
    comments |= {("blend", name): comment for name, (_, comment) in candidates.items()}
    for key in (("dtype",), ("data", "scale"), ("data", "bins"), ("data", "extrapolate")):
        comments.pop(key, None)
    comments["model", "ensemble"] = phrase("one fit on all rows")
    return tree, comments


def _damping(timeline: Timeline) -> float:
    """It shrinks a series' own level the more, the smaller that series' share of the rows is."""
    if not timeline.series:
        return _DAMPING
    return float(f"{_DAMPING / 10 * len(timeline.times) / len(timeline.moments):.1g}")


def _trends(timeline: Timeline, *, is_positive: bool) -> dict[str, tuple[dict[str, Any], str]]:
    def forgetting(horizons: float) -> dict[str, Any]:
        return {"training.half_life": max(1, round(horizons * _usual_horizon(timeline)))}

    trends = {
        "trend": ({}, phrase("the model above: a trend and the seasons")),
        "recent": (forgetting(1.5), phrase("older rows count for less")),
        "latest": (forgetting(0.5), phrase("older rows count for little")),
    }
    if is_positive:
        for name, (changes, _) in list(trends.items()):
            in_logs = changes | {"data.target_transform": "log"}
            trends[f"{name}_log"] = in_logs, phrase("for growth by a percentage")
    return trends


def _level(timeline: Timeline, *, only_wanders: bool) -> dict[str, Any]:
    """The last few rows of each series, with no trend."""
    half_life = 0 if only_wanders else round(_usual_horizon(timeline) / 50, 1)
    level = {"training.half_life": max(_SHORTEST_HALF_LIFE, half_life)}
    if not timeline.series:
        return level | {"training.damping": _HEAVY_DAMPING}
    # Heavy damping would take away the series' own levels along with their trends.
    return level | {"data.trend": False, "data.seasons": [], "training.damping": _FAINT_DAMPING}


def _network(usual: dict[str, Any]) -> dict[str, Any]:
    encoding = {f"data.{key}": usual["data"][key] for key in ("scale", "bins", "extrapolate")}
    return {
        "dtype": usual["dtype"],
        **encoding,
        "model.ensemble": _MEMBERS,
        "model.layers": usual["model"]["layers"],
        "training": usual["training"],
    }
