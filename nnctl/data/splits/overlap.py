"""Rows that a validation or test file shares with the training file. Only one side keeps them."""

from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from nnctl.arrays import Array
from nnctl.config.sections import Config
from nnctl.data.samples.samples import Samples, Sources
from nnctl.data.splits.copies import copies_between
from nnctl.tables.cells.labels import Labels, match_names
from nnctl.wording import phrase, plural

_MOST_UNTRAINED = 0.5  # as a share of the training file
_found: WeakKeyDictionary[Samples, tuple[Array, Array]] = WeakKeyDictionary()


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
            notes.append(_untrained_note(main, np.flatnonzero(in_main), split))
        elif in_held.all():
            notes.append(_repeated_file_note(split))
        else:
            scored[split] = np.flatnonzero(~in_held)
            notes.append(_unscored_note(held, np.flatnonzero(in_held), split))
    if notes and config.data.group and main.times is None:
        notes.append(phrase("Rows with the same value in data.group count as the same row."))
    return Overlap(is_trained, scored, notes)


def _shared(main: Samples, held: Samples, config: Config) -> tuple[Array, Array]:
    if held not in _found:
        is_same = len(held) == len(main) and held.signature() == main.signature()
        if is_same or not main.fields.rules.keeps_copies_together:
            _found[held] = np.full(len(main), is_same), np.full(len(held), is_same)
        else:
            by_chance = not (main.files or config.data.text)
            in_main, in_held = copies_between(main, held, by_chance=by_chance)
            if main.group_names and held.group_names and main.times is None:
                names = match_names(held.group_names.names, main.group_names.names)
                in_main |= _has_name(main.group_names, set(names.values()))
                in_held |= _has_name(held.group_names, set(names))
            _found[held] = in_main, in_held
    return _found[held]


def _has_name(labels: Labels, names: set[str]) -> Array:
    return labels.by_row((name in names for name in labels.names), False)


def _repeated_file_note(split: str) -> str:
    return phrase(
        "data.{split} has the rows of the training file, so its scores flatter the model.",
        split=split,
    )


def _untrained_note(main: Samples, rows: Array, split: str) -> str:
    return plural(
        len(rows),
        "{place}: left {count:,} row out of training, since data.{split} has it too.",
        "{place}: left {count:,} rows out of training, since data.{split} has them too. "
        "This is the first.",
        place=main.place_of(rows[0]),
        split=split,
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
