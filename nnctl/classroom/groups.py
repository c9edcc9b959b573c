"""A class, a few students at a time."""

import gc
from collections.abc import Iterator, Sequence
from typing import TypeVar

_T = TypeVar("_T")
# More variants than this no longer fit in the cache themselves.
_VARIANTS = 12


def _age_everything() -> None:
    """Move all objects to the oldest generation, without searching them for garbage."""
    if not gc.get_freeze_count():  # what the calling program has frozen must stay so
        gc.freeze()
        gc.unfreeze()


def in_groups(students: Sequence[_T], variants_each: int = 1) -> Iterator[Sequence[_T]]:
    """Do each stage for a whole group: its code then stays in the processor's cache."""
    _age_everything()
    size = max(1, _VARIANTS // max(1, variants_each))
    for start in range(0, len(students), size):
        yield students[start : start + size]
        # Their working is all garbage now, and is quickest to free while it is fresh.
        gc.collect(0)
