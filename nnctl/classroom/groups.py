"""A class, a few students at a time."""

import gc
from collections.abc import Iterator, Sequence
from typing import TypeVar

_T = TypeVar("_T")
_STUDENTS = 10


def in_groups(students: Sequence[_T]) -> Iterator[Sequence[_T]]:
    """Do each stage for a whole group: its code then stays in the processor's cache."""
    for start in range(0, len(students), _STUDENTS):
        yield students[start : start + _STUDENTS]
        # Their working is all garbage now, and is quickest to free while it is fresh.
        gc.collect(0)
