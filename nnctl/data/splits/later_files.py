"""With `data.order`, a separate file is scored only on rows that are true forecasts."""

import numpy as np

from nnctl.arrays import Array
from nnctl.data.samples.samples import Samples, Sources
from nnctl.errors import UserError
from nnctl.tables.cells.labels import match_names
from nnctl.wording import phrase, plural

# Files that were cut a little untidily lose a few rows. Beyond this share, they were not cut so.
_MOST_LEFT_OUT = 0.5


def forecast_rows(sources: Sources, scored: dict[str, Array]) -> tuple[dict[str, Array], list[str]]:
    """Those of `scored` that come after the files before theirs, in new groups; and the notes."""
    kept: dict[str, Array] = {}
    notes = []
    assert sources.main.times is not None
    before, latest = [sources.main], sources.main.times.max()
    for split, held in sources.files.items():
        rows = scored[split]
        assert held.times is not None
        is_early = held.times[rows] <= latest
        if is_early.mean() > _MOST_LEFT_OUT:
            raise _too_early(held, rows[is_early], split)
        is_known = np.any([in_groups_of(each, held)[rows] for each in before], 0) & ~is_early
        if np.mean(is_early | is_known) > _MOST_LEFT_OUT:
            raise _known_groups(held, rows[is_known], split)
        if is_early.any():
            notes.append(_early_note(held, rows[is_early], split))
        if is_known.any():
            notes.append(_group_note(held, rows[is_known], split))
        kept[split] = rows[~is_early & ~is_known]
        # Validation rows choose the epoch and the blend, so the test comes after them too.
        before.append(held)
        latest = held.times[kept[split]].max()
    return kept, notes


def in_groups_of(one: Samples, other: Samples) -> Array:
    """Whether each row of `other` is in a group that `one` has."""
    if not (one.group_names and other.group_names):
        return np.zeros(len(other), bool)
    shared = match_names(other.group_names.names, one.group_names.names)
    return other.group_names.by_row((name in shared for name in other.group_names.names), False)


def _too_early(held: Samples, rows: Array, split: str) -> UserError:
    cause = phrase(
        "most rows of data.{split} are no later than rows that the model learns from, "
        "so they would not be forecasts",
        split=split,
    )
    hint = phrase(
        "Cut the files by time: training, then validation, then test. "
        "If the rows do not depend on time, remove data.order."
    )
    return UserError(cause, hint, held.place_of(rows[0]))


def _known_groups(held: Samples, rows: Array, split: str) -> UserError:
    cause = phrase(
        "data.group holds groups out whole, and data.{split} has those that the model learns from",
        split=split,
    )
    hint = phrase("To forecast the same ones, name the column in data.series instead.")
    return UserError(cause, hint, held.place_of(rows[0]))


def _early_note(held: Samples, rows: Array, split: str) -> str:
    return plural(
        len(rows),
        "{place}: left {count:,} row out of data.{split}, since it is too early to be a forecast.",
        "{place}: left {count:,} rows out of data.{split}, since they are too early to be "
        "forecasts. This is the first.",
        place=held.place_of(rows[0]),
        split=split,
    )


def _group_note(held: Samples, rows: Array, split: str) -> str:
    return plural(
        len(rows),
        "{place}: left {count:,} row out of data.{split}, since an earlier file has its group.",
        "{place}: left {count:,} rows out of data.{split}, since an earlier file has their "
        "groups. This is the first.",
        place=held.place_of(rows[0]),
        split=split,
    )
