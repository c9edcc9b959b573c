"""The recipe, the columns' roles and the user's overrides → a config's values and comments."""

from typing import Any

import numpy as np

from nnctl.config.overrides import Overrides
from nnctl.config.sections import Data
from nnctl.config.source import overridden
from nnctl.errors import Key
from nnctl.recipe.candidates import Shape, recipe
from nnctl.recipe.random_walk import are_random_walks
from nnctl.recipe.repeated_ids import RepeatedId
from nnctl.recipe.roles import Roles
from nnctl.recipe.series import forecasting_recipe, horizon, seasons
from nnctl.recipe.targets import Targets
from nnctl.recipe.timeline import Timeline
from nnctl.tables.cells.labels import name_key
from nnctl.wording import phrase

# Each id that is not pooled is an input of every row.
_MOST_ID_INPUTS = 3_000
_MOST_ID_VALUES = 60_000_000
_FOR_YES_OR_NO = {"softmax": "sigmoid", "cross_entropy": "binary_cross_entropy"}
# A key of the data section → its value and its comment.
_Settings = dict[str, tuple[Any, str]]


def config_tree(
    data: Data, targets: Targets, roles: Roles, overrides: Overrides
) -> tuple[dict[str, Any], dict[Key, str]]:
    shape = _shape(data, targets, roles)
    timeline = roles.timeline
    if timeline and not targets.has_classes and any(c is timeline.column for c in roles.inputs):
        only_wanders = len(roles.inputs) == 1 + len(timeline.series) and all(
            are_random_walks(target.numbers(), timeline.moments, timeline.series_of_rows())
            for target in targets.columns
        )
        tree, comments = forecasting_recipe(shape, timeline, only_wanders=only_wanders)
    else:
        tree, comments = recipe(shape)
    if targets.has_classes and shape.targets > 1:
        tree = _with_sigmoid_outputs(tree)
    repeated = roles.repeated_id
    has_ids = (repeated and repeated.is_input) or data.id or (timeline and timeline.series)
    if has_ids and "pool" in tree["data"]:
        tree["data"]["pool"] = min(tree["data"]["pool"], _pool_for_ids(shape))
    settings: _Settings = {}
    # A forecast's rows already hold new ids as often as the future will.
    if timeline:
        settings = _time_settings(timeline, data)
    elif repeated:
        settings = _id_settings(repeated)
    if roles.texts:
        kinds = dict.fromkeys(roles.texts, "text")
        settings["columns"] = kinds, phrase("each common word of a text is an input")
    comments |= {("data", key): comment for key, (_, comment) in settings.items()}

    names = [column.name for column in targets.columns]
    columns: dict[str, Any] = {"path": data.path, "target": names if names[1:] else names[0]}
    layout = {key: value for key, (value, _) in settings.items()}
    tree = overridden(tree | {"data": layout | tree["data"]}, overrides)
    if data.columns:
        # The user's kinds stand beside the texts that were found.
        declared = {*map(name_key, data.columns)}
        found = {name: "text" for name in roles.texts if name_key(name) not in declared}
        tree["data"] = tree["data"] | {"columns": data.columns | found}
    for key, reasons in (("ignore", roles.left_out), ("categorical", roles.categorical)):
        if reasons:
            columns[key] = list(reasons)
            comments |= {("data", key, name): reason for name, reason in reasons.items()}
    others = {key: value for key, value in tree["data"].items() if key not in columns}
    return tree | {"data": columns | others}, comments


def _shape(data: Data, targets: Targets, roles: Roles) -> Shape:
    asked = {*map(name_key, (*roles.categorical, *(data.exact or ())))}
    inputs = [column for column in roles.inputs if column.name not in roles.texts]
    category_counts = [
        np.array(column.written.counts)
        for column in inputs
        if name_key(column.name) in asked or not (column.is_numeric or column.is_dates)
    ]
    return Shape(
        rows=min(column.filled_count for column in targets.columns),
        numbers=len(inputs) - len(category_counts),
        category_counts=category_counts,
        classes=targets.classes,
        is_positive=targets.is_positive,
        texts=len(roles.inputs) - len(inputs),
        targets=len(targets.columns),
    )


def _with_sigmoid_outputs(recipe_part: Any) -> Any:
    """Several targets may all be yes at once, which a softmax cannot say."""
    if isinstance(recipe_part, dict):
        return {key: _with_sigmoid_outputs(value) for key, value in recipe_part.items()}
    if isinstance(recipe_part, list):
        return [_with_sigmoid_outputs(item) for item in recipe_part]
    return _FOR_YES_OR_NO.get(recipe_part, recipe_part)


def _id_settings(repeated: RepeatedId) -> _Settings:
    if repeated.is_input:
        comment = phrase(
            "{count:,} ids repeat across rows; new ones get a score of their own",
            count=repeated.ids,
        )
        return {"id": (repeated.column.name, comment)}
    comment = phrase(
        "{count:,} ids repeat across rows; each stays on one side of a split", count=repeated.ids
    )
    return {"group": (repeated.column.name, comment)}


def _pool_for_ids(shape: Shape) -> int:
    """Every id that returns gets its own input, as far as there is room."""
    counts = np.sort(np.concatenate([[0], *shape.category_counts]))[::-1]
    room = min(_MOST_ID_INPUTS, _MOST_ID_VALUES // shape.rows)
    return max(2, int(counts[room]) + 1) if len(counts) > room else 2


def _time_settings(timeline: Timeline, data: Data) -> _Settings:
    settings: _Settings = {
        "order": (timeline.column.name, phrase("the model is scored by forecasting later rows"))
    }
    if data.validation is None:
        comment = phrase("how many of its values each forecast reaches ahead")
        settings["horizon"] = horizon(timeline), comment
    if timeline.series:
        names = [column.name for column in timeline.series]
        settings["series"] = names, phrase("each has its own trend")
    if timeline.column.is_dates:
        settings["seasons"] = seasons(timeline), phrase("the parts of a date that are inputs")
    return settings
