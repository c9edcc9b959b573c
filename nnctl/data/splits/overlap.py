"""Rows that a validation or test file shares with the training file. Only one side keeps them."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from nnctl.arrays import Array
from nnctl.config.sections import Config
from nnctl.data.samples.samples import Samples, Sources
from nnctl.data.splits.copies import copies_between
from nnctl.data.splits.later_files import forecast_rows, in_groups_of
from nnctl.data.splits.outer_folds import is_forecast
from nnctl.wording import phrase, plural

_MOST_UNTRAINED = 0.5  # as a share of the training file
# By the two files, since a search splits the same ones many times.
_found: WeakKeyDictionary[Samples, WeakKeyDictionary[Samples, tuple[Array, Array]]]
_found = WeakKeyDictionary()


class Overlap(NamedTuple):
    is_trained: Array  # for each row of the training file
    scored: dict[str, Array]  # by split, the rows of its file that count
    notes: list[str]


def settle_overlap(sources: Sources, config: Config) -> Overlap:
    """Training gives up the shared rows if it can, since a score is best taken on a whole file."""
    main = sources.main
    is_trained = np.ones(len(main), bool)
    scored = {split: np.arange(len(held)) for split, held in sources.files.items()}
    notes = []
    for split, held in sources.files.items():
        in_main, in_held = _shared(main, held, config)
        if not in_held.any():
            continue
        share = np.mean(in_main | ~is_trained)
        # A series cannot spare rows, since each is the past of the next.
        can_spare = main.times is None and share <= min(_MOST_UNTRAINED, in_held.mean())
        if can_spare:
            is_trained &= ~in_main
            first = held.place_of(int(in_held.argmax()))
            notes.append(_untrained_note(int(in_main.sum()), split, first))
        elif in_held.all():
            notes.append(_repeated_file_note(split))
        else:
            scored[split] = np.flatnonzero(~in_held)
            notes.append(_unscored_note(held, np.flatnonzero(in_held), split))
    if {"validation", "test"} <= scored.keys():
        # Validation rows choose the epoch and the blend, so none may be a test row.
        validation, rows = sources.files["validation"], scored["validation"]
        is_tested = _shared(validation, sources.files["test"], config)[0][rows]
        if is_tested.all():
            notes.append(
                phrase("data.test has the rows of data.validation, so it is no fresh check.")
            )
        elif is_tested.any():
            scored["validation"] = rows[~is_tested]
            notes.append(_unwatched_note(validation, rows[is_tested]))
    if notes and config.data.group and not config.data.order:
        notes.append(phrase("Rows with the same value in data.group count as the same row."))
    if is_forecast(main):
        scored, left_out = forecast_rows(sources, scored)
        notes += left_out
    return Overlap(is_trained, scored, notes)


def _shared(one: Samples, other: Samples, config: Config) -> tuple[Array, Array]:
    """Whether each row of each file is in the other too."""
    with_one = _found.setdefault(one, WeakKeyDictionary())
    if other not in with_one:
        with_one[other] = _find_shared(one, other, config)
    return with_one[other]


def _find_shared(one: Samples, other: Samples, config: Config) -> tuple[Array, Array]:
    is_same = len(one) == len(other) and one.signature() == other.signature()
    if is_same or not one.fields.rules.keeps_copies_together:
        return np.full(len(one), is_same), np.full(len(other), is_same)
    in_one, in_other = copies_between(one, other, by_chance=not (one.files or config.data.text))
    if not config.data.order:
        in_one |= in_groups_of(other, one)
        in_other |= in_groups_of(one, other)
    return in_one, in_other


def _repeated_file_note(split: str) -> str:
    return phrase(
        "data.{split} has the rows of the training file, so its scores flatter the model.",
        split=split,
    )


def _untrained_note(count: int, split: str, first: str) -> str:
    return plural(
        count,
        "Left {count:,} row out of training, since data.{split} has it too: {first}.",
        "Left {count:,} rows out of training, since data.{split} has them too. "
        "The first is {first}.",
        split=split,
        first=first,
    )


def _unscored_note(held: Samples, rows: Array, split: str) -> str:
    return plural(
        len(rows),
        "{place}: left {count:,} row out of data.{split}, since it is a training row too.",
        "{place}: left {count:,} rows out of data.{split}, since they are training rows too. "
        "This is the first.",
        place=held.place_of(rows[0]),
        split=split,
    )


def _unwatched_note(validation: Samples, rows: Array) -> str:
    return plural(
        len(rows),
        "{place}: left {count:,} row out of data.validation, since data.test has it too.",
        "{place}: left {count:,} rows out of data.validation, since data.test has them too. "
        "This is the first.",
        place=validation.place_of(rows[0]),
    )
