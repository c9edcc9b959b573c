"""A class, a few students at a time."""

import gc
from collections.abc import Iterator, Sequence
from typing import TypeVar

_T = TypeVar("_T")
_STUDENTS = 6


def _age_everything() -> None:
    """Move all objects to the oldest generation, without searching them for garbage."""
    if not gc.get_freeze_count():  # what the calling program has frozen must stay so
        gc.freeze()
        gc.unfreeze()


def in_groups(students: Sequence[_T]) -> Iterator[Sequence[_T]]:
    """Do each stage for a whole group: its code then stays in the processor's cache."""
    _age_everything()
    for start in range(0, len(students), _STUDENTS):
        yield students[start : start + _STUDENTS]
        # Their working is all garbage now, and is quickest to free while it is fresh.
        gc.collect(0)
