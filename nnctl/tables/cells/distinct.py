"""The different values of a column, and which of them each cell has."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import compress, count
from typing import TypeVar

import numpy as np

from nnctl.arrays import Array

Value = TypeVar("Value")

_SAMPLE_EVERY = 50
# Of a sample: where both are passed, a dict of all the values would outgrow the processor's cache.
_MANY_VALUES = 1_000
_MOSTLY_DIFFERENT = 0.9


def factorize(cells: Sequence[Value]) -> tuple[Array, list[Value]]:
    """Each cell's number, and the values that the numbers stand for, in order of appearance."""
    sample = cells[::_SAMPLE_EVERY]
    if len(set(sample)) > max(_MANY_VALUES, _MOSTLY_DIFFERENT * len(sample)):
        return _factorize_ids(cells)
    # A new value takes the next number.
    numbers: dict[Value, int] = defaultdict(count().__next__)
    numbered = np.fromiter(map(numbers.__getitem__, cells), np.int32, len(cells))
    return numbered, list(numbers)


def _factorize_ids(cells: Sequence[Value]) -> tuple[Array, list[Value]]:
    """A cell with a hash of its own is the first of its value. Only the others are compared."""
    rows = np.arange(len(cells))
    first_rows = rows.copy()
    seen: dict[Value, int] = {}
    suspects = _rows_that_share_a_hash(cells)
    first_rows[suspects] = [seen.setdefault(cells[row], row) for row in suspects.tolist()]
    is_first = first_rows == rows
    numbers = np.cumsum(is_first, dtype=np.int32) - 1
    return numbers[first_rows], list(compress(cells, is_first.tolist()))


def _rows_that_share_a_hash(cells: Sequence[object]) -> Array:
    hashes = np.fromiter(map(hash, cells), np.int64, len(cells))
    order = np.argsort(hashes)
    is_repeat = np.diff(hashes[order]) == 0
    is_shared = np.append(is_repeat, False) | np.append(False, is_repeat)
    return np.sort(order[is_shared])
