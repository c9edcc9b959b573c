"""NumPy arrays, and buffers that are aligned for speed."""

import math
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
# A setting that all runs of a stack share, or a (runs, 1) column of one value each.
PerRun: TypeAlias = float | Array
# A sum this small beside its terms is rounding error: on paper it is 0.
TIE: dict[Any, float] = {np.float64: 1e-12, np.float32: 1e-6}
_CACHE_LINE = 64


def aligned(shape: tuple[int, ...], dtype: Any, fill: float = 0) -> Array:
    """A buffer that starts on a cache line, as NumPy's need not: vector loads are then faster."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    if size < _CACHE_LINE:  # it has nothing to gain
        return np.full(shape, fill, dtype)
    memory = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -memory.__array_interface__["data"][0] % _CACHE_LINE
    buffer = memory[start : start + size].view(dtype).reshape(shape)
    if fill:
        buffer.fill(fill)
    return buffer


def settle_ties(sums: Array, size_of_terms: Array) -> None:
    sums[np.abs(sums) < TIE[sums.dtype.type] * size_of_terms] = 0


def flush_vanishing(values: Array) -> None:
    """Zero what is decaying towards the subnormal numbers, on which processors crawl."""
    floor = np.finfo(values.dtype).tiny * 1e8
    np.multiply(values, np.abs(values) > floor, values)
